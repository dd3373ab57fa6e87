/* Private to lib/lower: what is settled about the steps before any register is written. */
#ifndef ANE_LOWER_PLAN_H
#define ANE_LOWER_PLAN_H

#include "lower/tiles.h"
#include "regdb/lowering.h"

/* Where a storage lies, from the first step that writes it to the last that uses it. */
struct storage_place {
	size_t first, last; /* NO_TASK if no step writes it, and if its place is never given back */
	bool resident;	    /* in L2, where it has the following strides */
	uint64_t strides[NAXES];
	int slot;
	uint64_t offset, size;
};

/* For the task that wrote a source to memory. */
struct memory_wait {
	uint32_t mode, interval; /* a mode of 0 waits for nothing */
};

struct planned_task {
	struct tiles tiles;
	uint64_t windows; /* where they start in L2 */
	uint32_t live_blocks;
	bool live_before, live_after; /* whether L2 holds a tensor */
	struct memory_wait waits[2];
	uint32_t reader_distance; /* back to a task that read the scratch under the result; or 0 */
	size_t dependency;	  /* as in `struct lowered_task` */
};

struct plan {
	const struct generation *gen;
	const struct steps *steps;
	struct storage_place *places; /* for each storage */
	struct planned_task *tasks;   /* for each step */
	uint64_t scratch_size;
};

/* lifetimes.c fills in `first` and `last`. */
int plan_lifetimes(struct plan *p);

/* places.c does the rest of each place, and the tiles. */
int plan_places(struct plan *p, uint64_t scratch_start);

/* waits.c */
int plan_waits(struct plan *p);

/* describe.c. Its traits include those of lowering.h. */
void plan_describe(const struct plan *p, size_t index, const struct state *s, struct operation *op);

/* registers.c */
int plan_set_registers(const struct plan *p, size_t index, struct state *s);

static inline struct arena *plan_arena(const struct plan *p)
{
	return p->steps->network->arena;
}

static inline bool plan_is_resident(const struct plan *p, const struct step_view *v)
{
	return v->storage && p->places[v->storage->index].resident;
}

static inline bool step_is_handwritten(const struct step *s)
{
	return s->kind == KIND_UNKNOWN;
}

#endif
