#include "bind/given.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"

#define RAMP "ramp:"

bool parse_element(struct span text, enum format f, double *value)
{
	char digits[4 * NUMBER_MAX] = "", *end;
	uint64_t bits;

	text = span_trim(text);
	if (span_find(text, "x") || span_find(text, "X")) {
		if (!parse_uint(text, &bits) || bits >> 8 * format_size(f))
			return false;
		*value = element_value(f, (uint16_t)bits);
		return true;
	}
	if (!text.len || text.len >= sizeof(digits))
		return false;
	memcpy(digits, text.data, text.len);
	*value = strtod(digits, &end);
	return !*end;
}

bool path_is_npy(const char *path)
{
	return glob_matches("*.npy", path);
}

/* False unless all of `text` is numbers. */
static bool parse_numbers(struct given *g, struct span text, char separator, struct arena *a)
{
	do {
		double *number = ARENA_PUSH(a, g->numbers, g->nnumbers);
		struct span item;

		span_cut(&text, separator, &item);
		if (!number || !parse_element(item, g->layout->format, number))
			return false;
	} while (text.len);
	return true;
}

static int open_ramp(struct given *g, const char *text, const struct binding *b, struct arena *a)
{
	if (parse_numbers(g, span_of_string(text + strlen(RAMP)), ':', a) && g->nnumbers == 2 &&
	    isfinite(g->numbers[1] - g->numbers[0]))
		return 0;
	return diag_error(a->diag, LOC_NONE, "%s: '%s' is not ramp:FIRST:LAST, as in ramp:-8:8",
			  b->label, text);
}

static int open_random(struct given *g, const char *text, const struct binding *b, struct diag *d)
{
	g->kind = GIVEN_RANDOM;
	if (parse_uint(span_of_string(text + strlen(GIVEN_RANDOM_PREFIX)), &g->seed))
		return 0;
	return diag_error(d, LOC_NONE, "%s: '%s' is not random:SEED, as in random:1", b->label,
			  text);
}

static int open_list(struct given *g, const struct binding *b, struct diag *d)
{
	g->kind = GIVEN_LIST;
	if (g->nnumbers > g->count)
		return diag_error(d, LOC_NONE, "%s has %" PRIu64 " elements, but %zu are given",
				  b->label, g->count, g->nnumbers);
	g->count = g->nnumbers;
	return 0;
}

/* Whether each of `axes` is the product of neighbouring extents of the array. */
static bool splits_axes(const struct npy *a, struct axes axes)
{
	uint64_t product = 1, wanted = 1;
	size_t dim = 0;

	for (size_t i = 0; i < axes.n && product == wanted; i++)
		for (wanted *= axes.at[i]; product < wanted && dim < a->ndims;)
			product *= a->shape[dim++];
	return product == wanted && a->count == wanted;
}

/* A task may see several of the model's axes as one, and only a container says what they were. */
static bool shape_suits(const struct npy *a, const struct binding *b)
{
	struct axes axes = layout_axes(&b->layout);

	if (b->layout.flat)
		return a->count <= layout_count(&b->layout);
	return b->inferred ? splits_axes(a, axes) : npy_shape_fits(a, axes.at, axes.n);
}

static int open_tensor(struct given *g, const struct binding *b, struct diag *d)
{
	char found[NPY_SHAPE_TEXT], wanted[NPY_SHAPE_TEXT];
	struct axes axes = layout_axes(g->layout);

	g->kind = GIVEN_TENSOR;
	if (npy_parse(&g->npy, g->file.bytes, g->file.name, d) < 0)
		return -1;
	if (!shape_suits(&g->npy, b))
		return diag_error(d, loc_file(g->file.name), "the shape is %s, but %s has %s",
				  npy_shape_text(found, g->npy.shape, g->npy.ndims), b->label,
				  npy_shape_text(wanted, axes.at, axes.n));
	g->count = g->npy.count;
	return 0;
}

static int open_raw(struct given *g, const struct binding *b, struct diag *d)
{
	static const char *const unlikely[] = { "*.npz", "*.txt", "*.csv", "*.json" };
	struct loc at = loc_file(g->file.name);
	size_t len = g->file.bytes.len, size = b->memory.size;

	g->kind = GIVEN_RAW;
	for (size_t i = 0; i < ARRAY_LEN(unlikely); i++)
		if (glob_matches(unlikely[i], g->file.name))
			diag_remark(d, at,
				    "taken as raw bytes; only a .npy file is read as numbers");
	if (len > size && !b->inferred)
		return diag_error(d, at, "%zu bytes do not fit %s, which has %zu", len, b->label,
				  size);
	if (len > size && !span_is_zero(span_from(g->file.bytes, size)))
		diag_remark(d, at, "no task reaches beyond the first %zu bytes of %s", size,
			    b->label);
	return 0;
}

int given_open(struct given *g, const char *text, const struct binding *b, struct arena *a)
{
	struct span all = span_of_string(text);

	*g = (struct given){ .layout = &b->layout, .count = layout_count(&b->layout) };
	if (span_starts_with(all, RAMP))
		return open_ramp(g, text, b, a);
	if (span_starts_with(all, GIVEN_RANDOM_PREFIX))
		return open_random(g, text, b, a->diag);
	if (parse_numbers(g, all, ',', a))
		return strchr(text, ',') ? open_list(g, b, a->diag) : 0;
	if (strchr(text, ',') && !path_exists(text))
		return diag_error(a->diag, LOC_NONE,
				  "%s: '%s' is neither a file nor a list of numbers", b->label,
				  text);
	if (file_open(&g->file, text, loc_file(b->label), a->diag) < 0)
		return -1;
	if (npy_has_magic(g->file.bytes) || path_is_npy(text))
		return open_tensor(g, b, a->diag);
	return open_raw(g, b, a->diag);
}

void given_close(struct given *g)
{
	file_close(&g->file);
}

static double ramp_value(const struct given *g, uint64_t element)
{
	double first = g->numbers[0], last = g->numbers[g->nnumbers - 1], value;

	if (g->nnumbers == 1 || !element)
		return first;
	value = first + (last - first) * (double)element / (double)(g->count - 1);
	return g->layout->format == FORMAT_FP16 ? value : rint(value);
}

/* SplitMix64. Floats are eighths from -4 up to 4, whose sums and products are exact in fp16. */
static double random_value(const struct given *g, uint64_t element)
{
	uint64_t z = g->seed + (element + 1) * UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	if (g->layout->format == FORMAT_FP16)
		return (double)(z >> 58) / 8 - 4;
	return element_value(g->layout->format, (uint16_t)(z >> 56));
}

static double raw_value(const struct given *g, uint64_t element)
{
	uint64_t off = layout_offset(g->layout, element);
	const uint8_t bytes[] = { span_u8(g->file.bytes, off), span_u8(g->file.bytes, off + 1) };

	return element_value(g->layout->format, element_load(g->layout->format, bytes));
}

double given_value(const struct given *g, uint64_t element)
{
	switch (g->kind) {
	case GIVEN_RAMP:
		return ramp_value(g, element);
	case GIVEN_RANDOM:
		return random_value(g, element);
	case GIVEN_LIST:
		return g->numbers[element];
	case GIVEN_TENSOR:
		return npy_get(&g->npy, element);
	default:
		return raw_value(g, element);
	}
}
