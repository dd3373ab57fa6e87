/* A recording of register accesses: a trace of m1n1's hypervisor or of Linux, or our own log. */
#ifndef ANE_TRACE_TRACE_H
#define ANE_TRACE_TRACE_H

#include "base/table.h"
#include "regdb/site.h"

enum {
	TRACE_MAX_ENTRIES = 1 << 22,
	MAX_UNREADABLE_KEPT = 8,
};

/* There is one for each address, and for each name that has none. */
struct traced_register {
	struct site site;
	bool has_address;
	bool foreign; /* another device's */
	const char *name;

	/* Without a register: the range that the log or the database puts it in, or NULL. */
	const char *window;
	uint64_t offset;

	uint64_t key; /* the same for the same name, in any trace */
};

enum entry_kind {
	ENTRY_READ,
	ENTRY_WRITE,
	ENTRY_NOTE,
};

struct trace_entry {
	enum entry_kind kind;
	unsigned line;
	uint8_t bytes;
	bool has_value;
	bool hung; /* it never returned */
	uint64_t addr, value;
	struct span text; /* a note, or the name that stands in place of an address */

	/* What m1n1 calls the range that `offset` counts from; beside a name, the tracer's node. */
	struct span label;
	uint64_t offset;

	const struct traced_register *reg;
};

/* The same for all accesses to one register. */
static inline uint64_t entry_key(const struct trace_entry *e)
{
	return e->text.len ? hash_bytes(hash_bytes(1, e->label), e->text) : hash_mix(0, e->addr);
}

/* Whether it has a name from the tracer of some other device. */
bool entry_names_other_device(const struct trace_entry *e);

/* Where the access would be on that unit. False for a name that the unit does not have. */
bool entry_locate(const struct trace_entry *e, const struct unit *u, const struct regdb *db,
		  struct site *site);

/* Whether the window's name and offset stand for the access, since it has no better name. */
static inline bool entry_has_offset(const struct trace_entry *e)
{
	return e->reg->window && !e->text.len;
}

/* NULL where the access is not to the register as a whole, so that its fields would mislead. */
static inline const struct reg *entry_whole_register(const struct trace_entry *e)
{
	return e->reg->site.skew || e->bytes < 4 ? NULL : e->reg->site.ref.reg;
}

/* The accesses outside the engine that have one label. */
struct other_device {
	const char *name; /* NULL for those without */
	unsigned first_line;
	size_t nreads, nwrites;
};

/* An access of Linux that never returned. */
struct hung_access {
	unsigned line;
	int64_t cpu; /* or NOT_GIVEN */
	const char *function;
	enum entry_kind kind;
	uint64_t virtual_addr;
	const struct trace_entry *entry; /* NULL unless it is the engine's */
};

/* A line of /proc/vmallocinfo. */
struct kernel_mapping {
	uint64_t start, end, physical;
};

struct trace {
	const char *name;
	uint32_t chip_id; /* as m1n1 printed it on starting, or 0 */

	/* The engines that it may be of. A register has a name only if all of them agree on it. */
	struct unit *units;
	size_t nunits;
	size_t ndisputed; /* registers on which they do not */

	struct trace_entry *entries, *others; /* the engine's, and other devices' */
	size_t nentries, nothers;
	size_t nreads, nwrites; /* the engine's */
	struct other_device **devices;
	size_t ndevices;

	unsigned nlines, nskipped, nunreadable;
	unsigned unreadable[MAX_UNREADABLE_KEPT]; /* the first such lines */

	/* Only of Linux, whose addresses are virtual until they have been placed. */
	bool of_linux;
	struct kernel_mapping *mappings;
	struct hung_access *hung;
	size_t nmappings, nhung;

	bool ours;
	bool unit_assumed;
};

struct trace_options {
	const struct soc *soc;		/* for a log that does not state its own, or NULL */
	const struct file *vmallocinfo; /* for one of Linux, or NULL */
};

/* The result lives in `a`, and borrows `name` and `text`. It is an error if there is no access. */
int trace_read(struct trace *t, const char *name, struct span text, struct regdb *db,
	       const struct trace_options *options, struct arena *a);

/* lines.c: fills in the entries, but not their registers. */
int trace_parse(struct trace *t, struct span text, struct regdb *db, struct arena *a);

/* Whether all its units are at one address. */
static inline bool trace_has_base(const struct trace *t)
{
	for (size_t i = 1; i < t->nunits; i++)
		if (t->units[i].base != t->units[0].base)
			return false;
	return true;
}

/* units.c: fills in the units. `given` is the options' SoC. */
int trace_find_units(struct trace *t, const struct regdb *db, const struct soc *given,
		     struct arena *a);

/* The `period` entries from some point on, and how many times in a row they are there. */
struct fold {
	size_t period, times;
};

/* Polling is whatever repeats with a read in it. Anything else is one entry, once. */
struct fold trace_fold(const struct trace *t, size_t index);

#endif
