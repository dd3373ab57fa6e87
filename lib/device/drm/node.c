/* Opening a driver's node, learning what is behind it, and calling it. */
#include "base/clock.h"
#include "base/number.h"
#include "device/drm/private.h"
#include "device/linux/sysfs.h"
#include "device/submission.h"

/* No driver has a shorter deadline than twice this. */
#define AT_ONCE_SECONDS 0.5

static const struct drm_abi *const abis[] = { &drm_abi1, &drm_abi1, &drm_abi2, &drm_abi3 };

int drm_open(struct drm *drm, struct diag *d)
{
	char name[32] = "";
	struct drm_version v = { .name_len = sizeof(name) - 1,
				 .name = (uintptr_t)name,
				 .desc_len = sizeof(drm->text) - 1,
				 .desc = (uintptr_t)memset(drm->text, 0, sizeof(drm->text)) };
	int error = drm->node->open(drm->dev, drm->path);

	if (error)
		return diag_error(d, LOC_NONE, "cannot open %s: %s%s", drm->path, strerror(error),
				  error == EACCES ? "; join the group that owns it" : "");
	drm->is_open = true;
	error = drm->node->call(drm->dev, DRM_VERSION, &v);
	drm->major = v.major;
	drm->minor = v.minor;
	if (!error && strcmp(name, "ane") == 0)
		return 0;
	drm_close(drm);
	if (error)
		return diag_error(d, LOC_NONE, "%s is no DRM device: %s", drm->path,
				  strerror(error));
	return diag_error(d, LOC_NONE, "%s belongs to the driver '%s', not to 'ane'", drm->path,
			  name);
}

void drm_close(struct drm *drm)
{
	if (drm->is_open)
		drm->node->close(drm->dev);
	drm->is_open = false;
}

/* Not every driver tells its family, so it is asked only where the ABI leaves a choice. */
static const struct generation *find_generation(struct drm *drm)
{
	const struct regdb *db = drm->dev->db;
	const struct generation *found = NULL;
	struct drm_get_caps caps = { 0 };
	char name[NUMBER_MAX] = "h";
	size_t n = 0;

	for (size_t i = 0; i < db->ngenerations; i++)
		if (db->generations[i]->linux_abi == drm->abi->number && !n++)
			found = db->generations[i];
	if (n == 1)
		return found;
	if (drm->node->call(drm->dev, DRM_GET_CAPS, &caps) != 0)
		return drm->soc && drm->soc->chip ? drm->soc->chip->generation : NULL;
	*put_uint(name + 1, caps.chip_family) = '\0';
	return regdb_find_generation(db, span_of_string(name));
}

/* Only the version tells the ABIs apart, and they give one number to different calls. */
int drm_attach(struct drm *drm)
{
	struct device *dev = drm->dev;

	if ((uint32_t)drm->major >= ARRAY_LEN(abis))
		return diag_error(dev->diag, loc_file(drm->path),
				  "the driver has ABI %" PRId32
				  ", which is unknown; 0 to %zu are supported",
				  drm->major, ARRAY_LEN(abis) - 1);
	if (regdb_read_socs(dev->db) < 0)
		return -1;
	drm->abi = abis[drm->major];
	drm->gen = find_generation(drm);
	dev->drm = drm;
	dev->driver = &drm_driver;
	dev->max_programs = drm->abi->max_programs;
	dev->traces_tasks = drm->sysfs && drm->abi == &drm_abi2;
	return 0;
}

bool drm_is_wedged(const struct drm *drm)
{
	return drm->folder && sysfs_says(drm->folder, "wedged", "1");
}

/*
 * Closing makes a driver unload our programs, and try its recovery again. One succeeds only after
 * it has turned the idle engine off.
 */
int drm_reopen(struct drm *drm)
{
	int32_t before = drm->major;

	drm_close(drm);
	if (drm_is_wedged(drm))
		sysfs_await_suspend(drm->folder, &drm->dev->options);
	if (drm_open(drm, drm->dev->diag) == 0 && drm->major == before)
		return 0;
	if (drm->is_open)
		diag_error(drm->dev->diag, loc_file(drm->path),
			   "the driver has changed from ABI %" PRId32 " to %" PRId32, before,
			   drm->major);
	drm_close(drm);
	drm->major = before;
	return -1;
}

static int note(struct drm *drm, enum drm_step step, int error, double start)
{
	if (!error)
		return 0;
	drm->job->failure =
		(struct drm_failure){ step, error, clock_seconds() - start < AT_ONCE_SECONDS, 0 };
	return -1;
}

int drm_call(struct drm *drm, enum drm_step step, uint32_t request, void *argument)
{
	double start = clock_seconds();

	return note(drm, step, drm->node->call(drm->dev, request, argument), start);
}

int drm_map(struct drm *drm, uint64_t offset, size_t size, bool writable, struct memory *m)
{
	*m = (struct memory){ NULL, size };
	return note(drm, STEP_MAP, drm->node->map(drm->dev, offset, writable, m), clock_seconds());
}

void drm_unmap(struct drm *drm, struct memory *m)
{
	if (m->bytes)
		drm->node->unmap(drm->dev, *m);
	*m = (struct memory){ 0 };
}

/* The first driver hands out pages as it found them. */
int drm_buffer_new(struct drm *drm, struct drm_buffer *b, uint64_t size, struct span content)
{
	struct drm_bo_init init = { .size = mapped_size(size) };

	if (drm_call(drm, STEP_BUFFER, DRM_BO_INIT, &init) < 0) {
		drm->job->failure.size = mapped_size(size);
		return -1;
	}
	*b = (struct drm_buffer){ .handle = init.handle, .exists = true };
	if (drm_map(drm, init.offset, (size_t)mapped_size(size), true, &b->mapping) < 0)
		return -1;
	content = span_clip(content, 0, size);
	if (content.len)
		memcpy(b->mapping.bytes, content.data, content.len);
	memset(b->mapping.bytes + content.len, 0, b->mapping.size - content.len);
	return 0;
}

/* The first driver frees the pages at once, mapped or not. */
void drm_buffer_free(struct drm *drm, struct drm_buffer *b)
{
	drm_unmap(drm, &b->mapping);
	if (b->exists)
		drm->node->call(drm->dev, DRM_BO_FREE,
				&(struct drm_bo_free){ .handle = b->handle });
	*b = (struct drm_buffer){ 0 };
}
