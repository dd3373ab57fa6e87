/* What a name means in an expression: a constant, a port or a tensor, a measure of one, or a
 * built-in. */
#include "text/parse/layers.h"

#include "container/container.h"

struct text_constant {
	const char *name;
	struct number value;
	struct text_constant *next; /* one that differs only in letter case */
};

uint64_t symbol_hash(struct span name)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < name.len; i++)
		hash = hash_mix(hash, (uint64_t)ascii_lower(name.data[i]));
	return hash;
}

static bool is_exactly(const char *name, struct span text)
{
	return span_equal(span_of_string(name), text);
}

static struct text_constant *find_constant(struct parser *p, struct span name, bool exactly)
{
	struct text_constant *c = table_get(&p->constants, symbol_hash(name));

	while (c && !(exactly ? is_exactly(c->name, name) : name_is(c->name, name))) {
		c = c->next;
		p->budget.spent++;
	}
	return c;
}

const struct buffer *symbol_port(struct parser *p, struct span name, bool exactly)
{
	const struct recipe_procedure *proc = parser_procedure(p);

	p->budget.spent += proc->nports;
	ARRAY_EACH(const struct buffer, port, proc->ports, proc->nports)
		if (exactly ? is_exactly(port->name, name) : name_is(port->name, name))
			return port;
	return NULL;
}

/* A tensor of that very name goes before a constant that differs in letter case. */
bool symbol_is_constant(struct parser *p, struct span name)
{
	return find_constant(p, name, layers_named_tensor(p, name, true) != NULL) != NULL;
}

int symbol_define(struct parser *p, struct span name, const uint8_t *where, struct number value)
{
	struct text_constant *c = find_constant(p, name, true);
	const char **listed;
	void **entry;

	if (symbol_port(p, name, true))
		return parse_error(p, where, "%.*s is already the name of a port", SPAN_ARG(name));
	if (!c) {
		c = ARENA_NEW(p->arena, struct text_constant);
		listed = ARENA_PUSH(p->arena, p->constant_names.at, p->constant_names.n);
		entry = table_entry(&p->constants, symbol_hash(name), p->arena);
		if (!c || !listed || !entry || !(*listed = arena_string(p->arena, name)))
			return -1;
		*c = (struct text_constant){ .name = *listed, .next = *entry };
		*entry = c;
	}
	c->value = value;
	return 0;
}

/* Slots go by name order, so none is certain until all ports are declared. */
void parser_fix_slots(struct parser *p)
{
	if (!p->slots_fixed && p->r->gen)
		recipe_assign_slots(p->r, parser_procedure(p)->ports, parser_procedure(p)->nports);
	p->slots_fixed = true;
}

/* `tensor` is NULL unless `port` stands for one that layers know. */
static int port_value(struct parser *p, const struct buffer *port, struct layer_tensor *tensor,
		      const uint8_t *where, int64_t *v)
{
	static const char *const measures[] = {
		"n",
		"c",
		"h",
		"w",
		"batch_stride",
		"plane_stride",
		"row_stride",
		"element_size",
		"size",
		"offset",
	};
	const struct tensor *t = &port->tensor;
	uint64_t values[] = {
		t->shape[0],   t->shape[1],   t->shape[2],   t->shape[3], t->strides[0],
		t->strides[1], t->strides[2], t->strides[3], port->size,  0
	};
	uint64_t *offset = &values[ARRAY_LEN(values) - 1];
	struct scanner before = p->in;
	struct span measure;

	if (scan_symbol(&p->in, "..") || p->in.at != before.at || !scan_accept(&p->in, '.')) {
		p->in = before;
		parser_fix_slots(p);
		*v = port->slot;
		if (tensor && layers_share(p, tensor, where, offset) < 0)
			return -1;
		return port->slot >= 0
			       ? 0
			       : parse_error(p, where, "the port %s has no slot", port->name);
	}
	measure = scan_word(&p->in);
	for (size_t i = 0; i < ARRAY_LEN(measures); i++) {
		if (!name_is(measures[i], measure))
			continue;
		if (tensor && i >= NAXES && layers_share(p, tensor, where, offset) < 0)
			return -1;
		*v = (int64_t)values[i];
		return 0;
	}
	return parse_error(p, measure.data,
			   "a port has n, c, h, w, batch_stride, plane_stride, row_stride, "
			   "element_size, size and offset, but no '%.*s'",
			   SPAN_ARG(measure));
}

static int tensor_value(struct parser *p, struct layer_tensor *t, const uint8_t *where, int64_t *v)
{
	struct buffer as_port = layers_buffer(t);

	return port_value(p, &as_port, t, where, v);
}

int parser_weights_slot(const struct parser *p)
{
	int section = recipe_main_section(p->r);
	const struct weights *w = recipe_weights(p->r, section);

	return w ? recipe_weights_slot(p->r, parser_procedure(p), w)
		 : recipe_usual_weights_slot(p->r, parser_procedure(p), section);
}

static bool built_in_value(struct parser *p, struct span name, int64_t *v)
{
	if (name_is("i", name) && p->element != NOT_GIVEN) {
		p->element_used = true;
		*v = p->element;
	} else if (name_is("scratch", name)) {
		*v = SLOT_SCRATCH;
	} else if (name_is("batch", name)) {
		const struct recipe_procedure *proc = parser_procedure(p);

		*v = 1;
		ARRAY_EACH(const struct buffer, port, proc->ports, proc->nports)
			*v = MAX(*v, (int64_t)port->tensor.shape[0]);
	} else if (name_is("weights", name) && p->r->gen) {
		p->budget.spent += parser_procedure(p)->nports;
		parser_fix_slots(p);
		*v = parser_weights_slot(p);
	} else {
		return false;
	}
	return true;
}

static int report_unknown(struct parser *p, struct span name, const uint8_t *where)
{
	const struct recipe_procedure *proc = parser_procedure(p);
	struct nearest nearest = { name, NULL, 0 };
	uint32_t bits;

	if (p->field && p->field->names.n) {
		struct ref ref = ref_of_field(p->field, 0);

		ref.count = p->field->reg->count;
		return value_parse(&ref, name, &bits, scan_loc(&p->in, where), p->diag) | -1;
	}
	for (size_t i = 0; i < proc->nports; i++)
		nearest_offer(&nearest, proc->ports[i].name);
	for (size_t i = 0; i < MIN(p->constant_names.n, MAX_SUGGESTED); i++)
		nearest_offer(&nearest, p->constant_names.at[i]);
	layers_offer_tensors(p, &nearest);
	nearest_offer(&nearest, "weights");
	nearest_offer(&nearest, "scratch");
	return parse_error(p, where, "no constant or port above is called '%.*s'%s%s%s",
			   SPAN_ARG(name), NEAREST_HINT(&nearest));
}

/* Letter case is free, but decides between names that differ in nothing else. */
int symbol_value(struct parser *p, struct span name, const uint8_t *where, struct number *n)
{
	*n = (struct number){ 0 };
	for (int exactly = 1; exactly >= 0; exactly--) {
		const struct text_constant *c = find_constant(p, name, exactly);
		struct layer_tensor *tensor;
		const struct buffer *port;

		if (c) {
			*n = c->value;
			return 0;
		}
		if ((tensor = layers_named_tensor(p, name, exactly)))
			return tensor_value(p, tensor, where, &n->integer);
		if ((port = symbol_port(p, name, exactly)))
			return port_value(p, port, NULL, where, &n->integer);
	}
	return built_in_value(p, name, &n->integer) ? 0 : report_unknown(p, name, where);
}
