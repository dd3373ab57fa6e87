/* Turns a merged draft into a register map: addresses, overlaps, cells and cross-references. */
#include "regdb/draft.h"

#include <stdlib.h>
#include <strings.h>

#include "regdb/name.h"

enum {
	MAX_ADDRESS = (1 << 26) - 4, /* what a linked packet can reach */
	MAX_CELLS = 1 << 14,
};

static size_t layer_rank(const struct draft *dr, const struct layer *layer)
{
	size_t rank = 0;

	while (dr->layers[rank] != layer)
		rank++;
	return rank;
}

/* Of two things in one place the later wins. That is allowed only where an overlay has a part. */
bool draft_shadows(struct draft *dr, const struct item *a, const struct item *b,
		   const struct item **winner)
{
	const struct node *x = a->node, *y = b->node;

	if (a->layer != b->layer)
		*winner = layer_rank(dr, a->layer) > layer_rank(dr, b->layer) ? a : b;
	else
		*winner =
			x->line > y->line || (x->line == y->line && x->column > y->column) ? a : b;
	return a->layer != b->layer && (a->layer->overlay || b->layer->overlay);
}

static bool read_address(struct draft *dr, const struct node *n, uint32_t *addr)
{
	return schema_uint(dr->db, n, MAX_ADDRESS, addr) &&
	       (*addr % 4 == 0 ||
		schema_error(dr->db, n, "%s %s is not a multiple of 4", n->key->text, n->text));
}

static void list_register(struct draft *dr, struct regmap *map, struct draft_block *b,
			  struct draft_reg *draft)
{
	struct reg *r = &draft->reg, **entry;
	uint64_t last;

	if (r->item.removed || !read_address(dr, draft->offset, &r->addr))
		return;
	r->block = &b->block;
	r->addr += b->block.base;
	r->count = MAX(r->count, 1);
	r->stride = MAX(r->stride, 4);
	r->full_name = arena_printf(&dr->db->arena, "%s.%s", b->block.item.name, r->item.name);
	last = r->addr + (uint64_t)(r->count - 1) * r->stride;
	if (b->block.header && (r->count > 1 || last >= 4 * (uint64_t)MAX_HEADER_WORDS)) {
		(void)schema_error(dr->db, draft->offset, "the header has up to %d single words",
				   MAX_HEADER_WORDS);
	} else if (last > MAX_ADDRESS) {
		(void)schema_error(dr->db, draft->offset, "%s reaches past address 0x%x",
				   r->item.name, MAX_ADDRESS);
	} else if (r->full_name && (entry = ARENA_PUSH(&dr->db->arena, map->regs, map->nregs))) {
		*entry = r;
		map->nwords =
			b->block.header ? map->nwords : MAX(map->nwords, (size_t)last / 4 + 1);
	}
}

static void list_block(struct draft *dr, struct regmap *map, struct draft_block *b)
{
	struct block **entry;

	if (b->block.item.removed ||
	    (!b->block.header && !read_address(dr, b->base, &b->block.base)))
		return;
	entry = ARENA_PUSH(&dr->db->arena, map->blocks, map->nblocks);
	if (!entry)
		return;
	*entry = &b->block;
	for (size_t i = 0; i < b->regs.n; i++)
		list_register(dr, map, b, reg_at(b, i));
}

static int64_t position(const struct block *b, uint32_t addr)
{
	return b->header ? (int64_t)addr - MAX_ADDRESS : addr;
}

static int compare_blocks(const void *a, const void *b)
{
	const struct block *x = *(struct block *const *)a, *y = *(struct block *const *)b;

	return (int)(position(x, x->base) - position(y, y->base));
}

static int compare_regs(const void *a, const void *b)
{
	const struct reg *x = *(struct reg *const *)a, *y = *(struct reg *const *)b;

	return (int)(position(x->block, x->addr) - position(y->block, y->addr));
}

static bool regs_overlap(const struct reg *a, const struct reg *b)
{
	for (unsigned i = 0; i < b->count; i++) {
		uint32_t distance = reg_addr(b, i) - a->addr;

		if (distance % a->stride == 0 && distance / a->stride < a->count)
			return true;
	}
	return false;
}

/* The same word under a new name: nothing that was known of it is lost. */
static void adopt(struct draft *dr, struct draft_reg *to, const struct draft_reg *from)
{
	item_add_alias(dr, &to->reg.item, from->reg.item.name);
	for (size_t i = 0; i < from->reg.item.aliases.n; i++)
		item_add_alias(dr, &to->reg.item, from->reg.item.aliases.at[i]);
	for (size_t i = 0; i < from->fields.n; i++) {
		struct item **entry;

		if (item_find(&to->fields, from->fields.at[i]->name))
			continue;
		entry = ARENA_PUSH(&dr->db->arena, to->fields.at, to->fields.n);
		if (entry)
			*entry = from->fields.at[i];
	}
	if (!to->reg.reset.evidence.confidence)
		to->reg.reset = from->reg.reset;
	to->reg.spare = from->reg.spare;
	to->points_into = to->points_into ? to->points_into : from->points_into;
	to->present_if = to->present_if ? to->present_if : from->present_if;
}

static void settle_overlap(struct draft *dr, struct reg *a, struct reg *b)
{
	const struct item *later;
	bool allowed = draft_shadows(dr, &a->item, &b->item, &later);
	struct reg *winner = later == &a->item ? a : b, *loser = winner == a ? b : a;

	diag_report(dr->db->arena.diag, allowed ? SEVERITY_REMARK : SEVERITY_ERROR,
		    node_loc(later->node), "%s %s %s, at 0x%" PRIx32, winner->full_name,
		    allowed ? "overlaps and so shadows" : "overlaps", loser->full_name,
		    loser->addr);
	loser->item.removed = true;
	if (allowed && a->addr == b->addr && a->count == b->count && a->stride == b->stride)
		adopt(dr, (struct draft_reg *)winner, (struct draft_reg *)loser);
}

static void settle_overlaps(struct draft *dr, struct regmap *map)
{
	size_t kept = 0;

	for (size_t i = 0; i < map->nregs; i++) {
		struct reg *a = map->regs[i];

		for (size_t k = i + 1; k < map->nregs && !a->item.removed; k++) {
			struct reg *b = map->regs[k];

			if (b->block->header != a->block->header ||
			    b->addr > reg_addr(a, a->count - 1))
				break;
			if (!b->item.removed && regs_overlap(a, b))
				settle_overlap(dr, a, b);
		}
		if (!a->item.removed)
			map->regs[kept++] = a;
	}
	map->nregs = kept;
}

static bool count_cells(struct draft *dr, const struct regmap *map, size_t *ncells)
{
	*ncells = 0;
	for (size_t i = 0; i < map->nregs; i++) {
		*ncells += map->regs[i]->count;
		if (*ncells > MAX_CELLS)
			return schema_error(dr->db, map->regs[i]->item.node,
					    "more than %d register words in one generation",
					    MAX_CELLS);
	}
	return true;
}

static void number_cells(struct regmap *map, struct reg *r)
{
	r->cell = map->ncells;
	for (unsigned i = 0; i < r->count; i++) {
		map->cell_regs[map->ncells++] = r;
		if (!r->block->header)
			map->cells_by_word[reg_addr(r, i) / 4] = (uint16_t)map->ncells;
	}
}

static const struct field *header_field(const struct regmap *map, const char *name)
{
	for (size_t i = 0; i < map->nregs && map->regs[i]->block->header; i++) {
		const struct field *f = reg_find_field(map->regs[i], span_of_string(name));

		if (f)
			return f;
	}
	return NULL;
}

static void finish_header_word(struct draft *dr, struct regmap *map, const struct draft_reg *r)
{
	if (r->reg.addr != 4 * map->header_words || map->extra_word) {
		(void)schema_error(dr->db, r->offset,
				   "the header needs a word at offset 0x%x that is "
				   "always present",
				   4 * map->header_words);
	} else if (!r->present_if) {
		map->header_words++;
	} else {
		map->extra_word = header_field(map, r->present_if->text);
		if (!map->extra_word || map->extra_word->reg == &r->reg)
			(void)schema_error(dr->db, r->present_if,
					   "no earlier header word has a field '%s'",
					   r->present_if->text);
	}
}

static void finish_origin(struct draft *dr, const struct regmap *map, struct draft_reg *r)
{
	const struct draft_block *b = (const struct draft_block *)r->reg.block;
	const char *name = r->points_into->text;
	const struct item *base = item_find(&b->regs, name);
	struct origin *origin = &r->reg.origin;

	origin->l2 = strcasecmp(name, "l2") == 0;
	origin->slot = header_field(map, name);
	origin->base = base && !base->removed ? (const struct reg *)base : NULL;
	if (!origin->l2 && !origin->slot && !base && !draft_excuses(dr, r->points_into))
		(void)schema_error(dr->db, r->points_into,
				   "'%s' is not l2, a field of the header or a register of %s",
				   name, b->block.item.name);
}

static void finish_register(struct draft *dr, struct regmap *map, struct draft_reg *r)
{
	if (r->reg.block->header)
		finish_header_word(dr, map, r);
	else if (r->present_if)
		(void)schema_error(dr->db, r->present_if, "present_if is only for header words");
	else if (!r->reg.reset.evidence.confidence)
		r->reg.reset = map->reset;
	if (r->points_into)
		finish_origin(dr, map, r);
}

static const struct block *named_block(struct draft *dr, const struct node *name)
{
	const struct item *b = name ? item_require(dr, &dr->blocks, name, "unknown block") : NULL;

	return b && !b->removed ? (const struct block *)b : NULL;
}

static void finish_stream(struct draft *dr, const struct regmap *map)
{
	struct generation *gen = dr->gen;

	gen->destination = named_block(dr, dr->destination);
	gen->kernel = named_block(dr, dr->kernel);
	SCHEMA_EACH(name, dr->order) {
		const struct block *b = named_block(dr, name), **entry;

		if (b && (entry = ARENA_PUSH(&dr->db->arena, gen->order, gen->norder)))
			*entry = b;
	}
	if (gen->framing && !map->header_words)
		diag_error(dr->db->arena.diag, LOC_NONE, "the database has no task header for %s",
			   gen->name);
}

void draft_finish(struct draft *dr)
{
	struct arena *arena = &dr->db->arena;
	struct regmap *map = ARENA_NEW(arena, struct regmap);
	size_t ncells;

	if (!map)
		return;
	*map = (struct regmap){ .name = dr->gen->name, .reset = dr->reset };
	for (size_t i = 0; i < dr->blocks.n; i++)
		list_block(dr, map, block_at(dr, i));
	if (!count_cells(dr, map, &ncells))
		return;
	if (map->nregs) {
		qsort(map->blocks, map->nblocks, sizeof(struct block *), compare_blocks);
		qsort(map->regs, map->nregs, sizeof(struct reg *), compare_regs);
	}
	settle_overlaps(dr, map);
	map->cell_regs = arena_alloc(arena, ncells, sizeof(struct reg *));
	map->cells_by_word = arena_alloc(arena, map->nwords, sizeof(*map->cells_by_word));
	if (!map->cell_regs || !map->cells_by_word)
		return;
	for (size_t i = 0; i < map->nregs; i++) {
		number_cells(map, map->regs[i]);
		fields_finish(dr, (struct draft_reg *)map->regs[i]);
	}
	for (size_t i = 0; i < map->nregs; i++)
		finish_register(dr, map, (struct draft_reg *)map->regs[i]);
	finish_stream(dr, map);
	enums_check(dr);
	fieldsets_check(dr);
	dr->gen->map = map;
}
