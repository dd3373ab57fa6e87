/* The reports that rest on what the tasks mean. Each is given a decoded program. */
#ifndef ANE_REPORT_ANALYSIS_H
#define ANE_REPORT_ANALYSIS_H

#include "base/json.h"
#include "model/check/check.h"
#include "model/cost.h"
#include "report/program/listing.h"

struct report_request {
	const struct program *p;
	const struct listing_options *options; /* which tasks are wanted */
	struct regdb *db;
	const char *argument; /* the weights' folder, the cost's chip or the check's loader */
	struct arena *arena;  /* its diag takes the messages */

	/* One of these is set. The first has the title already; the second is the open document. */
	struct out *out;
	struct json *json;
};

/* Each returns -1 for trouble, and otherwise 0; but the check returns 1 if it found an error. */
int summary_report(const struct report_request *a);
int check_report(const struct report_request *a);
int cost_report(const struct report_request *a);
int weights_report(const struct report_request *a);

const char *bound_name(enum bound bound);

/* The chip that `argument` names, or else the generation's, which may be NULL. */
int analysis_chip(const struct report_request *a, const struct chip **chip);

/* Leaves those about the chosen tasks, and about the whole program. */
void findings_keep_wanted(struct findings *found, const struct ranges *tasks);

/* How many there are, and how much that proves. */
void check_write_verdict(const struct report_request *a, const struct findings *found);

#endif
