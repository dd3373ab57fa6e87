/* anedump: prints Neural Engine programs by name. */
#include "base/json.h"
#include "cli/cli.h"
#include "report/analysis.h"
#include "text/dump.h"

static const struct command_spec spec = {
	.name = "anedump",
	.usage = (const char *const[]){ "[OPTION]... FILE...", NULL },
	.description =
		"Decodes programs for Apple's Neural Engine: the container, its ports, and the\n"
		"registers of each task by name. FILE is an .hwx, an .ane or .anec, a bare task\n"
		"stream, or a hex dump of any of these; - is standard input.\n",
	.options =
		(const struct option_spec[]){
			{ "all", 'a', NULL,
			  "Also show fields that are zero, the banner and the symbols" },
			{ "task", 't', "LIST", "Show only these tasks, as in 3,5-9" },
			{ "field", 'f', "GLOB",
			  "Show only these fields, registers or blocks; repeatable" },
			{ "summary", 's', NULL, "A table of what each task computes, from what" },
			{ "check", 'c', NULL,
			  "Look for what would hang the engine or corrupt data" },
			{ "cost", 0, NULL, "Estimate the work, the traffic and the time" },
			{ "chip", 0, "CHIP", "The chip for --cost, such as m1" },
			{ "weights", 0, "DIR",
			  "Write the kernels, biases and tables there, as .npy files" },
			{ "asm", 0, NULL,
			  "Print source from which aneasm makes the very same file" },
			OPTION_GEN,
			OPTION_FIRST_SIZE,
			{ 0 },
		},
	.examples =
		(const char *const[]){
			"anedump model.hwx",
			"The container, and every field that is not zero",
			"anedump --task 3 --field 'PE.*' model.hwx",
			"The planar engine's settings in one task",
			"anedump --summary --check model.hwx",
			"The layers, and whether it is safe to run",
			"xxd model.hwx | anedump -",
			"The same from a hex dump",
			"anedump --asm model.hwx -o model.txt",
			"Text to edit, and to assemble again",
			"anedump --regdb mine.yaml --json *.hwx",
			"With your own names, one document a line",
			NULL,
		},
	.exit_status =
		"0 if fine, 1 if --check found errors, 2 for a damaged file or other trouble.",
};

/* Each is asked for by the option of its name, and replaces the listing. */
static const struct {
	const char *option, *argument;
	int (*report)(const struct analysis *a);
} analyses[] = {
	{ "summary", NULL, summary_report },
	{ "cost", "chip", cost_report },
	{ "weights", "weights", weights_report },
	{ "check", NULL, check_report },
};

struct dump {
	struct cli *cli;
	struct listing_options listing;
	struct names globs;
	bool analysing, shown_any, found_errors;
};

static void show_progress(void *cli, size_t done, size_t total)
{
	cli_progress(cli, "tasks", done, total);
}

/* Among several files, one may well lack a task or a field that the others have. */
static int check_choice(struct dump *dump, const struct program *p)
{
	const struct selection *selection = dump->listing.selection;
	const struct ranges *tasks = &dump->listing.tasks;
	bool alone = dump->cli->arguments.n == 1;
	struct diag *d = &dump->cli->diag;

	if (selection && selection->unmatched && alone)
		return selection_report_unmatched(selection, d);
	if (selection && selection->unmatched)
		diag_remark(d, loc_file(p->name), "'%s' matches nothing in %s",
			    selection->unmatched, p->gen->name);
	if (!tasks->n || tasks->highest < p->ntasks || p->damaged)
		return 0;
	diag_report(d, alone ? SEVERITY_ERROR : SEVERITY_REMARK, loc_file(p->name),
		    "there is no task %" PRIu64 ": the program has %zu, counted from 0",
		    tasks->highest, p->ntasks);
	return alone ? -1 : 0;
}

static void show_source(struct cli *cli, const struct program *p)
{
	struct recipe *r = program_is_decoded(p) ? recipe_of_program(p, &cli->diag) : NULL;
	struct out *o = r ? cli_output(cli) : NULL, text = { 0 };

	if (o && dump_write(cli->json ? &text : o, r) == 0 && cli->json)
		json_write_text(o, "source", &text);
	out_release(&text);
	recipe_free(r);
}

static void analyse(struct dump *dump, struct program *p, struct out *o, struct json *j)
{
	struct analysis a = { p, &dump->listing, dump->cli->db, NULL, &p->arena, o, j };

	for (size_t i = 0; i < ARRAY_LEN(analyses) && program_is_decoded(p); i++) {
		if (!cli_flag(dump->cli, analyses[i].option))
			continue;
		a.argument =
			analyses[i].argument ? cli_value(dump->cli, analyses[i].argument) : NULL;
		dump->found_errors |= analyses[i].report(&a) > 0;
	}
}

static void show_json(struct dump *dump, struct program *p, struct out *o)
{
	struct json j = json_begin(o);

	listing_write_json(&j, p, &dump->listing, &dump->cli->diag);
	analyse(dump, p, NULL, &j);
	json_messages(&j, &dump->cli->diag);
	json_end(&j);
}

static void show(struct dump *dump, struct program *p)
{
	struct cli *cli = dump->cli;
	struct out *o;

	dump->listing.selection = NULL;
	if (dump->globs.n && p->ntasks &&
	    !(dump->listing.selection = selection_new(p->gen->map, dump->globs, &p->arena)))
		return;
	if (check_choice(dump, p) < 0 || !(o = cli_output(cli)))
		return;
	if (cli->json) {
		show_json(dump, p, o);
		return;
	}
	out_str(o, dump->shown_any ? "\n" : "");
	dump->shown_any = true;
	if (dump->analysing) {
		overview_write_title(o, p);
		analyse(dump, p, o, NULL);
	} else {
		listing_write(o, p, &dump->listing, &cli->diag);
	}
}

static enum exit_status run(struct cli *cli)
{
	struct dump dump = { .cli = cli, .globs = cli_values(cli, "field") };
	struct names tasks = cli_values(cli, "task");

	if (!cli->arguments.n)
		return cli_usage_error(cli, "name a file to decode, or - for standard input");
	if (cli_flag(cli, "asm") &&
	    (cli->arguments.n > 1 || tasks.n || dump.globs.n || cli_flag(cli, "all")))
		return cli_usage_error(
			cli,
			"--asm gives the whole of one file, so it takes no --task, --field or --all");
	for (size_t i = 0; i < ARRAY_LEN(analyses); i++)
		dump.analysing |= cli_flag(cli, analyses[i].option);
	if (cli_flag(cli, "asm") && dump.analysing)
		return cli_usage_error(cli, "--asm prints source only, so ask for reports apart");
	if (cli_flag(cli, "chip") && !cli_flag(cli, "cost"))
		return cli_usage_error(cli, "--chip goes with --cost");
	if (cli_flag(cli, "weights") && cli->arguments.n > 1)
		return cli_usage_error(cli, "--weights fills its folder from one file");
	dump.listing = (struct listing_options){
		.all = cli_flag(cli, "all"),
		.progress = show_progress,
		.context = cli,
	};
	for (size_t i = 0; i < tasks.n; i++)
		if (ranges_parse(&dump.listing.tasks, span_of_string(tasks.at[i]), LOC_NONE,
				 &cli->arena) < 0)
			return EXIT_TROUBLE;
	for (size_t i = 0; i < cli->arguments.n; i++) {
		struct program *p = cli_open_program(cli, cli->arguments.at[i]);

		if (p && cli_flag(cli, "asm"))
			show_source(cli, p);
		else if (p)
			show(&dump, p);
		program_free(p);
		cli_report(cli);
	}
	return dump.found_errors ? EXIT_FINDINGS : EXIT_FINE;
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
