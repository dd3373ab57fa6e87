/*
 * An engine works down a tensor in strips of some columns, and a tile is some rows of a strip. An
 * operand in memory passes through a window in L2 that holds one tile of all its channels, so
 * narrower strips and fewer rows let any tensor through.
 */
#include "lower/tiles.h"

#include "model/footprint.h"
#include "regdb/lowering.h"

/* The step in hand. */
struct tiler {
	const struct generation *gen;
	const struct lowering_figures *f;
	const struct step *s;
	struct tile_limits limits;
	struct layout_facts facts;
	struct tiles *t;
};

/* Rounded up. */
static unsigned log2_of(uint64_t n)
{
	return n > 1 ? 64 - (unsigned)__builtin_clzll(n - 1) : 0;
}

static bool has_weights(const struct step *s)
{
	return s->kind == KIND_NE && s->ne.mode == NE_CONV && !s->ne.unity;
}

bool step_has_small_source(const struct generation *gen, const struct step *s)
{
	const struct lowering_figures *f = &gen->lowering->figures;
	uint64_t width = round_up(s->out[AXIS_W], f->pixel_group);

	/* Real ones are a single row, or a single group of pixels wide. */
	return has_weights(s) && (!s->kernel.storage || f->small_runtime_kernels) &&
	       width * s->out[AXIS_H] <= f->small_source_pixels &&
	       (s->out[AXIS_H] == 1 || width == f->pixel_group);
}

static unsigned choose_block(const struct tiler *x)
{
	const struct step *s = x->s;
	uint32_t outputs = s->out[AXIS_C];
	unsigned each = log2_of(outputs) - x->t->teams_log2;

	if (s->ne.mode == NE_BYPASS && s->transposes && each <= x->f->transposing_block_log2 &&
	    !(outputs & (outputs - 1)))
		return each;
	if (!has_weights(s) || s->ne.unicast || s->window.x.upsample > 1 ||
	    s->window.y.upsample > 1)
		return 0;
	return MIN(each,
		   x->t->small_source ? x->f->small_source_block_log2 : x->f->most_block_log2);
}

static void choose_cores(const struct tiler *x)
{
	const struct step *s = x->s;
	const struct field *lanes = x->gen->bound->ne.lane_enable;
	unsigned cores_log2 = lanes ? log2_of(lanes->reg->count) : 0;
	struct tiles *t = x->t;

	t->small_source = step_has_small_source(x->gen, s);
	if (s->kernel.storage) {
		t->block_log2 = log2_of(s->kernel.storage->interleave);
		t->teams_log2 =
			MIN(cores_log2, log2_of(((s->out[AXIS_C] - 1) >> t->block_log2) + 1));
		return;
	}
	t->teams_log2 = MIN(cores_log2, log2_of(s->out[AXIS_C]));
	t->block_log2 = choose_block(x);

	/* Idle cores join the teams, in the kinds of task that are known to have that. */
	if ((has_weights(s) || s->ne.mode == NE_BYPASS) && !t->small_source && !s->transposes &&
	    s->window.x.upsample <= 1 && s->window.y.upsample <= 1)
		t->stack_log2 = MIN(x->f->most_stack_log2, cores_log2 - t->teams_log2);
}

/* The cores halve a strip, and take twice the rows, until it divides what is left of the width. */
static unsigned largest_shift(const struct tiler *x)
{
	uint64_t width = round_up(x->s->out[AXIS_W], x->f->pixel_group);
	unsigned shift = 0;

	while (x->s->out[AXIS_H] > 1 && shift < x->f->most_strip_shift &&
	       width % MAX(x->gen->strip_width >> shift, 1))
		shift++;
	return shift;
}

/* In pixels of the result. */
static uint32_t strip_of(const struct tiler *x)
{
	return x->s->kind == KIND_NE ? MAX(x->gen->strip_width >> x->t->strip_shift, 1)
				     : UINT32_C(1) << x->t->patch_width_log2;
}

static bool reduces(const struct step *s)
{
	return s->kind == KIND_REDUCE || s->kind == KIND_BINARY_REDUCE;
}

static bool goes_directly(const struct tiler *x)
{
	const struct lowering_figures *f = x->f;
	const struct step *s = x->s;
	uint32_t strip = strip_of(x), width = s->out[AXIS_W];

	if (s->transposes || reduces(s))
		return !s->transposes;
	if (s->kind == KIND_NE)
		return x->gen->strip_width >> x->t->largest_shift >= MIN(f->direct_strip, width);
	if (width <= strip)
		return true;
	if (s->kind == KIND_POOL)
		return strip >= f->direct_pooling_strip;
	if (strip == f->direct_strip && f->bad_last_strip)
		return round_up(width, f->pixel_group) % strip != f->bad_last_strip;
	return strip >= f->direct_strip;
}

static struct l2_window window_of(const struct tiler *x, const struct step_view *v, uint64_t pixels,
				  uint64_t rows)
{
	uint64_t width = MIN(round_up(v->shape[AXIS_W], x->f->pixel_group), pixels);
	uint64_t channel = round_up(width * format_size(format_in_l2(v->storage->format)),
				    x->facts.l2_granule);
	uint64_t row = channel * v->shape[AXIS_C];
	uint64_t size = multiply_saturating(row, MIN(rows, v->shape[AXIS_H]));

	return (struct l2_window){ .size = (uint32_t)MIN(size, UINT32_MAX),
				   .channel_stride = (uint32_t)channel,
				   .row_stride = (uint32_t)row };
}

static struct l2_window source_window(const struct tiler *x, const struct step_view *v)
{
	const struct window_axis *across = &x->s->window.x, *down = &x->s->window.y;
	uint32_t group = x->f->pixel_group, extra = x->f->window_pixels;
	uint64_t stride = MAX(down->stride, 1);
	uint64_t rows = (x->t->rows - 1) * stride + round_up(MAX(down->size, 1), stride);
	uint64_t pixels = (uint64_t)strip_of(x) * MAX(across->stride, 1);

	/* A wide kernel reaches into the strips on both sides. */
	if (across->size > 1 || across->stride > 1)
		pixels += round_up(across->pad, group) + MAX(extra, round_up(across->size, group));

	/* All tiles share a single row, and a row of offsets with one of gains. */
	if (v->shape[AXIS_C] == 1 && v->shape[AXIS_H] == 1 && x->s->kind != KIND_NE &&
	    (x->s->in[AXIS_C] > 1 || x->s->in[AXIS_H] > 1))
		pixels = UINT32_MAX;
	if (x->s->kind == KIND_GAIN && v == &x->s->sources[1])
		rows = v->shape[AXIS_H];
	return window_of(x, v, MAX(pixels, extra), rows);
}

static struct l2_window result_window(const struct tiler *x)
{
	const struct lowering_figures *f = x->f;
	const struct step *s = x->s;
	const struct tiles *t = x->t;
	uint64_t across = MAX(s->window.x.upsample, 1), down = MAX(s->window.y.upsample, 1);
	uint64_t pixels = s->transposes ? UINT32_MAX : MAX(strip_of(x), f->window_pixels) * across;
	struct l2_window w = window_of(x, &s->result, pixels, t->rows * down);
	uint64_t ring = w.size, channels = s->result.storage->interleave;

	if (!t->direct)
		return w;
	if (s->kind == KIND_NE)
		ring = f->ring_bytes * across * down *
		       MAX(channels, UINT64_C(1) << (t->teams_log2 + t->block_log2));
	else if (s->kind != KIND_POOL && !reduces(s))
		ring = MIN(s->out[AXIS_C], MAX(f->planar_ring_channels, channels)) *
		       w.channel_stride * t->rows;
	ring = MAX(ring, (uint64_t)f->ring_bytes * f->planar_ring_channels);
	return (struct l2_window){ .size = (uint32_t)MIN(ring, UINT32_MAX) };
}

/* Lays the windows out for so many rows. */
static bool fits(const struct tiler *x, uint32_t rows)
{
	struct tiles *t = x->t;

	t->rows = rows;
	t->bytes = 0;
	for (size_t i = 0; i < NOPERANDS; i++) {
		const struct step_view *v = step_operand(x->s, i);

		if (!v->storage || x->limits.resident[i])
			continue;
		t->windows[i] = i == OPERAND_RESULT ? result_window(x) : source_window(x, v);
		t->windows[i].offset = (uint32_t)t->bytes;
		t->bytes += round_up(t->windows[i].size, x->facts.memory_granule);
	}
	return t->bytes <= x->limits.bytes;
}

/* For the strips that are chosen. */
static bool choose_rows(const struct tiler *x)
{
	uint32_t least = 1, most = MIN(x->s->out[AXIS_H], x->limits.rows);

	x->t->direct = !x->limits.resident[OPERAND_RESULT] && goes_directly(x);
	while (least < most) {
		uint32_t middle = most - (most - least) / 2;

		if (fits(x, middle))
			least = middle;
		else
			most = middle - 1;
	}
	return fits(x, least);
}

static bool choose_strips(const struct tiler *x)
{
	const struct step *s = x->s;
	struct tiles *t = x->t;
	unsigned largest = largest_shift(x), most = x->f->most_strip_shift;

	/* A small source that is narrow is one unit of work, with all its rows. */
	if (t->small_source && !s->kernel.storage && s->out[AXIS_W] <= x->f->pixel_group)
		t->strip_shift = most;
	for (;; t->strip_shift++) {
		t->largest_shift = MAX(largest, t->strip_shift);
		if (choose_rows(x))
			return true;
		if (t->strip_shift == most)
			return false;
	}
}

static bool choose_patches(const struct tiler *x)
{
	const struct lowering_figures *f = x->f;
	struct tiles *t = x->t;
	unsigned area = f->most_patch_log2 - (f->most_patch_log2 && x->s->sources[1].storage);

	t->patch_width_log2 =
		MAX(MIN(log2_of(x->s->out[AXIS_W]), f->most_patch_log2), f->least_patch_log2);
	for (; !choose_rows(x); t->patch_width_log2--)
		if (t->patch_width_log2 == f->least_patch_log2)
			return false;
	t->patch_height_log2 = MIN(area - MIN(area, t->patch_width_log2), log2_of(t->rows));
	return true;
}

bool tiles_choose(const struct generation *gen, const struct step *s, struct tile_limits limits,
		  struct tiles *t)
{
	struct tiler x = { gen, &gen->lowering->figures, s, limits, layout_facts(gen), t };

	*t = (struct tiles){ 0 };
	if (s->kind != KIND_NE)
		return choose_patches(&x);
	choose_cores(&x);
	return choose_strips(&x);
}

bool step_fits_l2(const struct generation *gen, const struct step *s)
{
	struct tile_limits empty = { .bytes = gen->lowering->figures.l2_bytes, .rows = 1 };

	return tiles_choose(gen, s, empty, &(struct tiles){ 0 });
}
