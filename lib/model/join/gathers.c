/*
 * A window that is too much for one task has its operand prepared: padded, thinned out, or with
 * each tap copied to a channel of its own. This takes those steps back into the window.
 */
#include "model/join/windows.h"

/*
 * An operand's walk by its axes, and the axes of its node that the rows and the columns run along.
 */
struct window_source {
	struct walk batch, channels, pixels[2];
	size_t axes[2];
	const uint32_t *shape;
};

static bool select_axis(const struct excerpt *x, size_t axis, struct walk *w)
{
	struct walk whole = walk_whole(x->node->shape);

	return walk_select(&x->walk,
			   WALK(0, { x->shape[axis], axes_product(x->shape, axis + 1, NAXES) }),
			   w) &&
	       walk_translate(w, &whole, &whole, w);
}

static bool take_apart(const struct excerpt *x, struct window_source *s)
{
	struct walk again;

	s->shape = x->node->shape;
	if (!select_axis(x, AXIS_N, &s->batch) || !select_axis(x, AXIS_C, &s->channels))
		return false;
	again = walk_nested(s->batch, &s->channels);
	for (size_t i = 0; i < 2; i++) {
		struct walk *w = &s->pixels[i];

		if (!select_axis(x, AXIS_H + i, w) || w->n > 1 || (w->n && !w->at->stride))
			return false;
		s->axes[i] = w->n ? axis_of_stride(s->shape, w->at->stride) : AXIS_H + i;
		again = walk_nested(again, w);
	}
	return s->axes[0] != s->axes[1] && walks_equal(&again, &x->walk);
}

static bool moves_along(const struct walk *w, const uint32_t shape[static NAXES], size_t axis)
{
	ARRAY_EACH(const struct walk_digit, d, w->at, w->n)
		if (d->stride && axis_of_stride(shape, d->stride) == axis)
			return true;
	return false;
}

static bool is_padded(const struct windowed *w, size_t i)
{
	return w->slides[i].before > 0 || slide_end(&w->slides[i]) > w->x.shape[AXIS_H + i];
}

/* The channels' last digit becomes taps if it runs along the same axis as the pixels do. */
static void take_taps(struct windowed *w, struct window_source *s, size_t i, uint32_t unit)
{
	uint32_t *kernel = w->layer.kernel.shape;
	struct walk_digit d = s->channels.at[MAX(s->channels.n, 1) - 1];

	if (!s->channels.n || !d.stride || axis_of_stride(s->shape, d.stride) != s->axes[i] ||
	    d.stride % unit || kernel[1] % d.count || kernel[AXIS_H + i] > 1 ||
	    kernel[AXIS_H] > 1 || is_padded(w, i))
		return;
	s->channels.n--;
	kernel[1] /= d.count;
	kernel[AXIS_H + i] = d.count;
	w->layer.window[i].dilation = d.stride / unit;
	w->slides[i].size = (d.count - 1) * (d.stride / unit) + 1;
}

/* Makes the window move over the whole of one axis of the node. */
static bool widen(struct windowed *w, struct window_source *s, size_t i, bool has_taps)
{
	uint32_t unit = axes_product(s->shape, s->axes[i] + 1, NAXES),
		 extent = s->shape[s->axes[i]];
	uint32_t stride = s->pixels[i].n ? s->pixels[i].at->stride : unit;
	uint32_t origin = (uint32_t)s->batch.start / unit % extent, given = w->x.shape[AXIS_H + i];
	struct slide *slide = &w->slides[i];
	bool overhangs = slide_end(slide) > given;

	if (stride % unit || (stride > unit && (slide->size > 1 || is_padded(w, i))) ||
	    (origin && slide->before > 0) || (overhangs && origin + given != extent))
		return false;
	if (has_taps)
		take_taps(w, s, i, unit);
	slide->stride *= stride / unit;
	slide->before = slide->before * (stride / unit) - origin;
	s->batch.start -= (uint64_t)origin * unit;
	s->pixels[i] = WALK(0, { extent, unit });
	return (overhangs || slide_end(slide) <= extent) &&
	       !moves_along(&s->batch, s->shape, s->axes[i]) &&
	       !moves_along(&s->channels, s->shape, s->axes[i]);
}

/* A depthwise convolution of repeated channels has several outputs for each. */
static void drop_repeats(struct layer *conv, struct walk *channels)
{
	const struct walk_digit *d = &channels->at[MAX(channels->n, 1) - 1];

	if (channels->n && !d->stride && conv->kernel.shape[1] == 1) {
		conv->groups /= d->count;
		channels->n--;
	}
}

/* It changes nothing unless it can do all. True if taps or strides were found. */
static bool look_behind(struct windowed *given)
{
	struct windowed w = *given;
	bool is_conv = w.layer.kind == LAYER_CONV,
	     has_taps = is_conv && node_is(w.x.node, LAYER_PAD), found = false;
	struct window_source s;

	if (node_is_constant(w.x.node) || !take_apart(&w.x, &s))
		return false;
	for (size_t i = 0; i < 2; i++)
		has_taps |= is_conv && s.pixels[i].n &&
			    (moves_along(&s.channels, s.shape, s.axes[i]) ||
			     s.pixels[i].at->stride > axes_product(s.shape, s.axes[i] + 1, NAXES));
	for (size_t i = 2; i--;) {
		if (!widen(&w, &s, i, has_taps))
			return false;
		found |= w.slides[i].stride != given->slides[i].stride ||
			 w.slides[i].size != given->slides[i].size;
	}
	if (is_conv)
		drop_repeats(&w.layer, &s.channels);
	w.x = excerpt_shaped(w.x, SHAPE(w.x.shape[AXIS_N], walk_length(&s.channels),
					s.shape[s.axes[0]], s.shape[s.axes[1]]));
	if (axes_count(w.x.shape) > MAX_TENSOR_ELEMENTS)
		return false;
	w.x.walk = walk_nested(walk_nested(walk_nested(s.batch, &s.channels), &s.pixels[0]),
			       &s.pixels[1]);
	if (walk_last(&w.x.walk) >= axes_count(s.shape))
		return false;
	*given = w;
	return found;
}

/*
 * The planes of `x` if it has whole ones of its node, taken from the operand of that node instead.
 */
static bool step_back(struct joiner *j, struct excerpt *x)
{
	const struct join_node *n = x->node;
	const uint32_t *inner = n->operands->shape;
	uint32_t pixels = axes_product(n->shape, AXIS_H, NAXES),
		 fewer = axes_product(inner, AXIS_H, NAXES);
	struct walk planes, plane = WALK(0, { pixels, 1 }), again;

	if (x->shape[AXIS_H] != n->shape[AXIS_H] || x->shape[AXIS_W] != n->shape[AXIS_W] ||
	    !walk_select(&x->walk, WALK(0, { axes_product(x->shape, 0, AXIS_H), pixels }),
			 &planes) ||
	    planes.start % pixels ||
	    (again = walk_nested(planes, &plane), !walks_equal(&again, &x->walk)))
		return false;
	planes.start = planes.start / pixels * fewer;
	ARRAY_EACH(struct walk_digit, d, planes.at, planes.n) {
		if (d->stride % pixels)
			return false;
		d->stride = d->stride / pixels * fewer;
	}
	walk_push(&planes, fewer, 1);
	*x = excerpt_current(excerpt_shaped(
		excerpt_select(j, *n->operands, planes),
		SHAPE(x->shape[AXIS_N], x->shape[AXIS_C], inner[AXIS_H], inner[AXIS_W])));
	return true;
}

static bool has_usual_padding(const struct windowed *w)
{
	for (size_t i = 0; i < 2; i++) {
		const struct slide *s = &w->slides[i];
		int64_t before = MAX(s->before, 0),
			after = MAX(slide_end(s) - w->x.shape[AXIS_H + i], 0);

		if (!padding_is_usual((uint64_t)before, (uint64_t)after, s->size, s->stride))
			return false;
	}
	return true;
}

/* A repeated edge never wins a maximum that it would not win anyway. */
bool window_fold_pad(struct joiner *j, struct windowed *given, bool always)
{
	struct windowed w = *given;
	const struct layer *pad = &w.x.node->layer;
	bool is_pool = kind_is_in(w.layer.kind, KINDS_POOL),
	     padded = is_padded(&w, 0) || is_padded(&w, 1);

	if (!node_is(w.x.node, LAYER_PAD) || w.layer.skips_pad ||
	    (is_pool ? pad->repeats_edge != (w.layer.kind == LAYER_MAX_POOL)
		     : padded && pad->repeats_edge != w.layer.repeats_edge) ||
	    !step_back(j, &w.x))
		return false;
	for (size_t i = 0; i < 2; i++)
		if (-(w.slides[i].before += pad->window[i].before) >= w.x.shape[AXIS_H + i])
			return false;
	w.layer.repeats_edge = !is_pool && pad->repeats_edge;
	if ((is_pool && !window_suits_pool(&w)) || (!always && w.layer.kind != LAYER_PAD &&
						    !w.layer.repeats_edge && has_usual_padding(&w)))
		return false;
	*given = w;
	return true;
}

/* The maximum over a large window is one of the maxima over smaller ones. */
static bool fold_maximum(struct joiner *j, struct windowed *given)
{
	struct windowed w = *given, first;

	if (w.layer.kind != LAYER_MAX_POOL || !node_is(w.x.node, LAYER_MAX_POOL) ||
	    w.x.node->nusers > 1)
		return false;
	first = window_of_node(w.x.node);
	for (size_t i = 0; i < 2; i++) {
		if (first.slides[i].stride > 1 || first.slides[i].size - 2 < 2 ||
		    slide_end(&first.slides[i]) < first.x.shape[AXIS_H + i])
			return false;
		w.slides[i].size += first.slides[i].size - 1;
		w.slides[i].before += first.slides[i].before;
	}
	if (!step_back(j, &w.x) || !window_suits_pool(&w))
		return false;
	*given = w;
	return true;
}

void window_absorb(struct joiner *j, struct windowed *w)
{
	bool gathered = look_behind(w);

	while (window_fold_pad(j, w, gathered) || fold_maximum(j, w))
		look_behind(w);

	/* A single step has no stride to show, so it takes the other axis's if it leaves pixels
	 * unread. */
	for (size_t i = 0; i < 2; i++)
		if (w->slides[i].outputs == 1 && w->layer.kind != LAYER_PAD &&
		    slide_end(&w->slides[i]) + w->slides[!i].stride > w->x.shape[AXIS_H + i] &&
		    slide_end(&w->slides[i]) < w->x.shape[AXIS_H + i])
			w->slides[i].stride = MAX(w->slides[i].stride, w->slides[!i].stride);
}
