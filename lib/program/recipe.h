/*
 * A program as it is to be written: only what somebody chose. Links, sizes, ids, addresses, symbols
 * and relocations are not here, since the writers compute them, and so they cannot go stale.
 * A recipe comes from assembler text, or from a program that was read.
 */
#ifndef ANE_PROGRAM_RECIPE_H
#define ANE_PROGRAM_RECIPE_H

#include "program/program.h"
#include "regdb/name.h"

enum {
	SECTION_CONST = -1, /* __TEXT,__const; n is __KERN_n */
	MAX_KERN_SECTIONS = 32,
	WEIGHTS_ALIGNMENT = 64, /* kernels are fetched in such steps */
};

struct recipe_task {
	struct task task;
	unsigned stated;   /* 1 << COMPUTED_..., for ids that are not to be computed */
	size_t dependency; /* 1 + the index in its procedure of the task that it names, or 0 */
	const char *kernel_label; /* for its symbols: NULL to make one up, "" for no symbols */
	const char *file;	  /* where it was written, for messages */
	unsigned line;
};

struct recipe_procedure {
	const char *name; /* NULL for the default */
	struct buffer *ports;
	struct recipe_task *tasks;
	size_t nports, ntasks;
	uint32_t first_id;
	bool within_pages; /* a linked task that would cross into the next page starts there */
	int after_ports;   /* of a bare stream: the slot after the ports that only its tasks name */
};

struct weights {
	int section;
	int slot; /* NO_SLOT for the usual one */
	struct span bytes;
};

/* Parts of an .hwx that no rule here explains. They are kept, and given a place. */
struct extra_segment {
	struct macho_segment segment; /* its name, protection and flags */
	struct macho_section *sections;
	size_t nsections;
};

struct extra_command {
	uint32_t kind;
	struct span body;
};

struct extra_symbol {
	struct macho_symbol symbol;
	const char *segment, *section; /* if set, the value counts from that section */
};

struct hwx_recipe {
	const struct hwx_style *style;
	struct span banner; /* empty for the default */
	int ntypes;	    /* type symbols; NOT_GIVEN for the style's */
	struct extra_segment *segments;
	struct extra_command *commands;
	struct extra_symbol *symbols;
	size_t nsegments, ncommands, nsymbols;
};

/* From this payload on, each lies `distance` bytes further than computed. */
struct move {
	size_t payload;
	int64_t distance;
};

struct overwrite {
	size_t file_off;
	struct span bytes;
};

/*
 * Whatever else tells a file from the computed one, down to stray bytes in padding. It holds only
 * for the layout that it was taken from, which `layout` is the hash of, and is dropped otherwise.
 */
struct exact {
	bool present;
	bool damaged; /* the original was, so some of its tasks may be only here */
	uint32_t layout;
	size_t size;
	struct move *moves;
	struct overwrite *overwrites;
	size_t nmoves, noverwrites;
};

/* Where a file for a Linux loader departs from the usual one. */
struct loader_form {
	bool short_header;  /* of a wrapper */
	bool padded_stream; /* as long as if all tasks had the size of the first */
	bool abi3;	    /* an .hwx as that driver wants it, and not as the compiler writes it */
};

struct recipe {
	struct arena arena;
	const char *name;
	const struct generation *gen;
	struct rivals rivals; /* if that is only assumed */
	enum container container;
	bool container_stated;
	bool keep_slots;     /* in a wrapper, whose loader then pairs the slots with the ports */
	uint32_t tile_bytes; /* a wrapper's unit of sizes */
	uint64_t unbound;    /* slots that the tasks are meant to use although they hold nothing */
	struct loader_form form;

	/* What the file was like, if it was read from one. */
	bool from_program, had_ports;
	uint64_t empty_slots;	 /* those that held nothing and that its tasks used */
	uint64_t original_frame; /* a hash of its container, its slots and its number of tasks */

	/* a source's use of an empty slot: an error, unless `exact` applies */
	const char *missing_buffer;
	struct loc missing_buffer_at;

	struct recipe_procedure *procedures;
	struct weights *weights;
	size_t nprocedures, nweights;
	uint64_t scratch_size;
	int64_t scratch_figure; /* the descriptor's, unexplained; NOT_GIVEN for the size */
	int preamble;		/* its first word; NOT_GIVEN for the container's usual one */
	struct hwx_recipe hwx;
	struct span trailing;
	struct exact exact;
};

struct recipe *recipe_new(const char *name, struct diag *d);
void recipe_free(struct recipe *r);

/* Both may move their array. The second finds the section's weights, if there are any. */
struct recipe_procedure *recipe_add_procedure(struct recipe *r, const char *name);
struct weights *recipe_add_weights(struct recipe *r, int section);
struct weights *recipe_weights(const struct recipe *r, int section);

struct buffer *recipe_find_port(const struct recipe_procedure *proc, const char *name);
int recipe_main_section(const struct recipe *r);
int recipe_usual_weights_slot(const struct recipe *r, const struct recipe_procedure *proc,
			      int section);
int recipe_weights_slot(const struct recipe *r, const struct recipe_procedure *proc,
			const struct weights *w);

/* By name or number. `at` places the error. */
struct recipe_procedure *recipe_find_procedure(const struct recipe *r, struct span name,
					       struct loc at);

#endif
