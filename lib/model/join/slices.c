/*
 * A kernel that outgrows the cores is cut into tasks by channel, the highest first. These are
 * joined at once, since no later task need read across the cuts, as with the queries, keys and
 * values that one convolution makes.
 */
#include "model/join/graph.h"

static const struct view *view_of(const struct operand *o)
{
	return operand_is_in_memory(o) ? &o->memory : &o->l2;
}

static bool are_in_one_place(const struct operand *a, const struct operand *b)
{
	return operand_is_in_memory(a) ? operand_is_in_memory(b) && a->slot == b->slot
				       : !operand_is_in_memory(b);
}

/* Where the task's channels are in its result. */
static enum dimension cut_dimension(const struct operand *o)
{
	return o->transposed ? DIM_WIDTH : DIM_CHANNEL;
}

static bool lies_just_below(const struct joiner *j, const struct operand *low,
			    const struct operand *high)
{
	const struct view *a = view_of(low), *b = view_of(high);
	enum dimension cut = cut_dimension(low);
	uint64_t stride =
		low->transposed ? format_size(low->format) : MAX(a->strides[cut], b->strides[cut]);
	uint64_t distance = b->base - a->base;

	for (size_t dim = 0; dim < NDIMS; dim++)
		if (dim != cut && low->shape[dim] != high->shape[dim])
			return false;
	if (!operand_is_in_memory(low))
		distance %= l2_size(j->gen);
	return are_in_one_place(low, high) && low->transposed == high->transposed &&
	       distance * MAX(a->interleave, 1) == low->shape[cut] * stride;
}

void slices_end_before(struct joiner *j, struct channel_slices *s, const struct operation *op)
{
	uint32_t outer = 1;

	if (!s->n ||
	    (op && operation_has_weights(op) && are_in_one_place(op->sources, &s->source) &&
	     view_of(op->sources)->base == view_of(&s->source)->base &&
	     lies_just_below(j, &op->result, &s->result)))
		return;
	for (size_t dim = 0; dim < cut_dimension(&s->result); dim++)
		outer *= s->result.shape[dim];
	for (size_t low = 0, high = s->n - 1; low < high; low++, high--) {
		struct excerpt e = s->results[low];

		s->results[low] = s->results[high];
		s->results[high] = e;
	}
	join_neighbours(j, s->results, s->n, outer);
	*s = (struct channel_slices){ 0 };
}

void slices_add(struct joiner *j, struct channel_slices *s, const struct operation *op,
		struct excerpt result)
{
	if (!operation_has_weights(op))
		return;
	s->source = *op->sources;
	s->result = op->result;
	JOIN_PUSH(j, s->results, s->n, result);
}
