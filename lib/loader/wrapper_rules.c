/* What each loader wants of a wrapper. No field tells their variants apart. */
#include "loader/private.h"

#include "container/wrapper.h"
#include "regdb/bindings.h"

enum {
	MAX_SUBMITTED_TASKS = 0xffff,
	GUESSED_INPUTS = 3, /* these two are omarchy's limits where it has no table of ports */
	GUESSED_TASKS = 128,
};

static uint64_t count_tiles(const struct program *p, int channel)
{
	return span_u32(p->bytes, WRAPPER_PAGES + 4 * (size_t)channel);
}

static void check_header(struct loader_checker *c, const struct program *p)
{
	size_t wanted = c->loader == LOADER_OMARCHY ? WRAPPER_HEADER_SIZE : WRAPPER_OLD_HEADER_SIZE;
	bool exact_length = c->loader == LOADER_VANE || p->gen->linux_abi == 2;

	if (p->procedures->file_off != wanted)
		loader_refuses(c, WRAPPER_HEADER,
			       "the header has 0x%zx bytes, but %s looks for the tasks at 0x%zx",
			       p->procedures->file_off, loader_name(c->loader), wanted);
	if (exact_length && p->bytes.len != p->container_end)
		loader_refuses(c, WRAPPER_SIZES, "%zu bytes follow the payload",
			       p->bytes.len - p->container_end);
	if (p->tile_bytes != PAGE_BYTES)
		loader_note(c, c->loader != LOADER_OMARCHY || p->gen->linux_abi == 2, WRAPPER_SIZES,
			    "its sizes count %" PRIu32 " bytes, which %s takes for pages%s",
			    p->tile_bytes, loader_name(c->loader),
			    c->loader == LOADER_OMARCHY ? " unless its caller says otherwise" : "");
}

static void check_order(struct loader_checker *c, const struct procedure *proc)
{
	int outputs = WRAPPER_FIRST_PORT,
	    inputs = outputs + (int)loader_count_ports(proc, ROLE_OUTPUT);

	ARRAY_EACH(const struct buffer, b, proc->buffers, proc->nbuffers) {
		int position = b->role == ROLE_OUTPUT  ? outputs++
			       : b->role == ROLE_INPUT ? inputs++
						       : b->slot;

		if (b->slot != position)
			loader_refuses(c, WRAPPER_ORDER,
				       "the tasks have %s in slot %d, but %s goes by position, and "
				       "puts it in slot %d",
				       b->name, b->slot, loader_name(c->loader), position);
	}
}

/* The header's sizes go to the driver as they are. */
static void check_submission(struct loader_checker *c, const struct program *p)
{
	uint64_t ntasks = span_u32(p->bytes, WRAPPER_NTASKS);
	uint64_t first = span_u32(p->bytes, WRAPPER_FIRST_SIZE);
	uint64_t stream = span_u64(p->bytes, WRAPPER_STREAM_SIZE);
	uint64_t mapped = count_tiles(p, SLOT_TASKS) * p->tile_bytes;

	if (c->loader != LOADER_EILN && stream < ntasks * first)
		loader_refuses(c, WRAPPER_SIZES,
			       "the stream has 0x%" PRIx64
			       " bytes (tsk_size), fewer than its %" PRIu64
			       " tasks (td_count) times the first one's 0x%" PRIx64 " (td_size)",
			       stream, ntasks, first);
	if (ntasks > MAX_SUBMITTED_TASKS)
		loader_refuses(c, WRAPPER_SIZES, "it has %" PRIu64 " tasks, more than %d", ntasks,
			       MAX_SUBMITTED_TASKS);
	if (mapped < span_u64(p->bytes, WRAPPER_PAYLOAD_SIZE) || mapped <= stream)
		loader_refuses(c, WRAPPER_SIZES,
			       "the payload gets 0x%" PRIx64
			       " bytes (tiles[0]), which must hold it, and more than its tasks",
			       mapped);
	if (c->loader == LOADER_VANE && count_tiles(p, SLOT_WEIGHTS))
		loader_refuses(
			c, WRAPPER_SIZES,
			"the weights have pages of their own (tiles[1]), but the driver finds "
			"them after the tasks");
	if (c->loader == LOADER_VANE && !span_u32(p->bytes, WRAPPER_NOUTPUTS))
		loader_refuses(c, LOADER_PORTS, "the program has no output");
}

static void check_sized_record(struct loader_checker *c, const struct program *p)
{
	uint64_t weights_off =
		span_u64(p->bytes, WRAPPER_PAYLOAD_SIZE) - span_u64(p->bytes, WRAPPER_WEIGHTS_SIZE);
	uint64_t after_tasks =
		round_up(span_u64(p->bytes, WRAPPER_STREAM_SIZE), SIZED_WEIGHTS_ALIGNMENT);

	if (span_u32(p->bytes, WRAPPER_NOUTPUTS) != 1)
		loader_refuses(c, WRAPPER_HEADER,
			       "the count of outputs at 0x%x is %" PRIu32
			       ", but this loader takes it for a version, which must be 1",
			       WRAPPER_NOUTPUTS, span_u32(p->bytes, WRAPPER_NOUTPUTS));
	if (span_u32(p->bytes, WRAPPER_FIRST_SIZE) != 4 * p->tasks[0].nwords)
		loader_refuses(c, WRAPPER_SIZES,
			       "the first task has %" PRIu32 " bytes, not %" PRIu32 " (td_size)",
			       4 * p->tasks[0].nwords, span_u32(p->bytes, WRAPPER_FIRST_SIZE));
	if (weights_off != after_tasks)
		loader_refuses(c, WRAPPER_SIZES,
			       "the weights must end the payload, and start at 0x%" PRIx64
			       ", the next multiple of %d after the tasks",
			       after_tasks, SIZED_WEIGHTS_ALIGNMENT);
}

/* Whether each input is read through the source of its number alone, as the loader assumes. */
static bool inputs_go_by_source(struct loader_checker *c, const struct program *p)
{
	const struct operand_fields *sources = p->gen->bound->sources;
	struct state *s = state_new(p->gen, c->arena);
	uint64_t inputs = 0, read[2] = { 0 };

	c->failed |= !s;
	ARRAY_EACH(const struct buffer, b, p->procedures->buffers, p->procedures->nbuffers)
		inputs |= b->role == ROLE_INPUT ? slot_mask(b->slot) : 0;
	for (size_t i = 0; s && i < p->ntasks; i++) {
		state_load(s, &p->tasks[i]);
		for (size_t k = 0; k < ARRAY_LEN(read) && sources[k].base.low; k++)
			read[k] |= inputs &
				   slot_mask(state_address_slot(s, sources[k].base.low->reg, 0));
	}
	return read[0] == (inputs & -inputs) && (read[0] | read[1]) == inputs &&
	       __builtin_popcountll(inputs) <= 2 && (read[0] == inputs || !(read[0] & read[1]));
}

#define GIVE_A_TABLE "; with " FOLDER_PORTS " (aneasm --to sections) it "

/* The wrapper does not say which slot is which buffer, so the loader guesses from the registers. */
static void check_guess(struct loader_checker *c, const struct program *p)
{
	size_t ninputs = loader_count_ports(p->procedures, ROLE_INPUT);
	size_t noutputs = loader_count_ports(p->procedures, ROLE_OUTPUT);

	if (!ninputs || ninputs > GUESSED_INPUTS || noutputs > 1 || p->ntasks > GUESSED_TASKS)
		loader_refuses(c, WRAPPER_GUESS,
			       "of a lone .anec, %s takes 1 to %d inputs, 1 output and %d tasks, "
			       "not %zu, %zu and %zu" GIVE_A_TABLE "has no such limits",
			       loader_name(c->loader), GUESSED_INPUTS, GUESSED_TASKS, ninputs,
			       noutputs, p->ntasks);
	else if (!inputs_go_by_source(c, p) || loader_count_ports(p->procedures, ROLE_SCRATCH))
		loader_remarks(c, WRAPPER_GUESS,
			       "%s guesses the buffers from the registers that name them, and may "
			       "bind these wrongly" GIVE_A_TABLE "does not guess",
			       loader_name(c->loader));
}

void loader_check_wrapper(struct loader_checker *c, const struct program *wrapper, bool has_table)
{
	const struct procedure *proc = wrapper->procedures;

	check_header(c, wrapper);
	if (wrapper->gen->linux_abi == 2) {
		check_sized_record(c, wrapper);
		if (!has_table)
			check_guess(c, wrapper);
	} else {
		check_submission(c, wrapper);
		if (c->loader != LOADER_OMARCHY)
			check_order(c, proc);
	}
	for (size_t i = 0; !has_table && i < proc->nbuffers; i++)
		if (buffer_is_port(&proc->buffers[i]) && !proc->buffers[i].mapped)
			loader_refuses(c, WRAPPER_SIZES, "%s has no pages", proc->buffers[i].name);
}
