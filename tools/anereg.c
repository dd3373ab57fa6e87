/* anereg: questions to the register database, alone or held against programs. */
#include "base/text.h"
#include "cli/cli.h"
#include "program/stream.h"
#include "regdb/soc.h"
#include "report/database.h"
#include "report/survey.h"

static const struct command_spec spec = {
	.name = "anereg",
	.usage =
		(const char *const[]){
			"lookup [--gen GEN] NAME|GLOB|ADDRESS [VALUE]",
			"values GLOB FILE...",
			"coverage FILE...",
			"diff GEN1 GEN2",
			"header [GEN]",
			"list",
			"check",
			NULL,
		},
	.description =
		"Answers questions about the Neural Engine's registers.\n"
		"\n"
		"  lookup    What a register or field is, who says so, and what a value means\n"
		"  values    The values that fields take in these programs, with examples\n"
		"  coverage  The set bits that nobody has named, and an overlay to name them in\n"
		"  diff      What changed from one generation to another\n"
		"  header    A C header for driver writers\n"
		"  list      The generations, chips and sources\n"
		"  check     Validates the database and any overlays\n",
	.options =
		(const struct option_spec[]){
			{ "gen", 0, "GEN",
			  "The generation (or chip) to look in, or to decode files as" },
			OPTION_FIRST_SIZE,
			{ 0 },
		},
	.examples =
		(const char *const[]){
			"anereg lookup --gen h13 0x8800 0x80004",
			"Decode a word by its address",
			"anereg lookup Common.Win",
			"One field, in every generation",
			"anereg values 'NE.MACCfg.*' *.hwx",
			"How the compiler uses a register",
			"anereg coverage *.hwx -o mine.yaml",
			"Start an overlay for the unnamed bits",
			"anereg header h16 -o ane_h16.h",
			"Macros in the kernel's GENMASK style",
			NULL,
		},
	.exit_status = "0 if all is well, 1 if diff finds changes, 2 for trouble.",
};

static int load_all(struct cli *cli)
{
	int status = 0;

	for (size_t i = 0; i < cli->db->ngenerations; i++)
		if (cli->db->generations[i]->framing)
			status |= regdb_load(cli->db, cli->db->generations[i]);
	if (regdb_read_socs(cli->db) < 0)
		return -1;
	for (size_t i = 0; i < cli->db->nsocs; i++)
		status |= soc_load(cli->db, cli->db->socs[i]);
	return status;
}

static struct generation *named_generation(struct cli *cli, const char *name)
{
	return regdb_generation(cli->db, span_of_string(name), LOC_NONE);
}

static enum exit_status lookup(struct cli *cli, struct names args)
{
	struct lookup query = { cli->read.gen, args.at[0], args.n > 1 ? args.at[1] : NULL,
				cli->json };
	struct out *o;

	if (load_all(cli) == 0 && (o = cli_output(cli)) &&
	    lookup_write(o, cli->db, &query, &cli->diag) < 0)
		cli_abandon_output(cli);
	return EXIT_FINE;
}

static enum exit_status run_survey(struct cli *cli, struct names globs, struct names files)
{
	struct survey survey = { .arena.diag = &cli->diag, .globs = globs };
	struct out *o;

	for (size_t i = 0; i < files.n; i++) {
		struct program *p = cli_open_program(cli, files.at[i]);

		if (p)
			survey_add(&survey, p);
		program_free(p);
		cli_report(cli);
		cli_progress(cli, "files", i + 1, files.n);
	}
	if (survey.nfiles && (!globs.n || survey_check_globs(&survey) == 0) &&
	    (o = cli_output(cli)))
		(globs.n ? values_write : coverage_write)(o, &survey, cli->json);
	arena_release(&survey.arena);
	return EXIT_FINE;
}

static enum exit_status values(struct cli *cli, struct names args)
{
	return run_survey(cli, (struct names){ args.at, 1 },
			  (struct names){ args.at + 1, args.n - 1 });
}

static enum exit_status coverage(struct cli *cli, struct names args)
{
	return run_survey(cli, (struct names){ 0 }, args);
}

static enum exit_status diff(struct cli *cli, struct names args)
{
	const struct generation *old = named_generation(cli, args.at[0]);
	const struct generation *new = named_generation(cli, args.at[1]);
	struct out *o = old && new ? cli_output(cli) : NULL;

	return o && changes_write(o, old, new, cli->json) ? EXIT_FINDINGS : EXIT_FINE;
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

static enum exit_status list(struct cli *cli, struct names args)
{
	struct out *o = cli_output(cli);

	(void)args;
	if (o)
		catalogue_write(o, cli->db, cli->json);
	return EXIT_FINE;
}

static enum exit_status check(struct cli *cli, struct names args)
{
	struct links links;
	struct out *o;

	(void)args;
	if (load_all(cli) < 0)
		return EXIT_TROUBLE;
	for (size_t i = 0; i < cli->db->ngenerations; i++)
		if (cli->db->generations[i]->framing)
			links_bind(&links, cli->db->generations[i], &cli->diag);
	if (!cli->diag.nerrors && (o = cli_output(cli)))
		census_write(o, cli->db, cli->json);
	return EXIT_FINE;
}

static enum exit_status run(struct cli *cli)
{
	static const struct verb {
		const char *name;
		enum exit_status (*run)(struct cli *cli, struct names args);
		size_t min_args, max_args;
		const char *takes;
	} verbs[] = {
		{ "lookup", lookup, 1, 2, "a name, a glob or an address, and perhaps a value" },
		{ "values", values, 2, SIZE_MAX, "a glob and then files" },
		{ "coverage", coverage, 1, SIZE_MAX, "files" },
		{ "diff", diff, 2, 2, "two generations" },
		{ "header", header, 0, 1, "one generation" },
		{ "list", list, 0, 0, "no argument" },
		{ "check", check, 0, 0, "no argument (give overlays with --regdb)" },
	};
	struct nearest nearest;
	struct names args;

	if (!cli->arguments.n)
		return cli_usage_error(cli, "say what to do, such as lookup");
	args = (struct names){ cli->arguments.at + 1, cli->arguments.n - 1 };
	nearest = (struct nearest){ .wanted = span_of_string(cli->arguments.at[0]) };
	for (const struct verb *verb = verbs; verb < verbs + ARRAY_LEN(verbs); verb++) {
		nearest_offer(&nearest, verb->name);
		if (strcmp(verb->name, cli->arguments.at[0]) != 0)
			continue;
		if (args.n < verb->min_args || args.n > verb->max_args)
			return cli_usage_error(cli, "%s takes %s", verb->name, verb->takes);
		return verb->run(cli, args);
	}
	if (nearest.name)
		return cli_usage_error(cli, "unknown verb '%s' (did you mean %s?)",
				       cli->arguments.at[0], nearest.name);
	return cli_usage_error(cli, "unknown verb '%s'", cli->arguments.at[0]);
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
