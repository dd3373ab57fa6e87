/*
 * Finds where functions start and end. What is named or called is surely a start. Between two such
 * starts, another needs three things: control cannot simply fall into it, no branch within a
 * function leaps over it, and it behaves as an entry does (entry.c).
 */
#include "disasm/analysis/passes.h"
#include "disasm/analysis/switch.h"

enum {
	ALIGNMENT = 16, /* of functions, where compilers pad at all */
	RUN_UP = 4,
};

/* The words from one sure start up to the next. */
struct code_gap {
	const struct code *code;
	const struct code_region *r;
	size_t first, end;
	uint32_t *reach; /* for each word, up to which one a branch ties the code to it */
};

static void mark_switch(const struct code *c, const struct code_region *r, size_t index,
			size_t *cases_left)
{
	struct switch_table t;

	if (!switch_read(c, r, index, &t) || t.ncases > *cases_left)
		return;
	*cases_left -= t.ncases;
	code_mark(c, t.ncases ? switch_case(&t, 0) : t.base, MARK_CASE);
	code_mark_data(c, t.addr, t.entries.len);
	for (size_t k = 1; k < t.ncases; k++)
		code_mark(c, switch_case(&t, k), MARK_CASE);
}

/* A table among the code can look like a literal load, and must not make data of instructions. */
static bool is_run_into(const struct code *c, uint64_t addr)
{
	const struct code_region *r = code_region(c, addr);
	size_t index = r ? (size_t)region_index(r, addr) : 0;

	if (index < RUN_UP || region_op(r, index) == A64_INVALID)
		return false;
	for (size_t back = 1; back <= RUN_UP; back++) {
		struct a64 i = region_skim(r, index - back);

		if (a64_stops(&i) || a64_is_call(&i))
			return false;
	}
	return true;
}

/* Literals follow the code that uses them, so they are known before they could be misread. */
static void mark_targets(const struct code *c, const struct code_region *r)
{
	size_t cases_left = switch_budget(r);

	for (size_t k = 0; k < r->nwords; k++) {
		struct a64 i = region_op(r, k) == A64_LOAD_LITERAL ? region_decode(r, k)
								   : region_skim(r, k);
		uint64_t target = a64_target(&i, region_addr(r, k));

		if (i.op == A64_CALL && i.imm != A64_SIZE)
			code_mark(c, target, MARK_SURE);
		else if (i.op == A64_LOAD_LITERAL && !is_run_into(c, target))
			code_mark_data(c, target, i.size);
		else if (i.op == A64_BRANCH_REGISTER)
			mark_switch(c, r, k, &cases_left);
	}
}

static void mark_known(const struct code *c)
{
	const struct image *image = c->image;

	ARRAY_EACH(const struct code_region, r, c->regions, c->nregions)
		r->marks[0] |= MARK_POINTED;
	if (image->has_entry)
		code_mark(c, image->entry, MARK_SURE);
	for (size_t k = 0; k < image->nsymbols; k++) {
		const struct image_symbol *symbol = &image->symbols[k];

		if (symbol->function)
			code_mark(c, symbol->addr, MARK_SURE);
	}
	for (size_t k = 0; k < image->npointers && !image->pointers_guessed; k++) {
		code_mark(c, image->pointers[k].target, MARK_POINTED);
		code_mark_data(c, image->pointers[k].addr, sizeof(uint64_t));
	}
}

static bool next_gap(struct code_gap *g)
{
	g->first = g->end++;
	while (g->end < g->r->nwords && !(g->r->marks[g->end] & MARK_SURE))
		g->end++;
	return g->first < g->r->nwords;
}

static bool in_gap(const struct code_gap *g, uint64_t index)
{
	return index >= g->first && index < g->end;
}

static uint64_t jump_index(const struct a64 *i, size_t index)
{
	return index + (uint64_t)(i->imm / A64_SIZE);
}

static bool is_filler(const struct a64 *i)
{
	return i->op == A64_NOP || i->op == A64_INVALID;
}

static void tie(const struct code_gap *g, size_t from, uint64_t to)
{
	size_t low = (size_t)MIN(from, to);

	if (in_gap(g, to))
		g->reach[low] = MAX(g->reach[low], (uint32_t)(MAX(from, to) - low));
}

/*
 * Padding ends at an aligned address, so a nop that stands on one is part of what follows. So is
 * the nop that a linker leaves where it shortens adrp and add to adr.
 */
static size_t true_start(const struct code_region *r, size_t index)
{
	uint64_t addr = region_addr(r, index);

	if (!index || region_op(r, index - 1) != A64_NOP || addr % ALIGNMENT == 0)
		return index;
	return addr % ALIGNMENT == A64_SIZE || region_decode(r, index).op == A64_ADR ? index - 1
										     : index;
}

/* Marks each word that could be a start, and ties what conditional branches and switches join. */
static void propose(const struct code_gap *g)
{
	const struct code_region *r = g->r;
	bool open = true, after_call = false;
	size_t last_switch = SIZE_MAX;

	for (size_t k = g->first; k < g->end; k++) {
		struct a64 i = region_skim(r, k);

		open |= i.op == A64_INVALID;
		if (is_filler(&i))
			continue;
		if (r->marks[k] & MARK_CASE)
			tie(g, k, last_switch);
		else if (open || after_call)
			r->marks[MAX(true_start(r, k), g->first)] |= MARK_START;
		if (a64_is_conditional(&i))
			tie(g, k, jump_index(&i, k));
		else if (i.op == A64_BRANCH && !in_gap(g, jump_index(&i, k)))
			code_mark(g->code, a64_target(&i, region_addr(r, k)), MARK_POINTED);
		else if (i.op == A64_BRANCH_REGISTER)
			last_switch = k;
		open = a64_stops(&i);
		after_call = a64_is_call(&i);
	}
}

static void drop_tied(const struct code_gap *g)
{
	size_t tied_end = g->first;

	for (size_t k = g->first; k < g->end; k++) {
		if (k < tied_end)
			g->r->marks[k] &= (uint8_t)~MARK_START;
		tied_end = MAX(tied_end, k + g->reach[k] + 1);
	}
}

static void drop_implausible(const struct code_gap *g)
{
	for (size_t k = g->first; k < g->end; k++)
		if ((g->r->marks[k] & (MARK_START | MARK_SURE)) == MARK_START &&
		    !entry_is_plausible(g->r, k))
			g->r->marks[k] &= (uint8_t)~MARK_START;
}

/* A plain branch to what may be a start is a tail call. Any other stays within its function. */
static void tie_branches(const struct code_gap *g)
{
	for (size_t k = g->first; k < g->end; k++) {
		struct a64 i = region_skim(g->r, k);
		uint64_t to = jump_index(&i, k);

		if (i.op == A64_BRANCH && in_gap(g, to) &&
		    !(g->r->marks[to] & (MARK_START | MARK_SURE)))
			tie(g, k, to);
	}
}

/* Code that breaks the convention still starts a function if it stands apart and is pointed at. */
static bool starts(const struct code_gap *g, size_t k, bool apart)
{
	unsigned marks = g->r->marks[k];

	if (marks & MARK_DATA)
		return false;
	return (marks & (MARK_START | MARK_SURE)) ||
	       (apart && (marks & MARK_POINTED) && !(marks & MARK_CASE));
}

static struct function *add_function(struct code_analysis *an, const struct code_gap *g, size_t k,
				     struct arena *a)
{
	struct function *f = has_room(an, an->nfunctions, MAX_FUNCTIONS, "functions", a)
				     ? ARENA_PUSH(a, an->functions, an->nfunctions)
				     : NULL;

	if (f)
		*f = (struct function){ .addr = region_addr(g->r, k),
					.size = A64_SIZE,
					.sure = g->r->marks[k] & MARK_SURE };
	g->r->marks[k] |= MARK_START;
	return f;
}

/* Short strings can pass for instructions, but then control only runs on into more data. */
static void drop_if_text(struct code_analysis *an, const struct code_gap *g,
			 const struct function *f)
{
	size_t first = (size_t)region_index(g->r, f->addr);

	if (g->r->marks[first] & (MARK_SURE | MARK_POINTED))
		return;
	for (size_t k = first; k < first + f->size / A64_SIZE; k++) {
		struct a64 i = region_skim(g->r, k);

		if (a64_stops(&i) || a64_is_call(&i))
			return;
	}
	g->r->marks[first] &= (uint8_t)~MARK_START;
	an->nfunctions--;
}

/* A function ends with the last code before the next start, or before data that nothing crosses. */
static int collect(struct code_analysis *an, const struct code_gap *g, struct arena *a)
{
	struct function *f = NULL;
	size_t tied_end = g->first;
	bool open = true;

	for (size_t k = g->first; k < g->end; k++) {
		struct a64 i = region_skim(g->r, k);

		if (starts(g, k, open && k >= tied_end && !is_filler(&i))) {
			f = add_function(an, g, k, a);
			if (!f)
				return -1;
		}
		if (f && i.op == A64_INVALID && k >= tied_end) {
			drop_if_text(an, g, f);
			f = NULL;
		}
		if (f && !is_filler(&i))
			f->size = region_addr(g->r, k + 1) - f->addr;
		open = i.op == A64_NOP ? open : a64_stops(&i) || a64_is_call(&i);
		tied_end = MAX(tied_end, k + g->reach[k] + 1);
	}
	if (f && g->end == g->r->nwords)
		drop_if_text(an, g, f);
	return 0;
}

/* Where a symbol states its size, that holds, and no guess may split it. */
static void tie_symbol(const struct code_gap *g)
{
	const struct image_symbol *symbol =
		image_symbol_at(g->code->image, region_addr(g->r, g->first));

	if (symbol && symbol->function && symbol->size >= A64_SIZE)
		tie(g, g->first, MIN(g->first + symbol->size / A64_SIZE, g->end) - 1);
}

static void find_starts(struct code_gap *g)
{
	for (g->end = 0; next_gap(g);) {
		tie_symbol(g);
		propose(g);
		drop_tied(g);
		drop_implausible(g);
		tie_branches(g);
		drop_tied(g);
	}
}

int bounds_find(struct code_analysis *an, struct arena *a)
{
	const struct code *c = &an->code;
	struct code_gap *gaps = arena_alloc(a, c->nregions, sizeof(*gaps));

	if (!gaps)
		return -1;
	mark_known(c);
	for (size_t k = 0; k < c->nregions; k++)
		mark_targets(c, &c->regions[k]);
	for (size_t k = 0; k < c->nregions; k++) {
		gaps[k] = (struct code_gap){ .code = c, .r = &c->regions[k] };
		gaps[k].reach = arena_alloc(a, c->regions[k].nwords, sizeof(uint32_t));
		if (!gaps[k].reach)
			return -1;
		find_starts(&gaps[k]);
	}
	for (size_t k = 0; k < c->nregions; k++)
		for (gaps[k].end = 0; next_gap(&gaps[k]);)
			if (collect(an, &gaps[k], a) < 0)
				return -1;
	return 0;
}
