/*
 * Private to lib/lower: a network as steps, one for each task. A step says what its task computes,
 * within the generation's limits, but not where temporaries lie, nor its tiles, cores and waits.
 */
#ifndef ANE_LOWER_STEP_H
#define ANE_LOWER_STEP_H

#include "lower/lower.h"

enum storage_kind {
	STORAGE_TEMPORARY, /* to be placed in scratch or L2 */
	STORAGE_PORT,
	STORAGE_CONSTANT, /* in the lowering's `constants` */
};

/* A tensor that steps read or write, whole or in part. Several steps may fill one. */
struct storage {
	enum storage_kind kind;
	size_t index; /* in the list */
	enum format format;
	uint32_t shape[NAXES];

	/*
	 * In bytes, for when it lies in memory: a port's own, or else those that a port would have.
	 * With an `interleave` above 1, that many channels share each plane, as in `struct view`.
	 */
	uint64_t strides[NAXES], size;
	uint32_t interleave;

	int slot;	 /* of a port or a constant */
	uint64_t offset; /* of a constant, in its slot */

	/* Some view relies on these strides, or a kernel is fetched from it, or it is shared. */
	bool in_memory;
	const struct layer_tensor *shared; /* with tasks that are not layers; or NULL */
};

/*
 * The part of a storage that a step reads or writes. Its axes are the task's groups, channels,
 * rows and columns, and its extents those that are stored, as in `struct operand`. Columns are
 * always adjacent, and the offset and the strides are multiples of 64.
 */
struct step_view {
	struct storage *storage; /* NULL if the step has no such operand */
	uint32_t shape[NAXES];

	/* In the storage's layout in memory. Groups with a stride of 0 share their data. */
	uint64_t offset, strides[NAXES];

	/*
	 * The same for any other layout, unless the storage is `in_memory`: the view starts at the
	 * storage's element `start`, and its axis i runs along the storage's `axes[i]`. Columns run
	 * along the columns, from 0. An axis with an extent of 1 or a stride of 0 runs nowhere.
	 */
	uint32_t start[NAXES];
	uint8_t axes[NAXES];
};

struct step {
	const struct layer *layer;
	enum task_kind kind; /* KIND_UNKNOWN for a LAYER_TASK, which has only its layer */

	/*
	 * As the registers have them, so the far padding follows from `out`. A planar source is
	 * broadcast along each of c, h and w where its view has an extent of 1 and `in` has more.
	 */
	uint32_t in[NAXES], out[NAXES];
	struct step_view sources[2], result;
	bool transposes; /* the result: its view has the channels and the width exchanged */
	struct window window;

	/*
	 * Only the engine of its kind is filled in. Left open are the lanes, the binary point, and
	 * of the encoding the teams, their size, the blocks, `small_source` and the strides.
	 */
	struct ne_operation ne;
	struct pe_operation pe;
	struct weight_arrays arrays; /* a table, and a stored kernel with its palette */

	/*
	 * A kernel that is made at run time, as [groups, outputs, 1, inputs]. The storage's
	 * `interleave` is the number of channels in a block: a block is one row of one plane.
	 */
	struct step_view kernel;
};

struct steps {
	const struct network *network;
	struct step *at;
	struct storage **storages;
	size_t n, nstorages;

	size_t *first;		  /* step of each layer, and one more for the end */
	struct storage **holders; /* of each tensor that is shared, which is all of it; else NULL */
	struct span constants;
};

/* The result lives in the network's arena. NULL after an error, which is placed at its layer. */
struct steps *expand(const struct network *n, const struct lower_target *target);

#endif
