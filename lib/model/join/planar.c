/* The planar engine's steps as layers, in the order in which lib/sim/pe.c takes them. */
#include "model/join/windows.h"

#include "model/function.h"

static struct excerpt pool(struct joiner *j, const struct operation *op, struct excerpt x)
{
	struct windowed w = window_of_task(op, layer_defaults(LAYER_AVG_POOL), x);

	w.x.shape[AXIS_C] *= op->in[DIM_DEPTH];
	w.x.shape[AXIS_H] = op->in[DIM_HEIGHT];
	if (op->pe.reduce == REDUCE_MAX || op->pe.reduce == REDUCE_MIN)
		return join_extreme(j, w, op->pe.reduce == REDUCE_MIN);
	w.layer.skips_pad = op->pe.reduce == REDUCE_SUM;
	return join_planes(j, w);
}

/* Repeats a stored tensor to the task's size, from that row on. */
static struct excerpt spread(struct joiner *j, const struct operation *op, const struct operand *o,
			     struct excerpt x, uint32_t row)
{
	uint32_t shape[NDIMS], strides[NDIMS], stride = 1;
	struct walk w = { 0 };

	memcpy(shape, o->shape, sizeof(shape));
	shape[DIM_CHANNEL] = x.shape[AXIS_C];
	shape[DIM_WIDTH] = x.shape[AXIS_W];
	for (size_t dim = NDIMS; dim--; stride *= shape[dim])
		strides[dim] = shape[dim] > 1 ? stride : 0;
	if (op->kind == KIND_GAIN && o != op->sources) {
		w.start = (uint64_t)row * strides[DIM_HEIGHT];
		strides[DIM_HEIGHT] = 0;
	}
	for (size_t dim = 0; dim < NDIMS; dim++)
		walk_push(&w, op->in[dim], strides[dim]);
	return excerpt_shaped(excerpt_select(j, x, w), FOLDED(op->in));
}

static bool is_number(const struct excerpt *e, double number)
{
	double value;

	return excerpt_is_uniform(e, &value) && value == number;
}

/* sign * a + b, or less b. */
static struct excerpt add(struct joiner *j, double sign, struct excerpt a, bool negates,
			  struct excerpt b)
{
	if (is_number(&b, 0))
		return join_scale(j, a, sign);
	if (sign == -1 && !negates)
		return join_binary(j, LAYER_SUB, b, a);
	return join_binary(j, negates ? LAYER_SUB : LAYER_ADD, join_scale(j, a, sign), b);
}

static struct excerpt combine(struct joiner *j, const struct pe_operation *pe, double factor,
			      struct excerpt a, struct excerpt b)
{
	bool negates = pe->second == SECOND_NEGATED;

	if (pe->combine == COMBINE_ADD || pe->combine == COMBINE_SUM_SQUARED) {
		a = add(j, factor, a, negates, b);
		return pe->combine == COMBINE_ADD ? a : join_binary(j, LAYER_MUL, a, a);
	}
	a = join_scale(j, a, factor);
	return join_binary(j,
			   pe->combine == COMBINE_MULTIPLY ? LAYER_MUL
			   : pe->combine == COMBINE_MAX	   ? LAYER_MAX
							   : LAYER_MIN,
			   a, join_scale(j, b, negates ? -1 : 1));
}

static struct excerpt compute(struct joiner *j, const struct operation *op,
			      const struct excerpt sources[static 2])
{
	const struct pe_operation *pe = &op->pe;
	struct excerpt a = spread(j, op, op->sources, sources[0], 0), b;
	double factor = pe->negate_first ? -pe->pre_scale : pe->pre_scale;

	if (pe->condition == CONDITION_ABS) {
		a = join_function(j, "abs", a);
		factor = fabs(factor);
	}
	if (op->kind == KIND_GAIN) {
		a = add(j, factor, a, pe->second == SECOND_NEGATED,
			spread(j, op, &op->sources[1], sources[1], 0));
		b = spread(j, op, &op->sources[1], sources[1], 1);
		return is_number(&b, 1) ? a : join_binary(j, LAYER_MUL, a, b);
	}
	if (op->sources[1].used)
		a = combine(j, pe, factor, a, spread(j, op, &op->sources[1], sources[1], 0));
	else if (pe->combine == COMBINE_ADD && pe->bias == 0)
		return join_scale(j, a, factor * pe->scale);
	else if (pe->combine == COMBINE_ADD && factor == -1)
		return join_scale(j, add(j, -1, a, false, node_of_number(j, pe->bias, a.shape)),
				  pe->scale);
	else
		a = combine(j, pe, factor, a, node_of_number(j, 0, a.shape));
	return join_scale(j, join_offset(j, a, pe->bias), pe->scale);
}

static struct excerpt reduce(struct joiner *j, const struct pe_operation *pe, struct excerpt x)
{
	const char *post = post_function_names[pe->post];

	x = join_reduce(j,
			pe->reduce == REDUCE_MAX   ? LAYER_REDUCE_MAX
			: pe->reduce == REDUCE_MIN ? LAYER_REDUCE_MIN
						   : LAYER_SUM,
			1 << AXIS_H | 1 << AXIS_W, x);
	x = join_offset(j, join_scale(j, x, pe->final_scale), pe->epsilon);
	return post ? join_function(j, post, x) : x;
}

struct excerpt join_planar(struct joiner *j, const struct operation *op,
			   const struct excerpt sources[static 2])
{
	struct excerpt x;

	if (op->kind == KIND_POOL)
		return pool(j, op, sources[0]);
	x = compute(j, op, sources);
	if (operation_reduces(op))
		return reduce(j, &op->pe, x);
	return op->pe.relu ? join_function(j, "relu", x) : x;
}
