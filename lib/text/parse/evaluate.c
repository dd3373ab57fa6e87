#include "text/evaluate.h"

#include "text/parse/parser.h"

/* The parser finds ports in a recipe, so it is given one that has nothing else. */
static int enter_scope(struct parser *p, const struct expression_scope *scope)
{
	struct recipe_procedure *proc = recipe_add_procedure(p->r, NULL);

	if (!proc)
		return -1;
	p->slots_fixed = true;
	ARRAY_EACH(const struct named_number, c, scope->constants, scope->nconstants)
		if (symbol_define(p, span_of_string(c->name), p->in.at, c->value) < 0)
			return -1;
	for (size_t i = 0; scope->proc && i < scope->proc->nbuffers; i++)
		if (scope->proc->buffers[i].has_tensor &&
		    ARENA_APPEND(p->arena, proc->ports, proc->nports, scope->proc->buffers[i]) < 0)
			return -1;
	return 0;
}

int evaluate(const struct expression_scope *scope, const struct field *f, struct span text,
	     struct number *n, struct loc at, struct diag *d)
{
	struct diag own = { 0 }; /* whose places count from the start of `text` */
	struct recipe *r = recipe_new("", &own);
	struct parser p;
	int status = -1;

	if (r) {
		parser_init(&p, NULL, r);
		p.in = scanner_new("", text);
		p.field = f;
		if (enter_scope(&p, scope) == 0 && parse_expression(&p, n) == 0)
			status = scan_peek(&p.in) == END_OF_TEXT ? 0 : expected(&p, "an operator");
	}
	if (status < 0 && own.first)
		diag_error(d, at, "in '%.*s': %s", SPAN_ARG(text), own.first->text);
	else if (status < 0)
		diag_no_memory(d);
	recipe_free(r);
	diag_release(&own);
	return status;
}

void number_write(struct out *o, struct number n)
{
	char text[NUMBER_MAX];

	if (n.kind == NUMBER_PATTERN) {
		out_hex(o, (uint64_t)n.integer);
	} else if (n.kind == NUMBER_INTEGER) {
		out_printf(o, "%" PRId64, n.integer);
	} else {
		(void)snprintf(text, sizeof(text), "%.17g", n.real);
		out_printf(o, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
	}
}
