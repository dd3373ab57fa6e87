/* A command of the shell, and one use of it: its words sorted into options and arguments. */
#ifndef ANE_SHELL_CALL_H
#define ANE_SHELL_CALL_H

#include "ane-shell/expression.h"
#include "ane-shell/line.h"

enum {
	MAX_PARAMETERS = 3,
};

/* What Tab offers. */
enum completion_kind {
	COMPLETE_NOTHING,
	COMPLETE_FILE,
	COMPLETE_COMMAND,
	COMPLETE_SITE,	     /* the device's blocks, registers and fields */
	COMPLETE_SITE_VALUE, /* the enum names of the argument before */
	COMPLETE_TASK_FIELD, /* those of tasks, after any TASK:, and their values after = */
	COMPLETE_ANY_FIELD,  /* the device's and the tasks' */
	COMPLETE_REGION,     /* the device's blocks and windows, and what is in them */
	COMPLETE_CHOICE,     /* the words of the parameter's name, such as on|off */
};

struct shell_parameter {
	const char *name; /* as the usage has it */
	enum completion_kind completes;
};

struct shell;
struct shell_call;

/* Help, completion and the checking of a call are all made from this. */
struct shell_command {
	const char *name;  /* one word, or two as in "show live" */
	const char *usage; /* what follows the name */
	const char *summary, *help;

	struct shell_parameter parameters[MAX_PARAMETERS];
	unsigned required;
	bool repeats;			   /* the last parameter */
	bool joins_expressions;		   /* its arguments may have spaces around operators */
	const struct option_spec *options; /* NULL, or up to one without a name */
	const char *repeatable; /* those that take several values, as in "input output"; or NULL */

	/* -1 once the shell's diag has the reason, which ends a script. */
	int (*run)(struct shell *sh, struct shell_call *call);
};

struct shell_call {
	const struct shell_command *command;
	struct loc at;
	struct words args;
	struct option_uses options;
	const struct expression_scope *scope;
	struct arena *arena; /* released when the command ends */
};

/* Its own, and those that every command has: --force and --help. */
struct option_set command_options(const struct shell_command *c);

/* The command that `words` start with, and how many of them its name takes. NULL after an error. */
const struct shell_command *command_find(const struct shell_command *const *commands,
					 struct words words, size_t *taken, struct diag *d);

size_t command_count_parameters(const struct shell_command *c);

/* `commands` ends with NULL, and there is at least one word. Errors go to the arena's diag. */
int call_parse(struct shell_call *call, const struct shell_command *const *commands,
	       struct words words, struct arena *a);

/*
 * Lets NAME VALUE stand for NAME=VALUE: each argument that `is_value` accepts joins the one before
 * it, after a comma if that is `assigned` a value already.
 */
typedef bool value_test(bool assigned, const char *text);
int call_join_values(struct shell_call *call, value_test *is_value);

/* NULL if the option was not given. */
const struct command_word *call_option(const struct shell_call *call, const char *name);

/* These leave the result as it is if the option was not given. Times are 2, 0.5s, 10ms or 50us. */
int call_number(const struct shell_call *call, const char *name, uint64_t least, uint64_t *number);
int call_seconds(const struct shell_call *call, const char *name, double *seconds);

#endif
