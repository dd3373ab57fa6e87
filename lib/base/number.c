#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	FP32_DIGITS = 9, /* always enough to tell two floats apart */
};

static const uint64_t powers_of_ten[] = {
	1U,
	10U,
	100U,
	1000U,
	10000U,
	100000U,
	1000000U,
	10000000U,
	100000000U,
	1000000000U,
	10000000000U,
	100000000000U,
	1000000000000U,
	10000000000000U,
	100000000000000U,
	1000000000000000U,
	10000000000000000U,
	100000000000000000U,
	1000000000000000000U,
	10000000000000000000U,
};

/* clang-format off */
#define TEN(s) s "0" s "1" s "2" s "3" s "4" s "5" s "6" s "7" s "8" s "9"
#define HUNDRED(s) TEN(s "0") TEN(s "1") TEN(s "2") TEN(s "3") TEN(s "4") \
		   TEN(s "5") TEN(s "6") TEN(s "7") TEN(s "8") TEN(s "9")

const char digit_triples[] = HUNDRED("0") HUNDRED("1") HUNDRED("2") HUNDRED("3") HUNDRED("4")
			     HUNDRED("5") HUNDRED("6") HUNDRED("7") HUNDRED("8") HUNDRED("9");
/* clang-format on */

char *put_long_uint(char *p, uint64_t v)
{
	p = put_uint(p, v / 1000);
	memcpy(p, digit_triples + 3 * (v % 1000), 4);
	return p + 3;
}

char *put_hex_digits(char *p, uint64_t v, unsigned n)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t x;

	for (; n > 8; n--)
		*p++ = "0123456789abcdef"[v >> 4 * (n - 1) & 0xf];
	/* One digit to a byte, and then each byte to its character. */
	x = (uint32_t)(v << (32 - 4 * n));
	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;
	x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
	x += ones * '0' + ((x + ones * 6) >> 4 & ones) * ('a' - '0' - 10);
	store_le64((uint8_t *)p, __builtin_bswap64(x));
	return p + n;
}

char *put_int(char *p, int64_t v)
{
	if (v >= 0)
		return put_uint(p, (uint64_t)v);
	*p = '-';
	return put_uint(p + 1, 0 - (uint64_t)v);
}

static double fp16_to_double(uint32_t bits)
{
	int exponent = (int)((bits & FP16_INFINITY) >> FP16_FRACTION_BITS);
	uint32_t fraction = bits & ((1U << FP16_FRACTION_BITS) - 1);
	double v;

	if ((bits & FP16_INFINITY) == FP16_INFINITY)
		v = fraction ? (double)NAN : (double)INFINITY;
	else
		v = (exponent ? (double)((uint64_t)(fraction | 1U << FP16_FRACTION_BITS)
					 << (exponent - 1))
			      : fraction) *
		    0x1p-24;
	return bits & FP16_SIGN ? -v : v;
}

double float_from_bits(uint32_t bits, unsigned width)
{
	float f;

	if (width == 16)
		return fp16_to_double(bits);
	memcpy(&f, &bits, sizeof(f));
	return (double)f;
}

/* Dividing by an exact power of ten rounds once; multiplying by an inexact tenth, twice. */
static double times_power_of_ten(double v, int exponent)
{
	unsigned n = (unsigned)abs(exponent);
	double power = n < ARRAY_LEN(powers_of_ten) ? (double)powers_of_ten[n] : pow(10, n);

	return exponent < 0 ? v / power : v * power;
}

/* Writes `digits` times ten to the `exponent`. */
static char *put_decimal(char *p, uint64_t digits, int exponent)
{
	char text[NUMBER_MAX] = "";
	int n, point;

	for (; digits % 10 == 0; digits /= 10)
		exponent++;
	n = (int)(put_uint(text, digits) - text);
	point = n + exponent;
	if (point < -3 || point > FP32_DIGITS) {
		for (int i = 0; i < n; i++) {
			if (i == 1)
				*p++ = '.';
			*p++ = text[i];
		}
		*p++ = 'e';
		return put_int(p, point - 1);
	}
	for (int i = MIN(point - 1, 0); i < MAX(n, point + 1); i++) {
		if (i == point)
			*p++ = '.';
		*p++ = (char)(i >= 0 && i < n ? text[i] : '0');
	}
	return p;
}

char *put_float(char *p, uint32_t bits, unsigned width)
{
	double v = float_from_bits(bits, width);
	int leading;

	if (signbit(v))
		*p++ = '-';
	v = fabs(v);
	bits &= ~(1U << (width - 1));
	if (v < 1e6 && v == (double)(uint32_t)v) {
		p = put_uint(p, (uint32_t)v);
		*p++ = '.';
		*p++ = '0';
		return p;
	}
	leading = (int)floor(log10(v));
	for (int exponent = leading;; exponent--) {
		double digits = rint(times_power_of_ten(v, -exponent));

		if (leading - exponent == FP32_DIGITS ||
		    float_to_bits(times_power_of_ten(digits, exponent), width) == bits)
			return put_decimal(p, (uint64_t)digits, exponent);
	}
}

bool parse_uint(struct span text, uint64_t *v)
{
	int prefix = text.len > 2 && text.data[0] == '0' ? text.data[1] | 0x20 : 0;
	unsigned base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : 10;
	size_t first = base == 10 ? 0 : 2;
	uint64_t value = 0;

	*v = 0;
	for (size_t i = first; i < text.len; i++) {
		unsigned digit = (unsigned)hex_digit(text.data[i]);

		if (digit >= base && text.data[i] == '_' && i > first && i + 1 < text.len)
			continue;
		if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*v = value;
	return text.len > 0;
}
