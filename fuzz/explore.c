/* Takes a program as far as the commands would: listings, reports, comparisons and a run. */
#include "fuzz/fuzz.h"

#include "base/table.h"
#include "diff/patch.h"
#include "edit/embed.h"
#include "loader/load.h"
#include "loader/loader.h"
#include "model/flow.h"
#include "program/recipe.h"
#include "report/diff/diff.h"
#include "report/program/analysis.h"
#include "report/program/layers.h"
#include "report/usage/usage.h"
#include "sim/sim.h"
#include "text/dump.h"

/* Larger programs are no more likely to show a fault, and would take the time of many. */
enum {
	MAX_TASKS = 64,
	MAX_ELEMENTS = 1 << 12,
	MAX_FILE_SIZE = 1 << 20,
	BUFFER_SIZE = 1 << 14,
};

struct program *fuzz_parse(struct fuzz *f, struct span bytes)
{
	unsigned nerrors = f->diag.nerrors;
	struct program *p =
		program_parse(f->db, "input", bytes, &(struct read_options){ 0 }, &f->diag);

	fuzz_require(f, (p && !p->damaged) || f->diag.nerrors > nerrors, "damage is reported");
	return p;
}

void explore_listing(struct fuzz *f, const struct program *p)
{
	if (p && p->ntasks <= MAX_TASKS)
		listing_write(&f->out, p, &(struct listing_options){ 0 }, &f->diag);
}

static void analyse(struct fuzz *f, const struct program *p, struct json *j)
{
	const struct listing_options options = { .all = true };
	struct report_request a = { p, &options, f->db, NULL, &f->arena, j ? NULL : &f->out, j };

	if (j)
		listing_write_json(j, p, &options, &f->diag);
	else
		listing_write(&f->out, p, &options, &f->diag);
	if (!program_is_decoded(p))
		return;
	summary_report(&a);
	check_report(&a);
	cost_report(&a);
}

static void analyse_as_text(struct fuzz *f, const struct program *p)
{
	analyse(f, p, NULL);
}

static void analyse_as_json(struct fuzz *f, const struct program *p)
{
	struct json j = json_begin(&f->out);

	analyse(f, p, &j);
	json_messages(&j, &f->diag);
}

static void export_weights(struct fuzz *f, const struct program *p)
{
	const struct listing_options options = { 0 };

	weights_report(&(struct report_request){ p, &options, f->db, "weights", &f->arena, &f->out,
						 NULL });
}

static void usage(struct fuzz *f, const struct program *p)
{
	struct field_usage s = { .arena.diag = &f->diag };

	if (usage_add(&s, p) == 0)
		coverage_write(&f->out, &s, false);
	arena_release(&s.arena);
}

static void compare(struct fuzz *f, const struct program *p)
{
	struct diff *d = diff_new(f->linked, p, &(struct diff_options){ 0 }, &f->arena);

	if (d)
		diff_write(&f->out, d);
}

static void make_patch(struct fuzz *f, const struct program *p)
{
	const struct program *new = p->gen == f->sized->gen ? f->sized : f->linked;
	struct diff *d = diff_new(p, new, &(struct diff_options){ 0 }, &f->arena);

	if (d) {
		patch_write(&f->out, d, &f->diag);
		diff_write_json(&f->out, d, NULL);
	}
}

static void convert(struct fuzz *f, const struct program *p)
{
	struct recipe *r = recipe_of_program(p, &f->diag);

	if (r && dump_write(&f->out, r) == 0)
		explore_recipe(f, r, (p->container + 1 + p->ntasks % 2) % (CONTAINER_TD + 1));
	recipe_free(r);
}

static bool is_small(const struct operation *op)
{
	return shape_count(op->in) <= MAX_ELEMENTS && shape_count(op->out) <= MAX_ELEMENTS;
}

static void bind_buffers(struct fuzz *f, struct sim *sim, const struct procedure *proc)
{
	for (const struct buffer *b = proc->buffers; b < proc->buffers + proc->nbuffers; b++) {
		size_t size = b->size ? (size_t)MIN(b->size, BUFFER_SIZE) : BUFFER_SIZE;
		struct memory memory = { arena_alloc(&f->arena, size, 1), size };

		if (memory.bytes && b->bytes.len)
			memcpy(memory.bytes, b->bytes.data, MIN(b->bytes.len, size));
		sim_bind(sim, b->slot, memory);
	}
}

static void simulate(struct fuzz *f, const struct program *p)
{
	struct sim *sim =
		p->ntasks && p->procedures->nbuffers ? sim_new(p->gen, p->name, &f->diag) : NULL;
	struct flow *flow = sim ? flow_new(p, &f->arena) : NULL;

	if (flow)
		bind_buffers(f, sim, p->procedures);
	for (size_t i = 0; flow && i < p->ntasks; i++) {
		const struct operation *op = flow_task(flow, i);

		(void)(is_small(op) ? sim_step(sim, op) : sim_accepts(sim, op));
	}
	sim_free(sim);
}

/* A constant takes as much memory as the tensor that reads it, so large ones are left out. */
static void join(struct fuzz *f, const struct program *p)
{
	struct flow *flow = flow_new(p, &f->arena);

	for (size_t i = 0; flow && i < p->ntasks; i++)
		if (!is_small(flow_task(flow, i)))
			return;
	layers_report(
		&(struct report_request){ p, .db = f->db, .arena = &f->arena, .out = &f->out },
		NULL);
}

static void load(struct fuzz *f, const struct program *p)
{
	struct findings found = { 0 };
	struct load made;

	for (enum loader loader = LOADER_EILN; loader <= LOADER_ABI3; loader++)
		loader_check(p, loader, &found, &f->arena);
	if (p->gen->linux_abi > 1 && p->nprocedures)
		load_make(&made, p->gen->linux_abi, p, p->procedures, NULL, &f->arena);
}

/* Each input takes one way, by its hash: a fuzzer learns more from many short runs. */
void explore_program(struct fuzz *f, const struct program *p)
{
	static void (*const ways[])(struct fuzz * f, const struct program *p) = {
		explore_listing, analyse_as_text, analyse_as_json, export_weights, usage, compare,
		make_patch,	 convert,	  simulate,	   load,	   join,
	};
	enum {
		NWAYS_UNDECODED = 3
	};

	if (p && p->ntasks <= MAX_TASKS)
		ways[hash_bytes(0, p->bytes) %
		     (program_is_decoded(p) ? ARRAY_LEN(ways) : NWAYS_UNDECODED)](f, p);
}

void explore_recipe(struct fuzz *f, struct recipe *r, enum container to)
{
	struct file_image image = { 0 };

	if (r && recipe_convert(r, to) == 0 && recipe_write(r, &image) == 0 &&
	    image.bytes.len <= MAX_FILE_SIZE) {
		struct program *p = fuzz_parse(f, out_span(&image.bytes));

		if (to == CONTAINER_TD) {
			embed_write_hex(&f->out, &image);
			embed_write_c(&f->out, r, &image, "input");
		}
		explore_listing(f, p);
		program_free(p);
	}
	out_release(&image.bytes);
}
