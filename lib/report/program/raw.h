/* A task's registers as other people's notes have them: by address, word and place in the task. */
#ifndef ANE_REPORT_RAW_H
#define ANE_REPORT_RAW_H

#include "report/program/listing.h"

/* `printer` chooses the lines, and is not needed for JSON. The result lives in `a`. */
struct raw_listing *raw_new(struct printer *printer, const struct generation *gen, struct arena *a);

/* In both, `s` is loaded with `t`. The first takes the place of print_task(). */
void raw_write(struct raw_listing *raw, struct out *o, const struct state *s, const struct task *t,
	       const struct procedure *proc);
void raw_write_json(struct raw_listing *raw, struct json *j, const struct state *s,
		    const struct task *t, const struct selection *selection);

#endif
