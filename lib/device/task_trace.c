#include "device/task_trace.h"

#include <math.h>

#include "regdb/soc.h"

#define TRACE_MAGIC "ATD1"

/* The header is the magic and 32-bit words. A record is u64 ns, u32 word, u16 kind, u16 call. */
enum {
	HEADER_RECORD_SIZE = 4,
	HEADER_COUNT = 12,
	HEADER_DROPPED = 16,
	HEADER_BYTES = 32,

	RECORD_WORD = 8,
	RECORD_KIND = 12,
	RECORD_BYTES = 16,
};

enum trace_record_kind {
	KIND_CALL = 1,
	KIND_ACKNOWLEDGED,
	KIND_TAKEN, /* the word has the task in 16 bits, and the network in the next 8 */
	KIND_EVENT,
};

enum {
	EVENT_FINISHED = 1,
};

/* The call that is being read. Times are 0 until their record has come. */
struct open_call {
	uint64_t called_ns, acknowledged_ns;
	size_t first_taken; /* an offset, or 0 */
	uint32_t last_taken;
};

static double elapsed_us(uint64_t from_ns, uint64_t to_ns)
{
	return to_ns > from_ns ? (double)(to_ns - from_ns) / 1e3 : 0;
}

/* The first polls may still see the last task of the call before. */
static void note_taken(struct open_call *c, size_t off, uint32_t word)
{
	word &= 0xffffff;
	if (!c->first_taken || word >> 16 != c->last_taken >> 16 || word < c->last_taken)
		c->first_taken = off;
	c->last_taken = word;
}

static int finish_call(struct task_trace *t, const struct open_call *c, size_t off, struct arena *a)
{
	struct traced_call call = {
		.acknowledged_ns = c->acknowledged_ns,
		.acknowledge_us = elapsed_us(c->called_ns, c->acknowledged_ns),
		.finish_us = elapsed_us(c->acknowledged_ns, span_u64(t->used, off)),
	};

	if (c->first_taken) {
		call.records = span_clip(t->used, c->first_taken, off - c->first_taken);
		call.ntasks = (c->last_taken & 0xffff) + 1;
	}
	return ARENA_APPEND(a, t->calls, t->ncalls, call);
}

int task_trace_parse(struct task_trace *t, const char *name, struct span bytes, struct arena *a)
{
	uint64_t size = HEADER_BYTES + (uint64_t)RECORD_BYTES * span_u32(bytes, HEADER_COUNT);
	struct open_call c = { 0 };

	if (!span_starts_with(bytes, TRACE_MAGIC) ||
	    span_u32(bytes, HEADER_RECORD_SIZE) != RECORD_BYTES)
		return diag_error(a->diag, loc_file(name),
				  "not a trace of tasks, which starts with " TRACE_MAGIC
				  " and has records of %d bytes; anerun --task-times saves one",
				  RECORD_BYTES);
	if (size > bytes.len)
		return diag_error(a->diag, loc_offset(name, bytes.len),
				  "the trace ends here, and its header says that it has %" PRIu64
				  " bytes",
				  size);
	*t = (struct task_trace){ .used = span_clip(bytes, 0, size),
				  .ndropped = span_u32(bytes, HEADER_DROPPED) };
	for (size_t off = HEADER_BYTES; off < size; off += RECORD_BYTES) {
		uint32_t word = span_u32(bytes, off + RECORD_WORD);
		uint16_t kind = span_u16(bytes, off + RECORD_KIND);

		if (kind == KIND_CALL) {
			c = (struct open_call){ .called_ns = span_u64(bytes, off) };
		} else if (kind == KIND_ACKNOWLEDGED) {
			c.acknowledged_ns = span_u64(bytes, off);
		} else if (kind == KIND_TAKEN) {
			note_taken(&c, off, word);
		} else if (kind == KIND_EVENT && word == EVENT_FINISHED && c.acknowledged_ns) {
			if (finish_call(t, &c, off, a) < 0)
				return -1;
			c = (struct open_call){ 0 };
		}
	}
	return 0;
}

/*
 * Adds the time from the taking of the task before to that of each task. Tasks that one poll passed
 * over share its time evenly. `gaps` gets only the changes from one task to the next, so that the
 * work grows with the records and not with the tasks.
 */
static void add_gaps(const struct traced_call *call, double *gaps)
{
	uint64_t before_ns = call->acknowledged_ns;
	size_t next = 0;

	for (size_t off = 0; off < call->records.len; off += RECORD_BYTES) {
		size_t end = (size_t)span_u16(call->records, off + RECORD_WORD) + 1;
		uint64_t ns = span_u64(call->records, off);
		double each;

		if (span_u16(call->records, off + RECORD_KIND) != KIND_TAKEN || end <= next)
			continue;
		each = elapsed_us(before_ns, ns) / (double)(end - next);
		gaps[next] += each;
		gaps[end] -= each;
		before_ns = ns;
		next = end;
	}
}

/* 0 after an error. */
static size_t tasks_in_flight(struct regdb *db, const struct program *p, struct diag *d)
{
	if (regdb_load_socs(db) < 0)
		return 0;
	for (size_t i = 0; i < db->nsocs; i++) {
		const struct chip *chip = db->socs[i]->chip;
		const struct soc_constant *c = soc_find_constant(db->socs[i], "tasks_in_flight");

		if (c && c->value && chip && chip->generation == p->gen)
			return (size_t)c->value;
	}
	diag_error(
		d, loc_file(p->name),
		"this is a program for %s, and no chip of that generation is known to trace its tasks",
		p->gen->name);
	return 0;
}

static const struct procedure *find_procedure(const struct task_trace *t, const char *name,
					      const struct program *p, struct diag *d)
{
	size_t ntasks = 0;

	for (size_t i = t->ncalls; i-- && !ntasks;)
		ntasks = t->calls[i].ntasks;
	ARRAY_EACH(const struct procedure, proc, p->procedures, p->nprocedures)
		if (ntasks && proc->ntasks == ntasks)
			return proc;
	if (ntasks)
		diag_error(d, loc_file(name),
			   "its last call has %zu task%s, and no procedure of %s has as many",
			   ntasks, ntasks == 1 ? "" : "s", p->name);
	else
		diag_error(d, loc_file(name), "it has no call that finished and shows a task");
	return NULL;
}

/* A task is taken when the one that is `depth` before it has finished. */
static void share_out(struct task_times *times, const double *gaps, size_t depth)
{
	const struct procedure *proc = times->procedure;
	double gap = 0;

	times->nshared = MIN(depth, proc->ntasks);
	times->shared_us = times->total_us;
	for (size_t i = 0; i < proc->ntasks; i++) {
		gap += gaps[i] / (double)times->ncalls;
		if (i >= depth)
			times->us[proc->first_task + i - depth] = MAX(gap, 0);
		if (proc->ntasks > depth)
			times->shared_us -= gap;
	}
}

int task_times_find(struct task_times *times, const char *name, struct span bytes,
		    const struct program *p, struct regdb *db, struct arena *a)
{
	double *gaps = arena_alloc(a, p->ntasks + 1, sizeof(*gaps));
	struct task_trace t;
	size_t depth;

	*times = (struct task_times){ .us = arena_alloc(a, p->ntasks + 1, sizeof(*times->us)) };
	if (!gaps || !times->us || task_trace_parse(&t, name, bytes, a) < 0 ||
	    !(depth = tasks_in_flight(db, p, a->diag)) ||
	    !(times->procedure = find_procedure(&t, name, p, a->diag)))
		return -1;
	for (size_t i = 0; i < p->ntasks; i++)
		times->us[i] = NAN;
	ARRAY_EACH(const struct traced_call, call, t.calls, t.ncalls) {
		if (call->ntasks != times->procedure->ntasks)
			continue;
		add_gaps(call, gaps);
		times->total_us += call->finish_us;
		times->ncalls++;
	}
	times->total_us /= (double)times->ncalls;
	share_out(times, gaps, depth);
	if (times->ncalls < t.ncalls)
		diag_remark(a->diag, loc_file(name),
			    "%zu of its %zu calls show another number of tasks, and are left out",
			    t.ncalls - times->ncalls, t.ncalls);
	if (t.ndropped)
		diag_remark(a->diag, loc_file(name),
			    "the driver had no room for the last %" PRIu32 " records", t.ndropped);
	return 0;
}
