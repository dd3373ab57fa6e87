/* Bytes as text: runs are counted, a little is spelled out to be edited, and a lot is base64. */
#include "text/dump.h"

#include "base/base64.h"
#include "regdb/value.h"
#include "text/scan.h"

enum {
	INDENT = 2,
	LEAST_RUN = 32,
	MOST_SPELLED_OUT = 2048,
	NUMBERS_A_LINE = 8,
	HEX_A_LINE = 24,
	BASE64_A_LINE = 66,
};

static const struct field fp16 = { .mask = 0xffff, .width = 16, .type = TYPE_FP16 };

struct item_writer {
	struct out *out;
	enum data_style style;
	bool spell_out, in_block;
	size_t indent;
};

static void begin_item(const struct item_writer *w, const char *keyword)
{
	out_spaces(w->out, w->in_block ? w->indent + INDENT : 1);
	out_str(w->out, keyword);
}

/* The bytes, an even number, for which `bytes` goes on repeating its first two. */
static size_t run_length(struct span bytes)
{
	size_t n = MIN(bytes.len, 2);

	while (n < bytes.len && bytes.data[n] == bytes.data[n - 2])
		n++;
	return n - n % 2;
}

static void write_run(const struct item_writer *w, struct span run)
{
	char value[VALUE_SIZE];

	begin_item(w, span_u16(run, 0) ? "repeat " : "zero ");
	if (!span_u16(run, 0))
		out_uint(w->out, run.len);
	else if (w->style == AS_WEIGHTS)
		out_printf(w->out, "%zu fp16 %s", run.len / 2,
			   value_text(&fp16, span_u16(run, 0), value));
	else
		out_printf(w->out, "%zu hex %02x %02x", run.len / 2, run.data[0], run.data[1]);
	out_char(w->out, '\n');
}

/* Returns the bytes that the line took. */
static size_t write_line(const struct item_writer *w, struct span bytes)
{
	char value[VALUE_SIZE];
	struct span line;

	if (!w->spell_out) {
		line = span_clip(bytes, 0, BASE64_A_LINE);
		begin_item(w, "base64 ");
		base64_encode(w->out, line);
	} else if (w->style == AS_WEIGHTS && bytes.len > 1) {
		line = span_clip(bytes, 0, 2 * MIN(bytes.len / 2, NUMBERS_A_LINE));
		begin_item(w, "fp16");
		for (size_t i = 0; i < line.len; i += 2)
			out_printf(w->out, " %s", value_text(&fp16, span_u16(line, i), value));
	} else {
		line = span_clip(bytes, 0, HEX_A_LINE);
		begin_item(w, "hex");
		for (size_t i = 0; i < line.len; i++)
			out_printf(w->out, " %02x", line.data[i]);
	}
	out_char(w->out, '\n');
	return line.len;
}

/* The bytes before the next long run. */
static size_t find_run(struct span bytes)
{
	size_t off = 0;

	while (off < bytes.len && run_length(span_clip(bytes, off, LEAST_RUN)) < LEAST_RUN)
		off += 2;
	return MIN(off, bytes.len);
}

static size_t count_outside_runs(struct span bytes)
{
	size_t total = 0;

	while (bytes.len && total <= MOST_SPELLED_OUT) {
		size_t n = find_run(bytes);

		total += n;
		bytes = span_from(bytes, n + run_length(span_from(bytes, n)));
	}
	return total;
}

static void write_items(const struct item_writer *w, struct span bytes)
{
	while (bytes.len && !w->out->error) {
		struct span plain = span_clip(bytes, 0, find_run(bytes));
		struct span run =
			span_clip(bytes, plain.len, run_length(span_from(bytes, plain.len)));

		bytes = span_from(bytes, plain.len + run.len);
		while (plain.len)
			plain = span_from(plain, write_line(w, plain));
		if (run.len)
			write_run(w, run);
	}
}

static void write_text(const struct item_writer *w, struct span text)
{
	while (text.len) {
		struct span rest = text, line;

		span_cut(&rest, '\n', &line);
		begin_item(w, "");
		write_literal(w->out, span_clip(text, 0, line.len + 1));
		out_char(w->out, '\n');
		text = rest;
	}
}

void dump_data(struct out *o, struct span bytes, enum data_style style, size_t indent)
{
	struct item_writer w = { o, style, count_outside_runs(bytes) <= MOST_SPELLED_OUT, true,
				 indent };

	if (style != AS_TEXT && bytes.len)
		w.in_block = bytes.len > (style == AS_WEIGHTS ? 2 * NUMBERS_A_LINE : HEX_A_LINE)
				     ? run_length(bytes) < MAX(bytes.len, LEAST_RUN)
				     : style == AS_WEIGHTS && bytes.len % 2;
	if (w.in_block)
		out_str(o, " {\n");
	if (style == AS_TEXT)
		write_text(&w, bytes);
	else
		write_items(&w, bytes);
	if (w.in_block) {
		out_spaces(o, indent);
		out_str(o, "}\n");
	}
}
