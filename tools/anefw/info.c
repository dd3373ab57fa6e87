#include "anefw/anefw.h"

enum exit_status verb_info(struct cli *cli, struct names args)
{
	return open_image(cli, args.at[0]) ? cli_usage_error(cli, "info is not there yet")
					   : EXIT_TROUBLE;
}
