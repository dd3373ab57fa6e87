/*
 * A convolution's numbers, between plain arrays and the streams that the cores fetch:
 *
 *     stream = [activation table] [palette]  group, group, ...
 *     group  = block, block, ...  padded to 64 bytes
 *     block  = [n scales] [n biases] [n zero points]  weights[input channel][tap][n][phase]
 *
 * A block holds n consecutive output channels. There is one stream for each team of cores, and one
 * lane of the kernel DMA engine for each core. docs/reference/weights.md has the details and the
 * evidence.
 */
#ifndef ANE_MODEL_WEIGHTS_H
#define ANE_MODEL_WEIGHTS_H

#include "model/operation.h"

enum {
	WEIGHTS_MAX = 1 << 28, /* no layout has more positions, so that nothing overflows */
	WEIGHTS_ALIGN = 64,
	MAX_BLOCK_CHANNELS = 128,
	MAX_PALETTE_BITS = 8,
	SPARSE_LENGTH_BYTES = 3,
	TABLE_LANE = MAX_LANES, /* stands for the DMA channel that fetches a table by itself */
	NKERNEL_LANES,
};

/* Whatever decides where a task finds each number. */
struct weights_layout {
	uint64_t round_stride, group_stride; /* from block to block, if `separate` */
	uint32_t groups, outputs;	     /* the outputs of one group */
	uint32_t inputs; /* that one output reads: fewer than the group has, if depthwise */
	uint32_t height, width, stride_y, stride_x;
	uint32_t phases_y, phases_x; /* of upsampling: each output has a kernel for each phase */
	uint32_t teams, team_size, block_channels;
	uint32_t column_multiple; /* a block's channels and phases are padded to this */
	uint32_t mask_bits;	  /* 0 unless it is sparse */
	uint32_t palette_bits;	  /* 0 unless it has a palette */
	enum format format;	  /* of the weights, the palette's entries and the zero points */
	bool table, scales, biases, zero_points;
	bool binary;	   /* masks alone: a set bit stands for the palette's first entry */
	bool copies;	   /* each core of a team fetches the stream, and not only the first */
	bool whole_blocks; /* the last round is not shared out: blocks are planes of a tensor */
	bool separate;	   /* each block is fetched by itself */
};

/* weights_layout.c */

/*
 * `op` must have weights. Gives NULL, or why the layout is unknown: a constant phrase such as
 * "Common.Kd is above 1, and the layout of 3-D kernels is not known".
 */
const char *weights_layout(const struct operation *op, struct weights_layout *l);

/* The same as the field that is in the way; none if the generation has no known layout at all. */
struct conflict weights_conflict(const struct operation *op);

/* Whether two tasks with weights read the same bytes in the same way, known or not. */
bool weights_read_alike(const struct operation *a, const struct operation *b);

/* Whether the task names an address for its table, which then opens none of its streams. */
bool weights_table_is_apart(const struct operation *op);

static inline unsigned weights_lanes(const struct weights_layout *l)
{
	return l->teams * l->team_size;
}

static inline size_t weights_channels(const struct weights_layout *l)
{
	return (size_t)l->groups * l->outputs;
}

static inline uint32_t weights_phases(const struct weights_layout *l)
{
	return l->phases_y * l->phases_x;
}

/* With the zeros that fill a strided kernel up. */
static inline uint64_t weights_stored_taps(const struct weights_layout *l)
{
	return round_up(l->height, l->stride_y) * round_up(l->width, l->stride_x);
}

/* What one weight takes in a stream. */
static inline unsigned weights_bits(const struct weights_layout *l)
{
	return l->binary ? 0 : l->palette_bits ? l->palette_bits : 8 * format_size(l->format);
}

/* weights_lanes.c: which channels each lane holds, and which bytes it fetches. */

/* Consecutive output channels that one team holds, within a group. */
struct channel_block {
	uint32_t first, count;
	uint32_t columns; /* the positions for each tap of each input, with their padding */
};

/* The blocks that a lane has in each group. It is 0 for one that fetches nothing. */
uint32_t weights_rounds(const struct weights_layout *l, unsigned lane);
struct channel_block weights_block(const struct weights_layout *l, unsigned lane, uint32_t round);

/*
 * The bytes that a lane's size must cover, the table included and the last padding not; 0 for one
 * that fetches nothing. For a sparse layout, it is what a kernel of zeros needs.
 */
uint64_t weights_lane_need(const struct weights_layout *l, unsigned lane);

/* Room for a lane's whole stream, whatever its numbers. */
uint64_t weights_lane_room(const struct weights_layout *l, unsigned lane);

/* Gives separate blocks the strides at which one follows another in each stream. */
void weights_choose_strides(struct weights_layout *l);

/*
 * What one lane fetches: `first.size` bytes at first.offset + group * group_stride + round *
 * round_stride, for each group and round. Only a run-time kernel has more than one of either.
 */
struct lane_reads {
	struct lane first; /* if it is not enabled, nothing is read */
	uint32_t groups, rounds;
	uint64_t group_stride, round_stride;
	uint64_t need; /* the bytes of each read that the task is sure to compute with */
};

/* For any task, and any lane below NKERNEL_LANES. */
struct lane_reads weights_lane_reads(const struct operation *op, unsigned lane);

/* From the first byte of those reads to the last. */
struct lane weights_lane_extent(const struct operation *op, unsigned lane);

/* The sum over all lanes, groups and rounds. It saturates. */
uint64_t weights_fetched_bytes(const struct operation *op);

/* weights_arrays.c */

enum weights_part {
	PART_KERNEL, /* [groups * outputs * phases][inputs][height][width], its palette looked up */
	PART_BIAS,
	PART_SCALE,
	PART_ZERO_POINT,
	PART_PALETTE,
	PART_TABLE,
	NPARTS
};

/* As `.weights` and the exported files spell them. */
extern const char *const weights_part_names[NPARTS];

/* The bits of each number, in its part's format. A part that the streams lack is NULL. */
struct weight_arrays {
	uint16_t *parts[NPARTS];
};

struct part_shape {
	enum weights_part part;
	enum format format;
	uint64_t extents[NAXES];
	size_t ndims, count;
};

bool weights_have_part(const struct weights_layout *l, enum weights_part part);

/* `l` may be NULL for the table. */
struct part_shape weights_part_shape(const struct weights_layout *l, enum weights_part part);

double weights_value(enum format format, uint16_t bits);

/* False unless the format holds exactly that value. */
bool weights_bits_of_value(enum format format, double value, uint16_t *bits);

/*
 * Fills in a palette for the kernel. Gives the number of different values that it has to hold; if
 * that is more than weights_palette_room(), the palette is of no use.
 */
size_t weights_find_palette(const struct weights_layout *l, const uint16_t *kernel,
			    uint16_t *palette);

static inline size_t weights_palette_room(const struct weights_layout *l)
{
	return l->binary ? 1 : (size_t)1 << l->palette_bits;
}

/*
 * Writes each weight's place in the palette to `indices`, or 1 for a set bit of a binary kernel.
 * Gives how many it did, which is less than all if it met a value that the palette lacks.
 */
size_t weights_index(const struct weights_layout *l, const struct weight_arrays *w,
		     uint16_t *indices);

/* weights.c. The first two give NULL, or why it cannot be done. Results come from `a`. */

/*
 * `lanes` has the bytes of weights_lane_extent() for each of the task's lanes. If the cores have
 * different palettes, the kernel is read all the same, and the palette is NULL.
 */
const char *weights_read(const struct operation *op, const struct span *lanes,
			 struct weights_layout *l, struct weight_arrays *w, struct arena *a);

/*
 * Fills in a stream for each lane that has one. `w` must have each part of the layout, and separate
 * blocks the strides of weights_choose_strides().
 */
const char *weights_write(const struct weights_layout *l, const struct weight_arrays *w,
			  struct span streams[static MAX_LANES], struct arena *a);

struct weights_census {
	bool all_zero;	   /* of the kernel; the biases do not count */
	bool padding_used; /* a lane has a byte other than 0 that the layout passes over */
};

/* False if the file lacks the task's kernel, or that cannot be decoded. */
bool weights_census(const struct operation *op, struct weights_census *census);

#endif
