/* The second reading of a source with layers, which puts each layer's tasks in its place. */
#include "text/parse/layers.h"

#include "text/parse/store.h"

/* Up to H13 a field of the header holds the slot, and later a packet. */
static int check_slots(struct parser *p, const struct source_network *n, int weights_slot)
{
	const struct field *selector = p->r->gen->bound->ne.lane_offset
					       ? p->r->gen->bound->ne.lane_offset->reg->origin.slot
					       : NULL;
	const struct recipe_procedure *proc = parser_procedure(p);
	int last = selector ? (int)bits_mask(0, selector->width) : MAX_SLOTS - 1;

	last -= weights_slot > SLOT_SCRATCH && weights_slot > last;
	for (size_t i = 0; i < proc->nports; i++)
		if (proc->ports[i].slot > last || proc->ports[i].slot == NO_SLOT)
			return diag_error(
				p->diag, n->ports[i].at,
				"a task cannot reach %s: on %s, ports have the slots %d to %d",
				proc->ports[i].name, p->r->gen->name,
				(int)MAX(p->r->gen->first_port_slot, SLOT_SCRATCH + 1), last);
	return 0;
}

static int lower_network(struct parser *p, struct source_network *n)
{
	const struct weights *w = recipe_weights(p->r, recipe_main_section(p->r));
	struct lower_target target = {
		.db = p->db,
		.gen = p->r->gen,
		.weights_slot = parser_weights_slot(p),
		.scratch_start = p->layers->first->scratch_size,
		.weights_start = round_up(w ? w->bytes.len : 0, WEIGHTS_ALIGN),
	};

	if (check_slots(p, n, target.weights_slot) < 0 || store_open(p) < 0 ||
	    !(n->lowering = lower(&n->net, &target)))
		return -1;
	p->store->expected_size = target.weights_start + n->lowering->constants.len;
	for (size_t i = 0; i < n->net.nlayers; i++) /* half as much again, for padding */
		p->store->expected_size += 3 * axes_count(n->net.layers[i]->kernel.shape);
	p->layers->scratch_size = MAX(p->layers->scratch_size, n->lowering->scratch_size);
	return store_constants(p, target.weights_start, n->lowering->constants);
}

/* As if the task had a `.weights` statement. Its block may add to that. */
static void request_streams(struct parser *p, const struct weight_arrays *arrays,
			    struct kernel_request *request)
{
	struct weights_layout layout = { 0 };
	struct operation op;

	store_lift(p, &op);
	if (operation_has_weights(&op))
		weights_layout(&op, &layout);
	for (enum weights_part part = 0; part < NPARTS; part++) {
		if (!arrays->parts[part])
			continue;
		request->parts[part] = (struct given_array){
			.is_given = true,
			.lowered = arrays->parts[part],
			.lowered_shape = weights_part_shape(&layout, part),
		};
		p->open.kernel = request;
	}
}

/* The last of a layer's tasks goes by the name of its result. */
static int add_task(struct parser *p, const struct layer *l, size_t index)
{
	struct kernel_request request = { .at = l->at };
	struct lowered_task task = { 0 };
	int status = -1;

	task_begin(p, NULL, (struct stream_basis){ 0 }, false);
	p->open.is_lowered = true;
	p->open.task.line = l->at.line;
	if (task_count(p, l->at) == 0 &&
	    lower_task(layers_network(p)->lowering, index, p->state, &task) == 0) {
		p->open.task.dependency = task.dependency;
		request_streams(p, &task.arrays, &request);
		if (!l->needs_task || parse_block(p, task_statement) == 0)
			status = task_add(p, span_of_string(l->result->name), false);
	}
	p->open.kernel = NULL;
	return status;
}

static int add_tasks(struct parser *p, const struct layer *l)
{
	const size_t *first = &layers_network(p)->lowering->first_task[l->index];
	struct scanner block = p->in;

	if (first[0] != parser_procedure(p)->ntasks)
		return layers_refuse_change(p);
	if (l->needs_task && first[0] == first[1])
		return diag_error(p->diag, l->at,
				  "this layer needs no task, so its block has no use");
	parser_procedure(p)->within_pages = true;
	for (size_t index = first[0]; index < first[1]; index++) {
		p->in = block;
		if (add_task(p, l, index) < 0 ||
		    parser_spend(p, (size_t)(p->in.at - block.at)) < 0 || parser_failed(p))
			return -1;
	}
	return 0;
}

/* A layer that fails leaves the later ones out of step, so nothing more is read. */
int layer_read_again(struct parser *p)
{
	struct source_network *n = layers_network(p);
	const struct tensor_statement *s;

	p->stopped = parser_failed(p);
	if (p->stopped)
		return -1;
	if (n->next_statement == n->nstatements)
		return layers_refuse_change(p);
	s = &n->statements[n->next_statement++];
	if (s->line != p->in.line || s->len > (size_t)(p->in.end - p->in.at))
		return layers_refuse_change(p);
	p->in.at += s->len;
	if (s->last_line != s->line)
		p->in.line_start = p->in.at - s->last_line_len;
	p->in.line = s->last_line;
	if ((n->lowering || lower_network(p, n) == 0) && layers_name_tensor(p, s->tensor) == 0 &&
	    (!s->tensor->layer || add_tasks(p, s->tensor->layer) == 0))
		return 0;
	p->stopped = true;
	return -1;
}
