/*
 * Pairs functions by keys that exactly one unpaired function has in each image: names first, then
 * code and strings. Each pair then makes keys for its callers, its callees and its neighbours, and
 * so on until nothing more is found.
 */
#include "disasm/match.h"

#include <stdlib.h>

#include "base/table.h"
#include "disasm/export.h"
#include "disasm/image.h"
#include "disasm/noise.h"

enum {
	MAX_ROUNDS = 16,
	MAX_HASHED = 1 << 10, /* bytes of a string */
	MIN_TELLING = 16,     /* bytes of code: shorter functions are alike by chance */
	MIN_LIKENESS = 60,    /* per cent */
	NEAR = 4,	      /* functions that may have come or gone between neighbours */
	BUCKETS = 256,
};

struct keyed {
	uint64_t key;
	bool is_new;
	struct match *match;
};

struct matcher {
	struct match_side *old, *new;
	struct keyed *keyed; /* room for all functions */
	uint64_t npairs;
};

typedef uint64_t key_function(const struct match_side *side, const struct match *m); /* 0: none */

struct match *match_at(const struct match_side *side, uint64_t addr)
{
	const struct function *f = function_at(side->an, addr);

	return f ? &side->at[f - side->an->functions] : NULL;
}

bool function_is_named(const struct function *f)
{
	struct span name = span_of_string(f->name);

	return f->naming >= NAMED_BY_SYMBOL && !span_starts_with(name, "sub_") &&
	       !span_starts_with(name, GUESS_PREFIX);
}

bool symbols_differ(const struct function *f, const struct function *g)
{
	return f->naming == NAMED_BY_SYMBOL && g->naming == NAMED_BY_SYMBOL &&
	       function_is_named(f) && function_is_named(g) && strcmp(f->name, g->name) != 0;
}

uint64_t string_hash(const struct string *s, uint64_t addr)
{
	return hash_without_noise(span_clip(s->text, addr - s->addr, MAX_HASHED));
}

static uint64_t id_at(const struct match_side *side, uint64_t addr)
{
	const struct match *m = match_at(side, addr);

	return m ? m->id : 0;
}

static void count_words(const struct match_side *side, const struct function *f, int64_t sign,
			int64_t counts[BUCKETS])
{
	struct span bytes = span_clip(image_bytes(side->an->code.image, f->addr), 0, f->size);

	for (size_t off = 0; off < bytes.len; off += A64_SIZE) {
		uint32_t word = span_u32(bytes, off);
		bool is_branch = (word >> 26 & 7) == 5, is_adr = (word >> 24 & 0x1f) == 0x10;

		/* Distances and the choice of registers say nothing. */
		word = is_branch ? word >> 26 : is_adr ? 0 : word >> 10;
		counts[hash_mix(1, word) % BUCKETS] += sign;
	}
}

/* How many of their instructions they have in common, in any order, in per cent. */
static unsigned likeness(const struct matcher *m, const struct match *old, const struct match *new)
{
	const struct function *f = old->function, *g = new->function;
	uint64_t total = (f->size + g->size) / A64_SIZE, apart = 0;
	int64_t counts[BUCKETS] = { 0 };

	if (f->shape == g->shape)
		return 100;
	if ((old->string_set && new->string_set && !(old->string_set & new->string_set)) ||
	    !total || MAX(f->size, g->size) > 3 * MIN(f->size, g->size))
		return 0;
	count_words(m->old, f, 1, counts);
	count_words(m->new, g, -1, counts);
	for (size_t i = 0; i < BUCKETS; i++)
		apart += (uint64_t)llabs(counts[i]);
	return (unsigned)(100 * (total - MIN(apart, total)) / total);
}

static bool may_pair(const struct match *old, const struct match *new, enum match_reason reason)
{
	return !old->partner && !new->partner &&
	       (reason == MATCHED_BY_CODE || !symbols_differ(old->function, new->function));
}

static void pair(struct matcher *m, struct match *old, struct match *new, enum match_reason reason)
{
	if (!old || !new || !may_pair(old, new, reason) ||
	    (reason > MATCHED_BY_STRINGS && likeness(m, old, new) < MIN_LIKENESS))
		return;
	old->partner = new;
	new->partner = old;
	old->reason = new->reason = reason;
	old->id = new->id = hash_mix(1, ++m->npairs);
}

static int compare_keyed(const void *a, const void *b)
{
	const struct keyed *x = a, *y = b;

	if (x->key != y->key)
		return COMPARE(x->key, y->key);
	return x->is_new != y->is_new ? COMPARE(x->is_new, y->is_new) : COMPARE(x->match, y->match);
}

static size_t add_keys(const struct matcher *m, size_t n, const struct match_side *side,
		       key_function *key_of)
{
	for (size_t i = 0; i < side->an->nfunctions; i++) {
		uint64_t key = side->at[i].partner ? 0 : key_of(side, &side->at[i]);

		if (key)
			m->keyed[n++] = (struct keyed){ key, side == m->new, &side->at[i] };
	}
	return n;
}

static void pair_by_key(struct matcher *m, key_function *key_of, enum match_reason reason)
{
	size_t n = add_keys(m, add_keys(m, 0, m->old, key_of), m->new, key_of);
	const struct keyed *k = m->keyed;

	qsort(m->keyed, n, sizeof(*k), compare_keyed);
	for (size_t i = 0, first_new, end; i < n; i = end) {
		for (first_new = end = i; end < n && k[end].key == k[i].key; end++)
			first_new += !k[end].is_new;
		if (end != i + 2 && reason != MATCHED_AS_TWIN)
			continue;
		for (size_t d = 0; i + d < first_new && first_new + d < end; d++)
			pair(m, k[i + d].match, k[first_new + d].match, reason);
	}
}

static uint64_t key_name(const struct match_side *side, const struct match *m)
{
	(void)side;
	return !function_is_named(m->function) ? 0
					       : hash_bytes(1, span_of_string(m->function->name));
}

static uint64_t key_twin(const struct match_side *side, const struct match *m)
{
	(void)side;
	return hash_mix(m->function->shape, m->strings);
}

static uint64_t key_code(const struct match_side *side, const struct match *m)
{
	return m->function->size < MIN_TELLING ? 0 : key_twin(side, m);
}

static uint64_t key_strings(const struct match_side *side, const struct match *m)
{
	(void)side;
	return m->strings;
}

static uint64_t key_callees(const struct match_side *side, const struct match *m)
{
	struct references out = function_references(side->an, m->function);
	uint64_t hash = 0;

	for (size_t i = 0; i < out.n; i++)
		hash += id_at(side, out.at[i].to);
	return hash;
}

static uint64_t key_callers(const struct match_side *side, const struct match *m)
{
	struct references in = references_to(side->an, m->function->addr, 1);
	uint64_t hash = 0;

	for (size_t i = 0; i < in.n; i++)
		hash += id_at(side, in.at[i].from);
	return hash;
}

static uint64_t key_calls(const struct match_side *side, const struct match *m)
{
	return 3 * key_callees(side, m) + key_callers(side, m);
}

static uint64_t key_code_and_callees(const struct match_side *side, const struct match *m)
{
	uint64_t callees = key_callees(side, m);

	return callees ? hash_mix(callees, m->function->shape) : 0;
}

static uint64_t id_in_slot(const struct match_side *side, uint64_t slot)
{
	const struct image_pointer *p = image_pointer_at(side->an->code.image, slot);

	return p ? id_at(side, p->target) : 0;
}

static uint64_t key_table(const struct match_side *side, const struct match *m)
{
	struct references in = references_to(side->an, m->function->addr, 1);
	uint64_t hash = 0;

	for (size_t i = 0; i < in.n; i++)
		if (in.at[i].kind == REFERENCE_POINTER)
			hash += 3 * id_in_slot(side, in.at[i].from - POINTER_SIZE) +
				id_in_slot(side, in.at[i].from + POINTER_SIZE);
	return hash;
}

/* Two functions with the same code call the same functions at the same places. */
static void pair_callees(struct matcher *m, const struct match *old)
{
	struct references x = function_references(m->old->an, old->function);
	struct references y = function_references(m->new->an, old->partner->function);

	if (old->function->shape != old->partner->function->shape || x.n != y.n)
		return;
	for (size_t i = 0; i < x.n; i++)
		pair(m, match_at(m->old, x.at[i].to), match_at(m->new, y.at[i].to),
		     MATCHED_BY_CALLS);
}

/* The unpaired function `steps` away, or NULL. */
static struct match *neighbour(const struct match_side *side, const struct match *m, int steps)
{
	ptrdiff_t i = m - side->at + steps;

	return i >= 0 && (size_t)i < side->an->nfunctions && !side->at[i].partner ? &side->at[i]
										  : NULL;
}

static void pair_neighbours(struct matcher *m, const struct match *old, int direction)
{
	struct match *best_old = NULL, *best_new = NULL, *x, *y;
	unsigned best = 0;

	for (int i = 1; i <= NEAR && (x = neighbour(m->old, old, i * direction)); i++) {
		for (int k = 1; k <= NEAR && (y = neighbour(m->new, old->partner, k * direction));
		     k++) {
			unsigned score = may_pair(x, y, MATCHED_BY_ORDER) ? likeness(m, x, y) : 0;

			if (score > best) {
				best = score;
				best_old = x;
				best_new = y;
			}
		}
	}
	pair(m, best_old, best_new, MATCHED_BY_ORDER);
}

static void pair_by_context(struct matcher *m)
{
	for (size_t i = 0; i < m->old->an->nfunctions; i++)
		if (m->old->at[i].partner)
			pair_callees(m, &m->old->at[i]);
	pair_by_key(m, key_code_and_callees, MATCHED_BY_CALLS);
	pair_by_key(m, key_calls, MATCHED_BY_CALLS);
	pair_by_key(m, key_table, MATCHED_BY_TABLE);
}

static void pair_by_order(struct matcher *m)
{
	size_t n = m->old->an->nfunctions;

	if (n && m->new->an->nfunctions)
		pair(m, m->old->at, m->new->at, MATCHED_BY_ORDER);
	for (size_t i = 0; i < n; i++)
		if (m->old->at[i].partner)
			pair_neighbours(m, &m->old->at[i], 1);
	for (size_t i = n; i-- > 0;)
		if (m->old->at[i].partner)
			pair_neighbours(m, &m->old->at[i], -1);
}

static void hash_strings(const struct analysis *an, struct match *m)
{
	struct references out = function_references(an, m->function);

	for (size_t i = 0; i < out.n; i++) {
		const struct string *s = string_at(an, out.at[i].to);
		uint64_t hash;

		if (!s ||
		    without_stack_filler(span_clip(s->text, 0, MAX_HASHED)).data != s->text.data)
			continue; /* that is the top of a stack */
		hash = string_hash(s, out.at[i].to);
		m->strings += hash;
		m->string_set |= UINT64_C(1) << hash % 64;
	}
}

static int open_side(struct match_side *side, const struct analysis *an, struct arena *a)
{
	*side = (struct match_side){ an, arena_alloc(a, an->nfunctions, sizeof(*side->at)) };
	for (size_t i = 0; side->at && i < an->nfunctions; i++) {
		side->at[i].function = &an->functions[i];
		hash_strings(an, &side->at[i]);
	}
	return side->at ? 0 : -1;
}

int match_functions(struct matching *result, const struct analysis *old, const struct analysis *new,
		    struct arena *a)
{
	struct matcher m = { &result->old, &result->new, NULL, 0 };

	m.keyed = arena_alloc(a, old->nfunctions + new->nfunctions, sizeof(*m.keyed));
	if (!m.keyed || open_side(m.old, old, a) < 0 || open_side(m.new, new, a) < 0)
		return -1;
	pair_by_key(&m, key_name, MATCHED_BY_NAME);
	pair_by_key(&m, key_code, MATCHED_BY_CODE);
	pair_by_key(&m, key_strings, MATCHED_BY_STRINGS);
	for (int round = 0; round < MAX_ROUNDS; round++) {
		uint64_t before = m.npairs;

		pair_by_context(&m);
		if (m.npairs == before || round >= MAX_ROUNDS / 2)
			pair_by_order(&m); /* the weakest sign waits for the others */
		if (m.npairs == before)
			break;
	}
	pair_by_key(&m, key_twin, MATCHED_AS_TWIN);
	return 0;
}

const char *match_reason_name(enum match_reason reason)
{
	static const char *const names[] = {
		[MATCHED_BY_NAME] = "name",	  [MATCHED_BY_CODE] = "code",
		[MATCHED_BY_STRINGS] = "strings", [MATCHED_BY_CALLS] = "calls",
		[MATCHED_BY_TABLE] = "table",	  [MATCHED_BY_ORDER] = "order",
		[MATCHED_AS_TWIN] = "twin",
	};

	return names[reason];
}
