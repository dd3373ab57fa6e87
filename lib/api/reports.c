/* What the tasks mean: the verdict, the cost, the findings, and the reports as text. */
#include "api/private.h"

#include <limits.h>

#include "loader/loader.h"
#include "model/summary.h"
#include "model/verdict.h"
#include "report/pictures/dot.h"
#include "report/pictures/html.h"
#include "report/program/layers.h"
#include "report/program/reports.h"
#include "text/dump.h"

const char *anekit_summary(struct anekit_program *program, size_t task)
{
	BEGIN_PROGRAM_CALL(program);
	char summary[SUMMARY_SIZE];
	struct out text = { 0 };

	if (!handle_task(program, task))
		return NULL;
	out_str(&text, summary_text(flow_explain(program->flow, task), summary));
	return result_keep_text(call.kit, &text, 0, &program->results[RESULT_SUMMARY]);
}

const struct anekit_verdict *anekit_verdict(struct anekit_program *program, size_t task)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, sizeof(struct anekit_verdict), NULL);
	struct out obstacles = { 0 };
	const struct operation *op;

	if (!handle_task(program, task))
		return NULL;
	op = flow_explain(program->flow, task);
	if (!op->understood)
		verdict_write(&obstacles, op);
	result_add(&r,
		   &(struct anekit_verdict){ op->understood, result_string(&r, summary_name(op)),
					     result_string(&r, out_string(&obstacles)) });
	out_release(&obstacles);
	return result_keep(&r, 0, &program->results[RESULT_VERDICT]) < 0 ? NULL : (void *)r.entries;
}

static struct anekit_cost public_cost(const struct cost *c, const struct chip *chip)
{
	return (struct anekit_cost){
		.macs = c->macs,
		.operations = c->operations,
		.source_bytes = c->bytes[DMA_SOURCE],
		.kernel_bytes = c->bytes[DMA_KERNEL],
		.result_bytes = c->bytes[DMA_RESULT],
		.cores = c->cores,
		.l2_used = c->l2_bytes,
		.kernel_memory_used = c->kernel_bytes,
		.compute_us = c->compute_us,
		.memory_us = c->memory_us,
		.time_us = c->time_us,
		.bound = bound_name(cost_bound(c)),
		.chip = chip ? chip->name : NULL,
		.is_doubtful = c->doubtful,
	};
}

const struct anekit_cost *anekit_cost(struct anekit_program *program, size_t task, const char *chip)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, sizeof(struct anekit_cost), NULL);
	bool whole = task == ANEKIT_WHOLE_PROGRAM;
	const struct program *p = whole ? handle_flow(program) : handle_task(program, task);
	struct report_request request = { .p = p, .argument = chip, .arena = &r.arena };
	const struct chip *found;
	struct anekit_cost result;
	struct cost sum = { 0 };

	if (!p)
		return NULL;
	request.db = call.kit->shared->db;
	if (bindings_require(p->gen, &call.kit->diag) < 0 || analysis_chip(&request, &found) < 0)
		return NULL;
	for (size_t i = whole ? 0 : task; i < (whole ? p->ntasks : task + 1); i++) {
		struct cost c = cost_of_task(program->flow, i, found);

		cost_add(&sum, &c);
	}
	result = public_cost(&sum, found);
	result_add(&r, &result);
	return result_keep(&r, 0, &program->results[RESULT_COST]) < 0 ? NULL : (void *)r.entries;
}

static int write_source(const struct report_request *a)
{
	struct recipe *r = recipe_of_program(a->p, a->arena->diag);
	int status = r ? dump_write(a->out, r) : -1;

	recipe_free(r);
	return status;
}

static int write_page(const struct report_request *a)
{
	struct html_page page = { .arena = a->arena };

	if (page_add(&page, a) < 0)
		return -1;
	page_end(a->out);
	return 0;
}

static int write_text(const struct report_request *a, enum anekit_form form)
{
	const struct report_choice choice = { .summary = form == ANEKIT_SUMMARY,
					      .check = form == ANEKIT_CHECK,
					      .cost = form == ANEKIT_COST };

	switch (form) {
	case ANEKIT_LISTING:
	case ANEKIT_SUMMARY:
	case ANEKIT_CHECK:
	case ANEKIT_COST:
		return reports_write(a, &choice);
	case ANEKIT_JSON:
		return reports_write_json(a, &choice);
	case ANEKIT_SOURCE:
		return write_source(a);
	case ANEKIT_HTML:
		return write_page(a);
	case ANEKIT_DOT:
		return dot_write(a);
	case ANEKIT_LAYERS:
		return layers_report(a, NULL);
	}
	return diag_error(a->arena->diag, LOC_NONE, "there is no form %d", (int)form);
}

const char *anekit_text(struct anekit_program *program, enum anekit_form form)
{
	BEGIN_PROGRAM_CALL(program);
	const struct program *p = handle_program(program);
	const struct listing_options options = { 0 };
	struct arena scratch = { 0 };
	struct out text = { 0 };
	struct report_request request = {
		.p = p, .options = &options, .arena = &scratch, .out = &text
	};
	int status;

	if (!p)
		return NULL;
	scratch.diag = &call.kit->diag;
	request.db = call.kit->shared->db;
	status = write_text(&request, form);
	arena_release(&scratch);
	return result_keep_text(call.kit, &text, status, &program->results[RESULT_TEXT]);
}

int anekit_check(struct anekit_program *program, const struct anekit_finding **findings)
{
	return anekit_check_for(program, NULL, findings);
}

int anekit_check_for(struct anekit_program *program, const char *loader,
		     const struct anekit_finding **findings)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, sizeof(**findings), findings);
	const struct program *p = handle_program(program);
	struct findings found = { 0 };
	enum loader chosen;

	if (!p || loader_find(loader, &chosen, r.arena.diag) < 0 ||
	    check_program(p, &found, &r.arena) < 0 ||
	    (loader && loader_check(p, chosen, &found, &r.arena) < 0))
		return result_keep(&r, -1, NULL);
	ARRAY_EACH(const struct finding, f, found.at, found.n)
		result_add(&r, &(struct anekit_finding){ NULL, f->error, f->task, f->rule,
							 f->reason, f->field, f->evidence });
	if (result_keep_list(&r, 0, &program->results[RESULT_FINDINGS], findings) < 0)
		return -1;
	return (int)MIN(found.nerrors, INT_MAX);
}
