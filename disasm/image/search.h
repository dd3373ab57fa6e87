/* Binary search in arrays of structures that are in order of their member `addr`. */
#ifndef ANE_DISASM_SEARCH_H
#define ANE_DISASM_SEARCH_H

#include "base/span.h"

static inline size_t count_up_to(const uint64_t *first, size_t stride, size_t n, uint64_t limit)
{
	size_t low = 0;

	while (low < n) {
		size_t middle = low + (n - low) / 2;

		if (*(const uint64_t *)((const char *)first + middle * stride) <= limit)
			low = middle + 1;
		else
			n = middle;
	}
	return low;
}

/* How many elements start at or below `limit`. */
#define COUNT_UP_TO(array, n, limit) \
	((n) ? count_up_to(&(array)->addr, sizeof(*(array)), n, limit) : 0)

/* For an array in order of another member: in how many elements that is below `limit`. */
#define COUNT_BELOW(array, n, member, limit) \
	((n) && (limit) ? count_up_to(&(array)->member, sizeof(*(array)), n, (limit)-1) : 0)

#endif
