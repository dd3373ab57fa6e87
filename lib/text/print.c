#include "text/print.h"

#include "base/number.h"
#include "regdb/value.h"
#include "text/comment.h"

enum {
	INDENT = 2,
	MAX_NAME_COLUMNS = 38,
	COMMENT_COLUMN = 68,
	STYLE_BYTES = 32, /* the most that colour adds to one name or value */
	LINE_ROOM = 34 * (2 * FULL_NAME_SIZE + 4 * STYLE_BYTES),
};

/* Text that is put together once and copied many times. */
struct label {
	const char *text;
	unsigned len, columns;
};

struct reg_labels {
	struct label name;    /* indented and padded; of an array, without its index */
	struct label *pieces; /* " Name=" */
	uint32_t always;
};

struct printer {
	const struct generation *gen;
	enum print_mode mode;
	const struct selection *selection;
	struct reg_labels *labels; /* by first cell */
	unsigned field_column;
	struct label plain, unnamed; /* the escape sequences, if any */

	/* Of the task in hand. A listing has `proc`, and source has `symbols`. */
	const struct state *state;
	const struct procedure *proc;
	const struct symbols *symbols;
};

static struct label take_label(struct out *text, size_t columns, struct arena *a)
{
	struct label label = { arena_string(a, out_span(text)), (unsigned)text->len,
			       (unsigned)columns };

	text->len = 0;
	return label;
}

static struct label style_label(struct out *text, enum style style, struct arena *a)
{
	out_style(text, style);
	return take_label(text, 0, a);
}

static void label_register(struct printer *pr, const struct reg *r, struct out *text,
			   struct arena *a)
{
	struct reg_labels *l = &pr->labels[r->cell];
	size_t columns = INDENT + strlen(r->full_name);

	out_spaces(text, INDENT);
	out_styled(text, STYLE_NAME, r->full_name);
	if (r->count == 1 && columns < pr->field_column) {
		out_spaces(text, pr->field_column - columns);
		columns = pr->field_column;
	}
	l->name = take_label(text, columns, a);
	l->pieces = arena_alloc(a, r->npieces, sizeof(*l->pieces));
	for (size_t i = 0; l->pieces && i < r->npieces; i++) {
		const struct piece *piece = &r->pieces[i];
		const struct field *f = piece->field;
		char bits[NUMBER_MAX];

		*put_bit_range(bits, piece->lsb, piece->width) = '\0';
		out_char(text, ' ');
		columns = out_styled(text,
				     !f		? STYLE_UNNAMED
				     : f->guess ? STYLE_GUESS
						: STYLE_PLAIN,
				     f ? f->item.name : bits);
		out_char(text, '=');
		out_style(text, f ? STYLE_VALUE : STYLE_UNNAMED);
		l->pieces[i] = take_label(text, columns + 2, a);
		l->always |= f && f->always_show ? f->mask : 0;
	}
}

static unsigned name_columns(const struct reg *r)
{
	return (unsigned)(strlen(r->full_name) + (r->count > 10	 ? strlen("[10..15]")
						  : r->count > 1 ? strlen("[0..3]")
								 : 0));
}

struct printer *printer_new(const struct generation *gen, enum print_mode mode,
			    const struct selection *selection, bool colour, struct arena *a)
{
	const struct regmap *map = gen->map;
	struct printer *pr = ARENA_NEW(a, struct printer);
	struct out text = { .colour = colour };
	unsigned nerrors = a->diag->nerrors;

	if (!pr)
		return NULL;
	*pr = (struct printer){ .gen = gen, .mode = mode, .selection = selection };
	pr->labels = arena_alloc(a, map->ncells, sizeof(*pr->labels));
	pr->plain = style_label(&text, STYLE_PLAIN, a);
	pr->unnamed = style_label(&text, STYLE_UNNAMED, a);
	for (size_t i = 0; i < map->nregs; i++)
		pr->field_column =
			MAX(pr->field_column,
			    INDENT + MIN(name_columns(map->regs[i]), MAX_NAME_COLUMNS) + 1);
	for (size_t i = 0; pr->labels && i < map->nregs; i++)
		label_register(pr, map->regs[i], &text, a);
	if (text.error)
		diag_no_memory(a->diag);
	out_release(&text);
	return a->diag->nerrors == nerrors ? pr : NULL;
}

static char *put_label(char *p, struct label label)
{
	memcpy(p, label.text, label.len);
	return p + label.len;
}

/* Starts a line. A register's fields may take several, each of which stands alone. */
static char *put_name(const struct printer *pr, char *p, const struct ref *ref, size_t *column)
{
	const struct reg *r = ref->reg;
	char *start;

	if (r) {
		p = put_label(p, pr->labels[r->cell].name);
		*column = pr->labels[r->cell].name.columns;
	} else {
		start = put_label(stpcpy(p, "  "), pr->unnamed);
		p = put_hex(stpcpy(start, "@"), ref->addr);
		*column = INDENT + (size_t)(p - start);
		p = put_label(p, pr->plain);
	}
	if (r && r->count > 1) {
		start = p;
		p = put_elements(p, ref);
		*column += (size_t)(p - start);
	}
	for (; *column < pr->field_column; ++*column)
		*p++ = ' ';
	return p;
}

/* In source, slots and tasks go by name, so that they follow when their numbers change. */
static char *put_piece_value(const struct printer *pr, char *p, const struct piece *piece,
			     uint32_t word)
{
	const struct field *f = piece->field;
	uint32_t bits = (word & piece->mask) >> piece->lsb;

	if (pr->symbols && f && f->type == TYPE_TASK && pr->symbols->dependency)
		return stpcpy(p, pr->symbols->dependency);
	if (pr->symbols && f && f->type == TYPE_SLOT && bits < MAX_SLOTS &&
	    pr->symbols->slots[bits] && (!f->enable || field_get(f->enable, word)))
		return stpcpy(p, pr->symbols->slots[bits]);
	return put_value(p, f, bits);
}

static char *put_pieces(const struct printer *pr, char *p, const struct line *line, size_t width,
			size_t *column)
{
	const struct reg *r = line->ref.reg;
	const struct label *labels = pr->labels[r->cell].pieces;
	size_t first_column = *column;

	for (size_t i = 0; i < r->npieces; i++) {
		char *value, *end;
		size_t columns;

		if (!(line->shown & r->pieces[i].mask))
			continue;
		value = put_label(p, labels[i]);
		end = put_piece_value(pr, value, &r->pieces[i], line->cell.value);
		columns = labels[i].columns + (size_t)(end - value);
		if (*column > first_column && *column + columns > width) {
			p = put_name(pr, stpcpy(p, "\n"), &line->ref, column);
			end = put_piece_value(pr, put_label(p, labels[i]), &r->pieces[i],
					      line->cell.value);
		}
		*column += columns;
		p = put_label(end, pr->plain);
	}
	return p;
}

static char *put_whole_word(const struct printer *pr, char *p, uint32_t value, size_t *column)
{
	char *start = put_label(stpcpy(p, " = "), pr->unnamed);

	p = put_hex(start, value);
	*column += strlen(" = ") + (size_t)(p - start);
	return put_label(p, pr->plain);
}

static void end_line(const struct printer *pr, struct out *o, size_t column,
		     const struct comment *c)
{
	if (c->len) {
		size_t columns = strlen("# ") + c->len,
		       last = PRINT_WIDTH - MIN(columns, PRINT_WIDTH);
		size_t start = MAX(MIN(COMMENT_COLUMN, last), column + 2);

		if (start > last) {
			out_char(o, '\n');
			column = 0;
			start = MIN(pr->field_column + 1, last);
		}
		out_spaces(o, start - column);
		out_style(o, c->doubt ? STYLE_GUESS : STYLE_COMMENT);
		out_str(o, "# ");
		out_text(o, c->text);
		out_style(o, STYLE_PLAIN);
	}
	out_char(o, '\n');
}

static size_t slot_suffix(const struct printer *pr, int slot, char text[static VALUE_SIZE + 16])
{
	const char *symbol = pr->symbols && slot != NO_SLOT ? pr->symbols->slots[slot] : NULL;

	if (slot == NO_SLOT)
		return 0;
	return (size_t)((symbol ? stpcpy(stpcpy(text, " in "), symbol)
				: put_int(stpcpy(text, " in slot "), slot)) -
			text);
}

static void print_line(const struct printer *pr, struct out *o, const struct line *line)
{
	char *p = out_room(o, LINE_ROOM), suffix[VALUE_SIZE + 16];
	size_t column, suffix_len = slot_suffix(pr, line->cell.slot, suffix);
	struct comment comment;

	if (!p)
		return;
	p = put_name(pr, p, &line->ref, &column);
	if (line->ref.reg && line->ref.reg->nfields)
		p = put_pieces(pr, p, line, PRINT_WIDTH - suffix_len, &column);
	else
		p = put_whole_word(pr, p, line->cell.value, &column);
	out_commit(o, p);
	out_bytes(o, suffix, suffix_len);
	comment.len = 0;
	comment.doubt = false;
	if (pr->proc)
		comment_on_context(&comment, line, pr->state, pr->proc);
	comment_on_guesses(&comment, line);
	end_line(pr, o, column + suffix_len, &comment);
}

/* A zero is worth showing where it is not the reset value, is written by choice, or is an address
 * in use. */
static uint32_t bits_to_show(const struct printer *pr, const struct line *line)
{
	const struct reg *r = line->ref.reg;
	uint32_t value = line->cell.value, shown = value | (r->reset.known ? r->reset.value : 0);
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
	    (!reg_is_always_written(pr->gen, r) || (line->target != NO_SLOT && !line->ref.element)))
		shown = r->nfields ? r->fields[0]->mask : UINT32_MAX;
	return shown ? shown | pr->labels[r->cell].always : 0;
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

static unsigned count_equal(const struct printer *pr, const struct state *s, const struct reg *r,
			    unsigned first)
{
	const uint32_t *masks = pr->selection ? pr->selection->masks + r->cell : NULL;
	const struct cell *cells = s->cells + r->cell;
	unsigned end = first + 1;

	while (end < r->count && cells_equal(cells[end], cells[first]) &&
	       (!masks || masks[end] == masks[first]))
		end++;
	return end - first;
}

static void print_register(const struct printer *pr, struct out *o, const struct reg *r)
{
	const struct state *s = pr->state;

	for (unsigned element = 0, count; element < r->count; element += count) {
		struct line line = { .cell = s->cells[r->cell + element] };

		count = count_equal(pr, s, r, element);
		line.ref = (struct ref){ r, NULL, reg_addr(r, element), element, count, 0, 32 };
		line.target = state_address_slot(s, r, element);
		line.shown = bits_to_show(pr, &line);
		if (line.shown && line.cell.status != CELL_UNKNOWN)
			print_line(pr, o, &line);
		else if (line.shown && !r->block->header &&
			 (pr->mode == PRINT_ALL || pr->selection))
			print_unknown(o, &line.ref);
	}
}

static void print_stray(const struct printer *pr, struct out *o, const struct stray *stray)
{
	struct line line = { ref_of_address(pr->gen->map, stray->addr), stray->cell, UINT32_MAX,
			     stray->cell.slot == pr->gen->data_set_slot ? NO_SLOT
									: stray->cell.slot };

	if (!pr->selection || selection_stray_mask(pr->selection, stray->addr))
		print_line(pr, o, &line);
}

static void print_state(struct printer *pr, struct out *o, const struct state *s)
{
	const struct stray *stray = s->strays, *strays_end = stray + s->nstrays;
	const struct regmap *map = pr->gen->map;

	pr->state = s;
	for (size_t i = 0; i < map->nregs; i++) {
		const struct reg *r = map->regs[i];

		while (stray < strays_end && !r->block->header && stray->addr < r->addr)
			print_stray(pr, o, stray++);
		print_register(pr, o, r);
	}
	while (stray < strays_end)
		print_stray(pr, o, stray++);
}

void print_task(struct printer *pr, struct out *o, const struct state *s,
		const struct procedure *proc)
{
	pr->proc = proc;
	pr->symbols = NULL;
	print_state(pr, o, s);
}

void print_source(struct printer *pr, struct out *o, const struct state *s,
		  const struct symbols *symbols)
{
	pr->proc = NULL;
	pr->symbols = symbols;
	print_state(pr, o, s);
}

void print_bits(struct printer *pr, struct out *o, const struct ref *word, struct cell cell,
		uint32_t mask, const struct symbols *symbols)
{
	pr->proc = NULL;
	pr->symbols = symbols;
	print_line(pr, o, &(struct line){ *word, cell, mask, NO_SLOT });
}
