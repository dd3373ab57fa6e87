/* Questions to a program. */
#include "api/private.h"

#include <limits.h>

#include "base/number.h"
#include "model/check/check.h"
#include "model/summary.h"
#include "regdb/value.h"
#include "report/listing.h"
#include "text/dump.h"

const char *anekit_generation(const struct anekit_program *program)
{
	return program->decoded->gen->name;
}

size_t anekit_task_count(const struct anekit_program *program)
{
	return program->decoded->ntasks;
}

static int begin_task(struct anekit_program *h, size_t task)
{
	if (handle_begin(h) < 0)
		return -1;
	if (task >= h->decoded->ntasks)
		return diag_error(&h->kit->diag, loc_file(h->decoded->name),
				  "there is no task %zu among its %zu", task, h->decoded->ntasks);
	if (!h->flow && (h->state = state_new(h->decoded->gen, &h->decoded->arena)))
		h->flow = flow_new(h->decoded, &h->decoded->arena);
	return h->flow ? 0 : -1;
}

int anekit_get(struct anekit_program *program, size_t task, const char *name, double *value)
{
	USE_C_LOCALE(program->kit);
	struct diag *d = &program->kit->diag;
	const struct cell *cell;
	struct ref ref;
	uint32_t bits;
	size_t index;

	if (begin_task(program, task) < 0 ||
	    name_resolve(program->decoded->gen->map, span_of_string(name), NAME_ANY, &ref, LOC_NONE,
			 d) < 0)
		return -1;
	if (ref.count > 1)
		return diag_error(d, LOC_NONE, "%s has %u elements; name one, with [0] or the like",
				  name, ref.count);
	state_load(program->state, &program->decoded->tasks[task]);
	index = ref.reg ? ref_cell(&ref) : state_index(program->state, ref.addr);
	cell = index == NO_INDEX ? NULL : state_at(program->state, index);
	if (!cell || cell->status == CELL_UNKNOWN)
		return diag_error(d, LOC_NONE,
				  "task %zu does not write %s, and its value is unknown", task,
				  name);
	bits = (cell->value & ref_mask(&ref)) >> ref.lsb;
	*value = field_is_float(ref.field) ? float_from_bits(bits, ref.width)
					   : (double)field_value(ref.field, bits);
	return 0;
}

const char *anekit_summary(struct anekit_program *program, size_t task)
{
	USE_C_LOCALE(program->kit);
	return begin_task(program, task) < 0
		       ? NULL
		       : summary_text(flow_explain(program->flow, task), program->summary);
}

static int write_text(struct out *o, const struct program *p, enum anekit_form form, struct diag *d)
{
	const struct listing_options options = { 0 };
	struct recipe *r;
	struct json j;
	int status;

	switch (form) {
	case ANEKIT_LISTING:
		return listing_write(o, p, &options, d);
	case ANEKIT_JSON:
		j = json_begin(o);
		status = listing_write_json(&j, p, &options, d);
		json_messages(&j, d);
		json_end(&j);
		return status;
	case ANEKIT_SOURCE:
		r = recipe_of_program(p, d);
		status = r ? dump_write(o, r) : -1;
		recipe_free(r);
		return status;
	}
	return diag_error(d, LOC_NONE, "there is no form %d", (int)form);
}

const char *anekit_text(struct anekit_program *program, enum anekit_form form)
{
	USE_C_LOCALE(program->kit);
	struct out text = { 0 };

	if (handle_begin(program) < 0 ||
	    write_text(&text, program->decoded, form, &program->kit->diag) < 0) {
		out_release(&text);
		return NULL;
	}
	out_char(&text, '\0');
	arena_release(&program->results);
	return (const char *)arena_take(&program->results, &text).data;
}

int anekit_check(struct anekit_program *program, const struct anekit_finding **findings)
{
	USE_C_LOCALE(program->kit);
	struct anekit_finding *list = NULL;
	struct findings found = { 0 };

	if (findings)
		*findings = NULL;
	arena_release(&program->results);
	if (handle_begin(program) < 0 ||
	    check_program(program->decoded, &found, &program->results) < 0 ||
	    !(list = arena_alloc(&program->results, found.n, sizeof(*list))))
		return -1;
	for (size_t i = 0; i < found.n; i++) {
		const struct finding *f = &found.at[i];

		list[i] = (struct anekit_finding){
			i + 1 < found.n ? &list[i + 1] : NULL,
			f->error,
			f->task,
			f->rule,
			f->reason,
			f->field,
		};
	}
	if (findings && found.n)
		*findings = list;
	return (int)MIN(found.nerrors, INT_MAX);
}
