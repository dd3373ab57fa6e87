/* Layers that end in a copy: the way in which that lays their result out shows what they were. */
#include "model/join/windows.h"

enum {
	MOST_PHASES_OF_A_ROW =
		4, /* more channels after each column are likelier a head of attention */
};

/* The digit of the channels that follows the digit of that axis, or else one of a single step. */
static struct walk_digit find_phases(const struct walk *w, const uint32_t shape[static NAXES],
				     size_t axis)
{
	for (size_t i = 0; i + 1 < w->n; i++)
		if (w->at[i].stride == axes_product(shape, axis + 1, NAXES) &&
		    w->at[i].count == shape[axis] && w->at[i + 1].stride &&
		    axis_of_stride(shape, w->at[i + 1].stride) == AXIS_C)
			return w->at[i + 1];
	return (struct walk_digit){ 1, 0 };
}

/* Leaves one number for each run of `phases`, if those are all the same. */
static bool thin_out(struct joiner *j, struct layer_array *a, uint32_t phases)
{
	for (uint32_t i = 0; a->bits && i < a->shape[0]; i++)
		if (a->bits[i] != a->bits[i - i % phases])
			return false;
	if (a->shape[0])
		select_weights(j, a, WALK(0, { a->shape[0] / phases, phases }),
			       SHAPE(a->shape[0] / phases, 1, 1, 1));
	return true;
}

/* A convolution whose channels are shuffled among its rows and columns is a deconvolution. */
static bool find_deconv(struct joiner *j, struct excerpt e, struct excerpt *found)
{
	const uint32_t *shape = e.node->shape;
	uint32_t height = shape[AXIS_H], width = shape[AXIS_W], pixels = height * width, phases;
	struct walk whole = walk_whole(shape), w = walk_merged(e.walk);
	struct walk_digit down, across;
	struct windowed conv;

	if (!node_is(e.node, LAYER_CONV) || width == 1 || !walk_translate(&w, &whole, &whole, &w))
		return false;
	down = find_phases(&w, shape, AXIS_H);
	across = find_phases(&w, shape, AXIS_W);
	phases = down.count * across.count;
	if (phases <= 1 || MAX(down.count, across.count) == shape[AXIS_C] ||
	    shape[AXIS_C] % phases || (across.count > 1 && across.stride != pixels) ||
	    (down.count > 1
		     ? down.stride != across.count * pixels
		     : across.count > MOST_PHASES_OF_A_ROW || w.at[w.n - 1].stride != pixels))
		return false;
	conv = window_of_node(e.node);
	window_absorb(j, &conv);
	window_fold_pad(j, &conv, true);
	for (size_t i = 0; i < 2; i++)
		if (conv.slides[i].stride > 1 || conv.layer.window[i].dilation > 1)
			return false;
	if (shape[AXIS_C] / conv.layer.groups % phases || !thin_out(j, &conv.layer.bias, phases) ||
	    !thin_out(j, &conv.layer.scale, phases) || !thin_out(j, &conv.layer.zero_point, phases))
		return false;
	*found = excerpt_select(
		j, join_phases(j, conv, (const uint32_t[]){ down.count, across.count }),
		WALK(0, { axes_product(shape, 0, AXIS_H) / phases, phases * pixels },
		     { down.count, width * across.count }, { across.count, 1 },
		     { height, phases * width }, { width, across.count }));
	*found = excerpt_select(j, *found, e.walk);
	return true;
}

/* Whether it has all of the node's planes, and starts with their first pixel. */
static bool is_corner(const struct excerpt *e, struct walk_box *box)
{
	const uint32_t *shape = e->node->shape;

	return !e->walk.start && walk_as_box(&e->walk, shape, box) &&
	       !shapes_equal(box->shape, shape) && box->shape[AXIS_N] == shape[AXIS_N] &&
	       box->shape[AXIS_C] == shape[AXIS_C];
}

/* The phases make a whole number of strides, and what is too much is cut off. */
static bool find_cropped(struct joiner *j, struct excerpt e, struct excerpt *found)
{
	struct layer deconv = e.node->layer;
	struct walk_box box;

	if (!node_is(e.node, LAYER_DECONV) || !is_corner(&e, &box))
		return false;
	for (size_t axis = AXIS_H; axis < NAXES; axis++) {
		struct layer_window *w = &deconv.window[axis - AXIS_H];

		if (box.ranges[axis].step > 1 || box.shape[axis] + w->stride <= e.node->shape[axis])
			return false;
		deconv_set_size(w, e.node->operands->shape[axis], box.shape[axis]);
	}
	*found = excerpt_transposed(j, node_of_layer(j, deconv, e.node->operands, 1, box.shape),
				    box.order);
	return true;
}

/* A large stride picks among the results of a small one. */
static bool find_strided(struct joiner *j, struct excerpt e, struct excerpt *found)
{
	struct walk_box box;
	struct windowed w;

	if (!node_is(e.node, LAYER_MAX_POOL) || !is_corner(&e, &box) ||
	    box.ranges[AXIS_H].step * box.ranges[AXIS_W].step == 1)
		return false;
	w = window_of_node(e.node);
	for (size_t i = 0; i < 2; i++) {
		w.slides[i].stride *= box.ranges[AXIS_H + i].step;
		w.slides[i].outputs = box.shape[AXIS_H + i];
	}
	*found = excerpt_transposed(j, join_window(j, w), box.order);
	return true;
}

/* Each row and each column is repeated. */
static bool find_nearest(struct joiner *j, struct excerpt e, struct excerpt *found)
{
	struct walk all = walk_merged(e.walk), once = { .start = all.start }, expected;
	uint32_t factors[2] = { 1, 1 };
	struct walk_box box;

	for (size_t i = 0; i < all.n; i++) {
		if (all.at[i].stride)
			walk_push(&once, all.at[i].count, all.at[i].stride);
		else
			factors[i + 1 == all.n] = all.at[i].count;
	}
	if (once.n == all.n || node_is_constant(e.node) || !walk_rises(&once) ||
	    !walk_as_box(&once, e.node->shape, &box) || box.shape[AXIS_W] == 1 ||
	    (MIN(box.shape[AXIS_C], box.shape[AXIS_H]) == 1 && factors[1] == 1) ||
	    !walk_select(&once,
			 WALK(0, { axes_product(box.shape, 0, AXIS_W), box.shape[AXIS_W] },
			      { factors[0], 0 }, { box.shape[AXIS_W], 1 }, { factors[1], 0 }),
			 &expected) ||
	    !walks_equal(&expected, &all))
		return false;
	e.walk = once;
	*found = join_upsample(j, excerpt_shaped(e, box.shape), factors, false);
	return true;
}

struct excerpt join_moved(struct joiner *j, struct excerpt e)
{
	struct excerpt before = e = excerpt_current(e), found;
	const struct join_node *function = NULL;
	size_t task = j->task;

	if (find_nearest(j, e, &found))
		return found;

	/* The layer's `act` came before the copy, and is put back after it. */
	if (node_is(e.node, LAYER_FUNCTION) && excerpt_is_whole(e.node->operands)) {
		function = e.node;
		before.node = function->operands->node;
		before = excerpt_current(before);
	}
	j->task = before.node->task;
	if (find_deconv(j, before, &found) || find_cropped(j, before, &found) ||
	    find_strided(j, before, &found)) {
		j->task = e.node->task;
		e = function ? join_elementwise(j, function->layer, &found, 1) : found;
		e.copier = task;
	}
	j->task = task;
	return e;
}
