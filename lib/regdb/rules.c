#include "regdb/rules.h"

#include "regdb/merge.h"

static void merge_figures(struct regdb *db, const struct node *map, struct rule_entry *rule)
{
	static const char *const names[NRULE_FIGURES + 1] = {
		[RULE_LEAST] = "least",
		[RULE_LEAST_POOLING] = "least_pooling",
		[RULE_MOST] = "most",
		[RULE_MOST_SMALL_SOURCE] = "most_small_source",
		[RULE_MOST_STACKED] = "most_stacked",
		[RULE_MOST_WINOGRAD] = "most_winograd",
		[RULE_UNIT] = "unit",
		[RULE_REACH] = "reach",
		[RULE_BATCH_MODE] = "batch_mode",
		[RULE_SAME_ENGINE] = "same_engine",
		[RULE_FAT_TILES] = "fat_tiles",
		[RULE_BAD_LAST_STRIP] = "bad_last_strip",
	};

	if (schema_map(db, map, names))
		for (size_t i = 0; i < NRULE_FIGURES; i++)
			schema_uint(db, node_get(map, names[i]), UINT32_MAX, &rule->figures[i]);
}

static void merge_rule(struct merge *mg, const struct node *n)
{
	static const char *const keys[] = { "finds",   "remark_if", "level",   "hangs",
					    "mask",    "value",	    "figures", "registers",
					    "sources", "doc",	    NULL };
	static const char *const levels[] = {
		[LEVEL_REMARK] = "remark",
		[LEVEL_ERROR] = "error",
		[LEVEL_OFF] = "off",
	};
	struct generation *gen = mg->gen;
	struct rule_entry *rule = NULL;
	unsigned level;

	if (!schema_spend(mg->db, n, gen->nrules))
		return;
	for (size_t i = 0; i < gen->nrules; i++)
		if (strcmp(gen->rules[i].name->text, n->key->text) == 0)
			rule = &gen->rules[i];
	if (!schema_map(mg->db, n, keys) ||
	    !(rule || (rule = ARENA_PUSH(&mg->db->arena, gen->rules, gen->nrules))))
		return;
	rule->name = n->key;
	if (schema_choice(mg->db, node_get(n, "level"), levels, ARRAY_LEN(levels), &level))
		rule->level = (enum rule_level)level;
	schema_bool(mg->db, node_get(n, "hangs"), &rule->hangs);
	schema_uint(mg->db, node_get(n, "mask"), UINT32_MAX, &rule->mask);
	schema_uint(mg->db, node_get(n, "value"), UINT32_MAX, &rule->value);
	merge_figures(mg->db, node_get(n, "figures"), rule);
	schema_list(mg->db, node_get(n, "registers"), &rule->registers);
	schema_text(mg->db, node_get(n, "finds"), &rule->finds);
	schema_text(mg->db, node_get(n, "remark_if"), &rule->remark_if);
	schema_text(mg->db, node_get(n, "doc"), &rule->doc);
	evidence_sources(mg->db, node_get(n, "sources"), &rule->sources);
}

void rules_merge(struct merge *mg, const struct node *map)
{
	if (schema_map(mg->db, map, NULL))
		NODE_EACH(n, map)
			merge_rule(mg, n);
}

bool section_is_for(const struct node *section, const char *name)
{
	struct span rest = span_of_string(section->key->text), word;

	while (rest.len) {
		span_cut(&rest, ' ', &word);
		if (word.len == strlen(name) && memcmp(word.data, name, word.len) == 0)
			return true;
	}
	return false;
}

/* The shipped rules come before what the other files say of them. */
static const struct regdb_document *layer_at(const struct regdb *db, size_t i)
{
	return i < db->checks.n ? db->checks.at[i] : db->top.at[i - db->checks.n];
}

/* NULL unless the document has a map of them. */
static const struct node *first_section(const struct regdb *db, size_t document)
{
	const struct node *checks = node_get(layer_at(db, document)->root, "checks");

	return checks && checks->kind == NODE_MAP ? checks->first : NULL;
}

void rules_start(struct merge *mg, const char *name, bool is_root)
{
	const struct regdb *db = mg->db;
	size_t nlayers = db->checks.n + db->top.n;
	bool afresh = is_root;

	for (size_t i = 0; i < nlayers; i++)
		for (const struct node *n = first_section(db, i); n; n = n->next)
			afresh |= !layer_at(db, i)->overlay && section_is_for(n, name);
	if (afresh) {
		mg->gen->rules = NULL;
		mg->gen->nrules = 0;
	}
	for (size_t i = 0; i < nlayers; i++) {
		if (afresh)
			rules_merge(mg, node_get(node_get(layer_at(db, i)->root, "checks"), "all"));
		for (const struct node *n = first_section(db, i); n; n = n->next)
			if (section_is_for(n, name))
				rules_merge(mg, n);
	}
}

const struct rule_entry *rules_find(const struct generation *gen, const char *name)
{
	ARRAY_EACH(const struct rule_entry, r, gen->rules, gen->nrules)
		if (strcmp(r->name->text, name) == 0 && r->level != LEVEL_OFF)
			return r;
	return NULL;
}
