/* A convolution's numbers, and the form in which they are stored. */
#include "lower/expand/private.h"

#include <math.h>

#include "base/number.h"

static size_t weights_of_output(const struct conv_filter *f)
{
	return (size_t)f->shape[1] * f->shape[2] * f->shape[3] * f->phases * f->phases;
}

struct conv_filter filter_new(struct expander *e, const uint32_t shape[static NAXES],
			      uint16_t *bits)
{
	struct conv_filter f = { .phases = 1, .encoding.format = FORMAT_FP16, .scale = 1 };

	memcpy(f.shape, shape, sizeof(f.shape));
	f.arrays.parts[PART_KERNEL] = bits ? bits : expand_numbers(e, axes_count(shape));
	return f;
}

/* Nothing here writes to an array that it has not made. */
static uint16_t *borrow(struct expander *e, const struct layer_array *array, const char *name)
{
	union {
		const uint16_t *given;
		uint16_t *borrowed;
	} bits = { array->bits };

	if (array->shape[0] && !array->bits)
		expand_error(e, "the %s has a shape, but no numbers", name);
	return bits.borrowed;
}

static bool are_all(const uint16_t *bits, size_t n, uint16_t value)
{
	while (n && bits[n - 1] == value)
		n--;
	return !n;
}

/* Gives the number of values that it has to hold, which may be more than there is room for. */
static size_t find_palette(const struct conv_filter *f, unsigned bits, bool binary,
			   uint16_t *palette)
{
	struct weights_layout l = { .groups = 1,
				    .outputs = f->shape[0],
				    .inputs = f->shape[1],
				    .height = f->shape[2],
				    .width = f->shape[3],
				    .phases_y = f->phases,
				    .phases_x = f->phases,
				    .palette_bits = bits,
				    .format = f->encoding.format,
				    .binary = binary };

	return weights_find_palette(&l, f->arrays.parts[PART_KERNEL], palette);
}

static void check_palette(struct expander *e, const struct conv_filter *f)
{
	unsigned bits = MIN(f->encoding.palette_bits, MAX_PALETTE_BITS), needed = bits;
	uint16_t palette[1 << MAX_PALETTE_BITS];
	size_t n = find_palette(f, bits, false, palette);

	while (n > (size_t)1 << needed)
		needed++;
	if (needed > MAX_PALETTE_BITS)
		expand_error(e, "the kernel has %zu different values, and a palette at most %d", n,
			     1 << MAX_PALETTE_BITS);
	else if (needed > bits)
		expand_error(e, "the kernel has %zu different values; palette=%u would fit", n,
			     needed);
}

struct conv_filter filter_of_layer(struct expander *e, const struct layer *l)
{
	struct conv_filter f = filter_new(e, l->kernel.shape, borrow(e, &l->kernel, "kernel"));
	uint16_t **parts = f.arrays.parts;

	parts[PART_BIAS] = borrow(e, &l->bias, "bias");
	parts[PART_SCALE] = borrow(e, &l->scale, "scale");
	parts[PART_ZERO_POINT] = borrow(e, &l->zero_point, "zero_point");
	f.encoding = (struct kernel_encoding){ l->kernel.format, .sparse = l->sparse,
					       .palette_bits = l->palette_bits };
	if (e->failed)
		return f;
	f.is_given = true;
	if (l->palette_bits)
		check_palette(e, &f);
	if (parts[PART_ZERO_POINT] && are_all(parts[PART_ZERO_POINT], f.shape[0], 0))
		parts[PART_ZERO_POINT] = NULL;
	if (parts[PART_SCALE] && are_all(parts[PART_SCALE], f.shape[0], parts[PART_SCALE][0])) {
		f.scale = weights_value(FORMAT_FP16, parts[PART_SCALE][0]);
		parts[PART_SCALE] = NULL;
	}
	return f;
}

void filter_dilate(struct expander *e, struct conv_filter *f, uint32_t down, uint32_t across)
{
	const uint16_t *from = f->arrays.parts[PART_KERNEL],
		       *zeros = f->arrays.parts[PART_ZERO_POINT];
	uint32_t height = (f->shape[2] - 1) * down + 1, width = (f->shape[3] - 1) * across + 1;
	uint64_t planes = (uint64_t)f->shape[0] * f->shape[1];
	uint16_t *to = expand_numbers(e, planes * height * width);

	f->arrays.parts[PART_KERNEL] = to;
	f->shape[2] = height;
	f->shape[3] = width;
	for (size_t plane = 0; to && plane < planes; plane++) {
		uint16_t zero = zeros ? zeros[plane / f->shape[1]] : 0;

		for (uint32_t y = 0; y < height; y++)
			for (uint32_t x = 0; x < width; x++)
				*to++ = y % down || x % across ? zero : *from++;
	}
}

/*
 * Sums of integers would soon leave the accumulator's range, so the scale goes into the weights. Of
 * one that all outputs share, only its power of two does, which keeps them exact.
 */
void filter_to_fp16(struct expander *e, struct conv_filter *f)
{
	uint16_t *const *parts = f->arrays.parts;
	enum format format = f->encoding.format;
	size_t n = weights_of_output(f);
	double shared = format != FORMAT_FP16 && isnormal(f->scale) && fabs(f->scale) < 1
				? ldexp(1, ilogb(f->scale))
				: 1;
	struct weight_arrays made = { 0 };

	if (format == FORMAT_FP16 && !parts[PART_SCALE] && !parts[PART_ZERO_POINT])
		return;
	made.parts[PART_KERNEL] = expand_numbers(e, f->shape[0] * n);
	made.parts[PART_BIAS] = parts[PART_BIAS] ? expand_numbers(e, f->shape[0]) : NULL;
	for (size_t o = 0; o < f->shape[0] && !e->failed; o++) {
		double scale = parts[PART_SCALE] ? weights_value(FORMAT_FP16, parts[PART_SCALE][o])
						 : shared;
		double zero = parts[PART_ZERO_POINT]
				      ? weights_value(format, parts[PART_ZERO_POINT][o])
				      : 0;

		for (size_t i = o * n; i < (o + 1) * n; i++)
			made.parts[PART_KERNEL][i] = (uint16_t)float_to_bits(
				(weights_value(format, parts[PART_KERNEL][i]) - zero) * scale, 16);
		if (parts[PART_BIAS])
			made.parts[PART_BIAS][o] = (uint16_t)float_to_bits(
				weights_value(FORMAT_FP16, parts[PART_BIAS][o]) * scale, 16);
	}
	f->arrays = made;
	f->scale /= shared;
	f->encoding.format = FORMAT_FP16;
}

/* The least that the generation has, from the number that was asked for; 0 if none will do. */
static unsigned choose_palette(struct expander *e, struct conv_filter *f)
{
	bool sparse = f->encoding.sparse;
	uint16_t *palette = expand_numbers(e, 1 << MAX_PALETTE_BITS);

	f->arrays.parts[PART_PALETTE] = palette;
	if (palette && sparse && e->figures->binary_kernels &&
	    find_palette(f, 1, true, palette) <= 1)
		return 1;
	for (unsigned bits = f->encoding.palette_bits;
	     palette && !sparse && bits <= MAX_PALETTE_BITS; bits++)
		if (e->figures->palette_widths >> bits & 1 &&
		    find_palette(f, bits, false, palette) <= (size_t)1 << bits)
			return bits;
	f->arrays.parts[PART_PALETTE] = NULL;
	return 0;
}

static void remark_on_storage(struct expander *e, const struct kernel_encoding *k)
{
	const struct layer *l = e->layer;
	char palette[32] = "";

	if (e->failed || e->storage_remarked ||
	    (k->format == l->kernel.format && k->sparse >= l->sparse &&
	     (k->palette_bits == l->palette_bits || !l->palette_bits)))
		return;
	if (k->palette)
		(void)snprintf(palette, sizeof(palette), " with palette=%u", k->palette_bits);
	diag_remark(
		e->arena->diag, l->at,
		"%s is not known to take such a kernel in that form, so it is stored as %s %s%s",
		e->target->gen->name, k->sparse ? "sparse" : "dense", format_name(k->format),
		palette);
	e->storage_remarked = true;
}

/* As a dense kernel, with its scales and zero points. */
static bool takes_numbers(const struct expander *e, const struct conv_filter *f)
{
	const struct kernel_encoding *k = &f->encoding;
	bool has_zeros = f->arrays.parts[PART_ZERO_POINT];

	if (e->figures->integer_kernels)
		return k->format != FORMAT_FP16 || !has_zeros;
	return e->figures->uint8_kernels && k->format == FORMAT_UINT8 && !has_zeros &&
	       !f->arrays.parts[PART_SCALE] && !k->palette_bits;
}

void filter_choose_storage(struct expander *e, struct conv_filter *f, bool strided)
{
	struct kernel_encoding *k = &f->encoding;
	bool takes = takes_numbers(e, f);

	k->sparse = strided || (k->sparse && !(takes && k->format != FORMAT_FP16));
	if (k->sparse || !takes)
		filter_to_fp16(e, f);
	if (k->palette_bits)
		k->palette_bits = choose_palette(e, f);
	k->palette = k->palette_bits;
	k->sparse_binary = k->palette && k->sparse;
	k->biases = f->arrays.parts[PART_BIAS];
	k->scales = f->arrays.parts[PART_SCALE];
	k->zero_points = f->arrays.parts[PART_ZERO_POINT];
	if (f->is_given)
		remark_on_storage(e, k);
}

void arrays_skip(struct weight_arrays *arrays, size_t outputs, size_t weights)
{
	for (size_t part = PART_KERNEL; part <= PART_ZERO_POINT; part++)
		if (arrays->parts[part])
			arrays->parts[part] += part == PART_KERNEL ? outputs * weights : outputs;
}
