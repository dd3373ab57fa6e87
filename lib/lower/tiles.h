/* Private to lib/lower: how a step's work is shared among the cores, and cut to pass through L2. */
#ifndef ANE_LOWER_TILES_H
#define ANE_LOWER_TILES_H

#include "lower/step.h"
#include "model/flow.h"

/* What an operand that comes or goes by DMA takes of L2. A direct result's ring has no strides. */
struct l2_window {
	uint32_t offset, size; /* the former from the first of the task's windows */
	uint32_t channel_stride, row_stride;
};

struct tiles {
	/* The cores. A team is 2^stack_log2 of them, and takes 2^block_log2 channels at a time. */
	unsigned teams_log2, stack_log2, block_log2;
	unsigned strip_shift, largest_shift; /* ShPref and ShMax */
	bool small_source;

	unsigned patch_width_log2, patch_height_log2; /* the planar engine */

	uint32_t rows; /* of the result, in one tile */
	bool direct;
	struct l2_window windows[NOPERANDS];
	uint64_t bytes; /* of them all */
};

struct tile_limits {
	bool resident[NOPERANDS]; /* these need no window */
	uint64_t bytes;
	uint32_t rows;
};

/* The widest strips, and then the most rows, that fit. If none do, `t` has the smallest. */
bool tiles_choose(const struct generation *gen, const struct step *s, struct tile_limits limits,
		  struct tiles *t);

/* Whether a row passes through an empty L2, with each operand in memory. */
bool step_fits_l2(const struct generation *gen, const struct step *s);

/* Such a step makes its result in one pass, so its kernel need not fit the cores' memory. */
bool step_has_small_source(const struct generation *gen, const struct step *s);

/* As flow.h counts them. */
static inline const struct step_view *step_operand(const struct step *s, size_t operand)
{
	return operand == OPERAND_RESULT ? &s->result : &s->sources[operand];
}

/* L2 holds fp32 as fp16. */
static inline enum format format_in_l2(enum format format)
{
	return format == FORMAT_FP32 ? FORMAT_FP16 : format;
}

#endif
