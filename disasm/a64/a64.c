/* The decoder follows the Arm manual's index by encoding: one function for each group. */
#include "disasm/a64/a64.h"

#define BIT(w, n) ((w) >> (n)&1)
#define MATCHES(w, mask, value) (((w)&UINT32_C(mask)) == UINT32_C(value))

/* Register 31 is the stack pointer in some places, and zero in the others. */
static uint8_t reg_or_sp(uint32_t w, unsigned lsb)
{
	return (uint8_t)a64_field(w, lsb, 5);
}

static uint8_t reg_or_zero(uint32_t w, unsigned lsb)
{
	return reg_or_sp(w, lsb) == 31 ? A64_ZR : reg_or_sp(w, lsb);
}

static int64_t signed_field(uint32_t w, unsigned lsb, unsigned width)
{
	return a64_signed(w >> lsb, width);
}

static void extend(struct a64 *i, uint32_t w)
{
	i->bits = (uint8_t)(8 << a64_field(w, 13, 2));
	i->is_signed = BIT(w, 15);
}

/* A run of ones, rotated within an element, which is repeated. */
static uint64_t logical_immediate(uint32_t w)
{
	unsigned imms = a64_field(w, 10, 6), size = 64, rotation;
	uint64_t v;

	if (!BIT(w, 22))
		for (size = 32; size > 2 && (imms & size);)
			size /= 2;
	v = a64_ones((imms & (size - 1)) + 1);
	rotation = a64_field(w, 16, 6) & (size - 1);
	if (rotation)
		v = (v >> rotation | v << (size - rotation)) & a64_ones(size);
	for (; size < 64; size *= 2)
		v |= v << size;
	return v;
}

static const uint8_t logical_ops[] = { A64_AND, A64_OR, A64_XOR, A64_AND };

static void move_wide(struct a64 *i, uint32_t w)
{
	unsigned opc = a64_field(w, 29, 2);
	uint64_t value = (uint64_t)a64_field(w, 5, 16) << 16 * a64_field(w, 21, 2);

	if (opc == 3) {
		i->op = A64_MOVK;
		i->rn = i->rd;
		i->imm = a64_field(w, 5, 16);
		i->shift = (uint8_t)(16 * a64_field(w, 21, 2));
	} else {
		i->op = opc == 1 ? A64_INVALID : A64_OR;
		i->rn = A64_ZR;
		i->imm = (int64_t)(opc ? value : ~value);
	}
}

static void bit_field(struct a64 *i, uint32_t w)
{
	unsigned last = i->size * 8u - 1;
	unsigned immr = a64_field(w, 16, 6) & last, imms = a64_field(w, 10, 6) & last;

	i->op = a64_field(w, 29, 2) == 1 ? A64_INSERT : A64_EXTRACT;
	i->is_signed = a64_field(w, 29, 2) == 0;
	i->shift = (uint8_t)(imms >= immr ? immr : 0);
	i->bits = (uint8_t)(imms + 1 - i->shift);
	i->imm = imms >= immr ? 0 : last + 1 - immr;
	if (i->op == A64_INSERT)
		i->reads = a64_bit(i->rd);
}

static void data_immediate(struct a64 *i, uint32_t w)
{
	i->rd = reg_or_zero(w, 0);
	i->rn = reg_or_zero(w, 5);
	switch (a64_field(w, 23, 3)) {
	case 0:
	case 1:
		i->op = BIT(w, 31) ? A64_ADRP : A64_ADR;
		i->rn = A64_ZR;
		i->size = 8;
		i->imm = (signed_field(w, 5, 19) * 4 + a64_field(w, 29, 2)) *
			 (BIT(w, 31) ? 4096 : 1);
		break;
	case 2:
		i->op = BIT(w, 30) ? A64_SUB : A64_ADD;
		i->sets_flags = BIT(w, 29);
		i->rd = i->sets_flags ? i->rd : reg_or_sp(w, 0);
		i->rn = reg_or_sp(w, 5);
		i->imm = a64_field(w, 10, 12) << 12 * BIT(w, 22);
		break;
	case 4:
		i->op = logical_ops[a64_field(w, 29, 2)];
		i->sets_flags = a64_field(w, 29, 2) == 3;
		i->rd = i->sets_flags ? i->rd : reg_or_sp(w, 0);
		i->imm = (int64_t)logical_immediate(w);
		break;
	case 5:
		move_wide(i, w);
		break;
	case 6:
		bit_field(i, w);
		break;
	default:
		break;
	}
}

static void multiply(struct a64 *i, uint32_t w)
{
	unsigned kind = a64_field(w, 21, 3);

	if (kind == 2 || kind == 6) /* the high half */
		return;
	i->ra = reg_or_zero(w, 10);
	if (BIT(w, 15))
		return;
	i->op = A64_MADD;
	i->bits = kind ? 32 : 64;
	i->is_signed = kind == 1;
}

static void one_source(struct a64 *i, uint32_t w)
{
	i->rm = A64_ZR;
	if (!MATCHES(w, 0xffff8000, 0xdac10000))
		return;
	i->op = MATCHES(w, 0xfffffbff, 0xdac103fe) ? A64_ENTRY : A64_AUTHENTICATE;
	i->rn = i->rd;
	i->rd = A64_ZR;
}

static void data_register(struct a64 *i, uint32_t w)
{
	i->rd = reg_or_zero(w, 0);
	i->rn = reg_or_zero(w, 5);
	i->rm = reg_or_zero(w, 16);
	if (MATCHES(w, 0x1f200000, 0x0b200000)) {
		i->op = BIT(w, 30) ? A64_SUB : A64_ADD;
		i->sets_flags = BIT(w, 29);
		i->rd = i->sets_flags ? i->rd : reg_or_sp(w, 0);
		i->rn = reg_or_sp(w, 5);
		i->shift = (uint8_t)a64_field(w, 10, 3);
		extend(i, w);
	} else if (!BIT(w, 28)) {
		i->op = !BIT(w, 24)  ? logical_ops[a64_field(w, 29, 2)]
			: BIT(w, 30) ? A64_SUB
				     : A64_ADD;
		i->sets_flags = BIT(w, 29) && (BIT(w, 24) || BIT(w, 30));
		i->inverted = BIT(w, 21);
		i->bits = (uint8_t)(i->size * 8);
		i->shift = (uint8_t)(a64_field(w, 10, 6) & (i->bits - 1u));
		i->shift_kind = (uint8_t)a64_field(w, 22, 2);
	} else if (BIT(w, 24)) {
		multiply(i, w);
	} else if (MATCHES(w, 0x5fe00000, 0x5ac00000)) {
		one_source(i, w);
	} else if (MATCHES(w, 0x1fe00000, 0x1a400000)) { /* ccmp */
		i->rd = A64_ZR;
		i->rm = BIT(w, 11) ? A64_ZR : i->rm;
		i->sets_flags = i->uses_flags = true;
	} else if (!BIT(w, 22)) { /* csel and its kin, and adc */
		i->op = MATCHES(w, 0x7fe00c00, 0x1a800000) ? A64_SELECT : A64_OTHER;
		i->uses_flags = true;
	}
}

static void system_instruction(struct a64 *i, uint32_t w)
{
	if (w == 0xd503201f) {
		i->op = A64_NOP;
	} else if (MATCHES(w, 0xffffffbf, 0xd503233f) || MATCHES(w, 0xffffff7f, 0xd503245f)) {
		i->op = A64_ENTRY; /* paciasp, pacibsp; bti c, bti jc */
	} else if (BIT(w, 20)) {
		i->op = A64_SYSTEM_REGISTER;
		i->imm = a64_field(w, 5, 16);
	}
	*(BIT(w, 21) ? &i->rd : &i->rn) = reg_or_zero(w, 0);
}

static void branch_to_register(struct a64 *i, uint32_t w)
{
	unsigned kind = a64_field(w, 21, 3);

	i->op = kind == 0 ? A64_BRANCH_REGISTER : kind == 1 ? A64_CALL_REGISTER : A64_RETURN;
	i->rn = kind == 2 && BIT(w, 11) ? A64_LR : reg_or_zero(w, 5);
	if (a64_field(w, 16, 5) != 31 || a64_field(w, 12, 4))
		i->op = A64_INVALID;
}

static void control(struct a64 *i, uint32_t w)
{
	if (MATCHES(w, 0x7c000000, 0x14000000)) {
		i->op = BIT(w, 31) ? A64_CALL : A64_BRANCH;
		i->imm = a64_jump_distance(i->op, w);
	} else if (MATCHES(w, 0x7e000000, 0x36000000)) {
		i->op = A64_TEST_BIT;
		i->rn = reg_or_zero(w, 0);
		i->shift = (uint8_t)(BIT(w, 31) << 5 | a64_field(w, 19, 5));
		i->imm = a64_jump_distance(i->op, w);
	} else if (MATCHES(w, 0x7e000000, 0x34000000) || MATCHES(w, 0xff000000, 0x54000000)) {
		i->op = A64_BRANCH_IF;
		i->uses_flags = BIT(w, 30);
		i->rn = i->uses_flags ? A64_ZR : reg_or_zero(w, 0);
		i->imm = a64_jump_distance(i->op, w);
	} else if (MATCHES(w, 0xffc00000, 0xd5000000)) {
		system_instruction(i, w);
	} else if (MATCHES(w, 0xfe000000, 0xd6000000)) {
		branch_to_register(i, w);
	} else if (MATCHES(w, 0xffe0001f, 0xd4200000)) {
		i->op = A64_TRAP;
	} else if (MATCHES(w, 0xff000000, 0xd4000000)) { /* svc, hvc and smc answer in x0 */
		i->rd = 0;
	} else {
		i->op = A64_INVALID;
	}
}

static void exclusive_or_ordered(struct a64 *i, uint32_t w)
{
	if (BIT(w, 21) && (BIT(w, 23) || !BIT(w, 31))) { /* cas, casp */
		i->op = A64_STORE;
		i->atomic = true;
		i->writes = a64_bit(reg_or_zero(w, 16)) * (BIT(w, 23) ? 1 : 3);
		return;
	}
	i->pair = BIT(w, 21);
	i->ra = i->pair ? reg_or_zero(w, 10) : A64_ZR;
	if (i->op == A64_STORE && !BIT(w, 23))
		i->writes = a64_bit(reg_or_zero(w, 16));
}

static void pair(struct a64 *i, uint32_t w)
{
	static const uint8_t indexings[] = { A64_OFFSET, A64_POST_INDEX, A64_OFFSET,
					     A64_PRE_INDEX };
	unsigned opc = a64_field(w, 30, 2);

	i->pair = true;
	i->ra = reg_or_zero(w, 10);
	i->size = (uint8_t)(4 << (i->vector ? opc : opc / 2));
	i->imm = signed_field(w, 15, 7) * i->size;
	i->indexing = indexings[a64_field(w, 23, 2)];
	if (opc == 3)
		i->op = A64_INVALID;
}

static void single(struct a64 *i, uint32_t w)
{
	static const uint8_t indexings[] = { A64_OFFSET, A64_POST_INDEX, A64_OFFSET,
					     A64_PRE_INDEX };
	bool prefetch = !i->vector && i->size == 8 && BIT(w, 23);

	if (BIT(w, 23) && i->vector)
		i->size = 16;
	else if (BIT(w, 23))
		i->op = A64_LOAD;
	if (BIT(w, 24) && BIT(w, 29)) {
		i->imm = (int64_t)a64_field(w, 10, 12) * i->size;
	} else if (!BIT(w, 21)) {
		i->imm = signed_field(w, 12, 9);
		i->indexing = indexings[a64_field(w, 10, 2)];
	} else if (a64_field(w, 10, 2) == 2) {
		i->rm = reg_or_zero(w, 16);
		i->shift = (uint8_t)(BIT(w, 12) ? __builtin_ctz(i->size) : 0);
		extend(i, w);
	} else if (BIT(w, 10)) { /* ldraa, ldrab */
		i->op = A64_LOAD;
		i->imm = a64_signed(BIT(w, 22) << 9 | a64_field(w, 12, 9), 10) * 8;
		i->indexing = BIT(w, 11) ? A64_PRE_INDEX : A64_OFFSET;
		return;
	} else { /* ldapr, or else ldadd and its kin */
		i->atomic = a64_field(w, 12, 4) != 12;
		i->op = i->atomic ? A64_STORE : A64_LOAD;
		i->writes = a64_bit(i->rd);
		i->rd = i->atomic ? reg_or_zero(w, 16) : i->rd;
		return;
	}
	if (prefetch) {
		i->op = A64_OTHER;
		i->rd = A64_ZR;
	}
}

static void memory(struct a64 *i, uint32_t w)
{
	i->op = BIT(w, 22) ? A64_LOAD : A64_STORE;
	i->vector = BIT(w, 26);
	i->size = (uint8_t)(1 << a64_field(w, 30, 2));
	i->rd = reg_or_zero(w, 0);
	i->rn = reg_or_sp(w, 5);
	if (MATCHES(w, 0x3f000000, 0x08000000)) {
		exclusive_or_ordered(i, w);
	} else if (MATCHES(w, 0x3b000000, 0x18000000)) {
		i->op = a64_field(w, 30, 2) == 3 ? A64_OTHER : A64_LOAD_LITERAL;
		i->size = (uint8_t)(4 << (i->vector ? a64_field(w, 30, 2) : BIT(w, 30)));
		i->rd = i->op == A64_OTHER ? A64_ZR : i->rd;
		i->rn = A64_ZR;
		i->imm = signed_field(w, 5, 19) * A64_SIZE;
	} else if (a64_field(w, 28, 2) == 2) {
		pair(i, w);
	} else if (BIT(w, 28)) {
		single(i, w);
	} else { /* ld1 and the other structures */
		i->op = i->vector ? A64_OTHER : A64_INVALID;
		i->writes = BIT(w, 23) ? a64_bit(i->rn) : 0;
	}
	if (i->vector)
		i->rd = i->ra = A64_ZR;
	if (i->indexing != A64_OFFSET)
		i->writes |= a64_bit(i->rn);
}

/* Only what touches a general register or the flags. */
static void floating_point(struct a64 *i, uint32_t w)
{
	bool converts = MATCHES(w, 0x5f20fc00, 0x1e200000) || MATCHES(w, 0x5f200000, 0x1e000000);
	bool from_integer = a64_field(w, 17, 2) == 1 || a64_field(w, 16, 3) == 7;

	if ((converts && !from_integer) || MATCHES(w, 0xbfe0ec00, 0x0e002c00))
		i->rd = reg_or_zero(w, 0);
	i->sets_flags = MATCHES(w, 0x5f203c00, 0x1e202000);
}

struct a64 a64_decode(uint32_t word)
{
	struct a64 i = { .rd = A64_ZR, .rn = A64_ZR, .rm = A64_ZR, .ra = A64_ZR, .bits = 64 };
	uint32_t data;

	i.size = BIT(word, 31) ? 8 : 4;
	if (MATCHES(word, 0x0a000000, 0x08000000))
		memory(&i, word);
	else if (MATCHES(word, 0x1c000000, 0x10000000))
		data_immediate(&i, word);
	else if (MATCHES(word, 0x0e000000, 0x0a000000))
		data_register(&i, word);
	else if (MATCHES(word, 0x1c000000, 0x14000000))
		control(&i, word);
	else if (MATCHES(word, 0x0e000000, 0x0e000000))
		floating_point(&i, word);
	else if (!MATCHES(word, 0x1e000000, 0x04000000) && !MATCHES(word, 0xfffff800, 0x00201000))
		i.op = A64_INVALID; /* neither SVE nor one of Apple's own */

	data = a64_bit(i.rd) | a64_bit(i.ra);
	i.reads |= a64_bit(i.rn) | a64_bit(i.rm);
	if (i.op == A64_STORE) {
		i.reads |= data;
	} else if (i.op == A64_LOAD) {
		i.writes |= data;
	} else {
		i.reads |= a64_bit(i.ra);
		i.writes |= a64_bit(i.rd);
	}
	return i;
}

enum a64_op a64_classify(uint32_t w)
{
	bool is_plain = MATCHES(w, 0x0a000000, 0x0a000000) | MATCHES(w, 0x38000000, 0x38000000) |
			MATCHES(w, 0x1e000000, 0x10000000) | MATCHES(w, 0x78000000, 0x28000000);

	return is_plain ? A64_OTHER : (enum a64_op)a64_decode(w).op;
}

uint32_t a64_distance_bits(uint32_t w)
{
	if (MATCHES(w, 0x7c000000, 0x14000000))
		return 0x03ffffff;
	if (MATCHES(w, 0x7e000000, 0x36000000))
		return 0x0007ffe0;
	if (MATCHES(w, 0x1f000000, 0x10000000))
		return 0x60ffffe0;
	if (MATCHES(w, 0x7e000000, 0x34000000) || MATCHES(w, 0xff000010, 0x54000000) ||
	    (MATCHES(w, 0x3b000000, 0x18000000) && !MATCHES(w, 0xc4000000, 0xc4000000)))
		return 0x00ffffe0;
	return 0;
}
