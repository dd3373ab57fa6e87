/* The whole database as a folder of Markdown pages, which link only to one another. */
#ifndef ANE_REPORT_REFERENCE_H
#define ANE_REPORT_REFERENCE_H

#include "regdb/regdb.h"

/*
 * All generations and SoCs must be loaded. Makes the folder, and leaves its other files alone.
 * `written` gets the paths, which live in `a`.
 */
int reference_write(struct regdb *db, const char *folder, struct names *written, struct arena *a);

#endif
