/* The rules by which a field is inert. docs/diff.md gives the evidence for each. */
#include "model/inert.h"

#include "base/text.h"
#include "model/lifter.h"

enum when {
	ALWAYS,
	GATE_CLEAR,
	CORES_UNUSED,
	PLANAR_UNUSED,
	ONE_SOURCE,
	BYPASSED
};

static const struct rule {
	enum when when;
	const char *block, *fields; /* the latter a glob for Register.Field */
	const char *reason;
	const char *gate;
} rules[] = {
	{ ALWAYS, "Header", "*.ExeCycles", "an estimate", NULL },
	{ ALWAYS, "Header", "*LogEvents", "a log mask", NULL },
	{ CORES_UNUSED, "NE", "*", "cores unused", NULL },
	{ PLANAR_UNUSED, "PE", "*", "planar engine unused", NULL },
	{ ONE_SOURCE, "Common", "*.Src2*", "no second source", NULL },
	{ ONE_SOURCE, "L2", "Source2*Stride.*", "no second source", NULL },
	{ ONE_SOURCE, "L2", "Source2Base.*", "no second source", NULL },
	{ ONE_SOURCE, "TileDMASrc", "Src2Fmt.*", "no second source", NULL },
	{ ONE_SOURCE, "TileDMASrc", "Src2DMAConfig.CacheHint*", "no second source", NULL },
	{ BYPASSED, "NE", "AccBias.AccBias", "bypassed", NULL },
	{ BYPASSED, "NE", "*.MatrixVectorBias", "bypassed", NULL },
	{ BYPASSED, "NE", "*.KernelFmt", "bypassed", NULL },
	{ GATE_CLEAR, "KernelDMASrc", "Coeff*", "lane off", "CoeffDMAConfig.En" },
	{ GATE_CLEAR, "KernelDMASrc", "Header*", "lane off", "HeaderDMAConfig.En" },
	{ GATE_CLEAR, "KernelDMASrc", "Bias*", "lane off", "BiasDMAConfig.En" },
	{ GATE_CLEAR, "KernelDMASrc", "PostScale*", "lane off", "PostScaleDMAConfig.En" },
	{ GATE_CLEAR, "KernelDMASrc", "PaletteLUT*", "lane off", "PaletteLUTDMAConfig.En" },
	{ GATE_CLEAR, "KernelDMASrc", "NonlinearLUT*", "lane off", "NonlinearLUTDMAConfig.En" },
	{ GATE_CLEAR, "TileDMADst", "Fmt.*", "DMA off", "TileDMADst.DMAConfig.En" },
	{ GATE_CLEAR, "TileDMADst", "*.CacheHint", "DMA off", "TileDMADst.DMAConfig.En" },
};

struct inert_rules {
	const struct lifter *lifter;
	bool probed;
	const struct field *gates[ARRAY_LEN(rules)];
	uint32_t (*masks)[ARRAY_LEN(rules)]; /* by a register's first cell: each rule's bits */
};

/* A field whose position is in doubt may be something else entirely. */
static uint32_t bits_of_rule(const struct rule *rule, const struct reg *r)
{
	char name[FULL_NAME_SIZE];
	uint32_t mask = 0;

	if (strcmp(r->block->item.name, rule->block) != 0)
		return 0;
	ARRAY_EACH(struct field *const, f, r->fields, r->nfields) {
		stpcpy(stpcpy(stpcpy(name, r->item.name), "."), (*f)->item.name);
		if ((*f)->item.evidence.confidence <= CONFIDENCE_REPORTED &&
		    glob_matches(rule->fields, name))
			mask |= (*f)->mask;
	}
	return mask;
}

struct inert_rules *inert_rules_new(const struct generation *gen, const struct lifter *l,
				    struct arena *a)
{
	const struct regmap *map = gen->map;
	struct inert_rules *bound = ARENA_NEW(a, struct inert_rules);

	if (!bound || !(bound->masks = arena_alloc(a, map->ncells, sizeof(*bound->masks))))
		return NULL;
	bound->lifter = l;
	bound->probed = gen->probed;
	for (size_t i = 0; i < ARRAY_LEN(rules); i++) {
		bound->gates[i] = rules[i].gate ? name_bind(map, rules[i].gate, NULL) : NULL;
		ARRAY_EACH(struct reg *const, r, map->regs, map->nregs)
			bound->masks[(*r)->cell][i] = bits_of_rule(&rules[i], *r);
	}
	return bound;
}

/* Not just unknown. */
static bool is_clear(const struct state *s, const struct field *f, unsigned element)
{
	return f && element < f->reg->count &&
	       s->cells[f->reg->cell + element].status != CELL_UNKNOWN &&
	       !state_field(s, f, element);
}

static bool has_one_source(const struct operation *op)
{
	return op->kind != KIND_UNKNOWN && !op->sources[1].used && !op->sources[1].dma;
}

static bool holds(const struct inert_rules *bound, size_t rule, const struct operation *op,
		  unsigned element)
{
	switch (rules[rule].when) {
	case GATE_CLEAR:
		return is_clear(op->state, bound->gates[rule], element);
	case CORES_UNUSED:
		return op->kind != KIND_NE && op->kind != KIND_UNKNOWN;
	case PLANAR_UNUSED:
		return op->kind == KIND_NE;
	case ONE_SOURCE:
		return has_one_source(op);
	case BYPASSED:
		return bound->probed && op->kind == KIND_NE && op->ne.mode == NE_BYPASS;
	case ALWAYS:
		break;
	}
	return true;
}

static bool stays_on_chip(const struct operation *op, const struct operand *o,
			  const struct operand_fields *fields)
{
	if (o == &op->result)
		return is_clear(op->state, fields->dma, 0);
	if (!o->used)
		return has_one_source(op);
	return o->route == ROUTE_RESIDENT || o->route == ROUTE_CHAINED;
}

/* For the fields that place an operand in memory. */
static const char *operand_reason(const struct inert_rules *bound, const struct operation *op,
				  const struct operand *o, const struct operand_fields *fields,
				  const struct field *f)
{
	const struct field *base = fields->base.low;
	size_t dim = 0;

	while (dim < NDIMS && fields->strides[dim] != f)
		dim++;
	if (!base || op->kind == KIND_UNKNOWN ||
	    (dim == NDIMS && f != base && f != fields->base.high && f != base->reg->origin.slot))
		return NULL;
	if (stays_on_chip(op, o, fields))
		return o->used ? "DMA off" : "no second source";
	return bound->probed && dim < NDIMS && o->shape[dim] == 1 ? "extent of 1" : NULL;
}

const char *inert_reason(const struct inert_rules *bound, const struct operation *op,
			 const struct ref *ref)
{
	const struct lifter *l = bound->lifter;
	const struct field *f = ref->field;
	const char *reason;

	if (!f)
		return NULL;
	for (size_t i = 0; i < ARRAY_LEN(rules); i++)
		if (bound->masks[f->reg->cell][i] & f->mask && holds(bound, i, op, ref->element))
			return rules[i].reason;
	if (is_clear(op->state, f->enable, ref->element))
		return "slot not enabled";
	reason = operand_reason(bound, op, &op->result, &l->result, f);
	for (size_t i = 0; i < ARRAY_LEN(op->sources) && !reason; i++)
		reason = operand_reason(bound, op, &op->sources[i], &l->sources[i], f);
	return reason;
}
