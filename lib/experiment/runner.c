#include "experiment/runner.h"

#include "device/backend.h"
#include "experiment/effects.h"

#define DEFAULT_JOURNAL "sweep.journal"

/* Without paths and versions, which may be others after the reboot that a hang calls for. */
static const char *name_device(const struct device *dev, struct arena *a)
{
	return arena_printf(a, "%s%s%s%s", dev->backend->name, dev->unit.soc ? " " : "",
			    dev->unit.soc ? dev->unit.soc->name : "",
			    dev->simulated ? ", simulated" : "");
}

/* The weights of a bare stream of sized tasks are not among its bytes. */
static void digest_add_program(char digest[static DIGEST_SIZE], const struct program *p)
{
	digest_add(digest, p->input);
	if (p->container != CONTAINER_TD || p->gen->framing != FRAMING_SIZED)
		return;
	ARRAY_EACH(const struct buffer, b, p->procedures->buffers, p->procedures->nbuffers)
		if (b->role == ROLE_WEIGHTS && b->bytes.len)
			digest_add(digest, b->bytes);
}

void runner_announce(const struct trial_runner *runner, size_t ntrials)
{
	unsigned limit = runner->dev->max_programs;
	struct out cost = { 0 };

	if (!limit)
		return;
	if (ntrials)
		out_printf(&cost, "this sweep takes up to %zu%s", ntrials + 1,
			   ntrials < limit ? "" : ", so it may stop early; --resume then goes on");
	else
		out_str(&cost, "a search takes one for each set of differences that it tries");
	diag_remark(
		runner->arena->diag, LOC_NONE,
		"each edit costs one of the %u programs that this engine loads, and some drivers "
		"free none until the machine restarts; %s",
		limit, out_string(&cost));
	out_release(&cost);
}

int runner_open(struct trial_runner *runner, struct span plan, struct runnable *other)
{
	const struct runnable *base = runner->base;
	struct device *dev = runner->dev;
	struct arena *a = runner->arena;
	const char *device = name_device(dev, a), *path = runner->journal_path;
	const char *choices =
		arena_printf(a, ", procedure %s, repeat %" PRIu64, base->procedure, runner->repeat);
	struct journal_sweep sweep = { .simulated = dev->simulated };

	runner->journal.arena = a;
	runner->memory.run = &runner->base->run;
	if ((other && trial_memory_make_room(&runner->memory, &other->run) < 0) ||
	    run_check(&base->run, dev->force) < 0 ||
	    (other && run_check(&other->run, dev->force) < 0))
		return -1;
	if (!device || !choices ||
	    !(sweep.title = arena_printf(a, "%s%s, on %s", base->p->name, choices, device)) ||
	    device_may_run(dev) < 0 || trial_memory_keep_start(&runner->memory, sweep.id) < 0)
		return -1;
	digest_add(sweep.id, span_of_string(choices));
	digest_add_program(sweep.id, base->p);
	digest_add(sweep.id, plan);
	memcpy(sweep.id_without_device, sweep.id, DIGEST_SIZE);
	digest_add(sweep.id, span_of_string(device));
	if (!path && !runner->resume && dev->simulated)
		return 0;
	return journal_open(&runner->journal, path ? path : DEFAULT_JOURNAL, &sweep,
			    runner->resume);
}

static bool is_interrupted(const struct trial_runner *runner)
{
	return device_is_interrupted(&runner->dev->options);
}

static void report_stop(const struct trial_runner *runner)
{
	struct diag *d = runner->arena->diag;
	const char *why = is_interrupted(runner) ? "was interrupted" : "stopped";

	if (runner->journal.out.stream)
		diag_report(d, SEVERITY_ERROR, loc_file(runner->journal.path),
			    "the sweep %s; the same command with --resume goes on", why);
	else if (runner->baseline)
		diag_report(d, SEVERITY_ERROR, LOC_NONE,
			    "the sweep %s; with --journal FILE, one can be resumed", why);
}

void runner_close(struct trial_runner *runner, bool failed)
{
	if (failed && (runner->broke_off || is_interrupted(runner)))
		report_stop(runner);
	journal_close(&runner->journal);
}

/* Describing outputs takes about as long as simulating them, and many trials give the same. */
static int describe_once(struct trial_runner *runner, struct trial_result *result)
{
	uint64_t key = hash_bytes(0, span_of_string(result->digest));
	void **known = table_entry(&runner->descriptions, key, runner->arena);

	if (known && !*known)
		*known = trial_memory_describe_difference(&runner->memory);
	if (!known || !*known)
		return -1;
	result->detail = *known;
	return 0;
}

static int classify(struct trial_runner *runner, const struct runnable *v,
		    const struct outcome *outcome, struct trial_result *result)
{
	static const enum trial_verdict verdicts[] = { [ENDING_HUNG] = TRIAL_HANG,
						       [ENDING_FAULT] = TRIAL_FAULT,
						       [ENDING_UNMODELLED] = TRIAL_UNMODELLED,
						       [ENDING_REFUSED] = TRIAL_SKIPPED };
	struct timing timing;

	if (outcome->ending != ENDING_DONE) {
		*result = trial_result_of(verdicts[outcome->ending],
					  arena_printf(runner->arena, "%s", outcome->detail));
		return 0;
	}
	if (timing_of_outcome(&timing, &v->run, runner->dev, outcome) < 0)
		return -1;
	*result = trial_result_of(TRIAL_SAME, NULL);
	result->measured = timing.measured;
	result->estimate_us = timing.estimate.minimum_us;
	trial_memory_digest(&runner->memory, result->digest);
	if (!runner->baseline)
		runner->timing = timing;
	else if (strcmp(result->digest, runner->expected.digest) != 0)
		result->verdict = TRIAL_DIFFERENT;
	return result->verdict == TRIAL_DIFFERENT ? describe_once(runner, result) : 0;
}

/* Trouble that the trial may have caused leaves it open in the journal, as a crash would. */
static int execute(struct trial_runner *runner, const struct runnable *v, const char *key,
		   const char *label, struct trial_result *result)
{
	struct outcome outcome = { .arena.diag = runner->arena->diag };
	struct job job = trial_memory_job(&runner->memory, &v->run, runner->repeat);
	int status;

	if ((runner->power_cycle && device_recover(runner->dev, true) < 0) ||
	    device_log(runner->dev, "trial: %s", label) < 0 ||
	    journal_begin(&runner->journal, key, label) < 0)
		return -1;
	status = runnable_submit(v, runner->dev, &job, &outcome, runner->submitted);
	if (status == 0)
		status = classify(runner, v, &outcome, result);
	arena_release(&outcome.arena);
	if (status == 0)
		return journal_end(&runner->journal, key, result);
	if (is_interrupted(runner) || outcome.blameless)
		journal_cancel(&runner->journal, key);
	runner->broke_off = true;
	return -1;
}

/* `when` says what the recheck is for, in an error. */
static int recheck(struct trial_runner *runner, const char *when)
{
	struct trial_result result;
	struct out text = { 0 };

	if (execute(runner, runner->baseline, JOURNAL_BASELINE, JOURNAL_BASELINE, &result) < 0)
		return -1;
	if (result.verdict == TRIAL_SAME)
		return 0;
	trial_result_write(&text, &result);
	diag_report(runner->arena->diag, SEVERITY_ERROR, LOC_NONE,
		    "the baseline does not hold %s, so no further trial could be trusted: %s", when,
		    out_string(&text));
	out_release(&text);
	return -1;
}

static int keep_baseline(struct trial_runner *runner, const struct runnable *v,
			 const struct trial_result *result)
{
	if (trial_memory_keep_baseline(&runner->memory) < 0)
		return -1;
	fill_remark(runner->memory.run);
	runner->baseline = v;
	runner->expected = *result;
	return (runner->expected.detail = trial_memory_describe_baseline(&runner->memory)) ? 0 : -1;
}

int runner_try_baseline(struct trial_runner *runner, const struct runnable *v,
			struct trial_result *result)
{
	const struct trial_result *earlier;
	char key[DIGEST_SIZE] = "";

	digest_add(key, v->p->input);
	earlier = journal_find(&runner->journal, key);
	if (earlier && !*earlier->digest) {
		*result = *earlier;
		return 0;
	}
	if (execute(runner, v, earlier ? JOURNAL_BASELINE : key, JOURNAL_BASELINE, result) < 0)
		return -1;
	if (earlier && strcmp(earlier->digest, result->digest) != 0)
		return diag_error(
			runner->arena->diag, loc_file(runner->journal.path),
			"the baseline no longer gives the outputs that it gave when this sweep began%s%s",
			*result->detail ? ": " : "", result->detail);
	if (result->verdict != TRIAL_SAME)
		return 0;
	return keep_baseline(runner, v, result) < 0 ? -1
						    : recheck(runner, "from one run to the next");
}

/* Makes the result TRIAL_SKIPPED unless the program is fit to run. */
static int skip_if_unsafe(const struct trial_runner *runner, struct runnable *v,
			  struct trial_result *result)
{
	struct findings found = { 0 };
	const char *unknown;

	if (runner->dev->force)
		return 0;
	if (check_program(v->p, &found, &v->arena) < 0)
		return -1;
	ARRAY_EACH(const struct finding, f, found.at, found.n)
		if (f->error && !result->verdict)
			*result = trial_result_of(TRIAL_SKIPPED, finding_text(f, runner->arena));
	if (!result->verdict && (unknown = trial_memory_find_unknown(&runner->memory, &v->run)))
		*result = trial_result_of(TRIAL_SKIPPED, unknown);
	return 0;
}

static int try_program(struct trial_runner *runner, struct runnable *v, const char *label,
		       struct trial_result *result)
{
	const struct trial_result *earlier;
	char key[DIGEST_SIZE] = "";
	const char *when;

	digest_add(key, v->p->input);
	if ((earlier = journal_find(&runner->journal, key))) {
		*result = *earlier;
		return 0;
	}
	if (skip_if_unsafe(runner, v, result) < 0 || result->verdict)
		return result->verdict ? 0 : -1;
	if (execute(runner, v, key, label, result) < 0)
		return -1;
	if (result->verdict != TRIAL_HANG && result->verdict != TRIAL_FAULT)
		return 0;
	when = arena_printf(runner->arena, "after the %s of %s",
			    trial_verdict_title(result->verdict), label);
	runner->broke_off = !when || recheck(runner, when) < 0;
	return runner->broke_off ? -1 : 0;
}

/* The same outputs from the simulator say nothing about bits that it does not read. */
static int explain_same(const struct trial_runner *runner, const struct runnable *v,
			struct trial_result *result)
{
	struct change_effects e;

	if (change_effects_find(&e, runner->base->p, v->p, runner->arena) < 0)
		return -1;
	if (!e.nchanges) {
		result->detail = "the baseline's own value";
	} else if (runner->dev->simulated && e.harmless) {
		result->detail = arena_printf(
			runner->arena,
			"harmless by the database (%s), so the simulator passes over it",
			e.harmless);
	} else if (e.inert) {
		result->detail = arena_printf(runner->arena, "inert: %s", e.inert);
	} else if (runner->dev->simulated) {
		result->detail = "it is modelled, and changes nothing on these inputs";
	}
	return result->detail ? 0 : -1;
}

static const char *first_error(const struct diag *d, struct arena *a)
{
	for (const struct message *m = d->first; m; m = m->next)
		if (m->severity == SEVERITY_ERROR)
			return arena_printf(a, "%s", m->text);
	return NULL;
}

struct runnable *runner_edit(const struct trial_runner *runner, struct span patch,
			     struct names settings, struct diag *d)
{
	struct program_changes changes = {
		.patch = patch, .settings = settings, .mode = EDIT_RAW, .allow_empty_slots = true
	};

	return runnable_edit(runner->base, changes, d);
}

int runner_try(struct trial_runner *runner, const char *label, struct span patch,
	       struct names settings, struct trial_result *result)
{
	struct diag why = { .files = runner->arena->diag->files };
	struct runnable *v;
	int status;

	*result = trial_result_of(TRIAL_NOT_TRIED, NULL);
	if (is_interrupted(runner))
		return -1;
	progress_report(runner->progress, ++runner->ntried, runner->nplanned);
	if ((v = runner_edit(runner, patch, settings, &why))) {
		status = try_program(runner, v, label, result);
		if (status == 0 && settings.n && result->verdict == TRIAL_SAME)
			status = explain_same(runner, v, result);
	} else {
		*result = trial_result_of(TRIAL_SKIPPED, first_error(&why, runner->arena));
		status = *result->detail ? 0 : -1;
	}
	runnable_free(v);
	diag_release(&why);
	return status;
}
