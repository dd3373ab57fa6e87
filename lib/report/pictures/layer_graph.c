/* A program's layers as a graph of the same form as that of its tasks, to be drawn in the same way.
 */
#include "model/element.h"
#include "model/join/join.h"
#include "report/pictures/graph.h"
#include "text/dump_layers.h"

/* More layers than these would explain nothing, and make the page slow. */
enum {
	SPARE_LAYERS = 256,
	LAYERS_OF_A_TASK = 4,
	MOST_UNJOINED = 256,
};

struct layer_builder {
	struct arena *arena;
	const struct graph *tasks;
	struct graph *graph;
	struct vertex **end;	   /* where the next one is linked in */
	struct vertex **of_tensor; /* that makes it, by its index in the procedure in hand */
	size_t first_layer;	   /* of that procedure; layers are numbered through all of them */
};

static struct vertex *add_vertex(struct layer_builder *b, enum vertex_kind kind, const char *title,
				 const char *detail)
{
	struct vertex *v = title && detail ? ARENA_NEW(b->arena, struct vertex) : NULL;

	if (v) {
		*v = (struct vertex){
			.kind = kind, .title = title, .detail = detail, .index = NO_TASK
		};
		*b->end = v;
		b->end = &v->next;
	}
	return v;
}

static struct vertex *add_buffer(struct layer_builder *b, const struct layer_tensor *t)
{
	return add_vertex(b, VERTEX_BUFFER, t->name,
			  arena_printf(b->arena, "%s, %s %s",
				       t->port ? role_name(t->port->role) : "stored",
				       element_type(t->format), axes_text(t->shape).text));
}

static struct vertex *maker_of(struct layer_builder *b, const struct layer_tensor *t)
{
	struct vertex **v = &b->of_tensor[t->index];

	if (!*v && !t->layer)
		*v = add_buffer(b, t);
	else if (!*v && (*v = add_vertex(b, VERTEX_ELSEWHERE, t->name, "not among the chosen")))
		(*v)->index = b->first_layer + t->layer->index;
	return *v;
}

/* One that only rearranges is listed with a task that does other work, and takes no time itself. */
static bool add_tasks(const struct layer_builder *b, struct graph_task *row, const struct layer *l)
{
	bool any = false;

	ARRAY_EACH(const size_t, index, l->tasks, l->ntasks) {
		struct graph_task *t = graph_find_task(b->tasks, *index);

		if (!t)
			continue;
		any = true;
		row->engine = row->engine ? row->engine : t->engine;
		row->has_error |= t->has_error;
		row->has_remark |= t->has_remark;
		if (t->nlayers == 1 || l->kind < LAYER_CONCAT || l->kind == LAYER_TASK)
			row->cost.time_us += t->cost.time_us;
	}
	return any || !l->ntasks;
}

static const char *title_of(const struct layer *l, struct arena *a)
{
	struct out text = { 0 };

	if (l->kind == LAYER_TASK)
		return "unjoined task";
	dump_layer_outline(&text, l);
	out_char(&text, '\0');
	return (const char *)arena_take(a, &text).data;
}

static const char *detail_of(const struct layer *l, const struct layer_tensor *result,
			     struct arena *a)
{
	if (!l->ntasks)
		return arena_printf(a, "%s", axes_text(result->shape).text);
	if (l->ntasks == 1)
		return arena_printf(a, "%s by task %zu", axes_text(result->shape).text,
				    l->tasks[0]);
	return arena_printf(a, "%s by task %zu and %zu more", axes_text(result->shape).text,
			    l->tasks[0], l->ntasks - 1);
}

/* The last operand of a task that is no layer is what it writes. */
static int add_layer(struct layer_builder *b, const struct layer *l)
{
	size_t nread = l->noperands - !l->result;
	const struct layer_tensor *result = l->result ? l->result : l->operands[nread];
	struct graph_task *row = ARENA_NEW(b->arena, struct graph_task);
	struct vertex *v;

	if (!row || !add_tasks(b, row, l))
		return row ? 0 : -1;
	for (size_t i = 0; i < nread; i++) {
		struct graph_link link = { .kind = LINK_MEMORY };

		if (!tensor_is_constant(l->operands[i]) &&
		    (!(link.other = maker_of(b, l->operands[i])) ||
		     ARENA_APPEND(b->arena, row->inputs, row->ninputs, link) < 0))
			return -1;
	}
	v = add_vertex(b, VERTEX_TASK, title_of(l, b->arena), detail_of(l, result, b->arena));
	if (!v)
		return -1;
	v->task = row;
	v->index = row->index = b->first_layer + l->index;
	row->position = b->graph->ntasks;
	row->layer = l;
	b->of_tensor[result->index] = v;
	if (result->port && result->port->role == ROLE_OUTPUT &&
	    (row->output.other = add_buffer(b, result)))
		row->output.other->last_writer = v;
	return ARENA_APPEND(b->arena, b->graph->tasks, b->graph->ntasks, row);
}

static int add_network(struct layer_builder *b, const struct network *n)
{
	if (!(b->of_tensor = arena_alloc(b->arena, n->ntensors + 1, ELEMENT_SIZE(b->of_tensor))))
		return -1;
	ARRAY_EACH(struct layer *const, l, n->layers, n->nlayers) {
		ARRAY_EACH(const size_t, index, (*l)->tasks, (*l)->ntasks) {
			struct graph_task *t = graph_find_task(b->tasks, *index);

			if (t)
				t->nlayers++;
		}
	}
	for (size_t i = 0; i < n->nlayers; i++)
		if (add_layer(b, n->layers[i]) < 0)
			return -1;
	b->first_layer += n->nlayers;
	return 0;
}

static int add_procedures(struct layer_builder *b, const struct program *p)
{
	b->end = &b->graph->first;
	ARRAY_EACH(const struct procedure, proc, p->procedures, p->nprocedures) {
		const struct joined *joined = join_procedure_within(
			p, proc, SPARE_LAYERS + LAYERS_OF_A_TASK * proc->ntasks, MOST_UNJOINED,
			b->arena);

		if (p->nprocedures > 1)
			add_vertex(b, VERTEX_PROCEDURE, proc->name ? proc->name : "", "procedure");
		if (!joined || add_network(b, &joined->network) < 0)
			return -1;
	}
	graph_number_rows(b->graph);
	return b->arena->diag->no_memory ? -1 : 0;
}

/* The tasks are worth showing without their layers, so what stops the joining is no error here. */
struct graph *graph_of_layers(const struct program *p, const struct graph *tasks,
			      const char **why_none, struct arena *a)
{
	struct diag quiet = { 0 };
	struct arena own = { .diag = &quiet };
	struct layer_builder b = { .arena = &own,
				   .tasks = tasks,
				   .graph = ARENA_NEW(a, struct graph) };

	if (!b.graph || !tasks->ntasks || p->damaged)
		return b.graph;
	if (add_procedures(&b, p) == 0) {
		arena_adopt(a, &own);
	} else {
		*b.graph = (struct graph){ 0 };
		*why_none = arena_printf(a, "%s", quiet.last ? quiet.last->text : "out of memory");
		arena_release(&own);
	}
	diag_release(&quiet);
	return b.graph;
}
