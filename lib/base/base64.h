/* RFC 4648 base64, with padding. */
#ifndef ANE_BASE_BASE64_H
#define ANE_BASE_BASE64_H

#include "base/out.h"

void base64_encode(struct out *o, struct span bytes);

/* Returns how much of `text` was valid. */
size_t base64_decode(struct out *o, struct span text);

#endif
