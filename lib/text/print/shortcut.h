/*
 * Private to the printer: quicker ways to the lines that put_line() would write, where zeros are
 * left out. Most cells are zero, or hold plain numbers, or else take so few values in a whole
 * program that their lines are worth keeping. What these need is packed tightly, since a long
 * listing is as fast as the first cache lets it be.
 */
#ifndef ANE_TEXT_SHORTCUT_H
#define ANE_TEXT_SHORTCUT_H

#include "text/print/labels.h"

enum {
	KEPT_LINE_BITS = 5,
	LEAD_SIZE = 56,
};

struct number_label {
	char lead[LEAD_SIZE]; /* the register's padded name, and " Field=" */
	uint32_t mask;
	uint8_t len, lsb, shift;
	bool hex;
};

struct kept_line {
	struct label label;
	struct cell cell;
};

struct shortcut {
	/* Plain numbers that fit one line; `always` are shown even if they are zero. */
	uint32_t number_bits, always;
	struct number_label *numbers;
	const struct reg *remarked; /* the register, if they may get a comment */

	struct kept_line *kept; /* NULL if the line depends on other cells too */
};

struct shortcuts {
	struct shortcut *of_cell;
	struct cell *silent; /* for each, the commonest content that gets no line */
	size_t ncells, nkept;
};

/* None applies until they have been found. If memory then runs out, some stay missing. */
int shortcuts_init(struct shortcuts *all, size_t ncells, struct arena *a);
void shortcuts_find(struct shortcuts *all, const struct labels *labels, struct arena *a);

/* The first cell from `i` on that may get a line; at the latest, the one past the last. */
static inline size_t shortcuts_skip(const struct shortcuts *all, const struct cell *cells, size_t i)
{
	while (cells_equal(cells[i], all->silent[i]))
		i++;
	return i;
}

static inline bool shortcut_has_numbers(const struct shortcut *s, const struct cell *cell)
{
	return !(cell->value & ~s->number_bits) && cell->value && cell->status == CELL_WRITTEN &&
	       cell->slot == NO_SLOT;
}

static inline char *put_numbers(char *p, const struct shortcut *s, uint32_t word, size_t name_len)
{
	const struct number_label *n = s->numbers;

	for (size_t left = word | s->always, skip = 0; left; n++) {
		uint64_t value = (uint64_t)((word & n->mask) >> n->lsb) << n->shift;

		if (!(left & n->mask))
			continue;
		memcpy(p, (const char *)n + skip, LEAD_SIZE);
		p += n->len - skip;
		p = n->hex ? put_hex(p, value) : put_uint(p, value);
		left &= ~(size_t)n->mask;
		skip = name_len;
	}
	return p;
}

/* Of the two places where that cell's line may be kept, the one that has it or may be free. */
static inline struct kept_line *shortcut_kept_line(const struct shortcut *s, struct cell cell)
{
	unsigned i = cell.value * 0x9e3779b1U >> (32 - KEPT_LINE_BITS);

	return &s->kept[cells_equal(s->kept[i].cell, cell) || !s->kept[i].label.text ? i : i ^ 1];
}

void shortcuts_keep(struct shortcuts *all, struct kept_line *kept, struct cell cell,
		    struct span text, struct arena *a);
void shortcuts_forget_lines(struct shortcuts *all);

#endif
