#include "text/dump.h"

#include <strings.h>

#include "base/number.h"
#include "container/container.h"
#include "container/hwx/hwx.h"
#include "model/summary.h"
#include "text/assemble.h"
#include "text/scan.h"

enum {
	PACKETS_A_LINE = 8,
	MAX_NAME_WIDTH = 24,
};

int dumper_init(struct dumper *d, struct out *o, const struct recipe *r, struct arena *a)
{
	*d = (struct dumper){
		.out = o,
		.r = r,
		.printer = printer_new(r->gen, PRINT_NONZERO, NULL, o->colour, a),
		.state = state_new(r->gen, a),
		.packer = packer_new(r->gen, a),
		.lifter = lifter_new(r->gen, a),
		.ids = ids_find(r->gen->map),
	};
	return d->printer && d->state && d->packer && d->lifter ? 0 : -1;
}

void write_name(struct out *o, const char *name)
{
	if (is_plain_name(name))
		out_str(o, name);
	else
		write_literal(o, span_of_string(name));
}

static void write_omitted(const struct dumper *d)
{
	const struct regmap *map = d->r->gen->map;
	char name[FULL_NAME_SIZE];

	for (unsigned cell = map->header_words; cell < map->ncells; cell++) {
		const struct cell *cells = d->state->cells;
		struct ref ref;

		if (cells[cell].status >= CELL_WRITTEN ||
		    !reg_is_always_written(d->r->gen, map->cell_regs[cell]))
			continue;
		ref = ref_of_cell(map, cell);
		for (; ref.element + ref.count < ref.reg->count &&
		       cells[cell + 1].status < CELL_WRITTEN;
		     cell++)
			ref.count++;
		out_printf(d->out, "  .omit %s\n", ref_name(&ref, name));
	}
}

static void write_packing(const struct dumper *d, const struct packing *packing)
{
	char name[FULL_NAME_SIZE];

	for (size_t i = 0; i < packing->npackets; i++)
		out_printf(d->out, "%s 0x%08" PRIx32 "%s", i % PACKETS_A_LINE ? "" : "  .packets",
			   packing->packets[i],
			   (i + 1) % PACKETS_A_LINE && i + 1 < packing->npackets ? "" : "\n");
	ARRAY_EACH(const struct write, w, packing->earlier, packing->nearlier) {
		struct ref ref = ref_of_address(d->r->gen->map, w->addr);

		out_printf(d->out, "  .earlier %s = 0x%" PRIx32 "\n", ref_name(&ref, name),
			   w->value);
	}
}

/* Takes out of the header what the assembler computes, and notes what must be stated instead. */
static void hide_computed(struct dumper *d, const struct recipe_task *t)
{
	const struct regmap *map = d->r->gen->map;

	for (unsigned word = 0; word < t->task.header_words; word++) {
		const struct reg *r = map->cell_regs[word];

		d->symbols.stated[word] = 0;
		ARRAY_EACH(struct field *const, f, r->fields, r->nfields + r->nshadowed) {
			if (t->stated >> (*f)->computed & 1 || *f == d->ids.dependency)
				d->symbols.stated[word] |= (*f)->mask;
			else if ((*f)->computed || *f == map->extra_word)
				d->state->cells[word].value &= ~(*f)->mask;
		}
	}
}

void dump_task_body(struct dumper *d, const struct recipe_task *t, const char *dependency)
{
	const struct packing *packing;

	state_load(d->state, &t->task);
	packing = packing_of(d->packer, d->state, &t->task);
	hide_computed(d, t);
	d->symbols.dependency = dependency;
	print_source(d->printer, d->out, d->state, &d->symbols);
	d->symbols.dependency = NULL;
	write_omitted(d);
	if (packing)
		write_packing(d, packing);
	if (t->kernel_label) {
		out_str(d->out, "  .kernel ");
		if (strcasecmp(t->kernel_label, "none") == 0)
			write_literal(d->out, span_of_string(t->kernel_label));
		else
			write_name(d->out, *t->kernel_label ? t->kernel_label : "none");
		out_char(d->out, '\n');
	}
}

static void write_axes(struct out *o, const char *lead, const uint64_t *v)
{
	out_printf(o, " %s[%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", lead, v[0], v[1],
		   v[2], v[3]);
}

bool port_size_overflows(const struct tensor *t)
{
	struct tensor usual = *t;
	uint64_t size;

	tensor_set_strides(&usual);
	size = MAX(usual.strides[2], multiply_saturating(t->shape[3], usual.strides[3]));
	for (size_t axis = NAXES - 1; axis-- > 0;)
		size = multiply_saturating(size, t->shape[axis]);
	return MAX(size, multiply_saturating(t->shape[0], t->strides[0])) > INT64_MAX;
}

void dump_port(struct out *o, const struct buffer *port, size_t name_width, bool with_slot)
{
	struct tensor usual = port->tensor;

	tensor_set_strides(&usual);
	out_printf(o, ".%-7s", role_name(port->role));
	write_name(o, port->name);
	out_spaces(o, name_width - MIN(strlen(port->name), name_width));
	if (port->has_tensor) {
		if (element_name(usual.element))
			out_printf(o, "  %s", element_name(usual.element));
		else
			out_printf(o, "  t%" PRIu32, usual.element);
		write_axes(o, "", usual.shape);
		if (memcmp(usual.strides, port->tensor.strides, sizeof(usual.strides)) != 0)
			write_axes(o, "strides=", port->tensor.strides);
		if (port->tensor.word38)
			out_printf(o, " word38=%" PRIu32, port->tensor.word38 + 1);
		if (port->tensor.word78)
			out_printf(o, " word78=%" PRIu32, port->tensor.word78 + 1);
	}
	if (!port->has_tensor || port->size != usual.shape[0] * port->tensor.strides[0] ||
	    port_size_overflows(&port->tensor))
		out_printf(o, " size=0x%" PRIx64, port->size);
	if (port->slot == NO_SLOT)
		out_str(o, " slot=none\n");
	else
		out_printf(o, with_slot ? " slot=%d\n" : "  # slot %d\n", port->slot);
}

/* Whether the assembler would give them these slots, were they declared in this order. */
static bool has_usual_slots(const struct recipe *r, const struct buffer *ports,
			    struct buffer *trial, size_t nports)
{
	for (size_t i = 0; i < nports; i++) {
		trial[i] = ports[i];
		trial[i].slot = ports[i].slot == NO_SLOT ? NO_SLOT : SLOT_UNASSIGNED;
	}
	recipe_assign_slots(r, trial, nports);
	for (size_t i = 0; i < nports; i++)
		if (trial[i].slot != ports[i].slot)
			return false;
	return true;
}

/* Inputs first, as they are read. */
static int write_ports(struct out *o, struct recipe *r, const struct recipe_procedure *proc)
{
	struct buffer *ports = arena_alloc(&r->arena, 2 * proc->nports, sizeof(*ports));
	size_t n = 0, width = 0;
	bool usual;

	if (!ports)
		return -1;
	for (enum role role = ROLE_INPUT; role <= ROLE_OUTPUT; role++)
		for (size_t i = 0; i < proc->nports; i++)
			if (proc->ports[i].role == role)
				ports[n++] = proc->ports[i];
	for (size_t i = 0; i < n; i++)
		width = MAX(width, MIN(strlen(ports[i].name), MAX_NAME_WIDTH));
	usual = has_usual_slots(r, ports, ports + n, n);
	for (size_t i = 0; i < n; i++)
		dump_port(o, &ports[i], width, !usual);
	return 0;
}

static void name_slot(struct dumper *d, int slot, const char *name)
{
	if (slot >= 0 && slot < MAX_SLOTS && slot != d->r->gen->data_set_slot)
		d->symbols.slots[slot] = name;
}

/* A name that is too long for a line leaves the slot its number. */
static void name_port(struct dumper *d, const struct buffer *port)
{
	struct out name = { 0 };

	if (strcasecmp(port->name, "slot") == 0 || strcasecmp(port->name, "none") == 0)
		write_literal(&name, span_of_string(port->name));
	else
		write_name(&name, port->name);
	if (port->slot >= 0 && port->slot < MAX_SLOTS && name.len <= NAME_MAX_LEN && !name.error)
		name_slot(d, port->slot,
			  memcpy(d->port_names[port->slot], out_string(&name), name.len + 1));
	out_release(&name);
}

static bool has_port_like(const struct recipe_procedure *proc, const char *name)
{
	for (size_t i = 0; i < proc->nports; i++)
		if (strcasecmp(proc->ports[i].name, name) == 0)
			return true;
	return false;
}

void dump_name_slots(struct dumper *d, const struct recipe_procedure *proc)
{
	int section = recipe_main_section(d->r);

	memset(d->symbols.slots, 0, sizeof(d->symbols.slots));
	/* The weights come last in a dump, so only their usual slot is known to the tasks. */
	if (!has_port_like(proc, "weights") &&
	    (section == SECTION_CONST || d->r->container == CONTAINER_HWX))
		name_slot(d, recipe_usual_weights_slot(d->r, proc, section), "weights");
	if (!has_port_like(proc, "scratch"))
		name_slot(d, SLOT_SCRATCH, "scratch");
	ARRAY_EACH(const struct buffer, port, proc->ports, proc->nports)
		name_port(d, port);
}

static void write_tasks(struct dumper *d, const struct recipe_procedure *proc, size_t first_number)
{
	char summary[SUMMARY_SIZE], dependency[NUMBER_MAX];
	struct operation op;

	dump_name_slots(d, proc);
	for (size_t i = 0; i < proc->ntasks && !d->out->error; i++) {
		const struct recipe_task *t = &proc->tasks[i];

		*put_uint(stpcpy(dependency, "t"), first_number + t->dependency - 1) = '\0';
		state_load(d->state, &t->task);
		lift(d->lifter, d->state, &op);
		out_printf(d->out, "\ntask t%zu {  # %s\n", first_number + i,
			   summary_text(&op, summary));
		dump_task_body(d, t, t->dependency ? dependency : NULL);
		out_str(d->out, "}\n");
	}
}

void dump_scratch(struct out *o, const struct recipe *r)
{
	out_printf(o, ".scratch 0x%" PRIx64, r->scratch_size);
	if (r->scratch_figure != NOT_GIVEN)
		out_printf(o, " figure=0x%" PRIx64 " for 0x%" PRIx64, (uint64_t)r->scratch_figure,
			   r->scratch_size);
	out_char(o, '\n');
}

void dump_weights_name(struct out *o, const struct recipe *r, const char *lead, int section)
{
	out_str(o, lead);
	if (section != recipe_main_section(r))
		out_printf(o, section == SECTION_CONST ? " section=const" : " section=kern_%d",
			   section);
}

static void write_preface(struct out *o, const struct recipe *r)
{
	out_printf(o, ".format %d\n.target %s\n.container %s\n", TEXT_FORMAT, r->gen->name,
		   container_name(r->container));
	if (r->container == CONTAINER_HWX)
		out_printf(o, ".layout %s\n", recipe_style(r)->version);
	dump_frame(o, r);
	if (r->scratch_size)
		dump_scratch(o, r);
}

int dump_write(struct out *o, struct recipe *r)
{
	size_t ntasks = 0;
	struct dumper d;

	if (dumper_init(&d, o, r, &r->arena) < 0)
		return -1;
	write_preface(o, r);
	ARRAY_EACH(const struct recipe_procedure, proc, r->procedures, r->nprocedures) {
		out_str(o, proc->name || proc->nports || proc->first_id ? "\n" : "");
		if (proc->name || r->nprocedures > 1) {
			out_str(o, ".procedure ");
			write_name(o, proc->name ? proc->name : "");
			out_char(o, '\n');
		}
		if (proc->first_id)
			out_printf(o, ".first_id %" PRIu32 "\n", proc->first_id);
		if (proc->within_pages)
			out_str(o, ".within_pages\n");
		if (write_ports(o, r, proc) < 0)
			return -1;
		write_tasks(&d, proc, ntasks);
		ntasks += proc->ntasks;
	}
	ARRAY_EACH(const struct weights, w, r->weights, r->nweights) {
		dump_weights_name(o, r, "\n.weights", w->section);
		if (w->slot != NO_SLOT)
			out_printf(o, " slot=%d", w->slot);
		dump_data(o, w->bytes, AS_WEIGHTS, 0);
	}
	dump_container(o, r);
	return 0;
}
