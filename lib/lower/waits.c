/*
 * Tasks overlap in time. The fixed words make each wait until both engines are done with the ones
 * before, which orders all that happens in L2, and all overwriting. That leaves what is still on
 * its way to memory: a source or a kernel that is fetched from there waits for its writer.
 */
#include "lower/plan.h"

struct latest_write {
	size_t end; /* 1 + the index of the task, or 0 */
	bool batched;
};

struct wait_planner {
	struct plan *p;
	struct latest_write *writes; /* for each storage */
	size_t handwritten_end;	     /* 1 + the index of the latest such task */
	size_t covered_end;	     /* the same for the latest task that a source has waited for */
	uint64_t input_slots;
};

/* A hand-written task may have written any output or shared tensor, in any number of groups. */
static struct latest_write writer_of(const struct wait_planner *x, const struct storage *s)
{
	struct latest_write w = x->writes[s->index];
	bool exposed = s->kind == STORAGE_PORT ? !(slot_mask(s->slot) & x->input_slots)
					       : s->shared != NULL;

	if (exposed && x->handwritten_end)
		return (struct latest_write){ MAX(w.end, x->handwritten_end), true };
	return w;
}

/*
 * A wait for one task covers the writers before it, so one that is out of reach is waited for at
 * the end of the reach. The compiler leaves that out where an earlier wait has covered the writer.
 */
static struct memory_wait wait_for(const struct wait_planner *x, size_t index,
				   struct latest_write w)
{
	const struct lowering_figures *f = &x->p->gen->lowering->figures;
	uint32_t interval = (uint32_t)MIN(index - w.end, f->dependency_reach - 1);
	bool batched = w.batched || x->p->steps->at[index].in[AXIS_N] > 1;

	if (!w.end || (index - interval > w.end && x->covered_end >= w.end))
		return (struct memory_wait){ 0 };
	return (struct memory_wait){ batched ? f->batch_dependency_mode : f->dependency_mode,
				     interval };
}

/* Whether it lay in the bytes of scratch that the result's storage has taken since. */
static bool lay_under(const struct plan *p, const struct storage *read,
		      const struct storage *result)
{
	const struct storage_place *old = read ? &p->places[read->index] : NULL;
	const struct storage_place *own = &p->places[result->index];

	return old && old != own && old->slot == SLOT_SCRATCH && own->slot == SLOT_SCRATCH &&
	       old->offset < own->offset + own->size && own->offset < old->offset + old->size;
}

static uint32_t reader_distance(const struct plan *p, size_t index)
{
	const struct storage *result = p->steps->at[index].result.storage;

	for (uint32_t back = 1; back <= MIN(index, p->gen->lowering->figures.reader_reach);
	     back++) {
		const struct step *s = &p->steps->at[index - back];

		if (lay_under(p, s->sources[0].storage, result) ||
		    lay_under(p, s->sources[1].storage, result) ||
		    lay_under(p, s->kernel.storage, result))
			return back;
	}
	return 0;
}

static void plan_step(struct wait_planner *x, size_t index)
{
	const struct step *s = &x->p->steps->at[index];
	struct latest_write *write = &x->writes[s->result.storage->index];
	struct planned_task *task = &x->p->tasks[index];

	for (size_t i = 0; i < 2; i++)
		if (s->sources[i].storage && !plan_is_resident(x->p, &s->sources[i]))
			task->waits[i] = wait_for(x, index, writer_of(x, s->sources[i].storage));
	ARRAY_EACH(const struct memory_wait, wait, task->waits, 2)
		if (wait->mode)
			x->covered_end = MAX(x->covered_end, index - wait->interval);
	if (s->kernel.storage)
		task->dependency = writer_of(x, s->kernel.storage).end;
	task->reader_distance = reader_distance(x->p, index);
	write->end = index + 1;
	write->batched |= s->out[AXIS_N] > 1;
}

int plan_waits(struct plan *p)
{
	const struct network *n = p->steps->network;
	struct wait_planner x = { .p = p };

	if (!(x.writes = arena_alloc(n->arena, p->steps->nstorages, sizeof(*x.writes))))
		return -1;
	ARRAY_EACH(struct layer_tensor *const, t, n->tensors, n->ntensors)
		if ((*t)->port && (*t)->port->role == ROLE_INPUT)
			x.input_slots |= slot_mask((*t)->port->slot);
	for (size_t i = 0; i < p->steps->n; i++) {
		if (step_is_handwritten(&p->steps->at[i]))
			x.handwritten_end = i + 1;
		else
			plan_step(&x, i);
	}
	return 0;
}
