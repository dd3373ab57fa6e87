#include "anefw/subjects.h"

#include "base/text.h"

static int add_subject(struct subjects *all, struct subject subject)
{
	struct subject *added = ARENA_PUSH(&all->cli->arena, all->at, all->n);

	if (added)
		*added = subject;
	return added ? 0 : -1;
}

static struct subject register_subject(const struct subjects *all, struct ref ref)
{
	struct stretch first = { unit_address(all->unit, ref.reg, ref.element), reg_bytes(ref.reg),
				 NULL };

	return (struct subject){ "register", first, ref };
}

static struct subject string_subject(const struct string *s)
{
	return (struct subject){ .kind = "string", .where = { s->addr, s->text.len, NULL } };
}

static struct subject subject_at(const struct subjects *all, struct stretch where)
{
	const struct string *s = where.size == 1 ? string_at(all->an, where.addr) : NULL;
	struct site site = { 0 };

	if (where.function)
		return (struct subject){ .kind = "function", .where = where };
	if (s && s->addr == where.addr)
		return string_subject(s);
	if (where.size == 1 && all->unit)
		site = unit_site(all->unit, where.addr);
	if (site.ref.reg && !reg_is_window(site.ref.reg))
		return register_subject(all, site.ref);
	return (struct subject){ .kind = "address", .where = where };
}

static int find_places(struct subjects *all, const char *text)
{
	struct stretches found = { 0 };

	if (find_stretches(all->cli, all->an, text, &found) < 0)
		return -1;
	ARRAY_EACH(const struct stretch, s, found.at, found.n)
		if (add_subject(all, subject_at(all, *s)) < 0)
			return -1;
	return 0;
}

/* As mmio shows it, a name may have [*] for all elements; so it is tried as a glob too. */
static int find_registers(struct subjects *all, const char *text)
{
	const struct regmap *map = all->unit ? all->unit->soc->map : NULL;
	struct span name = span_of_string(text);
	struct ref ref;

	if (!map)
		return 0;
	while (name.len > strlen("[*]") &&
	       span_starts_with(span_from(name, name.len - strlen("[*]")), "[*]"))
		name.len -= strlen("[*]");
	if (name_resolve(map, name, NAME_ANY, &ref, LOC_NONE, NULL) == 0 && ref.reg)
		return add_subject(all, register_subject(all, ref));
	for (size_t k = 0; k < map->nregs; k++) {
		const struct reg *r = map->regs[k];
		const struct field *f = reg_find_field(r, name);
		bool matches = f || glob_matches(text, r->full_name) || name_is(r->item.name, name);

		ref = f ? ref_of_field(f, 0) : ref_of_reg(r, 0);
		ref.count = r->count;
		if (matches && !reg_is_window(r) &&
		    add_subject(all, register_subject(all, ref)) < 0)
			return -1;
	}
	return 0;
}

static int find_strings(struct subjects *all, const char *text, bool in_part)
{
	ARRAY_EACH(const struct string, s, all->an->strings, all->an->nstrings) {
		bool matches = in_part ? span_find(s->text, text) != NULL
				       : glob_matches(text, (const char *)s->text.data);

		if (matches && add_subject(all, string_subject(s)) < 0)
			return -1;
	}
	return 0;
}

/* A part of a string is the last resort, as a function's name is often in its own messages. */
int subjects_find(struct subjects *all, const char *text)
{
	if (find_places(all, text) < 0 || (!all->n && find_registers(all, text) < 0) ||
	    find_strings(all, text, false) < 0 ||
	    (!all->n && *text && find_strings(all, text, true) < 0))
		return -1;
	return all->n ? 0
		      : no_such_name(all->cli, all->an, text,
				     "function, symbol, register or string");
}
