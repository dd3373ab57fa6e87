/* The memory that a stand-in's engine can reach, and the handles by which clients know it. */
#include <stdlib.h>

#include "emulator/drm/private.h"

#define ADDRESS_BYTES (UINT64_C(1) << 32)

struct stand_in_buffer *stand_in_buffer_new(struct stand_in *s, uint64_t size)
{
	size_t bytes = (size_t)round_up(size, PAGE_BYTES);
	struct stand_in_buffer *b =
		size <= ADDRESS_BYTES - s->used_bytes ? malloc(sizeof(*b)) : NULL;
	uint8_t *pages = b ? calloc(bytes, 1) : NULL;

	if (!pages) {
		free(b);
		return NULL;
	}
	*b = (struct stand_in_buffer){ s->buffers, { pages, bytes }, size, 1, NULL, 0 };
	s->used_bytes += bytes;
	return s->buffers = b;
}

void stand_in_buffer_drop(struct stand_in *s, struct stand_in_buffer *b)
{
	struct stand_in_buffer **link = &s->buffers;

	if (!b || --b->nusers)
		return;
	while (*link != b)
		link = &(*link)->next;
	*link = b->next;
	s->used_bytes -= b->memory.size;
	free(b->memory.bytes);
	free(b);
}

struct stand_in_buffer *handle_find(const struct stand_in_file *f, uint32_t handle)
{
	struct stand_in_buffer *b = f->driver->buffers;

	while (b && (b->owner != f || b->handle != handle))
		b = b->next;
	return b;
}

/* BO_INIT: 00 handle, 04 pad, 08 size, 10 the offset to map it at. */
int handle_new(struct stand_in_file *f, struct memory argument, uint64_t largest, int when_full)
{
	uint64_t size = span_u64(memory_span(argument), 8);
	struct stand_in_buffer *b;

	if (load_le32(argument.bytes + 4) || !size || size > largest)
		return EINVAL;
	if (!(b = stand_in_buffer_new(f->driver, size)))
		return when_full;
	b->owner = f;
	b->handle = ++f->driver->last_handle;
	store_le32(argument.bytes, b->handle);
	store_le64(argument.bytes + 0x10, (uint64_t)b->handle * PAGE_BYTES);
	return 0;
}

static void drop_handle(struct stand_in *s, struct stand_in_buffer *b)
{
	b->owner = NULL;
	stand_in_buffer_drop(s, b);
}

/* BO_FREE: 00 handle, 04 pad. */
int handle_free(struct stand_in_file *f, struct span argument, int when_unknown)
{
	struct stand_in_buffer *b = handle_find(f, span_u32(argument, 0));

	if (span_u32(argument, 4))
		return EINVAL;
	if (!b)
		return when_unknown;
	drop_handle(f->driver, b);
	return 0;
}

void handles_close(struct stand_in_file *f)
{
	for (struct stand_in_buffer *b = f->driver->buffers, *next; b; b = next) {
		next = b->next;
		if (b->owner == f)
			drop_handle(f->driver, b);
	}
}

int handle_find_mapping(struct stand_in_file *f, uint64_t offset, size_t size, bool writable,
			struct stand_in_buffer **found)
{
	(void)writable;
	if (!offset || offset % PAGE_BYTES)
		return EINVAL;
	*found = handle_find(f, (uint32_t)(offset / PAGE_BYTES));
	return *found && size <= (*found)->memory.size ? 0 : ENOENT;
}
