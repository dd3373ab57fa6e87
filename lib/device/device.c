/* A user's accesses and runs, on their way past the guards to a back end. */
#include <stdlib.h>

#include "device/drm/drm.h"
#include "device/guard.h"
#include "device/host/host.h"
#include "device/log.h"

static int start(struct device *dev, const char *argument)
{
	if (dev->backend->open(dev, argument) < 0)
		return -1;
	if (dev->unit.soc && !(dev->fields = soc_fields_new(dev->unit.soc, &dev->arena)))
		return -1;
	if (dev->backend->memory && !(dev->host = host_new(&dev->arena)))
		return -1;
	if (dev->host && !dev->driver)
		dev->driver = &host_driver;

	/* Only now, so that a device that is not there does not cost the log of its hang. */
	if (dev->options.log && !(dev->log = log_open(dev->options.log, dev->diag)))
		return -1;
	return log_unit(dev->log, &dev->unit);
}

struct device *device_new(const struct backend *backend, const char *argument, struct regdb *db,
			  const struct device_options *options, struct diag *d)
{
	struct device *dev;

	if (backend->needs) {
		diag_error(d, LOC_NONE, "the device %s needs %s", backend->name, backend->needs);
		return NULL;
	}
	dev = calloc(1, backend->size);
	if (!dev) {
		diag_no_memory(d);
		return NULL;
	}
	*dev = (struct device){ backend, db, d, *options, .arena.diag = d };
	if (start(dev, argument) == 0)
		return dev;
	device_close(dev);
	return NULL;
}

void device_close(struct device *dev)
{
	if (!dev)
		return;
	dev->options.interrupted = NULL;
	if (dev->host)
		host_leave(dev);
	dev->backend->close(dev);
	log_close(dev->log);
	arena_release(&dev->arena);
	free(dev);
}

const struct generation *device_generation(const struct device *dev)
{
	const struct chip *chip = dev->unit.soc ? dev->unit.soc->chip : NULL;

	return dev->drm ? dev->drm->gen : chip ? chip->generation : NULL;
}

const char *device_identify(const struct device *dev, struct arena *a)
{
	const struct drm *drm = dev->drm;
	const struct soc *soc = drm && drm->soc ? drm->soc : dev->unit.soc;
	const struct generation *gen = device_generation(dev);
	struct out text = { 0 };

	out_printf(&text, "%s%s", dev->backend->name, dev->simulated ? " (simulated)" : "");
	if (soc)
		out_printf(&text, ", %s", soc->name);
	if (gen)
		out_printf(&text, ", %s", gen->name);
	if (drm)
		out_printf(&text, ", ABI %" PRId32 ".%" PRId32 ", %s", drm->major, drm->minor,
			   drm->text);
	out_char(&text, '\0');
	return (const char *)arena_take(a, &text).data;
}

int device_set_database(struct device *dev, struct regdb *db)
{
	if (dev->unit.soc) {
		const struct soc *soc =
			regdb_soc(db, span_of_string(dev->unit.soc->name), LOC_NONE);
		struct soc_fields *fields = soc ? soc_fields_new(soc, &dev->arena) : NULL;

		if (!fields)
			return -1;
		dev->unit.soc = soc;
		dev->fields = fields;
	}
	dev->db = db;
	return 0;
}

int device_log(struct device *dev, const char *fmt, ...)
{
	struct out text = { 0 };
	va_list args;
	int status;

	if (!dev->log)
		return 0;
	va_start(args, fmt);
	out_vprintf(&text, fmt, args);
	va_end(args);
	status = log_remark(dev->log, out_string(&text));
	out_release(&text);
	return status;
}

/* Only between operations, since all that the driver knew went with the machine's restart. */
static int revive(struct device *dev)
{
	int status = dev->backend->revive ? dev->backend->revive(dev) : 0;

	if (status > 0 && dev->host)
		host_forget(dev->host);
	return status > 0 ? device_log(dev, "connected again") : status;
}

static int require_registers(struct device *dev)
{
	if (dev->backend->read && dev->unit.soc)
		return revive(dev);
	return diag_error(dev->diag, LOC_NONE, "the device %s gives no access to registers",
			  dev->backend->name);
}

int device_read(struct device *dev, const struct site *site, uint64_t *value)
{
	struct bus b = { dev, false };

	if (require_registers(dev) < 0 || guard_access(dev, site, INTENT_READ) < 0)
		return -1;
	*value = bus_read_site(&b, site);
	return bus_status(&b);
}

int device_write(struct device *dev, const struct site *site, uint64_t value)
{
	const struct ref *ref = &site->ref;
	bool whole = ref->width == 32 && (site->bytes <= 4 || !ref->field);
	unsigned width = whole ? 8 * site->bytes : ref->width;
	struct bus b = { dev, false };
	char name[FULL_NAME_SIZE];

	if (require_registers(dev) < 0)
		return -1;
	if (width < 64 && value >> width)
		return diag_error(dev->diag, LOC_NONE,
				  "%s holds 0 to 0x%" PRIx32 ", not 0x%" PRIx64,
				  site_name(site, name), bits_mask(0, width), value);
	if (guard_access(dev, site, whole ? INTENT_WRITE : INTENT_CHANGE) < 0)
		return -1;
	if (!whole)
		value = (bus_read_site(&b, site) & ~(uint64_t)ref_mask(ref)) | value << ref->lsb;

	/* The queues may be gone after this, or hold a job that is not ours. */
	if (dev->host && site->hazards & (HAZARD_RESET | HAZARD_KICK))
		host_distrust_queues(dev->host);
	bus_write_site(&b, site, value);
	return bus_status(&b);
}

int device_refuse(struct device *dev, const struct site *site, const char *verb, const char *why)
{
	char name[FULL_NAME_SIZE], action[2 * FULL_NAME_SIZE];

	(void)snprintf(action, sizeof(action), "to %s %s", verb, site_name(site, name));
	return require_registers(dev) < 0 ? -1 : guard_refuse(dev, site, action, why);
}

int device_power_state(struct device *dev, uint32_t *on)
{
	struct bus b = { dev, false };

	if (require_registers(dev) < 0)
		return -1;
	*on = bus_power_state(&b, all_power_words(dev->unit.soc));
	return bus_status(&b);
}

int device_power(struct device *dev, bool on)
{
	const char *action = on ? "to turn the power on" : "to turn the power off";

	if (guard_consent(dev, action) < 0 || revive(dev) < 0)
		return -1;
	if (!dev->backend->power)
		return diag_error(dev->diag, LOC_NONE, "the device %s has no power switch",
				  dev->backend->name);
	return (dev->host ? host_power : dev->backend->power)(dev, on);
}

static int require_driver(struct device *dev, const char *action)
{
	if (guard_consent(dev, action) < 0 || revive(dev) < 0)
		return -1;
	if (dev->driver)
		return 0;
	return diag_error(dev->diag, LOC_NONE,
			  "the device %s has no memory that the engine can reach, so it runs no "
			  "programs; drm and m1n1 do",
			  dev->backend->name);
}

int device_may_run(struct device *dev)
{
	if (require_driver(dev, "to run a program") < 0)
		return -1;
	return dev->drm ? 0 : host_require(dev);
}

static int execute(struct device *dev, const struct job *job, struct outcome *outcome)
{
	while (outcome->nruns < job->repeat && outcome->ending == ENDING_DONE) {
		if (device_is_interrupted(&dev->options))
			return diag_error(dev->diag, LOC_NONE, "interrupted");
		if (dev->driver->execute(dev, job, outcome) < 0)
			return -1;
		if (job->progress)
			job->progress(job->context, outcome->nruns);
	}
	return 0;
}

int device_run(struct device *dev, const struct job *job, struct outcome *outcome)
{
	struct arena work = { .diag = dev->diag };
	int status;

	if (device_may_run(dev) < 0)
		return -1;
	if (job->trace_tasks && !dev->traces_tasks)
		return diag_error(
			dev->diag, LOC_NONE,
			"this device does not trace its tasks; only a real driver with ABI 2 does");
	outcome->ending = ENDING_DONE;
	outcome->nruns = 0;
	status = dev->driver->load(dev, job, &work, outcome) < 0 ? -1 : execute(dev, job, outcome);
	if (dev->driver->unload(dev, job, status == 0) < 0)
		status = -1;
	arena_release(&work);
	return status;
}

int device_recover(struct device *dev, bool power_cycle)
{
	const struct backend *backend = dev->backend;

	if (require_driver(dev, "to reset the engine") < 0)
		return -1;
	if (!dev->drm)
		return host_recover(dev, power_cycle);

	/* Somebody else's driver does its own recovering. */
	if (!power_cycle)
		return 0;
	return device_power(dev, false) < 0 ? -1 : backend->power(dev, true);
}
