/*
 * Finds the steps between which each storage is in use. A result that nothing reads keeps its place
 * for good, since to the checks, a result that is covered before it is read looks like a mistake.
 */
#include "lower/plan.h"

/* The views through which a storage is read, in order. */
struct storage_readers {
	const struct step_view **at;
	size_t n, latest_match, nwriters;
};

/* Whether the element at that offset of the storage is one of the view's. */
static bool view_holds(const struct step_view *v, uint64_t offset)
{
	bool done[NAXES] = { false };

	if (offset < v->offset)
		return false;
	offset -= v->offset;
	for (size_t i = 0; i < NAXES; i++) {
		size_t widest = NAXES;

		for (size_t axis = 0; axis < NAXES; axis++)
			if (!done[axis] &&
			    (widest == NAXES || v->strides[axis] > v->strides[widest]))
				widest = axis;
		done[widest] = true;
		if (v->strides[widest])
			offset -= MIN(offset / v->strides[widest], v->shape[widest] - 1) *
				  v->strides[widest];
	}
	return offset == 0;
}

/* Readers mostly come in the order of the writers, so the search starts at the latest match. */
static bool is_read(struct storage_readers *r, const struct step_view *written)
{
	for (size_t i = 0; i < r->n; i++) {
		size_t k = (r->latest_match + i) % r->n;

		if (r->nwriters == 1 || view_holds(r->at[k], written->offset)) {
			r->latest_match = k;
			return true;
		}
	}
	return false;
}

static int note_step(struct plan *p, size_t index, struct storage_readers *readers, struct arena *a)
{
	const struct step *s = &p->steps->at[index];
	const struct step_view *inputs[] = { &s->sources[0], &s->sources[1], &s->kernel };
	struct storage_place *result = &p->places[s->result.storage->index];

	ARRAY_EACH(const struct step_view *const, v, inputs, ARRAY_LEN(inputs)) {
		const struct storage *storage = (*v)->storage;

		if (!storage)
			continue;
		p->places[storage->index].last = index;
		if (ARENA_APPEND(a, readers[storage->index].at, readers[storage->index].n, *v) < 0)
			return -1;
	}
	result->first = MIN(result->first, index);
	result->last = index;
	readers[s->result.storage->index].nwriters++;
	return 0;
}

int plan_lifetimes(struct plan *p)
{
	const struct steps *steps = p->steps;
	struct arena a = { .diag = plan_arena(p)->diag };
	struct storage_readers *readers = arena_alloc(&a, steps->nstorages, sizeof(*readers));
	int status = readers ? 0 : -1;

	for (size_t i = 0; i < steps->nstorages; i++)
		p->places[i].first = p->places[i].last = NO_TASK;
	for (size_t i = 0; i < steps->n && status == 0; i++)
		if (!step_is_handwritten(&steps->at[i]))
			status = note_step(p, i, readers, &a);
	for (size_t i = 0; i < steps->n && status == 0; i++) {
		const struct step_view *v = &steps->at[i].result;
		struct storage_place *place = v->storage ? &p->places[v->storage->index] : NULL;

		if (place && place->last != NO_TASK &&
		    (v->storage->shared || !is_read(&readers[v->storage->index], v)))
			place->last = NO_TASK;
	}
	arena_release(&a);
	return status;
}
