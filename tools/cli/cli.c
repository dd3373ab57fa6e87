#include "cli/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/describe.h"
#include "regdb/overlay.h"

#define CLEAR_LINE "\r\033[K"
#define FIRST_PROGRESS_SECONDS 1.0
#define PROGRESS_SECONDS 0.1

static const struct option_spec common_options[] = {
	{ "output", 'o', "FILE", "Write to FILE, whole or not at all; - is standard output" },
	{ "json", 0, NULL, "Print JSON, and nothing else" },
	{ "regdb", 0, "PATH",
	  "Lay this YAML file or folder over the database; repeatable, and applied after those in ANE_REGDB" },
	{ "color", 0, "WHEN", "auto (on a terminal, unless NO_COLOR is set), always or never" },
	{ "help", 'h', NULL,
	  "Show this help; with =man, =bash or =zsh, as a manual page or for completion" },
	{ "version", 0, NULL, "Show the version" },
	{ 0 },
};

static struct option_set options_of(const struct command_spec *spec)
{
	return (struct option_set){ spec->name, false, spec->options, common_options,
				    spec->repeatable };
}

const struct option_spec *cli_option_at(const struct command_spec *spec, size_t index)
{
	struct option_set set = options_of(spec);

	return option_at(&set, index);
}

static struct names texts_of(struct words words, struct arena *a)
{
	struct names texts = { words.n ? arena_alloc(a, words.n, sizeof(*texts.at)) : NULL, 0 };

	for (; texts.at && texts.n < words.n; texts.n++)
		texts.at[texts.n] = words.at[texts.n].text;
	return texts;
}

int cli_parse(struct cli *cli, int argc, char **argv)
{
	struct option_set set = options_of(cli->spec);
	struct words words = { 0 }, arguments = { 0 };

	for (int i = 1; i < argc; i++)
		if (words_add(&words, (struct command_word){ .text = argv[i] }, &cli->arena) < 0)
			return -1;
	if (options_parse(&set, words, &cli->options, &arguments, &cli->arena) < 0)
		return -1;
	cli->arguments = texts_of(arguments, &cli->arena);
	return cli->arguments.n == arguments.n ? 0 : -1;
}

const char *cli_value(const struct cli *cli, const char *option)
{
	const struct command_word *word = option_value(cli->options, option);

	return word ? word->text : NULL;
}

bool cli_flag(const struct cli *cli, const char *option)
{
	return cli_value(cli, option) != NULL;
}

struct names cli_values(struct cli *cli, const char *option)
{
	return texts_of(option_values(cli->options, option, &cli->arena), &cli->arena);
}

static bool wants_colour(const struct cli *cli, FILE *stream)
{
	const char *when = cli_value(cli, "color"), *no_colour = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	if (when && strcmp(when, "auto") != 0)
		return strcmp(when, "always") == 0;
	return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

enum exit_status cli_usage_error(struct cli *cli, const char *fmt, ...)
{
	struct out text = { 0 };
	va_list args;

	va_start(args, fmt);
	out_vprintf(&text, fmt, args);
	va_end(args);
	diag_error(&cli->diag, LOC_NONE, "%s; see '%s --help'", out_string(&text), cli->spec->name);
	out_release(&text);
	return EXIT_TROUBLE;
}

static void clear_progress(struct cli *cli)
{
	if (cli->progress_shown)
		(void)fputs(CLEAR_LINE, stderr);
	cli->progress_shown = false;
}

struct out *cli_output(struct cli *cli)
{
	const char *path =
		options_include(cli->spec->options, "output") ? NULL : cli_value(cli, "output");

	if (cli->output_open)
		return &cli->output.out;
	if (cli->extended)
		return &cli->addition;
	clear_progress(cli);
	if (new_file_open(&cli->output, path ? path : "-", &cli->diag) < 0)
		return NULL;
	cli->output_open = true;
	cli->output.out.colour = !cli->json && wants_colour(cli, cli->output.out.stream);
	return &cli->output.out;
}

void cli_abandon_output(struct cli *cli)
{
	if (cli->output_open)
		new_file_abandon(&cli->output);
	cli->output_open = false;
}

/* The file that -o names, if what goes there is an overlay; or else NULL. */
static const char *output_overlay(const struct cli *cli)
{
	const char *path = cli_value(cli, "output");

	if (!path || strcmp(path, "-") == 0 || cli->json || !cli->spec->writes_overlay)
		return NULL;
	return cli->spec->writes_overlay(cli) ? path : NULL;
}

int cli_require_generation(const struct program *p, struct diag *d)
{
	if (!p->gen_assumed)
		return 0;
	return diag_error(
		d, loc_file(p->name),
		"an overlay is for one generation, but %s is only assumed and this could be %s; say which with --gen",
		p->gen->name, p->rivals.names);
}

struct program *cli_open_program(struct cli *cli, const char *path)
{
	struct program *p = program_open(cli->db, path, &cli->read, &cli->diag);

	if (!p || !output_overlay(cli) || cli_require_generation(p, &cli->diag) == 0)
		return p;
	program_free(p);
	return NULL;
}

int cli_expand_folders(struct cli *cli, struct names *paths, enum folder_order order)
{
	return folders_expand(paths, order, cli->db, &cli->read, &cli->arena);
}

void cli_report(struct cli *cli)
{
	struct out err = { .stream = stderr };

	clear_progress(cli);
	if (!cli->diag.first && !cli->diag.no_memory)
		return;
	if (cli->output_open)
		out_flush(&cli->output.out);
	err.colour = isatty(STDERR_FILENO) && wants_colour(cli, stderr);
	diag_flush(&cli->diag, &err, cli->spec->name);
	out_flush(&err);
	out_release(&err);
}

void cli_progress(struct cli *cli, const char *things, size_t done, size_t total)
{
	double now = clock_seconds();

	if (now < cli->progress_due)
		return;
	cli->progress_due = now + PROGRESS_SECONDS;
	if (!isatty(STDERR_FILENO) || (cli->output_open && isatty(fileno(cli->output.out.stream))))
		return;
	(void)fprintf(stderr, CLEAR_LINE "%s: %zu of %zu %s", cli->spec->name, done, total, things);
	cli->progress_shown = true;
}

static int list_overlays(struct cli *cli, struct names *overlays)
{
	const char *variable = getenv("ANE_REGDB");
	struct span paths = span_of_string(variable ? variable : ""), path;
	struct names given = cli_values(cli, "regdb");

	for (size_t i = 0; paths.len || i < given.n;) {
		const char **entry;

		if (paths.len)
			span_cut(&paths, ':', &path);
		else
			path = span_of_string(given.at[i++]);
		if (!path.len)
			continue;
		entry = ARENA_PUSH(&cli->arena, overlays->at, overlays->n);
		if (!entry || !(*entry = arena_string(&cli->arena, path)))
			return -1;
	}
	return 0;
}

/* So that the command knows the user's names, and offers none for bits that have one. */
static int load_output_overlay(struct cli *cli)
{
	const char *path = output_overlay(cli);

	if (!path || protected_kind_of(path) != PROTECTED_OVERLAY)
		return 0;
	cli->extended = overlays_add(&cli->overlays, path, &cli->arena);
	return cli->extended ? 0 : -1;
}

static void add_to_overlay(struct cli *cli)
{
	struct span text = arena_take(&cli->arena, &cli->addition);

	cli_report(cli);
	if (cli->diag.nerrors)
		diag_remark(&cli->diag, LOC_NONE, "%s stays as it was", cli->extended);
	else
		regdb_close(overlay_append(cli->db->folder, cli->overlays, cli->extended, text,
					   &cli->arena));
}

static int open_database(struct cli *cli, const char *argv0)
{
	const char *folder = locate_regdb(argv0, &cli->arena);

	if (!folder || list_overlays(cli, &cli->overlays) < 0 || load_output_overlay(cli) < 0)
		return -1;
	cli->db = regdb_open(folder, cli->overlays.at, cli->overlays.n, &cli->diag);
	return cli->db ? 0 : -1;
}

static int apply_read_options(struct cli *cli)
{
	const char *gen = cli_value(cli, "gen"), *first_size = cli_value(cli, "first-size");
	uint64_t size;

	if (gen && !(cli->read.gen = regdb_generation(cli->db, span_of_string(gen), LOC_NONE)))
		return -1;
	if (!first_size)
		return 0;
	if (!parse_uint(span_of_string(first_size), &size) || !size || size % 4 ||
	    size > 4 * (uint64_t)MAX_TASK_WORDS) {
		cli_usage_error(cli, "--first-size takes bytes, a multiple of 4 up to %d, not '%s'",
				4 * MAX_TASK_WORDS, first_size);
		return -1;
	}
	cli->read.first_size = (uint32_t)size;
	return 0;
}

static enum exit_status describe(struct cli *cli, const char *argv0)
{
	const char *form = cli_value(cli, "help");
	bool bash = form && strcmp(form, "bash") == 0, zsh = form && strcmp(form, "zsh") == 0;
	struct out *o = &cli->output.out;

	if (form && *form && !bash && !zsh && strcmp(form, "man") != 0)
		return cli_usage_error(cli, "--help takes man, bash or zsh, not '%s'", form);
	if ((bash || zsh) && open_database(cli, argv0) < 0)
		return EXIT_TROUBLE;
	/* Never to what -o names, which would be lost for a look at the help. */
	cli->output_open = new_file_open(&cli->output, "-", &cli->diag) == 0;
	if (!form)
		out_printf(o, "%s (anekit) %s\n", cli->spec->name, ANEKIT_VERSION);
	else if (bash || zsh)
		(bash ? completion_write_bash : completion_write_zsh)(o, cli->spec, cli->db);
	else
		(*form ? manual_write : help_write)(o, cli->spec);
	return EXIT_FINE;
}

static enum exit_status start(struct cli *cli, int argc, char **argv,
			      enum exit_status (*run)(struct cli *cli))
{
	const char *argv0 = argc ? argv[0] : cli->spec->name;

	if (cli_parse(cli, argc, argv) < 0)
		return EXIT_TROUBLE;
	cli->json = cli_flag(cli, "json");
	if (cli_flag(cli, "help") || cli_flag(cli, "version"))
		return describe(cli, argv0);
	if (open_database(cli, argv0) < 0 || apply_read_options(cli) < 0)
		return EXIT_TROUBLE;
	return run(cli);
}

static void make_failed_writes_show(void)
{
	/* A file that took the place of a closed stream would get what is meant for the stream. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			(void)open("/", O_RDONLY);
	(void)signal(SIGXFSZ, SIG_IGN);
}

int cli_main(const struct command_spec *spec, int argc, char **argv,
	     enum exit_status (*run)(struct cli *cli))
{
	struct cli cli = { .spec = spec, .diag.files = &cli.files, .arena.diag = &cli.diag };
	enum exit_status status;

	cli.progress_due = clock_seconds() + FIRST_PROGRESS_SECONDS;
	make_failed_writes_show();
	status = start(&cli, argc, argv, run);
	if (cli.addition.len || cli.addition.error)
		add_to_overlay(&cli);
	if (cli.diag.no_memory ||
	    (cli.diag.nerrors && cli.output_open && new_file_is_empty(&cli.output)) ||
	    (status == EXIT_TROUBLE && !cli.diag.nerrors && cli.output.replaces &&
	     !cli.output.out.error))
		cli_abandon_output(&cli);
	if (cli.output_open)
		new_file_commit(&cli.output, &cli.diag);
	cli.output_open = false;
	cli_report(&cli);
	regdb_close(cli.db);
	arena_release(&cli.arena);
	file_uses_release(&cli.files);
	return (int)(cli.diag.nerrors ? EXIT_TROUBLE : status);
}
