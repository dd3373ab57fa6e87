#include "text/print/shortcut.h"

#include "text/print.h"

enum {
	MAX_KEPT_LINES = 1 << 13,
	WIDE_FIELD = 8, /* bits; it takes too many values for its lines to be kept */
};

static bool stands_alone(const struct reg *r)
{
	for (size_t i = 0; i < r->nfields; i++)
		if (field_names_something(r->fields[i]) && !r->block->header)
			return false;
	return r->count == 1 && !r->origin.slot && !r->origin.base;
}

static bool is_plain_number(const struct reg_labels *l, const struct piece_labels *piece)
{
	return piece->notation != NOTATION_OTHER && l->name.len + piece->name.len <= LEAD_SIZE;
}

static uint32_t find_number_bits(const struct reg_labels *l)
{
	size_t columns = l->name.columns;
	bool wide = l->reg->nfields == 1;
	char widest[NUMBER_MAX];
	uint32_t bits = 0;

	ARRAY_EACH(const struct piece_labels, piece, l->pieces, l->reg->npieces) {
		if (!is_plain_number(l, piece))
			continue;
		columns += piece->name.columns +
			   (size_t)(put_number(widest, piece, UINT32_MAX) - widest);
		if (columns > PRINT_WIDTH)
			break;
		bits |= piece->mask;
		wide |= piece->field->width >= WIDE_FIELD;
	}
	return wide && !((l->at_reset | l->always) & ~bits) ? bits : 0;
}

static void label_numbers(struct shortcut *s, const struct reg_labels *l, struct arena *a)
{
	const struct reg *r = l->reg;
	uint32_t bits = find_number_bits(l);
	/* With one to spare, into which put_numbers() may read. */
	struct number_label *n = bits ? arena_alloc(a, r->nfields + 1, sizeof(*n)) : NULL;

	if (!n)
		return;
	s->numbers = n;
	s->number_bits = bits;
	s->always = l->at_reset | l->always;
	if (r->guessed & bits || r->origin.l2 || r->origin.slot || r->origin.base)
		s->remarked = r;
	ARRAY_EACH(const struct piece_labels, piece, l->pieces, r->npieces) {
		if (!(piece->mask & bits))
			continue;
		*n = (struct number_label){ .mask = piece->mask,
					    .len = (uint8_t)(l->name.len + piece->name.len),
					    .lsb = piece->lsb,
					    .shift = piece->shift,
					    .hex = piece->notation == NOTATION_HEX };
		memcpy(n->lead, l->name.text, l->name.len);
		memcpy(n++->lead + l->name.len, piece->name.text, piece->name.len);
	}
}

static void find_shortcut(struct shortcuts *all, const struct labels *labels, unsigned cell,
			  struct arena *a)
{
	const struct reg_labels *l = labels->of_cell[cell];
	const struct reg *r = l->reg;
	struct shortcut *s = &all->of_cell[cell];
	uint16_t usual = l->always_written ? CELL_WRITTEN
			 : r->reset.known  ? CELL_RESET
					   : CELL_UNKNOWN;
	/* An address of zero is shown if it is in use, which other registers decide. */
	bool may_be_in_use = cell == r->cell && (r->origin.slot || r->origin.base);

	if (!l->at_reset && !may_be_in_use)
		all->silent[cell] = (struct cell){ 0, usual, NO_SLOT };
	if (stands_alone(r))
		s->kept = arena_alloc(a, 1 << KEPT_LINE_BITS, sizeof(*s->kept));
	if (r->count == 1 && !labels->plain.len && l->name.len == labels->field_column)
		label_numbers(s, l, a);
}

int shortcuts_init(struct shortcuts *all, size_t ncells, struct arena *a)
{
	*all = (struct shortcuts){
		.of_cell = arena_alloc(a, ncells, sizeof(*all->of_cell)),
		.silent = arena_alloc(a, ncells + 1, sizeof(*all->silent)),
		.ncells = ncells,
	};
	for (size_t cell = 0; all->silent && cell <= ncells; cell++)
		all->silent[cell].status = UINT16_MAX; /* as no cell has */
	return all->of_cell && all->silent ? 0 : -1;
}

void shortcuts_find(struct shortcuts *all, const struct labels *labels, struct arena *a)
{
	for (unsigned cell = 0; cell < all->ncells; cell++)
		find_shortcut(all, labels, cell, a);
}

void shortcuts_keep(struct shortcuts *all, struct kept_line *kept, struct cell cell,
		    struct span text, struct arena *a)
{
	if (kept->label.text || all->nkept == MAX_KEPT_LINES)
		return;
	kept->label = label_of(text, 0, a);
	if (kept->label.text)
		kept->cell = cell;
	all->nkept++;
}

void shortcuts_forget_lines(struct shortcuts *all)
{
	ARRAY_EACH(struct shortcut, s, all->of_cell, all->nkept ? all->ncells : 0)
		if (s->kept)
			memset(s->kept, 0, sizeof(*s->kept) << KEPT_LINE_BITS);
}
