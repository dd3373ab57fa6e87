/*
 * The driver for M4 and later chips. It takes a whole .hwx, one for each open file, and owns all
 * memory. Here a quarantine lasts until the next boot.
 */
#include "emulator/drm/private.h"
#include "program/slots.h"

enum {
	NUMBER_LOAD = 0x47,
	NUMBER_EXEC,
	NUMBER_LOAD_WIDE,

	MINOR_MAPS = 1,
	MINOR_WIDE = 2,

	/* A load: 00 the .hwx, 08 its size, 10 the sections, 18 their count, 1c flags, 24 pad. */
	LOAD_NSURFACES = 0x20,
	LOAD_SIZES = 0x28, /* and then the directions */
	MIN_HWX_BYTES = 32,
	MAX_HWX_BYTES = 257 << 20,

	NSECTIONS = 4,
	SECTION_BYTES = 16,
	MIN_SECTION_SIZE = 0x28,
	MAX_SECTION_SIZE = 0x10000,
	KIND_GENERIC = 1,
	KIND_OPERATION = 2,

	BUFFER_BYTES = 16,
	FLAG_IN_PLACE = 1,
	DIRECTION_IN = 1,
	DIRECTION_OUT = 2,
	MAX_ID = 0x3c,
	TAG_WEIGHTS = 1007,
};

static void unload(struct stand_in_file *f)
{
	struct file_program *p = &f->program;

	engine_release(&p->tasks);
	stand_in_buffer_drop(f->driver, p->container);
	stand_in_buffer_drop(f->driver, p->scratch);
	for (size_t i = 0; i < p->nsurfaces; i++)
		stand_in_buffer_drop(f->driver, p->surfaces[i]);
	*p = (struct file_program){ 0 };
}

/* A section: 00 kind, 04 size, 08 its bytes. */
static int read_sections(struct span request, struct span by_kind[static NSECTIONS + 1])
{
	struct span list = { user_pointer(request, 0x10), (size_t)NSECTIONS * SECTION_BYTES };

	if (span_u32(request, 0x1c) || span_u32(request, 0x24) ||
	    span_u32(request, 0x18) != NSECTIONS)
		return EINVAL;
	if (!list.data)
		return EFAULT;
	for (size_t off = 0; off < list.len; off += SECTION_BYTES) {
		uint32_t kind = span_u32(list, off), size = span_u32(list, off + 4);

		if (!kind || kind > NSECTIONS || by_kind[kind].len || size < MIN_SECTION_SIZE ||
		    size > MAX_SECTION_SIZE || size % 4)
			return EINVAL;
		by_kind[kind] = (struct span){ user_pointer(list, off + 8), size };
		if (!by_kind[kind].data)
			return EFAULT;
	}
	return 0;
}

static const char *check_entries(const struct hwx_contents *h, const struct section_contents *c)
{
	const struct section_entry *last = &c->entries[c->nentries - 1];

	if (c->nentries != h->nsurfaces + (h->scratch.size != 0))
		return "the generic section has an entry for each surface, and for the scratch";
	for (size_t i = 0; i < h->nsurfaces; i++)
		if (c->entries[i].direction != h->surfaces[i].direction ||
		    c->entries[i].size < h->surfaces[i].tensor_bytes ||
		    c->entries[i].size > h->surfaces[i].part.mapped)
			return "the entries have the directions and sizes of the segments, in their order";
	if (h->scratch.size && (last->direction != DIRECTION_IN || last->size < h->scratch.size ||
				last->size > round_up(h->scratch.size, PAGE_BYTES)))
		return "the last entry is an input of the scratch's size";
	ARRAY_EACH(const struct section_entry, e, c->entries, c->nentries)
		if (e->id > MAX_ID)
			return "no id is above 0x3c";
	return NULL;
}

/* The first version takes no weights from __const. */
static const struct hwx_part *find_weights(const struct stand_in *s, const struct hwx_contents *h)
{
	return h->kernel.size || !s->minor ? &h->kernel : &h->constants;
}

/* The entry with that id, or `c->nentries`. */
static size_t find_entry(const struct section_contents *c, uint32_t id)
{
	size_t i = 0;

	while (i < c->nentries && c->entries[i].id != id)
		i++;
	return i;
}

/* The descriptor has the address of slot n at 0x10 * (n + 1). */
static const char *check_pairs(const struct hwx_contents *h, const struct hwx_part *weights,
			       const struct section_contents *c)
{
	bool weights_are_bound = false;

	for (size_t slot = 0; slot < MAX_SLOTS; slot++) {
		size_t i = find_entry(c, c->tags[slot]);
		const struct hwx_part *part = c->tags[slot] == TAG_WEIGHTS ? weights
					      : i < h->nsurfaces	   ? &h->surfaces[i].part
					      : i < c->nentries		   ? &h->scratch
									   : NULL;

		if (!(c->bound >> slot & 1))
			continue;
		if (!part || !part->size ||
		    span_u64(h->descriptor, 0x10 * (slot + 1)) != part->addr)
			return "each pair names the buffer whose address the descriptor has in that slot";
		weights_are_bound |= part == weights;
	}
	return h->kernel.size && !weights_are_bound ? "__kern_0 is bound" : NULL;
}

static int allocate(struct stand_in *s, struct file_program *p, const struct hwx_contents *h)
{
	for (; p->nsurfaces < h->nsurfaces; p->nsurfaces++) {
		const struct hwx_surface *from = &h->surfaces[p->nsurfaces];

		if (!(p->surfaces[p->nsurfaces] = stand_in_buffer_new(s, from->part.mapped)))
			return ENOMEM;
		p->surfaces[p->nsurfaces]->size = from->tensor_bytes;
		p->is_output[p->nsurfaces] = from->direction == DIRECTION_OUT;
	}
	if (h->scratch.size && !(p->scratch = stand_in_buffer_new(s, h->scratch.mapped)))
		return ENOMEM;
	return engine_finish(&p->tasks);
}

/* Inputs and weights are mapped for reading only. */
static void bind_slots(struct file_program *p, const struct hwx_part *weights,
		       const struct section_contents *c)
{
	struct memory file = p->container->memory;

	for (int slot = 0; slot < MAX_SLOTS; slot++) {
		size_t i = find_entry(c, c->tags[slot]);

		if (!(c->bound & slot_mask(slot)))
			continue;
		if (i == c->nentries)
			p->table.slots[slot] =
				(struct memory){ file.bytes + weights->file_off,
						 (size_t)MIN(weights->mapped,
							     file.size - weights->file_off) };
		else
			p->table.slots[slot] =
				(i < p->nsurfaces ? p->surfaces[i] : p->scratch)->memory;
		if (i == c->nentries || (i < p->nsurfaces && !p->is_output[i]))
			p->table.read_only |= slot_mask(slot);
	}
}

static int build(struct stand_in *s, struct file_program *p, struct span file,
		 const struct span *sections, bool wide)
{
	struct section_contents c;
	struct hwx_contents h;
	const char *why;
	int error;

	if (engine_begin(s, &p->tasks) || !(p->container = stand_in_buffer_new(s, file.len)))
		return ENOMEM;
	file.data = memcpy(p->container->memory.bytes, file.data, file.len);
	if ((why = hwx_validate(&h, file, wide, &p->tasks)) ||
	    (why = sections_parse(&c, sections[KIND_GENERIC], sections[KIND_OPERATION])) ||
	    (why = check_entries(&h, &c)) || (why = check_pairs(&h, find_weights(s, &h), &c)))
		return stand_in_fail(s, ENOEXEC, "it wants that %s", why);
	if (!(error = allocate(s, p, &h)))
		bind_slots(p, find_weights(s, &h), &c);
	return error;
}

static int load(struct stand_in_file *f, struct memory argument, size_t max_surfaces)
{
	struct span request = memory_span(argument), sections[NSECTIONS + 1] = { 0 };
	struct span file = { user_pointer(request, 0), (size_t)span_u64(request, 8) };
	uint8_t *sizes = argument.bytes + LOAD_SIZES, *directions = sizes + 8 * max_surfaces;
	struct file_program *p = &f->program;
	int error = read_sections(request, sections);

	if (error)
		return error;
	if (!file.data || file.len < MIN_HWX_BYTES || file.len > MAX_HWX_BYTES)
		return EINVAL;
	if (p->container)
		return EBUSY;
	if (f->driver->stopped)
		return EIO;
	if ((error = build(f->driver, p, file, sections, max_surfaces > NARROW_SURFACES))) {
		unload(f);
		return error;
	}
	store_le32(argument.bytes + LOAD_NSURFACES, (uint32_t)p->nsurfaces);
	memset(sizes, 0, (8 + 4) * max_surfaces);
	for (size_t i = 0; i < p->nsurfaces; i++) {
		store_le64(sizes + 8 * i, p->surfaces[i]->size);
		store_le32(directions + 4 * i, p->is_output[i] ? DIRECTION_OUT : DIRECTION_IN);
	}
	return 0;
}

/* A buffer: 00 its bytes, 08 their count. */
static int copy_in(const struct file_program *p, struct span buffers)
{
	for (size_t i = 0; i < p->nsurfaces; i++) {
		if (!buffers.data || !user_pointer(buffers, i * BUFFER_BYTES))
			return EFAULT;
		if (span_u64(buffers, i * BUFFER_BYTES + 8) != p->surfaces[i]->size)
			return EINVAL;
	}
	for (size_t i = 0; i < p->nsurfaces; i++) {
		const struct stand_in_buffer *b = p->surfaces[i];

		if (p->is_output[i])
			memset(b->memory.bytes, 0xff, (size_t)b->size);
		else
			memcpy(b->memory.bytes, user_pointer(buffers, i * BUFFER_BYTES),
			       (size_t)b->size);
	}
	return 0;
}

/* EXEC: 00 the buffers, 08 their count, 0c flags. */
static int execute(struct stand_in_file *f, struct span request)
{
	const struct file_program *p = &f->program;
	struct span buffers = { user_pointer(request, 0), p->nsurfaces * BUFFER_BYTES };
	uint32_t flags = span_u32(request, 0xc);
	struct stand_in *s = f->driver;
	int error;

	if (!p->container || span_u32(request, 8) != p->nsurfaces ||
	    (flags && (flags != FLAG_IN_PLACE || s->minor < MINOR_MAPS || buffers.data)))
		return EINVAL;
	if (s->stopped)
		return EIO;
	if (!flags && (error = copy_in(p, buffers)))
		return error;
	error = engine_run(s, &p->tasks, &p->table, ETIMEDOUT, ETIMEDOUT);
	s->stopped = error == ETIMEDOUT;
	for (size_t i = 0; !error && !flags && i < p->nsurfaces; i++)
		if (p->is_output[i])
			memcpy(user_pointer(buffers, i * BUFFER_BYTES),
			       p->surfaces[i]->memory.bytes, (size_t)p->surfaces[i]->size);
	return error;
}

static int call(struct stand_in_file *f, unsigned number, struct memory argument)
{
	switch (number) {
	case NUMBER_LOAD:
		return load(f, argument, NARROW_SURFACES);
	case NUMBER_EXEC:
		return execute(f, memory_span(argument));
	case NUMBER_LOAD_WIDE:
		return f->driver->minor < MINOR_WIDE ? EINVAL : load(f, argument, MAX_SURFACES);
	default:
		return EINVAL;
	}
}

/* Surface i is at (i + 1) << 32. */
static int find_mapping(struct stand_in_file *f, uint64_t offset, size_t size, bool writable,
			struct stand_in_buffer **found)
{
	const struct file_program *p = &f->program;
	uint64_t i = (offset >> 32) - 1;

	if (f->driver->minor < MINOR_MAPS)
		return ENODEV;
	if ((uint32_t)offset || i >= p->nsurfaces || (writable && p->is_output[i]) ||
	    size > round_up(p->surfaces[i]->size, PAGE_BYTES))
		return EINVAL;
	*found = p->surfaces[i];
	return 0;
}

const struct stand_in_abi stand_in_abi3 = {
	.description = "Apple Neural Engine (H16 and later)",
	.last_minor = MINOR_WIDE,
	.sizes = { SECTION_BYTES, 0, BUFFER_BYTES },
	.call = call,
	.find_mapping = find_mapping,
	.close = unload,
};
