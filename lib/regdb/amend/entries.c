/* Joins a file's entry and an overlay's into one that says what the loader makes of the two. */
#include "base/text.h"
#include "regdb/amend/private.h"

/* The order that the files have, within a document and within an item. */
static const char *const key_order[] = {
	"format",    "generation", "soc",	  "extends",	 "lacks",  "stream",  "enums",
	"fieldsets", "blocks",	   "evidence",	  "harmless",	 "rename", "replace", "bits",
	"offset",    "base",	   "count",	  "stride",	 "type",   "shift",   "enum",
	"fieldset",  "reset",	   "points_into", "spare",	 "access", "hazard",  "value",
	"aliases",   "confidence", "sources",	  "always_show", "doc",	   "fields",  "registers",
};

static const char *text_of(const struct yaml_entry *map, const char *key)
{
	const struct yaml_entry *e = entry_get(map, key);

	return e ? e->text : "";
}

static bool is_true(const struct yaml_entry *map, const char *key)
{
	return name_is("true", span_of_string(text_of(map, key)));
}

static bool holds_items(const struct yaml_entry *map)
{
	return words_contain("blocks registers fields windows sequences constants", map->key) ||
	       (map->parent && strcmp(map->parent->key, "fieldsets") == 0);
}

/* The key that gives an item its place, if this file does. */
static const struct yaml_entry *placing(const struct yaml_entry *item)
{
	const struct yaml_entry *e = entry_get(item, "bits");

	e = e ? e : entry_get(item, "offset");
	return e ? e : entry_get(item, "base");
}

/* Items go by their place, values of an enum by their number, and keys in the usual order. */
static bool rank_of(const struct yaml_entry *map, const struct yaml_entry *e, uint64_t *rank)
{
	const struct yaml_entry *place = placing(e);

	if (holds_items(map))
		return place &&
		       parse_uint(span_of_string((place->first ? place->first : place)->text),
				  rank);
	for (*rank = 0; *rank < ARRAY_LEN(key_order); ++*rank)
		if (strcmp(key_order[*rank], e->key) == 0)
			return true;
	return parse_uint(span_of_string(e->key), rank);
}

static void insert_in_order(struct yaml_entry *map, struct yaml_entry *e)
{
	struct yaml_entry *successor = NULL;
	uint64_t own, other;

	ENTRY_EACH(sibling, rank_of(map, e, &own) ? map : NULL)
		if (rank_of(map, sibling, &other))
			successor = other <= own ? NULL : successor ? successor : sibling;
	entry_insert(map, e, successor);
}

static bool lists(const struct yaml_entry *list, const char *name)
{
	ENTRY_EACH(item, list)
		if (name_is(item->text, span_of_string(name)))
			return true;
	return list && name_is(list->text, span_of_string(name));
}

struct yaml_entry *entry_find_item(const struct yaml_entry *map, const char *name)
{
	struct yaml_entry *found = entry_get(map, name);

	ENTRY_EACH(e, found ? NULL : map)
		if (lists(entry_get(e, "aliases"), name) ||
		    name_is(text_of(e, "rename"), span_of_string(name)))
			return e;
	return found;
}

/* A single value stands for a list of one. */
static int make_list(struct yaml_entry *e, struct arena *a)
{
	struct yaml_entry *list = entry_new("", NODE_LIST, "", a);
	struct yaml_entry *item = entry_new("", e->kind, e->text, a);

	if (!list || !item)
		return -1;
	if (e->kind == NODE_LIST)
		return 0;
	entry_set(item, e);
	if (e->kind != NODE_NULL)
		entry_insert(list, item, NULL);
	e->first = NULL;
	entry_set(e, list);
	return 0;
}

static int add_to_list(struct yaml_entry *list, struct yaml_entry *given, struct arena *a)
{
	if (entries_equal(list, given))
		return 0;
	if (make_list(list, a) < 0 || make_list(given, a) < 0)
		return -1;
	for (struct yaml_entry *item = given->first, *next; item; item = next) {
		bool known = false;

		next = item->next;
		ENTRY_EACH(old, list)
			known |= entries_equal(old, item);
		if (!known)
			entry_insert(list, item, NULL);
	}
	return 0;
}

static int amend_children(struct yaml_entry *map, struct yaml_entry *given, struct arena *a)
{
	for (struct yaml_entry *child = given->first, *next; child; child = next) {
		next = child->next;
		if (amend_map(map, child, a) < 0)
			return -1;
	}
	return 0;
}

static int rename_item(struct yaml_entry *item, const char *name, struct arena *a)
{
	struct yaml_entry *aliases = entry_new("aliases", NODE_LIST, "", a);
	struct yaml_entry *old = entry_new("", NODE_SCALAR, item->key, a);

	if (!aliases || !old)
		return -1;
	if (strcmp(item->key, name) == 0)
		return 0;
	entry_rename(item, name);
	entry_insert(aliases, old, NULL);
	return name_is(name, span_of_string(old->text)) ? 0 : amend_map(item, aliases, a);
}

static void drop_key(struct yaml_entry *map, const char *key)
{
	if (entry_get(map, key))
		entry_remove(entry_get(map, key));
}

static bool places_a_field(const struct yaml_entry *reg)
{
	ENTRY_EACH(field, entry_get(reg, "fields"))
		if (placing(field))
			return true;
	return false;
}

/* In the file that places an item, it is simply deleted, replaced or given its new name. */
static int amend_placed_item(struct yaml_entry *item, struct yaml_entry *given, struct arena *a)
{
	const char *name = text_of(given, "rename");

	if (is_true(given, "remove")) {
		entry_remove(item);
		if (!item->parent->first)
			entry_remove(item->parent);
		return 0;
	}
	if (is_true(given, "replace")) {
		ENTRY_EACH(e, item)
			if (strcmp(e->key, "aliases") != 0)
				entry_remove(e);
	} else if (places_a_field(given) &&
		   (entry_get(item, "fields") || entry_get(item, "fieldset"))) {
		/* The new fields have these already, and the old ones must not get them. */
		drop_key(given, "confidence");
		drop_key(given, "sources");
	}
	drop_key(given, "replace");
	drop_key(given, "rename");
	return *name && rename_item(item, name, a) < 0 ? -1 : amend_children(item, given, a);
}

/* A new name that lists an old one among its aliases renames that. */
static struct yaml_entry *find_renamed(struct yaml_entry *map, struct yaml_entry *given)
{
	struct yaml_entry *aliases = entry_get(given, "aliases");

	ENTRY_EACH(item, aliases ? map : NULL)
		if (placing(item) && lists(aliases, item->key))
			return item;
	return NULL;
}

/* A value that gets a new name keeps its old ones after it. */
static int amend_enum_value(struct yaml_entry *old, struct yaml_entry *given, struct arena *a)
{
	if (given->kind == NODE_NULL) {
		entry_remove(old);
		return 0;
	}
	if (given->kind == NODE_SCALAR &&
	    strcmp(given->text, (old->first ? old->first : old)->text) == 0)
		return 0;
	if (make_list(given, a) < 0 || add_to_list(given, old, a) < 0)
		return -1;
	old->first = NULL;
	entry_set(old, given);
	return 0;
}

/* A reset value or a figure is a number, or a map with that and its evidence. */
static int amend_figure(struct yaml_entry *old, struct yaml_entry *given, struct arena *a)
{
	const char *was = old->first ? text_of(old, "value") : old->text;
	const char *value = given->first ? text_of(given, "value") : given->text;
	struct yaml_entry *number = entry_new("value", NODE_SCALAR, was, a);

	if (!number)
		return -1;
	if (!*value || strcmp(value, was) == 0) { /* the number stays, and so does its evidence */
		if (old->first || !given->first)
			return amend_children(old, given, a);
		if (amend_map(given, number, a) < 0)
			return -1;
	}
	entry_set(old, given);
	return 0;
}

/* The keys of a map come in one by one, so that they get the usual order. */
static int add_entry(struct yaml_entry *map, struct yaml_entry *given, struct arena *a)
{
	struct yaml_entry *e =
		given->kind == NODE_MAP ? entry_new(given->key, NODE_MAP, "", a) : given;

	if (!e)
		return -1;
	e->parent = map;
	if (e != given && amend_children(e, given, a) < 0)
		return -1;
	insert_in_order(map, e);
	return 0;
}

int amend_map(struct yaml_entry *map, struct yaml_entry *given, struct arena *a)
{
	bool is_item = holds_items(map);
	struct yaml_entry *old = (is_item ? entry_find_item : entry_get)(map, given->key);
	const char *holder = map->parent ? map->parent->key : "";

	if (!old && is_item && (old = find_renamed(map, given)) &&
	    rename_item(old, given->key, a) < 0)
		return -1;
	if (!old)
		return add_entry(map, given, a);
	if (given->kind == NODE_NULL && old->kind == NODE_MAP && strcmp(given->key, "enum") != 0)
		return 0; /* an empty map adds nothing */
	if (is_item && placing(old))
		return amend_placed_item(old, given, a);
	if (!is_item && words_contain("aliases evidence harmless lacks", given->key))
		return add_to_list(old, given, a);
	if (strcmp(map->key, "enum") == 0 || strcmp(holder, "enums") == 0)
		return amend_enum_value(old, given, a);
	if (!is_item &&
	    (strcmp(given->key, "reset") == 0 || words_contain("figures arithmetic", map->key)))
		return amend_figure(old, given, a);
	if (old->kind == NODE_MAP && given->kind == NODE_MAP)
		return amend_children(old, given, a);
	entry_set(old, given);
	return 0;
}
