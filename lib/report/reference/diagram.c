#include "report/reference/diagram.h"

enum {
	BIT_COLUMNS = 3, /* two digits and a border */
};

static int inner_width(const struct piece *p)
{
	return BIT_COLUMNS * p->width - 1;
}

static bool needs_key(const struct piece *p)
{
	return p->field && (int)strlen(p->field->item.name) > inner_width(p);
}

char diagram_key(const struct reg *r, const struct piece *p)
{
	size_t higher = 0;

	if (!needs_key(p))
		return 0;
	while (++p < r->pieces + r->npieces)
		higher += needs_key(p);
	return "abcdefghijklmnopqrstuvwxyzABCDEF"[higher];
}

static void write_numbers(struct out *o, const struct reg *r)
{
	for (const struct piece *p = r->pieces + r->npieces; p-- > r->pieces;) {
		if (p->width == 1)
			out_printf(o, " %2u", p->lsb);
		else
			out_printf(o, " %-2d%*u", p->lsb + p->width - 1, inner_width(p) - 2,
				   p->lsb);
	}
	out_char(o, '\n');
}

static void write_border(struct out *o, const struct reg *r)
{
	for (const struct piece *p = r->pieces + r->npieces; p-- > r->pieces;) {
		out_char(o, '+');
		out_fill(o, '-', (size_t)inner_width(p));
	}
	out_str(o, "+\n");
}

static void write_names(struct out *o, const struct reg *r)
{
	for (const struct piece *p = r->pieces + r->npieces; p-- > r->pieces;) {
		const char key[] = { diagram_key(r, p), '\0' };
		const char *name = *key || !p->field ? key : p->field->item.name;
		size_t spare = (size_t)inner_width(p) - strlen(name);

		out_char(o, '|');
		out_fill(o, p->field ? ' ' : '.', spare - spare / 2);
		out_str(o, name);
		out_fill(o, p->field ? ' ' : '.', spare / 2);
	}
	out_str(o, "|\n");
}

void diagram_write(struct out *o, const struct reg *r)
{
	write_numbers(o, r);
	write_border(o, r);
	write_names(o, r);
	write_border(o, r);
}
