/*
 * A write is kept as a walk through addresses. A map has the latest write whose bounds take in each
 * byte, and a write lists those that its bounds covered, which may still show through its gaps. A
 * read is cut into boxes that each come from one write, so the work goes by tasks and not by rows.
 */
#include "model/join/memory.h"

enum {
	FIRST_CREDIT = 1 << 24, /* steps of a search; this keeps the work linear in the tasks */
	CREDIT_OF_A_READ = 1 << 12,
	COST_OF_A_PIECE = 1 << 9,
	MAX_NESTING = 32,
};

struct memory_write {
	struct walk addresses; /* they rise, and start with the slot's part of the space */
	enum format format; /* FORMAT_UNKNOWN for the file's constants, which may be read as any */
	struct excerpt value; /* in the order of the addresses */
	size_t task;
	struct stretch *covered; /* their values, like those in the map, count the writes from 1 */
	size_t ncovered;
};

struct join_memory {
	struct byte_map latest;
	struct memory_write *writes;
	struct stretch *pending;
	size_t nwrites, npending, room;
	uint64_t credit, written_slots, constant_slots;
	uint32_t ring;
	struct join_node *constants[MAX_SLOTS][FORMAT_FP32 + 1];
};

struct memory_read {
	struct joiner *j;
	int slot;
	enum format format;
	const uint32_t *shape;
	uint64_t *unwritten;
};

static uint64_t start_of(int slot)
{
	return (uint64_t)slot << ADDRESS_BITS;
}

static bool spend(struct joiner *j, uint64_t cost)
{
	j->memory->credit -= MIN(cost, j->memory->credit);
	if (!j->memory->credit)
		join_refuse(j, "its data lies in too many pieces to follow");
	return j->memory->credit;
}

static void add_write(struct joiner *j, struct memory_write w)
{
	struct join_memory *m = j->memory;
	struct stretch s = { w.addresses.start,
			     walk_last(&w.addresses) + (w.format ? format_size(w.format) : 1),
			     m->nwrites + 1 };
	struct stretch old;

	for (uint64_t at = s.start; byte_map_find(&m->latest, at, s.end, &old); at = old.end)
		JOIN_PUSH(j, w.covered, w.ncovered, old);
	JOIN_PUSH(j, m->writes, m->nwrites, w);
	byte_map_set(&m->latest, s);
}

void memory_open(struct joiner *j, const struct generation *gen)
{
	struct join_memory *m = j->memory = JOIN_NEW(j, 1, struct join_memory);

	*m = (struct join_memory){ .latest.arena = j->arena,
				   .credit = FIRST_CREDIT,
				   .ring = l2_size(gen) };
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

static bool is_in_reach(struct joiner *j, int slot, const struct view *v,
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

/* Of the channels that fill their planes, or of the rest. False if there are none. */
static bool addresses_of(const struct joiner *j, int slot, const struct view *v,
			 const uint32_t shape[static NDIMS], bool rest, struct walk *w)
{
	uint32_t interleave = MAX(v->interleave, 1), planes = shape[DIM_CHANNEL] / interleave;
	uint32_t within = rest ? shape[DIM_CHANNEL] % interleave : interleave;

	*w = (struct walk){ .start = start_of(slot) +
				     (slot == IN_L2 ? v->base % j->memory->ring : v->base) +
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

/* L2 is a ring. Reads run on past its end, so a write is also noted a turn before and after. */
static void add_to_ring(struct joiner *j, struct memory_write w)
{
	struct join_memory *m = j->memory;
	uint64_t start = w.addresses.start;

	for (uint64_t turn = 0; turn < 3; turn++) {
		w.addresses.start = start + turn * m->ring;
		add_write(j, w);
	}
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
	     i < all.at->count && spend(j, COST_OF_A_PIECE); i++) {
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

	if (!is_in_reach(j, slot, v, shape))
		return;
	if (writer != NO_TASK)
		j->memory->written_slots |= slot_mask(slot);
	value = excerpt_shaped(value, FOLDED(shape));
	for (int last = 0; last < 2; last++) {
		if (!addresses_of(j, slot, v, shape, last, &w.addresses))
			continue;
		w.value = excerpt_along(j, value, AXIS_C, last ? filled : 0, last ? rest : filled);
		write_walk(j, w, writer != NO_TASK && value.copier == writer && v->interleave <= 1);
	}
}

static void add_pending(struct joiner *j, struct stretch s)
{
	struct join_memory *m = j->memory;

	if (m->npending == m->room)
		JOIN_PUSH(j, m->pending, m->room, s);
	m->pending[m->npending++] = s;
}

/* The number of the latest write that touches the box, if that is above `known`. */
static size_t find_latest(const struct memory_read *r, const struct walk *box, size_t known)
{
	struct join_memory *m = r->j->memory;
	uint64_t end = walk_last(box) + format_size(r->format);
	struct stretch s;

	for (uint64_t at = box->start; byte_map_find(&m->latest, at, end, &s); at = s.end)
		add_pending(r->j, s);
	while (m->npending) {
		struct stretch part = m->pending[--m->npending];
		const struct memory_write *w = &m->writes[part.value - 1];

		if (!spend(r->j, 1) || part.value <= known)
			continue;
		if (walks_overlap(box, format_size(r->format), &w->addresses,
				  w->format ? format_size(w->format) : 1, &m->credit)) {
			known = part.value;
			continue;
		}
		spend(r->j, w->ncovered);
		ARRAY_EACH(const struct stretch, c, w->covered, w->ncovered)
			if (c->start < part.end && part.start < c->end)
				add_pending(r->j,
					    (struct stretch){ MAX(c->start, part.start),
							      MIN(c->end, part.end), c->value });
	}
	return known;
}

/* Whether all of the box comes from that write, or from none if it is 0; and from which elements.
 */
static bool comes_from(const struct memory_read *r, struct walk box, size_t write,
		       struct walk *indices)
{
	box = walk_merged(walk_of(box.start, box.at, box.n));
	if (write) {
		const struct memory_write *w = &r->j->memory->writes[write - 1];
		struct walk from = walk_merged(w->addresses), to = walk_dense(from);

		if (!walk_translate(&box, &from, &to, indices) ||
		    (!w->format && walk_last(&box) + format_size(r->format) > walk_last(&from) + 1))
			return false;
	}
	return find_latest(r, &box, write) == write;
}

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
			     r->slot == IN_L2 ? at % r->j->memory->ring : at, place_name(r)));
	return node_of_layer(r->j, gap, NULL, 0, SHAPE(1, 1, 1, walk_length(box)));
}

/* `bytes` are offsets in the buffer. */
static struct excerpt read_constants(const struct memory_read *r, struct walk bytes)
{
	struct join_node **node = &r->j->memory->constants[r->slot][r->format];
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

/* A large box at the corner of `box` that comes from one write, with the digits from `first` on. */
static struct walk find_corner(const struct memory_read *r, const struct walk *box, size_t first)
{
	size_t write = find_latest(r, &(struct walk){ .start = box->start }, 0);
	struct walk part = *box, indices;

	for (size_t i = 0; i < box->n; i++)
		part.at[i].count = 1;
	for (size_t i = box->n; i-- > first;) {
		uint32_t good = 1, bad = box->at[i].count + 1;

		for (part.at[i].count = bad - 1; good + 1 < bad;
		     part.at[i].count = (good + bad) / 2)
			*(comes_from(r, part, write, &indices) ? &good : &bad) = part.at[i].count;
		part.at[i].count = good;
	}
	return part;
}

static struct excerpt read_box(const struct memory_read *r, struct walk box, unsigned depth);

/* Cuts it along the outermost digit that leaves the first write. */
static struct excerpt read_pieces(const struct memory_read *r, struct walk box, unsigned depth)
{
	struct walk part = find_corner(r, &box, 0), rest = box;
	struct excerpt *pieces = NULL;
	uint32_t outer = 1;
	size_t k = 0, n = 0;

	for (; k + 1 < box.n && part.at[k].count == box.at[k].count; k++)
		outer *= box.at[k].count;
	while (rest.at[k].count && spend(r->j, COST_OF_A_PIECE)) {
		uint32_t count = (n ? find_corner(r, &rest, k) : part).at[k].count;

		part = rest;
		part.at[k].count = count;
		JOIN_PUSH(r->j, pieces, n,
			  read_box(r, walk_of(part.start, part.at, part.n), depth + 1));
		rest.start += (uint64_t)count * rest.at[k].stride;
		rest.at[k].count -= count;
	}
	return rest.at[k].count ? zeros(r->j, &box) : join_concat(r->j, pieces, n, outer, r->shape);
}

static struct excerpt read_box(const struct memory_read *r, struct walk box, unsigned depth)
{
	size_t write = find_latest(r, &(struct walk){ .start = box.start }, 0);
	const struct memory_write *w = write ? &r->j->memory->writes[write - 1] : NULL;
	struct walk indices;

	if (w && w->format && w->format != r->format)
		join_refuse(r->j, "it reads %s from %s, which holds %s there",
			    format_name(r->format), place_name(r), format_name(w->format));
	else if (comes_from(r, box, write, &indices))
		return w ? read_write(r, w, &indices) : read_gap(r, &box);
	else if (!box.n)
		join_refuse(r->j, "it reads part of an element of %s", place_name(r));
	else if (spend(r->j, depth > MAX_NESTING ? UINT64_MAX : 0))
		return read_pieces(r, w ? divide_like(box, &w->addresses) : box, depth);
	return zeros(r->j, &box);
}

struct excerpt memory_read_output(struct joiner *j, int slot, const struct view *v,
				  const uint32_t shape[static NDIMS], uint64_t *unwritten)
{
	struct memory_read r = { j, slot, v->format, FOLDED(shape), unwritten };
	struct excerpt parts[2];
	struct walk box;
	size_t n = 0;

	j->memory->credit += CREDIT_OF_A_READ;
	if (!is_in_reach(j, slot, v, shape))
		return node_of_number(j, 0, r.shape);
	for (int last = 0; last < 2; last++) {
		if (!addresses_of(j, slot, v, shape, last, &box))
			continue;
		box.start += slot == IN_L2 ? j->memory->ring : 0;
		parts[n++] = read_box(&r, box, 0);
	}
	return excerpt_shaped(join_concat(j, parts, n, shape[DIM_GROUP], r.shape), r.shape);
}

struct excerpt memory_read(struct joiner *j, int slot, const struct view *v,
			   const uint32_t shape[static NDIMS])
{
	return memory_read_output(j, slot, v, shape, NULL);
}
