/* A whole run: run_prepare(), then run_on_simulator() or run_on_device(), then run_release(). */
#ifndef ANE_RUN_EXECUTE_H
#define ANE_RUN_EXECUTE_H

#include "run/timing.h"
#include "run/weights.h"

enum run_target {
	TARGET_SIMULATOR,      /* alone, where single tasks and L2 can be seen */
	TARGET_SIMULATED_CHIP, /* a device, which runs only what the simulator accepts */
	TARGET_HARDWARE,
};

/* Contents for a buffer, from the caller's memory. */
struct run_array {
	const char *port; /* NULL if there is only one input */
	struct span bytes;
	bool raw; /* with its padding; otherwise the elements alone, in C order */

	const struct npy *tensor; /* in place of those two, or NULL */
};

struct run_options {
	enum run_target target;
	const char *procedure;	/* a name or a number; NULL for the first */
	struct names tasks;	/* lists such as "0-3"; none for all */
	uint64_t repeat;	/* from 1 */
	bool force;		/* despite the checks */
	bool trace;		/* report each task's result */
	struct out *task_trace; /* takes the device's trace of the tasks; it may be NULL */
	const char *fill;	/* as for fill_outputs() */

	struct names inputs; /* each is [PORT=]INPUT */
	const struct run_array *arrays;
	size_t narrays;

	/* Called after each of the `things`: "tasks" or "runs". It may be NULL. */
	void (*progress)(void *context, const char *things, uint64_t done, uint64_t total);
	void *context;

	/* Once this is set, the simulator fails after its current task. It may be NULL. */
	const volatile sig_atomic_t *interrupted;
};

/* Does all that can refuse the run, and leaves the buffers ready. */
int run_prepare(struct run *r, const struct run_options *options);

/* Whether the user has named a buffer that no device shows. */
bool run_needs_simulator(const struct run *r);

/* Only for TARGET_SIMULATOR. */
int run_on_simulator(const struct run *r, const struct run_options *options);

/* A hang or a fault is an error here. Whether it was interrupted is for the caller to say. */
int run_on_device(const struct run *r, const struct run_options *options, struct device *dev,
		  struct timing *timing);

/* The arena is the caller's to release. */
void run_release(struct run *r);

#endif
