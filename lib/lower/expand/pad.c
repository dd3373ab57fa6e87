/* Padding as a step of its own: for `pad`, and where a window cannot have it. */
#include "lower/expand/private.h"

static int64_t overhang(const struct layer_window *w, uint32_t in, uint32_t out)
{
	return (int64_t)((out - UINT64_C(1)) * w->stride + layer_window_reach(w)) - w->before - in;
}

uint32_t window_after(const struct layer_window *w, uint32_t in, uint32_t out)
{
	return (uint32_t)MAX(overhang(w, in, out), 0);
}

bool window_pads_itself(const struct layer_window *w, uint32_t in, uint32_t out)
{
	return padding_is_usual(w->before, window_after(w, in, out), layer_window_reach(w),
				w->stride);
}

/* As the compiler does it: a kernel with a single 1, which passes over all of the source. */
static void pad_by_kernel(struct expander *e, struct step_view dst, struct step_view src,
			  const struct layer_window window[static 2], bool repeats_edge)
{
	uint32_t channels = src.shape[AXIS_C];
	uint32_t height = window[0].before + window[0].after + 1;
	uint32_t width = window[1].before + window[1].after + 1;
	struct convolution c =
		convolution_of(dst, src, filter_new(e, SHAPE(channels, 1, height, width), NULL));
	uint16_t *kernel = c.filter.arrays.parts[PART_KERNEL];

	for (size_t i = 0; kernel && i < channels; i++)
		kernel[(i * height + window[0].after) * width + window[1].after] = HALF_ONE;
	c.filter.encoding.sparse = true;
	c.filter.encoding.palette_bits = 1;
	c.window[0].before = height - 1;
	c.window[1].before = width - 1;
	c.groups = channels;
	c.repeats_edge = repeats_edge;
	expand_convolution(e, c);
}

/* The source between its first and its last line, each repeated. */
static void pad_by_copies(struct expander *e, struct step_view dst, struct step_view src,
			  unsigned axis, const struct layer_window *w)
{
	uint32_t extent = src.shape[axis];

	if (axis == AXIS_W) {
		struct step_view rows = src;

		expand_copy(e, src = expand_temporary_along(e, src.shape, AXIS_H), rows);
	}
	expand_concat(e, dst, axis,
		      (struct concat_part[]){ { view_part(src, axis, 0, 1), w->before },
					      { src, extent },
					      { view_part(src, axis, extent - 1, 1), w->after } },
		      3);
}

/* Each pass adds as much of what is left as its method can. */
void expand_pad(struct expander *e, struct step_view dst, struct step_view src,
		const struct layer_window window[static 2], bool repeats_edge)
{
	struct layer_window left[2] = { window[0], window[1] };
	bool copies = repeats_edge && !e->figures->repeats_edges, done = false;

	while (!done && !e->failed) {
		unsigned axis = left[0].before || left[0].after ? AXIS_H : AXIS_W;
		struct layer_window pass[2] = { 0 };
		struct step_view next = src;

		for (unsigned i = 0; i < 2; i++) {
			uint32_t most = !copies		     ? e->figures->most_kernel_size - 1
					: AXIS_H + i == axis ? UINT32_MAX
							     : 0;

			left[i].before -= pass[i].before = MIN(left[i].before, most);
			left[i].after -= pass[i].after = MIN(left[i].after, most - pass[i].before);
			next.shape[AXIS_H + i] += pass[i].before + pass[i].after;
		}
		done = memcmp(next.shape, dst.shape, sizeof(dst.shape)) == 0;
		next = done ? dst : expand_temporary(e, next.shape);
		if (copies)
			pad_by_copies(e, next, src, axis, &pass[axis - AXIS_H]);
		else
			pad_by_kernel(e, next, src, pass, repeats_edge);
		src = next;
	}
}

struct step_view expand_padded(struct expander *e, const struct step_view *dst,
			       struct step_view src, struct layer_window window[static 2],
			       bool repeats_edge, unsigned axes)
{
	struct layer_window added[2] = { 0 };
	struct step_view padded = src;

	for (unsigned axis = AXIS_H; axis < NAXES; axis++) {
		struct layer_window *w = &window[axis - AXIS_H], *pad = &added[axis - AXIS_H];

		if (!(axes >> axis & 1) && window_pads_itself(w, src.shape[axis], dst->shape[axis]))
			continue;
		pad->before = w->before;
		pad->after = window_after(w, src.shape[axis], dst->shape[axis]);
		padded.shape[axis] += pad->before + pad->after;
		w->before = 0;
	}
	if (!views_are_equal(&padded, &src))
		expand_pad(e, padded = expand_temporary(e, padded.shape), src, added, repeats_edge);
	return padded;
}
