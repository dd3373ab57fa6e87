#include "text/comment.h"

#include "regdb/value.h"

static void name_slot(struct buffer_name *name, const struct procedure *proc, int slot)
{
	const struct buffer *b = procedure_buffer(proc, slot);
	struct phrase ph = phrase_in(name->text, sizeof(name->text));
	struct out safe = { 0 };

	if (b) {
		out_text(&safe, b->name);
		phrase_add(&ph, out_string(&safe));
		out_release(&safe);
	} else {
		phrase_uint(&ph, "unbound slot ", (uint64_t)slot);
	}
	/* A name that was cut off must not end in half a character. */
	name->len = ph.len;
	while (ph.len == ph.max && name->len && (uint8_t)name->text[name->len - 1] >= 0x80)
		name->len--;
}

void context_set(struct context *c, const struct state *s, const struct procedure *proc)
{
	for (int slot = 0; proc && proc != c->proc && slot < MAX_SLOTS; slot++)
		name_slot(&c->names[slot], proc, slot);
	c->state = s;
	c->proc = proc;
}

static void add_buffer(struct phrase *comment, const struct context *c, int slot)
{
	phrase_bytes(comment, c->names[slot].text, c->names[slot].len);
}

static void note_selectors(struct phrase *comment, const struct line *line, const struct context *c)
{
	const struct reg *r = line->ref.reg;

	for (size_t i = 0; i < r->nfields; i++) {
		const struct field *f = r->fields[i];
		uint32_t slot = field_get(f, line->cell.value);

		if (f->type == TYPE_SLOT && line->shown & f->mask && slot && slot < MAX_SLOTS &&
		    (!f->enable || field_get(f->enable, line->cell.value)))
			add_buffer(phrase_part(comment, ", "), c, (int)slot);
	}
}

static uint64_t address_in(const struct reg *r, uint32_t word)
{
	for (size_t i = 0; r && i < r->nfields; i++)
		if (r->fields[i]->type == TYPE_ADDR)
			return (uint64_t)field_value(r->fields[i], field_get(r->fields[i], word));
	return 0;
}

static void note_target(struct phrase *comment, const struct line *line, const struct context *c)
{
	const struct reg *r = line->ref.reg, *base = r ? r->origin.base : NULL;
	uint64_t offset = address_in(r, line->cell.value);

	if (base)
		offset += address_in(base, c->state->cells[base->cell].value);
	add_buffer(phrase_part(comment, "; "), c, line->target);
	if (offset)
		phrase_hex(comment, "+", offset);
}

void comment_on_context(struct phrase *comment, const struct line *line, const struct context *c)
{
	const struct reg *r = line->ref.reg;

	if (ref_in_header(&line->ref))
		note_selectors(comment, line, c);
	if (line->target != NO_SLOT)
		note_target(comment, line, c);
	else if (line->cell.slot != NO_SLOT)
		phrase_add(phrase_part(comment, "; "), "data set");
	else if (r && r->origin.l2)
		phrase_add(phrase_part(comment, "; "), "in L2");
	if (r && line->cell.status == CELL_RESET)
		phrase_add(phrase_part(comment, "; "),
			   evidence_is_guess(&r->reset.evidence) ? "reset?" : "reset");
	if (line->cell.status == CELL_OVERWRITTEN)
		phrase_add(phrase_part(comment, "; "), "the last of several writes");
}

void comment_on_guesses(struct phrase *comment, const struct line *line)
{
	const struct reg *r = line->ref.reg;
	bool mixed = r->named & ~r->guessed & line->shown;

	phrase_add(phrase_part(comment, "; "), mixed ? "guess:" : "guess");
	for (size_t i = 0; mixed && i < r->nfields; i++)
		if (r->fields[i]->mask & line->shown & r->guessed)
			phrase_add(phrase_part(comment, " "), r->fields[i]->item.name);
}
