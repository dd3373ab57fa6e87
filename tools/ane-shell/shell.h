/* The state of the shell, and what its commands share. */
#ifndef ANE_SHELL_SHELL_H
#define ANE_SHELL_SHELL_H

#include "ane-shell/call.h"
#include "base/json.h"
#include "cli/cli.h"
#include "device/device.h"

struct shell {
	struct cli *cli;
	struct diag *diag;
	struct regdb *db; /* `reload` and `note` replace it */
	struct device *dev;

	/*
	 * A command prints to `out`; or if there is `json`, it adds keys to the object that stands
	 * for it there, and closes what it opens even when it fails.
	 */
	struct out *out;
	struct json *json;

	struct experiment *experiment; /* NULL until a program is loaded */

	unsigned depth; /* of scripts within scripts */
	bool quit;
};

/* In the order of `help`, up to a NULL. */
extern const struct shell_command *const shell_commands[];

/* script.c. `at` has the file, the line's number, and the line as its quote. */
int shell_run_line(struct shell *sh, struct loc at);
int shell_run_text(struct shell *sh, const char *name, struct span text);

/* Shows the output and the messages so far, which is done after each command anyway. */
void shell_flush(struct shell *sh);

/* signals.c. True after Ctrl-C, and after a signal that ends the shell. */
bool shell_interrupted(void);

#endif
