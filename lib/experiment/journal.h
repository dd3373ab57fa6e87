/*
 * The results of a sweep's trials, in memory and in a file that outlasts the machine: each trial is
 * on the disk before it starts. docs/reference/experiments.md has the format.
 */
#ifndef ANE_EXPERIMENT_JOURNAL_H
#define ANE_EXPERIMENT_JOURNAL_H

#include "base/table.h"
#include "experiment/result.h"

/* The label of every run of the baseline, and the key of all but the first. */
#define JOURNAL_BASELINE "baseline"

/* Zero-initialise, with `arena` set. Until it is opened, it keeps results in memory only. */
struct journal {
	struct arena *arena;
	struct table results;
	const char *path;
	struct out out;
};

struct journal_sweep {
	char id[DIGEST_SIZE]; /* of the program, its inputs, the trials and the device */
	char id_without_device[DIGEST_SIZE]; /* under which anekit 0.1 recorded it */
	const char *title;
	bool simulated;
};

/* Appends the sweep to the file; or with `resume`, reads what that has of it and goes on. */
int journal_open(struct journal *j, const char *path, const struct journal_sweep *sweep,
		 bool resume);
void journal_close(struct journal *j);

/* A trial's key is the digest of its program. One that began and never ended is a suspect. */
const struct trial_result *journal_find(const struct journal *j, const char *key);
int journal_begin(struct journal *j, const char *key, const char *label);
int journal_end(struct journal *j, const char *key, const struct trial_result *r);
int journal_cancel(struct journal *j, const char *key);

#endif
