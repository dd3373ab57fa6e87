/* Writes the patch that turns one program into another, in the text that the assembler reads. */
#ifndef ANE_DIFF_PATCH_H
#define ANE_DIFF_PATCH_H

#include "diff/diff.h"

/* It follows the comparison's pairing of tasks, and leaves out what its filter does. */
int patch_write(struct out *o, const struct diff *diff, struct diag *d);

/* The same patch in parts, any of which can be applied together: their texts, one after another. */
struct patch_parts {
	struct patch_part {
		const char *what; /* "task 3: PE.Cfg.OpMode add -> max" */
		const char *text;
	} * at;
	size_t n;
};

int patch_split(struct patch_parts *parts, const struct diff *diff, struct arena *a);

#endif
