/* Merges overlays into the files of a database, so that a finding becomes a patch. */
#ifndef ANE_REGDB_AMEND_H
#define ANE_REGDB_AMEND_H

#include "regdb/regdb.h"

/*
 * Changes only the lines that must change, and lists the files that it wrote in `changed`. Nothing
 * is written unless the result describes every register as `folder` did under the overlays.
 */
int regdb_amend(const char *folder, struct names overlays, struct names *changed, struct arena *a);

#endif
