/*
 * The quick way through a long dump. Nearly all of its lines are plain:
 *
 *     REGISTER FIELD=VALUE ...
 *
 * with a register that an earlier line has named, raw bits or its fields in order and spelt as in
 * the database, and each value one number or enum name. Whatever is not, mistakes included, is left
 * untouched for register.c, which alone defines the language.
 *
 * A plain line means the same wherever it stands, and most come again in later tasks, so their
 * effects are remembered.
 */
#include "text/parse/parser.h"

#include "base/number.h"

enum {
	MAX_SAFE_DIGITS = 15, /* that fit 63 bits, even in hex */
	GAP_STEP = 4,
	NREMEMBERED = 1024,
	READ_AHEAD = 2048,
	MAX_REMEMBERED_LINE = 112,
};

struct setting {
	uint32_t mask, word;
	uint16_t cell, count;
};

struct plain_line {
	struct setting setting;
	uint32_t len;
	uint8_t text[MAX_REMEMBERED_LINE];
};

static const struct ref *take_register(const struct parser *p, struct scanner *s)
{
	const uint8_t *blank = memchr(s->at, ' ', MIN((size_t)(s->end - s->at), FULL_NAME_SIZE));
	struct span name = { s->at, blank ? (size_t)(blank - s->at) : 0 };

	/* The gap between the columns is a third of the text. */
	for (s->at += name.len; s->end - s->at > GAP_STEP && memcmp(s->at, "    ", GAP_STEP) == 0;)
		s->at += GAP_STEP;
	return register_recall(p, name, NAME_REGISTER);
}

/* With its `=`. */
static bool take_field_name(struct scanner *s, const char *name)
{
	const uint8_t *at = s->at;

	while (*name && at < s->end && *at == (uint8_t)*name) {
		at++;
		name++;
	}
	if (*name || at == s->end || *at != '=')
		return false;
	s->at = at + 1;
	return true;
}

static bool take_integer(struct scanner *s, const struct field *f, uint32_t *bits)
{
	bool hex = s->end - s->at > 2 && s->at[0] == '0' && s->at[1] == 'x';
	const uint8_t *first = s->at + (hex ? 2 : 0), *at = first;
	const uint8_t *limit = first + MIN(s->end - first, MAX_SAFE_DIGITS);
	unsigned radix = hex ? 16 : 10, digit;
	uint64_t value = 0;

	for (; at < limit && (digit = (unsigned)hex_digit(*at)) < radix; at++)
		value = value * radix + digit;
	*bits = (uint32_t)(value >> f->shift) & f->mask >> f->lsb;
	if (at == first || at == limit || char_classes[*at] & (CHAR_WORD | CHAR_DOT) ||
	    (uint64_t)*bits << f->shift != value)
		return false;
	s->at = at;
	return true;
}

static bool take_value(struct scanner *s, const struct field *f, uint32_t *bits)
{
	struct span text;
	struct number n;
	struct ref ref;

	if (!field_is_float(f) && f->type != TYPE_INT && take_integer(s, f, bits))
		return true;
	text = scan_run(s, CHAR_WORD | CHAR_DOT);
	if (enum_value(f, text, bits))
		return true;
	ref = ref_of_field(f, 0);
	return is_digit(span_u8(text, 0)) && number_parse(text, &n) &&
	       value_encode(&ref, n, bits, LOC_NONE, NULL) == 0;
}

/* As a field without a name. */
static bool take_bit_range(struct scanner *s, struct field *f)
{
	const uint8_t *start = s->at++;
	struct ref ref = { 0 };

	scan_run(s, CHAR_WORD);
	if (scan_accept(s, ':'))
		scan_run(s, CHAR_WORD);
	if (!scan_accept(s, ']') || name_parse_bits((struct span){ start, (size_t)(s->at - start) },
						    &ref, LOC_NONE, NULL) < 0)
		return false;
	*f = (struct field){ .mask = ref_mask(&ref), .lsb = (uint8_t)ref.lsb };
	return ref.width < 32 && scan_accept(s, '=');
}

static const struct field *take_field(struct scanner *s, const struct reg *r, size_t *next)
{
	while (*next < r->nfields) {
		const struct field *f = r->fields[(*next)++];

		if (take_field_name(s, f->item.name))
			return f;
	}
	return NULL;
}

/* An operator, or anything else after a value, is no field's name, and so ends the attempt. */
static bool take_fields(struct scanner *s, const struct reg *r, struct setting *set)
{
	for (size_t next = 0; !scan_statement_ends(s);) {
		struct field raw;
		const struct field *f = &raw;
		uint32_t bits;

		if (*s->at == '[' ? !take_bit_range(s, &raw) || !take_integer(s, f, &bits)
				  : !(f = take_field(s, r, &next)) || !take_value(s, f, &bits))
			return false;
		set->mask |= f->mask;
		set->word = field_put(f, set->word, bits);
	}
	return set->mask != 0;
}

/* Setting ids, links or the dependency has further effects. */
static bool touches_framing(const struct parser *p, const struct reg *r, uint32_t mask)
{
	ARRAY_EACH(struct field *const, f, r->fields, r->nfields + r->nshadowed)
		if ((*f)->mask & mask && ((*f)->computed || *f == p->ids.dependency))
			return true;
	return r->cell == p->r->gen->map->header_words;
}

static bool learn(const struct parser *p, struct span line, struct plain_line *known)
{
	struct scanner s = p->in;
	const struct ref *word = take_register(p, &s);
	struct setting set = { 0 };

	if (!word || !word->reg || !take_fields(&s, word->reg, &set) ||
	    (scan_peek(&s) != '\n' && scan_peek(&s) != '#') ||
	    (ref_in_header(word) && touches_framing(p, word->reg, set.mask)))
		return false;
	set.cell = (uint16_t)ref_cell(word);
	set.count = (uint16_t)word->count;
	known->setting = set;
	known->len = (uint32_t)line.len;
	memcpy(known->text, line.data, line.len);
	return true;
}

struct plain_line *plain_lines_new(struct arena *a)
{
	return arena_alloc(a, NREMEMBERED, sizeof(struct plain_line));
}

/* A sample of the name and of the values tells most lines apart, at a fifth of the cost. */
static uint64_t hash_line(struct span line)
{
	uint64_t name = hash_mix(span_u64(line, 8), span_u64(line, 16) << 1);
	uint64_t values = hash_mix(span_u64(line, line.len - 16), span_u64(line, line.len - 8) * 3);

	return hash_mix(name + line.len, values + span_u64(line, line.len * 5 / 8));
}

bool take_plain_line(struct parser *p)
{
	const uint8_t *start = p->in.at;
	const uint8_t *end =
		memchr(start, '\n', MIN((size_t)(p->in.end - start), MAX_REMEMBERED_LINE));
	struct span line = { start, end ? (size_t)(end - start) : 0 };
	struct plain_line *known = &p->plain_lines[hash_line(line) % NREMEMBERED];
	const struct setting *set = &known->setting;

	__builtin_prefetch(start + MIN(p->in.end - start, READ_AHEAD));
	if (!line.len ||
	    !(span_equal(line, (struct span){ known->text, known->len }) || learn(p, line, known)))
		return false;
	for (unsigned i = 0; i < set->count; i++)
		cell_set(&p->state->cells[set->cell + i], set->mask, set->word);
	p->in.at = end;
	return true;
}
