/* Matrix products, and the kernels that tasks fetch from an input or from an earlier result. */
#include "model/join/memory.h"

#include "model/activation.h"
#include "model/join/windows.h"

static int count_transposes(struct excerpt e)
{
	e = excerpt_current(e);
	return !node_is_constant(e.node) && !walk_rises(&e.walk);
}

static struct excerpt repeated(struct joiner *j, struct excerpt matrix,
			       const uint32_t batch[static NAXES])
{
	const uint32_t *shape = matrix.shape;

	return excerpt_shaped(excerpt_select(j, matrix,
					     WALK(0, { axes_product(batch, 0, AXIS_H), 0 },
						  { shape[AXIS_H] * shape[AXIS_W], 1 })),
			      SHAPE(batch[AXIS_N], batch[AXIS_C], shape[AXIS_H], shape[AXIS_W]));
}

/* Against one matrix, the rows of `a` are divided into a batch as they were before. */
static bool unfold_rows(struct joiner *j, struct excerpt *a, struct excerpt *b)
{
	struct excerpt rows = excerpt_current(*a);
	struct walk_box box;

	if (node_is_constant(rows.node) || !walk_as_box(&rows.walk, rows.node->shape, &box))
		return false;
	for (size_t axis = 0; axis < NAXES; axis++)
		rows.shape[axis] = box.shape[box.order[axis]];
	if (rows.shape[AXIS_W] != a->shape[AXIS_W] ||
	    !excerpts_equal(*b, repeated(j, *b, b->shape)) ||
	    (uint64_t)axes_product(rows.shape, 0, AXIS_H) * axes_product(b->shape, AXIS_H, NAXES) >
		    MAX_TENSOR_ELEMENTS)
		return false;
	*a = rows;
	*b = repeated(j, *b, rows.shape);
	return true;
}

/* An operand is broadcast along one of the two axes as a whole. */
static uint32_t find_batch(struct excerpt e, uint32_t count)
{
	struct walk w;

	e = excerpt_current(e);
	if (walk_select(&e.walk, WALK(0, { count, axes_product(e.shape, AXIS_H, NAXES) }), &w) &&
	    w.n == 2 && !w.at[0].stride != !w.at[1].stride)
		return w.at->count;
	return excerpt_batch(e, count);
}

/* Single rows that share a matrix are the rows of one. */
static void fold_rows(struct joiner *j, struct excerpt *a, struct excerpt *b)
{
	uint32_t count = axes_product(a->shape, 0, AXIS_H),
		 size = axes_product(b->shape, AXIS_H, NAXES), rows;
	struct walk w;

	if (a->shape[AXIS_H] > 1 || !walk_select(&b->walk, WALK(0, { count, size }), &w) || !w.n ||
	    w.at[w.n - 1].stride)
		return;
	rows = w.at[w.n - 1].count;
	if (!excerpts_equal(*b, excerpt_select(j, *b,
					       WALK(0, { count / rows, rows * size }, { rows, 0 },
						    { size, 1 }))))
		return;
	*a = excerpt_shaped(*a, SHAPE(1, count / rows, rows, a->shape[AXIS_W]));
	*b = excerpt_shaped(
		excerpt_select(j, *b, WALK(0, { count / rows, rows * size }, { size, 1 })),
		SHAPE(1, count / rows, b->shape[AXIS_H], b->shape[AXIS_W]));
}

static struct excerpt multiply(struct joiner *j, struct excerpt a, struct excerpt b)
{
	const uint32_t shape[NAXES] = { a.shape[AXIS_N], a.shape[AXIS_C], a.shape[AXIS_H],
					b.shape[AXIS_W] };
	uint32_t count;

	if (!j->is_rebuilding || !unfold_rows(j, &a, &b)) {
		fold_rows(j, &a, &b);
		count = axes_product(a.shape, 0, AXIS_H);
		a.shape[AXIS_N] = b.shape[AXIS_N] = MAX(find_batch(a, count), find_batch(b, count));
		a.shape[AXIS_C] = b.shape[AXIS_C] = count / a.shape[AXIS_N];
	}
	a = node_of_layer(
		j, layer_defaults(LAYER_MATMUL), (struct excerpt[]){ a, b }, 2,
		SHAPE(a.shape[AXIS_N], a.shape[AXIS_C], a.shape[AXIS_H], b.shape[AXIS_W]));
	return excerpt_shaped(a, shape);
}

/* The product of the transposes, the other way round, is the transpose of the product. */
struct excerpt join_matmul(struct joiner *j, struct excerpt a, struct excerpt b)
{
	struct excerpt left = excerpt_transposed(j, b, ORDER(N, C, W, H));
	struct excerpt right = excerpt_transposed(j, a, ORDER(N, C, W, H));

	if (count_transposes(left) + count_transposes(right) + 1 <
	    count_transposes(a) + count_transposes(b))
		return excerpt_transposed(j, multiply(j, left, right), ORDER(N, C, W, H));
	return multiply(j, a, b);
}

static uint64_t block_bytes(const struct weights_layout *l, struct channel_block b)
{
	return (uint64_t)b.count * (2U * l->scales + 2U * l->biases + l->zero_points) +
	       l->inputs * weights_stored_taps(l) * b.columns * format_size(l->format);
}

/* Where a part starts in its block, as weights.h draws it. */
static uint64_t part_offset(const struct weights_layout *l, struct channel_block b,
			    enum weights_part part)
{
	unsigned each = part == PART_SCALE ? 0 : 2U * l->scales;

	each += part == PART_SCALE || part == PART_BIAS ? 0 : 2U * l->biases;
	return (uint64_t)b.count * (each + (part == PART_KERNEL && l->zero_points));
}

/*
 * [groups, channels * phases, 1, inputs] of one stored tap of the kernel, or else [groups,
 * channels].
 */
static struct excerpt read_block(struct joiner *j, const struct operation *op,
				 const struct weights_layout *l, unsigned lane, uint32_t round,
				 enum weights_part part, uint64_t tap)
{
	struct channel_block b = weights_block(l, lane, round);
	uint32_t rounds = weights_rounds(l, lane), shape[NDIMS] = { l->groups, b.count, 1, 1, 1 };
	uint64_t full = block_bytes(l, weights_block(l, lane, 0));
	uint64_t group = (rounds - 1) * full + block_bytes(l, weights_block(l, lane, rounds - 1));
	struct view v = { .interleave = 1,
			  .format = part == PART_BIAS || part == PART_SCALE ? FORMAT_FP16
									    : l->format };
	uint64_t row = (uint64_t)b.columns * format_size(v.format);

	v.base = op->ne.lanes[lane].offset + (l->table ? TABLE_BYTES : 0) +
		 round * (l->separate ? l->round_stride : full) + part_offset(l, b, part) +
		 tap * row;
	v.strides[DIM_GROUP] = l->separate ? l->group_stride : round_up(group, WEIGHTS_ALIGN);
	v.strides[DIM_CHANNEL] = format_size(v.format);
	v.strides[DIM_WIDTH] = row * weights_stored_taps(l);
	if (part == PART_KERNEL) {
		shape[DIM_CHANNEL] *= weights_phases(l);
		shape[DIM_WIDTH] = l->inputs;
	}
	if (!op->ne.lanes[lane].enabled || op->ne.lanes[lane].size < weights_lane_need(l, lane))
		join_refuse(j, "core %u does not fetch all of its kernel", lane);
	return memory_read(j, op->ne.lanes[lane].slot, &v, shape);
}

static struct excerpt read_blocks(struct joiner *j, const struct operation *op,
				  const struct weights_layout *l, enum weights_part part,
				  uint64_t tap)
{
	struct excerpt *blocks = NULL;
	size_t n = 0;

	for (uint32_t round = 0; round < weights_rounds(l, 0); round++)
		for (unsigned lane = 0; lane < weights_lanes(l); lane += l->team_size)
			if (round < weights_rounds(l, lane))
				JOIN_PUSH(j, blocks, n,
					  read_block(j, op, l, lane, round, part, tap));
	return join_concat(j, blocks, n, l->groups, SHAPE(l->groups, l->outputs, 1, l->inputs));
}

struct excerpt read_runtime_part(struct joiner *j, const struct operation *op,
				 const struct weights_layout *l, enum weights_part part)
{
	return excerpt_shaped(read_blocks(j, op, l, part, 0), SHAPE(l->groups, l->outputs, 1, 1));
}

/* A strided kernel's taps go phase by phase, each phase filled up. */
static uint64_t stored_tap(const struct weights_layout *l, uint32_t y, uint32_t x)
{
	uint64_t rows = round_up(l->height, l->stride_y) / l->stride_y;
	uint64_t columns = round_up(l->width, l->stride_x) / l->stride_x;

	return ((y % l->stride_y * l->stride_x + x % l->stride_x) * rows + y / l->stride_y) *
		       columns +
	       x / l->stride_x;
}

/* [batch, taps * inputs, pixels]: what each tap of the window reads. */
static struct excerpt gather_taps(struct joiner *j, const struct operation *op, struct excerpt x,
				  uint32_t batch, struct excerpt *taps)
{
	const struct window *w = &op->window;
	struct windowed pad = window_of_task(op, layer_defaults(LAYER_PAD), x);
	uint32_t width;

	ARRAY_EACH(struct slide, s, pad.slides, 2)
		*s = (struct slide){ 1, 1, (uint32_t)(slide_end(s) + s->before), s->before };
	pad.layer.repeats_edge = w->replicates;
	pad.x.shape[AXIS_C] *= op->in[DIM_DEPTH];
	pad.x.shape[AXIS_H] = op->in[DIM_HEIGHT];
	x = join_planes(j, pad);
	width = x.shape[AXIS_W];
	for (uint32_t i = 0; i < w->y.size * w->x.size; i++)
		taps[i] = excerpt_select(
			j, x,
			WALK(i / w->x.size * width + i % w->x.size,
			     { axes_product(x.shape, 0, AXIS_H), x.shape[AXIS_H] * width },
			     { op->out[DIM_HEIGHT], w->y.stride * width },
			     { op->out[DIM_WIDTH], w->x.stride }));
	return join_concat(j, taps, (size_t)w->y.size * w->x.size, batch, x.shape);
}

struct excerpt join_runtime_kernel(struct joiner *j, const struct operation *op,
				   const struct weights_layout *l, struct excerpt x)
{
	uint32_t ntaps = l->height * l->width, channels = l->groups * l->outputs;
	uint32_t batch = op->ne.unicast ? channels : l->groups, rows = channels * weights_phases(l);
	uint32_t width = op->out[DIM_WIDTH],
		 pixels = op->out[DIM_DEPTH] * op->out[DIM_HEIGHT] * width;
	const uint32_t shape[NAXES] = { 1, batch, rows / batch, ntaps * l->inputs };
	struct excerpt *taps = JOIN_NEW(j, ntaps, struct excerpt), kernel;

	if (l->mask_bits || l->palette_bits)
		join_refuse(j, "its kernel has masks or a palette, and is not among the constants");
	if ((double)batch * ntaps * l->inputs * pixels > MAX_TENSOR_ELEMENTS)
		join_refuse(
			j,
			"its kernel is not among the constants, and as a matrix product it is too large");
	if (j->obstacle)
		return node_of_number(j, 0, FOLDED(op->result.shape));
	for (uint32_t i = 0; i < ntaps; i++)
		taps[i] = read_blocks(j, op, l, PART_KERNEL,
				      stored_tap(l, i / l->width, i % l->width));
	kernel = excerpt_shaped(join_concat(j, taps, ntaps, rows, shape), shape);
	if (l->zero_points)
		kernel =
			join_binary(j, LAYER_SUB, kernel,
				    excerpt_select(j, read_runtime_part(j, op, l, PART_ZERO_POINT),
						   WALK(0, { channels, 1 },
							{ weights_phases(l) * shape[AXIS_W], 0 })));
	x = excerpt_shaped(gather_taps(j, op, x, batch, taps),
			   SHAPE(1, batch, shape[AXIS_W], pixels));
	return excerpt_shaped(
		excerpt_select(j, join_matmul(j, kernel, x),
			       WALK(0, { channels, weights_phases(l) * pixels },
				    { pixels / width, width },
				    { l->phases_y, l->phases_x * pixels }, { width, 1 },
				    { l->phases_x, pixels })),
		SHAPE(l->groups, l->outputs, pixels / width * l->phases_y, width * l->phases_x));
}
