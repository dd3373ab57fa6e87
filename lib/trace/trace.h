/* A recording of register accesses: a trace of m1n1's hypervisor, or a log of our own. */
#ifndef ANE_TRACE_TRACE_H
#define ANE_TRACE_TRACE_H

#include "base/table.h"
#include "regdb/site.h"

enum {
	TRACE_MAX_ENTRIES = 1 << 22,
	MAX_UNREADABLE_KEPT = 8,
};

/* There is one for each address, and for each name that has none. */
struct traced {
	struct site site;
	bool has_address;
	const char *name;
	uint64_t key; /* the same for the same name, in any trace */
};

enum entry_kind {
	ENTRY_READ,
	ENTRY_WRITE,
	ENTRY_NOTE,
};

struct entry {
	enum entry_kind kind;
	unsigned line;
	uint8_t bytes;
	bool has_value;
	uint64_t addr, value;
	struct span text; /* a note, or the name that stands in place of an address */
	const struct traced *reg;
};

/* NULL where the access is not to the register as a whole, so that its fields would mislead. */
static inline const struct reg *entry_whole_register(const struct entry *e)
{
	return e->reg->site.skew || e->bytes < 4 ? NULL : e->reg->site.ref.reg;
}

struct trace {
	const char *name;
	struct unit unit;

	struct entry *entries;
	size_t nentries, nreads, nwrites;
	unsigned nlines, nskipped, nunreadable;
	unsigned unreadable[MAX_UNREADABLE_KEPT]; /* the first such lines */

	bool ours; /* and so a read with no value is one that did not return */
	bool unit_assumed;
};

/*
 * `soc` may be NULL, to go by the log or its addresses. The result lives in `a`, and borrows `name`
 * and `text`. It is an error if there is no access at all.
 */
int trace_read(struct trace *t, const char *name, struct span text, struct regdb *db,
	       const struct soc *soc, struct arena *a);

/* lines.c: fills in the entries, but not their registers. */
int trace_parse(struct trace *t, struct span text, struct regdb *db, struct arena *a);

/* The `period` entries from some point on, and how many times in a row they are there. */
struct fold {
	size_t period, times;
};

/* Polling is whatever repeats with a read in it. Anything else is one entry, once. */
struct fold trace_fold(const struct trace *t, size_t index);

#endif
