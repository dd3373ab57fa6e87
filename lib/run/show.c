#include "run/show.h"

#include <math.h>

#include "model/summary.h"

enum {
	PER_LINE = 8,
	MAX_PRINTED = 1024, /* of a larger tensor, only the ends are printed */
	END_PRINTED = 32,
	CELL_WIDTH = 9,
	LINE_WIDTH = 100,
};

struct spread {
	double min, max; /* NaN if there is no number */
	uint64_t not_finite;
};

#define NO_SPREAD ((struct spread){ (double)NAN, (double)NAN, 0 })

const char *port_axes_text(char text[static AXES_TEXT], struct axes axes)
{
	char *p = text;

	for (size_t i = 0; i < axes.n; i++) {
		*p++ = i ? ',' : '[';
		p = put_uint(p, axes.at[i]);
	}
	stpcpy(p, "]");
	return text;
}

void json_element(struct json *j, const char *key, double value)
{
	char text[NUMBER_MAX];

	if (isfinite(value)) {
		json_double(j, key, value);
		return;
	}
	*put_hex(text, float_to_bits(value, 16)) = '\0';
	json_string(j, key, text);
}

void json_buffer(struct json *j, const struct run_buffer *b)
{
	json_object(j, NULL);
	json_string(j, "name", b->name);
	if (b->slot == NO_SLOT)
		json_null(j, "slot");
	else
		json_int(j, "slot", b->slot);
}

static void spread_add(struct spread *s, double value)
{
	if (value < s->min || isnan(s->min))
		s->min = value;
	if (value > s->max || isnan(s->max))
		s->max = value;
	if (!isfinite(value))
		s->not_finite++;
}

static void write_heading(struct out *o, const struct buffer_layout *l, struct spread s)
{
	enum format f = l->format == FORMAT_FP32 ? FORMAT_FP32 : FORMAT_FP16;
	char shape[AXES_TEXT], min[NUMBER_MAX], max[NUMBER_MAX];

	out_printf(o, ": %s %s, min %s, max %s", element_type(l->format),
		   port_axes_text(shape, layout_axes(l)),
		   element_text(min, f, float_to_bits(s.min, 8 * format_size(f))),
		   element_text(max, f, float_to_bits(s.max, 8 * format_size(f))));
	if (s.not_finite)
		out_printf(o, ", %" PRIu64 " not finite", s.not_finite);
	out_char(o, '\n');
}

static void write_cell(struct out *o, enum format f, uint32_t bits)
{
	char text[NUMBER_MAX];

	out_printf(o, " %*s", CELL_WIDTH, element_text(text, f, bits));
}

/* The innermost extent that is more than 1. */
static uint64_t row_length(const struct buffer_layout *l)
{
	size_t dim = DIM_WIDTH;

	while (dim && l->shape[dim] == 1)
		dim--;
	return l->shape[dim];
}

/* Each line starts with the index of its first element. */
static void write_lines(struct out *o, const struct run_buffer *b, uint64_t from, uint64_t to)
{
	const struct buffer_layout *l = &b->layout;
	char index[AXES_TEXT];
	size_t width = strlen(port_axes_text(index, layout_index(l, layout_count(l) - 1)));
	uint64_t row = row_length(l);

	while (from < to) {
		uint64_t end = MIN(to, from + MIN(PER_LINE, row - from % row));

		out_spaces(o, 2);
		out_spaces(o, width - out_styled(o, STYLE_COMMENT,
						 port_axes_text(index, layout_index(l, from))));
		for (; from < end; from++)
			write_cell(o, l->format, run_buffer_element(b, from));
		out_char(o, '\n');
	}
}

static void write_output(struct out *o, const struct run_buffer *b)
{
	uint64_t count = layout_count(&b->layout);
	enum format f = b->layout.format;
	uint8_t dense[LAYOUT_BATCH * sizeof(uint32_t)];
	struct spread spread = NO_SPREAD;

	for (uint64_t first = 0; first < count; first += LAYOUT_BATCH) {
		uint64_t n = MIN(LAYOUT_BATCH, count - first);

		layout_gather(&b->layout, b->memory.bytes, dense, first, n);
		for (uint64_t i = 0; i < n; i++)
			spread_add(&spread,
				   element_value(f, element_load(f, dense + i * format_size(f))));
	}
	out_styled(o, STYLE_HEADING, b->label);
	write_heading(o, &b->layout, spread);
	write_lines(o, b, 0, count > MAX_PRINTED ? END_PRINTED : count);
	if (count <= MAX_PRINTED)
		return;
	out_printf(o, "  ... %" PRIu64 " more, which -o or --json gives ...\n",
		   count - END_PRINTED - END_PRINTED);
	write_lines(o, b, count - END_PRINTED, count);
}

/* It leaves the array of values open. */
static void json_tensor(struct json *j, const struct buffer_layout *l)
{
	struct axes axes = layout_axes(l);

	json_string(j, "type", element_type(l->format));
	json_uints(j, "shape", axes.at, axes.n);
	json_array(j, "values");
}

static void json_output(struct json *j, const struct run_buffer *b)
{
	json_buffer(j, b);
	json_tensor(j, &b->layout);
	for (uint64_t i = 0, count = layout_count(&b->layout); i < count; i++)
		json_element(j, NULL, run_buffer_value(b, i));
	json_array_end(j);
	json_object_end(j);
}

void show_outputs(const struct run *r)
{
	if (r->json)
		json_array(r->json, "outputs");
	RUN_BUFFER_EACH(b, r) {
		if (b->role == ROLE_OUTPUT && r->json)
			json_output(r->json, b);
		else if (b->role == ROLE_OUTPUT)
			write_output(r->out, b);
	}
	if (r->json)
		json_array_end(r->json);
}

static void json_step(struct json *j, const struct operation *op, const struct buffer_layout *l,
		      const uint16_t *values)
{
	char summary[SUMMARY_SIZE];

	json_object(j, NULL);
	json_uint(j, "task", op->index);
	json_string(j, "summary", summary_text(op, summary));
	json_tensor(j, l);
	for (uint64_t i = 0, count = layout_count(l); i < count; i++)
		json_element(j, NULL, element_value(l->format, values[i]));
	json_array_end(j);
	json_object_end(j);
}

static void write_step(struct out *o, const struct operation *op, const struct buffer_layout *l,
		       const uint16_t *values)
{
	char title[2 * NUMBER_MAX], summary[SUMMARY_SIZE];
	uint64_t count = layout_count(l);
	struct spread spread = NO_SPREAD;
	size_t column;

	for (uint64_t i = 0; i < count; i++)
		spread_add(&spread, element_value(l->format, values[i]));
	stpcpy(put_uint(stpcpy(title, "task "), op->index), ": ");
	column = out_styled(o, STYLE_HEADING, title);
	out_wrapped(o, summary_text(op, summary), column, "    ", LINE_WIDTH);
	out_str(o, "\n  result");
	write_heading(o, l, spread);
	out_char(o, ' ');
	for (uint64_t i = 0; i < MIN(count, PER_LINE); i++)
		write_cell(o, l->format, values[i]);
	out_str(o, count > PER_LINE ? " ...\n" : "\n");
}

void show_step(const struct run *r, const struct operation *op, const struct values *result)
{
	struct buffer_layout l = { .format = FORMAT_FP16 };

	memcpy(l.shape, result->shape, sizeof(l.shape));
	if (r->json)
		json_step(r->json, op, &l, result->at);
	else
		write_step(r->out, op, &l, result->at);
}
