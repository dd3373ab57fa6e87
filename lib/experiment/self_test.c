#include "experiment/self_test.h"

#include <math.h>

#include "base/text.h"
#include "edit/open.h"
#include "run/execute.h"

enum {
	MAX_INPUTS = 2,
	WORDS_ON_A_LINE = 16,
};

static const char *const result_names[NSELF_TEST_RESULTS] = {
	"same", "skipped", "differs", "refused", "wrong", "hung", "faulted", "failed",
};

/* One program, with a set of buffers for the simulator and one for the device. */
struct self_test_trial {
	const struct self_test_program *program;
	struct arena arena;
	const char *text;
	struct program *p;
	struct run_array arrays[MAX_INPUTS];
	size_t narrays;
	struct run simulated, measured;
	double microseconds;
	const char *failure; /* what was seen, if it did not run to its end */
	uint64_t ndifferent, nelements;
};

static int make_inputs(struct self_test_trial *trial)
{
	const struct procedure *proc = trial->p->procedures;

	ARRAY_EACH(const struct buffer, b, proc->buffers, proc->nbuffers) {
		struct buffer_layout l;
		uint8_t *elements;
		size_t size;

		if (b->role != ROLE_INPUT || !layout_of_tensor(&l, &b->tensor))
			continue;
		size = format_size(l.format);
		if (!(elements = arena_alloc(&trial->arena, layout_count(&l), size)))
			return -1;
		for (uint64_t i = 0; i < layout_count(&l); i++) {
			uint32_t bits = 0;

			element_bits(l.format,
				     self_test_value(trial->program->values,
						     (unsigned)trial->narrays, i),
				     &bits);
			element_store(l.format, elements + i * size, bits);
		}
		trial->arrays[trial->narrays++] =
			(struct run_array){ b->name,
					    .bytes = { elements, layout_count(&l) * size } };
	}
	return 0;
}

static int prepare(struct self_test_trial *trial, struct run *r, enum run_target target)
{
	const struct run_options options = { target, .repeat = 1, .arrays = trial->arrays,
					     .narrays = trial->narrays };

	*r = (struct run){ &trial->arena, trial->arena.diag, .p = trial->p };
	if (run_prepare(r, &options) < 0)
		return -1;
	return target == TARGET_SIMULATOR ? run_on_simulator(r, &options) : 0;
}

/*
 * Nothing goes to the device unless the checks pass it, and the simulator has run it. A remark of
 * the assembler says that it made something else than was written, which would not answer the
 * question.
 */
static int simulate(struct self_test_trial *trial, const struct generation *gen)
{
	if (!(trial->p = program_assemble(gen->db, trial->program->name,
					  span_of_string(trial->text), NULL, trial->arena.diag)) ||
	    trial->arena.diag->nmessages || make_inputs(trial) < 0 ||
	    prepare(trial, &trial->simulated, TARGET_SIMULATOR) < 0)
		return -1;
	return prepare(trial, &trial->measured, TARGET_HARDWARE);
}

static const struct run_buffer *output_of(const struct run *r)
{
	const struct run_buffer *b = r->buffers;

	while (b->role != ROLE_OUTPUT)
		b++;
	return b;
}

/* Even where the result is certain, the sign of a zero is not. */
static enum self_test_result compare(struct self_test_trial *trial)
{
	const struct run_buffer *ours = output_of(&trial->simulated),
				*its = output_of(&trial->measured);
	bool wrong = false;

	trial->nelements = layout_count(&ours->layout);
	for (uint64_t i = 0; i < trial->nelements; i++) {
		trial->ndifferent += run_buffer_element(ours, i) != run_buffer_element(its, i);
		wrong |= run_buffer_value(ours, i) != run_buffer_value(its, i);
	}
	if (wrong && !trial->program->question)
		return SELF_TEST_WRONG;
	return trial->ndifferent ? SELF_TEST_DIFFERS : SELF_TEST_SAME;
}

static enum self_test_result measure(struct self_test_trial *trial, const struct self_test *t)
{
	static const enum self_test_result endings[] = {
		[ENDING_HUNG] = SELF_TEST_HUNG,
		[ENDING_FAULT] = SELF_TEST_FAULTED,
		[ENDING_UNMODELLED] = SELF_TEST_REFUSED,
		[ENDING_REFUSED] = SELF_TEST_REFUSED,
	};
	struct outcome outcome = { .arena.diag = t->diag };
	struct job job = run_job(&trial->measured, 1);
	enum self_test_result result;

	trial->measured.diag = t->diag;
	if (device_run(t->dev, &job, &outcome) < 0 || device_is_interrupted(&t->dev->options)) {
		result = SELF_TEST_FAILED;
	} else if (outcome.ending != ENDING_DONE) {
		outcome_report(&trial->measured, &outcome, 1, SEVERITY_ERROR);
		result = endings[outcome.ending];
	} else {
		trial->microseconds = outcome.nruns ? outcome.runs->microseconds : NAN;
		result = compare(trial);
	}
	if (outcome.detail)
		trial->failure = arena_printf(&trial->arena, "%s", outcome.detail);
	arena_release(&outcome.arena);
	return result;
}

static void write_elements(struct out *o, const char *whose, const struct run_buffer *b)
{
	out_printf(o, "  %s %s, as %s:", whose, b->name, element_type(b->layout.format));
	for (uint64_t i = 0; i < layout_count(&b->layout); i++)
		out_printf(o, "%s %0*" PRIx32, i % WORDS_ON_A_LINE ? "" : "\n   ",
			   2 * (int)format_size(b->layout.format), run_buffer_element(b, i));
	out_char(o, '\n');
}

/* All that is needed to repeat it, with any later version. */
static void write_details(struct out *o, const struct self_test_trial *trial, bool with_outputs)
{
	struct span text = span_of_string(trial->text), line;

	if (trial->failure)
		out_printf(o, "  What was seen: %s.\n", trial->failure);
	if (trial->program->question)
		out_printf(o, "  It is to show %s.\n", trial->program->question);
	while (text_next_line(&text, &line))
		out_printf(o, "    %.*s\n", SPAN_ARG(line));
	if (!with_outputs)
		return;
	RUN_BUFFER_EACH(b, &trial->simulated)
		if (b->role == ROLE_INPUT)
			write_elements(o, "The input", b);
	write_elements(o, "The simulator's", output_of(&trial->simulated));
	write_elements(o, "The device's", output_of(&trial->measured));
}

static void write_result(const struct self_test *t, const struct self_test_trial *trial)
{
	bool differs = t->last == SELF_TEST_DIFFERS || t->last == SELF_TEST_WRONG;
	struct out *o = t->report;

	out_str(o, result_names[t->last]);
	if (differs)
		out_printf(o, " in %" PRIu64 " of %" PRIu64 " elements", trial->ndifferent,
			   trial->nelements);
	if (t->last == SELF_TEST_SKIPPED)
		out_printf(o, ", since anekit cannot make or simulate it for %s", t->gen->name);
	if (isfinite(trial->microseconds))
		out_printf(o, ", %.0f us", trial->microseconds);
	out_char(o, '\n');
	if (t->last >= SELF_TEST_DIFFERS)
		write_details(o, trial, differs);
	json_object(t->json, NULL);
	json_string(t->json, "name", trial->program->name);
	json_string(t->json, "result", result_names[t->last]);
	json_uint(t->json, "different", trial->ndifferent);
	json_object_end(t->json);
}

static void run_one(struct self_test *t, const struct self_test_program *program)
{
	struct diag quiet = { 0 };
	struct self_test_trial trial = { program, .arena.diag = &quiet, .microseconds = NAN };

	trial.text = arena_printf(&trial.arena, ".target %s\n%s\n.output y", t->gen->name,
				  program->text);
	out_printf(t->report, "%-14s ", program->name);
	if (!trial.text || out_sync(t->report)) {
		t->last = SELF_TEST_FAILED;
	} else {
		t->last = simulate(&trial, t->gen) < 0 ? SELF_TEST_SKIPPED : measure(&trial, t);
		write_result(t, &trial);
	}
	t->counts[t->last]++;
	run_release(&trial.simulated);
	program_free(trial.p);
	arena_release(&trial.arena);
	diag_release(&quiet);
}

static size_t count_programs(void)
{
	size_t n = 0;

	while (self_test_programs[n].name)
		n++;
	return n;
}

void self_test_write_summary(struct out *o, const struct self_test *t)
{
	size_t ndone = 0;

	for (size_t i = 0; i < NSELF_TEST_RESULTS; i++)
		ndone += t->counts[i];
	out_printf(o, "Of %zu programs, %zu gave the simulator's bits", count_programs(),
		   t->counts[SELF_TEST_SAME]);
	for (size_t i = SELF_TEST_SAME + 1; i < SELF_TEST_WRONG; i++)
		if (t->counts[i])
			out_printf(o, "; %s: %zu", result_names[i], t->counts[i]);
	out_str(o, ".\n");
	if (t->last >= SELF_TEST_WRONG)
		out_printf(o, "The test stopped at %s (%s).\n", self_test_programs[ndone - 1].name,
			   result_names[t->last]);
}

int self_test_run(struct self_test *t)
{
	struct arena scratch = { .diag = t->diag };
	const char *device = device_identify(t->dev, &scratch);

	if (t->dev->max_programs)
		diag_remark(
			t->diag, LOC_NONE,
			"this takes up to %zu of the %u programs that the driver may load between "
			"two boots",
			count_programs(), t->dev->max_programs);
	out_str(t->report,
		"anekit self-test 1\nversion        " ANEKIT_VERSION "\ndevice         ");
	out_text(t->report, device ? device : "");
	out_printf(t->report, "\ngeneration     %s\n\n", t->gen->name);
	arena_release(&scratch);
	json_array(t->json, "programs");
	for (size_t i = 0; self_test_programs[i].name && t->last < SELF_TEST_WRONG; i++)
		run_one(t, &self_test_programs[i]);
	json_array_end(t->json);
	out_char(t->report, '\n');
	self_test_write_summary(t->report, t);
	if (t->counts[SELF_TEST_SKIPPED] == count_programs())
		return diag_error(t->diag, LOC_NONE, "none of the programs can be made for %s",
				  t->gen->name);
	return t->last > SELF_TEST_WRONG || t->counts[SELF_TEST_REFUSED] ? -1 : 0;
}
