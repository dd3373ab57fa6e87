/*
 * Runs trials on a device. Each runs on the same memory and is recorded in the journal first. After
 * a hang or a fault the baseline is run again, to see that the engine can still be trusted.
 */
#ifndef ANE_EXPERIMENT_RUNNER_H
#define ANE_EXPERIMENT_RUNNER_H

#include "base/progress.h"
#include "experiment/journal.h"
#include "experiment/memory.h"
#include "experiment/runnable.h"

/* Zero-initialise, with the first group of members set. It stops when the device is interrupted. */
struct trial_runner {
	struct device *dev;
	struct arena *arena;
	struct runnable *base;	     /* what the trials are edited from, after runnable_prepare() */
	struct runnable **submitted; /* as for runnable_submit() */
	uint64_t repeat;
	bool power_cycle;	  /* before each trial */
	const char *journal_path; /* NULL for the default, which is none on a simulated chip */
	bool resume;
	struct progress progress;

	struct trial_memory memory;
	struct journal journal;
	const struct runnable *baseline; /* a program that is known to finish */
	struct trial_result expected;	 /* what that gives */
	struct timing timing;		 /* and takes */
	struct table descriptions;	 /* of other outputs, by their digest */
	size_t ntried, nplanned;	 /* the latter is 0 if it is not known */
	bool broke_off;			 /* for the device's sake, and not for a mistake */
};

/* A remark, if the device limits its programs. `ntrials` is 0 if it is not known. */
void runner_announce(const struct trial_runner *runner, size_t ntrials);

/*
 * Checks the program, and opens the journal. `plan` is whatever tells this sweep from others of the
 * same program and inputs. Trials may also need the buffers of `other`, unless that is NULL.
 */
int runner_open(struct trial_runner *runner, struct span plan, struct runnable *other);

/* Call it in any case. If the sweep `failed` for the device's sake, it says how to resume. */
void runner_close(struct trial_runner *runner, bool failed);

/* Takes `v` for the baseline, if it finishes; the result says how it went. */
int runner_try_baseline(struct trial_runner *runner, const struct runnable *v,
			struct trial_result *result);

/* The program of a trial. It changes those bits alone, and may point a task at an empty slot. */
struct runnable *runner_edit(const struct trial_runner *runner, struct span patch,
			     struct names settings, struct diag *d);

/*
 * Runs the program with a patch and settings, unless the journal has the result. After -1 the sweep
 * must stop, but the result may be there.
 */
int runner_try(struct trial_runner *runner, const char *label, struct span patch,
	       struct names settings, struct trial_result *result);

#endif
