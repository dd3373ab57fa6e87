#include "anefw/comment.h"

enum {
	MAX_ACCESSES = 4, /* an accessor's instruction has one for each of its callers */
};

void comment_seek(struct commenter *c, uint64_t addr)
{
	c->next_reference = COUNT_BELOW(c->an->by_source, c->an->nreferences, from, addr);
	c->next_access = COUNT_BELOW(c->mmio->accesses, c->mmio->naccesses, at, addr);
	c->built = 0;
}

static struct out *next_remark(struct commenter *c)
{
	out_str(&c->text, c->text.len ? ", " : "");
	return &c->text;
}

static bool remark_on_accesses(struct commenter *c, uint64_t addr)
{
	size_t n = 0;

	for (; c->next_access < c->mmio->naccesses; c->next_access++) {
		const struct mmio_access *access = &c->mmio->accesses[c->next_access];

		if (access->at != addr)
			break;
		if (n++ < MAX_ACCESSES)
			write_access(next_remark(c), access);
	}
	if (n > MAX_ACCESSES)
		out_printf(&c->text, " and %zu more", n - MAX_ACCESSES);
	return n;
}

/* An address that has no name is still news, unless it is the operand itself. */
static void remark_on_reference(struct commenter *c, const struct line *line,
				const struct reference *r)
{
	size_t before = c->text.len;
	struct out *o = next_remark(c);

	if (write_place(o, c->an, r->to))
		return;
	if (a64_distance_bits(line->word) && r->to == a64_target(&line->i, line->addr))
		o->len = before;
	else
		out_hex(o, r->to);
}

static void remark_on_references(struct commenter *c, const struct line *line, bool silently)
{
	for (; c->next_reference < c->an->nreferences; c->next_reference++) {
		const struct reference *r = &c->an->by_source[c->next_reference];

		if (r->from >= line->addr && r->from - line->addr >= A64_SIZE)
			break;
		if (!silently)
			remark_on_reference(c, line, r);
	}
}

/* The last movk of a constant shows all of it. */
static void remark_on_constant(struct commenter *c, const struct line *line, uint32_t next_word)
{
	const struct a64 *i = &line->i;
	bool starts = i->op == A64_OR && i->rn == A64_ZR && i->rm == A64_ZR;
	bool continues =
		i->op == A64_MOVK && (c->built & a64_bit(i->rd)) && !(line->marks & MARK_LABEL);
	struct a64 next;
	uint64_t *v;

	if (a64_is_call(i) || a64_stops(i) || (line->marks & (MARK_LABEL | MARK_CASE | MARK_START)))
		c->built = 0;
	c->built &= ~i->writes;
	if ((!starts && !continues) || i->rd == A64_ZR)
		return;
	c->built |= a64_bit(i->rd);
	v = &c->constants[i->rd];
	*v = starts ? (uint64_t)i->imm
		    : (*v & ~(UINT64_C(0xffff) << i->shift)) | (uint64_t)i->imm << i->shift;
	*v &= a64_ones(i->size * 8u);
	if (starts)
		return;
	next = a64_decode(next_word);
	if (next.op != A64_MOVK || next.rd != i->rd)
		out_hex(next_remark(c), *v);
}

void comment_make(struct commenter *c, const struct line *line, uint32_t next_word)
{
	const struct string *string =
		line->text ? NULL : string_at(c->an, line->addr + A64_SIZE - 1);
	const char *name = line->i.op == A64_SYSTEM_REGISTER
				   ? firmware_system_register(c->fw, (uint32_t)line->i.imm)
				   : NULL;

	c->text.len = 0;
	remark_on_references(c, line, remark_on_accesses(c, line->addr));
	remark_on_constant(c, line, next_word);
	if (name)
		out_str(next_remark(c), name);
	if (string && string->addr >= line->addr)
		write_place(next_remark(c), c->an, string->addr);
}
