/*
 * Reports on the register database itself. Each is written for people, or with `as_json` as JSON.
 */
#ifndef ANE_REPORT_DATABASE_H
#define ANE_REPORT_DATABASE_H

#include "base/columns.h"
#include "base/json.h"
#include "regdb/soc.h"

/* The generations, chips, SoCs and sources. The SoCs must have been read. */
void catalogue_write(struct out *o, const struct regdb *db, bool as_json);

/* For a table of sources, in four columns. */
void sources_add_row(struct columns *c, const struct source *s);

struct confidence_counts {
	size_t nfields;
	size_t by_confidence[CONFIDENCE_UNKNOWN + 1];
};

struct confidence_counts confidence_count(const struct regmap *map);

/* How much each loaded generation and SoC names, and how surely. */
void confidence_write(struct out *o, const struct regdb *db, bool as_json);

struct lookup {
	const struct generation *gen; /* one of these, or neither for wherever it is found */
	const struct soc *soc;
	const char *name;  /* or a glob, or an address */
	const char *value; /* to decode; may be NULL */
	bool json;
	const uint64_t *offset; /* in an ordinary task, in place of `name`; or NULL */
};

/* All generations and SoCs must be loaded. Writes nothing unless it succeeds. */
int lookup_write(struct out *o, const struct regdb *db, const struct lookup *query, struct diag *d);

/* Returns the number of changes. */
size_t changes_write(struct out *o, const struct generation *old, const struct generation *new,
		     bool as_json);

/* A C header in the style of the Linux kernel. */
void c_header_write(struct out *o, const struct regdb *db, const struct generation *gen);

#endif
