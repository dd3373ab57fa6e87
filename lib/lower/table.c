#include "lower/table.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "model/function.h"

enum {
	SPAN = TABLE_KNOTS - 1,
	MAX_RESOLUTION = 15,
	NO_KNOTS = 64, /* a resolution that shrinks them to the origin, and leaves the two lines */
	TAIL_LIMITS = 32, /* that are tried, from 0.25 to 250 beyond the last knot */
	TAIL_PROBES = 16,
	NARROWER_REACHES = 5, /* each half of the one before, so that the lines do more */
};

#define LEAST_HALF 0x1p-24

struct table_sample {
	double x, y;
};

/* What is to be fitted, as a function of the table's input. */
struct curve {
	const struct known_function *function;
	const double *parameters;
	const struct table_sample *samples; /* in its place, in order */
	size_t nsamples;
	double scale;
};

static double to_half(double v)
{
	return float_from_bits(float_to_bits(v, 16), 16);
}

/* Samples run on beyond their ends, for the sake of the next knot; the limits cut that off. */
static double curve_at(const struct curve *c, double v)
{
	const struct table_sample *a = c->samples, *b;
	double x = v / c->scale;

	if (!a)
		return function_value(c->function, c->parameters, x);
	for (b = a + c->nsamples - 1; b - a > 1;) {
		const struct table_sample *middle = a + (b - a) / 2;

		*(x < middle->x ? &b : &a) = middle;
	}
	return a->y + (b->y - a->y) * (x - a->x) / (b->x - a->x);
}

/* The input at a place among the knots, in the modes that space them evenly. */
static double knot_input(const struct activation_table *t, double place)
{
	return ldexp(place - t->mode * SPAN / 2.0, -t->resolution);
}

/*
 * A chord misses a bent curve on one side only. Moving each knot by half of that halves the error.
 * The knot at 0 stays, so that the function is exact there.
 */
static void fit_knots(struct activation_table *t, const struct curve *c, bool corrects)
{
	double gaps[SPAN];

	for (int i = 0; i <= SPAN; i++)
		t->knots[i] = curve_at(c, knot_input(t, i));
	for (int i = 0; i < SPAN; i++)
		gaps[i] = curve_at(c, knot_input(t, i + 0.5)) - (t->knots[i] + t->knots[i + 1]) / 2;
	for (int i = 1; corrects && i < SPAN; i++)
		if (knot_input(t, i) != 0 && gaps[i - 1] * gaps[i] > 0)
			t->knots[i] += (gaps[i - 1] + gaps[i]) / 4;
}

/* Beyond the outermost knot: a line up to a limit, and then a constant. */
struct tail {
	double slope, intercept, limit, beyond;
};

static struct tail chord(const struct curve *c, double from, double limit)
{
	double start = curve_at(c, from), end = curve_at(c, limit);
	double slope = limit == from ? 0 : to_half((end - start) / (limit - from));

	return (struct tail){ slope, start - slope * from, limit, end };
}

/* A function either settles to a constant, and then the best limit is sought, or becomes a line. */
static struct tail fit_tail(const struct curve *c, double from, double side)
{
	double slope = round((curve_at(c, 512 * side) - curve_at(c, 256 * side)) * 4 * side) / 1024;
	double level = curve_at(c, side * 0x1p30), least = INFINITY;
	struct tail best = { slope, 0, side * INFINITY, side * INFINITY };

	for (int tried = 0; slope == 0 && tried < TAIL_LIMITS; tried++) {
		double reach = pow(1.25, tried) / 4;
		struct tail t = chord(c, from, to_half(from + side * reach));
		double error = fabs(t.beyond - level);

		for (int i = 1; i < TAIL_PROBES; i++) {
			double v = from + side * reach * i / TAIL_PROBES;

			error = fmax(error, fabs(t.slope * v + t.intercept - curve_at(c, v)));
		}
		if (error < least) {
			least = error;
			best = (struct tail){ t.slope, t.intercept, t.limit, level };
		}
	}
	return best;
}

static void set_tails(struct activation_table *t, struct tail left, struct tail right)
{
	if (t->symmetry != SYMMETRY_NONE)
		left = (struct tail){ .beyond = t->knots[0] };
	t->left_slope = left.slope;
	t->left_intercept = left.intercept;
	t->low = left.limit;
	t->below = left.beyond;
	t->right_slope = right.slope;
	t->right_intercept = right.intercept;
	t->high = right.limit;
	t->above = right.beyond;
}

enum table_method {
	METHOD_GIVEN,	 /* it has no knots */
	METHOD_SMOOTH,	 /* evenly spaced knots, and tails */
	METHOD_PERIODIC, /* the same without tails */
	METHOD_MANTISSA, /* the knots are the function's values in one binade, or two */
};

/* The limits, and the results beyond them. */
#define UNLIMITED -INFINITY, INFINITY, -INFINITY, INFINITY
#define LINES(left, right)                                                    \
	.left_slope = (left), .right_slope = (right), .resolution = NO_KNOTS, \
	.mode = MODE_AROUND_ZERO
#define KNOTS(r, m, s) .resolution = (r), .mode = MODE_##m, .symmetry = SYMMETRY_##s

/* Where the compiler has a table for the function, this has its mode and its resolution. */
static const struct table_form {
	const char *name;
	enum table_method method;
	struct activation_table table;
	double scale; /* if it is not 1 */
} forms[] = {
	{ "identity", .table = { UNLIMITED, LINES(1, 1) } },
	{ "relu", .table = { 0, INFINITY, 0, INFINITY, LINES(1, 1) } },
	{ "relu6", .table = { 0, 6, 0, 6, LINES(1, 1) } },
	{ "clamp", .table = { LINES(1, 1) } },
	{ "leaky_relu", .table = { UNLIMITED, LINES(0, 1) } },
	{ "abs", .table = { -INFINITY, INFINITY, INFINITY, INFINITY, LINES(-1, 1) } },
	{ "step", .table = { -LEAST_HALF, LEAST_HALF, 0, 1, LINES(0, 0), .right_intercept = 1 } },
	{ "sign", .table = { 0, 1, 0, 1, .right_intercept = 1, KNOTS(NO_KNOTS, FROM_ZERO, ODD) } },
	{ "fraction", .table = { -INFINITY, INFINITY, KNOTS(0, FRACTION, ODD) } },
	{ "trunc", .table = { UNLIMITED, KNOTS(5, INTEGER, ODD) } },
	{ "floor", .table = { UNLIMITED, KNOTS(5, INTEGER, NONE) } },
	{ "ceil", .table = { UNLIMITED, KNOTS(5, INTEGER, NEGATED) }, .scale = -1 },
	{ "sigmoid", METHOD_SMOOTH, .table = { KNOTS(1, AROUND_ZERO, NONE) } },
	{ "centred_sigmoid", METHOD_SMOOTH, .table = { KNOTS(2, FROM_ZERO, ODD) } },
	{ "tanh", METHOD_SMOOTH, .table = { KNOTS(3, FROM_ZERO, ODD) } },
	{ "erf", METHOD_SMOOTH, .table = { KNOTS(3, FROM_ZERO, ODD) }, .scale = 1.5 },
	{ "hard_sigmoid", METHOD_SMOOTH, .table = { KNOTS(2, AROUND_ZERO, NONE) } },
	{ "gelu", METHOD_SMOOTH, .table = { KNOTS(2, AROUND_ZERO, NONE) } },
	{ "silu", METHOD_SMOOTH, .table = { KNOTS(1, AROUND_ZERO, NONE) } },
	{ "mish", METHOD_SMOOTH, .table = { KNOTS(2, AROUND_ZERO, NONE) } },
	{ "hard_swish", METHOD_SMOOTH, .table = { KNOTS(2, AROUND_ZERO, NONE) } },
	{ "softplus", METHOD_SMOOTH, .table = { KNOTS(1, AROUND_ZERO, NONE) } },
	{ "softsign", METHOD_SMOOTH, .table = { KNOTS(1, FROM_ZERO, ODD) }, .scale = 1.5 },
	{ "selu", METHOD_SMOOTH, .table = { KNOTS(2, UP_TO_ZERO, NONE) } },
	{ "elu", METHOD_SMOOTH, .table = { KNOTS(2, UP_TO_ZERO, NONE) } },
	{ "atan", METHOD_SMOOTH, .table = { KNOTS(1, FROM_ZERO, ODD) }, .scale = 1.5 },
	{ "sin", METHOD_PERIODIC, .table = { KNOTS(2, FROM_ZERO, ODD) }, .scale = 1.25 },
	{ "cos", METHOD_PERIODIC, .table = { KNOTS(2, FROM_ZERO, EVEN) }, .scale = 1.25 },
	{ "exp2", METHOD_MANTISSA, .table = { -25, 16, 0, INFINITY, KNOTS(5, EXP2, NONE) } },
	{ "log2", METHOD_MANTISSA,
	  .table = { 0, INFINITY, -INFINITY, INFINITY, KNOTS(6, LOG2, POSITIVE) } },
	{ "sqrt", METHOD_MANTISSA,
	  .table = { 0, INFINITY, 0, INFINITY, KNOTS(4, SQRT, POSITIVE) } },
	{ "rsqrt", METHOD_MANTISSA,
	  .table = { 0, INFINITY, INFINITY, 0, KNOTS(4, RSQRT, POSITIVE) } },
	{ "reciprocal", METHOD_MANTISSA,
	  .table = { 0, INFINITY, INFINITY, 0, KNOTS(6, RECIPROCAL, ODD) } },
};

static void fit_mantissa(struct activation_table *t, const struct curve *c)
{
	bool wraps = t->mode == MODE_RECIPROCAL || t->mode == MODE_LOG2;

	for (int i = 0; i <= SPAN; i++) {
		double v = ldexp(i + (wraps ? SPAN : 0), -t->resolution);

		t->knots[i] = v >= 0.5 || t->mode == MODE_EXP2 ? curve_at(c, v) : 0;
	}
}

static void fit_form(const struct table_form *form, const struct curve *c,
		     struct activation_table *t)
{
	double first = knot_input(t, 0), last = knot_input(t, SPAN);

	if (form->method == METHOD_MANTISSA) {
		fit_mantissa(t, c);
	} else if (form->method == METHOD_SMOOTH) {
		fit_knots(t, c, true);
		set_tails(t, fit_tail(c, first, -1), fit_tail(c, last, 1));
	} else if (form->method == METHOD_PERIODIC) {
		fit_knots(t, c, true);
		set_tails(t, chord(c, first, first), chord(c, last, last));
	} else if (function_nparameters(c->function) == 2) {
		t->low = t->below = c->parameters[0];
		t->high = t->above = c->parameters[1];
	} else if (function_nparameters(c->function) == 1) {
		t->left_slope = c->parameters[0];
		t->below = t->left_slope == 0 ? 0 : t->left_slope * -INFINITY;
	}
}

bool table_fit_function(const struct layer_function *f, struct fitted_table *t)
{
	bool is_exp = strcmp(f->name, "exp") == 0, is_log = strcmp(f->name, "log") == 0;
	const char *name = is_exp ? "exp2" : is_log ? "log2" : f->name;

	ARRAY_EACH(const struct table_form, form, forms, ARRAY_LEN(forms)) {
		struct activation_table table;
		struct curve c = { .parameters = f->parameters };

		if (strcmp(form->name, name) != 0)
			continue;
		table = form->table;
		c.function = function_named(span_of_string(name));
		c.scale = form->scale != 0 ? form->scale : 1;
		fit_form(form, &c, &table);
		*t = (struct fitted_table){ .scale = is_exp ? to_half(M_LOG2E) : c.scale,
					    .factor = is_log ? M_LN2 : 1 };
		table_write(&table, t->bits);
		return true;
	}
	return false;
}

/* Keeps the table in `best` if it does better. */
static void try_table(const struct activation_table *table, const struct curve *c,
		      struct fitted_table *best)
{
	struct fitted_table t = { .scale = c->scale, .factor = 1, .error_at = c->samples->x };
	struct activation_table stored;
	uint8_t bytes[2 * TABLE_HALFWORDS];

	table_write(table, t.bits);
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t)(t.bits[i / 2] >> i % 2 * 8);
	table_read(&stored, (struct span){ bytes, sizeof(bytes) });
	for (size_t i = 0; i < c->nsamples && t.error < best->error; i++) {
		const struct table_sample *s = &c->samples[i];
		double error = fabs(table_rounded(&stored, s->x * c->scale) - s->y);

		if (error > t.error) {
			t.error = error;
			t.error_at = s->x;
		}
	}
	if (t.error < best->error || best->scale == 0)
		*best = t;
}

/* With knots as far as `reach` from 0, and lines from there to the outermost samples. */
static void try_reach(struct activation_table t, struct curve c, double reach,
		      struct fitted_table *best)
{
	double density = (t.mode == MODE_AROUND_ZERO ? SPAN / 2 : SPAN) / reach;
	double low = c.samples[0].x, high = c.samples[c.nsamples - 1].x;

	t.resolution = MIN(MAX(ilogb(density), 0), MAX_RESOLUTION);
	c.scale = to_half(fmin(ldexp(density, -t.resolution), HUGE_HALF));
	if (t.symmetry != SYMMETRY_NONE)
		high = fmax(high, -low);
	for (int corrects = 0; corrects < 2; corrects++) {
		fit_knots(&t, &c, corrects);
		set_tails(&t, chord(&c, knot_input(&t, 0), low * c.scale),
			  chord(&c, knot_input(&t, SPAN), high * c.scale));
		try_table(&t, &c, best);
	}
}

static void fit_samples(const struct curve *c, struct fitted_table *best)
{
	static const struct activation_table layouts[] = {
		{ KNOTS(0, AROUND_ZERO, NONE) },
		{ KNOTS(0, FROM_ZERO, NONE) },
		{ KNOTS(0, UP_TO_ZERO, NONE) },
		{ KNOTS(0, FROM_ZERO, ODD) },
	};
	double low = c->samples[0].x, high = c->samples[c->nsamples - 1].x;

	*best = (struct fitted_table){ .error = INFINITY };
	ARRAY_EACH(const struct activation_table, t, layouts, ARRAY_LEN(layouts)) {
		double reach = t->mode == MODE_AROUND_ZERO  ? fmax(high, -low)
			       : t->mode == MODE_UP_TO_ZERO ? -low
							    : high;

		if (reach <= 0 || (t->symmetry == SYMMETRY_ODD && low != -high))
			continue;

		/* With a power of two, knots fall on the round numbers where functions bend. */
		for (int i = 0; i <= NARROWER_REACHES; i++)
			try_reach(*t, *c, exp2(ceil(log2(reach)) - i), best);
		try_reach(*t, *c, reach, best);
	}
}

static int compare_samples(const void *a, const void *b)
{
	return COMPARE(((const struct table_sample *)a)->x, ((const struct table_sample *)b)->x);
}

/* It sorts them, and drops those that repeat. */
static int order_samples(struct table_sample *s, size_t *n, struct loc at, struct diag *d)
{
	size_t kept = 0;

	qsort(s, *n, sizeof(*s), compare_samples);
	for (size_t i = 0; i < *n; i++) {
		if (!kept || s[i].x != s[kept - 1].x)
			s[kept++] = s[i];
		else if (s[i].y != s[kept - 1].y)
			return diag_error(d, at, "two samples at %g differ: %g and %g", s[i].x,
					  s[kept - 1].y, s[i].y);
	}
	*n = kept;
	return kept < 2 ? diag_error(d, at, "a table needs samples at two inputs or more") : 0;
}

int table_fit_samples(const double *x, const double *y, size_t n, struct fitted_table *t,
		      struct loc at, struct diag *d)
{
	struct table_sample *samples;
	int status;

	for (size_t i = 0; i < n; i++)
		if (!(fabs(x[i]) <= HUGE_HALF && fabs(y[i]) <= HUGE_HALF))
			return diag_error(d, at, "sample %zu is (%g, %g), but fp16 holds %g to %g",
					  i, x[i], y[i], -HUGE_HALF, HUGE_HALF);
	samples = calloc(n + 1, sizeof(*samples));
	if (!samples)
		return diag_no_memory(d);
	for (size_t i = 0; i < n; i++)
		samples[i] = (struct table_sample){ x[i], y[i] };
	status = order_samples(samples, &n, at, d);
	if (status == 0)
		fit_samples(&(struct curve){ .samples = samples, .nsamples = n }, t);
	free(samples);
	return status;
}
