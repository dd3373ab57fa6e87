/*
 * An entry is a 64-bit id and then a pointer to a name. Messages and other constants start as the
 * names do, so the table is taken to be the longest run of such entries. The engine's names start
 * with CSNE_CMD_; a run with another prefix before _CMD_ will do where there is none of those.
 */
#include "disasm/image/commands.h"

#include "base/text.h"

enum {
	ID_SIZE = 8,
	ENTRY_SIZE = 16,
	MAX_NAME = 128,
	MIN_ENTRIES = 2,
};

/* Empty unless `p` is the pointer of an entry. */
static struct span entry_name(const struct image *image, const struct image_pointer *p)
{
	struct span name = span_string(span_clip(image_bytes(image, p->target), 0, MAX_NAME), 0);
	struct span id = image_bytes(image, p->addr - ID_SIZE), none = { 0 };

	if (!span_find(name, "_CMD_") || name.len == MAX_NAME || id.len < ENTRY_SIZE ||
	    span_u64(id, 0) > UINT16_MAX ||
	    (!image->pointers_guessed && image_pointer_at(image, p->addr - ID_SIZE)))
		return none;
	for (size_t i = 0; i < name.len; i++)
		if (!is_name_char(name.data[i]))
			return none;
	return name;
}

static const struct image_pointer *entry_at(const struct image *image, uint64_t addr)
{
	const struct image_pointer *p = image_pointer_at(image, addr);

	return p && entry_name(image, p).len ? p : NULL;
}

static size_t run_length(const struct image *image, uint64_t first)
{
	size_t n = 0;

	while (entry_at(image, first + n * ENTRY_SIZE))
		n++;
	return n;
}

int command_table_find(struct command_table *t, const struct image *image, struct arena *a)
{
	uint64_t first = 0;
	size_t most = 0;
	bool best_is_engine = false;

	*t = (struct command_table){ 0 };
	for (size_t i = 0; i < image->npointers; i++) {
		uint64_t addr = image->pointers[i].addr;
		size_t n = entry_at(image, addr - ENTRY_SIZE) ? 0 : run_length(image, addr);
		bool is_engine = span_starts_with(image_bytes(image, image->pointers[i].target),
						  "CSNE_CMD_");

		if (n >= MIN_ENTRIES && (is_engine == best_is_engine ? n > most : is_engine)) {
			best_is_engine = is_engine;
			most = n;
			first = addr;
		}
	}
	for (uint64_t addr = first; t->n < most; addr += ENTRY_SIZE) {
		struct host_command *c = ARENA_PUSH(a, t->at, t->n);

		if (!c || !(c->name = arena_string(a, entry_name(image, entry_at(image, addr)))))
			return -1;
		c->addr = addr - ID_SIZE;
		c->id = span_u32(image_bytes(image, c->addr), 0);
	}
	return 0;
}
