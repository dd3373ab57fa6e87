/* The layout of an ordinary linked task, in whose offsets other people's scripts name registers. */
#ifndef ANE_PROGRAM_USUAL_TASK_H
#define ANE_PROGRAM_USUAL_TASK_H

#include "program/state.h"

struct task_place {
	struct ref word; /* the register there, or else the first that its packet writes */
	uint32_t
		nwritten; /* 0 for a register; for the word that opens a packet, what that writes */
};

/* What holds the byte at `offset` in a task that writes every block in full, and awaits none. */
int usual_task_find(const struct generation *gen, uint64_t offset, struct task_place *place,
		    struct arena *a);

#endif
