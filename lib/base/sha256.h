/* SHA-256, as in FIPS 180-4. */
#ifndef ANE_BASE_SHA256_H
#define ANE_BASE_SHA256_H

#include "base/span.h"

enum {
	SHA256_SIZE = 32,
	SHA256_DIGITS = 2 * SHA256_SIZE,
};

struct sha256_hex {
	char digits[SHA256_DIGITS + 1];
};

void sha256(struct span message, uint8_t digest[static SHA256_SIZE]);
struct sha256_hex sha256_hex(struct span message);

#endif
