/* The commands load and show. */
#include "ane-shell/program.h"
#include "report/program/reports.h"
#include "run/show.h"
#include "run/weights.h"

static void loaded_json(struct json *j, const struct runnable *v)
{
	json_string(j, "file", v->p->name);
	json_string(j, "generation", v->p->gen->name);
	json_uint(j, "task_count", v->run.proc->ntasks);
	json_array(j, "inputs");
	RUN_BUFFER_EACH(b, &v->run) {
		if (!b->given)
			continue;
		json_buffer(j, b);
		json_string(j, "contents", b->given);
		json_object_end(j);
	}
	json_array_end(j);
}

static void loaded_write(struct out *o, const struct runnable *v)
{
	out_styled(o, STYLE_HEADING, v->p->name);
	out_printf(o, ": %s, ", v->p->gen->name);
	out_count(o, v->run.proc->ntasks, "task");
	out_char(o, '\n');
	RUN_BUFFER_EACH(b, &v->run) {
		char shape[AXES_TEXT];

		if (b->role != ROLE_INPUT && b->role != ROLE_OUTPUT && !b->given)
			continue;
		out_spaces(o, 2);
		out_text(o, b->label);
		out_printf(o, ": %s %s%s", element_type(b->layout.format),
			   port_axes_text(shape, layout_axes(&b->layout)), b->given ? " = " : "");
		out_text(o, b->given ? b->given : "");
		out_char(o, '\n');
	}
}

/* Takes over `v`, even after an error. */
static int keep_program(struct shell *sh, struct runnable *v, struct names inputs)
{
	struct arena *a = &sh->inputs_arena;

	shell_forget_program(sh);
	sh->loaded = v;
	a->diag = sh->diag;
	for (size_t i = 0; i < inputs.n; i++) {
		const char *copy = arena_printf(a, "%s", inputs.at[i]), **entry;

		if (!copy || !(entry = ARENA_PUSH(a, sh->inputs.at, sh->inputs.n)))
			return -1;
		*entry = copy;
	}
	return 0;
}

/* The inputs are tried at once, so that a mistake leaves the earlier program in place. */
static int load(struct shell *sh, struct shell_call *call)
{
	const struct command_word *procedure = call_option(call, "procedure");
	struct runnable *v;
	struct names inputs;

	if (call_inputs(call, 1, &inputs) < 0 ||
	    !(v = shell_read_program(sh, call, call->args.at, procedure ? procedure->text : NULL)))
		return -1;
	if (run_create_buffers(&v->run) < 0 || inputs_load(&v->run, inputs) < 0 ||
	    inputs_fall_back(&v->run, (struct names){ 0 }) < 0) {
		runnable_free(v);
		return -1;
	}
	if (sh->json)
		loaded_json(sh->json, v);
	else
		loaded_write(sh->out, v);
	return keep_program(sh, v, inputs);
}

const struct shell_command load_command = {
	.name = "load",
	.usage = "FILE [PORT=INPUT]...",
	.summary = "Load a program, and say what its inputs hold",
	.help = "FILE is any that anedump reads, or assembler text. INPUT is a .npy file, a file of\n"
		"raw bytes, a number for every element, a list such as -3,5 for the first ones,\n"
		"ramp:FIRST:LAST or random:SEED. An input that is not given is random.\n",
	.parameters = { { "FILE", COMPLETE_FILE }, { "PORT=INPUT", COMPLETE_FILE } },
	.required = 1,
	.repeats = true,
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			{ "procedure", 0, "NAME", "Which to run, if not the first" },
			{ "gen", 0, "GEN", "Decode as this generation" },
			{ "first-size", 0, "BYTES", "Size of a bare stream's first task" },
			{ 0 },
		},
	.repeatable = "input",
	.run = load,
};

/* A word is TASKS, GLOB or TASKS:GLOB. */
static int choose(struct listing_options *options, struct words words, struct runnable *v)
{
	struct names globs = { 0 };

	ARRAY_EACH(const struct command_word, word, words.at, words.n) {
		const char *glob = word->text, **entry;
		struct span tasks = task_list_cut(&glob);

		if (runnable_choose_tasks(&options->tasks, tasks, word->at, v) < 0)
			return -1;
		if (!*glob)
			continue;
		if (!(entry = ARENA_PUSH(&v->arena, globs.at, globs.n)))
			return -1;
		*entry = glob;
	}
	if (!globs.n)
		return 0;
	if (!(options->selection = selection_new(v->p->gen->map, globs, &v->arena)))
		return -1;
	return options->selection->unmatched
		       ? selection_report_unmatched(options->selection, v->arena.diag)
		       : 0;
}

static int show_program(struct shell *sh, const struct shell_call *call, struct runnable *v)
{
	const struct report_choice choice = { .summary = call_option(call, "summary") != NULL,
					      .cost = call_option(call, "cost") != NULL,
					      .check = call_option(call, "check") != NULL };
	struct listing_options options = { .all = call_option(call, "all") != NULL };
	struct report_request a = { .p = v->p,
				    .options = &options,
				    .db = sh->db,
				    .arena = &v->arena,
				    .out = sh->json ? NULL : sh->out,
				    .json = sh->json };

	ARRAY_EACH(struct command_word, word, call->args.at, call->args.n)
		if (word_evaluate_list(word, call->scope, v->p->gen->map, call->arena) < 0)
			return -1;
	if (choose(&options, call->args, v) < 0)
		return -1;
	if (!sh->json)
		return reports_write(&a, &choice) < 0 ? -1 : 0;
	if (reports_write_chosen(a, &choice) < 0)
		return -1;
	return listing_write_json(sh->json, v->p, &options, sh->diag);
}

static int show(struct shell *sh, struct shell_call *call)
{
	struct runnable *v = shell_copy_program(sh, call);
	int status = v && run_take_weights(v->p, sh->inputs, sh->diag) == 0
			     ? show_program(sh, call, v)
			     : -1;

	runnable_free(v);
	return status;
}

const struct shell_command show_command = {
	.name = "show",
	.usage = "[TASKS] [GLOB]...",
	.summary = "List the loaded program, or some of its tasks or fields",
	.help = "As anedump does, with the changes that `set` has made. TASKS is such as 3,5-9, and\n"
		"GLOB such as PE.* or *Stride*.\n",
	.parameters = { { "GLOB", COMPLETE_TASK_FIELD } },
	.repeats = true,
	.options =
		(const struct option_spec[]){
			{ "all", 'a', NULL, "Fields that are zero too" },
			{ "summary", 0, NULL, "One line for each task" },
			{ "check", 0, NULL, "What may hang the engine or corrupt data" },
			{ "cost", 0, NULL, "Work, traffic and estimated time" },
			{ 0 },
		},
	.run = show,
};
