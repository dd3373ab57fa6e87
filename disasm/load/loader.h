/* Private to the loaders: each adds what its format states, in any order, and loader.c sorts it. */
#ifndef ANE_DISASM_LOADER_H
#define ANE_DISASM_LOADER_H

#include "disasm/image/image.h"

enum {
	MAX_SEGMENTS = 1 << 8,
	MAX_SYMBOLS = 1 << 20,
};

struct image_loader {
	struct image *image;
	struct arena *arena;
	size_t name_bytes;   /* that the symbols have taken so far */
	bool lists_pointers; /* so none are to be guessed, even if the list was damaged */
};

#define loader_error(l, off, ...) \
	diag_error((l)->arena->diag, loc_offset((l)->image->name, off), __VA_ARGS__)
#define image_error(l, ...) diag_error((l)->arena->diag, loc_file((l)->image->name), __VA_ARGS__)

/* Takes the status of a part that the rest can do without. Fails only for want of memory. */
int loader_carry_on(struct image_loader *l, int status);

/* A file that is cut off lacks many things, so only the first is reported. Always -1. */
int loader_cut_off(struct image_loader *l, const char *what, uint64_t off, uint64_t size);

/* First the segments. `file_size` of their bytes are in the file. */
int loader_add_segment(struct image_loader *l, struct image_segment segment, uint64_t file_size);
int loader_end_segments(struct image_loader *l);

/* Then the rest. A section's `segment` and `bytes` are worked out. */
int loader_add_section(struct image_loader *l, struct image_section section, bool zero_fill);
int loader_end_sections(struct image_loader *l);
int loader_add_pointer(struct image_loader *l, struct image_pointer pointer);
int loader_add_symbol(struct image_loader *l, struct image_symbol symbol, struct span link_name);

/* Resolves the pointers, demangles the names, and puts both in order. */
int loader_finish(struct image_loader *l);

/* For whoever adds symbols later. */
void image_sort_symbols(struct image *image);

bool is_elf(struct span file);
int load_elf(struct image_loader *l);

bool is_macho(struct span file);
int load_macho(struct image_loader *l, const char *slice);

#endif
