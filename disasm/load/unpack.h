/* The two kinds of compression that Image4 payloads come in. `at` is where `packed` starts. */
#ifndef ANE_DISASM_UNPACK_H
#define ANE_DISASM_UNPACK_H

#include "base/arena.h"

bool is_lzss(struct span packed);
int unpack_lzss(struct span packed, struct loc at, struct span *unpacked, struct arena *a);

/* This takes the system's library, and says what to install if there is none. */
bool is_lzfse(struct span packed);
int unpack_lzfse(struct span packed, struct loc at, struct span *unpacked, struct arena *a);

#endif
