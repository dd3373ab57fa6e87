#include "ane-shell/program.h"

static int choose_options(struct shell *sh, const struct shell_call *call,
			  struct read_options *options)
{
	const struct command_word *gen = call_option(call, "gen");
	uint64_t size = 0;

	if (gen && !(options->gen = regdb_generation(sh->db, span_of_string(gen->text), gen->at)))
		return -1;
	if (call_number(call, "first-size", 4, &size) < 0)
		return -1;
	if (size % 4 || size > 4 * (uint64_t)MAX_TASK_WORDS)
		return diag_error(sh->diag, call_option(call, "first-size")->at,
				  "--first-size takes bytes, a multiple of 4 up to %d",
				  4 * MAX_TASK_WORDS);
	options->first_size = (uint32_t)size;
	return 0;
}

struct runnable *shell_read_program(struct shell *sh, const struct shell_call *call,
				    const struct command_word *path, const char *procedure)
{
	struct read_options options = { 0 };
	struct runnable *v;

	if (strcmp(path->text, "-") == 0) {
		diag_error(sh->diag, path->at, "standard input is for commands; name a file");
		return NULL;
	}
	if (choose_options(sh, call, &options) < 0)
		return NULL;
	v = runnable_new(sh->db, program_load(sh->db, path->text, &options, path->at, sh->diag),
			 procedure, sh->diag);
	if (v && !procedure && v->p->nprocedures > 1)
		diag_remark(sh->diag, loc_file(path->text),
			    "taking the first of %zu procedures; load --procedure picks another",
			    v->p->nprocedures);
	return v;
}

struct runnable *shell_copy_program(struct shell *sh, const struct shell_call *call)
{
	if (sh->loaded)
		return runnable_copy(sh->loaded, sh->db);
	diag_error(sh->diag, call->at, "no program is loaded; 'load FILE' loads one");
	return NULL;
}

void shell_forget_program(struct shell *sh)
{
	runnable_free(sh->loaded);
	while (sh->nearlier)
		runnable_free(sh->earlier[--sh->nearlier].loaded);
	runnable_free(sh->finished);
	arena_release(&sh->inputs_arena);
	sh->loaded = sh->finished = NULL;
	sh->inputs = (struct names){ 0 };
}

static int add_assignment(struct names *all, const struct command_word *word, struct arena *a)
{
	const char *equals = strchr(word->text, '='), **entry;

	if (strcmp(equals ? equals + 1 : word->text, "-") == 0)
		return diag_error(a->diag, word->at,
				  "standard input and output are the shell's own; name a file");
	if (!(entry = ARENA_PUSH(a, all->at, all->n)))
		return -1;
	*entry = word->text;
	return 0;
}

int call_assignments(const struct shell_call *call, size_t first, const char *option,
		     struct names *all)
{
	struct words values =
		option ? option_values(call->options, option, call->arena) : (struct words){ 0 };

	*all = (struct names){ 0 };
	for (size_t i = first; i < call->args.n; i++)
		if (add_assignment(all, &call->args.at[i], call->arena) < 0)
			return -1;
	ARRAY_EACH(const struct command_word, word, values.at, values.n)
		if (add_assignment(all, word, call->arena) < 0)
			return -1;
	return 0;
}

int call_inputs(const struct shell_call *call, size_t first, struct names *inputs)
{
	if (call_assignments(call, first, "input", inputs) < 0)
		return -1;
	for (size_t i = 0; i < inputs->n; i++) {
		struct command_word word = { .text = inputs->at[i], .at = call->at };

		if (word_evaluate_input(&word, call->scope, call->arena) < 0)
			return -1;
		inputs->at[i] = word.text;
	}
	return 0;
}

int call_repeat(const struct shell_call *call, uint64_t *repeat)
{
	*repeat = 1;
	if (call_number(call, "repeat", 1, repeat) < 0)
		return -1;
	if (*repeat > MAX_REPEAT)
		return diag_error(call->arena->diag, call_option(call, "repeat")->at,
				  "--repeat takes at most %d", MAX_REPEAT);
	return 0;
}
