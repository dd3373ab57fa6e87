/* Presets the outputs, and afterwards says which elements no task stored. */
#include <math.h>

#include "run/given_values.h"
#include "run/show.h"

enum {
	MAX_GAPS = 8,
};

/* Runs of elements that were not written. */
struct gaps {
	struct range first[MAX_GAPS];
	uint64_t n, elements;
	uint64_t left_out; /* of those elements, the ones whose task was not chosen */
};

static int preset(const struct run *r, struct run_buffer *b, const char *text)
{
	const struct buffer_layout *l = &b->layout;
	enum format format = l->format;
	uint8_t dense[LAYOUT_BATCH * sizeof(b->preset)];
	uint64_t count = layout_count(l);
	double value;

	/* The engine never gives NaN, so it cannot be mistaken for a result. */
	if (!text || !*text)
		text = format_is_float(format) ? "nan" : "0xff";
	if (!parse_element(span_of_string(text), format, &value) ||
	    !element_bits(format, value, &b->preset))
		return diag_error(r->diag, LOC_NONE, "%s is %s, and cannot be filled with '%s'",
				  b->label, element_type(format), text);
	for (size_t off = 0; r->filled && off < b->memory.size; off += format_size(format))
		element_store(format, b->memory.bytes + off, b->preset);
	/* Without a tensor, elements cannot be told from padding. */
	if (r->filled || l->flat)
		return 0;
	for (uint64_t i = 0; i < MIN(LAYOUT_BATCH, count); i++)
		element_store(format, dense + i * format_size(format), b->preset);
	for (uint64_t i = 0; i < count; i += LAYOUT_BATCH)
		layout_scatter(l, b->memory.bytes, dense, i, MIN(LAYOUT_BATCH, count - i));
	return 0;
}

int fill_outputs(struct run *r, const char *value)
{
	r->filled = value != NULL;
	RUN_BUFFER_EACH(b, r)
		if (b->role == ROLE_OUTPUT && preset(r, b, value) < 0)
			return -1;
	return 0;
}

/* A device may do otherwise than the model says, so where the value can tell, it decides. */
bool element_was_written(const struct run *r, const struct run_buffer *b, uint64_t off)
{
	enum byte_origin origin = run_buffer_origin(b, off);

	if (b->given || (b->layout.flat && !r->filled))
		return origin == BYTE_STORED || origin == BYTE_UNCERTAIN;
	if (element_load(b->layout.format, b->memory.bytes + off) != b->preset)
		return true;
	if (isnan(element_value(b->layout.format, b->preset)))
		return false;
	return origin == BYTE_STORED || (origin == BYTE_UNCERTAIN && !r->filled);
}

/* Most batches have no element that still holds its preset. A loop of fixed length sees that
 * quickly. */
static bool batch_is_written(const struct run_buffer *b, uint64_t first)
{
	uint16_t dense[LAYOUT_BATCH], preset, found = 0;
	uint8_t bytes[sizeof(preset)];

	if (b->given || b->layout.flat || b->layout.format != FORMAT_FP16 ||
	    layout_count(&b->layout) - first < LAYOUT_BATCH)
		return false;
	element_store(FORMAT_FP16, bytes, b->preset);
	memcpy(&preset, bytes, sizeof(preset));
	layout_gather(&b->layout, b->memory.bytes, dense, first, LAYOUT_BATCH);
	for (size_t i = 0; i < LAYOUT_BATCH; i++)
		found |= dense[i] == preset;
	return !found;
}

static struct gaps find_gaps(const struct run *r, const struct run_buffer *b)
{
	const struct buffer_layout *l = &b->layout;
	struct gaps gaps = { 0 };
	bool in_gap = false;

	for (uint64_t i = 0, off = 0, count = layout_count(l); i < count; i++) {
		bool starts_anew = i % l->shape[DIM_WIDTH] == 0 || i % LAYOUT_BATCH == 0, unwritten;

		off = starts_anew ? layout_offset(l, i) : off + l->view.strides[DIM_WIDTH];
		if (i % LAYOUT_BATCH == 0 && batch_is_written(b, i)) {
			i += LAYOUT_BATCH - 1;
			in_gap = false;
			continue;
		}
		unwritten = !element_was_written(r, b, off);
		if (unwritten && !in_gap && gaps.n++ < MAX_GAPS)
			gaps.first[gaps.n - 1].first = i;
		if (unwritten && gaps.n <= MAX_GAPS)
			gaps.first[gaps.n - 1].last = i;
		gaps.elements += unwritten;
		gaps.left_out += unwritten && run_buffer_origin(b, off) == BYTE_LEFT_OUT;
		in_gap = unwritten;
	}
	return gaps;
}

static void write_gaps(struct out *o, const struct run_buffer *b, struct gaps gaps)
{
	uint64_t count = layout_count(&b->layout);
	char first[AXES_TEXT], last[AXES_TEXT];

	out_styled(o, STYLE_HEADING, b->label);
	if (gaps.n)
		out_printf(o, ": %" PRIu64 " of %" PRIu64 " elements were never written\n",
			   gaps.elements, count);
	else
		out_str(o, ": every element was written\n");
	for (size_t i = 0; i < MIN(gaps.n, MAX_GAPS); i++)
		out_printf(o, "  %s to %s\n",
			   port_axes_text(first, layout_index(&b->layout, gaps.first[i].first)),
			   port_axes_text(last, layout_index(&b->layout, gaps.first[i].last)));
	if (gaps.n > MAX_GAPS)
		out_printf(o, "  and %" PRIu64 " more\n", gaps.n - MAX_GAPS);
}

static void json_gaps(struct json *j, const struct run_buffer *b, struct gaps gaps)
{
	json_buffer(j, b);
	json_uint(j, "elements", layout_count(&b->layout));
	json_uint(j, "unwritten", gaps.elements);
	json_array(j, "ranges");
	for (size_t i = 0; i < MIN(gaps.n, MAX_GAPS); i++)
		json_uints(j, NULL, (uint64_t[]){ gaps.first[i].first, gaps.first[i].last }, 2);
	json_array_end(j);
	json_object_end(j);
}

/* Why the gaps are no fault of the program, or NULL. */
static const char *excuse(const struct run_buffer *b, struct gaps gaps)
{
	if (b->given)
		return "they keep what was given";
	if (gaps.left_out == gaps.elements)
		return "the tasks that store them were not chosen";
	if (b->layout.flat && gaps.elements < layout_count(&b->layout))
		return "its shape is not known, so they may be padding";
	return NULL;
}

/* False if the output is not to be trusted. */
static bool report_gaps(const struct run *r, const struct run_buffer *b, struct gaps gaps)
{
	const char *why = excuse(b, gaps);
	char first[AXES_TEXT];

	diag_remark(r->diag, loc_file(r->p->name),
		    "%s: %" PRIu64 " of %" PRIu64 " elements were never written, from %s; %s",
		    b->label, gaps.elements, layout_count(&b->layout),
		    port_axes_text(first, layout_index(&b->layout, gaps.first[0].first)),
		    why ? why : "they are no results, and --fill lists them");
	return why != NULL;
}

bool fill_remark(const struct run *r)
{
	bool whole = true;

	RUN_BUFFER_EACH(b, r) {
		struct gaps gaps = b->role == ROLE_OUTPUT ? find_gaps(r, b) : (struct gaps){ 0 };

		if (gaps.n)
			whole &= report_gaps(r, b, gaps);
	}
	return whole;
}

bool fill_report(const struct run *r)
{
	bool whole = true;

	if (r->json)
		json_array(r->json, "fill");
	RUN_BUFFER_EACH(b, r) {
		struct gaps gaps;

		if (b->role != ROLE_OUTPUT)
			continue;
		gaps = find_gaps(r, b);
		if (r->json)
			json_gaps(r->json, b, gaps);
		else if (r->filled)
			write_gaps(r->out, b, gaps);
		if (gaps.n && !r->filled)
			whole &= report_gaps(r, b, gaps);
	}
	if (r->json)
		json_array_end(r->json);
	return whole;
}
