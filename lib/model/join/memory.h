/*
 * Private to lib/model/join: which elements of which node lie where, in the buffers and in L2.
 * flow.h names the tasks behind a source by whole granules, and may estimate; this is exact.
 */
#ifndef ANE_MODEL_JOIN_MEMORY_H
#define ANE_MODEL_JOIN_MEMORY_H

#include "model/footprint.h"
#include "model/join/graph.h"

/* It starts with the constants that the file holds. */
void memory_open(struct joiner *j, const struct generation *gen);

/* Whether the slot holds constants, be they in the file or not, and no task has written to it. */
bool memory_is_constant(const struct joiner *j, int slot);
bool memory_is_written(const struct joiner *j, int slot);

/* Elements go in C order. `slot` may be IN_L2. `writer` is NO_TASK for what is no task's result. */
void memory_write(struct joiner *j, int slot, const struct view *v,
		  const uint32_t shape[static NDIMS], struct excerpt value, size_t writer);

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
