#include "container/sections.h"

#include "program/slots.h"

enum {
	GENERIC_VERSION = 0x04,
	GENERIC_COUNT = 0x204,
	GENERIC_ENTRIES = 0x208,
	LATEST_VERSION = 0x10,

	ENTRY_ID = 0x04,
	ENTRY_TYPE = 0x08,	/* 0 for an input, and 1 for an output */
	ENTRY_DIRECTION = 0x10, /* one more */
	ENTRY_SIZE = 0x20,	/* u64 */
	ENTRY_END_MARK = 0x28,
	ENTRY_BYTES = 0x30,

	OPERATION_RECORD = 0x04,
	OPERATION_COUNT = 0x0c,
	OPERATION_PAIRS = 0x10, /* a slot and a tag */
	OPERATION_BYTES = 0x410,

	PROCEDURE_BYTES = 0x38,

	TEXT_NTASKS = 0x0c,
	TEXT_STREAM_SIZE = 0x20, /* u64 */
	TEXT_BYTES = 0x28,
};

const char *const section_file_names[NLOAD_SECTIONS] = {
	"generic.bin",	       "operation.bin", "procedure.bin",
	"text-properties.bin", "kernel.bin",	"descriptor.bin",
};

uint32_t load_section_number(unsigned abi, enum load_section section)
{
	static const uint32_t ids[NLOAD_SECTIONS] = { 1, 4, 5, 7, 2, 3 };
	static const uint32_t kinds[NLOAD_SECTIONS] = { 1, 2, 3, 4 };

	return (abi == 2 ? ids : kinds)[section];
}

/* Each section, and each entry, starts with a 1. */
static size_t open_record(struct out *o, size_t size)
{
	size_t start = o->len;

	out_le32(o, 1);
	out_pad_to(o, start + size);
	return start;
}

static void write_generic(const struct section_table *t, struct out *o)
{
	open_record(o, GENERIC_ENTRIES);
	out_put32(o, GENERIC_VERSION, LATEST_VERSION);
	out_put32(o, GENERIC_COUNT, (uint32_t)t->nbuffers);
	ARRAY_EACH(const struct section_buffer, b, t->buffers, t->nbuffers) {
		size_t entry = open_record(o, ENTRY_BYTES);

		out_put32(o, entry + ENTRY_ID, b->id);
		out_put32(o, entry + ENTRY_TYPE, b->output);
		out_put32(o, entry + ENTRY_DIRECTION, 1U + b->output);
		out_put64(o, entry + ENTRY_SIZE, b->size);
		out_put32(o, entry + ENTRY_END_MARK, 0xffff);
	}
}

static void write_operation(const struct section_table *t, struct out *o)
{
	open_record(o, OPERATION_PAIRS);
	out_put32(o, OPERATION_COUNT, (uint32_t)__builtin_popcountll(t->bound));
	for (uint64_t slots = t->bound; slots; slots &= slots - 1) {
		out_le32(o, (uint32_t)slots_lowest(slots));
		out_le32(o, t->tags[slots_lowest(slots)]);
	}
	out_pad_to(o, OPERATION_BYTES);
}

/* One record, of 0x20 bytes at 0x18. What its words mean is unknown, and no other has run. */
static void write_procedure(const struct section_table *t, struct out *o)
{
	static const uint32_t words[] = { 1, 0, 0x18, 0, 0x20, 0, 1, 3, 0, 0, 1, 0, UINT32_MAX, 4 };

	(void)t;
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		out_le32(o, words[i]);
}

static void write_text_properties(const struct section_table *t, struct out *o)
{
	open_record(o, TEXT_BYTES);
	out_put32(o, TEXT_NTASKS, t->ntasks);
	out_put64(o, TEXT_STREAM_SIZE, t->stream_size);
}

int sections_write(const struct section_table *t, struct span *sections, struct arena *a)
{
	static void (*const writers[])(const struct section_table *, struct out *) = {
		write_generic,
		write_operation,
		write_procedure,
		write_text_properties,
	};

	for (size_t i = 0; i < ARRAY_LEN(writers); i++) {
		struct out o = { 0 };

		writers[i](t, &o);
		if (!(sections[i] = arena_take(a, &o)).data)
			return -1;
	}
	return 0;
}

static int check_record(struct span bytes, uint64_t size, const char *name, struct diag *d)
{
	if (bytes.len != size)
		return diag_error(d, loc_file(name),
				  "this section has 0x%zx bytes, and should have 0x%" PRIx64,
				  bytes.len, size);
	if (span_u32(bytes, 0) != 1)
		return diag_error(d, loc_offset(name, 0),
				  "this section starts with %" PRIu32 ", and only 1 is known",
				  span_u32(bytes, 0));
	return 0;
}

static const struct section_buffer *find_id(const struct section_table *t, uint32_t id)
{
	ARRAY_EACH(const struct section_buffer, b, t->buffers, t->nbuffers)
		if (b->id == id)
			return b;
	return NULL;
}

static int read_generic(struct section_table *t, struct span bytes, const char *name,
			struct diag *d)
{
	uint64_t count = span_u32(bytes, GENERIC_COUNT);
	uint32_t version = span_u32(bytes, GENERIC_VERSION);

	if (count > MAX_SECTION_BUFFERS)
		return diag_error(d, loc_offset(name, GENERIC_COUNT), "more than %d buffers",
				  MAX_SECTION_BUFFERS);
	if (check_record(bytes, GENERIC_ENTRIES + count * ENTRY_BYTES, name, d) < 0)
		return -1;
	if (!version || version > LATEST_VERSION)
		return diag_error(d, loc_offset(name, GENERIC_VERSION),
				  "this section has version %" PRIu32
				  ", and only 1 to %d are known",
				  version, LATEST_VERSION);
	for (size_t entry = GENERIC_ENTRIES; entry < bytes.len; entry += ENTRY_BYTES) {
		uint32_t id = span_u32(bytes, entry + ENTRY_ID);
		uint32_t type = span_u32(bytes, entry + ENTRY_TYPE);

		if (span_u32(bytes, entry) != 1)
			return diag_error(d, loc_offset(name, entry),
					  "the entry of buffer %" PRIu32 " must start with 1", id);
		if (type > 1 || span_u32(bytes, entry + ENTRY_DIRECTION) != type + 1)
			return diag_error(d, loc_offset(name, entry + ENTRY_TYPE),
					  "buffer %" PRIu32 " is neither an input nor an output",
					  id);
		if (find_id(t, id))
			return diag_error(d, loc_offset(name, entry + ENTRY_ID),
					  "two buffers have the id %" PRIu32, id);
		t->buffers[t->nbuffers++] =
			(struct section_buffer){ id, type, span_u64(bytes, entry + ENTRY_SIZE) };
	}
	return 0;
}

static int read_operation(struct section_table *t, struct span bytes, const char *name,
			  struct diag *d)
{
	if (check_record(bytes, OPERATION_BYTES, name, d) < 0)
		return -1;
	if (span_u64(bytes, OPERATION_RECORD))
		return diag_error(d, loc_offset(name, OPERATION_RECORD),
				  "the record must start with two words of 0");
	/* Before a count can lead past the section, a slot comes twice. */
	for (size_t i = 0; i < span_u32(bytes, OPERATION_COUNT); i++) {
		size_t pair = OPERATION_PAIRS + 8 * i;
		uint32_t slot = span_u32(bytes, pair);

		if (slot >= MAX_SLOTS || t->bound & slot_mask((int)slot))
			return diag_error(d, loc_offset(name, pair), "slot %" PRIu32 " %s", slot,
					  slot < MAX_SLOTS ? "is bound twice" : "does not exist");
		t->bound |= slot_mask((int)slot);
		t->tags[slot] = span_u32(bytes, pair + 4);
	}
	return 0;
}

int sections_read(struct section_table *t, const struct span *sections, const char *const *names,
		  struct diag *d)
{
	struct span text = sections[LOAD_TEXT_PROPERTIES];

	*t = (struct section_table){ .ntasks = span_u32(text, TEXT_NTASKS),
				     .stream_size = span_u64(text, TEXT_STREAM_SIZE) };
	if (read_generic(t, sections[LOAD_GENERIC], names[LOAD_GENERIC], d) < 0 ||
	    read_operation(t, sections[LOAD_OPERATION], names[LOAD_OPERATION], d) < 0 ||
	    check_record(sections[LOAD_PROCEDURE], PROCEDURE_BYTES, names[LOAD_PROCEDURE], d) < 0)
		return -1;
	return check_record(text, TEXT_BYTES, names[LOAD_TEXT_PROPERTIES], d);
}

const struct section_buffer *sections_buffer(const struct section_table *t, int slot)
{
	return t->bound & slot_mask(slot) ? find_id(t, t->tags[slot]) : NULL;
}
