#include "text/parse/arrays.h"

#include <math.h>

#include "base/huge_pages.h"
#include "model/element.h"

static const char *const shape_meanings[NPARTS] = {
	[PART_KERNEL] = "NumGroups * Cout (* Oy * Ox), Cin (UnicastCin if depthwise), Kh and Kw",
	[PART_BIAS] = "NumGroups * Cout",
	[PART_SCALE] = "NumGroups * Cout",
	[PART_ZERO_POINT] = "NumGroups * Cout",
	[PART_PALETTE] = "2 to the power of NE.PalettizedBits",
	[PART_TABLE] = "4 limits, 33 knots, 2 lines, the resolution and the mode",
};

static bool scan_named_array(struct parser *p, struct given_array *given)
{
	const struct named_array *named = NULL;
	struct scanner ahead = p->in;
	struct out name = { 0 };

	if (scan_string(&ahead, &name, NULL) == 0)
		named = table_get(&p->named_arrays, hash_bytes(0, out_span(&name)));
	out_release(&name);
	if (!named)
		return false;
	p->in = ahead;
	p->budget.spent += named->array.data.len;
	given->path = named->name;
	given->array = &named->array;
	return true;
}

int parse_array(struct parser *p, struct given_array *given)
{
	struct file file;

	*given = (struct given_array){ .at = parser_lasting_place(p), .is_given = true };
	if (scan_peek(&p->in) == '{')
		return parse_listed_data(p, &given->data);
	if (scan_peek(&p->in) != '"')
		return expected(p, "a .npy file's name in double quotes, or numbers in { }");
	if (scan_named_array(p, given))
		return 0;
	if (parse_file_name(p, &file) < 0)
		return -1;
	given->path = file.name;
	file_close(&file);
	return 0;
}

/* NPARTS if none is next. */
static enum weights_part scan_part(struct scanner *s)
{
	enum weights_part part = 0;

	while (part < NPARTS && !scan_option(s, weights_part_names[part]))
		part++;
	return part;
}

bool kernel_part_is_next(const struct parser *p)
{
	struct scanner ahead = p->in;

	return scan_part(&ahead) != NPARTS;
}

static int parse_arrays(struct parser *p, struct kernel_request *request)
{
	while (!scan_statement_ends(&p->in)) {
		enum weights_part part = scan_part(&p->in);

		if (part == NPARTS)
			return expected(p,
					"kernel=, bias=, scale=, zero_point=, palette= or table=");
		if (parse_array(p, &request->parts[part]) < 0)
			return -1;
	}
	return 0;
}

/* [kernel=ARRAY] [bias=ARRAY] [scale=ARRAY] [zero_point=ARRAY] [palette=ARRAY] [table=ARRAY] */
int parse_task_weights(struct parser *p)
{
	struct kernel_request *request = p->open.kernel;

	if (!request && !(request = ARENA_NEW(p->arena, struct kernel_request)))
		return -1;
	request->at = parser_lasting_place(p);
	p->open.kernel = parse_arrays(p, request) < 0 ? NULL : request;
	return p->open.kernel ? 0 : -1;
}

const struct element_type *array_type(enum format format)
{
	return format == FORMAT_FP16 ? DATA_FP16 : format == FORMAT_INT8 ? DATA_INT8 : DATA_UINT8;
}

uint16_t *array_of_bytes(struct span bytes, const struct part_shape *need, struct arena *a)
{
	uint16_t *numbers = huge_pages_alloc(a, need->count * sizeof(*numbers));

	if (numbers && need->format == FORMAT_FP16)
		memcpy(numbers, bytes.data, need->count * sizeof(*numbers));
	else if (numbers)
		for (size_t i = 0; i < need->count; i++)
			numbers[i] = bytes.data[i];
	return numbers;
}

/* Extents of 1 at the end make no difference. */
static bool has_shape(const struct npy *a, const struct part_shape *need)
{
	for (size_t i = 0; i < MAX(a->ndims, need->ndims); i++)
		if ((i < a->ndims ? a->shape[i] : 1) != (i < need->ndims ? need->extents[i] : 1))
			return false;
	return true;
}

static int report_shape(const struct given_array *given, const struct part_shape *need,
			const struct npy *a, struct diag *d)
{
	char found[NPY_SHAPE_TEXT], wanted[NPY_SHAPE_TEXT];

	return diag_error(d, given->at, "%s has the shape %s, but the task's %s has %s: that is %s",
			  given->path, npy_shape_text(found, a->shape, a->ndims),
			  weights_part_names[need->part],
			  npy_shape_text(wanted, need->extents, need->ndims),
			  shape_meanings[need->part]);
}

int array_open(const struct given_array *given, struct file *file, struct npy *a, struct diag *d)
{
	*file = (struct file){ 0 };
	if (given->array) {
		*a = *given->array;
		return 0;
	}
	return file_open(file, given->path, given->at, d) < 0
		       ? -1
		       : npy_parse(a, file->bytes, given->path, d);
}

static int convert_file(const struct given_array *given, enum format format,
			const struct part_shape *need, struct out *o, struct diag *d)
{
	struct file file;
	struct npy a;
	int status = array_open(given, &file, &a, d);

	if (status == 0 && need && !has_shape(&a, need))
		status = report_shape(given, need, &a, d);
	if (status == 0)
		status = elements_from_npy(&a, array_type(format), given->path, need != NULL, o,
					   given->at, d);
	file_close(&file);
	return status;
}

static int convert_block(const struct given_array *given, enum format format, struct out *o,
			 struct diag *d)
{
	const struct listed_data *data = &given->data;
	const struct extent *raw = data->raw, *end = raw ? raw + data->nraw : NULL;

	if (format == FORMAT_FP16) {
		out_bytes(o, data->bytes.data, data->bytes.len);
		return 0;
	}
	for (size_t at = 0; at < data->bytes.len;) {
		double value = float_from_bits(span_u16(data->bytes, at), 16);
		uint16_t stored;

		if (raw != end && raw->file_off == at) {
			out_bytes(o, data->bytes.data + at, raw->size);
			at += raw++->size;
		} else if (weights_bits_of_value(format, value, &stored)) {
			out_char(o, (char)stored);
			at += 2;
		} else {
			return diag_error(d, given->at,
					  "element %zu of this block is %g, which %s cannot hold",
					  o->len, value, array_type(format)->name);
		}
	}
	return 0;
}

int array_convert(const struct given_array *given, enum format format,
		  const struct part_shape *need, struct out *o, struct diag *d)
{
	if ((given->path ? convert_file(given, format, need, o, d)
			 : convert_block(given, format, o, d)) < 0)
		return -1;
	return o->error ? diag_no_memory(d) : 0;
}

/* The bits of a small integer never spell a whole fp16 number, so either may stand for it. */
void make_table_integers(uint16_t table[static TABLE_HALFWORDS])
{
	for (size_t i = TABLE_HALFWORDS - TABLE_INTEGERS; i < TABLE_HALFWORDS; i++) {
		double value = float_from_bits(table[i], 16);

		if (value != 0 && value == floor(value) && fabs(value) <= INT16_MAX)
			table[i] = (uint16_t)(int)value;
	}
}

uint16_t *array_load(const struct given_array *given, const struct part_shape *need,
		     struct arena *a)
{
	unsigned size = format_size(need->format);
	char shape[NPY_SHAPE_TEXT];
	uint16_t *numbers = NULL;
	struct out o = { 0 };

	if (array_convert(given, need->format, need, &o, a->diag) < 0)
		goto out;
	if (o.len == need->count * size)
		numbers = array_of_bytes(out_span(&o), need, a);
	else
		diag_error(
			a->diag, given->at,
			"this block has %zu %s, but the task's %s is %zu %s numbers, of the shape %s: "
			"that is %s",
			o.len % size ? o.len : o.len / size, o.len % size ? "bytes" : "numbers",
			weights_part_names[need->part], need->count, array_type(need->format)->name,
			npy_shape_text(shape, need->extents, need->ndims),
			shape_meanings[need->part]);
	if (numbers && need->part == PART_TABLE)
		make_table_integers(numbers);
out:
	out_release(&o);
	return numbers;
}
