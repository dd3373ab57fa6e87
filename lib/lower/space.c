#include "lower/space.h"

#include "base/span.h"

static uint64_t gap_size(struct space_gap gap)
{
	return gap.end - gap.start;
}

/* `ngaps` if there is none. */
static size_t first_fit(const struct space *s, uint64_t size)
{
	size_t i = 0;

	while (i < s->ngaps && gap_size(s->gaps[i]) < size)
		i++;
	return i;
}

static void remove_gap(struct space *s, size_t i)
{
	memmove(&s->gaps[i], &s->gaps[i + 1], (--s->ngaps - i) * sizeof(*s->gaps));
}

uint64_t space_find(const struct space *s, uint64_t size)
{
	size_t i = first_fit(s, size);

	return i < s->ngaps ? s->gaps[i].start : s->top;
}

uint64_t space_take(struct space *s, uint64_t size)
{
	size_t i = first_fit(s, size);
	uint64_t start = space_find(s, size);

	if (i == s->ngaps)
		s->top = add_saturating(start, size);
	else if (gap_size(s->gaps[i]) == size)
		remove_gap(s, i);
	else
		s->gaps[i].start += size;
	return start;
}

void space_free(struct space *s, uint64_t start, uint64_t size)
{
	struct space_gap gap = { start, start + size };
	size_t i = 0, smallest = 0;

	while (i < s->ngaps && s->gaps[i].end < start)
		i++;
	while (i < s->ngaps && s->gaps[i].start <= gap.end) {
		gap = (struct space_gap){ MIN(gap.start, s->gaps[i].start),
					  MAX(gap.end, s->gaps[i].end) };
		remove_gap(s, i);
	}
	if (gap.end == s->top) {
		s->top = gap.start;
		return;
	}
	memmove(&s->gaps[i + 1], &s->gaps[i], (s->ngaps++ - i) * sizeof(*s->gaps));
	s->gaps[i] = gap;
	if (s->ngaps <= MAX_GAPS)
		return;
	for (i = 1; i < s->ngaps; i++)
		if (gap_size(s->gaps[i]) < gap_size(s->gaps[smallest]))
			smallest = i;
	remove_gap(s, smallest);
}

static uint32_t blocks_below(uint64_t n)
{
	return n >= 32 ? UINT32_MAX : (UINT32_C(1) << n) - 1;
}

uint32_t space_used_blocks(const struct space *s, uint64_t block_size)
{
	uint32_t used = blocks_below(round_up(s->top, block_size) / block_size);

	ARRAY_EACH(const struct space_gap, gap, s->gaps, s->ngaps)
		used &= ~blocks_below(gap->end / block_size) |
			blocks_below(round_up(gap->start, block_size) / block_size);
	return used;
}
