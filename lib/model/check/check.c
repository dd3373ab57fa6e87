/* Binds the rules that the database gives a generation, and takes each task through them. */
#include "model/check/checker.h"

#include "base/text.h"
#include "model/flow.h"

static const char *const rule_names[NRULES] = {
	[RULE_ZERO_GEOMETRY] = "zero-geometry",
	[RULE_BYPASS_CHANNELS] = "bypass-channels",
	[RULE_PATCH_ON_CORES] = "patch-on-cores",
	[RULE_PLANAR_WITH_CORES] = "planar-with-cores",
	[RULE_KERNEL_DMA_OFF] = "kernel-dma-off",
	[RULE_SOURCE_DMA_OFF] = "source-dma-off",
	[RULE_RESULT_NOT_STAGED] = "result-not-staged",
	[RULE_ZERO_FORMAT] = "zero-format",
	[RULE_NARROW_WINDOW] = "narrow-window",
	[RULE_L2_OVERRUN] = "l2-overrun",
	[RULE_UNBOUND_SLOT] = "unbound-slot",
	[RULE_BUFFER_OVERRUN] = "buffer-overrun",
	[RULE_KERNEL_OVERRUN] = "kernel-overrun",
	[RULE_WRAPPER_SLOTS] = "wrapper-slots",
	[RULE_FIRST_SIZE] = "first-size",
	[RULE_TASK_COUNT] = "task-count",
	[RULE_WEIGHTS_OFFSET] = "weights-offset",
	[RULE_PAST_SIZE] = "past-size",
	[RULE_UNWRITTEN_SOURCE] = "unwritten-source",
	[RULE_COVERED_SOURCE] = "covered-source",
	[RULE_LOST_RESULT] = "lost-result",
	[RULE_BROKEN_CHAIN] = "broken-chain",
	[RULE_SHORT_KERNEL] = "short-kernel",
	[RULE_CORE_COUNT] = "core-count",
	[RULE_EMPTY_SHAPE] = "empty-shape",
	[RULE_NOT_UNDERSTOOD] = "not-understood",
};

const char *check_rule_name(size_t index)
{
	return index < NRULES ? rule_names[index] : NULL;
}

const struct rule_entry *check_rule_entry(const struct generation *gen, const char *name)
{
	ARRAY_EACH(const struct rule_entry, r, gen->rules, gen->nrules)
		if (strcmp(r->name->text, name) == 0 && r->level != LEVEL_OFF)
			return r;
	return NULL;
}

static const char *take_text(struct checker *c, struct out *text)
{
	const char *kept;

	out_char(text, '\0');
	kept = (const char *)arena_take(c->arena, text).data;
	c->failed |= !kept;
	return kept;
}

void check_find(struct checker *c, enum rule rule, struct blame b, const char *fmt, ...)
{
	char name[FULL_NAME_SIZE];
	struct out reason = { 0 };
	struct finding *f;
	va_list args;

	if (!c->rules[rule] || c->failed)
		return;
	f = ARENA_PUSH(c->arena, c->found->at, c->found->n);
	if (!f) {
		c->failed = true;
		return;
	}
	va_start(args, fmt);
	out_vprintf(&reason, fmt, args);
	va_end(args);
	*f = (struct finding){
		.rule = rule_names[rule],
		.error = c->rules[rule]->level == LEVEL_ERROR && !b.doubtful,
		.task = c->op ? c->op->index : NO_TASK,
		.field = b.ref.reg ? arena_printf(c->arena, "%s", ref_name(&b.ref, name)) : NULL,
		.reason = take_text(c, &reason),
		.evidence = c->evidence[rule],
	};
	c->found->nerrors += f->error;
}

static const char *evidence_text(struct checker *c, const struct rule_entry *r)
{
	struct out text = { 0 };

	out_str(&text, r->doc ? r->doc : "None is given.");
	if (r->sources.n) {
		out_str(&text, " [");
		out_joined(&text, r->sources.at, r->sources.n, ", ");
		out_char(&text, ']');
	}
	return take_text(c, &text);
}

static void bind_rule(struct checker *c, const struct rule_entry *r)
{
	struct nearest nearest = { span_of_string(r->name->text), NULL, 0 };

	for (size_t i = 0; i < NRULES; i++) {
		if (strcmp(rule_names[i], r->name->text) == 0) {
			c->rules[i] = r->level == LEVEL_OFF ? NULL : r;
			c->evidence[i] = evidence_text(c, r);
			return;
		}
		nearest_offer(&nearest, rule_names[i]);
	}
	diag_error(c->arena->diag, node_loc(r->name), "unknown rule '%s'%s%s%s", r->name->text,
		   NEAREST_HINT(&nearest));
	c->failed = true;
}

static const struct field *bind_field(struct checker *c, bool needed, const char *name)
{
	const struct field *f = needed ? name_bind(c->p->gen->map, name, c->arena->diag) : NULL;

	c->failed |= needed && !f;
	return f;
}

static void bind_fields(struct checker *c)
{
	const struct rule_entry **rules = c->rules;
	bool windows = rules[RULE_NARROW_WINDOW] || rules[RULE_L2_OVERRUN];
	bool patches = windows || rules[RULE_PATCH_ON_CORES];
	bool engines = rules[RULE_PLANAR_WITH_CORES] || rules[RULE_CORE_COUNT];
	bool kernels = rules[RULE_KERNEL_DMA_OFF];

	c->fields = (struct check_fields){
		.tile_height = bind_field(c, rules[RULE_ZERO_GEOMETRY], "Common.TileHeight"),
		.patch_width = bind_field(c, patches, "Common.PatchWidth"),
		.patch_height = bind_field(c, patches, "Common.PatchHeight"),
		.unit_height = bind_field(c, windows, "Common.ShMin"),
		.engines = bind_field(c, engines, "Header.ENE"),
		.kernel_dma = bind_field(c, kernels, "KernelDMASrc.MasterConfig.En"),
		.header_dma = bind_field(c, kernels, "KernelDMASrc.HeaderDMAConfig.En"),
		.source_interleave = bind_field(c, c->p->gen->nrules, "SrcFmt.Interleave"),
		.result_interleave = bind_field(c, c->p->gen->nrules, "TileDMADst.Fmt.Interleave"),
	};
}

static void remember_task(struct check_history *h, const struct operation *op)
{
	if (op->result.dma)
		h->written_slots |= slot_bit(op->result.slot);
	h->fetched_kernel |= op->kind == KIND_NE && op->ne.lanes[0].enabled;
	h->chained = op->result.route == ROUTE_CHAINED;
}

static void check_task(struct checker *c)
{
	const struct operation *op = c->op;
	const struct checked_operand operands[] = {
		{ "source 1", "reads", &op->sources[0], &c->lifter->sources[0], false },
		{ "source 2", "reads", &op->sources[1], &c->lifter->sources[1], false },
		{ "the result", "writes", &op->result, &c->lifter->result, true },
	};

	if (op->puzzle)
		check_find(c, RULE_NOT_UNDERSTOOD, blame(op->puzzle),
			   "what this holds has no known meaning, so some rules were passed over");
	check_geometry(c);
	check_cores(c);
	check_kernel_dma(c);
	check_kernel_access(c);
	check_chain(c);
	for (size_t i = 0; i < ARRAY_LEN(operands); i++) {
		if (!operands[i].o->used)
			continue;
		check_route(c, &operands[i]);
		check_tile_access(c, &operands[i]);
	}
}

static void check_procedure(struct checker *c, const struct procedure *proc, struct flow *flow)
{
	c->history = (struct check_history){ 0 };
	for (size_t i = proc->first_task; i < proc->first_task + proc->ntasks && !c->failed; i++) {
		c->op = flow_task(flow, i);
		/* The reader has reported it, and half a task breaks any number of rules. */
		if (!c->p->tasks[i].damaged)
			check_task(c);
		remember_task(&c->history, c->op);
	}
	c->op = NULL;
	check_outputs(c, proc);
	if (c->p->container == CONTAINER_ANE && proc->ntasks)
		check_wrapper(c, proc);
}

int check_program(const struct program *p, struct findings *found, struct arena *a)
{
	struct checker c = { .p = p, .arena = a, .found = found, .lifter = lifter_new(p->gen, a) };
	struct flow *flow = c.lifter ? flow_new(p, a) : NULL;

	*found = (struct findings){ 0 };
	if (!flow)
		return -1;
	for (size_t i = 0; i < p->gen->nrules; i++)
		bind_rule(&c, &p->gen->rules[i]);
	bind_fields(&c);
	for (size_t i = 0; i < p->nprocedures && !c.failed; i++)
		check_procedure(&c, &p->procedures[i], flow);
	return c.failed ? -1 : 0;
}
