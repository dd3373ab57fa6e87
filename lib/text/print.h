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

/* `proc` names the buffers, and may be NULL. */
void print_task(struct printer *pr, struct out *o, const struct state *s,
		const struct procedure *proc);

/* One word on its own. */
void print_word(struct printer *pr, struct out *o, const struct ref *word, uint32_t value);

#endif
