/*
 * The file in which users keep their names for an image's functions and data:
 *
 *	.format 1
 *	.image 9f7915c431d288a2		# the lines below are only for the image with this SHA-256
 *	0x1a40 CSneTMDrv::push		# an address, and the rest of the line is its name
 */
#ifndef ANE_DISASM_NAMES_H
#define ANE_DISASM_NAMES_H

#include "disasm/image/image.h"

/* Where there are two images, lines that name no image are for the first. */
enum names_scope {
	NAMES_ONE_IMAGE,
	NAMES_FIRST_OF_TWO,
	NAMES_SECOND_OF_TWO,
};

/* Adds the names to the image's symbols. Of two for one address, the later holds. */
int names_apply(struct image *image, const char *file, struct span text, enum names_scope scope,
		struct arena *a);

void names_write_head(struct out *o, const struct image *image);

/* Without the end of the line, so that a comment can follow. */
void names_write(struct out *o, uint64_t addr, const char *name);

#endif
