/* A task as it is stored: header words, then packets. It stays in that form, so nothing is lost. */
#ifndef ANE_PROGRAM_TASK_H
#define ANE_PROGRAM_TASK_H

#include "program/packet.h"

#define NO_TASK SIZE_MAX

enum {
	MAX_TASK_WORDS = 1 << 16,
};

struct task {
	const uint8_t *bytes;
	size_t file_off;
	uint32_t nwords;
	uint8_t header_words;
	bool damaged; /* its last packet is incomplete, or more were to come */
};

static inline uint32_t task_word(const struct task *t, size_t index)
{
	return load_le32(t->bytes + 4 * index);
}

static inline void task_prefetch(const struct task *t)
{
	span_prefetch((struct span){ t->bytes, 4 * (size_t)t->nwords });
}

/* `f` is a field of the header. */
static inline uint32_t task_header_field(const struct task *t, const struct field *f)
{
	return f->cell < t->header_words ? field_get(f, task_word(t, f->cell)) : 0;
}

/* The index of the packet after the one at `index`. The first is at `header_words`. */
static inline uint32_t task_next_packet(const struct task *t, enum framing framing, uint32_t index)
{
	return index + 1 + packet_decode(framing, task_word(t, index)).count;
}

struct write {
	uint32_t addr, value;
	int slot; /* that of a based packet, or NO_SLOT */
};

/* Walks the register writes in stream order. */
struct write_cursor {
	const struct task *task;
	enum framing framing;
	uint32_t index; /* of the next word */
	struct packet packet;
};

static inline struct write_cursor task_writes(const struct task *t, enum framing framing)
{
	return (struct write_cursor){ .task = t, .framing = framing, .index = t->header_words };
}

static inline bool write_next(struct write_cursor *c, struct write *w)
{
	if (!c->packet.count && c->index < c->task->nwords)
		c->packet = packet_decode(c->framing, task_word(c->task, c->index++));
	if (c->index == c->task->nwords)
		return false;
	*w = (struct write){ c->packet.addr, task_word(c->task, c->index++), c->packet.slot };
	packet_advance(&c->packet);
	return true;
}

#endif
