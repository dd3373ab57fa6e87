/* Writes the patch that turns one program into another, in the text that the assembler reads. */
#ifndef ANE_DIFF_PATCH_H
#define ANE_DIFF_PATCH_H

#include "diff/diff.h"

/* It follows the comparison's pairing of tasks, and leaves out what its filter does. */
int patch_write(struct out *o, const struct diff *diff, struct diag *d);

#endif
