/* Puts a task's new streams among the weights, and sets the fields that fetch them. */
#include "text/parse/store.h"

#include "base/huge_pages.h"
#include "container/container.h"
#include "program/kernel.h"

enum {
	HASHED_BYTES = 512, /* of each stream, to find one that may be the same */
};

/* Sets the open task's fields. A failure sticks. */
struct setter {
	struct parser *p;
	struct loc at;
	uint64_t largest_fetch;
	int status;
};

int store_open(struct parser *p)
{
	struct weights_store s = { 0 };

	if (p->store)
		return 0;
	s.lifter = lifter_new(p->r->gen, p->arena);
	s.earlier = state_new(p->r->gen, p->arena);
	s.other = state_new(p->r->gen, p->arena);
	if (s.lifter && s.earlier && s.other)
		p->store = arena_copy(p->arena, &s, sizeof(s));
	return p->store ? 0 : -1;
}

void store_lift(const struct parser *p, struct operation *op)
{
	lift(p->store->lifter, p->state, op);
}

bool store_can_fetch_table_apart(const struct parser *p)
{
	return p->r->gen->framing != FRAMING_LINKED;
}

struct lane store_use(const struct operation *op, unsigned use)
{
	const struct operand *o;

	if (use < NKERNEL_LANES)
		return weights_lane_extent(op, use);
	o = use + 1 < NUSES ? &op->sources[use - NKERNEL_LANES] : &op->result;
	return (struct lane){ operand_is_in_memory(o) && o->dma, o->slot, o->memory.base,
			      view_end(&o->memory, o) - o->memory.base };
}

struct weights *store_weights(const struct parser *p, const struct recipe_procedure *proc,
			      struct lane lane)
{
	int section;

	return lane.enabled && kernel_section_of_slot(p->r, proc, lane.slot, &section)
		       ? recipe_weights(p->r, section)
		       : NULL;
}

void store_recall(const struct parser *p, struct earlier_task *earlier)
{
	const struct open_task *open = &p->open;
	const struct task *t = open->basis.task.bytes ? &open->basis.task : &open->origin;

	*earlier = (struct earlier_task){ 0 };
	if (!t->bytes)
		return;
	state_load(p->store->earlier, t);
	for (size_t i = 0; open->poked && !open->kernel && i < p->r->gen->map->ncells; i++)
		if (p->poked_bits[i])
			cell_set(&p->store->earlier->cells[i], p->poked_bits[i],
				 p->state->cells[i].value & p->poked_bits[i]);
	lift(p->store->lifter, p->store->earlier, &earlier->op);
	for (unsigned i = 0; i < NKERNEL_LANES; i++) {
		struct lane lane = weights_lane_extent(&earlier->op, i);
		const struct weights *w = store_weights(p, parser_procedure(p), lane);

		if (w)
			earlier->streams[i] = span_clip(w->bytes, lane.offset, lane.size);
		earlier->has_streams |= earlier->streams[i].len > 0;
	}
}

/* Makes the section `size` bytes long at least, and ours to write. */
static uint8_t *own_section(struct parser *p, struct weights *w, size_t size)
{
	struct weights_store *s = p->store;

	size = MAX(size, w->bytes.len);
	if (w->bytes.data != s->bytes || size > s->capacity) {
		size_t capacity = MAX(size + size / 2, s->expected_size);
		uint8_t *bytes = huge_pages_alloc(p->arena, capacity);

		if (!bytes)
			return NULL;
		if (w->bytes.len)
			memcpy(bytes, w->bytes.data, w->bytes.len);
		s->bytes = bytes;
		s->capacity = capacity;
	}
	w->bytes = (struct span){ s->bytes, size };
	return s->bytes;
}

int store_constants(struct parser *p, uint64_t offset, struct span bytes)
{
	struct weights *w = bytes.len ? recipe_add_weights(p->r, recipe_main_section(p->r)) : NULL;
	uint8_t *all = w ? own_section(p, w, offset + bytes.len) : NULL;

	if (all)
		memcpy(all + offset, bytes.data, bytes.len);
	return all || !bytes.len ? 0 : -1;
}

/* A value that is there already is not written, so that a sized task need not grow. */
static void set_bits(struct setter *s, const struct field *f, unsigned element, uint32_t bits)
{
	struct cell *c = &s->p->state->cells[f->reg->cell + element];

	if (c->status == CELL_UNKNOWN || field_get(f, c->value) != bits)
		cell_set(c, f->mask, bits << f->lsb);
}

/* `f` is NULL where the generation lacks it. */
static void set(struct setter *s, const struct field *f, unsigned element, uint64_t value)
{
	struct number n = { .integer = (int64_t)value };
	struct ref ref;
	uint32_t bits;

	if (!f || s->status < 0)
		return;
	ref = ref_of_field(f, element);
	s->status = value_encode(&ref, n, &bits, s->at, s->p->diag);
	if (s->status == 0)
		set_bits(s, f, element, bits);
}

static const struct field *find(const struct setter *s, const char *name)
{
	return name_bind(s->p->r->gen->map, name, NULL);
}

int store_set(struct parser *p, const char *field, const char *value, struct loc at)
{
	const struct field *f = name_bind(p->r->gen->map, field, NULL);
	struct ref ref;
	uint32_t bits;

	if (!f)
		return diag_error(p->diag, at, "this needs %s, which is not known for %s", field,
				  p->r->gen->name);
	ref = ref_of_field(f, 0);
	if (value_parse(&ref, span_of_string(value), &bits, at, p->diag) < 0)
		return -1;
	set_bits(&(struct setter){ .p = p, .at = at }, f, 0, bits);
	return 0;
}

/* An address that a based packet ties to its slot. */
static void set_based(struct setter *s, struct address address, uint64_t offset, int slot)
{
	const struct field *halves[] = { address.low, address.high };

	for (size_t i = 0; i < ARRAY_LEN(halves) && halves[i]; i++) {
		struct cell *c = &s->p->state->cells[halves[i]->reg->cell];

		set(s, halves[i], 0, i ? 0 : offset);
		cell_set(c, 0, 0);
		c->slot = (int16_t)slot;
	}
}

/* An engine that has no settings yet gets the compiler's. */
static void enable(struct setter *s, const struct field *f, unsigned element)
{
	const struct field *hint = f ? reg_find_field(f->reg, span_of_string("CacheHint")) : NULL;
	uint32_t bits;

	if (hint && !s->p->state->cells[f->reg->cell + element].value &&
	    enum_value(hint, span_of_string("noalloc"), &bits))
		set_bits(s, hint, element, bits);
	set(s, f, element, 1);
}

/* Some generations have the table's address twice, for no known reason. */
static void set_table_address(struct setter *s, uint64_t offset, int slot)
{
	const struct generation *gen = s->p->r->gen;
	struct ref repeat;

	set_based(s, gen->bound->ne.table, offset, slot);
	if (name_resolve(gen->map, span_of_string("KernelDMASrc.Unk19F4"), NAME_REGISTER, &repeat,
			 LOC_NONE, NULL) < 0)
		return;
	cell_set(&s->p->state->cells[ref_cell(&repeat)], UINT32_MAX, (uint32_t)offset);
	s->p->state->cells[ref_cell(&repeat)].slot = (int16_t)slot;
}

/* The fields of the DMA channel that fetches a table by itself. */
struct table_channel {
	const struct field *enable, *size;
	unsigned element;
};

/* Where the table has no registers of its own, it takes the last of the header channels. */
static struct table_channel table_channel(const struct setter *s)
{
	const struct ne_fields *f = &s->p->r->gen->bound->ne;

	if (f->table_dma || !f->header_dma)
		return (struct table_channel){ f->table_dma, f->table_size, 0 };
	return (struct table_channel){ f->header_dma,
				       find(s, "KernelDMASrc.HeaderBfrSize.MemBfrSize"),
				       f->header_dma->reg->count - 1 };
}

static void set_size(struct setter *s, unsigned stream, size_t size)
{
	if (stream == TABLE_LANE)
		set(s, table_channel(s).size, table_channel(s).element, size);
	else
		set(s, s->p->r->gen->bound->ne.lane_size, stream, MIN(size, s->largest_fetch));
}

static bool lanes_overlap(struct lane a, struct lane b)
{
	return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

static bool lanes_are_equal(struct lane a, struct lane b)
{
	return a.enabled == b.enabled &&
	       (!a.enabled || (a.slot == b.slot && a.offset == b.offset && a.size == b.size));
}

/* Whether the task still has its earlier lanes, and they can hold the streams. */
static bool has_room(const struct parser *p, const struct earlier_task *earlier,
		     const struct task_streams *all)
{
	unsigned first = all->keeps_lanes ? TABLE_LANE : 0;
	const struct span *streams = all->lanes;
	struct operation now;

	store_lift(p, &now);
	for (unsigned i = first; i < NKERNEL_LANES; i++) {
		struct lane lane = weights_lane_extent(&earlier->op, i);

		if (!lanes_are_equal(lane, weights_lane_extent(&now, i)) ||
		    lane.enabled != (streams[i].len > 0) ||
		    earlier->streams[i].len < streams[i].len)
			return false;
		for (unsigned k = first; k < i && lane.enabled; k++) {
			struct lane other = weights_lane_extent(&earlier->op, k);

			if (other.enabled && lanes_overlap(lane, other) &&
			    !(lanes_are_equal(lane, other) && span_equal(streams[i], streams[k])))
				return false;
		}
	}
	return true;
}

static bool is_unchanged(const struct earlier_task *earlier, const struct span *streams)
{
	for (unsigned i = 0; i < NKERNEL_LANES; i++)
		if (!span_equal(span_clip(earlier->streams[i], 0, streams[i].len), streams[i]))
			return false;
	return true;
}

static int overwrite(struct setter *s, const struct earlier_task *earlier,
		     const struct span *streams)
{
	struct parser *p = s->p;

	for (unsigned i = 0; i < NKERNEL_LANES; i++) {
		struct lane lane = weights_lane_extent(&earlier->op, i);
		struct weights *w = store_weights(p, parser_procedure(p), lane);
		uint8_t *bytes;

		if (!w)
			continue;
		if (!(bytes = own_section(p, w, 0)))
			return -1;
		memset(bytes + lane.offset, 0, earlier->streams[i].len);
		memcpy(bytes + lane.offset, streams[i].data, streams[i].len);
		set_size(s, i, streams[i].len);
	}
	return s->status;
}

/* Cores that fetch only a table share one copy. */
static int add_streams(struct setter *s, struct weights *w, const struct span *streams,
		       uint64_t offsets[static NKERNEL_LANES])
{
	for (unsigned i = 0; i < NKERNEL_LANES; i++) {
		bool is_repeat = i && streams[i].data == streams[i - 1].data;
		uint8_t *bytes;

		offsets[i] = is_repeat ? offsets[i - 1] : round_up(w->bytes.len, WEIGHTS_ALIGN);
		if (is_repeat || !streams[i].len)
			continue;
		if (offsets[i] + streams[i].len > UINT32_MAX)
			return diag_error(s->p->diag, s->at,
					  "the weights would be larger than 4 GiB");
		if (!(bytes = own_section(s->p, w, offsets[i] + streams[i].len)))
			return -1;
		memcpy(bytes + offsets[i], streams[i].data, streams[i].len);
	}
	return 0;
}

/* The tasks of a batch, and layers with one table, fetch the same bytes. */
static int share_streams(struct setter *s, struct weights *w, const struct span *streams,
			 uint64_t offsets[static NKERNEL_LANES])
{
	const size_t size = NKERNEL_LANES * sizeof(*offsets);
	struct table *shared = &s->p->store->shared;
	const uint64_t *earlier;
	uint64_t hash = 0;
	void **entry;

	for (unsigned i = 0; i < NKERNEL_LANES; i++)
		hash = hash_bytes(hash_mix(hash, streams[i].len),
				  span_clip(streams[i], 0, HASHED_BYTES));
	earlier = table_get(shared, hash);
	for (unsigned i = 0; earlier && i < NKERNEL_LANES; i++)
		if (!span_equal(span_clip(w->bytes, earlier[i], streams[i].len), streams[i]))
			earlier = NULL;
	if (earlier) {
		memcpy(offsets, earlier, size);
		return 0;
	}
	if (add_streams(s, w, streams, offsets) < 0 ||
	    !(entry = table_entry(shared, hash, s->p->arena)))
		return -1;
	*entry = arena_copy(s->p->arena, offsets, size);
	return *entry ? 0 : -1;
}

static void point_lanes(struct setter *s, const struct span *streams, const uint64_t *offsets,
			int slot)
{
	const struct ne_fields *f = &s->p->r->gen->bound->ne;
	const struct field *selector = f->lane_offset->reg->origin.slot;
	uint64_t base = f->kernel.low ? offsets[0] : 0;

	if (selector) {
		set(s, selector, 0, (uint64_t)slot);
		set(s, selector->enable, 0, 1);
	} else if (streams[0].len) {
		set_based(s, f->kernel, base, slot);
	}
	for (unsigned core = 0; core < MIN(f->lane_offset->reg->count, MAX_LANES); core++) {
		if (!streams[core].len) {
			set(s, f->lane_enable, core, 0);
			continue;
		}
		enable(s, f->lane_enable, core);
		set(s, f->lane_offset, core, offsets[core] - base);
		set_size(s, core, streams[core].len);
	}
}

/*
 * Weights usually take the slot after the ports. A bare stream declares no ports, so there they
 * take the slot that its tasks fetch weights from, or else the one after all that its tasks use.
 */
static void choose_slot(struct parser *p, struct weights *w)
{
	const struct recipe_procedure *proc = parser_procedure(p);
	struct slot_use use;
	uint64_t stored;
	int slot;

	if (proc->nports || w->bytes.len || w->slot != NO_SLOT || w->section == SECTION_CONST)
		return;
	use = recipe_slots_used(p->r, proc);
	stored = slots_for_weights(p->r->gen, use) & slots_for_ports(p->r->gen);
	slot = stored ? slots_lowest(stored) : recipe_weights_slot(p->r, proc, w);
	while (!stored && slot < MAX_SLOTS && slots_named(use) >> slot)
		slot++;
	if (slot != recipe_weights_slot(p->r, proc, w))
		w->slot = slot;
}

static int append(struct setter *s, const struct earlier_task *earlier,
		  const struct task_streams *all)
{
	const struct span *streams = all->lanes;
	struct parser *p = s->p;
	const struct recipe_procedure *proc = parser_procedure(p);
	const struct ne_fields *f = &p->r->gen->bound->ne;
	struct table_channel table = table_channel(s);
	struct weights *w =
		p->open.is_copy ? NULL : store_weights(p, proc, earlier->op.ne.lanes[0]);
	uint64_t offsets[NKERNEL_LANES];
	int slot;

	if (!f->lane_offset || (!f->lane_offset->reg->origin.slot && !f->kernel.low) ||
	    (streams[TABLE_LANE].len && !table.enable))
		return diag_error(p->diag, s->at,
				  "the registers that would fetch this are not all known for %s",
				  p->r->gen->name);
	if (!w && !(w = recipe_add_weights(p->r, recipe_main_section(p->r))))
		return -1;
	choose_slot(p, w);
	if ((p->open.is_lowered ? share_streams : add_streams)(s, w, streams, offsets) < 0)
		return -1;
	slot = recipe_weights_slot(p->r, proc, w);
	if (slot >= MAX_SLOTS)
		return diag_error(p->diag, s->at, "a task cannot reach the weights in slot %d",
				  slot);
	if (!all->keeps_lanes)
		point_lanes(s, streams, offsets, slot);
	if (streams[TABLE_LANE].len) {
		enable(s, table.enable, table.element);
		set_table_address(s, offsets[TABLE_LANE], slot);
		set_size(s, TABLE_LANE, streams[TABLE_LANE].len);
	}
	return s->status;
}

static void drop_table(struct setter *s)
{
	struct operation now;

	store_lift(s->p, &now);
	if (!weights_table_is_apart(&now))
		return;
	set(s, table_channel(s).enable, table_channel(s).element, 0);
	set_table_address(s, 0, NO_SLOT);
}

int store_streams(struct parser *p, const struct earlier_task *earlier,
		  const struct task_streams *streams, struct loc at)
{
	const struct ne_fields *f = &p->r->gen->bound->ne;
	const struct span *lanes = streams->lanes;
	struct setter s = { .p = p, .at = at, .largest_fetch = UINT64_MAX };

	set(&s, f->kernel_dma, 0, 1);
	set(&s, f->dma_sparse, 0, f->sparse && state_field(p->state, f->sparse, 0));
	if (streams->round_stride) {
		set(&s, f->round_stride, 0, streams->round_stride);
		set(&s, f->group_stride, 0, streams->group_stride);
		s.largest_fetch = streams->round_stride;
	}
	if (!lanes[TABLE_LANE].len)
		drop_table(&s);
	if (p->open.is_copy || !has_room(p, earlier, streams))
		return append(&s, earlier, streams);
	if (is_unchanged(earlier, lanes))
		return s.status;
	return readers_share(p, &earlier->op) ? append(&s, earlier, streams)
					      : overwrite(&s, earlier, lanes);
}
