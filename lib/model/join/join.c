/*
 * Follows the tasks from the inputs to the outputs, much as the simulator does, but with nodes for
 * values.
 */
#include "model/join/join.h"

#include "model/join/memory.h"
#include "model/join/network.h"
#include "model/ports.h"
#include "model/verdict.h"

enum {
	MAX_JOINED_ELEMENTS = 1 << 27, /* in a tensor of a task, as in the simulator */

	/* Only strange strides could need more layers than these. */
	SPARE_LAYERS = 1 << 16,
	LAYERS_OF_A_TASK = 64,
};

struct join_port {
	const struct port_layout *layout;
	struct view view;
	uint32_t shape[NAXES];
	struct join_node *node; /* what it holds before the first task */
};

struct join_run {
	struct joiner j;
	size_t nunjoined, most_unjoined;
	struct join_port ports[MAX_SLOTS];
	size_t nports;
	struct excerpt *results; /* of each task */
	const uint32_t *chained; /* the shape of the last result if it is on its way, or NULL */
	uint32_t last_shape[NDIMS];
	struct channel_slices slices;
	struct table names;
};

/* A depth takes the place of an extent of 1, so that the same arrays suit the port. */
static void fold_depth(const uint32_t from[static NDIMS], uint32_t to[static NAXES])
{
	static const enum dimension spare[] = { DIM_DEPTH, DIM_CHANNEL, DIM_HEIGHT, DIM_GROUP };

	memcpy(to, FOLDED(from), NAXES * sizeof(*to));
	for (size_t i = ARRAY_LEN(spare); i--;)
		for (size_t dim = 0, axis = 0; from[spare[i]] == 1 && dim < NDIMS; dim++)
			if (dim != spare[i])
				to[axis++] = from[dim];
}

static void open_port(struct join_run *r, const struct port_layout *layout)
{
	struct joiner *j = &r->j;
	struct join_port *port = &r->ports[r->nports++];
	const struct buffer_layout *l = &layout->layout;
	struct excerpt value;

	*port = (struct join_port){ layout, .view = l->view };
	port->view.format = l->format;
	fold_depth(l->shape, port->shape);
	join_limit(j, port->shape);
	if (layout->buffer->role == ROLE_OUTPUT && !layout->read)
		return;
	value = node_add(j, (struct join_node){ TENSOR_STORED, .format = l->format }, port->shape);
	port->node = value.node;
	memory_write(j, layout->buffer->slot, &port->view, l->shape, value, NO_TASK);
}

static struct excerpt exchange(struct joiner *j, const struct operand *o, struct excerpt x)
{
	return o->transposed ? excerpt_transposed(j, x, ORDER(N, W, H, C)) : x;
}

static struct excerpt take_chained(struct join_run *r, const struct operand *o)
{
	struct joiner *j = &r->j;

	if (!r->chained || memcmp(r->chained, o->shape, sizeof(o->shape)) != 0) {
		join_refuse(
			j,
			"its source is chained, but the task before chains no result of that shape");
		return node_of_number(j, 0, FOLDED(o->shape));
	}
	j->readers[j->task - 1] = j->task;
	return r->results[j->task - 1];
}

/*
 * A convolution's groups are parts of one tensor's channels, whose pieces need not end where they
 * do.
 */
static struct excerpt fetch(struct joiner *j, const struct operation *op, const struct operand *o)
{
	const struct view *v = o->route == ROUTE_RESIDENT ? &o->l2 : &o->memory;
	uint32_t shape[NDIMS];

	memcpy(shape, o->shape, sizeof(shape));
	if (operation_has_weights(op) && !op->ne.encoding.runtime && v->interleave == 1 &&
	    v->strides[DIM_GROUP] == shape[DIM_CHANNEL] * v->strides[DIM_CHANNEL]) {
		shape[DIM_CHANNEL] *= shape[DIM_GROUP];
		shape[DIM_GROUP] = 1;
	}
	return excerpt_shaped(
		memory_read(j, o->route == ROUTE_RESIDENT ? IN_L2 : o->slot, v, shape),
		FOLDED(o->shape));
}

static struct excerpt read_source(struct join_run *r, const struct operation *op,
				  const struct operand *o)
{
	struct joiner *j = &r->j;
	struct excerpt x = o->route == ROUTE_CHAINED ? take_chained(r, o) : fetch(j, op, o);

	if (o->route == ROUTE_LOADED)
		memory_write(j, IN_L2, &o->l2, o->shape, x, NO_TASK);
	return exchange(j, o, x);
}

static bool has_fair_size(const uint32_t shape[static NDIMS])
{
	return shape_count(shape) && shape_count(shape) <= MAX_JOINED_ELEMENTS;
}

static void check_task(struct joiner *j, const struct operation *op)
{
	struct out why = { 0 };

	if (!op->understood) {
		verdict_write(&why, op);
		j->obstacle = arena_string(j->arena, out_span(&why));
		out_release(&why);
		join_need(j, j->obstacle ? j : NULL);
	}
	if (!has_fair_size(op->in) || !has_fair_size(op->out) || !has_fair_size(op->result.shape))
		join_refuse(j, "it has a tensor of more than %d elements", MAX_JOINED_ELEMENTS);
}

static struct excerpt compute(struct joiner *j, const struct operation *op,
			      const struct excerpt *read)
{
	struct excerpt sources[2] = { 0 }, x;
	uint32_t shape[NAXES];

	for (size_t i = 0; i < 2 && op->sources[i].used; i++)
		sources[i] = op->sources[i].relu ? join_function(j, "relu", read[i]) : read[i];
	x = op->kind == KIND_NE ? join_cores(j, op, *sources) : join_planar(j, op, sources);
	if (j->obstacle)
		return x;
	memcpy(shape, FOLDED(op->result.shape), sizeof(shape));
	if (op->result.transposed) {
		shape[AXIS_C] = op->result.shape[DIM_WIDTH];
		shape[AXIS_W] = op->result.shape[DIM_CHANNEL];
	}
	x = join_cast(j, excerpt_shaped(x, shape), op->result.format);
	return exchange(j, &op->result, x);
}

/* As far as it can be told what such a task reads and writes, it keeps its place in the network. */
static struct excerpt stand_in(struct joiner *j, const struct operation *op,
			       struct excerpt *sources, size_t n)
{
	struct layer task = layer_defaults(LAYER_TASK);
	size_t known = 0;

	task.obstacle = j->obstacle;
	if (element_type(op->result.format))
		task.format = op->result.format;
	ARRAY_EACH(const struct excerpt, e, sources, n)
		if (!node_is_constant(e->node) && e->node->task != j->task)
			sources[known++] = *e;
	return node_of_layer(j, task, sources, known,
			     has_fair_size(op->result.shape) ? FOLDED(op->result.shape)
							     : SHAPE(1, 1, 1, 1));
}

static void write_result(struct join_run *r, const struct operand *o, struct excerpt x)
{
	struct joiner *j = &r->j;

	r->results[j->task] = x;
	r->chained = o->route == ROUTE_CHAINED && has_fair_size(o->shape)
			     ? memcpy(r->last_shape, o->shape, sizeof(o->shape))
			     : NULL;
	if (!has_fair_size(o->shape) || !o->format)
		return;
	if (operand_is_in_l2(o))
		memory_write(j, IN_L2, &o->l2, o->shape, x, j->task);
	if (operand_is_in_memory(o))
		memory_write(j, o->slot, &o->memory, o->shape, x, j->task);
}

static void follow_task(struct join_run *r, const struct operation *op)
{
	struct joiner *j = &r->j;
	struct excerpt sources[2] = { 0 }, x = { 0 };
	size_t n = 0;

	slices_end_before(j, &r->slices, op);
	j->obstacle = NULL;
	check_task(j, op);
	ARRAY_EACH(const struct operand, o, op->sources, 2)
		if (o->used && o->route && o->format && has_fair_size(o->shape))
			sources[n++] = read_source(r, op, o);
	if (!j->obstacle)
		x = compute(j, op, sources);
	if (!j->obstacle) {
		x.copier = x.node->task != j->task || node_is(x.node, LAYER_CONCAT) ? j->task
										    : NO_TASK;
		write_result(r, &op->result, x);
	}
	if (j->obstacle && r->nunjoined++ == r->most_unjoined) {
		diag_error(j->arena->diag, loc_file(j->name), "more than %zu tasks are no layers",
			   r->most_unjoined);
		join_need(j, NULL);
	}
	if (j->obstacle)
		write_result(r, &op->result, stand_in(j, op, sources, n));
	else
		slices_add(j, &r->slices, op, x);
}

static const char *take_name(struct join_run *r, const char *stem, size_t *count)
{
	for (;;) {
		const char *name =
			*count ? join_need(&r->j, arena_printf(r->j.arena, "%s%zu", stem, *count))
			       : stem;
		void **entry =
			join_need(&r->j, table_entry(&r->names, hash_bytes(0, span_of_string(name)),
						     r->j.arena));

		++*count;
		if (!*entry) {
			*entry = r;
			return name;
		}
	}
}

static const struct buffer *describe_port(struct join_run *r, const struct join_port *port,
					  enum role role)
{
	const char *type = element_type(port->view.format);
	struct buffer *b = JOIN_NEW(&r->j, 1, struct buffer);

	*b = *port->layout->buffer;
	b->name = take_name(r, b->name, &(size_t){ 0 });
	b->role = role;
	if (port->layout->why_flat)
		diag_remark(r->j.arena->diag, loc_file(r->j.name),
			    "%s is taken as one row, since %s", b->name, port->layout->why_flat);
	if (b->has_tensor && !port->layout->layout.flat)
		return b;
	b->has_tensor = true;
	b->tensor = (struct tensor){ .element = element_named(type) };
	for (size_t axis = 0; axis < NAXES; axis++)
		b->tensor.shape[axis] = port->shape[axis];
	tensor_set_strides(&b->tensor);
	return b;
}

static struct join_root read_output(struct join_run *r, const struct join_port *port)
{
	struct joiner *j = &r->j;
	const struct buffer *b = port->layout->buffer;
	uint64_t unwritten = 0;
	struct excerpt value;

	j->obstacle = NULL;
	value = memory_read_output(j, b->slot, &port->view, port->layout->layout.shape, &unwritten);
	if (j->obstacle) {
		struct layer gap = layer_defaults(LAYER_TASK);

		gap.obstacle = join_need(j, arena_printf(j->arena,
							 "the output %s cannot be put together: %s",
							 b->name, j->obstacle));
		value = node_of_layer(j, gap, NULL, 0, port->shape);
	} else if (unwritten) {
		diag_remark(j->arena->diag, loc_file(j->name),
			    "no task writes %" PRIu64 " of the %" PRIu64
			    " elements of %s; the layers make them 0",
			    unwritten, axes_count(port->shape), b->name);
	}
	j->task++;
	return (struct join_root){ excerpt_shaped(value, port->shape),
				   .format = port->view.format };
}

/* What the tasks do with a port counts for more than what the file calls it. */
static bool is_input(const struct join_run *r, const struct join_port *port)
{
	const struct buffer *b = port->layout->buffer;

	return port->node && (port->node->is_read ||
			      (b->role == ROLE_INPUT && !memory_is_written(&r->j, b->slot)));
}

static bool is_output(const struct join_run *r, const struct join_port *port)
{
	return memory_is_written(&r->j, port->layout->buffer->slot) || !is_input(r, port);
}

static void add_input(struct join_run *r, const struct join_port *port)
{
	struct joined *joined = r->j.joined;
	struct layer_tensor t = { .origin = TENSOR_STORED,
				  .format = port->view.format,
				  .port = describe_port(r, port, ROLE_INPUT) };

	t.name = t.port->name;
	memcpy(t.shape, port->shape, sizeof(t.shape));
	port->node->tensor = join_need(&r->j, network_add_tensor(&joined->network, t));
	JOIN_PUSH(&r->j, joined->inputs, joined->ninputs, port->node->tensor);
}

/* "conv3" is the third convolution, and "pool2_1" cannot be mistaken for the 21st. */
static void name_tensors(struct join_run *r)
{
	const struct network *n = &r->j.joined->network;
	struct table counts = { 0 };

	for (size_t i = 0; i < n->ntensors; i++) {
		struct layer_tensor *t = n->tensors[i];
		const char *stem = t->layer ? layer_operation_name(t->layer) : "unknown";
		void **count;

		if (t->name || tensor_is_constant(t))
			continue;
		if (stem[strlen(stem) - 1] <= '9')
			stem = join_need(&r->j, arena_printf(r->j.arena, "%s_", stem));
		count = join_need(&r->j, table_entry(&counts, hash_bytes(0, span_of_string(stem)),
						     r->j.arena));
		if (!*count)
			*count = join_need(&r->j,
					   arena_copy(r->j.arena, &(size_t){ 1 }, sizeof(size_t)));
		t->name = take_name(r, stem, *count);
	}
}

/* The text lists the outputs as the network's tensors come. */
static void order_outputs(struct joined *joined)
{
	struct network *n = &joined->network;

	for (size_t i = 0, next = 0; i < n->ntensors; i++) {
		if (n->tensors[i]->layer && n->tensors[i]->port) {
			n->tensors[i] = joined->outputs[next++];
			n->tensors[i]->index = i;
		}
	}
}

static void finish(struct join_run *r)
{
	struct joiner *j = &r->j;
	struct join_root *roots = NULL;
	size_t nroots = 0;

	ARRAY_EACH(const struct join_port, port, r->ports, r->nports)
		if (is_output(r, port))
			JOIN_PUSH(j, roots, nroots, read_output(r, port));
	ARRAY_EACH(const struct join_port, port, r->ports, r->nports)
		if (is_input(r, port))
			add_input(r, port);
	nroots = 0;
	ARRAY_EACH(const struct join_port, port, r->ports, r->nports)
		if (is_output(r, port))
			roots[nroots++].port = describe_port(r, port, ROLE_OUTPUT);
	for (size_t task = 0; task < j->proc->ntasks; task++)
		if (j->readers[task] == NO_TASK || node_is(r->results[task].node, LAYER_TASK))
			JOIN_PUSH(j, roots, nroots,
				  (struct join_root){ .value = r->results[task] });
	network_of_graph(j, roots, nroots);
	name_tensors(r);
	order_outputs(j->joined);
}

static void follow(struct join_run *r, const struct program *p)
{
	struct joiner *j = &r->j;
	struct flow *flow = join_need(j, flow_new(p, j->arena));
	struct ports *ports = JOIN_NEW(j, 1, struct ports);
	size_t ntasks = j->proc->ntasks;

	j->joined = JOIN_NEW(j, 1, struct joined);
	j->joined->network.arena = j->arena;
	j->readers = JOIN_NEW(j, ntasks, size_t);
	r->results = JOIN_NEW(j, ntasks, struct excerpt);
	j->task = NO_TASK;
	memory_open(j);
	ports_find(ports, p, j->proc, flow, &(struct ranges){ 0 });
	ARRAY_EACH(const struct port_layout, port, ports->at, ports->n)
		if (buffer_is_port(port->buffer))
			open_port(r, port);
	for (j->task = 0; j->task < ntasks; j->task++) {
		j->readers[j->task] = NO_TASK;
		follow_task(r, flow_task(flow, j->proc->first_task + j->task));
	}
	slices_end_before(j, &r->slices, NULL);
	finish(r);
}

struct joined *join_procedure_within(const struct program *p, const struct procedure *proc,
				     size_t most_layers, size_t most_unjoined, struct arena *a)
{
	struct join_run *r =
		bindings_require(p->gen, a->diag) < 0 ? NULL : ARENA_NEW(a, struct join_run);

	if (!r)
		return NULL;
	r->j = (struct joiner){ .arena = a, .gen = p->gen, .proc = proc, .name = p->name };
	r->j.most_layers = most_layers;
	r->most_unjoined = most_unjoined;
	if (setjmp(r->j.failure))
		return NULL;
	follow(r, p);
	return a->diag && a->diag->no_memory ? NULL : r->j.joined;
}

struct joined *join_procedure(const struct program *p, const struct procedure *proc,
			      struct arena *a)
{
	return join_procedure_within(p, proc, SPARE_LAYERS + LAYERS_OF_A_TASK * proc->ntasks,
				     SIZE_MAX, a);
}
