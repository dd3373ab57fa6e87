/* Private to report/: all that the database says of one register, or of some bits of it. */
#ifndef ANE_REPORT_DESCRIBE_H
#define ANE_REPORT_DESCRIBE_H

#include "base/json.h"
#include "regdb/name.h"
#include "regdb/regdb.h"

struct description {
	const struct regdb *db;
	const struct generation *gen;
	const struct reg *reg;
	const struct field *field; /* if one was asked for by name */
	uint32_t mask;		   /* the bits asked for */
	bool has_value;
	uint32_t word; /* the value, in place */
};

void describe_write(struct out *o, const struct description *what, struct arena *a);
void describe_write_json(struct json *j, const struct description *what);

/* Its counterpart in another loaded generation; with no `reg`, there is none. */
struct ref describe_elsewhere(const struct description *what, const struct generation *other);

#endif
