/* Whether the engine that a task names is given work that it can finish. */
#include "model/check/checker.h"

#include "model/weights.h"

/* A register that the task does not write may hold anything. */
static bool is_zero(const struct checker *c, const struct field *f)
{
	return f && c->op->state->cells[f->reg->cell].status != CELL_UNKNOWN && !check_value(c, f);
}

/* A register gets one finding, so its fields are listed together, the gravest first. */
void check_geometry(struct checker *c)
{
	const struct lifter *l = c->lifter;
	const struct {
		const struct field *field;
		enum rule rule;
	} counts[] = {
		{ l->in[DIM_WIDTH], RULE_EMPTY_SHAPE },
		{ l->in[DIM_HEIGHT], RULE_EMPTY_SHAPE },
		{ l->in[DIM_DEPTH], RULE_ZERO_GEOMETRY },
		{ l->in[DIM_CHANNEL], RULE_EMPTY_SHAPE },
		{ l->in[DIM_GROUP], RULE_ZERO_GEOMETRY },
		{ l->out[DIM_WIDTH], RULE_EMPTY_SHAPE },
		{ l->out[DIM_HEIGHT], RULE_EMPTY_SHAPE },
		{ l->out[DIM_DEPTH], RULE_ZERO_GEOMETRY },
		{ l->out[DIM_CHANNEL], RULE_EMPTY_SHAPE },
		{ l->ne.kw, RULE_ZERO_GEOMETRY },
		{ l->ne.kh, RULE_ZERO_GEOMETRY },
		{ l->ne.sx, RULE_EMPTY_SHAPE },
		{ l->ne.sy, RULE_EMPTY_SHAPE },
		{ l->ne.ox, RULE_EMPTY_SHAPE },
		{ l->ne.oy, RULE_EMPTY_SHAPE },
		{ c->fields.tile_height, RULE_ZERO_GEOMETRY },
	};
	const struct reg *reported = NULL;

	for (size_t i = 0; i < ARRAY_LEN(counts); i++) {
		if (!is_zero(c, counts[i].field) || counts[i].field->reg == reported)
			continue;
		reported = counts[i].field->reg;
		check_find(c, counts[i].rule, blame(counts[i].field),
			   "it is 0, and must be at least 1 even where it is not used");
	}
}

static void check_bypass(struct checker *c)
{
	const struct operation *op = c->op;
	bool strided = op->ne.stride_x > 1 || op->ne.stride_y > 1; /* pixels may become channels */

	if (op->ne.mode == NE_BYPASS && op->out[DIM_CHANNEL] > op->in[DIM_CHANNEL])
		check_find(c, RULE_BYPASS_CHANNELS,
			   doubtful_if(strided, blame(c->lifter->out[DIM_CHANNEL])),
			   "a bypass cannot make %" PRIu32 " channels out of %" PRIu32
			   "; Cout must be at most Cin",
			   op->out[DIM_CHANNEL], op->in[DIM_CHANNEL]);
}

static void check_patch(struct checker *c, const struct field *f)
{
	if (check_value(c, f))
		check_find(c, RULE_PATCH_ON_CORES, blame(f),
			   "it is %" PRIu32 ", but only the planar engine takes patches; a task "
			   "for the cores needs 0",
			   check_value(c, f));
}

void check_cores(struct checker *c)
{
	uint32_t engines = check_value(c, c->fields.engines);
	uint32_t active = check_value(c, c->lifter->ne.cores);

	if (c->op->kind == KIND_NE) {
		check_bypass(c);
		check_patch(c, c->fields.patch_width);
		check_patch(c, c->fields.patch_height);
		if (engines != active + 1)
			check_find(c, RULE_CORE_COUNT, blame(c->fields.engines),
				   "it is %" PRIu32 ", where ActiveNE=%" PRIu32
				   " calls for %" PRIu32,
				   engines, active, active + 1);
	} else if (c->op->kind != KIND_UNKNOWN && engines) {
		check_find(c, RULE_PLANAR_WITH_CORES, blame(c->fields.engines),
			   "it is %" PRIu32 ", but TaskType gives the task to the planar engine, "
			   "which needs 0",
			   engines);
	}
}

static bool fetches_table_apart(const struct checker *c)
{
	const struct field *f = c->fields.header_dma;

	for (unsigned i = 0; f && i < f->reg->count; i++)
		if (state_field(c->op->state, f, i))
			return true;
	return false;
}

/* There is said to be a setting that uses the previous kernel again, in a bit without a name. */
static bool may_reuse_kernel(const struct checker *c)
{
	const struct field *f = c->lifter->ne.kernel_format.field;

	return c->history.fetched_kernel && f &&
	       c->op->state->cells[f->reg->cell].value & ~f->reg->named;
}

/* False if the core's lane is off, and the others need not be mentioned. */
static bool check_lane_on(struct checker *c, unsigned core, bool doubtful)
{
	if (c->op->ne.lanes[core].enabled)
		return true;
	check_find(c, RULE_KERNEL_DMA_OFF,
		   doubtful_if(doubtful || may_reuse_kernel(c),
			       blame_element(c->lifter->ne.lane_enable, core)),
		   "it is 0, so core %u waits for %s; enable its lane and name a slot for it", core,
		   operation_has_weights(c->op) ? "weights that never come"
						: "an activation table that never comes");
	return false;
}

static void check_lanes(struct checker *c, const struct weights_layout *l)
{
	const struct ne_operation *ne = &c->op->ne;
	bool uneven = l->outputs > l->cores && l->outputs % l->cores; /* who gets what is unsure */

	for (unsigned core = 0; core < MIN(l->cores, ne->nlanes); core++) {
		uint64_t need = weights_lane_need(l, core);

		if (need && !check_lane_on(c, core, uneven))
			return;
		if (ne->lanes[core].size >= need)
			continue;
		check_find(c, RULE_SHORT_KERNEL, blame_element(c->lifter->ne.lane_size, core),
			   "core %u fetches 0x%" PRIx64 " bytes, but its share of the kernel takes "
			   "0x%" PRIx64,
			   core, ne->lanes[core].size, need);
		return;
	}
}

void check_kernel_dma(struct checker *c)
{
	const struct operation *op = c->op;
	bool weights = operation_has_weights(op);
	struct weights_layout layout;

	if (!weights && (!operation_has_table(op) || fetches_table_apart(c)))
		return;
	if (!check_lane_on(c, 0, false))
		return;
	if (is_zero(c, c->fields.kernel_dma))
		check_find(c, RULE_KERNEL_DMA_OFF, doubtful_if(true, blame(c->fields.kernel_dma)),
			   "it is 0 although a lane is on; the compiler sets both");
	if (weights && !weights_layout(op, &layout))
		check_lanes(c, &layout);
}
