/* Switch statements: a table of distances, which are added to a base and jumped to. */
#ifndef ANE_DISASM_SWITCH_H
#define ANE_DISASM_SWITCH_H

#include "disasm/analysis/code.h"

struct switch_table {
	uint64_t addr, base;
	struct span entries;
	size_t ncases; /* 0 if the table cannot be read */
	size_t bound;  /* the index of the comparison that gives their number */
	unsigned entry_size, shift;
	bool is_signed;
};

/* Whether the indirect branch at `index` is a switch's. */
bool switch_read(const struct code *c, const struct code_region *r, size_t index,
		 struct switch_table *t);
uint64_t switch_case(const struct switch_table *t, size_t k);

/* How many cases are followed in one region, so that a crafted one cannot make for endless work. */
static inline size_t switch_budget(const struct code_region *r)
{
	return r->nwords + 4096;
}

/* Entry k of the table is for the value (first + k) & mask. */
struct switch_values {
	uint64_t first, mask, default_target;
	bool has_default;
};

/* Of a table that can be read, once the region's labels are marked. */
struct switch_values switch_values(const struct code_region *r, const struct switch_table *t);

#endif
