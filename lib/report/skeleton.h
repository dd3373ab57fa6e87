/* Writes an overlay that names some bits, for the user to fill in. */
#ifndef ANE_REPORT_SKELETON_H
#define ANE_REPORT_SKELETON_H

#include "regdb/name.h"
#include "regdb/regdb.h"

/* Set `out`, and leave the rest zero. */
struct skeleton {
	struct out *out;
	const struct generation *gen; /* what the last entry was in */
	const struct block *block;
	struct ref word;
};

/*
 * Opens a field's entry, `Name: {bits: ...`, after whatever headings it needs. The caller may add
 * keys, and ends it with "}\n". Entries must come by generation, and then in order of address.
 */
void skeleton_open_field(struct skeleton *s, const struct generation *gen, const struct ref *bits,
			 const char *name);

#endif
