/* The effective value of every register in one task: its writes, over the reset values. */
#ifndef ANE_PROGRAM_STATE_H
#define ANE_PROGRAM_STATE_H

#include "program/task.h"
#include "regdb/name.h"

enum cell_status {
	CELL_UNKNOWN, /* not written, and nobody knows what it then holds */
	CELL_RESET,
	CELL_WRITTEN,
	CELL_OVERWRITTEN, /* more than once, with different values */
};

struct cell {
	uint32_t value;
	uint16_t status;
	int16_t slot; /* that of a based packet, or NO_SLOT */
};

/* A written register that the database lacks. */
struct stray {
	uint32_t addr;
	struct cell cell;
	uint32_t order;
};

/* Made once, and then loaded with one task after another. */
struct state {
	const struct generation *gen;
	struct cell *cells;   /* and one more may be read */
	struct stray *strays; /* by address */
	size_t nstrays;
	struct cell *at_reset, *unknown, *cleared;
	uint8_t *runs; /* how many cells from each one on are at consecutive addresses */
};

struct state *state_new(const struct generation *gen, struct arena *a);
void state_load(struct state *s, const struct task *t);

/*
 * A task that sets nothing yet. A linked one writes zero to every register, as the compiler's do,
 * and a sized one writes none.
 */
void state_clear(struct state *s);
bool reg_is_always_written(const struct generation *gen, const struct reg *r);

/* The cell of one element of `ref`. A stray is added if need be; NULL if there is no room. */
struct cell *state_cell(struct state *s, const struct ref *ref, unsigned element);

/* Counts the strays after the cells. NO_INDEX for an address that is neither. */
#define NO_INDEX SIZE_MAX
size_t state_index(const struct state *s, uint32_t addr);

static inline const struct cell *state_at(const struct state *s, size_t index)
{
	size_t ncells = s->gen->map->ncells;

	return index < ncells ? &s->cells[index] : &s->strays[index - ncells].cell;
}

/* Sets some bits; the others keep their value, which is zero where it was unknown. */
static inline void cell_set(struct cell *c, uint32_t mask, uint32_t word)
{
	c->value = (c->value & ~mask) | word;
	c->status = CELL_WRITTEN;
}

/* The task no longer writes it. */
void state_omit(struct state *s, const struct ref *ref, unsigned element);

static inline bool cells_equal(struct cell a, struct cell b)
{
	_Static_assert(sizeof(a) == 8, "a cell has no padding");
	return memcmp(&a, &b, sizeof(a)) == 0;
}

static inline uint32_t state_field(const struct state *s, const struct field *f, unsigned element)
{
	return field_get(f, s->cells[f->cell + element].value);
}

/* The slot that a slot field selects, or NO_SLOT while its enable bit is clear. */
static inline int state_selected_slot(const struct state *s, const struct field *selector)
{
	uint32_t slot = state_field(s, selector, 0);

	if (slot >= MAX_SLOTS || (selector->enable && !state_field(s, selector->enable, 0)))
		return NO_SLOT;
	return (int)slot;
}

/* The slot of the buffer that an address register points into, or NO_SLOT. */
static inline int state_address_slot(const struct state *s, const struct reg *r, unsigned element)
{
	int slot = s->cells[r->origin.base ? r->origin.base->cell : r->cell + element].slot;

	if (r->origin.slot)
		return state_selected_slot(s, r->origin.slot);
	return slot == s->gen->data_set_slot ? NO_SLOT : slot;
}

#endif
