/* For a command whose first argument says what to do. */
#ifndef ANE_CLI_VERBS_H
#define ANE_CLI_VERBS_H

#include "cli/cli.h"

struct verb {
	const char *name;
	enum exit_status (*run)(struct cli *cli, struct names args);
	size_t min_args, max_args;
	const char *takes;   /* those, in words */
	const char *options; /* the command's own that mean something to it, between spaces */
};

/* Checks the command line against the verb that it names, and runs that. */
enum exit_status verbs_run(struct cli *cli, const struct verb *verbs, size_t nverbs);

#endif
