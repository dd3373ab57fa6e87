/*
 * Private to regdb/: reading nodes as the schema wants them. Each function accepts NULL, for a key
 * that is absent. It returns false then and after an error, and leaves its result alone, so a
 * caller can merge what is valid and carry on to the next mistake.
 */
#ifndef ANE_REGDB_SCHEMA_H
#define ANE_REGDB_SCHEMA_H

#include "base/yaml_tree.h"
#include "regdb/regdb.h"

/* One YAML document. */
struct regdb_document {
	const struct node *root;
	bool overlay;
};

/* Reads the shipped files in the subfolder `name`, and lists the overlays after them. */
void layers_read(struct regdb *db, const char *name, struct layer_list *list);

enum {
	ENTRY_STEPS = 128,
	ERROR_STEPS = 1 << 17, /* mostly for finding the name that was meant */
};

/*
 * Field sets, shared enums and inheritance multiply what a file says, and look-up is linear, so the
 * size of the files does not bound the work. A step is one comparison of names. Past the limit this
 * is an error at `n`, and from then on schema_map() and schema_name() refuse everything.
 */
bool schema_spend(struct regdb *db, const struct node *n, uint64_t steps);

#define schema_error(db, node, ...)  \
	((db)->steps += ERROR_STEPS, \
	 (void)diag_error((db)->arena.diag, node_loc(node), __VA_ARGS__), false)

/* A map without repeated keys. `keys`, if given, lists those allowed and ends with NULL. */
bool schema_map(struct regdb *db, const struct node *n, const char *const *keys);

bool schema_uint(struct regdb *db, const struct node *n, uint32_t max, uint32_t *v);
bool schema_uint64(struct regdb *db, const struct node *n, uint64_t max, uint64_t *v);
bool schema_number(struct regdb *db, const struct node *n, int64_t *v);
bool schema_bool(struct regdb *db, const struct node *n, bool *v);
bool schema_text(struct regdb *db, const struct node *n, const char **text);

/* Letters, digits and underscores, not starting with a digit. */
bool schema_name(struct regdb *db, const struct node *n, const char **name);

/* A list of texts, or just one. */
bool schema_list(struct regdb *db, const struct node *n, struct names *list);

/* One of `choices`, which may have gaps. */
bool schema_choice(struct regdb *db, const struct node *n, const char *const *choices, size_t count,
		   unsigned *choice);

/* For walking what may be a list or a single value. */
#define SCHEMA_EACH(item, n)                                      \
	for (const struct node *(item) = schema_first(n); (item); \
	     (item) = (item) == (n) ? NULL : (item)->next)

static inline const struct node *schema_first(const struct node *n)
{
	return !n || n->kind == NODE_NULL ? NULL : n->kind == NODE_LIST ? n->first : n;
}

#endif
