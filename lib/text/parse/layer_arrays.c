/* The arrays in a layer's statement: kernels, constants, tables, and samples to fit a table to. */
#include "text/parse/layers.h"

#include "lower/table.h"
#include "model/element.h"

#define array_error(s, w, ...) diag_error((s)->p->diag, (w)->given.at, __VA_ARGS__)

static int take_file_shape(struct parser *p, struct written_array *w)
{
	struct file file;
	struct npy a;
	int status = array_open(&w->given, &file, &a, p->diag);

	file_close(&file);
	if (status < 0)
		return -1;
	if (a.type.kind != NPY_FLOAT && a.type.size == 1 && a.type.kind != NPY_BOOL)
		w->format = a.type.kind == NPY_INT ? FORMAT_INT8 : FORMAT_UINT8;
	if (w->has_shape)
		return 0;
	if (a.ndims > NAXES || !a.count || a.count > MAX_TENSOR_ELEMENTS) {
		char shape[NPY_SHAPE_TEXT];

		return diag_error(
			p->diag, w->given.at,
			"%s has the shape %s, and a layer takes up to four axes, with 1 to %d elements",
			w->given.path, npy_shape_text(shape, a.shape, a.ndims),
			MAX_TENSOR_ELEMENTS);
	}
	w->has_shape = true;
	w->ndims = a.ndims;
	for (size_t i = 0; i < a.ndims; i++)
		w->shape[i] = (uint32_t)a.shape[i];
	return 0;
}

static int parse_array_shape(struct parser *p, struct written_array *w)
{
	struct loc at = scan_here(&p->in);
	int64_t list[NAXES];
	int n = parse_list(p, "an extent", 1, MAX_TENSOR_ELEMENTS, list);

	if (n < 0)
		return -1;
	w->has_shape = true;
	for (w->ndims = 0; w->ndims < (size_t)n; w->ndims++)
		w->shape[w->ndims] = (uint32_t)list[w->ndims];
	if (scan_peek(&p->in) == '{' || scan_peek(&p->in) == '"')
		return 0;
	return diag_error(
		p->diag, at,
		"this is a shape without its numbers; give them as \"FILE.npy\", or in { } after the shape");
}

int parse_written_array(struct parser *p, struct written_array *w, bool may_be_number)
{
	int first = scan_peek(&p->in);

	*w = (struct written_array){ .shape = { 1, 1, 1, 1 }, .format = FORMAT_FP16 };
	if (may_be_number && first != '[' && first != '{' && first != '"') {
		w->given = (struct given_array){ .at = scan_here(&p->in), .is_given = true };
		w->is_number = true;
		return parse_real(p, &w->number);
	}
	if ((first == '[' && parse_array_shape(p, w) < 0) || parse_array(p, &w->given) < 0)
		return -1;
	return w->given.path ? take_file_shape(p, w) : 0;
}

/* An array that was written without a shape gets one axis. */
static uint16_t *load(struct layer_statement *s, struct written_array *w, enum format format)
{
	struct part_shape got = { .format = format };
	unsigned size = format_size(format);
	uint16_t *bits = NULL;
	struct out o = { 0 };

	if (array_convert(&w->given, format, NULL, &o, s->p->diag) < 0)
		goto out;
	got.count = o.len / size;
	if (!w->has_shape) {
		w->shape[0] = (uint32_t)MIN(got.count, MAX_TENSOR_ELEMENTS);
		w->ndims = 1;
	}
	if (!got.count || o.len % size)
		array_error(s, w, "this array has %zu bytes, which are not one or more %s numbers",
			    o.len, element_type(format));
	else if (got.count != axes_count(w->shape))
		array_error(s, w, "this array has %zu numbers, but its shape needs %" PRIu64,
			    got.count, axes_count(w->shape));
	else if (parser_spend(s->p, o.len / 2) == 0)
		bits = array_of_bytes(out_span(&o), &got, s->p->layers->arena);
out:
	out_release(&o);
	return bits;
}

struct layer_tensor *parse_constant(struct layer_statement *s)
{
	struct layer_tensor t = { .origin = TENSOR_ARRAY, .format = FORMAT_FP16 };
	struct layer_tensor *added;
	struct written_array w;
	const uint16_t *bits;

	if (parse_written_array(s->p, &w, false) < 0 || !(bits = load(s, &w, FORMAT_FP16)))
		return NULL;
	t.array = (struct layer_array){ .format = FORMAT_FP16, .bits = bits };
	for (size_t axis = 0; axis < NAXES; axis++)
		t.shape[axis] = t.array.shape[axis] =
			axis + w.ndims < NAXES ? 1 : w.shape[axis + w.ndims - NAXES];
	added = network_add_tensor(&layers_network(s->p)->net, t);
	s->row = w.ndims == 1 ? added : s->row;
	return added;
}

static int orient_row(struct layer_statement *s)
{
	struct layer_tensor *row = s->row;
	const struct layer_tensor *other;
	uint32_t length;

	if (!row || !kind_is_in(s->l.kind, KINDS_ELEMENTWISE) || s->l.noperands != 2)
		return 0;
	other = s->l.operands[s->l.operands[0] == row];
	length = row->shape[AXIS_W];
	if (length == 1 || length != other->shape[AXIS_C])
		return 0;
	if (length == other->shape[AXIS_W])
		return diag_error(s->p->diag, s->l.at,
				  "the array's %" PRIu32
				  " numbers could go along the channels or the "
				  "width; write [%" PRIu32 ",1,1] or [1,1,%" PRIu32 "] before it",
				  length, length, length);
	row->shape[AXIS_C] = row->array.shape[AXIS_C] = length;
	row->shape[AXIS_W] = row->array.shape[AXIS_W] = 1;
	return 0;
}

/* Data in a block has no shape, so the window's size and the operand's channels give it one. */
static int shape_kernel(struct layer_statement *s, struct written_array *w)
{
	const struct layer_window *window = s->l.window;
	uint32_t inputs = MAX(s->l.operands[0]->shape[AXIS_C] / s->l.groups, 1);
	uint64_t each = (uint64_t)inputs * window[0].size * window[1].size;

	if (!s->has_size)
		return array_error(s, w,
				   "write the kernel's shape before its numbers, as in "
				   "kernel=[8,%" PRIu32 ",3,3]{ ... }, or give size=",
				   inputs);
	if (w->shape[0] % each)
		return array_error(s, w,
				   "the kernel has %" PRIu32
				   " numbers, which is no multiple of the %" PRIu64
				   " that each output needs",
				   w->shape[0], each);
	memcpy(w->shape,
	       (uint32_t[]){ (uint32_t)(w->shape[0] / each), inputs, window[0].size,
			     window[1].size },
	       sizeof(w->shape));
	w->ndims = NAXES;
	return 0;
}

static int load_kernel(struct layer_statement *s)
{
	struct written_array *w = &s->arrays[ARRAY_KERNEL];
	struct layer_array *kernel = &s->l.kernel;

	kernel->format = s->kernel_format ? s->kernel_format : w->format;
	if (!(kernel->bits = load(s, w, kernel->format)) ||
	    (!w->has_shape && shape_kernel(s, w) < 0))
		return -1;
	if (w->ndims != NAXES && w->ndims != 2)
		return array_error(
			s, w, "a kernel is [out,in,h,w], or [out,in] for 1x1, and this has %zu %s",
			w->ndims, w->ndims == 1 ? "axis" : "axes");
	if (s->has_size &&
	    (w->shape[2] != s->l.window[0].size || w->shape[3] != s->l.window[1].size))
		return array_error(s, w, "the kernel is %s, which size= contradicts",
				   axes_text(w->shape).text);
	memcpy(kernel->shape, w->shape, sizeof(w->shape));
	s->l.window[0].size = w->shape[2];
	s->l.window[1].size = w->shape[3];
	return 0;
}

static uint16_t *repeat_number(struct layer_statement *s, struct written_array *w,
			       enum format format)
{
	uint16_t *all;
	uint32_t bits;

	if (!element_bits(format, w->number, &bits) ||
	    (w->number != 0 && element_value(format, bits) == 0)) {
		array_error(s, w, "%s cannot hold %g", element_type(format), w->number);
		return NULL;
	}
	w->shape[0] = s->l.kernel.shape[0];
	all = arena_alloc(s->p->layers->arena, w->shape[0], sizeof(*all));
	for (size_t i = 0; all && i < w->shape[0]; i++)
		all[i] = (uint16_t)bits;
	return all;
}

static int load_per_output(struct layer_statement *s, enum array_option which, enum format format,
			   struct layer_array *array)
{
	struct written_array *w = &s->arrays[which];

	if (!w->given.is_given)
		return 0;
	array->bits = w->is_number ? repeat_number(s, w, format) : load(s, w, format);
	array->format = format;
	memcpy(array->shape, (uint32_t[]){ (uint32_t)axes_count(w->shape), 1, 1, 1 },
	       sizeof(array->shape));
	return array->bits ? 0 : -1;
}

static int load_conv(struct layer_statement *s)
{
	struct layer *l = &s->l;

	if (load_kernel(s) < 0)
		return -1;
	if (s->arrays[ARRAY_ZERO_POINT].given.is_given && l->kernel.format == FORMAT_FP16)
		return array_error(s, &s->arrays[ARRAY_ZERO_POINT],
				   "only a kernel of format=int8 or uint8 has zero points");
	if (load_per_output(s, ARRAY_BIAS, FORMAT_FP16, &l->bias) < 0 ||
	    load_per_output(s, ARRAY_SCALE, FORMAT_FP16, &l->scale) < 0)
		return -1;
	return load_per_output(s, ARRAY_ZERO_POINT, l->kernel.format, &l->zero_point);
}

static int load_table(struct layer_statement *s)
{
	struct written_array *w = &s->arrays[ARRAY_TABLE];
	uint16_t *table = load(s, w, FORMAT_FP16);

	if (!table)
		return -1;
	if (axes_count(w->shape) != TABLE_HALFWORDS)
		return array_error(s, w,
				   "a table has %d numbers, not %" PRIu64
				   "; to have one fitted, give samples=",
				   TABLE_HALFWORDS, axes_count(w->shape));
	make_table_integers(table);
	if (!table_mode_is_known(table[TABLE_HALFWORDS - 1]))
		return array_error(s, w,
				   "the table's last number, its mode, is 0x%x, which is not known",
				   table[TABLE_HALFWORDS - 1]);
	s->l.act.table = table;
	return 0;
}

/* Samples are not rounded to fp16 first. `stride` and `first` pick a column. */
static double *load_samples(struct layer_statement *s, const struct written_array *w, size_t stride,
			    size_t first, size_t *n)
{
	struct npy a = { .type = NPY_FLOAT16, .ndims = 1, .data = w->given.data.bytes };
	struct file file = { 0 };
	double *values = NULL;

	a.shape[0] = a.count = a.data.len / 2;
	if (!w->given.path || array_open(&w->given, &file, &a, s->p->diag) == 0) {
		*n = a.count / stride;
		if (a.count % stride ||
		    (stride > 1 && w->ndims > 1 && w->shape[w->ndims - 1] != stride))
			array_error(s, w, "samples are rows of two numbers, x and y");
		else if (parser_spend(s->p, a.count) == 0)
			values = arena_alloc(s->p->arena, *n + 1, sizeof(*values));
	}
	for (size_t i = 0; values && i < *n; i++)
		values[i] = npy_get(&a, i * stride + first);
	file_close(&file);
	return values;
}

static int fit_samples(struct layer_statement *s)
{
	const struct written_array *pairs = &s->arrays[ARRAY_SAMPLES];
	const struct written_array *in = pairs->given.is_given ? pairs : &s->arrays[ARRAY_INPUTS];
	const struct written_array *out = pairs->given.is_given ? pairs : &s->arrays[ARRAY_OUTPUTS];
	size_t stride = in == pairs ? 2 : 1, nx = 0, ny = 0;
	struct fitted_table *t = ARENA_NEW(s->p->layers->arena, struct fitted_table);
	const double *x = t ? load_samples(s, in, stride, 0, &nx) : NULL;
	const double *y = x ? load_samples(s, out, stride, stride - 1, &ny) : NULL;

	if (!y)
		return -1;
	if (nx != ny)
		return array_error(s, out, "there are %zu inputs, but %zu outputs", nx, ny);
	if (table_fit_samples(x, y, nx, t, s->l.at, s->p->diag) < 0)
		return -1;
	diag_remark(s->p->diag, s->l.at,
		    "the table's worst error among the %zu samples is %.2g, at %g", nx, t->error,
		    t->error_at);
	s->l.act.table = t->bits;
	s->l.act.table_scale = t->scale;
	return 0;
}

static int load_function(struct layer_statement *s)
{
	const struct layer_function *f = &s->l.act;
	bool is_table = f->name && strcmp(f->name, "table") == 0;
	unsigned given = 0;

	for (enum array_option which = ARRAY_TABLE; which < NARRAY_OPTIONS; which++)
		given |= (unsigned)s->arrays[which].given.is_given << which;
	if (given == 1U << ARRAY_TABLE && f->name)
		return load_table(s);
	if (f->table_scale != 1)
		return diag_error(s->p->diag, s->l.at,
				  "table_scale= goes with a function and its table=");
	if (is_table &&
	    (given == 1U << ARRAY_SAMPLES || given == (1U << ARRAY_INPUTS | 1U << ARRAY_OUTPUTS)))
		return fit_samples(s);
	if (is_table)
		return diag_error(
			s->p->diag, s->l.at,
			"a table needs one of samples=, inputs= with outputs=, and table=");
	return !given ? 0
		      : diag_error(s->p->diag, s->l.at,
				   "these numbers are for a table; add act=table");
}

int layer_load_arrays(struct layer_statement *s)
{
	if (kind_is_in(s->l.kind, KINDS_CONV) && load_conv(s) < 0)
		return -1;
	return orient_row(s) < 0 ? -1 : load_function(s);
}
