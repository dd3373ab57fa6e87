#include "edit/folder.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"

enum {
	NAMED_IN_A_REMARK = 3,
};

struct folder_walk {
	struct regdb *db;
	const struct read_options *options;
	enum folder_order order;
	struct arena *arena;
	struct names programs, others;
};

bool folder_has_members(const char *path)
{
	return strcmp(path, "-") != 0 && path_is_folder(path) && !folder_is_program(path);
}

/* A file that has a program's extension counts whatever it holds, so that damage is reported. */
static bool is_program(const struct folder_walk *w, const char *path)
{
	static const char *const globs[] = { "*.hwx", "*.ane", "*.anec", "*.td" };
	struct diag quiet = { 0 };
	struct program *p;
	bool opened;

	for (size_t i = 0; i < ARRAY_LEN(globs); i++)
		if (glob_matches(globs[i], path))
			return true;
	p = path_is_file(path) ? program_open(w->db, path, w->options, &quiet) : NULL;
	opened = p != NULL;
	program_free(p);
	diag_release(&quiet);
	return opened;
}

/* Where two names first differ in a number, the one with fewer digits comes first. */
static int compare_numbered(const void *a, const void *b)
{
	const char *x = *(const char *const *)a, *y = *(const char *const *)b;
	size_t i = 0, nx, ny;

	while (x[i] && x[i] == y[i])
		i++;
	while (i && is_digit(x[i - 1]))
		i--;
	nx = strspn(x + i, "0123456789");
	ny = strspn(y + i, "0123456789");
	return nx && ny && nx != ny ? COMPARE(nx, ny) : strcmp(x, y);
}

static int walk(struct folder_walk *w, const char *folder)
{
	struct names entries;

	if (folder_list(folder, w->arena, &entries.at, &entries.n) < 0)
		return -1;
	if (w->order == ORDER_OF_NUMBERS && entries.n)
		qsort(entries.at, entries.n, sizeof(*entries.at), compare_numbered);
	for (size_t i = 0; i < entries.n; i++) {
		const char *path = entries.at[i];
		bool has_members = folder_has_members(path);
		struct names *list;
		struct stat entry;

		/* A link to a folder is left out, since it may lead in a circle. */
		if (has_members && lstat(path, &entry) == 0 && S_ISDIR(entry.st_mode)) {
			if (walk(w, path) < 0)
				return -1;
			continue;
		}
		list = !has_members && (path_is_folder(path) || is_program(w, path)) ? &w->programs
										     : &w->others;
		if (ARENA_APPEND(w->arena, list->at, list->n, path) < 0)
			return -1;
	}
	return 0;
}

static void remark_on_others(const struct folder_walk *w, const char *folder)
{
	size_t named = MIN(w->others.n, NAMED_IN_A_REMARK);
	struct out list = { 0 };

	out_joined(&list, w->others.at, named, ", ");
	if (named < w->others.n)
		out_printf(&list, " and %zu more", w->others.n - named);
	if (named)
		diag_remark(w->arena->diag, loc_file(folder),
			    "left out what cannot be read as a program: %s", out_string(&list));
	out_release(&list);
}

static int add_folder(struct folder_walk *w, const char *folder)
{
	size_t before = w->programs.n;

	w->others = (struct names){ 0 };
	if (walk(w, folder) < 0)
		return -1;
	if (w->programs.n == before &&
	    (glob_matches("*.mlmodelc*", folder) || glob_matches("*.mlpackage*", folder)))
		return program_refuse_folder(folder, w->arena->diag);
	remark_on_others(w, folder);
	if (w->programs.n == before)
		return diag_error(w->arena->diag, loc_file(folder),
				  "there is no program in this folder");
	return 0;
}

int folders_expand(struct names *paths, enum folder_order order, struct regdb *db,
		   const struct read_options *options, struct arena *a)
{
	struct folder_walk w = { .db = db, .options = options, .order = order, .arena = a };
	int status = 0;

	for (size_t i = 0; i < paths->n; i++)
		status |= folder_has_members(paths->at[i])
				  ? add_folder(&w, paths->at[i])
				  : ARENA_APPEND(a, w.programs.at, w.programs.n, paths->at[i]);
	*paths = w.programs;
	return status;
}
