/* Reads assembler text: whole programs, patches, and single edits. docs/text.md is the language. */
#ifndef ANE_TEXT_ASSEMBLE_H
#define ANE_TEXT_ASSEMBLE_H

#include "program/recipe.h"

enum {
	TEXT_FORMAT = 1,
};

/*
 * `gen` overrules the source's target, unless it is NULL. `name` places messages and includes, and
 * must outlive the result. NULL once `d` has the errors.
 */
struct recipe *assemble(struct regdb *db, const char *name, struct span text,
			const struct generation *gen, struct diag *d);

/* After an error, the recipe is fit only to be freed. */
int patch_apply(struct recipe *r, struct regdb *db, const char *name, struct span text);

/* `setting` is [TASKS:]NAME=VALUE, for every task unless it says which. `name` places messages. */
int patch_set(struct recipe *r, struct regdb *db, const char *name, const char *setting);

#endif
