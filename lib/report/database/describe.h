/* All that the database says of one register, or of some bits of it. */
#ifndef ANE_REPORT_DESCRIBE_H
#define ANE_REPORT_DESCRIBE_H

#include "base/json.h"
#include "regdb/other_names.h"
#include "regdb/site.h"

struct description {
	const struct regdb *db;
	const struct generation *gen; /* for a task's register, */
	const struct unit *unit;      /* or else for a memory-mapped one */
	unsigned element;	      /* of that, if its address was asked for */
	const struct reg *reg;
	const struct field *field; /* if one was asked for by name */
	uint32_t mask;		   /* the bits asked for */
	struct other_names others; /* of all generations; it may be empty */
	bool has_value;
	uint64_t word; /* the value, in place */
};

void describe_write(struct out *o, const struct description *what, struct arena *a);
void describe_write_json(struct json *j, const struct description *what);

static inline const struct regmap *describe_map(const struct description *what)
{
	return what->unit ? what->unit->soc->map : what->gen->map;
}

/* Whether it is a name of the register, or of some of the bits that were asked for. */
static inline bool describe_covers(const struct description *what, const struct other_name *n)
{
	return n->ref.reg == what->reg && ref_mask(&n->ref) & what->mask;
}

/* A memory-mapped register's namesake on another SoC, or NULL. */
const struct reg *describe_on_soc(const struct description *what, const struct soc *other);

/* Its counterpart in another loaded generation; with no `reg`, there is none. */
struct ref describe_elsewhere(const struct description *what, const struct generation *other);

/* describe_claims.c: for a field of a task. */
void describe_claims(struct out *o, const struct description *what, const struct field *f);
void describe_claims_json(struct json *j, const struct description *what, const struct field *f);

#endif
