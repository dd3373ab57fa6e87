/* A task says how many outputs its window makes, where a layer says how it is padded. */
#include "model/join/windows.h"

struct windowed window_of_task(const struct operation *op, struct layer layer, struct excerpt x)
{
	const struct window *w = &op->window;

	return (struct windowed){ layer,
				  { { w->y.size, w->y.stride, op->out[DIM_HEIGHT], w->y.pad },
				    { w->x.size, w->x.stride, op->out[DIM_WIDTH], w->x.pad } },
				  excerpt_current(x) };
}

struct windowed window_of_node(const struct join_node *n)
{
	struct windowed w = { n->layer, .x = excerpt_current(*n->operands) };

	for (size_t i = 0; i < 2; i++) {
		const struct layer_window *axis = &n->layer.window[i];

		w.slides[i] = (struct slide){ (uint32_t)layer_window_reach(axis), axis->stride,
					      n->shape[AXIS_H + i], axis->before };
	}
	return w;
}

bool window_suits_pool(const struct windowed *w)
{
	for (size_t i = 0; i < 2; i++)
		if (w->slides[i].before >= w->slides[i].size ||
		    slide_end(&w->slides[i]) - w->slides[i].size >= w->x.shape[AXIS_H + i])
			return false;
	return true;
}

static struct excerpt every(struct joiner *j, struct excerpt x, size_t axis, uint32_t step,
			    uint32_t count)
{
	uint32_t inner = axes_product(x.shape, axis + 1, NAXES);
	struct excerpt part =
		excerpt_select(j, x,
			       WALK(0, { axes_product(x.shape, 0, axis), x.shape[axis] * inner },
				    { count, step * inner }, { inner, 1 }));

	x.shape[axis] = count;
	return excerpt_shaped(part, x.shape);
}

/* Cuts off the pixels that no window reads, if they would make outputs. Gives the outputs made. */
static uint32_t fit_window(struct joiner *j, struct layer_window *w, struct slide s, size_t axis,
			   struct excerpt *x)
{
	int64_t start = MAX(-s.before, 0), size = x->shape[axis];
	int64_t end = slide_end(&s);

	if (start || end + s.stride <= size)
		*x = excerpt_along(j, *x, axis, (uint32_t)start,
				   (uint32_t)MAX(MIN(end, size) - start, 1));
	w->size = (s.size - 1) / w->dilation + 1;
	w->stride = s.stride;
	w->before = (uint32_t)MAX(s.before, 0);
	w->after = (uint32_t)MAX(end - size, 0);

	/* Of the paddings that give the same, the same on both sides is the usual one. */
	if (w->after < w->before && size + w->before - end < s.stride && end + s.stride > size)
		w->after = w->before;
	return (x->shape[axis] + w->before + w->after - s.size) / s.stride + 1;
}

struct excerpt join_window(struct joiner *j, struct windowed w)
{
	struct layer *l = &w.layer;
	uint32_t shape[NAXES] = { w.x.shape[AXIS_N],
				  l->kind == LAYER_CONV ? l->kernel.shape[0] : w.x.shape[AXIS_C] };
	bool pads = false, only_pads = l->kind == LAYER_PAD;

	for (size_t i = 0; i < 2; i++) {
		struct slide s = w.slides[i];

		if (only_pads)
			s = (struct slide){ 1, 1, (s.outputs - 1) * s.stride + 1, s.before };
		shape[AXIS_H + i] = fit_window(j, &l->window[i], s, AXIS_H + i, &w.x);
		pads |= l->window[i].before || l->window[i].after;
	}
	l->repeats_edge &= pads;
	l->skips_pad &= pads;
	join_limit(j, shape);
	if (pads || !only_pads)
		w.x = node_of_layer(j, *l, &w.x, 1, shape);
	for (size_t i = 0; i < 2; i++)
		w.x = every(j, w.x, AXIS_H + i, only_pads ? w.slides[i].stride : 1,
			    w.slides[i].outputs);
	return w.x;
}

struct excerpt join_planes(struct joiner *j, struct windowed w)
{
	uint32_t planes = axes_product(w.x.shape, 0, AXIS_H);

	w.x.shape[AXIS_N] = excerpt_batch(w.x, planes);
	w.x.shape[AXIS_C] = planes / w.x.shape[AXIS_N];
	return join_window(j, w);
}

struct excerpt join_extreme(struct joiner *j, struct windowed w, bool minimum)
{
	w.layer = layer_defaults(LAYER_MAX_POOL);
	w.x = join_scale(j, w.x, minimum ? -1 : 1);
	return join_scale(j, join_planes(j, w), minimum ? -1 : 1);
}

/* Bilinear upsampling may have been done along one axis at a time. */
struct excerpt join_upsample(struct joiner *j, struct excerpt x, const uint32_t factors[static 2],
			     bool bilinear)
{
	struct layer l = layer_defaults(LAYER_UPSAMPLE);
	const struct join_node *n = (x = excerpt_current(x)).node;
	const uint32_t shape[NAXES] = { x.shape[AXIS_N], x.shape[AXIS_C],
					x.shape[AXIS_H] * factors[0],
					x.shape[AXIS_W] * factors[1] };

	l.bilinear = bilinear;
	l.window[0].stride = factors[0];
	l.window[1].stride = factors[1];
	if (bilinear && factors[0] == 1 && node_is(n, LAYER_UPSAMPLE) && n->layer.bilinear &&
	    n->layer.window[1].stride == 1 && excerpt_is_node(&x)) {
		l.window[0] = n->layer.window[0];
		x = *n->operands;
	}
	return node_of_layer(j, l, &x, 1, shape);
}
