#include "disasm/machine.h"

void machine_reset(struct machine *m, bool entry)
{
	for (uint32_t reg = 0; reg < A64_NREGS; reg++)
		m->regs[reg] = known_nothing(UINT64_MAX, entry ? SITE_ARGUMENT + reg : SITE_NONE);
	m->regs[A64_SP].site = entry ? SITE_STACK : SITE_NONE;
	m->nspills = 0;
}

static const struct spill *find_spill(const struct machine *m, int64_t offset, unsigned size)
{
	for (size_t i = 0; i < m->nspills; i++)
		if (m->spills[i].offset == offset && m->spills[i].size == size)
			return &m->spills[i];
	return NULL;
}

bool machine_merge(struct machine *into, const struct machine *other)
{
	bool changed = false;
	size_t kept = 0;

	for (size_t reg = 0; reg < A64_NREGS; reg++)
		if (!known_same(&into->regs[reg], &other->regs[reg]))
			changed |= known_merge(&into->regs[reg], &other->regs[reg]);
	for (size_t i = 0; i < into->nspills; i++) {
		const struct spill *twin =
			find_spill(other, into->spills[i].offset, into->spills[i].size);

		changed |= !twin || known_merge(&into->spills[i].value, &twin->value);
		if (twin)
			into->spills[kept++] = into->spills[i];
	}
	into->nspills = kept;
	return changed;
}

static bool is_on_stack(const struct known *address)
{
	return address->site == SITE_STACK && known_is_member(address);
}

/* The registers that a prologue saves would fill every slot. */
static bool is_worth_keeping(const struct known *v)
{
	bool inherited = v->site >= SITE_ARGUMENT + A64_ARGUMENTS && v->site < SITE_FIRST_WORD;

	return !inherited || v->form != FORM_INDEXED;
}

/* When the slots are full, the oldest goes. */
static void spill(struct machine *m, int64_t offset, unsigned size, const struct known *v)
{
	size_t kept = 0;

	for (size_t i = 0; i < m->nspills; i++) {
		uint64_t distance = (uint64_t)m->spills[i].offset - (uint64_t)offset;

		if (distance >= size && 0 - distance >= m->spills[i].size)
			m->spills[kept++] = m->spills[i];
	}
	m->nspills = kept;
	if (!v || !is_worth_keeping(v))
		return;
	if (m->nspills == MACHINE_SLOTS)
		memmove(m->spills, m->spills + 1, --m->nspills * sizeof(*m->spills));
	m->spills[m->nspills++] = (struct spill){ offset, size, known_extend(*v, size * 8, false) };
}

static struct known shifted_left(struct known v, unsigned by)
{
	return by ? known_multiply(v, known_exact(UINT64_C(1) << by)) : v;
}

struct known machine_operand(const struct machine *m, const struct a64 *i)
{
	struct known v = known_exact((uint64_t)i->imm);

	if (i->rm != A64_ZR) {
		v = known_extend(m->regs[i->rm], i->bits, i->is_signed);
		if (i->shift_kind == A64_LSL)
			v = shifted_left(v, i->shift);
		else if (i->shift_kind == A64_LSR)
			v = known_shift_right(v, i->shift);
		else
			v = known_nothing(UINT64_MAX, SITE_NONE);
	}
	return i->inverted ? known_xor(v, known_exact(UINT64_MAX)) : v;
}

struct known machine_address(const struct machine *m, const struct a64 *i, uint64_t addr)
{
	if (i->op == A64_LOAD_LITERAL)
		return (struct known){ .n = a64_target(i, addr), .pointer = POINTER_WHOLE };
	if (i->indexing == A64_POST_INDEX)
		return known_number(m->regs[i->rn]);
	return known_add(m->regs[i->rn], machine_operand(m, i));
}

static struct known extract(const struct machine *m, const struct a64 *i)
{
	struct known v = known_shift_right(machine_get(m, i->rn), i->shift);

	return shifted_left(known_extend(v, i->bits, i->is_signed), (unsigned)i->imm);
}

static struct known insert(struct known into, uint64_t mask, struct known bits)
{
	struct known v = known_or(known_and(into, known_exact(~mask)), known_number(bits));

	v.tag = into.tag;
	return v;
}

static struct known result_of(const struct machine *m, const struct a64 *i, uint64_t addr)
{
	struct known v = machine_get(m, i->rn), other;

	switch (i->op) {
	case A64_ADR:
		return (struct known){ .n = a64_target(i, addr), .pointer = POINTER_WHOLE };
	case A64_ADRP:
		return (struct known){ .n = a64_target(i, addr), .pointer = POINTER_PAGE };
	case A64_MOVK:
		return insert(v, UINT64_C(0xffff) << i->shift,
			      known_exact((uint64_t)i->imm << i->shift));
	case A64_ADD:
		return known_add(v, machine_operand(m, i));
	case A64_SUB:
		return known_add(v, known_multiply(machine_operand(m, i), known_exact(UINT64_MAX)));
	case A64_AND:
		return known_and(v, machine_operand(m, i));
	case A64_OR:
		return i->rn == A64_ZR ? machine_operand(m, i) : known_or(v, machine_operand(m, i));
	case A64_XOR:
		return known_xor(v, machine_operand(m, i));
	case A64_EXTRACT:
		return extract(m, i);
	case A64_INSERT:
		return insert(machine_get(m, i->rd), a64_ones(i->bits) << i->imm, extract(m, i));
	case A64_MADD:
		other = known_extend(machine_get(m, i->rm), i->bits, i->is_signed);
		v = known_multiply(known_extend(v, i->bits, i->is_signed), other);
		return known_add(machine_get(m, i->ra), v);
	case A64_SELECT:
		other = machine_get(m, i->rm);
		known_merge(&v, &other);
		return v;
	default:
		return known_nothing(UINT64_MAX, SITE_NONE);
	}
}

static void forget(struct machine *m, uint32_t regs, uint32_t site)
{
	for (; regs; regs &= regs - 1, site = SITE_NONE)
		m->regs[__builtin_ctz(regs)] = known_nothing(UINT64_MAX, site);
}

static struct known load(const struct machine *m, const struct known *address, unsigned size,
			 uint32_t site, const struct memory *memory)
{
	struct known v = { .form = FORM_LOADED, .keep = a64_ones(size * 8), .site = site };

	if (is_on_stack(address)) {
		const struct spill *slot = find_spill(m, (int64_t)address->n, size);

		return slot ? slot->value : v;
	}
	memory->load(memory->context, address, size, &v);
	return v;
}

static void transfer(struct machine *m, const struct a64 *i, uint64_t addr, uint32_t site,
		     const struct memory *memory)
{
	struct known address = machine_address(m, i, addr), base = machine_get(m, i->rn);
	uint32_t undone = i->writes;

	for (unsigned half = 0; half <= i->pair; half++, address.n += i->size) {
		unsigned reg = half ? i->ra : i->rd;
		struct known stored = machine_get(m, reg);

		if (i->op == A64_STORE && is_on_stack(&address)) {
			spill(m, (int64_t)address.n, i->size,
			      i->vector || i->atomic ? NULL : &stored);
		} else if (i->op != A64_STORE && reg != A64_ZR) {
			m->regs[reg] = load(m, &address, i->size, site + half, memory);
			undone &= ~a64_bit(reg);
		}
	}
	forget(m, undone, site);
	if (i->indexing != A64_OFFSET)
		m->regs[i->rn] = known_add(base, known_exact((uint64_t)i->imm));
}

void machine_step(struct machine *m, const struct a64 *i, uint64_t addr, uint32_t site,
		  const struct memory *memory)
{
	struct known v;

	if (i->op >= A64_LOAD) {
		transfer(m, i, addr, site, memory);
		return;
	}
	if (i->op < A64_ADR || i->rd == A64_ZR) {
		forget(m, i->writes, site);
		return;
	}
	/* x + 4x is 5x only if both are known to be the same x. */
	if (i->rn != A64_ZR && !m->regs[i->rn].site)
		m->regs[i->rn].site = site + 1;
	v = known_extend(result_of(m, i, addr), i->size * 8u, false);
	if (!v.site || (v.form == FORM_EXACT && i->rm == A64_ZR))
		v.site = site;
	m->regs[i->rd] = v;
}

void machine_call(struct machine *m, uint32_t clobbers, uint32_t site)
{
	for (size_t reg = 0; reg < A64_ARGUMENTS; reg++)
		if (is_on_stack(&m->regs[reg])) /* the callee may write to what it is shown */
			spill(m, (int64_t)m->regs[reg].n, sizeof(uint64_t), NULL);
	forget(m, clobbers, site);
}
