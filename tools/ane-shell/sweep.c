/* The command sweep. */
#include <unistd.h>

#include "ane-shell/program.h"
#include "base/clock.h"
#include "base/text.h"
#include "report/experiment/experiment.h"

static int make_plan(struct trial_plan *plan, const struct shell_call *call)
{
	const struct command_word *each = call_option(call, "each");

	plan->zero = call_option(call, "zero") != NULL;
	plan->flip = call_option(call, "flip") != NULL;
	if (each && strcmp(each->text, "field") == 0)
		plan->step = STEP_FIELD;
	else if (each && strcmp(each->text, "bit") == 0)
		plan->step = STEP_BIT;
	if (each && (!plan->step || (!plan->zero && !plan->flip)))
		return diag_error(call->arena->diag, each->at,
				  "--each takes field or bit, and goes with --zero or --flip");
	ARRAY_EACH(struct command_word, word, call->args.at, call->args.n)
		if (word_evaluate_list(word, call->scope, plan->base->p->gen->map, call->arena) <
			    0 ||
		    trial_plan_add(plan, word->text, word->at) < 0)
			return -1;
	return 0;
}

static int sweep_settings(struct shell *sh, const struct shell_call *call,
			  struct trial_runner *runner)
{
	struct trial_plan plan = { .base = runner->base, .arena = call->arena };
	int status;

	if (make_plan(&plan, call) < 0)
		return -1;
	if (call_option(call, "list")) {
		trials_report_list(sh->out, sh->json, &plan);
		return 0;
	}
	runner_announce(runner, plan.ntrials);
	shell_flush(sh);
	if (trial_plan_start(&plan, runner) < 0)
		return -1;
	trials_report_baseline(sh->out, sh->json, runner);
	shell_flush(sh);
	status = trial_plan_run(&plan, runner);
	shell_flush(sh);
	trials_report_groups(sh->out, sh->json, &plan, !call_option(call, "all"));
	if (call_option(call, "repeat") && !sh->json)
		trials_write_figures(sh->out, &plan, runner);
	return status;
}

static int find_causes(struct shell *sh, const struct shell_call *call, struct bisection *b)
{
	int found;

	runner_announce(b->runner, 0);
	shell_flush(sh);
	if (bisection_start(b) < 0)
		return -1;
	bisection_report_start(sh->out, sh->json, b);
	shell_flush(sh);
	json_array(sh->json, "causes");
	while ((found = bisection_next(b)) > 0) {
		bisection_report_cause(sh->out, sh->json, b);
		shell_flush(sh);
	}
	json_array_end(sh->json);
	if (found < 0)
		return -1;
	bisection_report_rest(sh->out, sh->json, b);
	if (call_option(call, "repeat") && !sh->json)
		timing_write(sh->out, &b->runner->timing);
	return 0;
}

static int bisect(struct shell *sh, const struct shell_call *call, struct trial_runner *runner)
{
	struct runnable *other =
		shell_read_program(sh, call, call_option(call, "from"), runner->base->procedure);
	struct bisection b = { 0 };
	int status = other ? bisection_init(&b, runner, other) : -1;

	if (status == 0 && call_option(call, "list"))
		bisection_report_list(sh->out, sh->json, &b);
	else if (status == 0)
		status = find_causes(sh, call, &b);
	bisection_release(&b);
	runnable_free(other);
	return status;
}

/* Numbers, ranges and lists. A lone enum name could be another field, and 3,5:Kw is one. */
static bool is_value(bool assigned, const char *text)
{
	(void)assigned;
	if (strchr(text, '=') || strchr(text, '[') || (strchr(text, ':') && !strstr(text, "..")))
		return false;
	return is_digit(*text) || *text == '-' || strchr(text, ',');
}

static int check_usage(struct shell *sh, const struct shell_call *call)
{
	const struct command_word *journal = call_option(call, "journal");
	bool from = call_option(call, "from") != NULL;

	if (from && (call->args.n || call_option(call, "zero") || call_option(call, "flip")))
		return diag_error(
			sh->diag, call->at,
			"--from finds its own trials, so it takes no field, --zero or --flip");
	if (!from && !call->args.n)
		return diag_error(
			sh->diag, call->at,
			"name a field, a glob with --zero or --flip, or a program with --from");
	if (journal && strcmp(journal->text, "-") == 0)
		return diag_error(sh->diag, journal->at, "a journal goes to a file");
	return 0;
}

struct sweep_progress {
	struct cli *cli;
	double started;
};

/*
 * A sweep prints nothing while it runs, so this is shown even if its output goes to the terminal.
 */
static void show_progress(void *context, size_t done, size_t total)
{
	const struct sweep_progress *p = context;

	if (clock_seconds() - p->started < 1 || !isatty(STDERR_FILENO))
		return;
	(void)fprintf(stderr,
		      total ? "\r\033[Ksweep: trial %zu of %zu" : "\r\033[Ksweep: trial %zu", done,
		      total);
	p->cli->progress_shown = true;
}

static int run_sweep(struct shell *sh, struct shell_call *call)
{
	const struct command_word *journal = call_option(call, "journal");
	struct sweep_progress progress = { sh->cli, clock_seconds() };
	struct trial_runner runner = {
		.dev = sh->dev,
		.arena = call->arena,
		.submitted = &sh->submitted,
		.power_cycle = call_option(call, "power-cycle") != NULL,
		.journal_path = journal ? journal->text : NULL,
		.resume = call_option(call, "resume") != NULL,
		.progress = { show_progress, &progress },
	};
	struct names inputs;
	int status;

	/* In a glob, a star is no operator. */
	if (!call_option(call, "zero") && !call_option(call, "flip") &&
	    words_join_expressions(&call->args, call->arena) < 0)
		return -1;
	if (check_usage(sh, call) < 0 || call_join_values(call, is_value) < 0 ||
	    call_repeat(call, &runner.repeat) < 0 || call_inputs(call, call->args.n, &inputs) < 0 ||
	    !(runner.base = shell_copy_program(sh, call)))
		return -1;
	status = runnable_prepare(runner.base, inputs, sh->inputs, true, sh->dev->force);
	if (status == 0)
		status = (call_option(call, "from") ? bisect : sweep_settings)(sh, call, &runner);
	runner_close(&runner, status < 0);
	runnable_free(runner.base);
	return status;
}

const struct shell_command sweep_command = {
	.name = "sweep",
	.usage = "[TASKS:]FIELD[=VALUES]... | --zero|--flip [TASKS:]GLOB... | --from OTHER",
	.summary = "Run the program with one change at a time, and group the results",
	.help = "A trial is the loaded program with each value of a field (all, or those listed, as in\n"
		"Kw=1,3,5..7), or with each field or bit of a glob zeroed or flipped, unnamed bits too.\n"
		"--from looks for those of the differences from another program that change the result.\n"
		"Trials in which the checks find errors are skipped without --force. After a hang the\n"
		"baseline is run again, and the sweep stops unless that is as it was.\n",
	.parameters = { { "FIELD", COMPLETE_TASK_FIELD } },
	.repeats = true,
	.options =
		(const struct option_spec[]){
			{ "zero", 0, NULL, "Zero each field of the globs" },
			{ "flip", 0, NULL, "Flip each bit of the globs" },
			{ "each", 0, "field|bit", "What to zero or flip at a time" },
			{ "from", 0, "OTHER", "Bisect the differences from this program" },
			OPTION_INPUT,
			OPTION_REPEAT,
			{ "power-cycle", 0, NULL, "Turn the engine off and on before each trial" },
			{ "journal", 0, "FILE",
			  "Record each trial first; on a real device the default is sweep.journal" },
			{ "resume", 0, NULL,
			  "Go on from the journal; a trial that never ended is the suspect" },
			{ "list", 0, NULL, "Only list the trials, or the differences" },
			{ "all", 'a', NULL, "Give every trial a line of its own" },
			{ 0 },
		},
	.repeatable = "input",
	.run = run_sweep,
};
