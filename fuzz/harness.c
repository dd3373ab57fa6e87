/* Gives each input the database, the samples and a folder, and clears up after it. */
#define _DARWIN_C_SOURCE /* NOLINT: macOS hides mkdtemp() without it */

#include "fuzz/fuzz.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "text/assemble.h"

/* libFuzzer passes no context. */
static struct {
	struct fuzz fuzz;
	struct file_image images[2];
	char *folder;
	int first_folder;
} harness;

void fuzz_require(struct fuzz *f, bool holds, const char *promise)
{
	struct out err = { .stream = stderr };

	if (holds)
		return;
	diag_flush(&f->diag, &err, "fuzz");
	out_printf(&err, "broken promise: %s\n", promise);
	out_flush(&err);
	abort();
}

size_t fuzz_choose(struct span *input, size_t n)
{
	size_t choice = span_u8(*input, 0) % n;

	*input = span_from(*input, 1);
	return choice;
}

const char *fuzz_write_file(struct fuzz *f, const char *name, struct span bytes)
{
	struct out file = { .stream = fopen(name, "wb") };

	fuzz_require(f, file.stream, "the folder takes files");
	out_bytes(&file, bytes.data, bytes.len);
	fuzz_require(f, out_flush(&file) == 0 && fclose(file.stream) == 0, "the disk has room");
	out_release(&file);
	return name;
}

bool fuzz_leaves_folder(struct fuzz *f, struct span text)
{
	/* An escape can spell a dot or a slash. */
	return text_normalise(text, &f->arena, &text) < 0 || span_find(text, "\"/") ||
	       span_find(text, "../") || span_find(text, "\\x2");
}

static struct program *load_sample(struct fuzz *f, const char *path, struct file_image *image)
{
	struct recipe *r = NULL;
	struct file file;

	if (file_open(&file, path, LOC_NONE, &f->diag) == 0)
		r = assemble(f->db, path, file.bytes, NULL, &f->diag);
	fuzz_require(f, r && recipe_write(r, image) == 0, "the samples assemble");
	recipe_free(r);
	file_close(&file);
	return fuzz_parse(f, out_span(&image->bytes));
}

static void empty_folder(const char *folder)
{
	struct arena names = { 0 };
	const char **paths;
	size_t npaths;

	folder_list(folder, &names, &paths, &npaths);
	for (size_t i = 0; i < npaths; i++) {
		if (path_is_folder(paths[i]))
			empty_folder(paths[i]);
		(void)remove(paths[i]);
	}
	arena_release(&names);
}

static void remove_folder(void)
{
	empty_folder(harness.folder);
	rmdir(harness.folder);
}

static void start(struct fuzz *f)
{
	const char *temporary = getenv("TMPDIR");

	out_printf(&f->out, "%s/anekit-fuzz-XXXXXX", temporary ? temporary : "/tmp");
	harness.folder = out_take_string(&f->out);
	fuzz_require(f, harness.folder && mkdtemp(harness.folder) && atexit(remove_folder) == 0,
		     "there is a temporary folder");
	harness.first_folder = open(".", O_RDONLY | O_CLOEXEC);
	f->arena.diag = &f->diag;
	f->db = regdb_open(FUZZ_ROOT "/regdb", NULL, 0, &f->diag);
	fuzz_require(f, f->db, "the database loads");

	/* All at once, or the coverage would go to whichever input came first. */
	for (size_t i = 0; i < f->db->ngenerations; i++)
		if (f->db->generations[i]->framing)
			regdb_load(f->db, f->db->generations[i]);
	f->linked = load_sample(f, FUZZ_ROOT "/dumps/chain.txt", &harness.images[0]);
	f->sized = load_sample(f, FUZZ_ROOT "/dumps/mul-h16.txt", &harness.images[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fuzz *f = &harness.fuzz;

	if (!f->db)
		start(f);
	fuzz_require(f, chdir(harness.folder) == 0, "the folder is there");
	fuzz_target(f, (struct span){ data, size });
	fuzz_require(f, fchdir(harness.first_folder) == 0, "the first folder is there");
	empty_folder(harness.folder);
	diag_flush(&f->diag, &f->out, "fuzz");
	f->diag.nerrors = 0;
	arena_release(&f->arena);
	out_release(&f->out);
	return 0;
}
