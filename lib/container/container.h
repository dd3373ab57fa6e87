/* Between a program and the bytes of its file, in any container. docs/reference/formats.md
 * describes them. */
#ifndef ANE_CONTAINER_CONTAINER_H
#define ANE_CONTAINER_CONTAINER_H

#include "program/recipe.h"
#include "program/slots.h"

struct read_options {
	struct generation *gen; /* loaded; NULL to detect it */
	uint32_t first_size;	/* in bytes, of a bare stream's first task; 0 to detect it */
	struct rivals rivals;	/* if `gen` was itself assumed, by an earlier reading */
	bool refuse_source;	/* for edit/open.h: assembler text could name other files to read */
};

/*
 * Reads a container, or a hex dump of one; edit/open.h also takes files and assembler text. Damage
 * gives what could be decoded, with `damaged` set and the cause in `d`. NULL if there is nothing to
 * give. The result borrows `db`, `name` and `bytes`; release it with program_free().
 */
struct program *program_parse(struct regdb *db, const char *name, struct span bytes,
			      const struct read_options *options, struct diag *d);

/* The error for a folder that was named in place of a program. */
int program_refuse_folder(const char *path, struct diag *d);

/*
 * A recipe that writes the very bytes of `p`, which it borrows. Damaged tasks are kept only as
 * bytes. The program must be decoded.
 */
struct recipe *recipe_of_program(const struct program *p, struct diag *d);

/* The same without what only the file has, for comparing programs. It is much quicker. */
struct recipe *recipe_outline(const struct program *p, struct diag *d);

/* Finds `r->empty_slots`, which an outline leaves out, for a recipe that is as it was read. */
int recipe_note_empty_slots(struct recipe *r);

static inline struct slot_use recipe_slots_used(const struct recipe *r,
						const struct recipe_procedure *proc)
{
	return slots_of_tasks(r->gen, proc->ntasks ? &proc->tasks->task : NULL, proc->ntasks,
			      sizeof(*proc->tasks));
}

const struct hwx_style *recipe_style(const struct recipe *r);

/* Describes a port of which only the size is known as one row of fp16. */
void port_set_row(struct buffer *port);

/* Marks a port whose slot recipe_assign_slots() is to choose, as the compiler would. */
#define SLOT_UNASSIGNED (-2)
void recipe_assign_slots(const struct recipe *r, struct buffer *ports, size_t nports);

/* An H19 container: it has a __RUNTIME segment, and symbols in place of descriptors. */
bool recipe_has_runtime(const struct recipe *r);

/*
 * Readies it for a container, saying what that changes. Also for the one that it is in already. It
 * fails if the container would lack what the tasks use, or state a generation that is assumed.
 */
int recipe_convert(struct recipe *r, enum container to);

/*
 * The same for the file at `path`. The container is the `given` one, or if that is NULL the one
 * that the extension names, or else the present one. It fails if the first two disagree.
 */
int recipe_convert_for(struct recipe *r, const char *path, const enum container *given);

/* Fails if the generation is assumed, and the name of `ref` means other bits in a rival. */
int recipe_check_rivals(const struct recipe *r, struct regdb *db, const struct ref *ref,
			struct loc at);

/* Drops all procedures but that one. Neighbours of one name are its segments, and stay with it. */
int recipe_keep_procedure(struct recipe *r, struct span name);

/* Makes one stream of a sole procedure's segments. It fails if there are several procedures. */
int recipe_join_segments(struct recipe *r);

/* Makes one section of the one procedure's weights, in SLOT_WEIGHTS, and rewrites the tasks. */
int recipe_join_weights(struct recipe *r);

/*
 * Moves the ports of the one procedure, in their order, to the compiler's slots, and all weights
 * into one section after them. Each port must have a slot, and there must be room.
 */
int recipe_compact_slots(struct recipe *r);

/* A written file, and where its payloads are: the tasks in order, and then the weights. */
struct file_image {
	struct out bytes;
	struct extent *payloads;
	size_t npayloads;
	const char
		*misfit; /* what the container could not express; only `exact` can make up for it */
};

/* Release the image's `bytes` in any case. Its other parts live in the recipe's arena. */
int recipe_write(struct recipe *r, struct file_image *image);

#endif
