/*
 * ABI 2, of M2 chips: each section and each surface goes into a buffer of the driver's, which the
 * firmware reads in place.
 */
#include <stdlib.h>

#include "device/drm/private.h"
#include "loader/load.h"

struct abi2_job {
	struct drm_job common;
	struct load load;
	struct drm_buffer sections[NLOAD_SECTIONS], *surfaces;
	struct drm_exec_io *io;
	struct drm_proc_create ids;
};

static struct abi2_job *job_of(const struct drm *drm)
{
	return (struct abi2_job *)drm->job;
}

static int prepare(struct drm *drm, struct arena *a)
{
	struct abi2_job *j = job_of(drm);
	const struct job *job = j->common.job;

	if (load_make(&j->load, drm->abi->number, job->program, job->procedure, job->slots, a) < 0)
		return -1;
	j->io = arena_alloc(a, j->load.nbuffers, sizeof(*j->io));
	j->surfaces = arena_alloc(a, j->load.nbuffers, sizeof(*j->surfaces));
	return j->io && j->surfaces ? 0 : -1;
}

static int upload_surfaces(struct drm *drm)
{
	struct abi2_job *j = job_of(drm);

	for (size_t i = 0; i < j->load.nbuffers; i++) {
		const struct load_buffer *b = &j->load.buffers[i];

		if (drm_buffer_new(drm, &j->surfaces[i], b->size,
				   job_contents(j->common.job, b->slot)) < 0)
			return -1;
		j->io[i] = (struct drm_exec_io){ .buffer_id = b->id,
						 .bo_handle = j->surfaces[i].handle,
						 .type = b->role == ROLE_OUTPUT,
						 .size = b->size };
	}
	return 0;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(((const struct drm_section *)a)->id, ((const struct drm_section *)b)->id);
}

/*
 * The surfaces come first, so that a want of memory costs no program. The sections go by rising id
 * as with other clients, since the driver takes equal ones in equal order for one program.
 */
static int load(struct drm *drm)
{
	struct abi2_job *j = job_of(drm);
	struct drm_section sections[NLOAD_SECTIONS];
	struct drm_prog_load request = { .sections_ptr = (uintptr_t)sections };

	if (upload_surfaces(drm) < 0)
		return -1;
	for (enum load_section s = 0; s < NLOAD_SECTIONS; s++) {
		struct span bytes = j->load.sections[s];

		if (drm_buffer_new(drm, &j->sections[s], bytes.len, bytes) < 0)
			return -1;
		sections[request.section_count++] =
			(struct drm_section){ load_section_number(j->load.abi, s),
					      j->sections[s].handle, bytes.len, 0 };
	}
	qsort(sections, request.section_count, sizeof(*sections), compare_ids);
	if (drm_call(drm, STEP_LOAD, DRM_PROG_LOAD, &request) < 0)
		return -1;
	j->ids = (struct drm_proc_create){ .prog_id = request.prog_id_out };
	return drm_call(drm, STEP_LOAD, DRM_PROC_CREATE, &j->ids);
}

static int submit(struct drm *drm)
{
	const struct abi2_job *j = job_of(drm);
	struct drm_exec request = { .prog_id = j->ids.prog_id,
				    .proc_id = j->ids.proc_id_out,
				    .priority = DRM_PRIORITY,
				    .timeout_ms = DRM_TIMEOUT_MS,
				    .count = (uint32_t)j->load.nbuffers,
				    .io_ptr = (uintptr_t)j->io };

	return drm_call(drm, STEP_RUN, DRM_EXEC, &request);
}

static void fetch(struct drm *drm)
{
	const struct abi2_job *j = job_of(drm);

	for (size_t i = 0; j->surfaces && i < j->load.nbuffers; i++) {
		struct memory to = j->common.job->slots[j->load.buffers[i].slot];

		if (to.bytes && j->surfaces[i].mapping.bytes)
			memcpy(to.bytes, j->surfaces[i].mapping.bytes,
			       MIN(to.size, j->load.buffers[i].size));
	}
}

static void release(struct drm *drm)
{
	struct abi2_job *j = job_of(drm);

	for (size_t i = 0; j->surfaces && i < j->load.nbuffers; i++)
		drm_buffer_free(drm, &j->surfaces[i]);
	ARRAY_EACH(struct drm_buffer, b, j->sections, NLOAD_SECTIONS)
		drm_buffer_free(drm, b);
}

#define QUARANTINES "the driver quarantines the engine, which may take a restart of the machine"
#define QUARANTINED                                                                             \
	"the engine is quarantined after an earlier failure, and opening the driver again did " \
	"not help; restart the machine"

#define FORGETS \
	"the firmware keeps restarting, and forgets its programs; see the kernel's log (dmesg)"

/* Only later drivers unload programs and restart the firmware, and no call tells which this is. */
static const struct drm_cause causes[] = {
	{ STEP_BUFFER, ENOSPC, REACT_REOPEN,
	  "its buffers have reached the module's bo_total_max_mb; close other programs that use "
	  "the engine, or restart the machine" },
	{ STEP_BUFFER | STEP_LOAD, ENOMEM, REACT_REOPEN,
	  "memory or the engine's 4 GiB of addresses are used, and some drivers keep every program "
	  "that was loaded; close other programs, or restart the machine" },
	{ STEP_BUFFER, ERANGE, REACT_REOPEN,
	  "its address would collide with the firmware's; close other programs that use the "
	  "engine, or restart the machine" },
	{ STEP_BUFFER | STEP_LOAD, EIO, REACT_REOPEN, QUARANTINED },
	{ STEP_LOAD, ENOSPC, REACT_REOPEN,
	  "the firmware holds 250 programs, and each edit makes a new one; close other programs "
	  "that use the engine, or restart the machine" },
	{ STEP_LOAD | ONLY_AT_ONCE, ETIMEDOUT, REACT_REOPEN, QUARANTINED },
	{ STEP_LOAD, ETIMEDOUT, REACT_BLAME, "the firmware did not answer; " QUARANTINES },
	{ STEP_LOAD | STEP_RUN, EPROTO, REACT_BLAME,
	  "the firmware refused it; " QUARANTINES "; please report this with the program" },
	{ STEP_RUN, ETIMEDOUT, REACT_HUNG,
	  "the firmware did not finish in 5 s, which is also how a fault shows, or another "
	  "program's failure; " QUARANTINES },
	{ STEP_RUN, ESTALE, REACT_REOPEN, FORGETS },
	{ STEP_LOAD | STEP_RUN, ENOENT, REACT_REOPEN, FORGETS },
	{ STEP_ANY, EHOSTDOWN, REACT_REOPEN,
	  "the driver admits no work while it recovers or the machine goes to sleep; try again, or "
	  "restart the machine" },
	{ STEP_ANY, ENODEV, REACT_REOPEN,
	  "the firmware is not running; see the kernel's log (dmesg), and restart the machine" },
	{ STEP_ANY, EINVAL, REACT_STOP,
	  "it rejects a count, an id or a size; please report this with the program" },
	{ 0 },
};

static struct drm_cause explain(const struct drm *drm)
{
	return drm_find_cause(drm, causes);
}

const struct drm_abi drm_abi2 = {
	.number = 2,
	.job_size = sizeof(struct abi2_job),
	.max_programs = DRM_MAX_PROGRAMS,
	.clock = "the host's clock around each call to the driver, which includes a sleep after "
		 "the job (call_settle_us, 1 ms unless changed)",
	.prepare = prepare,
	.load = load,
	.submit = submit,
	.fetch = fetch,
	.release = release,
	.explain = explain,
};
