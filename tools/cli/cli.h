/* What every command shares: its options and help, the database, the output, and how it ends. */
#ifndef ANE_CLI_H
#define ANE_CLI_H

#include "cli/options.h"
#include "edit/folder.h"

enum exit_status {
	EXIT_FINE = 0,
	EXIT_FINDINGS = 1,
	EXIT_TROUBLE = 2,
};

/* Options for reading programs, which cli_open_program() honours. */
#define OPTION_GEN                                                                             \
	{                                                                                      \
		"gen", 0, "GEN", "Decode as this generation (or chip) instead of detecting it" \
	}
#define OPTION_FIRST_SIZE                                                                 \
	{                                                                                 \
		"first-size", 0, "BYTES", "Size of a bare stream's first task, up to H13" \
	}

struct cli;

/* Help is made from this, so it cannot drift from what is parsed. Each list ends with NULL. */
struct command_spec {
	const char *name;
	const char *summary; /* for the index of manual pages */
	const char *const *usage;
	const char *description;
	const struct option_spec *options;
	const char *repeatable; /* those that take several values, as in "field task"; or NULL */
	const char *const *examples; /* a command line, then what it does, and so on */
	const char *exit_status;
	const char *const *choices; /* for completion: an option, its values, and so on; or NULL */

	/* Whether the output of this command line is an overlay. It may be NULL. */
	bool (*writes_overlay)(const struct cli *cli);
};

struct cli {
	const struct command_spec *spec;
	struct diag diag;
	struct file_uses files;
	struct arena arena;
	struct option_uses options;
	struct names arguments;

	struct regdb *db;
	struct names overlays; /* that it was opened with */
	struct read_options read;
	bool json;
	struct new_file output;
	bool output_open;

	/* The overlay that -o names, if it exists: it is loaded, and the output is added to it. */
	const char *extended;
	struct out addition;

	double progress_due;
	bool progress_shown;
};

/*
 * Parses the command line and opens the database, then calls `run`, and finishes the output. The
 * result is the exit status: that of `run`, unless any error was reported.
 */
int cli_main(const struct command_spec *spec, int argc, char **argv,
	     enum exit_status (*run)(struct cli *cli));

/* The first step of that, which fills in `options` and `arguments`. */
int cli_parse(struct cli *cli, int argc, char **argv);

/* The command's own options and the common ones, as option_at() counts them. */
const struct option_spec *cli_option_at(const struct command_spec *spec, size_t index);

bool cli_flag(const struct cli *cli, const char *option);
const char *cli_value(const struct cli *cli, const char *option); /* NULL if not given */
struct names cli_values(struct cli *cli, const char *option);

/* Reports a mistake on the command line. */
PRINTF_LIKE(2, 3) enum exit_status cli_usage_error(struct cli *cli, const char *fmt, ...);

/* Opens what the common -o names, or else standard output, on first use. NULL after an error. */
struct out *cli_output(struct cli *cli);

/* Leaves what -o names as it was. */
void cli_abandon_output(struct cli *cli);

struct program *cli_open_program(struct cli *cli, const char *path);

/* Gives `paths` the programs of each folder among them; see edit/folder.h. */
int cli_expand_folders(struct cli *cli, struct names *paths, enum folder_order order);

/* An error if the generation of `p` is only assumed, since an overlay would state it as a fact. */
int cli_require_generation(const struct program *p, struct diag *d);

/* Prints the messages so far, after the output so far. */
void cli_report(struct cli *cli);

/* Shows how far the work is, once it has taken a second, and only on a terminal. */
void cli_progress(struct cli *cli, const char *things, size_t done, size_t total);

/* locate.c: the shipped database, found from where the executable is. */
const char *locate_regdb(const char *argv0, struct arena *a);

#endif
