/* Finds the document of the database in which each part of an overlay belongs. */
#include "base/text.h"
#include "regdb/amend/private.h"

/* Whose a document is: `key` is "generation" or "soc", or NULL if it is everybody's. */
struct document_owner {
	const char *key, *name;
};

static struct database_file *add_file(struct amendment *m, const char *name, struct span text)
{
	struct database_file *f = name ? ARENA_NEW(m->arena, struct database_file) : NULL;

	if (!f || ARENA_APPEND(m->arena, m->files, m->nfiles, f) < 0)
		return NULL;
	f->name = name;
	return yaml_file_read(&f->yaml, name, text, m->arena) < 0 ? NULL : f;
}

static int read_file(struct amendment *m, const char *path, const char *name)
{
	struct out text = { 0 };
	int status = file_copy_text(&text, path, m->arena);
	struct span bytes = arena_take(m->arena, &text);

	return status == 0 && add_file(m, name, bytes) ? 0 : -1;
}

int files_read(struct amendment *m, const char *folder)
{
	struct names top, inner;
	size_t prefix = strlen(folder) + (*path_last_part(folder) != '\0');

	if (folder_list(folder, m->arena, &top.at, &top.n) < 0)
		return -1;
	for (size_t i = 0; i < top.n; i++) {
		inner = (struct names){ &top.at[i], 1 };
		if (path_is_folder(top.at[i]) &&
		    folder_list(top.at[i], m->arena, &inner.at, &inner.n) < 0)
			return -1;
		for (size_t k = 0; k < inner.n; k++)
			if (glob_matches("*.yaml", inner.at[k]) &&
			    read_file(m, inner.at[k], inner.at[k] + prefix) < 0)
				return -1;
	}
	return 0;
}

int database_file_write(const struct database_file *f, const char *path, struct arena *a)
{
	struct out text = { 0 };
	int status;

	yaml_file_write(&text, &f->yaml);
	status = text.error ? diag_no_memory(a->diag) : file_update(path, out_span(&text), a->diag);
	out_release(&text);
	return status;
}

static bool is_only_for(const struct yaml_entry *document, struct document_owner owner)
{
	const struct yaml_entry *name = owner.key ? entry_get(document, owner.key) : NULL;

	if (!owner.key)
		return !entry_get(document, "generation") && !entry_get(document, "soc");
	return name && name_is(name->text, span_of_string(owner.name));
}

static bool is_also_for(const struct yaml_entry *document, struct document_owner owner)
{
	if (!owner.key)
		return is_only_for(document, owner);
	ENTRY_EACH(name, entry_get(document, owner.key))
		if (name_is(name->text, span_of_string(owner.name)))
			return true;
	return is_only_for(document, owner);
}

/* How far down `map` has entries for what `given` speaks of. */
static unsigned depth_shared(const struct yaml_entry *map, const struct yaml_entry *given)
{
	const struct yaml_entry *old = *given->key ? entry_find_item(map, given->key) : NULL;
	unsigned deepest = 0;

	ENTRY_EACH(child, old ? given : NULL)
		deepest = MAX(deepest, depth_shared(old, child));
	return old ? 1 + deepest : 0;
}

static struct database_file *file_named(struct amendment *m, const char *name)
{
	for (size_t i = 0; name && i < m->nfiles; i++)
		if (name_is(m->files[i]->name, span_of_string(name)))
			return m->files[i];
	return add_file(m, name, span_of_string(""));
}

/* A source's key is any text, and not every text can name a file. */
static const char *file_stem(const struct yaml_entry *other_names)
{
	const char *source = other_names->first ? other_names->first->key : "";
	size_t len = 0;

	while (is_name_char(source[len]))
		len++;
	return len && !source[len] ? source : "others";
}

/* The last of the files that say most about `part`, which is a top-level key with one child. */
static struct database_file *file_for(struct amendment *m, const struct yaml_entry *part,
				      struct document_owner owner)
{
	struct database_file *best = NULL;
	unsigned deepest = 1;

	if (strcmp(part->key, "other_names") == 0)
		return file_named(m, arena_printf(m->arena, "names/%s.yaml", file_stem(part)));
	if (owner.key && strcmp(owner.key, "generation") == 0)
		return file_named(m, arena_printf(m->arena, "tasks/%s.yaml", owner.name));
	for (size_t i = 0; i < m->nfiles; i++) {
		ENTRY_EACH(document, &m->files[i]->yaml.top) {
			unsigned depth = depth_shared(document, part);

			if (depth >= deepest && is_also_for(document, owner)) {
				best = m->files[i];
				deepest = depth;
			}
		}
	}
	if (best || !owner.key)
		return best ? best : file_named(m, "common.yaml");
	return file_named(m, arena_printf(m->arena, "mmio/%s.yaml", owner.name));
}

static struct yaml_entry *add_document(struct yaml_file *f, struct document_owner owner,
				       struct arena *a)
{
	struct yaml_entry *document = entry_new("", NODE_MAP, "", a);
	struct yaml_entry *format = entry_new("format", NODE_SCALAR, "1", a);
	struct yaml_entry *whose = entry_new(owner.key, NODE_SCALAR, owner.name, a);

	if (a->diag->no_memory)
		return NULL;
	if (!f->top.first)
		entry_insert(document, format, NULL);
	if (whose)
		entry_insert(document, whose, NULL);
	entry_insert(&f->top, document, NULL);
	return document;
}

/*
 * A document for several owners would widen the finding, so one for this owner alone is taken. It
 * must come after any other that speaks of the same thing. Sections of `lower` add to one another.
 */
static struct yaml_entry *document_for(struct amendment *m, const struct yaml_entry *part,
				       struct document_owner owner)
{
	struct database_file *f = file_for(m, part, owner);
	struct yaml_entry *found = NULL;

	if (!f)
		return NULL;
	ENTRY_EACH(document, &f->yaml.top) {
		bool speaks = depth_shared(document, part) > 1;

		if (is_only_for(document, owner) && (speaks || !found))
			found = document;
		else if (speaks && is_also_for(document, owner))
			found = NULL;
	}
	if (found && !(m->apart && owner.key) && strcmp(part->key, "lower") != 0)
		return found;
	return add_document(&f->yaml, owner, m->arena);
}

static int take_part(struct amendment *m, struct yaml_entry *part, struct document_owner owner)
{
	struct yaml_entry *document = part ? document_for(m, part, owner) : NULL;

	if (!document || (strcmp(part->key, "blocks") == 0 &&
			  document_keep_evidence(document, part->first, m->arena) < 0))
		return -1;
	return amend_map(document, part, m->arena);
}

/* The children of one key may belong in several files, so each is taken by itself. */
static int take_key(struct amendment *m, const struct yaml_entry *given,
		    struct document_owner owner)
{
	if (given->kind != NODE_MAP || strcmp(given->key, "reset") == 0)
		return given->kind == NODE_NULL ? 0
						: take_part(m, entry_copy(given, m->arena), owner);
	ENTRY_EACH(child, given) {
		struct yaml_entry *part = entry_new(given->key, NODE_MAP, "", m->arena);
		struct yaml_entry *copy = entry_copy(child, m->arena);

		if (!part || !copy)
			return -1;
		entry_insert(part, copy, NULL);
		if (take_part(m, part, owner) < 0)
			return -1;
	}
	return 0;
}

int files_take_document(struct amendment *m, const struct yaml_entry *given)
{
	static const char everybodys[] =
		"sources generations default_generation chips socs firmware trace_names "
		"identities checks lower";
	const struct yaml_entry *owners = entry_get(given, "generation");
	int status = 0;

	owners = owners && owners->kind != NODE_NULL ? owners : entry_get(given, "soc");
	ENTRY_EACH(e, given) {
		if (words_contain("format generation soc", e->key))
			continue;
		if (!owners || owners->kind == NODE_NULL || words_contain(everybodys, e->key))
			status |= take_key(m, e, (struct document_owner){ 0 });
		else if (owners->kind == NODE_SCALAR)
			status |= take_key(m, e,
					   (struct document_owner){ owners->key, owners->text });
		else
			ENTRY_EACH(name, owners)
				status |= take_key(
					m, e, (struct document_owner){ owners->key, name->text });
	}
	return status;
}
