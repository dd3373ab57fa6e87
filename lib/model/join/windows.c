/* A task says how many outputs its window makes, where a layer says how it is padded. */
#include "model/join/graph.h"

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
	int64_t end = (s.outputs - INT64_C(1)) * s.stride + s.size - s.before;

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

struct excerpt join_window(struct joiner *j, struct layer layer,
			   const struct slide slides[static 2], struct excerpt x)
{
	uint32_t shape[NAXES] = { x.shape[AXIS_N], kind_is_in(layer.kind, KINDS_CONV)
							   ? layer.kernel.shape[0]
							   : x.shape[AXIS_C] };
	bool pads = false, only_pads = layer.kind == LAYER_PAD;

	for (size_t i = 0; i < 2; i++) {
		struct slide s = slides[i];

		if (only_pads)
			s = (struct slide){ 1, 1, (s.outputs - 1) * s.stride + 1, s.before };
		shape[AXIS_H + i] = fit_window(j, &layer.window[i], s, AXIS_H + i, &x);
		pads |= layer.window[i].before || layer.window[i].after;
	}
	layer.repeats_edge &= pads;
	layer.skips_pad &= pads;
	if (axes_count(shape) > MAX_TENSOR_ELEMENTS) {
		join_refuse(j, "with its padding, its tensor is too large");
		return node_of_number(
			j, 0, SHAPE(shape[0], shape[1], slides[0].outputs, slides[1].outputs));
	}
	if (pads || !only_pads)
		x = join_idiom(j, node_of_layer(j, layer, &x, 1, shape));
	for (size_t i = 0; i < 2; i++)
		x = every(j, x, AXIS_H + i, only_pads ? slides[i].stride : 1, slides[i].outputs);
	return x;
}

struct excerpt join_planes(struct joiner *j, struct layer layer,
			   const struct slide slides[static 2], struct excerpt x)
{
	uint32_t planes = axes_product(x.shape, 0, AXIS_H), batch = excerpt_batch(x, planes);

	return join_window(
		j, layer, slides,
		excerpt_shaped(x, SHAPE(batch, planes / batch, x.shape[AXIS_H], x.shape[AXIS_W])));
}

struct excerpt join_extreme(struct joiner *j, bool minimum, const struct slide slides[static 2],
			    struct excerpt x)
{
	double sign = minimum ? -1 : 1;

	return join_scale(
		j, join_planes(j, layer_defaults(LAYER_MAX_POOL), slides, join_scale(j, x, sign)),
		sign);
}
