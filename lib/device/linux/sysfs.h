/* What Linux tells of the engine: where it is, by the device tree, and its runtime power. */
#ifndef ANE_DEVICE_LINUX_SYSFS_H
#define ANE_DEVICE_LINUX_SYSFS_H

#include <sys/types.h>

#include "device/device.h"

enum {
	SYSFS_WORD_SIZE = 32,
};

struct sysfs {
	const char *node;   /* the engine's folder in the device tree, or NULL */
	const char *device; /* and that of its platform device, or NULL */
};

#define SYSFS_ROOT "/sys"

/* The folder that the user has put in its place, or NULL. */
const char *sysfs_stand_in(void);

/* Fills in `dev->unit`. `root` is where sysfs is mounted. */
int sysfs_locate(struct sysfs *found, struct device *dev, const char *root, struct arena *a);

/* The SoC of the engine whose platform device has that folder, or NULL. It is not loaded. */
struct soc *sysfs_soc_of(const struct regdb *db, const char *device, struct arena *a);

/* Whether that file of the device holds the word. */
bool sysfs_says(const char *device, const char *file, const char *word);

/* 0 or an errno. */
int sysfs_write(const char *device, const char *file, const char *word);

/* Gives the driver as long as it says it takes to turn an idle engine off. False if it does not. */
bool sysfs_await_suspend(const char *device, const struct device_options *options);

/* Runtime power, from hold_begin() on. Zero-initialise. */
struct hold {
	const char *device, *control, *status;
	char setting[SYSFS_WORD_SIZE]; /* as we found it */
	bool held;

	pid_t keeper;
	int keeper_fd;
};

/* From here on the setting is put back whatever becomes of this process. */
int hold_begin(struct hold *h, const char *device, struct arena *a);
int hold_switch(struct hold *h, struct device *dev, bool on);
void hold_end(struct hold *h, struct diag *d);

#endif
