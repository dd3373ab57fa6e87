/* Numbers to and from text, and the engine's floating-point formats. */
#ifndef ANE_BASE_NUMBER_H
#define ANE_BASE_NUMBER_H

#include <math.h>

#include "base/span.h"

/*
 * Each put_ function returns the end of its text, which has no NUL. It may spoil up to seven bytes
 * after that, but needs less room than this in all.
 */
enum {
	NUMBER_MAX = 32
};

/* stpcpy() without the NUL, which the compiler can do in place for a literal. */
static inline char *put_text(char *p, const char *s)
{
	struct span text = span_of_string(s);

	return (char *)memcpy(p, text.data, text.len) + text.len;
}

/*
 * A listing is mostly numbers, and a loop over their digits ends where no processor can foresee.
 * So decimal digits are copied three at a time, and hex ones worked out eight at a time.
 */
extern const char digit_triples[]; /* "000001002" and so on */

char *put_long_uint(char *p, uint64_t v);

static inline char *put_uint(char *p, uint64_t v)
{
	size_t zeros = (size_t)(v < 10) + (v < 100);

	if (v >= 1000)
		return put_long_uint(p, v);
	memcpy(p, digit_triples + 3 * v + zeros, 4);
	return p + 3 - zeros;
}

/* The last `n` of its digits, which are 1 to 16. */
char *put_hex_digits(char *p, uint64_t v, unsigned n);

static inline unsigned count_hex_digits(uint64_t v)
{
	return (unsigned)(63 - __builtin_clzll(v | 1)) / 4 + 1;
}

static inline char *put_hex(char *p, uint64_t v)
{
	return put_hex_digits(put_text(p, "0x"), v, count_hex_digits(v));
}

char *put_int(char *p, int64_t v);

/* The shortest decimal that reads back as the same float of `width` bits. It must be finite. */
char *put_float(char *p, uint32_t bits, unsigned width);

enum {
	FP16_SIGN = 0x8000,
	FP16_INFINITY = 0x7c00,
	FP16_NAN = 0x7e00,
	FP16_FRACTION_BITS = 10,
};

/*
 * The upper half of a double without its sign, with bit 0 set if the lower half is not 0. It orders
 * and rounds as the magnitude does, and a loop can work on twice as many at a time.
 */
static inline int32_t double_magnitude(double v)
{
	uint64_t bits;

	memcpy(&bits, &v, sizeof(bits));
	return (int32_t)((uint32_t)(bits >> 32) & INT32_MAX) | ((uint32_t)bits != 0);
}

/*
 * Adding a power of two that is 2^13 times as large rounds a float to fp16's last place. The hidden
 * bit, and any carry from that rounding, then add themselves to the exponent field.
 */
static inline uint32_t fp16_from_double(double v)
{
	int32_t magnitude = double_magnitude(v), bits, exponent, power;
	int32_t least = double_magnitude(0x1p-26), most = double_magnitude(0x1p16);
	uint64_t whole;
	float sum, addend;

	memcpy(&whole, &v, sizeof(whole));
	bits = (MIN(MAX(magnitude, least), most) - ((1023 - 127) << 20)) * 8;
	exponent = MAX(bits >> 23, 127 - 14);
	power = (exponent + 23 - FP16_FRACTION_BITS) << 23;
	memcpy(&sum, &bits, sizeof(sum));
	memcpy(&addend, &power, sizeof(addend));
	sum += addend;
	memcpy(&bits, &sum, sizeof(bits));
	bits += ((exponent - (127 - 14)) << FP16_FRACTION_BITS) - power;
	bits |= (int32_t)((uint32_t)(whole >> 32) >> 16 & FP16_SIGN);
	return (uint32_t)(bits + (magnitude > double_magnitude(INFINITY)) * (FP16_NAN - bits));
}

/* `width` is 16 or 32. Narrowing rounds to nearest, ties to even, and overflows to infinity. */
double float_from_bits(uint32_t bits, unsigned width);

static inline uint32_t float_to_bits(double v, unsigned width)
{
	uint32_t bits;
	float f;

	if (width == 16)
		return fp16_from_double(v);
	f = (float)v;
	memcpy(&bits, &f, sizeof(bits));
	return bits;
}

/* 0 to 15, or -1. */
static inline int hex_digit(int c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Decimal, 0x hex or 0b binary, with `_` allowed between digits. All of `text` must be used. */
bool parse_uint(struct span text, uint64_t *v);

#endif
