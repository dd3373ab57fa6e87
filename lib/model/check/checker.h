/* Private to the checks: what they share while a program is being checked. */
#ifndef ANE_MODEL_CHECKER_H
#define ANE_MODEL_CHECKER_H

#include "model/check/check.h"
#include "model/lifter.h"

enum rule {
	RULE_ZERO_GEOMETRY,
	RULE_BYPASS_CHANNELS,
	RULE_PATCH_ON_CORES,
	RULE_PLANAR_WITH_CORES,
	RULE_KERNEL_DMA_OFF,
	RULE_SOURCE_DMA_OFF,
	RULE_RESULT_NOT_STAGED,
	RULE_ZERO_FORMAT,
	RULE_NARROW_WINDOW,
	RULE_L2_OVERRUN,
	RULE_UNBOUND_SLOT,
	RULE_BUFFER_OVERRUN,
	RULE_KERNEL_OVERRUN,
	RULE_WRAPPER_SLOTS,
	RULE_FIRST_SIZE,
	RULE_TASK_COUNT,
	RULE_WEIGHTS_OFFSET,

	RULE_PAST_SIZE,
	RULE_UNWRITTEN_SOURCE,
	RULE_COVERED_SOURCE,
	RULE_LOST_RESULT,
	RULE_BROKEN_CHAIN,
	RULE_SHORT_KERNEL,
	RULE_CORE_COUNT,
	RULE_EMPTY_SHAPE,
	RULE_NOT_UNDERSTOOD,
	NRULES,
};

/* Those that an operation leaves out. Each is NULL unless a rule that reads it applies. */
struct check_fields {
	const struct field *tile_height, *patch_width, *patch_height, *unit_height, *engines;
	const struct field *kernel_dma, *header_dma;
	const struct field *source_interleave, *result_interleave;
};

struct checker {
	const struct program *p;
	struct arena *arena;
	struct findings *found;
	const struct rule_entry *rules[NRULES]; /* NULL where one does not apply */
	const char *evidence[NRULES];
	const struct lifter *lifter;
	struct check_fields fields;
	bool failed;

	const struct operation *op; /* NULL while the program as a whole is checked */
	struct check_history {	    /* of the procedure, before this task */
		uint64_t written_slots;
		bool fetched_kernel, used_weights, chained;
	} history;
};

/* One operand of the task in hand. */
struct checked_operand {
	const char *name, *verb;
	const struct operand *o;
	const struct operand_fields *fields;
	bool is_result;
};

/* What a finding is about. Zero-initialised, it is no field, and the database gives the level. */
struct blame {
	struct ref ref;
	bool doubtful; /* the evidence does not quite cover this case, so it is only a remark */
};

static inline struct blame blame_element(const struct field *f, unsigned element)
{
	return f ? (struct blame){ .ref = ref_of_field(f, element) } : (struct blame){ 0 };
}

static inline struct blame blame(const struct field *f)
{
	return blame_element(f, 0);
}

static inline struct blame doubtful_if(bool doubtful, struct blame b)
{
	b.doubtful = doubtful;
	return b;
}

/* Does nothing unless the rule applies. */
PRINTF_LIKE(4, 5)
void check_find(struct checker *c, enum rule rule, struct blame b, const char *fmt, ...);

/* Of the task in hand; 0 without a field. */
static inline uint32_t check_value(const struct checker *c, const struct field *f)
{
	return f ? state_field(c->op->state, f, 0) : 0;
}

/* Whether it passes through its DMA engine. */
static inline bool operand_moves(const struct checked_operand *x)
{
	return x->o->dma && (x->is_result || operand_is_in_memory(x->o));
}

/* engines.c */
void check_geometry(struct checker *c);
void check_cores(struct checker *c);
void check_kernel_dma(struct checker *c);

/* routes.c */
void check_route(struct checker *c, const struct checked_operand *x);
void check_chain(struct checker *c);
bool operand_is_plain(const struct checker *c, const struct checked_operand *x);

/* buffers.c */
void check_tile_access(struct checker *c, const struct checked_operand *x);
void check_kernel_access(struct checker *c);
void check_outputs(struct checker *c, const struct procedure *proc);

/* wrapper.c */
void check_wrapper(struct checker *c, const struct procedure *proc);

#endif
