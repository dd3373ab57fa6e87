/* Lays out the segments of an .hwx as Apple's compiler does; docs/reference/formats.md has the
 * rules. */
#include "container/hwx/plan.h"

#include "program/stream.h"

enum {
	FIRST_ADDRESS = 0x30000000,
	PAGE_SHIFT = 14,
	DATA_SHIFT = 6,
};

static const struct macho_section text_section = { "__text", .align = PAGE_SHIFT,
						   .flags = SECTION_TYPE_TEXT };
static const struct macho_section const_section = { "__const", .align = DATA_SHIFT,
						    .flags = SECTION_TYPE_CONST };
static const struct macho_section scratch_section = { "__bss", .align = DATA_SHIFT,
						      .flags = SECTION_TYPE_SCRATCH };
static const struct macho_section input_section = { "__const", .align = PAGE_SHIFT,
						    .flags = SECTION_TYPE_INPUT };
static const struct macho_section output_section = { "__data", .align = PAGE_SHIFT,
						     .flags = SECTION_TYPE_OUTPUT };

static int open_segment(struct hwx_plan *plan, const char *name, uint32_t prot, uint32_t flags)
{
	struct macho_segment segment = { .prot = prot, .max_prot = prot, .flags = flags };

	(void)snprintf(segment.name, sizeof(segment.name), "%s", name);
	return macho_plan_segment(&plan->macho, segment);
}

/* Each returns the section's number, or 0. */
static size_t add_stored(struct hwx_plan *plan, struct macho_section section, struct span bytes)
{
	section.bytes = bytes.data ? bytes : span_of_string("");
	section.size = bytes.len;
	return macho_plan_section(&plan->macho, section);
}

static size_t add_empty(struct hwx_plan *plan, struct macho_section section, uint64_t size)
{
	section.size = size;
	return macho_plan_section(&plan->macho, section);
}

static int add_text(struct hwx_plan *plan)
{
	static const uint8_t placeholder[PLACEHOLDER_BYTES];
	const struct weights *w = recipe_weights(plan->r, SECTION_CONST);

	if (open_segment(plan, "__TEXT", PROT_READ_BIT | PROT_EXECUTE_BIT, SEGMENT_NO_RELOCATIONS) <
		    0 ||
	    !(plan->text_section = add_stored(plan, text_section, out_span(&plan->text))))
		return -1;
	if (!w && plan->runtime)
		return 0;
	plan->const_section =
		add_stored(plan, const_section,
			   w ? w->bytes : (struct span){ placeholder, sizeof(placeholder) });
	return plan->const_section ? 0 : -1;
}

static int add_scratch(struct hwx_plan *plan)
{
	if (!plan->r->scratch_size)
		return 0;
	if (open_segment(plan, "__DATA", PROT_READ_BIT | PROT_WRITE_BIT, SEGMENT_NO_RELOCATIONS) <
	    0)
		return -1;
	plan->scratch_section = add_empty(plan, scratch_section, plan->r->scratch_size);
	return plan->scratch_section ? 0 : -1;
}

static int add_kern_sections(struct hwx_plan *plan)
{
	ARRAY_EACH(const struct weights, w, plan->r->weights, plan->r->nweights) {
		struct macho_section section = const_section;
		char name[MACHO_NAME_SIZE];

		if (w->section == SECTION_CONST)
			continue;
		hwx_weights_names(w->section, name, section.name);
		if (open_segment(plan, name, PROT_READ_BIT, SEGMENT_NO_RELOCATIONS) < 0 ||
		    !(plan->kern_sections[w->section] = add_stored(plan, section, w->bytes)))
			return -1;
	}
	return 0;
}

/* Ports that have no slot go as a dump lists them, inputs first. */
static bool segment_goes_before(const struct hwx_plan *plan, const struct buffer *a,
				const struct buffer *b)
{
	if (a->role != b->role && (plan->style->outputs_first || a->slot == b->slot))
		return a->role == ROLE_INPUT;
	return (unsigned)a->slot < (unsigned)b->slot;
}

static int list_ports(struct hwx_plan *plan, const struct recipe_procedure *proc)
{
	size_t first = plan->nports;

	ARRAY_EACH(const struct buffer, port, proc->ports, proc->nports) {
		struct planned_port *p;

		if (hwx_planned_port(plan, port))
			continue;
		if (plan->nports == MAX_PORTS)
			return diag_error(plan->r->arena.diag, loc_file(plan->r->name),
					  "more than %d ports", MAX_PORTS);
		p = ARENA_PUSH(&plan->r->arena, plan->ports, plan->nports);
		if (!p)
			return -1;
		for (; p > plan->ports + first && segment_goes_before(plan, port, p[-1].port); p--)
			*p = p[-1];
		p->port = port;
	}
	return 0;
}

const struct planned_port *hwx_planned_port(const struct hwx_plan *plan, const struct buffer *port)
{
	for (size_t i = 0; i < plan->nports; i++)
		if (strcmp(plan->ports[i].port->name, port->name) == 0 &&
		    ports_are_alike(plan->ports[i].port, port))
			return &plan->ports[i];
	return NULL;
}

static int add_ports(struct hwx_plan *plan)
{
	for (size_t i = 0; i < plan->r->nprocedures && !plan->runtime; i++)
		if (list_ports(plan, &plan->r->procedures[i]) < 0)
			return -1;
	ARRAY_EACH(struct planned_port, p, plan->ports, plan->nports) {
		bool output = p->port->role == ROLE_OUTPUT;

		if (open_segment(plan, "__FVMLIB", output ? PROT_WRITE_BIT : PROT_READ_BIT,
				 SEGMENT_IS_PORT | SEGMENT_NO_RELOCATIONS) < 0 ||
		    !(p->section = add_empty(plan, output ? output_section : input_section,
					     p->port->size)))
			return -1;
	}
	return 0;
}

static int add_extras(struct hwx_plan *plan)
{
	const struct hwx_recipe *hwx = &plan->r->hwx;

	ARRAY_EACH(const struct extra_segment, g, hwx->segments, hwx->nsegments) {
		if (open_segment(plan, g->segment.name, g->segment.prot, g->segment.flags) < 0)
			return -1;
		for (size_t i = 0; i < g->nsections; i++)
			if (!macho_plan_section(&plan->macho, g->sections[i]))
				return -1;
	}
	return 0;
}

static int add_segments(struct hwx_plan *plan)
{
	static int (*const text_first[])(struct hwx_plan *) = {
		add_text, add_scratch, add_ports, add_kern_sections, add_extras,
	};
	static int (*const text_last[])(struct hwx_plan *) = {
		add_extras, add_scratch, add_ports, add_text, add_kern_sections,
	};

	if (open_segment(plan, "__PAGEZERO", 0, SEGMENT_NO_RELOCATIONS) < 0)
		return -1;
	plan->macho.segments[0].size = PAGE_BYTES;
	plan->macho.next_addr = FIRST_ADDRESS;
	for (size_t i = 0; i < ARRAY_LEN(text_first); i++)
		if ((plan->style->text_last ? text_last : text_first)[i](plan) < 0)
			return -1;
	return 0;
}

static int write_streams(struct hwx_plan *plan, struct file_image *image)
{
	struct recipe *r = plan->r;
	int status = 0;

	plan->streams = arena_alloc(&r->arena, r->nprocedures, sizeof(*plan->streams));
	for (size_t i = 0; plan->streams && i < r->nprocedures; i++) {
		out_align(&plan->text, plan->runtime ? PAGE_BYTES : LINKED_ALIGNMENT);
		plan->streams[i].file_off = plan->text.len;
		status |= stream_write(r, &r->procedures[i], &plan->text, 0, image);
		plan->streams[i].size = plan->text.len - plan->streams[i].file_off;
	}
	plan->tasks = image->payloads;
	if (plan->text.error)
		return diag_no_memory(r->arena.diag);
	return plan->streams ? status : -1;
}

static int note_payloads(const struct hwx_plan *plan, struct file_image *image)
{
	struct recipe *r = plan->r;

	for (size_t i = 0; i < image->npayloads; i++)
		image->payloads[i].file_off += plan_section(plan, plan->text_section)->file_off;
	ARRAY_EACH(const struct weights, w, r->weights, r->nweights)
		if (file_image_add_payload(
			    r, image,
			    plan_section(plan, plan_weights_section(plan, w->section))->file_off,
			    w->bytes.len) < 0)
			return -1;
	return 0;
}

static int write_plan(struct hwx_plan *plan, struct file_image *image)
{
	struct macho_plan *m = &plan->macho;

	if (write_streams(plan, image) < 0 || add_segments(plan) < 0 ||
	    hwx_plan_commands(plan) < 0 || hwx_plan_symbols(plan) < 0)
		return -1;
	if (m->relocations.len) {
		struct macho_section *text = &m->sections[plan->text_section - 1];

		text->nrelocations = (uint32_t)(m->relocations.len / MACHO_RELOCATION_SIZE);
		text->flags |= SECTION_HAS_RELOCATIONS;
		m->segments[text->segment].flags &= ~(uint32_t)SEGMENT_NO_RELOCATIONS;
	}
	if (plan->r->form.abi3)
		m->segments[plan_section(plan, plan->text_section)->segment].flags =
			plan->scratch_section ? SEGMENT_NO_RELOCATIONS : 0;
	if (macho_write(m, &image->bytes, loc_file(plan->r->name)) < 0)
		return -1;
	return note_payloads(plan, image);
}

int hwx_write(struct recipe *r, struct file_image *image)
{
	struct hwx_plan plan = {
		.r = r,
		.style = recipe_style(r),
		.runtime = recipe_has_runtime(r),
		.macho = {
			.arena = &r->arena,
			.magic = HWX_MAGIC,
			.cpu_type = HWX_CPU_TYPE,
			.cpu_subtype = (uint32_t)r->gen->subtype,
			.file_type = HWX_FILE_TYPE,
			.flags = HWX_FLAGS,
			.page_size = PAGE_BYTES,
		},
	};
	int status = write_plan(&plan, image);

	image->misfit = plan.misfit;
	out_release(&plan.text);
	macho_plan_release(&plan.macho);
	return status;
}
