/* The engine: fetches a job's tasks through the DARTs, and takes them to the simulator in turn. */
#include "emulator/chip/private.h"
#include "emulator/tasks.h"
#include "model/cost.h"
#include "program/stream.h"

static struct generation *generation(const struct simchip *c)
{
	return c->unit.soc->chip ? c->unit.soc->chip->generation : NULL;
}

bool chip_engine_start(struct simchip *c)
{
	struct generation *gen = generation(c);

	if (!c->sim && gen && regdb_load(c->db, gen) == 0)
		c->sim = sim_new(gen, NULL, &c->sim_diag);
	return c->sim != NULL;
}

void simchip_watch(struct simchip *c, const volatile sig_atomic_t *interrupted)
{
	c->interrupted = interrupted;
}

bool chip_refuse(struct simchip *c)
{
	const struct message *m = c->sim_diag.last;

	chip_stall(c, STALL_UNMODELLED, "%s", m ? m->text : "the simulator could not go on");
	diag_release(&c->sim_diag);
	return false;
}

static bool fetch_task(struct simchip *c, struct program *p, uint64_t iova, uint32_t nwords)
{
	uint8_t *bytes = arena_alloc(&p->arena, nwords, 4);
	int status;

	if (!bytes)
		return chip_refuse(c);
	if (!chip_dma_fetch(c, iova, bytes, 4 * (size_t)nwords))
		return false;
	status = fetched_add_task(p, bytes, nwords);
	if (status > 0)
		return chip_stall(c, STALL_HUNG,
				  "task %zu: its %" PRIu32
				  " words are not a header and whole packets",
				  p->ntasks, nwords);
	return status == 0 || chip_refuse(c);
}

/* As many as can be had; if those are not all, the job has stalled. */
static void fetch_tasks(struct simchip *c, struct program *p, const struct links *links)
{
	uint64_t iova = c->job.first_task;
	uint32_t nwords = c->job.first_words;

	while (fetch_task(c, p, iova, nwords) && p->ntasks < c->job.ntasks) {
		const struct task *t = &p->tasks[p->ntasks - 1];
		uint64_t link = (uint64_t)task_header_field(t, links->next_pointer)
				<< links->next_pointer->shift;

		if (!link) {
			chip_stall(c, STALL_HUNG,
				   "task %zu ends the chain, but the job has %" PRIu32,
				   p->ntasks - 1, c->job.ntasks);
			return;
		}
		iova = c->job.bars[SLOT_TASKS] + link;
		nwords = task_header_field(t, links->next_size) + 1;
	}
}

static void mirror_word(struct simchip *c, const struct state *s, const struct reg *r, unsigned i)
{
	struct ref ref = ref_of_address(s->gen->map, (uint32_t)r->mmio->mirrors + i * r->stride);
	size_t index = state_index(s, ref.addr);
	int slot = ref.reg ? state_address_slot(s, ref.reg, ref.element) : NO_SLOT;
	uint32_t base = slot == NO_SLOT ? 0 : c->job.bars[slot];

	if (index != NO_INDEX && state_at(s, index)->status != CELL_UNKNOWN)
		chip_put(c, r, i, (uint32_t)(state_at(s, index)->value + base));
}

static void mirror_task(struct simchip *c, const struct state *s)
{
	const struct regmap *map = c->unit.soc->map;

	for (size_t i = 0; i < map->nregs; i++)
		for (unsigned k = 0;
		     map->regs[i]->mmio->mirrors != NOT_GIVEN && k < map->regs[i]->count; k++)
			mirror_word(c, s, map->regs[i], k);
}

static void count(struct simchip *c, const struct reg *counter, uint64_t bytes)
{
	if (counter)
		chip_put(c, counter, 0, chip_get(c, counter, 0) + bytes);
}

/* They count while their controls hold what the database's sequence puts there. */
static bool counters_are_on(const struct simchip *c)
{
	const struct sequence *s = soc_find_sequence(c->unit.soc, "counters_start");

	for (size_t i = 0; s && i < s->nsteps; i++) {
		const struct ref *ref = &s->steps[i].ref;

		if (ref->width == 32 && chip_get(c, ref->reg, ref->element) != s->steps[i].value)
			return false;
	}
	return true;
}

static void count_traffic(struct simchip *c, const struct cost *cost)
{
	uint64_t read = cost->bytes[DMA_SOURCE] + cost->bytes[DMA_KERNEL];

	if (!counters_are_on(c))
		return;
	count(c, c->fields->bytes_read, read);
	count(c, c->fields->bytes_moved, read + cost->bytes[DMA_RESULT]);
}

static bool run_fetched(struct simchip *c, struct program *p)
{
	struct flow *flow = flow_new(p, &p->arena);
	const struct field *id = p->gen->bound->header.id;
	struct fetched_hang hang;

	if (!flow || fetched_find_hang(p, &hang) < 0)
		return chip_refuse(c);
	for (; c->job.done < p->ntasks; c->job.done++) {
		const struct operation *op = flow_task(flow, c->job.done);
		struct cost cost;

		if (c->interrupted && *c->interrupted)
			return chip_stall(c, STALL_HUNG, "interrupted before task %zu", op->index);
		mirror_task(c, op->state);
		if (hang.task <= op->index)
			return chip_stall(c, STALL_HUNG, "%s", hang.reason);
		if (!chip_execute(c, op))
			return false;
		cost = cost_of_task(flow, c->job.done, NULL);
		count_traffic(c, &cost);
		c->job.last_id = id ? task_header_field(&p->tasks[c->job.done], id) : c->job.done;
	}
	return p->ntasks == c->job.ntasks;
}

bool chip_run_tasks(struct simchip *c)
{
	struct program *p =
		chip_engine_start(c) ? fetched_program_new(generation(c), &c->sim_diag) : NULL;
	struct links links;
	bool finished;

	if (!p || links_find(&links, generation(c), &c->sim_diag) < 0) {
		program_free(p);
		return chip_refuse(c);
	}
	fetch_tasks(c, p, &links);
	finished = run_fetched(c, p);
	program_free(p);
	return finished;
}
