/* A folder in place of the programs that it holds. */
#ifndef ANE_EDIT_FOLDER_H
#define ANE_EDIT_FOLDER_H

#include "edit/open.h"

enum folder_order {
	ORDER_OF_NAMES,
	ORDER_OF_NUMBERS, /* k3 comes before k11 */
};

/* Whether folders_expand() would replace it. A loader's folder is one program, and stays. */
bool folder_has_members(const char *path);

/*
 * Replaces each folder in `paths` by the programs in and below it, in name order. A remark names
 * the files that are left out. A folder with no program is an error, and the rest are still listed.
 */
int folders_expand(struct names *paths, enum folder_order order, struct regdb *db,
		   const struct read_options *options, struct arena *a);

#endif
