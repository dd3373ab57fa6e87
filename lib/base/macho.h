/* The frame of a 64-bit Mach-O file, which Apple's .hwx container borrows under another magic. */
#ifndef ANE_BASE_MACHO_H
#define ANE_BASE_MACHO_H

#include "base/arena.h"

enum {
	MACHO_HEADER_SIZE = 32,
	MACHO_COMMAND_SIZE = 8,
	MACHO_SEGMENT_SIZE = 72,
	MACHO_SECTION_SIZE = 80,
	MACHO_SYMTAB_SIZE = 24,
	MACHO_SYMBOL_SIZE = 16,
	MACHO_RELOCATION_SIZE = 8,
	MACHO_NAME_SIZE = 16,

	MACHO_MAX_COMMANDS = 1 << 14,
	MACHO_MAX_SECTIONS = 1 << 12,
};

enum macho_command_kind {
	MACHO_SYMTAB = 0x02,
	MACHO_THREAD = 0x04,
	MACHO_LOADFVMLIB = 0x06,
	MACHO_IDENT = 0x08,
	MACHO_SEGMENT = 0x19,
	MACHO_NOTE = 0x31,
};

struct macho_command {
	uint32_t kind;
	size_t file_off;
	struct span bytes; /* from its `cmd` word on */
};

struct macho_segment {
	char name[MACHO_NAME_SIZE + 1];
	uint64_t addr, size, file_off, file_size;
	uint32_t max_prot, prot, flags;
	size_t first_section, nsections;
};

struct macho_section {
	char name[MACHO_NAME_SIZE + 1];
	size_t segment;
	uint64_t addr, size;
	uint32_t file_off, align, flags, relocations_off, nrelocations;
	struct span bytes; /* as many as the file has */
};

struct macho_symbol {
	struct span name;
	uint8_t type, section; /* sections count from 1 */
	uint16_t desc;
	uint64_t value;
};

struct macho {
	struct span file;
	uint32_t magic, cpu_type, cpu_subtype, file_type, flags;
	struct macho_command *commands;
	struct macho_segment *segments;
	struct macho_section *sections;
	size_t ncommands, nsegments, nsections, nsymbols;
	struct span symbols, strings;
};

/* Reads all that it can of a damaged file, and then returns -1. `m` borrows `file`. */
int macho_parse(struct macho *m, const char *name, struct span file, struct arena *a);

struct macho_symbol macho_symbol(const struct macho *m, size_t index);
const struct macho_command *macho_find_command(const struct macho *m, uint32_t kind);
const struct macho_section *macho_find_section(const struct macho *m, const char *segment,
					       const char *section);

/* The section that holds `addr`, or failing that an empty one that starts there. */
const struct macho_section *macho_section_at(const struct macho *m, uint64_t addr);

#endif
