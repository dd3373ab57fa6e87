/* What was read from several writes: the pieces are joined where they can be, and else listed. */
#include "model/join/graph.h"

static uint32_t run_length(const struct excerpt *piece, uint32_t outer)
{
	return walk_length(&piece->walk) / outer;
}

static bool is_list_of(const struct join_node *n, uint32_t outer)
{
	return node_is(n, LAYER_CONCAT) &&
	       axes_product(n->shape, 0, (size_t)__builtin_ctz(n->layer.axes)) == outer;
}

void list_pieces(struct joiner *j, struct excerpt **pieces, size_t *n, struct excerpt e,
		 uint32_t outer)
{
	const struct join_node *list = e.node;
	bool is_list = is_list_of(list, outer) && excerpt_is_whole(&e);

	for (size_t i = 0; i < (is_list ? list->noperands : 1); i++)
		JOIN_PUSH(j, *pieces, *n, is_list ? list->operands[i] : e);
}

/* In pairs, so that a kernel of many parts is not copied once for each. */
static size_t join_pairs(struct joiner *j, struct excerpt *pieces, size_t n, uint32_t outer)
{
	for (size_t before = 0; n != before;) {
		before = n;
		n = 0;
		for (size_t i = 0; i < before; i++, n++) {
			pieces[n] = pieces[i];
			i += i + 1 < before &&
			     join_adjacent(j, pieces[i], pieces[i + 1], outer, &pieces[n]);
		}
	}
	return n;
}

/*
 * The last channels of one item and the first of the next would join, but then with nothing else.
 */
size_t join_neighbours(struct joiner *j, struct excerpt *pieces, size_t n, uint32_t outer)
{
	j->keeps_axes = true;
	n = join_pairs(j, pieces, n, outer);
	j->keeps_axes = false;
	return join_pairs(j, pieces, n, outer);
}

struct concat_frame {
	uint32_t shape[NAXES]; /* of the result, in the order in which it was read */
	uint8_t order[NAXES];  /* the node's axis that each of those is */
	size_t axis;
};

/* Whether the pieces can be seen in the shape and the order of the node that `model` is from. */
static bool find_frame(const struct excerpt *model, const struct excerpt *pieces, size_t n,
		       uint32_t outer, const uint32_t wanted[static NAXES],
		       struct concat_frame *best)
{
	struct concat_frame f;
	struct walk_box box;
	int most = -1;

	if (!walk_as_box(&model->walk, model->node->shape, &box))
		return false;
	memcpy(f.order, box.order, sizeof(f.order));
	for (f.axis = 0; f.axis < NAXES; f.axis++) {
		uint32_t inner, rests = 0;
		int likeness = 0;

		for (size_t i = 0; i < NAXES; i++)
			f.shape[i] = i == f.axis ? 0 : box.shape[box.order[i]];
		inner = axes_product(f.shape, f.axis + 1, NAXES);
		ARRAY_EACH(const struct excerpt, piece, pieces, n) {
			rests |= run_length(piece, outer) % inner;
			f.shape[f.axis] += run_length(piece, outer) / inner;
		}
		for (size_t i = 0; i < NAXES; i++)
			likeness += f.shape[i] == wanted[i];
		if (!rests && axes_product(f.shape, 0, f.axis) == outer && likeness >= most) {
			most = likeness;
			*best = f;
		}
	}
	return most >= 0;
}

/* The shape that the reader sees, with the axis along which the pieces lie cut to the model's. */
static void find_readers_frame(const struct excerpt *model, const struct excerpt *pieces, size_t n,
			       uint32_t outer, const uint32_t wanted[static NAXES],
			       struct concat_frame *f)
{
	struct join_node reader = { 0 };
	struct excerpt whole;
	size_t axis = 0;

	memcpy(reader.shape, wanted, sizeof(reader.shape));

	/* Reductions and products see the rows of a matrix as channels. */
	if (wanted[AXIS_H] == 1 && wanted[AXIS_W] > 1)
		memcpy(reader.shape, SHAPE(wanted[AXIS_N], 1, wanted[AXIS_C], wanted[AXIS_W]),
		       sizeof(reader.shape));
	while (axis < AXIS_W && axes_product(reader.shape, 0, axis + 1) <= outer)
		axis++;
	reader.shape[axis] =
		MAX(run_length(model, outer) / axes_product(reader.shape, axis + 1, NAXES), 1);
	whole = excerpt_whole(&reader);
	find_frame(&whole, pieces, n, outer, reader.shape, f);
}

static struct concat_frame choose_frame(const struct excerpt *pieces, size_t n, uint32_t outer,
					const uint32_t wanted[static NAXES])
{
	struct concat_frame f = { { 1, 1, outer, 0 }, { AXIS_N, AXIS_C, AXIS_H, AXIS_W }, AXIS_W };
	const struct excerpt *model = pieces;

	ARRAY_EACH(const struct excerpt, piece, pieces, n)
		model = excerpt_rank(piece) > excerpt_rank(model) ? piece : model;
	if (node_is_constant(model->node) || !find_frame(model, pieces, n, outer, wanted, &f))
		find_readers_frame(model, pieces, n, outer, wanted, &f);
	return f;
}

static bool lists_same(const struct join_node *list, const struct excerpt *pieces, size_t n,
		       uint32_t outer)
{
	bool same = is_list_of(list, outer) && list->noperands == n;

	for (size_t i = 0; same && i < n; i++)
		same = excerpts_equal(list->operands[i], pieces[i]);
	return same;
}

/* Each task that reads the same pieces gets the same node, in whatever shape it sees them. */
static struct excerpt find_list(struct joiner *j, const struct excerpt *pieces, size_t n,
				size_t axis)
{
	struct layer concat = layer_defaults(LAYER_CONCAT);
	struct excerpt all = *pieces;
	uint32_t outer = axes_product(all.shape, 0, axis);
	uint64_t key = outer;
	void **entry;

	concat.axes = 1U << axis;
	all.shape[axis] = 0;
	ARRAY_EACH(const struct excerpt, piece, pieces, n) {
		all.shape[axis] += piece->shape[axis];
		key = hash_mix(key, node_is_constant(piece->node) ? 0 : (uintptr_t)piece->node);
		key = hash_mix(key, walk_last(&piece->walk));
	}
	entry = join_need(j, table_entry(&j->concats, key, j->arena));
	if (!*entry || !lists_same(*entry, pieces, n, outer))
		*entry = node_of_layer(j, concat, pieces, n, all.shape).node;
	return excerpt_shaped(excerpt_whole(*entry), all.shape);
}

struct excerpt join_list(struct joiner *j, struct excerpt *pieces, size_t n, uint32_t outer,
			 const uint32_t wanted[static NAXES])
{
	struct concat_frame f;
	uint8_t back[NAXES];

	for (size_t i = 0; i < n; i++)
		pieces[i] = excerpt_current(pieces[i]);
	f = choose_frame(pieces, n, outer, wanted);
	for (size_t i = 0; i < NAXES; i++)
		back[f.order[i]] = (uint8_t)i;
	ARRAY_EACH(struct excerpt, piece, pieces, n) {
		f.shape[f.axis] =
			run_length(piece, outer) / axes_product(f.shape, f.axis + 1, NAXES);
		*piece = excerpt_transposed(j, excerpt_shaped(*piece, f.shape), back);
	}
	return excerpt_transposed(j, find_list(j, pieces, n, f.order[f.axis]), f.order);
}

struct excerpt join_concat(struct joiner *j, struct excerpt *given, size_t ngiven, uint32_t outer,
			   const uint32_t wanted[static NAXES])
{
	struct excerpt *pieces = NULL;
	size_t n = 0;

	if ((ngiven = join_neighbours(j, given, ngiven, outer)) <= 1)
		return *given;

	/* A read may be cut in several steps, so a list from an earlier one is taken apart. */
	ARRAY_EACH(const struct excerpt, piece, given, ngiven)
		list_pieces(j, &pieces, &n, *piece, piece->node->task == j->task ? outer : 0);
	n = n > ngiven ? join_neighbours(j, pieces, n, outer) : n;
	return join_list(j, join_need(j, pieces), n, outer, wanted);
}
