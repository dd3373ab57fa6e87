/* The one in-memory form of a program, whatever file it came from. */
#ifndef ANE_PROGRAM_PROGRAM_H
#define ANE_PROGRAM_PROGRAM_H

#include "base/file.h"
#include "base/macho.h"
#include "program/task.h"

enum container {
	CONTAINER_HWX,
	CONTAINER_ANE, /* the Linux driver's wrapper */
	CONTAINER_TD,  /* none: a bare task stream */
};

/* Where every container and loader puts these. */
enum {
	SLOT_TASKS = 0,
	SLOT_WEIGHTS = 1,
	SLOT_SCRATCH = 3,
	PAGE_BYTES = 0x4000,
	PLACEHOLDER_BYTES = PAGE_BYTES, /* the compiler's zeros, for want of weights */
	DRIVER_WEIGHTS_ALIGNMENT = 16,	/* after linked tasks, where the driver looks for them */
};

enum {
	MAX_PROCEDURES = 1024,
	MAX_PORTS = 1024, /* in all procedures; those that they share count once */
};

enum role {
	ROLE_OTHER,
	ROLE_TASKS,
	ROLE_WEIGHTS,
	ROLE_SCRATCH,
	ROLE_INPUT,
	ROLE_OUTPUT,
};

enum {
	NAXES = 4, /* n, c, h, w */
	ELEMENT_FP16 = 5,
};

struct tensor {
	uint32_t element; /* the container's number for its type; 0 if not given */
	uint64_t shape[NAXES];
	uint64_t strides[NAXES]; /* in bytes */
	uint32_t word38, word78; /* of its descriptor, less the 1 that all samples have there */
};

/* What a slot holds. Inputs and outputs are the ports. */
struct buffer {
	const char *name;
	enum role role;
	int slot;	   /* NO_SLOT for a port that is bound to none */
	uint64_t size;	   /* 0 if not known */
	uint64_t mapped;   /* what a wrapper has its loader allocate; 0 for its weights */
	struct span bytes; /* of weights */
	bool inferred;	   /* known only from the tasks that use it */
	bool fetched;	   /* weights that look like the placeholder, but are a kernel of zeros */
	bool has_tensor;
	struct tensor tensor;
};

/* A stream of tasks, with its own table of slots. */
struct procedure {
	const char *name; /* NULL where the container has none */
	size_t file_off, size;
	size_t first_task, ntasks;
	struct buffer *buffers; /* by slot */
	size_t nbuffers;
};

struct extent {
	size_t file_off, size;
};

/* The generations that the bytes do not rule out beside the assumed one, as "h17 or h18". */
struct rivals {
	char names[64];
};

void rivals_add(struct rivals *rivals, const struct generation *gen);

struct program {
	struct arena arena; /* owns all that is not part of `file` */
	struct file file;
	const struct file_use
		*origin; /* the binary file that its edited copies may replace, or NULL */
	const char *name;
	struct span input;     /* what it was parsed from: `bytes`, or the text that spells them */
	struct span bytes;     /* those of the file, or those that its hex spells */
	size_t container_end;  /* where trailing bytes would start; 0 if it has no stated end */
	const char *text_form; /* "xxd dump" and the like; NULL for a binary file */
	const struct loader_files *files; /* container/sections.h; if it came from a folder */

	enum container container;
	const struct generation *gen; /* NULL, or with no map, if the tasks cannot be decoded */
	bool gen_assumed;
	struct rivals rivals;
	bool damaged;

	struct macho macho; /* these four only of an .hwx */
	const char *banner, *compiler, *target;

	uint32_t tile_bytes; /* these two only of a wrapper: the unit of its buffers' sizes, */
	uint32_t first_size; /* and the first task's size, where the user has overruled it */

	struct procedure *procedures;
	struct procedure *segments; /* one for each descriptor, if some procedure has several */
	struct task *tasks;
	struct extent *unclaimed; /* bytes that belong to nothing, and are not zero padding */
	size_t nprocedures, nsegments, ntasks, nunclaimed;
};

struct program *program_new(const char *name, struct diag *d);
void program_free(struct program *p);

/* Notes that the bytes between two file offsets belong to nothing, unless they are all zero. */
int program_note_unclaimed(struct program *p, size_t from, size_t to);

/* Both move their array, so pointers to earlier entries do not last. */
struct procedure *program_add_procedure(struct program *p, const char *name);
struct buffer *procedure_add_buffer(struct program *p, struct procedure *proc, const char *name,
				    enum role role, int slot);

const struct buffer *procedure_buffer(const struct procedure *proc, int slot);

/* False where only the container could be read. */
static inline bool program_is_decoded(const struct program *p)
{
	return p->gen && p->gen->map;
}

static inline bool buffer_is_port(const struct buffer *b)
{
	return b->role == ROLE_INPUT || b->role == ROLE_OUTPUT;
}

/* For weights that the file did not hold. The buffer borrows them. */
static inline void buffer_set_bytes(struct buffer *b, struct span bytes)
{
	b->bytes = bytes;
	b->size = bytes.len;
	b->inferred = !bytes.len;
}

static inline bool is_placeholder(struct span weights)
{
	return weights.len == PLACEHOLDER_BYTES && span_is_zero(weights);
}

/* In all but their names and slots. */
bool ports_are_alike(const struct buffer *a, const struct buffer *b);

const char *container_name(enum container container);

/* The container that a file's name asks for by its extension. False if it asks for none. */
bool container_of_path(const char *path, enum container *container);

const char *role_name(enum role role);

/* NULL for a number that is no known type. */
const char *element_name(uint32_t element);

/* The inverse; 0 for a name that is none. */
uint32_t element_named(const char *name);

/* The compiler's layout, with rows padded to 64 bytes. */
void tensor_set_strides(struct tensor *t);

#endif
