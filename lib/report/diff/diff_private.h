/* The text form of a comparison, while it is being written. */
#ifndef ANE_REPORT_DIFF_PRIVATE_H
#define ANE_REPORT_DIFF_PRIVATE_H

#include "base/columns.h"
#include "report/diff/diff.h"

struct diff_report {
	struct out *out;
	struct diff *d;
	struct out deferred[NEFFECTS]; /* the paragraphs that follow all changes to operations */
	struct out remark;	       /* of the row being made */
	bool begun, may_matter;
};

static inline enum style side_style(enum side side)
{
	return side == OLD ? STYLE_OLD : STYLE_NEW;
}

/* diff.c */
void diff_paragraph(struct diff_report *r);
struct out *diff_remark(struct diff_report *r);
void diff_row(struct diff_report *r, struct columns *rows, enum style style, const char *name,
	      const char *old, const char *new);

/* diff_tasks.c */
void diff_write_tasks(struct diff_report *r);

#endif
