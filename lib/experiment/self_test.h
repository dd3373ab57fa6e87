/*
 * A short set of programs for a device, compared with the simulator, and a report that its owner
 * can pass on. Nothing that the system or the user named goes into the report, so of a failure
 * it has the outcome's detail, and not the messages.
 */
#ifndef ANE_EXPERIMENT_SELF_TEST_H
#define ANE_EXPERIMENT_SELF_TEST_H

#include "base/json.h"
#include "device/device.h"

enum self_test_result {
	SELF_TEST_SAME,
	SELF_TEST_SKIPPED, /* it cannot be made or simulated for this generation */
	SELF_TEST_DIFFERS, /* where nobody knew the answer */
	SELF_TEST_REFUSED, /* before it reached the engine */

	/* The test stops at any of these. */
	SELF_TEST_WRONG, /* where only one answer is right */
	SELF_TEST_HUNG,
	SELF_TEST_FAULTED,
	SELF_TEST_FAILED,
	NSELF_TEST_RESULTS,
};

struct self_test {
	struct device *dev;
	const struct generation *gen; /* loaded */
	struct out *report; /* synced before each run, since the machine may not survive it */
	struct json *json;  /* takes the key "programs"; it may be NULL */
	struct diag *diag;

	size_t counts[NSELF_TEST_RESULTS];
	enum self_test_result last;
};

/* -1 if a program was refused, or it stopped for another reason than a wrong result. */
int self_test_run(struct self_test *t);

/* The counts of the results, and where it stopped. */
void self_test_write_summary(struct out *o, const struct self_test *t);

/* self_test_programs.c */
enum self_test_values {
	VALUES_WHOLE,	 /* small enough that no result is rounded */
	VALUES_RANDOM,	 /* with all bits of the fraction in use */
	VALUES_TINY,	 /* so that products fall below what the accumulator resolves */
	VALUES_HUGE,	 /* so that sums overflow */
	VALUES_RAMP,	 /* across a table, and beyond its ends */
	VALUES_POSITIVE, /* through all exponents */
	VALUES_SPECIAL,	 /* each pair of zeros, subnormals, extremes, infinities and NaN */
	VALUES_QUARTERS, /* ties, and more than 8 bits hold */
	VALUES_BYTES,
};

struct self_test_program {
	const char *name;
	const char *question; /* that it is to settle; NULL if the result is certain */
	enum self_test_values values;
	const char *text; /* without a target; its output is y */
};

/* The simplest first. The last has no name. */
extern const struct self_test_program self_test_programs[];

/* An element of the first input, or of the second. */
double self_test_value(enum self_test_values values, unsigned input, uint64_t element);

#endif
