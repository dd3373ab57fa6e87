/* The state of the shell, and what its commands share. */
#ifndef ANE_SHELL_SHELL_H
#define ANE_SHELL_SHELL_H

#include "ane-shell/call.h"
#include "ane-shell/signals.h"
#include "base/json.h"
#include "cli/cli.h"
#include "device/condition.h"
#include "device/snapshot.h"

enum {
	MAX_UNDONE = 1000,
};

struct shell {
	struct cli *cli;
	struct diag *diag;
	struct device *dev;

	/* `reload` and `note` replace the database. The shell closes those in `reloaded`. */
	struct regdb *db, **reloaded;
	size_t nreloaded;
	struct names overlays;
	const char *notes; /* the file that `note` adds to */

	/*
	 * A command prints to `out`; or if there is `json`, it adds keys to the object that stands
	 * for it there, and closes what it opens even when it fails.
	 */
	struct out *out;
	struct json *json;

	/* Each may be NULL, and may borrow an earlier database. */
	struct runnable *loaded;
	struct runnable *submitted; /* what the engine was last given */
	struct runnable *finished;  /* the last `run`, with its memory */
	struct names inputs;	    /* those given to `load` */
	struct arena inputs_arena;

	/* What `loaded` and `inputs` were before each `set`, oldest first. */
	struct earlier_program {
		struct runnable *loaded;
		struct names inputs;
	} earlier[MAX_UNDONE];
	size_t nearlier;
	bool written_since_set;

	struct expression_scope scope;

	struct snapshot snapshot; /* the last one taken; with no `soc` before that */

	struct loc at;		  /* of the command in hand */
	unsigned depth, nsourced; /* of scripts within scripts */
	bool quit;
};

/* In the order of `help`, up to a NULL. */
extern const struct shell_command *const shell_commands[];

extern const struct shell_command info_command, power_command, read_command, write_command,
	dump_command, watch_command, snapshot_command, diff_command, scan_command, load_command,
	show_command, show_live_command, set_command, undo_command, const_command, print_command,
	run_command, save_command, sweep_command, note_command, reload_command, source_command,
	help_command, quit_command, exit_command;

/* script.c. These stop at the first error. Lines that were typed have no `name`. */
int shell_run_text(struct shell *sh, const char *name, struct span text);
int shell_run_file(struct shell *sh, const char *path, struct loc at);
int shell_run_stdin(struct shell *sh);

/* An error if shell_interrupted(). */
int shell_check_interrupt(struct shell *sh);

/* Shows the output and the messages so far, which is done after each command anyway. */
void shell_flush(struct shell *sh);

/* prompt.c: reads commands from the terminal until the user leaves. */
int shell_run_prompt(struct shell *sh);

/* help.c */
void shell_help(struct shell *sh, const struct shell_command *c);

/* serve.c */
enum exit_status shell_serve(struct cli *cli, const char *link);

#endif
