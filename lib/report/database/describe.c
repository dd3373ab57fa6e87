#include "report/database/describe.h"

#include "base/columns.h"
#include "base/number.h"
#include "regdb/counterpart.h"
#include "regdb/value.h"
#include "report/database/database.h"
#include "report/database/word.h"
#include "text/print.h"

#define DOC_LEAD "      "

struct ref describe_elsewhere(const struct description *what, const struct generation *other)
{
	const struct field *f;
	const struct reg *r;

	if (!other->map)
		return (struct ref){ 0 };
	if (what->field) {
		f = field_counterpart(what->field, what->gen->map, other->map);
		return f ? ref_of_field(f, 0) : (struct ref){ 0 };
	}
	r = reg_counterpart(what->reg, other->map);
	return r ? ref_of_reg(r, 0) : (struct ref){ 0 };
}

const struct reg *describe_on_soc(const struct description *what, const struct soc *other)
{
	for (size_t i = 0; i < other->map->nregs; i++)
		if (strcmp(other->map->regs[i]->full_name, what->reg->full_name) == 0)
			return other->map->regs[i];
	return NULL;
}

static void write_paragraph(struct out *o, const char *lead, const char *text)
{
	if (text && *text) {
		out_wrapped(o, text, out_text(o, lead), lead, PRINT_WIDTH);
		out_char(o, '\n');
	}
}

static void write_evidence(struct out *o, const struct evidence *e)
{
	out_styled(o, evidence_is_guess(e) ? STYLE_GUESS : STYLE_PLAIN,
		   confidence_name(e->confidence));
	if (e->sources.n) {
		out_str(o, " (");
		out_joined(o, e->sources.at, e->sources.n, ", ");
		out_char(o, ')');
	}
}

static void write_aliases(struct out *o, const char *lead, const struct item *item)
{
	if (item->aliases.n) {
		out_printf(o, "%sAlso called ", lead);
		out_joined(o, item->aliases.at, item->aliases.n, ", ");
		out_str(o, ".\n");
	}
}

static void write_place(struct out *o, const struct description *what)
{
	const struct reg *r = what->reg;

	if (what->unit)
		out_printf(o, "  %s, address 0x%" PRIx64, what->unit->soc->name,
			   unit_address(what->unit, r, 0));
	else
		out_printf(o, "  %s, %s 0x%" PRIx32, what->gen->name,
			   r->block->header ? "header offset" : "address", r->addr);
	if (r->count == 1)
		return;
	for (unsigned i = 0; i < r->naxes; i++)
		out_printf(o, "%s%" PRIu32, i ? " x " : ", ", r->axes[i].count);
	for (unsigned i = 0; i < r->naxes; i++)
		out_printf(o, "%s%" PRIu32, i ? " and " : " elements ", r->axes[i].stride);
	out_str(o, " bytes apart");
}

static void write_needs(struct out *o, const struct soc *soc, uint32_t needs)
{
	char name[FULL_NAME_SIZE];

	if (needs && needs == bits_mask(0, (unsigned)soc->npower)) {
		out_str(o, ", and need every power domain");
		return;
	}
	for (size_t i = 0, n = 0; i < soc->npower; i++)
		if (needs >> i & 1)
			out_printf(o, n++ ? ", %s" : ", and need power in %s",
				   ref_name(&soc->power[i].ref, name));
}

static void write_use(struct out *o, const struct description *what)
{
	struct site site =
		unit_site(what->unit, unit_address(what->unit, what->reg, what->element));
	char name[FULL_NAME_SIZE];
	struct out text = { 0 };

	if (what->element)
		out_printf(&text, "0x%" PRIx64 " is %s. ", site.addr, site_name(&site, name));
	out_printf(&text, "Accesses are %u bits wide", 8 * site.bytes);
	if (what->reg->mmio->access && !reg_is_window(what->reg))
		out_printf(&text, " (%s)", access_name(what->reg->mmio->access));
	write_needs(&text, what->unit->soc, site.needs);
	out_char(&text, '.');
	write_paragraph(o, "  ", out_string(&text));
	out_release(&text);
	for (enum hazard h = 1; h < HAZARD_END; h <<= 1) {
		if (site.hazards & h) {
			out_styled(o, STYLE_ERROR, "  Hazard: ");
			out_printf(o, "%s.\n", hazard_meaning(h));
		}
	}
}

static void write_heading(struct out *o, const struct description *what)
{
	const struct reg *r = what->reg;

	out_styled(o, STYLE_HEADING, r->full_name);
	write_place(o, what);
	if (!r->nfields && r->item.evidence.confidence) {
		out_str(o, ", ");
		write_evidence(o, &r->item.evidence);
	}
	out_char(o, '\n');
	write_paragraph(o, "  ", r->item.doc);
	write_aliases(o, "  ", &r->item);
	if (what->unit)
		write_use(o, what);
	if (r->reset.known) {
		out_printf(o, "  Resets to 0x%" PRIx32 ", ", r->reset.value);
		write_evidence(o, &r->reset.evidence);
		out_str(o, ".\n");
	} else if (r->reset.evidence.confidence) {
		out_str(o, "  Its reset value is unknown.\n");
	}
	write_paragraph(o, "  ", r->reset.doc);
}

static void write_enum(struct out *o, const struct field *f)
{
	struct out text = { 0 };

	ARRAY_EACH(const struct enum_name, e, f->names.at, f->names.n)
		out_printf(&text, e->alias ? " (%" PRIu32 "=%s)" : " %" PRIu32 "=%s", e->value,
			   e->name);
	write_paragraph(o, DOC_LEAD, out_string(&text));
	out_release(&text);
}

static void write_field(struct out *o, const struct field *f, int name_width)
{
	char bits[NUMBER_MAX];

	*put_bit_range(bits, f->lsb, f->width) = '\0';
	out_printf(o, "  %-8s", bits);
	out_style(o, STYLE_NAME);
	out_printf(o, "%-*s", name_width, f->item.name);
	out_style(o, STYLE_PLAIN);
	out_printf(o, "  %-6s  ", field_type_name(f->type));
	write_evidence(o, &f->item.evidence);
	out_char(o, '\n');
	write_paragraph(o, DOC_LEAD, f->item.doc);
	write_aliases(o, DOC_LEAD, &f->item);
	if (f->shift)
		out_printf(o, DOC_LEAD "Stored in units of %" PRIu64 ".\n",
			   UINT64_C(1) << f->shift);
	write_enum(o, f);
}

static void write_fields(struct out *o, const struct description *what)
{
	const struct reg *r = what->reg;
	uint32_t unnamed = what->mask & ~r->named;
	size_t name_width = 0;
	unsigned lsb, width;

	for (size_t i = 0; i < r->nfields; i++)
		if (r->fields[i]->mask & what->mask)
			name_width = MAX(name_width, strlen(r->fields[i]->item.name));
	out_char(o, '\n');
	for (size_t i = 0; i < r->nfields; i++)
		if (r->fields[i]->mask & what->mask)
			write_field(o, r->fields[i], (int)name_width);
	if (!unnamed)
		return;
	out_str(o, "  ");
	while (mask_next_run(&unnamed, &lsb, &width)) {
		char bits[NUMBER_MAX];

		*stpcpy(put_bit_range(bits, lsb, width), " ") = '\0';
		out_styled(o, STYLE_UNNAMED, bits);
	}
	out_str(o, "unnamed\n");
}

static void write_word(struct out *o, const struct description *what)
{
	out_printf(o, "\n  0x%" PRIx64 " is", what->word);
	word_write_fields(o, what->reg, what->word,
			  what->mask & (what->reg->named | (uint32_t)what->word));
	out_str(o, what->reg->nfields ? "\n" : " a plain number\n");
}

static void write_value(struct out *o, const struct description *what, struct arena *a)
{
	struct printer *printer = printer_new(what->gen, PRINT_ALL, NULL, o->colour, a);
	struct ref word = ref_of_reg(what->reg, 0);
	uint32_t value = (uint32_t)what->word;

	if (!printer)
		return;
	out_printf(o, "\n  0x%" PRIx32 " is:\n", value);
	print_bits(printer, o, &word, (struct cell){ value, CELL_WRITTEN, NO_SLOT },
		   what->mask & (what->reg->named | value), NULL);
}

static const struct evidence *evidence_of(const struct ref *ref)
{
	return ref->field ? &ref->field->item.evidence : &ref->reg->item.evidence;
}

static bool is_same_place(const struct ref *a, const struct ref *b)
{
	return b->reg && a->addr == b->addr && a->lsb == b->lsb && a->width == b->width &&
	       strcmp(a->reg->full_name, b->reg->full_name) == 0 &&
	       (!a->field || evidence_of(a)->confidence == evidence_of(b)->confidence);
}

static void add_place(struct columns *c, const char *generations, const struct ref *ref)
{
	char name[FULL_NAME_SIZE], bits[NUMBER_MAX];

	*put_bit_range(bits, ref->lsb, ref->width) = '\0';
	columns_add(c, STYLE_PLAIN, "%s", generations);
	columns_add(c, STYLE_NAME, "%s", ref_plain_name(ref, name));
	columns_add(c, STYLE_PLAIN, "0x%" PRIx32, ref->addr);
	columns_add(c, STYLE_PLAIN, "%s", ref->field ? bits : "");
	columns_add(c, STYLE_PLAIN, "%s",
		    ref->field ? confidence_name(evidence_of(ref)->confidence) : "");
}

/* Neighbouring generations that agree share a row. */
static void write_generations(struct out *o, const struct description *what)
{
	struct columns c = { .align = "llrll" };
	struct out names = { 0 };
	struct ref row = { 0 };

	for (size_t i = 0; i <= what->db->ngenerations; i++) {
		const struct generation *gen =
			i < what->db->ngenerations ? what->db->generations[i] : NULL;
		struct ref ref = gen ? describe_elsewhere(what, gen) : (struct ref){ 0 };

		if (row.reg && !is_same_place(&row, &ref)) {
			add_place(&c, out_string(&names), &row);
			names.len = 0;
		}
		row = ref;
		if (gen && ref.reg)
			out_printf(&names, "%s%s", names.len ? " " : "", gen->name);
	}
	out_release(&names);
	out_str(o, "\n  In each generation that has it:\n");
	columns_print(&c, o, "    ");
}

static void write_socs(struct out *o, const struct description *what)
{
	struct columns c = { .align = "llr" };

	for (size_t i = 0; i < what->db->nsocs; i++) {
		const struct soc *soc = what->db->socs[i];
		const struct reg *r = describe_on_soc(what, soc);

		ARRAY_EACH(const struct unit, u, soc->units, r ? soc->nunits : 0) {
			columns_add(&c, STYLE_PLAIN, "%s", soc->name);
			columns_add(&c, STYLE_PLAIN, "%s", u->node);
			columns_add(&c, STYLE_PLAIN, "0x%" PRIx64, unit_address(u, r, 0));
		}
	}
	out_str(o, "\n  In each engine that has it:\n");
	columns_print(&c, o, "    ");
}

static void write_other_names(struct out *o, const struct description *what)
{
	struct columns c = { .align = "lll" };
	char name[FULL_NAME_SIZE];

	ARRAY_EACH(const struct other_name, n, what->others.at, what->others.n) {
		const char *last = strrchr(n->name, '.');

		/* That a field has our own name elsewhere too is no news. */
		if (!describe_covers(what, n) ||
		    (last && n->ref.field &&
		     name_is(n->ref.field->item.name, span_of_string(last + 1))))
			continue;
		out_str(o, c.cells.len ? "" : "\n  What others call it:\n");
		columns_add(&c, STYLE_PLAIN, "%s", n->source);
		columns_add(&c, STYLE_NAME, "%s", n->name);
		columns_add(&c, STYLE_PLAIN, "%s", ref_plain_name(&n->ref, name));
	}
	columns_print(&c, o, "    ");
}

static bool cites(const struct evidence *e, const char *key)
{
	for (size_t i = 0; i < e->sources.n; i++)
		if (strcmp(e->sources.at[i], key) == 0)
			return true;
	return false;
}

static void write_sources(struct out *o, const struct description *what)
{
	struct columns c = { .align = "llll" };
	const struct reg *r = what->reg;

	ARRAY_EACH(const struct source, s, what->db->sources, what->db->nsources) {
		bool cited = (!r->nfields && cites(&r->item.evidence, s->key)) ||
			     cites(&r->reset.evidence, s->key);

		for (size_t i = 0; i < r->nfields; i++)
			cited |= r->fields[i]->mask & what->mask &&
				 cites(&r->fields[i]->item.evidence, s->key);
		ARRAY_EACH(const struct other_name, n, what->others.at, what->others.n)
			cited |= describe_covers(what, n) && strcmp(n->source, s->key) == 0;
		if (cited)
			sources_add_row(&c, s);
	}
	out_str(o, c.nrows ? "\n  Sources:\n" : "");
	columns_print(&c, o, "    ");
}

void describe_write(struct out *o, const struct description *what, struct arena *a)
{
	write_heading(o, what);
	if (what->has_value && what->unit)
		write_word(o, what);
	else if (what->has_value)
		write_value(o, what, a);
	if (what->reg->nfields || !what->unit)
		write_fields(o, what);
	if (what->field && !what->unit)
		describe_claims(o, what, what->field);
	(what->unit ? write_socs : write_generations)(o, what);
	write_other_names(o, what);
	write_sources(o, what);
}
