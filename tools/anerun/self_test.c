#include "anerun/self_test.h"

#include <errno.h>

#include "device/job.h"
#include "experiment/self_test.h"
#include "regdb/lowering.h"

static const char *report_path(const struct cli *cli)
{
	const char *path = cli_value(cli, "output");

	return path ? path : "-";
}

enum exit_status self_test_check_options(struct cli *cli)
{
	static const char *const others[] = {
		"input", "task",   "trace",	 "fill",      "expect",	    "tolerance",
		"force", "repeat", "task-times", "procedure", "first-size",
	};

	if (cli->arguments.n)
		return cli_usage_error(cli, "--self-test has its own programs, so name none");
	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		if (cli_flag(cli, others[i]))
			return cli_usage_error(cli, "--self-test takes no --%s", others[i]);
	if (!cli_flag(cli, "device"))
		return cli_usage_error(cli, "--self-test needs a --device: drm under Linux, or "
					    "sim:t6021 to rehearse");
	if (cli_values(cli, "output").n > 1)
		return cli_usage_error(cli, "--self-test writes one report, so give -o once");
	if (cli->json && strcmp(report_path(cli), "-") == 0)
		return cli_usage_error(
			cli, "standard output is for the JSON, so name the report with -o");
	if (cli_flag(cli, "log") && strcmp(cli_value(cli, "log"), "-") == 0)
		return cli_usage_error(cli, "with --self-test, --log goes to a file");
	return EXIT_FINE;
}

static const struct generation *choose_generation(struct cli *cli, const struct device *dev)
{
	const struct generation *own = device_generation(dev), *given = cli->read.gen;
	struct generation *gen = NULL;

	if (own && given && own != given)
		diag_error(&cli->diag, LOC_NONE, "this device runs %s, and not %s", own->name,
			   given->name);
	else if (own || given)
		gen = regdb_generation(cli->db, span_of_string((own ? own : given)->name),
				       LOC_NONE);
	else
		diag_error(&cli->diag, LOC_NONE,
			   "the device does not say its generation; give --gen");
	return gen && lowering_rules_load(cli->db, gen, LOC_NONE) == 0 ? gen : NULL;
}

/* The file gets its name at once, and then grows, so that it tells which program hung a machine. */
static int open_report(struct new_file *f, const char *path, struct diag *d)
{
	if (new_file_open(f, path, d) < 0)
		return -1;
	if (!f->path)
		return 0;
	if (new_file_commit(f, d) < 0)
		return -1;
	if (!(f->out.stream = fopen(path, "a")))
		return diag_error(d, LOC_NONE, "cannot write %s: %s", path, strerror(errno));
	return 0;
}

static void write_advice(struct cli *cli, const struct self_test *t)
{
	struct out *o = cli_output(cli);

	if (!o)
		return;
	self_test_write_summary(o, t);
	out_str(o, "The report is in ");
	out_text(o, report_path(cli));
	out_str(o, t->dev->simulated
			   ? ". This device is simulated, so there is no need to send it.\n"
			   : ". It has no personal details; please send it to anekit's "
			     "developers, whatever it says.\n");
}

enum exit_status self_test_command(struct cli *cli, struct device *dev)
{
	struct self_test t = { dev, choose_generation(cli, dev), .diag = &cli->diag };
	struct new_file report;
	struct json j;
	int status;

	if (!t.gen || device_may_run(dev) < 0 || (cli->json && !cli_output(cli)) ||
	    open_report(&report, report_path(cli), &cli->diag) < 0)
		return EXIT_TROUBLE;
	t.report = &report.out;
	t.json = json_begin_if(cli->json, &j, &cli->output.out);
	json_string(t.json, "generation", t.gen->name);
	status = self_test_run(&t);
	if (new_file_commit(&report, &cli->diag) < 0)
		status = -1;
	else if (!cli->json && strcmp(report_path(cli), "-") != 0)
		write_advice(cli, &t);
	json_messages(t.json, &cli->diag);
	json_end(t.json);
	if (status < 0)
		return EXIT_TROUBLE;
	return t.counts[SELF_TEST_DIFFERS] || t.counts[SELF_TEST_WRONG] ? EXIT_FINDINGS : EXIT_FINE;
}
