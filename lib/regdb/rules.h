/* Which of the checks apply to a generation, and on what evidence. The checks are in model/. */
#ifndef ANE_REGDB_RULES_H
#define ANE_REGDB_RULES_H

#include "base/yaml_tree.h"
#include "regdb/regmap.h"

enum rule_level {
	LEVEL_REMARK,
	LEVEL_ERROR,
	LEVEL_OFF,
};

/* The numbers that rules may need. checks/rules.yaml says what each means to its rule. */
enum rule_figure {
	RULE_LEAST,
	RULE_LEAST_POOLING,
	RULE_MOST,
	RULE_MOST_SMALL_SOURCE,
	RULE_MOST_STACKED,
	RULE_MOST_WINOGRAD,
	RULE_UNIT,
	RULE_REACH,
	RULE_BATCH_MODE,
	RULE_SAME_ENGINE,
	RULE_FAT_TILES,
	RULE_BAD_LAST_STRIP,
	NRULE_FIGURES,
};

struct rule_entry {
	const struct node *name;
	enum rule_level level;
	bool hangs;	      /* breaking it has hung an engine */
	uint32_t mask, value; /* what they mean is up to the rule */
	uint32_t figures[NRULE_FIGURES];
	struct names registers; /* globs */
	const char *finds;	/* what it looks for */
	const char *remark_if;	/* ends the sentence "It is only a remark if" */
	const char *doc;	/* the evidence */
	struct names sources;
};

struct generation;
struct merge;

/* NULL if the rule does not apply to the generation. */
const struct rule_entry *rules_find(const struct generation *gen, const char *name);

/*
 * Takes a generation's rules from `checks`, for each ancestor in turn. One that is listed there
 * starts again from the rules for all, and any other keeps its parent's.
 */
void rules_start(struct merge *mg, const char *name, bool is_root);

/* A section's key is generations, parted by spaces. */
bool section_is_for(const struct node *section, const char *name);

/* Amends the rules one by one. */
void rules_merge(struct merge *mg, const struct node *map);

#endif
