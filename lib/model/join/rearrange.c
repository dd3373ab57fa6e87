/*
 * A walk through a tensor as layers: slices, then transposes, then broadcasts, with reshapes
 * between.
 */
#include "model/join/network.h"

static struct layer_tensor *to_shape(struct joiner *j, enum layer_kind kind, struct layer_tensor *t,
				     const uint32_t shape[static NAXES])
{
	struct layer l = layer_defaults(kind);

	memcpy(l.shape, shape, sizeof(l.shape));
	return shapes_equal(t->shape, shape) ? t : network_apply(j, l, &t, 1);
}

static struct layer_tensor *slice(struct joiner *j, struct layer_tensor *t,
				  const uint32_t shape[static NAXES], const struct walk_box *box)
{
	struct layer l = layer_defaults(LAYER_SLICE);

	if (shapes_equal(shape, box->shape))
		return t;
	memcpy(l.ranges, box->ranges, sizeof(l.ranges));
	t = to_shape(j, LAYER_RESHAPE, t, shape);
	return network_apply(j, l, &t, 1);
}

static struct layer_tensor *slice_if_box(struct joiner *j, struct layer_tensor *t,
					 const uint32_t shape[static NAXES], const struct walk *w)
{
	struct walk_box box;

	return axes_count(shape) == axes_count(t->shape) && walk_as_box(w, shape, &box)
		       ? slice(j, t, shape, &box)
		       : NULL;
}

/*
 * From each of `outer` blocks, the elements from `first` on. They make rows of `row` if that can
 * be.
 */
struct slice_step {
	uint32_t outer, block, first, size, row;
};

/*
 * A slice for each digit of `w`, which rises. Gives the first whose last row leaves its block, or
 * NULL.
 */
static const struct walk_digit *plan_slices(const struct layer_tensor *t, const struct walk *w,
					    struct slice_step *steps)
{
	uint32_t block = (uint32_t)axes_count(t->shape), outer = 1, start = (uint32_t)w->start;

	for (size_t i = 0; i <= w->n; i++) {
		struct walk_digit d = i < w->n ? w->at[i] : (struct walk_digit){ 1, 1 };
		struct walk rest = walk_of(0, w->at + MIN(i + 1, w->n), w->n - MIN(i + 1, w->n));
		uint64_t size = (uint64_t)d.count * d.stride, reach = walk_last(&rest);
		bool even = block % d.stride == 0 && start % d.stride + reach < d.stride;
		uint32_t first =
			even ? start - start % d.stride : MIN(start, block - (uint32_t)size);

		if (size > block || start - first + reach >= d.stride)
			return &w->at[i];
		steps[i] = (struct slice_step){ outer, block, first, (uint32_t)size,
						even ? d.stride : 1 };
		outer *= d.count;
		block = d.stride;
		start -= first;
	}
	return NULL;
}

/*
 * One slice does if it is one of the tensor, or of the wanted shape with one axis longer. Or NULL.
 */
static struct layer_tensor *take_sorted(struct joiner *j, struct layer_tensor *t,
					const struct walk *w, const uint32_t wanted[static NAXES])
{
	struct layer_tensor *part = slice_if_box(j, t, t->shape, w);
	struct slice_step steps[MAX_DIGITS + 1];

	for (size_t axis = NAXES; !part && axis--;) {
		uint32_t shape[NAXES];

		memcpy(shape, wanted, sizeof(shape));
		shape[axis] = (uint32_t)(axes_count(t->shape) * wanted[axis] / axes_count(wanted));
		part = slice_if_box(j, t, shape, w);
	}
	if (part || plan_slices(t, w, steps))
		return part;
	ARRAY_EACH(const struct slice_step, s, steps, w->n + 1) {
		struct walk kept = WALK(s->first, { s->outer, s->block }, { s->size, 1 });

		part = slice_if_box(j, t, t->shape, &kept);
		t = part ? part
			 : slice_if_box(j, t, SHAPE(1, s->outer, s->block / s->row, s->row), &kept);
	}
	return t;
}

static struct layer_tensor *transpose(struct joiner *j, struct layer_tensor *t,
				      const uint32_t shape[static NAXES],
				      const uint8_t order[static NAXES])
{
	struct layer l = layer_defaults(LAYER_TRANSPOSE);

	memcpy(l.order, order, sizeof(l.order));
	t = to_shape(j, LAYER_RESHAPE, t, shape);
	return network_apply(j, l, &t, 1);
}

/* The 24 orders, of which those that move few axes come early. */
static void order_by_index(unsigned index, uint8_t order[static NAXES])
{
	memcpy(order, ORDER(N, C, H, W), NAXES);
	for (size_t i = NAXES - 1; i--; index /= (unsigned)(NAXES - i)) {
		size_t other = i + index % (NAXES - i);
		uint8_t axis = order[i];

		order[i] = order[other];
		order[other] = axis;
	}
}

/* One transpose with as few reshapes as can be; or NULL. */
static struct layer_tensor *transpose_once(struct joiner *j, struct layer_tensor *t,
					   const struct walk *w,
					   const uint32_t wanted[static NAXES])
{
	uint32_t shape[NAXES], by_digits[NAXES] = { 1, 1, 1, 1 };
	struct walk sorted = walk_sorted(*w);
	uint8_t order[NAXES];

	for (size_t i = 0; i < w->n && w->n <= NAXES; i++)
		by_digits[NAXES - w->n + i] = sorted.at[i].count;
	for (unsigned i = 0; i < 4 * 24; i++) {
		struct walk found;

		order_by_index(i % 24, order);
		for (size_t axis = 0; axis < NAXES; axis++)
			shape[order[axis]] = wanted[axis];
		if (i < 24 && !shapes_equal(shape, t->shape))
			continue;
		if (i / 24 % 2)
			memcpy(shape, i < 2 * 24 ? t->shape : by_digits, sizeof(shape));
		found = walk_transposed(shape, order);
		if (walks_equal(&found, w))
			return transpose(j, t, shape, order);
	}
	return NULL;
}

/* Replaces the strides by those of a tensor that has only the places of `w`, in their order. */
static struct walk compacted(struct walk w)
{
	struct walk dense = w;

	dense.start = 0;
	for (size_t i = 0; i < w.n; i++) {
		dense.at[i].stride = 1;
		for (size_t k = 0; k < w.n; k++)
			dense.at[i].stride *= w.at[k].stride < w.at[i].stride ? w.at[k].count : 1;
	}
	return walk_merged(dense);
}

/* `w` takes each element once. With many digits, the outermost that is out of place moves first. */
static struct layer_tensor *reorder(struct joiner *j, struct layer_tensor *t, struct walk w,
				    const uint32_t wanted[static NAXES])
{
	for (struct layer_tensor *done; (w = compacted(w)).n > 1;) {
		uint32_t block = (uint32_t)axes_count(t->shape), outer = 1;
		struct walk_digit *d = w.at;

		if ((done = transpose_once(j, t, &w, wanted)))
			return done;
		for (; d->count * d->stride == block; block /= d++->count)
			outer *= d->count;
		t = transpose(j, t, SHAPE(outer, block / d->count / d->stride, d->count, d->stride),
			      ORDER(N, H, C, W));
		d->stride = block - 1;
	}
	return t;
}

void excerpt_squeeze(struct excerpt *e, unsigned axes)
{
	for (size_t axis = 0; axis < NAXES; axis++) {
		struct walk repeated = walk_along(e->shape, axis, 0, 1), first, again;
		uint32_t inner = axes_product(e->shape, axis + 1, NAXES);

		if (axes >> axis & 1 && walk_select(&e->walk, repeated, &first) &&
		    walk_select(&first,
				WALK(0, { axes_product(e->shape, 0, axis), inner },
				     { e->shape[axis], 0 }, { inner, 1 }),
				&again) &&
		    walks_equal(&again, &e->walk)) {
			e->walk = first;
			e->shape[axis] = 1;
		}
	}
}

static struct walk without(struct walk w, size_t digit)
{
	w.at[digit].count = 1;
	return walk_of(w.start, w.at, w.n);
}

/* The digits of stride 0 that end the rows, and those that end the columns. */
static struct layer_tensor *upsample(struct joiner *j, struct layer_tensor *t, struct walk w,
				     const uint32_t shape[static NAXES])
{
	struct layer l = layer_defaults(LAYER_UPSAMPLE);
	struct walk dense, counter = walk_whole(shape);
	struct walk walks[] = { w, counter };
	uint32_t small[NAXES];

	if (!walks_align(walks, 2))
		return NULL;
	memcpy(small, shape, sizeof(small));
	w = walks[0];
	dense = walk_dense(w);
	for (size_t i = dense.n; i--;) {
		size_t axis = axis_of_stride(shape, dense.at[i].stride);

		if (w.at[i].stride)
			continue;
		if (axis < AXIS_H || dense.at[i].stride != axes_product(shape, axis + 1, NAXES))
			return NULL;
		l.window[axis - AXIS_H].stride = w.at[i].count;
		small[axis] /= w.at[i].count;
		w = without(w, i);
	}
	t = rearrange(j, t, w, small);
	return network_apply(j, l, &t, 1);
}

/* `digit` has a stride of 0. */
static struct layer_tensor *repeat(struct joiner *j, struct layer_tensor *t, struct walk w,
				   size_t digit, const uint32_t shape[static NAXES])
{
	struct excerpt once = excerpt_shaped((struct excerpt){ .walk = w }, shape);
	struct walk outer = walk_of(0, w.at, digit);
	uint32_t count = w.at[digit].count, runs = walk_length(&outer),
		 run = walk_length(&w) / runs / count;
	struct layer_tensor *larger;

	excerpt_squeeze(&once, ~0U);
	if (!shapes_equal(once.shape, shape))
		return to_shape(j, LAYER_BROADCAST, rearrange(j, t, once.walk, once.shape), shape);
	if ((larger = upsample(j, t, w, shape)))
		return larger;
	return to_shape(j, LAYER_BROADCAST,
			rearrange(j, t, without(w, digit), SHAPE(1, runs, 1, run)),
			SHAPE(1, runs, count, run));
}

/* The shortest of the digits among which places come twice, as in windows that overlap; or NULL. */
static const struct walk_digit *find_overlap(const struct walk *sorted)
{
	for (size_t i = sorted->n; i--;) {
		struct walk inner = walk_of(0, sorted->at + i, sorted->n - i);
		const struct walk_digit *shortest = &sorted->at[i];

		if (walk_rises(&inner))
			continue;
		ARRAY_EACH(const struct walk_digit, d, sorted->at + i, inner.n)
			shortest = d->count < shortest->count ? d : shortest;
		return shortest;
	}
	return NULL;
}

/* Where slices will not do, each step of a digit that overlaps is taken apart, or else the last. */
static struct layer_tensor *gather(struct joiner *j, struct layer_tensor *t, struct walk w)
{
	struct walk sorted = walk_sorted(w), outer;
	const struct walk_digit *overlaps = find_overlap(&sorted);
	struct slice_step steps[MAX_DIGITS + 1];
	const struct walk_digit *uneven = overlaps ? overlaps : plan_slices(t, &sorted, steps);
	struct walk_digit d = uneven ? *uneven : *sorted.at;
	struct layer concat = layer_defaults(LAYER_CONCAT);
	struct layer_tensor **parts = NULL;
	size_t digit = 0, n = 0;

	while (w.at[digit].count != d.count || w.at[digit].stride != d.stride)
		digit++;
	outer = walk_of(0, w.at, digit);
	for (uint32_t i = 0; i < d.count; i += w.at[digit].count) {
		struct walk inner = walk_of(0, w.at + digit + 1, w.n - digit - 1);

		w.at[digit].count = overlaps || i ? 1 : d.count - 1;
		JOIN_PUSH(j, parts, n,
			  rearrange(j, t, walk_of(w.start + (uint64_t)i * d.stride, w.at, w.n),
				    SHAPE(1, walk_length(&outer), w.at[digit].count,
					  walk_length(&inner))));
	}
	concat.axes = 1 << AXIS_H;
	return network_apply(j, concat, parts, n);
}

struct layer_tensor *rearrange(struct joiner *j, struct layer_tensor *t, struct walk w,
			       const uint32_t shape[static NAXES])
{
	struct walk sorted = walk_merged(walk_sorted(w = walk_merged(w)));
	struct layer_tensor *part;
	size_t digit = 0;

	while (digit < w.n && w.at[digit].stride)
		digit++;
	if (digit < w.n)
		t = repeat(j, t, w, digit, shape);
	else if (walk_rises(&sorted) && (part = take_sorted(j, t, &sorted, shape)))
		t = reorder(j, part, w, shape);
	else
		t = gather(j, t, w);
	return to_shape(j, LAYER_RESHAPE, t, shape);
}
