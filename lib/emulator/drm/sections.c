/* The two sections that tell the firmware what the buffers are, and which slot each is in. */
#include "emulator/drm/private.h"

enum {
	GENERIC_VERSION = 0x10,
	GENERIC_COUNT = 0x204,
	GENERIC_ENTRIES = 0x208,
	GENERIC_ENTRY_BYTES = 0x30,

	OPERATION_BYTES = 0x410,
	OPERATION_COUNT = 0xc,
	OPERATION_PAIRS = 0x10,

	/* The firmware's own ids, for the weights and the stream. */
	ID_WEIGHTS = 2,
	ID_STREAM = 3,
};

/* An entry: 00 is 1, 04 id, 08 type, 10 direction, 20 size. */
static const char *parse_generic(struct section_contents *c, struct span section)
{
	c->nentries = span_u32(section, GENERIC_COUNT);
	if (span_u32(section, 0) != 1 || span_u32(section, 4) - 1 >= GENERIC_VERSION)
		return "the generic section starts with 1 and a known version";
	if (!c->nentries || c->nentries > MAX_ENTRIES ||
	    section.len != GENERIC_ENTRIES + c->nentries * GENERIC_ENTRY_BYTES)
		return "the generic section is as long as its 1 to 64 entries";
	for (size_t i = 0; i < c->nentries; i++) {
		struct span bytes = span_from(section, GENERIC_ENTRIES + i * GENERIC_ENTRY_BYTES);
		struct section_entry e = { span_u32(bytes, 4), span_u32(bytes, 0x10),
					   span_u64(bytes, 0x20) };

		if (span_u32(bytes, 0) != 1 || e.direction - 1 > 1 ||
		    span_u32(bytes, 8) != e.direction - 1)
			return "an entry starts with 1, and its type goes with its direction";
		if (e.id == ID_WEIGHTS || e.id == ID_STREAM)
			return "no entry has the id 2 or 3";
		ARRAY_EACH(const struct section_entry, earlier, c->entries, i)
			if (earlier->id == e.id)
				return "the entries have different ids";
		c->entries[i] = e;
	}
	return NULL;
}

/* Several records have never run, so the stand-in knows only one. */
static const char *parse_operation(struct section_contents *c, struct span section)
{
	uint32_t npairs = span_u32(section, OPERATION_COUNT);

	if (section.len != OPERATION_BYTES || span_u32(section, 0) != 1 || span_u64(section, 4) ||
	    npairs > MAX_SLOTS)
		return "the operation section is one record";
	for (size_t i = 0; i < npairs; i++) {
		uint32_t slot = span_u32(section, OPERATION_PAIRS + 8 * i);

		if (slot >= MAX_SLOTS || c->bound >> slot & 1)
			return "each pair has a slot of its own, below 64";
		c->bound |= UINT64_C(1) << slot;
		c->tags[slot] = span_u32(section, OPERATION_PAIRS + 8 * i + 4);
	}
	return NULL;
}

const char *sections_parse(struct section_contents *c, struct span generic, struct span operation)
{
	const char *rule;

	*c = (struct section_contents){ 0 };
	rule = parse_generic(c, generic);
	return rule ? rule : parse_operation(c, operation);
}
