/* Chooses the lines that a task gets. */
#include "text/print/line.h"

/* Most cells of a task hold a zero that bits_to_show() would leave out. Each has its usual one. */
static struct cell blank_cell(const struct printer *pr, unsigned cell)
{
	const struct reg_labels *l = pr->labels.of_cell[cell];
	const struct reg *r = l->reg;
	uint16_t usual = l->always_written ? CELL_WRITTEN
			 : r->reset.known  ? CELL_RESET
					   : CELL_UNKNOWN;
	bool may_be_in_use = cell == r->cell && (r->origin.slot || r->origin.base);

	if (pr->mode == PRINT_ALL || pr->selection || l->at_reset || may_be_in_use ||
	    r->block->header)
		usual = UINT16_MAX; /* a status that no cell has */
	return (struct cell){ 0, usual, NO_SLOT };
}

struct printer *printer_new(const struct generation *gen, enum print_mode mode,
			    const struct selection *selection, bool colour, struct arena *a)
{
	struct printer *pr = ARENA_NEW(a, struct printer);

	if (!pr || labels_make(&pr->labels, gen, colour, a) < 0 ||
	    !(pr->blank = arena_alloc(a, gen->map->ncells, sizeof(*pr->blank))))
		return NULL;
	pr->gen = gen;
	pr->mode = mode;
	pr->selection = selection;
	for (unsigned cell = 0; cell < gen->map->ncells; cell++)
		pr->blank[cell] = blank_cell(pr, cell);
	return pr;
}

static inline void print_line(const struct printer *pr, struct out *o, const struct reg_labels *l,
			      const struct printed_line *line)
{
	char *p = out_room(o, LINE_ROOM);

	if (p)
		out_commit(o, put_line(pr, p, l, line));
}

/* A zero is worth showing where it is not the reset value, is written by choice or over another
 * value, or is an address in use. */
static inline uint32_t bits_to_show(const struct printer *pr, const struct reg_labels *l,
				    const struct printed_line *line)
{
	const struct reg *r = l->reg;
	uint32_t value = line->cell.value, shown = value | l->at_reset;
	bool written = line->cell.status >= CELL_WRITTEN;

	if (pr->selection)
		return pr->selection->masks[r->cell + line->element] &
		       (r->nfields ? r->named | value : UINT32_MAX);
	if (pr->mode == PRINT_ALL)
		return r->nfields ? r->named | shown : UINT32_MAX;
	if (pr->symbols && !written)
		return 0;
	if (pr->symbols && r->block->header)
		shown |= pr->symbols->stated[r->cell];
	if (!shown && written &&
	    (!l->always_written || line->cell.status == CELL_OVERWRITTEN ||
	     (line->target != NO_SLOT && !line->element)))
		shown = r->nfields ? r->fields[0]->mask : UINT32_MAX;
	return shown ? shown | l->always : 0;
}

static void print_unknown(struct out *o, const struct printed_line *line)
{
	struct ref ref = ref_of_reg(line->reg, line->element);
	char name[FULL_NAME_SIZE];

	ref.count = line->count;
	out_str(o, "  ");
	out_style(o, STYLE_COMMENT);
	out_printf(o, "# %s is not written, and its value is unknown", ref_name(&ref, name));
	out_style(o, STYLE_PLAIN);
	out_char(o, '\n');
}

/* How many elements of `r` from this one on share a line. */
static unsigned count_equal(const struct printer *pr, const struct reg *r, unsigned element)
{
	const struct cell *cells = pr->context.state->cells + r->cell;
	const uint32_t *masks = pr->selection ? pr->selection->masks + r->cell : NULL;
	unsigned end = element + 1;

	while (end < r->count && cells_equal(cells[end], cells[element]) &&
	       (!masks || masks[end] == masks[element]))
		end++;
	return end - element;
}

/* Prints the line, if any, of `cell` and with `fold` the equal ones after it. Returns how many. */
static inline unsigned print_run(const struct printer *pr, struct out *o, unsigned cell, bool fold)
{
	const struct reg_labels *l = pr->labels.of_cell[cell];
	const struct state *s = pr->context.state;
	const struct reg *r = l->reg;
	struct printed_line line = { .reg = r,
				     .element = cell - r->cell,
				     .count = fold && r->count > 1
						      ? count_equal(pr, r, cell - r->cell)
						      : 1,
				     .cell = s->cells[cell],
				     .target = state_address_slot(s, r, cell - r->cell) };

	line.shown = bits_to_show(pr, l, &line);
	if (line.shown && line.cell.status != CELL_UNKNOWN)
		print_line(pr, o, l, &line);
	else if (line.shown && !r->block->header && (pr->mode == PRINT_ALL || pr->selection))
		print_unknown(o, &line);
	return line.count;
}

static unsigned print_cells(const struct printer *pr, struct out *o, unsigned cell, unsigned end)
{
	const struct cell *cells = pr->context.state->cells, *blank = pr->blank;

	while (cell < end)
		cell += cells_equal(cells[cell], blank[cell]) ? 1 : print_run(pr, o, cell, true);
	return cell;
}

static void print_stray(const struct printer *pr, struct out *o, const struct stray *stray)
{
	int target = stray->cell.slot == pr->gen->data_set_slot ? NO_SLOT : stray->cell.slot;

	if (!pr->selection || selection_stray_mask(pr->selection, stray->addr))
		print_line(pr, o, NULL,
			   &(struct printed_line){ NULL, stray->addr, 0, 1, stray->cell, UINT32_MAX,
						   target });
}

/* The header comes first, and then registers and strays by address. */
static void print_state(const struct printer *pr, struct out *o, const struct state *s)
{
	const struct regmap *map = pr->gen->map;
	unsigned cell = 0, end = 0;

	ARRAY_EACH(const struct stray, stray, s->strays, s->nstrays) {
		while (end < map->ncells && (map->cell_regs[end]->block->header ||
					     map->cell_regs[end]->addr <= stray->addr))
			end++;
		cell = print_cells(pr, o, cell, end);
		print_stray(pr, o, stray);
	}
	print_cells(pr, o, cell, map->ncells);
}

void print_task(struct printer *pr, struct out *o, const struct state *s,
		const struct procedure *proc)
{
	context_set(&pr->context, s, proc);
	pr->symbols = NULL;
	print_state(pr, o, s);
}

unsigned print_word(struct printer *pr, struct out *o, const struct state *s,
		    const struct procedure *proc, size_t index, bool fold)
{
	context_set(&pr->context, s, proc);
	pr->symbols = NULL;
	if (index < pr->gen->map->ncells)
		return print_run(pr, o, (unsigned)index, fold);
	print_stray(pr, o, &s->strays[index - pr->gen->map->ncells]);
	return 1;
}

void print_source(struct printer *pr, struct out *o, const struct state *s,
		  const struct symbols *symbols)
{
	context_set(&pr->context, s, NULL);
	pr->symbols = symbols;
	print_state(pr, o, s);
}

void print_bits(struct printer *pr, struct out *o, const struct ref *word, struct cell cell,
		uint32_t mask, const struct symbols *symbols)
{
	context_set(&pr->context, NULL, NULL);
	pr->symbols = symbols;
	print_line(pr, o, word->reg ? pr->labels.of_cell[word->reg->cell] : NULL,
		   &(struct printed_line){ word->reg, word->addr, word->element, word->count, cell,
					   mask, NO_SLOT });
}
