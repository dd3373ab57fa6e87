/*
 * Expressions in a command's words. Each function puts plain numbers in their place, for whatever
 * reads that kind of word, and leaves a word that has none as it is.
 */
#ifndef ANE_SHELL_EXPRESSION_H
#define ANE_SHELL_EXPRESSION_H

#include "cli/options.h"
#include "text/evaluate.h"

/* Makes one word of those that an operator or an open bracket ties together. */
int words_join_expressions(struct words *words, struct arena *a);

/* `f` is the field that it is for, or NULL. */
int word_evaluate(struct command_word *word, const struct expression_scope *scope,
		  const struct field *f, struct arena *a);

/* A register: its address, and what is in its brackets. */
int word_evaluate_target(struct command_word *word, const struct expression_scope *scope,
			 struct arena *a);

/* The TASKS that it may start with. */
int word_evaluate_tasks(struct command_word *word, const struct expression_scope *scope,
			struct arena *a);

/* [PORT=]INPUT. What names a file, or is no expression, stays as it is. */
int word_evaluate_input(struct command_word *word, const struct expression_scope *scope,
			struct arena *a);

/* [TASKS:]NAME[=VALUES], with commas between the values and ranges as FIRST..LAST:STEP. */
int word_evaluate_list(struct command_word *word, const struct expression_scope *scope,
		       const struct regmap *map, struct arena *a);

#endif
