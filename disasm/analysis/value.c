#include "disasm/analysis/value.h"

#include <stdlib.h>

static bool fits_stride(int64_t n)
{
	return n > INT32_MIN && n <= INT32_MAX;
}

static int32_t common_divisor(int32_t a, int32_t b)
{
	while (b) {
		int32_t rest = a % b;

		a = b;
		b = rest;
	}
	return abs(a);
}

/* The bits that may be set. */
static uint64_t possible(const struct known *v)
{
	if (v->form == FORM_INDEXED)
		return v->unknown;
	if (v->form == FORM_LOADED)
		return v->n | v->unknown | v->keep;
	return v->n | known_choice(*v, 1).n;
}

/* Carries spread upwards only. */
static uint64_t from_lowest(uint64_t bits)
{
	return bits | (0 - bits);
}

/* Bits that are never set make it a multiple of something. */
static struct known within(uint64_t bits)
{
	struct known v = known_nothing(bits, SITE_NONE);

	if (!bits)
		return known_exact(0);
	v.strides[0] = INT32_C(1) << MIN(__builtin_ctzll(bits), 30);
	return v;
}

struct known known_number(struct known v)
{
	bool untouched = !v.n && !v.unknown && !(v.keep & (v.keep + 1));

	if (v.form != FORM_LOADED)
		return v;
	return untouched ? known_nothing(v.keep, v.site) : within(possible(&v));
}

static struct known indexed(struct known v)
{
	v = known_number(v);
	v.unknown = possible(&v);
	v.form = FORM_INDEXED;
	v.pointer = POINTER_NONE;
	return v;
}

static void add_stride(struct known *v, int32_t stride)
{
	if (!v->strides[0])
		v->strides[0] = stride;
	else if (stride)
		v->strides[1] = v->strides[1] ? common_divisor(v->strides[1], stride) : stride;
}

static void cover_stride(struct known *v, int32_t stride)
{
	for (int i = 0; i < VALUE_STRIDES; i++)
		if (!stride || (v->strides[i] && stride % v->strides[i] == 0))
			return;
	add_stride(v, stride);
}

static bool is_among(const struct known *v, const struct known *choices)
{
	if (v->form > FORM_EITHER || choices->form > FORM_EITHER)
		return false;
	for (int i = 0; i < 2; i++) {
		uint64_t n = known_choice(*v, i).n;

		if (n != choices->n && n != known_choice(*choices, 1).n)
			return false;
	}
	return true;
}

/* The first value seen stays the anchor, so that a loop is described from where it starts. */
static struct known merge_numbers(struct known a, struct known b)
{
	int64_t distance = (int64_t)(b.n - a.n);
	struct known v;

	if (is_among(&b, &a) || is_among(&a, &b)) {
		v = is_among(&b, &a) ? a : b;
		v.pointer = a.pointer == b.pointer ? a.pointer : POINTER_NONE;
		v.site = a.site == b.site ? a.site : SITE_NONE;
		return v;
	}
	if (!fits_stride(distance))
		return known_nothing(UINT64_MAX, SITE_NONE);
	if (a.form == FORM_EXACT && b.form == FORM_EXACT)
		return (struct known){ .form = FORM_EITHER,
				       .n = a.n,
				       .strides = { (int32_t)distance } };
	if (a.form != FORM_INDEXED && b.form == FORM_INDEXED && distance < 0)
		return merge_numbers(b, a);
	v = indexed(a);
	v.unknown = (possible(&b) & ~v.unknown) ? from_lowest(v.unknown | possible(&b)) : v.unknown;
	v.site = SITE_NONE;
	cover_stride(&v, b.strides[0]);
	cover_stride(&v, b.strides[1]);
	cover_stride(&v, (int32_t)distance);
	return v;
}

bool known_merge(struct known *into, const struct known *other)
{
	struct known v = *into;

	if (known_same(into, other))
		return false;
	if (v.form == FORM_LOADED && other->form == FORM_LOADED && v.site == other->site) {
		v.unknown |= other->unknown | (v.n ^ other->n) | (v.keep ^ other->keep);
		v.keep &= other->keep;
		v.n &= other->n;
	} else {
		v = merge_numbers(known_number(v), known_number(*other));
		v.tag = MAX(into->tag, other->tag);
	}
	if (known_same(into, &v))
		return false;
	*into = v;
	return true;
}

/* Works out both outcomes, where one side is one of two numbers and the other is exact. */
static bool split(struct known a, struct known b, struct known (*op)(struct known, struct known),
		  struct known *v)
{
	struct known second;

	if (a.form + b.form != FORM_EITHER)
		return false;
	*v = op(known_choice(a, 0), known_choice(b, 0));
	second = op(known_choice(a, 1), known_choice(b, 1));
	known_merge(v, &second);
	return true;
}

struct known known_add(struct known a, struct known b)
{
	struct known v;

	a = known_number(a);
	b = known_number(b);
	if (a.form == FORM_EXACT && b.form != FORM_EXACT)
		return known_add(b, a);
	v = a;
	if (b.form == FORM_EXACT) {
		v.pointer = a.form == FORM_EXACT && (a.pointer || b.pointer) ? POINTER_WHOLE
									     : POINTER_NONE;
	} else if (a.site && a.site == b.site && !a.strides[1] && !b.strides[1] &&
		   fits_stride((int64_t)a.strides[0] + b.strides[0])) {
		v = indexed(a);
		v.strides[0] += b.strides[0];
		if (!v.strides[0])
			return known_exact(a.n + b.n);
	} else {
		v = indexed(a);
		v.site = SITE_NONE;
		add_stride(&v, b.strides[0]);
		add_stride(&v, b.strides[1]);
	}
	v.n += b.n;
	v.tag = MAX(a.tag, b.tag);
	if (v.form == FORM_INDEXED) {
		v.unknown = possible(&a) | possible(&b);
		v.unknown = possible(&a) & possible(&b) ? from_lowest(v.unknown) : v.unknown;
	}
	return v;
}

struct known known_multiply(struct known a, struct known b)
{
	int64_t factor = (int64_t)b.n;
	struct known v;

	if (a.form == FORM_EXACT && b.form == FORM_EXACT)
		return known_exact(a.n * b.n);
	if (a.form == FORM_EXACT)
		return known_multiply(b, a);
	if (split(a, b, known_multiply, &v))
		return v;
	if (b.form != FORM_EXACT)
		return known_nothing(UINT64_MAX, SITE_NONE);
	v = known_number(a);
	v.unknown =
		b.n & (b.n - 1) ? from_lowest(from_lowest(possible(&v)) * b.n) : possible(&v) * b.n;
	for (int i = 0; i < VALUE_STRIDES; i++) {
		if (!v.unknown || !fits_stride(factor) || !fits_stride(v.strides[i] * factor))
			return within(v.unknown);
		v.strides[i] *= (int32_t)factor;
	}
	v.n *= b.n;
	v.tag = 0;
	return v;
}

/* Compilers cut a scaled index down to 32 bits with a mask that also clears its idle low bits. */
static bool only_narrows(const struct known *v, uint64_t mask)
{
	uint64_t steps = v->n | (uint32_t)v->strides[0] | (uint32_t)v->strides[1];
	uint64_t below = ~from_lowest(mask), all = mask | below;

	return v->form == FORM_INDEXED && (uint32_t)mask >> 31 && !(all & (all + 1)) &&
	       !(steps & below) && v->n <= all;
}

struct known known_and(struct known a, struct known b)
{
	struct known v;

	if (a.form == FORM_EXACT && b.form == FORM_EXACT)
		return known_exact(a.n & b.n);
	if (b.form == FORM_LOADED && a.form != FORM_LOADED)
		return known_and(b, a);
	if (split(a, b, known_and, &v))
		return v;
	if (b.form == FORM_EXACT && !(possible(&a) & ~b.n))
		return a;
	if (b.form == FORM_EXACT && only_narrows(&a, b.n)) {
		a.unknown &= b.n;
		return a;
	}
	if (a.form != FORM_LOADED)
		return within(possible(&a) & possible(&b));
	if (b.form != FORM_EXACT) { /* any bit may be cleared */
		a.unknown = possible(&a);
		a.keep = a.n = 0;
	}
	a.n &= b.n;
	a.keep &= b.n;
	a.unknown &= possible(&b);
	return a;
}

/* Sets or flips, in a loaded value, bits that may be any of `bits`. */
static struct known disturb(struct known loaded, uint64_t bits)
{
	loaded.unknown |= bits;
	loaded.keep &= ~bits;
	loaded.n &= ~bits;
	return loaded;
}

/* What is put where a field has just been cleared is taken to fit in it. */
static uint64_t fitted(const struct known *loaded, uint64_t bits)
{
	uint64_t below_top = loaded->keep ? UINT64_MAX >> __builtin_clzll(loaded->keep) : 0;
	uint64_t hole = bits & below_top & ~possible(loaded);

	return hole && !(below_top & (0 - (hole & (0 - hole))) & ~bits) ? hole : bits;
}

/* Of two loaded values, the one that keeps more is being modified. */
static bool is_more_loaded(const struct known *a, const struct known *b)
{
	return a->form == FORM_LOADED &&
	       (b->form != FORM_LOADED ||
		__builtin_popcountll(a->keep) > __builtin_popcountll(b->keep));
}

struct known known_or(struct known a, struct known b)
{
	struct known v;

	if (a.form == FORM_EXACT && b.form == FORM_EXACT)
		return (struct known){ .n = a.n | b.n, .tag = MAX(a.tag, b.tag) };
	if (is_more_loaded(&b, &a))
		return known_or(b, a);
	if (split(a, b, known_or, &v))
		return v;
	if (a.form == FORM_LOADED && b.form == FORM_EXACT) {
		a.n |= b.n;
		a.keep &= ~b.n;
		a.unknown &= ~b.n;
		return a;
	}
	/* Compilers add with `orr` where no bits overlap. */
	if (!(possible(&a) & possible(&b)) && a.form != FORM_LOADED)
		return known_add(a, b);
	if (a.form == FORM_LOADED)
		return disturb(a, fitted(&a, possible(&b)));
	return within(possible(&a) | possible(&b));
}

struct known known_xor(struct known a, struct known b)
{
	if (a.form == FORM_EXACT && b.form == FORM_EXACT)
		return known_exact(a.n ^ b.n);
	if (is_more_loaded(&b, &a))
		return known_xor(b, a);
	if (a.form == FORM_LOADED)
		return disturb(a, possible(&b));
	return within(possible(&a) | possible(&b));
}

struct known known_shift_right(struct known v, unsigned by)
{
	if (!by)
		return v;
	return v.form == FORM_EXACT ? known_exact(v.n >> by) : within(possible(&v) >> by);
}

struct known known_extend(struct known v, unsigned bits, bool is_signed)
{
	uint64_t mask = a64_ones(bits);

	if (bits >= 64 || !(possible(&v) & ~(mask >> is_signed)))
		return v;
	if (v.form == FORM_EXACT)
		return known_exact(is_signed ? (uint64_t)a64_signed(v.n, bits) : v.n & mask);
	if (v.form != FORM_INDEXED && !is_signed)
		return known_and(v, known_exact(mask));
	v = indexed(v);
	v.n = bits < 8 ? 0 : (uint64_t)a64_signed(v.n, bits);
	v.unknown = is_signed ? from_lowest(v.unknown) : v.unknown & mask;
	v.tag = 0;
	return v;
}
