/* SHA-256 (FIPS 180-4), by which people tell images apart: their file names stay the same. */
#ifndef ANE_DISASM_SHA256_H
#define ANE_DISASM_SHA256_H

#include "base/span.h"

enum {
	SHA256_DIGITS = 64,
};

struct sha256 {
	char hex[SHA256_DIGITS + 1];
};

struct sha256 sha256(struct span data);

#endif
