/* What the commands that load, edit and run a program share. */
#ifndef ANE_SHELL_PROGRAM_H
#define ANE_SHELL_PROGRAM_H

#include "ane-shell/shell.h"
#include "experiment/runnable.h"
#include "run/timing.h"

/* Reads any program. It honours --gen and --first-size. NULL after an error. */
struct runnable *shell_read_program(struct shell *sh, const struct shell_call *call,
				    const struct command_word *path, const char *procedure);

/* A copy of the loaded program, as the database in use reads it; an error if there is none. */
struct runnable *shell_copy_program(struct shell *sh, const struct shell_call *call);

/* Frees the loaded program, its earlier forms, its inputs and its last run. */
void shell_forget_program(struct shell *sh);

/* The arguments from `first` on, and then the values of an option. None may name the file "-". */
int call_assignments(const struct shell_call *call, size_t first, const char *option,
		     struct names *all);

/* The same for --input, with any expressions worked out. */
int call_inputs(const struct shell_call *call, size_t first, struct names *inputs);
int call_repeat(const struct shell_call *call, uint64_t *repeat);

#define OPTION_INPUT                                                           \
	{                                                                      \
		"input", 'i', "PORT=INPUT", "What a buffer holds at the start" \
	}
#define OPTION_REPEAT                                                        \
	{                                                                    \
		"repeat", 0, "N", "Run N times, and report time and traffic" \
	}

#endif
