/*
 * Makes a step into ones that a task can do. Operands in a format or a layout that it cannot take
 * go through copies, and whatever is too large for a field, a core's memory or L2 is cut into
 * pieces.
 */
#include "lower/expand/private.h"

#include "lower/tiles.h"

enum {
	ALIGNED_COLUMNS = ROW_ALIGN / 2,
	WORST_SPARSE_COLUMNS = 4,
};

static const struct window_axis no_window = { .size = 1, .stride = 1, .upsample = 1 };

struct step step_on_cores(enum ne_mode mode, struct step_view dst, struct step_view src)
{
	return (struct step){ .kind = KIND_NE,
			      .sources = { src },
			      .result = dst,
			      .window = { .x = no_window, .y = no_window, .z = no_window },
			      .ne = { mode, .unity = true, .unicast = true, .unicast_inputs = 1,
				      .scale = 1, .activation = ACTIVATION_NONE,
				      .encoding.format = FORMAT_FP16 } };
}

struct step step_on_planar(enum task_kind kind, struct step_view dst, struct step_view src)
{
	return (struct step){ .kind = kind,
			      .sources = { src },
			      .result = dst,
			      .window = { .x = no_window, .y = no_window, .z = no_window },
			      .pe = { COMBINE_ADD, SECOND_NONE, CONDITION_NONE, REDUCE_SUM,
				      POST_NONE, .pre_scale = 1, .scale = 1, .final_scale = 1 } };
}

static bool has_stored_kernel(const struct step *s)
{
	return s->arrays.parts[PART_KERNEL];
}

static bool has_kernel(const struct step *s)
{
	return has_stored_kernel(s) || s->kernel.storage;
}

static const struct window_axis *window_along(const struct step *s, unsigned axis)
{
	return axis == AXIS_H ? &s->window.y : axis == AXIS_W ? &s->window.x : &no_window;
}

/* The highest power of two that both fields hold. */
uint32_t expand_most_extent(const struct expander *e, unsigned axis)
{
	static const enum dimension dims[NAXES] = { DIM_GROUP, DIM_CHANNEL, DIM_HEIGHT, DIM_WIDTH };
	const struct bindings *bound = e->target->gen->bound;

	return UINT32_C(1) << (MIN(bound->in[dims[axis]]->width, bound->out[dims[axis]]->width) -
			       1);
}

/* It also cuts the source to what the windows reach. */
static void measure(struct step *s)
{
	for (unsigned axis = 0; axis < NAXES; axis++) {
		const struct window_axis *w = window_along(s, axis);
		uint32_t *in = &s->sources[0].shape[axis];

		s->out[axis] = s->result.shape[axis] / w->upsample;
		if (s->kind != KIND_NE && s->kind != KIND_POOL) {
			s->in[axis] = s->out[axis] = MAX(*in, s->out[axis]);
			continue;
		}
		if (axis >= AXIS_H)
			*in = (uint32_t)MIN(
				*in, (s->out[axis] - UINT64_C(1)) * w->stride - w->pad +
					     round_up(w->size, has_kernel(s) ? w->stride : 1));
		s->in[axis] = axis == AXIS_N ? s->out[axis] : *in;
	}
	s->transposes = !view_is_plain(&s->result);
}

static bool is_broadcast(const struct step *s, const struct step_view *v)
{
	return s->kind != KIND_NE && v->storage &&
	       memcmp(v->shape + AXIS_C, s->in + AXIS_C, (NAXES - 1) * sizeof(*s->in)) != 0;
}

/* Only the kinds of task in which the compiler converts do so here. */
static bool takes_format(const struct step *s, const struct step_view *v)
{
	if (v->storage->format == FORMAT_FP16 || s->transposes)
		return v->storage->format == FORMAT_FP16;
	if (v->storage->format == FORMAT_FP32)
		return s->ne.mode == NE_BYPASS && s->ne.activation == ACTIVATION_NONE;
	return s->kind == KIND_UNARY
		       ? !is_broadcast(s, &s->sources[0]) && s->result.storage->interleave == 1
		       : has_stored_kernel(s) && s->window.x.upsample == 1;
}

static bool takes_source(const struct expander *e, const struct step *s, const struct step_view *v)
{
	bool needs_l2 =
		s->kind == KIND_BINARY && is_broadcast(s, v) && !e->figures->fetches_broadcasts;

	return view_is_plain(v) && takes_format(s, v) && !(needs_l2 && v->storage->in_memory);
}

static bool may_transpose(const struct step *s)
{
	return view_has_rows_along(&s->result, AXIS_C) &&
	       (s->kind == KIND_REDUCE || s->ne.mode == NE_BYPASS ||
		(has_stored_kernel(s) && s->window.x.upsample == 1 && !s->ne.unicast));
}

/* With its views as the task has them. */
static struct step oriented(struct step s)
{
	if (s.transposes)
		s.result = view_swapped(s.result, AXIS_C, AXIS_W);
	ARRAY_EACH(struct step_view, v, s.sources, ARRAY_LEN(s.sources)) {
		if (v->storage && v->shape[AXIS_N] < s.in[AXIS_N]) {
			v->shape[AXIS_N] = s.in[AXIS_N];
			v->strides[AXIS_N] = 0;
		}
	}
	return s;
}

static uint32_t inputs_of(const struct step *s)
{
	return s->ne.unicast ? s->ne.unicast_inputs : s->in[AXIS_C];
}

static size_t weights_of_output(const struct step *s)
{
	const struct window *w = &s->window;

	return (size_t)inputs_of(s) * w->y.size * w->x.size * w->y.upsample * w->x.upsample;
}

/* The most that one core's stream can take, if it has so many outputs in each of the groups. */
static uint64_t stream_bytes(const struct expander *e, const struct step *s, uint32_t groups,
			     uint32_t outputs)
{
	const struct kernel_encoding *k = &s->ne.encoding;
	const struct window *w = &s->window;
	bool singly = s->ne.unicast || w->x.upsample > 1;
	struct weights_layout l = {
		.groups = groups,
		.outputs = outputs,
		.inputs = inputs_of(s),
		.height = w->y.size,
		.width = w->x.size,
		.stride_y = w->y.stride,
		.stride_x = w->x.stride,
		.phases_y = w->y.upsample,
		.phases_x = w->x.upsample,
		.teams = 1,
		.team_size = 1,
		.block_channels = singly ? 1 : UINT32_C(1) << e->figures->most_block_log2,
		.column_multiple = k->sparse ? WORST_SPARSE_COLUMNS : 1,
		.mask_bits = k->sparse ? 16 : 0,
		.palette_bits = k->palette_bits,
		.format = k->format,
		.table = s->ne.activation == ACTIVATION_TABLE,
		.scales = k->scales,
		.biases = k->biases,
		.zero_points = k->zero_points,
		.binary = k->sparse_binary,
	};

	return weights_lane_room(&l, 0);
}

static uint32_t count_cores(const struct expander *e)
{
	return e->target->gen->bound->ne.lane_enable->reg->count;
}

static uint32_t kernel_room(const struct expander *e, const struct step *s)
{
	return step_has_small_source(e->target->gen, s) && has_stored_kernel(s)
		       ? e->figures->streamed_kernel_bytes
		       : e->figures->kernel_bytes;
}

/* The outputs of one group whose weights the cores can hold. */
static uint32_t most_outputs(const struct expander *e, const struct step *s)
{
	uint32_t cores = count_cores(e),
		 block = s->kernel.storage ? s->kernel.storage->interleave : 1;
	uint32_t least = 1, most = (s->out[AXIS_C] - 1) / (cores * block) + 1;

	if (s->kernel.storage && !e->target->gen->bound->ne.round_stride)
		most = 1;
	while (least < most) {
		uint32_t middle = most - (most - least) / 2;

		if (stream_bytes(e, s, 1, middle * block) <= kernel_room(e, s))
			least = middle;
		else
			most = middle - 1;
	}
	return least * block * cores;
}

/* Pieces of a transposed or an interleaved tensor cannot start at just any channel. */
static uint32_t channel_multiple(const struct step *s)
{
	bool interleaved = s->result.storage->interleave > 1 ||
			   (s->kernel.storage && s->kernel.storage->interleave > 1);

	return s->transposes || interleaved ? ALIGNED_COLUMNS : 1;
}

static bool fits_l2(const struct expander *e, const struct step *s)
{
	struct step task = oriented(*s);

	return step_fits_l2(e->target->gen, &task);
}

static uint32_t most_channels(const struct expander *e, const struct step *s)
{
	uint32_t most = expand_most_extent(e, s->transposes ? AXIS_W : AXIS_C);
	uint32_t all = s->out[AXIS_C], multiple = channel_multiple(s);

	most /= MAX(s->ne.unicast_inputs, 1);
	if (has_kernel(s))
		most = MIN(most, most_outputs(e, s));
	if (most >= all && !fits_l2(e, s))
		most = (uint32_t)round_up((all + 1) / 2, multiple);
	return most >= all ? all : MAX(most - most % multiple, multiple);
}

static uint32_t most_groups(const struct expander *e, const struct step *s)
{
	uint32_t most = expand_most_extent(e, AXIS_N), outputs = s->out[AXIS_C];
	uint64_t each;

	if (!has_stored_kernel(s) || s->out[AXIS_N] == 1)
		return most;
	if (most_channels(e, s) < outputs)
		return 1;
	each = stream_bytes(e, s, 1, (outputs - 1) / count_cores(e) + 1);
	return (uint32_t)MIN(most, e->figures->kernel_bytes / each);
}

static uint32_t most_pixels(struct expander *e, const struct step *s, unsigned axis)
{
	const struct window_axis *w = window_along(s, axis);
	uint32_t most = expand_most_extent(e, axis),
		 needed = MAX(s->in[axis], s->result.shape[axis]);
	bool has_window = memcmp(w, &no_window, sizeof(*w)) != 0;

	/* The columns become the result's channels, all of which pass through L2 together. */
	if (axis == AXIS_W && s->transposes && s->kind == KIND_NE && !has_window &&
	    s->out[AXIS_C] <= channel_multiple(s) && !fits_l2(e, s))
		most = MIN(most, (uint32_t)round_up((needed + 1) / 2, ALIGNED_COLUMNS));
	if (needed > most && has_window)
		expand_error(e,
			     "a window would move over %" PRIu32 " %s; on %s at most %" PRIu32
			     " would fit",
			     needed, axis == AXIS_H ? "rows" : "columns", e->target->gen->name,
			     most);
	return most;
}

static struct step piece_of(struct step s, unsigned axis, uint32_t start, uint32_t n)
{
	uint32_t each = axis == AXIS_C ? MAX(s.ne.unicast_inputs, 1) : 1;
	bool mixes = axis == AXIS_C && has_kernel(&s) && !s.ne.unicast;

	ARRAY_EACH(struct step_view, v, s.sources, ARRAY_LEN(s.sources))
		if (v->storage && v->shape[axis] > 1 && !mixes)
			*v = view_part(*v, axis, start * each, n * each);
	if (axis <= AXIS_C && s.kernel.storage)
		s.kernel = view_part(s.kernel, axis, start, n);
	if (axis <= AXIS_C)
		arrays_skip(&s.arrays, (size_t)start * (axis == AXIS_N ? s.out[AXIS_C] : 1),
			    weights_of_output(&s));
	s.result = view_part(s.result, axis, start, n);
	measure(&s);
	return s;
}

static uint64_t block_key(const struct step_view *v)
{
	uint64_t key = hash_mix(hash_mix(0, v->storage->index), v->offset);

	for (unsigned axis = 0; axis < NAXES; axis++)
		key = hash_mix(key, v->shape[axis]);
	return key;
}

/* It is the same for any order of the axes. */
static uint64_t strides_digest(const struct step_view *v)
{
	uint64_t digest = 0;

	for (unsigned axis = 0; axis < AXIS_W; axis++)
		digest += v->shape[axis] > 1 ? hash_mix(1, v->strides[axis]) : 0;
	return digest;
}

/*
 * A view may by chance have the start and the shape of what a step wrote, but other strides. The
 * checks cannot tell that from a mistake, so it is copied in two halves, which have other shapes.
 */
static void disambiguate(struct expander *e, struct step_view *v)
{
	const struct step_view *written = table_get(&e->writes, block_key(v));
	struct step_view given = *v;
	unsigned axis = v->shape[AXIS_N] > 1 ? AXIS_N : v->shape[AXIS_C] > 1 ? AXIS_C : AXIS_H;
	uint32_t half = v->shape[axis] / 2, rest = v->shape[axis] - half;

	if (!written || strides_digest(written) == strides_digest(v))
		return;
	*v = expand_temporary(e, given.shape);
	expand_copy(e, view_part(*v, axis, 0, half), view_part(given, axis, 0, half));
	expand_copy(e, view_part(*v, axis, half, rest), view_part(given, axis, half, rest));
}

static void note_write(struct expander *e, const struct step_view *v)
{
	void **entry = e->failed ? NULL : table_entry(&e->writes, block_key(v), e->arena);

	e->failed = !entry || !(*entry = arena_copy(e->arena, v, sizeof(*v)));
}

static void append(struct expander *e, struct step s)
{
	struct step_view *views[] = { &s.sources[0], &s.sources[1], &s.kernel, &s.result };
	size_t most = (UINT32_C(1) << e->target->gen->bound->header.id->width) - 1;

	ARRAY_EACH(struct step_view, v, s.sources, ARRAY_LEN(s.sources))
		if (v->storage)
			disambiguate(e, v);
	if (e->steps->n >= most)
		expand_error(e, "with this layer there are more than the %zu tasks that would fit",
			     most);
	if (s.kernel.storage)
		s.kernel.storage->in_memory = true;
	for (size_t i = 0; i < ARRAY_LEN(views) && !e->failed; i++) {
		if (views[i]->storage) {
			view_settle(views[i]);
			expand_use(e, views[i]->storage);
		}
	}
	note_write(e, &s.result);
	s.layer = e->layer;
	e->failed = e->failed || ARENA_APPEND(e->arena, e->steps->at, e->steps->n, s) < 0;
}

static uint32_t most_along(struct expander *e, const struct step *s, unsigned axis)
{
	uint32_t most = axis == AXIS_N	 ? most_groups(e, s)
			: axis == AXIS_C ? most_channels(e, s)
					 : most_pixels(e, s, axis);

	return MAX(most, 1);
}

/* As with the compiler, the last piece comes first, and is the short one. */
static void cut(struct expander *e, const struct step *s)
{
	static const unsigned axes[] = { AXIS_H, AXIS_W, AXIS_N, AXIS_C };

	ARRAY_EACH(const unsigned, axis, axes, ARRAY_LEN(axes)) {
		uint32_t all = s->out[*axis], most = most_along(e, s, *axis);

		if (all <= most)
			continue;
		for (uint32_t i = (all - 1) / most + 1; i-- > 0 && !e->failed;) {
			struct step piece =
				piece_of(*s, *axis, i * most, MIN(most, all - i * most));

			cut(e, &piece);
		}
		return;
	}
	append(e, oriented(*s));
}

void expand_step(struct expander *e, struct step s)
{
	struct step_view dst = s.result;

	if (e->failed)
		return;
	measure(&s);
	if (s.transposes && !may_transpose(&s))
		s.result = expand_temporary(e, dst.shape);
	else if (!takes_format(&s, &dst))
		s.result = expand_temporary_along(e, dst.shape, s.transposes ? AXIS_C : AXIS_W);
	measure(&s);
	ARRAY_EACH(struct step_view, v, s.sources, ARRAY_LEN(s.sources)) {
		struct step_view given = *v;

		if (v->storage && !takes_source(e, &s, v))
			expand_copy(e, *v = expand_temporary(e, v->shape), given);
	}
	cut(e, &s);
	if (s.result.storage != dst.storage)
		expand_copy(e, dst, s.result);
}
