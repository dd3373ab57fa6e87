/* What some runs of a program took, beside what the cost model expects. */
#ifndef ANE_RUN_TIMING_H
#define ANE_RUN_TIMING_H

#include "base/columns.h"
#include "model/cost.h"
#include "run/run.h"

enum {
	MAX_REPEAT = 1000000, /* on a device, which keeps a record of each run */
};

/* A figure that could not be had is NaN. */
struct figures {
	double minimum_us, median_us;
	double events, bytes_read, bytes_written; /* of one run: the median */
	double gbps;				  /* in the median time */
};

struct timing {
	uint64_t nruns;
	struct figures measured, estimate;
	const char *chip;  /* that of the estimate, or NULL */
	const char *clock; /* where the times come from, or NULL */
	bool simulated;
	struct phase *phases; /* as the driver has timed them */
	size_t nphases;
};

/* For the simulator alone, whose bytes are those of the model. `chip` may be NULL. */
struct timing timing_of_model(const struct run *r, const struct chip *chip, uint64_t nruns);
int timing_of_outcome(struct timing *t, const struct run *r, const struct device *dev,
		      const struct outcome *outcome);

void timing_write(struct out *o, const struct timing *t);
void figures_json(struct json *j, const struct figures *f); /* keys of the open object */
void timing_json(struct json *j, const struct timing *t);   /* the key "timing" */

/* For other tables of them: a figure, and the lines that say where the figures come from. */
void timing_add_cell(struct columns *table, double figure, int decimals);
void timing_write_sources(struct out *o, const struct timing *t);

/* Says how a job of `repeat` runs ended that is not done. */
void outcome_report(const struct run *r, const struct outcome *outcome, uint64_t repeat,
		    enum severity severity);

#endif
