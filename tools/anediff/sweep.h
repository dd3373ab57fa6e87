/* The forms of anediff that take any number of files. */
#ifndef ANE_ANEDIFF_SWEEP_H
#define ANE_ANEDIFF_SWEEP_H

#include "cli/cli.h"

bool sweep_is_wanted(const struct cli *cli);
enum exit_status sweep_command(struct cli *cli);

#endif
