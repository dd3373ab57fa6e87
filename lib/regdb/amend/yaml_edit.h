/* Private to amend/: a YAML file that can be changed, and written with all else as it was. */
#ifndef ANE_REGDB_YAML_EDIT_H
#define ANE_REGDB_YAML_EDIT_H

#include "base/yaml_tree.h"

/* A value of a map or an item of a list, or a document. */
struct yaml_entry {
	const char *key; /* "" outside a map */
	const char *text;
	enum node_kind kind;
	struct yaml_entry *parent, *first, *next;
	bool changed; /* it or something in it; a new one is */

	/* Of one that has lines of its own in the file: */
	struct span before; /* blank lines and comments */
	struct span lines;  /* all of them, or of a block only the key's */
	unsigned indent;
	bool is_block; /* its children have lines of their own */
	bool renamed;
};

/* Its children are the documents. */
struct yaml_file {
	struct yaml_entry top;
	struct span after;
};

/* It borrows `text`. */
int yaml_file_read(struct yaml_file *f, const char *name, struct span text, struct arena *a);

/* yaml_print.c: what has changed is written in the form that the database's files have. */
void yaml_file_write(struct out *o, const struct yaml_file *f);

/* The comment that ends the first of these lines, with the spaces before it. */
struct span yaml_comment(struct span lines);

/* These give NULL once the arena's diag has the reason. The last two copy the children too. */
struct yaml_entry *entry_new(const char *key, enum node_kind kind, const char *text,
			     struct arena *a);
struct yaml_entry *entry_of_node(const struct node *n, struct arena *a);
struct yaml_entry *entry_copy(const struct yaml_entry *e, struct arena *a);

/* In any letter case. It accepts NULL. */
struct yaml_entry *entry_get(const struct yaml_entry *map, const char *key);
bool entries_equal(const struct yaml_entry *a, const struct yaml_entry *b);

/* At the end if `successor` is NULL. */
void entry_insert(struct yaml_entry *parent, struct yaml_entry *e, struct yaml_entry *successor);
void entry_remove(struct yaml_entry *e);
void entry_rename(struct yaml_entry *e, const char *key);

/* `e` keeps its key, place and comments, and takes the children of `value`. */
void entry_set(struct yaml_entry *e, struct yaml_entry *value);

#define ENTRY_EACH(child, parent) \
	for (struct yaml_entry * (child) = entry_first(parent); (child); (child) = (child)->next)

static inline struct yaml_entry *entry_first(const struct yaml_entry *parent)
{
	return parent ? parent->first : NULL;
}

#endif
