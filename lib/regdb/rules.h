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

struct rule_entry {
	const struct node *name;
	enum rule_level level;
	bool hangs; /* breaking it has hung an engine */
	const char *doc;
	struct names sources;
};

struct draft;

/* A shipped file's rules replace those of its ancestors; an overlay's amend them. */
void rules_merge(struct draft *dr, const struct node *map);

#endif
