#include "text/comment.h"

#include "base/number.h"
#include "regdb/value.h"

static void append(struct comment *c, const char *text)
{
	size_t len = MIN(strlen(text), sizeof(c->text) - 1 - c->len);

	memcpy(c->text + c->len, text, len);
	c->len += len;
	c->text[c->len] = '\0';
}

static void add_note(struct comment *c, const char *text)
{
	if (c->len)
		append(c, "; ");
	append(c, text);
}

static void append_buffer(struct comment *c, const struct procedure *proc, int slot)
{
	const struct buffer *b = procedure_buffer(proc, slot);
	char name[NUMBER_MAX];

	if (!b)
		*put_int(stpcpy(name, "unbound slot "), slot) = '\0';
	append(c, b ? b->name : name);
}

static void note_selectors(struct comment *c, const struct line *line, const struct procedure *proc)
{
	const struct reg *r = line->ref.reg;

	for (size_t i = 0; i < r->nfields; i++) {
		const struct field *f = r->fields[i];
		uint32_t slot = field_get(f, line->cell.value);

		if (f->type != TYPE_SLOT || !(line->shown & f->mask) || !slot ||
		    slot >= MAX_SLOTS || (f->enable && !field_get(f->enable, line->cell.value)))
			continue;
		append(c, c->len ? ", " : "");
		append_buffer(c, proc, (int)slot);
	}
}

static uint64_t address_in(const struct reg *r, uint32_t word)
{
	for (size_t i = 0; r && i < r->nfields; i++)
		if (r->fields[i]->type == TYPE_ADDR)
			return (uint64_t)field_value(r->fields[i], field_get(r->fields[i], word));
	return 0;
}

static void note_target(struct comment *c, const struct line *line, const struct state *s,
			const struct procedure *proc)
{
	const struct reg *r = line->ref.reg, *base = r ? r->origin.base : NULL;
	uint64_t offset = address_in(r, line->cell.value);
	char text[NUMBER_MAX];

	if (base)
		offset += address_in(base, s->cells[base->cell].value);
	append(c, c->len ? "; " : "");
	append_buffer(c, proc, line->target);
	if (offset) {
		*put_hex(stpcpy(text, "+"), offset) = '\0';
		append(c, text);
	}
}

void comment_on_context(struct comment *c, const struct line *line, const struct state *s,
			const struct procedure *proc)
{
	const struct reg *r = line->ref.reg;

	if (ref_in_header(&line->ref))
		note_selectors(c, line, proc);
	if (line->target != NO_SLOT)
		note_target(c, line, s, proc);
	else if (line->cell.slot != NO_SLOT)
		add_note(c, "data set");
	else if (r && r->origin.l2)
		add_note(c, "in L2");
	if (r && line->cell.status == CELL_RESET)
		add_note(c, evidence_is_guess(&r->reset.evidence) ? "reset?" : "reset");
	if (line->cell.status == CELL_OVERWRITTEN)
		add_note(c, "the last of several writes");
}

void comment_on_guesses(struct comment *c, const struct line *line)
{
	const struct reg *r = line->ref.reg;
	bool mixed;

	if (!r || !(r->nfields ? r->guessed & line->shown : evidence_is_guess(&r->item.evidence)))
		return;
	mixed = r->named & ~r->guessed & line->shown;
	add_note(c, mixed ? "guess:" : "guess");
	for (size_t i = 0; mixed && i < r->nfields; i++) {
		if (r->fields[i]->mask & line->shown & r->guessed) {
			append(c, " ");
			append(c, r->fields[i]->item.name);
		}
	}
	c->doubt = true;
}
