#include "base/folder_update.h"

#include <unistd.h>

#include "base/file.h"
#include "base/sha256.h"
#include "base/text.h"

#define DIGEST_LIST ".anekit.sha256"

struct folder_updater {
	const char *folder;
	struct arena *arena;
	struct span old_list;
	struct out list;
	struct new_file *opened;
	size_t nopened;
};

static const char *member(const struct folder_updater *u, struct span name)
{
	return arena_printf(u->arena, "%s/%.*s", u->folder, SPAN_ARG(name));
}

/* Looking at a file does not make it an input, so these are opened without a diag. */
static struct sha256_hex digest_of(const char *path)
{
	struct sha256_hex digest = { "" };
	struct file f;

	if (path_is_file(path) && file_open(&f, path, LOC_NONE, NULL) == 0) {
		digest = sha256_hex(f.bytes);
		file_close(&f);
	}
	return digest;
}

static struct span name_in(struct span line)
{
	return span_from(line, SHA256_DIGITS + 2);
}

static bool is_listed(const struct folder_updater *u, struct span name, const char *digest)
{
	struct span rest = u->old_list, line;

	while (*digest && text_next_line(&rest, &line))
		if (span_starts_with(line, digest) && span_equal(name_in(line), name))
			return true;
	return false;
}

static int open_member(struct folder_updater *u, const char *path, struct span bytes)
{
	struct new_file *f = &u->opened[u->nopened];

	if (!path || new_file_open(f, path, u->arena->diag) < 0)
		return -1;
	u->nopened++;
	out_block(&f->out, bytes);
	if (!out_flush(&f->out))
		return 0;
	return diag_error(u->arena->diag, LOC_NONE, "cannot write %s: %s", path,
			  strerror(f->out.error));
}

static int prepare(struct folder_updater *u, const struct folder_file *file)
{
	struct span name = span_of_string(file->name);
	const char *path = member(u, name);
	struct sha256_hex old, wanted = sha256_hex(file->bytes);
	bool equal, theirs;

	if (!path)
		return -1;
	old = digest_of(path);
	equal = strcmp(old.digits, wanted.digits) == 0;
	theirs = path_exists(path) && !is_listed(u, name, old.digits);
	if (theirs && !equal)
		return diag_error(u->arena->diag, loc_file(path),
				  "this would be replaced, but anekit did not write it, or it has "
				  "changed since; remove it, or name another folder");
	if (!theirs)
		out_printf(&u->list, "%s  %s\n", wanted.digits, file->name);
	return equal ? 0 : open_member(u, path, file->bytes);
}

static void remove_stale(const struct folder_updater *u, const struct folder_file *files,
			 size_t nfiles)
{
	struct span rest = u->old_list, line;

	while (text_next_line(&rest, &line)) {
		struct span name = name_in(line);
		const char *path = member(u, name);
		bool stale = path && !span_find(name, "/");

		ARRAY_EACH(const struct folder_file, file, files, nfiles)
			stale &= !span_equal(name, span_of_string(file->name));
		if (stale && !file_was_read(path, u->arena->diag)) {
			struct sha256_hex digest = digest_of(path);

			if (*digest.digits && span_starts_with(line, digest.digits))
				unlink(path);
		}
	}
}

int folder_update(const char *folder, const struct folder_file *files, size_t nfiles,
		  struct arena *a)
{
	struct folder_updater u = { folder, a,
				    .opened = arena_alloc(a, nfiles + 1, sizeof(*u.opened)) };
	const char *list = member(&u, span_of_string(DIGEST_LIST));
	struct file old = { 0 };
	int status = 0;

	if (!list || !u.opened || folder_make(folder, a) < 0)
		return -1;
	if (path_is_file(list) && file_open(&old, list, LOC_NONE, NULL) == 0)
		u.old_list = old.bytes;
	ARRAY_EACH(const struct folder_file, file, files, nfiles)
		status |= prepare(&u, file);
	if (status == 0)
		status = u.list.error ? diag_no_memory(a->diag)
				      : open_member(&u, list, out_span(&u.list));
	ARRAY_EACH(struct new_file, f, u.opened, u.nopened) {
		if (status == 0)
			status = new_file_commit(f, a->diag);
		else
			new_file_abandon(f);
	}
	if (status == 0)
		remove_stale(&u, files, nfiles);
	out_release(&u.list);
	file_close(&old);
	return status;
}
