/*
 * What Apple's .hwx container adds to Mach-O; docs/reference/formats.md has the whole picture.
 * Offsets count from the start of a load command, and fields are 32 bits wide unless marked.
 */
#ifndef ANE_CONTAINER_HWX_HWX_H
#define ANE_CONTAINER_HWX_HWX_H

#include "base/hwx_magic.h"
#include "base/macho.h"
#include "regdb/regdb.h"

enum {
	HWX_FILE_TYPE = 2,
	HWX_FLAGS = 0x200000,
};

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
	PROGRAM_STREAM = 0x810,		/* u64 */
	PROGRAM_PREAMBLE_WORDS = 0x820, /* these three only if sized */
	PROGRAM_NSUCCESSORS = 0x834,
	PROGRAM_SUCCESSORS = 0x838,
};

/* What 3 and 7 mean is unknown; their values are the only ones seen. */
enum {
	ATTRIBUTE_SCRATCH = 2,
	ATTRIBUTE_3 = 3,
	ATTRIBUTE_7 = 7,
	ATTRIBUTE_LONGEST_TASK = 9,
};

#define ATTRIBUTE_3_VALUE UINT64_C(0x808020004)
#define ATTRIBUTE_7_VALUE 0x461c4000

/* The only count of events that the driver with ABI 3 takes. */
enum {
	ABI3_EVENTS = 4,
};

struct descriptor_layout {
	unsigned slot_stride;
	unsigned size; /* in words: the first linked task's less one, or a sized stream's */
	unsigned ntasks, core_mask, name;
	unsigned scratch, debug_events, events; /* u64 each */
	unsigned nattributes; /* u64, and then the attributes; the oldest compilers have none */
};

static inline int descriptor_slots(const struct descriptor_layout *layout)
{
	return (int)(PROGRAM_SLOTS_SIZE / layout->slot_stride);
}

/* NULL unless it is a program descriptor. */
const struct descriptor_layout *hwx_flavour_layout(uint32_t flavour);
const struct descriptor_layout *hwx_descriptor_layout(const struct macho_command *c);

enum {
	TENSOR_DIRECTION = 0x14,
	TENSOR_PROCEDURE = 0x18,
	TENSOR_NAME = 0x20,
	TENSOR_ELEMENT = 0x24,
	TENSOR_SHAPE = 0x28,
	TENSOR_WORD38 = 0x38,
	TENSOR_STRIDES = 0x50, /* u64 each */
	TENSOR_SIZE = 0x70,    /* u64 */
	TENSOR_WORD78 = 0x78,
	TENSOR_PORT = 0x7c,
	TENSOR_EXTENT = 0x80, /* u64 */

	DIRECTION_INPUT = 1,
	DIRECTION_OUTPUT = 2,
};

enum {
	PROT_READ_BIT = 1,
	PROT_WRITE_BIT = 2,
	PROT_EXECUTE_BIT = 4,

	SEGMENT_IS_PORT = 2,
	SEGMENT_NO_RELOCATIONS = 4,

	/* The section types are the compiler's own. */
	SECTION_TYPE_INPUT = 0x21,
	SECTION_TYPE_OUTPUT = 0x23,
	SECTION_TYPE_SCRATCH = 0x25,
	SECTION_TYPE_CONST = 0x26,
	SECTION_TYPE_TEXT = 0x28,
	SECTION_HAS_RELOCATIONS = 0x100,

	RELOCATION_PC_RELATIVE = 1 << 24,
	RELOCATION_LENGTH_SHIFT = 25,

	SYMBOL_EXPORTED = 0x0f,
	SYMBOL_SHAPE = 0x20,
	SYMBOL_TYPE = 0x80,

	HWX_NTYPES = 23,
	HWX_USUAL_NOTE_SIZE = 40,
	HWX_LABEL_LENGTH = 65, /* of a kernel's symbol, without its core: K and 64 hex digits */
};

#define HWX_USUAL_PROCEDURE "main"
#define HWX_CORE_SUFFIX "_ne_"
#define HWX_OWN_COMPILER "anekit assembler"

/* H19 has no descriptors, but this segment, and symbols with this prefix mark its streams. */
#define HWX_RUNTIME_SEGMENT "__RUNTIME"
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

/* The segment and the section that hold weights: __KERN_n, or for a negative `n` __TEXT,__const. */
void hwx_weights_names(int n, char segment[static MACHO_NAME_SIZE],
		       char section[static MACHO_NAME_SIZE]);

struct hwx_style {
	const char *version;
	unsigned ntypes, tensor_words;
	bool outputs_first; /* in the slots; this goes with the old port command and no attributes
			     */
	bool text_last;
	bool output_extent; /* TENSOR_EXTENT is an output's last element's end, not its size */
	bool marks_inputs;  /* in their symbols */
	bool note;
};

extern const struct hwx_style hwx_styles[]; /* oldest first; the last has no version */
extern const char *const hwx_type_symbols[HWX_NTYPES];
extern const uint8_t hwx_usual_note[HWX_USUAL_NOTE_SIZE];

const struct hwx_style *hwx_find_style(struct span version);
const struct hwx_style *hwx_default_style(enum framing framing);
const struct hwx_style *hwx_style_of_compiler(const char *compiler, enum framing framing);

#endif
