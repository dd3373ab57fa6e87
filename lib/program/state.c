#include "program/state.h"

#include <stdlib.h>

struct state *state_new(const struct generation *gen, struct arena *a)
{
	const struct regmap *map = gen->map;
	struct state *s = ARENA_NEW(a, struct state);
	struct cell *cells = arena_alloc(a, 3 * (size_t)map->ncells, sizeof(*cells));
	struct stray *strays = arena_alloc(a, MAX_TASK_WORDS, sizeof(*strays));

	if (!s || !cells || !strays)
		return NULL;
	*s = (struct state){
		gen, cells, strays, 0, cells + map->ncells, cells + 2 * (size_t)map->ncells
	};
	for (unsigned i = 0; i < map->ncells; i++) {
		const struct reset *reset = &map->cell_regs[i]->reset;

		s->unknown[i] = s->at_reset[i] = (struct cell){ 0, CELL_UNKNOWN, NO_SLOT };
		if (reset->known)
			s->at_reset[i] = (struct cell){ reset->value, CELL_RESET, NO_SLOT };
	}
	return s;
}

static inline void write_cell(struct cell *c, uint32_t value, int slot)
{
	if (c->status < CELL_WRITTEN)
		c->status = CELL_WRITTEN;
	else if (c->value != value)
		c->status = CELL_OVERWRITTEN;
	c->value = value;
	c->slot = (int16_t)slot;
}

static int compare_strays(const void *a, const void *b)
{
	const struct stray *x = a, *y = b;

	return x->addr != y->addr ? COMPARE(x->addr, y->addr) : COMPARE(x->order, y->order);
}

/* Sorts them, and keeps the last write to each address. */
static void settle_strays(struct state *s)
{
	size_t last = 0;

	qsort(s->strays, s->nstrays, sizeof(*s->strays), compare_strays);
	for (size_t i = 1; i < s->nstrays; i++) {
		const struct stray *next = &s->strays[i];

		if (next->addr == s->strays[last].addr)
			write_cell(&s->strays[last].cell, next->cell.value, next->cell.slot);
		else
			s->strays[++last] = *next;
	}
	s->nstrays = last + 1;
}

void state_load(struct state *s, const struct task *t)
{
	const struct regmap *map = s->gen->map;
	struct write_cursor cursor = task_writes(t, s->gen->framing);
	struct cell *cells = s->cells;
	struct write w;

	/* What a damaged task does not write may be in the part that was lost. */
	memcpy(cells, t->damaged ? s->unknown : s->at_reset, map->ncells * sizeof(*cells));
	for (unsigned i = 0; i < t->header_words; i++)
		cells[i] = (struct cell){ task_word(t, i), CELL_WRITTEN, NO_SLOT };
	s->nstrays = 0;
	while (write_next(&cursor, &w)) {
		unsigned cell = regmap_cell(map, w.addr);

		if (cell != NO_CELL)
			write_cell(&cells[cell], w.value, w.slot);
		else
			s->strays[s->nstrays++] = (struct stray){
				w.addr, { w.value, CELL_WRITTEN, (int16_t)w.slot }, cursor.index
			};
	}
	if (s->nstrays > 1)
		settle_strays(s);
}

int state_selected_slot(const struct state *s, const struct field *selector)
{
	uint32_t slot = state_field(s, selector, 0);

	if (slot >= MAX_SLOTS || (selector->enable && !state_field(s, selector->enable, 0)))
		return NO_SLOT;
	return (int)slot;
}

int state_address_slot(const struct state *s, const struct reg *r, unsigned element)
{
	int slot = s->cells[r->origin.base ? r->origin.base->cell : r->cell + element].slot;

	if (r->origin.slot)
		return state_selected_slot(s, r->origin.slot);
	return slot == s->gen->data_set_slot ? NO_SLOT : slot;
}
