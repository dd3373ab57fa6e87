/* Makes layers of the nodes that the outputs depend on, in the order of their tasks. */
#include "model/join/network.h"

#include <stdlib.h>

#include "model/element.h"

struct task_claim {
	size_t layer, task;
};

struct join_output {
	struct table moves;
	struct task_claim *claims;
	size_t nclaims, nreaders;
	struct layer **owners; /* the first layer that was made for each task or output */
};

static void claim(struct joiner *j, const struct layer *l, size_t task)
{
	struct join_output *o = j->output;

	if (task >= o->nreaders)
		return;
	if (!o->owners[task])
		o->owners[task] = j->joined->network.layers[l->index];
	if (task < j->proc->ntasks)
		JOIN_PUSH(j, o->claims, o->nclaims, (struct task_claim){ l->index, task });
}

static struct layer *add_layer(struct joiner *j, struct layer layer, struct layer_tensor **operands,
			       size_t n)
{
	struct network *network = &j->joined->network;
	struct layer *l;

	layer.at = loc_file(j->name);
	layer.operands = operands;
	layer.noperands = n;
	if (network->nlayers > j->most_layers) {
		diag_error(j->arena->diag, layer.at,
			   "the tasks' strides would take more than %zu layers", network->nlayers);
		join_need(j, NULL);
	}
	l = join_need(j, network_add_layer(network, &layer, NULL));
	claim(j, l, j->task);
	return l;
}

static uint64_t hash_of(uint64_t hash, const void *data, size_t size)
{
	return hash_bytes(hash, (struct span){ data, size });
}

struct layer_tensor *network_apply(struct joiner *j, struct layer layer,
				   struct layer_tensor **operands, size_t n)
{
	uint64_t key = hash_mix(layer.kind, layer.axes);
	void **entry;

	for (size_t i = 0; i < n; i++)
		key = hash_mix(key, operands[i]->index);
	key = hash_of(hash_of(key, layer.shape, sizeof(layer.shape)), layer.order,
		      sizeof(layer.order));
	key = hash_of(hash_of(key, layer.ranges, sizeof(layer.ranges)), layer.window,
		      sizeof(layer.window));
	entry = join_need(j, table_entry(&j->output->moves, key, j->arena));
	if (!*entry)
		*entry = add_layer(j, layer, operands, n)->result;
	return *entry;
}

static struct layer_tensor *add_tensor(struct joiner *j, struct layer_tensor t,
				       const uint32_t shape[static NAXES])
{
	memcpy(t.shape, shape, sizeof(t.shape));
	return join_need(j, network_add_tensor(&j->joined->network, t));
}

static struct layer_tensor *add_constant(struct joiner *j, const struct excerpt *e,
					 bool may_be_number)
{
	struct layer_tensor t = { .origin = TENSOR_ARRAY,
				  .format = FORMAT_FP16,
				  .array.format = FORMAT_FP16 };
	uint32_t count = walk_length(&e->walk);
	uint16_t *bits;

	if (may_be_number && excerpt_is_uniform(e, &t.number) && isfinite(t.number)) {
		t.origin = TENSOR_NUMBER;
		t.number = as_written(t.number);
		return add_tensor(j, t, SHAPE(1, 1, 1, 1));
	}
	memcpy(t.array.shape, e->shape, sizeof(e->shape));
	if (e->node->origin == TENSOR_ARRAY && !e->node->bytes.len) {
		j->joined->lacks_weights = true;
		return add_tensor(j, t, e->shape);
	}
	t.array.bits = bits = JOIN_NEW(j, count, uint16_t);
	for (uint32_t i = 0; i < count; i++)
		bits[i] =
			(uint16_t)float_to_bits(node_element(e->node, walk_place(&e->walk, i)), 16);
	return add_tensor(j, t, e->shape);
}

static struct layer_tensor *copy_of(struct joiner *j, struct layer_tensor *t)
{
	return add_layer(j, layer_defaults(LAYER_FUNCTION), &t, 1)->result;
}

static void add_node(struct joiner *j, struct join_node *n);

/*
 * The layers that rearrange it belong to the task that copied it, or else to the one that reads it.
 */
static struct layer_tensor *tensor_of(struct joiner *j, const struct excerpt *e, size_t reader,
				      bool may_be_number)
{
	size_t before;
	struct layer_tensor *t;

	if (node_is_constant(e->node))
		return add_constant(j, e, may_be_number);
	add_node(j, e->node);
	before = j->joined->network.nlayers;
	j->task = e->copier != NO_TASK ? e->copier : reader;
	t = e->node->tensor;
	t = rearrange(j, tensor_is_constant(t) ? copy_of(j, t) : t, e->walk, e->shape);
	if (before < j->joined->network.nlayers && !j->output->owners[reader])
		j->output->owners[reader] =
			t->layer ? j->joined->network.layers[t->layer->index] : NULL;
	return t;
}

/* The layer does the broadcasting where it can, but one operand must have each extent. */
static void squeeze_operands(struct join_node *n)
{
	unsigned axes = node_is(n, LAYER_MATMUL) ? 1 << AXIS_N | 1 << AXIS_C : ~0U;
	size_t first = !node_is_constant(n->operands->node);

	excerpt_squeeze(&n->operands[first], axes);
	for (size_t axis = 0; axis < NAXES; axis++)
		if (n->operands[first].shape[axis] != n->shape[axis])
			axes &= ~(1U << axis);
	excerpt_squeeze(&n->operands[!first], axes);
}

static void add_task(struct joiner *j, struct join_node *n, struct layer_tensor **operands)
{
	struct unjoined_task unjoined = { j->proc->first_task + MIN(n->task, j->proc->ntasks - 1),
					  n->layer.obstacle };
	struct joined *joined = j->joined;
	struct layer layer = n->layer;

	n->tensor = operands[n->noperands] = add_tensor(
		j, (struct layer_tensor){ .origin = TENSOR_STORED, .format = n->format }, n->shape);
	layer.obstacle =
		join_need(j, arena_printf(j->arena, "task %zu: %s", unjoined.task, unjoined.why));
	add_layer(j, layer, operands, n->noperands + 1);
	if (!joined->nunjoined || joined->unjoined[joined->nunjoined - 1].task != unjoined.task)
		JOIN_PUSH(j, joined->unjoined, joined->nunjoined, unjoined);
}

static void add_node(struct joiner *j, struct join_node *n)
{
	bool is_binary = kind_is_in(n->layer.kind, KINDS_ELEMENTWISE), has_tensor = false;
	struct layer_tensor **operands;
	struct layer layer = n->layer;

	if (n->tensor || node_is_constant(n))
		return;
	if (is_binary || layer.kind == LAYER_MATMUL)
		squeeze_operands(n);
	if (n->noperands && n->operands->node->function == n) {
		add_node(j, n->operands->node);
		n->tensor = n->operands->node->tensor;
		return;
	}
	operands = JOIN_NEW(j, n->noperands + 1, struct layer_tensor *);
	for (size_t i = 0; i < n->noperands; i++) {
		operands[i] = tensor_of(
			j, &n->operands[i], n->task,
			is_binary && !node_is_constant(n->operands[!i].node) &&
				memcmp(n->operands[!i].shape, n->shape, sizeof(n->shape)) == 0);
		has_tensor |= !tensor_is_constant(operands[i]);
	}
	j->task = n->task;
	if (n->function)
		layer.act = n->function->layer.act;
	j->joined->lacks_weights |=
		(layer.kernel.shape[0] && !layer.kernel.bits) ||
		(layer.act.name && !layer.act.table && strcmp(layer.act.name, "table") == 0);
	if (layer.kind == LAYER_TASK) {
		add_task(j, n, operands);
		return;
	}
	if (!has_tensor && layer.kind != LAYER_FUNCTION)
		*operands = copy_of(j, *operands);
	n->tensor =
		node_is_copy(n) ? *operands : add_layer(j, layer, operands, n->noperands)->result;
	for (size_t i = 0; n->tensor->layer && i < n->noperands; i++)
		if (n->operands[i].copier != NO_TASK && !j->output->owners[n->operands[i].copier])
			claim(j, n->tensor->layer, n->operands[i].copier);
}

static void count_users(struct joiner *j, struct join_root *roots, size_t nroots)
{
	struct join_node **used = JOIN_NEW(j, j->nnodes, struct join_node *);
	size_t n = 0;

	for (size_t i = 0; i < j->nnodes; i++)
		j->nodes[i]->nusers = 0;
	ARRAY_EACH(struct join_root, root, roots, nroots)
		if (!(root->value = excerpt_current(root->value)).node->nusers++)
			used[n++] = root->value.node;
	for (size_t i = 0; i < n; i++)
		ARRAY_EACH(struct excerpt, e, used[i]->operands, used[i]->noperands)
			if (!(*e = excerpt_current(*e)).node->nusers++)
				used[n++] = e->node;
}

/*
 * A function that is done by the task before it, and is its only use, becomes that layer's `act`.
 */
static void attach_function(struct join_node *f)
{
	struct join_node *n =
		node_is(f, LAYER_FUNCTION) && f->layer.act.name ? f->operands->node : NULL;

	if (n && f->nusers && n->nusers == 1 && n->task == f->task &&
	    excerpt_is_whole(f->operands) && n->origin == TENSOR_RESULT &&
	    !kind_is_in(n->layer.kind, KIND_BIT(LAYER_FUNCTION) | KIND_BIT(LAYER_CAST) |
					       KIND_BIT(LAYER_CONCAT) | KIND_BIT(LAYER_TASK)))
		n->function = f;
}

static struct layer_tensor *add_output(struct joiner *j, const struct join_root *root,
				       size_t reader)
{
	struct layer_tensor *t = tensor_of(j, &root->value, reader, false);
	struct layer cast = layer_defaults(LAYER_CAST);

	j->task = root->value.copier != NO_TASK ? root->value.copier : reader;
	cast.format = root->format;
	if (tensor_is_constant(t) || (t->format == cast.format && (!t->layer || t->port)))
		t = copy_of(j, t);
	if (t->format != cast.format)
		t = add_layer(j, cast, &t, 1)->result;
	claim(j, t->layer, reader);
	if (j->task != reader && !j->output->owners[j->task])
		claim(j, t->layer, j->task);
	t->port = root->port;
	t->name = root->port->name;
	return t;
}

static struct join_node *whole_of(struct join_node *n)
{
	while (n->is_replaced)
		n = n->operands->node;
	return n;
}

static int compare_claims(const void *a, const void *b)
{
	const struct task_claim *x = a, *y = b;

	return x->layer != y->layer ? COMPARE(x->layer, y->layer) : COMPARE(x->task, y->task);
}

/* A task that left no layer of its own, as a copy or a step of a softmax, goes with its reader. */
static void list_tasks(struct joiner *j)
{
	struct join_output *o = j->output;
	struct network *network = &j->joined->network;
	size_t *tasks;

	for (size_t i = 0; i < j->nnodes; i++) {
		const struct layer_tensor *t = whole_of(j->nodes[i])->tensor;

		if (j->nodes[i]->is_replaced && t && t->layer)
			claim(j, t->layer, j->nodes[i]->task);
	}
	for (size_t task = j->proc->ntasks; task--;)
		if (!o->owners[task] && j->readers[task] != NO_TASK && o->owners[j->readers[task]])
			claim(j, o->owners[j->readers[task]], task);
	if (o->nclaims)
		qsort(o->claims, o->nclaims, sizeof(*o->claims), compare_claims);
	tasks = JOIN_NEW(j, o->nclaims, size_t);
	ARRAY_EACH(const struct task_claim, c, o->claims, o->nclaims) {
		struct layer *l = network->layers[c->layer];

		if (l->ntasks && c[-1].task == c->task)
			continue;
		l->tasks = l->ntasks++ ? l->tasks : tasks;
		*tasks++ = j->proc->first_task + c->task;
	}
	for (size_t i = 0; i < network->nlayers; i++) {
		struct layer *l = network->layers[i];
		const struct layer *before = l->operands[0]->layer;

		if (!l->ntasks && before && before->ntasks) {
			l->tasks = &before->tasks[before->ntasks - 1];
			l->ntasks = 1;
		}
	}
}

void network_of_graph(struct joiner *j, struct join_root *roots, size_t nroots)
{
	struct joined *joined = j->joined;

	j->output = JOIN_NEW(j, 1, struct join_output);
	j->output->nreaders = j->proc->ntasks + nroots;
	j->output->owners = JOIN_NEW(j, j->output->nreaders, struct layer *);
	count_users(j, roots, nroots);
	j->is_rebuilding = true;
	for (size_t i = 0, n = j->nnodes; i < n; i++)
		if (j->nodes[i]->nusers)
			node_rebuild(j, j->nodes[i]);
	count_users(j, roots, nroots);
	for (size_t i = 0; i < j->nnodes; i++)
		attach_function(j->nodes[i]);
	for (size_t i = 0; i < j->nnodes; i++)
		if (whole_of(j->nodes[i])->nusers)
			add_node(j, whole_of(j->nodes[i]));
	for (size_t i = 0; i < nroots && roots[i].port; i++)
		JOIN_PUSH(j, joined->outputs, joined->noutputs,
			  add_output(j, &roots[i], j->proc->ntasks + i));
	list_tasks(j);
}
