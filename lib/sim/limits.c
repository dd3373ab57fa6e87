/*
 * The edge of the model, as far as single fields draw it: for each kind of task, the fields that
 * would change its result in a way that nobody has established, and the values that are safe.
 */
#include "sim/machine.h"

#include "regdb/schema.h"
#include "regdb/value.h"

/* Which tasks a limit is for. */
enum scope {
	ANY,
	NE,
	PE,
	WEIGHTED,
	UNWEIGHTED,
	UNITY,
	BYPASS,
	TABLE,
	PADDED,
	CONSTANT_BIAS, /* a convolution with weights, but no biases among them */
	TWO_SOURCES,
	ELEMENTWISE,
	GAIN,
	REDUCTION,
	FETCH, /* either source comes by DMA */
	FETCH_FIRST,
	FETCH_SECOND,
	STORE,
};

static const struct limit {
	enum scope scope;
	const char *field, *values, *feature;
} limits[] = {
	{ ANY, "Common.TaskType", "ne pe_unary pe_binary pe_goc pe_reduce pe_binary_reduce",
	  "pooling, or an unknown kind of task" },
	{ ANY, "Common.InFmt", "fp16", "8-bit tensors" },
	{ ANY, "Common.OutFmt", "fp16", "8-bit tensors" },
	{ TWO_SOURCES, "Common.Src2InFmt", "fp16", "8-bit tensors" },
	{ ANY, "Common.Din", "1", "3-D tensors" },
	{ ANY, "Common.Dout", "1", "3-D tensors" },
	{ TWO_SOURCES, "L2.InputReLU", "0", "relu on one of two sources" },

	{ NE, "NE.OpMode", "conv bypass", "pooling and other modes of the cores" },
	{ NE, "Common.Kd", "0 1", "3-D kernels" },
	{ NE, "Common.Pz", "0", "3-D kernels" },
	{ NE, "Common.Oz", "0 1", "upsampling" },
	{ NE, "Common.Ox", "1", "upsampling" },
	{ NE, "Common.Oy", "1", "upsampling" },
	{ NE, "Common.ElemMultMode", "0", "elementwise products in the cores" },
	{ NE, "KernelDMASrc.HeaderDMAConfig.En", "0", "tables or biases that are fetched apart" },
	{ NE, "NE.MatrixBiasEn", "0", "a matrix bias" },
	{ NE, "NE.PostScaleMode", "const", "a scale for each channel" },
	{ NE, "NE.PostRightShift", "0", "shifts" },
	{ NE, "NE.ArgOutputSelect", "0 1", "another choice of output" },
	{ TABLE, "NE.ArgOutputSelect", "1", "it changes what a table gives" },
	{ PADDED, "L2.PaddingMode", "default", "padding other than zeros" },
	{ WEIGHTED, "NE.PalettizedEn", "0", "palettes" },
	{ WEIGHTED, "NE.GroupKernelReuse", "0", "one kernel for all groups" },
	{ CONSTANT_BIAS, "NE.AccBias.AccBias", "0", "a constant bias beside weights" },
	{ UNWEIGHTED, "NE.BiasMode", "const", "biases without weights" },
	{ UNWEIGHTED, "Common.Kw", "1", "pooling in the cores" },
	{ UNWEIGHTED, "Common.Kh", "1", "pooling in the cores" },
	{ UNITY, "NE.AccBiasShift", "0", "shifts" },
	{ UNITY, "NE.BinaryPoint", "-4 0", "shifts" },
	{ WEIGHTED, "NE.AccBiasShift", "0", "shifts" },
	{ BYPASS, "Common.Sx", "1", "a strided bypass" },
	{ BYPASS, "Common.Sy", "1", "a strided bypass" },
	{ BYPASS, "Common.Px", "0", "a padded bypass" },
	{ BYPASS, "Common.Py", "0", "a padded bypass" },

	{ PE, "PE.ReluEn", "0", "relu in the planar engine" },
	{ PE, "Common.Src1Transpose", "0", "a transposed source" },
	{ PE, "Common.Src2Transpose", "0", "a transposed source" },
	{ PE, "Common.PECfg.OutputTranspose", "0", "the planar engine's own transposition" },
	{ PE, "Common.Kw", "1", "pooling" },
	{ PE, "Common.Kh", "1", "pooling" },
	{ PE, "Common.Sx", "1", "strides in the planar engine" },
	{ PE, "Common.Sy", "1", "strides in the planar engine" },
	{ PE, "Common.Px", "0", "padding in the planar engine" },
	{ PE, "Common.Py", "0", "padding in the planar engine" },
	{ PE, "Common.Ox", "1", "upsampling" },
	{ PE, "Common.Oy", "1", "upsampling" },
	{ TWO_SOURCES, "PE.SecondSource", "src2 neg_src2", "a second source that is not used" },
	{ ELEMENTWISE, "PE.NonlinearMode", "none", "a function without a reduction" },
	{ GAIN, "PE.Bias", "0", "a bias beside an offset and a gain" },
	{ GAIN, "PE.Scale", "1", "a scale beside an offset and a gain" },
	{ REDUCTION, "PE.PoolMode", "sum max min", "average pooling" },

	{ FETCH, "TileDMASrc.SrcDMAConfig.En", "1", "a source that never arrives" },
	{ FETCH, "TileDMASrc.SrcFmt.FmtMode", "1", "another format in memory" },
	{ FETCH, "TileDMASrc.SrcFmt.Shift", "0", "shifts" },
	{ FETCH, "TileDMASrc.SrcFmt.OffsetCh", "0", "interleaved channels" },
	{ FETCH, "TileDMASrc.SrcFmt.Interleave", "1", "interleaved channels" },
	{ FETCH, "TileDMASrc.SrcFmt.CmpVec", "0", "interleaved channels" },
	{ FETCH, "TileDMASrc.PixelOffset.Offset", "0", "pixel offsets" },
	{ FETCH, "L2.SourceCfg.DMAFmt", "16bit", "another format in L2" },
	{ FETCH, "L2.SourceCfg.DMAInterleave", "1", "interleaved channels" },
	{ FETCH, "L2.SourceCfg.DMACmpVec", "0", "interleaved channels" },
	{ FETCH, "L2.SourceCfg.DMAOffsetCh", "0", "interleaved channels" },
	{ FETCH_FIRST, "TileDMASrc.SrcFmt.MemFmt", "fp16", "8-bit tensors" },
	{ FETCH_FIRST, "TileDMASrc.SrcFmt.Truncate", "3", "another format in memory" },
	{ FETCH_SECOND, "TileDMASrc.Src2Fmt.MemFmt", "fp16", "8-bit tensors" },
	{ FETCH_SECOND, "TileDMASrc.Src2Fmt.Truncate", "3", "another format in memory" },

	{ STORE, "L2.ResultType", "dma_write", "a result that DMA does not get" },
	{ STORE, "TileDMADst.DMAConfig.En", "1", "a result that never leaves" },
	{ STORE, "TileDMADst.Fmt.MemFmt", "fp16", "8-bit tensors" },
	{ STORE, "TileDMADst.Fmt.FmtMode", "1", "another format in memory" },
	{ STORE, "TileDMADst.Fmt.Truncate", "3", "another format in memory" },
	{ STORE, "TileDMADst.Fmt.Shift", "0", "shifts" },
	{ STORE, "TileDMADst.Fmt.OffsetCh", "0", "interleaved channels" },
	{ STORE, "TileDMADst.Fmt.Interleave", "1", "interleaved channels" },
	{ STORE, "TileDMADst.Fmt.CmpVec", "0", "interleaved channels" },
	{ STORE, "L2.ResultCfg.DMAFmt", "16bit", "another format in L2" },
	{ STORE, "L2.ResultCfg.DMAInterleave", "1", "interleaved channels" },
	{ STORE, "L2.ResultCfg.DMACmpVec", "0", "interleaved channels" },
	{ STORE, "L2.ResultCfg.DMAOffsetCh", "0", "interleaved channels" },
};

/*
 * Registers that choose an operation or a format, so that bits without a name must be clear. Each
 * is given by one of its fields. The register of `like` says which bits have names.
 */
static const struct closed {
	enum scope scope;
	const char *field, *like;
} closed[] = {
	{ ANY, "Common.InFmt", NULL },
	{ NE, "NE.OpMode", NULL },
	{ PE, "PE.OpMode", NULL },
	{ PE, "Common.Src1Transpose", NULL },
	/* An M1 took the result's format word for the source's. */
	{ FETCH, "TileDMASrc.SrcFmt.MemFmt", "TileDMADst.Fmt.MemFmt" },
	{ FETCH_SECOND, "TileDMASrc.Src2Fmt.MemFmt", NULL },
	{ STORE, "TileDMADst.Fmt.MemFmt", NULL },
};

enum {
	MAX_VALUES = 6,
};

struct limits {
	struct bound_limit {
		const struct field *field;
		uint32_t values[MAX_VALUES];
		size_t nvalues;
	} limits[ARRAY_LEN(limits)];
	struct bound_closed {
		const struct reg *reg;
		uint32_t unnamed;
	} closed[ARRAY_LEN(closed)];
};

static int bind_limit(struct bound_limit *b, const struct limit *l, const struct regmap *map,
		      struct diag *d)
{
	struct span rest = span_of_string(l->values), word;
	struct ref ref;

	b->field = name_bind(map, l->field, d);
	if (!b->field)
		return -1;
	ref = ref_of_field(b->field, 0);
	while (rest.len && b->nvalues < MAX_VALUES) {
		span_cut(&rest, ' ', &word);
		if (value_parse(&ref, word, &b->values[b->nvalues++], LOC_NONE, d) < 0)
			return -1;
	}
	return 0;
}

/* A name from an overlay teaches the simulator nothing, so it does not count. */
static int bind_closed(struct bound_closed *b, const struct closed *c, const struct regmap *map,
		       struct diag *d)
{
	const struct field *field = name_bind(map, c->field, d);
	const struct field *like = c->like ? name_bind(map, c->like, d) : field;

	if (!field || !like)
		return -1;
	*b = (struct bound_closed){ field->reg, ~like->mask };
	for (size_t i = 0; i < like->reg->nfields + like->reg->nshadowed; i++)
		if (!like->reg->fields[i]->item.layer->overlay)
			b->unnamed &= ~like->reg->fields[i]->mask;
	return 0;
}

struct limits *limits_new(const struct regmap *map, struct arena *a)
{
	struct limits *bound = ARENA_NEW(a, struct limits);

	for (size_t i = 0; bound && i < ARRAY_LEN(limits); i++)
		if (bind_limit(&bound->limits[i], &limits[i], map, a->diag) < 0)
			return NULL;
	for (size_t i = 0; bound && i < ARRAY_LEN(closed); i++)
		if (bind_closed(&bound->closed[i], &closed[i], map, a->diag) < 0)
			return NULL;
	return bound;
}

static bool applies(enum scope scope, const struct operation *op)
{
	bool ne = op->kind == KIND_NE, weighted = operation_has_weights(op);
	bool first = operand_is_in_memory(&op->sources[0]);
	bool second = operand_is_in_memory(&op->sources[1]);
	const bool scopes[] = {
		[ANY] = true,
		[NE] = ne,
		[PE] = !ne,
		[WEIGHTED] = weighted,
		[UNWEIGHTED] = ne && !weighted,
		[UNITY] = ne && !weighted && op->ne.mode == NE_CONV,
		[BYPASS] = ne && op->ne.mode == NE_BYPASS,
		[TABLE] = operation_has_table(op),
		[PADDED] = ne && (op->ne.kernel_w > 1 || op->ne.kernel_h > 1 || op->ne.pad_x ||
				  op->ne.pad_y),
		[CONSTANT_BIAS] = weighted && !op->ne.stream_bias,
		[TWO_SOURCES] = op->sources[1].used,
		[ELEMENTWISE] = !ne && !operation_reduces(op),
		[GAIN] = op->kind == KIND_GAIN,
		[REDUCTION] = operation_reduces(op),
		[FETCH] = first || second,
		[FETCH_FIRST] = first,
		[FETCH_SECOND] = second,
		[STORE] = op->result.dma || operand_is_in_memory(&op->result),
	};

	return scopes[scope];
}

int refuse_bits(const struct sim *sim, const struct operation *op, struct ref ref, const char *why)
{
	const struct cell *cell = &op->state->cells[ref_cell(&ref)];
	char name[FULL_NAME_SIZE], value[VALUE_SIZE];

	if (cell->status == CELL_UNKNOWN)
		return sim_error(sim, op, "%s is not written, and what it then holds is not known",
				 ref_name(&ref, name));
	return sim_error(sim, op, "%s=%s is not modelled (%s)", ref_name(&ref, name),
			 value_text(ref.field, (cell->value & ref_mask(&ref)) >> ref.lsb, value),
			 why);
}

static bool allows(const struct bound_limit *b, uint32_t bits)
{
	for (size_t i = 0; i < b->nvalues; i++)
		if (b->values[i] == bits)
			return true;
	return false;
}

static int check_limit(const struct sim *sim, const struct operation *op, size_t index)
{
	const struct bound_limit *b = &sim->limits->limits[index];

	for (unsigned i = 0; i < b->field->reg->count; i++)
		if (!allows(b, state_field(op->state, b->field, i)))
			return refuse_bits(sim, op, ref_of_field(b->field, i),
					   limits[index].feature);
	return 0;
}

static int check_closed(const struct sim *sim, const struct operation *op, size_t index)
{
	const struct bound_closed *b = &sim->limits->closed[index];
	uint32_t set = op->state->cells[b->reg->cell].value & b->unnamed;
	unsigned lsb, width;

	if (!mask_next_run(&set, &lsb, &width))
		return 0;
	return refuse_bits(sim, op, ref_with_bits(ref_of_reg(b->reg, 0), lsb, width),
			   "bits whose meaning is not known");
}

int limits_check(const struct sim *sim, const struct operation *op)
{
	for (size_t i = 0; i < ARRAY_LEN(limits); i++)
		if (applies(limits[i].scope, op) && check_limit(sim, op, i) < 0)
			return -1;
	for (size_t i = 0; i < ARRAY_LEN(closed); i++)
		if (applies(closed[i].scope, op) && check_closed(sim, op, i) < 0)
			return -1;
	return 0;
}
