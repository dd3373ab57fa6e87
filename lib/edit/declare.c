/*
 * A bare stream describes no buffers. Before it goes into a container, its ports and its scratch
 * are declared as its tasks use them, or the container would have none.
 */
#include "edit/edit.h"

#include "model/ports.h"

/* The recipe's tasks as they stand after its edits, in a program that borrows them. */
static struct program *program_of_tasks(struct recipe *r)
{
	const struct recipe_procedure *from = r->procedures;
	struct program *p = program_new(r->name, r->arena.diag);
	struct procedure *proc = p ? program_add_procedure(p, NULL) : NULL;

	if (proc && (p->tasks = arena_alloc(&p->arena, from->ntasks, sizeof(*p->tasks)))) {
		p->gen = r->gen;
		p->container = CONTAINER_TD;
		p->ntasks = proc->ntasks = from->ntasks;
		for (size_t i = 0; i < from->ntasks; i++)
			p->tasks[i] = from->tasks[i].task;
		if (slots_infer_buffers(p, proc) == 0)
			return p;
	}
	program_free(p);
	return NULL;
}

/* What a container's four axes cannot express is declared as one row of the same size. */
static struct tensor tensor_of_port(const struct port_layout *port)
{
	struct buffer_layout l = port->layout;
	struct tensor t = { 0 };
	struct axes shape, strides;

	if (l.flat || l.view.base || l.view.interleave > 1 || l.shape[DIM_DEPTH] > 1) {
		l = layout_flat(l.format, round_up(port->size, format_size(l.format)));
		l.flat = false;
	}
	shape = layout_axes(&l);
	strides = layout_strides(&l);
	for (size_t i = NAXES; i--;) {
		uint64_t inner = i + 1 < NAXES ? t.shape[i + 1] * t.strides[i + 1] : 1;

		t.shape[i] = shape.at[i];
		t.strides[i] = shape.at[i] > 1 ? strides.at[i] : MAX(strides.at[i], inner);
	}
	t.element = element_named(element_type(l.format));
	return t;
}

static bool holds_weights(const struct recipe *r, int slot)
{
	ARRAY_EACH(const struct weights, w, r->weights, r->nweights)
		if (recipe_weights_slot(r, r->procedures, w) == slot)
			return true;
	return false;
}

static int declare(struct recipe *r, const struct ports *ports)
{
	struct recipe_procedure *proc = r->procedures;

	/*
	 * The usual slot for weights depends on the ports, so it is settled before there are any.
	 */
	ARRAY_EACH(struct weights, w, r->weights, r->nweights)
		w->slot = recipe_weights_slot(r, proc, w);
	ARRAY_EACH(const struct port_layout, port, ports->at, ports->n) {
		struct buffer b = *port->buffer, *added;

		if (b.role == ROLE_SCRATCH && !r->scratch_size)
			r->scratch_size = port->size;
		if (!buffer_is_port(&b) || !port->size || holds_weights(r, b.slot))
			continue;
		b.inferred = false;
		b.has_tensor = true;
		b.tensor = tensor_of_port(port);
		b.size = MAX(port->size,
			     multiply_saturating(b.tensor.shape[0], b.tensor.strides[0]));
		if (!(b.name = arena_printf(&r->arena, "%s", b.name)) ||
		    !(added = ARENA_PUSH(&r->arena, proc->ports, proc->nports)))
			return -1;
		*added = b;
	}
	if (proc->nports)
		diag_remark(
			r->arena.diag, loc_file(r->name),
			"a bare stream states no ports, so they are declared as its tasks use them");
	return 0;
}

int recipe_declare_ports(struct recipe *r)
{
	struct program *p = program_of_tasks(r);
	struct flow *flow = p ? flow_new(p, &p->arena) : NULL;
	struct ports ports;
	int status = -1;

	if (flow) {
		ports_find(&ports, p, p->procedures, flow, &(struct ranges){ 0 });
		status = declare(r, &ports);
	}
	program_free(p);
	return status;
}
