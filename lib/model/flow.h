/* The operations of a program in order, each knowing which earlier task made its sources. */
#ifndef ANE_MODEL_FLOW_H
#define ANE_MODEL_FLOW_H

#include "model/operation.h"

/* `p` must be decoded. The result lives in `a`, and borrows `p`. */
struct flow *flow_new(const struct program *p, struct arena *a);

/*
 * It lasts until the next call. Tasks that were skipped are lifted on the way, so going backwards
 * is slow.
 */
const struct operation *flow_task(struct flow *f, size_t index);

/* The same, and it names the task's activation table, which takes a while for each new one. */
const struct operation *flow_explain(struct flow *f, size_t index);

#endif
