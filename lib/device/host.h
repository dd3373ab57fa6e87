/* Private to device/: the driver, for back ends that have memory and no driver of their own. */
#ifndef ANE_DEVICE_HOST_H
#define ANE_DEVICE_HOST_H

#include "device/bus.h"

enum {
	BOOTSTRAP = MAX_SLOTS, /* is mapped as if it were one more slot */
	NMAPPINGS,
};

struct mapping {
	uint64_t iova, physical;
	uint64_t size; /* in whole pages; 0 if there is nothing */
};

struct host {
	bool prepared;	     /* we have powered it up, and set up its queues */
	bool stuck;	     /* a job was started, and not seen to finish */
	bool borrowed_power; /* it is on only because a run needed it */
	bool warned;

	/* The last job's tables and buffers are one block. It stays until the next job comes. */
	bool loaded, attached;
	uint64_t block;
	struct mapping mappings[NMAPPINGS];
};

/* host.c */
int host_power(struct device *dev, bool on);
int host_recover(struct device *dev, bool power_cycle);
void host_leave(struct device *dev);

/* An error that says why, unless the host can drive this engine. */
int host_require(const struct device *dev);

/* Stops a job that is stuck, and takes back the last job's memory. */
void host_clear(struct bus *b);

/* Powers up if need be, with the DARTs attached to the loaded job. */
void host_prepare(struct bus *b);

/* Makes the writes of the database's sequence of that name, if this SoC has one. */
void host_play(struct bus *b, const char *name);

/* host_memory.c. `contents` has an entry for each mapping. */
void memory_load(struct bus *b, const struct span contents[static NMAPPINGS]);
void memory_unload(struct bus *b);
bool darts_are_powered(struct bus *b);
void darts_attach(struct bus *b);
void darts_clear_faults(struct bus *b);

/* host_run.c */
int host_run(struct device *dev, const struct job *job, struct outcome *outcome);

#endif
