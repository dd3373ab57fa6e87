/*
 * Matrix products are convolutions of 1x1 whose channels are the inner axis. A constant matrix is a
 * stored kernel. Otherwise the first operand is fetched as the kernel, at run time.
 */
#include "lower/expand/private.h"

bool matmul_embeds(const struct layer_tensor *t)
{
	return tensor_is_constant(t) && t->shape[AXIS_N] == 1 && t->shape[AXIS_C] == 1;
}

/* The batch and the channels become rows, if they can for both views. */
static void join_batches(struct step_view *a, struct step_view *b)
{
	uint32_t items = a->shape[AXIS_N] * a->shape[AXIS_C];
	struct step_view x = *a, y = *b;

	if (view_reshape(&x, SHAPE(1, items, x.shape[AXIS_H], x.shape[AXIS_W])) &&
	    view_reshape(&y, SHAPE(1, items, y.shape[AXIS_H], y.shape[AXIS_W]))) {
		*a = x;
		*b = y;
	}
}

void expand_matrix(struct expander *e, struct step_view dst, struct step_view src, unsigned axis,
		   struct conv_filter matrix, struct step_function act)
{
	const uint8_t *order = axis == AXIS_H ? ORDER(N, H, C, W) : ORDER(N, W, C, H);
	struct convolution c;

	join_batches(&dst, &src);
	c = convolution_of(view_permuted(dst, order), view_permuted(src, order), matrix);
	c.act = act;
	expand_convolution(e, c);
}

/* With a row for each output, which a second operand has as a column. */
static struct conv_filter matrix_of(struct expander *e, const struct layer_tensor *t,
				    bool is_second)
{
	enum {
		TILE = 32 /* rows at a time, so that a transpose stays in the cache */
	};
	uint32_t height = t->shape[AXIS_H], width = t->shape[AXIS_W];
	struct conv_filter f = filter_new(
		e, is_second ? SHAPE(width, height, 1, 1) : SHAPE(height, width, 1, 1), NULL);
	bool is_half = t->origin == TENSOR_ARRAY && t->array.format == FORMAT_FP16;

	for (size_t top = 0; top < height && !e->failed; top += TILE)
		for (size_t x = 0; x < width; x++)
			for (size_t y = top, i = y * width + x; y < MIN(top + TILE, height);
			     y++, i += width)
				f.arrays.parts[PART_KERNEL][is_second ? x * height + y : i] =
					is_half ? t->array.bits[i]
						: expand_half(e, constant_value(t, i));
	return f;
}

/* Blocks are as large as leaves every core one. None is short, since it would be fetched whole. */
static uint32_t block_for(const struct expander *e, uint32_t outputs)
{
	uint32_t cores = e->target->gen->bound->ne.lane_enable->reg->count, block = 1;

	while (2 * block <= e->figures->runtime_block && block * cores < outputs &&
	       outputs % (2 * block) == 0)
		block *= 2;
	return block;
}

/* Rows serve as blocks of one output. Larger blocks are the planes of an interleaved copy. */
static struct step_view as_kernel(struct expander *e, struct step_view a, uint32_t groups)
{
	struct storage s = { .format = FORMAT_FP16,
			     .shape = { groups, a.shape[AXIS_C], 1, a.shape[AXIS_W] },
			     .interleave = block_for(e, a.shape[AXIS_C]) };
	struct step_view copy;

	if (s.interleave == 1 && a.shape[AXIS_N] == groups && a.storage->format == FORMAT_FP16)
		return a;
	copy = expand_storage(e, s);
	expand_step(e, step_on_planar(KIND_UNARY, copy, a));
	return copy;
}

/* Each view is [groups, rows, 1, columns]. */
static void multiply(struct expander *e, struct step_view dst, struct step_view a,
		     struct step_view b, enum activation activation)
{
	struct step s = step_on_cores(NE_CONV, dst, b);

	s.kernel = as_kernel(e, a, dst.shape[AXIS_N]);
	s.ne.unity = s.ne.unicast = false;
	s.ne.unicast_inputs = 0;
	s.ne.encoding.runtime = true;
	s.ne.activation = activation;
	expand_step(e, s);
}

/* `n` matrices of one item, as groups. An operand that has fewer is broadcast. */
static struct step_view matrices(struct step_view v, uint32_t item, uint32_t first, uint32_t n)
{
	if (v.shape[AXIS_N] > 1)
		v = view_part(v, AXIS_N, item, 1);
	if (v.shape[AXIS_C] > 1)
		v = view_part(v, AXIS_C, first, n);
	return view_permuted(v, ORDER(C, H, N, W));
}

static void multiply_batches(struct expander *e, struct layer_views v)
{
	uint32_t together;

	if (v.dst.shape[AXIS_N] > v.dst.shape[AXIS_C]) {
		v.dst = view_swapped(v.dst, AXIS_N, AXIS_C);
		v.a = view_swapped(v.a, AXIS_N, AXIS_C);
		v.b = view_swapped(v.b, AXIS_N, AXIS_C);
	}
	together = e->figures->runtime_groups ? v.dst.shape[AXIS_C] : 1;
	for (uint32_t item = 0; item < v.dst.shape[AXIS_N] && !e->failed; item++)
		for (uint32_t i = 0; i < v.dst.shape[AXIS_C] && !e->failed; i += together)
			multiply(e, matrices(v.dst, item, i, together),
				 matrices(v.a, item, i, together), matrices(v.b, item, i, together),
				 v.act.activation);
}

static void multiply_at_run_time(struct expander *e, struct layer_views v)
{
	uint32_t inputs = v.a.shape[AXIS_W];
	uint32_t most =
		expand_most_inputs(e, &v.b, 2 * (uint64_t)block_for(e, v.a.shape[AXIS_H]), 1);
	struct step_view sum, total = { 0 };

	if (inputs <= most && v.act.activation != ACTIVATION_TABLE) {
		multiply_batches(e, v);
		return;
	}
	most = MAX(most - most % ROW_ALIGN, ROW_ALIGN);
	sum = expand_before(e, v.dst, v.act);
	for (uint32_t first = 0; first < inputs && !e->failed; first += most) {
		uint32_t n = MIN(most, inputs - first);
		struct layer_views part = { n == inputs ? sum : expand_temporary(e, sum.shape),
					    view_part(v.a, AXIS_W, first, n),
					    view_part(v.b, AXIS_H, first, n), NO_FUNCTION };

		multiply_batches(e, part);
		expand_accumulate(e, &total, part.dst, first + n < inputs ? NULL : &sum);
	}
	expand_after(e, v.dst, sum, v.act);
}

void expand_matmul(struct expander *e, struct layer_views v)
{
	struct layer_tensor *const *operands = e->layer->operands;

	if (!v.a.storage)
		expand_matrix(e, v.dst, v.b, AXIS_H, matrix_of(e, operands[0], false), v.act);
	else if (!v.b.storage)
		expand_matrix(e, v.dst, v.a, AXIS_W, matrix_of(e, operands[1], true), v.act);
	else
		multiply_at_run_time(e, v);
}
