/*
 * The one table of the names that the code knows. Each row says where the field goes, how its bits
 * are read, and for which tasks the model reads them. Those that only the checks and the writers
 * need are read for no task, so the database has to declare them harmless.
 *
 * A name must be there, unless the generation `lacks` it or it is a FLAG. A flag that is clear does
 * nothing, and one that is set but has lost its name keeps the task from being understood.
 */
#include "regdb/bindings.h"

#include <stddef.h>

#include "base/text.h"
#include "regdb/merge.h"
#include "regdb/value.h"

enum {
	MAX_MEANINGS = 8,
	ALWAYS = 0,
};

static const struct binding_row {
	size_t offset;
	enum field_type type;
	uint64_t when;
	const char *block, *name;    /* the latter may list alternatives, parted by spaces */
	const char *const *meanings; /* of a choice */
} rows[] = {
#define AT(member) offsetof(struct bindings, member)
#define NUMBER(member, block, name, when)                      \
	{                                                      \
		AT(member), TYPE_UINT, when, block, name, NULL \
	}
#define FLAG(member, block, name, when)                        \
	{                                                      \
		AT(member), TYPE_BOOL, when, block, name, NULL \
	}
#define BYTES(member, block, name, when)                       \
	{                                                      \
		AT(member), TYPE_ADDR, when, block, name, NULL \
	}
#define REAL(member, block, name, when)                        \
	{                                                      \
		AT(member), TYPE_FP32, when, block, name, NULL \
	}
#define CHOICE(member, block, name, when, ...)                                              \
	{                                                                                   \
		AT(member), TYPE_ENUM, when, block, name, (const char *const[MAX_MEANINGS]) \
		{                                                                           \
			__VA_ARGS__                                                         \
		}                                                                           \
	}
#define FORMAT(member, block, name, when)                                                   \
	CHOICE(member, block, name, when, [FORMAT_UINT8] = "uint8", [FORMAT_INT8] = "int8", \
	       [FORMAT_FP16] = "fp16", [FORMAT_E4M3] = "e4m3")

/* NOLINTBEGIN(bugprone-macro-parentheses): `o` is the path to a member, and no expression. */
/* `in_memory` and `in_l2` are what the names of its registers start with. */
#define OPERAND(o, dma_block, in_memory, in_l2, moved, held)                                     \
	NUMBER(o.dma, dma_block, in_memory "DMAConfig.En", moved),                               \
		NUMBER(o.interleave, dma_block, in_memory "Fmt.Interleave", moved),              \
		FORMAT(o.memory_format, dma_block, in_memory "Fmt.MemFmt", TRAIT_NEVER),         \
		BYTES(o.base.low, dma_block,                                                     \
		      in_memory "BaseAddrLo.Addr " in_memory "BaseAddr.Addr", moved),            \
		BYTES(o.base.high, dma_block, in_memory "BaseAddrHi.Addr", moved),               \
		BYTES(o.strides[DIM_GROUP], dma_block, in_memory "GroupStride.Stride", moved),   \
		BYTES(o.strides[DIM_CHANNEL], dma_block, in_memory "PlaneStride.Stride", moved), \
		BYTES(o.strides[DIM_DEPTH], dma_block, in_memory "DepthStride.Stride", moved),   \
		BYTES(o.strides[DIM_HEIGHT], dma_block, in_memory "RowStride.Stride", moved),    \
		CHOICE(o.wide, "L2", in_l2 "Cfg.DMAFmt", TRAIT_NEVER, [SWITCH_ON] = "32bit"),    \
		FLAG(o.after_cores, "L2", in_l2 "Cfg.AliasConvRslt", TRAIT_NEVER),               \
		FLAG(o.after_planar, "L2", in_l2 "Cfg.AliasPlanarRslt", TRAIT_NEVER),            \
		FLAG(o.after_cores_read, "L2", in_l2 "Cfg.AliasConvSrc", TRAIT_NEVER),           \
		FLAG(o.after_planar_read, "L2", in_l2 "Cfg.AliasPlanarSrc", TRAIT_NEVER),        \
		BYTES(o.l2_base, "L2", in_l2 "Base.Addr", held),                                 \
		BYTES(o.l2_strides[DIM_GROUP], "L2", in_l2 "GroupStride.Stride", held),          \
		BYTES(o.l2_strides[DIM_CHANNEL], "L2", in_l2 "ChannelStride.Stride", held),      \
		BYTES(o.l2_strides[DIM_DEPTH], "L2", in_l2 "DepthStride.Stride", held),          \
		BYTES(o.l2_strides[DIM_HEIGHT], "L2", in_l2 "RowStride.Stride", held)

#define SOURCE(o, n, in_memory, in_l2, used)                                                  \
	CHOICE(o.route, "L2", in_l2 "Cfg.SourceType",                                         \
	       used, [ROUTE_RESIDENT] = "resident", [ROUTE_LOADED] = "dma_read2",             \
	       [ROUTE_STAGED] = "dma_read", [ROUTE_CHAINED] = "chain"),                       \
		FLAG(o.transpose, "Common", "Src" n "Transpose", (used) | TRAIT_PLANAR),      \
		FLAG(o.broadcast[DIM_CHANNEL], "Common", "Src" n "BroadcastC",                \
		     (used) | TRAIT_PLANAR),                                                  \
		FLAG(o.broadcast[DIM_DEPTH], "Common", "Src" n "BroadcastD",                  \
		     (used) | TRAIT_PLANAR),                                                  \
		FLAG(o.broadcast[DIM_HEIGHT], "Common", "Src" n "BroadcastH",                 \
		     (used) | TRAIT_PLANAR),                                                  \
		FLAG(o.broadcast[DIM_WIDTH], "Common", "Src" n "BroadcastW",                  \
		     (used) | TRAIT_PLANAR),                                                  \
		CHOICE(o.dependent, "L2", in_l2 "Cfg.Dependent " in_l2 "Dependent",           \
		       TRAIT_NEVER, [DEPENDENT_NONE] = "none", [DEPENDENT_ON_NE] = "on_ne",   \
		       [DEPENDENT_ON_PE] = "on_pe"),                                          \
		NUMBER(o.dependency_mode, "TileDMASrc", in_memory "DMAConfig.DependencyMode", \
		       TRAIT_NEVER),                                                          \
		NUMBER(o.dependency_interval, "TileDMASrc",                                   \
		       in_memory "DMAConfig.DependencyInterval", TRAIT_NEVER)
	/* NOLINTEND(bugprone-macro-parentheses) */

	CHOICE(kind, "Common", "TaskType", ALWAYS, [KIND_NE] = "ne", [KIND_POOL] = "pe_pool",
	       [KIND_UNARY] = "pe_unary", [KIND_BINARY] = "pe_binary", [KIND_GAIN] = "pe_goc",
	       [KIND_REDUCE] = "pe_reduce", [KIND_BINARY_REDUCE] = "pe_binary_reduce"),
	NUMBER(in[DIM_GROUP], "Common", "NumGroups", ALWAYS),
	NUMBER(in[DIM_CHANNEL], "Common", "Cin", ALWAYS),
	NUMBER(in[DIM_DEPTH], "Common", "Din", ALWAYS),
	NUMBER(in[DIM_HEIGHT], "Common", "Hin", ALWAYS),
	NUMBER(in[DIM_WIDTH], "Common", "Win", ALWAYS),
	NUMBER(out[DIM_GROUP], "Common", "NumGroups", ALWAYS),
	NUMBER(out[DIM_CHANNEL], "Common", "Cout", ALWAYS),
	NUMBER(out[DIM_DEPTH], "Common", "Dout", ALWAYS),
	NUMBER(out[DIM_HEIGHT], "Common", "Hout", ALWAYS),
	NUMBER(out[DIM_WIDTH], "Common", "Wout", ALWAYS),

	OPERAND(sources[0], "TileDMASrc", "Src", "Source", TRAIT_SOURCE_DMA, TRAIT_SOURCE_L2),
	SOURCE(sources[0], "1", "Src", "Source", ALWAYS),
	FORMAT(sources[0].format, "Common", "InFmt", ALWAYS),
	FLAG(sources[0].relu, "L2", "InputReLU", ALWAYS),

	OPERAND(sources[1], "TileDMASrc", "Src2", "Source2", TRAIT_SOURCE2_DMA, TRAIT_SOURCE2_L2),
	SOURCE(sources[1], "2", "Src2", "Source2", TRAIT_TWO_SOURCES),
	FORMAT(sources[1].format, "Common", "Src2InFmt", TRAIT_TWO_SOURCES),
	FLAG(sources[1].relu, "L2", "Input2ReLU", TRAIT_TWO_SOURCES),
	NUMBER(dual_input, "L2", "DualInput", TRAIT_TWO_SOURCES),
	FLAG(dual_chained, "L2", "DualInputChained", TRAIT_TWO_SOURCES),

	OPERAND(result, "TileDMADst", "", "Result", TRAIT_RESULT_DMA, TRAIT_RESULT_L2),
	CHOICE(result.route, "L2", "ResultType",
	       ALWAYS, [ROUTE_RESIDENT] = "resident", [ROUTE_LOADED] = "dma_write2",
	       [ROUTE_STAGED] = "dma_write", [ROUTE_CHAINED] = "chain"),
	FLAG(result.direct, "L2", "ResultCfg.L2BfrMode", TRAIT_NEVER),
	FLAG(result.dma_direct, "TileDMADst", "DMAConfig.L2BfrMode", TRAIT_NEVER),
	FLAG(result.war_wait, "TileDMADst", "WarEn", TRAIT_NEVER),
	NUMBER(result.war_distance, "TileDMADst", "WarDistance", TRAIT_NEVER),
	FORMAT(result.format, "Common", "OutFmt", ALWAYS),
	FLAG(result.transpose, "Common", "Cfg.OutputTranspose", ALWAYS),
	FLAG(planar_transpose, "Common", "PECfg.OutputTranspose", TRAIT_PLANAR),

	NUMBER(ne.kw, "Common", "Kw", TRAIT_WINDOW),
	NUMBER(ne.kh, "Common", "Kh", TRAIT_WINDOW),
	NUMBER(ne.sx, "Common", "Sx", TRAIT_WINDOW),
	NUMBER(ne.sy, "Common", "Sy", TRAIT_WINDOW),
	NUMBER(ne.px, "Common", "Px", TRAIT_WINDOW),
	NUMBER(ne.py, "Common", "Py", TRAIT_WINDOW),
	CHOICE(ne.replicate, "L2", "PaddingMode", TRAIT_REPLICATES, [SWITCH_ON] = "replicate"),
	NUMBER(ne.ox, "Common", "Ox", TRAIT_WEIGHTS),
	NUMBER(ne.oy, "Common", "Oy", TRAIT_WEIGHTS),
	NUMBER(ne.kd, "Common", "Kd", TRAIT_NEVER),
	NUMBER(ne.sz, "Common", "Sz", TRAIT_NEVER),
	NUMBER(ne.pz, "Common", "Pz", TRAIT_NEVER),
	NUMBER(ne.oz, "Common", "Oz", TRAIT_NEVER),

	CHOICE(ne.mode, "NE", "OpMode",
	       TRAIT_CORES, [NE_CONV] = "conv", [NE_ELEMENT_MULTIPLY] = "elem_mult",
	       [NE_MAX_POOL] = "max_pool", [NE_BYPASS] = "bypass"),
	CHOICE(ne.activation, "NE", "NonlinearMode", TRAIT_CORES, [ACTIVATION_NONE] = "none",
	       [ACTIVATION_RELU] = "relu", [ACTIVATION_TABLE] = "lut"),
	CHOICE(ne.unity, "NE", "KernelMode",
	       TRAIT_CORES, [SWITCH_OFF] = "kernel", [SWITCH_ON] = "unity"),
	FLAG(ne.minimum, "NE", "MaxPoolMode", TRAIT_CORES),
	NUMBER(ne.unicast, "Common", "UnicastEn", TRAIT_CORES),
	NUMBER(ne.unicast_inputs, "Common", "UnicastCin", TRAIT_UNICAST),
	REAL(ne.bias, "NE", "AccBias", TRAIT_CONV),
	REAL(ne.scale, "NE", "PostScale", TRAIT_CORES),
	NUMBER(ne.bias_shift, "NE", "AccBiasShift", TRAIT_CONV),
	NUMBER(ne.scale_shift, "NE", "PostRightShift", TRAIT_CORES),
	FLAG(ne.winograd, "Common", "Winograd1D", TRAIT_NEVER),
	{ AT(ne.binary_point), TYPE_INT, TRAIT_NEVER, "NE", "BinaryPoint", NULL },

	FORMAT(ne.kernel_format, "NE", "KernelFmt", TRAIT_WEIGHTS),
	CHOICE(ne.stream_bias, "NE", "BiasMode",
	       TRAIT_WEIGHTS, [SWITCH_OFF] = "const", [SWITCH_ON] = "in_kernel"),
	CHOICE(ne.stream_scale, "NE", "PostScaleMode",
	       TRAIT_WEIGHTS, [SWITCH_OFF] = "const", [SWITCH_ON] = "in_kernel"),
	NUMBER(ne.cores, "Common", "ActiveNE", TRAIT_WEIGHTS),
	NUMBER(ne.block, "Common", "OCGSize", TRAIT_WEIGHTS),
	FLAG(ne.fat_tile, "Common", "FatTileEn", TRAIT_WEIGHTS),
	NUMBER(ne.stacked, "Common", "WUStack", TRAIT_WEIGHTS),
	NUMBER(ne.small_source, "Common", "SmallSourceMode", TRAIT_SPARSE),
	FLAG(ne.sparse, "NE", "SparseFmt", TRAIT_WEIGHTS),
	FLAG(ne.runtime_layout, "NE", "AlignmentFmt", TRAIT_WEIGHTS),
	BYTES(ne.round_stride, "KernelDMASrc", "OCGStride.Stride", TRAIT_RUNTIME_KERNEL),
	BYTES(ne.group_stride, "KernelDMASrc", "GroupStride.Stride", TRAIT_RUNTIME_KERNEL),
	FLAG(ne.palette, "NE", "PalettizedEn", TRAIT_WEIGHTS),
	NUMBER(ne.palette_bits, "NE", "PalettizedBits", TRAIT_PALETTE),
	FLAG(ne.zero_points, "NE", "AsymQuantEn", TRAIT_WEIGHTS),
	FLAG(ne.shared_kernel, "NE", "GroupKernelReuse", TRAIT_WEIGHTS),
	FLAG(ne.sparse_binary, "NE", "SparseBinary", TRAIT_SPARSE),
	FLAG(ne.storage[0], "NE", "SparseBlockSize", TRAIT_NEVER),
	FLAG(ne.storage[1], "NE", "PaletteBlockSize", TRAIT_NEVER),
	FLAG(ne.storage[2], "NE", "AlignedKernelBias", TRAIT_NEVER),
	FLAG(ne.storage[3], "NE", "AlignedKernelPostScale", TRAIT_NEVER),
	FLAG(ne.storage[4], "KernelDMASrc", "BiasDMAConfig.En", TRAIT_NEVER),
	FLAG(ne.storage[5], "KernelDMASrc", "PostScaleDMAConfig.En", TRAIT_NEVER),
	FLAG(ne.storage[6], "KernelDMASrc", "PaletteLUTDMAConfig.En", TRAIT_NEVER),

	NUMBER(ne.lane_enable, "KernelDMASrc", "CoeffDMAConfig.En", TRAIT_KERNEL),
	BYTES(ne.lane_offset, "KernelDMASrc", "CoeffBaseAddr.Addr", TRAIT_KERNEL),
	BYTES(ne.lane_size, "KernelDMASrc", "CoeffBfrSize.MemBfrSize", TRAIT_KERNEL),
	BYTES(ne.kernel.low, "KernelDMASrc", "BaseAddrLo.Addr", TRAIT_KERNEL),
	BYTES(ne.kernel.high, "KernelDMASrc", "BaseAddrHi.Addr", TRAIT_KERNEL),
	BYTES(ne.table.low, "KernelDMASrc", "NonlinearLUTBaseAddrLo.Addr", TRAIT_TABLE),
	BYTES(ne.table.high, "KernelDMASrc", "NonlinearLUTBaseAddrHi.Addr", TRAIT_TABLE),
	FLAG(ne.table_dma, "KernelDMASrc", "NonlinearLUTDMAConfig.En", TRAIT_TABLE),
	BYTES(ne.table_size, "KernelDMASrc", "NonlinearLUTBfrSize.MemBfrSize", TRAIT_TABLE),
	NUMBER(ne.kernel_dma, "KernelDMASrc", "MasterConfig.En", TRAIT_NEVER),
	FLAG(ne.dma_sparse, "KernelDMASrc", "MasterConfig.SparseFmt", TRAIT_NEVER),
	FLAG(ne.header_dma, "KernelDMASrc", "HeaderDMAConfig.En", TRAIT_NEVER),

	CHOICE(pe.combine, "PE", "OpMode",
	       TRAIT_ELEMENTWISE, [COMBINE_ADD] = "add", [COMBINE_MULTIPLY] = "mul",
	       [COMBINE_MAX] = "max", [COMBINE_MIN] = "min", [COMBINE_SUM_SQUARED] = "sum_sqr"),
	CHOICE(pe.second, "PE", "SecondSource", TRAIT_TWO_SOURCES, [SECOND_NONE] = "none",
	       [SECOND_PLAIN] = "src2", [SECOND_NEGATED] = "neg_src2"),
	CHOICE(pe.condition, "PE", "Condition",
	       TRAIT_PLANAR, [CONDITION_NONE] = "none", [CONDITION_ABS] = "abs"),
	CHOICE(pe.reduce, "PE", "PoolMode", TRAIT_PLANAR, [REDUCE_SUM] = "sum",
	       [REDUCE_AVERAGE] = "avg", [REDUCE_MAX] = "max", [REDUCE_MIN] = "min"),
	CHOICE(pe.post, "PE", "NonlinearMode", TRAIT_REDUCTION, [POST_NONE] = "none",
	       [POST_RECIPROCAL] = "recip", [POST_RSQRT] = "rsqrt", [POST_SQRT] = "sqrt"),
	FLAG(pe.negate_first, "PE", "FirstSource", TRAIT_PLANAR),
	FLAG(pe.relu, "PE", "ReluEn", TRAIT_PLANAR),
	REAL(pe.pre_scale, "PE", "PreScale", TRAIT_PLANAR),
	REAL(pe.bias, "PE", "Bias", TRAIT_ELEMENTWISE),
	REAL(pe.scale, "PE", "Scale", TRAIT_ELEMENTWISE),
	REAL(pe.final_scale, "PE", "FinalScale", TRAIT_REDUCTION),
	REAL(pe.epsilon, "PE", "FinalScaleEpsilon", TRAIT_REDUCTION),

	NUMBER(tile_height, "Common", "TileHeight", TRAIT_NEVER),
	NUMBER(patch_width, "Common", "PatchWidth", TRAIT_NEVER),
	NUMBER(patch_height, "Common", "PatchHeight", TRAIT_NEVER),
	NUMBER(unit_height, "Common", "ShMin", TRAIT_NEVER),
	NUMBER(preferred_height, "Common", "ShPref", TRAIT_NEVER),
	NUMBER(largest_height, "Common", "ShMax", TRAIT_NEVER),
	FLAG(l2_barrier, "Common", "L2Barrier", TRAIT_NEVER),
	NUMBER(header.estimate, "Header", "ExeCycles", TRAIT_NEVER),
	NUMBER(header.events, "Header", "LogEvents", TRAIT_NEVER),
	NUMBER(header.debug_events, "Header", "DebugLogEvents", TRAIT_NEVER),
	NUMBER(header.engines, "Header", "ENE", TRAIT_NEVER),
	NUMBER(header.waits, "Header", "TDE", TRAIT_NEVER),
	NUMBER(header.awaited, "Header", "DTID", TRAIT_NEVER),
	FLAG(header.restart, "Header", "TSR", TRAIT_NEVER),
	NUMBER(header.live_l2, "Header", "LiveL2", TRAIT_NEVER),
	NUMBER(header.id, "Header", "TID", TRAIT_NEVER),
	NUMBER(header.network, "Header", "NID", TRAIT_NEVER),
};

/* `name` is Field or Register.Field. A shipped field goes before an overlay's of the same name. */
static const struct field *find_field(const struct regmap *map, const char *block, struct span name)
{
	const struct block *b = regmap_find_block(map, span_of_string(block));
	const struct field *found = NULL;
	struct span reg = { 0 };

	if (memchr(name.data, '.', name.len))
		span_cut(&name, '.', &reg);
	if (!b)
		return NULL;
	ARRAY_EACH(struct reg *const, r, b->regs, b->nregs) {
		const struct field *f = !reg.len || item_is_named(&(*r)->item, reg)
						? reg_find_field(*r, name)
						: NULL;

		if (f && (!found || found->item.layer->overlay))
			found = f;
	}
	return found;
}

/* The last shipped file that has `lacks` counts, with the overlays. Without any, all may be
 * missing. */
static bool is_lacking(const struct merge *mg, const char *name)
{
	for (size_t i = mg->nlayers; i-- > 0;) {
		const struct node *lacks = node_get(mg->layers[i]->root, "lacks");

		SCHEMA_EACH(glob, lacks)
			if (glob_matches(glob->text, name))
				return true;
		if (lacks && !mg->layers[i]->overlay)
			return false;
	}
	return true;
}

/* The overlay that speaks of the block last is the likeliest to have taken the field away. */
static const struct node *blamed_node(const struct merge *mg, const char *block)
{
	const struct node *root = NULL;

	for (size_t i = mg->nlayers; i-- > 0;) {
		const struct regdb_document *layer = mg->layers[i];
		const struct node *n = node_get(node_get(layer->root, "blocks"), block);

		if (layer->overlay && n)
			return n->key;
		root = layer->overlay && !root ? layer->root : root;
	}
	return root ? root : current_layer(mg)->root;
}

static const struct field *find_row(struct merge *mg, const struct regmap *map,
				    struct bindings *bound, const struct binding_row *row)
{
	struct span rest = span_of_string(row->name), name;
	struct missing_field *missing;
	const struct field *f = NULL;
	char full[FULL_NAME_SIZE];

	do {
		span_cut(&rest, ' ', &name);
		f = find_field(map, row->block, name);
	} while (rest.len && !f);
	if (f || row->type == TYPE_BOOL)
		return f;
	(void)snprintf(full, sizeof(full), "%s.%.*s", row->block, SPAN_ARG(name));
	if (!is_lacking(mg, full) &&
	    (missing = ARENA_PUSH(&mg->db->arena, bound->missing, bound->nmissing)))
		*missing =
			(struct missing_field){ arena_string(&mg->db->arena, span_of_string(full)),
						row->when, node_loc(blamed_node(mg, row->block)) };
	return NULL;
}

static void report_missing(const struct generation *gen, enum severity severity, struct diag *d)
{
	const struct bindings *bound = gen->bound;
	struct out names = { 0 };

	for (size_t i = 0; i < bound->nmissing; i++)
		out_printf(&names, "%s%s", i ? ", " : "", bound->missing[i].name);
	diag_report(
		d, severity, bound->missing->at,
		"%s is left without %.*s, and so its tasks cannot be understood; keep each name as an "
		"alias, or list it under 'lacks' if the hardware has no such field",
		gen->name, SPAN_ARG(out_span(&names)));
	out_release(&names);
}

int bindings_require(const struct generation *gen, struct diag *d)
{
	if (!gen->bound->nmissing)
		return 0;
	report_missing(gen, SEVERITY_ERROR, d);
	return -1;
}

/* An overlay may change the type by which a field is shown. That must not change what it means. */
static const struct field *as_type(struct merge *mg, const struct field *f, enum field_type type)
{
	bool in_bytes = f->type == TYPE_ADDR || f->type == TYPE_STRIDE || f->type == TYPE_SIZE;
	struct field own = *f;

	if (type == TYPE_FP32 && f->width != 16 && f->width != 32)
		(void)schema_error(mg->db, f->item.node,
				   "%s.%s is a float, so it needs 16 or 32 bits", f->reg->full_name,
				   f->item.name);
	if (type == TYPE_FP32 || type == TYPE_INT)
		own.type = type == TYPE_FP32 && f->width == 16 ? TYPE_FP16 : type;
	if (type != TYPE_ADDR && in_bytes)
		own.shift = 0;
	else if (type == TYPE_ADDR && !in_bytes && !f->shift)
		own.shift = f->lsb;
	return own.type == f->type && own.shift == f->shift
		       ? f
		       : arena_copy(&mg->db->arena, &own, sizeof(own));
}

/* Only values that have a meaning are accounted for. */
static void bind_meanings(struct merge *mg, const struct binding_row *row, struct choice *c,
			  struct claim *claim)
{
	uint32_t *values = arena_alloc(&mg->db->arena, MAX_MEANINGS, sizeof(*values)), bits;

	claim->values = values;
	for (uint8_t i = MAX_MEANINGS - 1; values && i > 0; i--) {
		if (row->meanings[i] &&
		    enum_value(c->field, span_of_string(row->meanings[i]), &bits) &&
		    bits < MAX_CHOICES) {
			c->meanings[bits] = i;
			values[claim->nvalues++] = bits << c->field->lsb;
		}
	}
}

static void claim_field(struct merge *mg, const struct field *f, struct claim claim)
{
	if (!f)
		return;
	claim.field = f;
	claim.mask = f->mask;
	claim.count = f->reg->count;
	claim_add(mg, f->reg, &claim);
}

static void bind_row(struct merge *mg, const struct regmap *map, struct bindings *bound,
		     const struct binding_row *row)
{
	const struct field *f = find_row(mg, map, bound, row), *slot;
	void *member = (char *)bound + row->offset;
	struct claim claim = { .when = row->when };

	if (!f || !(f = as_type(mg, f, row->type)))
		return;
	*(const struct field **)member = f;
	slot = f->reg->origin.slot;
	claim_field(mg, slot, claim);
	claim_field(mg, slot ? slot->enable : NULL, claim);
	if (row->meanings)
		bind_meanings(mg, row, member, &claim);
	if (row->when != TRAIT_NEVER)
		claim_field(mg, f, claim);
}

void bindings_finish(struct merge *mg, const struct regmap *map)
{
	struct bindings *bound = ARENA_NEW(&mg->db->arena, struct bindings);

	if (!bound)
		return;
	ARRAY_EACH(const struct binding_row, row, rows, ARRAY_LEN(rows))
		bind_row(mg, map, bound, row);

	/* Up to H13 one format word gives the interleave of both sources. */
	if (!bound->sources[1].interleave) {
		bound->sources[1].interleave = bound->sources[0].interleave;
		claim_field(mg, bound->sources[1].interleave,
			    (struct claim){ .when = TRAIT_SOURCE2_DMA });
	}
	mg->gen->bound = bound;

	/* The overlay that took a name away still serves for decoding. */
	if (bound->nmissing)
		report_missing(mg->gen, SEVERITY_REMARK, mg->db->arena.diag);
}
