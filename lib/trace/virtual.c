/*
 * Linux traces the kernel's virtual addresses. /proc/vmallocinfo of the same boot has the physical
 * ones. Without it only the place in a page is known, but the page that gets the doorbell is the
 * task manager's, and the driver maps the engine in one piece.
 */
#include "trace/private.h"

#include <stdlib.h>

enum {
	MAX_MAP_MIB = 64,
	KERNEL_PAGE = 0x4000,
	SURE_OF_DOORBELL = 2,
};

/* As in "0xffff800084100000-0xffff800084128000 163840 devm_ioremap+0x5c/0xb8 phys=0x26bc04000". */
int mapping_read_line(struct trace *t, struct span line, struct loc at, struct arena *a)
{
	struct kernel_mapping m = { 0 };
	struct span s = span_trim(line), range;
	uint64_t size;

	if (!span_starts_with(s, "0x") || !span_cut(&s, ' ', &range) || !span_find(range, "-0x") ||
	    !take_number(&s, &size))
		return 0;
	if (!take_through(&s, " phys=") || !take_number(&s, &m.physical))
		return 1;
	if (!take_number(&range, &m.start) || !take(&range, "-") || !take_number(&range, &m.end) ||
	    m.end - m.start != size)
		return diag_error(a->diag, at,
				  "the kernel has hidden these addresses; as root, run 'sysctl "
				  "kernel.kptr_restrict=1', and copy /proc/vmallocinfo again");
	return ARENA_APPEND(a, t->mappings, t->nmappings, m) < 0 ? -1 : 1;
}

static int read_map(struct trace *t, const struct file *map, struct arena *a)
{
	struct span text, line;

	if (text_read(map->name, map->bytes, "a copy of /proc/vmallocinfo", MAX_MAP_MIB, a, &text) <
	    0)
		return -1;
	for (unsigned number = 1; text_next_line(&text, &line); number++)
		if (mapping_read_line(t, line, loc_line(map->name, number, 1), a) < 0)
			return -1;
	if (t->nmappings)
		return 0;
	return diag_error(
		a->diag, loc_file(map->name),
		"no line has a physical address (phys=), as those of /proc/vmallocinfo do");
}

static int compare_mappings(const void *a, const void *b)
{
	const struct kernel_mapping *x = a, *y = b;

	return COMPARE(x->start, y->start);
}

static int compare_address(const void *key, const void *element)
{
	const struct kernel_mapping *m = element;
	uint64_t addr = *(const uint64_t *)key;

	return addr < m->start ? -1 : addr >= m->end;
}

/* An address that stays virtual is in no engine, and so counts as another device's. */
static int place_by_map(struct trace *t, struct diag *d)
{
	size_t nplaced = 0, nunplaced = 0;

	qsort(t->mappings, t->nmappings, sizeof(*t->mappings), compare_mappings);
	ARRAY_EACH(struct trace_entry, e, t->entries, t->nentries) {
		const struct kernel_mapping *m =
			bsearch(&e->addr, t->mappings, t->nmappings, sizeof(*m), compare_address);

		if (m)
			e->addr = m->physical + (e->addr - m->start);
		nplaced += m != NULL;
		nunplaced += !m && e->kind != ENTRY_NOTE;
	}
	if (!nplaced)
		return diag_error(
			d, loc_file(t->name),
			"none of its addresses is in this /proc/vmallocinfo, which must be "
			"of the same boot, and from while the driver was loaded");
	if (nunplaced)
		diag_remark(
			d, loc_file(t->name),
			"/proc/vmallocinfo lacks the addresses of %zu accesses, which are taken "
			"for other devices'",
			nunplaced);
	return 0;
}

/* The physical addresses that a driver writes to submit, and the queue that drivers use. */
struct doorbell {
	struct ref queue;
	uint64_t usual_queue, addr, before[2];
};

static bool find_register(const struct unit *u, const char *name, struct ref *ref, uint64_t *addr)
{
	if (name_resolve(u->soc->map, span_of_string(name), NAME_ANY, ref, LOC_NONE, NULL) < 0 ||
	    !ref->reg || reg_is_window(ref->reg))
		return false;
	*addr = unit_address(u, ref->reg, 0);
	return true;
}

static bool describe_doorbell(struct doorbell *bell, const struct unit *u)
{
	const struct soc_constant *queue = soc_find_constant(u->soc, "queue");
	struct ref ref;

	bell->usual_queue = queue ? queue->value : 0;
	return u->driver == DRIVER_HOST && queue &&
	       find_register(u, "tm.PUSH.QUEUE", &bell->queue, &bell->addr) &&
	       find_register(u, "tm.ADDR", &ref, &bell->before[0]) &&
	       find_register(u, "tm.INFO", &ref, &bell->before[1]);
}

/* Other devices write to that place in a page too, so the value and the writes before it count. */
static unsigned rate_doorbell(const struct doorbell *bell, const struct trace_entry *e,
			      const struct table *written)
{
	uint64_t mask = ref_mask(&bell->queue);
	unsigned rating = 0;

	if ((e->addr ^ bell->addr) % KERNEL_PAGE || e->bytes != 4 ||
	    e->value & ~bell->queue.reg->named)
		return 0;
	if ((e->value & mask) >> bell->queue.lsb == bell->usual_queue && e->value & ~mask)
		rating += SURE_OF_DOORBELL;
	for (size_t i = 0; rating && i < ARRAY_LEN(bell->before); i++)
		rating += table_get(written, hash_mix(1, e->addr - bell->addr + bell->before[i])) !=
			  NULL;
	return rating;
}

/* `found` stays NULL unless one page is likelier than all others. */
static int find_doorbell(const struct trace *t, const struct doorbell *bell,
			 const struct trace_entry **found, struct arena *a)
{
	struct table written = { 0 };
	unsigned best = 0;
	uint64_t best_addr = 0;

	ARRAY_EACH(struct trace_entry, e, t->entries, t->nentries) {
		unsigned rating;
		void **entry;

		if (e->kind != ENTRY_WRITE)
			continue;
		rating = rate_doorbell(bell, e, &written);
		if (rating > best) {
			best = rating;
			best_addr = e->addr;
			*found = e;
		} else if (rating == best && e->addr != best_addr) {
			*found = NULL;
		}
		if (!(entry = table_entry(&written, hash_mix(1, e->addr), a)))
			return -1;
		*entry = e;
	}
	return 0;
}

static int report_unplaced(const struct trace *t, struct diag *d)
{
	ARRAY_EACH(const struct hung_access, h, t->hung, t->nhung)
		diag_remark(d, loc_line(t->name, h->line, 1),
			    "this %s of 0x%" PRIx64 " did not return%s%s",
			    h->kind == ENTRY_WRITE ? "write" : "read", h->virtual_addr,
			    *h->function ? ", in " : "", h->function);
	return diag_error(d, loc_file(t->name),
			  "its addresses are the kernel's virtual ones, and no doorbell of a task "
			  "manager tells where the engine is; give --vmallocinfo a copy of "
			  "/proc/vmallocinfo from the same boot");
}

static int place_by_doorbell(struct trace *t, const struct soc *given, struct regdb *db,
			     struct arena *a)
{
	const struct soc *soc = given ? given : regdb_soc(db, span_of_string(USUAL_SOC), LOC_NONE);
	const struct trace_entry *rung = NULL;
	struct doorbell bell;
	uint64_t distance;

	if (!soc || (soc->nunits && describe_doorbell(&bell, soc->units) &&
		     find_doorbell(t, &bell, &rung, a) < 0))
		return -1;
	if (!rung)
		return report_unplaced(t, a->diag);
	diag_remark(
		a->diag, loc_line(t->name, rung->line, 1),
		"this write is taken for the doorbell, which places the engine; the DARTs and the "
		"power words need --vmallocinfo, and without it a comparison finds them missing");
	distance = rung->addr - bell.addr;

	/* Where the driver's mapping ends is not known, and another may follow it. */
	ARRAY_EACH(struct trace_entry, e, t->entries, t->nentries) {
		struct site site = unit_site(soc->units, e->addr - distance);

		if (site.in_aperture && site.addr >= soc->units->base + soc->engine_offset &&
		    (site.addr / KERNEL_PAGE <= bell.addr / KERNEL_PAGE || site_is_known(&site)))
			e->addr = site.addr;
	}
	t->unit_assumed = !given;
	t->nunits = 1;
	return (t->units = arena_copy(a, soc->units, sizeof(*t->units))) ? 0 : -1;
}

int trace_place_virtual(struct trace *t, const struct trace_options *options, struct regdb *db,
			struct arena *a)
{
	if (!t->nmappings && options->vmallocinfo && read_map(t, options->vmallocinfo, a) < 0)
		return -1;
	return t->nmappings ? place_by_map(t, a->diag) : place_by_doorbell(t, options->soc, db, a);
}
