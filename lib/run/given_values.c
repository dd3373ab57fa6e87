#include "run/given_values.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

#define RAMP "ramp:"

bool path_is_npy(const char *path)
{
	return glob_matches("*.npy", path);
}

/* False unless all of `text` is numbers. */
static bool parse_numbers(struct given_values *g, struct span text, char separator, struct arena *a)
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

static int open_ramp(struct given_values *g, const char *text, const struct run_buffer *b,
		     struct arena *a)
{
	if (parse_numbers(g, span_of_string(text + strlen(RAMP)), ':', a) && g->nnumbers == 2 &&
	    isfinite(g->numbers[1] - g->numbers[0]))
		return 0;
	return diag_error(a->diag, LOC_NONE, "%s: '%s' is not ramp:FIRST:LAST, as in ramp:-8:8",
			  b->label, text);
}

static int open_random(struct given_values *g, const char *text, const struct run_buffer *b,
		       struct diag *d)
{
	g->kind = GIVEN_RANDOM;
	if (parse_uint(span_of_string(text + strlen(GIVEN_RANDOM_PREFIX)), &g->seed))
		return 0;
	return diag_error(d, LOC_NONE, "%s: '%s' is not random:SEED, as in random:1", b->label,
			  text);
}

static int open_list(struct given_values *g, const struct run_buffer *b, struct diag *d)
{
	g->kind = GIVEN_LIST;
	if (g->nnumbers > g->count)
		return diag_error(d, LOC_NONE, "%s has %" PRIu64 " elements, but %zu are given",
				  b->label, g->count, g->nnumbers);
	g->count = g->nnumbers;
	g->padded = true;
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

/* A task may see several of the model's axes as one, and so may a port if the model has more. */
static bool shape_suits(const struct npy *a, const struct run_buffer *b)
{
	struct axes axes = layout_axes(&b->layout);

	if (b->layout.flat)
		return a->count && a->count <= layout_count(&b->layout) &&
		       npy_shape_fits(a, &a->count, 1);
	return b->inferred || a->ndims > axes.n ? splits_axes(a, axes)
						: npy_shape_fits(a, axes.at, axes.n);
}

static int accept_tensor(struct given_values *g, const struct run_buffer *b, struct diag *d)
{
	char found[NPY_SHAPE_TEXT], wanted[NPY_SHAPE_TEXT];
	struct axes axes = layout_axes(g->layout);

	g->kind = GIVEN_TENSOR;
	if (g->npy.ndims && !shape_suits(&g->npy, b))
		return diag_error(
			d, loc_file(g->file.name), "the shape is %s, but %s has %s%s",
			npy_shape_text(found, g->npy.shape, g->npy.ndims), b->label,
			npy_shape_text(wanted, axes.at, axes.n),
			b->role == ROLE_WEIGHTS
				? "; it holds the cores' streams, and the assembler's .weights lays a kernel out in those"
				: "");
	if (g->npy.ndims)
		g->count = g->npy.count;
	return 0;
}

int given_open_tensor(struct given_values *g, const struct npy *a, const struct run_buffer *b,
		      struct diag *d)
{
	*g = (struct given_values){ .layout = &b->layout,
				    .count = layout_count(&b->layout),
				    .npy = *a };
	if (b->other_type)
		return diag_error(d, LOC_NONE, "%s is %s, so it takes only raw bytes", b->label,
				  b->other_type);
	return accept_tensor(g, b, d);
}

static int open_tensor(struct given_values *g, const struct run_buffer *b, struct diag *d)
{
	char found[NPY_SHAPE_TEXT], wanted[NPY_SHAPE_TEXT];
	struct axes axes = layout_axes(g->layout);

	if (npy_parse(&g->npy, g->file.bytes, g->file.name, d) < 0 || accept_tensor(g, b, d) < 0)
		return -1;
	if (g->npy.data.data + g->npy.data.len < g->file.bytes.data + g->file.bytes.len)
		return diag_error(
			d, loc_file(g->file.name),
			"more follows the array of shape %s, and %s takes one array, of shape %s",
			npy_shape_text(found, g->npy.shape, g->npy.ndims), b->label,
			npy_shape_text(wanted, axes.at, axes.n));
	return 0;
}

/* Those that lie wholly in the first `len` bytes, up to the first that does not. */
static uint64_t count_elements(const struct buffer_layout *l, uint64_t len)
{
	uint64_t n = 0, count = layout_count(l);

	if (len >= layout_end(l))
		return count;
	while (n < count && layout_offset(l, n) + format_size(l->format) <= len)
		n++;
	return n;
}

static int open_raw(struct given_values *g, const struct run_buffer *b, struct diag *d)
{
	struct loc at = loc_file(g->file.name);
	size_t len = g->file.bytes.len, size = b->memory.size;

	g->kind = GIVEN_RAW;
	g->count = count_elements(g->layout, len);
	if (!g->padded && raw_check(&g->file, b, d) < 0)
		return -1;
	if (len > size && !b->inferred)
		return diag_error(d, at, "%zu bytes do not fit %s, which has %zu", len, b->label,
				  size);
	if (len > size && !span_is_zero(span_from(g->file.bytes, size)))
		diag_remark(d, at, "no task reaches beyond the first %zu bytes of %s", size,
			    b->label);
	return 0;
}

static int open_file(struct given_values *g, const char *path, const struct run_buffer *b,
		     struct diag *d)
{
	g->padded = span_starts_with(span_of_string(path), GIVEN_RAW_PREFIX);
	if (g->padded)
		path += strlen(GIVEN_RAW_PREFIX);
	if (file_open(&g->file, path, loc_file(b->label), d) < 0)
		return -1;
	if (!g->padded && (npy_has_magic(g->file.bytes) || path_is_npy(path)))
		return open_tensor(g, b, d);
	return open_raw(g, b, d);
}

static int open_any(struct given_values *g, const char *text, const struct run_buffer *b,
		    struct arena *a)
{
	struct span all = span_of_string(text);

	*g = (struct given_values){ .layout = &b->layout, .count = layout_count(&b->layout) };
	if (span_starts_with(all, RAMP))
		return open_ramp(g, text, b, a);
	if (span_starts_with(all, GIVEN_RANDOM_PREFIX))
		return open_random(g, text, b, a->diag);
	if (parse_numbers(g, all, ',', a)) {
		if (path_is_file(text))
			diag_remark(a->diag, loc_file(b->label),
				    "'%s' is taken as a value; the file of that name is ./%s", text,
				    text);
		return strchr(text, ',') ? open_list(g, b, a->diag) : 0;
	}
	if (strchr(text, ',') && !path_exists(text) && !span_starts_with(all, GIVEN_RAW_PREFIX))
		return diag_error(a->diag, LOC_NONE,
				  "%s: '%s' is neither a file nor a list of numbers", b->label,
				  text);
	return open_file(g, text, b, a->diag);
}

int given_open(struct given_values *g, const char *text, const struct run_buffer *b,
	       struct arena *a)
{
	if (open_any(g, text, b, a) < 0)
		return -1;
	if (!b->other_type || g->kind == GIVEN_RAW || g->kind == GIVEN_RANDOM || !strcmp(text, "0"))
		return 0;
	return diag_error(
		a->diag, LOC_NONE,
		"%s is %s, to which no numbers are converted; give a file of its raw bytes, or 0",
		b->label, b->other_type);
}

void given_close(struct given_values *g)
{
	file_close(&g->file);
}

static double ramp_value(const struct given_values *g, uint64_t element)
{
	double first = g->numbers[0], last = g->numbers[g->nnumbers - 1], value;

	if (g->nnumbers == 1 || !element)
		return first;
	value = first + (last - first) * (double)element / (double)(g->count - 1);
	return format_is_float(g->layout->format) ? value : rint(value);
}

/* SplitMix64. Floats are eighths from -4 up to 4, whose sums and products are exact in fp16. */
static double random_value(const struct given_values *g, uint64_t element)
{
	uint64_t z = g->seed + (element + 1) * UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	if (format_is_float(g->layout->format))
		return (double)(z >> 58) / 8 - 4;
	return element_value(g->layout->format, (uint32_t)(z >> 56));
}

static double raw_value(const struct given_values *g, uint64_t element)
{
	uint64_t off = layout_offset(g->layout, element);
	uint8_t bytes[sizeof(uint32_t)];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = span_u8(g->file.bytes, off + i);
	return element_value(g->layout->format, element_load(g->layout->format, bytes));
}

double given_value(const struct given_values *g, uint64_t element)
{
	switch (g->kind) {
	case GIVEN_RAMP:
		return ramp_value(g, element);
	case GIVEN_RANDOM:
		return random_value(g, element);
	case GIVEN_LIST:
		return g->numbers[element];
	case GIVEN_TENSOR:
		return npy_get(&g->npy, g->npy.ndims ? element : 0);
	default:
		return raw_value(g, element);
	}
}
