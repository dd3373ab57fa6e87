/* Private to lib/lower: hands out the bytes of scratch or of L2, the lowest that fit first. */
#ifndef ANE_LOWER_SPACE_H
#define ANE_LOWER_SPACE_H

#include <stddef.h>
#include <stdint.h>

enum {
	/* Past this many, the smallest is given up. That bounds the time of each call. */
	MAX_GAPS = 128,
};

struct space {
	uint64_t top; /* everything from here on is free */
	struct space_gap {
		uint64_t start, end;
	} gaps[MAX_GAPS + 1]; /* below it, by address */
	size_t ngaps;
};

/* Where space_take() would put it. */
uint64_t space_find(const struct space *s, uint64_t size);
uint64_t space_take(struct space *s, uint64_t size);
void space_free(struct space *s, uint64_t start, uint64_t size);

/* A bit for each of the first 32 blocks of that size that is not all free. */
uint32_t space_used_blocks(const struct space *s, uint64_t block_size);

#endif
