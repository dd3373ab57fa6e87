/* anedump: prints Neural Engine programs by name. */
#include "base/json.h"
#include "cli/cli.h"
#include "loader/loader.h"
#include "report/pictures/dot.h"
#include "report/pictures/html.h"
#include "report/program/layers.h"
#include "report/program/reports.h"
#include "run/weights.h"
#include "text/dump.h"

static const struct command_spec spec = {
	.name = "anedump",
	.summary = "decode programs for the Apple Neural Engine",
	.choices = (const char *const[]){ "loader", LOADER_NAMES, NULL },
	.usage = (const char *const[]){ "[OPTION]... FILE...", NULL },
	.description =
		"Decodes programs for Apple's Neural Engine: the container, its ports, and the\n"
		"registers of each task by name. FILE is an .hwx, an .ane or .anec, a bare task\n"
		"stream, a hex dump of any of these, or assembler text; - is standard input.\n"
		"A folder stands for the programs in it.\n",
	.options =
		(const struct option_spec[]){
			{ "all", 'a', NULL,
			  "Also show fields that are zero, the banner and the symbols" },
			{ "raw", 0, NULL,
			  "Also show each register's address, word and offset in the task" },
			{ "task", 't', "LIST", "Show only these tasks, as in 3,5-9" },
			{ "field", 'f', "GLOB",
			  "Show only these fields, registers or blocks; repeatable" },
			{ "summary", 's', NULL, "A table of what each task computes, from what" },
			{ "layers", 'l', NULL, "Print the network, as source for any generation" },
			{ "check", 'c', NULL,
			  "Look for what would hang the engine or corrupt data" },
			{ "loader", 0, "LOADER",
			  "With --check, say why this Linux loader would refuse it: eiln, omarchy, vane or abi3" },
			{ "cost", 0, NULL, "Estimate the work, the traffic and the time" },
			{ "task-times", 0, "FILE",
			  "With --cost: what each task took on an M2, as anerun --task-times saved it" },
			{ "chip", 0, "CHIP", "The chip for --cost and --html, such as m1" },
			{ "weights", 0, "DIR",
			  "Write the kernels, their other arrays and the tables there, as .npy files" },
			{ "html", 0, NULL, "Write one page with pictures, checks and every field" },
			{ "dot", 0, NULL,
			  "Print the graph of tasks, or of --layers, for Graphviz" },
			{ "asm", 0, NULL,
			  "Print source from which aneasm makes the very same file" },
			{ "input", 'i', "weights=FILE",
			  "The weights of a bare stream, as raw bytes" },
			OPTION_GEN,
			OPTION_FIRST_SIZE,
			{ 0 },
		},
	.repeatable = "field task",
	.examples =
		(const char *const[]){
			"anedump model.hwx",
			"The container, and every field that is not zero",
			"anedump --task 3 --field 'PE.*' model.hwx",
			"The planar engine's settings in one task",
			"anedump --summary --check model.hwx",
			"The tasks in words, and whether it is safe to run",
			"anedump --layers m1.hwx | aneasm --gen h16 - -o m4.hwx",
			"The same network for another chip",
			"anedump --html model.hwx -o model.html",
			"A page to explore it in, or to attach to a bug report",
			"xxd model.hwx | anedump -",
			"The same from a hex dump",
			"anedump --asm model.hwx -o model.txt",
			"Text to edit, and to assemble again",
			"anedump --regdb mine.yaml --json *.hwx",
			"With your own names, one document a line",
			NULL,
		},
	.exit_status =
		"0 if fine, 1 if --check found errors or --layers a task that is no layer, 2 for a\n"
		"damaged file or other trouble.",
};

struct dump {
	struct cli *cli;
	struct listing_options listing;
	struct names globs;
	struct report_choice reports;
	bool shown_any, found_errors, report_failed;
	struct html_page page;
	struct out picture; /* for --json, until it is whole */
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

	if (o && dump_write(cli->json ? &text : o, r) < 0)
		cli_abandon_output(cli);
	else if (o && cli->json)
		json_write_text(o, "source", &text);
	out_release(&text);
	recipe_free(r);
}

static void show_reports(struct dump *dump, struct program *p, struct out *o)
{
	struct report_request a = { p, &dump->listing, dump->cli->db, NULL, &p->arena, o, NULL };
	int status;

	out_str(o, dump->shown_any && !dump->cli->json ? "\n" : "");
	dump->shown_any = true;
	status = (dump->cli->json ? reports_write_json : reports_write)(&a, &dump->reports);
	dump->found_errors |= status > 0;
	dump->report_failed |= status < 0;
}

static void show_picture(struct dump *dump, struct program *p, struct out *o)
{
	struct cli *cli = dump->cli;
	struct report_request a = { p,	       &dump->listing,
				    cli->db,   cli_value(cli, "chip"),
				    &p->arena, cli->json ? &dump->picture : o,
				    NULL };

	if (cli_flag(cli, "html"))
		page_add(&dump->page, &a);
	else if (dot_write(&a) == 0 && cli->json)
		json_write_text(o, "dot", &dump->picture);
	if (cli_flag(cli, "dot"))
		out_release(&dump->picture);
}

static void show_layers(struct dump *dump, struct program *p)
{
	struct cli *cli = dump->cli;
	struct report_request a = { p,	       &dump->listing,
				    cli->db,   cli_value(cli, "weights"),
				    &p->arena, .out = cli_output(cli) };
	struct json json;
	int status;

	if (!a.out)
		return;
	if (cli_flag(cli, "dot")) {
		a.out = cli->json ? &dump->picture : a.out;
		status = dot_write_layers(&a);
		if (status >= 0 && cli->json)
			json_write_text(cli_output(cli), "dot", &dump->picture);
		out_release(&dump->picture);
	} else {
		a.json = json_begin_if(cli->json, &json, a.out);
		status = layers_report(&a, cli_value(cli, "output"));
		json_messages(a.json, &cli->diag);
		json_end(a.json);
	}
	dump->found_errors |= status > 0;
	dump->report_failed |= status < 0;
}

static void finish_page(struct dump *dump)
{
	struct cli *cli = dump->cli;

	if (!dump->page.nprograms) {
		cli_abandon_output(cli);
		return;
	}
	dump->found_errors = cli_flag(cli, "check") && dump->page.nerrors;
	page_end(cli->json ? &dump->picture : cli_output(cli));
	if (cli->json)
		json_write_text(cli_output(cli), "html", &dump->picture);
	out_release(&dump->picture);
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
	if (cli_flag(cli, "html") || cli_flag(cli, "dot"))
		show_picture(dump, p, o);
	else
		show_reports(dump, p, o);
}

/* NULL if the options go together. */
static const char *find_conflict(const struct cli *cli, bool analysing)
{
	bool source = cli_flag(cli, "asm"), html = cli_flag(cli, "html"),
	     dot = cli_flag(cli, "dot");
	bool fields = cli_flag(cli, "field") || cli_flag(cli, "all");
	bool layers = cli_flag(cli, "layers") && !html; /* the page has them anyway */

	if (!cli->arguments.n)
		return "name a file to decode, or - for standard input";
	if (source && cli->arguments.n > 1)
		return "--asm gives the whole of one file, and not of several";
	if (source && (cli_flag(cli, "task") || fields))
		return "--asm gives the whole of one file, so it takes no --task, --field or --all";
	if (source && (analysing || html || dot))
		return "--asm prints source only, so ask for reports apart";
	if (layers && (source || fields || cli_flag(cli, "task") || cli_flag(cli, "summary") ||
		       cli_flag(cli, "check") || cli_flag(cli, "cost")))
		return "--layers prints the whole network only, so it takes no other report, --task, --field or --all";
	if (layers && cli->arguments.n > 1 && !dot && !cli->json)
		return "--layers prints the source of one file; name several only with --json or --dot";
	if (html && (dot || cli_flag(cli, "weights")))
		return "--html writes the page only, so ask for --dot or --weights apart";
	if (dot && (analysing || fields))
		return "--dot prints the graph only, so it takes no reports, --field or --all";
	if (analysing && cli_flag(cli, "field") && !html && !cli->json)
		return "--field narrows the listing, which reports replace, so ask for it apart";
	if (cli_flag(cli, "raw") && (source || dot || layers || (analysing && !html && !cli->json)))
		return "--raw adds to the listing, so ask for it apart";
	if (cli_flag(cli, "loader") && (!cli_flag(cli, "check") || html))
		return "--loader goes with --check, and not with --html";
	if (cli_flag(cli, "chip") && !cli_flag(cli, "cost") && !html)
		return "--chip goes with --cost or --html";
	if (cli_flag(cli, "task-times") && (!cli_flag(cli, "cost") || html))
		return "--task-times goes with --cost, and not with --html";
	if (cli_flag(cli, "weights") && cli->arguments.n > 1)
		return "--weights fills its folder from one file";
	if (cli_flag(cli, "input") &&
	    (cli->arguments.n > 1 || !weights_assignment(cli_value(cli, "input"))))
		return "-i takes weights=FILE, for one bare stream";
	return NULL;
}

static struct program *open_program(struct cli *cli, const char *path)
{
	struct program *p = cli_open_program(cli, path);
	const char *input = cli_value(cli, "input");

	if (!p || !input || program_read_weights(p, weights_assignment(input), &cli->diag) == 0)
		return p;
	program_free(p);
	return NULL;
}

static enum exit_status run(struct cli *cli)
{
	struct dump dump = { .cli = cli,
			     .globs = cli_values(cli, "field"),
			     .page = { .arena = &cli->arena,
				       .opens_at_layers = cli_flag(cli, "layers") } };
	struct names tasks = cli_values(cli, "task");
	const char *conflict;

	dump.reports = (struct report_choice){
		.summary = cli_flag(cli, "summary"),
		.cost = cli_flag(cli, "cost"),
		.check = cli_flag(cli, "check"),
		.chip = cli_value(cli, "chip"),
		.loader = cli_value(cli, "loader"),
		.weights_folder = cli_value(cli, "weights"),
	};
	if (cli_expand_folders(cli, &cli->arguments, ORDER_OF_NAMES) < 0 && !cli->arguments.n)
		return EXIT_TROUBLE;
	if ((conflict = find_conflict(cli, report_is_chosen(&dump.reports))))
		return cli_usage_error(cli, "%s", conflict);
	dump.listing = (struct listing_options){
		.all = cli_flag(cli, "all"),
		.task_times = cli_value(cli, "task-times"),
		.raw = cli_flag(cli, "raw"),
		.progress = show_progress,
		.context = cli,
	};
	for (size_t i = 0; i < tasks.n; i++)
		if (ranges_parse(&dump.listing.tasks, span_of_string(tasks.at[i]), LOC_NONE,
				 &cli->arena) < 0)
			return EXIT_TROUBLE;
	for (size_t i = 0; i < cli->arguments.n; i++) {
		struct program *p = open_program(cli, cli->arguments.at[i]);

		if (p && cli_flag(cli, "asm"))
			show_source(cli, p);
		else if (p && cli_flag(cli, "layers") && !cli_flag(cli, "html"))
			show_layers(&dump, p);
		else if (p)
			show(&dump, p);
		else if (cli_flag(cli, "html"))
			page_add_unread(&dump.page, cli->arguments.at[i]);
		program_free(p);
		cli_report(cli);
	}
	if (cli_flag(cli, "html"))
		finish_page(&dump);
	if (dump.report_failed)
		cli_abandon_output(cli);
	return dump.found_errors ? EXIT_FINDINGS : EXIT_FINE;
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
