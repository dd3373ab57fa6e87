#include "ane-shell/shell.h"

const struct shell_command *const shell_commands[] = {
	NULL,
};
