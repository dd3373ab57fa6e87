/* The command run. */
#include "ane-shell/program.h"
#include "run/show.h"

static int report_timing(struct shell *sh, const struct run *r, const struct outcome *outcome)
{
	struct timing t;

	if (timing_of_outcome(&t, r, sh->dev, outcome) < 0)
		return -1;
	if (sh->json)
		timing_json(sh->json, &t);
	else
		timing_write(sh->out, &t);
	return 0;
}

static int report_stall(struct shell *sh, const struct shell_call *call, const struct run *r,
			const struct outcome *outcome, uint64_t repeat)
{
	bool carry_on = call_option(call, "keep-going") != NULL;

	json_string(sh->json, "detail", outcome->detail);
	outcome_report(r, outcome, repeat, carry_on ? SEVERITY_REMARK : SEVERITY_ERROR);
	return carry_on ? 0 : -1;
}

static int report(struct shell *sh, const struct shell_call *call, const struct run *r,
		  const struct outcome *outcome, struct saves *saves)
{
	bool whole;

	if (!saves->n && !call_option(call, "quiet"))
		show_outputs(r);
	if (saves_commit(r, saves) < 0)
		return -1;
	whole = fill_report(r);
	if (call_option(call, "repeat") && report_timing(sh, r, outcome) < 0)
		return -1;
	if (whole || call_option(call, "keep-going"))
		return 0;
	return diag_error(sh->diag, call->at, "an output was not wholly written");
}

static int prepare(struct shell *sh, const struct shell_call *call, struct runnable *v,
		   struct saves *saves)
{
	struct names inputs, outputs;

	v->run.out = sh->out;
	v->run.json = sh->json;
	if (call_inputs(call, 0, &inputs) < 0 ||
	    call_assignments(call, call->args.n, "output", &outputs) < 0 ||
	    run_check(&v->run, sh->dev->force) < 0 ||
	    runnable_prepare(v, inputs, sh->inputs, call_option(call, "fill") != NULL,
			     sh->dev->force) < 0)
		return -1;
	return saves_open(&v->run, saves, outputs);
}

static int run_program(struct shell *sh, const struct shell_call *call, struct runnable *v,
		       struct saves *saves, struct outcome *outcome)
{
	static const char *const endings[] = { [ENDING_DONE] = "done",
					       [ENDING_HUNG] = "hang",
					       [ENDING_FAULT] = "fault",
					       [ENDING_UNMODELLED] = "not_modelled",
					       [ENDING_REFUSED] = "refused" };
	uint64_t repeat;
	struct job job;

	if (call_repeat(call, &repeat) < 0 || prepare(sh, call, v, saves) < 0)
		return -1;
	shell_flush(sh);
	runnable_free(sh->finished);
	sh->finished = NULL;
	job = run_job(&v->run, repeat);
	if (runnable_submit(v, sh->dev, &job, outcome, &sh->submitted) < 0)
		return -1;
	json_string(sh->json, "ending", endings[outcome->ending]);
	if (outcome->ending != ENDING_DONE)
		return report_stall(sh, call, &v->run, outcome, repeat);
	sh->finished = v;
	return report(sh, call, &v->run, outcome, saves);
}

static int run(struct shell *sh, struct shell_call *call)
{
	struct outcome outcome = { .arena.diag = sh->diag };
	struct runnable *v = shell_copy_program(sh, call);
	struct saves saves = { 0 };
	int status = v ? run_program(sh, call, v, &saves, &outcome) : -1;

	saves_abandon(&saves);
	arena_release(&outcome.arena);
	if (v != sh->finished)
		runnable_free(v);
	return status;
}

const struct shell_command run_command = {
	.name = "run",
	.usage = "[PORT=INPUT]...",
	.summary = "Check the loaded program, run it, and print its outputs",
	.help = "Inputs given here replace those of `load`, for this run. A program in which the checks\n"
		"find errors runs only with --force. After a hang or a fault the engine stays as it is,\n"
		"for `show live`, until the next run.\n",
	.parameters = { { "PORT=INPUT", COMPLETE_FILE } },
	.repeats = true,
	.options =
		(const struct option_spec[]){
			OPTION_INPUT,
			{ "output", 'o', "PORT=FILE",
			  "Save a buffer instead of printing the outputs" },
			OPTION_REPEAT,
			{ "quiet", 'q', NULL, "Do not print the outputs" },
			{ "fill", 0, NULL,
			  "Accept outputs that are partly written, and list the gaps" },
			{ "keep-going", 'k', NULL,
			  "A hang, a fault or a partly written output does not end the script" },
			{ 0 },
		},
	.repeatable = "input output",
	.run = run,
};
