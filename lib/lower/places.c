/*
 * Gives each temporary a place when it is first written, and takes that back after its last use. It
 * stays in L2 if every step until then still has room for its windows, which lie above the resident
 * tensors, and else it goes to scratch.
 */
#include "lower/plan.h"

#include "lower/space.h"
#include "model/footprint.h"

enum {
	MAX_RESIDENT_STEPS = 64, /* a tensor that is needed for longer would crowd others out */
	RESERVED_ROWS = 8,	 /* tiles are not made lower than this for a resident tensor */
};

struct placer {
	struct plan *p;
	const struct lowering_figures *f;
	struct layout_facts facts;
	struct space l2, scratch;
	uint64_t *reserved; /* for each step's windows */
};

static int reserve_windows(struct placer *x, size_t index)
{
	const struct step *s = &x->p->steps->at[index];
	struct tile_limits limits = { .bytes = x->f->l2_bytes, .rows = RESERVED_ROWS };
	struct tiles t = { .bytes = x->f->l2_bytes };

	if (!step_is_handwritten(s) && !tiles_choose(x->p->gen, s, limits, &t))
		return diag_error(plan_arena(x->p)->diag, s->layer->at,
				  "a row of %" PRIu32 " channels takes %" PRIu64
				  " bytes on its way through L2, which has %" PRIu32
				  "; about %" PRIu64 " channels would fit",
				  s->in[AXIS_C], t.bytes, x->f->l2_bytes,
				  (uint64_t)s->in[AXIS_C] * x->f->l2_bytes / t.bytes);
	x->reserved[index] = t.bytes;
	return 0;
}

/* Channels lie inside rows, as the compiler has them. */
static void lay_out_in_l2(const struct placer *x, const struct storage *s,
			  struct storage_place *place)
{
	uint64_t *strides = place->strides;

	strides[AXIS_W] = format_size(s->format);
	strides[AXIS_C] = round_up(strides[AXIS_W] * s->shape[AXIS_W], x->facts.l2_granule);
	strides[AXIS_H] = multiply_saturating(strides[AXIS_C], s->shape[AXIS_C]);
	strides[AXIS_N] = multiply_saturating(strides[AXIS_H], s->shape[AXIS_H]);
	place->size = multiply_saturating(strides[AXIS_N], s->shape[AXIS_N]);
}

static bool may_stay_in_l2(const struct placer *x, const struct storage *s,
			   const struct storage_place *place)
{
	uint64_t end;

	if (s->in_memory || s->interleave > 1 || place->size > x->f->resident_bytes ||
	    place->last == NO_TASK || place->last - place->first > MAX_RESIDENT_STEPS)
		return false;
	end = space_find(&x->l2, place->size) + place->size;
	if (place->size > x->f->spare_l2_bytes)
		end += x->f->spare_l2_bytes;
	for (size_t i = place->first; i <= place->last; i++)
		if (end + x->reserved[i] > x->f->l2_bytes)
			return false;
	return true;
}

static void place_in_scratch(struct placer *x, const struct storage *s, struct storage_place *place)
{
	place->slot = SLOT_SCRATCH;
	place->size = round_up(s->size, x->facts.memory_granule);
	place->offset = space_take(&x->scratch, place->size);
	x->p->scratch_size = MAX(x->p->scratch_size, x->scratch.top);
}

static void place_result(struct placer *x, const struct storage *s, struct storage_place *place)
{
	lay_out_in_l2(x, s, place);
	place->resident = may_stay_in_l2(x, s, place);
	place->slot = NO_SLOT;
	if (place->resident)
		place->offset = space_take(&x->l2, place->size);
	else
		place_in_scratch(x, s, place);
}

static void release(struct placer *x, const struct storage *s, size_t index)
{
	const struct storage_place *place = s ? &x->p->places[s->index] : NULL;

	if (place && s->kind == STORAGE_TEMPORARY && !s->shared && place->last == index)
		space_free(place->resident ? &x->l2 : &x->scratch, place->offset, place->size);
}

static void place_step(struct placer *x, size_t index)
{
	const struct step *s = &x->p->steps->at[index];
	const struct storage *first = s->sources[0].storage, *second = s->sources[1].storage;
	const struct storage *kernel = s->kernel.storage, *result = s->result.storage;
	struct storage_place *place = &x->p->places[result->index];
	struct planned_task *task = &x->p->tasks[index];
	struct tile_limits limits = { .rows = UINT32_MAX };

	task->live_before = x->l2.top > 0;
	if (result->kind == STORAGE_TEMPORARY && !result->shared && place->first == index)
		place_result(x, result, place);
	task->live_blocks = space_used_blocks(&x->l2, x->f->live_block_bytes);
	task->windows = x->l2.top;
	limits.bytes = x->f->l2_bytes - task->windows;
	for (size_t i = 0; i < NOPERANDS; i++)
		limits.resident[i] = plan_is_resident(x->p, step_operand(s, i));

	/* This cannot fail, since the room is reserved. */
	(void)tiles_choose(x->p->gen, s, limits, &task->tiles);

	release(x, first, index);
	release(x, second == first ? NULL : second, index);
	release(x, kernel == first ? NULL : kernel, index);
	task->live_after = x->l2.top > 0;
}

int plan_places(struct plan *p, uint64_t scratch_start)
{
	const struct steps *steps = p->steps;
	struct placer x = { p, &p->gen->lowering->figures, .facts = layout_facts(p->gen) };

	if (!(x.reserved = arena_alloc(plan_arena(p), steps->n, sizeof(*x.reserved))))
		return -1;
	for (size_t i = 0; i < steps->n; i++)
		if (reserve_windows(&x, i) < 0)
			return -1;
	p->scratch_size = scratch_start;
	x.scratch.top = round_up(scratch_start, x.facts.memory_granule);
	for (size_t i = 0; i < steps->nstorages; i++) {
		const struct storage *s = steps->storages[i];

		p->places[i].slot = s->slot;
		p->places[i].offset = s->offset;
		if (s->kind == STORAGE_TEMPORARY && s->shared)
			place_in_scratch(&x, s, &p->places[i]);
	}
	for (size_t i = 0; i < steps->n; i++) {
		if (!step_is_handwritten(&steps->at[i]))
			place_step(&x, i);
		if (p->scratch_size > UINT32_MAX && p->scratch_size > scratch_start)
			return diag_error(plan_arena(p)->diag, steps->at[i].layer->at,
					  "the tensors that are in use here take %" PRIu64
					  " bytes of scratch, which must stay below 4 GiB",
					  p->scratch_size);
	}
	return 0;
}
