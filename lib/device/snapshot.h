/* The words that an engine's registers held at one time, and the text that they are saved as. */
#ifndef ANE_DEVICE_SNAPSHOT_H
#define ANE_DEVICE_SNAPSHOT_H

#include "base/table.h"
#include "regdb/site.h"

struct snapshot_word {
	uint64_t addr;
	uint32_t value;
};

/*
 * It goes by addresses and 32-bit words, so that it outlasts any change to the database.
 * Zero-initialise, with the arena's diag set, and release the arena in the end.
 */
struct snapshot {
	struct arena arena;
	const char *name; /* for messages */
	const char *soc, *node;
	uint64_t base, power_manager;
	const char *device, *taken; /* as free text; either may be NULL */
	bool simulated;

	struct snapshot_word **words; /* by address, after snapshot_sort() */
	size_t nwords;
	struct table by_address;
};

/* `bytes` is 4 or 8. A word that it holds already is replaced. */
int snapshot_put(struct snapshot *s, uint64_t addr, unsigned bytes, uint64_t value);
bool snapshot_get(const struct snapshot *s, uint64_t addr, unsigned bytes, uint64_t *value);
void snapshot_sort(struct snapshot *s);

/* Its engine, with the names that `db` has for it. */
int snapshot_unit(const struct snapshot *s, struct regdb *db, struct unit *u);

/* snapshot_text.c. What is read is sorted, and keeps nothing of `name` or `bytes`. */
int snapshot_open(struct snapshot *s, const char *path, struct loc at);
int snapshot_parse(struct snapshot *s, const char *name, struct span bytes);

/* `u` gives the names, which are comments. */
void snapshot_write(struct out *o, const struct snapshot *s, const struct unit *u);

#endif
