#include "report/trace/trace.h"

#include "report/database/word.h"

enum {
	NAME_COLUMNS = 26,
	VALUE_COLUMNS = 11,
	WIDTH = 100,
};

#define INDENT "          "

static void write_title(struct out *o, const char *lead, const struct trace *t)
{
	out_style(o, STYLE_HEADING);
	out_str(o, lead);
	out_text(o, t->name);
	out_style(o, STYLE_PLAIN);
	if (trace_has_base(t)) {
		for (size_t i = 0; i < t->nunits; i++)
			out_printf(o, "%s%s", i ? " or " : ": ", t->units[i].soc->name);
		out_printf(o, "%s at 0x%" PRIx64 ", ",
			   t->unit_assumed && t->nunits == 1 ? " (assumed)" : "", t->units->base);
	} else {
		out_str(o, ": an unknown SoC, ");
	}
	out_count(o, t->nwrites, "write");
	out_str(o, ", ");
	out_count(o, t->nreads, "read");
	out_char(o, '\n');
}

static void write_other_devices(struct out *o, const struct trace *t)
{
	for (size_t i = 0; i < t->ndevices; i++) {
		const struct other_device *d = t->devices[i];

		out_text(o, t->name);
		out_str(o, ": ");
		out_count(o, d->nwrites, "write");
		out_str(o, " and ");
		out_count(o, d->nreads, "read");
		out_str(o, d->name ? " of " : " of other devices");
		out_text(o, d->name ? d->name : "");
		out_printf(o, " left out, from line %u\n", d->first_line);
	}
}

static void write_hung(struct out *o, const struct trace *t, const struct hung_access *h)
{
	out_text(o, t->name);
	out_printf(o, ":%u: the %s of ", h->line, h->kind == ENTRY_WRITE ? "write" : "read");
	if (h->entry)
		out_text(o, h->entry->reg->name);
	else
		out_printf(o, "0x%" PRIx64 ", outside the engine,", h->virtual_addr);
	out_char(o, ' ');
	out_styled(o, STYLE_ERROR, "did not return");
	if (h->cpu != NOT_GIVEN)
		out_printf(o, ", on CPU %" PRId64, h->cpu);
	out_str(o, *h->function ? ", in " : "");
	out_text(o, h->function);
	out_char(o, '\n');
}

static void write_left_out(struct out *o, const struct trace *t)
{
	ARRAY_EACH(const struct hung_access, h, t->hung, t->nhung)
		write_hung(o, t, h);
	write_other_devices(o, t);
	out_text(o, t->name);
	out_printf(o, ": %u of ", t->nunreadable);
	out_count(o, t->nlines, "line");
	out_str(o, " could not be read");
	for (unsigned i = 0; i < MIN(t->nunreadable, MAX_UNREADABLE_KEPT); i++)
		out_printf(o, "%s%u", i ? ", " : ": ", t->unreadable[i]);
	out_str(o, t->nunreadable > MAX_UNREADABLE_KEPT ? ", ...\n" : "\n");
}

static void write_name(struct out *o, const struct trace_entry *e)
{
	char place[2 * FULL_NAME_SIZE];
	size_t columns;

	if (entry_has_offset(e))
		(void)snprintf(place, sizeof(place), "%s+0x%" PRIx64, e->reg->window,
			       e->reg->offset);
	columns = out_styled(o, e->reg->site.ref.reg ? STYLE_NAME : STYLE_UNNAMED,
			     entry_has_offset(e) ? place : e->reg->name);
	out_spaces(o, 1 + NAME_COLUMNS - MIN(columns, NAME_COLUMNS));
}

static void write_value(struct out *o, const struct trace_entry *e, uint32_t mask)
{
	const struct reg *r = entry_whole_register(e);

	out_style(o, STYLE_VALUE);
	out_printf(o, "0x%-*" PRIx64, r && r->nfields && mask ? VALUE_COLUMNS - 2 : 0, e->value);
	out_style(o, STYLE_PLAIN);
	word_write_fields(o, r, e->value, mask);
	if (e->bytes != e->reg->site.bytes)
		out_printf(o, "  (%u bits)", 8U * e->bytes);
}

static void write_access(struct out *o, const struct trace_entry *e)
{
	write_name(o, e);
	if (e->kind == ENTRY_WRITE) /* a status field that is always shown is not being written */
		write_value(o, e, (uint32_t)e->value);
	else if (e->has_value)
		write_value(o, e, word_bits_to_show(entry_whole_register(e), e->value));
	else if (!e->hung)
		out_char(o, '?');
	if (e->hung) {
		out_str(o, e->has_value ? "  " : "");
		out_styled(o, STYLE_ERROR, "did not return");
	}
}

static void write_comment(struct out *o, struct out *text)
{
	out_style(o, STYLE_COMMENT);
	out_str(o, INDENT "# ");
	out_wrapped(o, out_string(text), strlen(INDENT "# "), INDENT "#   ", WIDTH);
	out_style(o, STYLE_PLAIN);
	out_char(o, '\n');
	out_release(text);
}

static void write_given(struct out *o, const char *format, int64_t number)
{
	if (number != NOT_GIVEN)
		out_printf(o, format, number);
}

static void write_completion(struct out *o, const struct traced_submission *s)
{
	static const char *const completions[] = {
		[COMPLETION_UNSEEN] = "its end is not in the trace",
		[COMPLETION_BUSY] = "still busy",
		[COMPLETION_IDLE] = "idle, but no finish event was read",
		[COMPLETION_FINISHED] = "finished",
		[COMPLETION_FAULT] = "DART fault",
	};

	out_str(o, completions[s->completion]);
	write_given(o, " at 0x%" PRIx64, s->fault_addr);
	if (s->npolls || s->nevents) {
		out_str(o, " (");
		out_count(o, s->npolls, "poll");
		out_str(o, ", ");
		out_count(o, s->nevents, "event");
		out_char(o, ')');
	}
}

static void write_submission(struct out *o, size_t number, const struct traced_submission *s)
{
	const char *lead = "; slots ";
	struct out text = { 0 };

	out_printf(&text, "submission %zu: ", number);
	if (s->ntasks != NOT_GIVEN) {
		out_count(&text, (uint64_t)s->ntasks, "task");
		out_str(&text, ", ");
	}
	write_given(&text, "the first of 0x%" PRIx64 " bytes ", s->first_bytes);
	write_given(&text, "at 0x%" PRIx64 ", ", s->first_addr);
	write_given(&text, "on queue %" PRId64, s->queue);
	write_given(&text, " as network 0x%" PRIx64, s->network);
	for (unsigned i = 0; i < MAX_BARS; i++) {
		if (s->slots[i] > 0) {
			out_printf(&text, "%s%u=0x%" PRIx64, lead, i, s->slots[i]);
			lead = " ";
		}
	}
	out_str(&text, "; ");
	write_completion(&text, s);
	write_comment(o, &text);
}

static void write_fold(struct out *o, const struct trace_entry *e, struct fold fold)
{
	struct out text = { 0 };

	if (e->kind == ENTRY_NOTE) {
		out_bytes(&text, e->text.data, e->text.len);
		write_comment(o, &text);
		return;
	}
	for (size_t i = 0; i < fold.period; i++) {
		out_printf(o, "%7u %c %c  ", e[i].line, fold.period > 1 ? '|' : ' ',
			   e[i].kind == ENTRY_WRITE ? 'W' : 'R');
		write_access(o, &e[i]);
		if (fold.times > 1 && i + 1 == fold.period) {
			out_style(o, STYLE_COMMENT);
			out_printf(o, fold.period > 1 ? "\n" INDENT "# the %zu above, " : "  # ",
				   fold.period);
			out_printf(o, "%zu times", fold.times);
			out_style(o, STYLE_PLAIN);
		}
		out_char(o, '\n');
	}
}

void trace_write(struct out *o, const struct trace *t, const struct submissions *jobs)
{
	size_t job = 0;

	write_title(o, "", t);
	out_char(o, '\n');
	for (size_t i = 0; i < t->nentries && !o->error;) {
		struct fold fold = trace_fold(t, i);

		write_fold(o, &t->entries[i], fold);
		for (i += fold.period * fold.times; job < jobs->n && jobs->at[job].entry < i; job++)
			write_submission(o, job + 1, &jobs->at[job]);
	}
	out_char(o, '\n');
	out_count(o, jobs->n, "submission");
	out_char(o, '\n');
	write_left_out(o, t);
}

static void write_pair(struct out *o, const struct write_pair *p)
{
	if (!p->first || !p->other) {
		out_styled(o, p->first ? STYLE_OLD : STYLE_NEW, p->first ? "missing" : "extra  ");
		out_printf(o, p->first ? "%7u         " : "       %7u  ",
			   (p->first ? p->first : p->other)->line);
		write_access(o, p->first ? p->first : p->other);
	} else {
		uint32_t changed = (uint32_t)(p->first->value ^ p->other->value);

		out_printf(o, "changed%7u%7u  ", p->first->line, p->other->line);
		write_name(o, p->first);
		write_value(o, p->first, changed);
		out_str(o, "  ->  ");
		write_value(o, p->other, changed);
	}
	out_char(o, '\n');
}

void comparison_write(struct out *o, const struct trace *first, const struct trace *other,
		      const struct trace_comparison *c)
{
	size_t ndifferent = c->nmissing + c->nextra + c->nchanged;

	write_title(o, "--- ", first);
	write_title(o, "+++ ", other);
	out_str(o, ndifferent ? "\n           ---    +++\n" : "");
	ARRAY_EACH(const struct write_pair, p, c->pairs, c->npairs)
		if (!pair_is_equal(p))
			write_pair(o, p);
	out_char(o, '\n');
	out_count(o, c->npairs - ndifferent, "write");
	out_printf(o, " alike, %zu missing, %zu extra, %zu changed\n", c->nmissing, c->nextra,
		   c->nchanged);
	write_left_out(o, first);
	write_left_out(o, other);
}
