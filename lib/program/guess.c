/*
 * Only an .hwx states its generation. For anything else, each generation decodes the first tasks,
 * and the one whose registers explain them best wins.
 */
#include "program/read.h"

#include "program/state.h"

enum {
	SAMPLE_TASKS = 32,
	MAX_CANDIDATES = 64,

	/* In units of one set bit that has no name. */
	MISFIT_REGISTER = 16,
	MISFIT_DAMAGE = 1 << 10,
	MISFIT_UNDECIDED =
		2, /* for each task: a lead this small could be a bit that nobody has named */

	/* Registers that must be known before damaged bytes count as a program at all. */
	PLAUSIBLE_REGISTERS = 3,
};

struct fit {
	struct generation *gen;
	size_t ntasks, known, unknown;
	uint64_t misfit;
	bool damaged;
};

static void rate_register(struct fit *fit, const struct state *s, const struct reg *r)
{
	const struct generation *gen = s->gen;
	unsigned written = 0;

	for (const struct cell *c = s->cells + r->cell; c < s->cells + r->cell + r->count; c++) {
		if (c->status < CELL_WRITTEN)
			continue;
		written++;
		if (c->status == CELL_OVERWRITTEN)
			fit->misfit += MISFIT_REGISTER;
		fit->misfit += (unsigned)__builtin_popcount(c->value & ~r->named);
		if (c->slot > SLOT_SCRATCH && c->slot < gen->first_port_slot &&
		    c->slot != gen->data_set_slot)
			fit->misfit += MISFIT_REGISTER;
	}
	fit->known += r->block->header ? 0 : written;
	/* A linked task sets up all cores, which tells apart chips that differ only in their
	 * number. */
	if (gen->framing == FRAMING_LINKED && written && !fit->damaged)
		fit->misfit += MISFIT_REGISTER * (uint64_t)(r->count - written);
}

static int rate(const struct reader *r, struct span bytes, struct stream stream, struct fit *fit)
{
	struct program trial = { .name = "", .bytes = bytes, .gen = fit->gen };
	struct procedure proc = { 0 };
	struct links links;
	struct state *s;

	if (regdb_load(r->db, fit->gen) < 0 || links_bind(&links, fit->gen, r->diag) < 0)
		return -1;
	stream.max_tasks = SAMPLE_TASKS;
	fit->damaged = stream_walk(&trial, &proc, &stream) < 0 || trial.damaged;
	fit->ntasks = trial.ntasks;
	s = state_new(fit->gen, &trial.arena);
	for (size_t t = 0; s && t < trial.ntasks; t++) {
		state_load(s, &trial.tasks[t]);
		for (size_t i = 0; i < fit->gen->map->nregs; i++)
			rate_register(fit, s, fit->gen->map->regs[i]);
		fit->unknown += s->nstrays;
		fit->misfit += trial.tasks[t].damaged ? MISFIT_DAMAGE : 0;
	}
	fit->misfit += MISFIT_REGISTER * fit->unknown + (fit->damaged ? MISFIT_DAMAGE : 0);
	arena_release(&trial.arena);
	return s ? 0 : diag_no_memory(r->diag);
}

static bool is_plausible(const struct fit *fit, bool has_preamble)
{
	/* Any bytes may frame a sized task by luck. A preamble, or a linked task's end, is no luck.
	 */
	if (fit->ntasks && !fit->damaged && (has_preamble || fit->gen->framing == FRAMING_LINKED) &&
	    (fit->known >= fit->unknown || has_preamble))
		return true;
	return fit->known >= PLAUSIBLE_REGISTERS && fit->known > 2 * fit->unknown;
}

static void name_rivals(const struct fit *fits, size_t nfits, struct guess *best)
{
	char *end = best->rivals;

	for (const struct fit *fit = fits; fit < fits + nfits; fit++) {
		size_t room = (size_t)(best->rivals + sizeof(best->rivals) - end);

		if (fit->gen != best->gen &&
		    fit->misfit <= best->misfit + MISFIT_UNDECIDED * fit->ntasks &&
		    strlen(" or ") + strlen(fit->gen->name) < room)
			end = stpcpy(stpcpy(end, end == best->rivals ? "" : " or "),
				     fit->gen->name);
	}
}

static int try_framing(const struct reader *r, struct span bytes, const struct stream *stream,
		       enum framing framing, struct guess *best)
{
	bool has_preamble = stream_has_preamble(span_from(bytes, stream->file_off));
	struct fit fits[MAX_CANDIDATES];
	size_t nfits = 0;

	for (size_t i = 0; i < r->db->ngenerations && nfits < MAX_CANDIDATES; i++) {
		struct fit *fit = &fits[nfits];

		*fit = (struct fit){ .gen = r->db->generations[i] };
		if (fit->gen->framing != framing)
			continue;
		if (rate(r, bytes, *stream, fit) < 0)
			return -1;
		if (!is_plausible(fit, has_preamble))
			continue;
		nfits++;
		if (!best->gen || fit->misfit < best->misfit)
			*best = (struct guess){ fit->gen, fit->damaged, fit->misfit, "" };
	}
	if (best->gen && best->gen->framing == framing)
		name_rivals(fits, nfits, best);
	return 0;
}

int guess_generation(const struct reader *r, struct span bytes, const struct stream *stream,
		     struct guess *best)
{
	bool sized_first = stream_has_preamble(span_from(bytes, stream->file_off));
	struct fit given = { .gen = r->options->gen };

	*best = (struct guess){ 0 };
	if (given.gen) {
		int status = rate(r, bytes, *stream, &given);

		*best = (struct guess){ given.gen, given.damaged, given.misfit, "" };
		return status;
	}
	/* Each candidate costs the reading of its registers, so stop at a framing that works. */
	if (try_framing(r, bytes, stream, sized_first ? FRAMING_SIZED : FRAMING_LINKED, best) < 0)
		return -1;
	if (best->gen && !best->damaged)
		return 0;
	return try_framing(r, bytes, stream, sized_first ? FRAMING_LINKED : FRAMING_SIZED, best);
}

void guess_adopt(const struct reader *r, const struct guess *guess)
{
	r->p->gen = guess->gen;
	r->p->gen_assumed = guess->rivals[0] != '\0';
	if (r->p->gen_assumed)
		diag_remark(r->diag, loc_file(r->p->name),
			    "assumed %s; the bytes could also be %s, and --gen settles it",
			    guess->gen->name, guess->rivals);
}
