/* Reads assembler text: whole programs, patches, and single edits. docs/reference/text.md is the
 * language. */
#ifndef ANE_TEXT_ASSEMBLE_H
#define ANE_TEXT_ASSEMBLE_H

#include "base/npy.h"
#include "model/weights.h"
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

/* Where the text gives an array by this name in double quotes, no file is looked for. */
struct named_array {
	const char *name;
	struct npy array;
};

/* The same. The arrays are borrowed only during the call. */
struct recipe *assemble_with_arrays(struct regdb *db, const char *name, struct span text,
				    const struct generation *gen, const struct named_array *arrays,
				    size_t narrays, struct diag *d);

/* After an error, the recipe is fit only to be freed. */
int patch_apply(struct recipe *r, struct regdb *db, const char *name, struct span text);

enum edit_mode {
	EDIT_KEEPING_KERNELS, /* streams are laid out again for the new fields, or the edit fails */
	EDIT_RAW,	      /* only the bits that are named change, as after `.raw` */
};

/*
 * Each setting is [TASKS:]NAME=VALUE, for every task unless it says which. Together they are one
 * edit. `name` places messages.
 */
int patch_settings(struct recipe *r, struct regdb *db, const char *name, struct names settings,
		   enum edit_mode mode);

/* Does what `task N { .weights PART="name" }` would, if that file held `array`. */
int patch_array(struct recipe *r, struct regdb *db, const char *name, size_t task,
		enum weights_part part, const struct npy *array);

#endif
