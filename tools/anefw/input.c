/* From a path on the command line to a loaded image, with the user's names in it. */
#include "anefw/anefw.h"
#include "base/number.h"
#include "base/text.h"
#include "disasm/names.h"

int read_input(struct cli *cli, const char *path, const char **name, struct span *bytes)
{
	struct file f;

	if (file_open(&f, path, LOC_NONE, &cli->diag) < 0)
		return -1;
	*name = f.name;
	*bytes = (struct span){ arena_copy(&cli->arena, f.bytes.data, f.bytes.len), f.bytes.len };
	file_close(&f);
	return bytes->data ? 0 : -1;
}

static int apply_names(struct cli *cli, struct image *image)
{
	struct names paths = cli_values(cli, "names");
	const char *name;
	struct span text;

	for (size_t i = 0; i < paths.n; i++)
		if (read_input(cli, paths.at[i], &name, &text) < 0 ||
		    names_apply(image, name, text, &cli->arena) < 0)
			return -1;
	return 0;
}

struct image *load_image(struct cli *cli, const char *name, struct span bytes)
{
	const char *base = cli_value(cli, "base");
	struct image_options options = { .raw = base != NULL, .slice = cli_value(cli, "slice") };
	struct image *image;

	if (base && (!parse_uint(span_of_string(base), &options.base) || options.base % 4)) {
		cli_usage_error(cli, "--base takes an address, a multiple of 4, not '%s'", base);
		return NULL;
	}
	image = image_load(name, bytes, &options, &cli->arena);
	return image && apply_names(cli, image) == 0 ? image : NULL;
}

struct image *open_image(struct cli *cli, const char *path)
{
	const char *name;
	struct span bytes;

	return read_input(cli, path, &name, &bytes) < 0 ? NULL : load_image(cli, name, bytes);
}

bool globs_match(struct names globs, const char *name)
{
	for (size_t i = 0; i < globs.n; i++)
		if (glob_matches(globs.at[i], name))
			return true;
	return !globs.n;
}
