/* The effective value of every register in one task: its writes, over the reset values. */
#ifndef ANE_PROGRAM_STATE_H
#define ANE_PROGRAM_STATE_H

#include "program/task.h"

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
	struct cell *cells;
	struct stray *strays; /* by address */
	size_t nstrays;
	struct cell *at_reset, *unknown;
};

struct state *state_new(const struct generation *gen, struct arena *a);
void state_load(struct state *s, const struct task *t);

static inline bool cells_equal(struct cell a, struct cell b)
{
	return a.value == b.value && a.status == b.status && a.slot == b.slot;
}

static inline uint32_t state_field(const struct state *s, const struct field *f, unsigned element)
{
	return field_get(f, s->cells[f->reg->cell + element].value);
}

/* The slot that a slot field selects, or NO_SLOT while its enable bit is clear. */
int state_selected_slot(const struct state *s, const struct field *selector);

/* The slot of the buffer that an address register points into, or NO_SLOT. */
int state_address_slot(const struct state *s, const struct reg *r, unsigned element);

#endif
