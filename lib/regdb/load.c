/* Finds the files of the database, and decides in which order they are laid over one another. */
#include "regdb/merge.h"

#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "regdb/lowering.h"

enum {
	SCHEMA_FORMAT = 1,
	MAX_FOLDER_DEPTH = 8,
	MAX_PATHS = 1 << 16, /* in an overlay's folders; links can make them endless */
	MAX_LAYERS = 4096,
	MAX_ANCESTORS = 64,
};

#define GENERATION_KEYS \
	"extends", "inherit_confidence", "stream", "reset", "lacks", "arithmetic", "other_names"
#define SOC_KEYS "windows", "sequences", "constants"
#define MAP_KEYS "blocks", "evidence"

/* `keys` ends with NULL. Each is an error unless the file is `owned`. */
static bool check_owner(struct regdb *db, const struct node *root, const char *const *keys,
			bool owned, const char *owner)
{
	for (; *keys && !owned; keys++)
		if (node_get(root, *keys))
			return schema_error(db, node_get(root, *keys)->key,
					    "'%s' needs a %s key that says whose they are", *keys,
					    owner);
	return true;
}

static bool check_root(struct regdb *db, const struct node *root)
{
	static const char *const keys[] = {
		"format",	 "generation", "soc",	    "sources",
		"generations",	 "chips",      "socs",	    "firmware",
		"trace_names",	 "enums",      "fieldsets", "default_generation",
		"identities",	 "checks",     "harmless",  "lower",
		GENERATION_KEYS, SOC_KEYS,     MAP_KEYS,    NULL,
	};
	static const char *const generation_keys[] = { GENERATION_KEYS, NULL };
	static const char *const soc_keys[] = { SOC_KEYS, NULL };
	static const char *const map_keys[] = { MAP_KEYS, NULL };
	const struct node *gen = schema_first(node_get(root, "generation"));
	const struct node *soc = schema_first(node_get(root, "soc"));
	uint32_t format = SCHEMA_FORMAT;

	/* First, since a later format may well have keys that are unknown here. */
	if (schema_uint(db, node_get(root, "format"), UINT32_MAX, &format) &&
	    format != SCHEMA_FORMAT)
		return schema_error(db, node_get(root, "format"),
				    "this file has format %" PRIu32
				    ", and this anekit reads format %d",
				    format, SCHEMA_FORMAT);
	if (!schema_map(db, root, keys))
		return false;
	if (gen && soc)
		return schema_error(db, soc,
				    "one document describes a generation or a SoC, not both; "
				    "start another with a line of ---");
	return check_owner(db, root, generation_keys, gen, "'generation'") &&
	       check_owner(db, root, soc_keys, soc, "'soc'") &&
	       check_owner(db, root, map_keys, gen || soc, "'generation' or 'soc'");
}

static void add_layer(struct regdb *db, struct layer_list *list, struct regdb_document *layer)
{
	struct regdb_document **entry = ARENA_PUSH(&db->arena, list->at, list->n);

	if (entry)
		*entry = layer;
}

static void parse_layers(struct regdb *db, const char *name, struct span bytes, bool overlay,
			 struct layer_list *list)
{
	const struct node *documents = node_parse(name, bytes, &db->arena);

	NODE_EACH(root, documents) {
		struct regdb_document *layer = ARENA_NEW(&db->arena, struct regdb_document);

		if (list->n == MAX_LAYERS) {
			(void)schema_error(db, root, "more than %d documents in the database",
					   MAX_LAYERS);
			return;
		}
		if (!layer || !check_root(db, root))
			continue;
		*layer = (struct regdb_document){ root, overlay };
		add_layer(db, list, layer);
	}
}

static void read_layers(struct regdb *db, const char *path, bool overlay, struct layer_list *list)
{
	struct file file;

	if (!path || file_open(&file, path, LOC_NONE, db->arena.diag) < 0)
		return;
	parse_layers(db, file.name, file.bytes, overlay, list);
	file_close(&file);
}

static int walk_folder(struct regdb *db, const char *folder, bool overlay, struct layer_list *list,
		       unsigned depth, size_t *nseen)
{
	const char **paths;
	size_t npaths;

	if (folder_list(folder, &db->arena, &paths, &npaths) < 0)
		return 0;
	if ((*nseen += npaths) > MAX_PATHS)
		return diag_error(db->arena.diag, loc_file(folder),
				  "more than %d files and folders in one overlay", MAX_PATHS);
	for (size_t i = 0; i < npaths; i++) {
		if (glob_matches("*.yaml", paths[i]) || glob_matches("*.yml", paths[i]))
			read_layers(db, paths[i], overlay, list);
		else if (overlay && depth < MAX_FOLDER_DEPTH && path_is_folder(paths[i]) &&
			 walk_folder(db, paths[i], overlay, list, depth + 1, nseen) < 0)
			return -1;
	}
	return 0;
}

/* The shipped folder is read flat: its subfolders hold what is loaded on demand. */
static void read_folder(struct regdb *db, const char *folder, bool overlay, struct layer_list *list)
{
	walk_folder(db, folder, overlay, list, 0, &(size_t){ 0 });
}

void layers_read(struct regdb *db, const char *name, struct layer_list *list)
{
	const char *folder = arena_printf(&db->arena, "%s/%s", db->folder, name);

	list->read = true;
	if (folder)
		read_folder(db, folder, false, list);
	for (size_t i = 0; i < db->top.n; i++)
		if (db->top.at[i]->overlay)
			add_layer(db, list, db->top.at[i]);
}

static void read_generation_file(struct regdb *db, struct generation *gen)
{
	const char *path;

	if (gen->file.read)
		return;
	gen->file.read = true;
	path = arena_printf(&db->arena, "%s/tasks/%s.yaml", db->folder, gen->name);
	if (path && path_exists(path))
		read_layers(db, path, false, &gen->file);
	for (size_t i = 0; i < gen->file.n; i++) {
		const struct node *root = gen->file.at[i]->root,
				  *name = node_get(root, "generation");

		if (!name || strcmp(name->text, gen->name) != 0)
			(void)schema_error(db, name ? name : root, "expected 'generation: %s'",
					   gen->name);
	}
}

/* With no `gen`: whether it is for all generations. */
static bool layer_is_for(struct regdb *db, const struct regdb_document *layer,
			 const struct generation *gen)
{
	const struct node *names = node_get(layer->root, "generation");

	if (!gen)
		return !names && !node_get(layer->root, "soc");
	SCHEMA_EACH(name, names) {
		if (!schema_spend(db, name, 8))
			return false;
		if (strcasecmp(name->text, gen->name) == 0)
			return true;
	}
	return false;
}

/* What the last of a generation's files that has this key says. */
static const struct node *setting(struct regdb *db, const struct generation *gen, const char *key)
{
	const struct node *value = NULL;

	for (size_t i = 0; i < gen->file.n + db->top.n; i++) {
		const struct regdb_document *layer =
			i < gen->file.n ? gen->file.at[i] : db->top.at[i - gen->file.n];

		if (layer_is_for(db, layer, gen) && node_get(layer->root, key))
			value = node_get(layer->root, key);
	}
	return value;
}

static void report_cycle(struct regdb *db, struct generation *const *cycle, size_t n)
{
	const struct node *at = NULL;
	struct out names = { 0 };

	for (size_t i = 0; i < n; i++) {
		const struct node *extends = setting(db, cycle[i], "extends");

		out_printf(&names, "%s extends ", cycle[i]->name);
		/* Blame the overlay, if there is one. */
		if (extends && (!at || strncmp(extends->file, db->folder, strlen(db->folder)) != 0))
			at = extends;
	}
	if (at)
		(void)schema_error(db, at, "a cycle of inheritance: %.*s%s",
				   SPAN_ARG(out_span(&names)), cycle[0]->name);
	out_release(&names);
}

/* The generation itself, then its parent, and so on. 0 after an error. */
static size_t find_ancestors(struct regdb *db, struct generation *gen, struct generation **chain)
{
	for (size_t n = 0;;) {
		const struct node *extends;

		for (size_t i = 0; i < n; i++) {
			if (chain[i] == gen) {
				report_cycle(db, chain + i, n - i);
				return 0;
			}
		}
		chain[n++] = gen;
		read_generation_file(db, gen);
		extends = setting(db, gen, "extends");
		if (!extends)
			return n;
		if (n == MAX_ANCESTORS)
			return schema_error(db, extends,
					    "more than %d generations in one line of descent",
					    MAX_ANCESTORS);
		gen = catalogue_require(db, extends, "parent generation");
		if (!gen)
			return 0;
	}
}

static void merge_layers(struct merge *mg, const struct generation *gen, bool overlay)
{
	for (size_t i = 0; i < mg->db->top.n; i++)
		if (mg->db->top.at[i]->overlay == overlay &&
		    layer_is_for(mg->db, mg->db->top.at[i], gen))
			merge_layer(mg, mg->db->top.at[i]);
}

static void inherit(struct merge *mg, const struct generation *child,
		    const struct generation *parent)
{
	static const char *const limits[] = { "reported", "seen" };
	unsigned keep_seen = 0;

	schema_choice(mg->db, setting(mg->db, child, "inherit_confidence"), limits,
		      ARRAY_LEN(limits), &keep_seen);
	evidence_inherit(mg, parent->name, keep_seen);
}

/* An overlay goes on right after the file that it amends, so that descendants inherit it. */
static void merge_chain(struct merge *mg, struct generation *const *chain, size_t n)
{
	merge_layers(mg, NULL, false);
	for (size_t i = n; i-- > 0;) {
		if (i + 1 < n)
			inherit(mg, chain[i], chain[i + 1]);
		rules_start(mg, chain[i]->name, i + 1 == n);
		for (size_t k = 0; k < chain[i]->file.n; k++)
			merge_layer(mg, chain[i]->file.at[k]);
		merge_layers(mg, chain[i], false);
		if (i + 1 == n)
			merge_layers(mg, NULL, true);
		merge_layers(mg, chain[i], true);
	}
}

int regdb_load(struct regdb *db, struct generation *gen)
{
	struct generation *chain[MAX_ANCESTORS];
	struct merge mg = { .db = db, .gen = gen };
	unsigned nerrors = db->arena.diag->nerrors;
	size_t n;

	if (gen->map || gen->file.broken)
		return gen->file.broken ? -1 : 0;
	n = find_ancestors(db, gen, chain);
	for (size_t i = 1; i < n; i++) {
		gen->parent = chain[1];
		gen->framing = gen->framing ? gen->framing : chain[i]->framing;
	}
	if (db->arena.diag->nerrors == nerrors) {
		merge_chain(&mg, chain, n);
		merge_finish(&mg);
	}
	gen->file.broken = db->arena.diag->nerrors != nerrors;
	return gen->file.broken ? -1 : 0;
}

/* No overlay has a part in this, since with one the checks are read before any generation. */
static void merge_rules_again(struct regdb *db, struct generation *gen)
{
	struct generation *chain[MAX_ANCESTORS];
	struct merge mg = { .db = db, .gen = gen };
	size_t n = find_ancestors(db, gen, chain);

	for (size_t i = n; i-- > 0;) {
		rules_start(&mg, chain[i]->name, i + 1 == n);
		for (size_t k = 0; k < chain[i]->file.n; k++)
			rules_merge(&mg, node_get(node_get(chain[i]->file.at[k]->root, "stream"),
						  "rules"));
	}
}

int regdb_load_checks(struct regdb *db)
{
	struct layer_list *checks = &db->checks;
	unsigned nerrors;

	/* Threads that share the database get no further than this. */
	if (checks->read)
		return checks->broken ? -1 : 0;
	nerrors = db->arena.diag->nerrors;
	checks->read = true;
	read_layers(db, arena_printf(&db->arena, "%s/checks/rules.yaml", db->folder), false,
		    checks);
	for (size_t i = 0; i < db->ngenerations; i++)
		if (db->generations[i]->map)
			merge_rules_again(db, db->generations[i]);
	checks->broken = db->arena.diag->nerrors != nerrors;
	return checks->broken ? -1 : 0;
}

int regdb_load_all(struct regdb *db)
{
	int status = regdb_load_checks(db);

	for (size_t i = 0; i < db->ngenerations; i++)
		if (db->generations[i]->framing)
			status |= regdb_load(db, db->generations[i]);
	if (status == 0)
		status = lowering_rules_load_all(db);
	return status | regdb_load_socs(db);
}

static void load_what_is_overlaid(struct regdb *db)
{
	bool lowers = false;

	for (size_t i = 0; i < db->top.n; i++) {
		SCHEMA_EACH(name, node_get(db->top.at[i]->root, "generation")) {
			struct generation *gen = catalogue_require(db, name, "generation");

			if (gen)
				regdb_load(db, gen);
		}
		socs_check_overlay(db, db->top.at[i]->root);
		lowers |= node_get(db->top.at[i]->root, "lower") != NULL;
	}
	if (lowers)
		lowering_rules_load_all(db);
}

static struct regdb *open_all(const char *folder, const char *const *overlays, size_t noverlays,
			      const struct file *pending, struct diag *d)
{
	struct regdb *db = calloc(1, sizeof(*db));
	unsigned nerrors = d->nerrors;

	if (!db) {
		diag_no_memory(d);
		return NULL;
	}
	db->arena.diag = d;
	db->folder = arena_string(&db->arena, span_of_string(folder));
	if (db->folder)
		read_folder(db, db->folder, false, &db->top);
	/* An overlay may amend the rules, and is checked at once. */
	if (db->folder && noverlays)
		regdb_load_checks(db);
	for (size_t i = 0; i < noverlays; i++) {
		const char *path = arena_string(&db->arena, span_of_string(overlays[i]));
		size_t before = db->top.n;

		if (path && pending && strcmp(path, pending->name) == 0) {
			parse_layers(db, path, pending->bytes, true, &db->top);
			continue;
		}
		if (!path || !path_is_folder(path)) {
			read_layers(db, path, true, &db->top);
			continue;
		}
		read_folder(db, path, true, &db->top);
		if (db->top.n == before && d->nerrors == nerrors)
			diag_remark(d, loc_file(path), "no .yaml file in this folder");
	}
	if (d->nerrors == nerrors)
		catalogue_merge(db);
	if (d->nerrors == nerrors)
		load_what_is_overlaid(db);
	if (d->nerrors == nerrors)
		return db;
	regdb_close(db);
	return NULL;
}

struct regdb *regdb_open(const char *folder, const char *const *overlays, size_t noverlays,
			 struct diag *d)
{
	return open_all(folder, overlays, noverlays, NULL, d);
}

struct regdb *regdb_open_pending(const char *folder, struct names overlays,
				 const struct file *pending, struct diag *d)
{
	return open_all(folder, overlays.at, overlays.n, pending, d);
}

void regdb_close(struct regdb *db)
{
	if (db)
		arena_release(&db->arena);
	free(db);
}
