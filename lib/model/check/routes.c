/* An operand's way through its DMA engine and the L2. */
#include "model/check/checker.h"

enum {
	L2_GRANULE = 16,
};

static const struct field *interleave(const struct checker *c, const struct checked_operand *x)
{
	return x->is_result ? c->fields.result_interleave : c->fields.source_interleave;
}

/* Whether its strides and its shape are known to say which bytes it takes. */
bool operand_is_plain(const struct checker *c, const struct checked_operand *x)
{
	return c->op->kind != KIND_UNKNOWN && c->op->kind != KIND_POOL &&
	       x->o->format != FORMAT_UNKNOWN && check_value(c, interleave(c, x)) <= 1 &&
	       (x->is_result || !x->o->transposed);
}

/* The engines work along a row in strips, and a window holds at least one for each channel. */
static uint32_t strip_pixels(const struct checker *c, const struct operand *o)
{
	const struct operation *op = c->op;
	uint32_t width = MIN(o->shape[DIM_WIDTH], MIN(op->in[DIM_WIDTH], op->out[DIM_WIDTH]));
	uint32_t strip;

	if (op->kind == KIND_NE)
		strip = c->p->gen->strip_width >> MIN(check_value(c, c->fields.unit_height), 31);
	else
		strip = UINT32_C(1) << MIN(check_value(c, c->fields.patch_width), 31);
	return MIN(width, strip);
}

static uint64_t strip_bytes(const struct checker *c, const struct operand *o)
{
	return round_up((uint64_t)strip_pixels(c, o) * format_size(o->format), L2_GRANULE);
}

static void check_window(struct checker *c, const struct checked_operand *x)
{
	const struct operation *op = c->op;
	uint64_t stride = x->o->l2.strides[DIM_CHANNEL], need = strip_bytes(c, x->o);
	bool untried = !operand_is_plain(c, x) || x->o->format != FORMAT_FP16 ||
		       memcmp(x->o->shape, op->in, sizeof(op->in)) != 0 || op->ne.upsample_x > 1 ||
		       op->ne.upsample_y > 1;

	if (stride < need)
		check_find(c, RULE_NARROW_WINDOW,
			   doubtful_if(untried, blame(x->fields->l2_strides[DIM_CHANNEL])),
			   "it is 0x%" PRIx64 ", but %s arrives in strips of %" PRIu32
			   " pixels, which need at least 0x%" PRIx64,
			   stride, x->name, strip_pixels(c, x->o), need);
}

/* The size of a window is not known, so only its start is tried. */
static void check_covering(struct checker *c, const struct checked_operand *x)
{
	const struct operand *other = &c->op->sources[x->o == &c->op->sources[0]];
	uint64_t start = x->o->l2.base;

	if (other->used && other->route == ROUTE_RESIDENT && start >= other->l2.base &&
	    start < view_end(&other->l2, other))
		check_find(c, RULE_COVERED_SOURCE, blame(x->fields->l2_base),
			   "%s arrives in the L2 at 0x%" PRIx64
			   ", on top of the task's other source",
			   x->name, start);
}

static void check_source(struct checker *c, const struct checked_operand *x)
{
	const struct operand *o = x->o;

	if (o->route == ROUTE_RESIDENT && o->producer == NO_TASK && !o->producer_forgotten)
		check_find(c, RULE_UNWRITTEN_SOURCE, blame(x->fields->l2_base),
			   "%s is taken from the L2 at 0x%" PRIx64
			   ", where no earlier task has left anything",
			   x->name, o->l2.base);
	if (!operand_is_in_memory(o))
		return;
	/* Where the second source has no enable bit, the first one's is for both. */
	if (!o->dma && (x->fields->dma || c->op->sources[0].route == ROUTE_RESIDENT ||
			c->op->sources[0].route == ROUTE_CHAINED))
		check_find(c, RULE_SOURCE_DMA_OFF,
			   blame(x->fields->dma ? x->fields->dma : c->lifter->sources[0].dma),
			   "it is 0, but the L2 waits for %s to come by DMA; it must be 1",
			   x->name);
	check_covering(c, x);
	check_window(c, x);
}

static void check_result(struct checker *c, const struct checked_operand *x)
{
	const struct operand *o = x->o;

	if (o->dma && (o->route == ROUTE_RESIDENT || o->route == ROUTE_CHAINED))
		check_find(c, RULE_RESULT_NOT_STAGED, blame(x->fields->route.field),
			   "the result %s, but its DMA engine is on and waits for it; choose "
			   "dma_write, or turn the engine off",
			   o->route == ROUTE_RESIDENT ? "stays in the L2"
						      : "goes to the next task");
	if (!o->dma && o->route == ROUTE_STAGED)
		check_find(c, RULE_LOST_RESULT, blame(x->fields->dma),
			   "it is 0, so the result is staged for a DMA that never takes it");
}

static void check_format(struct checker *c, const struct checked_operand *x)
{
	const struct field *f = interleave(c, x);
	const struct cell *word = f ? &c->op->state->cells[f->reg->cell] : NULL;

	if (word && word->status != CELL_UNKNOWN && !word->value)
		check_find(c, RULE_ZERO_FORMAT, (struct blame){ .ref = ref_of_reg(f->reg, 0) },
			   "the whole word is 0, but %s goes by DMA and needs a format; planar "
			   "data has Interleave=1",
			   x->name);
}

/* How much of the tensor a window holds is not known, so it counts as two channels' strips. */
static void check_l2_end(struct checker *c, const struct checked_operand *x)
{
	const struct operand *o = x->o;
	bool whole = o->route == ROUTE_RESIDENT || o->route == ROUTE_LOADED;
	uint64_t next_channel = o->shape[DIM_CHANNEL] > 1 ? o->l2.strides[DIM_CHANNEL] : 0;
	uint64_t end = whole ? view_end(&o->l2, o) : o->l2.base + next_channel + strip_bytes(c, o);
	uint32_t l2_bytes = c->p->gen->l2_bytes;

	if (l2_bytes && end > l2_bytes)
		check_find(c, RULE_L2_OVERRUN,
			   doubtful_if(!operand_is_plain(c, x), blame(x->fields->l2_base)),
			   "%s lies from 0x%" PRIx64 " to %s0x%" PRIx64
			   ", but the L2 ends at 0x%" PRIx32,
			   x->name, o->l2.base, whole ? "" : "at least ", end, l2_bytes);
}

void check_route(struct checker *c, const struct checked_operand *x)
{
	if (x->is_result)
		check_result(c, x);
	else
		check_source(c, x);
	if (operand_moves(x) && x->o != &c->op->sources[1])
		check_format(c, x);
	check_l2_end(c, x);
}

void check_chain(struct checker *c)
{
	const struct operation *op = c->op;
	const struct field *route = c->lifter->sources[0].route.field;
	bool takes = op->sources[0].route == ROUTE_CHAINED ||
		     (op->sources[1].used && op->sources[1].route == ROUTE_CHAINED);

	if (takes && !c->history.chained)
		check_find(c, RULE_BROKEN_CHAIN, blame(route),
			   "a source is chained, but no task just before streams its result");
	if (!takes && c->history.chained)
		check_find(c, RULE_BROKEN_CHAIN, blame(route),
			   "the task before streams its result, but no source here is chained");
	if (op->result.route == ROUTE_CHAINED &&
	    op->index + 1 == op->proc->first_task + op->proc->ntasks)
		check_find(c, RULE_BROKEN_CHAIN, blame(c->lifter->result.route.field),
			   "the result is streamed to the next task, but this is the last");
}
