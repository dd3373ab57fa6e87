/* A task in a few words: the kind of work, and the shapes that go in and come out. */
#ifndef ANE_MODEL_SUMMARY_H
#define ANE_MODEL_SUMMARY_H

#include "program/program.h"
#include "program/state.h"

enum {
	SUMMARY_SIZE = 320,
};

/* The fields that a summary reads. It leaves out what the database or the task lacks. */
struct summary_fields {
	const struct field *type;
	const struct field *in[NAXES], *out[NAXES];
};

void summary_bind(struct summary_fields *fields, const struct regmap *map);

/* "pe_binary [1,64,1,1] -> [1,64,1,1]", as groups, channels, height and width. Returns `text`. */
const char *summary_text(const struct summary_fields *fields, const struct state *s,
			 char text[static SUMMARY_SIZE]);

#endif
