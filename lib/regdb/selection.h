/* The bits that a list of names and globs selects, as for --field. */
#ifndef ANE_REGDB_SELECTION_H
#define ANE_REGDB_SELECTION_H

#include "base/arena.h"
#include "regdb/name.h"

struct selection {
	const struct regmap *map;
	uint32_t *masks; /* for each cell */
	struct names globs;
	const char *unmatched; /* the first glob that selects nothing, if any */
};

/*
 * A glob such as `*Stride*`, `PE.*`, `Kw` or `@0x88*` may match any tail of a name, or a block.
 * Raw bits such as `PE.Cfg[4:2]` work too. Commas separate several globs in one string.
 */
struct selection *selection_new(const struct regmap *map, struct names globs, struct arena *a);

/* For an address that the database lacks. */
uint32_t selection_stray_mask(const struct selection *s, uint32_t addr);

static inline uint32_t selection_word_mask(const struct selection *s, const struct ref *word)
{
	return word->reg ? s->masks[ref_cell(word)] : selection_stray_mask(s, word->addr);
}

/* Reports `unmatched`, with the nearest names. */
int selection_report_unmatched(const struct selection *s, struct diag *d);

#endif
