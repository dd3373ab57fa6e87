/* What operands and options are written with: numbers, lists of them, and functions. */
#include "text/parse/layers.h"

#include "model/function.h"

bool layer_line_ends(struct parser *p)
{
	return scan_statement_ends(&p->in) || scan_peek(&p->in) == '{';
}

static bool is_option(struct scanner ahead)
{
	return scan_word(&ahead).len && scan_accept(&ahead, '=');
}

bool layer_option_is_next(const struct parser *p)
{
	return is_option(p->in);
}

/* As for a register of fp32, so that 1/49 is not 0. */
int parse_real(struct parser *p, double *v)
{
	struct field real = field_of_type(DATA_FP32);
	const uint8_t *start = next_token(p);
	struct number n;
	int status;

	p->field = &real;
	status = parse_operand(p, &n);
	if (status == 0 && p->in.at < p->in.end && char_classes[*p->in.at] & CHAR_OPERATOR) {
		p->in.at = start;
		status = parse_expression(p, &n);
	}
	p->field = NULL;
	if (status < 0)
		return -1;
	*v = number_value(n) + n.dropped;
	return isnan(*v) ? parse_error(p, start, "a layer cannot compute with a NaN") : 0;
}

int parse_function(struct parser *p, struct nearest *name, const char *what,
		   struct layer_function *f)
{
	const struct known_function *known = function_named(name->wanted);
	unsigned needed = known ? function_nparameters(known) : 0, n = 0;
	const uint8_t *start = name->wanted.data;
	double parameter;

	f->name = name_is("table", name->wanted) ? "table" : NULL;
	f->name = known ? function_name(known) : f->name;
	for (size_t i = 0; !f->name && function_by_index(i); i++)
		nearest_offer(name, function_name(function_by_index(i)));
	if (!f->name)
		return parse_error(p, start, "there is no %s '%.*s'%s%s%s", what,
				   SPAN_ARG(name->wanted), NEAREST_HINT(name));
	if (needed && scan_accept(&p->in, '(')) {
		do {
			if (parse_real(p, &parameter) < 0)
				return -1;
			f->parameters[MIN(n, needed - 1)] = parameter;
			n++;
		} while (scan_accept(&p->in, ','));
		if (!scan_accept(&p->in, ')'))
			return expected(p, "')'");
	}
	return n == needed ? 0
			   : parse_error(p, start, "%s takes %s in parentheses, as in %s(%s)",
					 f->name, needed == 1 ? "a number" : "two numbers", f->name,
					 needed == 1 ? "0.1" : "0, 6");
}

int parse_whole(struct parser *p, const char *what, int64_t min, int64_t max, int64_t *v)
{
	const uint8_t *start = next_token(p);
	struct number n;

	if (parse_expression(p, &n) < 0)
		return -1;
	*v = n.integer;
	if (n.kind != NUMBER_REAL && *v >= min && *v <= max)
		return 0;
	return parse_error(p, start,
			   "%s must be a whole number from %" PRId64 " to %" PRId64 ", not %.15g",
			   what, min, max, number_value(n));
}

static bool scan_comma(struct parser *p)
{
	struct scanner ahead = p->in;

	if (!scan_accept(&ahead, ',') || is_option(ahead))
		return false;
	p->in = ahead;
	return true;
}

int parse_list(struct parser *p, const char *what, int64_t min, int64_t max,
	       int64_t list[static NAXES])
{
	bool has_brackets = scan_accept(&p->in, '[');
	int n = 0;

	do {
		if (n == NAXES)
			return parse_error(p, next_token(p), "there are at most four numbers here");
		if (parse_whole(p, what, min, max, &list[n++]) < 0)
			return -1;
	} while (scan_comma(p));
	return has_brackets && !scan_accept(&p->in, ']') ? expected(p, "',' or ']'") : n;
}
