/* ane-shell: read, write and run a Neural Engine by name. */
#include "ane-shell/shell.h"

static const struct option_spec options[] = {
	{ "command", 'c', "COMMANDS", "Run these, separated by ';', and exit; repeatable" },
	{ "device", 0, "SPEC",
	  "sim[:SOC] (the default), m1n1[:PATH[:BAUD]], mem[:PATH], drm[:PATH] or snapshot:FILE" },
	{ "write", 0, NULL, "Allow writes to a real device, which is otherwise read-only" },
	{ "log", 0, "FILE", "Record each access in FILE, synced before the access is made" },
	{ 0 },
};

static const struct command_spec spec = {
	.name = "ane-shell",
	.usage = (const char *const[]){ "[OPTIONS] [SCRIPT]", NULL },
	.description = "Read, write and run a Neural Engine by name.\n",
	.options = options,
	.examples = (const char *const[]){ "ane-shell", "Explore a simulated M1", NULL },
	.exit_status = "0 if all went well, 2 after the first error in a script.",
};

static enum exit_status run(struct cli *cli)
{
	struct shell sh = { .cli = cli, .diag = &cli->diag, .db = cli->db, .out = cli_output(cli) };
	struct names commands = cli_values(cli, "command");

	for (size_t i = 0; sh.out && i < commands.n; i++)
		if (shell_run_text(&sh, "-c", span_of_string(commands.at[i])) < 0)
			return EXIT_TROUBLE;
	return EXIT_FINE;
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
