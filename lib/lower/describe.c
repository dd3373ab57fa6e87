/* The operation that a step and its plan come to, as lift() would find it in the task. */
#include "lower/plan.h"

#include "model/verdict.h"

static const enum dimension dimension_of[NAXES] = { DIM_GROUP, DIM_CHANNEL, DIM_HEIGHT, DIM_WIDTH };

static void spread(uint32_t dims[static NDIMS], const uint32_t axes[static NAXES])
{
	dims[DIM_DEPTH] = 1;
	for (size_t axis = 0; axis < NAXES; axis++)
		dims[dimension_of[axis]] = axes[axis];
}

static struct view resident_view(const struct step_view *v, const struct storage_place *place)
{
	struct view l2 = { .base = place->offset };

	for (size_t axis = 0; axis < AXIS_W; axis++) {
		size_t along = v->axes[axis];

		l2.base += v->start[axis] * place->strides[axis];
		if (v->shape[axis] > 1 && v->strides[axis])
			l2.strides[dimension_of[axis]] = v->strides[axis] /
							 v->storage->strides[along] *
							 place->strides[along];
	}
	return l2;
}

static struct operand operand_of(const struct plan *p, size_t index, size_t operand)
{
	const struct step_view *v = step_operand(&p->steps->at[index], operand);
	const struct l2_window *window = &p->tasks[index].tiles.windows[operand];
	struct operand o = { .used = v->storage != NULL, .memory.interleave = 1 };
	const struct storage_place *place;

	if (!o.used)
		return o;
	place = &p->places[v->storage->index];
	o.format = format_in_l2(v->storage->format);
	o.route = place->resident ? ROUTE_RESIDENT : ROUTE_STAGED;
	o.dma = !place->resident;
	spread(o.shape, v->shape);
	if (place->resident) {
		o.l2 = resident_view(v, place);
		return o;
	}
	o.slot = place->slot;
	o.memory = (struct view){ .base = place->offset + v->offset,
				  .interleave = MAX(v->storage->interleave, 1),
				  .format = v->storage->format };
	for (size_t axis = 0; axis < AXIS_W; axis++)
		o.memory.strides[dimension_of[axis]] = v->shape[axis] > 1 ? v->strides[axis] : 0;
	o.l2 = (struct view){ p->tasks[index].windows + window->offset,
			      .strides = { [DIM_GROUP] = window->row_stride,
					   [DIM_CHANNEL] = window->channel_stride,
					   [DIM_DEPTH] = window->row_stride,
					   [DIM_HEIGHT] = window->row_stride } };
	return o;
}

static struct window_axis whole_axis(struct window_axis a)
{
	return (struct window_axis){ MAX(a.size, 1), MAX(a.stride, 1), a.pad, MAX(a.upsample, 1) };
}

static uint64_t lowering_traits(const struct plan *p, size_t index, const struct operation *op)
{
	const struct planned_task *task = &p->tasks[index];
	const struct storage *kernel = p->steps->at[index].kernel.storage;
	bool weights = operation_has_weights(op);

	return trait_if(index == 0, TRAIT_FIRST) | trait_if(index + 1 == p->steps->n, TRAIT_LAST) |
	       trait_if(task->live_before, TRAIT_LIVE_BEFORE) |
	       trait_if(task->live_after, TRAIT_LIVE_AFTER) |
	       trait_if(task->reader_distance, TRAIT_OVERWRITES) |
	       trait_if(op->result.dma && op->result.slot == SLOT_SCRATCH, TRAIT_RESULT_SCRATCH) |
	       trait_if(kernel && kernel->kind == STORAGE_TEMPORARY, TRAIT_KERNEL_SCRATCH) |
	       trait_if(op->sources[0].format == FORMAT_INT8, TRAIT_SOURCE_INT8) |
	       trait_if(op->result.format == FORMAT_INT8, TRAIT_RESULT_INT8) |
	       trait_if(weights && op->ne.encoding.format == FORMAT_INT8, TRAIT_INT8_WEIGHTS) |
	       trait_if(weights && op->ne.encoding.zero_points, TRAIT_ZERO_POINTS) |
	       trait_if(!weights && task->tiles.block_log2, TRAIT_TRANSPOSED_BLOCKS);
}

void plan_describe(const struct plan *p, size_t index, const struct state *s, struct operation *op)
{
	const struct step *step = &p->steps->at[index];

	*op = (struct operation){
		.kind = step->kind,
		.sources = { operand_of(p, index, 0), operand_of(p, index, 1) },
		.result = operand_of(p, index, OPERAND_RESULT),
		.window = { whole_axis(step->window.x), whole_axis(step->window.y),
			    .replicates = step->window.replicates },
		.ne = step->ne,
		.pe = step->pe,
		.state = s,
	};
	spread(op->in, step->in);
	spread(op->out, step->out);
	op->traits = operation_traits(op) | lowering_traits(p, index, op);
}
