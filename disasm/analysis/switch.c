/*
 * The bounds of functions depend on their switches, so these are matched as a pattern, backwards
 * from the branch, before any value is tracked.
 */
#include "disasm/analysis/switch.h"

enum {
	NEAR = 12, /* in words: the sum, the load and the comparison lie together */
	FAR = 128, /* the table's address may have been taken before a loop */
	MAX_CASES = 4096,
};

#define BRANCH_IF_MASK 0xff00001f
#define BRANCH_IF_HIGHER 0x54000008
#define BRANCH_UNLESS_HIGHER 0x54000009

/* Moves `*index` back to the last instruction that wrote `reg`. */
static struct a64 writer(const struct code_region *r, size_t *index, unsigned reg, size_t limit)
{
	for (; *index && limit; limit--) {
		struct a64 i = a64_decode(region_word(r, --*index));

		if (i.writes & a64_bit(reg))
			return i;
	}
	return (struct a64){ .op = A64_INVALID };
}

static bool address_in(const struct code_region *r, size_t index, unsigned reg, uint64_t *addr)
{
	struct a64 i = writer(r, &index, reg, FAR);
	uint64_t offset = 0;

	if (i.op == A64_ADD && i.rm == A64_ZR) {
		offset = (uint64_t)i.imm;
		i = writer(r, &index, i.rn, FAR);
	}
	*addr = a64_target(&i, region_addr(r, index)) + offset;
	return i.op == A64_ADR || i.op == A64_ADRP;
}

static size_t cases_allowed(const struct a64 *comparison)
{
	bool is_bound =
		comparison->op == A64_SUB && comparison->sets_flags && comparison->rm == A64_ZR;

	return is_bound && comparison->imm < MAX_CASES ? (size_t)comparison->imm + 1 : 0;
}

static size_t count_before(const struct code_region *r, size_t index, size_t *bound)
{
	for (size_t back = 1; back <= MIN(index, NEAR); back++) {
		struct a64 i = a64_decode(region_word(r, index - back));

		*bound = index - back;
		if (i.sets_flags)
			return cases_allowed(&i);
		if (a64_stops(&i) || a64_is_call(&i))
			break;
	}
	return 0;
}

/* gcc may put the default first, and leap over it with b.ls. */
static size_t count_cases(const struct code_region *r, size_t load, size_t *bound)
{
	for (size_t back = 1; back <= MIN(load, FAR); back++) {
		uint32_t word = region_word(r, load - back);

		if ((word & BRANCH_IF_MASK) == BRANCH_UNLESS_HIGHER &&
		    back - (uint64_t)(a64_jump_distance(A64_BRANCH_IF, word) / A64_SIZE) < NEAR / 2)
			return count_before(r, load - back, bound);
	}
	return count_before(r, load, bound);
}

static bool match(const struct code *c, const struct code_region *r, size_t index,
		  const struct a64 *sum, bool swapped, struct switch_table *t)
{
	size_t at = index;
	struct a64 load = writer(r, &at, swapped ? sum->rn : sum->rm, NEAR);

	if (load.op != A64_LOAD || load.rm == A64_ZR || load.size > 4 ||
	    !address_in(r, index, swapped ? sum->rm : sum->rn, &t->base))
		return false;
	t->entry_size = load.size;
	t->shift = sum->shift;
	t->is_signed = sum->is_signed || load.size == 4;
	t->ncases = address_in(r, at, load.rn, &t->addr) ? count_cases(r, at, &t->bound) : 0;
	t->entries = span_clip(image_bytes(c->image, t->addr), 0, t->ncases * load.size);
	if (t->entries.len < t->ncases * load.size)
		t->ncases = 0;
	return true;
}

bool switch_read(const struct code *c, const struct code_region *r, size_t index,
		 struct switch_table *t)
{
	unsigned target = a64_decode(region_word(r, index)).rn;
	struct a64 sum = writer(r, &index, target, NEAR);

	return sum.op == A64_ADD && sum.rm != A64_ZR &&
	       (match(c, r, index, &sum, false, t) || match(c, r, index, &sum, true, t));
}

uint64_t switch_case(const struct switch_table *t, size_t k)
{
	struct span bytes = span_from(t->entries, k * t->entry_size);
	uint64_t entry = t->entry_size == 1   ? span_u8(bytes, 0)
			 : t->entry_size == 2 ? span_u16(bytes, 0)
					      : span_u32(bytes, 0);

	if (t->is_signed)
		entry = (uint64_t)a64_signed(entry, t->entry_size * 8);
	return t->base + (entry << t->shift);
}

/* As writer(), but it gives up where control may come from elsewhere. */
static struct a64 sole_writer(const struct code_region *r, size_t *index, unsigned reg)
{
	for (size_t limit = NEAR; *index && limit; limit--) {
		struct a64 i = region_decode(r, *index - 1);

		if (r->marks[*index] & (MARK_START | MARK_LABEL | MARK_CASE) || a64_stops(&i) ||
		    a64_is_call(&i))
			break;
		--*index;
		if (i.writes & a64_bit(reg))
			return i;
	}
	return (struct a64){ .op = A64_INVALID };
}

/* What `reg` holds before the instruction at `index`, if that is a constant. */
static bool constant_in(const struct code_region *r, size_t index, unsigned reg, int64_t *value)
{
	uint64_t known = 0, bits = 0;
	struct a64 part;

	while ((part = sole_writer(r, &index, reg)).op == A64_MOVK) {
		bits |= (uint64_t)part.imm << part.shift & ~known;
		known |= UINT64_C(0xffff) << part.shift;
	}
	if (part.op != A64_OR || part.rn != A64_ZR || part.rm != A64_ZR)
		return false;
	*value = a64_signed(bits | ((uint64_t)part.imm & ~known), 8U * part.size);
	return true;
}

/* Whether `i` adds a constant to a register, and if so which to which. */
static bool adds_constant(const struct code_region *r, size_t index, const struct a64 *i,
			  unsigned *reg, uint64_t *added)
{
	int64_t value = i->imm;

	*reg = i->rn;
	if ((i->op != A64_ADD && i->op != A64_SUB) || (i->rm != A64_ZR && i->shift))
		return false;
	if (i->rm != A64_ZR && !constant_in(r, index, i->rm, &value)) {
		if (i->op != A64_ADD || !constant_in(r, index, i->rn, &value))
			return false;
		*reg = i->rm;
	}
	*added = i->op == A64_SUB ? 0 - (uint64_t)value : (uint64_t)value;
	return true;
}

/* The compiler subtracts the lowest case, perhaps in two steps, and may then narrow the result. */
static void find_first(const struct code_region *r, size_t index, struct switch_values *v)
{
	unsigned reg = region_decode(r, index).rn;
	uint64_t added;

	for (size_t step = 0; step < NEAR; step++) {
		struct a64 i = sole_writer(r, &index, reg);

		if (i.op == A64_AND && i.rm == A64_ZR && (i.imm == 0xff || i.imm == 0xffff)) {
			v->mask = step ? v->mask : (uint64_t)i.imm;
			reg = i.rn;
		} else if (adds_constant(r, index, &i, &reg, &added)) {
			v->first -= added;
		} else {
			return;
		}
	}
}

/* The branch after the comparison goes to the default if it is b.hi, and leaps over it if b.ls. */
struct switch_values switch_values(const struct code_region *r, const struct switch_table *t)
{
	struct switch_values v = { .mask = UINT64_MAX };

	find_first(r, t->bound, &v);
	for (size_t k = t->bound + 1; k < MIN(t->bound + NEAR, r->nwords) && !v.has_default; k++) {
		uint32_t branch = region_word(r, k) & BRANCH_IF_MASK;
		struct a64 i = region_decode(r, k);

		v.has_default = branch == BRANCH_IF_HIGHER || branch == BRANCH_UNLESS_HIGHER;
		v.default_target = branch == BRANCH_IF_HIGHER ? a64_target(&i, region_addr(r, k))
							      : region_addr(r, k + 1);
	}
	return v;
}
