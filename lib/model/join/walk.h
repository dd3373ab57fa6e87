/*
 * Private to lib/model/join: a sequence of places, be they addresses or the indices of a tensor's
 * elements. It counts like a number in mixed radix, and each digit has a stride. Slices, transposes
 * and broadcasts are all walks, and a reshape is none at all, since a walk has no shape.
 */
#ifndef ANE_MODEL_JOIN_WALK_H
#define ANE_MODEL_JOIN_WALK_H

#include "model/layer.h"

enum {
	MAX_DIGITS = 31, /* each at least doubles the length, which a tensor's limit bounds */
};

struct walk_digit {
	uint32_t count, stride;
};

/* The outermost digit is first, and none has a count of 1. */
struct walk {
	uint64_t start;
	uint32_t n;
	struct walk_digit at[MAX_DIGITS];
};

/* A walk as a slice of a tensor and then a transpose. */
struct walk_box {
	struct layer_range ranges[NAXES];
	uint32_t shape[NAXES]; /* of the slice */
	uint8_t order[NAXES];
};

/* WALK(start, { count, stride }, ...) */
#define WALK(start, ...)                                           \
	walk_of(start, (const struct walk_digit[]){ __VA_ARGS__ }, \
		ARRAY_LEN(((const struct walk_digit[]){ __VA_ARGS__ })))

struct walk walk_of(uint64_t start, const struct walk_digit *digits, size_t n);

/* Adds an innermost digit. */
void walk_push(struct walk *w, uint32_t count, uint32_t stride);

/* With all the digits of `inner` added so. */
struct walk walk_nested(struct walk outer, const struct walk *inner);

/* With as few digits as can be. Two such walks are equal if their sequences are. */
struct walk walk_merged(struct walk w);
bool walks_equal(const struct walk *a, const struct walk *b);

uint32_t walk_length(const struct walk *w);
uint64_t walk_last(const struct walk *w);
uint64_t walk_place(const struct walk *w, uint32_t index);

/* By falling strides, and without those of 0. */
struct walk walk_sorted(struct walk w);

/* Whether the places never fall, but where a digit of stride 0 repeats them. */
bool walk_rises(const struct walk *w);

/* The walk with the same counts that goes through 0, 1, 2 and so on. */
struct walk walk_dense(struct walk w);

/*
 * `from` rises, and `to` has its counts. It gives the places of `to` that correspond to those of
 * `w` in `from`. False if `from` lacks one, or if they are no walk. Digits are split, never merged.
 */
bool walk_translate(const struct walk *w, const struct walk *from, const struct walk *to,
		    struct walk *result);

/* The places of `w` with those indices, merged. */
bool walk_select(const struct walk *w, struct walk indices, struct walk *result);

/* Splits digits until all the walks, which are of one length, have the same counts. */
bool walks_align(struct walk *walks, size_t n);

/* Whether their elements share a byte. It says so too once it has used up `credit`. */
bool walks_overlap(const struct walk *a, unsigned a_size, const struct walk *b, unsigned b_size,
		   uint64_t *credit);

/* The product of the extents from `first` up to `end`. */
uint32_t axes_product(const uint32_t shape[static NAXES], size_t first, size_t end);

/* These walk a tensor of that shape. The last repeats each result of a reduction over `axes`. */
struct walk walk_whole(const uint32_t shape[static NAXES]);
struct walk walk_transposed(const uint32_t shape[static NAXES], const uint8_t order[static NAXES]);
struct walk walk_along(const uint32_t shape[static NAXES], size_t axis, uint32_t start,
		       uint32_t count);
struct walk walk_spread(const uint32_t shape[static NAXES], unsigned axes);

/* The axis of a tensor along which such a stride moves. */
size_t axis_of_stride(const uint32_t shape[static NAXES], uint32_t stride);

bool walk_as_box(const struct walk *w, const uint32_t shape[static NAXES], struct walk_box *box);

#endif
