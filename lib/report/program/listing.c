#include "report/program/listing.h"

#include "base/phrase.h"
#include "model/flow.h"
#include "model/summary.h"
#include "report/program/raw.h"

enum {
	PROGRESS_TASKS = 1024,
};

struct listing {
	struct out *out;
	const struct program *p;
	const struct listing_options *options;
	struct printer *printer;
	struct raw_listing *raw; /* NULL unless it is wanted */
	struct flow *flow;
};

bool listing_wants(const struct listing_options *options, const struct program *p, size_t index)
{
	if (options->progress && index % PROGRESS_TASKS == 0)
		options->progress(options->context, index, p->ntasks);
	return ranges_contain(&options->tasks, index);
}

static void write_legend(struct out *o)
{
	out_char(o, '\n');
	out_style(o, STYLE_COMMENT);
	out_str(o,
		"  # Each task starts from reset values. Lines marked `reset` show one (`reset?` if it is a\n"
		"  # guess); the others were written by the task.");
	out_style(o, STYLE_PLAIN);
	out_char(o, '\n');
}

/* Without this line, a register that is missing from the listing would pass for zero. */
static void write_unknown_resets(struct out *o, const struct state *state)
{
	const struct regmap *map = state->gen->map;
	struct out names = { 0 };

	for (size_t i = 0; i < map->nregs; i++) {
		const struct reg *r = map->regs[i];

		if (r->reset.evidence.confidence == CONFIDENCE_UNKNOWN &&
		    state->cells[r->cell].status == CELL_UNKNOWN) {
			out_str(&names, names.len ? " " : "not written, reset value unknown: ");
			out_str(&names, r->full_name);
		}
	}
	if (names.len) {
		out_style(o, STYLE_COMMENT);
		out_str(o, "  # ");
		out_wrapped(o, out_string(&names), strlen("  # "), "  # ", PRINT_WIDTH);
		out_style(o, STYLE_PLAIN);
		out_char(o, '\n');
	}
	out_release(&names);
}

static void write_odd_packets(struct out *o, const struct task *t, enum framing framing)
{
	for (uint32_t i = t->header_words; i < t->nwords; i = task_next_packet(t, framing, i)) {
		uint32_t word = task_word(t, i),
			 odd = word ^ packet_encode(framing, packet_decode(framing, word));

		if (!odd)
			continue;
		out_style(o, STYLE_UNNAMED);
		out_printf(o,
			   "  # the packet 0x%08" PRIx32
			   " at 0x%zx has the unexplained bits 0x%08" PRIx32,
			   word, t->file_off + 4 * (size_t)i, odd);
		out_style(o, STYLE_PLAIN);
		out_char(o, '\n');
	}
}

void listing_write_remarks(struct out *o, const struct state *s, const struct task *t,
			   const struct listing_options *options)
{
	if (s->gen->framing == FRAMING_SIZED) /* a linked packet has no bit to spare */
		write_odd_packets(o, t, s->gen->framing);
	if (s->gen->map->reset.known && !options->all && !options->selection && !t->damaged)
		write_unknown_resets(o, s);
}

static void write_heading(struct out *o, const struct operation *op, const struct task *t)
{
	char summary[SUMMARY_SIZE], title_text[2 * NUMBER_MAX], place_text[4 * NUMBER_MAX];
	struct phrase title = phrase_in(title_text, sizeof(title_text));
	struct phrase place = phrase_in(place_text, sizeof(place_text));
	size_t len = strlen(summary_text(op, summary));
	bool one_line;

	phrase_uint(&title, "task ", op->index);
	phrase_add(&title, ": ");
	phrase_uint(&place, "", t->nwords);
	phrase_hex(&place, " words at ", t->file_off);
	one_line = title.len + len + strlen("  ()") + place.len <= PRINT_WIDTH;
	out_char(o, '\n');
	out_style(o, STYLE_HEADING);
	out_bytes(o, title.text, title.len);
	if (title.len + len <= PRINT_WIDTH)
		out_bytes(o, summary, len);
	else
		out_wrapped(o, summary, title.len, "    ", PRINT_WIDTH);
	out_style(o, STYLE_PLAIN);
	out_style(o, STYLE_COMMENT);
	out_str(o, one_line ? "  (" : "\n  # ");
	out_bytes(o, place.text, place.len);
	out_str(o, one_line ? ")" : "");
	out_style(o, STYLE_PLAIN);
	if (t->damaged)
		out_styled(o, STYLE_ERROR, "  incomplete");
	out_char(o, '\n');
}

static void write_task(struct listing *l, const struct procedure *proc, size_t index)
{
	const struct operation *op = flow_explain(l->flow, index);
	const struct task *t = &l->p->tasks[index];
	struct out *o = l->out;

	write_heading(o, op, t);
	if (l->raw)
		raw_write(l->raw, o, op->state, t, proc);
	else
		print_task(l->printer, o, op->state, proc);
	listing_write_remarks(o, op->state, t, l->options);
}

void listing_write_procedure_title(struct out *o, const struct procedure *proc)
{
	out_char(o, '\n');
	out_styled(o, STYLE_HEADING, "procedure ");
	out_styled(o, STYLE_HEADING, proc->name ? proc->name : "");
	out_str(o, ": ");
	out_count(o, proc->ntasks, "task");
	out_char(o, '\n');
}

static void write_procedure(struct listing *l, const struct procedure *proc)
{
	struct out *o = l->out;

	if (l->p->nprocedures > 1)
		listing_write_procedure_title(o, proc);
	if (!l->options->selection)
		overview_write_buffers(o, proc);
	if (!l->flow)
		return;
	if (proc->ntasks && !proc->first_task && l->p->gen->map->reset.known &&
	    !l->options->selection)
		write_legend(o);
	for (size_t i = proc->first_task; i < proc->first_task + proc->ntasks && !o->error; i++)
		if (listing_wants(l->options, l->p, i))
			write_task(l, proc, i);
}

int listing_write(struct out *o, const struct program *p, const struct listing_options *options,
		  struct diag *d)
{
	struct listing l = { .out = o, .p = p, .options = options };
	struct arena arena = { .diag = d };

	if (program_is_decoded(p)) {
		l.printer = printer_new(p->gen, options->all ? PRINT_ALL : PRINT_NONZERO,
					options->selection, o->colour, &arena);
		l.flow = flow_new(p, &arena);
		if (l.printer && options->raw)
			l.raw = raw_new(l.printer, p->gen, &arena);
		if (!l.printer || !l.flow || (options->raw && !l.raw)) {
			arena_release(&arena);
			return -1;
		}
	}
	overview_write_title(o, p);
	if (!options->selection)
		overview_write(o, p, options->all);
	for (size_t i = 0; i < p->nprocedures; i++)
		write_procedure(&l, &p->procedures[i]);
	arena_release(&arena);
	return 0;
}
