/*
 * Finds what a name, a glob or an address means. With no generation given it looks in all, the
 * default one first, and shows each register or field once. What no task has is looked for among
 * the memory-mapped registers, and last among other projects' names.
 */
#include "report/database/database.h"

#include "base/number.h"
#include "base/text.h"
#include "program/usual_task.h"
#include "regdb/counterpart.h"
#include "regdb/selection.h"
#include "regdb/value.h"
#include "report/database/describe.h"

struct lookup_search {
	const struct regdb *db;
	const struct lookup *query;
	struct arena arena;
	const char *name; /* with the @ of an address put in */
	bool is_glob;
	struct description *found;
	size_t nfound;
	struct other_names others;
	struct out preface;	 /* says how an offset or another project's name was understood */
	struct task_place place; /* at the offset */
};

static bool is_found_already(const struct lookup_search *s, const struct description *next)
{
	ARRAY_EACH(const struct description, old, s->found, s->nfound) {
		struct ref there;

		if (describe_map(old) == describe_map(next))
			break;
		if (next->unit && describe_on_soc(old, next->unit->soc) == next->reg)
			return true;
		there = next->gen ? describe_elsewhere(old, next->gen) : (struct ref){ 0 };
		if (there.reg == next->reg && there.field == next->field)
			return true;
	}
	return false;
}

static int parse_value(struct lookup_search *s, const struct ref *ref, uint64_t *word)
{
	struct span text = span_of_string(s->query->value);
	uint32_t bits;

	if (reg_bytes(ref->reg) == 8 && ref->width == 32 && !ref->field && parse_uint(text, word))
		return 0;
	if (value_parse(ref, text, &bits, LOC_NONE, s->arena.diag) < 0)
		return -1;
	*word = bits << ref->lsb;
	return 0;
}

/* `scope` says where it was found: in which generation or engine. */
static int add(struct lookup_search *s, struct description scope, struct ref ref, uint32_t mask)
{
	struct description *entry;

	scope.reg = ref.reg;
	scope.field = ref.field;
	scope.element = ref.element;
	scope.mask = mask;
	scope.others = s->others;
	scope.has_value = s->query->value;
	if (is_found_already(s, &scope))
		return 0;
	if ((scope.has_value && parse_value(s, &ref, &scope.word) < 0) ||
	    !(entry = ARENA_PUSH(&s->arena, s->found, s->nfound)))
		return -1;
	*entry = scope;
	return 0;
}

/* A window has no cells to be selected. */
static uint32_t selected_bits(const struct selection *selection, const struct reg *r)
{
	uint32_t mask = 0;

	for (unsigned i = 0; !reg_is_window(r) && i < r->count; i++)
		mask |= selection->masks[r->cell + i];
	for (size_t i = 0; reg_is_window(r) && i < selection->globs.n; i++)
		if (glob_matches(selection->globs.at[i], r->full_name) ||
		    glob_matches(selection->globs.at[i], r->item.name) ||
		    item_is_named(&r->block->item, span_of_string(selection->globs.at[i])))
			mask = UINT32_MAX;
	return mask;
}

static int search_glob(struct lookup_search *s, struct description scope)
{
	const struct regmap *map = describe_map(&scope);
	const struct selection *selection =
		selection_new(map, (struct names){ &s->name, 1 }, &s->arena);

	for (size_t i = 0; selection && i < map->nregs; i++) {
		uint32_t mask = selected_bits(selection, map->regs[i]);

		if (mask && add(s, scope, ref_of_reg(map->regs[i], 0), mask) < 0)
			return -1;
	}
	return selection ? 0 : -1;
}

static int report_ambiguous(const struct lookup_search *s, const struct regmap *map)
{
	const struct other_name *only = NULL;
	char name[FULL_NAME_SIZE];
	size_t n = 0;
	struct ref ref;

	name_resolve(map, span_of_string(s->name), NAME_ANY, &ref, LOC_NONE, s->arena.diag);
	ARRAY_EACH(const struct other_name, other, s->others.at, s->others.n)
		if (other->gen->map == map && other_name_fit(other, s->name) == FIT_WHOLE && !n++)
			only = other;
	if (n == 1)
		diag_remark(s->arena.diag, LOC_NONE, "%s:%s is %s", only->source, only->name,
			    ref_plain_name(&only->ref, name));
	return -1;
}

static int search_map(struct lookup_search *s, struct description scope)
{
	const struct regmap *map = describe_map(&scope);
	struct span name = span_of_string(s->name);
	struct ref ref;

	if (!map)
		return 0;
	s->is_glob |= regmap_find_block(map, name) != NULL;
	if (s->is_glob)
		return search_glob(s, scope);
	if (name_resolve(map, name, NAME_ANY, &ref, LOC_NONE, NULL) == 0)
		return ref.reg ? add(s, scope, ref, ref_mask(&ref)) : 0;
	if (!s->nfound && name_count_matches(map, name) > 0)
		return report_ambiguous(s, map);
	return 0;
}

static int search_generation(struct lookup_search *s, const struct generation *gen)
{
	return search_map(s, (struct description){ .db = s->db, .gen = gen });
}

/* An address is a physical one or, on a SoC that was named, an offset into its first engine. */
static int search_soc(struct lookup_search *s, const struct soc *soc)
{
	if (soc->units && (s->name[0] != '@' || s->is_glob))
		return search_map(s, (struct description){ .db = s->db, .unit = soc->units });
	ARRAY_EACH(const struct unit, u, soc->units, soc->nunits) {
		struct site site;

		if (unit_resolve(u, span_of_string(s->name), &site, LOC_NONE, NULL) < 0)
			return 0;
		if (s->query->soc && site.addr < soc->aperture)
			site = unit_site(u, u->base + site.addr);
		if (site.ref.reg && !(s->nfound && reg_is_window(site.ref.reg)))
			return add(s, (struct description){ .db = s->db, .unit = u }, site.ref,
				   ref_mask(&site.ref));
	}
	return 0;
}

/* The same bits in `gen`, which the name's source may not have described. */
static struct ref carry_over(const struct other_name *n, const struct generation *gen)
{
	const struct field *f =
		n->ref.field ? field_counterpart(n->ref.field, n->gen->map, gen->map) : NULL;
	const struct reg *r = n->ref.width == 32 ? reg_counterpart(n->ref.reg, gen->map) : NULL;

	if (gen == n->gen)
		return n->ref;
	return f ? ref_of_field(f, 0) : r ? ref_of_reg(r, 0) : (struct ref){ 0 };
}

/* With `carried`, the names of other generations count for the one that was asked for. */
static int search_other_names(struct lookup_search *s, bool carried)
{
	ARRAY_EACH(const struct other_name, n, s->others.at, s->others.n) {
		const struct generation *gen = s->query->gen ? s->query->gen : n->gen;
		size_t before = s->nfound;
		char name[FULL_NAME_SIZE];
		struct ref ref;

		if ((gen != n->gen && !carried) || !other_name_fit(n, s->query->name) ||
		    !(ref = carry_over(n, gen)).reg)
			continue;
		if (add(s, (struct description){ .db = s->db, .gen = gen }, ref, ref_mask(&ref)) <
		    0)
			return -1;
		if (s->nfound > before)
			out_printf(&s->preface, "%s is %s's name for %s on %s.\n", n->name,
				   n->source, ref_plain_name(&n->ref, name), n->gen->name);
	}
	return 0;
}

static int search_offset(struct lookup_search *s, uint64_t offset)
{
	const struct generation *gen = s->query->gen ? s->query->gen : s->db->default_generation;
	char name[FULL_NAME_SIZE];
	struct ref ref;

	if (!gen || !gen->map)
		return diag_error(s->arena.diag, LOC_NONE, "name a generation");
	if (usual_task_find(gen, offset, &s->place, &s->arena) < 0)
		return -1;
	ref = s->place.word;
	if (offset % 4 && !s->place.nwritten)
		ref = ref_with_bits(ref, 8 * (unsigned)(offset % 4), 8);
	out_printf(&s->preface, "Offset 0x%" PRIx64 " of an ordinary %s task ", offset, gen->name);
	if (s->place.nwritten)
		out_printf(&s->preface, "opens the packet that writes %" PRIu32 " words from ",
			   s->place.nwritten);
	out_printf(&s->preface, "%s%s", s->place.nwritten ? "" : "is ", ref_name(&ref, name));
	if (!ref_in_header(&ref))
		out_printf(&s->preface, ", at 0x%05" PRIx32, ref.addr);
	out_str(&s->preface, ".\n");
	if (s->place.nwritten || !ref.reg)
		return 0;
	return add(s, (struct description){ .db = s->db, .gen = gen }, ref, ref_mask(&ref));
}

static int report_not_mapped(const struct lookup_search *s, const struct soc *soc)
{
	struct site site;

	if (s->is_glob)
		return diag_error(s->arena.diag, LOC_NONE,
				  "'%s' matches no register or field of %s", s->name, soc->name);
	if (unit_resolve(soc->units, span_of_string(s->name), &site, LOC_NONE, s->arena.diag) < 0)
		return -1;
	return diag_error(s->arena.diag, LOC_NONE, "no register of %s is at 0x%" PRIx64,
			  s->query->soc ? soc->name : "any SoC", site.addr);
}

static int report_not_found(const struct lookup_search *s, const struct generation *gen)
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

static bool looks_mapped(const struct lookup_search *s, const struct soc *soc)
{
	struct span name = span_of_string(s->name), block;
	uint64_t addr;

	if (s->name[0] == '@')
		return parse_uint(span_from(name, 1), &addr) && addr > UINT32_MAX;
	return span_cut(&name, '.', &block) && regmap_find_block(soc->map, block);
}

static int search(struct lookup_search *s)
{
	const struct lookup *q = s->query;
	const struct generation *first = q->gen ? q->gen : s->db->default_generation;
	bool in_tasks;

	s->is_glob = strpbrk(q->name, "*?,") != NULL;
	if (!(s->name = arena_printf(&s->arena, "%s%s", is_digit(*q->name) ? "@" : "", q->name)))
		return -1;
	if (first && !q->soc && search_generation(s, first) < 0)
		return -1;
	for (size_t i = 0; !q->gen && !q->soc && i < s->db->ngenerations; i++)
		if (s->db->generations[i] != first &&
		    search_generation(s, s->db->generations[i]) < 0)
			return -1;
	in_tasks = s->nfound || q->gen;
	for (size_t i = 0; !in_tasks && i < s->db->nsocs; i++)
		if ((!q->soc || q->soc == s->db->socs[i]) && search_soc(s, s->db->socs[i]) < 0)
			return -1;
	for (int carried = 0; carried <= 1 && !s->nfound && !q->soc; carried++)
		if (search_other_names(s, carried) < 0)
			return -1;
	if (s->nfound)
		return 0;
	if (q->soc || (!q->gen && s->db->nsocs && looks_mapped(s, s->db->socs[0])))
		return report_not_mapped(s, q->soc ? q->soc : s->db->socs[0]);
	return report_not_found(s, first);
}

static void add_row(struct columns *c, const struct description *what, const struct field *f)
{
	struct ref ref = f ? ref_of_field(f, 0) : ref_of_reg(what->reg, 0);
	const struct evidence *e = f ? &f->item.evidence : &what->reg->item.evidence;
	char name[FULL_NAME_SIZE], bits[NUMBER_MAX];

	*put_bit_range(bits, ref.lsb, ref.width) = '\0';
	columns_add(c, STYLE_PLAIN, "%s", describe_map(what)->name);
	columns_add(c, STYLE_NAME, "%s", ref_plain_name(&ref, name));
	columns_add(c, STYLE_PLAIN, "0x%" PRIx64,
		    what->unit ? unit_address(what->unit, what->reg, 0) : ref.addr);
	columns_add(c, STYLE_PLAIN, "%s", f ? bits : "");
	columns_add(c, STYLE_PLAIN, "%s", f ? field_type_name(f->type) : "");
	columns_add(c, evidence_is_guess(e) ? STYLE_GUESS : STYLE_PLAIN, "%s",
		    e->confidence ? confidence_name(e->confidence) : "");
	columns_add_joined(c, e->sources.at, e->sources.n);
}

static void write_table(struct out *o, const struct lookup_search *s)
{
	struct columns c = { .align = "llrllll" };

	columns_headings(&c, s->found->unit ? "SoC" : "gen");
	columns_headings(&c, "name\taddress\tbits\ttype\tconfidence\tsources");
	ARRAY_EACH(const struct description, what, s->found, s->nfound) {
		if (!(what->mask & what->reg->named))
			add_row(&c, what, NULL);
		for (size_t i = 0; i < what->reg->nfields; i++)
			if (what->reg->fields[i]->mask & what->mask)
				add_row(&c, what, what->reg->fields[i]);
	}
	columns_print(&c, o, "");
}

static void write_found(struct out *o, struct lookup_search *s)
{
	struct json j;

	if (s->query->json) {
		j = json_begin(o);
		if (s->query->offset)
			json_uint(&j, "offset", *s->query->offset);
		if (s->place.nwritten) {
			json_object(&j, "packet");
			json_uint(&j, "address", s->place.word.addr);
			json_uint(&j, "count", s->place.nwritten);
			json_object_end(&j);
		}
		json_array(&j, "matches");
		for (size_t i = 0; i < s->nfound; i++)
			describe_write_json(&j, &s->found[i]);
		json_array_end(&j);
		json_end(&j);
	} else if (s->is_glob && !s->query->value) {
		write_table(o, s);
	} else {
		out_lines(o, out_string(&s->preface));
		for (size_t i = 0; i < s->nfound; i++) {
			out_str(o, i || s->preface.len ? "\n" : "");
			describe_write(o, &s->found[i], &s->arena);
		}
	}
}

int lookup_write(struct out *o, const struct regdb *db, const struct lookup *query, struct diag *d)
{
	struct lookup_search s = { .db = db, .query = query, .arena.diag = d };
	int status = other_names_read(&s.others, db, &s.arena);

	if (status == 0)
		status = query->offset ? search_offset(&s, *query->offset) : search(&s);
	if (status == 0)
		write_found(o, &s);
	out_release(&s.preface);
	arena_release(&s.arena);
	return status;
}
