/* Decides which task of one program is which of another. */
#ifndef ANE_DIFF_ALIGN_H
#define ANE_DIFF_ALIGN_H

#include "program/program.h"

/* A task that only one side has is paired with NO_TASK. */
struct task_pair {
	size_t old, new;
};

/* Every task of both programs, each once and in order. */
struct alignment {
	struct task_pair *pairs;
	size_t npairs;
};

/* The programs may be of different generations. The result lives in `a`. */
int align_tasks(struct alignment *result, const struct program *old, const struct program *new,
		struct arena *a);

#endif
