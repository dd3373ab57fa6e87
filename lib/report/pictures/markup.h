/* Writes HTML, SVG and Graphviz's labels so that text from a file can never become markup. */
#ifndef ANE_REPORT_MARKUP_H
#define ANE_REPORT_MARKUP_H

#include "base/out.h"

/*
 * Like out_printf(), but each %s is written as out_text() would, and then with entities, so it is
 * safe in an element and in a quoted attribute. The other conversions are %d, %zu, %f and %g.
 */
PRINTF_LIKE(2, 3) void markup(struct out *o, const char *fmt, ...);

/* Entities alone, for text that has been through out_text() and keeps its lines. */
void markup_verbatim(struct out *o, struct span text);

/* A figure with its unit, returned by value so that several fit in one call. */
struct amount {
	char text[32];
};

struct amount amount_of(double v, const char *unit); /* "1.25 MMAC" */
struct amount amount_of_bytes(double bytes);	     /* "64 KiB" */
struct amount amount_of_time(double us);	     /* "1.5 ms", or "unknown" for a NaN */

static inline const char *plural(size_t n)
{
	return n == 1 ? "" : "s";
}

#endif
