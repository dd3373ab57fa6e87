/*
 * The four sections that tell the firmware of a program: its buffers (generic), which slot is which
 * buffer (operation), a fixed one (procedure), and the stream's extent (text properties). The slots
 * and the buffers' ids are separate numbers, so tasks never need rewriting for them.
 */
#ifndef ANE_CONTAINER_SECTIONS_H
#define ANE_CONTAINER_SECTIONS_H

#include "program/program.h"

enum load_section {
	LOAD_GENERIC,
	LOAD_OPERATION,
	LOAD_PROCEDURE,
	LOAD_TEXT_PROPERTIES,
	LOAD_WEIGHTS, /* this and the next are empty for ABI 3, whose .hwx has them */
	LOAD_STREAM,
	NLOAD_SECTIONS,
};

enum {
	MAX_SECTION_BUFFERS = 64,
	MAX_SECTION_ID = 9,
	PORTS_SCHEMA = 2, /* the version of ports.json */

	BUFFER_ID_FIRST = 4, /* the first output's; then come the inputs, and then the others */
	BUFFER_ID_ABI2_WEIGHTS = 2,
	BUFFER_ID_STREAM = 3,
	BUFFER_ID_ABI2_SCRATCH = 0x40,
	BUFFER_ID_ABI3_WEIGHTS = 1007,
};

/* The scratch is entered as an input. */
struct section_buffer {
	uint32_t id;
	bool output;
	uint64_t size;
};

struct section_table {
	struct section_buffer buffers[MAX_SECTION_BUFFERS];
	size_t nbuffers;
	uint64_t bound; /* the slots that have a tag, which is a buffer's id */
	uint32_t tags[MAX_SLOTS];
	uint32_t ntasks;
	uint64_t stream_size;
};

/* What an ABI calls a section: its id in ABI 2, its kind in ABI 3, and 0 if it has no such. */
uint32_t load_section_number(unsigned abi, enum load_section section);

/* Fills the first four of `sections`. */
int sections_write(const struct section_table *t, struct span *sections, struct arena *a);

/* The reverse. `names` place the errors. */
int sections_read(struct section_table *t, const struct span *sections, const char *const *names,
		  struct diag *d);

/* NULL if the slot has no tag, or one that is no entry's. */
const struct section_buffer *sections_buffer(const struct section_table *t, int slot);

/* The names of the files in a loader's folder. Some have two, as different loaders call them. */
#define FOLDER_HWX "model.hwx"
#define FOLDER_VANE_HWX "program.hwx"
#define FOLDER_WRAPPER "program-0.anec"
#define FOLDER_PORTS "ports.json"
#define FOLDER_BUNDLE "bundle.json"
#define FOLDER_OMARCHY_TEXT_PROPERTIES "tdprop.bin"
extern const char *const section_file_names[NLOAD_SECTIONS];

/* What was found in a loader's folder, beside the program. */
struct loader_files {
	const struct section_table *table; /* NULL without the four sections */
	const char *hwx;		   /* its name in the folder, or NULL */
	const struct program *stored;	   /* without one: the wrapper, or else the bare stream */
	const struct node *bundle, *ports; /* the JSON files, or NULL */
	struct span sections[NLOAD_SECTIONS];
};

#endif
