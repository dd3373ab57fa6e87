/* The name under which a script finds a field in every generation. */
#ifndef ANE_REGDB_IDENTITY_H
#define ANE_REGDB_IDENTITY_H

#include "regdb/name.h"
#include "regdb/regdb.h"

/*
 * What the database's `identities` say, or else Block.Field. A register that is an address or a
 * stride is Block.Register, and a field whose name does not tell it apart keeps its full name.
 * It has an index if `ref` is one element of an array. NULL if `ref` is no field.
 */
const char *ref_identity(const struct regdb *db, const struct ref *ref,
			 char name[static FULL_NAME_SIZE]);

#endif
