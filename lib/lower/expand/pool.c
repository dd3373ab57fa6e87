/* Pooling. The planar engine takes small windows; the rest is built from those, or is a kernel. */
#include "lower/expand/private.h"

#include <math.h>

#include "base/number.h"

/* Each product is rounded to 2^-16, so a smaller weight would lose too much of its pixel. */
#define LEAST_WEIGHT 0x1p-6

static bool fits_planar(const struct expander *e, const struct layer_window *w)
{
	return w->size <= e->figures->most_pool_size && w->stride <= e->figures->most_stride;
}

static void pool(struct expander *e, struct step_view dst, struct step_view src,
		 const struct layer_window w[static 2], enum reduce reduce)
{
	struct step s = fits_planar(e, &w[0]) && fits_planar(e, &w[1])
				? step_on_planar(KIND_POOL, dst, src)
				: step_on_cores(NE_MAX_POOL, dst, src);

	s.window.y = (struct window_axis){ w[0].size, w[0].stride, w[0].before, 1 };
	s.window.x = (struct window_axis){ w[1].size, w[1].stride, w[1].before, 1 };
	s.pe.reduce = reduce;
	expand_step(e, s);
}

/* A repeated edge never wins a maximum that it would not win anyway. */
static void small_maximum(struct expander *e, struct step_view dst, struct step_view src,
			  struct layer_window w[static 2])
{
	src = expand_padded(e, &dst, src, w, true, 0);
	pool(e, dst, src, w, REDUCE_MAX);
}

/* The maximum of a large window is one of the maxima of small ones. */
static void large_maximum(struct expander *e, struct step_view dst, struct step_view src,
			  struct layer_window w[static 2])
{
	uint32_t most = MAX(e->figures->most_pool_size, e->figures->most_core_pool_size);

	while (MAX(w[0].size, w[1].size) > most && !e->failed) {
		struct layer_window first[2];
		struct step_view next = src;

		for (unsigned i = 0, axis = AXIS_H; i < 2; i++, axis++) {
			uint32_t more = w[i].size > most ? most - 1 : 0;
			uint32_t after = window_after(&w[i], src.shape[axis], dst.shape[axis]);

			first[i] = (struct layer_window){ more + 1, 1, 1,
							  .before = MIN(w[i].before, more) };
			next.shape[axis] += first[i].before + MIN(after, more) - more;
			w[i].size -= more;
			w[i].before -= first[i].before;
		}
		next = expand_temporary(e, next.shape);
		small_maximum(e, next, src, first);
		src = next;
	}
	small_maximum(e, dst, src, w);
}

/* A large stride picks among the results of stride 1. */
static void maximum(struct expander *e, struct step_view dst, struct step_view src)
{
	struct layer_window w[2] = { e->layer->window[0], e->layer->window[1] };
	struct layer_range ranges[NAXES];
	struct step_view all = dst;

	for (unsigned axis = 0; axis < NAXES; axis++) {
		uint32_t step = 1;

		if (axis >= AXIS_H && w[axis - AXIS_H].stride > e->figures->most_stride) {
			step = w[axis - AXIS_H].stride;
			w[axis - AXIS_H].stride = 1;
		}
		all.shape[axis] = (dst.shape[axis] - 1) * step + 1;
		ranges[axis] = (struct layer_range){ 0, all.shape[axis], step };
	}
	if (!views_are_equal(&all, &dst))
		all = expand_temporary(e, all.shape);
	large_maximum(e, all, src, w);
	if (all.storage != dst.storage)
		expand_slice(e, dst, all, ranges);
}

/* The window's size over that of its part which lies inside the tensor. */
static double shortfall(const struct layer_window *w, uint32_t in, size_t out)
{
	uint64_t start = out * w->stride;

	return w->size /
	       (double)(MIN(start + w->size, (uint64_t)in + w->before) - MAX(start, w->before));
}

/* What turns an average that counts the padding into one that does not. */
static struct step_view corrections(struct expander *e, const uint32_t in[static NAXES],
				    const uint32_t out[static NAXES])
{
	const struct layer_window *w = e->layer->window;
	size_t width = out[AXIS_W], n = out[AXIS_H] * width;
	uint16_t *bits = expand_numbers(e, n);

	for (size_t i = 0; bits && i < n; i++)
		bits[i] = (uint16_t)float_to_bits(shortfall(&w[0], in[AXIS_H], i / width) *
							  shortfall(&w[1], in[AXIS_W], i % width),
						  16);
	return expand_constant(
		e, &(struct layer_array){ FORMAT_FP16, { 1, 1, out[AXIS_H], out[AXIS_W] }, bits });
}

/* The weights are a power of two, which is exact, and keeps the sum in the accumulator's range. */
static void average_by_kernel(struct expander *e, struct step_view dst, struct step_view src,
			      bool padded)
{
	const struct layer *l = e->layer;
	uint32_t channels = src.shape[AXIS_C];
	double taps = (double)l->window[0].size * l->window[1].size;
	double weight = fmax(exp2(-ceil(log2(taps))), LEAST_WEIGHT);
	bool corrects = l->skips_pad && padded;
	struct convolution c = convolution_of(
		corrects ? expand_temporary(e, dst.shape) : dst, src,
		filter_new(e, SHAPE(channels, 1, l->window[0].size, l->window[1].size), NULL));
	uint16_t *kernel = c.filter.arrays.parts[PART_KERNEL],
		 bits = (uint16_t)float_to_bits(weight, 16);

	for (size_t i = 0, n = axes_count(c.filter.shape); kernel && i < n; i++)
		kernel[i] = bits;
	c.filter.scale = 1 / (taps * weight);
	c.groups = channels;
	memcpy(c.window, l->window, sizeof(c.window));
	expand_convolution(e, c);
	if (corrects)
		expand_step(e, step_binary(LAYER_MUL, dst, c.dst,
					   corrections(e, src.shape, dst.shape)));
}

void expand_pool(struct expander *e, struct layer_views v)
{
	const struct layer *l = e->layer;
	struct step_view dst = expand_before(e, v.dst, v.act);
	bool small = true, whole = true, padded = false, pads_itself = true;

	for (unsigned axis = AXIS_H; axis < NAXES; axis++) {
		const struct layer_window *w = &l->window[axis - AXIS_H];
		uint32_t in = v.a.shape[axis], out = dst.shape[axis];

		small &= fits_planar(e, w);
		whole &= w->size == in && out == 1 && !w->before;
		padded |= w->before || window_after(w, in, out);
		pads_itself &= window_pads_itself(w, in, out);
	}
	small &= l->kind == LAYER_MAX_POOL || (e->figures->planar_averages && pads_itself);
	if (whole && !small)
		expand_reduce(e, l->kind == LAYER_MAX_POOL ? LAYER_REDUCE_MAX : LAYER_MEAN, dst,
			      v.a, 1 << AXIS_H | 1 << AXIS_W);
	else if (l->kind == LAYER_MAX_POOL)
		maximum(e, dst, v.a);
	else if (small)
		pool(e, dst, v.a, l->window, l->skips_pad ? REDUCE_SUM : REDUCE_AVERAGE);
	else
		average_by_kernel(e, dst, v.a, padded);
	expand_after(e, v.dst, dst, v.act);
}
