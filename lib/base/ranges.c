#include "base/ranges.h"

#include "base/number.h"
#include "base/text.h"

static bool parse_range(struct span text, struct range *range)
{
	struct span first, last = text;

	if (!span_cut(&last, '-', &first))
		last = first;
	range->last = UINT64_MAX;
	return parse_uint(span_trim(first), &range->first) &&
	       (!last.len || parse_uint(span_trim(last), &range->last)) &&
	       range->first <= range->last;
}

int ranges_parse(struct ranges *r, struct span text, struct loc at, struct arena *a)
{
	for (bool more = true; more;) {
		struct range *range = ARENA_PUSH(a, r->at, r->n);
		struct span item;

		if (!range)
			return -1;
		more = span_cut(&text, ',', &item);
		if (!parse_range(item, range))
			return diag_error(a->diag, at,
					  "'%.*s' is not a task or a range, as in 3,5-9",
					  SPAN_ARG(item));
		r->highest =
			MAX(r->highest, range->last == UINT64_MAX ? range->first : range->last);
	}
	return 0;
}

uint64_t ranges_next(const struct ranges *r, uint64_t from)
{
	uint64_t next = r->n ? UINT64_MAX : from;

	for (size_t i = 0; i < r->n; i++)
		if (from <= r->at[i].last)
			next = MIN(next, MAX(from, r->at[i].first));
	return next;
}
