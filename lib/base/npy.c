#include "base/npy.h"

#include "base/number.h"
#include "base/text.h"

#define MAGIC "\x93NUMPY"

enum {
	BATCH = 128, /* elements that are widened at a time */
	VERSION_OFF = 6,
	LENGTH_OFF = 8,
	DATA_ALIGN = 64,
};

bool npy_has_magic(struct span file)
{
	return span_starts_with(file, MAGIC);
}

/* The header is a Python dict. These take its tokens off the front of `s`. */
static bool take(struct span *s, const char *token)
{
	*s = span_trim(*s);
	if (!span_starts_with(*s, token))
		return false;
	*s = span_from(*s, strlen(token));
	return true;
}

static bool take_string(struct span *s, struct span *text)
{
	return take(s, "'") ? span_cut(s, '\'', text) : take(s, "\"") && span_cut(s, '"', text);
}

static bool take_extent(struct span *s, uint64_t *extent)
{
	size_t n = 0;

	*s = span_trim(*s);
	while (span_u8(*s, n) >= '0' && span_u8(*s, n) <= '9')
		n++;
	if (!parse_uint(span_clip(*s, 0, n), extent))
		return false;
	*s = span_from(*s, n);
	take(s, "L"); /* Python 2 */
	return true;
}

static bool take_shape(struct span *s, struct npy *a)
{
	if (!take(s, "("))
		return false;
	for (a->ndims = 0; !take(s, ")"); take(s, ","))
		if (a->ndims == NPY_MAX_DIMS || !take_extent(s, &a->shape[a->ndims++]))
			return false;
	return true;
}

static bool take_bool(struct span *s, bool *v)
{
	*v = take(s, "True");
	return *v || take(s, "False");
}

static bool parse_header(struct span s, struct npy *a, struct span *descr)
{
	bool has_descr = false, has_order = false, has_shape = false;
	struct span key;

	if (!take(&s, "{"))
		return false;
	for (; take_string(&s, &key) && take(&s, ":"); take(&s, ",")) {
		if (name_is("descr", key))
			has_descr = take_string(&s, descr);
		else if (name_is("fortran_order", key))
			has_order = take_bool(&s, &a->fortran_order);
		else if (name_is("shape", key))
			has_shape = take_shape(&s, a);
	}
	return has_descr && has_order && has_shape && take(&s, "}");
}

/* Such as "<f2". */
static bool parse_type(struct span descr, struct npy *a)
{
	int order = span_u8(descr, 0), kind = span_u8(descr, 1), size = span_u8(descr, 2) - '0';

	if (descr.len != 3 || !order || !strchr("<>|=", order) ||
	    (size != 1 && size != 2 && size != 4 && size != 8))
		return false;
	a->big_endian = order == '>';
	a->type = (struct npy_type){ (enum npy_kind)kind, (unsigned)size };
	return kind == NPY_INT || kind == NPY_UINT || kind == (size == 1 ? NPY_BOOL : NPY_FLOAT);
}

static int find_data(struct npy *a, struct span rest, struct loc at, struct diag *d)
{
	char shape[NPY_SHAPE_TEXT];
	uint64_t size = a->type.size;

	npy_shape_text(shape, a->shape, a->ndims);
	for (size_t i = 0; i < a->ndims; i++)
		if (__builtin_mul_overflow(size, a->shape[i], &size))
			return diag_error(d, at, "no file could hold an array of shape %s", shape);
	if (size > rest.len)
		return diag_error(d, at,
				  "the file is cut short: shape %s needs %" PRIu64
				  " bytes after the header, but there are %zu",
				  shape, size, rest.len);
	a->count = size / a->type.size;
	a->data = span_clip(rest, 0, size);
	return 0;
}

int npy_parse(struct npy *a, struct span file, const char *name, struct diag *d)
{
	unsigned version = span_u8(file, VERSION_OFF);
	uint64_t off = LENGTH_OFF + (version == 1 ? 2 : 4);
	uint64_t len = version == 1 ? span_u16(file, LENGTH_OFF) : span_u32(file, LENGTH_OFF);
	struct loc at = loc_file(name);
	struct span descr = { 0 };

	*a = (struct npy){ 0 };
	if (!npy_has_magic(file))
		return diag_error(d, at, "not a .npy file, as numpy.save() writes them");
	if (file.len > VERSION_OFF && (version < 1 || version > 3))
		return diag_error(d, at, "a .npy file of version %u; 1 to 3 are known", version);
	if (!span_holds(file, off, len))
		return diag_error(d, at, "the file is cut short inside its .npy header");
	if (!parse_header(span_clip(file, off, len), a, &descr))
		return diag_error(d, at,
				  "the .npy header does not describe a plain array of up to %d "
				  "dimensions",
				  NPY_MAX_DIMS);
	if (!parse_type(descr, a))
		return diag_error(d, at,
				  "elements of type '%.*s' cannot be read; use float16, float32, "
				  "float64, an integer type or bool",
				  SPAN_ARG(descr));
	return find_data(a, span_from(file, off + len), at, d);
}

static uint64_t fortran_index(const struct npy *a, uint64_t index)
{
	uint64_t found = 0;

	for (size_t i = a->ndims; i--; index /= a->shape[i])
		found = found * a->shape[i] + index % a->shape[i];
	return found;
}

void npy_copy(const struct npy *a, uint64_t first, size_t n, uint8_t *to)
{
	size_t size = a->type.size, run = a->fortran_order ? 1 : n;

	for (size_t i = 0; i < n; i += run)
		memcpy(to + i * size,
		       a->data.data +
			       (a->fortran_order ? fortran_index(a, first + i) : first) * size,
		       run * size);
	for (size_t i = 0; a->big_endian && i < n; i++, to += size) {
		for (size_t k = 0; k < size / 2; k++) {
			uint8_t byte = to[k];

			to[k] = to[size - 1 - k];
			to[size - 1 - k] = byte;
		}
	}
}

static inline double load_float(const uint8_t *p)
{
	uint32_t bits = load_le32(p);
	float f;

	memcpy(&f, &bits, sizeof(f));
	return f;
}

/* `p` has eight bytes, of which the element is the first. */
static double element_value(struct npy_type type, const uint8_t *p)
{
	unsigned spare = 64 - 8 * type.size;
	uint64_t bits = load_le32(p) | (uint64_t)load_le32(p + 4) << 32;
	double v;

	if (type.kind == NPY_INT)
		return (double)((int64_t)(bits << spare) >> spare);
	if (type.kind != NPY_FLOAT)
		return (double)(bits << spare >> spare);
	memcpy(&v, &bits, sizeof(v));
	return type.size == 8	? v
	       : type.size == 4 ? load_float(p)
				: float_from_bits((uint16_t)bits, 16);
}

/* Networks come as float32, and the compiler makes vectors of a loop over a whole batch of those.
 */
void npy_read(const struct npy *a, uint64_t first, size_t n, double *values)
{
	bool are_floats = a->type.kind == NPY_FLOAT && a->type.size == sizeof(float);
	uint8_t bytes[BATCH * sizeof(*values)];

	memset(bytes, 0, MIN(n * a->type.size + sizeof(*values), sizeof(bytes)));
	for (size_t done = 0; done < n; done += BATCH, values += BATCH) {
		size_t count = MIN(BATCH, n - done);

		npy_copy(a, first + done, count, bytes);
		if (are_floats && count == BATCH)
			for (size_t i = 0; i < BATCH; i++)
				values[i] = load_float(bytes + i * sizeof(float));
		else
			for (size_t i = 0; i < count; i++)
				values[i] = element_value(a->type, bytes + i * a->type.size);
	}
}

bool npy_shape_fits(const struct npy *a, const uint64_t *shape, size_t ndims)
{
	for (size_t i = 0, k = 0;; i++, k++) {
		while (i < a->ndims && a->shape[i] == 1)
			i++;
		while (k < ndims && shape[k] == 1)
			k++;
		if (i == a->ndims || k == ndims)
			return i == a->ndims && k == ndims;
		if (a->shape[i] != shape[k])
			return false;
	}
}

const char *npy_shape_text(char text[NPY_SHAPE_TEXT], const uint64_t *shape, size_t ndims)
{
	char *p = text;

	*p++ = '(';
	for (size_t i = 0; i < ndims; i++)
		p = put_uint(i ? stpcpy(p, ", ") : p, shape[i]);
	stpcpy(p, ndims == 1 ? ",)" : ")");
	return text;
}

void npy_write_header(struct out *o, struct npy_type type, const uint64_t *shape, size_t ndims)
{
	char text[NPY_SHAPE_TEXT], dict[NPY_SHAPE_TEXT + 64];
	size_t used = (size_t)snprintf(dict, sizeof(dict),
				       "{'descr': '%c%c%u', 'fortran_order': False, 'shape': %s, }",
				       type.size == 1 ? '|' : '<', (char)type.kind, type.size,
				       npy_shape_text(text, shape, ndims));
	size_t start = LENGTH_OFF + 2;
	size_t len = round_up(start + used + 1, DATA_ALIGN) - start;
	const uint8_t version_and_length[] = { 1, 0, (uint8_t)len, (uint8_t)(len >> 8) };

	out_str(o, MAGIC);
	out_bytes(o, version_and_length, sizeof(version_and_length));
	out_str(o, dict);
	out_spaces(o, len - used - 1);
	out_char(o, '\n');
}
