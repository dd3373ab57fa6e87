/* ABIs 0 and 1, of M1 chips: the driver hands our buffers to the task manager. */
#include "device/drm/private.h"
#include "device/submission.h"

enum {
	KERNEL_ALIGNMENT = 64,
};

struct abi1_job {
	struct drm_job common;
	struct submission submission;
	struct drm_buffer slots[DRM_SLOTS], bootstrap;
};

static struct abi1_job *job_of(const struct drm *drm)
{
	return (struct abi1_job *)drm->job;
}

/*
 * The driver puts the weights' slot behind the tasks, by their size. That size can be overstated:
 * to align the weights, and for the driver that expects no task to be smaller than the first.
 */
static uint64_t stated_size(const struct submission *p)
{
	uint64_t size = MAX(p->stream.len, (uint64_t)p->bootstrap.len * p->ntasks);

	return round_up(size, DRM_WEIGHTS_ALIGNMENT) % KERNEL_ALIGNMENT
		       ? round_up(size, KERNEL_ALIGNMENT)
		       : size;
}

/* The driver does not say which chip it has, but all that a host can drive run the same tasks. */
static int prepare(struct drm *drm, struct arena *a)
{
	const struct job *job = drm->job->job;
	const struct program *p = job->program;
	struct regdb *db = drm->dev->db;

	for (int slot = DRM_SLOTS; slot < MAX_SLOTS; slot++)
		if (job->slots[slot].bytes)
			return diag_error(a->diag, LOC_NONE,
					  "it uses slot %d, and the driver has %d", slot,
					  DRM_SLOTS);
	for (size_t i = 0; i < db->nsocs; i++) {
		struct soc *soc = db->socs[i];
		const struct soc_fields *fields;

		if (soc->units[0].driver != DRIVER_HOST || !soc->chip || !soc->chip->generation ||
		    strcmp(soc->chip->generation->name, p->gen->name) != 0 || soc_load(db, soc) < 0)
			continue;
		fields = soc_fields_new(soc, a);
		return fields ? submission_make(&job_of(drm)->submission, job, fields, a) : -1;
	}
	return diag_error(a->diag, LOC_NONE, "the database has no task manager for %s",
			  p->gen->name);
}

static int load(struct drm *drm)
{
	struct abi1_job *j = job_of(drm);
	const struct submission *p = &j->submission;
	uint64_t weights_off = round_up(stated_size(p), DRM_WEIGHTS_ALIGNMENT);
	struct span weights = job_contents(j->common.job, SLOT_WEIGHTS);

	if (drm_buffer_new(drm, &j->slots[SLOT_TASKS], weights_off + weights.len, p->stream) < 0 ||
	    drm_buffer_new(drm, &j->bootstrap, p->bootstrap.len, p->bootstrap) < 0)
		return -1;
	if (weights.len)
		memcpy(j->slots[SLOT_TASKS].mapping.bytes + weights_off, weights.data, weights.len);
	for (int slot = SLOT_WEIGHTS + 1; slot < DRM_SLOTS; slot++) {
		const struct memory *m = &j->common.job->slots[slot];

		if (m->bytes && drm_buffer_new(drm, &j->slots[slot], m->size,
					       (struct span){ m->bytes, m->size }) < 0)
			return -1;
	}
	return 0;
}

static int submit(struct drm *drm)
{
	const struct abi1_job *j = job_of(drm);
	struct drm_submit request = { .tsk_size = stated_size(&j->submission),
				      .td_count = (uint32_t)j->submission.ntasks,
				      .td_size = (uint32_t)j->submission.bootstrap.len,
				      .btsp_handle = j->bootstrap.handle };

	for (int slot = 0; slot < DRM_SLOTS; slot++)
		request.handles[slot] = j->slots[slot].handle;
	return drm_call(drm, STEP_RUN, DRM_SUBMIT, &request);
}

static void fetch(struct drm *drm)
{
	const struct memory *slots = drm->job->job->slots;

	for (int slot = SLOT_WEIGHTS + 1; slot < DRM_SLOTS; slot++)
		if (job_of(drm)->slots[slot].mapping.bytes)
			memcpy(slots[slot].bytes, job_of(drm)->slots[slot].mapping.bytes,
			       slots[slot].size);
}

static void release(struct drm *drm)
{
	ARRAY_EACH(struct drm_buffer, b, job_of(drm)->slots, DRM_SLOTS)
		drm_buffer_free(drm, b);
	drm_buffer_free(drm, &job_of(drm)->bootstrap);
}

/* Where the driver does not watch the DARTs, a fault times out, and EIO is about events alone. */
static struct drm_cause explain_stall(const struct drm *drm, int error)
{
	const struct soc_constant *c =
		drm->soc ? soc_find_constant(drm->soc, "linux_sees_faults") : NULL;
	bool sees_faults = drm->major > 0 && c && c->value;
	bool fault = error == EIO && (sees_faults || !drm->soc);
	const char *what;

	if (fault)
		what = "the driver saw a DART fault, or events that make no sense";
	else if (error == EIO)
		what = "the driver saw events that make no sense";
	else if (sees_faults)
		what = "the driver gave up waiting for the engine";
	else
		what = "the driver gave up waiting for the engine, and may have missed a DART fault";
	return (struct drm_cause){
		.reaction = fault ? REACT_FAULT : REACT_HUNG,
		.text = arena_printf(drm->job->work, "%s%s", what,
				     drm_is_wedged(drm) ? "; it could not reset the engine" : ""),
	};
}

/* A wedged driver fails new buffers with ENODEV and jobs with ECANCELED, and has run nothing. */
static struct drm_cause explain_wedge(const struct drm *drm, int error)
{
	return (struct drm_cause){
		.reaction = REACT_REOPEN,
		.text = arena_printf(
			drm->job->work,
			"the driver %s wedged after a hang, and opening it again did not help; close "
			"other programs that use it, write 1 to %s/reset as root, or restart the machine",
			error == ECANCELED || drm_is_wedged(drm) ? "is"
								 : "has lost its device or is",
			drm->folder ? drm->folder : "its folder in sysfs"),
	};
}

static struct drm_cause explain(const struct drm *drm)
{
	static const struct drm_cause causes[] = {
		{ STEP_BUFFER, ENOSPC, REACT_STOP,
		  "the engine's 4 GiB of addresses are used; close other programs that use it" },
		{ STEP_RUN, EINVAL, REACT_STOP,
		  "it rejects the sizes of the tasks, or a buffer; please report this with the program" },
		{ STEP_RUN, ENOTTY, REACT_STOP,
		  "this driver has no call to submit tasks; load the one for this chip" },
		{ 0 },
	};
	const struct drm_failure *f = &drm->job->failure;

	if (f->error == ENODEV || f->error == ECANCELED)
		return explain_wedge(drm, f->error);
	if (f->step == STEP_RUN && (f->error == ETIMEDOUT || f->error == EIO))
		return explain_stall(drm, f->error);
	return drm_find_cause(drm, causes);
}

const struct drm_abi drm_abi1 = {
	.number = 1,
	.job_size = sizeof(struct abi1_job),
	.clock = "the host's clock around each call to the driver, which includes waking the "
		 "engine and polling it",
	.reopened = "the driver was wedged after a hang, and took the job once it was opened "
		    "again; hold its results against known ones",
	.prepare = prepare,
	.load = load,
	.submit = submit,
	.fetch = fetch,
	.release = release,
	.explain = explain,
};
