/* Private to trace/: taking lines apart, and what only Linux's traces need. */
#ifndef ANE_TRACE_PRIVATE_H
#define ANE_TRACE_PRIVATE_H

#include "base/number.h"
#include "base/text.h"
#include "trace/trace.h"

/* Each of these takes something off the front of `s`, after any blanks, if it is there. */
static inline bool take(struct span *s, const char *text)
{
	*s = span_trim(*s);
	if (!span_starts_with(*s, text))
		return false;
	*s = span_from(*s, strlen(text));
	return true;
}

static inline struct span take_word(struct span *s)
{
	struct span rest = span_trim(*s);
	size_t len = 0;

	while (is_name_char(span_u8(rest, len)))
		len++;
	*s = span_from(rest, len);
	return span_clip(rest, 0, len);
}

static inline bool take_number(struct span *s, uint64_t *v)
{
	return parse_uint(take_word(s), v);
}

/* Also takes whatever comes before `text`. */
static inline bool take_through(struct span *s, const char *text)
{
	const uint8_t *at = span_find(*s, text);

	if (at)
		*s = span_from(*s, (size_t)(at - s->data) + strlen(text));
	return at;
}

/* `unit` is 1 for a width in bytes, and 8 for one in bits. */
static inline bool take_width(struct span *s, uint64_t unit, struct trace_entry *e)
{
	uint64_t width;

	if (!take_number(s, &width) || width < unit || width > 64 * unit || (width & (width - 1)))
		return false;
	e->bytes = (uint8_t)(width / unit);
	return true;
}

enum line_kind {
	LINE_UNREADABLE,
	LINE_SKIPPED,
	LINE_ENTRY,
	LINE_HEADER, /* it was of use, but adds no entry */
};

/* rwmmio.c. Zero-initialise, with the first two set. */
struct rwmmio_reader {
	struct trace *trace;
	struct arena *arena;
	struct table open; /* the accesses that have begun, by kind and address */
	struct table cpus; /* what each CPU did last */
	struct open_access *all, *spare;
	bool ends_seen[ENTRY_WRITE + 1];
};

/* False unless the line is of Linux's tracer. Otherwise `kind` says what it is. */
bool rwmmio_read_line(struct rwmmio_reader *r, struct span line, struct trace_entry *e,
		      enum line_kind *kind);

/* Marks the accesses that never returned. */
int rwmmio_finish(struct rwmmio_reader *r);

/* virtual.c. Adds the line to the trace's mappings; 0 unless it is one of /proc/vmallocinfo. */
int mapping_read_line(struct trace *t, struct span line, struct loc at, struct arena *a);

/* Makes the addresses of a Linux trace physical. It may also settle the trace's unit. */
int trace_place_virtual(struct trace *t, const struct trace_options *options, struct regdb *db,
			struct arena *a);

#endif
