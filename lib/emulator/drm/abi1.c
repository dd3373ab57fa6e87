/*
 * The drivers for M1 chips. That with ABI 1 tells a fault from a hang, as on a t8103. Its reset
 * after a hang always fails here, so that it is wedged until a file is closed.
 */
#include "emulator/drm/private.h"
#include "program/stream.h"
#include "regdb/bindings.h"

enum {
	NUMBER_BO_INIT = 0x41,
	NUMBER_BO_FREE = 0x42,
	NUMBER_SUBMIT = 0x43,

	/* SUBMIT starts with the size of the stream, in 64 bits. */
	SUBMIT_COUNT = 0x08,
	SUBMIT_FIRST_SIZE = 0x0c,
	SUBMIT_HANDLES = 0x10,
	SUBMIT_BOOTSTRAP = 0x90,
	SUBMIT_PAD = 0x94,

	NHANDLES = 32,
	MAX_TASKS = 0xffff,
	MAX_FIRST_SIZE = 0x40000,
	QUEUE_NETWORK = 0x40,
	WEIGHTS_GRANULE = 0x10,
};

static const char *bind_slots(const struct stand_in_file *f, struct span request,
			      struct slot_table *table)
{
	uint64_t size = span_u64(request, 0), weights_off = round_up(size, WEIGHTS_GRANULE);
	const struct stand_in_buffer *tasks = handle_find(f, span_u32(request, SUBMIT_HANDLES));

	for (size_t slot = 0; slot < NHANDLES; slot++) {
		uint32_t handle = span_u32(request, SUBMIT_HANDLES + 4 * slot);
		const struct stand_in_buffer *b = handle_find(f, handle);

		if (handle && (!b || slot == SLOT_WEIGHTS))
			return "each handle is known, and slot 1 has none";
		if (b)
			table->slots[slot] = b->memory;
	}
	if (!tasks || !size || size >= tasks->size)
		return "the stream is smaller than the buffer in slot 0";
	table->slots[SLOT_WEIGHTS] = (struct memory){ tasks->memory.bytes + weights_off,
						      tasks->memory.size - (size_t)weights_off };
	return NULL;
}

static const char *check_sizes(const struct stand_in *s, struct span request,
			       const struct stand_in_buffer *bootstrap)
{
	uint64_t count = span_u32(request, SUBMIT_COUNT);
	uint64_t first_size = span_u32(request, SUBMIT_FIRST_SIZE);

	if (span_u32(request, SUBMIT_PAD) || !count || count > MAX_TASKS)
		return "the pad is 0, and there are 1 to 65535 tasks";
	if (!first_size || first_size % 4 || first_size > MAX_FIRST_SIZE || !bootstrap ||
	    first_size > bootstrap->size)
		return "the first task is whole words, and lies in the bootstrap";
	if (s->major > 0 && span_u64(request, 0) < count * first_size)
		return "the stream has room for as many tasks of the first one's size";
	return NULL;
}

/* The engine starts from the bootstrap, and follows the links into slot 0. */
static const char *follow_chain(struct program *p, struct span request, struct span task,
				struct span stream)
{
	const struct field *network = p->gen->bound->header.network;
	uint32_t nwords = span_u32(request, SUBMIT_FIRST_SIZE) / 4;
	struct links links;

	if (!network || links_find(&links, p->gen, NULL) < 0 || !links.next_pointer)
		return "the database does not say how tasks are linked";
	while (task.len / 4 >= nwords && fetched_add_task(p, task.data, nwords) == 0) {
		const struct task *t = &p->tasks[p->ntasks - 1];
		uint64_t link = (uint64_t)task_header_field(t, links.next_pointer)
				<< links.next_pointer->shift;

		if (task_header_field(p->tasks, network) != QUEUE_NETWORK)
			return "the first task is not of the queue's network, so no event is the job's";
		if (p->ntasks == span_u32(request, SUBMIT_COUNT))
			return NULL;
		if (!link)
			return "the chain has fewer tasks than the job";
		task = span_from(stream, link);
		nwords = task_header_field(t, links.next_size) + 1;
	}
	return "a task is not a header and whole packets";
}

static int submit(struct stand_in_file *f, struct span request)
{
	const struct stand_in_buffer *bootstrap =
		handle_find(f, span_u32(request, SUBMIT_BOOTSTRAP));
	struct stand_in *s = f->driver;
	struct slot_table table = { 0 };
	struct stand_in_tasks tasks;
	const char *why;
	int error;

	if ((why = check_sizes(s, request, bootstrap)) || (why = bind_slots(f, request, &table)))
		return stand_in_fail(s, EINVAL, "it wants that %s", why);
	if ((error = engine_begin(s, &tasks)))
		return error;
	why = follow_chain(tasks.p, request, memory_span(bootstrap->memory),
			   memory_span(table.slots[SLOT_TASKS]));
	if (why)
		error = stand_in_fail(s, ETIMEDOUT, "%s", why);
	else if (!(error = engine_finish(&tasks)))
		error = engine_run(s, &tasks, &table, ETIMEDOUT, s->major > 0 ? EIO : ETIMEDOUT);
	engine_release(&tasks);
	s->stopped = s->major > 0 && error == ETIMEDOUT;
	return error;
}

static int call(struct stand_in_file *f, unsigned number, struct memory argument)
{
	bool wedged = f->driver->stopped;

	switch (number) {
	case NUMBER_BO_INIT:
		return wedged ? ENODEV : handle_new(f, argument, UINT64_MAX, ENOSPC);
	case NUMBER_BO_FREE:
		return wedged ? ENODEV : handle_free(f, memory_span(argument), EINVAL);
	case NUMBER_SUBMIT:
		return wedged ? ECANCELED : submit(f, memory_span(argument));
	default:
		return EINVAL;
	}
}

static void close_file(struct stand_in_file *f)
{
	handles_close(f);
	f->driver->stopped = false;
}

const struct stand_in_abi stand_in_abi1 = {
	.description = "Apple Neural Engine driver",
	.call = call,
	.find_mapping = handle_find_mapping,
	.close = close_file,
};
