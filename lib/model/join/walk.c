#include "model/join/walk.h"

void walk_push(struct walk *w, uint32_t count, uint32_t stride)
{
	if (count > 1)
		w->at[w->n++] = (struct walk_digit){ count, stride };
}

struct walk walk_of(uint64_t start, const struct walk_digit *digits, size_t n)
{
	struct walk w = { .start = start };

	for (size_t i = 0; i < n; i++)
		walk_push(&w, digits[i].count, digits[i].stride);
	return w;
}

struct walk walk_nested(struct walk outer, const struct walk *inner)
{
	ARRAY_EACH(const struct walk_digit, d, inner->at, inner->n)
		walk_push(&outer, d->count, d->stride);
	return outer;
}

static struct walk reversed(const struct walk *w)
{
	struct walk r = { .start = w->start };

	for (size_t i = w->n; i--;)
		r.at[r.n++] = w->at[i];
	return r;
}

struct walk walk_merged(struct walk w)
{
	struct walk m = { .start = w.start };

	ARRAY_EACH(const struct walk_digit, d, w.at, w.n) {
		if (m.n && m.at[m.n - 1].stride == (uint64_t)d->count * d->stride)
			m.at[m.n - 1] =
				(struct walk_digit){ m.at[m.n - 1].count * d->count, d->stride };
		else
			walk_push(&m, d->count, d->stride);
	}
	return m;
}

bool walks_equal(const struct walk *a, const struct walk *b)
{
	struct walk x = walk_merged(*a), y = walk_merged(*b);

	return x.start == y.start && x.n == y.n && memcmp(x.at, y.at, x.n * sizeof(*x.at)) == 0;
}

uint32_t walk_length(const struct walk *w)
{
	uint32_t length = 1;

	for (size_t i = 0; i < w->n; i++)
		length *= w->at[i].count;
	return length;
}

uint64_t walk_place(const struct walk *w, uint32_t index)
{
	uint64_t place = w->start;

	for (size_t i = w->n; i--; index /= w->at[i].count)
		place += (uint64_t)(index % w->at[i].count) * w->at[i].stride;
	return place;
}

uint64_t walk_last(const struct walk *w)
{
	return walk_place(w, walk_length(w) - 1);
}

struct walk walk_sorted(struct walk w)
{
	struct walk s = { .start = w.start };

	ARRAY_EACH(const struct walk_digit, d, w.at, w.n) {
		size_t i = s.n;

		if (!d->stride)
			continue;
		for (s.n++; i && s.at[i - 1].stride < d->stride; i--)
			s.at[i] = s.at[i - 1];
		s.at[i] = *d;
	}
	return s;
}

bool walk_rises(const struct walk *w)
{
	uint64_t reach = 0;

	for (size_t i = w->n; i--; reach += (uint64_t)(w->at[i].count - 1) * w->at[i].stride)
		if (w->at[i].stride && w->at[i].stride <= reach)
			return false;
	return true;
}

struct walk walk_dense(struct walk w)
{
	uint32_t stride = 1;

	w.start = 0;
	for (size_t i = w.n; i--; stride *= w.at[i].count)
		w.at[i].stride = stride;
	return w;
}

/*
 * How far a distance moves each digit of `from`, and so in `to`. False if it ends between places.
 */
static bool measure(uint64_t distance, const struct walk *from, const struct walk *to,
		    uint32_t steps[static MAX_DIGITS], uint64_t *moved)
{
	*moved = 0;
	for (size_t i = 0; i < from->n; i++) {
		if (distance / from->at[i].stride >= from->at[i].count)
			return false;
		steps[i] = (uint32_t)(distance / from->at[i].stride);
		distance %= from->at[i].stride;
		*moved += (uint64_t)steps[i] * to->at[i].stride;
	}
	return !distance;
}

/*
 * The result is linear as long as no digit of `from` carries, so a digit is split where one would.
 */
bool walk_translate(const struct walk *w, const struct walk *from, const struct walk *to,
		    struct walk *result)
{
	uint32_t used[MAX_DIGITS], steps[MAX_DIGITS];
	struct walk found = { 0 };

	if (w->start < from->start ||
	    !measure(w->start - from->start, from, to, used, &found.start))
		return false;
	found.start += to->start;
	for (size_t k = w->n; k--;) {
		uint64_t stride = w->at[k].stride, moved;

		for (uint32_t left = w->at[k].count, count; left > 1; left /= count) {
			if (!measure(stride, from, to, steps, &moved))
				return false;
			count = left;
			for (size_t i = 0; i < from->n; i++)
				if (steps[i])
					count = MIN(count,
						    (from->at[i].count - 1 - used[i]) / steps[i] +
							    1);
			if ((count = common_divisor(left, count)) == 1)
				return false;
			for (size_t i = 0; i < from->n; i++)
				used[i] += (count - 1) * steps[i];
			walk_push(&found, count, (uint32_t)moved);
			stride *= count;
		}
	}
	*result = reversed(&found);
	return true;
}

bool walk_select(const struct walk *w, struct walk indices, struct walk *result)
{
	struct walk to = walk_merged(*w), from = walk_dense(to);

	indices = walk_merged(indices);
	if (!walk_translate(&indices, &from, &to, &to))
		return false;
	*result = walk_merged(to);
	return true;
}

/* So that a digit ends after each `period` places. */
static bool cut(struct walk *w, uint32_t period)
{
	struct walk parts = { .start = w->start };

	for (size_t i = w->n; i--;) {
		struct walk_digit d = w->at[i];
		uint32_t inner = period > 1 ? MIN(period, d.count) : d.count;

		if (d.count % inner || (period > 1 && period % inner))
			return false;
		walk_push(&parts, inner, d.stride);
		walk_push(&parts, d.count / inner, d.stride * inner);
		period /= inner;
	}
	*w = reversed(&parts);
	return true;
}

bool walks_align(struct walk *walks, size_t n)
{
	for (size_t a = 0; a < n; a++) {
		struct walk periods = walk_dense(walks[a]);

		for (size_t b = 0; b < n; b++)
			ARRAY_EACH(const struct walk_digit, d, periods.at, periods.n)
				if (!cut(&walks[b], d->stride))
					return false;
	}
	return true;
}

/* Whether the digits, by falling strides, can add up to something from `low` to `high`. */
static bool can_sum_to(const struct walk_digit *d, size_t n, int64_t reach, int64_t low,
		       int64_t high, uint64_t *credit)
{
	int64_t rest, stride;

	if (high < 0 || low > reach)
		return false;
	if (!n || !*credit)
		return true;
	stride = d->stride;
	rest = reach - (d->count - 1) * stride;
	for (int64_t i = (MAX(low - rest, 0) + stride - 1) / stride;
	     i < d->count && i * stride <= high; i++) {
		*credit -= *credit > 0;
		if (can_sum_to(d + 1, n - 1, rest, low - i * stride, high - i * stride, credit))
			return true;
	}
	return false;
}

/* Counting `b` from its end makes this a question of one sum, in which equal strides add up. */
bool walks_overlap(const struct walk *a, unsigned a_size, const struct walk *b, unsigned b_size,
		   uint64_t *credit)
{
	struct walk x = walk_merged(walk_sorted(*a)), y = walk_merged(walk_sorted(*b));
	int64_t distance = (int64_t)walk_last(&y) - (int64_t)x.start;
	int64_t reach = (int64_t)(walk_last(&x) - x.start + walk_last(&y) - y.start);
	struct walk_digit sum[2 * MAX_DIGITS];
	size_t n = 0;

	for (size_t i = 0, k = 0; i < x.n || k < y.n;) {
		bool first = k == y.n || (i < x.n && x.at[i].stride >= y.at[k].stride);
		struct walk_digit d = first ? x.at[i++] : y.at[k++];

		if (n && sum[n - 1].stride == d.stride)
			sum[n - 1].count += d.count - 1;
		else
			sum[n++] = d;
	}
	return can_sum_to(sum, n, reach, distance - a_size + 1, distance + b_size - 1, credit);
}

uint32_t axes_product(const uint32_t shape[static NAXES], size_t first, size_t end)
{
	uint32_t product = 1;

	while (first < end)
		product *= shape[first++];
	return product;
}

struct walk walk_transposed(const uint32_t shape[static NAXES], const uint8_t order[static NAXES])
{
	struct walk w = { 0 };

	for (size_t i = 0; i < NAXES; i++)
		walk_push(&w, shape[order[i]], axes_product(shape, order[i] + 1U, NAXES));
	return w;
}

struct walk walk_whole(const uint32_t shape[static NAXES])
{
	return walk_transposed(shape, ORDER(N, C, H, W));
}

struct walk walk_along(const uint32_t shape[static NAXES], size_t axis, uint32_t start,
		       uint32_t count)
{
	uint32_t inner = axes_product(shape, axis + 1, NAXES);

	return WALK((uint64_t)start * inner, { axes_product(shape, 0, axis), shape[axis] * inner },
		    { count, inner }, { inner, 1 });
}

struct walk walk_spread(const uint32_t shape[static NAXES], unsigned axes)
{
	struct walk w = { 0 };
	uint32_t stride = 1;

	for (size_t axis = NAXES; axis--; stride *= axes >> axis & 1 ? 1 : shape[axis])
		walk_push(&w, shape[axis], axes >> axis & 1 ? 0 : stride);
	return reversed(&w);
}

size_t axis_of_stride(const uint32_t shape[static NAXES], uint32_t stride)
{
	size_t axis = 0;

	while (axis < AXIS_W && axes_product(shape, axis + 1, NAXES) > stride)
		axis++;
	return axis;
}

/* The axes that the walk does not move along keep their places in the order. */
bool walk_as_box(const struct walk *w, const uint32_t shape[static NAXES], struct walk_box *box)
{
	struct walk whole = walk_whole(shape), parts = walk_merged(*w);
	uint8_t moving[NAXES] = { 0 };

	if (!walk_translate(&parts, &whole, &whole, &parts))
		return false;
	for (size_t axis = 0; axis < NAXES; axis++) {
		uint32_t start = (uint32_t)w->start / axes_product(shape, axis + 1, NAXES);

		start %= shape[axis];
		box->ranges[axis] = (struct layer_range){ start, start + 1, 1 };
		box->shape[axis] = 1;
	}
	for (size_t i = 0; i < parts.n; i++) {
		struct walk_digit d = parts.at[i];
		size_t axis = axis_of_stride(shape, d.stride);
		uint32_t unit = axes_product(shape, axis + 1, NAXES);

		if (!d.stride || d.stride % unit || box->shape[axis] > 1)
			return false;
		box->shape[axis] = d.count;
		box->ranges[axis].step = d.stride / unit;
		box->ranges[axis].stop += (d.count - 1) * (d.stride / unit);
		moving[i] = (uint8_t)axis;
	}
	for (size_t axis = 0, next = 0; axis < NAXES; axis++)
		box->order[axis] = box->shape[axis] > 1 ? moving[next++] : (uint8_t)axis;
	return true;
}
