/*
 * A convolution's weights and biases, between plain arrays and the streams that the cores fetch:
 *
 *     stream = [activation table]  group, group, ...
 *     group  = block, block, ...  padded to 64 bytes
 *     block  = [n biases]  weights[input channel][tap][n], for n consecutive output channels
 */
#ifndef ANE_MODEL_WEIGHTS_H
#define ANE_MODEL_WEIGHTS_H

#include "model/operation.h"

enum {
	WEIGHTS_MAX = 1 << 28, /* no layout has more positions, so that nothing overflows */
};

struct weights_layout {
	uint32_t groups, outputs; /* the outputs of one group */
	uint32_t inputs; /* that one output reads: fewer than the group has, if depthwise */
	uint32_t height, width, stride_y, stride_x;
	uint32_t cores, block_channels;
	enum format format; /* FORMAT_FP16 or FORMAT_UINT8 */
	bool sparse, bias, table;
};

/* The numbers as they are stored. The caller owns the arrays. */
struct weight_arrays {
	uint16_t *kernel; /* [groups * outputs][inputs][height][width]; see weights_value() */
	uint16_t *biases; /* [groups * outputs] of fp16; not touched if the layout has none */
};

/*
 * `op` must have weights. Gives NULL, or why the layout is unknown: a constant phrase such as
 * "NE.PalettizedEn is set, and the layout of palettes is not known".
 */
const char *weights_layout(const struct operation *op, struct weights_layout *l);

static inline size_t weights_channels(const struct weights_layout *l)
{
	return (size_t)l->groups * l->outputs;
}

static inline size_t weights_count(const struct weights_layout *l)
{
	return weights_channels(l) * l->inputs * l->height * l->width;
}

/* With the zeros that fill a strided kernel up. */
static inline uint64_t weights_stored_taps(const struct weights_layout *l)
{
	return round_up(l->height, l->stride_y) * round_up(l->width, l->stride_x);
}

double weights_value(const struct weights_layout *l, uint16_t stored);

/*
 * The bytes that a core's lane must hold, the table included and the last padding not; 0 for a
 * core that has no channels. For a sparse layout, it is what a kernel of zeros needs.
 */
uint64_t weights_lane_need(const struct weights_layout *l, unsigned core);

/*
 * Fills in one core's channels from its lane, table included. Call it for each of `l->cores`.
 * Gives NULL, or a constant phrase such as "ends before its weights do".
 */
const char *weights_decode(const struct weights_layout *l, unsigned core, struct span lane,
			   struct weight_arrays *w);

/* The same for all cores, into arrays from `a`. A phrase is about the lane of `core`. */
const char *weights_read(const struct weights_layout *l, const struct span *lanes,
			 struct weight_arrays *w, unsigned *core, struct arena *a);

/*
 * Adds what follows the table in one core's lane to a memory output, which must be at a multiple of
 * 64 bytes, and is left at one. Gives NULL or a phrase, likewise.
 */
const char *weights_encode(const struct weights_layout *l, unsigned core,
			   const struct weight_arrays *w, struct out *o);

#endif
