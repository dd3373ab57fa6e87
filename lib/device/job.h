/* Running a program on a device, and what came of it. */
#ifndef ANE_DEVICE_JOB_H
#define ANE_DEVICE_JOB_H

#include "device/device.h"
#include "sim/sim.h"

struct job {
	const struct program *program;
	const struct procedure *procedure;

	/*
	 * What each slot holds before the run, and afterwards. The tasks come from the program, as
	 * do the weights unless their slot has memory here.
	 */
	struct memory slots[MAX_SLOTS];
	uint64_t repeat; /* submissions, from 1; memory is kept from one to the next */
	bool trace_tasks;

	/*
	 * Sets of slots, for a driver that keeps the memory to itself: those whose elements are
	 * fp16, and those whose contents at the start, or in a scratch at the end, matter to the
	 * user.
	 */
	uint64_t fp16_slots, user_slots;

	/* Called after each submission, with how many are done. It may be NULL. */
	void (*progress)(void *context, uint64_t done);
	void *context;
};

/* What the slot starts with: the job's memory, or else the program's weights, or nothing. */
struct span job_contents(const struct job *job, int slot);

enum ending {
	ENDING_DONE,
	ENDING_HUNG,
	ENDING_FAULT,	   /* an access to memory that is not mapped */
	ENDING_UNMODELLED, /* the simulator cannot say what the hardware would do */
	ENDING_REFUSED,	   /* it breaks a rule of the driver, and has not run */
};

/* What one submission took. A count is NOT_GIVEN, and a time NaN, where it cannot be read. */
struct measurement {
	double microseconds;
	int64_t events, bytes_read, bytes_written;
};

/* A part of a submission, as the driver has timed it in `n` of them. */
struct phase {
	const char *name;
	uint64_t n;
	double mean_us, minimum_us, maximum_us;
};

/* Zero-initialise, with the arena's diag set. Release the arena in the end. */
struct outcome {
	struct arena arena;
	enum ending ending;

	/* Unless it is done, or after a driver's error: what was seen, in one sentence with no
	 * path. */
	const char *detail;

	struct measurement *runs; /* those that finished */
	size_t nruns;
	const char *clock; /* what the times come from and include; NULL if there are none */
	struct phase *phases;
	size_t nphases;
	struct span task_trace; /* if the job asks for it; see device/task_trace.h */

	bool blameless; /* after an error: the driver turned the job away, as it would any other */
};

/* Refuses as device_run() would whatever the job, and leaves the engine alone. */
int device_may_run(struct device *dev);

/*
 * Powers up if need be. A hang or a fault is an outcome, and leaves the engine as it is, to be
 * looked at. -1 is for a refusal or trouble with the device.
 */
int device_run(struct device *dev, const struct job *job, struct outcome *outcome);

/* Makes the engine usable after a hang or a fault; with `power_cycle`, by turning it off and on. */
int device_recover(struct device *dev, bool power_cycle);

/* Where the engine saw that slot in the last run; false if that is not known. */
bool device_slot_address(const struct device *dev, int slot, uint64_t *addr);

#endif
