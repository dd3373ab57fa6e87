/*
 * Private to the printer: what its lines have in common, put together once. A listing then takes
 * little more than copying these and writing the numbers between them.
 */
#ifndef ANE_TEXT_LABELS_H
#define ANE_TEXT_LABELS_H

#include "base/arena.h"
#include "regdb/regdb.h"
#include "regdb/value.h"

enum {
	INDENT = 2,
	LABEL_BLOCK = 64,
	KEPT_LINE_BITS = 5,
};

struct label {
	const char *text; /* in at least LABEL_BLOCK bytes */
	unsigned len, columns;
};

struct label label_of(struct span text, size_t columns, struct arena *a);

/* It may write LABEL_BLOCK bytes however short it is, since a fixed size is copied far faster. */
static inline char *put_label(char *p, const struct label *label)
{
	memcpy(p, label->text, LABEL_BLOCK);
	if (label->len > LABEL_BLOCK)
		memcpy(p, label->text, label->len);
	return p + label->len;
}

struct piece_labels {
	struct label name; /* " Name=" */
	struct piece piece;
	enum notation notation;
	uint8_t shift;
};

struct kept_line {
	struct label label;
	uint32_t value;
};

struct reg_labels {
	/* What is asked of every register in every task comes first. */
	bool alone; /* one word, whose slot no other register gives */
	bool always_written;
	unsigned cell;
	uint32_t at_reset;  /* 0 unless it is known */
	uint32_t always;    /* the bits that are shown whenever any is */
	uint32_t commented; /* those that may bring a comment or a symbol to the line */

	/* Its one field, if that is a decimal number and there is no colour. */
	struct {
		uint32_t mask;
		uint8_t lsb, shift;
		struct label lead; /* all that precedes the number */
	} number;
	struct kept_line *kept;

	const struct reg *reg;
	struct label name; /* indented and padded; of an array, without its index */
	struct piece_labels *pieces;
	uint8_t piece_of_bit[32];
};

/* Where the line for that value is kept, unless another came first. NULL if memory ran out. */
static inline struct kept_line *labels_kept_line(struct reg_labels *l, uint32_t value,
						 struct arena *a)
{
	if (!l->kept && !(l->kept = arena_alloc(a, 1 << KEPT_LINE_BITS, sizeof(*l->kept))))
		return NULL;
	return &l->kept[value * 0x9e3779b1U >> (32 - KEPT_LINE_BITS)];
}

struct labels {
	struct reg_labels *regs;     /* as in the map */
	struct reg_labels **of_cell; /* for each register's first */
	unsigned field_column;
	struct label plain, unnamed; /* the escape sequences, if any */
};

int labels_make(struct labels *l, const struct generation *gen, bool colour, struct arena *a);

#endif
