#include "model/activation.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"

/* Halfwords of the stored table. */
enum {
	LOW,
	HIGH,
	BELOW,
	ABOVE,
	KNOTS,
	LEFT = KNOTS + TABLE_KNOTS,
	RIGHT = LEFT + 2,
	RESOLUTION = RIGHT + 2,
	MODE_WORD
};

enum {
	SPAN = TABLE_KNOTS - 1,
	MODE_MASK = 0xf,
	CENTRED = 0x10, /* vane adds this to MODE_AROUND_ZERO, where Apple does not */
	SYMMETRY_SHIFT = 5,
	SYMMETRY_MASK = 7,
};

static double half(struct span bytes, size_t index)
{
	double v = float_from_bits(span_u16(bytes, 2 * index), 16);

	return isnan(v) ? INFINITY : v;
}

bool table_read(struct activation_table *t, struct span bytes)
{
	uint16_t mode_word = table_mode_word(bytes);

	*t = (struct activation_table){
		.low = half(bytes, LOW),
		.high = half(bytes, HIGH),
		.below = half(bytes, BELOW),
		.above = half(bytes, ABOVE),
		.left_slope = half(bytes, LEFT),
		.left_intercept = half(bytes, LEFT + 1),
		.right_slope = half(bytes, RIGHT),
		.right_intercept = half(bytes, RIGHT + 1),
		.resolution = (int16_t)span_u16(bytes, 2 * (size_t)RESOLUTION),
		.mode = mode_word & MODE_MASK,
		.symmetry = mode_word >> SYMMETRY_SHIFT & SYMMETRY_MASK,
		.mode_word = mode_word,
	};
	for (size_t i = 0; i < TABLE_KNOTS; i++)
		t->knots[i] = half(bytes, KNOTS + i);
	return table_is_whole(bytes);
}

void table_write(const struct activation_table *t, uint16_t bits[static TABLE_HALFWORDS])
{
	double numbers[RESOLUTION] = {
		[LOW] = t->low,		  [HIGH] = t->high,
		[BELOW] = t->below,	  [ABOVE] = t->above,
		[LEFT] = t->left_slope,	  [LEFT + 1] = t->left_intercept,
		[RIGHT] = t->right_slope, [RIGHT + 1] = t->right_intercept,
	};

	memcpy(numbers + KNOTS, t->knots, sizeof(t->knots));
	for (size_t i = 0; i < RESOLUTION; i++)
		bits[i] = (uint16_t)float_to_bits(numbers[i] + 0.0, 16);
	bits[RESOLUTION] = (uint16_t)t->resolution;
	bits[MODE_WORD] = (uint16_t)(t->mode | t->symmetry << SYMMETRY_SHIFT);
}

bool table_is_understood(const struct activation_table *t)
{
	return table_mode_is_known(t->mode_word);
}

uint16_t table_mode_word(struct span bytes)
{
	return span_u16(bytes, 2 * (size_t)MODE_WORD);
}

bool table_mode_is_known(uint16_t word)
{
	unsigned mode = word & MODE_MASK, symmetry = word >> SYMMETRY_SHIFT & SYMMETRY_MASK;

	if (mode == MODE_AROUND_ZERO)
		word &= (uint16_t)~CENTRED;
	return word == (mode | symmetry << SYMMETRY_SHIFT) &&
	       (mode <= MODE_RECIPROCAL || mode == MODE_LOG2 || mode == MODE_EXP2) &&
	       (symmetry <= SYMMETRY_EVEN ||
		(symmetry >= SYMMETRY_ODD && symmetry <= SYMMETRY_POSITIVE));
}

/* As ldexp(), whose call would take as long as the rest of an evaluation. */
static inline double shifted(double v, int exponent)
{
	union {
		uint64_t bits;
		double value;
	} power = { (uint64_t)(exponent + 1023) << 52 };

	return abs(exponent) < 1023 ? v * power.value : ldexp(v, exponent);
}

/* To the precision of fp16, but not to its range. */
static inline double round_to_half(double v, bool ties_away)
{
	union {
		double value;
		uint64_t bits;
	} magnitude = { fabs(v) };
	double step = shifted(0x1p-10, MAX((int)(magnitude.bits >> 52) - 1023, -14));
	double rounder = step * 0x1p52, rounded = magnitude.value + rounder - rounder;

	if (ties_away && magnitude.value - rounded == step / 2)
		rounded += step;
	return isfinite(rounder) ? copysign(rounded, v) : v;
}

static inline double step_from(const struct activation_table *t, double start, double step)
{
	return t->rounds_steps ? round_to_half(start + round_to_half(step, true), true)
			       : start + step;
}

/* It starts from the knot that is nearer to `origin`, the place of an input of 0. */
static inline double interpolate_from(const struct activation_table *t, double place, double origin)
{
	double u = place > 0 ? MIN(place, SPAN) : 0;
	int below = (int)u, near = below + (u < origin), far = below + (u >= origin);

	if (u == below)
		return t->knots[below];
	return step_from(t, t->knots[near], fabs(u - near) * (t->knots[far] - t->knots[near]));
}

static double interpolate(const struct activation_table *t, double place)
{
	return interpolate_from(t, place, 0);
}

/* Each knot starts the interval beyond it, so at the outermost ones the lines take over. */
static double evaluate_linear(const struct activation_table *t, double v)
{
	double origin = (double)(t->mode * SPAN) / 2, u = shifted(v, t->resolution) + origin;

	if (u <= 0 && v < 0)
		return step_from(t, t->left_intercept, t->left_slope * v);
	if (u >= SPAN && v > 0)
		return step_from(t, t->right_intercept, t->right_slope * v);
	return interpolate_from(t, u, origin);
}

static double evaluate_mantissa(const struct activation_table *t, double v)
{
	int e;
	double place = shifted(frexp(v, &e), t->resolution);

	if (t->mode == MODE_SQRT || t->mode == MODE_RSQRT) {
		int odd = e & 1;

		return shifted(interpolate(t, shifted(place, odd)),
			       (t->mode == MODE_SQRT ? e - odd : odd - e) / 2);
	}
	place -= SPAN * trunc(place / SPAN);
	return t->mode == MODE_LOG2 ? interpolate(t, place) + e
				    : shifted(interpolate(t, place), -e);
}

static double evaluate_mode(const struct activation_table *t, double v)
{
	switch (t->mode) {
	case MODE_FRACTION:
		return v - floor(v);
	case MODE_INTEGER:
		return floor(v);
	case MODE_EXP2:
		return interpolate(t, shifted(v - floor(v), t->resolution)) * exp2(floor(v));
	default:
		return t->mode <= MODE_UP_TO_ZERO ? evaluate_linear(t, v) : evaluate_mantissa(t, v);
	}
}

double table_evaluate(const struct activation_table *t, double v)
{
	bool odd = t->symmetry == SYMMETRY_ODD || t->symmetry == SYMMETRY_NEGATED_ODD;
	bool negated = t->symmetry == SYMMETRY_NEGATED || t->symmetry == SYMMETRY_NEGATED_ODD;
	double x = odd || t->symmetry == SYMMETRY_EVEN ? fabs(v) : v, y;

	if (t->symmetry == SYMMETRY_POSITIVE && v < 0)
		return 0;
	y = x <= t->low ? t->below : x >= t->high ? t->above : evaluate_mode(t, x);
	y = t->rounds_steps ? round_to_half(y, true) : y;
	if (isnan(y))
		return 0;
	return (odd && v < 0) != negated ? -y : y;
}

double table_rounded(const struct activation_table *t, double v)
{
	double y = round_to_half(table_evaluate(t, v), false);

	return fabs(y) < 0x1p16 ? y : y * INFINITY;
}

/* It grows with the magnitude, and is whole wherever the table may bend or jump. */
static double count_knots(const struct activation_table *t, double magnitude)
{
	int e, r = MAX(t->resolution, 0);
	double m;

	if (t->mode <= MODE_UP_TO_ZERO)
		return MIN(shifted(magnitude, t->resolution), SPAN + 0.5);
	if (t->mode == MODE_FRACTION || t->mode == MODE_INTEGER)
		return magnitude;
	if (t->mode == MODE_EXP2)
		return shifted(magnitude, r);
	m = frexp(magnitude, &e);
	return shifted(e + m, r + 1);
}

static unsigned limits_passed(const struct activation_table *t, double v)
{
	return (v <= t->low) + 2U * (v >= t->high) + 4U * (fabs(v) <= t->low) +
	       8U * (fabs(v) >= t->high);
}

bool table_is_straight(const struct activation_table *t, double a, double b)
{
	double from = count_knots(t, fabs(a)), to = count_knots(t, fabs(b));

	return floor(from) == floor(to) && ceil(from) == ceil(to) &&
	       limits_passed(t, a) == limits_passed(t, b);
}
