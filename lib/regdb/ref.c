/* References to bits of registers, and their names. name.c goes the other way. */
#include "regdb/name.h"

#include "base/number.h"

struct ref ref_of_reg(const struct reg *r, unsigned element)
{
	return (struct ref){ r, NULL, reg_addr(r, element), element, 1, 0, 32 };
}

struct ref ref_with_bits(struct ref ref, unsigned lsb, unsigned width)
{
	ref.lsb = lsb;
	ref.width = width;
	return ref;
}

struct ref ref_of_field(const struct field *f, unsigned element)
{
	struct ref ref = ref_with_bits(ref_of_reg(f->reg, element), f->lsb, f->width);

	ref.field = f;
	return ref;
}

struct ref ref_of_piece(const struct reg *r, const struct piece *p, unsigned element)
{
	return p->field ? ref_of_field(p->field, element)
			: ref_with_bits(ref_of_reg(r, element), p->lsb, p->width);
}

struct ref ref_of_cell(const struct regmap *map, unsigned cell)
{
	return ref_of_reg(map->cell_regs[cell], cell - map->cell_regs[cell]->cell);
}

struct ref ref_of_address(const struct regmap *map, uint32_t addr)
{
	unsigned cell = regmap_cell(map, addr);

	if (cell == NO_CELL)
		return (struct ref){ .addr = addr, .count = 1, .width = 32 };
	return ref_of_cell(map, cell);
}

char *put_bit_range(char *p, unsigned lsb, unsigned width)
{
	*p++ = '[';
	if (width > 1) {
		p = put_uint(p, lsb + width - 1);
		*p++ = ':';
	}
	p = put_uint(p, lsb);
	*p++ = ']';
	return p;
}

char *put_indices(char *p, unsigned first, unsigned last)
{
	p = put_uint(put_text(p, "["), first);
	if (last != first)
		p = put_uint(put_text(p, ".."), last);
	return put_text(p, "]");
}

static char *put_elements(char *p, const struct ref *ref)
{
	unsigned inner = ref->reg->count;

	for (unsigned i = 0; i < ref->reg->naxes; i++) {
		unsigned count = ref->reg->axes[i].count;

		inner /= count;
		p = put_indices(p, ref->element / inner % count,
				(ref->element + ref->count - 1) / inner % count);
	}
	return p;
}

static char *put_register(char *p, const struct ref *ref)
{
	return ref->reg ? stpcpy(p, ref->reg->full_name) : put_hex(stpcpy(p, "@"), ref->addr);
}

/* Ends the name, with its NUL. */
static void put_selector(char *p, const struct ref *ref)
{
	if (ref->field)
		p = stpcpy(stpcpy(p, "."), ref->field->item.name);
	else if (ref->width < 32)
		p = put_bit_range(p, ref->lsb, ref->width);
	*p = '\0';
}

const char *ref_name(const struct ref *ref, char name[static FULL_NAME_SIZE])
{
	char *p = put_register(name, ref);

	put_selector(ref->reg && ref->reg->count > 1 ? put_elements(p, ref) : p, ref);
	return name;
}

const char *ref_plain_name(const struct ref *ref, char name[static FULL_NAME_SIZE])
{
	put_selector(put_register(name, ref), ref);
	return name;
}
