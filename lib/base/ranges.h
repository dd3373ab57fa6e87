/* Lists such as "3,5-9,12-", as for choosing tasks. */
#ifndef ANE_BASE_RANGES_H
#define ANE_BASE_RANGES_H

#include "base/arena.h"

struct range {
	uint64_t first, last;
};

/* Zero-initialised, it stands for everything. */
struct ranges {
	struct range *at;
	size_t n;
	uint64_t highest; /* of the numbers written */
};

/* Adds to `r`. */
int ranges_parse(struct ranges *r, struct span text, struct loc at, struct arena *a);

/* The lowest number in the list that is not below `from`, or UINT64_MAX. */
uint64_t ranges_next(const struct ranges *r, uint64_t from);

static inline bool ranges_contain(const struct ranges *r, uint64_t number)
{
	return ranges_next(r, number) == number;
}

#endif
