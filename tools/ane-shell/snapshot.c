/* The commands snapshot and diff. */
#include <time.h>

#include "ane-shell/survey.h"
#include "base/text.h"

static const char *copy(struct snapshot *s, const char *text)
{
	return text ? arena_string(&s->arena, span_of_string(text)) : NULL;
}

static int fill(struct snapshot *s, const struct device *dev, struct readings list)
{
	char taken[sizeof("2000-01-01T00:00:00Z")];
	time_t now = time(NULL);
	struct tm utc;

	if (gmtime_r(&now, &utc) && strftime(taken, sizeof(taken), "%Y-%m-%dT%H:%M:%SZ", &utc))
		s->taken = copy(s, taken);
	s->soc = copy(s, dev->unit.soc->name);
	s->node = copy(s, dev->unit.node);
	s->device = copy(s, dev->description);
	s->base = dev->unit.base;
	s->power_manager = dev->unit.power_manager;
	s->simulated = dev->simulated;
	ARRAY_EACH(const struct reading, r, list.at, list.n)
		if (!r->skipped && snapshot_put(s, r->site.addr, r->site.bytes, r->value) < 0)
			return -1;
	snapshot_sort(s);
	return s->soc && s->node ? 0 : -1;
}

/* A slip of the finger must not cost a script or an overlay. */
static int check_destination(const struct word *path, struct diag *d)
{
	struct snapshot old = { 0 };
	struct file file;
	bool expendable;

	if (strcmp(path->text, "-") == 0)
		return diag_error(d, path->at,
				  "a snapshot goes to a file; 'dump' prints registers");
	if (!path_is_file(path->text) || file_open(&file, path->text, path->at, NULL) < 0)
		return 0;
	expendable = !file.bytes.len || snapshot_parse(&old, path->text, file.bytes) == 0;
	arena_release(&old.arena);
	file_close(&file);
	if (!expendable)
		return diag_error(d, path->at,
				  "%s holds something else than a snapshot; choose another name",
				  path->text);
	return 0;
}

static int save(const struct snapshot *s, const struct unit *u, const char *path, struct diag *d)
{
	struct new_file file;

	if (new_file_open(&file, path, d) < 0)
		return -1;
	snapshot_write(&file.out, s, u);
	return new_file_commit(&file, d);
}

static void report_taken(struct shell *sh, const char *path, struct readings list)
{
	if (sh->json) {
		json_string(sh->json, "file", path);
		json_uint(sh->json, "words", sh->snapshot.nwords);
		return;
	}
	out_count(sh->out, sh->snapshot.nwords, "word");
	out_str(sh->out, path ? " saved in " : " kept for 'diff'");
	out_text(sh->out, path ? path : "");
	out_char(sh->out, '\n');
	survey_count_skipped(sh->out, list);
}

/* Whoever opens the snapshot will want to know what was on. */
static int add_power_words(const struct unit *u, struct readings *list, struct arena *a)
{
	ARRAY_EACH(const struct power_word, word, u->soc->power, u->soc->npower)
		if (readings_add(list, unit_site_of(u, &word->ref, 0), a) < 0)
			return -1;
	return 0;
}

static int run_snapshot(struct shell *sh, struct call *call)
{
	const char *path = call->args.n ? call->args.at->text : NULL;
	struct snapshot s = { .arena.diag = sh->diag };
	struct words regions = { 0 };
	struct readings list = { 0 };

	if (call->args.n > 1)
		regions = (struct words){ call->args.at + 1, call->args.n - 1 };
	if ((path && check_destination(call->args.at, sh->diag) < 0) ||
	    survey_list(sh, call, regions, &list) < 0 ||
	    (regions.n && add_power_words(&sh->dev->unit, &list, call->arena) < 0) ||
	    survey_read(sh, &list) < 0 || survey_require_some(sh, list) < 0)
		return -1;
	s.name = path ? copy(&s, path) : "the last snapshot";
	if (!s.name || fill(&s, sh->dev, list) < 0 ||
	    (path && save(&s, &sh->dev->unit, path, sh->diag) < 0)) {
		arena_release(&s.arena);
		return -1;
	}
	arena_release(&sh->snapshot.arena);
	sh->snapshot = s;
	report_taken(sh, path, list);
	return 0;
}

const struct shell_command snapshot_command = {
	.name = "snapshot",
	.usage = "[FILE [BLOCK...]]",
	.summary = "Save what the registers hold",
	.help = "It reads what 'dump' would, and the power words. 'diff' compares with it, and "
		"'ane-shell --device snapshot:FILE' opens it on any machine. With no FILE it is only "
		"kept for the next 'diff'.",
	.parameters = { { "FILE", COMPLETE_FILE }, { "BLOCK", COMPLETE_REGION } },
	.repeats = true,
	.options = (const struct shell_option[]){ SURVEY_OPTIONS, { 0 } },
	.run = run_snapshot,
};

struct comparison {
	struct shell *sh;
	struct unit unit;
	const struct snapshot *old, *new;
	size_t compared, changed;
};

static int check_same_engine(const struct comparison *c, const struct unit *u, const char *name)
{
	if (u->soc == c->unit.soc && u->base == c->unit.base)
		return 0;
	return diag_error(c->sh->diag, LOC_NONE,
			  "%s is of %s %s at 0x%" PRIx64 ", but %s is %s %s at 0x%" PRIx64,
			  c->old->name, c->unit.soc->name, c->unit.node, c->unit.base, name,
			  u->soc->name, u->node, u->base);
}

/* Reads again what the old one holds. */
static int take_live(const struct comparison *c, struct snapshot *live, struct readings *list)
{
	const struct unit *u = shell_unit(c->sh);

	live->name = "the device";
	if (!u || check_same_engine(c, u, live->name) < 0)
		return -1;
	for (size_t i = 0; i < c->old->nwords; i++) {
		struct site site = unit_site(u, c->old->words[i]->addr);

		if (!site.skew && readings_add(list, site, &live->arena) < 0)
			return -1;
	}
	return survey_read(c->sh, list) < 0 ? -1 : fill(live, c->sh->dev, *list);
}

static int open_other(const struct comparison *c, struct snapshot *s, const struct word *path)
{
	struct unit u;

	if (snapshot_open(s, path->text, path->at) < 0 || snapshot_unit(s, c->sh->db, &u) < 0)
		return -1;
	return check_same_engine(c, &u, s->name);
}

static void compare_words(struct comparison *c)
{
	struct json *j = c->sh->json;

	for (size_t i = 0; i < c->old->nwords; i++) {
		struct site site = unit_site(&c->unit, c->old->words[i]->addr);
		uint64_t old, new;

		/* A file may hold half of what the database now takes for one register. */
		if (!snapshot_get(c->old, site.addr, site.bytes, &old) ||
		    !snapshot_get(c->new, site.addr, site.bytes, &new) || site.skew)
			site.bytes = 4;
		if (!snapshot_get(c->old, site.addr, site.bytes, &old) ||
		    !snapshot_get(c->new, site.addr, site.bytes, &new))
			continue;
		i += site.bytes / 4 - 1;
		c->compared += site.bytes / 4;
		if (old == new)
			continue;
		c->changed++;
		if (j) {
			json_object(j, NULL);
			change_json(j, &site, old, new);
			json_object_end(j);
		} else {
			change_write(c->sh->out, &site, old, new);
			out_char(c->sh->out, '\n');
		}
	}
}

static void write_surplus(struct out *o, const struct snapshot *s, size_t compared)
{
	if (s->nwords == compared)
		return;
	out_printf(o, ", and %zu more only in ", s->nwords - compared);
	out_text(o, s->name);
}

static void report_comparison(struct comparison *c, struct readings live)
{
	struct json *j = c->sh->json;
	struct out *o = c->sh->out;

	if (j)
		json_array(j, "changes");
	compare_words(c);
	if (j) {
		json_array_end(j);
		json_uint(j, "compared", c->compared);
		json_uint(j, "only_old", c->old->nwords - c->compared);
		json_uint(j, "only_new", c->new->nwords - c->compared);
		return;
	}
	out_count(o, c->changed, "change");
	out_str(o, " in ");
	out_count(o, c->compared, "word");
	write_surplus(o, c->old, c->compared);
	write_surplus(o, c->new, c->compared);
	out_char(o, '\n');
	survey_count_skipped(o, live);
}

static int run_diff(struct shell *sh, struct call *call)
{
	struct snapshot old = { .arena.diag = sh->diag }, new = old;
	struct comparison c = { .sh = sh, .old = call->args.n ? &old : &sh->snapshot, .new = &new };
	const struct word *paths = call->args.at;
	struct readings live = { 0 };
	int status = call->args.n ? snapshot_open(&old, paths->text, paths->at) : 0;

	if (status == 0 && !c.old->soc)
		status = diag_error(sh->diag, LOC_NONE,
				    "there is nothing to compare with; 'snapshot' comes first");
	if (status == 0)
		status = snapshot_unit(c.old, sh->db, &c.unit);
	if (status == 0)
		status = call->args.n == 2 ? open_other(&c, &new, &paths[1])
					   : take_live(&c, &new, &live);
	if (status == 0)
		report_comparison(&c, live);
	arena_release(&old.arena);
	arena_release(&new.arena);
	return status;
}

const struct shell_command diff_command = {
	.name = "diff",
	.usage = "[OLD [NEW]]",
	.summary = "Compare a snapshot with the device, or with another",
	.help = "OLD and NEW are files that 'snapshot' has saved. Without NEW, the words of OLD are "
		"read again; without OLD, the last snapshot is meant. A difference is no error.",
	.parameters = { { "OLD", COMPLETE_FILE }, { "NEW", COMPLETE_FILE } },
	.run = run_diff,
};
