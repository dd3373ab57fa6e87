/* Writes the patch that turns one program into another, in the text that the assembler reads. */
#ifndef ANE_DIFF_PATCH_H
#define ANE_DIFF_PATCH_H

#include "diff/align.h"

/* Only fields that `only` selects, if it has any globs, and `ignored` does not, are patched. */
int patch_write(struct out *o, const struct program *old, const struct program *new,
		const struct alignment *alignment, struct names only, struct names ignored,
		struct diag *d);

#endif
