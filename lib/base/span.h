/* Borrowed byte ranges, and the one way in which file bytes are read and written. */
#ifndef ANE_BASE_SPAN_H
#define ANE_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_LEN(a) (sizeof(a) / sizeof((a)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b))) /* for qsort() */

/* Points `p` at each of `n` elements. An empty array may be NULL, to which C cannot even add 0. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes none */
#define ARRAY_EACH(type, p, array, n) \
	for (type *p = (array); p < ((n) ? (array) + (n) : (array)); p++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Valid while the file or arena that it came from stays open. */
struct span {
	const uint8_t *data;
	size_t len;
};

static inline uint64_t round_up(uint64_t x, uint64_t multiple)
{
	return (x + multiple - 1) / multiple * multiple;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t multiply_saturating(uint64_t a, uint64_t b)
{
	return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

static inline uint32_t load_le32(const uint8_t *p)
{
	return (uint32_t)p[0] | (uint32_t)p[1] << 8 | (uint32_t)p[2] << 16 | (uint32_t)p[3] << 24;
}

static inline void store_le32(uint8_t *p, uint32_t v)
{
	p[0] = (uint8_t)v;
	p[1] = (uint8_t)(v >> 8);
	p[2] = (uint8_t)(v >> 16);
	p[3] = (uint8_t)(v >> 24);
}

static inline void store_le64(uint8_t *p, uint64_t v)
{
	store_le32(p, (uint32_t)v);
	store_le32(p + 4, (uint32_t)(v >> 32));
}

static inline struct span span_of_string(const char *s)
{
	return (struct span){ (const uint8_t *)s, strlen(s) };
}

static inline bool span_holds(struct span s, uint64_t off, uint64_t len)
{
	return off <= s.len && len <= s.len - off;
}

/* As much of the range as `s` has, which may be nothing. */
static inline struct span span_clip(struct span s, uint64_t off, uint64_t len)
{
	if (off >= s.len)
		return (struct span){ s.data, 0 };
	return (struct span){ s.data + off, (size_t)MIN(len, s.len - off) };
}

static inline struct span span_from(struct span s, uint64_t off)
{
	return span_clip(s, off, s.len);
}

/* Bytes outside the span read as 0, so that a record needs one size check, not one a field. */
static inline uint8_t span_u8(struct span s, uint64_t off)
{
	return off < s.len ? s.data[off] : 0;
}

static inline uint16_t span_u16(struct span s, uint64_t off)
{
	return (uint16_t)(span_holds(s, off, 2) ? s.data[off] | s.data[off + 1] << 8 : 0);
}

static inline uint32_t span_u32(struct span s, uint64_t off)
{
	return span_holds(s, off, 4) ? load_le32(s.data + off) : 0;
}

static inline uint64_t span_u64(struct span s, uint64_t off)
{
	if (!span_holds(s, off, 8))
		return span_u32(s, off);
	return load_le32(s.data + off) | (uint64_t)load_le32(s.data + off + 4) << 32;
}

static inline uint32_t span_be32(struct span s, uint64_t off)
{
	return __builtin_bswap32(span_u32(s, off));
}

/* The text at `off`, up to its NUL or the end of the span. */
static inline struct span span_string(struct span s, uint64_t off)
{
	struct span rest = span_from(s, off);
	const uint8_t *nul = rest.len ? memchr(rest.data, 0, rest.len) : NULL;

	return nul ? (struct span){ rest.data, (size_t)(nul - rest.data) } : rest;
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.len == b.len && (!a.len || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool span_starts_with(struct span s, const char *prefix)
{
	struct span p = span_of_string(prefix);

	return span_equal(span_clip(s, 0, p.len), p);
}

/* Moves what precedes `separator`, or else everything, to `before`. True if there was one. */
static inline bool span_cut(struct span *s, char separator, struct span *before)
{
	const uint8_t *found = s->len ? memchr(s->data, separator, s->len) : NULL;

	*before = (struct span){ s->data, found ? (size_t)(found - s->data) : s->len };
	*s = span_from(*s, before->len + 1);
	return found != NULL;
}

/* For a walk in which each step says where the next is, and which a processor cannot foresee. */
static inline void span_prefetch(struct span s)
{
	for (size_t off = 0; off < s.len; off += 64)
		__builtin_prefetch(s.data + off);
}

static inline bool span_is_zero(struct span s)
{
	return !s.len || (s.data[0] == 0 && memcmp(s.data, s.data + 1, s.len - 1) == 0);
}

#endif
