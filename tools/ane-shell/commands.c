/* The table of the shell's commands. */
#include "ane-shell/shell.h"

/* clang-format off */
const struct shell_command *const shell_commands[] = {
	&info_command, &power_command,
	&read_command, &write_command, &dump_command, &watch_command, &scan_command,
	&snapshot_command, &diff_command,
	&load_command, &show_command, &show_live_command, &set_command, &undo_command,
	&run_command, &save_command, &sweep_command,
	&note_command, &reload_command,
	&const_command, &print_command,
	&source_command, &help_command, &quit_command, &exit_command,
	NULL,
};
/* clang-format on */
