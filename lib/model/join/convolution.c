/*
 * A task's kernel as the layer that it stands for: a convolution, a deconvolution, a pad and so on.
 */
#include "model/join/windows.h"

#include "base/number.h"

enum {
	HALF_ONE = 0x3c00,
	HALF_MAGNITUDE = 0x7fff,
};

bool kernel_fits_palette(const struct layer *conv)
{
	uint8_t seen[(UINT16_MAX + 1) / 8] = { 0 };
	size_t n = 0;

	for (size_t i = 0, count = axes_count(conv->kernel.shape);
	     conv->palette_bits && conv->kernel.bits && i < count; i++) {
		uint16_t bits = conv->kernel.bits[i];

		n += !(seen[bits / 8] >> bits % 8 & 1);
		seen[bits / 8] |= (uint8_t)(1U << bits % 8);
	}
	return n <= (size_t)1 << conv->palette_bits;
}

/* Whether it does the same to each channel by itself. The kernel has `phases` for each. */
static bool is_filter(const struct layer *conv, uint32_t phases)
{
	const struct layer_array *k = &conv->kernel;
	size_t each = (size_t)phases * k->shape[AXIS_H] * k->shape[AXIS_W];

	return k->bits && k->format == FORMAT_FP16 && k->shape[1] == 1 &&
	       k->shape[0] == conv->groups * phases &&
	       memcmp(k->bits, k->bits + each, (axes_count(k->shape) - each) * sizeof(*k->bits)) ==
		       0;
}

/*
 * The taps of one axis that have a weight other than 0: the first, the last, and a common distance.
 */
struct used_taps {
	uint32_t first, last, step;
};

static struct used_taps find_used_taps(const struct layer *conv, size_t axis)
{
	const struct layer_array *k = &conv->kernel;
	uint32_t size = k->shape[axis], inner = axes_product(k->shape, axis + 1, NAXES);
	uint16_t mask = k->format == FORMAT_FP16 ? HALF_MAGNITUDE : UINT8_MAX;
	struct used_taps used = { size, 0, 0 };

	if (!k->bits || conv->zero_point.shape[0])
		return (struct used_taps){ 0, size - 1, 1 };
	for (uint32_t tap = 0; tap < size; tap++) {
		bool is_used = false;

		for (size_t i = (size_t)tap * inner, count = axes_count(k->shape);
		     !is_used && i < count;
		     i += (i + 1) % inner ? 1 : (size_t)(size - 1) * inner + 1)
			is_used = k->bits[i] & mask;
		if (!is_used)
			continue;
		used.first = MIN(used.first, tap);
		used.last = tap;
		used.step = common_divisor(tap - used.first, used.step);
	}
	return used.first < size ? used : (struct used_taps){ 0, size - 1, 1 };
}

/* The weights at those places, in that shape. */
void select_weights(struct joiner *j, struct layer_array *k, struct walk w,
		    const uint32_t shape[static NAXES])
{
	uint32_t count = walk_length(&w);
	uint16_t *bits = k->bits ? JOIN_NEW(j, count, uint16_t) : NULL;

	for (uint32_t i = 0; bits && i < count; i++)
		bits[i] = k->bits[walk_place(&w, i)];
	k->bits = bits;
	memcpy(k->shape, shape, sizeof(k->shape));
}

static void keep_taps(struct joiner *j, struct layer_array *k, size_t axis, struct used_taps used)
{
	uint32_t inner = axes_product(k->shape, axis + 1, NAXES), shape[NAXES];

	memcpy(shape, k->shape, sizeof(shape));
	shape[axis] = (used.last - used.first) / used.step + 1;
	if (shape[axis] != k->shape[axis])
		select_weights(j, k,
			       WALK((uint64_t)used.first * inner,
				    { axes_product(shape, 0, axis), k->shape[axis] * inner },
				    { shape[axis], used.step * inner }, { inner, 1 }),
			       shape);
}

/* A filter with a single 1 only shifts the pixels. */
static void find_shift(struct windowed *w)
{
	const struct layer_array *k = &w->layer.kernel;
	bool repeats_edge = w->layer.repeats_edge;
	uint32_t taps[2];

	if (k->shape[AXIS_H] * k->shape[AXIS_W] == 1 || !conv_is_plain(&w->layer) ||
	    !is_filter(&w->layer, 1))
		return;
	for (size_t i = 0; i < 2; i++) {
		struct used_taps used = find_used_taps(&w->layer, AXIS_H + i);

		taps[i] = used.first;
		if (used.step || used.first >= w->slides[i].before + w->x.shape[AXIS_H + i])
			return;
	}
	if (k->bits[taps[0] * k->shape[AXIS_W] + taps[1]] != HALF_ONE)
		return;
	for (size_t i = 0; i < 2; i++) {
		w->slides[i].size = 1;
		w->slides[i].before -= taps[i];
	}
	w->layer = layer_defaults(LAYER_PAD);
	w->layer.repeats_edge = repeats_edge;
}

/* A filter whose equal weights and scale come to 1 / taps. */
static bool is_average(const struct windowed *w)
{
	const struct layer *conv = &w->layer;
	const struct layer_array *k = &conv->kernel, *scale = &conv->scale;
	uint32_t taps = w->slides[0].size * w->slides[1].size;

	return taps > 1 && taps == k->shape[AXIS_H] * k->shape[AXIS_W] && window_suits_pool(w) &&
	       is_filter(conv, 1) && !conv->bias.shape[0] && !conv->repeats_edge &&
	       array_is_uniform(k) && (!scale->shape[0] || array_is_uniform(scale)) &&
	       is_nearly_one(taps * weights_value(FORMAT_FP16, *k->bits) *
			     (scale->shape[0] ? weights_value(FORMAT_FP16, *scale->bits) : 1));
}

/* Zeros between all the taps of an axis are a dilation. */
static void find_dilation(struct joiner *j, struct layer *conv)
{
	for (size_t axis = AXIS_H; axis < NAXES; axis++) {
		struct used_taps used = find_used_taps(conv, axis);

		if (used.step > 1 && !used.first && used.last + 1 == conv->kernel.shape[axis]) {
			keep_taps(j, &conv->kernel, axis, used);
			conv->window[axis - AXIS_H].dilation *= used.step;
		}
	}
}

static bool repeats(const struct layer_array *a, uint32_t times)
{
	size_t each = axes_count(a->shape) / times;

	return !a->shape[0] || (a->bits && memcmp(a->bits, a->bits + each,
						  (times - 1) * each * sizeof(*a->bits)) == 0);
}

/* Groups that go through a batch, all with the same numbers, are that batch. */
static uint32_t find_batch(struct layer *conv, struct excerpt x, uint32_t groups)
{
	struct layer_array *arrays[] = { &conv->kernel, &conv->bias, &conv->scale,
					 &conv->zero_point };
	uint32_t batch = excerpt_batch(x, groups);

	for (size_t i = 0; i < ARRAY_LEN(arrays) && batch > 1; i++)
		batch = repeats(arrays[i], batch) ? batch : 1;
	for (size_t i = 0; i < ARRAY_LEN(arrays); i++)
		arrays[i]->shape[0] /= batch;
	conv->groups /= batch;
	return batch;
}

struct excerpt join_kernel(struct joiner *j, struct windowed w)
{
	uint32_t batch = w.x.shape[AXIS_N] > 1 ? 1 : find_batch(&w.layer, w.x, w.layer.groups);

	w.x.shape[AXIS_N] *= batch;
	w.x.shape[AXIS_C] /= batch;
	if (is_average(&w)) {
		w.layer = layer_defaults(LAYER_AVG_POOL);
		window_fold_pad(j, &w, true);
	} else {
		find_dilation(j, &w.layer);
	}
	return join_window(j, w);
}

static bool is_upsampling(const struct windowed *w, const uint32_t factors[static 2])
{
	uint32_t size = w->slides->size, phases = factors[0] * factors[1];

	for (size_t i = 0; i < 2; i++)
		if (w->slides[i].size != size || w->slides[i].before != size / 2 ||
		    w->slides[i].outputs != w->x.shape[AXIS_H + i])
			return false;
	if (!conv_is_plain(&w->layer) || !is_filter(&w->layer, phases) ||
	    (size != 1 && (size != 3 || !w->layer.repeats_edge)))
		return false;
	for (uint32_t i = 0; i < phases * size * size; i++) {
		uint32_t phase = i / size / size;
		double weight =
			bilinear_share(factors[0], phase / factors[1], i / size % size - 1.0) *
			bilinear_share(factors[1], phase % factors[1], i % size - 1.0);

		if (w->layer.kernel.bits[i] != (size == 1 ? HALF_ONE : float_to_bits(weight, 16)))
			return false;
	}
	return true;
}

/* Tap k of phase p is the deconvolution's tap (size - 1 - k) * factor + p. */
static void interleave_phases(struct joiner *j, struct layer_array *k,
			      const uint32_t factors[static 2])
{
	uint32_t height = k->shape[AXIS_H], width = k->shape[AXIS_W], taps = height * width;
	uint32_t each = k->shape[1] * taps, phases = factors[0] * factors[1];
	uint16_t *flipped = k->bits ? JOIN_NEW(j, axes_count(k->shape), uint16_t) : NULL;

	for (size_t i = 0, count = axes_count(k->shape); flipped && i < count; i++)
		flipped[i] = k->bits[i - i % taps + (taps - 1 - i % taps)];
	k->bits = flipped;
	select_weights(
		j, k,
		WALK(0, { k->shape[0] / phases, phases * each }, { k->shape[1], taps },
		     { height, width }, { factors[0], factors[1] * each }, { width, 1 },
		     { factors[1], each }),
		SHAPE(k->shape[0] / phases, k->shape[1], height * factors[0], width * factors[1]));
}

void deconv_set_size(struct layer_window *w, uint32_t inputs, uint32_t outputs)
{
	int64_t after = (inputs - INT64_C(1)) * w->stride + (int64_t)layer_window_reach(w) -
			w->before - outputs;

	w->after = after < w->before && w->before - after < w->stride ? w->before
								      : (uint32_t)MAX(after, 0);
	w->extra = (uint32_t)(w->after - after);
}

/*
 * A deconvolution's padding only cuts its result, so a kernel that needs more gets a pad before it.
 */
static void pad_apart(struct joiner *j, struct windowed *w)
{
	struct windowed pad = { layer_defaults(LAYER_PAD), .x = w->x };
	bool is_needed = w->layer.repeats_edge;

	pad.layer.repeats_edge = w->layer.repeats_edge;
	for (size_t i = 0; i < 2; i++) {
		const struct slide *s = &w->slides[i];

		pad.slides[i] = (struct slide){ 1, 1, s->outputs + s->size - 1, s->before };
		is_needed |= s->before < 0 || s->before >= s->size;
	}
	if (!is_needed)
		return;
	w->x = join_window(j, pad);
	w->slides[0].before = w->slides[1].before = 0;
	w->layer.repeats_edge = false;
}

struct excerpt join_phases(struct joiner *j, struct windowed w, const uint32_t factors[static 2])
{
	struct layer *conv = &w.layer;
	const uint32_t shape[NAXES] = { w.x.shape[AXIS_N],
					conv->kernel.shape[0] / factors[0] / factors[1],
					w.slides[0].outputs * factors[0],
					w.slides[1].outputs * factors[1] };

	if (is_upsampling(&w, factors))
		return join_upsample(j, w.x, factors, w.slides->size > 1);
	pad_apart(j, &w);
	conv->kind = LAYER_DECONV;
	interleave_phases(j, &conv->kernel, factors);

	/* The zeros that filled the phases up go again. */
	for (size_t i = 0; i < 2; i++) {
		struct used_taps used = find_used_taps(conv, AXIS_H + i);
		uint32_t before =
			(w.slides[i].size - 1 - (uint32_t)w.slides[i].before) * factors[i];
		uint32_t first = MIN(used.first, before);
		uint32_t step = first == used.first ? MAX(used.step, 1) : 1;

		keep_taps(j, &conv->kernel, AXIS_H + i,
			  (struct used_taps){ first, used.last, step });
		conv->window[i] = (struct layer_window){ conv->kernel.shape[AXIS_H + i], factors[i],
							 step, .before = before - first };
		deconv_set_size(&conv->window[i], w.x.shape[AXIS_H + i], shape[AXIS_H + i]);
	}
	return node_of_layer(j, *conv, &w.x, 1, shape);
}

/* A batch of single rows may pass as the rows of one item. */
static bool has_batch_as_rows(const struct windowed *w)
{
	struct excerpt x = excerpt_current(w->x);
	const uint32_t *shape = x.node->shape;
	struct walk rows;

	return x.shape[AXIS_N] == 1 && slide_is_plain(w->slides, x.shape[AXIS_H]) &&
	       walk_select(&x.walk, WALK(0, { x.shape[AXIS_H], x.shape[AXIS_W] }), &rows) &&
	       rows.n == 1 && shape[AXIS_N] > 1 &&
	       rows.at->stride == axes_product(shape, AXIS_C, NAXES);
}

/* Each slice of a depth has the same kernel, as a batch has. */
struct excerpt join_convolution(struct joiner *j, struct layer conv, const struct operation *op,
				struct excerpt x)
{
	static const uint8_t first_two[NAXES] = { AXIS_C, AXIS_N, AXIS_H, AXIS_W },
			     batch_and_rows[NAXES] = { AXIS_H, AXIS_C, AXIS_N, AXIS_W };
	const uint32_t factors[] = { op->window.y.upsample, op->window.x.upsample };
	uint32_t depth = op->in[DIM_DEPTH], height = op->in[DIM_HEIGHT], width = op->in[DIM_WIDTH];
	uint32_t batch = depth > 1 ? depth : find_batch(&conv, x, conv.groups);
	uint32_t channels = walk_length(&x.walk) / batch / height / width;
	struct windowed w;
	bool swaps;

	if (depth > 1)
		x = excerpt_transposed(j, excerpt_shaped(x, SHAPE(channels, depth, height, width)),
				       first_two);
	w = window_of_task(op, conv, excerpt_shaped(x, SHAPE(batch, channels, height, width)));
	if ((swaps = window_phases(op) == 1 && has_batch_as_rows(&w))) {
		w.x = excerpt_transposed(j, w.x, batch_and_rows);
		w.slides->outputs = 1;
	}
	if (window_phases(op) == 1)
		find_shift(&w);
	else
		window_fold_pad(j, &w, true);
	x = window_phases(op) > 1 ? join_phases(j, w, factors) : join_window(j, w);
	x = swaps ? excerpt_transposed(j, x, batch_and_rows) : x;
	return depth > 1 ? excerpt_transposed(j, x, first_two) : x;
}
