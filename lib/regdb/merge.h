/*
 * Private to regdb/: a generation or a SoC while its files are being merged, oldest first. Names
 * that refer to other things stay nodes until the end, when every file has had its say.
 */
#ifndef ANE_REGDB_MERGE_H
#define ANE_REGDB_MERGE_H

#include "regdb/claims.h"
#include "regdb/schema.h"
#include "regdb/soc.h"

enum {
	MAX_FAMILY = 256,	     /* generations, and SoCs */
	MAX_ADDRESS = (1 << 26) - 4, /* what a linked packet can reach */
};

/* Removed items stay in the list, so that a child generation may still mention them. */
struct items {
	struct item **at;
	size_t n;
};

/* Each of these starts with the thing that it will become, which starts with its item. */
struct pending_field {
	struct field field;
	const struct node *type, *shift, *enable, *shared_enum;
	const struct node **enums; /* its own, in the order given */
	size_t nenums;
};

struct pending_reg {
	struct reg reg;
	struct items fields;
	const struct shared *fieldset;
	const struct node *offset, *count, *stride, *points_into, *present_if, *needs;
	struct mmio mmio;
};

struct pending_block {
	struct block block;
	struct items regs;
	const struct node *base, *needs;
};

struct pending_window {
	struct mmio_window window;
	const struct node *needs;
};

/* A shared enum or field set: its definition, and then each amendment. */
struct shared {
	const char *name;
	const struct node **parts;
	size_t nparts;
	bool overlaid;
};

struct shared_list {
	struct shared **at;
	size_t n;
};

struct merge {
	struct regdb *db;
	struct generation *gen; /* one of these two */
	struct soc *soc;
	struct items blocks, windows, sequences, constants;
	struct shared_list enums, fieldsets;
	struct reset reset;
	const struct node *destination, *kernel, *order;
	const struct regdb_document **layers; /* merged so far; the last is the one in hand */
	size_t nlayers;
};

static inline struct pending_block *block_at(const struct merge *mg, size_t i)
{
	return (struct pending_block *)mg->blocks.at[i];
}

static inline struct pending_reg *reg_at(const struct pending_block *b, size_t i)
{
	return (struct pending_reg *)b->regs.at[i];
}

static inline struct pending_field *field_at(const struct pending_reg *r, size_t i)
{
	return (struct pending_field *)r->fields.at[i];
}

static inline const struct regdb_document *current_layer(const struct merge *mg)
{
	return mg->layers[mg->nlayers - 1];
}

/* A key with no value takes back what an earlier file said. */
static inline void keep_node(const struct node *map, const char *key, const struct node **kept)
{
	const struct node *n = node_get(map, key);

	if (n)
		*kept = n->kind == NODE_NULL ? NULL : n;
}

/* arithmetic.c */
void arithmetic_merge(struct merge *mg, const struct node *map);

/* array.c: the bytes that all elements span; 0 after an error. */
uint64_t array_finish(struct merge *mg, struct pending_reg *pending);

/* bindings.c, harmless.c */
void bindings_finish(struct merge *mg, const struct regmap *map);
void harmless_finish(struct merge *mg, const struct regmap *map);
void claim_add(struct merge *mg, const struct reg *r, const struct claim *claim);

/* catalogue.c */
void catalogue_merge(struct regdb *db);
struct generation *catalogue_find(const struct regdb *db, const char *name);
struct generation *catalogue_require(struct regdb *db, const struct node *name, const char *what);

/* chip.c */
void figures_merge(struct regdb *db, const struct node *map, struct chip *chip);

/* item.c */
#define ITEM_KEYS "doc", "aliases", "rename", "replace", "remove"
struct item *item_find(struct merge *mg, const struct items *list, const char *name);
struct item *item_require(struct merge *mg, const struct items *list, const struct node *name,
			  const char *what);
struct item *item_merge(struct merge *mg, struct items *list, const struct node *n, size_t size,
			const char *placing_key);
bool merge_excuses(const struct merge *mg, const struct node *n);
void item_add_alias(struct merge *mg, struct item *item, const char *alias);

/* merge.c */
void merge_layer(struct merge *mg, const struct regdb_document *layer);
void fieldsets_check(struct merge *mg);
const struct shared *shared_require(struct merge *mg, const struct shared_list *list,
				    const struct node *name, const char *what);

/* evidence.c */
void evidence_merge(struct regdb *db, const struct node *map, struct evidence *e);
bool evidence_sources(struct regdb *db, const struct node *n, struct names *sources);
void evidence_merge_list(struct merge *mg, const struct node *list);
void evidence_inherit(struct merge *mg, const char *parent, bool keep_seen);

/* field.c, layout.c, finish.c */
void enums_check(struct merge *mg);
void fields_finish(struct merge *mg, struct pending_reg *r);
bool merge_shadows(struct merge *mg, const struct item *a, const struct item *b,
		   const struct item **winner);
struct regmap *merge_make_map(struct merge *mg, const char *name);
void merge_finish(struct merge *mg);

/* trace_names.c */
void trace_names_check(struct regdb *db, const struct node *root);

/* soc.c, soc_registers.c, soc_sequences.c */
void socs_check_overlay(struct regdb *db, const struct node *root);
void mmio_merge(struct merge *mg, const struct node *root);
void mmio_merge_register(struct merge *mg, struct pending_reg *r, const struct node *n);
void mmio_finish(struct merge *mg);
void sequences_merge(struct merge *mg, const struct node *root);
void sequences_finish(struct merge *mg);

#endif
