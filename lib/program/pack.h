/* From a task's registers to its words. */
#ifndef ANE_PROGRAM_PACK_H
#define ANE_PROGRAM_PACK_H

#include "program/state.h"

/*
 * How a task groups its writes, where that is not the compiler's usual way. It is a hint and cannot
 * go stale: values and slots come from the state, packets shrink when a register is no longer
 * written, and registers that it does not cover get new ones.
 */
struct packing {
	uint32_t *packets; /* the word that opens each */
	size_t npackets;
	struct write *earlier; /* those that a later one replaces, in order, if they differ */
	size_t nearlier;
};

/* Holds the scratch space for one task at a time. */
struct packer *packer_new(const struct generation *gen, struct arena *a);

/*
 * Writes the cells that are written, with `hint` if it is not NULL. The links are left as they are.
 * The words last until the next call. Fails, without a message, past MAX_TASK_WORDS or at an
 * address that no packet reaches.
 */
int pack_task(struct packer *p, const struct state *s, const struct packing *hint, struct task *t);

/*
 * The hint that packs `s`, which was loaded from `t`, as `t` again; NULL if none is needed. It
 * lasts until the next call.
 */
const struct packing *packing_of(struct packer *p, const struct state *s, const struct task *t);

#endif
