/* Gives each buffer of a run its memory, and finds buffers by the names that users give them. */
#include "run/run.h"

#include "base/huge_pages.h"
#include "base/number.h"
#include "base/text.h"
#include "model/ports.h"
#include "program/slots.h"

enum {
	MAX_TOTAL_MIB = 2048,
};

static const char *make_label(const struct run *r, const struct buffer *b)
{
	if (!buffer_is_port(b))
		return arena_printf(r->arena, "%s (slot %d)",
				    b->role == ROLE_WEIGHTS && r->p->container == CONTAINER_TD
					    ? role_name(b->role)
					    : b->name,
				    b->slot);
	if (b->inferred)
		return arena_printf(r->arena, "%s slot %d", role_name(b->role), b->slot);
	return arena_printf(r->arena, "%s '%s' (slot %d)", role_name(b->role), b->name, b->slot);
}

static struct span initial_bytes(const struct run *r, const struct buffer *b)
{
	return b->role == ROLE_TASKS ? span_clip(r->p->bytes, r->proc->file_off, r->proc->size)
				     : b->bytes;
}

static bool needs_contents(const struct run *r, const struct port_layout *port)
{
	const struct buffer *b = port->buffer;

	if (b->role == ROLE_INPUT)
		return port->read || (!b->inferred && !r->tasks.n);
	/* Zeros after a bare stream may be padding, in place of weights that were left out. */
	return b->role == ROLE_WEIGHTS && port->read &&
	       (!b->bytes.len || (r->p->container == CONTAINER_TD && port->touched > b->size &&
				  span_is_zero(b->bytes)));
}

static int add_buffer(struct run *r, const struct port_layout *port, uint64_t *room)
{
	struct run_buffer *added = ARENA_PUSH(r->arena, r->buffers, r->nbuffers);
	const struct buffer *b = port->buffer;
	struct span bytes = initial_bytes(r, b);
	uint64_t size = port_memory_size(port);
	const char *label = make_label(r, b);

	if (!added || !label)
		return -1;
	if (port->size >= *room)
		return diag_error(r->diag, loc_file(r->p->name),
				  "%s needs %" PRIu64 " bytes, and all buffers may have %d MiB",
				  label, port->size, MAX_TOTAL_MIB);
	*room -= size;
	*added = (struct run_buffer){
		.name = b->name,
		.label = label,
		.role = b->role,
		.slot = b->slot,
		.memory = { .bytes = huge_pages_alloc(r->arena, size), .size = size },
		.layout = port->layout,
		.other_type = port->other_type,
		.inferred = port->inferred,
		.needed = needs_contents(r, port),
	};
	if (!added->memory.bytes)
		return -1;
	if (bytes.len)
		memcpy(added->memory.bytes, bytes.data, bytes.len);
	if (port->why_flat)
		diag_remark(r->diag, loc_file(r->p->name), "%s is taken as a row of %s: %s", label,
			    element_type(port->layout.format), port->why_flat);
	return 0;
}

int run_add_l2(struct run *r, struct memory l2)
{
	struct run_buffer *b = ARENA_PUSH(r->arena, r->buffers, r->nbuffers);

	if (!b)
		return -1;
	*b = (struct run_buffer){ .name = "l2", .label = "L2", .slot = NO_SLOT, .memory = l2 };
	b->layout = layout_flat(FORMAT_FP16, b->memory.size);
	return 0;
}

int run_create_buffers(struct run *r)
{
	uint64_t room = (uint64_t)MAX_TOTAL_MIB << 20;
	struct ports ports;

	ports_find(&ports, r->p, r->proc, r->flow, &r->tasks);
	ARRAY_EACH(const struct port_layout, port, ports.at, ports.n)
		if (add_buffer(r, port, &room) < 0)
			return -1;
	return 0;
}

/*
 * A driver may fill the outputs with 0xff itself. That hides no preset of fp16, which is put back
 * afterwards, and it is the usual preset of bytes.
 */
void job_add_buffer(struct job *job, int slot, const struct run_buffer *b)
{
	bool is_fp16 = b->layout.format == FORMAT_FP16 && !b->other_type;
	bool has_own_preset = !format_is_float(b->layout.format) && b->preset != UINT8_MAX;

	job->slots[slot] = b->memory;
	if (is_fp16)
		job->fp16_slots |= slot_mask(slot);
	if (b->role == ROLE_OUTPUT ? b->given || has_own_preset : b->named)
		job->user_slots |= slot_mask(slot);
}

struct job run_job(const struct run *r, uint64_t repeat)
{
	struct job job = { .program = r->p, .procedure = r->proc, .repeat = repeat };

	RUN_BUFFER_EACH(b, r)
		if (b->slot != NO_SLOT && b->role != ROLE_TASKS)
			job_add_buffer(&job, b->slot, b);
	return job;
}

static bool has_name(const struct run_buffer *b, struct span name)
{
	return span_equal(span_of_string(b->name), name);
}

/* A model may call a port "weights" or "scratch". The other buffer then goes by its slot. */
static bool is_port_named(const struct run_buffer *b, struct span name)
{
	return (b->role == ROLE_INPUT || b->role == ROLE_OUTPUT) && has_name(b, name);
}

static bool has_slot(const struct run_buffer *b, struct span name)
{
	uint64_t slot;

	if (span_starts_with(name, "slot"))
		name = span_from(name, strlen("slot"));
	return parse_uint(name, &slot) && slot < MAX_SLOTS && (int)slot == b->slot;
}

/* The compiler calls an output "probs@output" where the model says "probs". */
static bool has_stem(const struct run_buffer *b, struct span name)
{
	struct span rest = span_of_string(b->name), stem;

	span_cut(&rest, '@', &stem);
	return span_equal(stem, name) || name_is(b->name, name);
}

static bool is_weights(const struct run_buffer *b, struct span name)
{
	return b->role == ROLE_WEIGHTS && name_is(role_name(b->role), name);
}

static void report_choices(const struct run *r, const char *problem)
{
	struct out list = { 0 };

	RUN_BUFFER_EACH(b, r)
		if (b->role != ROLE_TASKS)
			out_printf(&list, "%s%s", list.len ? ", " : "", b->label);
	if (problem)
		diag_error(r->diag, loc_file(r->p->name), "%s; it has %s", problem,
			   out_string(&list));
	out_release(&list);
}

static struct run_buffer *only_port(struct run *r, const char *text, enum role role)
{
	struct run_buffer *found = NULL;
	size_t n = 0;

	RUN_BUFFER_EACH(b, r)
		if (b->role == role && !n++)
			found = b;
	if (n == 1)
		return found;
	report_choices(r, arena_printf(r->arena, "say which port is meant, as in PORT=%s", text));
	return NULL;
}

static struct run_buffer *find_by_name(struct run *r, struct span name)
{
	static bool (*const tests[])(const struct run_buffer *, struct span) = {
		is_port_named, has_name, has_slot, has_stem, is_weights,
	};

	for (size_t i = 0; i < ARRAY_LEN(tests); i++) {
		struct run_buffer *found = NULL;
		size_t n = 0;

		RUN_BUFFER_EACH(b, r)
			if (tests[i](b, name) && !n++)
				found = b;
		if (n > 1)
			report_choices(
				r,
				arena_printf(r->arena,
					     "'%.*s' fits %zu buffers, so give the slot's number",
					     SPAN_ARG(name), n));
		if (n)
			return n == 1 ? found : NULL;
	}
	report_choices(r, arena_printf(r->arena, "there is no port '%.*s'", SPAN_ARG(name)));
	return NULL;
}

struct run_buffer *run_buffer_find(struct run *r, const char *name, enum role role)
{
	return name ? find_by_name(r, span_of_string(name)) : only_port(r, "...", role);
}

struct run_buffer *run_buffer_named(struct run *r, const char **text, enum role role)
{
	struct span rest = span_of_string(*text), name;
	struct run_buffer *b = NULL;

	if (!span_cut(&rest, '=', &name)) {
		b = only_port(r, *text, role);
	} else if (!rest.len) {
		diag_error(r->diag, LOC_NONE, "nothing follows '%s'", *text);
	} else {
		b = find_by_name(r, name);
		*text += name.len + 1;
	}
	if (b)
		b->named = true;
	return b;
}
