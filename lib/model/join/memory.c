/*
 * A write is kept as a walk through addresses. A map has the latest write whose bounds take in each
 * byte, and a write lists those that its bounds covered, which may still show through its gaps.
 */
#include "model/join/memory.h"

enum {
	FIRST_CREDIT = 1 << 24, /* steps of a search; this keeps the work linear in the tasks */
	CREDIT_OF_A_READ = 1 << 12,
};

struct join_memory {
	struct byte_map latest;
	struct memory_write **writes, *pending;
	size_t nwrites, nsearches;
	uint64_t credit, written_slots, constant_slots;
	uint32_t ring;
};

static unsigned element_size(const struct memory_write *w)
{
	return w->format ? format_size(w->format) : 1;
}

static uint64_t start_of(int slot)
{
	return (uint64_t)slot << ADDRESS_BITS;
}

bool memory_spend(struct joiner *j, uint64_t cost)
{
	j->memory->credit -= MIN(cost, j->memory->credit);
	if (!j->memory->credit)
		join_refuse(j, "its data lies in too many pieces to follow");
	return j->memory->credit;
}

static void add_write(struct joiner *j, struct memory_write w)
{
	struct join_memory *m = j->memory;
	struct stretch s = { w.addresses.start, walk_last(&w.addresses) + element_size(&w),
			     m->nwrites + 1 },
		       old;

	w.number = m->nwrites + 1;
	for (uint64_t at = s.start; byte_map_find(&m->latest, at, s.end, &old); at = old.end)
		JOIN_PUSH(j, w.covered, w.ncovered, old);
	JOIN_PUSH(j, m->writes, m->nwrites, join_need(j, arena_copy(j->arena, &w, sizeof(w))));
	byte_map_set(&m->latest, s);
}

void memory_open(struct joiner *j)
{
	struct join_memory *m = j->memory = JOIN_NEW(j, 1, struct join_memory);

	*m = (struct join_memory){ .latest.arena = j->arena,
				   .credit = FIRST_CREDIT,
				   .ring = l2_size(j->gen) };
	ARRAY_EACH(const struct buffer, b, j->proc->buffers, j->proc->nbuffers) {
		uint32_t size = (uint32_t)MIN(b->bytes.len - 1, MAX_TENSOR_ELEMENTS - 1) + 1;

		if (!slot_mask(b->slot) || (b->role != ROLE_WEIGHTS && !b->bytes.len))
			continue;
		m->constant_slots |= slot_mask(b->slot);
		add_write(j, (struct memory_write){ WALK(start_of(b->slot), { size, 1 }),
						    .task = NO_TASK });
	}
}

bool memory_is_written(const struct joiner *j, int slot)
{
	return j->memory->written_slots & slot_mask(slot);
}

bool memory_is_constant(const struct joiner *j, int slot)
{
	return j->memory->constant_slots & slot_mask(slot) && !memory_is_written(j, slot);
}

bool memory_reaches(struct joiner *j, int slot, const struct view *v,
		    const uint32_t shape[static NDIMS])
{
	struct operand o = { 0 };

	memcpy(o.shape, shape, sizeof(o.shape));
	if (slot == IN_L2 ? view_end(v, &o) - v->base > j->memory->ring
			  : view_end(v, &o) > UINT32_MAX) {
		join_refuse(j, slot == IN_L2 ? "a tensor is larger than L2"
					     : "a tensor ends more than 4 GiB into its buffer");
		return false;
	}
	if (slot == IN_L2 || (slot_mask(slot) && procedure_buffer(j->proc, slot)))
		return true;
	join_refuse(j, "a tensor is in a slot that has no buffer");
	return false;
}

bool memory_addresses(const struct joiner *j, int slot, const struct view *v,
		      const uint32_t shape[static NDIMS], bool rest, struct walk *w)
{
	uint32_t interleave = MAX(v->interleave, 1), planes = shape[DIM_CHANNEL] / interleave;
	uint32_t within = rest ? shape[DIM_CHANNEL] % interleave : interleave;

	*w = (struct walk){ .start = start_of(slot) +
				     (slot == IN_L2 ? j->memory->ring + v->base % j->memory->ring
						    : v->base) +
				     (rest ? planes * v->strides[DIM_CHANNEL] : 0) };
	for (size_t dim = 0; dim < NDIMS; dim++) {
		walk_push(w,
			  dim != DIM_CHANNEL ? shape[dim]
			  : rest	     ? 1
					     : planes,
			  (uint32_t)v->strides[dim]);
		if (dim == DIM_CHANNEL)
			walk_push(w, within, format_size(v->format));
	}
	return rest ? within : planes;
}

/* L2 is a ring, and walks run on past its end. So a write is also noted a turn before and after. */
static void add_to_ring(struct joiner *j, struct memory_write w)
{
	w.addresses.start -= j->memory->ring;
	for (unsigned turn = 0; turn < 3; turn++, w.addresses.start += j->memory->ring)
		add_write(j, w);
}

/* Where a walk comes back among its own places, its parts are written one after another. */
static void write_walk(struct joiner *j, struct memory_write w, bool moved)
{
	struct walk all = w.addresses, indices = walk_dense(all), in_order = { 0 };
	struct excerpt value = w.value;

	w.addresses = walk_sorted(all);
	if (w.addresses.n == all.n && walk_rises(&w.addresses)) {
		ARRAY_EACH(const struct walk_digit, d, w.addresses.at, all.n)
			for (size_t i = 0; i < all.n; i++)
				if (all.at[i].stride == d->stride)
					walk_push(&in_order, d->count, indices.at[i].stride);
		w.value = excerpt_select(j, value, in_order);
		if (moved)
			w.value = join_moved(j, w.value);
		(all.start >= start_of(IN_L2) ? add_to_ring : add_write)(j, w);
		return;
	}
	for (uint32_t i = all.at->stride ? 0 : all.at->count - 1, each = indices.at->stride;
	     i < all.at->count && memory_spend(j, COST_OF_A_PIECE); i++) {
		w.addresses = walk_of(walk_place(&all, i * each), all.at + 1, all.n - 1);
		w.value = excerpt_select(j, value, WALK((uint64_t)i * each, { each, 1 }));
		write_walk(j, w, false);
	}
}

void memory_write(struct joiner *j, int slot, const struct view *v,
		  const uint32_t shape[static NDIMS], struct excerpt value, size_t writer)
{
	uint32_t rest = shape[DIM_CHANNEL] % MAX(v->interleave, 1),
		 filled = shape[DIM_CHANNEL] - rest;
	struct memory_write w = { .format = v->format, .task = writer };

	if (!memory_reaches(j, slot, v, shape))
		return;
	if (writer != NO_TASK)
		j->memory->written_slots |= slot_mask(slot);
	value = excerpt_shaped(value, FOLDED(shape));
	for (int last = 0; last < 2; last++) {
		if (!memory_addresses(j, slot, v, shape, last, &w.addresses))
			continue;
		w.value = excerpt_along(j, value, AXIS_C, last ? filled : 0, last ? rest : filled);
		write_walk(j, w, writer != NO_TASK && value.copier == writer && v->interleave <= 1);
	}
}

bool memory_touches(struct joiner *j, const struct memory_write *w, const struct walk *box,
		    enum format format)
{
	return memory_spend(j, 1) && walks_overlap(box, format_size(format), &w->addresses,
						   element_size(w), &j->memory->credit);
}

bool memory_locate(const struct memory_write *w, const struct walk *box, enum format format,
		   struct walk *indices)
{
	struct walk from = walk_merged(w->addresses), to = walk_dense(from),
		    merged = walk_merged(*box);

	return walk_translate(&merged, &from, &to, indices) &&
	       walk_last(box) + format_size(format) <= walk_last(&from) + element_size(w);
}

static void add_pending(struct joiner *j, struct memory_write *w, size_t floor)
{
	struct join_memory *m = j->memory;

	if (!memory_spend(j, 1) || w->number <= floor || w->search == m->nsearches)
		return;
	w->search = m->nsearches;
	w->next_pending = m->pending;
	m->pending = w;
}

/*
 * The writes in `found`'s range of numbers that touch the box. Gives how many elements they have.
 */
static uint64_t search(struct joiner *j, const struct walk *box, enum format format, size_t ceiling,
		       struct memory_found *found)
{
	struct join_memory *m = j->memory;
	uint64_t end = walk_last(box) + format_size(format), total = 0;
	struct memory_write *w;
	struct walk indices;
	struct stretch s;

	m->nsearches++;
	found->n = 0;
	found->writes = NULL;
	for (uint64_t at = box->start; byte_map_find(&m->latest, at, end, &s); at = s.end)
		add_pending(j, m->writes[s.value - 1], found->floor);
	while ((w = m->pending)) {
		m->pending = w->next_pending;
		if (w->number <= ceiling && memory_touches(j, w, box, format)) {
			JOIN_PUSH(j, found->writes, found->n, w);
			total += walk_length(&w->addresses);
		}
		if (memory_locate(w, box, format, &indices))
			continue;
		ARRAY_EACH(const struct stretch, c, w->covered, w->ncovered)
			if (c->start < end && box->start < c->end)
				add_pending(j, m->writes[c->value - 1], found->floor);
	}
	return total;
}

/* It goes back from the latest write in steps that double, so most of the past is never seen. */
struct memory_found memory_find(struct joiner *j, const struct walk *box, enum format format,
				size_t ceiling)
{
	struct walk distinct = walk_sorted(*box);
	uint64_t end = walk_last(box) + format_size(format);
	struct memory_found found = { 0 };
	size_t latest = 0;
	struct stretch s;

	j->memory->credit += ceiling == SIZE_MAX ? CREDIT_OF_A_READ : 0;
	for (uint64_t at = box->start; byte_map_find(&j->memory->latest, at, end, &s); at = s.end)
		latest = MAX(latest, MIN(s.value, ceiling));
	for (size_t window = 1;; window *= 2) {
		found.floor = latest - MIN(window, latest);
		if (search(j, box, format, ceiling, &found) >= walk_length(&distinct) ||
		    !found.floor)
			return found;
	}
}
