/* Reading the database again, while the device stays as it is. */
#include "ane-shell/reload.h"

#include "ane-shell/program.h"
#include "regdb/overlay.h"

static bool borrows(const struct runnable *v, const struct regdb *db)
{
	return v && v->db == db;
}

static bool is_borrowed(const struct shell *sh, const struct regdb *db)
{
	ARRAY_EACH(const struct earlier_program, e, sh->earlier, sh->nearlier)
		if (borrows(e->loaded, db))
			return true;
	return borrows(sh->loaded, db) || borrows(sh->submitted, db) || borrows(sh->finished, db);
}

/* The one in use stays, since the command in hand may point into it. */
static void close_unused(struct shell *sh)
{
	size_t n = 0;

	for (size_t i = 0; i < sh->nreloaded; i++) {
		struct regdb *db = sh->reloaded[i];

		if (db == sh->db || is_borrowed(sh, db))
			sh->reloaded[n++] = db;
		else
			regdb_close(db);
	}
	sh->nreloaded = n;
}

int shell_adopt(struct shell *sh, struct regdb *db, struct names overlays)
{
	struct regdb **kept;

	close_unused(sh);
	kept = ARENA_PUSH(&sh->cli->arena, sh->reloaded, sh->nreloaded);
	if (!kept) {
		regdb_close(db);
		return -1;
	}
	*kept = db;
	if (device_set_database(sh->dev, db) < 0)
		return -1;
	sh->db = db;
	sh->overlays = overlays;
	return 0;
}

/* All of it, so that a mistake shows now, while there is still a database to fall back on. */
int shell_reload(struct shell *sh, struct names overlays)
{
	struct regdb *db = regdb_open(sh->db->folder, overlays.at, overlays.n, sh->diag);

	if (!db || regdb_load_all(db) < 0)
		regdb_close(db);
	else if (shell_adopt(sh, db, overlays) == 0)
		return 0;
	diag_remark(sh->diag, LOC_NONE, "the database stays as it was");
	return -1;
}

static int run_reload(struct shell *sh, struct shell_call *call)
{
	struct names overlays = sh->overlays;

	ARRAY_EACH(const struct command_word, path, call->args.at, call->args.n) {
		if (strcmp(path->text, "-") == 0)
			return diag_error(sh->diag, path->at, "an overlay is a file or a folder");
		if (!overlays_add(&overlays, path->text, &sh->cli->arena))
			return -1;
	}
	if (shell_reload(sh, overlays) < 0)
		return -1;
	if (sh->json) {
		json_strings(sh->json, "overlays", overlays.at, overlays.n);
		return 0;
	}
	out_str(sh->out, overlays.n ? "read the database again, with " : "read the database again");
	out_joined(sh->out, overlays.at, overlays.n, ", ");
	out_char(sh->out, '\n');
	return 0;
}

const struct shell_command reload_command = {
	.name = "reload",
	.usage = "[OVERLAY...]",
	.summary = "Read the database and its overlays again",
	.help = "Each OVERLAY is added to those in use. The device and the loaded program are not "
		"touched, and if a file has a mistake, the old database stays.",
	.parameters = { { "OVERLAY", COMPLETE_FILE } },
	.repeats = true,
	.run = run_reload,
};
