/* One run of a program: the tasks that were chosen, and the memory that they work on. */
#ifndef ANE_RUN_RUN_H
#define ANE_RUN_RUN_H

#include "base/json.h"
#include "base/npy.h"
#include "base/ranges.h"
#include "device/job.h"
#include "model/check/check.h"
#include "model/flow.h"
#include "model/layout.h"

/* Whether the tasks store a byte. */
enum byte_origin {
	BYTE_NONE,
	BYTE_STORED,
	BYTE_UNCERTAIN, /* a task stores in its buffer, and the model cannot say where */
	BYTE_LEFT_OUT,	/* a task that was not chosen would store it */
};

/* A buffer with its memory. L2 is one too, with no slot, where the simulator is at hand. */
struct stored_bytes {
	const uint64_t *bits; /* one for each byte, or NULL */
	bool anywhere;	      /* a task may have stored any of the others too */
};

struct run_buffer {
	const char *name;
	const char *label; /* for messages: "input 'a' (slot 5)" */
	enum role role;
	int slot;
	struct memory memory;
	struct buffer_layout layout; /* it lies within the memory */
	const char *other_type;	     /* the port's, if only its raw bytes can be handled; or NULL */
	bool inferred;		     /* the file gives no size, so it is what the tasks touch */
	bool needed;		     /* it cannot do without contents from the user */
	bool named;		     /* by the user, for any purpose */
	const char *given;	     /* what its contents were given as, or NULL */
	uint64_t given_bytes; /* from the start; 0 if the elements of its tensor were given */
	uint64_t left_out; /* bytes of scratch that only tasks which were not chosen would store */
	uint32_t preset;   /* what fill_outputs() put in each element */
	struct stored_bytes by_chosen, by_others; /* of the tasks, from access_check() */
};

/* Zero-initialise, with `arena`, `diag` and `p` set. */
struct run {
	struct arena *arena;
	struct diag *diag;

	const struct program *p;
	const struct procedure *proc;
	struct ranges tasks;
	struct flow *flow;
	struct run_buffer *buffers;
	size_t nbuffers;
	bool filled;	 /* the user asked for a preset, and for a list of what keeps it */
	struct sim *sim; /* that run_prepare() has opened, or NULL */

	/* Where reports go: the open document if there is one, and otherwise the text. */
	struct out *out;
	struct json *json;
};

#define RUN_BUFFER_EACH(b, r) ARRAY_EACH(struct run_buffer, b, (r)->buffers, (r)->nbuffers)

/* The first chosen task that is not before `from`, or NO_TASK. */
static inline size_t run_next_task(const struct run *r, size_t from)
{
	uint64_t next = ranges_next(&r->tasks, MAX(from, r->proc->first_task));

	return next < r->proc->first_task + r->proc->ntasks ? (size_t)next : NO_TASK;
}

/* prepare.c. `wanted` is a name or a number, or NULL for the first. NULL after an error. */
const struct procedure *procedure_choose(const struct program *p, const char *wanted,
					 struct diag *d);

/* The procedure likewise, and lists of its tasks; none means all. */
int run_choose(struct run *r, const char *procedure, struct names tasks);

/* Passes on what the checks find. Errors are a refusal, unless it is forced. */
int run_check(const struct run *r, bool force);

/* "task 3: Common.InDim.Win: the reason [its-rule]" */
const char *finding_text(const struct finding *f, struct arena *a);

/* buffers.c */
int run_create_buffers(struct run *r);
int run_add_l2(struct run *r, struct memory l2);

/* A job that runs the procedure on the buffers' own memory. */
struct job run_job(const struct run *r, uint64_t repeat);
void job_add_buffer(struct job *job, int slot, const struct run_buffer *b);

/* By its name or its slot. With no name, it is the only one with that role. NULL after an error. */
struct run_buffer *run_buffer_find(struct run *r, const char *name, enum role role);

/*
 * Takes "PORT=" off the front of `*text`. Without it, the port is the only one with that role.
 * NULL after an error.
 */
struct run_buffer *run_buffer_named(struct run *r, const char **text, enum role role);

static inline uint32_t run_buffer_element(const struct run_buffer *b, uint64_t element)
{
	return element_load(b->layout.format, b->memory.bytes + layout_offset(&b->layout, element));
}

static inline double run_buffer_value(const struct run_buffer *b, uint64_t element)
{
	return element_value(b->layout.format, run_buffer_element(b, element));
}

/* inputs.c. Each assignment is [PORT=]INPUT. */
int inputs_load(struct run *r, struct names assignments);

/* From memory: the buffer's raw bytes, or else all of its elements in C order. */
int input_load_array(struct run *r, struct run_buffer *b, struct span bytes, bool raw);

/* From memory, checked and converted as a .npy file is. */
int input_load_tensor(struct run *r, struct run_buffer *b, const struct npy *a);

/* An error unless `size` bytes suit that, or suit a copy out of the buffer. */
int run_buffer_check_array(const struct run *r, const struct run_buffer *b, size_t size, bool raw);

/* The same as inputs_load() for buffers that have no contents yet. Inputs that still have none get
 * random:SLOT. */
int inputs_fall_back(struct run *r, struct names assignments);
int inputs_require(const struct run *r);

/*
 * origins.c. Once the inputs are loaded, this refuses a task that reads what nothing gave or
 * stored, unless it is forced. It also notes what the tasks store of each output.
 */
int access_check(struct run *r, bool force);
enum byte_origin run_buffer_origin(const struct run_buffer *b, uint64_t off);

/* The first such read as a phrase in `a`, or NULL if there is none. */
const char *access_find_unknown(const struct run *r, struct arena *a);

/* fill.c. `value` is NULL unless the user asked for a preset, and empty for the default one. */
int fill_outputs(struct run *r, const char *value);

/* Of the element at that offset. This and the next two need access_check() before the run. */
bool element_was_written(const struct run *r, const struct run_buffer *b, uint64_t off);

/* False, with a remark, if an output lacks elements that it should have. */
bool fill_report(const struct run *r);

/* The same with no list: only the remarks. */
bool fill_remark(const struct run *r);

/* save.c */
struct saves {
	struct save *at;
	size_t n;
	bool to_stdout;
};

/* Abandon them in the end, even after an error; those that were committed stay. */
int saves_open(struct run *r, struct saves *saves, struct names assignments);
int saves_commit(const struct run *r, struct saves *saves);
void saves_abandon(struct saves *saves);

#endif
