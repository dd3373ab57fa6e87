/* The device `drm`: a node of one of Linux's `ane` drivers, which show no registers. */
#include "device/drm/drm.h"

#ifdef __linux__

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/linux/sysfs.h"

enum {
	MAX_NODES = 64,
};

struct accel {
	struct device dev;
	struct arena arena;
	struct drm drm;
	int fd;
};

static struct accel *accel_of(struct device *dev)
{
	return (struct accel *)dev;
}

static int node_open(struct device *dev, const char *path)
{
	accel_of(dev)->fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
	return accel_of(dev)->fd < 0 ? errno : 0;
}

static void node_close(struct device *dev)
{
	close(accel_of(dev)->fd);
}

static int node_call(struct device *dev, uint32_t request, void *argument)
{
	return ioctl(accel_of(dev)->fd, request, argument) < 0 ? errno : 0;
}

static int node_map(struct device *dev, uint64_t offset, bool writable, struct memory *m)
{
	void *bytes = mmap(NULL, m->size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED,
			   accel_of(dev)->fd, (off_t)offset);

	if (bytes == MAP_FAILED)
		return errno;
	m->bytes = bytes;
	return 0;
}

static void node_unmap(struct device *dev, struct memory m)
{
	(void)dev;
	munmap(m.bytes, m.size);
}

static const struct drm_node node = {
	node_open, node_close, node_call, node_map, node_unmap, NULL
};

/* Where none will do, what was wrong with each is worth telling. */
static int search(struct accel *a, const char *folder)
{
	struct diag tried = { 0 };

	for (int i = 0; i < MAX_NODES && !a->drm.is_open; i++) {
		a->drm.path = arena_printf(&a->arena, "%s/accel%d", folder, i);
		if (a->drm.path && path_exists(a->drm.path))
			drm_open(&a->drm, &tried);
	}
	for (const struct message *m = tried.first; m && !a->drm.is_open; m = m->next)
		diag_remark(a->dev.diag, LOC_NONE, "%s", m->text);
	diag_release(&tried);
	if (a->drm.is_open)
		return 0;
	return diag_error(
		a->dev.diag, LOC_NONE,
		"no device in %s belongs to the ane driver; is its module loaded? On an M4 "
		"it may need the parameter h16_stage=program",
		folder);
}

/* The driver itself says neither which SoC it has nor whether it is wedged. */
static int find_in_sysfs(struct accel *a)
{
	struct drm *drm = &a->drm;
	char real[PATH_MAX];
	struct soc *soc;

	drm->sysfs = sysfs_stand_in() ? sysfs_stand_in() : SYSFS_ROOT;
	drm->folder = arena_printf(&a->arena, "%s/class/accel/%s/device", drm->sysfs,
				   path_last_part(realpath(drm->path, real) ? real : drm->path));
	if (!drm->folder || regdb_read_socs(a->dev.db) < 0)
		return -1;
	drm->soc = soc = sysfs_soc_of(a->dev.db, drm->folder, &a->arena);
	return soc ? soc_load(a->dev.db, soc) : 0;
}

static int accel_open(struct device *dev, const char *argument)
{
	struct accel *a = accel_of(dev);
	const char *path;

	a->arena.diag = dev->diag;
	path = arena_printf(&a->arena, "%s", argument ? argument : "/dev/accel");
	a->drm = (struct drm){ .dev = dev, .node = &node, .path = path };
	if (!path ||
	    (argument && !path_is_folder(path) ? drm_open(&a->drm, dev->diag) : search(a, path)) <
		    0 ||
	    find_in_sysfs(a) < 0 || drm_attach(&a->drm) < 0)
		return -1;
	dev->description =
		arena_printf(&a->arena, "%s, the ane driver with ABI %" PRId32 ".%" PRId32,
			     a->drm.path, a->drm.major, a->drm.minor);
	return dev->description ? 0 : -1;
}

static void accel_close(struct device *dev)
{
	drm_close(&accel_of(dev)->drm);
	arena_release(&accel_of(dev)->arena);
}

const struct backend drm_backend = {
	.name = "drm",
	.size = sizeof(struct accel),
	.open = accel_open,
	.close = accel_close,
};

#else

const struct backend drm_backend = { .name = "drm", .needs = "Linux" };

#endif
