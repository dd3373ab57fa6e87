#include "program/state.h"

#include <stdlib.h>

bool reg_is_always_written(const struct generation *gen, const struct reg *r)
{
	if (r->block->header)
		return r->cell < gen->map->header_words;
	return gen->framing == FRAMING_LINKED && !r->spare;
}

struct state *state_new(const struct generation *gen, struct arena *a)
{
	size_t n = gen->map->ncells;
	struct state *s = ARENA_NEW(a, struct state);
	struct cell *cells = arena_alloc(a, 4 * n, sizeof(*cells));
	struct stray *strays = arena_alloc(a, MAX_TASK_WORDS, sizeof(*strays));

	if (!s || !cells || !strays)
		return NULL;
	*s = (struct state){ gen, cells, strays, 0, cells + n, cells + 2 * n, cells + 3 * n };
	for (size_t i = 0; i < n; i++) {
		const struct reg *r = gen->map->cell_regs[i];

		s->unknown[i] = s->at_reset[i] = (struct cell){ 0, CELL_UNKNOWN, NO_SLOT };
		if (r->reset.known)
			s->at_reset[i] = (struct cell){ r->reset.value, CELL_RESET, NO_SLOT };
		s->cleared[i] = s->at_reset[i];
		if (reg_is_always_written(gen, r))
			s->cleared[i].status = CELL_WRITTEN;
	}
	return s;
}

void state_clear(struct state *s)
{
	memcpy(s->cells, s->cleared, s->gen->map->ncells * sizeof(*s->cells));
	s->nstrays = 0;
}

/* The first that is not below `addr`. */
static size_t find_stray(const struct state *s, uint32_t addr)
{
	size_t low = 0, high = s->nstrays;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (s->strays[middle].addr < addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t state_index(const struct state *s, uint32_t addr)
{
	size_t i = regmap_cell(s->gen->map, addr);

	if (i != NO_CELL)
		return i;
	i = find_stray(s, addr);
	return i < s->nstrays && s->strays[i].addr == addr ? s->gen->map->ncells + i : NO_INDEX;
}

struct cell *state_cell(struct state *s, const struct ref *ref, unsigned element)
{
	struct stray *stray;

	if (ref->reg)
		return &s->cells[ref_cell(ref) + element];
	stray = &s->strays[find_stray(s, ref->addr)];
	if (state_index(s, ref->addr) == NO_INDEX) {
		if (s->nstrays == MAX_TASK_WORDS)
			return NULL;
		memmove(stray + 1, stray,
			(size_t)(s->strays + s->nstrays++ - stray) * sizeof(*stray));
		*stray = (struct stray){ ref->addr, { 0, CELL_UNKNOWN, NO_SLOT }, 0 };
	}
	return &stray->cell;
}

void state_omit(struct state *s, const struct ref *ref, unsigned element)
{
	struct stray *stray = &s->strays[find_stray(s, ref->addr)];

	if (ref->reg)
		s->cells[ref_cell(ref) + element] = s->at_reset[ref_cell(ref) + element];
	else if (state_index(s, ref->addr) != NO_INDEX)
		memmove(stray, stray + 1,
			(size_t)(s->strays + --s->nstrays - stray) * sizeof(*stray));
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
