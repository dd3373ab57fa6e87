/* Turns the merged files into a register map: addresses, overlaps and cells. */
#include "regdb/merge.h"

#include <stdlib.h>

enum {
	MAX_CELLS = 1 << 14,
};

static size_t layer_rank(struct merge *mg, const struct regdb_document *layer)
{
	size_t rank = 0;

	while (mg->layers[rank] != layer)
		rank++;
	mg->db->steps += rank / 8; /* these comparisons are quick */
	return rank;
}

/* Of two things in one place the later wins. That is allowed only where an overlay has a part. */
bool merge_shadows(struct merge *mg, const struct item *a, const struct item *b,
		   const struct item **winner)
{
	const struct node *x = a->node, *y = b->node;

	if (a->layer != b->layer)
		*winner = layer_rank(mg, a->layer) > layer_rank(mg, b->layer) ? a : b;
	else
		*winner =
			x->line > y->line || (x->line == y->line && x->column > y->column) ? a : b;
	return a->layer != b->layer && (a->layer->overlay || b->layer->overlay);
}

static bool read_address(struct merge *mg, const struct node *n, uint32_t *addr)
{
	return schema_uint(mg->db, n, MAX_ADDRESS, addr) &&
	       (*addr % 4 == 0 ||
		schema_error(mg->db, n, "%s %s is not a multiple of 4", n->key->text, n->text));
}

static void list_register(struct merge *mg, struct regmap *map, struct pending_block *b,
			  struct pending_reg *pending)
{
	struct reg *r = &pending->reg, **entry;
	uint64_t extent, last;

	if (r->item.removed || !read_address(mg, pending->offset, &r->addr) ||
	    !(extent = array_finish(mg, pending)))
		return;
	r->block = &b->block;
	r->addr += b->block.base;
	r->full_name = arena_printf(&mg->db->arena, "%s.%s", b->block.item.name, r->item.name);
	last = r->addr + extent - 4;
	if (b->block.header && (r->count > 1 || last >= 4 * (uint64_t)MAX_HEADER_WORDS)) {
		(void)schema_error(mg->db, pending->offset, "the header has up to %d single words",
				   MAX_HEADER_WORDS);
	} else if (last > MAX_ADDRESS) {
		(void)schema_error(mg->db, pending->offset, "%s reaches past address 0x%x",
				   r->item.name, MAX_ADDRESS);
	} else if (r->full_name && (entry = ARENA_PUSH(&mg->db->arena, map->regs, map->nregs))) {
		*entry = r;
		if (!b->block.header && !r->mmio)
			map->nwords = MAX(map->nwords, (size_t)last / 4 + 1);
	}
}

static void list_block(struct merge *mg, struct regmap *map, struct pending_block *b)
{
	struct block **entry;

	if (b->block.item.removed ||
	    (!b->block.header && !read_address(mg, b->base, &b->block.base)))
		return;
	entry = ARENA_PUSH(&mg->db->arena, map->blocks, map->nblocks);
	if (!entry)
		return;
	*entry = &b->block;
	for (size_t i = 0; i < b->regs.n; i++)
		list_register(mg, map, b, reg_at(b, i));
}

/* Each of these has addresses of its own, and comes before the rest. */
static bool stands_apart(const struct block *b)
{
	return b->header || b->in_power_manager;
}

static int64_t position(const struct block *b, uint32_t addr)
{
	return stands_apart(b) ? (int64_t)addr - MAX_ADDRESS - 4 : addr;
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
	unsigned element;

	if (reg_is_window(a) || reg_is_window(b))
		return false;
	for (unsigned i = 0; i < b->count; i++)
		for (unsigned word = 0; word < reg_bytes(b); word += 4)
			if (reg_find_element(a, reg_addr(b, i) + word, &element))
				return true;
	return false;
}

/* The same word under a new name: nothing that was known of it is lost. */
static void adopt(struct merge *mg, struct pending_reg *to, const struct pending_reg *from)
{
	item_add_alias(mg, &to->reg.item, from->reg.item.name);
	for (size_t i = 0; i < from->reg.item.aliases.n; i++)
		item_add_alias(mg, &to->reg.item, from->reg.item.aliases.at[i]);
	for (size_t i = 0; i < from->fields.n; i++) {
		struct item **entry;

		if (item_find(mg, &to->fields, from->fields.at[i]->name))
			continue;
		entry = ARENA_PUSH(&mg->db->arena, to->fields.at, to->fields.n);
		if (entry)
			*entry = from->fields.at[i];
	}
	if (!to->reg.reset.evidence.confidence)
		to->reg.reset = from->reg.reset;
	to->reg.spare = from->reg.spare;
	to->mmio.bytes = MAX(to->mmio.bytes, from->mmio.bytes);
	to->mmio.access = to->mmio.access ? to->mmio.access : from->mmio.access;
	to->needs = to->needs ? to->needs : from->needs;
	to->points_into = to->points_into ? to->points_into : from->points_into;
	to->present_if = to->present_if ? to->present_if : from->present_if;
}

static void settle_overlap(struct merge *mg, struct reg *a, struct reg *b)
{
	const struct item *later;
	bool allowed = merge_shadows(mg, &a->item, &b->item, &later);
	struct reg *winner = later == &a->item ? a : b, *loser = winner == a ? b : a;

	diag_report(mg->db->arena.diag, allowed ? SEVERITY_REMARK : SEVERITY_ERROR,
		    node_loc(later->node), "%s %s %s, at 0x%" PRIx32, winner->full_name,
		    allowed ? "overlaps and so shadows" : "overlaps", loser->full_name,
		    loser->addr);
	loser->item.removed = true;
	if (allowed && a->addr == b->addr && a->count == b->count &&
	    reg_addr(a, a->count - 1) == reg_addr(b, b->count - 1))
		adopt(mg, (struct pending_reg *)winner, (struct pending_reg *)loser);
}

static bool settle_overlaps(struct merge *mg, struct regmap *map)
{
	size_t kept = 0;

	for (size_t i = 0; i < map->nregs; i++) {
		struct reg *a = map->regs[i];

		for (size_t k = i + 1; k < map->nregs && !a->item.removed; k++) {
			struct reg *b = map->regs[k];

			if (stands_apart(b->block) != stands_apart(a->block) ||
			    b->addr >= reg_addr(a, a->count - 1) + reg_bytes(a))
				break;
			if (!schema_spend(mg->db, b->item.node, 4 * (uint64_t)b->count))
				return false;
			if (!b->item.removed && regs_overlap(a, b))
				settle_overlap(mg, a, b);
		}
		if (!a->item.removed)
			map->regs[kept++] = a;
	}
	map->nregs = kept;
	return true;
}

static bool count_cells(struct merge *mg, const struct regmap *map, size_t *ncells)
{
	*ncells = 0;
	for (size_t i = 0; i < map->nregs; i++) {
		*ncells += reg_is_window(map->regs[i]) ? 0 : map->regs[i]->count;
		if (*ncells > MAX_CELLS)
			return schema_error(mg->db, map->regs[i]->item.node,
					    "more than %d register words in %s", MAX_CELLS,
					    map->name);
	}
	return true;
}

static void number_cells(struct regmap *map, struct reg *r)
{
	r->cell = map->ncells;
	for (unsigned i = 0; i < r->count && !reg_is_window(r); i++) {
		map->cell_regs[map->ncells++] = r;
		if (!r->block->header && !r->mmio)
			map->cells_by_word[reg_addr(r, i) / 4] = (uint16_t)map->ncells;
	}
}

/* After the overlaps are settled, so that they are those of the map, in its order. */
static void list_own_registers(struct merge *mg, struct pending_block *pending)
{
	struct block *b = &pending->block;

	for (size_t i = 0; i < pending->regs.n; i++) {
		struct reg *r = &reg_at(pending, i)->reg, **entry;

		if (r->block && !r->item.removed &&
		    (entry = ARENA_PUSH(&mg->db->arena, b->regs, b->nregs)))
			*entry = r;
	}
	if (b->regs)
		qsort(b->regs, b->nregs, sizeof(struct reg *), compare_regs);
}

struct regmap *merge_make_map(struct merge *mg, const char *name)
{
	struct arena *arena = &mg->db->arena;
	struct regmap *map = ARENA_NEW(arena, struct regmap);
	size_t ncells;

	if (!map || mg->db->exhausted)
		return NULL;
	*map = (struct regmap){ .name = name, .reset = mg->reset };
	for (size_t i = 0; i < mg->blocks.n; i++)
		list_block(mg, map, block_at(mg, i));
	if (!count_cells(mg, map, &ncells))
		return NULL;
	if (map->nregs) {
		qsort(map->blocks, map->nblocks, sizeof(struct block *), compare_blocks);
		qsort(map->regs, map->nregs, sizeof(struct reg *), compare_regs);
	}
	if (!settle_overlaps(mg, map))
		return NULL;
	for (size_t i = 0; i < mg->blocks.n; i++)
		list_own_registers(mg, block_at(mg, i));
	mg->db->steps += map->nwords; /* for the memory */
	map->cell_regs = arena_alloc(arena, ncells, sizeof(struct reg *));
	map->cells_by_word = arena_alloc(arena, map->nwords, sizeof(*map->cells_by_word));
	if (!map->cell_regs || !map->cells_by_word)
		return NULL;
	for (size_t i = 0; i < map->nregs; i++) {
		if (!schema_spend(mg->db, map->regs[i]->item.node, ENTRY_STEPS))
			return NULL;
		number_cells(map, map->regs[i]);
		fields_finish(mg, (struct pending_reg *)map->regs[i]);
		for (size_t k = 0; k < map->regs[i]->nfields + map->regs[i]->nshadowed; k++)
			map->regs[i]->fields[k]->cell = (uint16_t)map->regs[i]->cell;
	}
	enums_check(mg);
	fieldsets_check(mg);
	return map;
}
