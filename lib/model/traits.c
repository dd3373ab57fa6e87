/*
 * What the verdict needs to know of an operation as a whole: the traits on which the claims depend,
 * and the fields whose values are each known but cannot be computed with together.
 */
#include "model/verdict.h"

#include "model/weights.h"

static bool is_padded(const struct operation *op)
{
	return op->window.x.pad || op->window.y.pad || window_far_padding(op, DIM_WIDTH) ||
	       window_far_padding(op, DIM_HEIGHT);
}

static uint64_t core_traits(const struct operation *op)
{
	const struct ne_operation *ne = &op->ne;
	bool weights = operation_has_weights(op), table = operation_has_table(op);

	return TRAIT_CORES | trait_if(ne->mode == NE_BYPASS, TRAIT_BYPASS) |
	       trait_if(ne->mode == NE_CONV, TRAIT_CONV | trait_if(ne->unity, TRAIT_SUM)) |
	       trait_if(weights && ne->encoding.palette, TRAIT_PALETTE) |
	       trait_if(weights && ne->encoding.runtime, TRAIT_RUNTIME_KERNEL) |
	       trait_if(weights && ne->encoding.scales, TRAIT_STREAM_SCALE) |
	       trait_if(weights && op->window.replicates, TRAIT_REPLICATES) |
	       trait_if(ne->mode == NE_MAX_POOL, ne->minimum ? TRAIT_MINIMUM : TRAIT_MAXIMUM) |
	       trait_if(weights, TRAIT_WEIGHTS | TRAIT_KERNEL) |
	       trait_if(weights && ne->encoding.format == FORMAT_FP16, TRAIT_FP16_WEIGHTS) |
	       trait_if(weights && ne->encoding.sparse, TRAIT_SPARSE) |
	       trait_if(weights && ne->encoding.biases, TRAIT_STREAM_BIAS) |
	       trait_if(ne->unicast, TRAIT_UNICAST) | trait_if(table, TRAIT_TABLE | TRAIT_KERNEL);
}

static uint64_t planar_traits(const struct operation *op)
{
	bool folds = operation_reduces(op) || op->kind == KIND_POOL;

	return TRAIT_PLANAR |
	       trait_if(op->kind != KIND_GAIN && op->kind != KIND_POOL, TRAIT_ELEMENTWISE) |
	       trait_if(op->kind == KIND_GAIN, TRAIT_GAIN) |
	       trait_if(operation_reduces(op), TRAIT_REDUCTION) |
	       trait_if(op->sources[1].used, TRAIT_TWO_SOURCES) |
	       trait_if(op->pe.relu, TRAIT_PLANAR_RELU) |
	       trait_if(folds && op->pe.reduce == REDUCE_MAX, TRAIT_MAXIMUM) |
	       trait_if(folds && op->pe.reduce == REDUCE_MIN, TRAIT_MINIMUM);
}

/* As those of the first source. The other operands' follow in the same order. */
static uint64_t operand_traits(const struct operand *o)
{
	bool moved = operand_is_in_memory(o);

	return trait_if(moved, TRAIT_SOURCE_DMA) | trait_if(operand_is_in_l2(o), TRAIT_SOURCE_L2) |
	       trait_if(moved && format_size(o->memory.format) == 1, TRAIT_SOURCE_8BIT) |
	       trait_if(moved && o->memory.format == FORMAT_FP32, TRAIT_SOURCE_FP32);
}

uint64_t operation_traits(const struct operation *op)
{
	uint64_t engine = op->kind == KIND_NE ? core_traits(op) : op->kind ? planar_traits(op) : 0;

	return engine | trait_if(op->state->gen->probed, TRAIT_PROBED) |
	       trait_if(operation_has_window(op),
			TRAIT_WINDOW | trait_if(is_padded(op), TRAIT_PADDED)) |
	       trait_if(operand_is_in_memory(&op->sources[0]) ||
				operand_is_in_memory(&op->sources[1]),
			TRAIT_FETCH) |
	       operand_traits(&op->sources[0]) |
	       operand_traits(&op->sources[1]) * (TRAIT_SOURCE2_DMA / TRAIT_SOURCE_DMA) |
	       operand_traits(&op->result) * (TRAIT_RESULT_DMA / TRAIT_SOURCE_DMA);
}

void operation_add_conflict(struct operation *op, const struct field *f, const char *why)
{
	op->understood = false;
	ARRAY_EACH(const struct conflict, c, op->conflicts, op->nconflicts)
		if (c->field == f)
			return;
	if (f && op->nconflicts < ARRAY_LEN(op->conflicts))
		op->conflicts[op->nconflicts++] = (struct conflict){ f, why };
}

static void conflict_if(struct operation *op, bool holds, const struct field *f, const char *why)
{
	if (holds)
		operation_add_conflict(op, f, why);
}

static void check_operand(struct operation *op, const struct operand *o,
			  const struct operand_fields *f)
{
	const struct choice *stored = &f->memory_format;
	bool bytes = operand_is_in_memory(o) && format_size(o->format) == 1;

	conflict_if(op, o->used && o->format == FORMAT_E4M3, f->format.field, "8-bit floats");
	conflict_if(op, bytes && o->memory.format == FORMAT_FP32, f->format.field,
		    "fp32 in memory");
	conflict_if(op,
		    bytes && stored->field &&
			    stored->meanings[MIN(state_field(op->state, stored->field, 0),
						 MAX_CHOICES)] != o->format,
		    f->format.field, "memory holds another type");
}

static void check_window(struct operation *op, const struct ne_fields *f)
{
	const struct ne_operation *ne = &op->ne;
	const char *const empty = "an empty window", *const outside = "a window outside the tensor";

	conflict_if(op, !op->window.x.size, f->kw, empty);
	conflict_if(op, !op->window.y.size, f->kh, empty);
	conflict_if(op, !op->window.x.stride, f->sx, empty);
	conflict_if(op, !op->window.y.stride, f->sy, empty);
	conflict_if(op, !op->window.x.upsample, f->ox, empty);
	conflict_if(op, !op->window.y.upsample, f->oy, empty);
	if (op->kind == KIND_NE && ne->mode == NE_CONV)
		return;

	/* Where the padding is left out, every window needs a pixel. */
	conflict_if(op, op->window.x.size && op->window.x.pad >= op->window.x.size, f->px, outside);
	conflict_if(op, op->window.y.size && op->window.y.pad >= op->window.y.size, f->py, outside);
	conflict_if(op,
		    (op->out[DIM_WIDTH] - UINT64_C(1)) * op->window.x.stride >=
			    op->in[DIM_WIDTH] + op->window.x.pad,
		    op->state->gen->bound->out[DIM_WIDTH], outside);
	conflict_if(op,
		    (op->out[DIM_HEIGHT] - UINT64_C(1)) * op->window.y.stride >=
			    op->in[DIM_HEIGHT] + op->window.y.pad,
		    op->state->gen->bound->out[DIM_HEIGHT], outside);
}

static void check_cores(struct operation *op, const struct bindings *bound)
{
	const struct ne_operation *ne = &op->ne;
	uint64_t each = ne->mode == NE_BYPASS ? 1 : ne->unicast_inputs;

	if (operation_has_weights(op)) {
		struct conflict layout = weights_conflict(op);

		conflict_if(op, layout.field, layout.field, layout.why);
	}
	conflict_if(op, ne->mode == NE_ELEMENT_MULTIPLY, bound->ne.mode.field, NULL);
	conflict_if(op, ne->unicast && !each, bound->ne.unicast_inputs, "an empty window");
	conflict_if(op, each * op->out[DIM_CHANNEL] > op->in[DIM_CHANNEL], bound->out[DIM_CHANNEL],
		    "more outputs than the input channels give");
	conflict_if(op, op->out[DIM_DEPTH] != op->in[DIM_DEPTH], bound->out[DIM_DEPTH],
		    "another depth than the source's");
}

static void check_planar(struct operation *op, const struct bindings *bound)
{
	for (size_t dim = 0; dim < (op->kind == KIND_POOL ? DIM_HEIGHT : NDIMS); dim++)
		conflict_if(op, op->in[dim] != op->out[dim], bound->out[dim],
			    "another size than the source's in the planar engine");
	conflict_if(op,
		    op->result.transposed && bound->planar_transpose &&
			    state_field(op->state, bound->planar_transpose, 0) &&
			    state_field(op->state, bound->result.transpose, 0),
		    bound->planar_transpose, "two transposes");
	conflict_if(op,
		    op->sources[1].used && op->sources[1].route != ROUTE_CHAINED &&
			    bound->dual_chained && state_field(op->state, bound->dual_chained, 0),
		    bound->dual_chained, NULL);
}

void operation_find_conflicts(struct operation *op)
{
	const struct bindings *bound = op->state->gen->bound;

	ARRAY_EACH(const struct missing_field, m, bound->missing, bound->nmissing)
		if ((op->traits & m->when) == m->when && !op->missing)
			op->missing = m->name;
	op->understood &= !op->missing;
	if (!op->kind) {
		operation_add_conflict(op, bound->kind.field, NULL);
		return;
	}
	for (size_t dim = 0; dim < NDIMS; dim++) {
		conflict_if(op, !op->in[dim], bound->in[dim], "an empty tensor");
		conflict_if(op, !op->out[dim], bound->out[dim], "an empty tensor");
	}
	check_operand(op, &op->sources[0], &bound->sources[0]);
	check_operand(op, &op->sources[1], &bound->sources[1]);
	check_operand(op, &op->result, &bound->result);
	if (operation_has_window(op))
		check_window(op, &bound->ne);
	if (op->kind == KIND_NE)
		check_cores(op, bound);
	else
		check_planar(op, bound);
}
