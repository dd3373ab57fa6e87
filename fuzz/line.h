/* A serial line with a served chip at its other end, whose answers a script disturbs. */
#ifndef ANE_FUZZ_LINE_H
#define ANE_FUZZ_LINE_H

#include "fuzz/fuzz.h"

/* Between these two, any port that is opened leads there. */
void line_begin(struct fuzz *f, struct span script);
void line_end(void);

bool line_was_disturbed(void);

#endif
