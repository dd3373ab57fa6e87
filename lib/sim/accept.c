/* Whether a task is modelled: first field by field, then its fields taken together. */
#include "sim/machine.h"

#include <inttypes.h>

/* Some twenty seconds of the fastest loop. */
#define MAX_PRODUCTS 0x1p37

enum {
	FP16_BINARY_POINT = -4, /* as the compiler sets it; what others would do is not known */
	ELEMENT_WORK = 32,	/* to fetch or store one */
	TASK_WORK = 1 << 16,
};

static const char *const in_names[NDIMS] = { "NumGroups", "Cin", "Din", "Hin", "Win" };
static const char *const out_names[NDIMS] = { "NumGroups", "Cout", "Dout", "Hout", "Wout" };

static int accept_shape(const struct sim *sim, const struct operation *op,
			const uint32_t shape[static NDIMS], const char *const names[static NDIMS])
{
	for (size_t dim = 0; dim < NDIMS; dim++)
		if (!shape[dim])
			return sim_error(sim, op, "Common.%s=0 is not modelled (an empty tensor)",
					 names[dim]);
	if (shape_count(shape) > MAX_ELEMENTS)
		return sim_error(sim, op,
				 "Common.NumGroups, %s, %s and %s make a tensor of %" PRIu64
				 " elements; the limit is %d",
				 names[DIM_CHANNEL], names[DIM_HEIGHT], names[DIM_WIDTH],
				 shape_count(shape), MAX_ELEMENTS);
	return 0;
}

static int accept_weights(const struct sim *sim, const struct operation *op)
{
	struct weights_layout layout;
	const char *unknown = weights_layout(op, &layout);
	int usual = op->ne.kernel_format == FORMAT_FP16 ? FP16_BINARY_POINT : 0;

	if (unknown)
		return sim_error(sim, op, "not modelled: %s", unknown);
	if (op->ne.binary_point != usual)
		return sim_error(
			sim, op,
			"NE.BinaryPoint=%d is not modelled (this NE.KernelFmt goes with %d)",
			op->ne.binary_point, usual);
	return 0;
}

static double count_products(const struct operation *op, const struct conv_shape *s)
{
	uint64_t repeats = op->out[DIM_CHANNEL] / s->outputs;

	return conv_work(s) * (double)repeats * op->in[DIM_GROUP];
}

static int accept_ne(const struct sim *sim, const struct operation *op)
{
	struct conv_shape s = ne_shape(op);
	uint64_t repeats = op->out[DIM_CHANNEL] / s.outputs;

	if (!s.y.kernel || !s.x.kernel || !s.y.stride || !s.x.stride)
		return sim_error(sim, op, "a 0 in Common.Kw, Kh, Sx or Sy is not modelled");
	if (op->ne.mode == NE_CONV && op->ne.unity && op->ne.unicast_inputs > 1)
		return sim_error(sim, op,
				 "Common.UnicastCin=%" PRIu32 " is not modelled without weights",
				 op->ne.unicast_inputs);
	if (repeats * s.inputs > op->in[DIM_CHANNEL])
		return sim_error(sim, op,
				 "Common.Cout=%" PRIu32 " takes %" PRIu64
				 " input channels here, but Common.Cin=%" PRIu32,
				 op->out[DIM_CHANNEL], repeats * s.inputs, op->in[DIM_CHANNEL]);
	if (!operation_has_weights(op))
		return 0;
	if (conv_room(&s) > MAX_ELEMENTS)
		return sim_error(
			sim, op,
			"Common.Cin, Hout and Wout make a convolution too large to run: its "
			"padded input has %.0f elements, and the limit is %d",
			conv_room(&s), MAX_ELEMENTS);
	if (count_products(op, &s) > MAX_PRODUCTS)
		return sim_error(
			sim, op,
			"Common.Cin, Cout, Hout and Wout make a convolution too large to run: "
			"it has %.3g products, and the limit is %.3g",
			count_products(op, &s), MAX_PRODUCTS);
	return accept_weights(sim, op);
}

static int accept_pe(const struct sim *sim, const struct operation *op)
{
	size_t ndims = operation_reduces(op) ? DIM_HEIGHT : NDIMS;

	for (size_t dim = 0; dim < ndims; dim++)
		if (op->in[dim] != op->out[dim])
			return sim_error(sim, op,
					 "Common.%s=%" PRIu32 " with Common.%s=%" PRIu32
					 " is not modelled in the planar engine",
					 out_names[dim], op->out[dim], in_names[dim], op->in[dim]);
	return 0;
}

double sim_work(const struct operation *op)
{
	double work =
		TASK_WORK + ELEMENT_WORK * (double)(shape_count(op->in) + shape_count(op->out));

	if (op->kind == KIND_NE) {
		struct conv_shape s = ne_shape(op);

		work += count_products(op, &s);
	}
	return work;
}

int sim_accepts(const struct sim *sim, const struct operation *op)
{
	if (limits_check(sim, op) < 0)
		return -1;
	if (op->puzzle)
		return refuse_bits(sim, op, ref_of_field(op->puzzle, 0),
				   "its meaning is not known");
	if (accept_shape(sim, op, op->in, in_names) < 0 ||
	    accept_shape(sim, op, op->out, out_names) < 0)
		return -1;
	return op->kind == KIND_NE ? accept_ne(sim, op) : accept_pe(sim, op);
}
