/* Capstone takes most of a listing's time, and most words recur, so their texts are kept. */
#include "disasm/instruction.h"

#define CAPSTONE_AARCH64_COMPAT_HEADER /* version 6 renames ARM64 */
#include <capstone.h>

#include "base/number.h"
#include "disasm/a64.h"

enum {
	CACHE_BITS = 14,
};

struct cached {
	uint32_t word;
	struct instruction text; /* with no mnemonic while it is unused */
};

struct decoder {
	csh handle;
	cs_insn *insn;
	struct instruction text;
	struct cached cache[1 << CACHE_BITS];
};

struct decoder *decoder_open(struct arena *a)
{
	struct decoder *d = ARENA_NEW(a, struct decoder);
	cs_err error;
	int major, minor;

	if (!d)
		return NULL;
	cs_version(&major, &minor);
	if (major != CS_API_MAJOR) {
		(void)diag_error(a->diag, LOC_NONE,
				 "built for capstone %d, but %d is installed; rebuild",
				 CS_API_MAJOR, major);
		return NULL;
	}
	error = cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &d->handle);
	if (error) {
		(void)diag_error(a->diag, LOC_NONE, "capstone cannot read AArch64: %s",
				 cs_strerror(error));
		return NULL;
	}
	d->insn = cs_malloc(d->handle);
	if (d->insn)
		return d;
	cs_close(&d->handle);
	diag_no_memory(a->diag);
	return NULL;
}

void decoder_close(struct decoder *d)
{
	if (!d)
		return;
	cs_free(d->insn, 1);
	cs_close(&d->handle);
}

static void copy_text(char *to, size_t size, const char *from)
{
	size_t n = strnlen(from, size - 1);

	memcpy(to, from, n);
	to[n] = '\0';
}

/* Version 4 prints a step backwards, after the access, as a huge number. */
static void restore_sign(char *operands, uint32_t word)
{
	struct a64 i = a64_decode(word);
	char *step = i.indexing == A64_POST_INDEX && i.imm < 0 ? strstr(operands, "#0xffff") : NULL;

	if (step)
		*put_immediate(step, i.imm) = '\0';
}

static bool capstone_text(struct decoder *d, struct instruction *text, uint32_t word)
{
	uint8_t bytes[A64_SIZE];
	const uint8_t *next = bytes;
	size_t left = sizeof(bytes);
	uint64_t addr = 0;

	store_le32(bytes, word);
	if (!cs_disasm_iter(d->handle, &next, &left, &addr, d->insn))
		return false;
	copy_text(text->mnemonic, sizeof(text->mnemonic), d->insn->mnemonic);
	copy_text(text->operands, sizeof(text->operands), d->insn->op_str);
	restore_sign(text->operands, word);
	return true;
}

static void drop_last_operand(char *operands)
{
	char *space = strrchr(operands, ' ');

	*(space ? space + 1 : operands) = '\0';
}

static const struct instruction *cached_text(struct decoder *d, uint32_t key)
{
	struct cached *c = &d->cache[key * UINT32_C(0x9e3779b1) >> (32 - CACHE_BITS)];

	if (c->word == key && c->text.mnemonic_len)
		return &c->text;
	c->word = key;
	if (!extension_text(&c->text, key) && !capstone_text(d, &c->text, key)) {
		copy_text(c->text.mnemonic, sizeof(c->text.mnemonic), ".inst");
		snprintf(c->text.operands, sizeof(c->text.operands), "0x%08" PRIx32, key);
	} else if (a64_distance_bits(key)) {
		drop_last_operand(c->text.operands);
	}
	c->text.mnemonic_len = (uint8_t)strlen(c->text.mnemonic);
	c->text.operands_len = (uint8_t)strlen(c->text.operands);
	return &c->text;
}

/* Arithmetic, and plain loads and stores: bits 4:0 are the first operand, and decide nothing else.
 */
static bool starts_with_register(uint32_t w)
{
	return (w & 0x1c000000) == 0x10000000 || (w & 0x1e000000) == 0x0a000000 ||
	       (w & 0x3b800000) == 0x39000000;
}

/* Words that differ only in that register share the text of register 0. */
const struct instruction *decoder_text(struct decoder *d, uint32_t word)
{
	uint32_t key = word & ~a64_distance_bits(word), reg = a64_field(word, 0, 5);
	const struct instruction *text;
	char *p;

	if (reg == 31 || !starts_with_register(word))
		return cached_text(d, key);
	text = cached_text(d, key - reg);
	if (text->mnemonic[0] == '.')
		return cached_text(d, key);
	d->text = *text;
	p = put_uint(d->text.operands + 1, reg);
	memcpy(p, text->operands + 2, OPERANDS_SIZE - 3);
	d->text.operands_len = (uint8_t)(text->operands_len + (reg > 9));
	return &d->text;
}
