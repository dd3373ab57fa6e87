/* A job from start to end: into memory, through the engine, and back. */
#include "device/host/private.h"

static int check_fit(const struct device *dev, const struct job *job)
{
	const struct soc *soc = dev->unit.soc;
	const struct generation *gen = soc->chip ? soc->chip->generation : NULL;
	const struct program *p = job->program;
	unsigned nslots = soc_fields_slots(dev->fields);
	struct loc at = loc_file(p->name);

	if (gen && p->gen && strcmp(gen->name, p->gen->name) != 0)
		return diag_error(dev->diag, at, "this is a program for %s, and a %s runs %s",
				  p->gen->name, soc->name, gen->name);
	for (int slot = (int)nslots; slot < MAX_SLOTS; slot++)
		if (job_contents(job, slot).data)
			return diag_error(dev->diag, at, "it uses slot %d; a queue has %u", slot,
					  nslots);
	return 0;
}

static int load(struct device *dev, const struct job *job, struct arena *work,
		struct outcome *outcome)
{
	struct submission *s = &dev->host->submission;
	struct span contents[NMAPPINGS];
	struct bus b = { dev, false };

	(void)outcome;
	if (check_fit(dev, job) < 0 || submission_make(s, job, dev->fields, work) < 0)
		return -1;
	for (int slot = 0; slot < MAX_SLOTS; slot++)
		contents[slot] = job_contents(job, slot);
	contents[SLOT_TASKS] = s->stream;
	contents[BOOTSTRAP] = s->bootstrap;
	host_clear(&b);
	memory_load(&b, contents);
	host_prepare(&b);
	return bus_status(&b);
}

static int execute(struct device *dev, const struct job *job, struct outcome *outcome)
{
	struct bus b = { dev, false };

	(void)job;
	host_submit(&b, outcome);
	return bus_status(&b);
}

/*
 * Results are fetched after a hang too, since they show how far the job came. Its memory stays
 * mapped until the next job comes, so that the engine can be looked at as it was.
 */
static int unload(struct device *dev, const struct job *job, bool fetch)
{
	for (int slot = SLOT_TASKS + 1; fetch && slot < MAX_SLOTS; slot++) {
		uint64_t physical = dev->host->mappings[slot].physical;
		const struct memory *m = &job->slots[slot];

		if (m->bytes && m->size &&
		    dev->backend->memory->fetch(dev, physical, m->bytes, m->size) < 0)
			return -1;
	}
	return 0;
}

const struct backend_driver host_driver = { load, execute, unload };
