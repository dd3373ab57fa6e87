#include "text/parse/elements.h"

#include <math.h>

#include "base/number.h"

enum {
	BATCH = 512,
	FP16_STEPS = 1 << 10, /* from one power of two to the next */
};

const struct element_type element_types[NELEMENT_TYPES] = {
	{ "fp16", TYPE_FP16, 16 },   { "fp32", TYPE_FP32, 32 },	  { "uint8", TYPE_UINT, 8 },
	{ "int8", TYPE_INT, 8 },     { "uint16", TYPE_UINT, 16 }, { "int16", TYPE_INT, 16 },
	{ "uint32", TYPE_UINT, 32 }, { "int32", TYPE_INT, 32 },
};

struct field field_of_type(const struct element_type *type)
{
	static const struct reg holder = { .full_name = "data", .count = 1 };

	return (struct field){ .item.name = type->name,
			       .reg = &holder,
			       .mask = bits_mask(0, type->width),
			       .width = type->width,
			       .type = type->type };
}

/* What became of the values so far, by their double_magnitude(). */
struct conversion {
	int32_t largest, largest_lost;
	uint64_t nlost; /* that were rounded to 0 */
};

static double of_magnitude(int32_t magnitude)
{
	uint64_t bits = (uint64_t)magnitude << 32;
	double v;

	memcpy(&v, &bits, sizeof(v));
	return v;
}

/*
 * Floats are rounded, and keep their infinities and NaNs. It gives how many fit before one that
 * does not. Zeros follow the `n` values, and the compiler makes vectors of loops over a whole
 * batch.
 */
static size_t convert_floats(const double values[static BATCH], size_t n, unsigned width,
			     uint8_t *to, struct conversion *c)
{
	double overflows = width == 16 ? 0x1.ffep15 : 0x1.ffffffp127;
	int32_t vanishes = double_magnitude(width == 16 ? 0x1p-25 : 0x1p-150);
	int32_t largest = c->largest, largest_lost = c->largest_lost, nlost = 0;
	uint16_t halves[BATCH];

	for (size_t i = 0; i < BATCH; i++) {
		int32_t magnitude = double_magnitude(values[i]);
		int32_t finite = magnitude & -(magnitude < double_magnitude(INFINITY));
		int32_t lost = magnitude & -(magnitude <= vanishes);

		largest = MAX(largest, finite);
		largest_lost = MAX(largest_lost, lost);
		nlost += lost != 0;
		halves[i] = (uint16_t)fp16_from_double(values[i]);
	}
	*c = (struct conversion){ largest, largest_lost, c->nlost + (uint64_t)nlost };
	for (size_t i = 0; largest >= double_magnitude(overflows) && i < n; i++)
		if (isfinite(values[i]) && fabs(values[i]) >= overflows)
			return i;
	if (width == 16)
		memcpy(to, halves, n * sizeof(*halves));
	for (size_t i = 0; width == 32 && i < n; i++)
		store_le32(to + 4 * i, float_to_bits(values[i], width));
	return n;
}

static size_t convert_integers(const double *values, size_t n, const struct element_type *type,
			       uint8_t *to)
{
	double range = (double)(UINT64_C(1) << type->width);
	double least = type->type == TYPE_INT ? -range / 2 : 0;

	for (size_t i = 0; i < n; i++, to += type->width / 8) {
		if (!(values[i] >= least && values[i] < least + range) ||
		    values[i] != floor(values[i]))
			return i;
		store_le32(to, (uint32_t)(int64_t)values[i]);
	}
	return n;
}

/* Trained weights have a few that round to 0, which is no loss beside much larger ones. */
int elements_from_npy(const struct npy *a, const struct element_type *type, const char *name,
		      bool remarks, struct out *o, struct loc at, struct diag *d)
{
	enum npy_kind kind = type->type == TYPE_INT    ? NPY_INT
			     : type->type == TYPE_UINT ? NPY_UINT
						       : NPY_FLOAT;
	size_t size = type->width / 8;
	uint8_t *to = (uint8_t *)out_room(o, a->count * size + sizeof(uint32_t));
	bool is_alike = a->type.kind == kind && a->type.size == size;
	struct conversion c = { 0 };
	double values[BATCH];

	if (!to)
		return diag_no_memory(d);
	if (is_alike)
		npy_copy(a, 0, a->count, to);
	for (uint64_t i = 0; !is_alike && i < a->count; i += BATCH) {
		size_t n = MIN(BATCH, a->count - i), done;

		npy_read(a, i, n, values);
		memset(values + n, 0, (BATCH - n) * sizeof(*values));
		done = kind == NPY_FLOAT ? convert_floats(values, n, type->width, to + i * size, &c)
					 : convert_integers(values, n, type, to + i * size);
		if (done < n)
			return diag_error(d, at,
					  "element %" PRIu64 " of %s is %g, which %s cannot hold",
					  i + done, name, values[done], type->name);
	}
	out_commit(o, (char *)to + a->count * size);
	if (of_magnitude(c.largest_lost) > of_magnitude(c.largest) / FP16_STEPS)
		return diag_error(d, at,
				  "the values of %s are too small for %s: the largest is %g, and "
				  "%" PRIu64 " would become 0",
				  name, type->name, of_magnitude(c.largest), c.nlost);
	if (c.nlost && remarks)
		diag_remark(d, at, "%s rounds %" PRIu64 " of the %" PRIu64 " values of %s to 0",
			    type->name, c.nlost, a->count, name);
	return 0;
}
