/*
 * One interface to an engine, be it simulated, behind m1n1, under Linux or saved in a file. Every
 * access passes the guards, and the log if there is one. run/backends.h opens a device by its name.
 */
#ifndef ANE_DEVICE_DEVICE_H
#define ANE_DEVICE_DEVICE_H

#include <signal.h>

#include "regdb/site.h"

struct device_options {
	bool write;	 /* a real device refuses every write without it */
	const char *log; /* the file that records each access before it is made, or NULL */

	/* How the user would override a refusal, to end its message with. */
	const char *force_hint, *write_hint;

	/* A signal handler may set this; every wait then ends with an error. It may be NULL. */
	const volatile sig_atomic_t *interrupted;

	/* Takes what the target prints, a line at a time. It may be NULL. */
	void (*console)(void *context, const char *line);
	void *context;
};

static inline bool device_is_interrupted(const struct device_options *options)
{
	return options->interrupted && *options->interrupted;
}

/* A back end's own structure starts with this. */
struct device {
	const struct backend *backend;
	struct regdb *db;
	struct diag *diag;
	struct device_options options;

	struct unit unit;	 /* with no `soc` where only a driver is to be had */
	const char *description; /* where it is, and what was learnt on opening it */
	bool simulated;		 /* also behind a link, if the other end says so */
	bool force;		 /* the guards let everything pass, with a remark */

	/* Who runs its jobs, or NULL. The rest of this group is set only by device/drm. */
	const struct backend_driver *driver;
	struct drm *drm;
	unsigned max_programs; /* different ones that it may load between two boots; 0 for any */
	bool traces_tasks;

	/* The rest is not for back ends. */
	struct arena arena;
	struct access_log *log;
	struct soc_fields *fields;
	struct host *host;
};

/* Puts back what opening it and running on it have changed. */
void device_close(struct device *dev);

/* Of the programs that it runs. It need not be loaded, and is NULL if that is not known. */
const struct generation *device_generation(const struct device *dev);

/* Its kind, its chip and its driver, with no path or address. */
const char *device_identify(const struct device *dev, struct arena *a);

/* Takes names and hazards from `db` from now on. The one that it was opened with must stay open. */
int device_set_database(struct device *dev, struct regdb *db);

/* The whole register at the site, `site->bytes` wide. */
int device_read(struct device *dev, const struct site *site, uint64_t *value);

/* The bits that `site->ref` means. Where those are not all, the others are read first and kept. */
int device_write(struct device *dev, const struct site *site, uint64_t value);

/* For dumps and watches: why the site must be left alone, or NULL. It makes no access. */
const char *device_avoids(const struct device *dev, const struct site *site);

/*
 * Refuses to `verb` the site, for the caller's reason and any that the guards have just now. Under
 * force that is only a remark, and gives 0.
 */
int device_refuse(struct device *dev, const struct site *site, const char *verb, const char *why);

/* A bit for each of the SoC's power words that is on. */
int device_power_state(struct device *dev, uint32_t *on);

/* Unlike the power that a run turns on for itself, this is not undone on closing. */
int device_power(struct device *dev, bool on);

/* A remark in the log, if there is one: what the accesses that follow are for. */
PRINTF_LIKE(2, 3) int device_log(struct device *dev, const char *fmt, ...);

#endif
