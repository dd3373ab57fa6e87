/* anereg: questions to the register database, alone or held against programs. */
#include "base/number.h"
#include "cli/verbs.h"
#include "program/stream.h"
#include "regdb/alias.h"
#include "regdb/amend/amend.h"
#include "regdb/firmware.h"
#include "regdb/other_names.h"
#include "report/database/database.h"
#include "report/reference/reference.h"
#include "report/trace/trace.h"
#include "report/usage/usage.h"

#define LOOKUP_TAKES "a name, a glob or an address, and perhaps a value"

static bool is_coverage(const struct cli *cli)
{
	return cli->arguments.n && strcmp(cli->arguments.at[0], "coverage") == 0;
}

static const struct command_spec spec = {
	.name = "anereg",
	.summary = "look up the registers of the Apple Neural Engine",
	.usage =
		(const char *const[]){
			"lookup [--gen GEN | --soc SOC] NAME|GLOB|ADDRESS [VALUE]",
			"lookup [--gen GEN] --offset N [VALUE]",
			"values GLOB FILE...",
			"coverage FILE...",
			"diff GEN1 GEN2",
			"trace [--soc SOC] [--vmallocinfo FILE] LOG [OTHER]",
			"header [GEN]",
			"doc DIR",
			"list",
			"check",
			"merge [--into DIR] OVERLAY...",
			NULL,
		},
	.description =
		"Answers questions about the Neural Engine's registers.\n"
		"\n"
		"  lookup    What a register or field is, who says so, and what a value means\n"
		"  values    The values that fields take in these programs, with examples\n"
		"  coverage  The set bits that nobody has named, and an overlay to name them in\n"
		"  diff      What changed from one generation to another\n"
		"  trace     A trace of m1n1, of Linux or of --log by name, or how two differ\n"
		"  header    A C header for driver writers\n"
		"  doc       The register reference, as Markdown pages in a folder\n"
		"  list      The generations, chips, SoCs and sources\n"
		"  check     Validates the database and any overlays\n"
		"  merge     Writes overlays into the database's own files, to make a patch of\n",
	.options =
		(const struct option_spec[]){
			{ "gen", 0, "GEN",
			  "The generation (or chip) to look in, or to decode files as" },
			{ "soc", 0, "SOC",
			  "The SoC whose memory-mapped registers are meant, such as t8103" },
			{ "offset", 0, "N",
			  "Look up the byte at this offset in an ordinary H13 task" },
			{ "vmallocinfo", 0, "FILE",
			  "A copy of /proc/vmallocinfo, from the boot that a Linux trace is of" },
			{ "into", 0, "DIR",
			  "merge: the regdb folder to change, if not that of this checkout" },
			OPTION_FIRST_SIZE,
			{ 0 },
		},
	.examples =
		(const char *const[]){
			"anereg lookup --gen h13 0x8800 0x80004",
			"Decode a word by its address",
			"anereg lookup Common.Win",
			"One field, in every generation",
			"anereg lookup regPeOp",
			"By the name that tinygrad, allbilly, freedomtan or vane gives it",
			"anereg lookup 0x26bc24008 0x405",
			"A memory-mapped register, by its physical address",
			"anereg trace macos.log driver.log",
			"The writes that a driver lacks, adds or changes",
			"anereg values 'NE.MACCfg.*' *.hwx",
			"How the compiler uses a register",
			"anereg coverage models/ -o mine.yaml",
			"Start an overlay for the unnamed bits, or add to one",
			"anereg merge mine.yaml",
			"Turn your findings into a change of regdb/",
			"anereg header h16 -o ane_h16.h",
			"Macros in the kernel's GENMASK style",
			NULL,
		},
	.writes_overlay = is_coverage,
	.exit_status = "0 if all is well, 1 if diff or trace finds differences, 2 for trouble.",
};

static struct generation *named_generation(struct cli *cli, const char *name)
{
	return regdb_generation(cli->db, span_of_string(name), LOC_NONE);
}

/* NULL if none was named. */
static int named_soc(struct cli *cli, const struct soc **soc)
{
	const char *name = cli_value(cli, "soc");

	*soc = name ? regdb_soc(cli->db, span_of_string(name), LOC_NONE) : NULL;
	return name && !*soc ? -1 : 0;
}

static enum exit_status lookup(struct cli *cli, struct names args)
{
	const char *given = cli_value(cli, "offset");
	uint64_t offset;
	struct lookup query = {
		.gen = cli->read.gen,
		.name = args.n && !given ? args.at[0] : NULL,
		.value = args.n > (given ? 0 : 1) ? args.at[args.n - 1] : NULL,
		.json = cli->json,
		.offset = given ? &offset : NULL,
	};
	struct out *o;

	if (given && !parse_uint(span_of_string(given), &offset))
		return cli_usage_error(cli, "--offset takes a number of bytes, not '%s'", given);
	if (given && args.n > 1)
		return cli_usage_error(cli, "--offset takes the place of the name");
	if (!given && !args.n)
		return cli_usage_error(cli, "lookup takes " LOOKUP_TAKES);
	if ((query.gen || given) && cli_value(cli, "soc"))
		return cli_usage_error(cli, "--%s looks in tasks and --soc in memory; give one",
				       given ? "offset" : "gen");
	if (named_soc(cli, &query.soc) == 0 && regdb_load_all(cli->db) == 0 &&
	    (o = cli_output(cli)) && lookup_write(o, cli->db, &query, &cli->diag) < 0)
		cli_abandon_output(cli);
	return EXIT_FINE;
}

static enum exit_status count_usage(struct cli *cli, struct names globs, struct names files)
{
	struct field_usage usage = { .arena.diag = &cli->diag, .globs = globs };
	struct out *o;

	cli_expand_folders(cli, &files, ORDER_OF_NAMES);
	for (size_t i = 0; i < files.n; i++) {
		struct program *p = cli_open_program(cli, files.at[i]);

		if (p)
			usage_add(&usage, p);
		program_free(p);
		if (cli->diag.first)
			cli_report(cli);
		cli_progress(cli, "files", i + 1, files.n);
	}
	if (usage.nfiles && (!globs.n || usage_check_globs(&usage) == 0) && (o = cli_output(cli)))
		(globs.n ? values_write : coverage_write)(o, &usage, cli->json);
	arena_release(&usage.arena);
	return EXIT_FINE;
}

static enum exit_status values(struct cli *cli, struct names args)
{
	return count_usage(cli, (struct names){ args.at, 1 },
			   (struct names){ args.at + 1, args.n - 1 });
}

static enum exit_status coverage(struct cli *cli, struct names args)
{
	return count_usage(cli, (struct names){ 0 }, args);
}

static enum exit_status diff(struct cli *cli, struct names args)
{
	const struct generation *old = named_generation(cli, args.at[0]);
	const struct generation *new = named_generation(cli, args.at[1]);
	struct out *o = old && new ? cli_output(cli) : NULL;

	return o && changes_write(o, old, new, cli->json) ? EXIT_FINDINGS : EXIT_FINE;
}

static enum exit_status decode_trace(struct cli *cli, const struct trace *t)
{
	struct submissions jobs;
	struct out *o;

	if (submissions_find(&jobs, t, &cli->arena) == 0 && (o = cli_output(cli)))
		(cli->json ? trace_write_json : trace_write)(o, t, &jobs);
	return EXIT_FINE;
}

static enum exit_status compare_traces(struct cli *cli, const struct trace t[static 2])
{
	struct trace_comparison c;
	struct out *o;

	if (traces_compare(&c, &t[0], &t[1], &cli->arena) < 0 || !(o = cli_output(cli)))
		return EXIT_TROUBLE;
	(cli->json ? comparison_write_json : comparison_write)(o, &t[0], &t[1], &c);
	return c.nmissing || c.nextra || c.nchanged ? EXIT_FINDINGS : EXIT_FINE;
}

static enum exit_status trace(struct cli *cli, struct names args)
{
	enum exit_status status = EXIT_TROUBLE;
	const char *map_path = cli_value(cli, "vmallocinfo");
	struct file files[2] = { 0 }, map = { 0 };
	struct trace_options options = { .vmallocinfo = map_path ? &map : NULL };
	struct trace traces[2];
	size_t n = 0;

	if (named_soc(cli, &options.soc) < 0 ||
	    (map_path && file_open(&map, map_path, LOC_NONE, &cli->diag) < 0))
		return EXIT_TROUBLE;
	while (n < args.n && file_open(&files[n], args.at[n], LOC_NONE, &cli->diag) == 0 &&
	       trace_read(&traces[n], files[n].name, files[n].bytes, cli->db, &options,
			  &cli->arena) == 0)
		n++;
	if (n == args.n)
		status = n == 1 ? decode_trace(cli, traces) : compare_traces(cli, traces);
	file_close(&files[0]);
	file_close(&files[1]);
	file_close(&map);
	return status;
}

static enum exit_status header(struct cli *cli, struct names args)
{
	struct generation *gen = cli->read.gen ? cli->read.gen : cli->db->default_generation;
	struct out text = { 0 }, *o;

	if (!gen && !args.n)
		return cli_usage_error(cli, "name a generation");
	gen = named_generation(cli, args.n ? args.at[0] : gen->name);
	if (!gen || !(o = cli_output(cli)))
		return EXIT_TROUBLE;
	c_header_write(cli->json ? &text : o, cli->db, gen);
	if (cli->json)
		json_write_text(o, "header", &text);
	out_release(&text);
	return EXIT_FINE;
}

static enum exit_status doc(struct cli *cli, struct names args)
{
	struct names pages = { 0 };
	struct json j;
	struct out *o;

	if (regdb_load_all(cli->db) < 0 || !(o = cli_output(cli)) ||
	    reference_write(cli->db, args.at[0], &pages, &cli->arena) < 0)
		return EXIT_TROUBLE;
	if (cli->json) {
		j = json_begin(o);
		json_strings(&j, "pages", pages.at, pages.n);
		json_end(&j);
	} else {
		out_printf(o, "%zu pages; start at ", pages.n);
		out_text(o, pages.at[0]);
		out_char(o, '\n');
	}
	return EXIT_FINE;
}

static enum exit_status list(struct cli *cli, struct names args)
{
	struct out *o;

	(void)args;
	if (regdb_read_socs(cli->db) == 0 && (o = cli_output(cli)))
		catalogue_write(o, cli->db, cli->json);
	return EXIT_FINE;
}

static enum exit_status check(struct cli *cli, struct names args)
{
	struct links links;
	struct out *o;

	(void)args;
	if (regdb_load_all(cli->db) < 0 || !regdb_firmware(cli->db))
		return EXIT_TROUBLE;
	for (size_t i = 0; i < cli->db->ngenerations; i++)
		if (cli->db->generations[i]->framing)
			links_find(&links, cli->db->generations[i], &cli->diag);
	aliases_check(cli->db, &cli->arena);
	other_names_read(&(struct other_names){ 0 }, cli->db, &cli->arena);
	if (!cli->diag.nerrors && (o = cli_output(cli)))
		confidence_write(o, cli->db, cli->json);
	return EXIT_FINE;
}

/* An installed database is the package's, and a change to it would make no patch. */
static const char *folder_to_amend(struct cli *cli)
{
	const char *beside = arena_printf(&cli->arena, "%s/../Makefile", cli->db->folder);

	if (cli_flag(cli, "into") || !beside || path_exists(beside))
		return cli_flag(cli, "into") ? cli_value(cli, "into") : cli->db->folder;
	cli_usage_error(cli, "%s is in no checkout; name the regdb folder of one with --into",
			cli->db->folder);
	return NULL;
}

static enum exit_status merge(struct cli *cli, struct names args)
{
	const char *folder = folder_to_amend(cli);
	struct names changed = { 0 };
	struct json j;
	struct out *o;

	if (!folder || !(o = cli_output(cli)) ||
	    regdb_amend(folder, args, &changed, &cli->arena) < 0)
		return EXIT_TROUBLE;
	if (cli->json) {
		j = json_begin(o);
		json_strings(&j, "changed", changed.at, changed.n);
		json_end(&j);
	} else if (changed.n) {
		out_str(o, "changed ");
		out_joined(o, changed.at, changed.n, "\nchanged ");
		out_str(o,
			"\n'make reference' remakes the register pages. 'git diff' shows the patch, and "
			"new files too after 'git add -N'.\n");
	} else {
		out_str(o, "the database says all that already\n");
	}
	return EXIT_FINE;
}

static const struct verb verbs[] = {
	{ "lookup", lookup, 0, 2, LOOKUP_TAKES, "gen soc offset" },
	{ "values", values, 2, SIZE_MAX, "a glob and then files", "gen first-size" },
	{ "coverage", coverage, 1, SIZE_MAX, "files", "gen first-size" },
	{ "diff", diff, 2, 2, "two generations", "" },
	{ "trace", trace, 1, 2, "one log, or two to compare", "soc vmallocinfo" },
	{ "header", header, 0, 1, "one generation", "gen" },
	{ "doc", doc, 1, 1, "a folder", "" },
	{ "list", list, 0, 0, "no argument", "" },
	{ "check", check, 0, 0, "no argument (give overlays with --regdb)", "" },
	{ "merge", merge, 1, SIZE_MAX, "overlays", "into" },
};

static enum exit_status run(struct cli *cli)
{
	return verbs_run(cli, verbs, ARRAY_LEN(verbs));
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
