/* The same register or field in another generation. NULL where there is none. */
#ifndef ANE_REGDB_COUNTERPART_H
#define ANE_REGDB_COUNTERPART_H

#include "regdb/regmap.h"

const struct block *block_counterpart(const struct block *b, const struct regmap *to);
const struct reg *reg_counterpart(const struct reg *r, const struct regmap *to);

/* Fields move between registers; where Block.Field is unique on both sides, that finds them. */
const struct field *field_counterpart(const struct field *f, const struct regmap *from,
				      const struct regmap *to);

#endif
