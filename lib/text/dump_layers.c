#include "text/dump_layers.h"

#include <math.h>

#include "base/base64.h"
#include "lower/table.h"
#include "model/element.h"
#include "model/function.h"
#include "regdb/value.h"
#include "text/dump.h"
#include "text/scan.h"

enum {
	MOST_SPELLED_OUT = 64,
	BYTES_A_CHUNK = 3 * 1024, /* base64 needs no padding after so many */
};

struct layer_writer {
	struct out *out;
	const struct layer *layer;
	const struct array_files *files;
	bool is_outline, failed;
};

/* The shortest decimal that is the same fp32, since no register holds more. */
static void write_real(struct out *o, double v)
{
	char text[NUMBER_MAX];

	out_str(o, element_text(text, FORMAT_FP32, float_to_bits(v, 32)));
}

static void write_element(struct out *o, enum format format, uint16_t bits)
{
	static const struct field fp16 = { .mask = 0xffff, .width = 16, .type = TYPE_FP16 };
	char text[VALUE_SIZE];

	out_str(o, format == FORMAT_FP16 ? value_text(&fp16, bits, text)
					 : element_text(text, format, bits & UINT8_MAX));
}

static bool is_uniform(const struct layer_array *a)
{
	size_t count = axes_count(a->shape);

	return a->bits && memcmp(a->bits, a->bits + 1, (count - 1) * sizeof(*a->bits)) == 0;
}

static void write_base64(struct out *o, const struct layer_array *a)
{
	size_t size = format_size(a->format), count = axes_count(a->shape), n = 0;
	uint8_t chunk[BYTES_A_CHUNK];

	for (size_t i = 0; i < count; i++) {
		element_store(a->format, chunk + n, a->bits[i]);
		n += size;
		if (n == sizeof(chunk) || i + 1 == count) {
			base64_encode(o, (struct span){ chunk, n });
			n = 0;
		}
	}
}

static void write_numbers(struct out *o, const struct dumped_array *d)
{
	const struct layer_array *a = &d->array;
	size_t count = axes_count(a->shape);
	size_t nintegers = strcmp(d->part, "table") == 0 ? TABLE_INTEGERS : 0;

	out_str(o, "{ ");
	if (count > 1 && is_uniform(a)) {
		out_printf(o, "repeat %zu ", count);
		write_element(o, a->format, a->bits[0]);
	} else if (count > MOST_SPELLED_OUT) {
		out_str(o, "base64 ");
		write_base64(o, a);
	} else {
		for (size_t i = 0; i < count; i++) {
			out_str(o, i ? " " : "");
			if (i + nintegers < count)
				write_element(o, a->format, a->bits[i]);
			else
				out_printf(o, "0x%04x", a->bits[i]);
		}
	}
	out_str(o, " }");
}

static void write_array(struct layer_writer *w, const char *part, struct layer_array array,
			size_t ndims)
{
	struct dumped_array d = { w->layer, part, array, ndims };
	bool has_numbers = array.bits && !w->is_outline;
	const char *file;

	if (has_numbers && w->files) {
		file = w->files->save(w->files->context, &d);
		w->failed |= !file;
		write_literal(w->out, span_of_string(file ? file : ""));
		return;
	}
	if (ndims > 1)
		out_str(w->out, axes_text(array.shape).text);
	else if (!has_numbers)
		out_printf(w->out, "[%" PRIu32 "]", array.shape[0]);
	if (has_numbers)
		write_numbers(w->out, &d);
}

static void write_per_output(struct layer_writer *w, const char *part, struct layer_array array)
{
	if (!array.shape[0])
		return;
	array.shape[1] = array.shape[2] = array.shape[3] = 1;
	out_printf(w->out, " %s=", part);
	if (strcmp(part, "bias") != 0 && is_uniform(&array) &&
	    isfinite(weights_value(array.format, array.bits[0])))
		write_element(w->out, array.format, array.bits[0]);
	else
		write_array(w, part, array, 1);
}

static void write_operand(struct layer_writer *w, const struct layer_tensor *t)
{
	out_char(w->out, ' ');
	if (t->origin == TENSOR_NUMBER)
		write_real(w->out, t->number);
	else if (t->origin == TENSOR_ARRAY)
		write_array(w, "constant", t->array, NAXES);
	else
		write_name(w->out, t->name);
}

static void write_function(struct out *o, const struct layer_function *f)
{
	const struct known_function *known = function_named(span_of_string(f->name));
	unsigned n = known ? function_nparameters(known) : 0;

	out_str(o, f->name);
	for (unsigned i = 0; i < n; i++) {
		out_str(o, i ? "," : "(");
		write_real(o, f->parameters[i]);
	}
	out_str(o, n ? ")" : "");
}

/* A table that the assembler would fit by itself is left out. */
static void write_table(struct layer_writer *w)
{
	const struct layer_function *f = &w->layer->act;
	struct fitted_table ours;

	if (!f->name || w->is_outline || (!f->table && strcmp(f->name, "table") != 0))
		return;
	if (f->table && table_fit_function(f, &ours) && ours.factor == 1 &&
	    ours.scale == f->table_scale && memcmp(ours.bits, f->table, sizeof(ours.bits)) == 0)
		return;
	if (f->table_scale != 1) {
		out_str(w->out, " table_scale=");
		write_real(w->out, f->table_scale);
	}
	out_str(w->out, " table=");
	write_array(w, "table",
		    (struct layer_array){ FORMAT_FP16, { TABLE_HALFWORDS, 1, 1, 1 }, f->table }, 1);
}

/* It is left out if both are `usual`. */
static void write_pair(struct out *o, const char *name, uint32_t height, uint32_t width,
		       uint32_t usual)
{
	if (height != width)
		out_printf(o, " %s=[%" PRIu32 ",%" PRIu32 "]", name, height, width);
	else if (height != usual)
		out_printf(o, " %s=%" PRIu32, name, height);
}

static void write_window(struct out *o, const struct layer *l)
{
	const struct layer_window *y = &l->window[0], *x = &l->window[1];

	if (kind_is_in(l->kind, KINDS_POOL))
		write_pair(o, "size", y->size, x->size, 0);
	if (l->kind != LAYER_PAD)
		write_pair(o, "stride", y->stride, x->stride, 1);
	if (y->before == y->after && x->before == x->after)
		write_pair(o, "pad", y->before, x->before, l->kind == LAYER_PAD ? UINT32_MAX : 0);
	else
		out_printf(
			o, " pad=%s",
			axes_text((uint32_t[]){ y->before, x->before, y->after, x->after }).text);
	out_str(o, l->repeats_edge ? " pad_mode=edge" : "");
	out_str(o, l->skips_pad ? " count_pad=0" : "");
	write_pair(o, "output_pad", y->extra, x->extra, 0);
	write_pair(o, "dilation", y->dilation, x->dilation, 1);
	write_pair(o, "groups", l->groups, l->groups, 1);
}

static void write_ranges(struct out *o, const struct layer *l)
{
	for (size_t axis = 0; axis < NAXES; axis++) {
		struct layer_range r = l->ranges[axis];

		if (l->result->shape[axis] == l->operands[0]->shape[axis])
			continue;
		out_printf(o, " %c=%" PRIu32 ":%" PRIu32, AXIS_LETTERS[axis], r.start, r.stop);
		if (r.step > 1)
			out_printf(o, ":%" PRIu32, r.step);
	}
}

static void write_options(struct out *o, const struct layer *l)
{
	if (kind_is_in(l->kind, KINDS_CONV | KINDS_POOL | KIND_BIT(LAYER_PAD)))
		write_window(o, l);
	if (kind_is_in(l->kind, KIND_RANGE(LAYER_SUM, LAYER_CONCAT))) {
		out_str(o, " axis=");
		for (size_t axis = 0; axis < NAXES; axis++)
			out_bytes(o, &AXIS_LETTERS[axis], l->axes >> axis & 1);
	}
	switch (l->kind) {
	case LAYER_CAST:
		out_printf(o, " to=%s", element_type(l->format));
		break;
	case LAYER_NORM:
		out_str(o, " epsilon=");
		write_real(o, l->epsilon);
		break;
	case LAYER_SLICE:
		write_ranges(o, l);
		break;
	case LAYER_RESHAPE:
	case LAYER_BROADCAST:
		out_printf(o, " shape=%s", axes_text(l->shape).text);
		break;
	case LAYER_TRANSPOSE:
		out_str(o, " order=");
		for (size_t axis = 0; axis < NAXES; axis++)
			out_char(o, AXIS_LETTERS[l->order[axis]]);
		break;
	case LAYER_UPSAMPLE:
		write_pair(o, "factor", l->window[0].stride, l->window[1].stride, 0);
		out_str(o, l->bilinear ? " mode=bilinear" : "");
		break;
	default:
		break;
	}
}

static void write_kernel(struct layer_writer *w)
{
	const struct layer *l = w->layer;

	if (l->kernel.format != FORMAT_FP16)
		out_printf(w->out, " format=%s", element_type(l->kernel.format));
	write_pair(w->out, "palette", l->palette_bits, l->palette_bits, 0);
	out_str(w->out, l->sparse ? " sparse=1" : "");
	out_str(w->out, " kernel=");
	write_array(w, "kernel", l->kernel, NAXES);
	write_per_output(w, "bias", l->bias);
	write_per_output(w, "scale", l->scale);
	write_per_output(w, "zero_point", l->zero_point);
}

/* Arrays come last, so that the start of a long line says what the layer is. */
static void write_layer(struct layer_writer *w)
{
	const struct layer *l = w->layer;
	bool is_function = l->kind == LAYER_FUNCTION && l->act.name;

	write_name(w->out, l->result->name);
	out_str(w->out, " = ");
	if (is_function)
		write_function(w->out, &l->act);
	else
		out_str(w->out, layer_kind_names[l->kind]);
	for (size_t i = 0; i < l->noperands; i++)
		write_operand(w, l->operands[i]);
	write_options(w->out, l);
	if (l->act.name && !is_function) {
		out_str(w->out, " act=");
		write_function(w->out, &l->act);
	}
	if (kind_is_in(l->kind, KINDS_CONV))
		write_kernel(w);
	write_table(w);
}

static const char *obstacle_of(const struct layer *l)
{
	return l->obstacle ? l->obstacle : "a task is not a layer";
}

void dump_layer_outline(struct out *o, const struct layer *l)
{
	if (l->kind == LAYER_TASK)
		out_text(o, obstacle_of(l));
	else
		write_layer(&(struct layer_writer){ .out = o, .layer = l, .is_outline = true });
}

static void write_stored(struct out *o, const struct layer_tensor *t)
{
	out_printf(o, ".%s ", t->port ? role_name(t->port->role) : "tensor");
	write_name(o, t->name);
	out_printf(o, " %s %s\n", element_type(t->format), axes_text(t->shape).text);
}

int dump_layers(struct out *o, const struct network *n, const struct array_files *files)
{
	struct layer_writer w = { .out = o, .files = files };

	for (size_t i = 0; i < n->ntensors; i++)
		if (n->tensors[i]->origin == TENSOR_STORED)
			write_stored(o, n->tensors[i]);
	out_char(o, '\n');
	for (size_t i = 0; i < n->nlayers && !w.failed && !o->error; i++) {
		w.layer = n->layers[i];
		out_str(o, w.layer->kind == LAYER_TASK ? ".assert 0 " : "layer ");
		if (w.layer->kind == LAYER_TASK)
			write_literal(o, span_of_string(obstacle_of(w.layer)));
		else
			write_layer(&w);
		out_char(o, '\n');
	}
	out_char(o, '\n');
	for (size_t i = 0; i < n->ntensors; i++) {
		const struct layer_tensor *t = n->tensors[i];

		if (t->origin != TENSOR_RESULT || !t->port)
			continue;
		out_str(o, ".output ");
		write_name(o, t->name);
		out_printf(o, "  # %s %s\n", element_type(t->format), axes_text(t->shape).text);
	}
	return w.failed ? -1 : 0;
}
