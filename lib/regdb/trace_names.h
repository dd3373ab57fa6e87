/* The names that m1n1's tracers print for registers. */
#ifndef ANE_REGDB_TRACE_NAMES_H
#define ANE_REGDB_TRACE_NAMES_H

#include "regdb/regdb.h"

/* Our name for it, or NULL. Only after regdb_read_socs(). */
const char *regdb_trace_name(const struct regdb *db, struct span theirs);

#endif
