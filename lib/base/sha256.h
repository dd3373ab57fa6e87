/* SHA-256, as in FIPS 180-4. */
#ifndef ANE_BASE_SHA256_H
#define ANE_BASE_SHA256_H

#include "base/span.h"

enum {
	SHA256_SIZE = 32,
};

void sha256(struct span message, uint8_t digest[static SHA256_SIZE]);

#endif
