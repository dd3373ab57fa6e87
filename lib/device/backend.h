/* What each kind of device provides. What it cannot do is NULL. */
#ifndef ANE_DEVICE_BACKEND_H
#define ANE_DEVICE_BACKEND_H

#include "device/job.h"

enum stall {
	STALL_NONE,
	STALL_HUNG,
	STALL_FAULT,
	STALL_UNMODELLED,
};

/* Why the engine has stopped in the middle of a job. No real chip tells this. */
struct stall_notice {
	enum stall stall;
	char reason[508];
};

/* Each function gives -1 once the device's diag has the reason. */
struct backend {
	const char *name;
	const char *needs;    /* a system other than this one; all the rest is then left out */
	bool writes_are_safe; /* there is no machine behind it, so writing needs no consent */
	bool reads_are_safe;  /* no read can do harm, so none is guarded */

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

	/* Memory that the engine can reach. With it we are the driver, unless open() has set one.
	 */
	const struct backend_memory *memory;

	/* Beside `memory`, for a machine that can tell. It leaves `notice` alone if it cannot. */
	int (*ask_stall)(struct device *dev, struct stall_notice *notice);
};

/* Blocks are zeroed, contiguous, and aligned to PAGE_BYTES. Addresses are physical. */
struct backend_memory {
	int (*alloc)(struct device *dev, uint64_t size, uint64_t *addr);
	int (*free)(struct device *dev, uint64_t addr);
	int (*fetch)(struct device *dev, uint64_t addr, void *bytes, size_t size);
	int (*store)(struct device *dev, uint64_t addr, struct span bytes);
};

/* A run is one load, executions until the job has been repeated often enough, and one unload. */
struct backend_driver {
	/*
	 * Puts the job where the engine can reach it, or else sets the outcome's ending. `work`
	 * lasts until unload() has returned.
	 */
	int (*load)(struct device *dev, const struct job *job, struct arena *work,
		    struct outcome *outcome);

	/*
	 * Submits it once. That adds a measurement to the outcome, or else sets its ending. A
	 * driver that had to load the job again empties the measurements, so that the count starts
	 * over.
	 */
	int (*execute)(struct device *dev, const struct job *job, struct outcome *outcome);

	/* It follows even a load that failed. With `fetch` it first copies back the job's slots. */
	int (*unload)(struct device *dev, const struct job *job, bool fetch);
};

extern const struct backend m1n1_backend, mem_backend, drm_backend, snapshot_backend;

/* `argument` is as for the back end's open(). The result borrows `db` and `d`. */
struct device *device_new(const struct backend *backend, const char *argument, struct regdb *db,
			  const struct device_options *options, struct diag *d);

#endif
