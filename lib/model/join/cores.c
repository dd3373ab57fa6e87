/* What the cores compute, as lib/sim/ne.c has it: a window, a bias, a scale and an activation. */
#include "model/join/memory.h"
#include "model/join/windows.h"

static struct layer_array per_output(enum format format, uint32_t outputs, const uint16_t *bits)
{
	return (struct layer_array){ format, { outputs, 1, 1, 1 }, bits };
}

/* False unless fp16 holds each product. `array` may be empty, and then stands for ones. */
static bool multiply(struct joiner *j, struct layer_array *array, uint32_t outputs, double factor)
{
	uint16_t *bits = JOIN_NEW(j, outputs, uint16_t);

	if (array->shape[0] && !array->bits)
		return true;
	for (size_t i = 0; i < outputs; i++)
		if (!weights_bits_of_value(
			    FORMAT_FP16,
			    factor * (array->bits ? weights_value(FORMAT_FP16, array->bits[i]) : 1),
			    &bits[i]))
			return false;
	*array = per_output(FORMAT_FP16, outputs, bits);
	return true;
}

/* Tiles share a kernel, which is read once. */
static const struct weight_arrays *read_weights(struct joiner *j, const struct operation *op,
						const struct weights_layout *l)
{
	uint64_t key = hash_bytes(0, (struct span){ (const uint8_t *)l, sizeof(*l) });
	struct span lanes[MAX_LANES] = { 0 };
	struct weights_layout same;
	struct weight_arrays w = { 0 };
	const char *why = NULL;
	void **entry;

	for (unsigned i = 0; i < weights_lanes(l); i++) {
		struct lane lane = weights_lane_extent(op, i);

		lanes[i] = lane_bytes(op->proc, &lane);
		key = hash_mix(hash_mix(key, (uintptr_t)lanes[i].data), lanes[i].len);
	}
	entry = join_need(j, table_entry(&j->kernels, key, j->arena));
	if (*entry && ((struct weight_arrays *)*entry)->parts[PART_KERNEL])
		return *entry;
	if (procedure_buffer(op->proc, op->ne.lanes->slot)->bytes.len)
		why = weights_read(op, lanes, &same, &w, j->arena);
	if (why)
		join_refuse(j, "%s", why);
	*entry = join_need(j, arena_copy(j->arena, &w, sizeof(w)));
	return *entry;
}

static struct layer stored_kernel(struct joiner *j, const struct operation *op,
				  const struct weights_layout *l)
{
	uint16_t *const *parts = read_weights(j, op, l)->parts;
	uint32_t outputs = (uint32_t)weights_channels(l);
	struct layer conv = layer_defaults(LAYER_CONV);

	conv.at.offset = op->ne.lanes->offset;
	conv.kernel = (struct layer_array){ l->format,
					    { outputs * weights_phases(l), l->inputs, l->height,
					      l->width },
					    parts[PART_KERNEL] };
	conv.groups = op->ne.unicast ? outputs : l->groups;
	conv.repeats_edge = op->window.replicates;
	if (l->biases)
		conv.bias = per_output(FORMAT_FP16, outputs, parts[PART_BIAS]);
	if (l->scales)
		conv.scale = per_output(FORMAT_FP16, outputs, parts[PART_SCALE]);
	if (l->zero_points)
		conv.zero_point = per_output(l->format, outputs, parts[PART_ZERO_POINT]);

	/* The assembler knows by itself which windows a generation wants sparse. */
	conv.sparse =
		l->mask_bits && !l->binary && l->stride_x * l->stride_y * weights_phases(l) == 1;
	conv.palette_bits = l->binary || weights_phases(l) > 1 ? 0 : l->palette_bits;
	if (!kernel_fits_palette(&conv))
		conv.palette_bits = 0;
	return conv;
}

static struct layer unit_kernel(struct joiner *j, const struct operation *op, uint32_t inputs)
{
	struct layer conv = layer_defaults(LAYER_CONV);
	uint32_t outputs = op->in[DIM_GROUP] * op->out[DIM_CHANNEL];
	const uint32_t shape[NAXES] = { outputs * window_phases(op), inputs, op->window.y.size,
					op->window.x.size };

	join_limit(j, shape);
	conv.groups = outputs;
	conv.repeats_edge = op->window.replicates && op->ne.mode == NE_CONV;
	multiply(j, &conv.kernel, (uint32_t)axes_count(shape), 1);
	memcpy(conv.kernel.shape, shape, sizeof(shape));
	return conv;
}

/* Gives each of the task's [groups * channels, ...] outputs its number. */
static struct excerpt by_channel(struct joiner *j, const struct operation *op,
				 struct excerpt numbers, const struct excerpt *like)
{
	uint32_t channels = op->in[DIM_GROUP] * op->out[DIM_CHANNEL];

	return excerpt_shaped(excerpt_select(j, numbers,
					     WALK(0, { channels, 1 },
						  { walk_length(&like->walk) / channels, 0 })),
			      like->shape);
}

static struct excerpt with_numbers(struct joiner *j, const struct operation *op,
				   enum layer_kind kind, struct excerpt x, struct excerpt numbers)
{
	return join_binary(j, kind, x, by_channel(j, op, numbers, &x));
}

/* The bias and the scale go into the layer, unless their shifts take them beyond fp16. */
static struct excerpt convolve(struct joiner *j, const struct operation *op, struct layer conv,
			       double scale, struct excerpt x)
{
	const struct ne_operation *ne = &op->ne;
	uint32_t outputs = op->in[DIM_GROUP] * op->out[DIM_CHANNEL];
	double shift = ldexp(1, (int)ne->quantisation.bias_shift);
	double bias = conv.bias.shape[0] ? shift : shift * ne->bias;
	struct layer_array biases = { 0 };

	if (bias != 0 && !multiply(j, &conv.bias, outputs, bias)) {
		biases = conv.bias;
		conv.bias = (struct layer_array){ 0 };
	} else {
		bias = 0;
	}
	if (bias == 0 && (scale == 1 || multiply(j, &conv.scale, outputs, scale)))
		return join_convolution(j, conv, op, x);

	/* The sum may be beyond fp16 too, so it is shrunk as far as the scale allows. */
	for (int exponent = -14; exponent < 0 && scale < 1; exponent++) {
		if (fabs(scale) <= ldexp(1, exponent) &&
		    multiply(j, &conv.scale, outputs, ldexp(1, exponent))) {
			scale = ldexp(scale, -exponent);
			break;
		}
	}
	x = join_convolution(j, conv, op, x);
	if (bias != 0) {
		struct excerpt offsets = biases.shape[0]
						 ? node_of_array(j, biases)
						 : node_of_number(j, 1, SHAPE(outputs, 1, 1, 1));

		if (conv.scale.shape[0])
			offsets = join_binary(j, LAYER_MUL, offsets, node_of_array(j, conv.scale));
		x = with_numbers(j, op, LAYER_ADD, x, join_scale(j, offsets, bias));
	}
	return join_scale(j, x, scale);
}

/*
 * As [groups * outputs, inputs, depth * height, width], without the channels that no output reads.
 */
static struct excerpt by_output(struct joiner *j, const struct operation *op, struct excerpt x,
				uint32_t inputs)
{
	uint32_t outputs = op->out[DIM_CHANNEL];

	return excerpt_shaped(
		excerpt_along(j, x, AXIS_C, 0, outputs * inputs),
		SHAPE(x.shape[AXIS_N] * outputs, inputs, x.shape[AXIS_H], x.shape[AXIS_W]));
}

/* Each pixel stands for all the phases of the upsampling. */
static struct excerpt repeat_pixels(struct joiner *j, const struct operation *op, struct excerpt x)
{
	uint32_t width = op->out[DIM_WIDTH], rows = walk_length(&x.walk) / width;

	return excerpt_select(j, x,
			      WALK(0, { rows, width }, { op->window.y.upsample, 0 }, { width, 1 },
				   { op->window.x.upsample, 0 }));
}

/* `scale` is the task's, and takes what is left of it once a sum has become an average. */
static struct excerpt without_weights(struct joiner *j, const struct operation *op,
				      struct excerpt x, double *scale)
{
	const struct ne_operation *ne = &op->ne;
	struct windowed w = window_of_task(op, layer_defaults(LAYER_PAD), x);
	uint32_t inputs = ne->unicast ? ne->unicast_inputs : 1,
		 taps = op->window.y.size * op->window.x.size;
	double bias = ne->mode == NE_CONV ? ldexp(ne->bias, (int)ne->quantisation.bias_shift) : 0;
	bool extreme = ne->mode == NE_MAX_POOL;
	double count = extreme || !(fabs(*scale) < 1) ? 1 : inputs;

	x = by_output(j, op, x, inputs);
	w.x = excerpt_shaped(x, SHAPE(x.shape[AXIS_N], op->in[DIM_DEPTH], op->in[DIM_HEIGHT],
				      op->in[DIM_WIDTH]));
	w.layer.repeats_edge = op->window.replicates && ne->mode == NE_CONV;
	if (taps > 1 && !extreme && (inputs > 1 || w.layer.repeats_edge || !window_suits_pool(&w)))
		return convolve(j, op, unit_kernel(j, op, inputs),
				scale_before_activation(j, op, *scale), x);
	x = join_reduce(j,
			!extreme      ? (count > 1 ? LAYER_MEAN : LAYER_SUM)
			: ne->minimum ? LAYER_REDUCE_MIN
				      : LAYER_REDUCE_MAX,
			1 << AXIS_C, x);
	w.x = excerpt_shaped(x, w.x.shape);
	if (taps > 1 && !extreme) {
		w.layer.kind = LAYER_AVG_POOL;
		count = taps;
	}
	x = taps > 1 && extreme ? join_extreme(j, w, ne->minimum) : join_planes(j, w);
	*scale = count > 1 && is_nearly_one(*scale * count) ? 1 : *scale * count;
	x = join_scale(j, join_offset(j, x, bias / count), scale_before_activation(j, op, *scale));
	return repeat_pixels(j, op, x);
}

static bool is_stored(const struct joiner *j, const struct operation *op,
		      const struct weights_layout *l)
{
	for (unsigned lane = 0; lane < weights_lanes(l); lane++)
		if (weights_rounds(l, lane) && (!op->ne.lanes[lane].enabled ||
						!memory_is_constant(j, op->ne.lanes[lane].slot)))
			return false;
	return true;
}

static struct excerpt with_weights(struct joiner *j, const struct operation *op, struct excerpt x,
				   double scale)
{
	struct weights_layout l;

	weights_layout(op, &l);
	if (op->ne.unicast)
		x = by_output(j, op, x, l.inputs);
	if (is_stored(j, op, &l))
		return convolve(j, op, stored_kernel(j, op, &l), scale, x);
	x = join_runtime_kernel(j, op, &l, x);
	if (l.biases)
		x = with_numbers(j, op, LAYER_ADD, x,
				 join_scale(j, read_runtime_part(j, op, &l, PART_BIAS),
					    ldexp(1, (int)op->ne.quantisation.bias_shift)));
	else
		x = join_offset(j, x, ldexp(op->ne.bias, (int)op->ne.quantisation.bias_shift));
	if (l.scales)
		x = with_numbers(j, op, LAYER_MUL, x, read_runtime_part(j, op, &l, PART_SCALE));
	return join_scale(j, x, scale);
}

struct excerpt join_cores(struct joiner *j, const struct operation *op, struct excerpt x)
{
	double scale = ne_scale(&op->ne);

	if (!operation_has_weights(op)) {
		x = without_weights(j, op, x, &scale);
	} else {
		if (op->ne.encoding.scales)
			scale = ldexp(1, -(int)op->ne.quantisation.scale_shift);
		x = with_weights(j, op, x, scale_before_activation(j, op, scale));
	}
	return join_activation(j, op, scale, x);
}
