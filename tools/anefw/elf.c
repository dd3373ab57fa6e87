#include "anefw/anefw.h"

enum exit_status verb_elf(struct cli *cli, struct names args)
{
	return open_image(cli, args.at[0]) ? cli_usage_error(cli, "elf is not there yet")
					   : EXIT_TROUBLE;
}
