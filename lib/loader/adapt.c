/*
 * Brings a program into the form that a loader takes. A file that keeps the loader's rules stays as
 * it is. Any other is written anew from its tasks, ports and weights alone.
 */
#include "loader/private.h"

#include "base/text.h"
#include "container/hwx/hwx.h"
#include "edit/edit.h"

enum {
	SHOWN_FAULTS = 5,
};

static int check_rules(const struct adaptation *how, const struct program *p,
		       struct findings *found, struct arena *a)
{
	return (how->for_sections ? loader_check_for_sections : loader_check)(p, how->loader, found,
									      a);
}

static bool has_other_weights(const struct adaptation *how, const struct buffer *b)
{
	const struct memory *given = how->slots && slot_mask(b->slot) ? &how->slots[b->slot] : NULL;

	return b->role == ROLE_WEIGHTS && given && given->bytes &&
	       (b->inferred ||
		!span_equal(b->bytes,
			    (struct span){ given->bytes, MIN(given->size, b->bytes.len) }));
}

/* The size that the buffer is to have. A wrapper's loader goes by pages, and not by shapes. */
static uint64_t wanted_size(const struct adaptation *how, const struct buffer *b)
{
	uint64_t given = how->slots && slot_mask(b->slot) ? how->slots[b->slot].size : 0;
	uint64_t pages = MAX(given, b->mapped);

	return pages && (pages - 1) / PAGE_BYTES * PAGE_BYTES >= b->size ? pages : b->size;
}

static bool will_do(const struct adaptation *how, const struct procedure *proc)
{
	struct findings found = { 0 };
	struct arena scratch = { 0 };
	bool fine =
		how->p->container == how->container && !(how->p->files && how->p->files->stored);

	ARRAY_EACH(const struct buffer, b, proc->buffers, proc->nbuffers)
		fine &= !has_other_weights(how, b) &&
			(!how->slots || b->role < ROLE_SCRATCH || wanted_size(how, b) == b->size);
	fine = fine && check_rules(how, how->p, &found, &scratch) == 0 && !found.nerrors;
	arena_release(&scratch);
	return fine;
}

/* The recipe has a procedure for each of the program's streams. */
static int keep_procedure(struct recipe *r, const struct program *p, const struct procedure *proc)
{
	const struct procedure *streams = p->nsegments ? p->segments : p->procedures;
	size_t n = 0;

	for (size_t i = 0; i < r->nprocedures; i++)
		if (streams[i].first_task - proc->first_task < proc->ntasks)
			r->procedures[n++] = r->procedures[i];
	r->nprocedures = n;
	if (!n)
		return diag_error(r->arena.diag, loc_file(r->name), "there is no task to load");
	return recipe_join_segments(r);
}

static int take_given_weights(struct recipe *r, const struct adaptation *how,
			      const struct procedure *proc)
{
	ARRAY_EACH(const struct buffer, b, proc->buffers, proc->nbuffers) {
		int section = b->slot == SLOT_WEIGHTS ? SECTION_CONST : recipe_main_section(r);
		struct weights *w;

		if (!has_other_weights(how, b))
			continue;
		ARRAY_EACH(const struct weights, old, r->weights, r->nweights)
			if (recipe_weights_slot(r, r->procedures, old) == b->slot)
				section = old->section;
		if (!(w = recipe_add_weights(r, section)))
			return -1;
		w->slot = b->slot;
		w->bytes = (struct span){ how->slots[b->slot].bytes, how->slots[b->slot].size };
	}
	return 0;
}

static int settle_buffers(struct recipe *r, struct adaptation *how)
{
	struct recipe_procedure *proc = r->procedures;

	if (r->container == CONTAINER_TD && recipe_declare_ports(r) < 0)
		return -1;
	if (r->scratch_size)
		r->scratch_size = wanted_size(
			how, &(struct buffer){ .slot = SLOT_SCRATCH, .size = r->scratch_size });
	ARRAY_EACH(struct buffer, port, proc->ports, proc->nports) {
		if (!slot_mask(port->slot))
			return diag_error(
				r->arena.diag, loc_file(r->name),
				"the port %s has no slot, and a loader needs one for each",
				port->name);
		port->size = wanted_size(how, port);
		if (!port->has_tensor || !port->tensor.strides[0])
			port_set_row(port);
		how->port_slots |= slot_mask(port->slot);
	}
	return 0;
}

/* As much of the name as fits, or if that is taken, a number. */
static int shorten_name(struct recipe *r, struct buffer *port)
{
	struct span start = span_clip(span_of_string(port->name), 0, ABI3_NAME_LENGTH);
	const char *name = arena_string(&r->arena, span_clip(start, 0, utf8_valid_length(start)));

	for (unsigned n = 0; name && (!*name || recipe_find_port(r->procedures, name)); n++)
		name = arena_printf(&r->arena, "%s%u", port->role == ROLE_INPUT ? "in" : "out", n);
	if (!name)
		return -1;
	diag_remark(r->arena.diag, loc_file(r->name),
		    "the port %s becomes %s, since this loader takes %d characters", port->name,
		    name, ABI3_NAME_LENGTH);
	port->name = name;
	return 0;
}

static int shape_for_abi3(struct recipe *r)
{
	struct recipe_procedure *proc = r->procedures;

	r->form.abi3 = true;
	proc->name = HWX_USUAL_PROCEDURE;
	ARRAY_EACH(struct recipe_task, t, proc->tasks, proc->ntasks)
		t->kernel_label = "";
	/* The rules refuse this many, and say so. */
	if (proc->nports > ABI3_WIDE_PORTS)
		return 0;
	ARRAY_EACH(struct buffer, port, proc->ports, proc->nports) {
		port->tensor.word38 = port->tensor.word78 = 0;
		if (strlen(port->name) > ABI3_NAME_LENGTH && shorten_name(r, port) < 0)
			return -1;
	}
	return recipe_compact_slots(r);
}

static int shape(struct recipe *r, const struct adaptation *how)
{
	unsigned abi = r->gen->linux_abi;

	r->tile_bytes = PAGE_BYTES;
	r->keep_slots = abi != 1;
	r->form.padded_stream = abi == 1;
	r->form.short_header = abi == 1 && how->loader != LOADER_OMARCHY;
	r->container_stated = false;
	if (how->for_device)
		r->rivals = (struct rivals){ 0 };
	if (recipe_convert(r, how->container) < 0)
		return -1;
	r->container_stated = true;
	if (abi == 3)
		return shape_for_abi3(r);
	return recipe_join_weights(r);
}

static struct program *rewrite(struct adaptation *how, const struct procedure *proc, struct diag *d)
{
	struct recipe *r = recipe_outline(how->p, d);
	struct program *made = NULL;

	if (r && keep_procedure(r, how->p, proc) == 0 && take_given_weights(r, how, proc) == 0 &&
	    settle_buffers(r, how) == 0 && shape(r, how) == 0)
		made = recipe_build(r, how->p->gen->db, NULL);
	recipe_free(r);
	return made;
}

/* Of the general checks, those that keep the engine inside the memory that it was given. */
static int check_accesses(const struct program *p, struct findings *found, struct arena *a)
{
	struct findings all;

	if (check_program(p, &all, a) < 0)
		return -1;
	ARRAY_EACH(const struct finding, f, all.at, all.n) {
		if (!f->error ||
		    !words_contain("unbound-slot buffer-overrun kernel-overrun", f->rule))
			continue;
		if (ARENA_APPEND(a, found->at, found->n, *f) < 0)
			return -1;
		found->nerrors++;
	}
	return 0;
}

static int report_findings(const struct adaptation *how, const struct findings *found,
			   struct diag *d)
{
	size_t nshown = 0;

	ARRAY_EACH(const struct finding, f, found->at, found->n) {
		char task[32] = "";

		if (f->error != (found->nerrors > 0) || nshown++ >= SHOWN_FAULTS)
			continue;
		if (f->task != NO_TASK)
			(void)snprintf(task, sizeof(task), "task %zu: ", f->task);
		diag_report(d, f->error ? SEVERITY_ERROR : SEVERITY_REMARK, loc_file(how->p->name),
			    "%s%s%s (rule %s)", f->error ? "it cannot be loaded: " : "", task,
			    f->reason, f->rule);
	}
	return found->nerrors ? -1 : 0;
}

int loader_adapt(struct adaptation *how, struct diag *d)
{
	const struct program *p = how->p;
	const struct procedure *proc = how->proc ? how->proc : p->procedures;
	struct findings found = { 0 };
	struct arena scratch = { .diag = d };
	int status = -1;

	if (!how->proc && p->nprocedures > 1)
		return diag_error(d, loc_file(p->name),
				  "a loader takes one procedure, and this has %zu; choose one with "
				  "aneasm --procedure",
				  p->nprocedures);
	if (will_do(how, proc)) {
		how->result = p;
		ARRAY_EACH(const struct buffer, b, proc->buffers, proc->nbuffers)
			how->port_slots |= buffer_is_port(b) ? slot_mask(b->slot) : 0;
	} else if (!(how->result = how->made = rewrite(how, proc, d))) {
		return -1;
	}
	if (check_rules(how, how->result, &found, &scratch) == 0 &&
	    check_accesses(how->result, &found, &scratch) == 0)
		status = report_findings(how, &found, d);
	arena_release(&scratch);
	return status;
}
