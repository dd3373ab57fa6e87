/*
 * Buffered output, to a stream or into memory. A failure sticks: writers carry on regardless, and
 * whoever owns the output looks at `error` once, at the end.
 */
#ifndef ANE_BASE_OUT_H
#define ANE_BASE_OUT_H

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/span.h"

#define PRINTF_LIKE(fmt, first) __attribute__((format(printf, fmt, first)))

/* Zero-initialise for memory, which grows; set `stream` to write there. */
struct out {
	FILE *stream;
	char *buf;
	size_t len, cap;
	int error; /* the errno of the first failure */
	bool colour;
};

enum style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_NAME,
	STYLE_VALUE,
	STYLE_COMMENT,
	STYLE_GUESS,
	STYLE_UNNAMED,
	STYLE_ERROR,
	STYLE_OLD,
	STYLE_NEW,
};

char *out_make_room(struct out *o, size_t n);

/* Room for `n` bytes, to be filled directly and closed with out_commit(). NULL after a failure. */
static inline char *out_room(struct out *o, size_t n)
{
	return n < o->cap - o->len ? o->buf + o->len : out_make_room(o, n);
}

static inline void out_commit(struct out *o, const char *end)
{
	o->len = (size_t)(end - o->buf);
}

static inline void out_bytes(struct out *o, const void *data, size_t n)
{
	char *p = n ? out_room(o, n) : NULL;

	if (p) {
		memcpy(p, data, n);
		o->len += n;
	}
}

/* The same, but a stream gets them without a copy. */
void out_block(struct out *o, struct span bytes);

static inline void out_char(struct out *o, char c)
{
	out_bytes(o, &c, 1);
}

static inline void out_str(struct out *o, const char *s)
{
	out_bytes(o, s, strlen(s));
}

static inline void out_le32(struct out *o, uint32_t v)
{
	uint8_t bytes[4];

	store_le32(bytes, v);
	out_bytes(o, bytes, sizeof(bytes));
}

static inline void out_le64(struct out *o, uint64_t v)
{
	out_le32(o, (uint32_t)v);
	out_le32(o, (uint32_t)(v >> 32));
}

/* For binary output in memory: zeros up to an offset, and words put over what is there. */
void out_pad_to(struct out *o, uint64_t off);
void out_align(struct out *o, uint64_t multiple);
void out_put32(struct out *o, size_t off, uint32_t v);
void out_put64(struct out *o, size_t off, uint64_t v);

/* What a memory output holds so far; the next write may move it. */
static inline struct span out_span(const struct out *o)
{
	return (struct span){ (const uint8_t *)o->buf, o->len };
}

/* The same as a string; "" after a failure. */
const char *out_string(struct out *o);

void out_fill(struct out *o, char c, size_t n);
void out_spaces(struct out *o, size_t n);
void out_uint(struct out *o, uint64_t v);
void out_hex(struct out *o, uint64_t v); /* with its 0x */
PRINTF_LIKE(2, 3) void out_printf(struct out *o, const char *fmt, ...);
PRINTF_LIKE(2, 0) void out_vprintf(struct out *o, const char *fmt, va_list args);

/* Each as out_text() would write it. */
void out_joined(struct out *o, const char *const *texts, size_t n, const char *separator);

/* "1 task", "2 tasks" */
void out_count(struct out *o, uint64_t n, const char *noun);

/*
 * For text that a stranger may have written: control characters and broken UTF-8 come out as
 * \xNN. Returns the columns used.
 */
size_t out_text(struct out *o, const char *s);
void out_lines(struct out *o, const char *s); /* the same, but newlines pass */
size_t text_columns(const char *s);

/* Fills lines of up to `width` columns, from `column` on; later ones begin with `lead`. */
void out_wrapped(struct out *o, const char *s, size_t column, const char *lead, size_t width);

const char *style_sequence(enum style style);

/* These write no escape sequence unless `colour` is set. */
static inline void out_style(struct out *o, enum style style)
{
	if (o->colour)
		out_str(o, style_sequence(style));
}

size_t out_styled(struct out *o, enum style style, const char *text);

/* 0, or the errno of the first failure. */
int out_flush(struct out *o);

/* The same, and it waits for the disk. A pipe or a terminal cannot be synced, and need not be. */
int out_sync(struct out *o);

/* The contents of a memory output, which is left empty. The caller frees them. NULL on failure. */
char *out_take_string(struct out *o);
void out_release(struct out *o);

#endif
