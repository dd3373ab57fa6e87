/* A decoded program, for people and as JSON. */
#ifndef ANE_REPORT_LISTING_H
#define ANE_REPORT_LISTING_H

#include "base/json.h"
#include "base/ranges.h"
#include "text/print.h"

struct listing_options {
	bool all;
	bool raw; /* each register's address, word and place in the task too */
	struct ranges tasks;
	const struct selection *selection; /* NULL for every field */
	const char *task_times; /* the file of a trace, to lay beside the cost; or NULL */

	/* If set, called now and then. */
	void (*progress)(void *context, size_t done, size_t total);
	void *context;
};

int listing_write(struct out *o, const struct program *p, const struct listing_options *options,
		  struct diag *d);

/* Adds its keys to an open document. */
int listing_write_json(struct json *j, const struct program *p,
		       const struct listing_options *options, struct diag *d);

/* Whether to show the task; also reports progress. */
bool listing_wants(const struct listing_options *options, const struct program *p, size_t index);

/* The comments that follow a task's registers. `s` is loaded with `t`. */
void listing_write_remarks(struct out *o, const struct state *s, const struct task *t,
			   const struct listing_options *options);

/* The register at `index`, as state_at() counts. */
static inline struct ref listing_word(const struct state *s, size_t index)
{
	const struct regmap *map = s->gen->map;

	return index < map->ncells ? ref_of_cell(map, (unsigned)index)
				   : ref_of_address(map, s->strays[index - map->ncells].addr);
}

void listing_write_procedure_title(struct out *o, const struct procedure *proc);

/* The part before the tasks: the title, and then the container with its segments and buffers. */
void overview_write_title(struct out *o, const struct program *p);
void overview_write(struct out *o, const struct program *p, bool all);
void overview_write_buffers(struct out *o, const struct procedure *proc);

#endif
