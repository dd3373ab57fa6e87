/* Finds out whose trace it is, and gives each access its register. */
#include "trace/trace.h"

#include "base/text.h"
#include "regdb/trace_names.h"

enum {
	MAX_TRACE_MIB = 256,
	MAX_PERIOD = 64,
	MAX_TRACED = 1 << 20,
	RATED_ADDRESSES = 4096,
};

static uint64_t entry_key(const struct entry *e)
{
	return e->text.len ? hash_bytes(1, e->text) : hash_mix(0, e->addr);
}

/*
 * Chips share bases but not layouts. The host lived through these accesses, so one that would have
 * hung this engine speaks for another. That does not hold for the firmware's, which anefw rates.
 */
static long rate(const struct unit *u, const uint64_t *addrs, size_t n)
{
	long rating = 0;

	for (size_t i = 0; i < n; i++) {
		struct site s = unit_site(u, addrs[i]);

		if (s.ref.reg && !reg_is_window(s.ref.reg))
			rating += 4;
		else if (site_is_known(&s) && !(s.hazards & HAZARD_HANG))
			rating += 2;
		else
			rating += s.in_aperture;
	}
	return rating;
}

/* Each address counts once, so that polling has no say. */
static int choose_unit(struct trace *t, const struct regdb *db, const struct soc *only,
		       struct arena *a)
{
	uint64_t *addrs = arena_alloc(a, RATED_ADDRESSES, sizeof(*addrs));
	struct table seen = { 0 };
	long best = -1;

	for (size_t i = 0; i < t->nentries && seen.n < RATED_ADDRESSES; i++) {
		void **entry = addrs ? table_entry(&seen, t->entries[i].addr, a) : NULL;

		if (!entry)
			return -1;
		if (!*entry) {
			addrs[seen.n - 1] = t->entries[i].addr;
			*entry = addrs;
		}
	}
	for (size_t i = 0; i < db->nsocs; i++) {
		const struct soc *soc = db->socs[i];

		ARRAY_EACH(const struct unit, u, soc->units, soc->nunits) {
			long rating = rate(u, addrs, seen.n);

			if (rating > best && (!only || soc == only)) {
				t->unit = *u;
				best = rating;
			}
		}
	}
	t->unit_assumed = !only;
	return t->unit.soc ? 0 : diag_error(a->diag, LOC_NONE, "the database has no SoC");
}

/* A tracer writes BAR1[(4, 5)] for our BAR1[4][5]. */
static bool resolve_name(const struct trace *t, const struct regdb *db, struct span text,
			 struct site *site)
{
	const uint8_t *bracket = span_find(text, "[");
	struct span name = span_clip(text, 0, bracket ? (size_t)(bracket - text.data) : text.len);
	const char *ours = regdb_trace_name(db, name);
	struct out full = { 0 };
	struct ref ref;
	bool found;

	out_bytes(&full, ours ? (const void *)ours : name.data, ours ? strlen(ours) : name.len);
	for (size_t i = name.len; i < text.len; i++) {
		if (text.data[i] == ',')
			out_str(&full, "][");
		else if (!strchr("( )", text.data[i]))
			out_char(&full, (char)text.data[i]);
	}
	found = name_resolve(t->unit.soc->map, out_span(&full), NAME_REGISTER, &ref, LOC_NONE,
			     NULL) == 0 &&
		ref.reg && ref.count == 1 && ref.width == 32;
	out_release(&full);
	if (found)
		*site = unit_site_of(&t->unit, &ref, 0);
	return found;
}

static struct traced *identify(const struct trace *t, const struct regdb *db, const struct entry *e,
			       struct arena *a)
{
	struct traced *reg = ARENA_NEW(a, struct traced);
	char name[FULL_NAME_SIZE];

	if (!reg)
		return NULL;
	if (!e->text.len)
		reg->site = unit_site(&t->unit, e->addr);
	reg->has_address = !e->text.len || resolve_name(t, db, e->text, &reg->site);
	reg->name = arena_string(a, reg->has_address ? span_of_string(site_name(&reg->site, name))
						     : span_clip(e->text, 0, FULL_NAME_SIZE));
	if (!reg->name)
		return NULL;
	reg->key = hash_bytes(0, span_of_string(reg->name));
	return reg;
}

static int identify_all(struct trace *t, const struct regdb *db, struct arena *a)
{
	struct table known = { 0 };

	ARRAY_EACH(struct entry, e, t->entries, t->nentries) {
		void **reg;

		if (e->kind == ENTRY_NOTE)
			continue;
		if (known.n == MAX_TRACED)
			return diag_error(a->diag, loc_line(t->name, e->line, 1),
					  "more than %d different registers", MAX_TRACED);
		reg = table_entry(&known, entry_key(e), a);
		if (!reg || (!*reg && !(*reg = identify(t, db, e, a))))
			return -1;
		e->reg = *reg;
	}
	return 0;
}

int trace_read(struct trace *t, const char *name, struct span text, struct regdb *db,
	       const struct soc *soc, struct arena *a)
{
	*t = (struct trace){ .name = name };
	if (regdb_load_socs(db) < 0 ||
	    text_read(name, text, "a trace", MAX_TRACE_MIB, a, &text) < 0 ||
	    trace_parse(t, text, db, a) < 0)
		return -1;
	if (!t->nreads && !t->nwrites && !t->ours)
		return diag_error(a->diag, loc_file(name),
				  "none of its %u lines is a register access, as m1n1's hypervisor "
				  "or --log writes them",
				  t->nlines);
	if ((!t->unit.soc || (soc && soc != t->unit.soc)) && choose_unit(t, db, soc, a) < 0)
		return -1;
	return identify_all(t, db, a);
}

static bool entries_equal(const struct entry *a, const struct entry *b)
{
	return a->kind == b->kind && a->kind != ENTRY_NOTE && a->reg->key == b->reg->key &&
	       a->bytes == b->bytes && a->has_value == b->has_value && a->value == b->value;
}

/* What starts work is no polling, however often it is repeated. */
static bool starts_work(const struct entry *e)
{
	return e->kind == ENTRY_WRITE && e->reg->site.hazards & HAZARD_KICK;
}

struct fold trace_fold(const struct trace *t, size_t index)
{
	const struct entry *e = t->entries + index;
	size_t left = t->nentries - index;
	struct fold best = { 1, 1 };
	bool reads = false;

	for (size_t period = 1; period <= MIN(left / 2, MAX_PERIOD); period++) {
		size_t n = period;

		if (starts_work(&e[period - 1]))
			break;
		reads |= e[period - 1].kind == ENTRY_READ;
		while (reads && n < left && entries_equal(&e[n], &e[n - period]))
			n++;
		if (n / period > 1 && n - n % period > best.period * best.times)
			best = (struct fold){ period, n / period };
		if (best.period * best.times > 2 * (size_t)MAX_PERIOD)
			break;
	}
	return best;
}
