/* What anedump says of one program: its listing, or the reports that take the listing's place. */
#ifndef ANE_REPORT_REPORTS_H
#define ANE_REPORT_REPORTS_H

#include "report/program/analysis.h"

struct report_choice {
	bool summary, cost, check;
	const char *chip;	    /* for the cost, or NULL */
	const char *loader;	    /* whose rules the check adds, or NULL */
	const char *weights_folder; /* NULL unless the weights are to be written */
};

static inline bool report_is_chosen(const struct report_choice *c)
{
	return c->summary || c->cost || c->check || c->weights_folder;
}

/*
 * Both write to `a->out`, and give -1 for trouble, 1 if the check found an error, and otherwise 0.
 * The JSON is one document, which has the listing and the messages beside the reports.
 */
int reports_write(const struct report_request *a, const struct report_choice *choice);
int reports_write_json(const struct report_request *a, const struct report_choice *choice);

/* The reports alone: after a title, or into a document that is open. */
int reports_write_chosen(struct report_request a, const struct report_choice *choice);

#endif
