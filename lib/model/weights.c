#include "model/weights.h"

#include "base/number.h"
#include "model/activation.h"

enum {
	GROUP_ALIGN = 64,
	BIAS_BYTES = 2,
	SPARSE_LENGTH_BYTES = 3,
	SPARSE_COLUMNS = 4, /* a sparse block's channels are padded to a multiple of this */
	MASK_BITS = 8,
};

#define PADDING SIZE_MAX

/* Consecutive output channels that one core holds. */
struct channel_block {
	uint32_t first, count; /* within the group */
};

static uint32_t divide_up(uint32_t x, uint32_t by)
{
	return x / by + (x % by != 0);
}

/* The cores take full blocks in turn while there is one for each, and then share what is left. */
static struct channel_block block_of(const struct weights_layout *l, unsigned core, uint32_t round)
{
	uint32_t per_round = l->cores * l->block_channels, nfull = l->outputs / per_round;
	uint32_t left = l->outputs % per_round, share = divide_up(left, l->cores);

	if (round < nfull)
		return (struct channel_block){ round * per_round + core * l->block_channels,
					       l->block_channels };
	if (round == nfull && core * share < left)
		return (struct channel_block){ nfull * per_round + core * share, share };
	return (struct channel_block){ 0 };
}

/* A strided kernel is stored one phase after another, each filled up to the size of the first. */
static size_t tap_index(const struct weights_layout *l, uint32_t tap)
{
	uint32_t rows = divide_up(l->height, l->stride_y),
		 columns = divide_up(l->width, l->stride_x);
	uint32_t phase = tap / (rows * columns), within = tap % (rows * columns);
	uint32_t y = phase / l->stride_x + within / columns * l->stride_y;
	uint32_t x = phase % l->stride_x + within % columns * l->stride_x;

	return y < l->height && x < l->width ? (size_t)y * l->width + x : PADDING;
}

/* Runs through a block's positions in the order of the stream. */
struct walk {
	const struct weights_layout *l;
	size_t channel, left;
	uint32_t count, columns, taps;
	uint32_t input, tap, column;
	size_t tap_index;
};

static struct walk walk_block(const struct weights_layout *l, uint32_t group,
			      struct channel_block b)
{
	struct walk w = {
		.l = l,
		.channel = (size_t)group * l->outputs + b.first,
		.count = b.count,
		.columns = (uint32_t)round_up(b.count, l->sparse ? SPARSE_COLUMNS : 1),
		.taps = (uint32_t)weights_stored_taps(l),
	};

	w.left = (size_t)l->inputs * w.taps * w.columns;
	return w;
}

/* The next position's index in the kernel, or PADDING. */
static size_t walk_next(struct walk *w)
{
	const struct weights_layout *l = w->l;
	size_t plane = (w->channel + w->column) * l->inputs + w->input;
	size_t index = w->column < w->count && w->tap_index != PADDING
			       ? plane * l->height * l->width + w->tap_index
			       : PADDING;

	w->left--;
	if (++w->column < w->columns)
		return index;
	w->column = 0;
	if (++w->tap == w->taps) {
		w->tap = 0;
		w->input++;
	}
	w->tap_index = tap_index(l, w->tap);
	return index;
}

double weights_value(const struct weights_layout *l, uint16_t stored)
{
	return l->format == FORMAT_FP16 ? float_from_bits(stored, 16) : stored;
}

static uint64_t least_block_bytes(const struct weights_layout *l, struct channel_block b)
{
	uint64_t positions = walk_block(l, 0, b).left;

	return (l->bias ? (uint64_t)BIAS_BYTES * b.count : 0) +
	       (l->sparse ? SPARSE_LENGTH_BYTES + round_up(positions, MASK_BITS) / MASK_BITS
			  : positions * format_size(l->format));
}

uint64_t weights_lane_need(const struct weights_layout *l, unsigned core)
{
	struct channel_block b;
	uint64_t group = 0;

	for (uint32_t round = 0; (b = block_of(l, core, round)).count; round++)
		group += least_block_bytes(l, b);
	if (!group)
		return 0;
	return (l->table ? TABLE_BYTES : 0) + (l->groups - 1) * round_up(group, GROUP_ALIGN) +
	       group;
}

static const char too_short[] = "ends before its weights do";

/* `at` may run past the end, where all reads as zero. */
struct reader {
	struct span bytes;
	uint64_t at;
};

static uint16_t read_number(struct reader *r, unsigned size)
{
	r->at += size;
	return size == 1 ? span_u8(r->bytes, r->at - 1) : span_u16(r->bytes, r->at - 2);
}

static void decode_dense(struct reader *r, struct walk walk, uint16_t *kernel)
{
	unsigned size = format_size(walk.l->format);

	while (walk.left) {
		size_t index = walk_next(&walk);
		uint16_t value = read_number(r, size);

		if (index != PADDING)
			kernel[index] = value;
	}
}

/* False if the block is not as long as it says. */
static bool decode_sparse(struct reader *r, struct walk walk, uint16_t *kernel)
{
	uint32_t low = read_number(r, 2), length = low | (uint32_t)read_number(r, 1) << 16;
	uint64_t end = r->at + length;

	while (walk.left) {
		unsigned mask = read_number(r, 1);

		for (unsigned bit = 0; bit < MASK_BITS && walk.left; bit++) {
			size_t index = walk_next(&walk);
			uint16_t value = mask >> bit & 1 ? read_number(r, 2) : 0;

			if (index != PADDING)
				kernel[index] = value;
		}
	}
	return r->at == end;
}

const char *weights_decode(const struct weights_layout *l, unsigned core, struct span lane,
			   struct weight_arrays *w)
{
	struct reader r = { lane, l->table ? TABLE_BYTES : 0 };
	struct channel_block b;

	if (lane.len < weights_lane_need(l, core))
		return too_short;
	for (uint32_t group = 0; group < l->groups; group++) {
		for (uint32_t round = 0; (b = block_of(l, core, round)).count; round++) {
			struct walk walk = walk_block(l, group, b);

			for (uint32_t i = 0; l->bias && i < b.count; i++)
				w->biases[walk.channel + i] = read_number(&r, BIAS_BYTES);
			if (!l->sparse)
				decode_dense(&r, walk, w->kernel);
			else if (!decode_sparse(&r, walk, w->kernel) && r.at <= lane.len)
				return "has a sparse block whose masks disagree with its length";
			if (r.at > lane.len)
				return too_short;
		}
		r.at = round_up(r.at, GROUP_ALIGN);
	}
	return NULL;
}

const char *weights_read(const struct weights_layout *l, const struct span *lanes,
			 struct weight_arrays *w, unsigned *core, struct arena *a)
{
	const char *fault;

	for (*core = 0; *core < l->cores; ++*core)
		if (lanes[*core].len < weights_lane_need(l, *core))
			return too_short;
	*core = 0;
	w->kernel = arena_alloc(a, weights_count(l), sizeof(*w->kernel));
	w->biases = arena_alloc(a, weights_channels(l), sizeof(*w->biases));
	if (!w->kernel || !w->biases)
		return "does not fit in memory";
	for (; *core < l->cores; ++*core)
		if ((fault = weights_decode(l, *core, lanes[*core], w)))
			return fault;
	return NULL;
}

static void write_number(struct out *o, uint32_t value, unsigned size)
{
	uint8_t bytes[4];

	store_le32(bytes, value);
	out_bytes(o, bytes, size);
}

static uint16_t next_weight(struct walk *walk, const uint16_t *kernel)
{
	size_t index = walk_next(walk);

	return index == PADDING ? 0 : kernel[index];
}

static void encode_dense(struct out *o, struct walk walk, const uint16_t *kernel)
{
	while (walk.left)
		write_number(o, next_weight(&walk, kernel), format_size(walk.l->format));
}

/* Zeros of either sign are left out. */
static void encode_masked(struct out *o, struct walk *walk, const uint16_t *kernel)
{
	uint16_t kept[MASK_BITS];
	unsigned mask = 0, nkept = 0;

	for (unsigned bit = 0; bit < MASK_BITS && walk->left; bit++) {
		kept[nkept] = next_weight(walk, kernel);
		if (float_from_bits(kept[nkept], 16) != 0) {
			mask |= 1u << bit;
			nkept++;
		}
	}
	write_number(o, mask, 1);
	for (unsigned i = 0; i < nkept; i++)
		write_number(o, kept[i], 2);
}

/* False if the block is too long to state its length. */
static bool encode_sparse(struct out *o, struct walk walk, const uint16_t *kernel)
{
	size_t start = o->len;
	uint8_t length[4];

	write_number(o, 0, SPARSE_LENGTH_BYTES);
	while (walk.left)
		encode_masked(o, &walk, kernel);
	if (o->error)
		return true;
	store_le32(length, (uint32_t)(o->len - start - SPARSE_LENGTH_BYTES));
	memcpy(o->buf + start, length, SPARSE_LENGTH_BYTES);
	return !length[SPARSE_LENGTH_BYTES];
}

const char *weights_encode(const struct weights_layout *l, unsigned core,
			   const struct weight_arrays *w, struct out *o)
{
	struct channel_block b;

	for (uint32_t group = 0; group < l->groups; group++) {
		for (uint32_t round = 0; (b = block_of(l, core, round)).count; round++) {
			struct walk walk = walk_block(l, group, b);

			for (uint32_t i = 0; l->bias && i < b.count; i++)
				write_number(o, w->biases[walk.channel + i], BIAS_BYTES);
			if (!l->sparse)
				encode_dense(o, walk, w->kernel);
			else if (!encode_sparse(o, walk, w->kernel))
				return "would have a sparse block of more than 16 MiB";
		}
		out_align(o, GROUP_ALIGN);
	}
	return NULL;
}
