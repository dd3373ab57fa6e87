/* anefw mmio --overlay: the addresses that the database lacks, as registers to be named. */
#include <stdlib.h>

#include "anefw/anefw.h"
#include "base/text.h"

enum {
	WORD = 4,
	MAX_USES = 6, /* that a register's doc lists */
};

/* The accesses to one word. */
struct group {
	const struct mmio_access *at;
	size_t n;
	bool next_is_free;
};

static uint64_t word_of(const struct mmio_access *access)
{
	return access->addr - access->addr % WORD;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct mmio_access *a = left, *b = right;

	return word_of(a) != word_of(b) ? COMPARE(a->addr, b->addr) : COMPARE(a->at, b->at);
}

static bool is_free(const struct unit *u, uint64_t addr)
{
	struct site s = unit_site(u, addr);

	return unit_reaches(u, addr) && (!s.ref.reg || reg_is_window(s.ref.reg));
}

/* Names come from the image, and must not break out of the YAML's quotes. */
static void write_doc(struct out *o, const struct group *g)
{
	struct out text = { 0 };

	for (size_t k = 0; k < MIN(g->n, MAX_USES); k++) {
		const struct function *f = g->at[k].caller ? g->at[k].caller : g->at[k].function;

		out_str(&text, k ? "; " : "");
		write_function(&text, f, f->addr);
		out_str(&text, ": ");
		write_access(&text, &g->at[k]);
	}
	if (g->n > MAX_USES)
		out_printf(&text, "; and %zu more", g->n - MAX_USES);
	out_str(o, "        doc: '");
	for (const char *c = out_string(&text); *c; c++) {
		out_bytes(o, *c >= ' ' && *c <= '~' ? c : "?", 1);
		out_str(o, *c == '\'' ? "'" : "");
	}
	out_str(o, "'\n");
	out_release(&text);
}

static void write_register(struct out *o, const struct group *g, uint64_t origin)
{
	uint64_t offset = word_of(g->at) - origin;
	bool wide = g->next_is_free && offset % sizeof(uint64_t) == 0, read = false,
	     written = false;
	int32_t stride = 0;

	ARRAY_EACH(const struct mmio_access, access, g->at, g->n) {
		wide &= access->width == 64;
		read |= access->kind != MMIO_WRITE;
		written |= access->kind != MMIO_READ;
		stride = MAX(stride, abs(access->strides[0]));
	}
	out_printf(o, "      R_%" PRIX64 ":\n        offset: 0x%" PRIx64 "\n", offset, offset);
	if (stride >= WORD)
		out_printf(o, "        # count: unknown\n        # stride: 0x%x\n",
			   (unsigned)stride);
	if (wide)
		out_str(o, "        width: 64\n");
	out_printf(o, "        access: %s%s\n", read ? "r" : "", written ? "w" : "");
	out_str(o, "        hazard: hang\n        confidence: unknown\n");
	write_doc(o, g);
}

static void write_block(struct out *o, const struct unit *u, const struct mmio_access *all,
			size_t n, bool in_aperture)
{
	size_t written = 0;

	for (size_t k = 0, end; k < n; k = end) {
		uint64_t word = word_of(&all[k]);
		struct group g = { &all[k], 0, is_free(u, word + WORD) };

		for (end = k; end < n && word_of(&all[end]) == word; end++)
			g.n++;
		g.next_is_free &= end == n || word_of(&all[end]) != word + WORD;
		if ((word - u->base < u->soc->aperture) != in_aperture)
			continue;
		if (!written++)
			out_printf(o, "  %s\n    base: 0\n    registers:\n",
				   in_aperture ? "unknown:"
					       : "unknown_pmgr:\n    in_power_manager: true");
		write_register(o, &g, in_aperture ? u->base : u->power_manager);
	}
}

int write_overlay(struct cli *cli, struct out *o, const struct mmio_report *report)
{
	struct mmio_access *lacking = arena_alloc(&cli->arena, report->naccesses, sizeof(*lacking));
	size_t n = 0;

	if (!lacking)
		return -1;
	ARRAY_EACH(const struct mmio_access, access, report->accesses, report->naccesses)
		if (!mmio_is_anywhere(access) && is_free(report->unit, word_of(access)))
			lacking[n++] = *access;
	if (!n) {
		out_str(o,
			"# The database lacks no address that the firmware was seen to use.\nformat: 1\n");
		return 0;
	}
	qsort(lacking, n, sizeof(*lacking), compare_addresses);
	out_str(o,
		"# Addresses that the firmware uses and the database lacks. Name them, and load this\n"
		"# file with --regdb. 'hazard: hang' is a precaution: the host may never have tried them.\n");
	out_printf(o, "format: 1\nsoc: %s\n\nblocks:\n", report->unit->soc->name);
	write_block(o, report->unit, lacking, n, true);
	write_block(o, report->unit, lacking, n, false);
	return 0;
}
