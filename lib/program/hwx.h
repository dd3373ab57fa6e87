/*
 * What Apple's .hwx container adds to Mach-O; docs/formats.md has the whole picture. Offsets count
 * from the start of a load command, and fields are 32 bits wide unless marked.
 */
#ifndef ANE_PROGRAM_HWX_H
#define ANE_PROGRAM_HWX_H

#include "base/macho.h"

#define HWX_MAGIC 0xbeefface

/* A port command binds a name to the address of a segment. Old compilers use MACHO_LOADFVMLIB. */
enum {
	HWX_PORT_COMMAND = 0x40,
	PORT_NAME = 0x08,
	PORT_ADDRESS = 0x10, /* u64 in the newer command */
};

/* A thread command holds one state of some flavour, and then strings. */
enum {
	THREAD_FLAVOUR = 0x08,
	THREAD_NWORDS = 0x0c,
	THREAD_STATE = 0x10,

	FLAVOUR_LINKED_PROGRAM = 1,
	FLAVOUR_TENSOR = 3,
	FLAVOUR_SIZED_PROGRAM = 4,
};

/* A program descriptor starts with the table of slots. The rest depends on its flavour. */
enum {
	PROGRAM_SLOTS_SIZE = 0x800,
	PROGRAM_STREAM = 0x810, /* u64 */
};

struct descriptor_layout {
	unsigned slot_stride;
	unsigned size; /* linked: the first task's words, less one. Sized: the whole stream's words
			*/
	unsigned ntasks, core_mask, name;
};

/* NULL unless the command is a program descriptor. */
const struct descriptor_layout *hwx_descriptor_layout(const struct macho_command *c);

enum {
	TENSOR_DIRECTION = 0x14,
	TENSOR_PROCEDURE = 0x18,
	TENSOR_NAME = 0x20,
	TENSOR_ELEMENT = 0x24,
	TENSOR_SHAPE = 0x28,
	TENSOR_STRIDES = 0x50, /* u64 each */
	TENSOR_SIZE = 0x70,    /* u64 */
	TENSOR_PORT = 0x7c,
	TENSOR_END = 0x88,

	DIRECTION_INPUT = 1,
	DIRECTION_OUTPUT = 2,
};

enum {
	PROT_READ_BIT = 1,
	PROT_WRITE_BIT = 2,
};

/* H19 has no descriptors. Symbols with this prefix mark its streams. */
#define HWX_STREAM_SYMBOL "text_section_start_for_"

/* The string that the word at `field` points to. */
static inline struct span hwx_string(const struct macho_command *c, unsigned field)
{
	uint32_t off = span_u32(c->bytes, field);

	return span_string(c->bytes, off ? off : c->bytes.len);
}

bool hwx_is_port(const struct macho_command *c);
bool hwx_is_tensor(const struct macho_command *c);

/* What to call a command, or NULL for one that nobody knows. */
const char *hwx_command_name(const struct macho_command *c);

#endif
