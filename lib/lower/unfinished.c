#include "lower/step.h"

struct steps *expand(const struct network *n, const struct lower_target *target)
{
	diag_error(n->arena->diag, LOC_NONE, "layers cannot be expanded for %s", target->gen->name);
	return NULL;
}
