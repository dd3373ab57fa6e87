#include "report/diff.h"

#include "base/columns.h"
#include "base/number.h"
#include "model/summary.h"
#include "regdb/value.h"
#include "report/listing.h"

enum {
	MAX_LISTED_RANGES = 6,
};

struct report {
	struct out *out;
	struct diff *d;
	const struct lifter *lifters[NSIDES];
	struct out remark; /* of the row being made */
	bool begun;
};

static const enum style side_styles[NSIDES] = { STYLE_OLD, STYLE_NEW };

const struct field weight_field = { .type = TYPE_FP16, .width = 16 };

const char *change_name(const struct field_change *c, enum side side, unsigned count,
			char name[static CHANGE_NAME_SIZE])
{
	struct ref ref = c->sides[side].ref;

	ref.count = count;
	ref_name(&ref, name);
	if (c->slot)
		stpcpy(name + strlen(name), ".slot");
	return name;
}

static void begin_paragraph(struct report *r)
{
	for (enum side s = OLD; s < NSIDES && !r->begun; s++) {
		out_styled(r->out, side_styles[s], s == OLD ? "--- " : "+++ ");
		overview_write_title(r->out, r->d->sides[s].p);
	}
	r->begun = true;
	out_char(r->out, '\n');
}

static struct out *next_remark(struct report *r)
{
	out_str(&r->remark, r->remark.len ? "; " : "# ");
	return &r->remark;
}

static void add_row(struct report *r, struct columns *rows, enum style style, const char *name,
		    const char *old, const char *new)
{
	columns_add(rows, style, "%s", name);
	columns_add(rows, STYLE_OLD, "%s", old);
	columns_add(rows, STYLE_COMMENT, "->");
	columns_add(rows, STYLE_NEW, "%s", new);
	columns_add(rows, STYLE_COMMENT, "%s", out_string(&r->remark));
	r->remark.len = 0;
}

static const char *reading_text(const struct field_change *c, enum side side,
				char text[static VALUE_SIZE])
{
	const struct reading *reading = &c->sides[side];

	if (reading->status == CELL_UNKNOWN)
		return c->slot || ref_in_header(&reading->ref) ? "none" : "unknown";
	if (!c->slot)
		return value_text(reading->ref.field, reading->bits, text);
	*put_uint(text, reading->bits) = '\0';
	return text;
}

/* What the slot holds, if the change is of a slot and the container says. */
static const char *buffer_name(const struct diff *d, const struct field_change *c, enum side side)
{
	const struct reading *reading = &c->sides[side];
	const struct field *f = reading->ref.field;
	const struct buffer *b = NULL;

	if (c->slot && reading->status != CELL_UNKNOWN)
		b = procedure_buffer(d->sides[side].place.proc, (int)reading->bits);
	else if (f && f->type == TYPE_SLOT)
		b = procedure_buffer(d->sides[side].place.proc,
				     state_selected_slot(d->sides[side].state, f));
	return b && !b->inferred ? b->name : NULL;
}

static void remark_on_buffers(struct report *r, const struct field_change *c)
{
	const char *old = buffer_name(r->d, c, OLD), *new = buffer_name(r->d, c, NEW);

	if (old && new != NULL && strcmp(old, new) == 0)
		out_printf(next_remark(r), "still %s", new);
	else if (old && new)
		out_printf(next_remark(r), "%s -> %s", old, new);
	else if (old || new)
		out_printf(next_remark(r), "%s %s", old ? "was" : "now", old ? old : new);
}

static void remark_on(struct report *r, const struct field_change *c)
{
	const struct reading *old = &c->sides[OLD], *new = &c->sides[NEW];
	const struct field *f = new->ref.field;

	remark_on_buffers(r, c);
	if (f && f->type == TYPE_TASK && old->bits == new->bits && old->status == new->status)
		out_str(next_remark(r), "now another task");
	if (old->status == CELL_RESET || new->status == CELL_RESET)
		out_str(next_remark(r), old->status == new->status  ? "both reset"
					: old->status == CELL_RESET ? "was reset"
								    : "now reset");
	if (old->ref.reg && strcmp(old->ref.reg->full_name, new->ref.reg->full_name) != 0)
		out_printf(next_remark(r), "was in %s", old->ref.reg->item.name);
	if (f && f->guess)
		out_str(next_remark(r), "guess");
}

/* Whether `b` is the same change as `a`, so many elements further on. */
static bool repeats(const struct field_change *a, const struct field_change *b, unsigned elements)
{
	for (enum side s = OLD; s < NSIDES; s++) {
		const struct reading *x = &a->sides[s], *y = &b->sides[s];

		if (x->ref.reg != y->ref.reg || x->ref.lsb != y->ref.lsb || x->bits != y->bits ||
		    x->status != y->status || x->ref.element + elements != y->ref.element)
			return false;
	}
	return a->slot == b->slot;
}

static void write_field_changes(struct report *r)
{
	const struct field_change *end = r->d->changes + r->d->nchanges;
	char name[CHANGE_NAME_SIZE], old[VALUE_SIZE], new[VALUE_SIZE];
	struct columns rows = { .align = "lrlll" };
	unsigned count;

	for (const struct field_change *c = r->d->changes; c < end; c += count) {
		for (count = 1; c + count < end && repeats(c, c + count, count);)
			count++;
		remark_on(r, c);
		add_row(r, &rows, c->slot || c->sides[NEW].ref.field ? STYLE_NAME : STYLE_UNNAMED,
			change_name(c, NEW, count, name), reading_text(c, OLD, old),
			reading_text(c, NEW, new));
	}
	columns_print(&rows, r->out, "  ");
}

static void write_heading(struct report *r, enum side side, size_t task, const char *event)
{
	const struct diff_side *s = &r->d->sides[side];
	struct task_pair pair = r->d->pair;
	char summary[SUMMARY_SIZE];
	struct operation op;

	state_load(s->state, &s->p->tasks[task]);
	lift(r->lifters[side], s->state, &op);
	out_style(r->out, *event ? side_styles[side] : STYLE_HEADING);
	out_str(r->out, "task ");
	if (!*event && pair.old != pair.new)
		out_printf(r->out, "%zu -> ", pair.old);
	out_printf(r->out, "%zu%s: %s", task, event, summary_text(&op, summary));
	out_style(r->out, STYLE_PLAIN);
	out_char(r->out, '\n');
}

static void write_tasks(struct report *r)
{
	struct diff *d = r->d;

	for (bool after_gap = false; diff_next_task(d); after_gap = !d->nchanges) {
		if (d->nchanges || !after_gap)
			begin_paragraph(r);
		if (d->pair.new == NO_TASK)
			write_heading(r, OLD, d->pair.old, " removed");
		else
			write_heading(r, NEW, d->pair.new, d->nchanges ? "" : " inserted");
		write_field_changes(r);
	}
}

static const char *datum_text(const struct datum *v, struct out *text)
{
	text->len = 0;
	if (!v->n)
		return v->text ? v->text : "none";
	for (size_t i = 0; i < v->n; i++)
		out_printf(text, "%s%" PRIu64, i ? "," : v->n > 1 ? "[" : "", v->numbers[i]);
	out_str(text, v->n > 1 ? "]" : "");
	return out_string(text);
}

static void write_buffer_changes(struct report *r)
{
	struct columns rows = { .align = "lrlll" };
	struct out old = { 0 }, new = { 0 };

	for (size_t i = 0; i < r->d->nbuffer_changes; i++) {
		const struct buffer_change *c = &r->d->buffer_changes[i];

		if (c->weights)
			continue;
		if (c->procedure)
			out_printf(next_remark(r), "of %s", c->procedure);
		add_row(r, &rows, STYLE_NAME, c->name, datum_text(&c->sides[OLD], &old),
			datum_text(&c->sides[NEW], &new));
	}
	if (rows.cells.len) {
		begin_paragraph(r);
		out_styled(r->out, STYLE_HEADING, "buffers");
		out_char(r->out, '\n');
	}
	columns_print(&rows, r->out, "  ");
	out_release(&old);
	out_release(&new);
}

static void write_ranges(struct out *o, const struct weight_changes *w)
{
	for (size_t i = 0; i < MIN(w->nranges, MAX_LISTED_RANGES); i++)
		out_printf(o, "  bytes 0x%" PRIx64 "..0x%" PRIx64 "\n", w->ranges[i].first,
			   w->ranges[i].last);
	if (w->nranges <= MAX_LISTED_RANGES)
		return;
	out_str(o, "  and ");
	out_count(o, w->nranges - MAX_LISTED_RANGES, "more range");
	out_printf(o, ", up to 0x%" PRIx64 "\n", w->ranges[w->nranges - 1].last);
}

static void write_weights(struct report *r, const struct buffer_change *c)
{
	const struct weight_changes *w = c->weights;
	struct out *o = r->out;
	char text[VALUE_SIZE];

	begin_paragraph(r);
	out_styled(o, STYLE_HEADING, c->name);
	out_str(o, c->procedure ? " of " : "");
	out_text(o, c->procedure ? c->procedure : "");
	out_printf(o, ": %" PRIu64 " of ", w->nvalues);
	out_count(o, w->ncompared, "fp16 value");
	out_str(o, " changed\n");
	write_ranges(o, w);
	out_printf(o, "  largest change %g, at 0x%" PRIx64 ": ", w->largest, w->largest_off);
	out_styled(o, STYLE_OLD, value_text(&weight_field, w->largest_bits[OLD], text));
	out_str(o, " -> ");
	out_styled(o, STYLE_NEW, value_text(&weight_field, w->largest_bits[NEW], text));
	out_char(o, '\n');
}

/* Once for all elements of an array. `list` has a space before and after each name. */
static void list_without_index(struct out *list, const char *name)
{
	const char *open = strchr(name, '['), *close = open ? strchr(open, ']') : NULL;
	char entry[FULL_NAME_SIZE + 2];

	if (close && close[1])
		(void)snprintf(entry, sizeof(entry), " %.*s%s ", (int)(open - name), name,
			       close + 1);
	else
		(void)snprintf(entry, sizeof(entry), " %s ", name);
	if (name[0] == '@' || !strstr(out_string(list), entry))
		out_str(list, entry + (list->len > 0));
}

static void write_alone(struct report *r, enum side side)
{
	const struct diff_side *s = &r->d->sides[side];
	struct out list = { 0 };

	if (!s->alone.n)
		return;
	for (size_t i = 0; i < s->alone.n; i++)
		list_without_index(&list, s->alone.at[i]);
	begin_paragraph(r);
	out_style(r->out, STYLE_HEADING);
	out_printf(r->out, "set, but only %s has them", s->p->gen->name);
	out_style(r->out, STYLE_PLAIN);
	out_str(r->out, "\n  ");
	if (!list.error) {
		list.len--;
		out_wrapped(r->out, out_string(&list) + 1, strlen("  "), "  ", PRINT_WIDTH);
	}
	out_char(r->out, '\n');
	out_release(&list);
}

static void write_notes(struct report *r)
{
	struct columns rows = { .align = "ll" };

	if (!r->d->nnotes)
		return;
	begin_paragraph(r);
	out_styled(r->out, STYLE_HEADING, "not counted");
	out_char(r->out, '\n');
	for (size_t i = 0; i < r->d->nnotes; i++) {
		columns_add(&rows, STYLE_COMMENT, "%s", r->d->notes[i].topic);
		columns_add(&rows, STYLE_PLAIN, "%s", r->d->notes[i].text);
	}
	columns_print(&rows, r->out, "  ");
}

static void write_total(struct report *r)
{
	const struct diff *d = r->d;
	const struct {
		size_t n;
		const char *noun, *event;
	} counts[] = {
		{ d->nchanged, "task", " changed" },
		{ d->ninserted, "task", " inserted" },
		{ d->nremoved, "task", " removed" },
		{ d->nbuffer_changes, "change", " to buffers" },
	};
	const char *separator = "";

	begin_paragraph(r);
	for (size_t i = 0; i < ARRAY_LEN(counts); i++) {
		if (!counts[i].n)
			continue;
		out_str(r->out, separator);
		out_count(r->out, counts[i].n, counts[i].noun);
		out_str(r->out, counts[i].event);
		separator = ", ";
	}
	out_str(r->out, diff_found_any(d) ? "\n" : "no differences in what was compared\n");
}

int diff_write(struct out *o, struct diff *d)
{
	struct report r = { .out = o, .d = d };
	int status;

	for (enum side s = OLD; s < NSIDES; s++)
		if (program_is_decoded(d->sides[s].p) &&
		    !(r.lifters[s] = lifter_new(d->sides[s].p->gen, d->arena)))
			return -1;
	write_tasks(&r);
	status = diff_finish(d);
	write_buffer_changes(&r);
	for (size_t i = 0; i < d->nbuffer_changes; i++)
		if (d->buffer_changes[i].weights)
			write_weights(&r, &d->buffer_changes[i]);
	write_alone(&r, OLD);
	write_alone(&r, NEW);
	write_notes(&r);
	if (r.begun)
		write_total(&r);
	out_release(&r.remark);
	return status;
}
