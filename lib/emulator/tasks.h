/* Tasks as an engine finds them in memory, made into a program that the simulator can follow. */
#ifndef ANE_EMULATOR_TASKS_H
#define ANE_EMULATOR_TASKS_H

#include "model/check/check.h"

/* It has one procedure, and no task yet. `gen` is loaded. */
struct program *fetched_program_new(const struct generation *gen, struct diag *d);

/* Borrows the bytes. It gives 1, and adds nothing, if they are not a header and whole packets. */
int fetched_add_task(struct program *p, const uint8_t *bytes, uint32_t nwords);

/* The first task with an error of a kind that has hung an engine, and why; or NO_TASK. */
struct fetched_hang {
	size_t task;
	const char *reason;
};

int fetched_find_hang(struct program *p, struct fetched_hang *hang);

#endif
