/* The engine behind a stand-in: it follows a stream, and runs its tasks on the simulator. */
#include "emulator/drm/private.h"
#include "model/weights.h"
#include "program/slots.h"
#include "program/stream.h"

int engine_begin(struct stand_in *s, struct stand_in_tasks *t)
{
	*t = (struct stand_in_tasks){ .p = fetched_program_new(s->gen, &s->sim_diag) };
	return t->p ? 0 : ENOMEM;
}

int engine_finish(struct stand_in_tasks *t)
{
	t->flow = flow_new(t->p, &t->p->arena);
	return t->flow && fetched_find_hang(t->p, &t->hang) == 0 ? 0 : ENOMEM;
}

void engine_release(struct stand_in_tasks *t)
{
	program_free(t->p);
	*t = (struct stand_in_tasks){ 0 };
}

const char *engine_walk(struct stand_in_tasks *t, struct span stream, struct stream_shape *shape)
{
	struct links links;

	*shape = (struct stream_shape){ PREAMBLE_BYTES, false };
	if (links_find(&links, t->p->gen, NULL) < 0 || !links.task_size)
		return "the database does not say how long a task is";
	for (size_t off = PREAMBLE_BYTES; off < stream.len;) {
		uint32_t nwords = field_get(links.task_size,
					    span_u32(stream, off + links.task_size->reg->addr));

		if (!nwords) {
			off += SIZED_ALIGNMENT;
			continue;
		}
		if (!span_is_zero(span_clip(stream, shape->end, off - shape->end)))
			return "the gaps between tasks are zero";
		if (!span_holds(stream, off, 4 * (size_t)nwords) ||
		    fetched_add_task(t->p, stream.data + off, nwords) != 0)
			return "a task is a header and whole packets, and lies in the stream";
		shape->has_empty_frames |= off - shape->end >= SIZED_ALIGNMENT;
		shape->end = off + 4 * (size_t)nwords;
		off = (size_t)round_up(shape->end, SIZED_ALIGNMENT);
	}
	if (!span_is_zero(span_from(stream, shape->end)))
		return "what follows the last task is zero";
	return t->p->ntasks ? NULL : "the stream has a task";
}

static bool is_mapped(const struct slot_table *table, int slot, uint64_t end)
{
	return slot == NO_SLOT || (table->slots[slot].bytes && end <= table->slots[slot].size);
}

/* The slot in which the task would leave what is mapped, or NO_SLOT. */
static int find_fault(const struct slot_table *table, const struct operation *op)
{
	bool fetches_kernels = operation_has_weights(op) || operation_has_table(op);

	for (size_t i = 0; i < NOPERANDS; i++) {
		const struct operand *o = operation_operand(op, i);

		if (operand_is_in_memory(o) &&
		    (!is_mapped(table, o->slot, view_end(&o->memory, o)) ||
		     (i == OPERAND_RESULT && table->read_only & slot_mask(o->slot))))
			return o->slot;
	}
	for (unsigned i = 0; fetches_kernels && i < NKERNEL_LANES; i++) {
		struct lane lane = weights_lane_extent(op, i);

		if (lane.enabled &&
		    !is_mapped(table, lane.slot, add_saturating(lane.offset, lane.size)))
			return lane.slot;
	}
	return NO_SLOT;
}

static int give_up(struct stand_in *s)
{
	const struct message *m = s->sim_diag.last;

	s->notice.stall = STALL_UNMODELLED;
	stand_in_fail(s, ENOSYS, "%s", m ? m->text : "the simulator could not go on");
	diag_release(&s->sim_diag);
	return ENOSYS;
}

int engine_run(struct stand_in *s, const struct stand_in_tasks *t, const struct slot_table *table,
	       int hung, int fault)
{
	if (!s->sim && !(s->sim = sim_new(s->gen, NULL, &s->sim_diag)))
		return give_up(s);
	for (int slot = 0; slot < MAX_SLOTS; slot++)
		sim_bind(s->sim, slot, table->slots[slot]);
	for (size_t i = 0; i < t->p->ntasks; i++) {
		const struct operation *op = flow_task(t->flow, i);
		int slot;

		if (s->interrupted && *s->interrupted)
			return EINTR;
		if (t->hang.task == i)
			return stand_in_fail(s, hung, "%s", t->hang.reason);
		if (sim_accepts(s->sim, op) < 0)
			return give_up(s);
		if ((slot = find_fault(table, op)) != NO_SLOT)
			return stand_in_fail(s, fault,
					     "task %zu leaves what is mapped for it in slot %d", i,
					     slot);
		if (sim_step(s->sim, op) < 0)
			return give_up(s);
	}
	return 0;
}
