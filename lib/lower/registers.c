/*
 * Writes a planned step into a task's registers, as the reverse of lift(). The database's fixed
 * words come first, and then the fields of the operation.
 */
#include "lower/plan.h"

#include "regdb/value.h"

/* The task in hand. A failure sticks. */
struct task_writer {
	const struct plan *p;
	const struct step *step;
	const struct planned_task *task;
	const struct bindings *bound;
	size_t index;
	struct state *s;
	struct operation op;
	int status;
};

/* Setting fields. Each is NULL where the generation lacks it. */

static void set_number(struct task_writer *w, const struct field *f, unsigned element,
		       struct number n)
{
	struct ref ref;
	uint32_t bits;

	if (!f || w->status < 0)
		return;
	ref = ref_of_field(f, element);
	w->status = value_encode(&ref, n, &bits, w->step->layer->at, plan_arena(w->p)->diag);
	if (w->status == 0)
		cell_set(&w->s->cells[f->cell + element], f->mask, bits << f->lsb);
}

static void set_element(struct task_writer *w, const struct field *f, unsigned element, uint64_t n)
{
	set_number(w, f, element, (struct number){ .integer = (int64_t)n });
}

static void set(struct task_writer *w, const struct field *f, uint64_t n)
{
	set_element(w, f, 0, n);
}

/* A register that is left at 0 need not be written, and then takes no room in a sized task. */
static void set_if_any(struct task_writer *w, const struct field *f, uint64_t n)
{
	if (n)
		set(w, f, n);
}

static void set_real(struct task_writer *w, const struct field *f, double real)
{
	set_number(w, f, 0, (struct number){ NUMBER_REAL, .real = real });
}

static void set_choice(struct task_writer *w, const struct choice *c, unsigned meaning)
{
	uint32_t bits = 0;

	if (!c->field || w->status < 0)
		return;
	while (bits < MAX_CHOICES && c->meanings[bits] != meaning)
		bits++;
	if (meaning && bits < MAX_CHOICES)
		set(w, c->field, bits);
	else
		w->status =
			diag_error(plan_arena(w->p)->diag, w->step->layer->at,
				   "%s.%s has no value on %s for what this layer needs",
				   c->field->reg->full_name, c->field->item.name, w->p->gen->name);
}

static void set_switch(struct task_writer *w, const struct choice *c, bool on)
{
	set_choice(w, c, on ? SWITCH_ON : SWITCH_OFF);
}

/* The header names the slot of a linked task's address, and else the address's own packet does. */
static void set_slot(struct task_writer *w, const struct field *f, unsigned element, int64_t slot)
{
	const struct field *selector = f ? f->reg->origin.slot : NULL;

	if (selector) {
		set(w, selector, (uint64_t)slot);
		set(w, selector->enable, 1);
	} else if (f) {
		w->s->cells[f->cell + element].slot = (int16_t)slot;
	}
}

static void set_address(struct task_writer *w, struct address a, uint64_t offset, int slot)
{
	set(w, a.low, a.high ? (uint32_t)offset : offset);
	set(w, a.high, offset >> 32);
	set_slot(w, a.low, 0, slot);
	set_slot(w, a.high, 0, slot);
}

/* The loader adds to an engine's settings where the generation has a slot for that. */
static void enable_dma(struct task_writer *w, const struct field *f, unsigned element)
{
	set_element(w, f, element, 1);
	if (w->p->gen->data_set_slot != NOT_GIVEN)
		set_slot(w, f, element, w->p->gen->data_set_slot);
}

/* Of a kernel that is made at run time; 0 if there is none. */
static uint32_t runtime_blocks(const struct task_writer *w)
{
	const struct step_view *v = &w->step->kernel;

	return v->storage ? ((v->shape[AXIS_C] - 1) >> w->task->tiles.block_log2) + 1 : 0;
}

/* The fixed words. */

static void set_words(struct task_writer *w)
{
	const struct lowering_rules *rules = w->p->gen->lowering;
	uint32_t nlanes = MIN(runtime_blocks(w), UINT32_C(1) << w->task->tiles.teams_log2);
	const uint32_t variables[NWORD_VARIABLES] = {
		[WORD_TASK] = (uint32_t)w->index,
		[WORD_NUMBER] = (uint32_t)w->index + 1,
		[WORD_LIVE_BLOCKS] = w->task->live_blocks,
		[WORD_TASKS_SINCE_READER] = w->task->reader_distance - 1,
		[WORD_BLOCK_CHANNELS] = UINT32_C(1) << w->task->tiles.block_log2,
		[WORD_SOURCE_INTERLEAVE] = w->op.sources[0].memory.interleave,
		[WORD_SOURCE2_INTERLEAVE] = w->op.sources[1].memory.interleave,
		[WORD_RESULT_INTERLEAVE] = w->op.result.memory.interleave,
	};

	ARRAY_EACH(const struct lowering_word, word, rules->words, rules->nwords) {
		uint32_t bits = word->variable ? variables[word->variable] : word->bits;
		uint32_t mask = ref_mask(&word->ref);

		for (unsigned i = 0; i < word->ref.count; i++) {
			uint64_t own = w->op.traits |
				       trait_if(word->ref.element + i < nlanes, TRAIT_RUNTIME_LANE);

			if ((own & word->when) == word->when && !(own & word->unless))
				cell_set(&w->s->cells[ref_cell(&word->ref) + i], mask,
					 bits << word->ref.lsb & mask);
		}
	}
}

/* The operation. */

static void set_operand(struct task_writer *w, const struct operand_fields *f,
			const struct operand *o)
{
	set_choice(w, &f->route, o->route);
	set_choice(w, &f->format, o->format);
	set(w, f->l2_base, o->l2.base);
	for (size_t dim = 0; dim < DIM_WIDTH; dim++) {
		set_if_any(w, f->l2_strides[dim], o->l2.strides[dim]);
		if (o->shape[dim] > 1 && !o->l2.strides[dim] && !o->dma)
			set(w, f->l2_strides[dim], 0);
		if (o->shape[dim] > 1 && o->dma)
			set(w, f->strides[dim], o->memory.strides[dim]);
	}
	if (!o->dma)
		return;
	if (o != &w->op.sources[1] || !w->bound->dual_input)
		enable_dma(w, f->dma, 0);
	set_address(w, f->base, o->memory.base, o->slot);
	set(w, f->interleave, o->memory.interleave);
	if (format_size(o->format) == 1)
		set_choice(w, &f->memory_format, o->format);
}

static void set_source(struct task_writer *w, size_t source)
{
	const struct operand_fields *f = &w->bound->sources[source];
	const struct operand *o = &w->op.sources[source];
	struct memory_wait wait = w->task->waits[source];
	bool gains = w->op.kind == KIND_GAIN && source; /* its rows and columns are no broadcast */

	if (!o->used)
		return;
	set_operand(w, f, o);
	set_if_any(w, f->dependency_mode, wait.mode);
	set_if_any(w, f->dependency_interval, wait.interval);
	for (size_t dim = DIM_CHANNEL; dim < (gains ? DIM_DEPTH : NDIMS); dim++)
		if (w->op.kind != KIND_NE)
			set_if_any(w, f->broadcast[dim], o->shape[dim] < w->op.in[dim]);

	/* The first source's settings then serve both, so it has to wait too. */
	if (source && w->bound->dual_input) {
		set(w, w->bound->dual_input, o->dma);
		set_if_any(w, w->bound->sources[0].dependency_mode, wait.mode);
	}
}

static void set_result(struct task_writer *w)
{
	const struct operand_fields *f = &w->bound->result;
	const struct field *planar = w->op.kind == KIND_NE ? NULL : w->bound->planar_transpose;

	set_operand(w, f, &w->op.result);
	set_if_any(w, f->direct, w->task->tiles.direct);
	set_if_any(w, f->dma_direct, w->task->tiles.direct);
	set_if_any(w, planar ? planar : f->transpose, w->step->transposes);
}

static void set_window(struct task_writer *w)
{
	const struct ne_fields *f = &w->bound->ne;
	const struct window *window = &w->op.window;

	set(w, f->kw, window->x.size);
	set(w, f->kh, window->y.size);
	set(w, f->sx, window->x.stride);
	set(w, f->sy, window->y.stride);
	set(w, f->px, window->x.pad);
	set(w, f->py, window->y.pad);
	set(w, f->ox, window->x.upsample);
	set(w, f->oy, window->y.upsample);
	if (window->replicates)
		set_switch(w, &f->replicate, true);
}

/* Each core fetches one plane of the kernel's tensor in each round. */
static void set_runtime_lanes(struct task_writer *w)
{
	const struct ne_fields *f = &w->bound->ne;
	const struct step_view *v = &w->step->kernel;
	const struct storage_place *place = &w->p->places[v->storage->index];
	uint32_t block = UINT32_C(1) << w->task->tiles.block_log2;
	uint32_t teams = UINT32_C(1) << w->task->tiles.teams_log2;
	uint32_t nblocks = runtime_blocks(w);
	uint64_t base = place->offset + v->offset, plane = v->strides[AXIS_C];
	uint64_t size = (uint64_t)block * v->shape[AXIS_W] * format_size(v->storage->format);

	set(w, f->kernel_dma, 1);
	if (w->task->dependency) {
		set(w, w->bound->header.waits, 1);
		set(w, w->bound->header.awaited, 0); /* the assembler knows the writer's id */
	}
	if (f->kernel.low) {
		set_address(w, f->kernel, base, place->slot);
		base = 0;
	} else {
		set_slot(w, f->lane_offset, 0, place->slot);
	}
	for (unsigned core = 0; core < MIN(teams, nblocks); core++) {
		enable_dma(w, f->lane_enable, core);
		set_element(w, f->lane_offset, core, base + core * plane);
		set_element(w, f->lane_size, core, round_up(size, WEIGHTS_ALIGN));
	}
	if (nblocks > (w->p->gen->lowering->figures.states_round_stride ? 1 : teams))
		set(w, f->round_stride, teams * plane);
	if (w->op.in[DIM_GROUP] > 1)
		set(w, f->group_stride, v->shape[AXIS_N] > 1 ? v->strides[AXIS_N] : 0);
}

static void set_encoding(struct task_writer *w)
{
	const struct ne_fields *f = &w->bound->ne;
	const struct kernel_encoding *e = &w->op.ne.encoding;

	set_choice(w, &f->kernel_format, e->format);
	set_switch(w, &f->stream_bias, e->biases);
	set_switch(w, &f->stream_scale, e->scales);
	set(w, f->zero_points, e->zero_points);
	set(w, f->sparse, e->sparse);
	set(w, f->sparse_binary, e->sparse_binary);
	set(w, f->palette, e->palette);
	set_if_any(w, f->palette_bits, e->palette_bits);
	set(w, f->runtime_layout, e->runtime);
	if (w->step->kernel.storage)
		set_runtime_lanes(w);
}

static void set_cores(struct task_writer *w)
{
	const struct ne_fields *f = &w->bound->ne;
	const struct ne_operation *ne = &w->op.ne;
	const struct tiles *t = &w->task->tiles;
	bool weights = operation_has_weights(&w->op);

	/* As the compiler has it, a sum of all the channels is not depthwise. */
	bool sums_all = ne->mode == NE_CONV && ne->unity && ne->unicast_inputs > 1 &&
			ne->unicast_inputs == w->op.in[DIM_CHANNEL];

	set(w, w->bound->header.engines, 1 + t->teams_log2 + t->stack_log2);
	set(w, f->cores, t->teams_log2);
	set(w, f->stacked, t->stack_log2);
	set(w, f->block, t->block_log2);
	set(w, f->small_source, t->small_source);
	set(w, w->bound->unit_height, t->strip_shift);
	set(w, w->bound->preferred_height, t->strip_shift);
	set(w, w->bound->largest_height, t->largest_shift);

	set_choice(w, &f->mode, ne->mode);
	set_switch(w, &f->unity, !weights);
	set_choice(w, &f->activation, ne->activation);
	set_if_any(w, f->minimum, ne->minimum);
	if (ne->mode != NE_BYPASS && ne->unicast && !sums_all) {
		set(w, f->unicast, 1);
		set(w, f->unicast_inputs, ne->unicast_inputs);
	}
	if (ne->bias != 0)
		set_real(w, f->bias, ne->bias);
	set_real(w, f->scale, weights && ne->encoding.scales ? 0 : ne->scale);
	set_if_any(w, f->bias_shift, ne->quantisation.bias_shift);
	set_if_any(w, f->scale_shift, ne->quantisation.scale_shift);
	if (weights)
		set_encoding(w);
}

static void set_planar(struct task_writer *w)
{
	const struct pe_fields *f = &w->bound->pe;
	const struct pe_operation *pe = &w->op.pe;
	bool reduces = operation_reduces(&w->op), pools = w->op.kind == KIND_POOL;
	bool elementwise = !pools && w->op.kind != KIND_GAIN;

	set(w, w->bound->patch_width, w->task->tiles.patch_width_log2);
	set(w, w->bound->patch_height, w->task->tiles.patch_height_log2);
	if (elementwise)
		set_choice(w, &f->combine, pe->combine);
	if (w->op.sources[1].used)
		set_choice(w, &f->second, pe->second);
	if (reduces || pools)
		set_choice(w, &f->reduce, pe->reduce);
	if (reduces)
		set_choice(w, &f->post, pe->post);
	set_choice(w, &f->condition, pe->condition);
	set(w, f->negate_first, pe->negate_first);
	set(w, f->relu, pe->relu);
	set_real(w, f->pre_scale, pools ? 1 : pe->pre_scale);
	set_real(w, f->bias, elementwise ? pe->bias : 0);
	set_real(w, f->scale, elementwise ? pe->scale : 1);
	set_real(w, f->final_scale, reduces ? pe->final_scale : 1);
	set_real(w, f->epsilon, reduces ? pe->epsilon : 0);
}

int plan_set_registers(const struct plan *p, size_t index, struct state *s)
{
	const struct bindings *bound = p->gen->bound;
	struct task_writer w = { p, &p->steps->at[index], &p->tasks[index], bound, index, .s = s };

	plan_describe(p, index, s, &w.op);
	set_words(&w);
	set_choice(&w, &bound->kind, w.op.kind);
	for (size_t dim = 0; dim < NDIMS; dim++) {
		set(&w, bound->in[dim], w.op.in[dim]);
		set(&w, bound->out[dim], w.op.out[dim]);
	}
	set(&w, bound->tile_height, w.task->tiles.rows);
	set_window(&w);
	set_source(&w, 0);
	set_source(&w, 1);
	set_result(&w);
	if (w.op.kind == KIND_NE)
		set_cores(&w);
	else
		set_planar(&w);
	return w.status;
}
