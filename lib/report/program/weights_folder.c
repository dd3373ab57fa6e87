#include "report/program/weights_folder.h"

#include <errno.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "model/weights.h"

#define INDEX_NAME ".anekit-weights"
#define INDEX_TITLE "anekit weights 1 of "

/* False unless the name is one that an export gives. Layers' arrays count as the first task's. */
static bool task_of_name(const char *name, uint64_t *task)
{
	struct span rest = span_of_string(name), first, kind;

	*task = 0;
	if (glob_matches("layer*-*.npy", name))
		return true;
	span_cut(&rest, '-', &first);
	if (!span_starts_with(first, "task") || !parse_uint(span_from(first, strlen("task")), task))
		return false;
	if (rest.len && glob_matches("core*.raw", (const char *)rest.data))
		return true;
	span_cut(&rest, '.', &kind);
	for (enum weights_part part = 0; part < NPARTS; part++)
		if (span_equal(kind, span_of_string(weights_part_names[part])))
			return span_equal(rest, span_of_string("npy"));
	return false;
}

/* The file's line of the index: a hash of its bytes, and its name. Empty if it cannot be read. */
static struct span describe(const char *path, struct arena *a)
{
	const char *line = NULL;
	struct file file;

	if (path_is_file(path) && file_open(&file, path, LOC_NONE, NULL) == 0) {
		line = arena_printf(a, "%016" PRIx64 " %s", hash_bytes(0, file.bytes),
				    path_last_part(path));
		file_close(&file);
	}
	return line ? span_of_string(line) : (struct span){ 0 };
}

static int read_index(const struct weights_folder *f, struct table *lines)
{
	struct span text, line;
	struct file file;
	int status = 0;

	if (!path_is_file(f->index_path) || file_open(&file, f->index_path, LOC_NONE, NULL) < 0)
		return 0;
	for (text = file.bytes; status == 0 && text_next_line(&text, &line);) {
		void **entry = table_entry(lines, hash_bytes(0, span_trim(line)), f->a->arena);

		if (entry)
			*entry = lines;
		else
			status = -1;
	}
	file_close(&file);
	return status;
}

static bool is_listed(const struct table *lines, struct span line)
{
	return line.len && table_get(lines, hash_bytes(0, line));
}

static int find_outdated(struct weights_folder *f, const struct table *lines, bool same_program)
{
	const struct report_request *a = f->a;
	size_t npaths;
	const char **paths;
	uint64_t task;

	if (folder_list(a->argument, a->arena, &paths, &npaths) < 0)
		return -1;
	for (size_t i = 0; i < npaths; i++) {
		bool exists, wanted;
		struct span line;

		if (!task_of_name(path_last_part(paths[i]), &task))
			continue;
		exists = task < a->p->ntasks;
		wanted = exists &&
			 span_starts_with(span_of_string(path_last_part(paths[i])), f->kind) &&
			 listing_wants(a->options, a->p, task);
		line = describe(paths[i], a->arena);
		if (is_listed(lines, line) && same_program && !wanted)
			out_printf(&f->index, "%.*s\n", SPAN_ARG(line));
		else if (is_listed(lines, line))
			paths[f->noutdated++] = paths[i];
		else if (wanted || (exists && !same_program))
			return diag_error(
				a->arena->diag, loc_file(paths[i]),
				"anekit has no record of writing this file as it is, so it is "
				"not overwritten, nor left to pass for this program's; move "
				"it, or name another folder");
	}
	f->outdated = paths;
	for (size_t i = 0; i < f->noutdated; i++)
		if (file_use_write(paths[i], WRITE_REPLACES, NULL, NULL, a->arena->diag) < 0)
			return -1;
	return 0;
}

int weights_folder_open(struct weights_folder *f, const struct report_request *a, const char *kind)
{
	struct table lines = { 0 };

	*f = (struct weights_folder){
		.a = a,
		.kind = kind,
		.index_path = arena_printf(a->arena, "%s/" INDEX_NAME, a->argument),
		.title = arena_printf(a->arena, INDEX_TITLE "%s %016" PRIx64, a->p->gen->name,
				      hash_bytes(0, a->p->bytes)),
	};
	if (!f->title || !f->index_path || folder_make(a->argument, a->arena) < 0 ||
	    read_index(f, &lines) < 0)
		return -1;
	if (find_outdated(f, &lines, is_listed(&lines, span_of_string(f->title))) == 0)
		return 0;
	out_release(&f->index);
	return -1;
}

static uint64_t name_key(const char *path)
{
	return hash_bytes(0, span_of_string(path_last_part(path)));
}

int weights_folder_add(struct weights_folder *f, const char *path)
{
	struct span line = describe(path, f->a->arena);
	void **entry = table_entry(&f->added, name_key(path), f->a->arena);

	if (!entry)
		return -1;
	*entry = f;
	out_printf(&f->index, "%.*s\n", SPAN_ARG(line));
	return f->index.error ? diag_no_memory(f->a->arena->diag) : 0;
}

int weights_folder_close(struct weights_folder *f, bool complete)
{
	struct diag *d = f->a->arena->diag;
	struct out text = { 0 };
	int status = 0;

	for (size_t i = 0; i < f->noutdated; i++) {
		const char *path = f->outdated[i];

		if (table_get(&f->added, name_key(path)) || (complete && remove(path) == 0))
			continue;
		if (complete)
			status = diag_error(d, loc_file(path),
					    "cannot remove this earlier export: %s",
					    strerror(errno));
		f->title = INDEX_TITLE "several programs";
		status |= weights_folder_add(f, path);
	}
	out_printf(&text, "%s\n%s", f->title, out_string(&f->index));
	status |= text.error ? diag_no_memory(d) : file_update(f->index_path, out_span(&text), d);
	out_release(&text);
	out_release(&f->index);
	return status;
}
