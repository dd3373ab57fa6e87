#include "experiment/memory.h"

static bool is_port(const struct run_buffer *b)
{
	return b->role == ROLE_INPUT || b->role == ROLE_OUTPUT;
}

/* Compilers differ in the slots that they give a port, so where there are names, those decide. */
static int slot_in(const struct run *other, const struct run_buffer *b)
{
	if (other->p->container == CONTAINER_HWX && is_port(b))
		ARRAY_EACH(const struct buffer, port, other->proc->buffers, other->proc->nbuffers)
			if (port->role == b->role && port->slot >= 0 && port->slot < MAX_SLOTS &&
			    strcmp(port->name, b->name) == 0)
				return port->slot;
	return b->slot;
}

static struct run_buffer *buffer_in_slot(const struct run *r, int slot)
{
	RUN_BUFFER_EACH(b, r)
		if (b->slot == slot)
			return b;
	return NULL;
}

static int require_ports(const struct run *r, const struct run *other)
{
	RUN_BUFFER_EACH(b, r) {
		const struct run_buffer *match = buffer_in_slot(other, slot_in(other, b));

		if (is_port(b) && (!match || match->role != b->role))
			return diag_error(
				r->diag, loc_file(other->p->name),
				"both programs must have the same ports, by name or by slot, and this one lacks %s",
				b->label);
	}
	return 0;
}

int trial_memory_make_room(struct trial_memory *m, struct run *other)
{
	struct run *r = m->run;

	if (run_create_buffers(other) < 0 || require_ports(r, other) < 0 ||
	    require_ports(other, r) < 0)
		return -1;
	RUN_BUFFER_EACH(theirs, other) {
		struct run_buffer *b = buffer_in_slot(r, slot_in(r, theirs));

		if (!b && !(b = ARENA_PUSH(r->arena, r->buffers, r->nbuffers)))
			return -1;
		if (!b->memory.bytes) {
			*b = *theirs;
		} else if (b->memory.size < theirs->memory.size) {
			memcpy(theirs->memory.bytes, b->memory.bytes, b->memory.size);
			b->memory = theirs->memory;
		}
	}
	return 0;
}

static struct span contents(const struct run_buffer *b)
{
	return (struct span){ b->memory.bytes, b->memory.size };
}

static struct kept_memory *kept_of(const struct trial_memory *m, const struct run_buffer *b)
{
	return &m->kept[b - m->run->buffers];
}

static uint8_t *copy_contents(const struct trial_memory *m, const struct run_buffer *b)
{
	return arena_copy(m->run->arena, b->memory.bytes, b->memory.size);
}

int trial_memory_keep_start(struct trial_memory *m, char digest[static DIGEST_SIZE])
{
	m->kept = arena_alloc(m->run->arena, m->run->nbuffers, sizeof(*m->kept));
	if (!m->kept)
		return -1;
	RUN_BUFFER_EACH(b, m->run) {
		if (b->role == ROLE_WEIGHTS && !b->given)
			continue;
		if (!(kept_of(m, b)->initial = copy_contents(m, b)))
			return -1;
		if (b->given)
			digest_add(digest, contents(b));
	}
	return 0;
}

int trial_memory_keep_baseline(struct trial_memory *m)
{
	RUN_BUFFER_EACH(b, m->run)
		if (is_port(b) && !(kept_of(m, b)->baseline = copy_contents(m, b)))
			return -1;
	return 0;
}

const char *trial_memory_find_unknown(const struct trial_memory *m, const struct run *trial)
{
	struct run r = *trial;

	r.nbuffers = m->run->nbuffers;
	r.buffers = arena_copy(r.arena, m->run->buffers, r.nbuffers * sizeof(*r.buffers));
	if (!r.buffers)
		return NULL;
	RUN_BUFFER_EACH(b, &r)
		b->slot = slot_in(trial, b);
	return access_find_unknown(&r, m->run->arena);
}

struct job trial_memory_job(const struct trial_memory *m, const struct run *trial, uint64_t repeat)
{
	struct job job = { .program = trial->p, .procedure = trial->proc, .repeat = repeat };

	RUN_BUFFER_EACH(b, m->run) {
		const struct buffer *own = procedure_buffer(trial->proc, b->slot);
		struct span start = { kept_of(m, b)->initial, b->memory.size };

		if (!start.data)
			start = own ? span_clip(own->bytes, 0, b->memory.size) : (struct span){ 0 };
		if (start.len)
			memcpy(b->memory.bytes, start.data, start.len);
		memset(b->memory.bytes + start.len, 0, b->memory.size - start.len);
		job_add_buffer(&job, slot_in(trial, b), b);
	}
	return job;
}

/* Inputs count too, but only if something has written to them. */
void trial_memory_digest(const struct trial_memory *m, char digest[static DIGEST_SIZE])
{
	digest_add(digest, (struct span){ 0 });
	RUN_BUFFER_EACH(b, m->run)
		if (b->role == ROLE_OUTPUT ||
		    (b->role == ROLE_INPUT &&
		     memcmp(b->memory.bytes, kept_of(m, b)->initial, b->memory.size) != 0))
			digest_add(digest, contents(b));
}
