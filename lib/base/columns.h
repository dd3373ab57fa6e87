/* Tables for the terminal: collects cells, and then prints them in columns that line up. */
#ifndef ANE_BASE_COLUMNS_H
#define ANE_BASE_COLUMNS_H

#include "base/out.h"

/* Zero-initialise. `align` has an 'l' or an 'r' for each column. */
struct columns {
	const char *align;
	struct out cells; /* for each a style byte, the text and a NUL */
};

/* The next cell, row by row. Its text is printed as out_text() would. */
PRINTF_LIKE(3, 4) void columns_add(struct columns *c, enum style style, const char *fmt, ...);

void columns_add_joined(struct columns *c, const char *const *texts, size_t n);

/* A whole row of headings, separated by tabs. */
void columns_headings(struct columns *c, const char *headings);

/* Starts each line with `lead`, and releases the cells. */
void columns_print(struct columns *c, struct out *o, const char *lead);

#endif
