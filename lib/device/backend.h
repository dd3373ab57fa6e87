/* Private to device/: what a back end provides. What it cannot do is NULL. */
#ifndef ANE_DEVICE_BACKEND_H
#define ANE_DEVICE_BACKEND_H

#include "device/job.h"

/* Each function gives -1 once the device's diag has the reason. */
struct backend {
	const char *name;
	const char *needs; /* a system other than this one; all the rest is then left out */
	bool imaginary;	   /* there is no machine behind it, so writing needs no consent */
	bool inert;	   /* no read can do harm, so none is guarded */

	/*
	 * `dev` is `size` zeroed bytes, with the common part filled in up to `unit`. `argument` is
	 * what follows the name's colon, or NULL. close() is called even if this fails.
	 */
	size_t size;
	int (*open)(struct device *dev, const char *argument);
	void (*close)(struct device *dev);

	/* If the machine was lost, it connects anew and gives 1. */
	int (*revive)(struct device *dev);

	/* Fails if no access could be sent now. The log then ends with the last that was. */
	int (*ready)(struct device *dev);

	/* One access of 4 or 8 bytes, with no guard, and never repeated. */
	int (*read)(struct device *dev, uint64_t addr, unsigned bytes, uint64_t *value);
	int (*write)(struct device *dev, uint64_t addr, unsigned bytes, uint64_t value);

	/* Whether read() has a value for the address. If this is NULL, it has one for all. */
	bool (*holds)(const struct device *dev, uint64_t addr);

	/* The platform's own switch. Without `memory`, that is all there is to powering up. */
	int (*power)(struct device *dev, bool on);

	/* Either memory that the engine can reach, for which we are the driver ourselves, */
	const struct backend_memory *memory;

	/* or somebody else's driver. */
	int (*run)(struct device *dev, const struct job *job, struct outcome *outcome);
};

/* Blocks are zeroed, contiguous, and aligned to PAGE_BYTES. Addresses are physical. */
struct backend_memory {
	int (*alloc)(struct device *dev, uint64_t size, uint64_t *addr);
	int (*free)(struct device *dev, uint64_t addr);
	int (*fetch)(struct device *dev, uint64_t addr, void *bytes, size_t size);
	int (*store)(struct device *dev, uint64_t addr, struct span bytes);
};

extern const struct backend sim_backend, m1n1_backend, mem_backend, drm_backend, snapshot_backend;

#endif
