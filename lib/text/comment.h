/* Private to the printer: a line of registers, and what its comment says. */
#ifndef ANE_TEXT_COMMENT_H
#define ANE_TEXT_COMMENT_H

#include "base/phrase.h"
#include "program/program.h"
#include "program/state.h"

enum {
	COMMENT_SIZE = 1024,
	BUFFER_NAME_SIZE = 256,
};

/* One word, or a run of equal elements. */
struct line {
	struct ref ref; /* its address matters only where there is no register */
	struct cell cell;
	uint32_t shown; /* the bits */
	int target;	/* the slot that it points into */
};

/* What the comments of a listing draw on. Zero-initialise. */
struct context {
	const struct state *state;
	const struct procedure *proc;
	struct buffer_name {
		char text[BUFFER_NAME_SIZE]; /* safe to print */
		size_t len;
	} names[MAX_SLOTS];
};

void context_set(struct context *c, const struct state *s, const struct procedure *proc);

/* Where addresses point, and whether the task wrote the value. */
void comment_on_context(struct phrase *comment, const struct line *line, const struct context *c);

static inline bool line_has_guesses(const struct line *line)
{
	const struct reg *r = line->ref.reg;

	return r && (r->nfields ? r->guessed & line->shown : evidence_is_guess(&r->item.evidence));
}

/* Only if it has. */
void comment_on_guesses(struct phrase *comment, const struct line *line);

#endif
