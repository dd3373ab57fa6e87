#include "anediff/sweep.h"

#include "edit/folder.h"
#include "report/fit/sweep.h"

/* It is also asked before the folders are expanded, when any of them may hold a sweep. */
bool sweep_is_wanted(const struct cli *cli)
{
	for (size_t i = 0; i < cli->arguments.n; i++)
		if (folder_has_members(cli->arguments.at[i]))
			return true;
	return cli_flag(cli, "sweep") || cli_flag(cli, "table") || cli->arguments.n > 2;
}

static int add_files(struct cli *cli, struct fit_plan *plan, struct names files)
{
	for (size_t i = 0; i < files.n; i++)
		if (fit_plan_add_file(plan, files.at[i], &cli->arena) < 0)
			return -1;
	return 0;
}

/* Programs may be text too, so a table is known by standing alone. Files may be called k=1.hwx. */
static int read_sweep_option(struct cli *cli, struct fit_plan *plan, const char *value)
{
	struct names files = { &value, 1 };

	if (strchr(value, '=') && !path_exists(value))
		return fit_plan_add_list(plan, span_of_string(value), &cli->arena);
	if (!cli->arguments.n && !path_is_folder(value))
		return fit_plan_add_table(plan, value, &cli->arena);
	return cli_expand_folders(cli, &files, ORDER_OF_NUMBERS) < 0 ? -1
								     : add_files(cli, plan, files);
}

static int read_plan(struct cli *cli, struct fit_plan *plan)
{
	struct names sweeps = cli_values(cli, "sweep"), tables = cli_values(cli, "table");
	int status = 0;

	if (tables.n > 1 || (tables.n && cli->arguments.n)) {
		cli_usage_error(cli, "one table names all the files of a sweep; give no others");
		return -1;
	}
	if (tables.n)
		status = fit_plan_add_table(plan, tables.at[0], &cli->arena);
	for (size_t i = 0; status == 0 && i < sweeps.n; i++)
		status = read_sweep_option(cli, plan, sweeps.at[i]);
	if (status < 0 || add_files(cli, plan, cli->arguments) < 0)
		return -1;
	return fit_plan_check(plan, &cli->diag);
}

/* Tries them all, so that one run tells of every file that is wrong. */
static int open_programs(struct cli *cli, struct names files, struct program **programs)
{
	int status = 0;

	for (size_t i = 0; i < files.n; i++) {
		programs[i] = cli_open_program(cli, files.at[i]);
		if (!programs[i])
			status = -1;
		cli_progress(cli, "files", i + 1, files.n);
	}
	return status;
}

static enum exit_status report(struct cli *cli, const struct fit_plan *plan,
			       struct program *const *programs)
{
	struct fit sweep = {
		.plan = plan,
		.programs = programs,
		.fields = cli_values(cli, "field"),
		.ignored = cli_values(cli, "ignore"),
	};
	struct out *o;

	if (fit_run(&sweep, &cli->arena) < 0)
		return EXIT_TROUBLE;
	o = cli_flag(cli, "quiet") ? NULL : cli_output(cli);
	if (o && cli->json)
		sweep_write_json(o, &sweep, &cli->diag);
	else if (o)
		sweep_write(o, &sweep);
	return fit_varies(&sweep) ? EXIT_FINDINGS : EXIT_FINE;
}

enum exit_status sweep_command(struct cli *cli)
{
	enum exit_status status = EXIT_TROUBLE;
	struct fit_plan plan = { 0 };
	struct program **programs;

	if (cli_flag(cli, "patch"))
		return cli_usage_error(cli, "--patch takes two files, and no sweep");
	if (read_plan(cli, &plan) < 0 ||
	    !(programs = arena_alloc(&cli->arena, plan.files.n, ELEMENT_SIZE(programs))))
		return EXIT_TROUBLE;
	if (open_programs(cli, plan.files, programs) == 0)
		status = report(cli, &plan, programs);
	for (size_t i = 0; i < plan.files.n; i++)
		program_free(programs[i]);
	return status;
}
