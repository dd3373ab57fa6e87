/*
 * The driver for M2 chips, in the version that forgives least: it never unloads a program, and a
 * quarantine lasts until the next boot. The driver looks only at the calls. What is in the sections
 * is for the firmware, which here refuses whatever is not known to have run.
 */
#include <stdlib.h>

#include "base/table.h"
#include "emulator/drm/private.h"
#include "program/stream.h"

enum {
	NUMBER_BO_INIT = 0x41,
	NUMBER_BO_FREE,
	NUMBER_SUBMIT,
	NUMBER_PROG_LOAD,
	NUMBER_PROC_CREATE,
	NUMBER_EXEC,

	SECTION_BYTES = 24,
	BIND_BYTES = 24,
	IO_BYTES = 32,
	MAX_BUFFER_BYTES = 1 << 30,

	FIRST_PRIORITY = 2,
	LAST_PRIORITY = 7,
	FIRST_PORT_SLOT = 2,
	LAST_PORT_SLOT = 60,

	/* Ids are opaque, so those of processes are not those of their programs. */
	FIRST_PROCESS = 0x100,
};

enum abi2_section {
	ID_GENERIC = 1,
	ID_WEIGHTS,
	ID_STREAM,
	ID_OPERATION,
	ID_PROCEDURE,
	ID_TEXT_PROPERTIES = 7,
};

/* The sections of one PROG_LOAD, by their ids. */
struct given_sections {
	struct stand_in_buffer *buffers[NSECTION_IDS];
	struct span bytes[NSECTION_IDS];
	uint64_t digest;
};

static int quarantine(struct stand_in *s, int error, const char *why)
{
	s->stopped = true;
	return stand_in_fail(s, error, "the firmware wants that %s", why);
}

/* A section: 00 id, 04 handle, 08 size, 10 offset. */
static int read_section(const struct stand_in_file *f, struct span item, struct given_sections *g)
{
	struct stand_in_buffer *b = handle_find(f, span_u32(item, 4));
	uint64_t size = span_u64(item, 8), off = span_u64(item, 0x10);
	uint32_t id = span_u32(item, 0);

	if (!id || id >= NSECTION_IDS || g->buffers[id] || !b || size > b->size ||
	    off > b->size - size)
		return EINVAL;
	g->buffers[id] = b;
	g->bytes[id] = (struct span){ b->memory.bytes + off, (size_t)size };
	g->digest = hash_bytes(hash_mix(hash_mix(g->digest, id), size), g->bytes[id]);
	return 0;
}

/* PROG_LOAD: 00 sections, 08 binds, 10 and 14 their counts, 18 the program, 1c pad. */
static int read_sections(const struct stand_in_file *f, struct span request,
			 struct given_sections *g)
{
	size_t nsections = span_u32(request, 0x10), nbinds = span_u32(request, 0x14);
	struct span sections = { user_pointer(request, 0), nsections * SECTION_BYTES };
	struct span binds = { user_pointer(request, 8), nbinds * BIND_BYTES };
	int error = 0;

	if (span_u32(request, 0x1c) || !nsections || nsections >= NSECTION_IDS ||
	    nbinds > MAX_ENTRIES)
		return EINVAL;
	if (!sections.data || (nbinds && !binds.data))
		return EFAULT;
	for (size_t off = 0; off < binds.len; off += BIND_BYTES)
		if (span_u32(binds, off + 0xc))
			return EINVAL;
	for (size_t off = 0; off < sections.len && !error; off += SECTION_BYTES)
		error = read_section(f, span_from(sections, off), g);
	return error;
}

static const char *check_pairs(const struct section_contents *c)
{
	for (int slot = 0; slot < MAX_SLOTS; slot++) {
		bool is_port = false;

		ARRAY_EACH(const struct section_entry, e, c->entries, c->nentries)
			is_port |= e->id == c->tags[slot];
		if (c->bound >> slot & 1 &&
		    (is_port ? slot < FIRST_PORT_SLOT || slot > LAST_PORT_SLOT
			     : c->tags[slot] != ID_WEIGHTS && c->tags[slot] != ID_STREAM))
			return "a pair names the weights, the stream, or an entry in slots 2 to 60";
	}
	return NULL;
}

/* Text properties: 00 is 1, 0c the tasks, 20 the bytes of the stream. */
static const char *check_sections(struct firmware_program *p, const struct given_sections *g)
{
	struct span stream = g->bytes[ID_STREAM], properties = g->bytes[ID_TEXT_PROPERTIES];
	struct stream_shape shape;
	const char *why;

	if (!g->bytes[ID_WEIGHTS].len || span_u32(g->bytes[ID_PROCEDURE], 0) != 1 ||
	    span_u32(properties, 0) != 1)
		return "there are weights, one procedure and its text properties";
	if (!span_is_zero(span_clip(stream, 0, PREAMBLE_BYTES)))
		return "the preamble is zero";
	if ((why = sections_parse(&p->sections, g->bytes[ID_GENERIC], g->bytes[ID_OPERATION])) ||
	    (why = check_pairs(&p->sections)) || (why = engine_walk(&p->tasks, stream, &shape)))
		return why;
	if (shape.has_empty_frames)
		return "no empty frame lies between tasks";
	if (span_u32(properties, 0xc) != p->tasks.p->ntasks ||
	    span_u64(properties, 0x20) != stream.len)
		return "the text properties have the stream's tasks and bytes";
	return NULL;
}

/* The firmware reads the sections in place, so their buffers outlast their handles. */
static int add_program(struct stand_in *s, const struct given_sections *g)
{
	struct firmware_program *p = calloc(1, sizeof(*p));
	int error = p ? engine_begin(s, &p->tasks) : ENOMEM;
	const char *why = error ? NULL : check_sections(p, g);
	struct memory weights;
	size_t weights_off;

	if (error || (error = why ? quarantine(s, EPROTO, why) : engine_finish(&p->tasks))) {
		if (p)
			engine_release(&p->tasks);
		free(p);
		return error;
	}
	for (size_t id = 0; id < NSECTION_IDS; id++)
		if (g->buffers[id])
			g->buffers[id]->nusers++;
	weights = g->buffers[ID_WEIGHTS]->memory;
	weights_off = (size_t)(g->bytes[ID_WEIGHTS].data - weights.bytes);
	p->weights = (struct memory){ weights.bytes + weights_off, weights.size - weights_off };
	p->digest = g->digest;
	s->programs[s->nprograms++] = p;
	return 0;
}

static int load(struct stand_in_file *f, struct memory argument)
{
	struct stand_in *s = f->driver;
	struct given_sections g = { 0 };
	int error = read_sections(f, memory_span(argument), &g);
	size_t id = 0;

	while (!error && id < s->nprograms && s->programs[id]->digest != g.digest)
		id++;
	if (!error && id == s->nprograms)
		error = id == MAX_FIRMWARE_PROGRAMS ? ENOSPC : add_program(s, &g);
	if (!error)
		store_le32(argument.bytes + 0x18, (uint32_t)id);
	return error;
}

/* PROC_CREATE: 00 the program, 04 the process. */
static int create_process(struct stand_in *s, struct memory argument)
{
	uint32_t id = load_le32(argument.bytes);

	if (id >= s->nprograms)
		return ENOENT;
	s->programs[id]->has_process = true;
	store_le32(argument.bytes + 4, FIRST_PROCESS + id);
	return 0;
}

/* An io: 00 id, 04 handle, 08 type, 0c flags, 10 zero, 18 size. */
static bool ios_are_valid(const struct stand_in_file *f, struct span ios)
{
	for (size_t off = 0; off < ios.len; off += IO_BYTES) {
		const struct stand_in_buffer *b = handle_find(f, span_u32(ios, off + 4));

		if (!b || span_u32(ios, off + 0xc) || span_u64(ios, off + 0x10) ||
		    span_u64(ios, off + 0x18) > b->size)
			return false;
	}
	return true;
}

static struct span find_io(struct span ios, uint32_t id)
{
	while (ios.len && span_u32(ios, 0) != id)
		ios = span_from(ios, IO_BYTES);
	return ios;
}

/* Only the pairs and the io say what a slot holds. The engine reaches just past every surface. */
static int bind_slots(struct stand_in_file *f, const struct firmware_program *p, struct span ios,
		      struct slot_table *table)
{
	const struct section_contents *c = &p->sections;

	ARRAY_EACH(const struct section_entry, e, c->entries, c->nentries) {
		struct span io = find_io(ios, e->id);
		const struct stand_in_buffer *b = handle_find(f, span_u32(io, 4));

		if (!b || span_u32(io, 8) != e->direction - 1 || span_u64(io, 0x18) < e->size)
			return quarantine(f->driver, EPROTO,
					  "each entry has an io of its type and size");
		if (b->memory.size < round_up(span_u64(io, 0x18), PAGE_BYTES) + PAGE_BYTES)
			return stand_in_fail(f->driver, ETIMEDOUT,
					     "buffer %" PRIu32
					     " has no spare page, and the engine faulted",
					     e->id);
		for (int slot = 0; slot < MAX_SLOTS; slot++)
			if (c->bound >> slot & 1 && c->tags[slot] == e->id)
				table->slots[slot] = b->memory;
	}
	for (int slot = 0; slot < MAX_SLOTS; slot++)
		if (c->tags[slot] == ID_WEIGHTS)
			table->slots[slot] = p->weights;
	return 0;
}

/* EXEC: 00 program, 04 process, 08 priority, 0c timeout, 10 count, 14 pad, 18 the io. */
static int execute(struct stand_in_file *f, struct span request)
{
	uint32_t id = span_u32(request, 0), priority = span_u32(request, 8);
	size_t count = span_u32(request, 0x10);
	struct span ios = { user_pointer(request, 0x18), count * IO_BYTES };
	struct stand_in *s = f->driver;
	struct slot_table table = { 0 };
	int error;

	if (span_u32(request, 0x14) || !count || count > MAX_ENTRIES || priority < FIRST_PRIORITY ||
	    priority > LAST_PRIORITY)
		return EINVAL;
	if (!ios.data)
		return EFAULT;
	if (!ios_are_valid(f, ios))
		return EINVAL;
	if (id >= s->nprograms || !s->programs[id]->has_process ||
	    span_u32(request, 4) != FIRST_PROCESS + id)
		return quarantine(s, EPROTO, "a call names a program and its process");
	if (!(error = bind_slots(f, s->programs[id], ios, &table)))
		error = engine_run(s, &s->programs[id]->tasks, &table, ETIMEDOUT, ETIMEDOUT);
	s->stopped |= error == ETIMEDOUT;
	return error;
}

static int call(struct stand_in_file *f, unsigned number, struct memory argument)
{
	bool quarantined = f->driver->stopped;

	switch (number) {
	case NUMBER_BO_INIT:
		return handle_new(f, argument, MAX_BUFFER_BYTES, ENOMEM);
	case NUMBER_BO_FREE:
		return handle_free(f, memory_span(argument), ENOENT);
	case NUMBER_SUBMIT:
		return ENOTTY;
	case NUMBER_PROG_LOAD:
		return quarantined ? ETIMEDOUT : load(f, argument);
	case NUMBER_PROC_CREATE:
		return quarantined ? ETIMEDOUT : create_process(f->driver, argument);
	case NUMBER_EXEC:
		return quarantined ? ETIMEDOUT : execute(f, memory_span(argument));
	default:
		return EINVAL;
	}
}

static void shut_down(struct stand_in *s)
{
	for (size_t i = 0; i < s->nprograms; i++) {
		engine_release(&s->programs[i]->tasks);
		free(s->programs[i]);
	}
}

const struct stand_in_abi stand_in_abi2 = {
	.description = "Apple Neural Engine (T6021/M2)",
	.sizes = { SECTION_BYTES, BIND_BYTES, IO_BYTES },
	.call = call,
	.find_mapping = handle_find_mapping,
	.close = handles_close,
	.shut_down = shut_down,
};
