/*
 * Some layers can be told only once they are whole. So at the end each node is made anew, from
 * operands that have been, and the nodes after it take on the order in which it then has its
 * result.
 */
#include "model/join/windows.h"

#include "base/number.h"

/* The factor by which each group's matrix upsamples a line, with half-pixel centres; or 0. */
static uint32_t bilinear_factor(const struct layer *conv)
{
	const struct layer_array *matrix = &conv->kernel;
	uint32_t outputs = matrix->shape[0] / conv->groups, inputs = matrix->shape[1],
		 factor = outputs / inputs;

	if (!matrix->bits || factor < 2 || outputs % inputs)
		return 0;
	for (uint32_t o = 0; o < matrix->shape[0]; o++)
		for (uint32_t i = 0; i < inputs; i++)
			if (matrix->bits[(size_t)o * inputs + i] !=
			    float_to_bits(bilinear_weight(factor, o % outputs, i, inputs), 16))
				return 0;
	return factor;
}

/*
 * The axis of its node that a 1x1 convolution has as its channels, if that is H or W; or else 0. If
 * `loosely`, they need only end along a row, as the heads of attention do.
 */
static size_t inner_axis(const struct windowed *w, bool loosely)
{
	const uint32_t *shape = w->x.shape, *before = w->x.node->shape;
	uint32_t inputs = w->layer.kernel.shape[1], pixels = shape[AXIS_H] * shape[AXIS_W];
	struct walk channels;
	bool ends_in_row;

	if (w->layer.kind != LAYER_CONV || !conv_is_plain(&w->layer) || w->layer.palette_bits ||
	    !slide_is_plain(&w->slides[0], shape[AXIS_H]) ||
	    !slide_is_plain(&w->slides[1], shape[AXIS_W]) ||
	    !walk_select(&w->x.walk, WALK(0, { inputs, pixels }), &channels))
		return 0;
	for (size_t axis = AXIS_H; axis < NAXES && channels.n == 1; axis++)
		if (inputs == before[axis] &&
		    channels.at->stride == axes_product(before, axis + 1, NAXES))
			return axis;
	ends_in_row = channels.n && channels.at[channels.n - 1].stride == 1;
	if (w->layer.sparse && w->layer.groups == 1 && bilinear_factor(&w->layer))
		return ends_in_row ? AXIS_W : AXIS_H;
	return loosely && pixels > 1 && ends_in_row ? AXIS_W : 0;
}

/*
 * A constant matrix is a kernel, and the inner axis of its product is transposed to be the
 * channels.
 */
static struct excerpt as_product(struct joiner *j, const struct windowed *w, size_t axis)
{
	const uint8_t *there = axis == AXIS_H ? ORDER(N, H, C, W) : ORDER(N, H, W, C);
	const uint8_t *back = axis == AXIS_H ? there : ORDER(N, W, C, H);
	const struct layer_array *k = &w->layer.kernel;
	uint32_t batch = w->x.shape[AXIS_N], groups = w->layer.groups,
		 outputs = k->shape[0] / groups, inputs = k->shape[1];
	struct excerpt x = excerpt_transposed(
		j,
		excerpt_shaped(w->x, SHAPE(batch * groups, inputs, w->x.shape[AXIS_H],
					   w->x.shape[AXIS_W])),
		there);
	uint32_t planes = axes_product(x.shape, 0, AXIS_H), factor = bilinear_factor(&w->layer),
		 shape[NAXES];
	struct excerpt matrix, y;

	memcpy(shape, x.shape, sizeof(shape));
	shape[axis] = outputs;
	if (factor) {
		x.shape[AXIS_N] = excerpt_batch(x, planes);
		x.shape[AXIS_C] = planes / x.shape[AXIS_N];
		y = join_upsample(j, x,
				  (const uint32_t[]){ axis == AXIS_H ? factor : 1,
						      axis == AXIS_W ? factor : 1 },
				  true);
	} else if ((uint64_t)planes * outputs * inputs > MAX_TENSOR_ELEMENTS) {
		return join_window(j, *w);
	} else {
		matrix = excerpt_select(j, node_of_array(j, *k),
					WALK(0, { batch, 0 }, { groups, outputs * inputs },
					     { shape[AXIS_C], 0 }, { outputs * inputs, 1 }));
		matrix = excerpt_shaped(matrix,
					SHAPE(shape[AXIS_N], shape[AXIS_C], outputs, inputs));
		y = axis == AXIS_H
			    ? join_matmul(j, matrix, x)
			    : join_matmul(j, x, excerpt_transposed(j, matrix, ORDER(N, C, W, H)));
	}
	return excerpt_transposed(j, excerpt_shaped(y, shape), back);
}

static struct excerpt rebuild_window(struct joiner *j, const struct join_node *n)
{
	struct windowed w = window_of_node(n);
	size_t axis = inner_axis(&w, false);

	if (!axis) {
		window_absorb(j, &w);
		axis = inner_axis(&w, true);
	}
	if (axis)
		return as_product(j, &w, axis);
	return node_is(n, LAYER_CONV) ? join_kernel(j, w) : join_planes(j, w);
}

static bool repeats_line(struct joiner *j, struct excerpt e, struct excerpt x, size_t axis,
			 uint32_t line)
{
	uint32_t inner = axes_product(x.shape, axis + 1, NAXES);

	return excerpts_equal(e, excerpt_select(j, excerpt_along(j, x, axis, line, 1),
						WALK(0, { axes_product(x.shape, 0, axis), inner },
						     { e.shape[axis], 0 }, { inner, 1 })));
}

/* An operand between its first and its last line, each repeated, is padded. */
static bool find_edges(struct joiner *j, const struct join_node *n, size_t axis,
		       struct windowed *pad)
{
	const struct excerpt *first = n->operands, *last = first + n->noperands - 1;

	for (const struct excerpt *x = first; axis >= AXIS_H && x <= first + 1; x++) {
		if (last > x + 1 || node_is_constant(x->node) ||
		    (x > first && !repeats_line(j, *first, *x, axis, 0)) ||
		    (x < last && !repeats_line(j, *last, *x, axis, x->shape[axis] - 1)))
			continue;
		*pad = (struct windowed){ layer_defaults(LAYER_PAD), .x = excerpt_current(*x) };
		pad->layer.repeats_edge = true;
		for (size_t i = 0; i < 2; i++)
			pad->slides[i] =
				(struct slide){ 1, 1, n->shape[AXIS_H + i],
						AXIS_H + i == axis && x > first ? first->shape[axis]
										: 0 };
		return true;
	}
	return false;
}

static struct excerpt rebuild_concat(struct joiner *j, const struct join_node *n)
{
	size_t axis = (size_t)__builtin_ctz(n->layer.axes);
	struct excerpt *pieces;
	struct windowed pad;

	if (find_edges(j, n, axis, &pad)) {
		window_absorb(j, &pad);
		return join_window(j, pad);
	}
	pieces = join_need(j, arena_copy(j->arena, n->operands, n->noperands * sizeof(*pieces)));
	return join_list(j, pieces, n->noperands, axes_product(n->shape, 0, axis), n->shape);
}

static struct excerpt rebuilt(struct joiner *j, struct join_node *n)
{
	switch (n->layer.kind) {
	case LAYER_CONV:
	case LAYER_MAX_POOL:
	case LAYER_AVG_POOL:
	case LAYER_PAD:
		return rebuild_window(j, n);
	case LAYER_MATMUL:
		return join_matmul(j, n->operands[0], n->operands[1]);
	case LAYER_CONCAT:
		return rebuild_concat(j, n);
	case LAYER_DECONV:
	case LAYER_UPSAMPLE:
	case LAYER_TASK:
		return excerpt_whole(n);
	default:
		return node_is_copy(n) ? excerpt_whole(n)
				       : join_elementwise(j, n->layer, n->operands, n->noperands);
	}
}

void node_rebuild(struct joiner *j, struct join_node *n)
{
	size_t first;
	struct excerpt e;

	if (n->is_rebuilt || n->origin != TENSOR_RESULT)
		return;
	n->is_rebuilt = true;
	for (size_t i = 0; i < n->noperands; i++) {
		node_rebuild(j, n->operands[i].node);
		n->operands[i] = excerpt_current(n->operands[i]);
	}
	first = j->nnodes;
	j->task = n->task;
	if ((e = rebuilt(j, n)).node != n)
		node_replace(j, n, e);
	for (size_t i = first; i < j->nnodes; i++) {
		j->nodes[i]->is_rebuilt = true;
		j->nodes[i]->nusers = n->nusers;
	}
}
