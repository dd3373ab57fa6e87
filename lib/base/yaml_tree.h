/* YAML, and so JSON too, as a tree in an arena whose nodes remember their place. */
#ifndef ANE_BASE_YAML_TREE_H
#define ANE_BASE_YAML_TREE_H

#include "base/arena.h"
#include "base/number.h"

enum node_kind {
	NODE_NULL,
	NODE_SCALAR,
	NODE_LIST,
	NODE_MAP,
};

struct node {
	const char *text;	   /* "" unless it is a scalar */
	const struct node *key;	   /* for a value in a map */
	struct node *first, *next; /* its first child, and its next sibling */
	const char *file;
	unsigned line, column;
	enum node_kind kind;
};

/* The result is a list of the documents in `text`. It keeps `file`, but nothing of `text`. */
const struct node *node_parse(const char *file, struct span text, struct arena *a);

/* The same, but after an error it gives the nodes before the fault, and sets `broken`. */
const struct node *node_salvage(const char *file, struct span text, bool *broken, struct arena *a);

/* Both accept NULL and nodes of any kind, which have no such child. */
const struct node *node_get(const struct node *map, const char *key);
#define NODE_EACH(child, parent) \
	for (const struct node *(child) = node_first(parent); (child); (child) = (child)->next)

static inline const struct node *node_first(const struct node *parent)
{
	return parent ? parent->first : NULL;
}

/* False for NULL. */
static inline bool node_uint(const struct node *n, uint64_t *v)
{
	return n && parse_uint(span_of_string(n->text), v);
}

static inline struct loc node_loc(const struct node *n)
{
	return loc_line(n->file, n->line, n->column);
}

#endif
