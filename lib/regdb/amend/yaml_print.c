/*
 * The form of the database's files: a field or a list on one line where that fits, a line for each
 * key otherwise, and long text filled to the margin.
 */
#include "base/json.h"
#include "base/text.h"
#include "regdb/amend/yaml_edit.h"

enum {
	MARGIN = 100,
	STEP = 2,
};

static bool is_plain(const struct yaml_entry *e, const char *s, bool in_flow)
{
	size_t len = strlen(s);

	if (!len || (strchr("-?:,[]{}#&*!|>'\"%@`~ ", *s) && !(*s == '-' && is_digit(s[1]))) ||
	    strchr(": ", s[len - 1]) || strstr(s, ": ") || strstr(s, " #") ||
	    strpbrk(s, in_flow ? ",[]{}:?\n\t" : "\n\t") || name_is("null", span_of_string(s)))
		return false;
	for (const char *c = s; *c; c++)
		if ((uint8_t)*c < ' ' || (uint8_t)*c > '~')
			return false;
	return s == e->key || strcmp(e->key, "commit") != 0; /* which may look like a number */
}

static void write_scalar(struct out *o, const struct yaml_entry *e, const char *s, bool in_flow)
{
	if (is_plain(e, s, in_flow))
		out_str(o, s);
	else
		json_string(&(struct json){ .out = o }, NULL, s);
}

static void write_flow(struct out *o, const struct yaml_entry *e, bool in_flow)
{
	if (e->kind == NODE_NULL || e->kind == NODE_SCALAR) {
		if (e->kind == NODE_NULL)
			out_char(o, '~');
		else
			write_scalar(o, e, e->text, in_flow);
		return;
	}
	out_char(o, e->kind == NODE_MAP ? '{' : '[');
	ENTRY_EACH(child, e) {
		if (e->kind == NODE_MAP) {
			write_scalar(o, child, child->key, true);
			out_str(o, ": ");
		}
		write_flow(o, child, true);
		out_str(o, child->next ? ", " : "");
	}
	out_char(o, e->kind == NODE_MAP ? '}' : ']');
}

/* YAML reads the break of a line as one space, so it may stand only for a space that is alone. */
static void write_filled(struct out *o, struct span text, size_t column, size_t indent)
{
	for (size_t start = 0, end; start < text.len; start = end) {
		for (end = start + 1; end < text.len; end++)
			if (text.data[end] == ' ' && !strchr(" \\", text.data[end - 1]) &&
			    !strchr(" #-", span_u8(text, end + 1)))
				break;
		if (start && column + (end - start) > MARGIN) {
			out_char(o, '\n');
			out_spaces(o, (column = indent - 1));
		}
		out_bytes(o, text.data + start, end - start);
		column += end - start;
	}
}

struct span yaml_comment(struct span lines)
{
	struct span line = { 0 };
	bool quoted = false;

	text_next_line(&lines, &line);
	for (size_t i = 0; i < line.len; i++) {
		quoted ^= line.data[i] == '"';
		if (!quoted && (!i || line.data[i] == ' ') &&
		    span_u8(span_trim(span_from(line, i)), 0) == '#')
			return span_from(line, i);
	}
	return (struct span){ 0 };
}

/* What holds named things has a line for each, and so has what holds that. */
static bool needs_block(const struct yaml_entry *e)
{
	static const char holders[] = "blocks registers fields sources";

	if (e->kind == NODE_LIST)
		return e->first && e->first->kind == NODE_MAP;
	if (e->kind != NODE_MAP || !e->first)
		return false;
	return !*e->parent->key || words_contain(holders, e->key) ||
	       (words_contain(holders, e->parent->key) && strcmp(e->parent->key, "fields") != 0) ||
	       strcmp(e->parent->key, "other_names") == 0;
}

static void write_entry(struct out *o, const struct yaml_entry *e, size_t indent, const char *lead);

static void write_children(struct out *o, const struct yaml_entry *e, size_t indent)
{
	ENTRY_EACH(child, e)
		if (child->lines.len)
			indent = child->indent;
	ENTRY_EACH(child, e)
		write_entry(o, child, indent, "");
}

static void write_item(struct out *o, const struct yaml_entry *item, size_t indent)
{
	if (item->kind == NODE_MAP && item->first) {
		ENTRY_EACH(child, item)
			write_entry(o, child, indent + STEP, child == item->first ? "- " : "");
		return;
	}
	out_spaces(o, indent);
	out_str(o, "- ");
	write_flow(o, item, false);
	out_char(o, '\n');
}

/* `lead` takes the last columns of the indent. */
static void write_changed(struct out *o, const struct yaml_entry *e, size_t indent,
			  const char *lead)
{
	size_t column = indent + strlen(e->key) + strlen(": ");
	struct span comment = yaml_comment(e->lines);
	struct out flow = { 0 };
	bool as_block;

	write_flow(&flow, e, false);
	as_block = e->first && (e->is_block || needs_block(e) ||
				(e->kind == NODE_MAP && column + flow.len > MARGIN));
	out_spaces(o, indent - strlen(lead));
	out_str(o, lead);
	write_scalar(o, e, e->key, false);
	out_str(o, as_block ? ":" : ": ");
	if (!as_block)
		write_filled(o, out_span(&flow), column, indent + STEP);
	out_printf(o, "%.*s\n", SPAN_ARG(comment));
	if (as_block)
		write_children(o, e, indent + STEP);
	o->error = o->error ? o->error : flow.error;
	out_release(&flow);
}

static void write_entry(struct out *o, const struct yaml_entry *e, size_t indent, const char *lead)
{
	bool kept = e->lines.len && (e->is_block ? e->first && !e->renamed : !e->changed);

	out_bytes(o, e->before.data, e->before.len);
	if (kept) {
		out_bytes(o, e->lines.data, e->lines.len);
		if (e->is_block)
			write_children(o, e, indent + STEP);
	} else if (e->parent->kind == NODE_LIST) {
		write_item(o, e, indent);
	} else {
		write_changed(o, e, indent, lead);
	}
}

void yaml_file_write(struct out *o, const struct yaml_file *f)
{
	bool is_past_old = false;

	ENTRY_EACH(document, &f->top) {
		bool is_new = !document->is_block && document->changed;

		if (is_new && !is_past_old)
			out_bytes(o, f->after.data, f->after.len);
		is_past_old |= is_new;
		out_str(o, is_new && document != f->top.first ? "---\n" : "");
		out_bytes(o, document->before.data, document->before.len);
		out_bytes(o, document->lines.data, document->lines.len);
		write_children(o, document, 0);
	}
	if (!is_past_old)
		out_bytes(o, f->after.data, f->after.len);
}
