/* A job's way through a driver of any ABI, and what follows when a call fails. */
#include <math.h>

#include "base/clock.h"
#include "device/drm/private.h"

enum {
	MAX_RULES_NAMED = 5,
};

/* What an errno means with every ABI, unless its own table says otherwise. */
static const struct drm_cause common_causes[] = {
	{ STEP_MAP, ENOENT, REACT_STOP,
	  "the mapping is longer than the buffer; please report this with the kernel's version" },
	{ STEP_ANY, ENOMEM, REACT_STOP, "the machine is short of memory; close other programs" },
	{ STEP_ANY, ENOTTY, REACT_STOP, "it lacks this call; update the kernel" },
	{ STEP_ANY, EFAULT, REACT_STOP,
	  "it cannot read the request; please report this with the kernel's version" },
	{ 0 },
};

static const struct drm_cause *match(const struct drm_failure *f, const struct drm_cause *table)
{
	for (const struct drm_cause *c = table; c->steps; c++)
		if (c->steps & f->step && c->error == f->error &&
		    (f->at_once || !(c->steps & ONLY_AT_ONCE)))
			return c;
	return NULL;
}

struct drm_cause drm_find_cause(const struct drm *drm, const struct drm_cause *table)
{
	const struct drm_failure *f = &drm->job->failure;
	const struct drm_cause *c = match(f, table);

	if (c || (c = match(f, common_causes)))
		return *c;
	return (struct drm_cause){ .reaction = f->step == STEP_RUN ? REACT_BLAME : REACT_STOP,
				   .text = "the kernel's log (dmesg) may say why" };
}

static const char *name_step(const struct drm_job *j)
{
	if (j->failure.step == STEP_BUFFER)
		return arena_printf(j->work, "the driver gives no buffer of %" PRIu64 " bytes",
				    j->failure.size);
	return j->failure.step == STEP_MAP    ? "cannot map a buffer"
	       : j->failure.step == STEP_LOAD ? "the driver did not load the program"
					      : "the driver did not run the job";
}

static int end_job(struct outcome *outcome, enum ending ending, const char *text,
		   const struct stall_notice *notice)
{
	outcome->ending = ending;
	outcome->detail = notice && *notice->reason
				  ? arena_printf(&outcome->arena, "%s (the stand-in says: %s)",
						 text, notice->reason)
				  : arena_printf(&outcome->arena, "%s", text);
	return outcome->detail ? 0 : -1;
}

/* Gives 0 if the failure is an outcome of the job. */
static int report(struct drm *drm, struct drm_cause cause, struct outcome *outcome)
{
	static const enum ending endings[] = { [REACT_REFUSED] = ENDING_REFUSED,
					       [REACT_HUNG] = ENDING_HUNG,
					       [REACT_FAULT] = ENDING_FAULT };
	const struct stall_notice *notice = drm->node->notice ? drm->node->notice(drm->dev) : NULL;
	const char *step = name_step(drm->job);

	if (!step || !cause.text)
		return -1;
	if (notice && notice->stall == STALL_UNMODELLED)
		return end_job(outcome, ENDING_UNMODELLED, notice->reason, NULL);
	if (cause.reaction >= REACT_REFUSED)
		return end_job(outcome, endings[cause.reaction], cause.text, notice);
	outcome->blameless = cause.reaction != REACT_BLAME;
	if (notice && *notice->reason)
		diag_remark(drm->dev->diag, loc_file(drm->path), "%s", notice->reason);
	outcome->detail =
		arena_printf(&outcome->arena, "%s: %s", step, strerror(drm->job->failure.error));
	if (!outcome->detail)
		return -1;
	return diag_error(drm->dev->diag, loc_file(drm->path), "%s; %s", outcome->detail,
			  cause.text);
}

/* A second try starts from the job's own memory, which only unloading changes. */
static int react(struct drm *drm, struct outcome *outcome)
{
	struct drm_job *j = drm->job;
	struct drm_cause cause;

	if (!j->failure.step)
		return -1;
	cause = drm->abi->explain(drm);
	if (cause.reaction != REACT_REOPEN || j->reopened)
		return report(drm, cause, outcome);
	j->reopened = true;
	j->failure.step = 0;
	outcome->nruns = outcome->nphases = 0;
	drm->abi->release(drm);
	if (drm_reopen(drm) < 0) {
		outcome->blameless = true;
		return -1;
	}
	if (drm->abi->load(drm) == 0)
		return 0;
	return j->failure.step ? report(drm, drm->abi->explain(drm), outcome) : -1;
}

static int check_generation(const struct drm *drm, const struct program *p)
{
	const struct generation *gen = p->gen;

	if (p->damaged || !program_is_decoded(p))
		return diag_error(drm->dev->diag, loc_file(p->name),
				  "not run: its tasks cannot all be decoded");
	if (drm->gen && strcmp(gen->name, drm->gen->name) != 0)
		return diag_error(drm->dev->diag, loc_file(p->name),
				  "this is a program for %s, and the driver's engine runs %s",
				  gen->name, drm->gen->name);
	if (gen->linux_abi != drm->abi->number)
		return diag_error(drm->dev->diag, loc_file(p->name),
				  "this is a program for %s, which no driver with ABI %" PRId32
				  " is known to run",
				  gen->name, drm->major);
	return 0;
}

static int refuse(struct outcome *outcome, const struct diag *why)
{
	struct out text = { 0 };
	unsigned n = 0;
	int status;

	for (const struct message *m = why->first; m && n < MAX_RULES_NAMED; m = m->next)
		if (m->severity == SEVERITY_ERROR)
			out_printf(&text, "%s%s", n++ ? "; " : "", m->text);
	if (why->nerrors > n)
		out_printf(&text, "; and %u more", why->nerrors - n);
	status = end_job(outcome, ENDING_REFUSED, out_string(&text), NULL);
	out_release(&text);
	return status;
}

/* A broken rule is an outcome, so that a sweep can go on to its next trial. */
static int prepare(struct drm *drm, struct outcome *outcome)
{
	struct diag why = { 0 };
	struct arena a = { .diag = &why };
	int status = drm->abi->prepare(drm, &a);

	if (status < 0)
		status = why.no_memory ? diag_no_memory(drm->dev->diag) : refuse(outcome, &why);
	arena_adopt(drm->job->work, &a);
	diag_release(&why);
	return status;
}

static int load(struct device *dev, const struct job *job, struct arena *work,
		struct outcome *outcome)
{
	struct drm *drm = dev->drm;

	if (check_generation(drm, job->program) < 0 ||
	    !(drm->job = arena_alloc(work, 1, drm->abi->job_size)))
		return -1;
	*drm->job = (struct drm_job){ .job = job, .work = work };
	if (prepare(drm, outcome) < 0)
		return -1;
	if (outcome->ending != ENDING_DONE)
		return 0;
	if (drm_times_begin(drm) < 0 || (!drm->is_open && drm_reopen(drm) < 0)) {
		outcome->blameless = true;
		return -1;
	}
	return drm->abi->load(drm) < 0 ? react(drm, outcome) : 0;
}

static int execute(struct device *dev, const struct job *job, struct outcome *outcome)
{
	struct drm *drm = dev->drm;
	double start = clock_seconds();
	int status = drm->abi->submit(drm);
	struct measurement m = { (clock_seconds() - start) * 1e6, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN };

	if (status < 0)
		return react(drm, outcome);
	if (dev->simulated)
		m.microseconds = NAN;
	else
		outcome->clock = drm->abi->clock;
	if (ARENA_APPEND(&outcome->arena, outcome->runs, outcome->nruns, m) < 0 ||
	    drm_times_sample(drm, outcome) < 0)
		return -1;
	return outcome->nruns == job->repeat ? drm_times_finish(drm, outcome) : 0;
}

static int unload(struct device *dev, const struct job *job, bool fetch)
{
	struct drm *drm = dev->drm;

	(void)job;
	if (!drm->job)
		return 0;
	if (fetch)
		drm->abi->fetch(drm);
	if (fetch && drm->job->reopened && drm->abi->reopened)
		diag_remark(dev->diag, loc_file(drm->path), "%s", drm->abi->reopened);
	drm->abi->release(drm);
	drm_times_end(drm);
	drm->job = NULL;
	return 0;
}

const struct backend_driver drm_driver = { load, execute, unload };
