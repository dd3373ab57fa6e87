/*
 * The order of a stream. One walk serves reading and writing: each move_ function takes its numbers
 * from the stream to the arrays, or the other way.
 *
 * A block's weights are a matrix, with a row for each tap of each input and a column for each
 * output. The kernel's array has the transpose of that. The walk takes a few rows at a time, so
 * that both the transposing and the packing are tight loops over what the cache holds.
 */
#include "model/weights.h"

#include "model/activation.h"

enum {
	SLICE_ROWS = 64, /* a multiple of any mask's bits, so that a slice ends with a mask */
	MAGNITUDE = 0x7fff,
};

static const char too_short[] = "ends before its weights do";
static const char no_memory[] = "the kernel does not fit in memory";

struct stream_walk {
	const struct weights_layout *l;
	struct weight_arrays arrays; /* while writing, the kernel holds a palette's indices */
	struct span in;
	uint8_t *out; /* the same bytes, zeroed, if they are to be written */
	uint64_t at;
	const char *fault;
	bool checks_padding, padding_used;
	uint16_t table[TABLE_HALFWORDS], palette[1 << MAX_PALETTE_BITS]; /* of the lane in hand */
};

/* The next row of a block. A strided kernel's taps go phase by phase, each phase filled up. */
struct tap_cursor {
	uint32_t input, phase_y, phase_x, y, x;
};

/* Some rows of a block. Those that are no padding are listed, with their places in both. */
struct block_slice {
	size_t nrows, nlisted;
	uint32_t in_cells[SLICE_ROWS], in_kernel[SLICE_ROWS];
	uint16_t cells[SLICE_ROWS * MAX_BLOCK_CHANNELS];
};

/* Steps over `n` bytes, if the stream has them. */
static bool advance(struct stream_walk *w, uint64_t n)
{
	if (!w->fault && !span_holds(w->in, w->at, n))
		w->fault = too_short;
	w->at += n;
	return !w->fault;
}

static void skip_padding(struct stream_walk *w, uint64_t end)
{
	if (w->checks_padding && end > w->at)
		w->padding_used |= !span_is_zero(span_clip(w->in, w->at, end - w->at));
	w->at = end;
}

static void pack(uint8_t *bytes, const uint16_t *numbers, size_t count, unsigned bits)
{
	uint32_t pending = 0;
	unsigned npending = 0;

	for (size_t i = 0; i < count; i++) {
		pending |= (uint32_t)numbers[i] << npending;
		for (npending += bits; npending >= 8; npending -= 8, pending >>= 8)
			*bytes++ = (uint8_t)pending;
	}
	if (npending)
		*bytes = (uint8_t)pending;
}

static void unpack(const uint8_t *bytes, uint16_t *numbers, size_t count, unsigned bits)
{
	uint32_t pending = 0;
	unsigned npending = 0;

	for (size_t i = 0; i < count; i++) {
		for (; npending < bits; npending += 8)
			pending |= (uint32_t)*bytes++ << npending;
		numbers[i] = (uint16_t)(pending & ((1U << bits) - 1));
		pending >>= bits;
		npending -= bits;
	}
}

/* Numbers are packed from bit 0 upward, and the last is followed by the end of a byte. */
static void move_numbers(struct stream_walk *w, uint16_t *numbers, size_t count, unsigned bits)
{
	bool are_native = bits == 16 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
	uint64_t at = w->at, size = (count * bits + 7) / 8;

	if (!size || !advance(w, size))
		return;
	if (w->out && are_native)
		memcpy(w->out + at, numbers, size);
	else if (w->out)
		pack(w->out + at, numbers, count, bits);
	else if (are_native)
		memcpy(numbers, w->in.data + at, size);
	else
		unpack(w->in.data + at, numbers, count, bits);
}

/*
 * Each mask is followed by the numbers whose bits it sets. Zeros of either sign are left out. A
 * number is stored before it is known to be kept, which spares a branch that nobody can foresee.
 */
static void pack_masked(struct stream_walk *w, const uint16_t *cells, size_t count)
{
	unsigned step = w->l->mask_bits, size = weights_bits(w->l) / 8;

	for (size_t first = 0; first < count; first += step) {
		size_t n = MIN(step, count - first), end = step / 8;
		uint8_t bytes[2 + 2 * 16];
		uint64_t at = w->at;
		unsigned mask = 0;

		for (size_t i = 0; i < n; i++) {
			uint16_t cell = cells[first + i];
			unsigned kept = (cell & MAGNITUDE) != 0;

			bytes[end] = (uint8_t)cell;
			bytes[end + 1] = (uint8_t)(cell >> 8);
			end += size & -kept;
			mask |= kept << i;
		}
		for (size_t i = 0; i < step / 8; i++)
			bytes[i] = (uint8_t)(mask >> 8 * i);
		if (advance(w, end))
			memcpy(w->out + at, bytes, end);
	}
}

/* The cells must be zeros. What lies past the end of the stream reads as 0, and is a fault. */
static void unpack_masked(struct stream_walk *w, uint16_t *cells, size_t count)
{
	unsigned step = w->l->mask_bits, size = weights_bits(w->l) / 8;
	struct span in = w->in;
	uint64_t at = w->at;

	for (size_t first = 0; first < count; first += step) {
		unsigned mask = step == 8 ? span_u8(in, at) : span_u16(in, at);

		at += step / 8;
		if (count - first < step)
			mask &= (1U << (count - first)) - 1;
		for (; mask; mask &= mask - 1, at += size)
			cells[first + (size_t)__builtin_ctz(mask)] = size ? span_u16(in, at) : 1;
	}
	advance(w, at - w->at);
}

static void move_cells(struct stream_walk *w, uint16_t *cells, size_t count)
{
	if (!w->l->mask_bits)
		move_numbers(w, cells, count, weights_bits(w->l));
	else if (w->out)
		pack_masked(w, cells, count);
	else
		unpack_masked(w, cells, count);
}

static void next_tap(const struct weights_layout *l, struct tap_cursor *t)
{
	if ((t->x += l->stride_x) < l->width)
		return;
	t->x = 0;
	if ((t->y += l->stride_y) < l->height)
		return;
	t->y = 0;
	if (++t->phase_x < l->stride_x)
		return;
	t->phase_x = 0;
	if (++t->phase_y < l->stride_y)
		return;
	t->phase_y = 0;
	t->input++;
}

static void list_rows(const struct weights_layout *l, struct tap_cursor *cursor, uint32_t columns,
		      struct block_slice *s)
{
	struct tap_cursor t = *cursor;
	uint32_t nrows = 0, n = 0;

	for (; nrows < SLICE_ROWS && t.input < l->inputs; nrows++, next_tap(l, &t)) {
		uint32_t y = t.y + t.phase_y, x = t.x + t.phase_x;

		s->in_cells[n] = nrows * columns;
		s->in_kernel[n] = (t.input * l->height + y) * l->width + x;
		n += y < l->height && x < l->width;
	}
	s->nrows = nrows;
	s->nlisted = n;
	*cursor = t;
}

/* Whether a cell that stands for no weight is other than 0. */
static bool slice_uses_padding(const struct block_slice *s, size_t ncells, size_t noutputs)
{
	size_t nonzero = 0;

	for (size_t i = 0; i < ncells; i++)
		nonzero += s->cells[i] != 0;
	for (size_t row = 0; row < s->nlisted; row++)
		for (size_t column = 0; column < noutputs; column++)
			nonzero -= s->cells[s->in_cells[row] + column] != 0;
	return nonzero > 0;
}

static void look_up(const struct stream_walk *w, uint16_t *cells, size_t count)
{
	const uint16_t binary[] = { 0, w->palette[0] };
	const uint16_t *entries = w->l->binary ? binary : w->palette;

	for (size_t i = 0; i < count; i++)
		cells[i] = entries[cells[i]];
}

/* Four columns at a time, since this is most of the time that writing takes. */
static void gather(struct block_slice *s, const uint16_t *kernel, size_t noutputs, size_t ntaps)
{
	size_t column = 0, nlisted = s->nlisted;

	for (; column + 4 <= noutputs; column += 4, kernel += 4 * ntaps) {
		for (size_t row = 0; row < nlisted; row++) {
			const uint16_t *from = kernel + s->in_kernel[row];
			uint16_t four[] = { from[0], from[ntaps], from[2 * ntaps],
					    from[3 * ntaps] };

			memcpy(s->cells + s->in_cells[row] + column, four, sizeof(four));
		}
	}
	for (; column < noutputs; column++, kernel += ntaps)
		for (size_t row = 0; row < nlisted; row++)
			s->cells[s->in_cells[row] + column] = kernel[s->in_kernel[row]];
}

/* The same for reading. */
static void scatter(const struct block_slice *s, uint16_t *kernel, size_t noutputs, size_t ntaps)
{
	size_t column = 0;

	for (; column + 4 <= noutputs; column += 4, kernel += 4 * ntaps) {
		for (size_t row = 0; row < s->nlisted; row++) {
			const uint16_t *from = s->cells + s->in_cells[row] + column;
			uint16_t *to = kernel + s->in_kernel[row];

			to[0] = from[0];
			to[ntaps] = from[1];
			to[2 * ntaps] = from[2];
			to[3 * ntaps] = from[3];
		}
	}
	for (; column < noutputs; column++, kernel += ntaps)
		for (size_t row = 0; row < s->nlisted; row++)
			kernel[s->in_kernel[row]] = s->cells[s->in_cells[row] + column];
}

static void move_weights(struct stream_walk *w, size_t channel, struct channel_block b)
{
	const struct weights_layout *l = w->l;
	size_t ntaps = (size_t)l->inputs * l->height * l->width;
	size_t noutputs = (size_t)b.count * weights_phases(l);
	uint16_t *kernel = w->arrays.parts[PART_KERNEL] + channel * weights_phases(l) * ntaps;
	struct block_slice s;

	for (struct tap_cursor t = { 0 }; t.input < l->inputs && !w->fault;) {
		size_t ncells;

		list_rows(l, &t, b.columns, &s);
		ncells = s.nrows * b.columns;
		if (w->out || l->mask_bits)
			memset(s.cells, 0, ncells * sizeof(*s.cells));
		if (w->out)
			gather(&s, kernel, noutputs, ntaps);
		move_cells(w, s.cells, ncells);
		if (w->out || w->fault)
			continue;
		if (w->checks_padding && s.nlisted * noutputs < ncells)
			w->padding_used |= slice_uses_padding(&s, ncells, noutputs);
		if (l->palette_bits)
			look_up(w, s.cells, ncells);
		scatter(&s, kernel, noutputs, ntaps);
	}
}

/* A sparse block's weights are preceded by their length, which is known once they are walked. */
static void move_sparse_weights(struct stream_walk *w, size_t channel, struct channel_block b)
{
	uint64_t start = w->at, length;
	uint8_t bytes[4];

	advance(w, SPARSE_LENGTH_BYTES);
	move_weights(w, channel, b);
	if (w->fault)
		return;
	length = w->at - start - SPARSE_LENGTH_BYTES;
	store_le32(bytes, (uint32_t)length);
	if (length >> 8 * SPARSE_LENGTH_BYTES)
		w->fault = "has a sparse block of more than 16 MiB";
	else if (w->out)
		memcpy(w->out + start, bytes, SPARSE_LENGTH_BYTES);
	else if (memcmp(w->in.data + start, bytes, SPARSE_LENGTH_BYTES) != 0)
		w->fault = "has a sparse block whose masks disagree with its length";
}

static void move_block(struct stream_walk *w, uint32_t group, struct channel_block b)
{
	const struct weights_layout *l = w->l;
	size_t channel = (size_t)group * l->outputs + b.first;

	if (l->scales)
		move_numbers(w, w->arrays.parts[PART_SCALE] + channel, b.count, 16);
	if (l->biases)
		move_numbers(w, w->arrays.parts[PART_BIAS] + channel, b.count, 16);
	if (l->zero_points)
		move_numbers(w, w->arrays.parts[PART_ZERO_POINT] + channel, b.count, 8);
	if (l->mask_bits)
		move_sparse_weights(w, channel, b);
	else
		move_weights(w, channel, b);
}

static void move_stream(struct stream_walk *w, unsigned lane)
{
	const struct weights_layout *l = w->l;
	uint32_t rounds = weights_rounds(l, lane);
	uint64_t head;

	w->at = 0;
	if (l->table) {
		move_numbers(w, w->table, TABLE_HALFWORDS, 16);
		w->at = TABLE_BYTES;
	}
	if (l->palette_bits) {
		move_numbers(w, w->palette, (size_t)1 << l->palette_bits,
			     8 * format_size(l->format));
		skip_padding(w, round_up(w->at, WEIGHTS_ALIGN));
	}
	head = w->at;
	for (uint32_t group = 0; group < l->groups && !w->fault; group++) {
		for (uint32_t round = 0; round < rounds; round++) {
			if (l->separate)
				w->at = head + group * l->group_stride + round * l->round_stride;
			move_block(w, group, weights_block(l, lane, round));
		}
		skip_padding(w, round_up(w->at, WEIGHTS_ALIGN));
	}
}

static const char *blame_lane(unsigned lane, const char *fault, struct arena *a)
{
	const char *why = arena_printf(a, "the stream of core %u %s", lane, fault);

	return why ? why : fault;
}

/* The arrays have one table and one palette, where each lane has its own. */
static void keep_head(struct stream_walk *w, unsigned lane)
{
	uint16_t *table = w->arrays.parts[PART_TABLE], *palette = w->arrays.parts[PART_PALETTE];
	size_t palette_size = sizeof(*palette) << w->l->palette_bits;

	if (table && !lane)
		memcpy(table, w->table, sizeof(w->table));
	if (palette && !lane)
		memcpy(palette, w->palette, palette_size);
	if (table && memcmp(table, w->table, sizeof(w->table)) != 0)
		w->fault = "has another activation table than that of core 0";
	if (palette && memcmp(palette, w->palette, palette_size) != 0)
		w->arrays.parts[PART_PALETTE] = NULL;
}

static void read_lane(struct stream_walk *w, const struct span *lanes, unsigned lane)
{
	unsigned first = lane - lane % w->l->team_size;

	w->in = lanes[lane];
	move_stream(w, lane);
	if (!w->fault)
		keep_head(w, lane);
	if (!w->fault && lane != first && !w->l->separate &&
	    !span_equal(span_clip(w->in, 0, w->at), span_clip(lanes[first], 0, w->at)))
		w->fault = "differs from that of the first core of its team";
	if (!w->l->separate)
		skip_padding(w, w->in.len);
}

static const char *read_lanes(struct stream_walk *w, const struct operation *op,
			      const struct span *lanes, struct arena *a)
{
	const struct weights_layout *l = w->l;

	/* This comes first, so that a wrong size in a field takes no memory. */
	for (unsigned lane = 0; lane < weights_lanes(l); lane++)
		if (MIN(lanes[lane].len, op->ne.lanes[lane].size) < weights_lane_need(l, lane))
			return blame_lane(lane, too_short, a);
	for (enum weights_part part = 0; part < NPARTS; part++) {
		size_t size = weights_part_shape(l, part).count * sizeof(uint16_t);

		if (weights_have_part(l, part) && !(w->arrays.parts[part] = arena_reserve(a, size)))
			return no_memory;
	}
	for (unsigned lane = 0; lane < weights_lanes(l); lane++) {
		if (weights_rounds(l, lane))
			read_lane(w, lanes, lane);
		if (w->fault)
			return blame_lane(lane, w->fault, a);
	}
	return NULL;
}

const char *weights_read(const struct operation *op, const struct span *lanes,
			 struct weights_layout *l, struct weight_arrays *w, struct arena *a)
{
	struct stream_walk walk = { .l = l };
	const char *why = weights_layout(op, l);

	if (!why)
		why = read_lanes(&walk, op, lanes, a);
	*w = why ? (struct weight_arrays){ 0 } : walk.arrays;
	return why;
}

static bool is_all_zero(const struct weights_layout *l, const struct weight_arrays *w)
{
	const uint16_t *kernel = w->parts[PART_KERNEL], *zero_points = w->parts[PART_ZERO_POINT];
	size_t each = weights_part_shape(l, PART_KERNEL).count / weights_channels(l);

	for (size_t channel = 0; channel < weights_channels(l); channel++)
		for (size_t i = 0; i < each; i++)
			if ((*kernel++ & MAGNITUDE) != (zero_points ? zero_points[channel] : 0))
				return false;
	return true;
}

bool weights_census(const struct operation *op, struct weights_census *census)
{
	struct weights_layout l;
	struct stream_walk walk = { .l = &l, .checks_padding = true };
	struct span lanes[MAX_LANES];
	struct arena a = { 0 };
	bool is_read;

	/* Separate blocks may all be the same few bytes, which would take long for nothing. */
	if (!operation_has_weights(op) || weights_layout(op, &l) ||
	    (l.separate && (l.groups > 1 || weights_rounds(&l, 0) > 1)))
		return false;
	for (unsigned lane = 0; lane < weights_lanes(&l); lane++)
		lanes[lane] = lane_bytes(op->proc, &op->ne.lanes[lane]);
	is_read = !read_lanes(&walk, op, lanes, &a);
	if (is_read)
		*census =
			(struct weights_census){ is_all_zero(&l, &walk.arrays), walk.padding_used };
	arena_release(&a);
	return is_read;
}

const char *weights_write(const struct weights_layout *l, const struct weight_arrays *w,
			  struct span streams[static MAX_LANES], struct arena *a)
{
	struct stream_walk walk = { .l = l, .arrays = *w };
	size_t count = weights_part_shape(l, PART_KERNEL).count;

	if (l->table)
		memcpy(walk.table, w->parts[PART_TABLE], sizeof(walk.table));
	if (l->palette_bits) {
		uint16_t *indices = arena_alloc(a, count, sizeof(*indices));

		if (!indices)
			return no_memory;
		if (weights_index(l, w, indices) < count)
			return "the palette lacks a value of the kernel";
		memcpy(walk.palette, w->parts[PART_PALETTE], sizeof(uint16_t) << l->palette_bits);
		walk.arrays.parts[PART_KERNEL] = indices;
	}
	for (unsigned lane = 0; lane < weights_lanes(l); lane++) {
		size_t room = weights_lane_room(l, lane);

		if (!weights_rounds(l, lane))
			continue;
		if (!(walk.out = arena_alloc(a, room, 1)))
			return no_memory;
		walk.in = (struct span){ walk.out, room };
		move_stream(&walk, lane);
		if (walk.fault)
			return blame_lane(lane, walk.fault, a);
		streams[lane] = span_clip(walk.in, 0, walk.at);
	}
	return NULL;
}
