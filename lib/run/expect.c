#include "run/expect.h"

#include <math.h>

#include "run/given_values.h"
#include "run/show.h"

struct expectation {
	const struct run_buffer *buffer;
	struct given_values given;
	double absolute, relative; /* the error that an element may have */
};

struct expectation_result {
	uint64_t mismatches;
	uint64_t worst; /* the element that is furthest off, for what it is allowed */
	double found, expected, error;
};

bool expectations_set_tolerance(struct expectations *all, const char *text)
{
	struct span relative = span_of_string(text ? text : DEFAULT_TOLERANCE), absolute;

	if (!span_cut(&relative, ',', &absolute))
		relative = absolute;
	all->tolerance_given = text != NULL;
	return parse_element(absolute, FORMAT_FP16, &all->absolute) && all->absolute >= 0 &&
	       parse_element(relative, FORMAT_FP16, &all->relative) && all->relative >= 0;
}

/* Were the default not to shrink with the values, zeros would pass for a softmax. */
static double default_scale(const struct given_values *given)
{
	double largest = 0;

	for (uint64_t i = 0; i < given->count && largest < 1; i++)
		largest = fmax(largest, fabs(given_value(given, i)));
	return fmin(largest, 1);
}

int expectations_load(struct expectations *all, struct run *r, struct names assignments)
{
	for (size_t i = 0; i < assignments.n; i++) {
		const char *text = assignments.at[i];
		const struct run_buffer *b = run_buffer_named(r, &text, ROLE_OUTPUT);
		struct expectation *x = b ? ARENA_PUSH(r->arena, all->at, all->n) : NULL;

		if (!x || given_open(&x->given, text, b, r->arena) < 0)
			return -1;
		if (x->given.kind == GIVEN_RAW &&
		    x->given.count < (b->layout.flat ? 1 : layout_count(&b->layout)))
			return diag_error(r->diag, loc_file(x->given.file.name),
					  "the file is too short to say what is expected of %s",
					  b->label);
		x->buffer = b;
		x->relative = all->relative;
		x->absolute = all->absolute * (all->tolerance_given ? 1 : default_scale(&x->given));
	}
	return 0;
}

void expectations_release(struct expectations *all)
{
	for (size_t i = 0; i < all->n; i++)
		given_close(&all->at[i].given);
}

static double distance(double a, double b)
{
	if (a == b || (isnan(a) && isnan(b)))
		return 0;
	return isfinite(a) && isfinite(b) ? fabs(a - b) : (double)INFINITY;
}

/* A preset matches nothing, not even itself. */
static bool is_result(const struct run *r, const struct run_buffer *b, uint64_t element)
{
	return b->role != ROLE_OUTPUT || b->given || b->layout.flat ||
	       element_was_written(r, b, layout_offset(&b->layout, element));
}

static struct expectation_result compare(const struct run *r, const struct expectation *x)
{
	const struct run_buffer *b = x->buffer;
	double worst_share = -1;
	struct expectation_result v = { 0 };

	for (uint64_t i = 0; i < x->given.count; i++) {
		double found = run_buffer_value(b, i);
		double expected = given_value(&x->given, i);
		double error = is_result(r, b, i) ? distance(found, expected) : (double)INFINITY;
		double allowed = isinf(error) ? 0 : fmax(x->absolute, x->relative * fabs(expected));
		double share = error == 0 ? 0 : allowed > 0 ? error / allowed : (double)INFINITY;

		v.mismatches += error > allowed;
		if (share > worst_share || (share == worst_share && error > v.error)) {
			v = (struct expectation_result){ v.mismatches, i, found, expected, error };
			worst_share = share;
		}
	}
	return v;
}

static void write_result(const struct run *r, const struct expectation *x,
			 struct expectation_result v)
{
	struct out *o = r->out;
	char index[AXES_TEXT];

	out_styled(o, STYLE_HEADING, x->buffer->label);
	out_str(o, ": ");
	out_styled(o, v.mismatches ? STYLE_ERROR : STYLE_PLAIN,
		   v.mismatches ? "differs" : "matches");
	out_printf(o, " in %" PRIu64 " of %" PRIu64 " elements (tolerance %g,%g)\n",
		   v.mismatches ? v.mismatches : x->given.count, x->given.count, x->absolute,
		   x->relative);
	if (!is_result(r, x->buffer, v.worst))
		out_printf(o, "  worst: %s was never written, expected %g\n",
			   port_axes_text(index, layout_index(&x->buffer->layout, v.worst)),
			   v.expected);
	else if (v.error > 0)
		out_printf(o, "  worst: %s is %g, expected %g, off by %g\n",
			   port_axes_text(index, layout_index(&x->buffer->layout, v.worst)),
			   v.found, v.expected, v.error);
}

static void json_result(struct json *j, const struct expectation *x, struct expectation_result v)
{
	struct axes index = layout_index(&x->buffer->layout, v.worst);

	json_buffer(j, x->buffer);
	json_uint(j, "compared", x->given.count);
	json_uint(j, "mismatches", v.mismatches);
	json_object(j, "worst");
	json_uints(j, "index", index.at, index.n);
	json_element(j, "found", v.found);
	json_element(j, "expected", v.expected);
	json_element(j, "error", v.error);
	json_object_end(j);
	json_object_end(j);
}

bool expectations_report(const struct expectations *all, const struct run *r)
{
	bool all_hold = true;

	if (r->json)
		json_array(r->json, "expect");
	for (size_t i = 0; i < all->n; i++) {
		struct expectation_result v = compare(r, &all->at[i]);

		all_hold &= !v.mismatches;
		if (r->json)
			json_result(r->json, &all->at[i], v);
		else
			write_result(r, &all->at[i], v);
	}
	if (r->json)
		json_array_end(r->json);
	return all_hold;
}
