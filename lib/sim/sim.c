/* One task: fetch everything, compute, and only then store. */
#include "sim/machine.h"

#include <stdio.h>
#include <stdlib.h>

#include "sim/half.h"

#define MODELLED_GENERATION "h13"

void sim_report(const struct sim *sim, const struct operation *op, const char *fmt, ...)
{
	char text[2 * FULL_NAME_SIZE];
	va_list args;

	va_start(args, fmt);
	(void)vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	diag_report(sim->arena.diag, SEVERITY_ERROR, loc_file(sim->name), "task %zu: %s", op->index,
		    text);
}

struct sim *sim_new(const struct generation *gen, const char *name, struct diag *d)
{
	struct sim *sim;

	if (strcmp(gen->name, MODELLED_GENERATION) != 0) {
		diag_report(d, SEVERITY_ERROR, loc_file(name),
			    "this is a program for %s, and only " MODELLED_GENERATION
			    " is modelled",
			    gen->name);
		return NULL;
	}
	sim = calloc(1, sizeof(*sim));
	if (!sim) {
		diag_no_memory(d);
		return NULL;
	}
	sim->arena.diag = d;
	sim->name = name;
	sim->limits = limits_new(gen->map, &sim->arena);
	sim->l2 = (struct memory){ arena_alloc(&sim->arena, gen->l2_bytes, 1), gen->l2_bytes,
				   arena_alloc(&sim->arena, gen->l2_bytes, 1) };
	if (!sim->limits || !sim->l2.bytes || !sim->l2.written) {
		sim_free(sim);
		return NULL;
	}
	return sim;
}

void sim_free(struct sim *sim)
{
	if (!sim)
		return;
	arena_release(&sim->result_arena);
	arena_release(&sim->arena);
	free(sim);
}

void sim_bind(struct sim *sim, int slot, struct memory memory)
{
	if (slot >= 0 && slot < NSLOTS)
		sim->slots[slot] = memory;
}

struct memory sim_l2(const struct sim *sim)
{
	return sim->l2;
}

const struct values *sim_result(const struct sim *sim)
{
	return &sim->result;
}

int values_alloc(struct values *v, struct arena *a)
{
	v->at = arena_alloc(a, (size_t)shape_count(v->shape), sizeof(*v->at));
	return v->at ? 0 : -1;
}

/* The shape of `from` with its channels and width swapped, and no values. */
static struct values transposed_shape(const struct values *from)
{
	struct values to = { .at = NULL };

	memcpy(to.shape, from->shape, sizeof(to.shape));
	to.shape[DIM_CHANNEL] = from->shape[DIM_WIDTH];
	to.shape[DIM_WIDTH] = from->shape[DIM_CHANNEL];
	return to;
}

static void transpose(const struct values *from, struct values *to)
{
	size_t channels = from->shape[DIM_CHANNEL];
	size_t height = from->shape[DIM_HEIGHT], width = from->shape[DIM_WIDTH];
	const uint16_t *next = from->at;

	for (size_t g = 0; g < from->shape[DIM_GROUP]; g++)
		for (size_t c = 0; c < channels; c++)
			for (size_t y = 0; y < height; y++)
				for (size_t x = 0; x < width; x++)
					to->at[((g * width + x) * height + y) * channels + c] =
						*next++;
}

/* A copy, since a source that is left in L2 stays as it came. */
static int rectify(struct values *v, struct arena *a)
{
	const uint16_t *from = v->at;

	if (values_alloc(v, a) < 0)
		return -1;
	for (size_t i = 0, n = (size_t)shape_count(v->shape); i < n; i++)
		v->at[i] = half_widen(from[i]) > 0 ? from[i] : 0;
	return 0;
}

static int compute(const struct sim *sim, const struct operation *op,
		   const struct values fetched[static 2], struct values *result, struct arena *work)
{
	struct values sources[2] = { fetched[0], fetched[1] };
	struct values out = op->result.transposed ? transposed_shape(result) : *result;
	struct kernel kernel = { 0 };

	if ((op->input_relu && rectify(&sources[0], work) < 0) ||
	    (op->result.transposed && values_alloc(&out, work) < 0))
		return -1;
	if (op->kind != KIND_NE)
		pe_run(op, sources, &out);
	else if (kernel_fetch(sim, op, &kernel, work) < 0 ||
		 ne_run(op, &kernel, &sources[0], &out, work) < 0)
		return -1;
	if (op->result.transposed)
		transpose(&out, result);
	return 0;
}

static int execute(struct sim *sim, const struct operation *op, struct values *result,
		   struct arena *work)
{
	struct values sources[2] = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(sources); i++)
		if (op->sources[i].used && source_fetch(sim, op, i, &sources[i], work) < 0)
			return -1;
	if (result_check(sim, op) < 0 || compute(sim, op, sources, result, work) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(sources); i++)
		source_leave(sim, &op->sources[i], &sources[i]);
	result_store(sim, &op->result, result);
	return 0;
}

int sim_step(struct sim *sim, const struct operation *op)
{
	struct arena work = { .diag = sim->arena.diag }, kept = work;
	struct values result;
	bool done;

	memcpy(result.shape, op->result.shape, sizeof(result.shape));
	done = sim_accepts(sim, op) == 0 && values_alloc(&result, &kept) == 0 &&
	       execute(sim, op, &result, &work) == 0;
	arena_release(&work);
	if (!done) {
		arena_release(&kept);
		return -1;
	}
	arena_release(&sim->result_arena);
	sim->result_arena = kept;
	sim->result = result;
	return 0;
}
