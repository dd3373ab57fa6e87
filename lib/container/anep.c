/*
 * An ANEP pack, omarchy-ane's file for its H18 loader: a header, a record for each section and each
 * buffer, and the sections. It is read as the bare stream that it holds, with its weights.
 */
#include "container/read.h"

enum {
	ANEP_VERSION = 0x04,
	ANEP_NSECTIONS = 0x08,
	ANEP_RECORDS = 0x20,

	RECORD_ID = 0x00,
	RECORD_SIZE = 0x08,   /* u64 */
	RECORD_OFFSET = 0x10, /* u64 */
	RECORD_BYTES = 0x20,

	KNOWN_VERSION = 1,
	MAX_SECTIONS = 9,
	ID_WEIGHTS = 2, /* a page of constants, and then the kernels */
	ID_TASKS = 3,
};

bool anep_recognise(struct span bytes)
{
	return span_starts_with(bytes, "ANEP") && span_u32(bytes, ANEP_VERSION) <= UINT16_MAX;
}

/* The section is empty if there is none. */
static int find_section(const struct container_reader *r, uint32_t id, struct span *section)
{
	struct span file = r->p->bytes;

	*section = (struct span){ 0 };
	for (size_t i = 0; i < MIN(span_u32(file, ANEP_NSECTIONS), MAX_SECTIONS); i++) {
		size_t record = ANEP_RECORDS + i * RECORD_BYTES;
		uint64_t off = span_u64(file, record + RECORD_OFFSET);
		uint64_t size = span_u64(file, record + RECORD_SIZE);

		if (span_u32(file, record + RECORD_ID) != id)
			continue;
		if (!span_holds(file, off, size))
			return diag_error(
				r->diag, loc_offset(r->p->name, record),
				"section %" PRIu32 " of this ANEP pack should take 0x%" PRIx64
				" bytes from offset 0x%" PRIx64 ", but the file has 0x%zx",
				id, size, off, file.len);
		*section = span_clip(file, off, size);
	}
	return 0;
}

/* Only one buffer can be given the section: the kernels if there are any, or else the constants. */
static void give_weights(const struct generation *gen, struct procedure *proc, struct span section)
{
	bool has_kernels = gen->weights_after_ports && section.len > PAGE_BYTES;

	for (size_t i = proc->nbuffers; i-- > 0;) {
		struct buffer *b = &proc->buffers[i];

		if (b->role != ROLE_WEIGHTS || has_kernels == (b->slot == SLOT_WEIGHTS))
			continue;
		buffer_set_bytes(b, has_kernels ? span_from(section, PAGE_BYTES) : section);
		return;
	}
}

int anep_read(const struct container_reader *r)
{
	struct program *p = r->p;
	uint32_t version = span_u32(p->bytes, ANEP_VERSION);
	struct span tasks, weights;

	if (version != KNOWN_VERSION)
		return diag_error(r->diag, loc_offset(p->name, ANEP_VERSION),
				  "this ANEP pack has version %" PRIu32 ", and only %d is known",
				  version, KNOWN_VERSION);
	if (find_section(r, ID_TASKS, &tasks) < 0 || find_section(r, ID_WEIGHTS, &weights) < 0)
		return -1;
	if (!tasks.len)
		return diag_error(r->diag, loc_offset(p->name, ANEP_RECORDS),
				  "this ANEP pack has no section %d, which holds the tasks",
				  ID_TASKS);
	p->text_form = "ANEP pack";
	p->bytes = tasks;
	if (read_bare(r) < 0)
		return -1;
	give_weights(p->gen, p->procedures, weights);
	return read_disown_placeholder(p, p->procedures);
}
