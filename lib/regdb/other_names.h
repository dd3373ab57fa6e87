/* What other projects call the registers and fields. Only a look-up needs it, so it is read then.
 */
#ifndef ANE_REGDB_OTHER_NAMES_H
#define ANE_REGDB_OTHER_NAMES_H

#include "regdb/name.h"
#include "regdb/regdb.h"

struct other_name {
	const char *source, *name;
	const struct generation *gen;
	struct ref ref;
};

struct other_names {
	struct other_name *at;
	size_t n;
};

/* The shipped ones and those of the overlays, for the generations that are loaded. */
int other_names_read(struct other_names *all, const struct regdb *db, struct arena *a);

enum name_fit {
	FIT_NONE,
	FIT_TAIL,
	FIT_WHOLE, /* but for the source, and perhaps a first part such as `reg.` */
};

/* `text` is [SOURCE:]NAME. The index of an array, in brackets or at the end, does not count. */
enum name_fit other_name_fit(const struct other_name *n, const char *text);

#endif
