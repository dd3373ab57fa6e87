/*
 * Finds what a name, a glob or an address means. With no generation given it looks in all, the
 * default one first, and shows each register or field once.
 */
#include "report/database.h"

#include "base/number.h"
#include "base/text.h"
#include "regdb/selection.h"
#include "regdb/value.h"
#include "report/describe.h"

struct search {
	const struct regdb *db;
	const struct lookup *query;
	struct arena arena;
	const char *name; /* with the @ of an address put in */
	bool is_glob;
	struct description *found;
	size_t nfound;
};

static bool is_found_already(const struct search *s, const struct description *new)
{
	for (size_t i = 0; i < s->nfound; i++) {
		struct ref there;

		if (s->found[i].gen == new->gen)
			break;
		there = describe_elsewhere(&s->found[i], new->gen);
		if (there.reg == new->reg && there.field == new->field)
			return true;
	}
	return false;
}

static int add(struct search *s, const struct generation *gen, struct ref ref, uint32_t mask)
{
	struct description new = { s->db, gen, ref.reg, ref.field, mask, false, 0 }, *entry;
	uint32_t bits;

	if (is_found_already(s, &new))
		return 0;
	if (s->query->value) {
		if (value_parse(&ref, span_of_string(s->query->value), &bits, LOC_NONE,
				s->arena.diag) < 0)
			return -1;
		new.has_value = true;
		new.word = bits << ref.lsb;
	}
	entry = ARENA_PUSH(&s->arena, s->found, s->nfound);
	if (!entry)
		return -1;
	*entry = new;
	return 0;
}

static int search_glob(struct search *s, const struct generation *gen)
{
	const struct selection *selection =
		selection_new(gen->map, (struct names){ &s->name, 1 }, &s->arena);

	for (size_t i = 0; selection && i < gen->map->nregs; i++) {
		const struct reg *r = gen->map->regs[i];
		uint32_t mask = 0;

		for (unsigned k = 0; k < r->count; k++)
			mask |= selection->masks[r->cell + k];
		if (mask && add(s, gen, ref_of_reg(r, 0), mask) < 0)
			return -1;
	}
	return selection ? 0 : -1;
}

static bool is_block(const struct regmap *map, const char *name)
{
	for (size_t i = 0; i < map->nblocks; i++)
		if (item_is_named(&map->blocks[i]->item, span_of_string(name)))
			return true;
	return false;
}

static int search_generation(struct search *s, const struct generation *gen)
{
	struct span name = span_of_string(s->name);
	struct ref ref;

	if (!gen->map)
		return 0;
	s->is_glob |= is_block(gen->map, s->name);
	if (s->is_glob)
		return search_glob(s, gen);
	if (name_resolve(gen->map, name, NAME_ANY, &ref, LOC_NONE, NULL) == 0)
		return ref.reg ? add(s, gen, ref, ref_mask(&ref)) : 0;
	if (!s->nfound && name_count_matches(gen->map, name) > 0)
		return name_resolve(gen->map, name, NAME_ANY, &ref, LOC_NONE, s->arena.diag);
	return 0;
}

static int report_not_found(const struct search *s, const struct generation *gen)
{
	const char *where = s->query->gen ? s->query->gen->name : "any generation";
	struct diag *d = s->arena.diag;
	const struct reg *below = NULL;
	struct ref ref;

	if (s->is_glob || !gen || !gen->map)
		return diag_error(d, LOC_NONE, "'%s' matches no register or field of %s", s->name,
				  where);
	if (name_resolve(gen->map, span_of_string(s->name), NAME_ANY, &ref, LOC_NONE, d) < 0)
		return -1;
	for (size_t i = 0; i < gen->map->nregs; i++)
		if (!gen->map->regs[i]->block->header && gen->map->regs[i]->addr < ref.addr)
			below = gen->map->regs[i];
	if (!below)
		return diag_error(d, LOC_NONE, "no register of %s is at 0x%" PRIx32, where,
				  ref.addr);
	return diag_error(d, LOC_NONE,
			  "no register of %s is at 0x%" PRIx32
			  "; the one before it on %s is %s, at 0x%" PRIx32,
			  where, ref.addr, gen->name, below->full_name, below->addr);
}

static int search(struct search *s)
{
	const struct generation *first = s->query->gen ? s->query->gen : s->db->default_generation;

	if (first && search_generation(s, first) < 0)
		return -1;
	for (size_t i = 0; !s->query->gen && i < s->db->ngenerations; i++)
		if (s->db->generations[i] != first &&
		    search_generation(s, s->db->generations[i]) < 0)
			return -1;
	return s->nfound ? 0 : report_not_found(s, first);
}

static void add_row(struct columns *c, const struct description *what, const struct field *f)
{
	struct ref ref = f ? ref_of_field(f, 0) : ref_of_reg(what->reg, 0);
	const struct evidence *e = f ? &f->item.evidence : &what->reg->item.evidence;
	char name[FULL_NAME_SIZE], bits[NUMBER_MAX];

	*put_bit_range(bits, ref.lsb, ref.width) = '\0';
	columns_add(c, STYLE_PLAIN, "%s", what->gen->name);
	columns_add(c, STYLE_NAME, "%s", ref_plain_name(&ref, name));
	columns_add(c, STYLE_PLAIN, "0x%" PRIx32, ref.addr);
	columns_add(c, STYLE_PLAIN, "%s", f ? bits : "");
	columns_add(c, STYLE_PLAIN, "%s", f ? field_type_name(f->type) : "");
	columns_add(c, evidence_is_guess(e) ? STYLE_GUESS : STYLE_PLAIN, "%s",
		    e->confidence ? confidence_name(e->confidence) : "");
	columns_add_joined(c, e->sources.at, e->sources.n);
}

static void write_table(struct out *o, const struct search *s)
{
	struct columns c = { .align = "llrllll" };

	columns_headings(&c, "gen\tname\taddress\tbits\ttype\tconfidence\tsources");
	ARRAY_EACH(const struct description, what, s->found, s->nfound) {
		if (!(what->mask & what->reg->named))
			add_row(&c, what, NULL);
		for (size_t i = 0; i < what->reg->nfields; i++)
			if (what->reg->fields[i]->mask & what->mask)
				add_row(&c, what, what->reg->fields[i]);
	}
	columns_print(&c, o, "");
}

static void write_found(struct out *o, struct search *s)
{
	struct json j;

	if (s->query->json) {
		j = json_begin(o);
		json_array(&j, "matches");
		for (size_t i = 0; i < s->nfound; i++)
			describe_write_json(&j, &s->found[i]);
		json_array_end(&j);
		json_end(&j);
	} else if (s->is_glob && !s->query->value) {
		write_table(o, s);
	} else {
		for (size_t i = 0; i < s->nfound; i++) {
			out_str(o, i ? "\n" : "");
			describe_write(o, &s->found[i], &s->arena);
		}
	}
}

int lookup_write(struct out *o, const struct regdb *db, const struct lookup *query, struct diag *d)
{
	struct search s = { .db = db, .query = query, .arena.diag = d };
	bool bare_address = query->name[0] >= '0' && query->name[0] <= '9';
	int status = -1;

	s.name = arena_printf(&s.arena, "%s%s", bare_address ? "@" : "", query->name);
	s.is_glob = strpbrk(query->name, "*?,") != NULL;
	if (s.name && (status = search(&s)) == 0)
		write_found(o, &s);
	arena_release(&s.arena);
	return status;
}
