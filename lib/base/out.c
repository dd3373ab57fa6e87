#include "base/out.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/huge_pages.h"
#include "base/number.h"
#include "base/text.h"

enum {
	STREAM_BUFFER = 1 << 17,
	FIRST_MEMORY_BUFFER = 256,
};

static void send(struct out *o, struct span bytes)
{
	if (!o->error && bytes.len && fwrite(bytes.data, 1, bytes.len, o->stream) != bytes.len)
		o->error = errno ? errno : EIO;
}

static void drain(struct out *o)
{
	send(o, out_span(o));
	o->len = 0;
}

void out_block(struct out *o, struct span bytes)
{
	if (o->stream) {
		drain(o);
		send(o, bytes);
	} else {
		out_bytes(o, bytes.data, bytes.len);
	}
}

char *out_make_room(struct out *o, size_t n)
{
	size_t cap = o->stream ? STREAM_BUFFER : MAX(2 * o->cap, FIRST_MEMORY_BUFFER);
	char *buf;

	if (o->stream)
		drain(o);
	if (o->error)
		return NULL;
	if (n < o->cap - o->len)
		return o->buf + o->len;
	cap = MAX(cap, o->len + n + 1);
	buf = n < SIZE_MAX / 2 ? realloc(o->buf, cap) : NULL;
	if (!buf) {
		o->error = ENOMEM;
		return NULL;
	}
	huge_pages_advise(buf, cap);
	o->buf = buf;
	o->cap = cap;
	return buf + o->len;
}

const char *out_string(struct out *o)
{
	char *end = out_room(o, 1);

	if (!end)
		return "";
	*end = '\0';
	return o->buf;
}

void out_fill(struct out *o, char c, size_t n)
{
	char *p = out_room(o, n);

	if (p) {
		memset(p, c, n);
		o->len += n;
	}
}

void out_spaces(struct out *o, size_t n)
{
	out_fill(o, ' ', n);
}

void out_pad_to(struct out *o, uint64_t off)
{
	if (off > o->len)
		out_fill(o, 0, (size_t)(off - o->len));
}

void out_align(struct out *o, uint64_t multiple)
{
	out_pad_to(o, round_up(o->len, multiple));
}

void out_put32(struct out *o, size_t off, uint32_t v)
{
	if (span_holds(out_span(o), off, 4))
		store_le32((uint8_t *)o->buf + off, v);
}

void out_put64(struct out *o, size_t off, uint64_t v)
{
	out_put32(o, off, (uint32_t)v);
	out_put32(o, off + 4, (uint32_t)(v >> 32));
}

void out_uint(struct out *o, uint64_t v)
{
	char *p = out_room(o, NUMBER_MAX);

	if (p)
		out_commit(o, put_uint(p, v));
}

void out_hex(struct out *o, uint64_t v)
{
	char *p = out_room(o, NUMBER_MAX);

	if (p)
		out_commit(o, put_hex(p, v));
}

void out_vprintf(struct out *o, const char *fmt, va_list args)
{
	va_list again;
	char *p;
	int n;

	va_copy(again, args);
	n = vsnprintf(NULL, 0, fmt, again);
	va_end(again);
	p = n > 0 ? out_room(o, (size_t)n + 1) : NULL;
	if (p && vsnprintf(p, (size_t)n + 1, fmt, args) == n)
		o->len += (size_t)n;
}

void out_printf(struct out *o, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	out_vprintf(o, fmt, args);
	va_end(args);
}

void out_joined(struct out *o, const char *const *texts, size_t n, const char *separator)
{
	for (size_t i = 0; i < n; i++) {
		out_str(o, i ? separator : "");
		out_text(o, texts[i]);
	}
}

void out_count(struct out *o, uint64_t n, const char *noun)
{
	out_uint(o, n);
	out_char(o, ' ');
	out_str(o, noun);
	if (n != 1)
		out_char(o, 's');
}

/* With no `o`, only measures. */
static size_t write_safely(struct out *o, struct span s, bool pass_newlines)
{
	size_t columns = 0;

	while (columns < s.len && s.data[columns] >= ' ' && s.data[columns] < 0x7f)
		columns++;
	if (o)
		out_bytes(o, s.data, columns);
	for (s = span_from(s, columns); s.len;) {
		uint32_t c;
		size_t n = utf8_decode(s, &c);
		bool safe = n && (!is_control(c) || (pass_newlines && c == '\n'));

		if (o && safe)
			out_bytes(o, s.data, n);
		else if (o)
			out_printf(o, "\\x%02x", s.data[0]);
		columns += safe ? 1 : strlen("\\xNN");
		s = span_from(s, safe ? n : 1);
	}
	return columns;
}

size_t out_text(struct out *o, const char *s)
{
	return write_safely(o, span_of_string(s), false);
}

void out_lines(struct out *o, const char *s)
{
	write_safely(o, span_of_string(s), true);
}

size_t text_columns(const char *s)
{
	return write_safely(NULL, span_of_string(s), false);
}

void out_wrapped(struct out *o, const char *s, size_t column, const char *lead, size_t width)
{
	for (bool first = true; *(s += strspn(s, " \n")); first = false) {
		struct span word = { (const uint8_t *)s, strcspn(s, " \n") };

		if (!first && column + 1 + write_safely(NULL, word, false) > width) {
			out_char(o, '\n');
			column = out_text(o, lead);
		} else if (!first) {
			out_char(o, ' ');
			column++;
		}
		column += write_safely(o, word, false);
		s += word.len;
	}
}

const char *style_sequence(enum style style)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m",    [STYLE_HEADING] = "\033[1m",
		[STYLE_NAME] = "\033[36m",    [STYLE_VALUE] = "\033[32m",
		[STYLE_COMMENT] = "\033[2m",  [STYLE_GUESS] = "\033[33m",
		[STYLE_UNNAMED] = "\033[35m", [STYLE_ERROR] = "\033[1;31m",
		[STYLE_OLD] = "\033[31m",     [STYLE_NEW] = "\033[32m",
	};

	return sequences[style];
}

size_t out_styled(struct out *o, enum style style, const char *text)
{
	size_t columns;

	if (style == STYLE_PLAIN)
		return out_text(o, text);
	out_style(o, style);
	columns = out_text(o, text);
	out_style(o, STYLE_PLAIN);
	return columns;
}

int out_flush(struct out *o)
{
	if (o->stream) {
		drain(o);
		if (!o->error && fflush(o->stream) != 0)
			o->error = errno;
	}
	return o->error;
}

int out_sync(struct out *o)
{
	while (!out_flush(o) && fsync(fileno(o->stream)) < 0 && errno != EINVAL && errno != ENOTSUP)
		o->error = errno == EINTR ? 0 : errno;
	return o->error;
}

char *out_take_string(struct out *o)
{
	char *s = NULL;

	out_char(o, '\0');
	if (!o->error) {
		s = o->buf;
		o->buf = NULL;
	}
	out_release(o);
	return s;
}

void out_release(struct out *o)
{
	free(o->buf);
	*o = (struct out){ .stream = o->stream, .colour = o->colour };
}
