/* Private to the loaders: pointers that are kept in chains, each saying how far on the next is. */
#ifndef ANE_DISASM_CHAINS_H
#define ANE_DISASM_CHAINS_H

#include "disasm/load/loader.h"

/* After an error in these two, the pointers that came before it are kept. */
int chains_read_section(struct image_loader *l, const struct image_section *starts);
int chains_read_fixups(struct image_loader *l, uint32_t file_off, uint32_t size);

/* A dump that was taken before the core ran still has its chains, and their list of starts. */
int chains_find_in_dump(struct image_loader *l);

#endif
