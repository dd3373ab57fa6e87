/* The program that the shell works on. No command loads one as yet. */
#ifndef ANE_SHELL_EXPERIMENT_H
#define ANE_SHELL_EXPERIMENT_H

#include "ane-shell/shell.h"

#define experiment_free(e) ((void)(e))
#define experiment_submitted(sh, procedure) NULL
#define experiment_generation(sh) NULL

#endif
