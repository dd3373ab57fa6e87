/*
 * The operations of a program in order, each knowing which earlier tasks made its sources. It
 * follows data through memory and L2 in granules, and estimates where that is too much work.
 * model/join needs each element's origin, and so keeps exact writes of its own.
 */
#ifndef ANE_MODEL_FLOW_H
#define ANE_MODEL_FLOW_H

#include "model/operation.h"

/* The sources are 0 and 1. The third operand is the result, and the third input the kernel. */
enum {
	OPERAND_RESULT = 2,
	NOPERANDS = 3,
	INPUT_KERNEL = 2,
	NINPUTS = 3,
};

static inline const struct operand *operation_operand(const struct operation *op, size_t operand)
{
	return operand == OPERAND_RESULT ? &op->result : &op->sources[operand];
}

/* A stretch of an input, and the operand of the earlier task that wrote it last. */
struct provenance_part {
	size_t task, operand;
	uint64_t first, last; /* addresses */
};

/* Where the bytes of an input come from. It is empty for a slot that no task has written. */
struct provenance {
	const struct provenance_part *parts; /* in the order of the tasks */
	size_t nparts;
	uint64_t unwritten,
		first_unwritten;       /* how many bytes no task wrote, and where they start */
	struct provenance_part window; /* one that has since passed over a part, or of NO_TASK */
	bool rough; /* the data lies in too many stretches, so all this is only an estimate */
};

/* `p` must be decoded. The result lives in `a`, and borrows `p`. */
struct flow *flow_new(const struct program *p, struct arena *a);

/* For the checks, before the first task: it also finds flow_covered() and a provenance's window. */
void flow_follow_overwrites(struct flow *f);

/*
 * It lasts until the next call. Tasks that were skipped are lifted on the way, so going backwards
 * is slow.
 */
const struct operation *flow_task(struct flow *f, size_t index);

/* The same, and it names the task's activation table, which takes a while for each new one. */
const struct operation *flow_explain(struct flow *f, size_t index);

/* Of the task that was last asked for. `input` is a source's index, or INPUT_KERNEL. */
const struct provenance *flow_provenance(const struct flow *f, size_t input);

/* The latest tensor that lay where that task's result went; of NO_TASK if there was none. */
struct provenance_part flow_covered(const struct flow *f);

#endif
