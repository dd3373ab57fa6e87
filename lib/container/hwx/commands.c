/* The load commands that only an .hwx has: ports, program and tensor descriptors, banner. */
#include "container/hwx/plan.h"

#include <stdlib.h>

#include "program/stream.h"
#include "regdb/bindings.h"

#define OUTPUT_SUFFIX "@output"

struct totals {
	uint64_t debug_events, events, longest_task;
};

static void put_string(struct out *o, unsigned field, const char *text, const char *suffix)
{
	out_put32(o, field, (uint32_t)o->len);
	out_str(o, text);
	out_bytes(o, suffix, strlen(suffix) + 1);
}

static void open_thread(struct out *o, uint32_t flavour, size_t state_end)
{
	out_pad_to(o, state_end);
	out_put32(o, THREAD_FLAVOUR, flavour);
}

/* The strings follow. */
static void close_state(struct out *o)
{
	out_put32(o, THREAD_NWORDS, (uint32_t)(o->len - THREAD_STATE) / 4);
}

static void add_port(struct hwx_plan *plan, const struct planned_port *p, struct out *o)
{
	uint64_t addr = plan_section(plan, p->section)->addr;
	bool old = plan->style->outputs_first;

	if (old && addr > UINT32_MAX && !plan->misfit)
		plan->misfit = arena_printf(
			&plan->r->arena,
			"the port %s would lie at 0x%" PRIx64
			", but .layout %s has addresses of 32 bits; choose a later one",
			p->port->name, addr, plan->style->version);
	out_pad_to(o, PORT_ADDRESS + (old ? 4 : 8));
	if (old)
		out_put32(o, PORT_ADDRESS, (uint32_t)addr);
	else
		out_put64(o, PORT_ADDRESS, addr);
	put_string(o, PORT_NAME, p->port->name, "");
	macho_plan_command(&plan->macho, old ? MACHO_LOADFVMLIB : HWX_PORT_COMMAND, o);
}

/* With the bits beside the field that have no name, as the compiler counts them. */
static unsigned count_events(const struct task *t, const struct field *f)
{
	return f ? (unsigned)__builtin_popcount(task_word(t, f->reg->cell) &
						(f->mask | ~f->reg->named))
		 : 0;
}

static struct totals add_up(const struct generation *gen, const struct recipe_procedure *proc)
{
	const struct field *debug = gen->bound->header.debug_events;
	const struct field *events = gen->bound->header.events;
	const struct field *cycles = gen->bound->header.estimate;
	struct totals totals = { 0 };

	ARRAY_EACH(const struct recipe_task, t, proc->tasks, proc->ntasks) {
		if (debug)
			totals.debug_events +=
				(unsigned)__builtin_popcount(task_header_field(&t->task, debug));
		totals.debug_events += gen->implied_debug_events;
		totals.events += count_events(&t->task, events);
		if (cycles)
			totals.longest_task =
				MAX(totals.longest_task, task_header_field(&t->task, cycles));
	}
	return totals;
}

/* That driver holds these figures to bounds of its own, and passes none of them on. */
static struct totals bound_for_abi3(struct totals totals, const struct recipe_procedure *proc)
{
	uint64_t packets = 0, port_bytes = 0;

	ARRAY_EACH(const struct recipe_task, t, proc->tasks, proc->ntasks)
		packets += (t->task.nwords - t->task.header_words) / 2;
	ARRAY_EACH(const struct buffer, port, proc->ports, proc->nports)
		port_bytes += round_up(port->size, PAGE_BYTES);
	return (struct totals){ MAX(MIN(totals.debug_events, packets), 1), ABI3_EVENTS,
				MIN(totals.longest_task, port_bytes) };
}

static void add_attribute(struct out *o, const struct descriptor_layout *layout, uint32_t tag,
			  uint64_t value)
{
	out_le32(o, tag);
	out_le32(o, sizeof(value));
	out_le64(o, value);
	if (o->buf)
		out_put32(o, layout->nattributes, span_u32(out_span(o), layout->nattributes) + 1);
}

static void add_attributes(const struct recipe *r, struct out *o,
			   const struct descriptor_layout *layout, uint64_t longest_task)
{
	out_le64(o, 0);
	if (r->gen->long_attributes && r->scratch_size) {
		add_attribute(o, layout, ATTRIBUTE_SCRATCH, r->scratch_size);
		add_attribute(o, layout, ATTRIBUTE_3, ATTRIBUTE_3_VALUE);
	}
	if (r->gen->long_attributes)
		add_attribute(o, layout, ATTRIBUTE_7, ATTRIBUTE_7_VALUE);
	add_attribute(o, layout, ATTRIBUTE_LONGEST_TASK, longest_task);
}

static void put_slot(struct hwx_plan *plan, struct out *o, const struct descriptor_layout *layout,
		     int slot, size_t section)
{
	int nslots = descriptor_slots(layout);

	if (!section || slot < 0)
		return;
	if (slot < nslots)
		out_put64(o, THREAD_STATE + layout->slot_stride * (size_t)slot,
			  plan_section(plan, section)->addr);
	else if (!plan->misfit)
		plan->misfit = arena_printf(&plan->r->arena, "an %s .hwx has slots 0 to %d, not %d",
					    plan->r->gen->name, nslots - 1, slot);
}

static void put_slots(struct hwx_plan *plan, const struct recipe_procedure *proc, struct out *o,
		      const struct descriptor_layout *layout)
{
	const struct recipe *r = plan->r;

	put_slot(plan, o, layout, SLOT_TASKS, plan->text_section);
	put_slot(plan, o, layout, SLOT_WEIGHTS, plan->const_section);
	put_slot(plan, o, layout, SLOT_SCRATCH, plan->scratch_section);
	ARRAY_EACH(const struct weights, w, r->weights, r->nweights)
		put_slot(plan, o, layout, recipe_weights_slot(r, proc, w),
			 plan_weights_section(plan, w->section));
	ARRAY_EACH(const struct buffer, port, proc->ports, proc->nports)
		put_slot(plan, o, layout, port->slot, hwx_planned_port(plan, port)->section);
}

static const char *procedure_name(const struct recipe_procedure *proc)
{
	return proc->name ? proc->name : HWX_USUAL_PROCEDURE;
}

static void add_program(struct hwx_plan *plan, size_t index, struct out *o)
{
	const struct recipe *r = plan->r;
	const struct recipe_procedure *proc = &r->procedures[index];
	bool linked = r->gen->framing == FRAMING_LINKED;
	uint32_t flavour = linked ? FLAVOUR_LINKED_PROGRAM : FLAVOUR_SIZED_PROGRAM;
	const struct descriptor_layout *layout = hwx_flavour_layout(flavour);
	struct totals totals = add_up(r->gen, proc);

	if (r->form.abi3)
		totals = bound_for_abi3(totals, proc);
	open_thread(o, flavour, layout->nattributes);
	put_slots(plan, proc, o, layout);
	out_put64(o, PROGRAM_STREAM,
		  plan_section(plan, plan->text_section)->addr + plan->streams[index].file_off);
	if (linked) {
		out_put32(o, layout->size, proc->ntasks ? proc->tasks[0].task.nwords - 1 : 0);
	} else {
		out_put32(o, PROGRAM_PREAMBLE_WORDS, PREAMBLE_BYTES / 4);
		out_put32(o, layout->size, (uint32_t)(plan->streams[index].size / 4));
		out_put64(o, PROGRAM_SUCCESSORS, plan->style->text_last ? UINT64_MAX : 0);
	}
	out_put32(o, layout->ntasks, (uint32_t)proc->ntasks);
	out_put32(o, layout->core_mask, (uint32_t)MAX(r->gen->core_mask, 0));
	out_put64(o, layout->scratch,
		  r->scratch_figure == NOT_GIVEN ? r->scratch_size : (uint64_t)r->scratch_figure);
	out_put64(o, layout->debug_events, totals.debug_events);
	out_put64(o, layout->events, totals.events);
	if (!plan->style->outputs_first)
		add_attributes(r, o, layout, totals.longest_task);
	close_state(o);
	put_string(o, layout->name, procedure_name(proc), "");
	macho_plan_command(&plan->macho, MACHO_THREAD, o);
}

static bool has_output_suffix(const char *name)
{
	const char *at = strrchr(name, '@');

	return at && strcmp(at, OUTPUT_SUFFIX) == 0;
}

static void add_tensor(struct hwx_plan *plan, const struct recipe_procedure *proc,
		       const struct buffer *port, struct out *o)
{
	const struct tensor *t = &port->tensor;
	bool output = port->role == ROLE_OUTPUT;
	uint64_t extent = t->strides[NAXES - 1];

	open_thread(o, FLAVOUR_TENSOR, THREAD_STATE + 4 * (size_t)plan->style->tensor_words);
	/* Nobody knows what these three are. */
	out_put32(o, THREAD_STATE, 3);
	out_put32(o, TENSOR_WORD38, t->word38 + 1);
	out_put32(o, TENSOR_WORD78, t->word78 + 1);
	out_put32(o, TENSOR_DIRECTION, output ? DIRECTION_OUTPUT : DIRECTION_INPUT);
	out_put32(o, TENSOR_ELEMENT, t->element);
	for (size_t axis = 0; axis < NAXES; axis++) {
		if (t->shape[axis] > UINT32_MAX)
			plan->misfit = arena_printf(
				&plan->r->arena, "an extent of %s is larger than an .hwx can state",
				port->name);
		out_put32(o, TENSOR_SHAPE + 4 * axis, (uint32_t)t->shape[axis]);
		out_put64(o, TENSOR_STRIDES + 8 * axis, t->strides[axis]);
		extent += (MAX(t->shape[axis], 1) - 1) * t->strides[axis];
	}
	out_put64(o, TENSOR_SIZE, t->strides[0]);
	out_put64(o, TENSOR_EXTENT, output && plan->style->output_extent ? extent : t->strides[0]);
	close_state(o);
	put_string(o, TENSOR_PROCEDURE, procedure_name(proc), "");
	put_string(o, TENSOR_NAME, port->name,
		   output && !has_output_suffix(port->name) ? OUTPUT_SUFFIX : "");
	put_string(o, TENSOR_PORT, port->name, "");
	macho_plan_command(&plan->macho, MACHO_THREAD, o);
}

static int compare_tensors(const void *a, const void *b)
{
	const struct buffer *x = a, *y = b;

	return x->role != y->role ? COMPARE(x->role, y->role) : strcmp(x->name, y->name);
}

/* The inputs by name, and then the outputs. */
static int add_tensors(struct hwx_plan *plan, const struct recipe_procedure *proc, struct out *o)
{
	struct buffer *sorted =
		arena_copy(&plan->r->arena, proc->ports, proc->nports * sizeof(*sorted));

	if (!sorted)
		return -1;
	qsort(sorted, proc->nports, sizeof(*sorted), compare_tensors);
	for (size_t i = 0; i < proc->nports; i++)
		if (sorted[i].has_tensor)
			add_tensor(plan, proc, &sorted[i], o);
	return 0;
}

static void add_plain(struct hwx_plan *plan, uint32_t kind, struct span body, struct out *o)
{
	out_pad_to(o, MACHO_COMMAND_SIZE);
	out_bytes(o, body.data, body.len);
	macho_plan_command(&plan->macho, kind, o);
}

static void add_banner(struct hwx_plan *plan, struct out *o)
{
	struct span banner = plan->r->hwx.banner;

	out_pad_to(o, MACHO_COMMAND_SIZE);
	if (banner.len)
		out_bytes(o, banner.data, banner.len);
	else
		out_printf(o, "ANEC v1\n" HWX_OWN_COMPILER "\n\t-t %s\n", plan->r->gen->name);
	out_char(o, '\0');
	macho_plan_command(&plan->macho, MACHO_IDENT, o);
}

int hwx_plan_commands(struct hwx_plan *plan)
{
	const struct recipe *r = plan->r;
	struct out command = { 0 };
	int status = 0;

	for (size_t i = 0; i < plan->nports; i++)
		add_port(plan, &plan->ports[i], &command);
	for (size_t i = 0; i < r->nprocedures && !plan->runtime; i++) {
		add_program(plan, i, &command);
		status |= add_tensors(plan, &r->procedures[i], &command);
	}
	add_banner(plan, &command);
	if (plan->style->note)
		add_plain(plan, MACHO_NOTE, (struct span){ hwx_usual_note, HWX_USUAL_NOTE_SIZE },
			  &command);
	for (size_t i = 0; i < r->hwx.ncommands; i++)
		add_plain(plan, r->hwx.commands[i].kind, r->hwx.commands[i].body, &command);
	out_release(&command);
	return status;
}
