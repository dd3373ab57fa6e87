/* Private to the disassembly: which values of a switch lead where. */
#ifndef ANE_DISASM_REPORT_CASES_H
#define ANE_DISASM_REPORT_CASES_H

#include "disasm/report/private.h"

/* Neighbouring values with one target, or else the default. */
struct case_run {
	uint64_t branch, target;
	int64_t first, last;
	bool is_default;
};

struct case_runs {
	const struct case_run *at;
	size_t n;
};

struct switch_cases {
	struct case_run *by_branch, *by_target;
	size_t n;
};

/* Those of all switches whose tables can be read. */
int cases_find(struct switch_cases *all, const struct code *c, struct arena *a);

struct case_runs cases_from(const struct switch_cases *all, uint64_t branch);
struct case_runs cases_to(const struct switch_cases *all, uint64_t target);

/* "case 0x4..0x6", or "default". */
void case_write(struct out *o, const struct case_run *run);

/* Nothing if there are none. */
void cases_write_json(struct json *j, const char *key, struct case_runs runs);

#endif
