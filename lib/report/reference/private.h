/*
 * Private to the register reference. The names of generations, SoCs, blocks, registers, fields and
 * values are identifiers, and are written as they are. All other text goes through markdown.h.
 */
#ifndef ANE_REPORT_REFERENCE_PRIVATE_H
#define ANE_REPORT_REFERENCE_PRIVATE_H

#include "regdb/firmware.h"
#include "regdb/site.h"
#include "report/reference/markdown.h"

struct reference_writer {
	const struct regdb *db;
	const struct firmware_db *firmware;
	struct arena *arena;
	struct out *out; /* the page in hand, in memory */
	bool *cited;	 /* by that page, for each source */
};

/* A generation or a SoC has a page of its own if so. */
static inline bool has_registers(const struct regmap *map)
{
	return map && map->nregs;
}

/* The pages, below their titles. */
void reference_index(struct reference_writer *r);
void reference_generation(struct reference_writer *r, const struct generation *gen);
void reference_mmio(struct reference_writer *r);
void reference_soc(struct reference_writer *r, const struct soc *soc);
void reference_firmware(struct reference_writer *r);
void reference_changes(struct reference_writer *r);
void reference_fields(struct reference_writer *r);
void reference_rules(struct reference_writer *r);
void reference_questions(struct reference_writer *r);
void reference_sources(struct reference_writer *r);

/* reference.c */
void cite_sources(struct reference_writer *r, struct names sources);
void cite_evidence(struct reference_writer *r, const struct evidence *e);
void end_row_with_evidence(struct reference_writer *r, const struct evidence *e);

/* A link to a block or a register, by its full name, on the page of `map`. */
void link_to(struct out *o, const char *text, const struct regmap *map, const char *name);

/* registers.c. `unit` is NULL for a generation. */
void reference_contents(struct reference_writer *r, const struct regmap *map,
			const struct unit *unit);
void reference_blocks(struct reference_writer *r, const struct regmap *map,
		      const struct unit *unit);
void write_bits(struct out *o, uint32_t mask); /* "31:28, 4" */
void write_values(struct out *o, const struct field *f);

/* soc.c: the power word that must be on, with its parents. */
void write_power(struct out *o, const struct soc *soc, uint32_t needs);

/* history.c: the generation to compare with, or NULL. */
const struct generation *predecessor(const struct regdb *db, const struct generation *gen);

#endif
