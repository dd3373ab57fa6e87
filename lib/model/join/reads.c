/*
 * A read is cut into boxes that each come from one write, so the work goes by tasks and not by
 * rows.
 */
#include "model/join/memory.h"

#include <stdlib.h>

enum {
	MAX_NESTING = 64,
};

struct memory_read {
	struct joiner *j;
	int slot;
	enum format format;
	const uint32_t *shape;
	uint64_t *unwritten;
};

/* The steps of one digit of a box, from the first that a write touches to just past the last. */
struct touched_steps {
	uint32_t start, end;
	const struct memory_write *write;
};

static const char *place_name(const struct memory_read *r)
{
	return r->slot == IN_L2 ? "L2" : procedure_buffer(r->j->proc, r->slot)->name;
}

static struct excerpt zeros(struct joiner *j, const struct walk *box)
{
	return node_of_number(j, 0, SHAPE(1, 1, 1, walk_length(box)));
}

static struct excerpt read_gap(const struct memory_read *r, const struct walk *box)
{
	struct layer gap = layer_defaults(LAYER_TASK);
	uint64_t at = address_of(box->start);

	if (r->unwritten) {
		*r->unwritten += walk_length(box);
		return zeros(r->j, box);
	}
	gap.obstacle = join_need(
		r->j,
		arena_printf(r->j->arena, "it reads byte 0x%" PRIx64 " of %s, where no tensor lies",
			     r->slot == IN_L2 ? at % l2_size(r->j->gen) : at, place_name(r)));
	return node_of_layer(r->j, gap, NULL, 0, SHAPE(1, 1, 1, walk_length(box)));
}

/* `bytes` are offsets in the buffer. */
static struct excerpt read_constants(const struct memory_read *r, struct walk bytes)
{
	void **node = join_need(r->j, table_entry(&r->j->constants,
						  hash_mix((uint64_t)r->slot << 8, r->format),
						  r->j->arena));
	struct span file = procedure_buffer(r->j->proc, r->slot)->bytes;
	unsigned size = format_size(r->format);

	if (!*node)
		*node = node_add(r->j, (struct join_node){ TENSOR_ARRAY, r->format, .bytes = file },
				 SHAPE(1, 1, 1, MAX_TENSOR_ELEMENTS))
				.node;
	if (bytes.start % size)
		join_refuse(r->j, "it reads constants from an odd address");
	bytes.start /= size;
	for (size_t i = 0; i < bytes.n; i++)
		bytes.at[i].stride /= size;
	return excerpt_select(r->j, excerpt_whole(*node), bytes);
}

static struct excerpt read_write(const struct memory_read *r, const struct memory_write *w,
				 const struct walk *indices)
{
	struct joiner *j = r->j;

	if (w->task != NO_TASK)
		j->readers[w->task] = MIN(j->readers[w->task], j->task);
	if (!w->format)
		return read_constants(r, *indices);
	if (r->unwritten && w->task == NO_TASK && !w->value.node->is_read)
		return read_gap(r, indices);
	w->value.node->is_read = true;
	return excerpt_select(j, w->value, *indices);
}

/* Splits the digits that run across rows or planes of the write, so that it can be cut there. */
static struct walk divide_like(struct walk box, const struct walk *write)
{
	struct walk parts = { .start = box.start };

	ARRAY_EACH(struct walk_digit, d, box.at, box.n) {
		ARRAY_EACH(const struct walk_digit, w, write->at, write->n) {
			uint32_t inner =
				d->stride && w->stride % d->stride == 0 ? w->stride / d->stride : 0;

			if (inner && d->count % inner == 0) {
				walk_push(&parts, d->count / inner, w->stride);
				d->count = inner;
			}
		}
		walk_push(&parts, d->count, d->stride);
	}
	return parts;
}

static struct walk steps_of(struct walk box, size_t digit, uint32_t start, uint32_t end)
{
	box.at[digit].count = end - start;
	return walk_of(box.start + (uint64_t)start * box.at[digit].stride, box.at, box.n);
}

/* The write must touch the box. */
static struct touched_steps find_steps(const struct memory_read *r, const struct memory_write *w,
				       const struct walk *box, size_t digit)
{
	uint32_t count = box->at[digit].count, spared[2] = { 0, 0 };

	for (size_t side = 0; side < 2; side++) {
		for (uint32_t too_many = count, n = 1; spared[side] + 1 < too_many;
		     n = (spared[side] + too_many) / 2) {
			struct walk end =
				steps_of(*box, digit, side ? count - n : 0, side ? count : n);

			*(memory_touches(r->j, w, &end, r->format) ? &too_many : &spared[side]) = n;
		}
	}
	return (struct touched_steps){ spared[0], count - spared[1], w };
}

/*
 * The outermost digit along which the write ends. If it reaches all sides and still lacks some of
 * the box, the innermost digit that leaves it is taken step by step.
 */
static size_t choose_digit(const struct memory_read *r, const struct memory_write *w,
			   const struct walk *box, bool *singly)
{
	struct walk inner, indices;
	size_t digit;

	for (digit = 0; digit < box->n; digit++) {
		struct touched_steps steps = find_steps(r, w, box, digit);

		if (steps.start || steps.end < box->at[digit].count)
			return digit;
	}
	*singly = true;
	do {
		digit--;
		inner = walk_of(box->start, box->at + digit, box->n - digit);
	} while (digit &&
		 (!box->at[digit].stride || memory_locate(w, &inner, r->format, &indices)));
	return digit;
}

static int compare_steps(const void *a, const void *b)
{
	return COMPARE(((const struct touched_steps *)a)->start,
		       ((const struct touched_steps *)b)->start);
}

static struct excerpt read_box(const struct memory_read *r, struct walk box,
			       struct memory_found found, unsigned depth);

/*
 * Cuts the box along one digit, wherever a write starts or ends. Each piece gets those that it
 * meets.
 */
static struct excerpt read_pieces(const struct memory_read *r, struct walk box,
				  const struct memory_write *latest, struct memory_found found,
				  unsigned depth)
{
	struct touched_steps *steps = JOIN_NEW(r->j, found.n, struct touched_steps);
	bool singly = false;
	size_t digit = choose_digit(r, latest, &box, &singly), first = 0, next = 0, n = 0;
	struct walk outer = walk_of(0, box.at, digit);
	struct excerpt *pieces = NULL;

	for (size_t i = 0; i < found.n; i++)
		steps[i] = find_steps(r, found.writes[i], &box, digit);
	qsort(steps, found.n, sizeof(*steps), compare_steps);
	for (uint32_t at = 0, end; at < box.at[digit].count; at = end) {
		struct memory_found met = { .floor = found.floor };

		if (!memory_spend(r->j, COST_OF_A_PIECE + next - first))
			return zeros(r->j, &box);
		while (next < found.n && steps[next].start <= at)
			next++;
		end = singly ? at + 1 : next < found.n ? steps[next].start : box.at[digit].count;
		for (size_t i = first; i < next; i++) {
			if (steps[i].end <= at) {
				steps[i] = steps[first++];
				continue;
			}
			end = MIN(end, steps[i].end);
			JOIN_PUSH(r->j, met.writes, met.n, steps[i].write);
		}
		JOIN_PUSH(r->j, pieces, n,
			  read_box(r, steps_of(box, digit, at, end), met, depth + 1));
	}
	return join_concat(r->j, pieces, n, walk_length(&outer), r->shape);
}

static struct excerpt read_box(const struct memory_read *r, struct walk box,
			       struct memory_found found, unsigned depth)
{
	const struct memory_write *w = NULL;
	struct walk indices;
	size_t n = 0;

	for (size_t i = 0; i < found.n; i++)
		if (memory_touches(r->j, found.writes[i], &box, r->format))
			found.writes[n++] = found.writes[i];
	found.n = n;
	if (!found.n && found.floor)
		found = memory_find(r->j, &box, r->format, found.floor);
	for (size_t i = 0; i < found.n; i++)
		w = !w || found.writes[i]->number > w->number ? found.writes[i] : w;
	if (!memory_spend(r->j, depth > MAX_NESTING ? UINT64_MAX : 0))
		return zeros(r->j, &box);
	if (!w)
		return read_gap(r, &box);
	if (w->format && w->format != r->format)
		join_refuse(r->j, "it reads %s from %s, which holds %s there",
			    format_name(r->format), place_name(r), format_name(w->format));
	else if (memory_locate(w, &box, r->format, &indices))
		return read_write(r, w, &indices);
	else if (!box.n)
		join_refuse(r->j, "it reads part of an element of %s", place_name(r));
	else
		return read_pieces(r, divide_like(box, &w->addresses), w, found, depth);
	return zeros(r->j, &box);
}

struct excerpt memory_read_output(struct joiner *j, int slot, const struct view *v,
				  const uint32_t shape[static NDIMS], uint64_t *unwritten)
{
	struct memory_read r = { j, slot, v->format, .shape = FOLDED(shape) };
	struct excerpt parts[2];
	struct walk box;
	size_t n = 0;

	r.unwritten = unwritten;
	if (!memory_reaches(j, slot, v, shape))
		return node_of_number(j, 0, r.shape);
	for (int last = 0; last < 2; last++)
		if (memory_addresses(j, slot, v, shape, last, &box))
			parts[n++] =
				read_box(&r, box, (struct memory_found){ .floor = SIZE_MAX }, 0);
	return excerpt_shaped(join_concat(j, parts, n, shape[DIM_GROUP], r.shape), r.shape);
}

struct excerpt memory_read(struct joiner *j, int slot, const struct view *v,
			   const uint32_t shape[static NDIMS])
{
	return memory_read_output(j, slot, v, shape, NULL);
}
