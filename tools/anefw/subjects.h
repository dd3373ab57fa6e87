/* What the argument of xrefs may mean: functions, addresses, registers or strings. */
#ifndef ANE_ANEFW_SUBJECTS_H
#define ANE_ANEFW_SUBJECTS_H

#include "anefw/anefw.h"

struct subject {
	const char *kind;
	struct stretch where; /* of an array of registers, the first element meant */
	struct ref ref;	      /* with no `reg` for the other kinds */
};

/* Set the first three members, and leave the rest zero. */
struct subjects {
	struct cli *cli;
	const struct analysis *an;
	const struct unit *unit; /* or NULL */

	struct subject *at;
	size_t n;
};

/* It is an error if there is none. */
int subjects_find(struct subjects *all, const char *text);

#endif
