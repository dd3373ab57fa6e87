/*
 * AArch64 words, decoded as far as the analysis needs: where control goes, which general registers
 * are read and written, and the arithmetic that addresses are made with. Capstone's own details
 * differ between its versions and are wrong in places, so it gives only the text.
 */
#ifndef ANE_DISASM_A64_H
#define ANE_DISASM_A64_H

#include "base/span.h"

enum {
	A64_SIZE = 4,
	A64_ARGUMENTS = 8, /* x0 to x7 */
	A64_LR = 30,
	A64_SP = 31,
	A64_ZR = 32, /* also where there is no such operand */
	A64_NREGS = 32,
};

#define A64_CALLER_SAVED UINT32_C(0x4007ffff) /* x0 to x18, and x30 */

enum a64_op {
	A64_OTHER,
	A64_INVALID,
	A64_NOP,
	A64_ENTRY,	     /* signs the return address, or is a landing pad for calls */
	A64_AUTHENTICATE,    /* signs, checks or strips rn, which points where it did */
	A64_SYSTEM_REGISTER, /* mrs or msr; imm is bits 20:5 */

	/* Where there is a target, imm is its distance. */
	A64_CALL,
	A64_CALL_REGISTER,
	A64_BRANCH_IF,
	A64_TEST_BIT, /* tbz or tbnz, of bit `shift` in rn */
	A64_BRANCH,
	A64_BRANCH_REGISTER,
	A64_RETURN,
	A64_TRAP,

	A64_ADR,
	A64_ADRP, /* imm is the distance between the pages */
	A64_MOVK, /* imm is not yet shifted */
	A64_ADD,  /* these five: rd = rn OP the operand, which is imm where rm is A64_ZR */
	A64_SUB,
	A64_AND,
	A64_OR,
	A64_XOR,
	A64_EXTRACT, /* rd = the `bits` of rn from `shift` up, moved up by imm */
	A64_INSERT,  /* the same, but the rest of rd stays */
	A64_MADD,    /* rd = ra + rn * rm */
	A64_SELECT,  /* rd = rn or rm */

	/* At rn + the operand. The data are rd, and for a pair ra. */
	A64_LOAD,
	A64_STORE,
	A64_LOAD_LITERAL,
};

enum a64_shift {
	A64_LSL,
	A64_LSR,
	A64_ASR,
	A64_ROR,
};

enum a64_indexing {
	A64_OFFSET,
	A64_PRE_INDEX,
	A64_POST_INDEX,
};

struct a64 {
	int64_t imm;
	uint32_t reads, writes; /* a bit for each of x0 to x30 and sp */
	uint8_t op;		/* enum a64_op */
	uint8_t rd, rn, rm, ra;
	uint8_t bits;	    /* of rm, or of a field, that count */
	uint8_t shift;	    /* of rm, after it is extended */
	uint8_t shift_kind; /* enum a64_shift */
	uint8_t size;	    /* in bytes: of the result, or of each register loaded or stored */
	uint8_t indexing;   /* enum a64_indexing */
	bool is_signed;	    /* rm, or the field */
	bool inverted;	    /* rm */
	bool pair;
	bool vector; /* the data are in no general register */
	bool atomic; /* a store that also reads */
	bool sets_flags, uses_flags;
};

struct a64 a64_decode(uint32_t word);

/* Its op, but A64_OTHER for most arithmetic, loads and stores, which saves decoding them. */
enum a64_op a64_classify(uint32_t word);

/* Those of a branch, adr, adrp or literal load that hold the distance to its target; or else 0. */
uint32_t a64_distance_bits(uint32_t word);

static inline uint32_t a64_field(uint32_t word, unsigned lsb, unsigned width)
{
	return word >> lsb & ((UINT32_C(1) << width) - 1);
}

static inline uint64_t a64_ones(unsigned n)
{
	return n >= 64 ? UINT64_MAX : (UINT64_C(1) << n) - 1;
}

/* The low `bits` of `v`, 1 to 64, with their sign. */
static inline int64_t a64_signed(uint64_t v, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << (bits - 1);

	return (int64_t)(((v & a64_ones(bits)) ^ sign) - sign);
}

/* For a call or a jump. */
static inline int64_t a64_jump_distance(enum a64_op op, uint32_t word)
{
	if (op == A64_CALL || op == A64_BRANCH)
		return a64_signed(word, 26) * A64_SIZE;
	return a64_signed(word >> 5, op == A64_TEST_BIT ? 14 : 19) * A64_SIZE;
}

static inline uint32_t a64_bit(unsigned reg)
{
	return reg < A64_NREGS ? UINT32_C(1) << reg : 0;
}

static inline bool a64_is_call(const struct a64 *i)
{
	return i->op == A64_CALL || i->op == A64_CALL_REGISTER;
}

static inline bool a64_is_conditional(const struct a64 *i)
{
	return i->op == A64_BRANCH_IF || i->op == A64_TEST_BIT;
}

/* A branch, but no call, to an address that the word holds. */
static inline bool a64_is_jump(const struct a64 *i)
{
	return a64_is_conditional(i) || i->op == A64_BRANCH;
}

/* Whether control never reaches the next word. */
static inline bool a64_stops(const struct a64 *i)
{
	return i->op == A64_INVALID || (i->op >= A64_BRANCH && i->op <= A64_TRAP);
}

/* For a call, a jump, adr, adrp or a literal load at `addr`. */
static inline uint64_t a64_target(const struct a64 *i, uint64_t addr)
{
	return (i->op == A64_ADRP ? addr & ~UINT64_C(0xfff) : addr) + (uint64_t)i->imm;
}

#endif
