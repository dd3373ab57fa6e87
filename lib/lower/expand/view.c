#include "lower/expand/view.h"

static uint64_t pixel_bytes(const struct storage *s)
{
	return (uint64_t)format_size(s->format) * s->interleave;
}

void storage_lay_out(struct storage *s)
{
	uint64_t planes = round_up(s->shape[AXIS_C], s->interleave) / s->interleave;

	s->strides[AXIS_W] = pixel_bytes(s);
	s->strides[AXIS_H] = round_up(s->shape[AXIS_W] * pixel_bytes(s), ROW_ALIGN);
	s->strides[AXIS_C] = multiply_saturating(s->strides[AXIS_H], s->shape[AXIS_H]);
	s->strides[AXIS_N] = multiply_saturating(s->strides[AXIS_C], planes);
	s->size = multiply_saturating(s->strides[AXIS_N], s->shape[AXIS_N]);
}

struct step_view view_whole(struct storage *s)
{
	struct step_view v = { .storage = s };

	memcpy(v.shape, s->shape, sizeof(v.shape));
	memcpy(v.strides, s->strides, sizeof(v.strides));
	return v;
}

struct step_view view_part(struct step_view v, unsigned axis, uint32_t start, uint32_t n)
{
	v.offset += (axis == AXIS_C ? start / v.storage->interleave : start) * v.strides[axis];
	v.shape[axis] = n;
	return v;
}

struct step_view view_range(struct step_view v, unsigned axis, struct layer_range r)
{
	v = view_part(v, axis, r.start, (r.stop - r.start - 1) / r.step + 1);
	if (v.shape[axis] > 1)
		v.strides[axis] *= r.step;
	return v;
}

struct step_view view_permuted(struct step_view v, const uint8_t order[static NAXES])
{
	struct step_view permuted = v;

	for (unsigned axis = 0; axis < NAXES; axis++) {
		permuted.shape[axis] = v.shape[order[axis]];
		permuted.strides[axis] = v.strides[order[axis]];
	}
	return permuted;
}

struct step_view view_swapped(struct step_view v, unsigned a, unsigned b)
{
	uint8_t order[NAXES] = { AXIS_N, AXIS_C, AXIS_H, AXIS_W };

	order[a] = (uint8_t)b;
	order[b] = (uint8_t)a;
	return view_permuted(v, order);
}

/* From the innermost axis outwards, each new one takes its share of a run of evenly spaced ones. */
bool view_reshape(struct step_view *v, const uint32_t shape[static NAXES])
{
	uint64_t strides[NAXES], stride = pixel_bytes(v->storage), left = 1;
	unsigned old = NAXES;

	for (unsigned axis = NAXES; axis-- > 0;) {
		while (left % shape[axis]) {
			if (!old--)
				return false;
			if (v->shape[old] == 1)
				continue;
			if (left == 1)
				stride = v->strides[old];
			else if (v->strides[old] != stride * left)
				return false;
			left *= v->shape[old];
		}
		strides[axis] = stride;
		stride *= shape[axis];
		left /= shape[axis];
	}
	memcpy(v->strides, strides, sizeof(strides));
	memmove(v->shape, shape, sizeof(v->shape));
	return true;
}

unsigned view_inner_axis(const struct step_view *v)
{
	unsigned unit = NO_AXIS;

	for (unsigned axis = 0; axis < NAXES; axis++) {
		if (v->shape[axis] == 1)
			unit = axis;
		else if (v->strides[axis] == pixel_bytes(v->storage))
			return axis;
	}
	return unit;
}

bool view_has_rows_along(const struct step_view *v, unsigned axis)
{
	for (unsigned i = 0; i < NAXES; i++)
		if (v->shape[i] > 1 && (i == axis ? v->strides[i] != pixel_bytes(v->storage)
						  : v->strides[i] % ROW_ALIGN != 0))
			return false;
	return v->offset % ROW_ALIGN == 0;
}

bool view_is_plain(const struct step_view *v)
{
	return view_has_rows_along(v, AXIS_W);
}

bool view_is_movable(const struct step_view *v)
{
	unsigned inner = view_inner_axis(v);

	return inner != NO_AXIS && view_has_rows_along(v, inner);
}

bool views_are_equal(const struct step_view *a, const struct step_view *b)
{
	for (unsigned axis = 0; axis < NAXES; axis++)
		if (a->shape[axis] != b->shape[axis] ||
		    (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis]))
			return false;
	return a->storage == b->storage && a->offset == b->offset;
}

/* The storage's axis, of those that are not `taken`, along which the view's runs; or NO_AXIS. */
static unsigned find_axis(const struct step_view *v, unsigned axis, unsigned taken, bool runs)
{
	const struct storage *s = v->storage;

	for (unsigned i = 0; i < AXIS_W; i++) {
		unsigned own = (axis + i) % AXIS_W;

		if (!(taken >> own & 1) &&
		    (!runs || (s->strides[own] == v->strides[axis] &&
			       v->start[own] + v->shape[axis] <= s->shape[own])))
			return own;
	}
	return NO_AXIS;
}

/* False unless it is a block of its temporary, which means the same in any layout. */
static bool find_block(struct step_view *v)
{
	const struct storage *s = v->storage;
	uint64_t rest = v->offset;
	unsigned taken = 0;

	for (unsigned axis = 0; axis < AXIS_W; axis++) {
		v->start[axis] = (uint32_t)(rest / s->strides[axis]);
		rest %= s->strides[axis];
	}

	/* The axes that run somewhere choose first. */
	for (int runs = 1; runs >= 0; runs--) {
		for (unsigned axis = 0; axis < AXIS_W; axis++) {
			if ((v->shape[axis] > 1 && v->strides[axis]) != runs)
				continue;
			v->axes[axis] = (uint8_t)find_axis(v, axis, taken, runs);
			taken |= 1U << v->axes[axis];
		}
	}
	v->axes[AXIS_W] = AXIS_W;
	return !(taken >> NO_AXIS) && !rest && v->shape[AXIS_W] <= s->shape[AXIS_W];
}

void view_settle(struct step_view *v)
{
	v->strides[AXIS_W] = pixel_bytes(v->storage);
	for (unsigned axis = AXIS_W; axis-- > 0;)
		if (v->strides[axis] % ROW_ALIGN)
			v->strides[axis] =
				round_up(v->strides[axis + 1] * v->shape[axis + 1], ROW_ALIGN);
	if (!v->storage->in_memory && !find_block(v))
		v->storage->in_memory = true;
}
