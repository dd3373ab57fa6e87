/* Private to the printer: a line of registers, and what its comment says. */
#ifndef ANE_TEXT_COMMENT_H
#define ANE_TEXT_COMMENT_H

#include "program/program.h"
#include "program/state.h"

enum {
	COMMENT_SIZE = 1024,
};

/* One word, or a run of equal elements. */
struct line {
	struct ref ref;
	struct cell cell;
	uint32_t shown; /* the bits */
	int target;	/* the slot that it points into */
};

/* What a line ends with, after the `#`. */
struct comment {
	char text[COMMENT_SIZE];
	size_t len;
	bool doubt;
};

/* Where addresses point, and whether the task wrote the value. */
void comment_on_context(struct comment *c, const struct line *line, const struct state *s,
			const struct procedure *proc);
void comment_on_guesses(struct comment *c, const struct line *line);

#endif
