/* Says in a line what a trial did to the outputs, so that a field's meaning can be guessed. */
#include <math.h>

#include "base/table.h"
#include "experiment/memory.h"
#include "run/show.h"

#define ROUNDING 0x1p-10 /* of fp16 */

/* A and B stand for inputs. */
static const char *const formulas[] = {
	"A",	     "-A",	 "abs(A)",     "relu(A)",    "A * A",	    "A + B",
	"A - B",     "-(A + B)", "abs(A + B)", "abs(A - B)", "relu(A + B)", "(A + B)^2",
	"(A - B)^2", "A * B",	 "-A * B",     "max(A, B)",  "min(A, B)",
};

enum {
	NUNARY = 5,
	NFORMULAS = ARRAY_LEN(formulas),
};

static double evaluate(size_t formula, double a, double b)
{
	const double values[NFORMULAS] = {
		a,
		-a,
		fabs(a),
		fmax(a, 0),
		a * a,
		a + b,
		a - b,
		-(a + b),
		fabs(a + b),
		fabs(a - b),
		fmax(a + b, 0),
		(a + b) * (a + b),
		(a - b) * (a - b),
		a * b,
		-a * b,
		fmax(a, b),
		fmin(a, b),
	};

	return values[formula];
}

static bool is_near(double found, double expected, double scale)
{
	return fabs(found - expected) <= 2 * ROUNDING * fmax(fabs(expected), scale);
}

static bool formula_holds(size_t formula, const struct run_buffer *out, const struct run_buffer *a,
			  const struct run_buffer *b)
{
	uint64_t count = layout_count(&out->layout);

	if (a->role != ROLE_INPUT || b->role != ROLE_INPUT || (formula < NUNARY) != (a == b) ||
	    layout_count(&a->layout) != count || layout_count(&b->layout) != count)
		return false;
	for (uint64_t i = 0; i < count; i++)
		if (!is_near(run_buffer_value(out, i),
			     evaluate(formula, run_buffer_value(a, i), run_buffer_value(b, i)), 0))
			return false;
	return true;
}

static void write_formula(struct out *o, const char *formula, const struct run_buffer *a,
			  const struct run_buffer *b)
{
	for (; *formula; formula++)
		if (*formula == 'A' || *formula == 'B')
			out_str(o, (*formula == 'A' ? a : b)->name);
		else
			out_char(o, *formula);
}

/* On some inputs several fit, and then all are given. */
static bool write_formulas(struct out *o, const struct run *r, const struct run_buffer *out)
{
	bool found = false;

	for (size_t f = 0; f < NFORMULAS; f++) {
		bool fits = false;

		RUN_BUFFER_EACH(a, r) {
			RUN_BUFFER_EACH(b, r) {
				if ((fits && a != b) || !formula_holds(f, out, a, b))
					continue;
				out_str(o, found ? ", or " : " = ");
				write_formula(o, formulas[f], a, b);
				found = fits = true;
			}
		}
	}
	return found;
}

struct output_comparison {
	uint64_t count, ndifferent, first;
	uint64_t nunwritten, nzero, nnot_finite; /* among those that differ */
	uint64_t largest;			 /* the baseline's element of that magnitude */
	bool constant;
	uint64_t sums[2]; /* of the elements' hashes, in which their order plays no part */
};

static struct output_comparison compare(const struct run_buffer *b, const struct run_buffer *before)
{
	struct output_comparison c = { .count = layout_count(&b->layout), .constant = true };
	enum format format = b->layout.format;
	double largest = 0;

	for (uint64_t i = 0; i < c.count; i++) {
		uint64_t off = layout_offset(&b->layout, i);
		uint32_t now = element_load(format, b->memory.bytes + off);
		uint32_t was = element_load(format, before->memory.bytes + off);
		double value = fabs(element_value(format, was));

		c.constant &= now == run_buffer_element(b, 0);
		c.sums[0] += hash_mix(hash_mix(1, now), 0);
		c.sums[1] += hash_mix(hash_mix(1, was), 0);
		if (value > largest) {
			largest = value;
			c.largest = i;
		}
		if (now == was)
			continue;
		if (!c.ndifferent++)
			c.first = i;
		value = element_value(format, now);
		c.nunwritten += now == b->preset && !b->given;
		c.nzero += value == 0;
		c.nnot_finite += isfinite(value) ? 0 : 1;
	}
	return c;
}

static bool is_linear(const struct run_buffer *b, const struct run_buffer *before, double scale,
		      double offset, double magnitude)
{
	for (uint64_t i = 0, count = layout_count(&b->layout); i < count; i++)
		if (!is_near(run_buffer_value(b, i), run_buffer_value(before, i) * scale + offset,
			     magnitude))
			return false;
	return true;
}

/* A change that is all but lost in rounding fits any of these, so it gets none. */
static bool write_relation(struct out *o, const struct run_buffer *b,
			   const struct run_buffer *before, const struct output_comparison *c)
{
	double was = run_buffer_value(before, c->largest), now = run_buffer_value(b, c->largest);
	bool reordered = c->sums[0] == c->sums[1];

	if (!reordered && is_near(now, was, 4 * fabs(was)))
		return false;
	if (reordered)
		out_str(o, " = the baseline in another order");
	else if (is_linear(b, before, now / was, 0, 0))
		out_printf(o, " = baseline * %.4g", now / was);
	else if (is_linear(b, before, 1, now - was, fabs(was)))
		out_printf(o, " = baseline %c %.4g", now < was ? '-' : '+', fabs(now - was));
	else
		return false;
	return true;
}

static void write_elements(struct out *o, const struct run_buffer *b,
			   const struct run_buffer *before, const struct output_comparison *c)
{
	char index[AXES_TEXT], now[NUMBER_MAX], was[NUMBER_MAX];
	enum format format = b->layout.format;

	out_printf(o, ": %" PRIu64 " of %" PRIu64 " elements %s, from %s", c->ndifferent, c->count,
		   c->nunwritten == c->ndifferent    ? "never written"
		   : c->nzero == c->ndifferent	     ? "zeroed"
		   : c->nnot_finite == c->ndifferent ? "not finite"
						     : "differ",
		   port_axes_text(index, layout_index(&b->layout, c->first)));
	if (c->nunwritten != c->ndifferent)
		out_printf(o, " (%s, was %s)",
			   element_text(now, format, run_buffer_element(b, c->first)),
			   element_text(was, format, run_buffer_element(before, c->first)));
}

static bool write_constant(struct out *o, const struct run_buffer *b,
			   const struct output_comparison *c)
{
	char text[NUMBER_MAX];

	if (!c->constant || (c->count == 1 && !c->nunwritten))
		return false;
	if (run_buffer_element(b, 0) == b->preset && !b->given)
		out_str(o, " is never written");
	else
		out_printf(o, " = %s throughout",
			   element_text(text, b->layout.format, run_buffer_element(b, 0)));
	return true;
}

static void write_difference(struct out *o, const struct run *r, const struct run_buffer *b,
			     uint8_t *baseline)
{
	struct run_buffer before = *b;
	struct output_comparison c;

	before.memory.bytes = baseline;
	c = compare(b, &before);
	out_printf(o, "%s%s", o->len ? "; " : "", b->name);
	if (b->role == ROLE_INPUT)
		out_str(o, " is overwritten");
	else if (!c.ndifferent)
		out_str(o, ": only bytes between or after its elements differ");
	else if (!write_constant(o, b, &c) && !write_formulas(o, r, b) &&
		 !write_relation(o, b, &before, &c))
		write_elements(o, b, &before, &c);
}

static char *finish(struct out *o, struct arena *a)
{
	char *text = arena_printf(a, "%s", out_string(o));

	out_release(o);
	return text;
}

char *trial_memory_describe_difference(const struct trial_memory *m)
{
	const struct run *r = m->run;
	struct out o = { 0 };

	RUN_BUFFER_EACH(b, r) {
		uint8_t *baseline = m->kept[b - r->buffers].baseline;

		if (baseline && memcmp(baseline, b->memory.bytes, b->memory.size) != 0)
			write_difference(&o, r, b, baseline);
	}
	return finish(&o, r->arena);
}

const char *trial_memory_describe_baseline(const struct trial_memory *m)
{
	const struct run *r = m->run;
	struct out o = { 0 };

	RUN_BUFFER_EACH(b, r) {
		struct output_comparison c;

		if (b->role != ROLE_OUTPUT)
			continue;
		c = compare(b, b);
		out_printf(&o, "%s%s", o.len ? "; " : "", b->name);
		if (!write_constant(&o, b, &c) && !write_formulas(&o, r, b))
			out_printf(&o, " has %" PRIu64 " element%s", c.count,
				   c.count == 1 ? "" : "s");
	}
	if (!o.len)
		out_str(&o, "there is no output, so only hangs and faults can be told");
	return finish(&o, r->arena);
}
