/* anediff: compares Neural Engine programs by name. */
#include "anediff/sweep.h"
#include "cli/cli.h"
#include "diff/patch.h"
#include "report/diff/diff.h"

static const struct command_spec spec = {
	.name = "anediff",
	.summary = "compare programs for the Apple Neural Engine",
	.usage = (const char *const[]){ "[OPTION]... OLD NEW", "[--sweep NAME=VALUES]... FILE...",
					"--table FILE", NULL },
	.description =
		"Compares two programs for Apple's Neural Engine: the effective value of every\n"
		"field of every task, the slots, the ports and the weights. The files may be of\n"
		"any kind that anedump reads, and of different kinds and generations. A folder\n"
		"stands for the programs in it.\n",
	.options =
		(const struct option_spec[]){
			{ "field", 'f', "GLOB",
			  "Compare only these fields, ports or weights; repeatable" },
			{ "ignore", 'i', "GLOB", "Leave these out; repeatable" },
			{ "quiet", 'q', NULL, "Print nothing; the exit status tells" },
			{ "patch", 'p', NULL, "Print a patch that aneasm applies to OLD" },
			{ "sweep", 0, "NAME=VALUES",
			  "Find the bits that follow a parameter, one value a file" },
			{ "table", 0, "FILE", "The same, from a table of files and parameters" },
			OPTION_GEN,
			OPTION_FIRST_SIZE,
			{ 0 },
		},
	.repeatable = "field ignore sweep",
	.examples =
		(const char *const[]){
			"anediff add.hwx mul.hwx",
			"Every difference, by name",
			"anediff --ignore 'Header.*' --ignore weights a.hwx b.hwx",
			"Without the task headers and the weights",
			"anediff --patch add.hwx mul.hwx -o mul.patch",
			"The edits that turn one into the other",
			"anediff --sweep k=1,3,5 a.hwx b.hwx c.hwx",
			"Which bits hold k, and how",
			NULL,
		},
	.writes_overlay = sweep_is_wanted,
	.exit_status = "0 if equal, 1 if not, 2 for a damaged file or other trouble.",
};

/* Stops at the first difference, and so reads the weights only if all else is equal. */
static int decide(struct diff *d)
{
	return diff_next_task(d) ? 0 : diff_finish(d);
}

/* It is made whole first, so that a failure leaves no half of one. */
static int make_patch(struct out *patch, struct diff *d, struct diag *diag)
{
	if (patch_write(patch, d, diag) < 0)
		return -1;
	return patch->error ? diag_no_memory(diag) : 0;
}

static int report(struct cli *cli, struct diff *d)
{
	bool patching = cli_flag(cli, "patch");
	struct out patch = { 0 }, *o = NULL;
	int status;

	if ((patching && make_patch(&patch, d, &cli->diag) < 0) || !(o = cli_output(cli))) {
		status = -1;
	} else if (cli->json) {
		status = diff_write_json(o, d, patching ? out_string(&patch) : NULL);
	} else if (patching) {
		out_block(o, out_span(&patch));
		status = decide(d);
	} else {
		status = diff_write(o, d);
	}
	out_release(&patch);
	return status;
}

static enum exit_status compare(struct cli *cli, const struct program *old,
				const struct program *new)
{
	bool quiet = cli_flag(cli, "quiet");
	struct diff_options options = {
		.only = cli_values(cli, "field"),
		.ignored = cli_values(cli, "ignore"),
		.first_only = quiet || (cli_flag(cli, "patch") && !cli->json),
	};
	struct diff *d;

	if (cli_flag(cli, "patch") && (!program_is_decoded(old) || !program_is_decoded(new)))
		return EXIT_TROUBLE; /* the reader has said why */
	d = diff_new(old, new, &options, &cli->arena);
	if (!d || (quiet ? decide(d) : report(cli, d)) < 0)
		return EXIT_TROUBLE;
	return diff_found_any(d) ? EXIT_FINDINGS : EXIT_FINE;
}

static enum exit_status compare_files(struct cli *cli, const char *old_path, const char *new_path)
{
	struct program *old = cli_open_program(cli, old_path);
	struct program *new = cli_open_program(cli, new_path);
	enum exit_status status = old && new ? compare(cli, old, new) : EXIT_TROUBLE;

	program_free(old);
	program_free(new);
	return status;
}

static enum exit_status run(struct cli *cli)
{
	/* A sweep pairs the files with its values, and they are often named after those. */
	enum folder_order order = cli_flag(cli, "sweep") ? ORDER_OF_NUMBERS : ORDER_OF_NAMES;

	if (cli_expand_folders(cli, &cli->arguments, order) < 0)
		return EXIT_TROUBLE;
	if (sweep_is_wanted(cli))
		return sweep_command(cli);
	if (cli->arguments.n != 2)
		return cli_usage_error(cli, "name two files to compare");
	return compare_files(cli, cli->arguments.at[0], cli->arguments.at[1]);
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
