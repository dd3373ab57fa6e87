#include "regdb/other_names.h"

#include "regdb/schema.h"

struct other_names_reader {
	struct other_names *all;
	const struct regdb *db;
	struct arena *arena;
	bool lenient; /* an overlay may have taken away what a shipped name stands for */
};

static int add_names(const struct other_names_reader *r, const struct node *names,
		     const struct generation *gen)
{
	struct diag *d = r->arena->diag;
	const char *source = names->key->text;

	if (!regdb_find_source(r->db, source))
		return diag_error(d, node_loc(names->key),
				  "unknown source '%s'; declare it under 'sources'", source);
	if (names->kind != NODE_MAP && names->kind != NODE_NULL)
		return diag_error(d, node_loc(names), "expected a map from their names to ours");
	NODE_EACH(n, names) {
		struct other_name name = { source, n->key->text, gen, { 0 } };

		if (name_resolve_from(NAME_STORED, gen->map, span_of_string(n->text), NAME_ANY,
				      &name.ref, node_loc(n), r->lenient ? NULL : d) < 0) {
			if (!r->lenient)
				return -1;
		} else if (name.ref.reg &&
			   ARENA_APPEND(r->arena, r->all->at, r->all->n, name) < 0) {
			return -1;
		}
	}
	return 0;
}

static int add_document(const struct other_names_reader *r, const struct node *root)
{
	const struct node *sources = node_get(root, "other_names");

	if (sources && sources->kind != NODE_MAP && sources->kind != NODE_NULL)
		return diag_error(r->arena->diag, node_loc(sources), "expected a map of sources");
	SCHEMA_EACH(name, node_get(root, "generation")) {
		const struct generation *gen =
			regdb_find_generation(r->db, span_of_string(name->text));

		NODE_EACH(names, gen && gen->map ? sources : NULL)
			if (add_names(r, names, gen) < 0)
				return -1;
	}
	return 0;
}

static int add_file(const struct other_names_reader *r, const char *path)
{
	const struct node *documents;
	struct file file;

	if (file_open(&file, path, LOC_NONE, r->arena->diag) < 0)
		return -1;
	documents = node_parse(path, file.bytes, r->arena);
	file_close(&file);
	NODE_EACH(root, documents)
		if (add_document(r, root) < 0)
			return -1;
	return documents ? 0 : -1;
}

int other_names_read(struct other_names *all, const struct regdb *db, struct arena *a)
{
	struct other_names_reader r = { all, db, a,
					db->top.n && db->top.at[db->top.n - 1]->overlay };
	const char *folder = arena_printf(a, "%s/names", db->folder);
	struct names files = { 0 };

	*all = (struct other_names){ 0 };
	if (!folder || folder_list(folder, a, &files.at, &files.n) < 0)
		return -1;
	for (size_t i = 0; i < files.n; i++)
		if (glob_matches("*.yaml", files.at[i]) && add_file(&r, files.at[i]) < 0)
			return -1;
	r.lenient = false;
	for (size_t i = 0; i < db->top.n; i++)
		if (add_document(&r, db->top.at[i]->root) < 0)
			return -1;
	return 0;
}

/* Without each "[3]", and each number that ends a part. */
static struct span drop_indices(const char *text, char plain[static FULL_NAME_SIZE])
{
	size_t len = 0;

	while (*text && len < FULL_NAME_SIZE) {
		size_t digits = strspn(text + (*text == '['), "0123456789");

		if (*text == '[' && text[1 + digits] == ']')
			text += digits + 2;
		else if (*text != '[' && digits && (!text[digits] || text[digits] == '.'))
			text += digits;
		else
			plain[len++] = *text++;
	}
	return (struct span){ (const uint8_t *)plain, len };
}

static enum name_fit fit_of(const char *name, struct span text)
{
	for (size_t dropped = 0; name; dropped++) {
		if (name_is(name, text))
			return dropped <= 1 ? FIT_WHOLE : FIT_TAIL;
		name = strchr(name, '.') ? strchr(name, '.') + 1 : NULL;
	}
	return FIT_NONE;
}

enum name_fit other_name_fit(const struct other_name *n, const char *text)
{
	size_t len = strlen(n->source);
	char plain[FULL_NAME_SIZE];
	enum name_fit fit;

	if (strncmp(text, n->source, len) == 0 && text[len] == ':')
		text += len + 1;
	fit = fit_of(n->name, span_of_string(text));
	return fit || n->ref.reg->count == 1 ? fit : fit_of(n->name, drop_indices(text, plain));
}
