#include "run/execute.h"

#include "run/show.h"

/* As sim_work() counts. Going back to the first chosen task lifts those before it again. */
#define SKIPPED_TASK_WORK 0x1p13

static bool lacks_chain(const struct run *r, const struct operation *op)
{
	ARRAY_EACH(const struct operand, o, op->sources, ARRAY_LEN(op->sources))
		if (o->used && o->route == ROUTE_CHAINED && o->producer != NO_TASK &&
		    !ranges_contain(&r->tasks, o->producer))
			return true;
	return false;
}

static int accept_tasks(const struct run *r, uint64_t repeat)
{
	size_t nchosen = 0, nlifted = 0;
	double work = 0;

	for (size_t i = run_next_task(r, 0); i != NO_TASK; i = run_next_task(r, i + 1)) {
		const struct operation *op = flow_task(r->flow, i);

		if (sim_accepts(r->sim, op) < 0)
			return -1;
		if (lacks_chain(r, op))
			return diag_error(
				r->diag, loc_file(r->p->name),
				"task %zu takes its source straight from task %zu, which --task leaves out",
				i, i - 1);
		work += sim_work(op);
		nchosen++;
		nlifted = i + 1 - r->proc->first_task;
	}
	if (nchosen > 1)
		work += SKIPPED_TASK_WORK * (double)(nlifted - nchosen);
	work *= (double)repeat;
	if (work <= SIM_MAX_WORK)
		return 0;
	return diag_error(r->diag, loc_file(r->p->name),
			  "simulating this would take the time of %.3g products, and the limit is "
			  "%.3g; %s",
			  work, SIM_MAX_WORK,
			  repeat > 1 ? "lower --repeat" : "run it in parts, with --task");
}

static int load_arrays(struct run *r, const struct run_options *options)
{
	ARRAY_EACH(const struct run_array, array, options->arrays, options->narrays) {
		struct run_buffer *b = run_buffer_find(r, array->port, ROLE_INPUT);

		if (!b || (array->tensor ? input_load_tensor(r, b, array->tensor)
					 : input_load_array(r, b, array->bytes, array->raw)) < 0)
			return -1;
	}
	return 0;
}

int run_prepare(struct run *r, const struct run_options *options)
{
	if (run_choose(r, options->procedure, options->tasks) < 0)
		return -1;
	if (options->target != TARGET_HARDWARE &&
	    !(r->sim = sim_new(r->p->gen, r->p->name, r->diag)))
		return -1;
	if (run_check(r, options->force) < 0 || (r->sim && accept_tasks(r, options->repeat) < 0) ||
	    run_create_buffers(r) < 0 ||
	    (options->target == TARGET_SIMULATOR && run_add_l2(r, sim_l2(r->sim)) < 0))
		return -1;
	if (fill_outputs(r, options->fill) < 0 || inputs_load(r, options->inputs) < 0 ||
	    load_arrays(r, options) < 0 || inputs_require(r) < 0)
		return -1;
	return access_check(r, options->force);
}

void run_release(struct run *r)
{
	sim_free(r->sim);
	r->sim = NULL;
}

bool run_needs_simulator(const struct run *r)
{
	RUN_BUFFER_EACH(b, r)
		if (b->named && (b->slot == NO_SLOT || b->role == ROLE_TASKS))
			return true;
	return false;
}

static int simulate_once(const struct run *r, const struct run_options *options, uint64_t round,
			 size_t nchosen)
{
	bool trace = options->trace && round == options->repeat - 1;
	uint64_t done = round * nchosen;

	for (size_t i = run_next_task(r, 0); i != NO_TASK; i = run_next_task(r, i + 1)) {
		const struct operation *op = (trace ? flow_explain : flow_task)(r->flow, i);

		if (sim_step(r->sim, op) < 0)
			return -1;
		if (trace)
			show_step(r, op, sim_result(r->sim));
		if (options->progress)
			options->progress(options->context, "tasks", ++done,
					  options->repeat * nchosen);
		if (options->interrupted && *options->interrupted)
			return diag_error(r->diag, LOC_NONE, "interrupted");
	}
	return 0;
}

int run_on_simulator(const struct run *r, const struct run_options *options)
{
	size_t nchosen = 0;
	int status = 0;

	for (size_t i = run_next_task(r, 0); i != NO_TASK; i = run_next_task(r, i + 1))
		nchosen++;
	RUN_BUFFER_EACH(b, r)
		sim_bind(r->sim, b->slot, b->memory);
	if (options->trace && r->json)
		json_array(r->json, "trace");
	for (uint64_t round = 0; round < options->repeat && status == 0; round++)
		status = simulate_once(r, options, round, nchosen);
	if (options->trace && r->json)
		json_array_end(r->json);
	return status;
}

static void pass_on_progress(void *context, uint64_t done)
{
	const struct run_options *options = context;

	options->progress(options->context, "runs", done, options->repeat);
}

int run_on_device(const struct run *r, const struct run_options *options, struct device *dev,
		  struct timing *timing)
{
	struct outcome outcome = { .arena.diag = r->diag };
	struct job job = run_job(r, options->repeat);
	struct run_options context = *options;
	int status;

	job.progress = options->progress ? pass_on_progress : NULL;
	job.context = &context;
	job.trace_tasks = options->task_trace;
	status = device_run(dev, &job, &outcome);
	if (status == 0 && outcome.ending != ENDING_DONE && !device_is_interrupted(&dev->options)) {
		outcome_report(r, &outcome, options->repeat, SEVERITY_ERROR);
		status = -1;
	}
	if (status == 0 && options->task_trace)
		out_block(options->task_trace, outcome.task_trace);
	if (status == 0)
		status = timing_of_outcome(timing, r, dev, &outcome);
	arena_release(&outcome.arena);
	return status;
}
