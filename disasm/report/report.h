/*
 * Opens a firmware file and answers questions about it, as text or as JSON. Every function returns
 * -1 once the reason is in the arena's diag, and all that it makes lives in that arena.
 */
#ifndef ANE_DISASM_REPORT_H
#define ANE_DISASM_REPORT_H

#include "disasm/mmio/mmio.h"

/* Set the members down to `fields`, and leave the rest zero. */
struct firmware {
	const char *path;
	struct regdb *db;
	struct arena *arena;
	struct image_options options;
	struct names names_files; /* they apply after PATH.names */
	const char *soc;	  /* NULL to tell it from the image */
	struct names fields;	  /* each as [FUNCTIONS:]OFFSET=BASE, and MMIO_MAX_FIELDS at most */

	const char *name; /* for messages */
	struct span file;
	struct image *image;
	const struct code_analysis *an;
	struct mmio_report *mmio;
};

/* open.c. Each of these four steps needs the one before it, and sets the next members. */
int firmware_read(struct firmware *fw);
int firmware_load(struct firmware *fw); /* with the user's names */
int firmware_analyse(struct firmware *fw);
int firmware_find_mmio(struct firmware *fw);

/* Reads and loads it. */
int firmware_open(struct firmware *fw);

/* The same for an old and a new one. Only one of them need be a dump for a base to be given. */
int firmware_open_pair(struct firmware pair[static 2]);

/* Of one that has been read: its payload or its slice, whatever that holds. */
int firmware_extract(struct firmware *fw, struct span *payload);

/* `wanted` has the globs, names or addresses to show; with none, everything is. */
typedef int firmware_report(struct firmware *fw, struct names wanted, struct out *o, bool as_json);

/* This one loads the file itself, since a wrapper is worth showing even if its payload is not. */
firmware_report firmware_write_info;

/* These take an open one. The references are those of the first of `wanted`. */
firmware_report firmware_write_symbols, firmware_write_strings, firmware_write_functions,
	firmware_write_code, firmware_write_data, firmware_write_references, firmware_write_mmio,
	firmware_write_overlay, firmware_write_commands;

/* Returns 1 if anything differs. */
int firmware_write_changes(struct firmware pair[static 2], struct out *o, bool as_json);

/* Gives the new image the names of the old: as a names file, or by adding to the one at `path`. */
int firmware_write_carried_names(struct firmware pair[static 2], struct out *o, bool as_json);
int firmware_add_carried_names(struct firmware pair[static 2], const char *path);

#endif
