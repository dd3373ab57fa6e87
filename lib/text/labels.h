/*
 * Private to the printer: what its lines have in common, put together once. A listing then takes
 * little more than copying these and writing the numbers between them.
 */
#ifndef ANE_TEXT_LABELS_H
#define ANE_TEXT_LABELS_H

#include "base/number.h"
#include "program/state.h"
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
	struct cell cell;
};

struct reg_labels {
	/* What is asked of every register in every task comes first. */
	struct cell silent; /* its commonest cell that gets no line */
	unsigned cell;
	bool ordinary; /* one word, whose line depends on no other register */

	/* Its one field, if that is a plain number and there is no colour. */
	struct {
		bool hex;
		uint8_t lsb, shift;
		uint32_t mask;
		uint32_t bare;	   /* the same, unless the line has a comment */
		struct label lead; /* all that precedes the number */
	} number;
	struct kept_line *kept;

	const struct reg *reg;
	bool always_written;
	uint32_t at_reset; /* 0 unless it is known */
	uint32_t always;   /* the bits that are shown whenever any is */
	struct label name; /* indented and padded; of an array, without its index */
	struct piece_labels *pieces;
	uint8_t piece_of_bit[32];
};

struct labels {
	struct reg_labels *regs;     /* as in the map */
	struct reg_labels **of_cell; /* for each register's first */
	unsigned field_column;
	struct label plain, unnamed, comment, guess; /* the escape sequences, if any */
	size_t nkept;
};

int labels_make(struct labels *l, const struct generation *gen, bool colour, struct arena *a);

static inline char *put_number(char *p, const struct reg_labels *l, uint32_t word)
{
	uint64_t value = (uint64_t)((word & l->number.mask) >> l->number.lsb) << l->number.shift;

	p = put_label(p, &l->number.lead);
	return l->number.hex ? put_hex(p, value) : put_uint(p, value);
}

/* Where the line for that value is kept, unless another came first. NULL if memory ran out. */
static inline struct kept_line *labels_kept_line(struct reg_labels *l, uint32_t value,
						 struct arena *a)
{
	if (!l->kept && !(l->kept = arena_alloc(a, 1 << KEPT_LINE_BITS, sizeof(*l->kept))))
		return NULL;
	return &l->kept[value * 0x9e3779b1U >> (32 - KEPT_LINE_BITS)];
}

void labels_keep(struct labels *l, struct kept_line *kept, struct cell cell, struct span text,
		 struct arena *a);
void labels_forget_lines(struct labels *l, const struct regmap *map);

#endif
