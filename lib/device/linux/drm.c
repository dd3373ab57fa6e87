/* Linux's `ane` driver, which runs programs and shows no registers. */
#include "device/backend.h"

#ifdef __linux__

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "device/linux/drm_abi.h"
#include "device/submission.h"
#include "device/wiring.h"

enum {
	MAX_NODES = 64,
	WEIGHTS_ALIGNMENT = 64,
};

struct drm {
	struct device dev;
	struct arena arena;
	const char *path;
	int fd;
};

/* A buffer of the driver's, which the engine can reach. */
struct object {
	uint32_t handle;
	bool exists;
	uint8_t *bytes;
	size_t size;
};

struct objects {
	struct object slots[DRM_SLOTS], bootstrap;
};

static struct drm *drm_of(struct device *dev)
{
	return (struct drm *)dev;
}

/* 0 or an errno. No call is repeated: an interrupted job may have run. */
static int call(const struct drm *drm, uint32_t request, void *argument)
{
	return ioctl(drm->fd, request, argument) < 0 ? errno : 0;
}

/* Only the version tells the ABIs apart, and they give one number to different calls. */
static int check_version(struct drm *drm, const struct drm_version *v)
{
	static const char *const others[] = { "for the firmware of M2 chips", "for M4 and later" };
	uint32_t other = (uint32_t)v->major - DRM_LAST_ABI - 1;

	if (v->major < 0 || v->major > DRM_LAST_ABI)
		return diag_error(drm->dev.diag, loc_file(drm->path),
				  "the driver has ABI %" PRId32 ", %s; only 0 and 1, for M1 chips, "
				  "are supported",
				  v->major,
				  other < ARRAY_LEN(others) ? others[other] : "which is unknown");
	drm->dev.description = arena_printf(&drm->arena, "%s, the ane driver with ABI %" PRId32,
					    drm->path, v->major);
	return drm->dev.description ? 0 : -1;
}

/* Leaves it open only if it is the engine's. */
static int open_node(struct drm *drm, const char *path, struct drm_version *v, struct diag *d)
{
	char name[32] = "";
	int error;

	*v = (struct drm_version){ .name_len = sizeof(name) - 1, .name = (uintptr_t)name };
	drm->path = path;
	drm->fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
	if (drm->fd < 0)
		return diag_error(d, LOC_NONE, "cannot open %s: %s", path, strerror(errno));
	error = call(drm, DRM_VERSION, v);
	v->name = 0;
	if (!error && strcmp(name, "ane") == 0)
		return 0;
	close(drm->fd);
	drm->fd = -1;
	if (error)
		return diag_error(d, LOC_NONE, "%s is no DRM device: %s", path, strerror(error));
	return diag_error(d, LOC_NONE, "%s belongs to the driver '%s', not to 'ane'", path, name);
}

/* Where none will do, what was wrong with each is worth telling. */
static int search(struct drm *drm, const char *folder, struct drm_version *v)
{
	struct diag tried = { 0 };

	for (int i = 0; i < MAX_NODES && drm->fd < 0; i++) {
		const char *path = arena_printf(&drm->arena, "%s/accel%d", folder, i);

		if (path && path_exists(path))
			open_node(drm, path, v, &tried);
	}
	for (const struct message *m = tried.first; m && drm->fd < 0; m = m->next)
		diag_remark(drm->dev.diag, LOC_NONE, "%s", m->text);
	diag_release(&tried);
	if (drm->fd >= 0)
		return 0;
	return diag_error(drm->dev.diag, LOC_NONE,
			  "no device in %s belongs to the ane driver; is its module loaded?",
			  folder);
}

static int drm_open(struct device *dev, const char *argument)
{
	struct drm *drm = drm_of(dev);
	struct drm_version v = { 0 };
	const char *path;

	drm->fd = -1;
	drm->arena.diag = dev->diag;
	path = arena_printf(&drm->arena, "%s", argument ? argument : "/dev/accel");
	if (!path || (argument && !path_is_folder(path) ? open_node(drm, path, &v, dev->diag)
							: search(drm, path, &v)) < 0)
		return -1;
	return check_version(drm, &v);
}

static void drm_close(struct device *dev)
{
	if (drm_of(dev)->fd >= 0)
		close(drm_of(dev)->fd);
	arena_release(&drm_of(dev)->arena);
}

static int object_new(const struct drm *drm, struct object *o, size_t size, struct span content)
{
	struct drm_bo_init init = { .size = round_up(MAX(size, 1), PAGE_BYTES) };
	int error = call(drm, DRM_BO_INIT, &init);
	void *bytes;

	if (error)
		return diag_error(drm->dev.diag, loc_file(drm->path),
				  "the driver gives no buffer of %" PRIu64 " bytes: %s", init.size,
				  strerror(error));
	*o = (struct object){ init.handle, true, NULL, round_up(MAX(size, 1), PAGE_BYTES) };
	bytes = mmap(NULL, o->size, PROT_READ | PROT_WRITE, MAP_SHARED, drm->fd,
		     (off_t)init.offset);
	if (bytes == MAP_FAILED)
		return diag_error(drm->dev.diag, loc_file(drm->path), "cannot map a buffer: %s",
				  strerror(errno));
	o->bytes = memset(bytes, 0, o->size);
	if (content.len)
		memcpy(o->bytes, content.data, content.len);
	return 0;
}

/* The first driver frees the pages at once, mapped or not. */
static void object_free(const struct drm *drm, const struct object *o)
{
	if (o->bytes)
		munmap(o->bytes, o->size);
	if (o->exists)
		call(drm, DRM_BO_FREE, &(struct drm_bo_free){ .handle = o->handle });
}

/*
 * The driver puts the weights' slot behind the tasks, by their size. That size can be overstated:
 * to align the weights, and for the driver that expects no task to be smaller than the first.
 */
static uint64_t stated_size(const struct submission *p)
{
	uint64_t size = MAX(p->stream.len, (uint64_t)p->bootstrap.len * p->ntasks);

	return round_up(size, DRM_WEIGHTS_ALIGNMENT) % WEIGHTS_ALIGNMENT
		       ? round_up(size, WEIGHTS_ALIGNMENT)
		       : size;
}

/* The driver does not say which chip it has, but all that a host can drive run the same tasks. */
static int prepare(const struct drm *drm, const struct job *job, struct submission *s,
		   struct arena *a)
{
	const struct program *p = job->program;
	struct regdb *db = drm->dev.db;

	if (regdb_read_socs(db) < 0)
		return -1;
	for (size_t i = 0; p->gen && i < db->nsocs; i++) {
		struct soc *soc = db->socs[i];
		const struct wiring *w;

		if (soc->units[0].driver != DRIVER_HOST || !soc->chip || !soc->chip->generation ||
		    strcmp(soc->chip->generation->name, p->gen->name) != 0)
			continue;
		w = soc_load(db, soc) < 0 ? NULL : wiring_new(soc, a);
		return w ? submission_make(s, job, (uint32_t)w->network, a) : -1;
	}
	return diag_error(a->diag, loc_file(p->name),
			  "this is a program for %s, and the driver is for M1 chips",
			  p->gen ? p->gen->name : "an unknown generation");
}

static int upload(const struct drm *drm, const struct job *job, const struct submission *p,
		  struct objects *o, struct drm_submit *s)
{
	uint64_t weights_off = round_up(stated_size(p), DRM_WEIGHTS_ALIGNMENT);
	struct span weights = job_contents(job, SLOT_WEIGHTS);

	/* One byte more, since the driver wants the buffer to be larger than the tasks. */
	if (object_new(drm, &o->slots[SLOT_TASKS], weights_off + weights.len + 1, p->stream) < 0 ||
	    object_new(drm, &o->bootstrap, p->bootstrap.len, p->bootstrap) < 0)
		return -1;
	if (weights.len)
		memcpy(o->slots[SLOT_TASKS].bytes + weights_off, weights.data, weights.len);
	for (int slot = SLOT_WEIGHTS + 1; slot < MAX_SLOTS; slot++) {
		const struct memory *m = &job->slots[slot];

		if (m->bytes && slot >= DRM_SLOTS)
			return diag_error(drm->dev.diag, loc_file(job->program->name),
					  "it uses slot %d, and the driver has %d", slot,
					  DRM_SLOTS);
		if (m->bytes && object_new(drm, &o->slots[slot], m->size,
					   (struct span){ m->bytes, m->size }) < 0)
			return -1;
	}
	*s = (struct drm_submit){ .tsk_size = stated_size(p),
				  .td_count = (uint32_t)p->ntasks,
				  .td_size = (uint32_t)p->bootstrap.len,
				  .btsp_handle = o->bootstrap.handle };
	for (int slot = 0; slot < DRM_SLOTS; slot++)
		s->handles[slot] = o->slots[slot].handle;
	return 0;
}

static int explain(const struct drm *drm, int error, struct outcome *outcome)
{
	const char *why = "";

	if (error == ETIMEDOUT || error == EIO) {
		outcome->ending = error == EIO ? ENDING_FAULT : ENDING_HUNG;
		outcome->detail =
			error == EIO ? "the driver saw a DART fault, or events that make no sense"
				     : "the driver gave up waiting for the engine";
		return 0;
	}
	if (error == ECANCELED)
		why = "; the engine is wedged after a hang, until the driver's sysfs file 'reset' is "
		      "written or the machine restarts";
	else if (error == EINVAL)
		why = "; it rejects the sizes of the tasks, or a buffer";
	else if (error == ENODEV)
		why = "; the device has been removed";
	else if (error == ENOTTY)
		why = "; this driver has no call to submit tasks";
	return diag_error(drm->dev.diag, loc_file(drm->path),
			  "the driver did not run the job: %s%s", strerror(error), why);
}

static int submit(const struct drm *drm, const struct drm_submit *s, const struct job *job,
		  struct outcome *outcome)
{
	outcome->clock =
		"the host's clock around each call to the driver, which includes waking the "
		"engine and polling it";
	for (uint64_t i = 0; i < job->repeat; i++) {
		struct drm_submit copy = *s;
		struct measurement *m;
		double start, end;
		int error;

		if (device_is_interrupted(&drm->dev.options))
			return diag_error(drm->dev.diag, LOC_NONE, "interrupted");
		start = clock_seconds();
		error = call(drm, DRM_SUBMIT, &copy);
		end = clock_seconds();
		if (error)
			return explain(drm, error, outcome);
		m = ARENA_PUSH(&outcome->arena, outcome->runs, outcome->nruns);
		if (!m)
			return -1;
		*m = (struct measurement){ (end - start) * 1e6, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN };
		job_show_progress(job, outcome->nruns);
	}
	return 0;
}

static int drm_run(struct device *dev, const struct job *job, struct outcome *outcome)
{
	const struct drm *drm = drm_of(dev);
	struct objects o = { 0 };
	struct drm_submit s;
	struct arena work = { .diag = dev->diag };
	struct submission p;
	int status = -1;

	outcome->ending = ENDING_DONE;
	if (prepare(drm, job, &p, &work) == 0 && upload(drm, job, &p, &o, &s) == 0)
		status = submit(drm, &s, job, outcome);
	for (int slot = 0; slot < DRM_SLOTS; slot++) {
		if (status == 0 && slot > SLOT_WEIGHTS && o.slots[slot].bytes)
			memcpy(job->slots[slot].bytes, o.slots[slot].bytes, job->slots[slot].size);
		object_free(drm, &o.slots[slot]);
	}
	object_free(drm, &o.bootstrap);
	arena_release(&work);
	return status;
}

const struct backend drm_backend = {
	.name = "drm",
	.size = sizeof(struct drm),
	.open = drm_open,
	.close = drm_close,
	.run = drm_run,
};

#else

const struct backend drm_backend = { .name = "drm", .needs = "Linux" };

#endif
