#include "base/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct out *o, struct span bytes)
{
	for (; bytes.len; bytes = span_from(bytes, 3)) {
		uint32_t group = (uint32_t)(bytes.data[0] << 16 | span_u8(bytes, 1) << 8 |
					    span_u8(bytes, 2));
		char text[4];

		for (size_t i = 0; i < sizeof(text); i++)
			text[i] = (char)(i <= bytes.len ? alphabet[group >> (18 - 6 * i) & 0x3f]
							: '=');
		out_bytes(o, text, sizeof(text));
	}
}

static int digit_value(uint8_t c)
{
	if (c >= 'a' && c <= 'z')
		return c - 'a' + 26;
	if (c >= 'A' && c <= 'Z')
		return c - 'A';
	return c >= '0' && c <= '9' ? c - '0' + 52 : c == '+' ? 62 : c == '/' ? 63 : -1;
}

size_t base64_decode(struct out *o, struct span text)
{
	size_t done = 0;

	for (; text.len - done >= 4; done += 4) {
		const uint8_t *in = text.data + done;
		size_t ndigits = in[3] != '=' ? 4 : in[2] != '=' ? 3 : 2;
		uint32_t group = 0;

		for (size_t i = 0; i < ndigits; i++) {
			if (digit_value(in[i]) < 0)
				return done + i;
			group |= (uint32_t)digit_value(in[i]) << (18 - 6 * i);
		}
		out_bytes(o,
			  (const uint8_t[]){ (uint8_t)(group >> 16), (uint8_t)(group >> 8),
					     (uint8_t)group },
			  ndigits - 1);
	}
	return done;
}
