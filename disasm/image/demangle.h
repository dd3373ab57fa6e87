/* C++ names as people write them, by the system's C++ runtime. */
#ifndef ANE_DISASM_DEMANGLE_H
#define ANE_DISASM_DEMANGLE_H

#include "base/arena.h"

typedef char *cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

/* Zero-initialise, with `arena` set. */
struct demangler {
	struct arena *arena;
	cxa_demangle *function;
	bool searched;
	uint64_t work;
};

/* Gives back `name` itself if it is not C++, or could grow out of bounds. NULL without memory. */
const char *demangle(struct demangler *d, const char *name);

#endif
