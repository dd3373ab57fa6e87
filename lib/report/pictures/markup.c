#include "report/pictures/markup.h"

#include <assert.h>
#include <math.h>

static const char *entity(uint8_t c)
{
	static const char *const entities[] = {
		['"'] = "&quot;", ['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;", ['>'] = "&gt;",
	};

	return c < ARRAY_LEN(entities) ? entities[c] : NULL;
}

void markup_verbatim(struct out *o, struct span text)
{
	for (size_t i = 0; i < text.len; i++) {
		const char *replacement = entity(text.data[i]);

		if (replacement)
			out_str(o, replacement);
		else
			out_char(o, (char)text.data[i]);
	}
}

static void write_text(struct out *o, const char *s)
{
	struct out text = { 0 };

	out_text(&text, s);
	markup_verbatim(o, out_span(&text));
	if (text.error)
		o->error = text.error;
	out_release(&text);
}

/* Returns the length of the conversion that `fmt` starts with. */
static size_t convert(struct out *o, const char *fmt, va_list *args)
{
	size_t len = 2 + strcspn(fmt + 1, "%sdufg");
	char conversion[8] = "";

	assert(len < sizeof(conversion));
	memcpy(conversion, fmt, len);
	if (fmt[len - 1] == '%')
		out_char(o, '%');
	else if (fmt[len - 1] == 's')
		write_text(o, va_arg(*args, const char *));
	else if (fmt[len - 1] == 'd')
		out_printf(o, "%d", va_arg(*args, int));
	else if (fmt[len - 1] == 'u')
		out_uint(o, va_arg(*args, size_t));
	else
		out_printf(o, conversion, va_arg(*args, double));
	return len;
}

void markup(struct out *o, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	while (*fmt) {
		size_t literal = strcspn(fmt, "%");

		out_bytes(o, fmt, literal);
		fmt += literal;
		if (*fmt)
			fmt += convert(o, fmt, &args);
	}
	va_end(args);
}

/* `prefixes` ends with NULL. */
static struct amount scaled(double v, double base, const char *const *prefixes, const char *unit)
{
	struct amount a = { "unknown" };

	for (; v >= 999.5 && prefixes[1]; prefixes++)
		v /= base;
	if (!isnan(v))
		(void)snprintf(a.text, sizeof(a.text), "%.3g%s%s%s", v,
			       **prefixes || *unit ? " " : "", *prefixes, unit);
	return a;
}

struct amount amount_of(double v, const char *unit)
{
	return scaled(v, 1000, (const char *const[]){ "", "k", "M", "G", "T", "P", "E", NULL },
		      unit);
}

struct amount amount_of_bytes(double bytes)
{
	return scaled(bytes, 1024,
		      (const char *const[]){ "", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", NULL }, "B");
}

struct amount amount_of_time(double us)
{
	return scaled(us * 1000, 1000, (const char *const[]){ "n", "µ", "m", "", NULL }, "s");
}
