/* What the tasks themselves say of the buffers, for files that describe none. */
#include "program/read.h"

enum {
	READ_AHEAD = 16, /* tasks */
};

static void note(struct slot_use *use, const struct generation *gen, const struct reg *r, int slot)
{
	const struct block *block = r ? r->block : NULL;

	if (slot < 0 || slot >= MAX_SLOTS || slot == gen->data_set_slot)
		return;
	if (block && block == gen->destination)
		use->written |= UINT64_C(1) << slot;
	else if (block && block == gen->kernel)
		use->kernel |= UINT64_C(1) << slot;
	else
		use->read |= UINT64_C(1) << slot;
}

static void note_based_packets(struct slot_use *use, const struct generation *gen,
			       const struct task *t)
{
	for (uint32_t i = t->header_words; i < t->nwords;
	     i = task_next_packet(t, gen->framing, i)) {
		struct packet packet = packet_decode(gen->framing, task_word(t, i));
		unsigned cell = regmap_cell(gen->map, packet.addr);

		note(use, gen, cell == NO_CELL ? NULL : gen->map->cell_regs[cell], packet.slot);
	}
}

static void note_selector(struct slot_use *use, const struct generation *gen, const struct task *t,
			  const struct reg *r)
{
	const struct field *selector = r->origin.slot;

	if (!selector->enable || task_header_field(t, selector->enable))
		note(use, gen, r, (int)MIN(task_header_field(t, selector), MAX_SLOTS));
}

/* It takes the registers a few at a time, since each pass over a long program misses the cache. */
static void note_selectors(struct slot_use *use, const struct program *p,
			   const struct procedure *proc)
{
	const struct regmap *map = p->gen->map;

	for (size_t next = 0; next < map->nregs;) {
		const struct reg *regs[16];
		size_t n = 0;

		for (; next < map->nregs && n < ARRAY_LEN(regs); next++)
			if (map->regs[next]->origin.slot)
				regs[n++] = map->regs[next];
		for (size_t i = 0; n && i < proc->ntasks; i++) {
			const struct task *t = &p->tasks[proc->first_task + i];

			if (i + READ_AHEAD < proc->ntasks)
				__builtin_prefetch(t[READ_AHEAD].bytes);
			for (size_t k = 0; k < n; k++)
				note_selector(use, p->gen, t, regs[k]);
		}
	}
}

struct slot_use slots_used(const struct program *p, const struct procedure *proc)
{
	struct slot_use use = { 0 };

	note_selectors(&use, p, proc);
	for (size_t i = 0; p->gen->framing == FRAMING_SIZED && i < proc->ntasks; i++)
		note_based_packets(&use, p->gen, &p->tasks[proc->first_task + i]);
	return use;
}

static enum role infer_role(const struct generation *gen, struct slot_use use, int slot)
{
	if (slot == SLOT_WEIGHTS ||
	    (gen->weights_after_ports && !((use.read | use.written) >> slot)))
		return ROLE_WEIGHTS;
	if (slot < gen->first_port_slot)
		return slot == SLOT_SCRATCH ? ROLE_SCRATCH : ROLE_OTHER;
	return use.written >> slot & 1 ? ROLE_OUTPUT : ROLE_INPUT;
}

int slots_infer_buffers(struct program *p, struct procedure *proc)
{
	struct slot_use use = slots_used(p, proc);

	for (int slot = 0; slot < MAX_SLOTS; slot++) {
		enum role role = infer_role(p->gen, use, slot);
		const char *name = role_name(role);
		struct buffer *b;

		if (!((use.read | use.written | use.kernel) >> slot & 1) ||
		    procedure_buffer(proc, slot))
			continue;
		if (slot != SLOT_WEIGHTS && slot != SLOT_SCRATCH)
			name = arena_printf(&p->arena, "slot%d", slot);
		b = procedure_add_buffer(p, proc, name, role, slot);
		if (!b)
			return -1;
		b->inferred = true;
	}
	return 0;
}
