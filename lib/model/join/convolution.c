/* A task's kernel as the layer that it stands for: a convolution, a deconvolution, a pad and so on.
 */
#include "model/join/graph.h"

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

/* Whether only its kernel matters, and a weight of 0 stands for nothing. */
static bool is_plain(const struct layer *conv)
{
	return conv->kernel.format == FORMAT_FP16 && !conv->bias.shape[0] && !conv->scale.shape[0];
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

/* The taps of one axis that have a weight other than 0: the first, the last, and a common distance.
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
static void select_weights(struct joiner *j, struct layer_array *k, struct walk w,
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
static bool find_shift(const struct layer *conv, const struct excerpt *x,
		       struct slide slides[static 2])
{
	struct used_taps y, w;

	if (!is_plain(conv) || !is_filter(conv, 1))
		return false;
	y = find_used_taps(conv, AXIS_H);
	w = find_used_taps(conv, AXIS_W);
	if (y.step || w.step || conv->kernel.bits[y.first * slides[1].size + w.first] != HALF_ONE ||
	    y.first >= slides[0].before + x->shape[AXIS_H] ||
	    w.first >= slides[1].before + x->shape[AXIS_W])
		return false;
	slides[0] = (struct slide){ 1, slides[0].stride, slides[0].outputs,
				    slides[0].before - y.first };
	slides[1] = (struct slide){ 1, slides[1].stride, slides[1].outputs,
				    slides[1].before - w.first };
	return true;
}

/* A filter whose equal weights and scale come to 1 / taps. */
static bool is_average(const struct layer *conv, const struct excerpt *x,
		       const struct slide slides[static 2])
{
	const struct layer_array *k = &conv->kernel, *scale = &conv->scale;
	uint32_t taps = slides[0].size * slides[1].size;

	for (size_t i = 0; i < 2; i++)
		if (slides[i].before >= slides[i].size ||
		    (slides[i].outputs - INT64_C(1)) * slides[i].stride - slides[i].before >=
			    x->shape[AXIS_H + i])
			return false;
	return taps > 1 && is_filter(conv, 1) && !conv->bias.shape[0] && !conv->repeats_edge &&
	       array_is_uniform(k) && (!scale->shape[0] || array_is_uniform(scale)) &&
	       is_nearly_one(taps * weights_value(FORMAT_FP16, *k->bits) *
			     (scale->shape[0] ? weights_value(FORMAT_FP16, *scale->bits) : 1));
}

/* With constant weights, the inner axis of a matrix product is transposed to be the channels. */
static bool is_product(const struct layer *conv, struct excerpt x,
		       const struct slide slides[static 2])
{
	struct walk channels;

	for (size_t i = 0; i < 2; i++)
		if (slides[i].size != 1 || slides[i].stride != 1 || slides[i].before ||
		    slides[i].outputs != x.shape[AXIS_H + i])
			return false;
	x = excerpt_current(x);
	return is_plain(conv) && conv->groups == 1 && !conv->sparse && !conv->palette_bits &&
	       x.shape[AXIS_C] > 1 && x.node->shape[AXIS_W] == x.shape[AXIS_C] &&
	       walk_select(&x.walk, WALK(0, { x.shape[AXIS_C], x.shape[AXIS_H] * x.shape[AXIS_W] }),
			   &channels) &&
	       channels.n == 1 && channels.at->stride == 1;
}

static struct excerpt as_product(struct joiner *j, const struct layer *conv, struct excerpt x)
{
	uint32_t batch = x.shape[AXIS_N], outputs = conv->kernel.shape[0], inputs = x.shape[AXIS_C];
	struct excerpt kernel = excerpt_select(j, node_of_array(j, conv->kernel),
					       WALK(0, { batch, 0 }, { outputs * inputs, 1 }));
	struct excerpt y = join_matmul(
		j, excerpt_shaped(kernel, SHAPE(batch, 1, outputs, inputs)),
		excerpt_shaped(x, SHAPE(batch, 1, inputs, x.shape[AXIS_H] * x.shape[AXIS_W])));

	return excerpt_shaped(y, SHAPE(batch, outputs, x.shape[AXIS_H], x.shape[AXIS_W]));
}

static struct excerpt convolve(struct joiner *j, struct layer conv, struct slide slides[static 2],
			       struct excerpt x)
{
	struct layer pad = layer_defaults(LAYER_PAD);

	pad.repeats_edge = conv.repeats_edge;
	if (slides[0].size * slides[1].size > 1 && find_shift(&conv, &x, slides))
		return join_window(j, pad, slides, x);
	if (is_average(&conv, &x, slides))
		return join_planes(j, layer_defaults(LAYER_AVG_POOL), slides, x);
	if (is_product(&conv, x, slides))
		return as_product(j, &conv, x);
	for (size_t axis = AXIS_H; axis < NAXES; axis++) {
		struct used_taps used = find_used_taps(&conv, axis);

		if (used.step > 1 && !used.first && used.last + 1 == conv.kernel.shape[axis]) {
			keep_taps(j, &conv.kernel, axis, used);
			conv.window[axis - AXIS_H].dilation = used.step;
		}
	}
	return join_window(j, conv, slides, x);
}

/* The weight that bilinear upsampling with half-pixel centres gives the pixel at `tap` - 1. */
static double bilinear_weight(uint32_t factor, uint32_t phase, uint32_t tap)
{
	return fmax(1 - fabs((phase + 0.5) / factor - 0.5 - (tap - 1.0)), 0);
}

static bool is_upsampling(const struct layer *conv, const struct excerpt *x,
			  const struct slide slides[static 2], const uint32_t factors[static 2])
{
	uint32_t size = slides->size, phases = factors[0] * factors[1];

	for (size_t i = 0; i < 2; i++)
		if (slides[i].size != size || slides[i].before != size / 2 ||
		    slides[i].outputs != x->shape[AXIS_H + i])
			return false;
	if (!is_plain(conv) || !is_filter(conv, phases) ||
	    (size != 1 && (size != 3 || !conv->repeats_edge)))
		return false;
	for (uint32_t i = 0; i < phases * size * size; i++) {
		uint32_t phase = i / size / size;

		if (weights_value(FORMAT_FP16, conv->kernel.bits[i]) !=
		    (size == 1 ? 1
			       : bilinear_weight(factors[0], phase / factors[1], i / size % size) *
					 bilinear_weight(factors[1], phase % factors[1], i % size)))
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

/* The zeros that fill the phases up go again. */
struct excerpt join_phases(struct joiner *j, struct layer conv, const struct slide given[static 2],
			   const uint32_t factors[static 2], struct excerpt x)
{
	struct slide slides[] = { given[0], given[1] }, padded[2];
	uint32_t shape[NAXES] = { x.shape[AXIS_N], conv.kernel.shape[0] / factors[0] / factors[1],
				  slides[0].outputs * factors[0], slides[1].outputs * factors[1] };
	struct layer other = layer_defaults(LAYER_UPSAMPLE);

	if (is_upsampling(&conv, &x, slides, factors)) {
		other.bilinear = slides->size > 1;
		other.window[0].stride = factors[0];
		other.window[1].stride = factors[1];
		return node_of_layer(j, other, &x, 1, shape);
	}
	if (conv.repeats_edge || slides[0].before >= slides[0].size ||
	    slides[1].before >= slides[1].size) {
		other.kind = LAYER_PAD;
		other.repeats_edge = conv.repeats_edge;
		for (size_t i = 0; i < 2; i++) {
			padded[i] = (struct slide){ 1, 1, slides[i].outputs + slides[i].size - 1,
						    slides[i].before };
			slides[i].before = 0;
		}
		x = join_window(j, other, padded, x);
	}
	conv.kind = LAYER_DECONV;
	conv.repeats_edge = false;
	interleave_phases(j, &conv.kernel, factors);
	for (size_t i = 0; i < 2; i++) {
		struct used_taps used = find_used_taps(&conv, AXIS_H + i);
		uint32_t before = (slides[i].size - 1 - (uint32_t)slides[i].before) * factors[i];
		uint32_t first = MIN(used.first, before);
		uint32_t step = first == used.first ? MAX(used.step, 1) : 1;

		keep_taps(j, &conv.kernel, AXIS_H + i,
			  (struct used_taps){ first, used.last, step });
		conv.window[i] = (struct layer_window){ conv.kernel.shape[AXIS_H + i], factors[i],
							step, .before = before - first };
		deconv_set_size(&conv.window[i], x.shape[AXIS_H + i], shape[AXIS_H + i]);
	}
	return node_of_layer(j, conv, &x, 1, shape);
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

/* Each slice of a depth has the same kernel, as a batch has. */
struct excerpt join_convolution(struct joiner *j, struct layer conv, const struct operation *op,
				struct excerpt x)
{
	static const uint8_t first_two[NAXES] = { AXIS_C, AXIS_N, AXIS_H, AXIS_W };
	struct slide slides[] = { slide_of(&op->window.y, op->out[DIM_HEIGHT]),
				  slide_of(&op->window.x, op->out[DIM_WIDTH]) };
	const uint32_t factors[] = { op->window.y.upsample, op->window.x.upsample };
	uint32_t depth = op->in[DIM_DEPTH], height = op->in[DIM_HEIGHT], width = op->in[DIM_WIDTH];
	uint32_t batch = depth > 1 ? depth : find_batch(&conv, x, conv.groups);
	uint32_t channels = walk_length(&x.walk) / batch / height / width;

	if (depth > 1)
		x = excerpt_transposed(j, excerpt_shaped(x, SHAPE(channels, depth, height, width)),
				       first_two);
	x = excerpt_shaped(x, SHAPE(batch, channels, height, width));
	x = window_phases(op) > 1 ? join_phases(j, conv, slides, factors, x)
				  : convolve(j, conv, slides, x);
	if (depth == 1)
		return x;
	x.shape[AXIS_C] = axes_product(x.shape, 0, AXIS_H) / depth;
	x.shape[AXIS_N] = depth;
	return excerpt_transposed(j, x, first_two);
}
