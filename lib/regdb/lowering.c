/* Reads the `lower` sections of regdb/lower and of the overlays. */
#include "regdb/lowering.h"

#include "regdb/merge.h"
#include "regdb/value.h"

static const char *const figure_names[] = {
#define X(name, least, most) #name,
	LOWERING_FIGURES(X)
#undef X
		NULL
};

static const struct figure_range {
	size_t offset;
	uint32_t least, most;
} figure_ranges[] = {
#define X(name, least, most) { offsetof(struct lowering_figures, name), least, most },
	LOWERING_FIGURES(X)
#undef X
};

static uint32_t *figure_at(struct lowering_rules *rules, size_t i)
{
	return (uint32_t *)((char *)&rules->figures + figure_ranges[i].offset);
}

static void read_figures(struct regdb *db, const struct node *map, struct lowering_rules *rules)
{
	if (!schema_map(db, map, figure_names))
		return;
	for (size_t i = 0; i < ARRAY_LEN(figure_ranges); i++) {
		const struct node *n = node_get(map, figure_names[i]);

		if (schema_uint(db, n, figure_ranges[i].most, figure_at(rules, i)) &&
		    *figure_at(rules, i) < figure_ranges[i].least)
			(void)schema_error(db, n, "%s must be at least %" PRIu32, figure_names[i],
					   figure_ranges[i].least);
	}
}

static uint64_t read_conditions(struct regdb *db, const struct node *list)
{
	/* In the order of their bits. */
	static const char *const own[] = {
		"first",	  "last",	    "live_before",	 "live_after",
		"result_scratch", "kernel_scratch", "source_int8",	 "result_int8",
		"int8_weights",	  "zero_points",    "transposed_blocks", "runtime_lane",
		"overwrites",
	};
	const char *names[64] = { 0 };
	uint64_t set = 0;
	unsigned n = 0, bit;

	for (; TRAIT(n) != TRAIT_NEVER; n++)
		if (TRAIT(n) != TRAIT_UNIT_AXIS && TRAIT(n) != TRAIT_DISABLED)
			names[n] = trait_name(TRAIT(n));
	memcpy(&names[n], own, sizeof(own));
	SCHEMA_EACH(item, list)
		if (schema_choice(db, item, names, ARRAY_LEN(names), &bit))
			set |= TRAIT(bit);
	return set;
}

static bool read_word(struct regdb *db, const struct generation *gen, const struct node *n,
		      struct lowering_word *word)
{
	static const char *const variables[NWORD_VARIABLES] = {
		[WORD_TASK] = "$task",
		[WORD_NUMBER] = "$number",
		[WORD_LIVE_BLOCKS] = "$live_blocks",
		[WORD_TASKS_SINCE_READER] = "$tasks_since_reader",
		[WORD_BLOCK_CHANNELS] = "$block_channels",
		[WORD_SOURCE_INTERLEAVE] = "$source_interleave",
		[WORD_SOURCE2_INTERLEAVE] = "$source2_interleave",
		[WORD_RESULT_INTERLEAVE] = "$result_interleave",
	};
	struct diag *d = db->arena.diag;
	unsigned variable;
	const char *text;

	if (!schema_spend(db, n, ENTRY_STEPS) || !schema_text(db, n, &text) ||
	    name_resolve_from(NAME_STORED, gen->map, span_of_string(n->key->text), NAME_ANY,
			      &word->ref, node_loc(n->key), d) < 0)
		return false;
	if (!word->ref.reg)
		return schema_error(db, n->key, "%s has no register at this address", gen->name);
	if (text[0] != '$')
		return value_parse(&word->ref, span_of_string(text), &word->bits, node_loc(n), d) ==
		       0;
	if (!schema_choice(db, n, variables, NWORD_VARIABLES, &variable))
		return false;
	word->variable = (enum word_variable)variable;
	return true;
}

static void read_entry(struct regdb *db, const struct generation *gen, const struct node *entry,
		       struct lowering_rules *rules)
{
	static const char *const keys[] = { "like", "figures", "when", "unless",
					    "set",  "sources", "doc",  NULL };
	const struct node *set = node_get(entry, "set");
	struct names sources = { 0 };
	uint64_t when, unless;
	const char *doc;

	if (!schema_map(db, entry, keys))
		return;
	evidence_sources(db, node_get(entry, "sources"), &sources);
	schema_text(db, node_get(entry, "doc"), &doc);
	read_figures(db, node_get(entry, "figures"), rules);
	when = read_conditions(db, node_get(entry, "when"));
	unless = read_conditions(db, node_get(entry, "unless"));
	if ((when || unless) && node_get(entry, "figures"))
		(void)schema_error(
			db, node_get(entry, "figures")->key,
			"figures hold for every task, and cannot have 'when' or 'unless'");
	if (!schema_map(db, set, NULL))
		return;
	NODE_EACH(n, set) {
		struct lowering_word word = { .when = when, .unless = unless };

		if (read_word(db, gen, n, &word))
			(void)ARENA_APPEND(&db->arena, rules->words, rules->nwords, word);
	}
}

/* The sections of all files, in order. */
#define SECTION_EACH(section, db)                                                        \
	for (size_t file_ = 0; file_ < (db)->lower.n; file_++)                           \
		for (const struct node *(section) = first_section(db, file_); (section); \
		     (section) = (section)->next)

static const struct node *first_section(const struct regdb *db, size_t file)
{
	const struct node *map = node_get(db->lower.at[file]->root, "lower");

	return map && map->kind == NODE_MAP ? map->first : NULL;
}

static void check_generations(struct regdb *db, const struct node *section)
{
	struct span rest = span_of_string(section->key->text), word;

	while (rest.len && schema_spend(db, section, ENTRY_STEPS)) {
		const struct generation *gen;

		span_cut(&rest, ' ', &word);
		gen = regdb_find_generation(db, word);
		if (word.len && (!gen || !span_equal(word, span_of_string(gen->name))))
			(void)schema_error(db, section->key, "'%.*s' is not a generation",
					   SPAN_ARG(word));
	}
}

static int read_files(struct regdb *db)
{
	unsigned nerrors = db->arena.diag->nerrors;

	if (!db->lower.read) {
		layers_read(db, "lower", &db->lower);
		for (size_t i = 0; i < db->lower.n; i++)
			schema_map(db, node_get(db->lower.at[i]->root, "lower"), NULL);
		SECTION_EACH(section, db)
			check_generations(db, section);
		db->lower.broken = db->arena.diag->nerrors != nerrors;
	}
	return db->lower.broken ? -1 : 0;
}

/* The last section that names the generation, or NULL. */
static const struct node *last_section(const struct regdb *db, const struct generation *gen)
{
	const struct node *last = NULL;

	SECTION_EACH(section, db)
		if (section_is_for(section, gen->name))
			last = section;
	return last;
}

/* The generation whose sections it takes too; itself if there is none. */
static const struct generation *model_of(struct regdb *db, const struct generation *gen)
{
	const struct generation *model = gen;

	SECTION_EACH(section, db)
		SCHEMA_EACH(entry, section)
			if (section_is_for(section, gen->name) && node_get(entry, "like"))
				model = catalogue_require(db, node_get(entry, "like"),
							  "generation");
	return model ? model : gen;
}

static int refuse(const struct regdb *db, const struct generation *gen, struct loc at)
{
	struct out names = { 0 };

	for (size_t i = 0; i < db->ngenerations; i++)
		if (last_section(db, db->generations[i]))
			out_printf(&names, "%s%s", names.len ? ", " : "", db->generations[i]->name);
	diag_error(
		db->arena.diag, at,
		"layers cannot be assembled for %s, since too little is known of its tasks; they "
		"can for %.*s",
		gen->name, SPAN_ARG(out_span(&names)));
	out_release(&names);
	return -1;
}

int lowering_rules_load(struct regdb *db, struct generation *gen, struct loc at)
{
	unsigned nerrors = db->arena.diag->nerrors;
	struct lowering_rules rules = { 0 };
	const struct generation *model;

	if (gen->lowering)
		return 0;
	if (read_files(db) < 0 || regdb_load(db, gen) < 0)
		return -1;
	if (!last_section(db, gen))
		return refuse(db, gen, at);
	model = model_of(db, gen);
	SECTION_EACH(section, db)
		if (section_is_for(section, gen->name) || section_is_for(section, model->name))
			SCHEMA_EACH(entry, section)
				read_entry(db, gen, entry, &rules);
	for (size_t i = 0; i < ARRAY_LEN(figure_ranges) && db->arena.diag->nerrors == nerrors; i++)
		if (*figure_at(&rules, i) < figure_ranges[i].least)
			(void)schema_error(db, last_section(db, gen)->key,
					   "%s lacks the figure %s; give them all, or take another "
					   "generation's with 'like'",
					   gen->name, figure_names[i]);
	if (db->arena.diag->nerrors == nerrors)
		gen->lowering = arena_copy(&db->arena, &rules, sizeof(rules));
	return gen->lowering ? 0 : -1;
}

int lowering_rules_load_all(struct regdb *db)
{
	int status = read_files(db);

	for (size_t i = 0; status == 0 && i < db->ngenerations; i++)
		if (last_section(db, db->generations[i]))
			status = lowering_rules_load(db, db->generations[i], LOC_NONE);
	return status;
}
