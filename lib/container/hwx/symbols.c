/* The symbols of an .hwx, and the relocations that mark where its tasks refer to weights. */
#include "container/hwx/plan.h"

#include "base/table.h"
#include "program/kernel.h"

enum {
	DESC_READ = 2,
	DESC_TYPE_MODULUS = 32, /* the compiler keeps only five bits of a shape's type number */
	LABEL_WORDS = 4,
};

struct symbol_writer {
	struct hwx_plan *plan;
	struct kernel_fields fields;
	struct state *state;
	struct table tiles; /* those that have their symbol: tasks may share weights */
	struct out name;
};

/* The name is in `s->name`. */
static void add_symbol(struct symbol_writer *s, uint8_t type, size_t section, uint16_t desc,
		       uint64_t value)
{
	macho_plan_symbol(&s->plan->macho, (struct macho_symbol){ out_span(&s->name), type,
								  (uint8_t)section, desc, value });
	s->name.len = 0;
}

/* Apple's labels look like hashes, but of nothing that is known; ours need only differ. */
static void make_label(struct out *o, const struct kernel_tile *first)
{
	uint64_t hash = hash_mix(first->offset, (uint64_t)first->section);

	out_char(o, 'K');
	for (uint64_t i = 1; i <= LABEL_WORDS; i++)
		out_printf(o, "%016" PRIX64, hash = hash_mix(hash, i));
}

static int add_tile_symbol(struct symbol_writer *s, const char *label,
			   const struct kernel_tile *first, const struct kernel_tile *tile)
{
	size_t section = plan_weights_section(s->plan, tile->section);
	uint64_t value = section ? plan_section(s->plan, section)->addr + tile->offset : 0;
	void **seen;

	if (label)
		out_str(&s->name, label);
	else
		make_label(&s->name, first);
	if (!tile->table_only)
		out_printf(&s->name, HWX_CORE_SUFFIX "%u", tile->core);
	seen = table_entry(&s->tiles, hash_bytes(value, out_span(&s->name)), &s->plan->r->arena);
	if (!seen)
		return -1;
	if (!*seen && section)
		add_symbol(s, SYMBOL_EXPORTED, section, DESC_READ, value);
	*seen = s;
	s->name.len = 0;
	return 0;
}

static void add_relocation(struct hwx_plan *plan, size_t text_off, unsigned nwords, int weights)
{
	unsigned log_bytes = nwords > 1 || plan->r->form.abi3 ? 3 : 2;

	out_le32(&plan->macho.relocations, (uint32_t)text_off);
	out_le32(&plan->macho.relocations, RELOCATION_PC_RELATIVE |
						   log_bytes << RELOCATION_LENGTH_SHIFT |
						   (uint32_t)plan_weights_section(plan, weights));
}

/* A linked task has one for each core's offset, and a sized task for each based packet. */
static void add_relocations(struct symbol_writer *s, const struct recipe_procedure *proc,
			    const struct task *t, size_t text_off)
{
	const struct recipe *r = s->plan->r;
	const struct reg *offsets = s->fields.addr ? s->fields.addr->reg : NULL;
	struct write_cursor cursor = task_writes(t, r->gen->framing);
	struct write w;
	int section;

	for (bool first = true; write_next(&cursor, &w); first = !cursor.packet.count) {
		size_t off = text_off + 4 * (size_t)(cursor.index - 1);
		struct ref ref = ref_of_address(r->gen->map, w.addr);
		struct kernel_tile tile = { .core = ref.element };

		if (first && kernel_section_of_slot(r, proc, w.slot, &section))
			add_relocation(s->plan, off, cursor.packet.count + 1, section);
		else if (r->gen->framing == FRAMING_LINKED && offsets && ref.reg == offsets &&
			 kernel_next_tile(&s->fields, r, proc, s->state, &tile) &&
			 tile.core == ref.element)
			add_relocation(s->plan, off, 1, tile.section);
	}
}

static int add_kernels(struct symbol_writer *s)
{
	const struct recipe *r = s->plan->r;
	const struct extent *place = s->plan->tasks;

	ARRAY_EACH(const struct recipe_procedure, proc, r->procedures, r->nprocedures) {
		for (size_t k = 0; k < proc->ntasks; k++, place++) {
			const struct recipe_task *t = &proc->tasks[k];
			struct kernel_tile first = { 0 }, tile;

			state_load(s->state, &t->task);
			add_relocations(s, proc, &t->task, place->file_off);
			if ((t->kernel_label && !*t->kernel_label) ||
			    !kernel_next_tile(&s->fields, r, proc, s->state, &first))
				continue;
			for (tile = first; kernel_next_tile(&s->fields, r, proc, s->state, &tile);
			     tile.core++)
				if (add_tile_symbol(s, t->kernel_label, &first, &tile) < 0)
					return -1;
		}
	}
	return 0;
}

static void add_streams(struct symbol_writer *s)
{
	const struct hwx_plan *plan = s->plan;

	for (size_t i = 0; i < plan->r->nprocedures; i++) {
		if (!plan->r->procedures[i].name && plan->r->nprocedures == 1)
			continue;
		out_printf(&s->name, HWX_STREAM_SYMBOL "%s",
			   plan->r->procedures[i].name ? plan->r->procedures[i].name : "");
		add_symbol(s, SYMBOL_EXPORTED, plan->text_section, 0,
			   plan_section(plan, plan->text_section)->addr +
				   plan->streams[i].file_off);
	}
}

static void add_ports(struct symbol_writer *s)
{
	const struct hwx_plan *plan = s->plan;

	ARRAY_EACH(const struct planned_port, p, plan->ports, plan->nports) {
		out_str(&s->name, p->port->name);
		add_symbol(s, SYMBOL_EXPORTED, p->section,
			   p->port->role == ROLE_INPUT && plan->style->marks_inputs ? DESC_READ : 0,
			   plan_section(plan, p->section)->addr);
	}
}

/* Stabs, which describe types, come after the symbols that have a place. */
static void add_extras(struct symbol_writer *s, bool stabs)
{
	const struct hwx_recipe *hwx = &s->plan->r->hwx;
	const struct macho_plan *m = &s->plan->macho;

	ARRAY_EACH(const struct extra_symbol, e, hwx->symbols, hwx->nsymbols) {
		struct macho_symbol symbol = e->symbol;

		for (size_t i = 0; e->section && i < m->nsections; i++) {
			if (strcmp(m->sections[i].name, e->section) == 0 &&
			    strcmp(m->segments[m->sections[i].segment].name, e->segment) == 0) {
				symbol.section = (uint8_t)(i + 1);
				symbol.value += m->sections[i].addr;
				break;
			}
		}
		if (stabs == (symbol.type >= SYMBOL_SHAPE))
			macho_plan_symbol(&s->plan->macho, symbol);
	}
}

/* Each port's shape once more, as nested array types in the notation of stabs. */
static void add_types(struct symbol_writer *s)
{
	const struct hwx_plan *plan = s->plan;
	unsigned type = plan->r->hwx.ntypes == NOT_GIVEN ? plan->style->ntypes
							 : (unsigned)plan->r->hwx.ntypes;

	for (unsigned i = 0; i < type; i++) {
		out_str(&s->name, hwx_type_symbols[i]);
		add_symbol(s, SYMBOL_TYPE, 0, 0, 0);
	}
	ARRAY_EACH(const struct planned_port, p, plan->ports, plan->nports) {
		const struct tensor *t = &p->port->tensor;
		unsigned first = type + 1;

		if (!p->port->has_tensor)
			continue;
		out_printf(&s->name, "%s:t%u=", p->port->name, ++type);
		for (size_t axis = 0; axis < NAXES; axis++)
			out_printf(&s->name, "ar1;0;%" PRIu64 ";%u=s%" PRIu64 "%c:", t->shape[axis],
				   ++type, t->strides[axis], "nchw"[axis]);
		out_uint(&s->name, t->element);
		add_symbol(s, SYMBOL_SHAPE, 0, first % DESC_TYPE_MODULUS, 0);
	}
}

int hwx_plan_symbols(struct hwx_plan *plan)
{
	struct recipe *r = plan->r;
	struct symbol_writer s = { .plan = plan,
				   .fields = kernel_fields_find(r->gen),
				   .state = state_new(r->gen, &r->arena) };
	int status = s.state ? add_kernels(&s) : -1;

	if (plan->runtime)
		add_streams(&s);
	add_ports(&s);
	add_extras(&s, false);
	if (!r->form.abi3)
		add_types(&s);
	add_extras(&s, true);
	if (s.name.error)
		status = diag_no_memory(r->arena.diag);
	out_release(&s.name);
	return status;
}
