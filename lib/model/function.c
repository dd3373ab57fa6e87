#include "model/function.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

enum {
	LARGEST_HALF = 0x7bff,
	BINADE = 0x400,	 /* fp16 values from one power of two to the next */
	PROBE_STEP = 31, /* among fp16 values, while candidates are compared */
	NPROBES = LARGEST_HALF / PROBE_STEP + 1,
	PROBE_JUMP =
		633, /* visits every probe, in an order that soon finds where a candidate fails */
};

#define TOLERANCE 0.06
#define TINY 0x1p-14

/* A function turns only at 0, with its table, or if its error is absolute, between these. */
#define FIRST_TURN 0.74
#define LAST_TURN 1.58

struct known_function {
	const char *name;
	double (*of)(double x);
	double from, to;
	bool relative;
	/* If given, any table that fits has no errors but those in here and at its two ends. */
	double period_from, period_to;
	double (*family)(double x, struct ends ends); /* in place of `of` */
};

static double identity(double x)
{
	return x;
}

static double relu(double x)
{
	return MAX(x, 0);
}

static double relu6(double x)
{
	return MIN(relu(x), 6);
}

static double step(double x)
{
	return x > 0;
}

static double sign(double x)
{
	return COMPARE(x, 0);
}

static double fraction(double x)
{
	return x - trunc(x);
}

static double sigmoid(double x)
{
	return 1 / (1 + exp(-x));
}

static double centred_sigmoid(double x)
{
	return sigmoid(x) - 0.5;
}

static double silu(double x)
{
	return x * sigmoid(x);
}

static double gelu(double x)
{
	return x * (1 + erf(x * M_SQRT1_2)) / 2;
}

static double softplus(double x)
{
	return log1p(exp(x));
}

static double softsign(double x)
{
	return x / (1 + fabs(x));
}

static double mish(double x)
{
	return x * tanh(softplus(x));
}

static double hard_sigmoid(double x)
{
	return relu6(x + 3) / 6;
}

static double hard_swish(double x)
{
	return x * hard_sigmoid(x);
}

static double selu(double x)
{
	return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * expm1(x));
}

static double reciprocal(double x)
{
	return 1 / x;
}

static double rsqrt(double x)
{
	return 1 / sqrt(x);
}

static double leaky_slope(struct ends ends)
{
	return ends.low / -HUGE_HALF;
}

static double leaky_relu(double x, struct ends ends)
{
	return x < 0 ? x * leaky_slope(ends) : x;
}

static double elu(double x, struct ends ends)
{
	return x < 0 ? -ends.low * expm1(x) : x;
}

static double clamp(double x, struct ends ends)
{
	return MIN(MAX(x, ends.low), ends.high);
}

#define EVERYWHERE -HUGE_HALF, HUGE_HALF
#define NEAR_ZERO -16, 16
#define POSITIVE TINY, HUGE_HALF

/* Where two fit equally well, the earlier is taken. */
static const struct known_function functions[] = {
	{ "identity", identity, EVERYWHERE, .relative = true },
	{ "relu", relu, EVERYWHERE, .relative = true },
	{ "relu6", relu6, EVERYWHERE, .relative = true },
	{ "abs", fabs, EVERYWHERE, .relative = true },
	{ "step", step, EVERYWHERE, .relative = true },
	{ "sign", sign, EVERYWHERE, .relative = true },
	{ "fraction", fraction, EVERYWHERE, .relative = true, .period_to = 4 },
	{ "trunc", trunc, EVERYWHERE, .relative = true, .period_to = 4 },
	{ "floor", floor, EVERYWHERE, .relative = true, .period_to = 4 },
	{ "ceil", ceil, EVERYWHERE, .relative = true, .period_to = 4 },
	{ "leaky_relu", NULL, EVERYWHERE, .relative = true, .family = leaky_relu },
	{ "clamp", NULL, EVERYWHERE, .relative = true, .family = clamp },
	{ "sigmoid", sigmoid, EVERYWHERE, .relative = false },
	{ "centred_sigmoid", centred_sigmoid, EVERYWHERE, .relative = false },
	{ "tanh", tanh, EVERYWHERE, .relative = false },
	{ "erf", erf, EVERYWHERE, .relative = false },
	{ "hard_sigmoid", hard_sigmoid, EVERYWHERE, .relative = false },
	{ "gelu", gelu, NEAR_ZERO, .relative = false },
	{ "silu", silu, NEAR_ZERO, .relative = false },
	{ "mish", mish, NEAR_ZERO, .relative = false },
	{ "hard_swish", hard_swish, NEAR_ZERO, .relative = false },
	{ "softplus", softplus, NEAR_ZERO, .relative = false },
	{ "softsign", softsign, EVERYWHERE, .relative = false },
	{ "selu", selu, NEAR_ZERO, .relative = false },
	{ "elu", NULL, NEAR_ZERO, .family = elu },
	{ "atan", atan, -4, 4, .relative = false },
	{ "sin", sin, -M_PI, M_PI, .relative = false },
	{ "cos", cos, -M_PI, M_PI, .relative = false },
	{ "exp2", exp2, -14, 15, .relative = true },
	{ "exp", exp, -9, 10, .relative = true },
	{ "log2", log2, POSITIVE, .period_from = 0x1p-5, .period_to = 0x1p5 },
	{ "log", log, POSITIVE, .relative = false },
	{ "sqrt", sqrt, POSITIVE, .relative = true, .period_to = 8 * TINY },
	{ "rsqrt", rsqrt, POSITIVE, .relative = true, .period_to = 8 * TINY },
	{ "reciprocal", reciprocal, TINY, 1 / TINY, .relative = true, .period_to = 8 * TINY },
};

struct function_fit {
	const struct activation_table *table;
	struct activation_table exact; /* the same, but it rounds no steps */
	double scale;
	struct ends ends;
	const struct known_function *function;
};

static double value_at(const struct known_function *f, struct ends ends, double x)
{
	return f->of ? f->of(x) : f->family(x, ends);
}

double table_match_value(const struct table_match *m, double x)
{
	return value_at(m->function, m->ends, x);
}

const struct known_function *function_by_index(size_t index)
{
	return index < ARRAY_LEN(functions) ? &functions[index] : NULL;
}

const struct known_function *function_named(struct span name)
{
	ARRAY_EACH(const struct known_function, f, functions, ARRAY_LEN(functions))
		if (name_is(f->name, name))
			return f;
	return NULL;
}

const char *const post_function_names[POST_SQRT + 1] = {
	[POST_RECIPROCAL] = "reciprocal", [POST_RSQRT] = "rsqrt", [POST_SQRT] = "sqrt"
};

const char *function_name(const struct known_function *f)
{
	return f->name;
}

unsigned function_nparameters(const struct known_function *f)
{
	return f->family == clamp ? 2 : f->family != NULL;
}

double function_value(const struct known_function *f, const double parameters[static 2], double x)
{
	struct ends ends = { parameters[0], parameters[1] };

	if (f->family != clamp)
		ends.low *= f->family == elu ? -1 : -HUGE_HALF;
	return value_at(f, ends, x);
}

void table_match_parameters(const struct table_match *m, double parameters[static 2])
{
	const struct known_function *f = m->function;

	parameters[0] = f->family == clamp ? m->ends.low
			: f->family == elu ? -m->ends.low
			: f->family	   ? leaky_slope(m->ends)
					   : 0;
	parameters[1] = f->family == clamp ? m->ends.high : 0;
}

/* The table and the function at one input. */
struct fit_point {
	double x, got, wanted;
};

static double error_of(const struct function_fit *t, struct fit_point p)
{
	if (!isfinite(p.got) || !isfinite(p.wanted))
		return INFINITY;
	return fabs(p.got - p.wanted) / (t->function->relative ? MAX(fabs(p.wanted), TINY) : 1);
}

/* It gives up once the error reaches `limit`. `got` keeps the table's values, which start as NaN.
 */
static double probe_error(const struct function_fit *t, double got[static 2 * NPROBES],
			  double limit)
{
	const struct known_function *f = t->function;
	double worst = 0, error;

	for (unsigned n = 0; n < 2 * NPROBES && worst < limit; n++) {
		unsigned i = n * PROBE_JUMP % (2 * NPROBES);
		double x =
			float_from_bits(LARGEST_HALF - i / 2 * PROBE_STEP, 16) * (i % 2 ? -1 : 1);

		if (x < f->from || x > f->to)
			continue;
		if (isnan(got[i]))
			got[i] = table_rounded(t->table, t->scale * x);
		error = error_of(t, (struct fit_point){ x, got[i], value_at(f, t->ends, x) });
		worst = MAX(worst, error);
	}
	return worst;
}

/*
 * If the table is straight between two points and the function does not turn, both stay between
 * their values there. That bounds the error closely enough to skip most inputs.
 */
static bool stays_within(const struct function_fit *t, struct fit_point a, struct fit_point b,
			 double error)
{
	if (t->function->relative)
		error *= MAX(MIN(fabs(a.wanted), fabs(b.wanted)), TINY);
	else if (fabs(b.x) >= FIRST_TURN && fabs(a.x) <= LAST_TURN)
		return false;
	return fabs(a.got - b.wanted) <= error && fabs(b.got - a.wanted) <= error;
}

/* Or both are one line of slope 1 or -1, which fp16 holds without rounding. */
static bool is_exact(const struct function_fit *t, struct fit_point a, struct fit_point b)
{
	return t->function->relative && fabs(b.wanted - a.wanted) == fabs(b.x - a.x) &&
	       a.got == a.wanted && table_evaluate(&t->exact, t->scale * a.x) == a.wanted &&
	       table_evaluate(&t->exact, t->scale * b.x) == b.wanted;
}

/* Raises `worst` to the error at the fp16 value `bits`. */
static struct fit_point try_input(const struct function_fit *t, uint32_t bits, double *worst)
{
	double x = float_from_bits(bits, 16);
	struct fit_point p = { x, table_rounded(t->table, t->scale * x),
			       value_at(t->function, t->ends, x) };
	double error = error_of(t, p);

	*worst = MAX(*worst, error);
	return p;
}

/* The same for all values between the two, by halving. The depth is at most 10. */
static void try_between(const struct function_fit *t, uint32_t first, struct fit_point a,
			uint32_t last, struct fit_point b, double *worst)
{
	uint32_t middle = (first + last) / 2;
	struct fit_point p;

	if (middle == first || ((stays_within(t, a, b, *worst) || is_exact(t, a, b)) &&
				table_is_straight(t->table, t->scale * a.x, t->scale * b.x)))
		return;
	p = try_input(t, middle, worst);
	try_between(t, first, a, middle, p, worst);
	try_between(t, middle, p, last, b, worst);
}

/*
 * Whether the errors from `x` to 2x are found elsewhere. Relative errors are those from x / 2 to
 * `x` where both the table and the function are lines through 0, and nothing is a denormal.
 */
static bool binade_repeats(const struct function_fit *t, double x)
{
	const struct known_function *f = t->function;
	double v = t->scale * x, wanted = value_at(f, t->ends, x);

	/* A scale moves a table's steps away from the integers, and then nothing repeats. */
	if (f->period_to > 0 && (f->from > 0 || t->scale == 1) && x != f->from &&
	    (fabs(x) < f->period_from || fabs(x) >= f->period_to))
		return true;
	return f->relative && MIN(fabs(x), fabs(wanted)) >= 4 * TINY &&
	       wanted == 2 * value_at(f, t->ends, x / 2) &&
	       2 * wanted == value_at(f, t->ends, 2 * x) &&
	       table_evaluate(&t->exact, v) == 2 * table_evaluate(&t->exact, v / 2) &&
	       table_is_straight(&t->exact, v / 2, 2 * v);
}

/* And from `from`, which is 0 or a power of two, outwards to `to`. */
static void try_range(const struct function_fit *t, double from, double to, double *worst)
{
	uint32_t first = float_to_bits(from, 16), end = float_to_bits(to, 16);
	struct fit_point a = try_input(t, first, worst);

	end -= fabs(float_from_bits(end, 16)) > fabs(to);
	for (; first < end; first += BINADE) {
		uint32_t last = MIN(first + BINADE, end);
		struct fit_point b = try_input(t, last, worst);

		if (last == end || !binade_repeats(t, a.x))
			try_between(t, first, a, last, b, worst);
		a = b;
	}
}

/* Among all fp16 inputs, given the worst among some. */
static double worst_error(const struct function_fit *t, double worst)
{
	const struct known_function *f = t->function;

	try_range(t, MAX(f->from, 0), f->to, &worst);
	if (f->from < 0)
		try_range(t, -0.0, f->from, &worst);
	return worst;
}

static void write_name(struct table_match *m)
{
	const struct known_function *f = m->function;
	double p[2];

	table_match_parameters(m, p);
	if (f->family == clamp)
		(void)snprintf(m->name, sizeof(m->name), "clamp(%.4g,%.4g)", p[0], p[1]);
	else if (f->family)
		(void)snprintf(m->name, sizeof(m->name), "%s(%.3g)", f->name, p[0]);
	else
		(void)snprintf(m->name, sizeof(m->name), "%s", f->name);
}

static bool identify(const struct activation_table *table, double scale, struct table_match *m)
{
	struct function_fit t = { table, *table, scale,
				  .ends = { table_evaluate(table, -scale * HUGE_HALF),
					    table_evaluate(table, scale * HUGE_HALF) } };
	const struct known_function *best = NULL;
	double got[2 * NPROBES], least = TOLERANCE;

	t.exact.rounds_steps = false;
	for (size_t i = 0; i < ARRAY_LEN(got); i++)
		got[i] = NAN;
	for (t.function = functions; t.function < functions + ARRAY_LEN(functions); t.function++) {
		double error = probe_error(&t, got, least);

		if (error < least) {
			least = error;
			best = t.function;
		}
	}
	if (!best)
		return false;
	t.function = best;
	*m = (struct table_match){ .includes_scale = scale != 1,
				   .relative = best->relative,
				   .error = worst_error(&t, least),
				   .from = best->from,
				   .to = best->to,
				   .function = best,
				   .ends = t.ends };
	write_name(m);
	return true;
}

struct table_match table_identify(const struct activation_table *t, double scale)
{
	struct table_match m = { 0 };

	if (table_is_understood(t) && !identify(t, scale, &m) && scale != 1)
		identify(t, 1, &m);
	return m;
}
