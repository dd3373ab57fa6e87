#include "report/pictures/graph.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/table.h"
#include "model/summary.h"
#include "report/pictures/markup.h"

struct builder {
	struct arena *arena;
	struct graph *graph;
	struct flow *flow;
	const struct chip *chip;
	struct vertex **end;	 /* where the next one is linked in */
	struct vertex **of_task; /* by index */
	struct table tables;	 /* by a hash of their bytes */

	/* Of the procedure in hand: by slot + 1, so that NO_SLOT has one too. */
	struct vertex *read[MAX_SLOTS + 1], *written[MAX_SLOTS + 1];
};

static struct vertex *vertex_new(struct builder *b, enum vertex_kind kind, const char *title,
				 const char *detail)
{
	struct vertex *v = title && detail ? ARENA_NEW(b->arena, struct vertex) : NULL;

	if (v)
		*v = (struct vertex){
			.kind = kind, .title = title, .detail = detail, .index = NO_TASK
		};
	return v;
}

static struct vertex *append(struct builder *b, struct vertex *v)
{
	if (v) {
		*b->end = v;
		b->end = &v->next;
	}
	return v;
}

static const char *keep(struct builder *b, const char *text)
{
	return arena_string(b->arena, span_of_string(text));
}

static const char *buffer_detail(struct builder *b, const struct buffer *buffer)
{
	const char *role = role_name(buffer->role), *type = element_name(buffer->tensor.element);
	const uint64_t *shape = buffer->tensor.shape;

	if (buffer->has_tensor)
		return arena_printf(
			b->arena, "%s, %s [%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", role,
			type ? type : "unknown type", shape[0], shape[1], shape[2], shape[3]);
	if (buffer->inferred)
		return arena_printf(b->arena, "%s, judging by its use", role);
	return arena_printf(b->arena, "%s, %s", role, amount_of_bytes((double)buffer->size).text);
}

static struct vertex *buffer_vertex(struct builder *b, const struct procedure *proc, int slot)
{
	const struct buffer *buffer = slot == NO_SLOT ? NULL : procedure_buffer(proc, slot);
	struct vertex *v;

	if (slot == NO_SLOT)
		return vertex_new(b, VERTEX_BUFFER, "?", "no slot is named");
	if (!buffer)
		return vertex_new(b, VERTEX_BUFFER, arena_printf(b->arena, "slot%d", slot),
				  "no buffer is bound");
	v = vertex_new(b, VERTEX_BUFFER, buffer->name, buffer_detail(b, buffer));
	if (v)
		v->role = buffer->role;
	return v;
}

static size_t slot_index(int slot)
{
	return slot_mask(slot) ? (size_t)slot + 1 : 0;
}

static struct vertex *writer_vertex(struct builder *b, size_t task)
{
	if (!b->of_task[task])
		b->of_task[task] = append(b, vertex_new(b, VERTEX_ELSEWHERE,
							arena_printf(b->arena, "task %zu", task),
							"not among the chosen"));
	if (b->of_task[task])
		b->of_task[task]->index = task;
	return b->of_task[task];
}

static struct vertex *origin(struct builder *b, const struct operation *op, const struct operand *o)
{
	struct vertex **known;

	if (o->producer != NO_TASK)
		return writer_vertex(b, o->producer);
	if (!summary_is_in_memory(op, o))
		return append(b, vertex_new(b, VERTEX_ELSEWHERE, summary_place(op, o),
					    o->producer_forgotten ? "written too far back to tell"
								  : "no writer is known"));
	known = &b->read[slot_index(o->slot)];
	if (!*known)
		*known = append(b, buffer_vertex(b, op->proc, o->slot));
	return *known;
}

static enum role role_of(const struct procedure *proc, int slot)
{
	const struct buffer *buffer = slot == NO_SLOT ? NULL : procedure_buffer(proc, slot);

	return buffer ? buffer->role : ROLE_OTHER;
}

static struct graph_link link_of(struct builder *b, const struct operation *op,
				 const struct operand *o)
{
	char text[SUMMARY_SIZE];

	return (struct graph_link){
		.kind = summary_is_in_memory(op, o) ? LINK_MEMORY
			: o->route == ROUTE_CHAINED ? LINK_CHAIN
						    : LINK_L2,
		.place = keep(b, summary_operand(op, o, true, text)),
		.role = summary_is_in_memory(op, o) ? role_of(op->proc, o->slot) : ROLE_OTHER,
		.shape = shape_count(o->shape) ? keep(b, summary_shape(o, text)) : "",
	};
}

static void add_link(struct builder *b, struct graph_task *t, struct graph_link link,
		     struct vertex *from)
{
	struct graph_link *added = from ? ARENA_PUSH(b->arena, t->inputs, t->ninputs) : NULL;

	if (!added)
		return;
	*added = link;
	added->other = from;
	if (from->task && link.kind == LINK_MEMORY)
		from->task->result_fetched = true;
}

/* One link from each task that wrote some of it, as in a concatenation. Returns the first. */
static struct vertex *add_links(struct builder *b, struct graph_task *t, const struct operation *op,
				const struct operand *o, struct graph_link link)
{
	struct vertex *first = origin(b, op, o);

	add_link(b, t, link, first);
	for (size_t i = 0; i < o->nwriters; i++) {
		struct vertex *from = writer_vertex(b, o->writers[i]);
		struct graph_link part = from && from->task && from->task->output.kind == link.kind
						 ? from->task->output
						 : link;

		part.part = true;
		if (from != first)
			add_link(b, t, part, from);
	}
	return first;
}

static void add_source(struct builder *b, struct graph_task *t, const struct operation *op,
		       const struct operand *o, struct l2_use *use)
{
	struct graph_link link = link_of(b, op, o);
	struct vertex *from = add_links(b, t, op, o, link);

	*use = (struct l2_use){ o->l2.base, cost_l2_end(o),
				from && link.kind == LINK_L2 ? from->task : NULL };
}

static void add_lane(struct builder *b, struct graph_task *t, const struct operation *op,
		     const struct lane *lane)
{
	struct operand o = { .route = ROUTE_STAGED, .slot = lane->slot, .producer = NO_TASK };
	struct graph_link link = { .kind = LINK_KERNEL, .role = role_of(op->proc, lane->slot) };

	if (lane->enabled)
		add_link(b, t, link, origin(b, op, &o));
}

static void add_inputs(struct builder *b, struct graph_task *t, const struct operation *op)
{
	const struct lane *first = &op->ne.lanes[0];
	bool has_kernel = operation_has_weights(op) && first->enabled;
	struct operand kernel;

	for (size_t i = 0; i < ARRAY_LEN(op->sources) && op->sources[i].used; i++)
		add_source(b, t, op, &op->sources[i], &t->l2[i]);
	if (summary_kernel_operand(op, &kernel))
		add_links(b, t, op, &kernel, link_of(b, op, &kernel));
	else if (has_kernel)
		add_lane(b, t, op, first);
	if (operation_has_table(op) && !(has_kernel && first->slot == op->ne.table.slot))
		add_lane(b, t, op, &op->ne.table);
}

static void add_table(struct builder *b, struct graph_task *t, const struct operation *op)
{
	const struct table_match *match = op->table_match;
	struct span bytes = lane_bytes(op->proc, &op->ne.table);
	uint32_t scale = match && match->includes_scale ? float_to_bits(op->ne.scale, 32) : 0;
	void **entry = table_entry(&b->tables, match ? hash_bytes(scale, bytes) : 0, b->arena);
	struct graph_table *table = entry ? *entry : NULL, **listed;
	struct graph_task **user;

	if (entry && !table && (table = *entry = ARENA_NEW(b->arena, struct graph_table))) {
		table->match = match;
		table->scale = op->ne.scale;
		table_read(&table->table, bytes);
		if ((listed = ARENA_PUSH(b->arena, b->graph->tables, b->graph->ntables)))
			*listed = table;
	}
	if (table && (user = ARENA_PUSH(b->arena, table->users, table->nusers)))
		*user = t;
}

static int add_task(struct builder *b, size_t index)
{
	const struct operation *op = flow_explain(b->flow, index);
	struct graph_task *t = ARENA_NEW(b->arena, struct graph_task);
	char text[SUMMARY_SIZE];
	struct vertex *v = vertex_new(b, VERTEX_TASK, keep(b, summary_operation(op, text)), "");

	if (!t || !v)
		return -1;
	*t = (struct graph_task){
		.index = index,
		.position = b->graph->ntasks,
		.proc = op->proc,
		.title = v->title,
		.engine = !op->kind		? ENGINE_UNKNOWN
			  : op->kind == KIND_NE ? ENGINE_CORES
						: ENGINE_PLANAR,
		.output = link_of(b, op, &op->result),
		.result_slot = op->result.slot,
		.result_stored = summary_is_in_memory(op, &op->result),
		.l2[L2_OPERANDS - 1] = { op->result.l2.base, cost_l2_end(&op->result), NULL },
	};
	add_inputs(b, t, op);
	if (operation_has_table(op))
		add_table(b, t, op);
	t->cost = cost_of_task(b->flow, index, b->chip); /* last, since it moves the flow on */
	cost_add(&b->graph->total, &t->cost);
	v->index = index;
	v->task = b->graph->tasks[b->graph->ntasks++] = t;
	b->of_task[index] = append(b, v);
	return b->arena->diag->no_memory ? -1 : 0;
}

/* A result on its way to a later task is a link. Any other in memory ends in a buffer's vertex. */
static void link_output(struct builder *b, struct vertex *v)
{
	struct graph_task *t = v->task;
	const struct buffer *buffer = procedure_buffer(t->proc, t->result_slot);
	struct vertex **written = &b->written[slot_index(t->result_slot)];

	if (!t->result_stored || (t->result_fetched && !(buffer && buffer->role == ROLE_OUTPUT)))
		return;
	if (!*written && !(*written = buffer_vertex(b, t->proc, t->result_slot)))
		return;
	t->output.other = *written;
	(*written)->last_writer = v;
}

static void add_outputs(struct builder *b, struct vertex *first)
{
	for (struct vertex *v = first; v; v = v->next)
		if (v->task)
			link_output(b, v);
	for (size_t i = 0; i < ARRAY_LEN(b->written); i++) {
		struct vertex *v = b->written[i];

		if (!v)
			continue;
		v->next = v->last_writer->next;
		v->last_writer->next = v;
		if (!v->next)
			b->end = &v->next;
	}
}

static int add_procedure(struct builder *b, const struct program *p, const struct procedure *proc,
			 const struct listing_options *options)
{
	struct vertex **start = b->end;

	memset(b->read, 0, sizeof(b->read));
	memset(b->written, 0, sizeof(b->written));
	for (size_t i = proc->first_task; i < proc->first_task + proc->ntasks; i++) {
		if (!listing_wants(options, p, i))
			continue;
		if (!*start && p->nprocedures > 1)
			append(b, vertex_new(b, VERTEX_PROCEDURE, proc->name ? proc->name : "",
					     "procedure"));
		if (add_task(b, i) < 0)
			return -1;
	}
	add_outputs(b, *start);
	return 0;
}

void graph_number_rows(struct graph *g)
{
	for (struct vertex *v = g->first; v; v = v->next) {
		v->row = v->last_reader = g->nvertices++;
		for (size_t i = 0; v->task && i < v->task->ninputs; i++)
			v->task->inputs[i].other->last_reader = v->row;
	}
}

static int compare_index(const void *index, const void *task)
{
	return COMPARE(*(const size_t *)index, (*(struct graph_task *const *)task)->index);
}

struct graph_task *graph_find_task(const struct graph *g, size_t index)
{
	struct graph_task **found = g->ntasks ? bsearch(&index, g->tasks, g->ntasks,
							ELEMENT_SIZE(g->tasks), compare_index)
					      : NULL;

	return found ? *found : NULL;
}

struct graph *graph_new(const struct program *p, const struct listing_options *options,
			const struct chip *chip, struct arena *a)
{
	struct builder b = { .arena = a, .graph = ARENA_NEW(a, struct graph), .chip = chip };

	if (!b.graph || !program_is_decoded(p) || !p->ntasks)
		return b.graph;
	b.end = &b.graph->first;
	b.flow = flow_new(p, a);
	b.of_task = arena_alloc(a, p->ntasks, ELEMENT_SIZE(b.of_task));
	b.graph->tasks = arena_alloc(a, p->ntasks, ELEMENT_SIZE(b.graph->tasks));
	if (!b.flow || !b.of_task || !b.graph->tasks)
		return NULL;
	for (size_t i = 0; i < p->nprocedures; i++)
		if (add_procedure(&b, p, &p->procedures[i], options) < 0)
			return NULL;
	if (a->diag->no_memory)
		return NULL;
	graph_number_rows(b.graph);
	return b.graph;
}
