/* anefw extract: the payload of an Image4 file, whatever it is. */
#include "anefw/anefw.h"
#include "disasm/load/img4.h"

static int unwrap(struct cli *cli, const char *name, struct span *bytes)
{
	const struct image *slice;
	struct img4 wrapper;

	if (cli_flag(cli, "slice")) {
		if (!(slice = load_image(cli, name, *bytes)) || slice->damaged)
			return -1;
		*bytes = slice->file;
		return 0;
	}
	if (!is_img4(*bytes)) {
		diag_remark(&cli->diag, loc_file(name),
			    "this is not Image4, so it is copied as it is");
		return 0;
	}
	if (img4_parse(&wrapper, name, *bytes, &cli->arena) < 0)
		return -1;
	return img4_payload(&wrapper, bytes, &cli->arena);
}

enum exit_status verb_extract(struct cli *cli, struct names args)
{
	const char *name;
	struct span bytes;

	if (check_binary_output(cli) && read_input(cli, args.at[0], &name, &bytes) == 0 &&
	    unwrap(cli, name, &bytes) == 0)
		write_binary(cli, bytes);
	return EXIT_FINE;
}
