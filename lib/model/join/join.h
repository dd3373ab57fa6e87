/*
 * Finds the layers of a procedure: a network that computes what its tasks do, for no generation in
 * particular. docs/reference/joining.md says how.
 */
#ifndef ANE_MODEL_JOIN_JOIN_H
#define ANE_MODEL_JOIN_JOIN_H

#include "model/layer.h"

/* A task that no layer expresses. */
struct unjoined_task {
	size_t task;
	const char *why; /* "NE.MACCfg.BinaryPoint=2 is not modelled" and the like */
};

struct joined {
	/*
	 * Every tensor but a constant has a name of its own, and an output has its port's. The
	 * ports are copies that always have a tensor, also in a bare stream. Each layer lists its
	 * tasks; one that only rearranges what a task reads or writes lists that task.
	 */
	struct network network;
	struct layer_tensor **inputs, **outputs; /* in the order of the procedure's buffers */
	size_t ninputs, noutputs;

	/*
	 * Each of these is also a LAYER_TASK. Its operands are what it reads, and last a
	 * TENSOR_STORED for what it writes. Such a network can be shown, but not computed.
	 */
	struct unjoined_task *unjoined;
	size_t nunjoined;

	/* Some array has no bits, or some "table" no numbers, since the file does not hold them. */
	bool lacks_weights;
};

/*
 * `p` must be decoded. The result lives in `a` and borrows `p`. NULL once `a->diag` has the reason.
 */
struct joined *join_procedure(const struct program *p, const struct procedure *proc,
			      struct arena *a);

/* The same for a caller who has no use for more than so many layers, or tasks that are none, and
 * would rather not wait. */
struct joined *join_procedure_within(const struct program *p, const struct procedure *proc,
				     size_t most_layers, size_t most_unjoined, struct arena *a);

#endif
