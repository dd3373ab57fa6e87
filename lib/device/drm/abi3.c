/*
 * ABI 3, of M4 and later chips: the driver takes a whole .hwx and owns all memory.
 *
 * The first call copies the surfaces, since only then does the driver mark the outputs so that gaps
 * show. Where it can, the calls after that work in place, on mapped surfaces.
 */
#include "device/drm/private.h"
#include "loader/load.h"
#include "program/slots.h"

struct abi3_job {
	struct drm_job common;
	struct load load;
	struct drm_h16_buffer copies[DRM_WIDE_SURFACES];
	struct memory own[DRM_WIDE_SURFACES], mapped[DRM_WIDE_SURFACES];
	bool is_loaded, is_mapped;
	uint64_t ncalls; /* that have finished since the load */
};

static struct abi3_job *job_of(const struct drm *drm)
{
	return (struct abi3_job *)drm->job;
}

static int check_reach(const struct job *job, const struct load_buffer *b, struct diag *d)
{
	if (b->role == ROLE_INPUT || !(job->user_slots & slot_mask(b->slot)))
		return 0;
	if (b->role == ROLE_SCRATCH)
		return diag_error(
			d, LOC_NONE,
			"with ABI 3 the scratch is the kernel's, so it cannot be given or "
			"saved; make that tensor an input or an output");
	return diag_error(d, LOC_NONE,
			  "with ABI 3 the driver fills each output with 0x%x, so '%s' cannot start "
			  "with other contents; a plain --fill accepts its gaps",
			  DRM_FILL, b->name);
}

static int prepare(struct drm *drm, struct arena *a)
{
	struct abi3_job *j = job_of(drm);
	const struct job *job = j->common.job;

	if (load_make(&j->load, drm->abi->number, job->program, job->procedure, job->slots, a) < 0)
		return -1;
	if (j->load.wide && drm->minor < DRM_MINOR_WIDE)
		return diag_error(a->diag, LOC_NONE,
				  "the driver has ABI %" PRId32 ".%" PRId32
				  ", and several outputs or more than %d ports take %" PRId32
				  ".%d; update the kernel",
				  drm->major, drm->minor, DRM_SURFACES, drm->major, DRM_MINOR_WIDE);
	ARRAY_EACH(const struct load_buffer, b, j->load.buffers, j->load.nbuffers)
		if (check_reach(job, b, a->diag) < 0)
			return -1;
	for (size_t i = 0; i < j->load.nports; i++) {
		const struct load_buffer *b = &j->load.buffers[i];
		struct span given = span_clip(job_contents(job, b->slot), 0, b->tensor_size);

		j->own[i] = (struct memory){ arena_alloc(a, b->tensor_size, 1), b->tensor_size };
		j->copies[i] =
			(struct drm_h16_buffer){ (uintptr_t)j->own[i].bytes, b->tensor_size };
		if (!j->own[i].bytes)
			return -1;
		if (given.len)
			memcpy(j->own[i].bytes, given.data, given.len);
	}
	return 0;
}

static int compare_surfaces(const struct drm *drm, uint32_t count, const uint64_t *sizes,
			    const uint32_t *directions)
{
	const struct load *load = &job_of(drm)->load;
	bool same = count == load->nports;

	for (size_t i = 0; same && i < count; i++)
		same = sizes[i] == load->buffers[i].tensor_size &&
		       directions[i] == (load->buffers[i].role == ROLE_OUTPUT
						 ? DRM_DIRECTION_OUTPUT
						 : DRM_DIRECTION_INPUT);
	return same ? 0
		    : diag_error(
			      drm->dev->diag, loc_file(drm->path),
			      "the driver finds other surfaces in the program than anekit does, so "
			      "it is not run; please report this with the program");
}

/* Every version has the narrow load, so the wide one is only for programs that need it. */
static int load_program(struct drm *drm, struct drm_h16_program program)
{
	struct drm_h16_load narrow = { .program = program };
	struct drm_h16_load_wide wide = { .program = program };
	struct abi3_job *j = job_of(drm);

	if ((j->load.wide ? drm_call(drm, STEP_LOAD, DRM_H16_LOAD_WIDE, &wide)
			  : drm_call(drm, STEP_LOAD, DRM_H16_LOAD, &narrow)) < 0)
		return -1;
	j->is_loaded = true;
	return j->load.wide ? compare_surfaces(drm, wide.program.surface_count, wide.surface_size,
					       wide.surface_direction)
			    : compare_surfaces(drm, narrow.program.surface_count,
					       narrow.surface_size, narrow.surface_direction);
}

/* A call in place is promised only what was written through the mappings. */
static int map_surfaces(struct drm *drm)
{
	struct abi3_job *j = job_of(drm);

	for (size_t i = 0; i < j->load.nports; i++) {
		bool is_input = j->load.buffers[i].role == ROLE_INPUT;

		if (drm_map(drm, DRM_SURFACE_OFFSET(i),
			    (size_t)round_up(j->own[i].size, PAGE_BYTES), is_input,
			    &j->mapped[i]) < 0)
			return -1;
		if (is_input)
			memcpy(j->mapped[i].bytes, j->own[i].bytes, j->own[i].size);
	}
	return 0;
}

static int load(struct drm *drm)
{
	struct abi3_job *j = job_of(drm);
	struct drm_h16_section sections[NLOAD_SECTIONS];
	struct drm_h16_program program = { .hwx_ptr = (uintptr_t)j->load.hwx.data,
					   .hwx_size = j->load.hwx.len,
					   .sections_ptr = (uintptr_t)sections };

	for (enum load_section s = 0; s < NLOAD_SECTIONS; s++) {
		struct span bytes = j->load.sections[s];
		uint32_t kind = load_section_number(j->load.abi, s);

		if (kind)
			sections[program.section_count++] =
				(struct drm_h16_section){ kind, (uint32_t)bytes.len,
							  (uintptr_t)bytes.data };
	}
	if (load_program(drm, program) < 0)
		return -1;

	/* A kernel with smaller pages maps nothing, and then every call copies. */
	j->is_mapped =
		j->common.job->repeat > 1 && drm->minor >= DRM_MINOR_MAPS && map_surfaces(drm) == 0;
	j->common.failure.step = 0;
	return 0;
}

static int submit(struct drm *drm)
{
	struct abi3_job *j = job_of(drm);
	struct drm_h16_exec request = { .count = (uint32_t)j->load.nports };

	if (j->is_mapped && j->ncalls)
		request.flags = DRM_EXEC_IN_PLACE;
	else
		request.buffers_ptr = (uintptr_t)j->copies;
	if (drm_call(drm, STEP_RUN, DRM_H16_EXEC, &request) < 0)
		return -1;
	j->ncalls++;
	return 0;
}

/* As fp16 the driver's filling is a NaN, which no task stores. There the job's own preset stays. */
static void copy_output(struct memory to, const uint8_t *from, size_t size, bool is_fp16)
{
	if (!is_fp16) {
		memcpy(to.bytes, from, MIN(to.size, size));
		return;
	}
	for (size_t off = 0; off + 2 <= MIN(to.size, size); off += 2)
		if (from[off] != DRM_FILL || from[off + 1] != DRM_FILL)
			memcpy(to.bytes + off, from + off, 2);
}

/* The scratch cannot be read, so it gets the filling too, lest zeros pass for results. */
static void fetch(struct drm *drm)
{
	const struct abi3_job *j = job_of(drm);
	const struct job *job = j->common.job;

	for (size_t i = 0; j->ncalls && i < j->load.nbuffers; i++) {
		const struct load_buffer *b = &j->load.buffers[i];
		struct memory to = job->slots[b->slot];

		if (to.bytes && b->role == ROLE_SCRATCH)
			memset(to.bytes, DRM_FILL, to.size);
		else if (to.bytes && b->role == ROLE_OUTPUT)
			copy_output(to, (j->is_mapped ? j->mapped : j->own)[i].bytes,
				    j->own[i].size, job->fp16_slots & slot_mask(b->slot));
	}
}

/* Only closing the node unloads a program. */
static void release(struct drm *drm)
{
	struct abi3_job *j = job_of(drm);

	ARRAY_EACH(struct memory, m, j->mapped, DRM_WIDE_SURFACES)
		drm_unmap(drm, m);
	if (j->is_loaded)
		drm_close(drm);
	j->is_loaded = j->is_mapped = false;
	j->ncalls = 0;
}

#define QUARANTINES                                                                            \
	"the driver quarantines the engine, which may take a restart of the machine, and the " \
	"kernel's log (dmesg) has the firmware's"

static const struct drm_cause causes[] = {
	{ STEP_LOAD, ENOEXEC, REACT_REFUSED,
	  "the driver refuses it and gives no reason, though it keeps all the rules that anekit "
	  "knows; please report this with the program and the kernel's version" },
	{ STEP_LOAD, EBUSY, REACT_STOP,
	  "this driver holds one program at a time, and its first version one for each boot; close "
	  "other programs that use the engine, or restart the machine" },
	{ STEP_LOAD | ONLY_AT_ONCE, EIO, REACT_REOPEN,
	  "the engine is quarantined after an earlier failure, and opening the driver again did not "
	  "help; restart the machine" },
	{ STEP_LOAD, EIO, REACT_BLAME, "the firmware reported a failure; " QUARANTINES },
	{ STEP_LOAD, ETIMEDOUT, REACT_BLAME, "the firmware did not answer; " QUARANTINES },
	{ STEP_LOAD, ENOMEM, REACT_STOP,
	  "memory or the engine's addresses are used; close other programs, or restart the machine" },
	{ STEP_RUN, ETIMEDOUT, REACT_HUNG, "the firmware did not finish in 3 s; " QUARANTINES },
	{ STEP_RUN, EIO, REACT_FAULT,
	  "the firmware reported a failure, of this job or of another program's; " QUARANTINES },
	{ STEP_ANY, DRM_EREMOTEIO, REACT_BLAME, "the firmware refused it; " QUARANTINES },
	{ STEP_ANY, EPROTO, REACT_BLAME, "the firmware's answer was garbled; " QUARANTINES },
	{ STEP_ANY, ENODEV, REACT_REOPEN,
	  "the program was lost, as it is when the machine sleeps, and so was a second load; keep "
	  "the machine awake, or restart it" },
	{ STEP_ANY, EAGAIN, REACT_REOPEN,
	  "the driver is turning the engine off and on; try again in a moment" },
	{ STEP_ANY, EINVAL, REACT_STOP,
	  "it rejects a flag, a count or a size, or lacks this call; please report this with the "
	  "kernel's version" },
	{ 0 },
};

static struct drm_cause explain(const struct drm *drm)
{
	return drm_find_cause(drm, causes);
}

const struct drm_abi drm_abi3 = {
	.number = 3,
	.job_size = sizeof(struct abi3_job),
	.clock = "the host's clock around each call to the driver, which includes copying the "
		 "surfaces in the first, and in all where they cannot be mapped",
	.prepare = prepare,
	.load = load,
	.submit = submit,
	.fetch = fetch,
	.release = release,
	.explain = explain,
};
