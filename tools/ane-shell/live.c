/* The command `show live`. */
#include "ane-shell/program.h"
#include "ane-shell/target.h"
#include "base/number.h"

static int choose_task(struct live_task *l, const struct runnable *v, const struct shell_call *call)
{
	struct command_word *word = call->args.at;
	uint64_t task = NO_TASK;

	if (word && !v)
		return diag_error(l->dev->diag, word->at,
				  "there is no submitted task to compare with");
	if (!v || !v->p->ntasks)
		return 0;
	if (word && word_evaluate(word, call->scope, NULL, call->arena) < 0)
		return -1;
	if (word && (!parse_uint(span_of_string(word->text), &task) || task >= v->p->ntasks))
		return diag_error(l->dev->diag, word->at, "the tasks are 0 to %zu, not '%s'",
				  v->p->ntasks - 1, word->text);
	return live_task_compare(l, v->p, v->run.proc, (size_t)task, call->arena);
}

static int run_show_live(struct shell *sh, struct shell_call *call)
{
	/* Nothing runs on a snapshot, but its owner may have sent the program along. */
	const struct runnable *reference = device_is_saved(sh->dev) ? sh->loaded : sh->submitted;
	struct runnable *v;
	struct live_task l;
	int status;

	if (!shell_unit(sh))
		return -1;
	v = reference ? runnable_copy(reference, sh->db) : NULL;
	status =
		live_task_read(&l, sh->dev, v ? v->p->gen : shell_chip_generation(sh), call->arena);
	if (status == 0)
		status = choose_task(&l, v, call);
	if (status == 0)
		live_task_report(sh->out, sh->json, &l, call_option(call, "all") != NULL);
	runnable_free(v);
	return status;
}

const struct shell_command show_live_command = {
	.name = "show live",
	.usage = "[TASK]",
	.summary = "Decode the engine's registers, against the submitted task",
	.help = "After a run or a hang, the engine still holds its last task, with the buffers' "
		"addresses added. It is compared with TASK of the last run, or else with the one that "
		"fits best; '!' marks a register that differs. After a DART fault only the DARTs are "
		"read, as more would hang the machine.",
	.parameters = { { "TASK", COMPLETE_NOTHING } },
	.options =
		(const struct option_spec[]){
			{ "all", 'a', NULL, "Also the registers that are zero" }, { 0 } },
	.run = run_show_live,
};
