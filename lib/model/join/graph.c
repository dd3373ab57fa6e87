/* Nodes, and excerpts of them. */
#include "model/join/graph.h"

#include "model/element.h"

enum {
	FIRST_VISITS =
		1 << 22, /* that searches may make; this keeps the work linear in the nodes */
	VISITS_OF_A_NODE = 64,
};

void *join_need(struct joiner *j, void *p)
{
	if (!p)
		longjmp(j->failure, 1);
	return p;
}

void join_limit(struct joiner *j, const uint32_t shape[static NAXES])
{
	if (axes_count(shape) <= MAX_TENSOR_ELEMENTS)
		return;
	diag_error(j->arena->diag, loc_file(j->name),
		   "the layers would need a tensor of %s, and one has at most %d elements",
		   axes_text(shape).text, MAX_TENSOR_ELEMENTS);
	join_need(j, NULL);
}

void join_refuse(struct joiner *j, const char *fmt, ...)
{
	struct out text = { 0 };
	va_list args;

	if (j->obstacle)
		return;
	va_start(args, fmt);
	out_vprintf(&text, fmt, args);
	va_end(args);
	j->obstacle = arena_string(j->arena, out_span(&text));
	out_release(&text);
	if (!j->obstacle)
		longjmp(j->failure, 1);
}

struct excerpt node_add(struct joiner *j, struct join_node node, const uint32_t shape[static NAXES])
{
	struct join_node *n = JOIN_NEW(j, 1, struct join_node);

	*n = node;
	n->task = j->task;
	memcpy(n->shape, shape, sizeof(n->shape));
	JOIN_PUSH(j, j->nodes, j->nnodes, n);
	return excerpt_whole(n);
}

struct excerpt node_of_layer(struct joiner *j, struct layer layer, const struct excerpt *operands,
			     size_t noperands, const uint32_t shape[static NAXES])
{
	struct join_node node = { TENSOR_RESULT, layer.format, .layer = layer,
				  .operands = JOIN_NEW(j, noperands, struct excerpt),
				  .noperands = noperands };

	for (size_t i = 0; i < noperands; i++)
		node.operands[i] = operands[i];
	return node_add(j, node, shape);
}

struct excerpt node_of_number(struct joiner *j, double number, const uint32_t shape[static NAXES])
{
	struct excerpt e =
		node_add(j, (struct join_node){ TENSOR_NUMBER, FORMAT_FP16, .number = number },
			 SHAPE(1, 1, 1, 1));

	e.walk = WALK(0, { axes_product(shape, 0, NAXES), 0 });
	return excerpt_shaped(e, shape);
}

struct excerpt node_of_array(struct joiner *j, struct layer_array array)
{
	size_t count = array.bits ? axes_count(array.shape) : 0, size = format_size(array.format);
	uint8_t *bytes = arena_alloc(j->arena, count, size);

	join_need(j, bytes);
	for (size_t i = 0; i < count; i++)
		element_store(array.format, bytes + i * size, array.bits[i]);
	return node_add(
		j,
		(struct join_node){ TENSOR_ARRAY, array.format, .bytes = { bytes, count * size } },
		array.shape);
}

void node_replace(struct joiner *j, struct join_node *n, struct excerpt e)
{
	n->layer = layer_defaults(LAYER_FUNCTION);
	n->operands = JOIN_NEW(j, 1, struct excerpt);
	n->noperands = 1;
	*n->operands = excerpt_shaped(e, n->shape);
	n->is_replaced = true;
}

bool node_may_need(struct joiner *j, struct join_node *n, const struct join_node *a,
		   const struct join_node *b)
{
	n->search = ++j->nsearches;
	for (n->next_pending = NULL; n; n = n->next_pending) {
		if (n == a || n == b || j->nvisits > FIRST_VISITS + VISITS_OF_A_NODE * j->nnodes)
			return true;
		j->nvisits += n->noperands;
		ARRAY_EACH(const struct excerpt, e, n->operands, n->noperands) {
			if (e->node->search == j->nsearches)
				continue;
			e->node->search = j->nsearches;
			e->node->next_pending = n->next_pending;
			n->next_pending = e->node;
		}
	}
	return false;
}

double as_written(double number)
{
	uint32_t bits = float_to_bits(number, 16);
	char text[NUMBER_MAX];

	if (fabs(number) >= 0x1p-14 && float_from_bits(bits, 16) == number)
		parse_element(span_of_string(element_text(text, FORMAT_FP16, bits)), FORMAT_FP16,
			      &number);
	return number;
}

double node_element(const struct join_node *n, uint64_t index)
{
	if (n->origin == TENSOR_NUMBER)
		return n->number;
	return element_value(
		n->format, element_load(n->format, n->bytes.data + index * format_size(n->format)));
}

struct excerpt excerpt_whole(struct join_node *node)
{
	return excerpt_shaped((struct excerpt){ node, walk_whole(node->shape), .copier = NO_TASK },
			      node->shape);
}

struct excerpt excerpt_shaped(struct excerpt e, const uint32_t shape[static NAXES])
{
	memcpy(e.shape, shape, sizeof(e.shape));
	return e;
}

/* The operand of a concatenation that has all the elements, and their indices there; or NULL. */
static const struct excerpt *find_part(const struct excerpt *e, struct walk *indices)
{
	const struct join_node *n = e->node;
	size_t axis = (size_t)__builtin_ctz(n->layer.axes);
	uint32_t at =
		(uint32_t)e->walk.start / axes_product(n->shape, axis + 1, NAXES) % n->shape[axis];
	const struct excerpt *part = n->operands;
	struct walk from, to, w = walk_merged(e->walk);
	uint32_t start = 0;

	while (start + part->shape[axis] <= at)
		start += part++->shape[axis];
	from = walk_merged(walk_along(n->shape, axis, start, part->shape[axis]));
	to = walk_dense(from);
	return walk_translate(&w, &from, &to, indices) ? part : NULL;
}

struct excerpt excerpt_current(struct excerpt e)
{
	for (;;) {
		struct walk indices = e.walk;
		const struct excerpt *part = node_is_copy(e.node) ? e.node->operands
					     : node_is(e.node, LAYER_CONCAT)
						     ? find_part(&e, &indices)
						     : NULL;

		if (!part || !walk_select(&part->walk, indices, &e.walk))
			return e;
		e.node = part->node;
	}
}

/* An extent for each digit, of which the outermost may have to share one. */
static struct excerpt shaped_by_digits(struct excerpt e, const struct walk *w)
{
	e = excerpt_shaped(e, SHAPE(1, 1, 1, 1));
	for (size_t i = 0; i < w->n; i++)
		e.shape[i + NAXES >= w->n ? i + NAXES - w->n : 0] *= w->at[i].count;
	return e;
}

static struct excerpt find_copy(struct joiner *j, struct excerpt e)
{
	uint64_t key =
		hash_mix(hash_mix((uintptr_t)e.node, walk_last(&e.walk)), walk_place(&e.walk, 1));
	void **entry = join_need(j, table_entry(&j->copies, key, j->arena));

	if (!*entry || !excerpts_equal(*((struct join_node *)*entry)->operands, e))
		*entry = node_of_layer(j, layer_defaults(LAYER_FUNCTION), &e, 1, e.shape).node;
	return excerpt_whole(*entry);
}

/* A walk through a walk is not always a walk. A copy then comes between the two. */
struct excerpt excerpt_select(struct joiner *j, struct excerpt e, struct walk indices)
{
	e = excerpt_current(e);
	if (!walk_select(&e.walk, indices, &e.walk)) {
		e = find_copy(j, shaped_by_digits(e, &e.walk));
		e.walk = indices;
	}
	return shaped_by_digits(e, &indices);
}

struct excerpt excerpt_transposed(struct joiner *j, struct excerpt e,
				  const uint8_t order[static NAXES])
{
	const uint32_t *s = e.shape;

	return excerpt_shaped(excerpt_select(j, e, walk_transposed(s, order)),
			      SHAPE(s[order[0]], s[order[1]], s[order[2]], s[order[3]]));
}

struct excerpt excerpt_along(struct joiner *j, struct excerpt e, size_t axis, uint32_t start,
			     uint32_t count)
{
	struct excerpt part = excerpt_select(j, e, walk_along(e.shape, axis, start, count));

	e.shape[axis] = count;
	return excerpt_shaped(part, e.shape);
}

bool excerpts_equal(struct excerpt a, struct excerpt b)
{
	a = excerpt_current(a);
	b = excerpt_current(b);
	return nodes_are_same(a.node, b.node) && walks_equal(&a.walk, &b.walk);
}

bool excerpt_is_whole(const struct excerpt *e)
{
	struct walk whole = walk_whole(e->node->shape);

	return walks_equal(&e->walk, &whole);
}

bool excerpt_is_node(const struct excerpt *e)
{
	return excerpt_is_whole(e) && shapes_equal(e->shape, e->node->shape);
}

bool excerpt_is_uniform(const struct excerpt *e, double *value)
{
	struct walk distinct = walk_sorted(e->walk);

	if (e->node->origin != TENSOR_NUMBER && !e->node->bytes.len)
		return false;
	*value = node_element(e->node, distinct.start);
	for (uint32_t i = 1, n = walk_length(&distinct); i < n; i++)
		if (node_element(e->node, walk_place(&distinct, i)) != *value)
			return false;
	return true;
}

uint32_t excerpt_batch(struct excerpt e, uint32_t count)
{
	const uint32_t *shape = (e = excerpt_current(e)).node->shape;
	struct walk w, whole = walk_whole(shape);

	if (!walk_select(&e.walk, WALK(0, { count, walk_length(&e.walk) / count }), &w) ||
	    !walk_translate(&w, &whole, &whole, &w) || !w.n)
		return 1;
	if (w.n > 1 && w.at[0].stride < w.at[1].stride)
		return w.at->count;
	return w.at->stride && axis_of_stride(shape, w.at->stride) == AXIS_N ? w.at->count : 1;
}

uint64_t excerpt_rank(const struct excerpt *e)
{
	struct walk distinct = walk_sorted(e->walk);

	if (node_is_constant(e->node))
		return 0;
	return 4 * (uint64_t)walk_length(&distinct) + UINT64_C(2) * walk_rises(&e->walk) +
	       excerpt_is_whole(e);
}
