/*
 * Private to text/: what keeps a short source from taking hours or gigabytes. All work is counted
 * as the bytes of text that would take as long to read. The allowance grows with the input, so
 * that a long dump is not refused.
 */
#ifndef ANE_TEXT_BUDGET_H
#define ANE_TEXT_BUDGET_H

#include "base/file.h"
#include "base/table.h"
#include "program/task.h"

enum {
	COST_FILE = 1024,     /* to open one */
	COST_PASS = 64,	      /* of a loop */
	COST_NAME = 512,      /* to look one up in the database */
	COST_DIRECTIVE = 256, /* most add a port, a symbol or the like */
	COST_STRAY = 32,      /* a register that the database lacks, in each task that has it */
};

/* Zero-initialise. Add to `spent` directly; it is checked after each statement. */
struct budget {
	uint64_t spent, earned;
	struct table files;
};

static inline uint64_t task_cost(const struct task *t)
{
	return 64 + (uint64_t)t->nwords;
}

void budget_earn(struct budget *b, uint64_t input_bytes);

/* A file earns only the first time, by whatever name. */
int budget_earn_file(struct budget *b, const struct file *file, struct arena *a);

uint64_t budget_limit(const struct budget *b);

#endif
