/* One page that loads nothing, with an article for each program; docs/reference/pictures.md
 * describes it. */
#ifndef ANE_REPORT_HTML_H
#define ANE_REPORT_HTML_H

#include "base/table.h"
#include "report/program/analysis.h"

/* Zero-initialise, with `arena` set to one that outlives all the programs. */
struct html_page {
	struct arena *arena;
	bool opens_at_layers;
	struct out *out;	   /* once it has begun */
	size_t nprograms, nerrors; /* the errors that the checks found in them all */
	const char **unread;	   /* articles that wait until then; see page_add_unread() */
	size_t nunread;
	struct table described; /* the generations whose registers it holds */
};

/* The first also begins the page. `a->argument` is the chip, or NULL. */
int page_add(struct html_page *page, const struct report_request *a);

/* An article for a file that gave no program, with the messages that the arena's diag holds. */
void page_add_unread(struct html_page *page, const char *path);

/* Only after a program has been added. */
void page_end(struct out *o);

#endif
