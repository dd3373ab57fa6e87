/*
 * Prints a task's registers in the notation that the assembler reads:
 *
 *     PE.Cfg                     OpMode=max SecondSource=src2
 *     TileDMASrc.SrcBaseAddrLo   Addr=0x80 in slot 6          # x+0x80
 *     @0x13870 = 0x100
 *
 * All else goes into comments, so any line can be pasted into a source file.
 */
#ifndef ANE_TEXT_PRINT_H
#define ANE_TEXT_PRINT_H

#include "program/program.h"
#include "program/state.h"
#include "regdb/selection.h"

enum {
	PRINT_WIDTH = 100,
};

enum print_mode {
	PRINT_NONZERO, /* and whatever is zero but tells something */
	PRINT_ALL,
};

/* With a `selection`, prints just those bits, zero or not. */
struct printer *printer_new(const struct generation *gen, enum print_mode mode,
			    const struct selection *selection, bool colour, struct arena *a);

/* For a listing: effective values, with comments that `proc` gives the buffers for. */
void print_task(struct printer *pr, struct out *o, const struct state *s,
		const struct procedure *proc);

/*
 * What that prints, if anything, for the word at `index`, as state_at() counts. With `fold` the
 * equal elements after it share its line. Returns the number of words that it has dealt with.
 */
unsigned print_word(struct printer *pr, struct out *o, const struct state *s,
		    const struct procedure *proc, size_t index, bool fold);

/* The names to print in place of numbers. Each is at most NAME_MAX_LEN long, or NULL. */
struct symbols {
	const char *slots[MAX_SLOTS];
	const char *dependency;
	uint32_t stated[MAX_HEADER_WORDS]; /* header bits to print even if they are zero */
};

/* For the assembler: just the lines that it needs to write the same registers. */
void print_source(struct printer *pr, struct out *o, const struct state *s,
		  const struct symbols *symbols);

/* The fields of a word that have a bit in `mask`. `symbols` may be NULL. */
void print_bits(struct printer *pr, struct out *o, const struct ref *word, struct cell cell,
		uint32_t mask, const struct symbols *symbols);

#endif
