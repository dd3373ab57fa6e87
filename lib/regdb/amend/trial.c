/* Loads the amended files from a scratch folder, and holds them against what the overlays gave. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "regdb/amend/private.h"
#include "regdb/firmware.h"
#include "regdb/other_names.h"
#include "regdb/soc.h"

/* These write one line for each register and field, with all that the two must have in common. */
static void describe_item(struct out *o, const struct item *item)
{
	for (size_t i = 0; i < item->aliases.n; i++)
		out_printf(o, ", also %s", item->aliases.at[i]);
	out_str(o, ", doc '");
	out_text(o, item->doc ? item->doc : "");
	out_str(o, "'\n");
}

static void describe_field(struct out *o, const struct field *f)
{
	const struct names *sources = &f->item.evidence.sources;

	out_printf(o, "%s.%s: mask 0x%" PRIx32 ", %s << %u, %s ", f->reg->full_name, f->item.name,
		   f->mask, field_type_name(f->type), f->shift,
		   confidence_name(f->item.evidence.confidence));
	/* An overlay's guess may have no source, and so its descendants none to carry over. */
	if (f->item.evidence.confidence != CONFIDENCE_GUESS) {
		out_joined(o, sources->at, sources->n, " ");
		out_str(o, sources->n ? "" : UNNAMED_SOURCE);
	}
	ARRAY_EACH(const struct enum_name, e, f->names.at, f->names.n)
		if (!e->alias)
			out_printf(o, ", %" PRIu32 "=%s", e->value, e->name);
	describe_item(o, &f->item);
}

static void describe_map(struct out *o, const struct regmap *map, bool linked)
{
	for (size_t i = 0; map && i < map->nregs; i++) {
		const struct reg *r = map->regs[i];

		out_printf(o, "%s %s: 0x%" PRIx32 ", %" PRIu32 " by %" PRIu32 "%s", map->name,
			   r->full_name, r->addr, r->count, r->stride,
			   linked && r->spare ? ", spare" : "");
		if (r->reset.known)
			out_printf(o, ", reset 0x%" PRIx32 " %s", r->reset.value,
				   confidence_name(r->reset.evidence.confidence));
		if (r->mmio)
			out_printf(o, ", access %d, hazards 0x%x", r->mmio->access,
				   r->mmio->hazards);
		describe_item(o, &r->item);
		for (size_t k = 0; k < r->nfields + r->nshadowed; k++) {
			out_printf(o, "%s ", map->name);
			describe_field(o, r->fields[k]);
		}
	}
}

static struct span describe(const struct regdb *db, struct arena *a)
{
	struct out text = { 0 };

	ARRAY_EACH(struct generation *const, gen, db->generations, db->ngenerations)
		describe_map(&text, (*gen)->map, (*gen)->framing == FRAMING_LINKED);
	ARRAY_EACH(struct soc *const, soc, db->socs, db->nsocs)
		describe_map(&text, (*soc)->map, false);
	return arena_take(a, &text);
}

static int compare(const struct regdb *overlaid, const struct regdb *amended, struct arena *a)
{
	struct span wanted = describe(overlaid, a), got = describe(amended, a);

	while (wanted.len || got.len) {
		struct span x = { 0 }, y = { 0 };

		text_next_line(&wanted, &x);
		text_next_line(&got, &y);
		if (!span_equal(x, y))
			return diag_error(a->diag, LOC_NONE,
					  "the overlay gives %.*s; the files would give %.*s",
					  SPAN_ARG(x), SPAN_ARG(y));
	}
	return a->diag->no_memory ? -1 : 0;
}

static int load_and_compare(const char *folder, const struct regdb *overlaid, struct arena *a)
{
	struct regdb *db = regdb_open(folder, NULL, 0, a->diag);
	int status = -1;

	if (db && regdb_load_all(db) == 0 && regdb_firmware(db) &&
	    other_names_read(&(struct other_names){ 0 }, db, a) == 0)
		status = compare(overlaid, db, a);
	regdb_close(db);
	return status;
}

/* The paths of the files and of their folders go into `made`, each folder before its files. */
static int write_files(const struct amendment *m, const char *folder, struct names *made,
		       struct arena *a)
{
	ARRAY_EACH(struct database_file *const, f, m->files, m->nfiles) {
		const char *path = arena_printf(a, "%s/%s", folder, (*f)->name), *parent;

		if (!path ||
		    !(parent = arena_printf(a, "%.*s", (int)(path_last_part(path) - path), path)) ||
		    ARENA_APPEND(a, made->at, made->n, parent) < 0 ||
		    ARENA_APPEND(a, made->at, made->n, path) < 0 || folder_make(parent, a) < 0 ||
		    database_file_write(*f, path, a) < 0)
			return -1;
	}
	return 0;
}

int files_try(const struct amendment *m, const struct regdb *overlaid, struct diag *d)
{
	const char *tmp = getenv("TMPDIR");
	struct arena a = { .diag = d };
	char *folder = arena_printf(&a, "%s/anekit-XXXXXX", tmp && *tmp ? tmp : "/tmp");
	struct names made = { 0 };
	int status = -1;

	if (folder && !mkdtemp(folder)) {
		diag_error(d, LOC_NONE, "cannot make %s: %s", folder, strerror(errno));
	} else if (folder) {
		if (write_files(m, folder, &made, &a) == 0)
			status = load_and_compare(folder, overlaid, &a);
		while (made.n)
			(void)remove(made.at[--made.n]);
		(void)rmdir(folder);
	}
	arena_release(&a);
	return status;
}
