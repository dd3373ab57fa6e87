/*
 * Reads a loader's folder. For ABI 3 the program is its .hwx. For ABI 2 it is a wrapper with a
 * table of ports, or else six sections, and either becomes an .hwx in memory, which can state all
 * that they do.
 */
#include "edit/loader_folder.h"

#include <limits.h>

#include "base/text.h"

enum {
	MANIFEST_MIB = 16,
};

static bool is_ports_table(struct span text)
{
	return span_find(text, "\"ports\"") && span_find(text, "\"bar_slot\"");
}

static bool is_bundle(struct span text)
{
	return span_find(text, "\"sections\"") && span_find(text, "\"ios\"");
}

bool manifest_recognise(struct span bytes)
{
	struct arena scratch = { 0 };
	struct span text;
	bool found = false;

	if (bytes.len && bytes.len <= (size_t)MANIFEST_MIB << 20 && looks_like_text(bytes) &&
	    text_normalise(bytes, &scratch, &text) == 0) {
		while (text.len && text.data[0] <= ' ')
			text = span_from(text, 1);
		found = span_starts_with(text, "{") && (is_ports_table(text) || is_bundle(text));
	}
	arena_release(&scratch);
	return found;
}

static bool has_member(const char *folder, const char *name, char path[static PATH_MAX])
{
	return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX && path_is_file(path);
}

/* Other files of these names are common, so their contents decide. */
static bool find_manifest(const char *folder, const char *name, char path[static PATH_MAX])
{
	struct file f;
	bool found;

	if (!has_member(folder, name, path) || file_open(&f, path, LOC_NONE, NULL) < 0)
		return false;
	found = manifest_recognise(f.bytes);
	file_close(&f);
	return found;
}

static bool find_bundle(const char *folder, char path[static PATH_MAX])
{
	return find_manifest(folder, FOLDER_BUNDLE, path) ||
	       find_manifest(folder, "manifest.json", path);
}

bool folder_is_program(const char *path)
{
	char member[PATH_MAX];

	return (has_member(path, section_file_names[LOAD_GENERIC], member) &&
		has_member(path, section_file_names[LOAD_OPERATION], member)) ||
	       find_manifest(path, FOLDER_PORTS, member) || find_bundle(path, member);
}

static int read_member(struct folder_reader *f, const char *path, struct loc at, struct span *bytes)
{
	struct file file;

	if (!path)
		return -1;
	if (path_exists(path) && !path_is_file(path))
		return diag_error(f->arena.diag, at, "%s is no ordinary file", path);
	if (file_open(&file, path, at, f->arena.diag) < 0)
		return -1;
	*bytes = (struct span){ arena_copy(&f->arena, file.bytes.data, file.bytes.len),
				file.bytes.len };
	file_close(&file);
	return bytes->data ? 0 : -1;
}

static const char *member_path(struct folder_reader *f, const char *name)
{
	return name[0] == '/' ? name : arena_printf(&f->arena, "%s/%s", f->folder, name);
}

static bool is_there(struct folder_reader *f, const char *name)
{
	char path[PATH_MAX];

	return has_member(f->folder, name, path);
}

static const struct node *read_json(struct folder_reader *f, const char *path)
{
	const struct node *documents;
	struct span bytes, text;

	if (read_member(f, path, LOC_NONE, &bytes) < 0 ||
	    text_read(path, bytes, "a loader's JSON file", MANIFEST_MIB, &f->arena, &text) < 0 ||
	    !(documents = node_parse(path, text, &f->arena)))
		return NULL;
	if (!documents->first)
		diag_error(f->arena.diag, loc_file(path), "it is empty");
	return documents->first;
}

/* The first `count` of them. Those that a bundle has not named have their usual names. */
static int read_sections(struct folder_reader *f, size_t count)
{
	struct section_table *table = ARENA_NEW(&f->arena, struct section_table);

	for (size_t i = 0; i < count; i++) {
		const char *name = section_file_names[i];

		if (i == LOAD_TEXT_PROPERTIES && !is_there(f, name) &&
		    is_there(f, FOLDER_OMARCHY_TEXT_PROPERTIES))
			name = FOLDER_OMARCHY_TEXT_PROPERTIES;
		if (!f->section_paths[i])
			f->section_paths[i] = member_path(f, name);
		if (read_member(f, f->section_paths[i], loc_file(f->name), &f->files->sections[i]) <
		    0)
			return -1;
	}
	f->files->table = table;
	return table ? sections_read(table, f->files->sections, f->section_paths, f->arena.diag)
		     : -1;
}

static int read_bundle(struct folder_reader *f, const struct node *bundle)
{
	NODE_EACH(section, node_get(bundle, "sections")) {
		const struct node *file = node_get(section, "file");
		uint64_t id;

		if (!node_uint(node_get(section, "id"), &id) || !file || !*file->text)
			return diag_error(f->arena.diag, node_loc(section),
					  "a section needs an \"id\" and a \"file\"");
		for (enum load_section s = 0; s < NLOAD_SECTIONS; s++) {
			if (load_section_number(2, s) != id)
				continue;
			if (f->section_paths[s])
				return diag_error(f->arena.diag, node_loc(section),
						  "section %" PRIu64 " is listed twice", id);
			f->section_paths[s] = member_path(f, file->text);
		}
	}
	for (enum load_section s = 0; s < NLOAD_SECTIONS; s++)
		if (!f->section_paths[s])
			return diag_error(f->arena.diag, node_loc(bundle),
					  "the bundle lacks section %" PRIu32
					  ", which is usually %s",
					  load_section_number(2, s), section_file_names[s]);
	f->files->bundle = bundle;
	return read_sections(f, NLOAD_SECTIONS);
}

/* The program then lives in the reader's arena. */
static struct program *parse_member(struct folder_reader *f, const char *path, struct span bytes)
{
	struct program *p = program_parse(f->db, path, bytes, &f->options, f->arena.diag),
		       *kept = NULL;

	if (p && !p->damaged && program_is_decoded(p)) {
		arena_adopt(&f->arena, &p->arena);
		p->arena = (struct arena){ 0 };
		kept = arena_copy(&f->arena, p, sizeof(*p));
	}
	program_free(p);
	return kept;
}

/* Neither form names a generation, but each is made for ABI 2. */
static struct recipe *outline_stored(struct folder_reader *f, const char *path, struct span bytes)
{
	for (size_t i = 0; !f->options.gen && i < f->db->ngenerations; i++)
		if (f->db->generations[i]->linux_abi == 2)
			f->options.gen = f->db->generations[i];
	if ((f->options.gen && regdb_load(f->db, f->options.gen) < 0) ||
	    !(f->files->stored = parse_member(f, path, bytes)))
		return NULL;
	return recipe_outline(f->files->stored, f->arena.diag);
}

/* A slot that the files leave empty is for the checks to find, so that the rest can be seen. */
static struct program *build(struct folder_reader *f, struct recipe *r, int status,
			     const char *form)
{
	struct program *p = NULL;

	if (r && status == 0) {
		r->name = f->name;
		r->container = CONTAINER_HWX;
		r->unbound = UINT64_MAX;
		if ((p = recipe_build(r, f->db, NULL)))
			p->text_form = form;
	}
	recipe_free(r);
	return p;
}

static struct program *read_six_sections(struct folder_reader *f)
{
	struct recipe *r =
		outline_stored(f, f->section_paths[LOAD_STREAM], f->files->sections[LOAD_STREAM]);

	return build(f, r,
		     r ? ports_from_sections(r, f->files->table, f->files->sections[LOAD_WEIGHTS],
					     f->section_paths[LOAD_OPERATION])
		       : -1,
		     "a loader's sections");
}

static struct program *read_ports_table(struct folder_reader *f, const struct node *table)
{
	const struct node *version = node_get(table, "schema_version"),
			  *anec = node_get(table, "anec");
	const char *name = anec ? anec->text : FOLDER_WRAPPER, *path;
	struct span bytes;
	struct recipe *r;
	uint64_t n;

	if (version && (!node_uint(version, &n) || n > PORTS_SCHEMA)) {
		diag_error(f->arena.diag, node_loc(version),
			   "this table has version %s, and only those up to %d are known",
			   version->text, PORTS_SCHEMA);
		return NULL;
	}
	/* omarchy's own tables count from the folder above, and lie beside their wrapper. */
	path = member_path(f, name);
	if (path && !path_exists(path) && is_there(f, path_last_part(name)))
		path = member_path(f, path_last_part(name));
	if (read_member(f, path, node_loc(anec ? anec : table), &bytes) < 0)
		return NULL;
	f->files->ports = table;
	r = outline_stored(f, path, bytes);
	return build(f, r, r ? ports_from_table(r, table) : -1, "a wrapper and its table of ports");
}

static struct program *read_manifest(struct folder_reader *f, const char *path)
{
	const struct node *top = read_json(f, arena_string(&f->arena, span_of_string(path)));

	if (node_get(top, "ports"))
		return read_ports_table(f, top);
	if (node_get(top, "sections"))
		return read_bundle(f, top) < 0 ? NULL : read_six_sections(f);
	if (top)
		diag_error(f->arena.diag, node_loc(top),
			   "it has neither \"ports\" nor \"sections\"");
	return NULL;
}

static struct program *read_hwx(struct folder_reader *f)
{
	const char *path = member_path(f, f->files->hwx);
	struct program *p;
	struct span bytes;

	if (read_sections(f, LOAD_WEIGHTS) < 0 || read_member(f, path, LOC_NONE, &bytes) < 0 ||
	    !(p = program_parse(f->db, path, bytes, &f->options, f->arena.diag)))
		return NULL;
	p->text_form = "a loader's folder";
	return p;
}

/* Where it has several forms, the one that a loader would run comes first. */
static struct program *read_folder(struct folder_reader *f)
{
	char path[PATH_MAX], bundle[PATH_MAX];
	bool has_bundle = find_bundle(f->folder, bundle);
	const struct node *top;

	if (has_member(f->folder, FOLDER_PORTS, path)) {
		if (has_bundle && (!(top = read_json(f, bundle)) || read_bundle(f, top) < 0))
			return NULL;
		return read_manifest(f, path);
	}
	if (has_bundle)
		return read_manifest(f, bundle);
	if (is_there(f, section_file_names[LOAD_STREAM]))
		return read_sections(f, NLOAD_SECTIONS) < 0 ? NULL : read_six_sections(f);
	f->files->hwx = is_there(f, FOLDER_HWX) ? FOLDER_HWX : FOLDER_VANE_HWX;
	if (is_there(f, f->files->hwx))
		return read_hwx(f);
	diag_error(f->arena.diag, loc_file(f->name),
		   "this folder has a loader's sections, but no tasks: no " FOLDER_HWX
		   ", " FOLDER_VANE_HWX " or %s",
		   section_file_names[LOAD_STREAM]);
	return NULL;
}

struct program *folder_read(struct regdb *db, const char *path, const struct read_options *options,
			    struct diag *d)
{
	struct folder_reader f = { db, *options, .arena.diag = d };
	size_t slash = (size_t)(path_last_part(path) - path);
	struct program *p = NULL;

	f.name = f.folder = arena_string(&f.arena, span_of_string(path));
	if (!path_is_folder(path))
		f.folder = slash ? arena_printf(&f.arena, "%.*s", (int)slash - 1, path) : ".";
	if (f.name && f.folder && (f.files = ARENA_NEW(&f.arena, struct loader_files)))
		p = path_is_folder(path) ? read_folder(&f) : read_manifest(&f, path);
	if (p) {
		p->name = f.name;
		p->files = f.files;
		arena_adopt(&p->arena, &f.arena);
	}
	arena_release(&f.arena);
	return p;
}
