#include "text/print.h"

#include "regdb/value.h"
#include "text/comment.h"
#include "text/labels.h"

enum {
	COMMENT_COLUMN = 68,
	STYLE_BYTES = 32, /* the most that colour adds to one name or value */
	LINE_ROOM = 34 * (2 * FULL_NAME_SIZE + 4 * STYLE_BYTES),
	RUN_ROOM = 4096,
};

struct printer {
	const struct generation *gen;
	enum print_mode mode;
	const struct selection *selection;
	struct labels labels;
	struct arena *arena;

	/* Of the task in hand. A listing has `context.proc`, and source has `symbols`. */
	struct context context;
	const struct symbols *symbols;
};

/* Where the next byte goes, and the column that it will be in. */
struct pen {
	char *p;
	size_t column;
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

static struct pen pad_to(struct pen pen, size_t column)
{
	size_t n = column - MIN(pen.column, column);

	memset(pen.p, ' ', n);
	return (struct pen){ pen.p + n, pen.column + n };
}

static struct pen put_address(const struct labels *l, char *p, uint32_t addr)
{
	char *start = put_label(stpcpy(p, "  "), &l->unnamed),
	     *end = put_hex(stpcpy(start, "@"), addr);

	return pad_to((struct pen){ put_label(end, &l->plain), INDENT + (size_t)(end - start) },
		      l->field_column);
}

/* Starts a line. A register's fields may take several, each of which stands alone. */
static inline struct pen put_name(const struct printer *pr, char *p, const struct reg_labels *l,
				  const struct ref *ref)
{
	struct pen pen = { put_label(p, &l->name), l->name.columns };

	if (l->reg->count == 1)
		return pen;
	p = put_elements(pen.p, ref);
	return pad_to((struct pen){ p, pen.column + (size_t)(p - pen.p) }, pr->labels.field_column);
}

/* In source, slots and tasks go by name, so that they follow when their numbers change. */
static const char *symbol_for(const struct symbols *symbols, const struct field *f, uint32_t word)
{
	if (f->type == TYPE_SLOT && field_get(f, word) < MAX_SLOTS &&
	    (!f->enable || field_get(f->enable, word)))
		return symbols->slots[field_get(f, word)];
	return f->type == TYPE_TASK ? symbols->dependency : NULL;
}

static inline char *put_piece_value(const struct printer *pr, char *p, const struct piece_labels *l,
				    uint32_t word)
{
	uint32_t bits = (word & l->piece.mask) >> l->piece.lsb;
	const char *symbol;

	if (l->notation == NOTATION_DECIMAL)
		return put_uint(p, (uint64_t)bits << l->shift);
	if (l->notation == NOTATION_HEX)
		return put_hex(p, (uint64_t)bits << l->shift);
	symbol = pr->symbols && l->piece.field ? symbol_for(pr->symbols, l->piece.field, word)
					       : NULL;
	return symbol ? stpcpy(p, symbol) : put_value(p, l->piece.field, bits);
}

static inline struct pen put_fields(const struct printer *pr, char *p, const struct reg_labels *l,
				    const struct ref *ref, uint32_t word, uint32_t left,
				    size_t width)
{
	for (;; *p++ = '\n') {
		struct pen pen = put_name(pr, p, l, ref);

		for (bool first = true; left; first = false) {
			const struct piece_labels *piece =
				&l->pieces[l->piece_of_bit[__builtin_ctz(left)]];
			char *value = put_label(pen.p, &piece->name);
			char *end = put_piece_value(pr, value, piece, word);
			size_t column = pen.column + piece->name.columns + (size_t)(end - value);

			if (column > width && !first)
				break;
			pen = (struct pen){ pr->labels.plain.len ? put_label(end, &pr->labels.plain)
								 : end,
					    column };
			left &= ~piece->piece.mask;
		}
		if (!left)
			return pen;
		p = pen.p;
	}
}

static struct pen put_whole_word(const struct labels *l, struct pen pen, uint32_t value)
{
	char *start = put_label(stpcpy(pen.p, " = "), &l->unnamed), *end = put_hex(start, value);

	return (struct pen){ put_label(end, &l->plain),
			     pen.column + strlen(" = ") + (size_t)(end - start) };
}

static struct pen put_register(const struct printer *pr, char *p, const struct reg_labels *l,
			       const struct line *line, size_t width)
{
	if (l && l->reg->nfields)
		return put_fields(pr, p, l, &line->ref, line->cell.value, line->shown, width);
	return put_whole_word(&pr->labels,
			      l ? put_name(pr, p, l, &line->ref)
				: put_address(&pr->labels, p, line->ref.addr),
			      line->cell.value);
}

static size_t slot_suffix(const struct printer *pr, int slot, char text[static VALUE_SIZE + 16])
{
	const char *symbol = pr->symbols ? pr->symbols->slots[slot] : NULL;

	return (size_t)((symbol ? stpcpy(stpcpy(text, " in "), symbol)
				: put_int(stpcpy(text, " in slot "), slot)) -
			text);
}

static void write_comment(const struct printer *pr, struct out *o, struct pen pen,
			  const struct line *line)
{
	char text[COMMENT_SIZE];
	struct phrase comment = phrase_in(text, sizeof(text));
	size_t last, start;
	bool doubt;

	if (pr->context.proc)
		comment_on_context(&comment, line, &pr->context);
	doubt = comment_on_guesses(&comment, line);
	if (!comment.len) {
		out_commit(o, pen.p);
		return;
	}
	last = PRINT_WIDTH - MIN(strlen("# ") + comment.len, PRINT_WIDTH);
	start = MAX(MIN(COMMENT_COLUMN, last), pen.column + 2);
	if (start > last) {
		pen = (struct pen){ stpcpy(pen.p, "\n"), 0 };
		start = MIN(pr->labels.field_column + 1, last);
	}
	out_commit(o, pad_to(pen, start).p);
	out_style(o, doubt ? STYLE_GUESS : STYLE_COMMENT);
	out_str(o, "# ");
	out_bytes(o, text, comment.len);
	out_style(o, STYLE_PLAIN);
}

/* `l` is NULL for a register that the database lacks. */
static void print_line(const struct printer *pr, struct out *o, const struct reg_labels *l,
		       const struct line *line)
{
	char *p = out_room(o, LINE_ROOM), suffix[VALUE_SIZE + 16];
	size_t suffix_len =
		line->cell.slot == NO_SLOT ? 0 : slot_suffix(pr, line->cell.slot, suffix);
	struct pen pen;

	if (!p)
		return;
	pen = put_register(pr, p, l, line, PRINT_WIDTH - suffix_len);
	if (suffix_len)
		memcpy(pen.p, suffix, suffix_len);
	write_comment(pr, o, (struct pen){ pen.p + suffix_len, pen.column + suffix_len }, line);
	out_char(o, '\n');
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

	for (unsigned element = 0, count; element < r->count; element += count) {
		struct line line = { .cell = s->cells[r->cell + element] };

		count = count_equal(pr, s->cells + r->cell, r, element);
		line.ref = (struct ref){ r, NULL, reg_addr(r, element), element, count, 0, 32 };
		line.target = state_address_slot(s, r, element);
		line.shown = bits_to_show(pr, l, &line);
		if (line.shown && line.cell.status != CELL_UNKNOWN)
			print_line(pr, o, l, &line);
		else if (line.shown && !r->block->header &&
			 (pr->mode == PRINT_ALL || pr->selection))
			print_unknown(o, &line.ref);
	}
}

/* A word that is more than a number takes few values in a whole program, so its lines are kept. */
static char *put_remembered(const struct printer *pr, char *p, struct reg_labels *l, uint32_t value)
{
	struct kept_line *kept = labels_kept_line(l, value, pr->arena);
	char *end;

	if (kept && kept->label.text && kept->value == value)
		return put_label(p, &kept->label);
	end = put_fields(pr, p, l, NULL, value, value | l->at_reset | l->always, PRINT_WIDTH).p;
	if (kept && !kept->label.text)
		*kept = (struct kept_line){
			label_of((struct span){ (uint8_t *)p, (size_t)(end - p) }, 0, pr->arena),
			value
		};
	return end;
}

/*
 * Most registers are single words that are zero, or have fields and nothing to comment on. This
 * does for them what print_register() would, in a fraction of the time, up to the first other one.
 */
static struct reg_labels *print_ordinary(const struct printer *pr, struct out *o,
					 struct reg_labels *l, const struct reg_labels *end)
{
	const struct cell *cells = pr->context.state->cells;
	char *p = out_room(o, LINE_ROOM + RUN_ROOM), *limit;

	if (!p)
		return l;
	for (limit = p + RUN_ROOM; l < end && l->alone; l++) {
		struct cell cell = cells[l->cell];
		uint32_t shown = cell.value | l->at_reset;

		if (cell.slot != NO_SLOT)
			break;
		if (!shown && (l->always_written || cell.status < CELL_WRITTEN))
			continue;
		if (!shown || shown & l->commented || cell.status != CELL_WRITTEN || p > limit)
			break;
		if (shown & ~l->number.mask)
			p = put_remembered(pr, p, l, cell.value);
		else
			p = put_uint(put_label(p, &l->number.lead),
				     (uint64_t)(cell.value >> l->number.lsb) << l->number.shift);
		*p++ = '\n';
	}
	out_commit(o, p);
	return l;
}

static void print_registers(const struct printer *pr, struct out *o, struct reg_labels *l,
			    const struct reg_labels *end)
{
	bool by_value = pr->mode == PRINT_NONZERO && !pr->selection;

	for (; l < end; l++) {
		if (by_value && l->alone && !(pr->symbols && l->reg->block->header))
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

static void print_state(const struct printer *pr, struct out *o, const struct state *s)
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

void print_task(struct printer *pr, struct out *o, const struct state *s,
		const struct procedure *proc)
{
	context_set(&pr->context, s, proc);
	pr->symbols = NULL;
	print_state(pr, o, s);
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
		   &(struct line){ *word, cell, mask, NO_SLOT });
}
