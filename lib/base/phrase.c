#include "base/phrase.h"

void phrase_printf(struct phrase *ph, const char *fmt, ...)
{
	size_t room = ph->max - ph->len;
	va_list args;
	int n;

	va_start(args, fmt);
	n = vsnprintf(ph->text + ph->len, room + 1, fmt, args);
	va_end(args);
	phrase_end_at(ph, ph->text + ph->len + MIN((size_t)MAX(n, 0), room));
}
