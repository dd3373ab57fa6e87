/* For the verbs that write a file rather than a report. With --json, they describe that file. */
#include <unistd.h>

#include "anefw/anefw.h"
#include "base/json.h"
#include "base/sha256.h"

bool check_binary_output(struct cli *cli)
{
	const char *path = cli_value(cli, "output");

	if (cli->json && (!path || strcmp(path, "-") == 0))
		cli_usage_error(cli, "the JSON takes standard output, so name a file with -o");
	else if (!path && isatty(STDOUT_FILENO))
		cli_usage_error(cli, "the result is not text, so name a file with -o");
	else
		return true;
	return false;
}

static void describe(struct cli *cli, struct span bytes)
{
	struct new_file report;
	struct json j;

	if (new_file_open(&report, "-", &cli->diag) < 0)
		return;
	j = json_begin(&report.out);
	json_string(&j, "file", cli_value(cli, "output"));
	json_uint(&j, "size", bytes.len);
	json_string(&j, "sha256", sha256_hex(bytes).digits);
	json_end(&j);
	new_file_commit(&report, &cli->diag);
}

void write_binary(struct cli *cli, struct span bytes)
{
	const char *path = cli_value(cli, "output");
	struct new_file f;

	if (new_file_open(&f, path ? path : "-", &cli->diag) < 0)
		return;
	out_block(&f.out, bytes);
	if (new_file_commit(&f, &cli->diag) == 0 && cli->json)
		describe(cli, bytes);
}
