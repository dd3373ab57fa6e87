/*
 * The client of Linux's `ane` drivers. It reaches one through a node: a real one in /dev/accel, or
 * that of a stand-in. The version tells which ABI it has.
 */
#ifndef ANE_DEVICE_DRM_DRM_H
#define ANE_DEVICE_DRM_DRM_H

#include "device/backend.h"

/* The system calls on a node. Those that can fail give 0 or an errno. */
struct drm_node {
	int (*open)(struct device *dev, const char *path);
	void (*close)(struct device *dev);
	int (*call)(struct device *dev, uint32_t request, void *argument);
	int (*map)(struct device *dev, uint64_t offset, bool writable, struct memory *m);
	void (*unmap)(struct device *dev, struct memory m);

	/* Why the last call failed, which only a stand-in tells. This may be NULL. */
	const struct stall_notice *(*notice)(struct device *dev);
};

/* Zero-initialise, with the first group of members set. A back end keeps it in its structure. */
struct drm {
	struct device *dev;
	const struct drm_node *node;
	const char *path;

	bool is_open;
	int32_t major, minor;
	char text[64]; /* the driver's description of itself */
	const struct drm_abi *abi;
	const struct generation *gen; /* NULL if neither the driver nor sysfs tells */

	/* Only a real node has these. */
	const char *sysfs;     /* where that is mounted */
	const char *folder;    /* the device's, in sysfs; it need not exist */
	const struct soc *soc; /* as that folder has it, or NULL */

	struct drm_job *job; /* from load to unload */
};

/* Leaves the node open only if it is the engine's. Only `d` hears why not. */
int drm_open(struct drm *drm, struct diag *d);

/* After that: refuses an ABI that is unknown, and else makes this the driver of the device. */
int drm_attach(struct drm *drm);

void drm_close(struct drm *drm);

#endif
