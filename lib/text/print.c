/* Chooses the lines that a task gets. */
#include "text/line.h"

enum {
	RUN_ROOM = 4096,
};

struct printer *printer_new(const struct generation *gen, enum print_mode mode,
			    const struct selection *selection, bool colour, struct arena *a)
{
	struct printer *pr = ARENA_NEW(a, struct printer);

	if (!pr || labels_make(&pr->labels, gen, colour, a) < 0)
		return NULL;
	pr->gen = gen;
	pr->arena = a;
	pr->mode = mode;
	pr->selection = selection;
	return pr;
}

static void print_line(const struct printer *pr, struct out *o, const struct reg_labels *l,
		       const struct line *line)
{
	char *p = out_room(o, LINE_ROOM);

	if (p)
		out_commit(o, put_line(pr, p, l, line));
}

/* A zero is worth showing where it is not the reset value, is written by choice, or is an address
 * in use. */
static uint32_t bits_to_show(const struct printer *pr, const struct reg_labels *l,
			     const struct line *line)
{
	const struct reg *r = l->reg;
	uint32_t value = line->cell.value, shown = value | l->at_reset;
	bool written = line->cell.status >= CELL_WRITTEN;

	if (pr->selection)
		return pr->selection->masks[ref_cell(&line->ref)] &
		       (r->nfields ? r->named | value : UINT32_MAX);
	if (pr->mode == PRINT_ALL)
		return r->nfields ? r->named | shown : UINT32_MAX;
	if (pr->symbols && !written)
		return 0;
	if (pr->symbols && r->block->header)
		shown |= pr->symbols->stated[r->cell];
	if (!shown && written &&
	    (!l->always_written || (line->target != NO_SLOT && !line->ref.element)))
		shown = r->nfields ? r->fields[0]->mask : UINT32_MAX;
	return shown ? shown | l->always : 0;
}

static void print_unknown(struct out *o, const struct ref *ref)
{
	char name[FULL_NAME_SIZE];

	out_spaces(o, INDENT);
	out_style(o, STYLE_COMMENT);
	out_printf(o, "# %s is not written, and its value is unknown", ref_name(ref, name));
	out_style(o, STYLE_PLAIN);
	out_char(o, '\n');
}

static unsigned count_equal(const struct printer *pr, const struct cell *cells, const struct reg *r,
			    unsigned first)
{
	unsigned end = first + 1;

	while (end < r->count && cells_equal(cells[end], cells[first]))
		end++;
	for (unsigned i = first + 1; pr->selection && i < end; i++)
		if (pr->selection->masks[r->cell + i] != pr->selection->masks[r->cell + first])
			end = i;
	return end - first;
}

static void print_register(const struct printer *pr, struct out *o, const struct reg_labels *l)
{
	const struct state *s = pr->context.state;
	const struct reg *r = l->reg;
	const struct cell *cells = s->cells + l->cell;
	struct line line = { .ref = { .reg = r, .width = 32 } };

	for (unsigned element = 0; element < r->count; element += line.ref.count) {
		line.ref.element = element;
		line.ref.count = count_equal(pr, cells, r, element);
		line.cell = cells[element];
		line.target = state_address_slot(s, r, element);
		line.shown = bits_to_show(pr, l, &line);
		if (line.shown && line.cell.status != CELL_UNKNOWN)
			print_line(pr, o, l, &line);
		else if (line.shown && !r->block->header &&
			 (pr->mode == PRINT_ALL || pr->selection))
			print_unknown(o, &line.ref);
	}
}

static char *put_and_keep(struct printer *pr, char *p, struct reg_labels *l, struct cell cell,
			  struct kept_line *kept)
{
	struct line line = { { .reg = l->reg, .count = 1, .width = 32 }, cell, 0, NO_SLOT };
	char *end;

	line.shown = bits_to_show(pr, l, &line);
	end = line.shown && cell.status != CELL_UNKNOWN ? put_line(pr, p, l, &line) : p;
	if (kept && !kept->label.text)
		labels_keep(&pr->labels, kept, cell,
			    (struct span){ (uint8_t *)p, (size_t)(end - p) }, pr->arena);
	return end;
}

/*
 * The line of most registers follows from their one cell. For those this does what print_register()
 * would, in a fraction of the time, and it stops at the first other one. They are zero, or a bare
 * number, or else take so few values in a whole program that their lines are worth keeping.
 */
static struct reg_labels *print_ordinary(struct printer *pr, struct out *o, struct reg_labels *l,
					 const struct reg_labels *end)
{
	const struct cell *cells = pr->context.state->cells;
	char *p = out_room(o, LINE_ROOM + RUN_ROOM), *limit;

	if (!p)
		return l;
	for (limit = p + RUN_ROOM; l < end; l++) {
		struct cell cell = cells[l->cell];
		struct kept_line *kept;

		if (cells_equal(cell, l->silent))
			continue;
		if (!l->ordinary || cell.slot != NO_SLOT || p > limit)
			break;
		if (cell.value && !(cell.value & ~l->number.bare) && cell.status == CELL_WRITTEN) {
			p = put_number(p, l, cell.value);
			*p++ = '\n';
			continue;
		}
		kept = labels_kept_line(l, cell.value, pr->arena);
		if (kept && kept->label.text && cells_equal(kept->cell, cell))
			p = put_label(p, &kept->label);
		else
			p = put_and_keep(pr, p, l, cell, kept);
	}
	out_commit(o, p);
	return l;
}

static void print_registers(struct printer *pr, struct out *o, struct reg_labels *l,
			    const struct reg_labels *end)
{
	bool by_value = pr->mode == PRINT_NONZERO && !pr->selection;

	for (; l < end; l++) {
		if (by_value && l->ordinary && !(pr->symbols && l->reg->block->header))
			l = print_ordinary(pr, o, l, end);
		if (l == end)
			break;
		print_register(pr, o, l);
	}
}

static void print_stray(const struct printer *pr, struct out *o, const struct stray *stray)
{
	struct line line = { ref_of_address(pr->gen->map, stray->addr), stray->cell, UINT32_MAX,
			     stray->cell.slot == pr->gen->data_set_slot ? NO_SLOT
									: stray->cell.slot };

	if (!pr->selection || selection_stray_mask(pr->selection, stray->addr))
		print_line(pr, o, NULL, &line);
}

static void print_state(struct printer *pr, struct out *o, const struct state *s)
{
	struct reg_labels *l = pr->labels.regs, *end = l + pr->gen->map->nregs;

	ARRAY_EACH(const struct stray, stray, s->strays, s->nstrays) {
		struct reg_labels *first = l;

		while (l < end && (l->reg->block->header || l->reg->addr <= stray->addr))
			l++;
		print_registers(pr, o, first, l);
		print_stray(pr, o, stray);
	}
	print_registers(pr, o, l, end);
}

/* Lines that were kept hold for one procedure, whose buffers their comments name. */
static void begin(struct printer *pr, const struct state *s, const struct procedure *proc,
		  const struct symbols *symbols)
{
	if (proc != pr->context.proc)
		labels_forget_lines(&pr->labels, pr->gen->map);
	context_set(&pr->context, s, proc);
	pr->symbols = symbols;
}

void print_task(struct printer *pr, struct out *o, const struct state *s,
		const struct procedure *proc)
{
	begin(pr, s, proc, NULL);
	print_state(pr, o, s);
}

void print_source(struct printer *pr, struct out *o, const struct state *s,
		  const struct symbols *symbols)
{
	begin(pr, s, NULL, symbols);
	print_state(pr, o, s);
}

void print_bits(struct printer *pr, struct out *o, const struct ref *word, struct cell cell,
		uint32_t mask, const struct symbols *symbols)
{
	begin(pr, NULL, NULL, symbols);
	print_line(pr, o, word->reg ? pr->labels.of_cell[word->reg->cell] : NULL,
		   &(struct line){ *word, cell, mask, NO_SLOT });
}
