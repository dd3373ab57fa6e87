/*
 * Writes a Mach-O frame: the header, the segment commands, the other commands, the symbol table,
 * and then the segments that have bytes, each a whole number of pages.
 */
#ifndef ANE_BASE_MACHO_WRITE_H
#define ANE_BASE_MACHO_WRITE_H

#include "base/macho.h"

enum {
	MACHO_MAX_ALIGN = 14, /* as a power of two */
};

/* Set the members down to `next_addr`, and leave the rest zero. */
struct macho_plan {
	struct arena *arena;
	uint32_t magic, cpu_type, cpu_subtype, file_type, flags;
	uint32_t page_size;
	uint64_t next_addr;

	struct macho_segment *segments;
	struct macho_section *sections;
	size_t nsegments, nsections, ncommands;
	struct out commands, symbols, strings;
	struct out relocations; /* of the one section that says it has some */
};

/* Opens a segment at the next address. Its sections give it a size. */
int macho_plan_segment(struct macho_plan *m, struct macho_segment segment);

/* Gives it an address in the last segment, and returns its number from 1, or 0. With `bytes.data`,
 * it is stored. */
size_t macho_plan_section(struct macho_plan *m, struct macho_section section);

/* `command` has room for its first two words, which this fills in. It is left empty. */
void macho_plan_command(struct macho_plan *m, uint32_t kind, struct out *command);

void macho_plan_symbol(struct macho_plan *m, struct macho_symbol symbol);

/* Also sets the file offsets of the plan's sections. */
int macho_write(struct macho_plan *m, struct out *o, struct loc at);
void macho_plan_release(struct macho_plan *m);

#endif
