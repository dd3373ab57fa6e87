/* Presets the outputs, and afterwards says which elements no task stored. */
#include "bind/given.h"
#include "bind/show.h"

enum {
	MAX_GAPS = 8,
};

/* Runs of elements that were not written. */
struct gaps {
	struct range first[MAX_GAPS];
	uint64_t n, elements;
};

static int preset(const struct run *r, struct binding *b, const char *text)
{
	enum format format = b->layout.format;
	double value;

	/* The engine never gives NaN, so it cannot be mistaken for a result. */
	if (!*text)
		text = format == FORMAT_FP16 ? "nan" : "0xff";
	if (!parse_element(span_of_string(text), format, &value) ||
	    !element_bits(format, value, &b->preset))
		return diag_error(r->diag, LOC_NONE, "%s is %s, and cannot be filled with '%s'",
				  b->label, element_type(format), text);
	for (size_t off = 0; off < b->memory.size; off += format_size(format))
		element_store(format, b->memory.bytes + off, b->preset);
	return 0;
}

int fill_outputs(struct run *r, const char *value)
{
	BINDING_EACH(b, r)
		if (b->role == ROLE_OUTPUT && preset(r, b, value) < 0)
			return -1;
	return 0;
}

static bool was_written(const struct binding *b, uint64_t element)
{
	return b->memory.written ? b->memory.written[layout_offset(&b->layout, element)]
				 : binding_element(b, element) != b->preset;
}

static struct gaps find_gaps(const struct binding *b)
{
	struct gaps gaps = { 0 };
	bool in_gap = false;

	for (uint64_t i = 0, count = layout_count(&b->layout); i < count; i++) {
		bool unwritten = !was_written(b, i);

		if (unwritten && !in_gap && gaps.n++ < MAX_GAPS)
			gaps.first[gaps.n - 1].first = i;
		if (unwritten && gaps.n <= MAX_GAPS)
			gaps.first[gaps.n - 1].last = i;
		gaps.elements += unwritten;
		in_gap = unwritten;
	}
	return gaps;
}

static void write_gaps(struct out *o, const struct binding *b, struct gaps gaps)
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
			   axes_text(first, layout_index(&b->layout, gaps.first[i].first)),
			   axes_text(last, layout_index(&b->layout, gaps.first[i].last)));
	if (gaps.n > MAX_GAPS)
		out_printf(o, "  and %" PRIu64 " more\n", gaps.n - MAX_GAPS);
}

static void json_gaps(struct json *j, const struct binding *b, struct gaps gaps)
{
	json_binding(j, b);
	json_uint(j, "elements", layout_count(&b->layout));
	json_uint(j, "unwritten", gaps.elements);
	json_array(j, "ranges");
	for (size_t i = 0; i < MIN(gaps.n, MAX_GAPS); i++)
		json_uints(j, NULL, (uint64_t[]){ gaps.first[i].first, gaps.first[i].last }, 2);
	json_array_end(j);
	json_object_end(j);
}

void fill_report(const struct run *r)
{
	if (r->json)
		json_array(r->json, "fill");
	BINDING_EACH(b, r) {
		if (b->role == ROLE_OUTPUT && r->json)
			json_gaps(r->json, b, find_gaps(b));
		else if (b->role == ROLE_OUTPUT)
			write_gaps(r->out, b, find_gaps(b));
	}
	if (r->json)
		json_array_end(r->json);
}
