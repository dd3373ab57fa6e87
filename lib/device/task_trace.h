/*
 * The trace that the driver with ABI 2 keeps of each call: when the firmware acknowledged it, which
 * task the task manager had last taken at each poll, and when it finished.
 */
#ifndef ANE_DEVICE_TASK_TRACE_H
#define ANE_DEVICE_TASK_TRACE_H

#include "program/program.h"

/* A call that finished. Times are in microseconds, from the acknowledgement unless they end there.
 */
struct traced_call {
	uint64_t acknowledged_ns;
	double acknowledge_us, finish_us;
	struct span records; /* from the first task that is its own */
	size_t ntasks;	     /* by the last one that was seen */
};

struct task_trace {
	struct span used; /* the file, without the room for further records */
	struct traced_call *calls;
	size_t ncalls;
	uint32_t ndropped; /* records for which it had no room */
};

/* The result borrows `bytes`. */
int task_trace_parse(struct task_trace *t, const char *name, struct span bytes, struct arena *a);

/* Means over the traced calls of one procedure, in microseconds. */
struct task_times {
	const struct procedure *procedure;
	size_t ncalls;
	double *us;	  /* by the program's tasks; NaN for those that it does not time */
	size_t nshared;	  /* the last tasks, which were in flight together, */
	double shared_us; /* and what they took in all */
	double total_us;  /* from the acknowledgement to the finish */
};

/* Of the first procedure that has as many tasks as the trace's last call. */
int task_times_find(struct task_times *times, const char *name, struct span bytes,
		    const struct program *p, struct regdb *db, struct arena *a);

#endif
