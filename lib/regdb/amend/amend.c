#include "regdb/amend/amend.h"

#include "base/text.h"
#include "regdb/amend/private.h"
#include "regdb/firmware.h"
#include "regdb/schema.h"

static int declare_unnamed_source(struct amendment *m)
{
	static const char text[] =
		"sources: {" UNNAMED_SOURCE
		": {repository: anekit, commit: unknown, licence: MIT, doc: "
		"\"A finding that was merged from an overlay which named no source. The history of "
		"regdb/ says whose it is.\"}}";
	const struct node *documents = node_parse("", span_of_string(text), m->arena);
	const struct yaml_entry *given =
		documents ? entry_of_node(documents->first, m->arena) : NULL;

	return given ? files_take_document(m, given) : -1;
}

static int take_overlays(struct amendment *m, const char *folder, const struct regdb *overlaid)
{
	bool names_no_source = false;

	if (files_read(m, folder) < 0)
		return -1;
	ARRAY_EACH(struct regdb_document *const, document, overlaid->top.at, overlaid->top.n) {
		const struct yaml_entry *given;

		if ((*document)->overlay &&
		    (!(given = document_as_shipped((*document)->root, overlaid, &names_no_source,
						   m->arena)) ||
		     files_take_document(m, given) < 0))
			return -1;
	}
	return names_no_source && !regdb_find_source(overlaid, UNNAMED_SOURCE)
		       ? declare_unnamed_source(m)
		       : 0;
}

/* The places of the messages are in files that were never kept. */
static int refuse(const struct diag *trial, const char *folder, struct diag *d)
{
	for (const struct message *m = trial->first; m; m = m->next)
		if (m->severity == SEVERITY_ERROR)
			diag_error(d, LOC_NONE, "after the merge, %s", m->text);
	return diag_error(
		d, loc_file(folder),
		"nothing was changed. An overlay may hide or take away what other entries "
		"name, and the database may not; use 'rename', or make this change by hand");
}

static int find_amendment(struct amendment *m, const char *folder, const struct regdb *overlaid)
{
	struct diag trials[2] = { 0 };
	int status = -1;

	for (size_t i = 0; i < ARRAY_LEN(trials) && status < 0; i++) {
		*m = (struct amendment){ .arena = m->arena, .apart = i > 0 };
		if (take_overlays(m, folder, overlaid) < 0)
			break;
		if ((status = files_try(m, overlaid, &trials[i])) < 0 && m->apart)
			refuse(&trials[0], folder, m->arena->diag);
	}
	diag_release(&trials[0]);
	diag_release(&trials[1]);
	return status;
}

static int write_changes(const struct amendment *m, const char *folder, struct names *changed)
{
	ARRAY_EACH(struct database_file *const, f, m->files, m->nfiles) {
		const char *path;

		if ((*f)->yaml.top.changed &&
		    (!(path = arena_printf(m->arena, "%s%s%s", folder,
					   *path_last_part(folder) ? "/" : "", (*f)->name)) ||
		     database_file_write(*f, path, m->arena) < 0 ||
		     ARENA_APPEND(m->arena, changed->at, changed->n, path) < 0))
			return -1;
	}
	return 0;
}

/* A comment may hold a finding, as those of the shell's `note` do. */
static void remark_on_comments(const char *path, struct arena *a)
{
	struct out text = { 0 };
	struct span rest, line;
	size_t n = 0;

	if (path_is_file(path) && file_copy_text(&text, path, a) == 0)
		for (rest = out_span(&text); text_next_line(&rest, &line);)
			n += yaml_comment(line).len > 0;
	if (n)
		diag_remark(a->diag, loc_file(path),
			    "%zu line%s of comments stayed out of the database; what it should "
			    "keep belongs under 'doc'",
			    n, n == 1 ? "" : "s");
	out_release(&text);
}

static void remark_on_overlays(const struct regdb *overlaid, struct arena *a)
{
	const char *last = "";

	ARRAY_EACH(struct regdb_document *const, document, overlaid->top.at, overlaid->top.n) {
		const char *path = (*document)->root->file;

		if ((*document)->overlay && strcmp(path, last) != 0)
			remark_on_comments(path, a);
		last = path;
	}
}

int regdb_amend(const char *folder, struct names overlays, struct names *changed, struct arena *a)
{
	struct regdb *overlaid = regdb_open(folder, overlays.at, overlays.n, a->diag);
	struct amendment m = { .arena = a };
	int status = -1;

	if (overlaid && regdb_load_all(overlaid) == 0 && regdb_firmware(overlaid) &&
	    find_amendment(&m, folder, overlaid) == 0)
		status = write_changes(&m, folder, changed);
	if (status == 0 && changed->n)
		remark_on_overlays(overlaid, a);
	regdb_close(overlaid);
	return status;
}
