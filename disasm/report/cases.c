#include "disasm/report/cases.h"

#include <stdlib.h>

#include "disasm/analysis/switch.h"

static int add_switch(struct switch_cases *all, const struct code_region *r, uint64_t branch,
		      const struct switch_table *t, struct arena *a)
{
	struct switch_values values = switch_values(r, t);
	size_t before = all->n;

	for (size_t k = 0; k < t->ncases; k++) {
		struct case_run *last = all->n > before ? &all->by_branch[all->n - 1] : NULL;
		int64_t value = (int64_t)((values.first + k) & values.mask);
		struct case_run run = { branch, switch_case(t, k), value, value, false };

		/* The compiler fills the gaps between the cases with the default. */
		if (values.has_default && run.target == values.default_target)
			continue;
		if (last && last->target == run.target &&
		    (uint64_t)last->last + 1 == (uint64_t)value)
			last->last = value;
		else if (ARENA_APPEND(a, all->by_branch, all->n, run) < 0)
			return -1;
	}
	if (!values.has_default)
		return 0;
	return ARENA_APPEND(a, all->by_branch, all->n,
			    (struct case_run){ branch, values.default_target, 0, 0, true });
}

static int compare_targets(const void *a, const void *b)
{
	const struct case_run *x = a, *y = b;

	return x->target != y->target	? COMPARE(x->target, y->target)
	       : x->branch != y->branch ? COMPARE(x->branch, y->branch)
					: COMPARE(x->first, y->first);
}

int cases_find(struct switch_cases *all, const struct code *c, struct arena *a)
{
	ARRAY_EACH(const struct code_region, r, c->regions, c->nregions) {
		size_t cases_left = switch_budget(r);
		struct switch_table t;

		for (size_t k = 0; k < r->nwords; k++) {
			if (region_op(r, k) != A64_BRANCH_REGISTER || !switch_read(c, r, k, &t) ||
			    !t.ncases || t.ncases > cases_left)
				continue;
			cases_left -= t.ncases;
			if (add_switch(all, r, region_addr(r, k), &t, a) < 0)
				return -1;
		}
	}
	if (!all->n)
		return 0;
	if (!(all->by_target = arena_copy(a, all->by_branch, all->n * sizeof(*all->by_branch))))
		return -1;
	qsort(all->by_target, all->n, sizeof(*all->by_target), compare_targets);
	return 0;
}

struct case_runs cases_from(const struct switch_cases *all, uint64_t branch)
{
	size_t first = COUNT_BELOW(all->by_branch, all->n, branch, branch);
	size_t end = COUNT_BELOW(all->by_branch, all->n, branch, branch + 1);

	return (struct case_runs){ end > first ? all->by_branch + first : NULL,
				   MAX(end, first) - first };
}

struct case_runs cases_to(const struct switch_cases *all, uint64_t target)
{
	size_t first = COUNT_BELOW(all->by_target, all->n, target, target);
	size_t end = COUNT_BELOW(all->by_target, all->n, target, target + 1);

	return (struct case_runs){ end > first ? all->by_target + first : NULL,
				   MAX(end, first) - first };
}

static void write_value(struct out *o, const char *lead, int64_t v)
{
	out_printf(o, "%s%s0x%" PRIx64, lead, v < 0 ? "-" : "",
		   v < 0 ? 0 - (uint64_t)v : (uint64_t)v);
}

void case_write(struct out *o, const struct case_run *run)
{
	if (run->is_default)
		out_str(o, "default");
	else
		write_value(o, "case ", run->first);
	if (run->last != run->first)
		write_value(o, "..", run->last);
}

void cases_write_json(struct json *j, const char *key, struct case_runs runs)
{
	if (!runs.n)
		return;
	json_array(j, key);
	ARRAY_EACH(const struct case_run, run, runs.at, runs.n) {
		json_object(j, NULL);
		json_uint(j, "switch", run->branch);
		json_uint(j, "target", run->target);
		json_bool(j, "default", run->is_default);
		if (!run->is_default) {
			json_int(j, "first", run->first);
			json_int(j, "last", run->last);
		}
		json_object_end(j);
	}
	json_array_end(j);
}
