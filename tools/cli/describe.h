/* A command described from its spec: for people, for man(1), and for shells that complete it. */
#ifndef ANE_CLI_DESCRIBE_H
#define ANE_CLI_DESCRIBE_H

#include "cli/cli.h"

void help_write(struct out *o, const struct command_spec *spec);
void manual_write(struct out *o, const struct command_spec *spec);

/* The database gives the names of generations and SoCs. */
int completion_write_bash(struct out *o, const struct command_spec *spec, struct regdb *db);
int completion_write_zsh(struct out *o, const struct command_spec *spec, struct regdb *db);

#endif
