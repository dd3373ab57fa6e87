/*
 * A firmware image as its processor would see it, whatever file it came from. Images are linked at
 * 0, so 0 is an address like any other and never means "none".
 */
#ifndef ANE_DISASM_IMAGE_H
#define ANE_DISASM_IMAGE_H

#include "base/arena.h"

enum {
	POINTER_SIZE = 8,
};

enum image_format {
	IMAGE_MACHO,
	IMAGE_ELF,
	IMAGE_RAW,
};

/* In both of these `bytes` may be shorter than `size`: the rest is zero-filled at run time. */
struct image_segment {
	const char *name; /* "" where the format has no names */
	uint64_t addr, size, file_off;
	struct span bytes; /* with every pointer resolved */
	bool writable, executable;
};

struct image_section {
	const char *name;
	const struct image_segment *segment;
	uint64_t addr, size;
	struct span bytes;
	bool code; /* it may hold data too, if the file has no sections of its own */
};

/* A 64-bit slot that holds an address. */
struct image_pointer {
	uint64_t addr, target;
	bool authenticated; /* and if so, how it is signed: */
	bool address_diversity;
	uint8_t key; /* IA, IB, DA, DB */
	uint16_t diversity;
};

struct image_symbol {
	const char *name;      /* for people: demangled, and without Mach-O's underscore */
	const char *link_name; /* as the file spells it */
	uint64_t addr, size;   /* the size is 0 unless the file states it */
	bool function, global;
	bool given; /* by the user, in a names file */
};

/* Every array is in order of address. No range is empty, wraps round or overlaps its neighbour. */
struct image {
	const char *name; /* of the file, for messages */
	struct span file; /* the Mach-O, ELF or dump itself, out of any wrapper */
	enum image_format format;
	const char *architecture; /* "arm64" or "arm64e" */
	const char **slices;	  /* the 64-bit ARM ones, if it is from a fat file */
	size_t nslices;
	struct span uuid; /* or ELF's build id; may be empty */
	bool has_entry;
	uint64_t entry;

	struct image_segment *segments;
	struct image_section *sections; /* each inside a segment; one for a segment that has none */
	struct image_pointer *pointers;
	struct image_symbol *symbols; /* of several at one address, the best name is first */
	size_t nsegments, nsections, npointers, nsymbols;

	bool pointers_guessed; /* none are listed, so they are the words that could be, but for 0 */
	bool damaged;	       /* an error has been reported, and this is what could be read */
};

struct image_options {
	bool raw; /* unless it is a Mach-O or an ELF, it is a dump of the memory at `base` */
	uint64_t base;
	const char *slice; /* of a fat file, by architecture; NULL for the first 64-bit ARM one */
};

/* Unwraps `file` and loads what is in it. The result borrows `file` and `name`; it is in `a`. */
struct image *image_load(const char *name, struct span file, const struct image_options *options,
			 struct arena *a);

/* What holds `addr`, or NULL. */
const struct image_segment *image_segment_at(const struct image *image, uint64_t addr);
const struct image_section *image_section_at(const struct image *image, uint64_t addr);

/* What starts exactly at `addr`, or NULL. */
const struct image_pointer *image_pointer_at(const struct image *image, uint64_t addr);
const struct image_symbol *image_symbol_at(const struct image *image, uint64_t addr);

/* The best of the symbols that are nearest at or below `addr` in its section, or NULL. */
const struct image_symbol *image_symbol_before(const struct image *image, uint64_t addr);

/* Its link name, less the underscore that Mach-O puts before each. */
const char *image_symbol_spelling(const struct image *image, const struct image_symbol *s);

/* The first of that name, or NULL. */
const struct image_section *image_find_section(const struct image *image, const char *name);

/* From `addr` to the end of what the file holds of its segment; empty if it holds nothing there. */
struct span image_bytes(const struct image *image, uint64_t addr);

/* A file without sections of its own has data among its code. `s` may be NULL. */
static inline bool section_is_only_code(const struct image_section *s)
{
	return s && s->code && s->size != s->segment->size;
}

/* Whether a whole instruction can start at `addr`. */
bool image_is_code(const struct image *image, uint64_t addr);

const char *image_format_name(enum image_format format);

#endif
