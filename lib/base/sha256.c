#include "base/sha256.h"

enum {
	BLOCK = 64,
	LENGTH_SIZE = 8,
	ROUNDS = 64,
	WORDS = 8,
};

static const uint32_t round_constants[ROUNDS] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
	0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
	0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
	0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
	0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
	0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
	0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
	0xc67178f2,
};

static uint32_t rotate(uint32_t x, unsigned n)
{
	return x >> n | x << (32 - n);
}

static void compress(uint32_t hash[static WORDS], const uint8_t *block)
{
	uint32_t a = hash[0], b = hash[1], c = hash[2], d = hash[3];
	uint32_t e = hash[4], f = hash[5], g = hash[6], h = hash[7];
	uint32_t w[ROUNDS];

	for (size_t i = 0; i < BLOCK / 4; i++)
		w[i] = __builtin_bswap32(load_le32(block + 4 * i));
	for (size_t i = BLOCK / 4; i < ROUNDS; i++)
		w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
		       w[i - 7] + (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
	for (size_t i = 0; i < ROUNDS; i++) {
		uint32_t t = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
			     ((e & f) ^ (~e & g)) + round_constants[i] + w[i];
		uint32_t u = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
			     ((a & b) ^ (a & c) ^ (b & c));

		h = g, g = f, f = e, e = d + t;
		d = c, c = b, b = a, a = t + u;
	}
	hash[0] += a, hash[1] += b, hash[2] += c, hash[3] += d;
	hash[4] += e, hash[5] += f, hash[6] += g, hash[7] += h;
}

void sha256(struct span message, uint8_t digest[static SHA256_SIZE])
{
	uint32_t hash[WORDS] = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
				 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19 };
	size_t rest = message.len % BLOCK, whole = message.len - rest;
	size_t padded = (size_t)round_up(rest + 1 + LENGTH_SIZE, BLOCK);
	uint8_t tail[2 * BLOCK] = { 0 };

	for (size_t off = 0; off < whole; off += BLOCK)
		compress(hash, message.data + off);
	for (size_t i = 0; i < rest; i++)
		tail[i] = message.data[whole + i];
	tail[rest] = 0x80;
	for (size_t i = 0; i < LENGTH_SIZE; i++)
		tail[padded - 1 - i] = (uint8_t)((uint64_t)message.len * 8 >> 8 * i);
	for (size_t off = 0; off < padded; off += BLOCK)
		compress(hash, tail + off);
	for (size_t i = 0; i < WORDS; i++)
		store_le32(digest + 4 * i, __builtin_bswap32(hash[i]));
}

struct sha256_hex sha256_hex(struct span message)
{
	struct sha256_hex hex = { 0 };
	uint8_t digest[SHA256_SIZE];

	sha256(message, digest);
	for (size_t i = 0; i < SHA256_DIGITS; i++)
		hex.digits[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
	return hex;
}
