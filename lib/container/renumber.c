/* Moves buffers to other slots, or into one another, and rewrites the tasks to match. */
#include "container/write.h"

#include "container/wrapper.h"

/* For each slot: where its buffer goes, and how far into the buffer that is there. */
struct moves {
	int slots[MAX_SLOTS];
	uint64_t offsets[MAX_SLOTS];
	struct out text;
};

static void moves_init(struct moves *m)
{
	*m = (struct moves){ 0 };
	for (int slot = 0; slot < MAX_SLOTS; slot++)
		m->slots[slot] = slot;
}

static void plan_move(struct moves *m, const char *name, int from, int to, uint64_t offset)
{
	if (!slot_mask(from) || (from == to && !offset))
		return;
	m->slots[from] = to;
	m->offsets[from] = offset;
	out_printf(&m->text, "%s%s from %d to %d", m->text.len ? ", " : "", name, from, to);
	if (offset)
		out_printf(&m->text, " at 0x%" PRIx64, offset);
}

/* A task, and the copy of its words that is being changed. */
struct rewrite {
	struct recipe *r;
	const struct moves *moves;
	const struct task *old;
	uint8_t *words;
};

static void put_field(const struct rewrite *w, size_t index, const struct field *f, uint32_t bits)
{
	store_le32(w->words + 4 * index, field_put(f, load_le32(w->words + 4 * index), bits));
}

/* Adds its offset to the addresses in `slot`: those of a selector, or else of based packets. */
static int shift_addresses(const struct rewrite *w, int slot, const struct field *selector)
{
	const struct generation *gen = w->r->gen;
	struct write_cursor cursor = task_writes(w->old, gen->framing);
	uint64_t offset = w->moves->offsets[slot];
	bool shifted = !offset, fits = true;
	struct write write;

	while (offset && write_next(&cursor, &write)) {
		const struct field *f = reg_low_address(ref_of_address(gen->map, write.addr).reg);
		uint64_t bits;

		if (!f || (selector ? f->reg->origin.slot != selector : write.slot != slot))
			continue;
		bits = field_get(f, write.value) + (offset >> f->shift);
		shifted = true;
		fits &= bits <= bits_mask(0, f->width);
		put_field(w, cursor.index - 1, f, (uint32_t)bits & bits_mask(0, f->width));
	}
	if (shifted && fits)
		return 0;
	return diag_error(
		w->r->arena.diag, loc_file(w->r->name),
		"only an .hwx holds these %zu sections of weights: to join them, a task's "
		"address in slot %d would have to move, and %s",
		w->r->nweights, slot, fits ? "it is not known" : "it would not fit");
}

static int rewrite_selector(const struct rewrite *w, const struct field *f)
{
	uint32_t slot = task_header_field(w->old, f);

	if (f->type != TYPE_SLOT || slot >= MAX_SLOTS ||
	    (f->enable && !task_header_field(w->old, f->enable)))
		return 0;
	if ((uint32_t)w->moves->slots[slot] > bits_mask(0, f->width))
		return diag_error(w->r->arena.diag, loc_file(w->r->name),
				  "the wrapper needs slot %d, which Header.%s cannot hold",
				  w->moves->slots[slot], f->item.name);
	put_field(w, f->cell, f, (uint32_t)w->moves->slots[slot]);
	return shift_addresses(w, (int)slot, f);
}

static int rewrite_task(struct recipe *r, const struct moves *m, struct task *t)
{
	struct rewrite w = { r, m, t, arena_copy(&r->arena, t->bytes, 4 * (size_t)t->nwords) };
	uint64_t based = 0;

	if (!w.words)
		return -1;
	for (size_t i = 0; i < t->header_words; i++) {
		const struct reg *reg = r->gen->map->cell_regs[i];

		ARRAY_EACH(struct field *const, f, reg->fields, reg->nfields + reg->nshadowed)
			if (rewrite_selector(&w, *f) < 0)
				return -1;
	}
	for (uint32_t i = t->header_words; i < t->nwords;
	     i = task_next_packet(t, r->gen->framing, i)) {
		int slot = packet_decode(r->gen->framing, task_word(t, i)).slot;

		based |= slot_mask(slot);
		if (slot != NO_SLOT)
			store_le32(w.words + 4 * (size_t)i,
				   packet_with_slot(task_word(t, i), m->slots[slot]));
	}
	for (; based; based &= based - 1)
		if (shift_addresses(&w, slots_lowest(based), NULL) < 0)
			return -1;
	t->bytes = w.words;
	return 0;
}

static int carry_out(struct recipe *r, struct moves *m, const char *why)
{
	const struct recipe_procedure *proc = &r->procedures[0];
	int status = 0;

	for (int slot = 0; status == 0 && slot < MAX_SLOTS; slot++)
		if (m->slots[slot] != slot &&
		    (r->unbound | r->empty_slots) & slot_mask(m->slots[slot]))
			status = diag_error(r->arena.diag, loc_file(r->name),
					    "slot %d is to stay unbound, but it is needed, as %s",
					    m->slots[slot], why);
	for (size_t i = 0; m->text.len && status == 0 && i < proc->ntasks; i++)
		status = rewrite_task(r, m, &proc->tasks[i].task);
	if (m->text.len && status == 0)
		diag_remark(r->arena.diag, loc_file(r->name),
			    "rewrote the slots in the tasks, as %s: %s", why, out_string(&m->text));
	out_release(&m->text);
	return status;
}

/* Makes one section of all the weights, in `slot`. */
static int plan_weights(struct recipe *r, struct moves *m, int slot)
{
	struct out joined = { 0 };

	ARRAY_EACH(const struct weights, w, r->weights, r->nweights) {
		out_align(&joined, WEIGHTS_ALIGNMENT);
		plan_move(m, "the weights", recipe_weights_slot(r, r->procedures, w), slot,
			  joined.len);
		if (r->nweights > 1)
			out_bytes(&joined, w->bytes.data, w->bytes.len);
	}
	if (r->nweights > 1 && !(r->weights[0].bytes = arena_take(&r->arena, &joined)).data)
		return -1;
	r->weights[0].slot = slot;
	return 0;
}

int recipe_join_weights(struct recipe *r)
{
	struct moves m;
	int status;

	if (!r->nweights)
		return 0;
	moves_init(&m);
	status = plan_weights(r, &m, SLOT_WEIGHTS);
	status |= carry_out(r, &m, "this container has one slot for weights");
	r->nweights = 1;
	return status;
}

int renumber_ports(struct recipe *r)
{
	struct recipe_procedure *proc = &r->procedures[0];
	int positions[WRAPPER_SLOTS];
	struct moves m;

	moves_init(&m);
	for (size_t i = 0; i < proc->nports; i++) {
		positions[i] = wrapper_position(proc->ports, proc->nports, i);
		plan_move(&m, proc->ports[i].name, proc->ports[i].slot, positions[i], 0);
	}
	for (size_t i = 0; i < proc->nports; i++)
		proc->ports[i].slot = positions[i];
	return carry_out(r, &m, "the Linux driver puts outputs first");
}

int recipe_compact_slots(struct recipe *r)
{
	struct recipe_procedure *proc = &r->procedures[0];
	int first = (int)r->gen->first_port_slot, status = 0;
	uint64_t taken = 0;
	struct moves m;

	moves_init(&m);
	if (r->nweights)
		status = plan_weights(r, &m, first + (int)proc->nports);
	ARRAY_EACH(const struct buffer, port, proc->ports, proc->nports)
		taken |= slot_mask(port->slot);
	ARRAY_EACH(struct buffer, port, proc->ports, proc->nports) {
		int slot = first + __builtin_popcountll(taken & (slot_mask(port->slot) - 1));

		plan_move(&m, port->name, port->slot, slot, 0);
		port->slot = slot;
	}
	status |= carry_out(r, &m, "this loader wants the ports in a row, and then the weights");
	if (r->nweights) {
		r->weights[0].section = recipe_main_section(r);
		r->nweights = 1;
	}
	return status;
}
