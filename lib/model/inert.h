/* Which fields a task's result depends on, and which it is known not to. */
#ifndef ANE_MODEL_INERT_H
#define ANE_MODEL_INERT_H

#include "model/operation.h"

/* Binds the database's names. A rule for which a generation lacks them never applies. */
struct inert_rules *inert_rules_new(const struct generation *gen, const struct lifter *l,
				    struct arena *a);

/* Why `ref` cannot affect the result, in a few words; NULL if it may. */
const char *inert_reason(const struct inert_rules *bound, const struct operation *op,
			 const struct ref *ref);

/* Whether both do the same to the same places, as far as that is known. */
bool operations_agree(const struct operation *a, const struct operation *b);

#endif
