#include "ane-shell/target.h"

#include "ane-shell/program.h"
#include "base/text.h"

const struct unit *shell_unit(struct shell *sh)
{
	if (sh->dev->unit.soc)
		return &sh->dev->unit;
	diag_report(sh->diag, SEVERITY_ERROR, LOC_NONE,
		    "this device gives no access to registers; mem and m1n1 do");
	return NULL;
}

const struct generation *shell_chip_generation(struct shell *sh)
{
	const struct soc *soc = sh->dev->unit.soc;
	struct generation *gen = soc ? NULL : sh->db->default_generation;

	if (soc && soc->chip)
		gen = soc->chip->generation;
	return gen && regdb_load(sh->db, gen) == 0 ? gen : NULL;
}

const struct generation *shell_generation(struct shell *sh)
{
	const struct generation *loaded =
		sh->loaded ? regdb_generation(sh->db, span_of_string(sh->loaded->p->gen->name),
					      LOC_NONE)
			   : NULL;

	return loaded ? loaded : shell_chip_generation(sh);
}

/* Says what else a name is, where that is the likely mistake. */
static int resolve(struct shell *sh, const struct unit *u, const struct command_word *word,
		   struct site *site)
{
	struct span name = span_of_string(word->text);
	const struct generation *gen;

	if (unit_resolve(u, name, site, word->at, NULL) == 0)
		return 0;
	if (strpbrk(word->text, "*?"))
		return diag_error(
			sh->diag, word->at,
			"only 'dump' and 'snapshot' take a glob, as they skip what is unsafe");
	if (name_count_matches(u->soc->map, name))
		return unit_resolve(u, name, site, word->at, sh->diag);
	if (regmap_find_block(u->soc->map, name))
		return diag_error(sh->diag, word->at,
				  "%s is a block, and a register is needed; 'dump %s' lists them",
				  word->text, word->text);
	gen = shell_generation(sh);
	if (gen && word->text[0] != '@' && name_count_matches(gen->map, name))
		return diag_error(
			sh->diag, word->at,
			"%s is part of a task, and not memory-mapped; see 'show', 'set' and "
			"'show live'",
			word->text);
	return unit_resolve(u, name, site, word->at, sh->diag);
}

static int add_target(struct shell *sh, const struct command_word *word, struct readings *list)
{
	struct site site;

	if (resolve(sh, list->unit, word, &site) < 0)
		return -1;
	if (site.bytes == 8 && site_is_whole(&site) && strchr(word->text, ':'))
		return diag_error(
			sh->diag, word->at,
			"this register has 64 bits, and half of it cannot be accessed alone");
	return readings_add(list, site);
}

int targets_list(struct shell *sh, struct words words, struct readings *list, struct arena *a)
{
	*list = (struct readings){ .unit = shell_unit(sh), .arena = a };
	if (!list->unit)
		return -1;
	ARRAY_EACH(struct command_word, word, words.at, words.n)
		if (word_evaluate_target(word, &sh->scope, a) < 0 || add_target(sh, word, list) < 0)
			return -1;
	return 0;
}

int target_value(const struct shell_call *call, const struct site *site, struct command_word word,
		 uint64_t *bits)
{
	if (word_evaluate(&word, call->scope, site->ref.field, call->arena) < 0)
		return -1;
	return site_parse_value(site, word.text, bits, word.at, call->arena->diag);
}

static int add_region(struct shell *sh, const struct command_word *word, bool all,
		      struct readings *list)
{
	const struct soc *soc = list->unit->soc;
	struct span name = span_of_string(word->text);
	const struct block *block = regmap_find_block(soc->map, name);
	struct nearest nearest = { name, NULL, 0 };

	if (block)
		return readings_add_block(list, block, all);
	if (strpbrk(word->text, "*?"))
		return readings_add_glob(list, word->text, word->at);
	for (size_t i = 0; i < soc->nwindows; i++) {
		if (item_is_named(&soc->windows[i]->item, name))
			return readings_add_window(list, soc->windows[i]);
		nearest_offer(&nearest, soc->windows[i]->item.name);
	}
	if (strpbrk(word->text, ".@[") || is_digit(*word->text) ||
	    name_count_matches(soc->map, name))
		return add_target(sh, word, list);
	for (size_t i = 0; i < soc->map->nblocks; i++)
		nearest_offer(&nearest, soc->map->blocks[i]->item.name);
	return diag_error(sh->diag, word->at, "%s has no block, window or register '%s'%s%s%s%s",
			  soc->name, word->text, NEAREST_HINT(&nearest),
			  nearest.name ? "" : "; 'info' lists them");
}

int regions_list(struct shell *sh, const struct shell_call *call, struct words regions,
		 struct readings *list)
{
	bool all = call_option(call, "all") != NULL;
	uint64_t nwords = 0;

	*list = (struct readings){ .unit = shell_unit(sh), .arena = call->arena };
	if (!list->unit || call_number(call, "words", 1, &nwords) < 0)
		return -1;
	if (nwords && (!regions.n || nwords > list->unit->soc->aperture / 4))
		return diag_error(sh->diag, call_option(call, "words")->at,
				  regions.n ? "that is more words than the engine has"
					    : "--words needs a place to start from");
	if (!regions.n && readings_add_block(list, NULL, all) < 0)
		return -1;
	ARRAY_EACH(struct command_word, word, regions.at, regions.n) {
		size_t first = list->n;

		if (word_evaluate_target(word, &sh->scope, call->arena) < 0 ||
		    add_region(sh, word, all, list) < 0)
			return -1;
		if (!nwords || list->n == first)
			continue;
		list->n = first;
		if (readings_add_range(list, list->at[first].site.addr, 4 * nwords) < 0)
			return -1;
	}
	readings_sort(list);
	return 0;
}

static void show_words_read(void *cli, size_t done, size_t total)
{
	cli_progress(cli, "words", done, total);
}

struct progress shell_reading_progress(struct shell *sh)
{
	return (struct progress){ show_words_read, sh->cli };
}

/* An address below the size of the aperture is no physical one. */
static bool is_of_task(const struct unit *u, const struct generation *gen, struct span name)
{
	struct span rest = name, block;
	struct site site;

	if (span_u8(name, 0) == '@')
		return unit_resolve(u, name, &site, LOC_NONE, NULL) == 0 &&
		       site.addr < u->soc->aperture;
	if (name_count_matches(u->soc->map, name))
		return false;
	span_cut(&rest, '.', &block);
	return name_count_matches(gen->map, name) || regmap_find_block(gen->map, block);
}

int subject_resolve(struct shell *sh, const struct shell_call *call, struct word_subject *s)
{
	const struct command_word *word = call->args.at, *chosen = call_option(call, "gen");
	const struct unit *u = &sh->dev->unit;
	const struct generation *gen =
		chosen ? regdb_generation(sh->db, span_of_string(chosen->text), chosen->at)
		       : shell_generation(sh);
	struct span name;

	*s = (struct word_subject){ 0 };
	if ((chosen && !gen) || word_evaluate_target(call->args.at, call->scope, call->arena) < 0)
		return -1;
	name = span_of_string(word->text);
	if (gen && (chosen || !u->soc || is_of_task(u, gen, name))) {
		s->gen = gen;
		return name_resolve(gen->map, name, NAME_ANY, &s->site.ref, word->at, sh->diag);
	}
	if (!shell_unit(sh) || resolve(sh, u, word, &s->site) < 0)
		return -1;
	if (gen && name_count_matches(gen->map, name))
		diag_remark(sh->diag, word->at,
			    "tasks have a %s too; give its full name, or --gen, to mean that one",
			    word->text);
	return 0;
}
