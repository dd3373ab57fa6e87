/* Which pages there are, what surrounds each, and how they cite and link. */
#include "report/reference/reference.h"

#include <strings.h>

#include "base/file.h"
#include "report/reference/private.h"

#define WRITTEN_BY "<!-- Written by `anereg doc`"
#define NAVIGATION                                                                                  \
	"[Index](README.md) · [Fields](fields.md) · [Changes](changes.md) · [MMIO](mmio.md) · " \
	"[Firmware](firmware.md) · [Rules](rules.md) · [Open questions](questions.md) · "        \
	"[Sources](sources.md)"

struct page_writer {
	struct reference_writer r;
	struct out page;
	const char *folder;
	struct names *paths;
	struct span *texts; /* one for each path */
	size_t ntexts;
};

/* A link's label cannot be escaped, so an odd key goes without one. */
static bool is_label(const char *key)
{
	return *key && !key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

void cite_sources(struct reference_writer *r, struct names sources)
{
	for (size_t i = 0; i < sources.n; i++) {
		const struct source *s = regdb_find_source(r->db, sources.at[i]);

		out_str(r->out, i ? ", " : "");
		if (s && is_label(s->key)) {
			r->cited[s - r->db->sources] = true;
			out_printf(r->out, "[%s]", s->key);
		} else {
			markdown_text(r->out, sources.at[i]);
		}
	}
}

void cite_evidence(struct reference_writer *r, const struct evidence *e)
{
	const char *emphasis = e->confidence == CONFIDENCE_DISPUTED ? "**"
			       : evidence_is_guess(e)		    ? "*"
								    : "";

	if (!e->confidence)
		return;
	out_printf(r->out, "%s%s%s%s", emphasis, confidence_name(e->confidence), emphasis,
		   e->sources.n ? ": " : "");
	cite_sources(r, e->sources);
}

void end_row_with_evidence(struct reference_writer *r, const struct evidence *e)
{
	cite_evidence(r, e);
	markdown_row_end(r->out);
}

void link_to(struct out *o, const char *text, const struct regmap *map, const char *name)
{
	out_char(o, '[');
	markdown_text(o, text);
	out_printf(o, "](%s%s#", map ? map->name : "", map ? ".md" : "");
	markdown_fragment(o, name);
	out_char(o, ')');
}

static struct reference_writer *begin_page(struct page_writer *w, const char *title,
					   const char *subject)
{
	out_printf(&w->page,
		   WRITTEN_BY " from regdb/. Edit that, and not this. -->\n"
			      "# %s%s\n\n" NAVIGATION "\n",
		   subject, title);
	return &w->r;
}

static void define_citations(struct reference_writer *r)
{
	const char *gap = "\n";

	for (size_t i = 0; i < r->db->nsources; i++) {
		const char *key = r->db->sources[i].key;

		if (r->cited[i]) {
			out_printf(r->out, "%s[%s]: sources.md#%s\n", gap, key, key);
			gap = "";
		}
		r->cited[i] = false;
	}
}

static int end_page(struct page_writer *w, const char *name)
{
	struct arena *a = w->r.arena;
	const char *path = arena_printf(a, "%s/%s.md", w->folder, name), **entry;
	struct span *text;

	define_citations(&w->r);
	if (!path || w->page.error || a->diag->no_memory)
		return diag_no_memory(a->diag);
	for (size_t i = 0; i < w->paths->n; i++)
		if (strcasecmp(w->paths->at[i], path) == 0)
			return diag_error(a->diag, loc_file(path),
					  "two pages would have this name; rename %s", name);
	if (path_exists(path) && !file_starts_with(path, WRITTEN_BY))
		return diag_error(
			a->diag, loc_file(path),
			"anereg did not write this file, so no page is written; name another folder");
	if (file_use_write(path, WRITE_REPLACES, NULL, NULL, a->diag) < 0 ||
	    !(entry = ARENA_PUSH(a, w->paths->at, w->paths->n)) ||
	    !(text = ARENA_PUSH(a, w->texts, w->ntexts)))
		return -1;
	*entry = path;
	*text = arena_take(a, &w->page);
	return text->data ? 0 : -1;
}

static int make_pages(struct page_writer *w)
{
	static const struct reference_page {
		const char *name, *title;
		void (*write)(struct reference_writer *r);
	} pages[] = {
		{ "README", "The registers of Apple's Neural Engine", reference_index },
		{ "fields", "Each field in each generation", reference_fields },
		{ "changes", "What changed between generations", reference_changes },
		{ "mmio", "Memory-mapped registers", reference_mmio },
		{ "firmware", "The firmware", reference_firmware },
		{ "rules", "The rules of the checks", reference_rules },
		{ "questions", "Open questions", reference_questions },
		{ "sources", "Sources", reference_sources },
	};
	const struct regdb *db = w->r.db;

	ARRAY_EACH(const struct reference_page, page, pages, ARRAY_LEN(pages)) {
		page->write(begin_page(w, page->title, ""));
		if (end_page(w, page->name) < 0)
			return -1;
	}
	ARRAY_EACH(struct generation *const, gen, db->generations, db->ngenerations) {
		if (!has_registers((*gen)->map))
			continue;
		reference_generation(begin_page(w, " task registers", (*gen)->name), *gen);
		if (end_page(w, (*gen)->name) < 0)
			return -1;
	}
	ARRAY_EACH(struct soc *const, soc, db->socs, db->nsocs) {
		if (!has_registers((*soc)->map))
			continue;
		reference_soc(begin_page(w, " memory-mapped registers", (*soc)->name), *soc);
		if (end_page(w, (*soc)->name) < 0)
			return -1;
	}
	return 0;
}

/* Only once all are made, so that a refusal leaves the folder as it was. */
static int write_pages(const struct page_writer *w)
{
	struct diag *d = w->r.arena->diag;

	for (size_t i = 0; i < w->ntexts; i++) {
		struct new_file file;

		if (new_file_open(&file, w->paths->at[i], d) < 0)
			return -1;
		out_block(&file.out, w->texts[i]);
		if (new_file_commit(&file, d) < 0)
			return -1;
	}
	return 0;
}

int reference_write(struct regdb *db, const char *folder, struct names *written, struct arena *a)
{
	struct page_writer w = {
		.r = { db, regdb_firmware(db), a, &w.page,
		       arena_alloc(a, db->nsources + 1, sizeof(bool)) },
		.folder = folder,
		.paths = written,
	};
	int status;

	if (!w.r.firmware || !w.r.cited || folder_make(folder, a) < 0)
		return -1;
	status = make_pages(&w) < 0 ? -1 : write_pages(&w);
	out_release(&w.page);
	return status;
}
