#include "regdb/trace_names.h"

#include "base/text.h"
#include "regdb/schema.h"

const char *regdb_trace_name(const struct regdb *db, struct span theirs)
{
	for (size_t i = db->mmio.n; i-- > 0;)
		NODE_EACH(n, node_get(db->mmio.at[i]->root, "trace_names"))
			if (name_is(n->key->text, theirs))
				return n->text;
	return NULL;
}
