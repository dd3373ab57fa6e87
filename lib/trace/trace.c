/* Names the register of each access, sets those of other devices apart, and finds polling loops. */
#include "trace/private.h"

#include "regdb/trace_names.h"

enum {
	MAX_TRACE_MIB = 256,
	MAX_PERIOD = 64,
	MAX_TRACED = 1 << 20,
};

#define DART_NODE                                                                       \
	"dart-" /* in Apple's device tree, before the name of the device that it serves \
		 */

static bool is_dart_node(struct span node)
{
	return span_starts_with(node, DART_NODE);
}

bool entry_names_other_device(const struct trace_entry *e)
{
	struct span device = span_from(e->label, is_dart_node(e->label) ? strlen(DART_NODE) : 0);

	return e->text.len && device.len && !span_starts_with(device, "ane");
}

/* A tracer writes BAR1[(4, 5)] for our BAR1[4][5]. That of a DART watches only the first. */
static void translate_name(struct out *o, const struct trace_entry *e, const struct regdb *db)
{
	const uint8_t *bracket = span_find(e->text, "[");
	struct span name =
		span_clip(e->text, 0, bracket ? (size_t)(bracket - e->text.data) : e->text.len);
	const char *ours = regdb_trace_name(db, name);

	if (ours)
		out_str(o, ours);
	else
		out_printf(o, "%s%.*s", is_dart_node(e->label) ? "dart." : "", SPAN_ARG(name));
	out_str(o, is_dart_node(e->label) ? "[0]" : "");
	for (size_t i = name.len; i < e->text.len; i++) {
		if (e->text.data[i] == ',')
			out_str(o, "][");
		else if (!strchr("( )", e->text.data[i]))
			out_char(o, (char)e->text.data[i]);
	}
}

bool entry_locate(const struct trace_entry *e, const struct unit *u, const struct regdb *db,
		  struct site *site)
{
	struct out full = { 0 };
	struct ref ref;
	bool found;

	if (!e->text.len) {
		*site = unit_site(u, e->addr);
		return true;
	}
	translate_name(&full, e, db);
	found = !entry_names_other_device(e) &&
		name_resolve(u->soc->map, out_span(&full), NAME_REGISTER, &ref, LOC_NONE, NULL) ==
			0 &&
		ref.reg && ref.count == 1 && ref.width == 32;
	out_release(&full);
	*site = found ? unit_site_of(u, &ref, 0) : (struct site){ .bytes = 4 };
	return found;
}

static bool are_one_register(const struct ref *a, const struct ref *b)
{
	if (!a->reg || !b->reg)
		return a->reg == b->reg;
	return strcmp(a->reg->full_name, b->reg->full_name) == 0 && a->element == b->element &&
	       a->reg->addr == b->reg->addr;
}

/* Keeps only what holds on each of the trace's units. In a log of ours, nothing is another's. */
static void locate(struct traced_register *reg, struct trace *t, const struct regdb *db,
		   const struct trace_entry *e)
{
	bool disputed = false;

	reg->has_address = entry_locate(e, t->units, db, &reg->site);
	reg->foreign = !t->ours && (!e->text.len || entry_names_other_device(e));
	ARRAY_EACH(const struct unit, u, t->units, t->nunits) {
		struct site site = reg->site;

		if (u != t->units)
			entry_locate(e, u, db, &site);
		disputed |= !are_one_register(&site.ref, &reg->site.ref);
		reg->has_address &= site.addr == reg->site.addr;
		reg->foreign &= !site.in_aperture && !site.ref.reg;
		if (site.window != reg->site.window)
			reg->site.window = NULL;
	}
	if (disputed)
		reg->site = (struct site){ .addr = e->addr, .ref.width = 32, .bytes = e->bytes };
	t->ndisputed += disputed;
}

/* The engine's own DARTs are called as the database calls them. */
static int find_window(struct traced_register *reg, const struct unit *u,
		       const struct trace_entry *e, struct arena *a)
{
	struct span label = span_clip(e->label, 0, FULL_NAME_SIZE), index = label, node;

	if (!label.len) {
		reg->window = reg->site.window ? reg->site.window->item.name : NULL;
		reg->offset = reg->site.window ? e->addr - u->base - reg->site.window->base : 0;
		return 0;
	}
	span_cut(&index, '[', &node);
	reg->offset = e->offset;
	reg->window = index.len && is_dart_node(node) &&
				      name_is(u->node, span_from(node, strlen(DART_NODE)))
			      ? arena_printf(a, "dart[%.*s", SPAN_ARG(index))
			      : arena_string(a, label);
	return reg->window ? 0 : -1;
}

static struct traced_register *identify(struct trace *t, const struct regdb *db,
					const struct trace_entry *e, struct arena *a)
{
	struct traced_register *reg = ARENA_NEW(a, struct traced_register);
	char name[FULL_NAME_SIZE];

	if (!reg)
		return NULL;
	locate(reg, t, db, e);
	reg->name = arena_string(a, e->text.len && !reg->site.ref.reg
					    ? span_clip(e->text, 0, FULL_NAME_SIZE)
					    : span_of_string(site_name(&reg->site, name)));
	if (!reg->name || (!reg->site.ref.reg && find_window(reg, t->units, e, a) < 0))
		return NULL;
	reg->key = hash_bytes(0, span_of_string(reg->name));
	return reg;
}

static int identify_all(struct trace *t, const struct regdb *db, struct arena *a)
{
	struct table known = { 0 };

	ARRAY_EACH(struct trace_entry, e, t->entries, t->nentries) {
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

static int add_other(struct trace *t, struct table *devices, const struct trace_entry *e,
		     struct arena *a)
{
	const char *name = e->reg->window;
	void **known = table_entry(devices, hash_bytes(0, span_of_string(name ? name : "")), a);
	struct other_device *device;

	if (!known || ARENA_APPEND(a, t->others, t->nothers, *e) < 0)
		return -1;
	device = *known;
	if (!device) {
		*known = device = ARENA_NEW(a, struct other_device);
		if (!device || ARENA_APPEND(a, t->devices, t->ndevices, device) < 0)
			return -1;
		*device = (struct other_device){ .name = name, .first_line = e->line };
	}
	device->nreads += e->kind == ENTRY_READ;
	device->nwrites += e->kind == ENTRY_WRITE;
	return 0;
}

static int set_others_apart(struct trace *t, struct arena *a)
{
	struct table devices = { 0 };
	size_t kept = 0, hung = 0;

	ARRAY_EACH(const struct trace_entry, e, t->entries, t->nentries) {
		if (e->reg && e->reg->foreign) {
			if (add_other(t, &devices, e, a) < 0)
				return -1;
			continue;
		}
		t->nreads += e->kind == ENTRY_READ;
		t->nwrites += e->kind == ENTRY_WRITE;
		while (hung < t->nhung && t->hung[hung].line < e->line && e->hung)
			hung++;
		if (hung < t->nhung && e->hung)
			t->hung[hung].entry = &t->entries[kept];
		t->entries[kept++] = *e;
	}
	t->nentries = kept;
	return 0;
}

int trace_read(struct trace *t, const char *name, struct span text, struct regdb *db,
	       const struct trace_options *options, struct arena *a)
{
	const struct soc *soc = options->soc;

	*t = (struct trace){ .name = name };
	if (regdb_load_socs(db) < 0 ||
	    text_read(name, text, "a trace", MAX_TRACE_MIB, a, &text) < 0 ||
	    trace_parse(t, text, db, a) < 0)
		return -1;
	if (!t->nentries && !t->ours)
		return diag_error(
			a->diag, loc_file(name),
			"none of its %u lines is a register access, as m1n1's hypervisor, "
			"Linux's rwmmio events or --log write them",
			t->nlines);
	if (t->of_linux && trace_place_virtual(t, options, db, a) < 0)
		return -1;
	if ((!t->nunits && trace_find_units(t, db, soc, a) < 0) || identify_all(t, db, a) < 0)
		return -1;
	if (soc && soc != t->units->soc)
		diag_remark(a->diag, loc_file(name), "it says that it is of a %s, and is read so",
			    t->units->soc->name);
	if (t->ndisputed)
		diag_remark(a->diag, loc_file(name),
			    "its accesses fit more than one SoC, so %zu of its registers cannot be "
			    "named; give --soc",
			    t->ndisputed);
	return set_others_apart(t, a);
}

static bool entries_equal(const struct trace_entry *a, const struct trace_entry *b)
{
	return a->kind == b->kind && a->kind != ENTRY_NOTE && a->reg->key == b->reg->key &&
	       a->hung == b->hung && a->bytes == b->bytes && a->has_value == b->has_value &&
	       a->value == b->value;
}

/* What starts work is no polling, however often it is repeated. */
static bool starts_work(const struct trace_entry *e)
{
	return e->kind == ENTRY_WRITE && e->reg->site.hazards & HAZARD_KICK;
}

struct fold trace_fold(const struct trace *t, size_t index)
{
	const struct trace_entry *e = t->entries + index;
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
