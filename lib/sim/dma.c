/* Moves tensors between dense arrays and their strided places in a buffer or in L2. */
#include "sim/machine.h"

#include <inttypes.h>

static size_t nrows(const struct values *v)
{
	return (size_t)shape_count(v->shape) / v->shape[DIM_WIDTH];
}

static size_t row_offset(const struct view *view, const struct values *v, size_t row)
{
	uint64_t offset = view->base;

	for (size_t dim = DIM_WIDTH; dim-- > 0; row /= v->shape[dim])
		offset += row % v->shape[dim] * view->strides[dim];
	return (size_t)offset;
}

static void gather(const struct memory *m, const struct view *view, struct values *v)
{
	uint16_t *to = v->at;

	for (size_t row = 0, n = nrows(v); row < n; row++) {
		const uint8_t *from = m->bytes + row_offset(view, v, row);

		for (size_t x = 0; x < v->shape[DIM_WIDTH]; x++, from += sizeof(*to))
			*to++ = (uint16_t)(from[0] | from[1] << 8);
	}
}

static void scatter(struct memory *m, const struct view *view, const struct values *v)
{
	const uint16_t *from = v->at;
	size_t width = v->shape[DIM_WIDTH];

	for (size_t row = 0, n = nrows(v); row < n; row++) {
		size_t offset = row_offset(view, v, row);
		uint8_t *to = m->bytes + offset;

		for (size_t x = 0; x < width; x++, from++) {
			*to++ = (uint8_t)*from;
			*to++ = (uint8_t)(*from >> 8);
		}
		if (m->written)
			memset(m->written + offset, 1, width * sizeof(*from));
	}
}

int slot_check(const struct sim *sim, const struct operation *op, const char *what, int slot,
	       uint64_t start, uint64_t end)
{
	if (slot == NO_SLOT)
		return sim_error(sim, op, "the header enables no slot for %s", what);
	if (slot >= MAX_SLOTS || !sim->slots[slot].bytes)
		return sim_error(sim, op, "%s is in slot %d, which is not bound", what, slot);
	if (end > sim->slots[slot].size)
		return sim_error(sim, op,
				 "%s takes bytes 0x%" PRIx64 " to 0x%" PRIx64
				 " of slot %d, which has only 0x%zx",
				 what, start, end - 1, slot, sim->slots[slot].size);
	return 0;
}

/* A window in L2, for staging or chaining, is not modelled: the tensor passes it by. */
static int operand_check(const struct sim *sim, const struct operation *op, const char *what,
			 const struct operand *o)
{
	uint64_t end = view_end(&o->l2, o);

	if ((o->route == ROUTE_RESIDENT || o->route == ROUTE_LOADED) && end > sim->l2.size)
		return sim_error(sim, op,
				 "%s takes bytes 0x%" PRIx64 " to 0x%" PRIx64
				 " of L2, which has only 0x%zx",
				 what, o->l2.base, end - 1, sim->l2.size);
	if (!operand_is_in_memory(o))
		return 0;
	return slot_check(sim, op, what, o->slot, o->memory.base, view_end(&o->memory, o));
}

static int chain_check(const struct sim *sim, const struct operation *op, const struct operand *o)
{
	if (!sim->chained)
		return sim_error(sim, op,
				 "L2.SourceType is chain, but the task before chains no result");
	if (memcmp(o->shape, sim->result.shape, sizeof(o->shape)) != 0)
		return sim_error(sim, op,
				 "L2.SourceType is chain, but the result before has another shape");
	return 0;
}

int operands_check(const struct sim *sim, const struct operation *op)
{
	static const char *const names[] = { "the source", "the second source" };

	for (size_t i = 0; i < ARRAY_LEN(names) && op->sources[i].used; i++) {
		const struct operand *o = &op->sources[i];

		if (operand_check(sim, op, names[i], o) < 0 ||
		    (o->route == ROUTE_CHAINED && chain_check(sim, op, o) < 0))
			return -1;
	}
	return operand_check(sim, op, "the result", &op->result);
}

void source_fetch(struct sim *sim, const struct operand *source, struct values *v)
{
	if (source->route == ROUTE_CHAINED)
		memcpy(v->at, sim->result.at, (size_t)shape_count(v->shape) * sizeof(*v->at));
	else if (source->route == ROUTE_RESIDENT)
		gather(&sim->l2, &source->l2, v);
	else
		gather(&sim->slots[source->slot], &source->memory, v);
	if (source->route == ROUTE_LOADED)
		scatter(&sim->l2, &source->l2, v);
}

void result_store(struct sim *sim, const struct operand *result, const struct values *v)
{
	if (result->route == ROUTE_RESIDENT)
		scatter(&sim->l2, &result->l2, v);
	else if (result->route == ROUTE_STAGED)
		scatter(&sim->slots[result->slot], &result->memory, v);
	sim->chained = result->route == ROUTE_CHAINED;
}
