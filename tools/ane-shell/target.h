/* Turns the names, addresses, blocks and globs that the user types into a device's registers. */
#ifndef ANE_SHELL_TARGET_H
#define ANE_SHELL_TARGET_H

#include "ane-shell/shell.h"
#include "regdb/note.h"
#include "report/device/device.h"

/* NULL, after an error, on a device that gives no access to registers. */
const struct unit *shell_unit(struct shell *sh);

/* Loaded; NULL if there is none. The second prefers that of the loaded program. */
const struct generation *shell_chip_generation(struct shell *sh);
const struct generation *shell_generation(struct shell *sh);

/* Each word is a register, a field, some bits or an address. The list lives in `a`. */
int targets_list(struct shell *sh, struct words words, struct readings *list, struct arena *a);

/* An expression, as the bits that the site means. */
int target_value(const struct shell_call *call, const struct site *site, struct command_word word,
		 uint64_t *bits);

#define OPTION_ALL_WORDS                                                                      \
	{                                                                                     \
		"all", 'a', NULL, "Every word of the known windows there, with a name or not" \
	}
#define OPTION_WORDS                                            \
	{                                                       \
		"words", 'n', "N", "So many from each place on" \
	}

/*
 * Each word may also be a block, a window or a glob, and none means all registers but the memories.
 * It honours the call's OPTION_ALL_WORDS and OPTION_WORDS.
 */
int regions_list(struct shell *sh, const struct shell_call *call, struct words regions,
		 struct readings *list);

/* For readings_read(): shows on the terminal how far it is. */
struct progress shell_reading_progress(struct shell *sh);

#define OPTION_SUBJECT_GEN                                                         \
	{                                                                          \
		"gen", 0, "GEN", "TARGET is a task's register, of this generation" \
	}

/* The call's first argument, as its OPTION_SUBJECT_GEN says. */
int subject_resolve(struct shell *sh, const struct shell_call *call, struct word_subject *s);

#endif
