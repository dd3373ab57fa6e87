/* The part of the database that is always read: sources, generations and chips. */
#include "regdb/merge.h"

#include <strings.h>

#include "base/text.h"
#include "regdb/chip.h"

static const char *const framings[] = {
	[FRAMING_LINKED] = "linked",
	[FRAMING_SIZED] = "sized",
};

const char *framing_name(enum framing framing)
{
	return framings[framing];
}

const struct source *regdb_find_source(const struct regdb *db, const char *key)
{
	for (size_t i = 0; i < db->nsources; i++)
		if (db->sources[i].key[0] == key[0] && strcmp(db->sources[i].key, key) == 0)
			return &db->sources[i];
	return NULL;
}

struct generation *catalogue_find(const struct regdb *db, const char *name)
{
	for (size_t i = 0; i < db->ngenerations; i++)
		if (strcasecmp(db->generations[i]->name, name) == 0)
			return db->generations[i];
	return NULL;
}

struct generation *regdb_find_subtype(const struct regdb *db, uint32_t subtype)
{
	/* Backwards, so that an overlay's new generation can claim a subtype. */
	for (size_t i = db->ngenerations; i-- > 0;)
		if (db->generations[i]->subtype == subtype)
			return db->generations[i];
	return NULL;
}

static struct generation *catalogue_add(struct regdb *db, const struct node *n)
{
	struct generation *gen = catalogue_find(db, n->text), **entry;
	const char *name;

	if (gen || !schema_name(db, n, &name))
		return gen;
	if (db->ngenerations == MAX_FAMILY) {
		(void)schema_error(db, n, "the database has more than %d generations", MAX_FAMILY);
		return NULL;
	}
	gen = ARENA_NEW(&db->arena, struct generation);
	entry = gen ? ARENA_PUSH(&db->arena, db->generations, db->ngenerations) : NULL;
	if (!entry)
		return NULL;
	*gen = (struct generation){
		.name = name,
		.subtype = NOT_GIVEN,
		.descriptor_version = NOT_GIVEN,
		.first_port_slot = NOT_GIVEN,
		.data_set_slot = NOT_GIVEN,
		.core_mask = NOT_GIVEN,
		.db = db,
	};
	return *entry = gen;
}

static void report_unknown(struct regdb *db, struct loc at, const char *what, struct span name)
{
	struct out known = { 0 };

	for (size_t i = 0; i < db->ngenerations; i++)
		if (db->generations[i]->framing)
			out_printf(&known, " %s", db->generations[i]->name);
	diag_error(db->arena.diag, at, "unknown %s '%.*s'; the database has%.*s", what,
		   SPAN_ARG(name), SPAN_ARG(out_span(&known)));
	out_release(&known);
}

struct generation *catalogue_require(struct regdb *db, const struct node *name, const char *what)
{
	struct generation *gen = catalogue_find(db, name->text);

	if (!gen)
		report_unknown(db, node_loc(name), what, span_of_string(name->text));
	return gen;
}

struct chip *regdb_find_chip(const struct regdb *db, struct span name)
{
	for (size_t i = 0; i < db->nchips; i++)
		if (name_is(db->chips[i].name, name))
			return &db->chips[i];
	return NULL;
}

struct generation *regdb_find_generation(const struct regdb *db, struct span name)
{
	for (size_t i = 0; i < db->ngenerations; i++)
		if (name_is(db->generations[i]->name, name))
			return db->generations[i];
	for (size_t i = 0; i < db->ngenerations; i++)
		for (size_t t = 0; t < db->generations[i]->targets.n; t++)
			if (name_is(db->generations[i]->targets.at[t], name))
				return db->generations[i];
	return regdb_find_chip(db, name) ? regdb_find_chip(db, name)->generation : NULL;
}

struct generation *regdb_generation(struct regdb *db, struct span name, struct loc at)
{
	struct generation *gen = regdb_find_generation(db, name);

	if (!gen && regdb_find_chip(db, name))
		diag_error(db->arena.diag, at, "nobody knows which generation the %.*s has",
			   SPAN_ARG(name));
	else if (!gen)
		report_unknown(db, at, "generation", name);
	else if (!gen->framing)
		diag_error(db->arena.diag, at, "the task format of %s is unknown", gen->name);
	else if (regdb_load(db, gen) == 0)
		return gen;
	return NULL;
}

static void merge_source(struct regdb *db, const struct node *n)
{
	static const char *const keys[] = { "repository", "commit", "licence", "doc", NULL };
	const struct source *old = regdb_find_source(db, n->key->text);
	struct source *s;

	if (!schema_map(db, n, keys))
		return;
	s = old ? &db->sources[old - db->sources]
		: ARENA_PUSH(&db->arena, db->sources, db->nsources);
	if (!s)
		return;
	s->key = n->key->text;
	schema_text(db, node_get(n, "repository"), &s->repository);
	schema_text(db, node_get(n, "commit"), &s->commit);
	schema_text(db, node_get(n, "licence"), &s->licence);
	schema_text(db, node_get(n, "doc"), &s->doc);
}

static void merge_linux(struct regdb *db, const struct node *n, struct generation *gen)
{
	static const char *const keys[] = { "abi", "registers", "lenient", NULL };
	static const char *const abis[] = { "none", "1", "2", "3" };
	const struct node *registers = node_get(n, "registers");

	if (!schema_map(db, n, keys))
		return;
	schema_choice(db, node_get(n, "abi"), abis, ARRAY_LEN(abis), &gen->linux_abi);
	schema_bool(db, node_get(n, "lenient"), &gen->linux_lenient);
	if (registers)
		gen->linux_registers = (struct ranges){ 0 };
	SCHEMA_EACH(range, registers)
		ranges_parse(&gen->linux_registers, span_of_string(range->text), node_loc(range),
			     &db->arena);
}

static void merge_generation(struct regdb *db, const struct node *n)
{
	static const char *const keys[] = {
		"subtype", "framing", "descriptor_version", "targets", "linux", "sources",
		"doc",	   NULL,
	};
	struct generation *gen;
	unsigned framing;

	if (!schema_map(db, n, keys) || !(gen = catalogue_add(db, n->key)))
		return;
	schema_number(db, node_get(n, "subtype"), &gen->subtype);
	schema_number(db, node_get(n, "descriptor_version"), &gen->descriptor_version);
	if (schema_choice(db, node_get(n, "framing"), framings, ARRAY_LEN(framings), &framing))
		gen->framing = (enum framing)framing;
	schema_list(db, node_get(n, "targets"), &gen->targets);
	merge_linux(db, node_get(n, "linux"), gen);
	evidence_sources(db, node_get(n, "sources"), &gen->sources);
	schema_text(db, node_get(n, "doc"), &gen->doc);
}

static void merge_chip(struct regdb *db, const struct node *n)
{
	static const char *const keys[] = { "generation", "sources", "doc", "figures", NULL };
	const struct node *generation = node_get(n, "generation");
	struct chip *chip = regdb_find_chip(db, span_of_string(n->key->text));

	if (!schema_map(db, n, keys))
		return;
	if (!chip && !(chip = ARENA_PUSH(&db->arena, db->chips, db->nchips)))
		return;
	chip->name = chip->name ? chip->name : n->key->text;
	if (generation && strcmp(generation->text, "unknown") == 0)
		chip->generation = NULL;
	else if (generation)
		chip->generation = catalogue_require(db, generation, "generation");
	evidence_sources(db, node_get(n, "sources"), &chip->sources);
	schema_text(db, node_get(n, "doc"), &chip->doc);
	figures_merge(db, node_get(n, "figures"), chip);
}

static void list_chips(struct regdb *db)
{
	for (size_t i = 0; i < db->nchips; i++) {
		struct generation *gen = db->chips[i].generation;
		const char **name =
			gen ? ARENA_PUSH(&db->arena, gen->chips.at, gen->chips.n) : NULL;

		if (name)
			*name = db->chips[i].name;
	}
}

/* identity.c reads them where they are. */
static void check_identity(struct regdb *db, const struct node *n)
{
	const char *identity;

	schema_text(db, n, &identity);
}

static void merge_all(struct regdb *db, const char *key,
		      void (*merge)(struct regdb *, const struct node *))
{
	for (size_t i = 0; i < db->top.n; i++) {
		const struct node *map = node_get(db->top.at[i]->root, key);

		if (schema_map(db, map, NULL))
			NODE_EACH(entry, map)
				if (schema_spend(db, entry, db->nsources + db->nchips))
					merge(db, entry);
	}
}

/* Kind by kind, so that the order of the files does not matter. */
void catalogue_merge(struct regdb *db)
{
	merge_all(db, "sources", merge_source);
	merge_all(db, "generations", merge_generation);
	for (size_t i = 0; i < db->top.n; i++) {
		const struct node *root = db->top.at[i]->root;

		if (node_get(root, "extends"))
			SCHEMA_EACH(declared, node_get(root, "generation"))
				catalogue_add(db, declared);
	}
	merge_all(db, "chips", merge_chip);
	list_chips(db);
	merge_all(db, "identities", check_identity);
	for (size_t i = 0; i < db->top.n; i++) {
		const struct node *name = node_get(db->top.at[i]->root, "default_generation");

		if (name)
			db->default_generation = catalogue_require(db, name, "generation");
	}
}
