/* Activation tables: 33 knots, and a mode that says how an input finds its place among them. */
#ifndef ANE_MODEL_ACTIVATION_H
#define ANE_MODEL_ACTIVATION_H

#include "base/span.h"

enum {
	TABLE_KNOTS = 33,
	TABLE_HALFWORDS = 43,
	TABLE_INTEGERS = 2, /* the last of those: the resolution and the mode */
	TABLE_BYTES = 128,  /* with its padding */
};

enum table_mode {
	MODE_FROM_ZERO,
	MODE_AROUND_ZERO,
	MODE_UP_TO_ZERO,
	MODE_FRACTION,
	MODE_INTEGER,
	MODE_SQRT,
	MODE_RSQRT,
	MODE_RECIPROCAL,
	MODE_LOG2 = 9,
	MODE_EXP2,
};

enum table_symmetry {
	SYMMETRY_NONE,
	SYMMETRY_EVEN,
	SYMMETRY_ODD = 3,
	SYMMETRY_NEGATED,
	SYMMETRY_NEGATED_ODD,
	SYMMETRY_POSITIVE, /* zero for a negative input */
};

struct activation_table {
	double low, high, below,
		above; /* at and beyond the first two, the result is the next two */
	double knots[TABLE_KNOTS];
	double left_slope, left_intercept, right_slope, right_intercept;
	int resolution; /* log2 of the knots to a unit */
	unsigned mode, symmetry;
	uint16_t mode_word;
	bool rounds_steps; /* as an M1 does; the caller sets this */
};

static inline bool table_is_whole(struct span bytes)
{
	return bytes.len >= 2 * (size_t)TABLE_HALFWORDS;
}

/* False unless it is whole. */
bool table_read(struct activation_table *t, struct span bytes);

/* The inverse, which rounds each number to fp16. */
void table_write(const struct activation_table *t, uint16_t bits[static TABLE_HALFWORDS]);

/* Whether its mode and symmetry are known ones. Only then may it be evaluated. */
bool table_is_understood(const struct activation_table *t);

uint16_t table_mode_word(struct span bytes);
bool table_mode_is_known(uint16_t word);

/* Rounded only under `rounds_steps`, and even then not limited to the range of fp16. `v` may be
 * infinite; the result is never a NaN. */
double table_evaluate(const struct activation_table *t, double v);

/* What the engine makes of `v`: the table's value, rounded to fp16. */
double table_rounded(const struct activation_table *t, double v);

/* Whether two inputs of one sign are sure to have neither a knot nor a limit between them. */
bool table_is_straight(const struct activation_table *t, double a, double b);

#endif
