/* Private to the writer of patches: the two programs, and where the text goes. */
#ifndef ANE_DIFF_PATCHER_H
#define ANE_DIFF_PATCHER_H

#include "diff/patch.h"
#include "text/dump.h"

struct patch_side {
	const struct program *p;
	struct recipe *r;
	struct state *state;
};

struct patcher {
	struct out *out;
	struct patch_side old, new;
	struct dumper dumper;
	const struct filter *filter;
	size_t *old_of_new;
	struct out body; /* of the task in hand, which is left out if this stays empty */
	size_t task;	 /* its old number */

	struct patch_parts *parts; /* if set, `out` is moved there bit by bit */
	struct arena *arena;
};

static inline bool both_are(const struct patcher *c, enum container container)
{
	return c->old.r->container == container && c->new.r->container == container;
}

static inline bool either_is(const struct patcher *c, enum container container)
{
	return c->old.r->container == container || c->new.r->container == container;
}

static inline uint32_t selected_bits(const struct patcher *c, const struct ref *word)
{
	return filter_bits(c->filter, NEW, word);
}

void patcher_end_task(struct patcher *c);

/* What has been written since the last part is one, if parts are wanted. */
PRINTF_LIKE(2, 3) void patcher_end_part(struct patcher *c, const char *fmt, ...);

/* patch_tasks.c */
void patcher_write_tasks(struct patcher *c, const struct alignment *alignment);

/* patch_buffers.c */
void patcher_write_procedures(struct patcher *c);
void patcher_write_weights(struct patcher *c, int section);

#endif
