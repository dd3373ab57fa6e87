#include "regdb/counterpart.h"

#include "regdb/name.h"

static bool share_a_name(const struct item *a, const struct item *b)
{
	for (size_t i = 0; i < a->aliases.n; i++)
		if (item_is_named(b, span_of_string(a->aliases.at[i])))
			return true;
	return item_is_named(b, span_of_string(a->name));
}

const struct block *block_counterpart(const struct block *b, const struct regmap *to)
{
	for (size_t i = 0; i < to->nblocks; i++)
		if (share_a_name(&b->item, &to->blocks[i]->item))
			return to->blocks[i];
	return NULL;
}

const struct reg *reg_counterpart(const struct reg *r, const struct regmap *to)
{
	const struct reg *by_alias = NULL;

	for (size_t i = 0; i < to->nregs; i++) {
		const struct reg *other = to->regs[i];

		if (strcmp(other->full_name, r->full_name) == 0)
			return other;
		if (share_a_name(&r->item, &other->item) &&
		    share_a_name(&r->block->item, &other->block->item))
			by_alias = other;
	}
	return by_alias;
}

static const struct field *namesake(const struct field *f, const struct reg *r)
{
	for (size_t i = 0; r && i < r->nfields; i++)
		if (share_a_name(&f->item, &r->fields[i]->item))
			return r->fields[i];
	return NULL;
}

/* The one field of that name in the block of that name, if there is just one. */
static const struct field *only_namesake(const struct field *f, const struct regmap *map)
{
	const struct field *found = NULL;

	for (size_t i = 0; i < map->nregs; i++) {
		const struct reg *r = map->regs[i];
		const struct field *other =
			share_a_name(&f->reg->block->item, &r->block->item) ? namesake(f, r) : NULL;

		if (other && found)
			return NULL;
		found = other ? other : found;
	}
	return found;
}

const struct field *field_counterpart(const struct field *f, const struct regmap *from,
				      const struct regmap *to)
{
	const struct field *other = namesake(f, reg_counterpart(f->reg, to));

	if (from == to)
		return f;
	if (other || only_namesake(f, from) != f)
		return other;
	other = only_namesake(f, to);
	return other && other->reg->count == f->reg->count ? other : NULL;
}
