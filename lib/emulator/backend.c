#include "emulator/backend.h"

#include <errno.h>

#include "base/text.h"
#include "device/drm/drm.h"
#include "emulator/chip/simchip.h"
#include "emulator/drm/stand_in.h"

struct sim_device {
	struct device dev;
	struct arena arena;
	struct simchip *chip; /* NULL if only a generation was named */
	uint64_t top;	      /* of the blocks in use */
	size_t nblocks;
	bool named; /* the user chose the chip */

	struct stand_in *stand_in; /* or NULL */
	struct stand_in_file *file;
	struct drm drm;
};

static struct sim_device *sim_of(struct device *dev)
{
	return (struct sim_device *)dev;
}

static int node_open(struct device *dev, const char *path)
{
	(void)path;
	sim_of(dev)->file = stand_in_open(sim_of(dev)->stand_in);
	return sim_of(dev)->file ? 0 : ENOMEM;
}

static void node_close(struct device *dev)
{
	stand_in_close(sim_of(dev)->file);
}

static int node_call(struct device *dev, uint32_t request, void *argument)
{
	return stand_in_ioctl(sim_of(dev)->file, request, argument);
}

static int node_map(struct device *dev, uint64_t offset, bool writable, struct memory *m)
{
	return stand_in_mmap(sim_of(dev)->file, offset, writable, m);
}

static void node_unmap(struct device *dev, struct memory m)
{
	stand_in_munmap(sim_of(dev)->stand_in, m.bytes);
}

static const struct stall_notice *node_notice(struct device *dev)
{
	return stand_in_notice(sim_of(dev)->stand_in);
}

static int open_stand_in(struct sim_device *s, struct generation *gen, const char *version)
{
	static const struct drm_node node = { node_open, node_close, node_call,
					      node_map,	 node_unmap, node_notice };
	struct device *dev = &s->dev;

	if (!(s->stand_in = stand_in_new(dev->db, gen, version, dev->diag)))
		return -1;
	stand_in_watch(s->stand_in, dev->options.interrupted);
	s->drm = (struct drm){ .dev = dev, .node = &node, .path = "stand-in" };
	if (drm_open(&s->drm, dev->diag) < 0 || drm_attach(&s->drm) < 0)
		return -1;
	dev->description = arena_printf(
		&s->arena, "%sa stand-in for the ane driver with ABI %" PRId32 ".%" PRId32,
		s->chip ? "a simulated chip, and " : "", s->drm.major, s->drm.minor);
	return dev->description ? 0 : -1;
}

/* Where we cannot be the driver ourselves, or a version is named, programs go to a stand-in. */
static int open_chip(struct sim_device *s, const char *name, const char *version)
{
	struct device *dev = &s->dev;
	struct generation *gen;

	if (!(s->chip = simchip_new(dev->db, name, dev->diag))) {
		diag_remark(
			dev->diag, LOC_NONE,
			"sim:GEN, such as sim:h17, needs no SoC: it is a stand-in for Linux's driver");
		return -1;
	}
	simchip_watch(s->chip, dev->options.interrupted);
	dev->unit = *simchip_unit(s->chip);
	dev->description = "a simulated chip";
	gen = dev->unit.soc->chip ? dev->unit.soc->chip->generation : NULL;
	if (gen && (version || (gen->linux_abi && dev->unit.driver != DRIVER_HOST)))
		return open_stand_in(s, gen, version);
	return 0;
}

static void sim_close(struct device *dev)
{
	struct sim_device *s = sim_of(dev);

	drm_close(&s->drm);
	stand_in_free(s->stand_in);
	simchip_free(s->chip);
	arena_release(&s->arena);
}

/* The argument is a SoC or a generation, and may end with a colon and a driver's version. */
static int sim_open(struct device *dev, const char *argument)
{
	static const struct backend without_chip = { .name = "sim",
						     .writes_are_safe = true,
						     .close = sim_close };
	struct sim_device *s = sim_of(dev);
	struct span rest = span_of_string(argument ? argument : ""), name;
	const char *version = span_cut(&rest, ':', &name) ? argument + name.len + 1 : NULL;
	struct generation *gen = regdb_find_generation(dev->db, name);
	const char *soc;

	s->arena.diag = dev->diag;
	s->named = argument;
	dev->simulated = true;
	if (gen && name_is(gen->name, name)) {
		dev->backend = &without_chip;
		return open_stand_in(s, gen, version);
	}
	if (!(soc = arena_string(&s->arena, name)))
		return -1;
	return open_chip(s, *soc ? soc : NULL, version);
}

static int report(struct device *dev, enum response response)
{
	if (response == RESPONSE_OK)
		return 0;
	return diag_error(dev->diag, LOC_NONE,
			  "the simulated chip faulted where a Mac would %s: %s",
			  response == RESPONSE_HANG ? "hang" : "abort or hang",
			  simchip_complaint(sim_of(dev)->chip));
}

static int sim_read(struct device *dev, uint64_t addr, unsigned bytes, uint64_t *value)
{
	return report(dev, simchip_read(sim_of(dev)->chip, addr, bytes, value));
}

static int sim_write(struct device *dev, uint64_t addr, unsigned bytes, uint64_t value)
{
	return report(dev, simchip_write(sim_of(dev)->chip, addr, bytes, value));
}

static int sim_power(struct device *dev, bool on)
{
	simchip_power(sim_of(dev)->chip, on);
	return 0;
}

static int report_range(struct device *dev, bool fine, uint64_t addr, uint64_t size)
{
	return fine ? 0
		    : diag_error(dev->diag, LOC_NONE,
				 "the simulated chip has no 0x%" PRIx64
				 " bytes of RAM at 0x%" PRIx64,
				 size, addr);
}

static int sim_alloc(struct device *dev, uint64_t size, uint64_t *addr)
{
	struct sim_device *s = sim_of(dev);

	*addr = simchip_ram_base(simchip_unit(s->chip)->soc) + s->top;
	if (report_range(dev, simchip_zero(s->chip, *addr, size), *addr, size) < 0)
		return -1;
	s->top += round_up(size, PAGE_BYTES);
	s->nblocks++;
	return 0;
}

/* The driver keeps one block at a time, so it is enough to start over once all are free. */
static int sim_release(struct device *dev, uint64_t addr)
{
	struct sim_device *s = sim_of(dev);

	(void)addr;
	if (--s->nblocks == 0)
		s->top = 0;
	return 0;
}

static int sim_fetch(struct device *dev, uint64_t addr, void *bytes, size_t size)
{
	return report_range(dev, simchip_fetch(sim_of(dev)->chip, addr, bytes, size), addr, size);
}

static int sim_store(struct device *dev, uint64_t addr, struct span bytes)
{
	return report_range(dev, simchip_store(sim_of(dev)->chip, addr, bytes), addr, bytes.len);
}

static int sim_ask_stall(struct device *dev, struct stall_notice *notice)
{
	*notice = *simchip_stall(sim_of(dev)->chip);
	return 0;
}

bool sim_is_default_chip(struct device *dev)
{
	return dev->backend == &sim_backend && !sim_of(dev)->named;
}

const struct backend sim_backend = {
	.name = "sim",
	.writes_are_safe = true,
	.size = sizeof(struct sim_device),
	.open = sim_open,
	.close = sim_close,
	.read = sim_read,
	.write = sim_write,
	.power = sim_power,
	.memory = &(const struct backend_memory){ sim_alloc, sim_release, sim_fetch, sim_store },
	.ask_stall = sim_ask_stall,
};
