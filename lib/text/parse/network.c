/* The network of each procedure in a source: what its tensors are called, and which are ports. */
#include "text/parse/layers.h"

#include "container/container.h"
#include "model/element.h"

struct tensor_name {
	struct layer_tensor *tensor;
	struct tensor_name *next; /* one that differs only in letter case */
};

struct source_network *layers_network(const struct parser *p)
{
	return &p->layers->networks[p->procedure];
}

/* The second reading has all the ports from the start. */
int layers_begin_procedure(struct parser *p)
{
	struct source_layers *all = p->layers;
	struct recipe_procedure *proc = parser_procedure(p);
	const struct recipe_procedure *known;

	all->tensors = (struct table){ 0 };
	all->tensor_names = (struct names){ 0 };
	if (!all->first)
		return ARENA_APPEND(all->arena, all->networks, all->nnetworks,
				    (struct source_network){ .net.arena = all->arena });
	if (p->procedure == all->nnetworks)
		return layers_refuse_change(p);
	known = &all->first->procedures[p->procedure];
	ARRAY_EACH(const struct buffer, port, known->ports, known->nports) {
		struct buffer copy = *port;

		if (!(copy.name = arena_string(p->arena, span_of_string(port->name))) ||
		    ARENA_APPEND(p->arena, proc->ports, proc->nports, copy) < 0)
			return -1;
	}
	return 0;
}

bool layers_have_begun(const struct parser *p)
{
	return p->layers->tensors.n > 0;
}

int layers_refuse_change(struct parser *p)
{
	p->stopped = true;
	return parse_error(p, p->in.at,
			   "which statements this source has depends on where its tensors are "
			   "placed, or an included file has changed");
}

struct layer_tensor *layers_named_tensor(const struct parser *p, struct span name, bool exactly)
{
	const struct tensor_name *n = p->layers && p->layers->any
					      ? table_get(&p->layers->tensors, symbol_hash(name))
					      : NULL;

	while (n && !(exactly ? span_equal(span_of_string(n->tensor->name), name)
			      : name_is(n->tensor->name, name)))
		n = n->next;
	return n ? n->tensor : NULL;
}

int layers_name_tensor(struct parser *p, struct layer_tensor *t)
{
	struct source_layers *all = p->layers;
	void **entry = table_entry(&all->tensors, symbol_hash(span_of_string(t->name)), all->arena);
	struct tensor_name *n = entry ? *entry : NULL;

	all->any = true;
	for (; n && strcmp(n->tensor->name, t->name) != 0; n = n->next)
		p->budget.spent += COST_PASS;
	if (n) {
		n->tensor = t;
		return 0;
	}
	if (!entry || !(n = ARENA_NEW(all->arena, struct tensor_name)))
		return -1;
	*n = (struct tensor_name){ t, *entry };
	*entry = n;
	return ARENA_APPEND(all->arena, all->tensor_names.at, all->tensor_names.n, t->name);
}

void layers_offer_tensors(const struct parser *p, struct nearest *nearest)
{
	for (size_t i = 0; p->layers && i < MIN(p->layers->tensor_names.n, MAX_SUGGESTED); i++)
		nearest_offer(nearest, p->layers->tensor_names.at[i]);
}

static struct layer_tensor *add_stored(struct parser *p, const char *name, const struct tensor *t,
				       struct loc at)
{
	const char *type = element_name(t->element);
	struct layer_tensor stored = { .name = name,
				       .origin = TENSOR_STORED,
				       .format = type ? element_type_named(type) : FORMAT_UNKNOWN };

	for (size_t axis = 0; axis < NAXES; axis++)
		stored.shape[axis] = (uint32_t)MIN(t->shape[axis], UINT32_MAX);
	if (!axes_count(stored.shape) || axes_count(stored.shape) > MAX_TENSOR_ELEMENTS)
		diag_error(p->diag, at, "%s is %s, and a layer's tensor has from 1 to %d elements",
			   name, axes_text(stored.shape).text, MAX_TENSOR_ELEMENTS);
	else if (!stored.format)
		diag_error(p->diag, at,
			   "layers read fp16, fp32, int8 and uint8, and %s is none of those", name);
	else
		return network_add_tensor(&layers_network(p)->net, stored);
	return NULL;
}

static struct layer_tensor *tensor_of_port(struct parser *p, const struct buffer *port,
					   struct loc at)
{
	struct source_port *known = &layers_network(p)->ports[port - parser_procedure(p)->ports];

	if (port->role == ROLE_OUTPUT && (!parser_procedure(p)->ntasks || port_awaits_layer(port)))
		diag_error(p->diag, at, "%s is an output, and nothing above has written it",
			   port->name);
	else if (!known->tensor)
		known->tensor = add_stored(p, port->name, &port->tensor, at);
	return known->tensor;
}

/* Letter case is free, unless a constant has the name too. */
struct layer_tensor *layers_find_tensor(struct parser *p, struct span name, struct loc at,
					bool *found)
{
	*found = true;
	for (int exactly = 1; exactly >= symbol_is_constant(p, name); exactly--) {
		struct layer_tensor *t = layers_named_tensor(p, name, exactly);
		const struct buffer *port = t ? NULL : symbol_port(p, name, exactly);

		if (t || port)
			return t ? (t->format ? t : NULL) : tensor_of_port(p, port, at);
	}
	*found = false;
	return NULL;
}

int layers_note_port(struct parser *p, struct loc at)
{
	struct source_network *n = layers_network(p);

	return ARENA_APPEND(p->layers->arena, n->ports, n->nports,
			    (struct source_port){ .at = at });
}

/* Each task that was written since the last layer takes its place among them. */
int layers_note_tasks(struct parser *p)
{
	const struct recipe_procedure *proc = parser_procedure(p);
	struct source_network *n = layers_network(p);
	struct layer task = layer_defaults(LAYER_TASK);

	for (; n->ntasks < proc->ntasks; n->ntasks++) {
		task.at = loc_line(proc->tasks[n->ntasks].file, proc->tasks[n->ntasks].line, 1);
		if (!network_add_layer(&n->net, &task, NULL))
			return -1;
	}
	return 0;
}

int layers_note_statement(struct parser *p, struct scanner start, struct layer_tensor *t)
{
	struct source_network *n = layers_network(p);
	struct tensor_statement statement = {
		.tensor = t,
		.line = start.line,
		.last_line = p->in.line,
		.len = (size_t)(p->in.at - start.at),
		.last_line_len = (size_t)(p->in.at - p->in.line_start),
	};

	if (ARENA_APPEND(p->layers->arena, n->statements, n->nstatements, statement) < 0)
		return -1;
	return layers_name_tensor(p, t);
}

/* NAME [TYPE] [n,c,h,w] */
int parse_tensor(struct parser *p)
{
	struct scanner start = p->in;
	struct loc at = scan_here(&p->in);
	struct layer_tensor *t;
	struct tensor type = { 0 };
	const char *name;

	if (layers_are_known(p)) {
		p->in = start;
		return layer_read_again(p);
	}
	if (parser_need_target(p) < 0 ||
	    !(name = scan_name(&p->in, "the tensor's name", p->arena)) ||
	    parse_tensor_type(p, &type) < 0 || !(t = add_stored(p, name, &type, at)))
		return -1;
	t->is_shared = true;
	return layers_note_statement(p, start, t);
}

struct buffer layers_buffer(const struct layer_tensor *t)
{
	struct buffer b = { .name = t->name, .slot = SLOT_SCRATCH, .has_tensor = true };

	if (t->port)
		return *t->port;
	b.tensor.element = t->format ? element_named(element_type(t->format)) : ELEMENT_FP16;
	for (size_t axis = 0; axis < NAXES; axis++)
		b.tensor.shape[axis] = t->shape[axis];
	tensor_set_strides(&b.tensor);
	b.size = b.tensor.shape[0] * b.tensor.strides[0];
	return b;
}

int layers_share(struct parser *p, struct layer_tensor *t, const uint8_t *where, uint64_t *offset)
{
	if (!layers_are_known(p))
		t->is_shared = true;
	else if (t->is_shared && !t->port)
		*offset = layers_network(p)->lowering->offsets[t->index];
	else if (!t->port)
		return parse_error(
			p, where,
			"%s has no fixed place; only a task of your own gives it one, by "
			"naming it",
			t->name);
	return 0;
}

static int write_to_port(struct parser *p, struct layer_tensor *t, struct buffer *port,
			 const struct source_port *known)
{
	struct buffer made = layers_buffer(t);

	if (t->port)
		return diag_error(p->diag, known->at, "%s is the output %s already", t->name,
				  t->port->name);
	if (known->tensor)
		return diag_error(p->diag, t->layer->at,
				  "a layer above reads what your tasks wrote to %s; give this "
				  "result another name, and an output of its own",
				  port->name);
	if (port_awaits_layer(port)) {
		port->tensor = made.tensor;
		port->size = made.size;
	}
	if (!port->has_tensor ||
	    memcmp(port->tensor.shape, made.tensor.shape, sizeof(made.tensor.shape)) != 0)
		return diag_error(p->diag, known->at,
				  "the layer on line %u makes %s %s; declare that shape, or none",
				  t->layer->at.line, t->name, axes_text(t->shape).text);
	if (port->tensor.element != made.tensor.element)
		return diag_error(p->diag, known->at,
				  "the layer on line %u makes %s %s; declare that type, or convert "
				  "it with 'cast'",
				  t->layer->at.line, t->name, element_type(t->format));
	t->port = port;
	return 0;
}

static int connect_output(struct parser *p, struct buffer *port, const struct source_port *known)
{
	struct nearest nearest = { .wanted = span_of_string(port->name) };
	struct layer_tensor *t = layers_named_tensor(p, nearest.wanted, true);

	if (!t)
		t = layers_named_tensor(p, nearest.wanted, false);
	if (t && t->layer)
		return write_to_port(p, t, port, known);
	if (t)
		return diag_error(p->diag, known->at,
				  "%s lies in scratch; declare it with .output in place of .tensor",
				  t->name);
	if (!port_awaits_layer(port) && (parser_procedure(p)->ntasks || !layers_have_begun(p)))
		return 0;
	layers_offer_tensors(p, &nearest);
	return diag_error(
		p->diag, known->at, "no layer makes a tensor called '%s'%s%s%s%s", port->name,
		NEAREST_HINT(&nearest),
		layers_have_begun(p) ? "" : "; an output of tasks needs a shape, as in [1,64,1,1]");
}

int layers_end_procedure(struct parser *p)
{
	struct recipe_procedure *proc;
	struct source_network *n;
	bool has_output = false;

	if (parser_failed(p))
		return -1;
	proc = parser_procedure(p);
	n = layers_network(p);
	if (layers_are_known(p))
		return n->next_statement == n->nstatements ? 0 : layers_refuse_change(p);
	for (size_t i = 0; i < proc->nports; i++) {
		has_output |= proc->ports[i].role == ROLE_OUTPUT;
		if (proc->ports[i].role == ROLE_OUTPUT)
			connect_output(p, &proc->ports[i], &n->ports[i]);
		if (n->ports[i].tensor)
			n->ports[i].tensor->port = &proc->ports[i];
	}
	if (n->net.nlayers && !has_output && !proc->ntasks) {
		const struct layer *last = n->net.layers[n->net.nlayers - 1];

		return diag_error(p->diag, last->at,
				  "these layers have no output; add '.output %s'",
				  last->result->name);
	}
	return n->nstatements ? layers_note_tasks(p) : 0;
}
