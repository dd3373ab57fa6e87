/* One run of a program: the tasks that were chosen, and the memory that they work on. */
#ifndef ANERUN_RUN_H
#define ANERUN_RUN_H

#include "anerun/layout.h"
#include "base/json.h"
#include "base/ranges.h"
#include "cli/cli.h"
#include "model/flow.h"
#include "sim/sim.h"

/* A buffer with its memory. L2 is one too, with no slot. */
struct binding {
	const char *name;
	const char *label; /* for messages: "input a (slot 5)" */
	enum role role;
	int slot;
	struct memory memory;
	struct layout layout; /* it lies within the memory */
	bool inferred;	      /* the file gives no size, so it is what the tasks touch */
	bool needed;	      /* it cannot do without contents from the user */
	bool given;
};

struct run {
	struct cli *cli;
	struct arena *arena;
	struct diag *diag;

	struct program *p;
	const struct procedure *proc;
	struct ranges tasks;
	uint64_t repeat;
	struct flow *flow;
	struct sim *sim;
	struct binding *bindings;
	size_t nbindings;

	/* Where reports go: the open document if there is one, and otherwise the text. */
	struct out *out;
	struct json *json;
};

/* The first chosen task that is not before `from`, or NO_TASK. */
static inline size_t run_next_task(const struct run *r, size_t from)
{
	uint64_t next = ranges_next(&r->tasks, MAX(from, r->proc->first_task));

	return next < r->proc->first_task + r->proc->ntasks ? (size_t)next : NO_TASK;
}

/* prepare.c: chooses the procedure and the tasks, and refuses what should not be run. */
int run_prepare(struct run *r);

/* bindings.c */
int bindings_create(struct run *r);

/*
 * Takes "PORT=" off the front of `*text`. Without it, the port is the only one with that role.
 * NULL after an error.
 */
struct binding *binding_named(struct run *r, const char **text, enum role role);

static inline uint16_t binding_element(const struct binding *b, uint64_t element)
{
	return element_load(b->layout.format, b->memory.bytes + layout_offset(&b->layout, element));
}

/* inputs.c */
int inputs_load(struct run *r, struct names assignments);

/* fill.c: `value` is empty for the default. */
int fill_outputs(struct run *r, const char *value);
void fill_report(const struct run *r);

/* save.c */
struct saves {
	struct save *at;
	size_t n;
	bool to_stdout;
};

/* Abandon them in the end, even after an error; those that were committed stay. */
int saves_open(struct run *r, struct saves *saves, struct names assignments);
void saves_commit(const struct run *r, struct saves *saves);
void saves_abandon(struct saves *saves);

/* expect.c */
#define DEFAULT_TOLERANCE "0.005"

struct expectations {
	struct expectation *at;
	size_t n;
	double absolute, relative;
};

int expectations_load(struct run *r, struct expectations *e);
bool expectations_report(const struct run *r, const struct expectations *e); /* true if all hold */
void expectations_release(struct expectations *e);

#endif
