/*
 * Any convolution, from the ones that a task can do. Taps that are too many or too far apart become
 * channels. Then a batch, and groups where the generation lacks them, get a step each, and too many
 * inputs are summed in parts. steps.c cuts up the outputs.
 */
#include "lower/expand/private.h"

enum {
	MOST_FILLED_DILATION = 4, /* beyond this, the zeros cost more than gathering does */
	STREAM_HEAD_BYTES = 1024, /* covers a table, a palette and what opens the blocks */
	WINDOW_PIXELS = 64,	  /* the narrowest strip, with what a kernel needs beside it */
};

struct convolution convolution_of(struct step_view dst, struct step_view src, struct conv_filter f)
{
	struct layer_window plain = { .stride = 1, .dilation = 1 };

	return (struct convolution){ dst, src, f, { plain, plain }, 1, false, NO_FUNCTION };
}

static bool needs_gathering(const struct expander *e, const struct layer_window *w)
{
	return w->stride > e->figures->most_stride || w->dilation > MOST_FILLED_DILATION ||
	       layer_window_reach(w) > e->figures->most_kernel_size;
}

/* Makes a channel of each tap along an axis, in the kernel's order. The source is padded. */
static void gather(struct expander *e, struct convolution *c, unsigned axis)
{
	struct layer_window *w = &c->window[axis - AXIS_H];
	const uint32_t *in = c->src.shape;
	uint32_t shape[NAXES] = { in[AXIS_N] * in[AXIS_C], 1, in[AXIS_H], in[AXIS_W] };
	struct step_view taps = expand_reshaped(e, c->src, shape), gathered;

	if (axis == AXIS_W) {
		struct step_view rows = taps;

		expand_copy(e, taps = expand_temporary_along(e, shape, AXIS_H), rows);
	}
	taps.shape[AXIS_C] = w->size;
	taps.strides[AXIS_C] = taps.strides[axis] * w->dilation;
	taps.shape[axis] = c->dst.shape[axis];
	taps.strides[axis] *= taps.shape[axis] > 1 ? w->stride : 1;
	expand_copy(e, gathered = expand_temporary(e, taps.shape), taps);
	view_reshape(&gathered, SHAPE(in[AXIS_N], in[AXIS_C] * w->size, taps.shape[AXIS_H],
				      taps.shape[AXIS_W]));
	c->src = gathered;
	c->filter.shape[1] *= w->size;
	c->filter.shape[axis] = 1;
	*w = (struct layer_window){ .size = 1, .stride = 1, .dilation = 1 };
}

/* Leaves windows that a task can move by itself. */
static void fit_windows(struct expander *e, struct convolution *c)
{
	struct layer_window *down = &c->window[0], *across = &c->window[1];
	struct step_view steps = c->dst;
	unsigned gathered = 0;

	for (unsigned axis = AXIS_H; axis < NAXES; axis++) {
		struct layer_window *w = &c->window[axis - AXIS_H];

		steps.shape[axis] /= c->filter.phases;
		w->size = c->filter.shape[axis];
		w->dilation = w->size > 1 ? w->dilation : 1;
		gathered |= (unsigned)needs_gathering(e, w) << axis;
	}

	/* The kernel has its rows outside its columns, so they become channels first. */
	if (gathered >> AXIS_W && down->size > 1)
		gathered |= 1 << AXIS_H;
	c->src = expand_padded(e, &steps, c->src, c->window, c->repeats_edge,
			       c->repeats_edge && !e->figures->repeats_edges ? ~0U : gathered);
	for (unsigned axis = AXIS_H; axis < NAXES && !e->failed; axis++)
		if (gathered >> axis & 1)
			gather(e, c, axis);
	if (down->dilation > 1 || across->dilation > 1)
		filter_dilate(e, &c->filter, down->dilation, across->dilation);
}

uint32_t expand_most_inputs(const struct expander *e, const struct step_view *src, uint64_t bytes,
			    uint32_t rows)
{
	uint64_t pixels = MIN(round_up(src->shape[AXIS_W], e->figures->pixel_group), WINDOW_PIXELS);
	uint64_t in_l2 = e->figures->l2_bytes / 2 / (2 * pixels * MIN(rows, src->shape[AXIS_H]));

	return (uint32_t)MAX(MIN((e->figures->kernel_bytes - STREAM_HEAD_BYTES) / bytes, in_l2), 1);
}

static uint32_t most_inputs(const struct expander *e, const struct convolution *c)
{
	const struct conv_filter *f = &c->filter;
	uint64_t rows = round_up(f->shape[2], c->window[0].stride);
	uint64_t bytes = (uint64_t)f->shape[2] * f->shape[3] * format_size(f->encoding.format);

	/* The masks cover the taps that fill a strided kernel up, for up to four channels. */
	if (f->encoding.sparse)
		bytes += (rows * round_up(f->shape[3], c->window[1].stride) + 1) / 2;

	/* A piece of a transposed result has two outputs in each core. */
	bytes *= (uint64_t)f->phases * f->phases * (view_is_plain(&c->dst) ? 1 : 2);
	return expand_most_inputs(e, &c->src, bytes, (uint32_t)rows);
}

static bool is_depthwise(const struct convolution *c)
{
	return c->groups > 1 && c->filter.shape[0] == c->groups;
}

static void add_step(struct expander *e, const struct convolution *c)
{
	const struct conv_filter *f = &c->filter;
	struct step s = step_on_cores(NE_CONV, c->dst, c->src);
	struct window_axis *axes[] = { &s.window.y, &s.window.x };
	struct step_view *views[] = { &s.sources[0], &s.result };
	bool padded = false;

	for (unsigned i = 0; i < 2; i++) {
		const struct layer_window *w = &c->window[i];
		struct step_view *v = views[i];

		*axes[i] = (struct window_axis){ f->shape[AXIS_H + i], w->stride, w->before,
						 f->phases };
		padded |= w->before || window_after(w, c->src.shape[AXIS_H + i],
						    c->dst.shape[AXIS_H + i] / f->phases);
		if (c->groups > 1 && !is_depthwise(c))
			view_reshape(v, SHAPE(c->groups, v->shape[AXIS_C] / c->groups,
					      v->shape[AXIS_H], v->shape[AXIS_W]));
	}
	s.window.replicates = c->repeats_edge && padded;
	s.ne.unity = false;
	s.ne.unicast = is_depthwise(c);
	s.ne.unicast_inputs = s.ne.unicast ? f->shape[1] : 0;
	s.ne.scale = (float)f->scale;
	s.ne.encoding = f->encoding;
	s.arrays = f->arrays;
	step_set_function(&s, c->act);
	expand_step(e, s);
}

/* The kernel for `n` inputs from `first` on. */
static uint16_t *some_inputs(struct expander *e, const struct conv_filter *f, uint32_t first,
			     uint32_t n)
{
	size_t taps = (size_t)f->shape[2] * f->shape[3];
	size_t kernels = (size_t)f->shape[0] * f->phases * f->phases;
	uint16_t *part = expand_numbers(e, kernels * n * taps);

	for (size_t i = 0; part && i < kernels; i++)
		memcpy(part + i * n * taps,
		       f->arrays.parts[PART_KERNEL] + (i * f->shape[1] + first) * taps,
		       n * taps * sizeof(*part));
	return part;
}

static void for_each_item(struct expander *e, const struct convolution *c)
{
	struct convolution item = *c;

	for (uint32_t i = 0; i < c->dst.shape[AXIS_N] && !e->failed; i++) {
		item.dst = view_part(c->dst, AXIS_N, i, 1);
		item.src = view_part(c->src, AXIS_N, i, 1);
		add_step(e, &item);
	}
}

/* Of one group. The first part has the biases, and each has the scale. */
static void sum_in_parts(struct expander *e, const struct convolution *c, uint32_t most)
{
	uint32_t inputs = c->filter.shape[1], nparts = (inputs - 1) / most + 1;
	uint32_t each = (inputs - 1) / nparts + 1;
	struct step_view total = { 0 };
	struct convolution part = *c;

	for (uint32_t first = 0; first < inputs && !e->failed; first += each) {
		part.filter.shape[1] = MIN(each, inputs - first);
		part.filter.arrays.parts[PART_KERNEL] =
			some_inputs(e, &c->filter, first, part.filter.shape[1]);
		part.src = view_part(c->src, AXIS_C, first, part.filter.shape[1]);
		part.dst = expand_temporary(e, c->dst.shape);
		for_each_item(e, &part);
		expand_accumulate(e, &total, part.dst, first + each < inputs ? NULL : &c->dst);
		part.filter.arrays.parts[PART_BIAS] = NULL;
		part.filter.encoding.biases = false;
	}
}

static void for_each_group(struct expander *e, const struct convolution *c, uint32_t most)
{
	const struct conv_filter *f = &c->filter;
	uint32_t inputs = f->shape[1], outputs = f->shape[0] / c->groups;
	struct convolution group = *c;

	group.groups = 1;
	group.filter.shape[0] = outputs;
	for (uint32_t i = 0; i < c->groups && !e->failed; i++) {
		group.src = view_part(c->src, AXIS_C, i * inputs, inputs);
		group.dst = view_part(c->dst, AXIS_C, i * outputs, outputs);
		if (inputs > most)
			sum_in_parts(e, &group, most);
		else
			for_each_item(e, &group);
		arrays_skip(&group.filter.arrays, outputs,
			    axes_count(f->shape) / f->shape[0] * f->phases * f->phases);
	}
}

/* With a copy of its input for each output, it is depthwise, and one step serves all groups. */
static void repeat_channels(struct expander *e, struct convolution *c)
{
	const uint32_t *in = c->src.shape;
	uint32_t planes = in[AXIS_N] * in[AXIS_C], outputs = c->filter.shape[0];
	struct step_view copies =
		expand_temporary(e, SHAPE(planes, outputs / c->groups, in[AXIS_H], in[AXIS_W]));

	expand_copy(e, copies,
		    expand_reshaped(e, c->src, SHAPE(planes, 1, in[AXIS_H], in[AXIS_W])));
	view_reshape(&copies, SHAPE(in[AXIS_N], outputs, in[AXIS_H], in[AXIS_W]));
	c->src = copies;
	c->groups = outputs;
}

/* A table is known only beside plain weights, and its scale must not be rounded. */
static bool takes_function(const struct conv_filter *f, struct step_function act)
{
	const struct kernel_encoding *k = &f->encoding;
	double scale = f->scale * act.scale;

	return act.activation != ACTIVATION_TABLE ||
	       (k->format == FORMAT_FP16 && !k->palette && !k->scales && act.factor == 1 &&
		(f->scale == 1 || scale == float_from_bits(float_to_bits(scale, 16), 16)));
}

/* A batch of single rows passes as the rows of one item, so that the kernel is fetched once. */
static void batch_as_rows(struct convolution *c)
{
	if (c->src.shape[AXIS_H] > 1 || c->dst.shape[AXIS_H] > 1 || c->filter.shape[2] > 1 ||
	    c->dst.shape[AXIS_N] == 1)
		return;
	c->src = view_swapped(c->src, AXIS_N, AXIS_H);
	c->dst = view_swapped(c->dst, AXIS_N, AXIS_H);
	c->window[0].stride = 1;
}

void expand_convolution(struct expander *e, struct convolution c)
{
	struct step_function later = NO_FUNCTION;
	struct step_view dst;
	uint32_t most;

	if (!e->failed)
		fit_windows(e, &c);
	if (e->failed)
		return;
	c.src = expand_plain(e, c.src);
	if (c.groups > 1 && c.filter.shape[1] == 1 && !is_depthwise(&c) &&
	    !e->figures->kernel_groups)
		repeat_channels(e, &c);
	batch_as_rows(&c);
	filter_choose_storage(e, &c.filter, c.window[0].stride > 1 || c.window[1].stride > 1);
	most = most_inputs(e, &c);
	if (c.filter.shape[1] > most || !takes_function(&c.filter, c.act)) {
		later = c.act;
		c.act = NO_FUNCTION;
	}
	dst = c.dst;
	c.dst = expand_before(e, dst, later);
	if (c.filter.shape[1] <= most &&
	    (e->figures->kernel_groups || (is_depthwise(&c) && c.filter.shape[1] == 1)))
		for_each_item(e, &c);
	else
		for_each_group(e, &c, most);
	expand_after(e, dst, c.dst, later);
}

void expand_conv(struct expander *e, struct layer_views v)
{
	const struct layer *l = e->layer;

	expand_convolution(e, (struct convolution){ v.dst,
						    v.a,
						    filter_of_layer(e, l),
						    { l->window[0], l->window[1] },
						    l->groups,
						    l->repeats_edge,
						    v.act });
}
