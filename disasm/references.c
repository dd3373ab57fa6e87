/* Collects what each instruction and each pointer refers to. */
#include <stdlib.h>

#include "disasm/flow.h"
#include "disasm/passes.h"

struct collector {
	struct flow flow;
	struct analysis *an;
	struct clues *clues;
};

static void add(struct collector *c, uint64_t from, uint64_t to, enum reference_kind kind)
{
	struct reference *r = ARENA_PUSH(c->flow.arena, c->an->by_source, c->an->nreferences);

	if (r)
		*r = (struct reference){ from, to, kind };
}

static void add_address(struct collector *c, uint64_t from, uint64_t to)
{
	struct span text = text_at(c->an->code.image, to);

	add(c, from, to, REFERENCE_ADDRESS);
	if (text.len)
		guess_note(c->clues, c->flow.function, &text, 1, c->flow.arena);
}

static bool is_address(const struct known *v)
{
	return v->form == FORM_EXACT && v->pointer;
}

/* A plain number that is used as an address is a device's, unless it is a null pointer's member. */
static bool is_outside(const struct image *image, const struct known *v)
{
	return v->form == FORM_EXACT && v->n > UINT16_MAX && !image_segment_at(image, v->n);
}

/* A pointer in a table of offsets or a literal pool is as good as one made by adr. */
static const struct image_pointer *fixed_pointer(const struct image *image,
						 const struct known *address, unsigned size)
{
	const struct image_pointer *p;

	if (!is_address(address) || size != sizeof(uint64_t))
		return NULL;
	p = image_pointer_at(image, address->n);
	return p && (!image_segment_at(image, p->addr)->writable || image_is_code(image, p->addr) ||
		     !image->pointers_guessed)
		       ? p
		       : NULL;
}

static void load(void *context, const struct known *address, unsigned size, struct known *value)
{
	const struct image *image = ((struct collector *)context)->an->code.image;
	const struct image_pointer *p = fixed_pointer(image, address, size);

	if (p && text_at(image, p->target).len)
		*value = (struct known){ .n = p->target, .pointer = POINTER_WHOLE };
}

static void note_access(struct collector *c, uint64_t addr, const struct a64 *i,
			const struct machine *m)
{
	struct known address;
	const struct image_pointer *p;

	if (i->op != A64_LOAD_LITERAL && m->regs[i->rn].form != FORM_EXACT)
		return;
	address = machine_address(m, i, addr);
	if (!is_address(&address) && !is_outside(c->an->code.image, &address))
		return;
	add(c, addr, address.n, i->op == A64_STORE ? REFERENCE_WRITE : REFERENCE_READ);
	p = i->op == A64_STORE ? NULL : fixed_pointer(c->an->code.image, &address, i->size);
	if (p)
		add_address(c, addr, p->target);
}

/* A small number that is passed along with a source path is a line in that file. */
static void mark_lines(const struct collector *c, const struct machine *m)
{
	for (size_t k = 0; k < A64_ARGUMENTS + m->nspills; k++) {
		const struct known *v =
			k < A64_ARGUMENTS ? &m->regs[k] : &m->spills[k - A64_ARGUMENTS].value;

		if (v->form == FORM_EXACT && !v->pointer && v->n <= UINT16_MAX &&
		    v->site >= SITE_FIRST_WORD)
			code_mark(&c->an->code, flow_site_addr(&c->flow, v->site), MARK_LINE);
	}
}

/* Apple's convention puts the variable arguments, as of printf(), on the stack. */
static void note_arguments(struct collector *c, const struct machine *m)
{
	struct span texts[A64_ARGUMENTS + MACHINE_SLOTS];
	bool has_path = false;
	size_t n = 0;

	for (size_t k = 0; k < A64_ARGUMENTS + m->nspills; k++) {
		const struct known *v =
			k < A64_ARGUMENTS ? &m->regs[k] : &m->spills[k - A64_ARGUMENTS].value;

		if (v->form != FORM_EXACT || v->pointer != POINTER_WHOLE)
			continue;
		texts[n] = text_at(c->an->code.image, v->n);
		has_path |= is_source_path(texts[n]);
		n += texts[n].len != 0;
	}
	if (has_path)
		mark_lines(c, m);
	if (n > 1)
		guess_note(c->clues, c->flow.function, texts, n, c->flow.arena);
}

static void visit(void *context, uint64_t addr, const struct a64 *i, const struct machine *m)
{
	struct collector *c = context;
	const struct function *f = c->flow.function;
	uint64_t target = a64_target(i, addr);
	bool leaves = a64_is_jump(i) && target - f->addr >= f->size;
	bool offsets =
		(i->op == A64_ADD || i->op >= A64_LOAD) && i->rm == A64_ZR && i->rn != A64_ZR;

	if (offsets && m->regs[i->rn].pointer == POINTER_PAGE)
		code_mark(&c->an->code, addr, MARK_OFFSET);
	if (i->op == A64_CALL || leaves)
		add(c, addr, target, leaves ? REFERENCE_JUMP : REFERENCE_CALL);
	else if (i->op == A64_ADR)
		add_address(c, addr, target);
	else if (i->op >= A64_LOAD)
		note_access(c, addr, i, m);
	else if (offsets && i->size == 8 && is_address(&m->regs[i->rn]))
		add_address(c, addr, m->regs[i->rn].n + (uint64_t)i->imm);
	if (a64_is_call(i) || leaves)
		note_arguments(c, m);
}

static int by_source(const void *left, const void *right)
{
	const struct reference *a = left, *b = right;

	if (a->from != b->from)
		return COMPARE(a->from, b->from);
	return a->kind != b->kind ? COMPARE(b->kind, a->kind) : COMPARE(a->to, b->to);
}

static int by_target(const void *left, const void *right)
{
	const struct reference *a = left, *b = right;

	return a->to != b->to ? COMPARE(a->to, b->to) : by_source(a, b);
}

/* A guessed pointer is often just a small number: believe it only where something starts. */
static bool is_believable(const struct analysis *an, const struct image_pointer *p)
{
	if (!an->code.image->pointers_guessed)
		return true;
	if (function_at(an, p->addr))
		return false;
	return !function_at(an, p->target) || function_starting(an, p->target);
}

int references_find(struct analysis *an, struct clues *clues, struct arena *a)
{
	const struct image *image = an->code.image;
	struct collector c = { .an = an, .clues = clues };

	c.flow = (struct flow){ .an = an, .memory = { load, &c }, .visit = visit, .arena = a };
	for (size_t k = 0; k < an->nfunctions; k++)
		if (flow_run(&c.flow, &an->functions[k], NULL) < 0)
			return -1;
	for (size_t k = 0; k < image->npointers; k++)
		if (is_believable(an, &image->pointers[k]))
			add(&c, image->pointers[k].addr, image->pointers[k].target,
			    REFERENCE_POINTER);
	an->by_target = arena_copy(a, an->by_source, an->nreferences * sizeof(*an->by_source));
	if (a->diag->no_memory)
		return -1;
	if (an->nreferences) {
		qsort(an->by_source, an->nreferences, sizeof(*an->by_source), by_source);
		qsort(an->by_target, an->nreferences, sizeof(*an->by_target), by_target);
	}
	return 0;
}
