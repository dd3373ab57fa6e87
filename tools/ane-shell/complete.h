/* What Tab offers. It knows nothing of the line editor. */
#ifndef ANE_SHELL_COMPLETE_H
#define ANE_SHELL_COMPLETE_H

#include "ane-shell/shell.h"

struct offer {
	struct arena *arena;
	const char *typed; /* the end of the word, after any `=` or `:`, which is to be replaced */

	struct names words;
	bool goes_on; /* so that no space should follow */
	bool files;   /* instead of words */
};

/* `text` is the line up to the cursor. */
void complete(struct shell *sh, struct span text, struct offer *offer);

#endif
