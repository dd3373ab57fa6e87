/*
 * Makes tasks of layers. Each layer is expanded into steps, one for each task, that are the same in
 * form for all generations. Then the tensors get their places, and each step its tiles, cores and
 * waits. What a generation wants in its registers comes from regdb/lower.
 */
#ifndef ANE_LOWER_LOWER_H
#define ANE_LOWER_LOWER_H

#include "model/layer.h"

/* What the assembler has settled before the layers are placed. */
struct lower_target {
	struct regdb *db;
	const struct generation *gen;
	int weights_slot;
	uint64_t scratch_start; /* the bytes below are the user's */
	uint64_t weights_start; /* where the constants will lie; a multiple of WEIGHTS_ALIGN */
};

/* The assembler lays the arrays out as streams, as for a `.weights` statement in the task. */
struct lowered_task {
	struct weight_arrays arrays;
	size_t dependency; /* 1 + the index of the task that it names in its header, or 0 */
};

struct lowering {
	size_t *first_task;    /* for each layer, and one more for the end; a LAYER_TASK counts 1 */
	uint64_t *offsets;     /* in scratch, for each tensor that is shared and has no port */
	uint64_t scratch_size; /* the user's bytes included */
	struct span constants; /* that tasks read as sources, at `weights_start` */
	struct plan *plan;
};

/* The result lives in the network's arena. NULL after an error, which is placed at its layer. */
struct lowering *lower(const struct network *n, const struct lower_target *target);

/* Sets the registers of a task in a cleared state. */
int lower_task(const struct lowering *l, size_t index, struct state *s, struct lowered_task *task);

#endif
