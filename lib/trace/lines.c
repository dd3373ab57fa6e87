/*
 * The kinds of line in a trace. m1n1 writes the first five, and anekit the last. Linux's
 * are in rwmmio.c.
 *
 *     [cpu0] [0xfffffe0012345678] MMIO: W.4   0x26bc24008 (ane[0], offset 0x1c24008) = 0x405
 *     [ANETracer@/arm-io/ane] MMIO: W.4   BAR1[(4, 4)] = 0x8000 ()
 *     p.write32(0x26a000000 + 0x1c24008, 0x405)
 *     PMGR W 23b700000+470:32 = 0xf: Dangerous write
 *     PMGR R 23b700000+470:32 = 0xff -> 0xff
 *     W.4 0x26bc24008 tm.PUSH = 0x405
 */
#include "trace/private.h"

enum {
	LOG_FORMAT = 1,
};

static bool take_bare_hex(struct span *s, uint64_t *v)
{
	struct span word = take_word(s);

	*v = 0;
	for (size_t i = 0; i < word.len; i++) {
		if (hex_digit(word.data[i]) < 0)
			return false;
		*v = *v << 4 | (uint64_t)hex_digit(word.data[i]);
	}
	return word.len && word.len <= 16;
}

static bool take_kind(struct span *s, const char *read, const char *write, struct trace_entry *e)
{
	e->kind = take(s, write) ? ENTRY_WRITE : ENTRY_READ;
	return e->kind == ENTRY_WRITE || take(s, read);
}

/* As in "(dart-ane0[1], offset 0x804)", which may be missing. */
static void read_label(struct span s, struct trace_entry *e)
{
	const uint8_t *end = take(&s, "(") ? span_find(s, ", offset ") : NULL;
	struct span rest = s;

	if (end && take_through(&rest, ", offset ") && take_number(&rest, &e->offset))
		e->label = span_clip(s, 0, (size_t)(end - s.data));
}

/* Tracers put labels with an equals sign in brackets, but only after the value. */
static bool read_access(struct span s, struct trace_entry *e)
{
	const uint8_t *equals;

	if (!take_kind(&s, "R.", "W.", e) || !take_width(&s, 1, e))
		return false;
	if (take(&s, "+")) /* one part of a wider access */
		e->bytes = MIN(e->bytes, 8);
	s = span_trim(s);
	equals = span_find(s, "=");
	if (!is_digit(span_u8(s, 0)))
		e->text = span_trim(span_clip(s, 0, equals ? (size_t)(equals - s.data) : 0));
	if (!e->text.len && !take_number(&s, &e->addr))
		return false;
	read_label(s, e);
	e->has_value = take_through(&s, "=");
	return !e->has_value || take_number(&s, &e->value);
}

static bool read_replay(struct span s, struct trace_entry *e)
{
	uint64_t offset = 0;

	if (!take_kind(&s, "p.read", "p.write", e) || !take_width(&s, 8, e) || !take(&s, "(") ||
	    !take_number(&s, &e->addr) || (take(&s, "+") && !take_number(&s, &offset)))
		return false;
	e->addr += offset;
	e->has_value = e->kind == ENTRY_WRITE;
	return (!e->has_value || (take(&s, ",") && take_number(&s, &e->value))) && take(&s, ")");
}

/* Of a read's two values the second counts, since that is what the guest was given. */
static bool read_power_word(struct span s, struct trace_entry *e)
{
	uint64_t offset;

	if (!take_kind(&s, "R ", "W ", e) || !take_bare_hex(&s, &e->addr) || !take(&s, "+") ||
	    !take_bare_hex(&s, &offset) || !take(&s, ":") || !take_width(&s, 8, e) ||
	    !take(&s, "=") || !take_number(&s, &e->value))
		return false;
	e->addr += offset;
	e->has_value = true;
	return !take(&s, "->") || take_number(&s, &e->value);
}

struct trace_reader {
	struct trace *trace;
	struct regdb *db;
	struct arena *arena;
	struct diag *diag;
	unsigned echo_line; /* where the last entry's replay statement would be */
	struct rwmmio_reader rwmmio;
};

/* A capture of the terminal has its colours around the line. */
static struct span without_colour(struct span s)
{
	struct span rest = s;

	while (take(&rest, "\033[") && take_through(&rest, "m"))
		s = rest;
	return s;
}

/* The hypervisor's talk of other things. In its log file all of that has a mark before it. */
static bool is_ordinary(struct span s)
{
	static const char *const starts[] = {
		"TTY>",	   "IRQ:", "PT[",	"Pass:",  "Skip:",
		"Shadow:", "CPU ", "CPUSTART ", "RVBAR ", "IOVA/",
	};

	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (span_starts_with(s, starts[i]))
			return true;
	return !s.len;
}

/* What stands in brackets before a line: the time, the CPU, and the PC or the tracer. */
struct prefix {
	bool marked;	  /* as the hypervisor's, with these or with a '#' */
	bool ends_in_pc;  /* which only an access follows */
	struct span node; /* of a tracer */
};

static struct prefix take_prefix(struct span *s)
{
	struct prefix p = { .marked = take(s, "#") };
	struct span item;

	while (span_find(*s, "]") && take(s, "[")) {
		span_cut(s, ']', &item);
		p.marked = true;
		p.ends_in_pc = span_starts_with(item, "0x");
		while (take_through(&item, "/"))
			p.node = item;
	}
	*s = span_trim(*s);
	return p;
}

static void note_chip_id(struct trace *t, struct span s)
{
	uint64_t id;

	if (take(&s, "TTY>") && take(&s, "Chip-ID:") && take_number(&s, &id) && id <= UINT32_MAX)
		t->chip_id = (uint32_t)id;
}

static enum line_kind read_m1n1_line(struct trace_reader *r, struct span s, struct trace_entry *e)
{
	const struct trace *t = r->trace;
	struct prefix prefix = take_prefix(&s);
	struct span rest = s;

	note_chip_id(r->trace, s);

	/* An access may come in the middle of a line of the guest's console. */
	if (is_ordinary(s) && !span_find(s, "] MMIO:"))
		return prefix.ends_in_pc && !s.len ? LINE_UNREADABLE : LINE_SKIPPED;
	if (take_through(&rest, "MMIO:")) {
		if (!read_access(rest, e) || !e->has_value)
			return LINE_UNREADABLE;
		if (e->text.len)
			e->label = prefix.node;
		r->echo_line = e->line + 1;
		return LINE_ENTRY;
	}
	if (take_through(&rest, "PMGR "))
		return read_power_word(rest, e) ? LINE_ENTRY : LINE_UNREADABLE;
	if (!read_replay(s, e))
		return prefix.marked && !prefix.ends_in_pc && !span_starts_with(s, "[") &&
				       !span_starts_with(s, "MMIO")
			       ? LINE_SKIPPED
			       : LINE_UNREADABLE;
	return e->line == r->echo_line && t->entries[t->nentries - 1].addr == e->addr &&
			       t->entries[t->nentries - 1].kind == e->kind
		       ? LINE_SKIPPED
		       : LINE_ENTRY;
}

static enum line_kind read_unit(struct trace_reader *r, struct span s, struct loc at)
{
	struct trace *t = r->trace;
	struct unit unit = { 0 };
	struct span soc = take_word(&s);

	take_word(&s);
	if (!take_number(&s, &unit.base) || !take_number(&s, &unit.power_manager))
		return LINE_UNREADABLE;
	unit.soc = regdb_soc(r->db, soc, at);
	if (unit.soc && t->nunits && (t->units->soc != unit.soc || t->units->base != unit.base))
		diag_error(r->diag, at, "the log goes on with another engine; split it here");
	else if (unit.soc && (t->units = arena_copy(r->arena, &unit, sizeof(unit))))
		t->nunits = 1;
	return LINE_HEADER;
}

static enum line_kind read_line(struct trace_reader *r, struct span s, struct trace_entry *e)
{
	struct loc at = loc_line(r->trace->name, e->line, 1);
	enum line_kind kind;
	uint64_t format;

	if (!r->trace->ours && rwmmio_read_line(&r->rwmmio, s, e, &kind))
		return kind;
	if (mapping_read_line(r->trace, s, at, r->arena))
		return LINE_HEADER;
	if (take(&s, "anekit log ")) {
		if (!take_number(&s, &format) || format != LOG_FORMAT)
			diag_error(r->diag, at, "this anekit reads logs of format %d only",
				   LOG_FORMAT);
		r->trace->ours = true;
		return LINE_HEADER;
	}
	/* So that a few lines can be cut from a log of ours. */
	if (read_access(s, e) && !e->text.len && (e->has_value || e->kind == ENTRY_READ)) {
		e->hung = r->trace->ours && !e->has_value;
		return LINE_ENTRY;
	}
	*e = (struct trace_entry){ .line = e->line };
	if (!r->trace->ours || !s.len)
		return read_m1n1_line(r, s, e);
	if (take(&s, "soc "))
		return read_unit(r, s, at);
	if (!take(&s, "#"))
		return LINE_UNREADABLE;
	e->kind = ENTRY_NOTE;
	e->text = span_trim(s);
	return LINE_ENTRY;
}

static void note_unreadable(struct trace *t, struct span line, struct diag *d)
{
	size_t valid = utf8_valid_length(line);

	if (t->nunreadable++ >= MAX_UNREADABLE_KEPT)
		return;
	t->unreadable[t->nunreadable - 1] = t->nlines;
	if (valid < line.len)
		diag_remark(d, loc_line(t->name, t->nlines, (unsigned)valid + 1),
			    "this byte " NOT_UTF8);
}

int trace_parse(struct trace *t, struct span text, struct regdb *db, struct arena *a)
{
	struct trace_reader r = { t, db, a, a->diag, .rwmmio = { .trace = t, .arena = a } };
	unsigned nerrors = a->diag->nerrors;
	struct span line;

	while (text_next_line(&text, &line) && a->diag->nerrors == nerrors) {
		struct trace_entry e = { .line = ++t->nlines };

		switch (read_line(&r, without_colour(line), &e)) {
		case LINE_UNREADABLE:
			note_unreadable(t, line, a->diag);
			break;
		case LINE_SKIPPED:
			t->nskipped++;
			break;
		case LINE_ENTRY:
			if (t->nentries == TRACE_MAX_ENTRIES)
				return diag_error(a->diag, loc_line(t->name, e.line, 1),
						  "more than %d accesses and notes",
						  TRACE_MAX_ENTRIES);
			if (ARENA_APPEND(a, t->entries, t->nentries, e) < 0)
				return -1;
			break;
		case LINE_HEADER:
			break;
		}
	}
	return a->diag->nerrors == nerrors ? rwmmio_finish(&r.rwmmio) : -1;
}
