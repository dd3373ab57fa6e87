/* The blocks, registers and fields of a generation's tasks or of a SoC, ready for look-up. */
#ifndef ANE_REGDB_REGMAP_H
#define ANE_REGDB_REGMAP_H

#include "base/diag.h"

enum {
	NAME_MAX_LEN = 63, /* of a block, register, field or enum value */
	FULL_NAME_SIZE = 3 * (NAME_MAX_LEN + 1) + 64,
	MAX_AXES = 3,
	NO_CELL = 0xffff,
	MAX_HEADER_WORDS = 32,
};

struct names {
	const char **at;
	size_t n;
};

/* Surest first. */
enum confidence {
	CONFIDENCE_UNSTATED,
	CONFIDENCE_MEASURED,
	CONFIDENCE_SEEN,
	CONFIDENCE_REPORTED,
	CONFIDENCE_INFERRED,
	CONFIDENCE_DISPUTED,
	CONFIDENCE_GUESS,
	CONFIDENCE_UNKNOWN,
};

struct evidence {
	enum confidence confidence;
	struct names sources;
};

/* What blocks, registers and fields have in common. It is the first member of each. */
struct item {
	const char *name, *doc;
	struct names aliases;
	struct evidence evidence;
	const struct regdb_document
		*layer; /* the file that gave it its place, and where in that file */
	const struct node *node;
	bool removed, removed_by_overlay;
};

enum field_type {
	TYPE_UINT,
	TYPE_BOOL,
	TYPE_INT,
	TYPE_LOG2,
	TYPE_ENUM,
	TYPE_FP16,
	TYPE_FP32,
	TYPE_ADDR,
	TYPE_STRIDE,
	TYPE_SIZE,
	TYPE_SLOT,
	TYPE_TASK,
	TYPE_RAW,
};

/* Header fields that follow from a task's place in its stream. */
enum computed {
	COMPUTED_NO,
	COMPUTED_LINK, /* a size or a pointer, on which the framing rests */
	COMPUTED_INDEX,
	COMPUTED_NOT_FIRST,
	COMPUTED_LAST,
	COMPUTED_NOT_LAST,
};

struct enum_name {
	uint32_t value;
	bool alias; /* accepted, but not shown */
	const char *name;
	const struct node *node;
};

struct enumeration {
	struct enum_name *at;
	size_t n;
};

struct field {
	struct item item;
	const struct reg *reg;
	uint32_t mask; /* in place */
	uint16_t cell; /* its register's, for short */
	uint8_t lsb, width, shift;
	enum field_type type;
	enum computed computed;
	struct enumeration names;
	const struct field *enable; /* of a slot */
	bool always_show;
	bool guess;
};

/* A field, or a run of bits between fields. */
struct piece {
	const struct field *field;
	uint32_t mask;
	uint8_t lsb, width;
};

struct reset {
	bool known;
	uint32_t value;
	struct evidence evidence; /* unstated where tasks do not start from reset values */
	const char *doc;
};

/* What an address register counts from. With none of these, a based packet may say. */
struct origin {
	bool l2;
	const struct field *slot;
	const struct reg *base;
};

struct axis {
	uint32_t count, stride;
};

struct reg {
	struct item item;
	const struct block *block;
	const char *full_name;
	uint32_t addr; /* of the first element; in the header, the offset within the task */
	uint32_t count, stride;	    /* of all its elements, and between those of the last axis */
	struct axis axes[MAX_AXES]; /* outermost first; a task's registers have just one */
	unsigned naxes;
	unsigned cell;	       /* a window has none */
	struct field **fields; /* by bit position, followed by those that overlays shadow */
	size_t nfields, nshadowed;
	struct piece *pieces; /* they cover all 32 bits, lowest first */
	size_t npieces;
	uint32_t guessed; /* the bits of fields that are guesses */
	uint32_t named;	  /* the bits that have a field */
	struct reset reset;
	struct origin origin;
	bool spare;		 /* left out of a linked task, unless it is set */
	const struct mmio *mmio; /* see soc.h; NULL for a task's register */
};

struct block {
	struct item item;
	bool header;
	bool in_power_manager; /* its addresses count from there, and not from the engine's base */
	uint32_t base;
	struct reg **regs; /* in order of address */
	size_t nregs;
};

/*
 * Every word that has a name, each element of an array too, is a cell. Cells are numbered densely,
 * header words first, so that the state of a task is one flat array.
 */
struct regmap {
	const char *name;
	struct block **blocks; /* both in order of address, the header first */
	struct reg **regs;
	size_t nblocks, nregs;
	const struct reg **cell_regs;
	unsigned ncells;
	uint16_t *cells_by_word; /* cell + 1, indexed by address / 4 */
	size_t nwords;

	unsigned header_words;		/* without the optional one */
	const struct field *extra_word; /* the header bit that announces that one */
	struct reset reset;		/* of words that state none */
};

static inline unsigned regmap_cell(const struct regmap *map, uint32_t addr)
{
	return addr % 4 == 0 && addr / 4 < map->nwords
		       ? (uint16_t)(map->cells_by_word[addr / 4] - 1)
		       : NO_CELL;
}

uint32_t reg_nested_addr(const struct reg *r, unsigned element);

static inline uint32_t reg_addr(const struct reg *r, unsigned element)
{
	return r->naxes > 1 ? reg_nested_addr(r, element) : r->addr + element * r->stride;
}

/* Whether the byte at `addr` belongs to it. */
bool reg_find_element(const struct reg *r, uint32_t addr, unsigned *element);

static inline uint32_t bits_mask(unsigned lsb, unsigned width)
{
	return (uint32_t)(((UINT64_C(1) << width) - 1) << lsb);
}

/* The stored bits, moved down. */
static inline uint32_t field_get(const struct field *f, uint32_t word)
{
	return (word & f->mask) >> f->lsb;
}

/* `bits` must fit; see field_encode(). */
static inline uint32_t field_put(const struct field *f, uint32_t word, uint32_t bits)
{
	return (word & ~f->mask) | bits << f->lsb;
}

/* Takes the lowest run of ones off `mask`. */
static inline bool mask_next_run(uint32_t *mask, unsigned *lsb, unsigned *width)
{
	if (!*mask)
		return false;
	*lsb = (unsigned)__builtin_ctz(*mask);
	*width = (unsigned)__builtin_ctzll(~((uint64_t)*mask >> *lsb));
	*mask &= ~bits_mask(*lsb, *width);
	return true;
}

const char *confidence_name(enum confidence c);
const char *field_type_name(enum field_type type);

/* Whether listings should warn of it. */
bool evidence_is_guess(const struct evidence *e);

#endif
