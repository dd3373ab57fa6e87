/* The first reading of `layer NAME = OPERATION OPERANDS OPTIONS [BLOCK]`. */
#include "text/parse/layers.h"

enum {
	COST_LAYER = 512,
};

static int parse_operation(struct layer_statement *s)
{
	struct parser *p = s->p;
	struct nearest nearest = { .wanted = scan_word(&p->in) };

	if (!nearest.wanted.len)
		return expected(p, "an operation, such as conv, add or relu");
	for (enum layer_kind kind = 0; kind < LAYER_TASK; kind++) {
		if (name_is(layer_kind_names[kind], nearest.wanted)) {
			s->l = layer_defaults(kind);
			return 0;
		}
		nearest_offer(&nearest, layer_kind_names[kind]);
	}
	s->l = layer_defaults(LAYER_FUNCTION);
	return parse_function(p, &nearest, "operation", &s->l.act);
}

static struct layer_tensor *parse_number_operand(struct parser *p)
{
	struct layer_tensor t = { .origin = TENSOR_NUMBER,
				  .format = FORMAT_FP16,
				  .shape = { 1, 1, 1, 1 } };

	return parse_real(p, &t.number) < 0 ? NULL : network_add_tensor(&layers_network(p)->net, t);
}

static void report_no_tensor(struct parser *p, struct span name, struct loc at)
{
	const struct recipe_procedure *proc = parser_procedure(p);
	struct nearest nearest = { .wanted = name };

	for (size_t i = 0; i < proc->nports; i++)
		nearest_offer(&nearest, proc->ports[i].name);
	layers_offer_tensors(p, &nearest);
	diag_error(p->diag, at, "no input or layer above is called '%.*s'%s%s%s", SPAN_ARG(name),
		   NEAREST_HINT(&nearest));
}

/* Text in quotes is a tensor's name if there is such a tensor, and otherwise an array's. */
static struct layer_tensor *parse_layer_operand(struct layer_statement *s)
{
	struct parser *p = s->p;
	struct loc at = scan_here(&p->in);
	struct scanner start = p->in;
	int first = scan_peek(&p->in);
	struct layer_tensor *t;
	struct span name;
	bool found;

	if (first == '[')
		return parse_constant(s);
	if (is_digit(first) || (first && strchr("+-.(", first)))
		return parse_number_operand(p);
	if (parse_name(p, &name) < 0 || (!name.data && expected(p, "an operand or an option")))
		return NULL;
	t = layers_find_tensor(p, name, at, &found);
	if (found)
		return t;
	p->in = start;
	if (first == '"')
		return parse_constant(s);
	if (symbol_is_constant(p, name) || name_is("inf", name))
		return parse_number_operand(p);
	report_no_tensor(p, name, at);
	return NULL;
}

static int parse_operands(struct layer_statement *s)
{
	struct parser *p = s->p;

	while (!layer_line_ends(p) && !layer_option_is_next(p)) {
		struct layer_tensor *t = parse_layer_operand(s);

		if (!t || ARENA_APPEND(p->arena, s->l.operands, s->l.noperands, t) < 0)
			return -1;
		scan_accept(&p->in, ',');
	}
	return s->l.noperands ? 0 : expected(p, "the tensor to work on");
}

/* The result has the size of the operand, divided by the stride or, in a deconv, multiplied. */
static void pad_same(struct layer *l)
{
	for (size_t i = 0; i < 2; i++) {
		struct layer_window *w = &l->window[i];
		uint64_t rest = (l->operands[0]->shape[AXIS_H + i] - 1) % w->stride + 1;
		uint64_t covered = l->kind == LAYER_DECONV ? w->stride : rest;
		uint64_t total = MAX(layer_window_reach(w), covered) - covered;

		w->before = (uint32_t)(total / 2);
		w->after = (uint32_t)(total - total / 2);
		if (l->kind == LAYER_DECONV)
			w->extra += (uint32_t)(MAX(layer_window_reach(w), covered) -
					       layer_window_reach(w));
	}
}

static struct layer *parse_definition(struct parser *p, const char *name, struct loc at)
{
	struct source_network *n = layers_network(p);
	struct layer_statement s = { .p = p };
	struct scanner ahead;

	if (!scan_accept(&p->in, '=')) {
		expected(p, "'=' and an operation, as in 'layer y = relu x'");
		return NULL;
	}
	if (parse_operation(&s) < 0)
		return NULL;
	s.l.at = at;
	if (parse_operands(&s) < 0 || parse_layer_options(&s) < 0 || layer_load_arrays(&s) < 0 ||
	    layers_note_tasks(p) < 0)
		return NULL;
	if (s.pads_same)
		pad_same(&s.l);
	ahead = p->in;
	s.l.needs_task = scan_next_statement(&ahead) && scan_peek(&ahead) == '{';
	return network_add_layer(&n->net, &s.l, name);
}

int parse_layer(struct parser *p)
{
	struct scanner start = p->in;
	struct layer_tensor *failed;
	const struct layer *l;
	const char *name;
	struct loc at;

	if (layers_are_known(p))
		return layer_read_again(p);
	at = parser_lasting_place(p);
	if (parser_need_target(p) < 0 || parser_spend(p, COST_LAYER) < 0 ||
	    !(name = scan_name(&p->in, "the result's name", p->arena)))
		return -1;
	if (layers_network(p)->nstatements == MAX_LAYERS) {
		p->stopped = true;
		return diag_error(p->diag, at, "more than %d layers", MAX_LAYERS);
	}
	if (!(l = parse_definition(p, name, at))) {
		/* Named even so, with no format, or each use would be a further error. */
		failed = ARENA_NEW(p->arena, struct layer_tensor);
		if (failed) {
			failed->name = name;
			layers_name_tensor(p, failed);
		}
		return -1;
	}
	if (layers_note_statement(p, start, l->result) < 0)
		return -1;
	if (l->needs_task && scan_next_statement(&p->in))
		scan_skip_statement(&p->in);
	return 0;
}
