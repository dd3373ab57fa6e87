/* Reading many words at once, leaving out those that would do harm. */
#ifndef ANE_SHELL_SURVEY_H
#define ANE_SHELL_SURVEY_H

#include "ane-shell/target.h"

#define SURVEY_OPTIONS                                                                      \
	{ "all", 'a', { 0 }, "Every word of the known windows there, with a name or not" }, \
	{                                                                                   \
		"words", 'n', { "N", COMPLETE_NOTHING }, "So many from each place on"       \
	}

/*
 * Lists the words of blocks, windows, registers and addresses, as the call's SURVEY_OPTIONS say.
 * With no `regions`: all registers but the memories, which are large.
 */
int survey_list(struct shell *sh, const struct call *call, struct words regions,
		struct readings *list);

/* After an error, the list is cut down to what was done. */
int survey_read(struct shell *sh, struct readings *list);

/* It is a refusal if nothing at all could be read. */
int survey_require_some(struct shell *sh, struct readings list);

/* A line for each run of equal words, and a line for each reason that some were not read for. */
void survey_write(struct out *o, struct readings list, bool with_skipped);
void survey_count_skipped(struct out *o, struct readings list);

/* snapshot.c: fills an empty one with what was read, and says where and when. */
int survey_to_snapshot(struct snapshot *s, const struct device *dev, struct readings list);

#endif
