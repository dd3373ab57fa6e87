/*
 * Private to lib/model/join: which elements of which node lie where, in the buffers and in L2.
 * flow.h names the tasks behind a source by whole granules, and may estimate; this is exact.
 */
#ifndef ANE_MODEL_JOIN_MEMORY_H
#define ANE_MODEL_JOIN_MEMORY_H

#include "model/footprint.h"
#include "model/join/graph.h"

enum {
	COST_OF_A_PIECE = 1 << 8, /* of a read or a write that is cut up, in steps of a search */
};

struct memory_write {
	struct walk addresses; /* they rise, and start with the slot's part of the space */
	enum format format; /* FORMAT_UNKNOWN for the file's constants, which may be read as any */
	struct excerpt value; /* in the order of the addresses */
	size_t task;

	size_t number; /* it counts the writes from 1, and is the value of a stretch */
	struct stretch *covered;
	size_t ncovered, search;
	struct memory_write *next_pending;
};

/* All the writes that touch some addresses, as far back as the number `floor`. */
struct memory_found {
	const struct memory_write **writes;
	size_t n, floor;
};

/* memory.c */

/* It starts with the constants that the file holds. */
void memory_open(struct joiner *j);

/* Whether the slot holds constants, be they in the file or not, and no task has written to it. */
bool memory_is_constant(const struct joiner *j, int slot);
bool memory_is_written(const struct joiner *j, int slot);

/* Elements go in C order. `slot` may be IN_L2. `writer` is NO_TASK for what is no task's result. */
void memory_write(struct joiner *j, int slot, const struct view *v,
		  const uint32_t shape[static NDIMS], struct excerpt value, size_t writer);

/*
 * Takes from the credit that keeps the work linear in the tasks. Without any, it refuses the task.
 */
bool memory_spend(struct joiner *j, uint64_t cost);

/* Whether such a tensor can be there; if not, it refuses the task. */
bool memory_reaches(struct joiner *j, int slot, const struct view *v,
		    const uint32_t shape[static NDIMS]);

/* Those of the channels that fill their planes, or of the rest. False if there are none. */
bool memory_addresses(const struct joiner *j, int slot, const struct view *v,
		      const uint32_t shape[static NDIMS], bool rest, struct walk *w);

/* Enough of the writes up to the number `ceiling` that they may well fill the box. */
struct memory_found memory_find(struct joiner *j, const struct walk *box, enum format format,
				size_t ceiling);

bool memory_touches(struct joiner *j, const struct memory_write *w, const struct walk *box,
		    enum format format);

/* Whether the write has all of the box, and at which of its elements. */
bool memory_locate(const struct memory_write *w, const struct walk *box, enum format format,
		   struct walk *indices);

/* reads.c */

/*
 * What nothing has put there comes from a LAYER_TASK that says so, which does harm only if it is
 * used. After a refusal, the elements are zeros.
 */
struct excerpt memory_read(struct joiner *j, int slot, const struct view *v,
			   const uint32_t shape[static NDIMS]);

/* The same, but such elements are zeros, and are counted. */
struct excerpt memory_read_output(struct joiner *j, int slot, const struct view *v,
				  const uint32_t shape[static NDIMS], uint64_t *unwritten);

#endif
