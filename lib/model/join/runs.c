/* Whether one walk goes on where another ends. */
#include "model/join/graph.h"

bool find_runs(const struct walk *w, uint32_t outer, struct runs *r)
{
	uint32_t length = walk_length(w) / outer;
	struct walk again;

	if (!walk_select(w, WALK(0, { outer, length }), &r->starts) ||
	    !walk_select(w, WALK(0, { length, 1 }), &r->first))
		return false;
	again = walk_nested(r->starts, &r->first);
	return walks_equal(w, &again);
}

static bool holds(const struct walk *all, uint32_t outer, uint32_t start, const struct walk *part)
{
	struct walk found;

	return walk_select(all,
			   WALK(start, { outer, walk_length(all) / outer },
				{ walk_length(part) / outer, 1 }),
			   &found) &&
	       walks_equal(&found, part);
}

/* Two unrelated slices are a walk too, but they read better as a concatenation. */
static bool is_next_step(const struct excerpt *a, uint64_t distance)
{
	bool is = node_is_constant(a->node);

	for (size_t axis = 0; axis < NAXES; axis++)
		is |= distance == axes_product(a->node->shape, axis + 1, NAXES);
	ARRAY_EACH(const struct walk_digit, d, a->walk.at, a->walk.n)
		is |= distance == (uint64_t)d->count * d->stride;
	return is;
}

static bool keeps_axes(const struct join_node *n, struct walk w)
{
	struct walk whole = walk_whole(n->shape);

	w = walk_merged(w);
	return walk_translate(&w, &whole, &whole, &w);
}

bool continue_walk(const struct joiner *j, const struct excerpt *a, const struct excerpt *b,
		   uint32_t outer, uint32_t shift, struct excerpt *both)
{
	uint64_t length = (uint64_t)shift + walk_length(&b->walk) / outer;
	uint64_t distance = b->walk.start - a->walk.start;
	struct runs runs[2];

	if (!nodes_are_same(a->node, b->node) || b->walk.start < a->walk.start ||
	    length * outer > MAX_TENSOR_ELEMENTS || length < walk_length(&a->walk) / outer ||
	    !find_runs(&a->walk, outer, &runs[0]) || !find_runs(&b->walk, outer, &runs[1]))
		return false;
	for (size_t i = 0; i < 3; i++) {
		struct walk run = runs[i % 2].first, all;
		uint32_t each = walk_length(&run);

		if (i == 2 && shift && shift % each == 0 &&
		    (!distance || is_next_step(a, distance)))
			run = walk_nested(
				WALK(0, { shift / each + 1, (uint32_t)distance / (shift / each) }),
				&run);
		else if (i < 2 && run.n)
			run.at->count = (uint32_t)length / (each / run.at->count);
		all = walk_nested(runs[0].starts, &run);
		if (walk_length(&run) == length && holds(&all, outer, 0, &a->walk) &&
		    holds(&all, outer, shift, &b->walk) &&
		    (!j->keeps_axes || keeps_axes(a->node, all))) {
			*both = *a;
			both->walk = walk_merged(all);
			return true;
		}
	}
	return false;
}
