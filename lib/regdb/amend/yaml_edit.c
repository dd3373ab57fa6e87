#include "regdb/amend/yaml_edit.h"

#include "base/text.h"

struct yaml_lines {
	struct span text;
	size_t *starts; /* by line number, from 1, and of the line after the last */
	size_t n;
	unsigned next; /* the first that no entry has yet */
};

static struct span lines_between(const struct yaml_lines *l, unsigned first, unsigned end)
{
	return span_clip(l->text, l->starts[first], l->starts[MAX(first, end)] - l->starts[first]);
}

static struct span take_lines(struct yaml_lines *l, unsigned end)
{
	unsigned first = l->next;

	l->next = MAX(first, end);
	return lines_between(l, first, end);
}

static bool holds_yaml(const struct yaml_lines *l, unsigned line)
{
	struct span text = span_trim(lines_between(l, line, line + 1));

	return text.len && !strchr("#\r\n", text.data[0]) && !span_starts_with(text, "---");
}

static unsigned first_line(const struct yaml_lines *l, const struct node *n)
{
	return (unsigned)MIN(n->key ? n->key->line : n->line, l->n - 1);
}

/* An item of a list is only ever kept or added whole, so it counts as none. */
static bool is_block(const struct yaml_lines *l, const struct node *n)
{
	if (!n->first || !n->key || n->line == n->key->line || n->line >= l->n - 1)
		return false;
	return !strchr("{[", span_u8(l->text, l->starts[n->line] + n->column - 1));
}

/* Shares out the lines before `end` among the children of `e`, which was made from `n`. */
static void find_lines(struct yaml_lines *l, struct yaml_entry *e, const struct node *n,
		       unsigned end)
{
	struct yaml_entry *child = e->first;

	for (const struct node *c = n->first; c; c = c->next, child = child->next) {
		unsigned first = first_line(l, c), after = c->next ? first_line(l, c->next) : end;

		while (after > first + 1 && !holds_yaml(l, after - 1))
			after--;
		child->before = take_lines(l, first);
		child->is_block = !e->parent ? c->first != NULL : is_block(l, c);
		child->lines = take_lines(l, !child->is_block ? after : first + (c->key != NULL));
		while (span_u8(child->lines, child->indent) == ' ')
			child->indent++;
		if (child->is_block)
			find_lines(l, child, c, after);
	}
}

static void mark_unchanged(struct yaml_entry *e)
{
	e->changed = false;
	ENTRY_EACH(child, e)
		mark_unchanged(child);
}

int yaml_file_read(struct yaml_file *f, const char *name, struct span text, struct arena *a)
{
	const struct node *documents = node_parse(name, text, a);
	struct yaml_entry *top = documents ? entry_of_node(documents, a) : NULL;
	struct yaml_lines l = { .text = text, .next = 1 };

	if (!top || ARENA_APPEND(a, l.starts, l.n, 0) < 0)
		return -1;
	for (size_t i = 0; i <= text.len; i++)
		if ((!i || i == text.len || text.data[i - 1] == '\n') &&
		    ARENA_APPEND(a, l.starts, l.n, i) < 0)
			return -1;
	f->top = (struct yaml_entry){ .key = "", .text = "" };
	entry_set(&f->top, top);
	find_lines(&l, &f->top, documents, (unsigned)l.n - 1);
	f->after = take_lines(&l, (unsigned)l.n - 1);
	mark_unchanged(&f->top);
	return 0;
}

struct yaml_entry *entry_new(const char *key, enum node_kind kind, const char *text,
			     struct arena *a)
{
	struct yaml_entry *e = key && text ? ARENA_NEW(a, struct yaml_entry) : NULL;

	if (e)
		*e = (struct yaml_entry){ .key = key, .text = text, .kind = kind, .changed = true };
	return e;
}

struct yaml_entry *entry_of_node(const struct node *n, struct arena *a)
{
	struct yaml_entry *e = entry_new(n->key ? n->key->text : "", n->kind, n->text, a), **end;

	if (!e)
		return NULL;
	end = &e->first;
	NODE_EACH(child, n) {
		if (!(*end = entry_of_node(child, a)))
			return NULL;
		(*end)->parent = e;
		end = &(*end)->next;
	}
	return e;
}

struct yaml_entry *entry_copy(const struct yaml_entry *e, struct arena *a)
{
	struct yaml_entry *copy = entry_new(e->key, e->kind, e->text, a), *child_copy;

	ENTRY_EACH(child, copy ? e : NULL) {
		if (!(child_copy = entry_copy(child, a)))
			return NULL;
		entry_insert(copy, child_copy, NULL);
	}
	return copy;
}

struct yaml_entry *entry_get(const struct yaml_entry *map, const char *key)
{
	ENTRY_EACH(e, map)
		if (name_is(e->key, span_of_string(key)))
			return e;
	return NULL;
}

bool entries_equal(const struct yaml_entry *a, const struct yaml_entry *b)
{
	if (a->kind != b->kind || strcmp(a->text, b->text) != 0)
		return false;
	for (a = a->first, b = b->first; a && b; a = a->next, b = b->next)
		if (strcmp(a->key, b->key) != 0 || !entries_equal(a, b))
			return false;
	return !a && !b;
}

static void mark_changed(struct yaml_entry *e)
{
	for (; e; e = e->parent)
		e->changed = true;
}

static struct yaml_entry **link_to(struct yaml_entry *parent, const struct yaml_entry *e)
{
	struct yaml_entry **link = &parent->first;

	while (*link != e)
		link = &(*link)->next;
	return link;
}

void entry_insert(struct yaml_entry *parent, struct yaml_entry *e, struct yaml_entry *successor)
{
	*link_to(parent, successor) = e;
	e->next = successor;
	e->parent = parent;
	mark_changed(e);
}

void entry_remove(struct yaml_entry *e)
{
	*link_to(e->parent, e) = e->next;
	mark_changed(e->parent);
}

void entry_rename(struct yaml_entry *e, const char *key)
{
	e->key = key;
	e->renamed = true;
	mark_changed(e);
}

void entry_set(struct yaml_entry *e, struct yaml_entry *value)
{
	if (entries_equal(e, value))
		return;
	e->is_block &= value->kind == NODE_MAP;
	e->kind = value->kind;
	e->text = value->text;
	e->first = value->first;
	ENTRY_EACH(child, e)
		child->parent = e;
	mark_changed(e);
}
