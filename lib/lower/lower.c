#include "lower/plan.h"

static struct plan *plan_new(const struct steps *steps, const struct lower_target *target)
{
	struct arena *a = steps->network->arena;
	struct plan p = { .gen = target->gen, .steps = steps };

	p.places = arena_alloc(a, steps->nstorages, sizeof(*p.places));
	p.tasks = arena_alloc(a, steps->n, sizeof(*p.tasks));
	if (!p.places || !p.tasks || plan_lifetimes(&p) < 0 ||
	    plan_places(&p, target->scratch_start) < 0 || plan_waits(&p) < 0)
		return NULL;
	return arena_copy(a, &p, sizeof(p));
}

static int load_rules(const struct network *n, const struct lower_target *target)
{
	struct generation *gen =
		regdb_find_generation(target->db, span_of_string(target->gen->name));
	struct loc at = LOC_NONE;

	for (size_t i = n->nlayers; i-- > 0;)
		if (n->layers[i]->kind != LAYER_TASK)
			at = n->layers[i]->at;
	if (lowering_rules_load(target->db, gen, at) < 0)
		return -1;
	return bindings_require(gen, n->arena->diag);
}

struct lowering *lower(const struct network *n, const struct lower_target *target)
{
	const struct steps *steps = load_rules(n, target) < 0 ? NULL : expand(n, target);
	struct plan *plan = steps ? plan_new(steps, target) : NULL;
	uint64_t *offsets = plan ? arena_alloc(n->arena, n->ntensors, sizeof(*offsets)) : NULL;

	if (!offsets)
		return NULL;
	for (size_t i = 0; i < n->ntensors; i++)
		if (steps->holders[i])
			offsets[i] = plan->places[steps->holders[i]->index].offset;
	return arena_copy(n->arena,
			  &(struct lowering){ steps->first, offsets, plan->scratch_size,
					      steps->constants, plan },
			  sizeof(struct lowering));
}

int lower_task(const struct lowering *l, size_t index, struct state *s, struct lowered_task *task)
{
	*task = (struct lowered_task){ l->plan->steps->at[index].arrays,
				       l->plan->tasks[index].dependency };
	return plan_set_registers(l->plan, index, s);
}
