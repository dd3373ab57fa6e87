/*
 * Layers whose result has several pixels, its phases, for each of the source's. Some generations
 * write two by two of them in one task. Otherwise each is a channel first, and is then put in
 * place.
 */
#include "lower/expand/private.h"

#include "base/number.h"

static bool has_own_task(const struct expander *e, const struct layer_window window[static 2])
{
	return window[0].stride == e->figures->upsampling && window[1].stride == window[0].stride;
}

/* `src` is a temporary with `down` * `across` channels for each of the result's. */
static void shuffle(struct expander *e, struct step_view dst, struct step_view src, uint32_t down,
		    uint32_t across)
{
	uint32_t planes = dst.shape[AXIS_N] * dst.shape[AXIS_C];
	uint32_t height = src.shape[AXIS_H], width = src.shape[AXIS_W];

	if (across > 1) {
		struct step_view columns =
			expand_temporary(e, SHAPE(planes * down, width, across, height));

		view_reshape(&src, SHAPE(planes * down, across, height, width));
		expand_copy(e, columns, view_permuted(src, ORDER(N, W, C, H)));
		view_reshape(&columns, SHAPE(planes, down, width * across, height));
		src = view_swapped(columns, AXIS_H, AXIS_W);
	} else {
		view_reshape(&src, SHAPE(planes, down, height, width));
	}
	expand_reshape(e, dst, view_swapped(src, AXIS_C, AXIS_H));
}

/*
 * Output m * stride + phase takes input m + (phase + before - tap * dilation) / stride, where that
 * divides. This is the window that covers those inputs.
 */
static struct layer_window phase_window(const struct layer_window *w)
{
	uint64_t last = layer_window_reach(w) - 1;
	uint32_t back = last > w->before ? (uint32_t)((last - w->before) / w->stride) : 0;
	uint32_t ahead = (uint32_t)((w->before + (w->stride - UINT64_C(1))) / w->stride);

	return (struct layer_window){ back + ahead + 1, 1, 1, .before = back };
}

/* The deconvolution's tap for that place in the window, or one past its last if there is none. */
static size_t phase_tap(const struct layer_window *w, const struct layer_window *window,
			uint32_t phase, uint32_t place)
{
	int64_t offset = (int64_t)phase + w->before - ((int64_t)place - window->before) * w->stride;

	return offset < 0 || offset % w->dilation ? w->size
						  : (size_t)MIN(offset / w->dilation, w->size);
}

/* [outputs][phases down][phases across][inputs][height][width] */
static uint16_t *phase_kernels(struct expander *e, const struct conv_filter *f,
			       const struct layer_window window[static 2])
{
	const struct layer_window *down = &e->layer->window[0], *across = &e->layer->window[1];
	uint64_t phases = (uint64_t)down->stride * across->stride, inputs = f->shape[1];
	uint64_t planes = multiply_saturating(phases, f->shape[0] * inputs);
	uint16_t *kernels = expand_numbers(
		e, multiply_saturating(planes, (uint64_t)window[0].size * window[1].size));
	uint16_t *to = kernels;

	for (size_t plane = 0; kernels && plane < planes; plane++) {
		uint32_t phase = (uint32_t)(plane / inputs % phases);
		size_t from = plane / inputs / phases * inputs + plane % inputs;

		for (uint32_t y = 0; y < window[0].size; y++) {
			size_t row = phase_tap(down, &window[0], phase / across->stride, y);

			for (uint32_t x = 0; x < window[1].size; x++, to++) {
				size_t column =
					phase_tap(across, &window[1], phase % across->stride, x);

				if (row < down->size && column < across->size)
					*to = f->arrays.parts[PART_KERNEL][(from * down->size +
									    row) * across->size +
									   column];
			}
		}
	}
	return kernels;
}

static void phases_as_outputs(struct expander *e, struct conv_filter *f, uint32_t phases)
{
	const uint16_t *biases = f->arrays.parts[PART_BIAS];
	uint16_t *repeated = biases ? expand_numbers(e, (uint64_t)f->shape[0] * phases) : NULL;

	f->shape[0] *= phases;
	f->arrays.parts[PART_BIAS] = repeated;
	for (size_t i = 0; repeated && i < f->shape[0]; i++)
		repeated[i] = biases[i / phases];
}

void expand_deconv(struct expander *e, struct layer_views v)
{
	const struct layer *l = e->layer;
	uint32_t down = l->window[0].stride, across = l->window[1].stride;
	uint32_t height = (v.dst.shape[AXIS_H] - 1) / down + 1;
	uint32_t width = (v.dst.shape[AXIS_W] - 1) / across + 1;
	struct convolution c = { v.dst,
				 v.a,
				 filter_of_layer(e, l),
				 { phase_window(&l->window[0]), phase_window(&l->window[1]) },
				 l->groups,
				 .act = v.act };
	struct step_view whole = v.dst;

	filter_to_fp16(e, &c.filter);
	c.filter.arrays.parts[PART_KERNEL] = phase_kernels(e, &c.filter, c.window);
	c.filter.shape[2] = c.window[0].size;
	c.filter.shape[3] = c.window[1].size;
	if (e->failed)
		return;
	whole.shape[AXIS_H] = height * down;
	whole.shape[AXIS_W] = width * across;
	if (!views_are_equal(&whole, &v.dst))
		c.dst = whole = expand_temporary(e, whole.shape);
	if (has_own_task(e, l->window) &&
	    MAX(c.window[0].size, c.window[1].size) <= e->figures->most_kernel_size) {
		c.filter.phases = down;
	} else if (down > 1 || across > 1) {
		phases_as_outputs(e, &c.filter, down * across);
		c.dst = expand_temporary(
			e, SHAPE(whole.shape[AXIS_N], c.filter.shape[0], height, width));
	}
	expand_convolution(e, c);
	if (c.dst.storage != whole.storage)
		shuffle(e, whole, c.dst, down, across);
	if (whole.storage != v.dst.storage) {
		memcpy(whole.shape, v.dst.shape, sizeof(whole.shape));
		expand_copy(e, v.dst, whole);
	}
}

/* The compiler's kernels: ones with a palette, or sparse ones of 3x3 that repeat the edge. */
static void upsample_by_kernel(struct expander *e, struct layer_views v)
{
	uint32_t factor = e->layer->window[0].stride, size = e->layer->bilinear ? 3 : 1;
	uint32_t channels = v.a.shape[AXIS_C], taps = size * size, phases = factor * factor;
	uint16_t *kernel = expand_numbers(e, (uint64_t)channels * phases * taps);
	struct convolution c =
		convolution_of(v.dst, v.a, filter_new(e, SHAPE(channels, 1, size, size), kernel));

	for (size_t i = 0; kernel && i < (size_t)channels * phases * taps; i++) {
		uint32_t phase = (uint32_t)(i / taps % phases);
		int y = (int)(i % taps / size) - 1, x = (int)(i % size) - 1;
		double weight = bilinear_share(factor, phase / factor, y) *
				bilinear_share(factor, phase % factor, x);

		kernel[i] = size == 1 ? HALF_ONE : (uint16_t)float_to_bits(weight, 16);
	}
	c.filter.phases = factor;
	c.filter.encoding.sparse = c.repeats_edge = e->layer->bilinear;
	c.filter.encoding.palette_bits = !e->layer->bilinear;
	c.window[0].before = c.window[1].before = size / 2;
	c.groups = channels;
	c.act = v.act;
	expand_convolution(e, c);
}

static void interpolate(struct expander *e, struct step_view dst, struct step_view src,
			unsigned axis, struct step_function act)
{
	uint32_t inputs = src.shape[axis], outputs = dst.shape[axis], factor = outputs / inputs;
	struct conv_filter matrix = filter_new(e, SHAPE(outputs, inputs, 1, 1), NULL);

	for (uint32_t o = 0; o < outputs && !e->failed; o++) {
		uint32_t near = o / factor;

		for (uint32_t i = MAX(near, 1) - 1; i <= near + 1 && i < inputs; i++)
			matrix.arrays.parts[PART_KERNEL][(size_t)o * inputs + i] =
				(uint16_t)float_to_bits(bilinear_weight(factor, o, i, inputs), 16);
	}
	matrix.encoding.sparse = true;
	expand_matrix(e, dst, src, axis, matrix, act);
}

static void upsample_bilinear(struct expander *e, struct layer_views v)
{
	struct step_view tall = v.a;

	tall.shape[AXIS_H] = v.dst.shape[AXIS_H];
	if (tall.shape[AXIS_W] == v.dst.shape[AXIS_W]) {
		interpolate(e, v.dst, v.a, AXIS_H, v.act);
		return;
	}
	if (!views_are_equal(&tall, &v.a))
		interpolate(e, tall = expand_temporary(e, tall.shape), v.a, AXIS_H, NO_FUNCTION);
	interpolate(e, v.dst, tall, AXIS_W, v.act);
}

static void upsample_nearest(struct expander *e, struct layer_views v)
{
	uint32_t down = e->layer->window[0].stride, across = e->layer->window[1].stride;
	const uint32_t *in = v.a.shape;
	uint32_t planes = in[AXIS_N] * in[AXIS_C];
	struct step_view copies =
		expand_temporary(e, SHAPE(planes, down * across, in[AXIS_H], in[AXIS_W]));
	struct step_view before = expand_before(e, v.dst, v.act);

	expand_copy(e, copies, expand_reshaped(e, v.a, SHAPE(planes, 1, in[AXIS_H], in[AXIS_W])));
	shuffle(e, before, copies, down, across);
	expand_after(e, v.dst, before, v.act);
}

void expand_upsample(struct expander *e, struct layer_views v)
{
	if (has_own_task(e, e->layer->window))
		upsample_by_kernel(e, v);
	else if (e->layer->bilinear)
		upsample_bilinear(e, v);
	else
		upsample_nearest(e, v);
}
