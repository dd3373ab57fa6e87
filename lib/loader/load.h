/*
 * A program as a Linux driver takes it. Drivers with ABI 2 or 3 hand the firmware four sections,
 * which list the buffers and say which slot is which of them. ABI 2 looks at nothing, and ABI 3
 * gives no reason for a refusal, so their rules are applied here first.
 */
#ifndef ANE_LOADER_LOAD_H
#define ANE_LOADER_LOAD_H

#include "container/sections.h"
#include "sim/sim.h"

/* An entry of the generic section. */
struct load_buffer {
	const char *name;
	enum role role; /* an input, an output or the scratch */
	int slot;	/* in the program that was given, even where the loaded one has another */
	uint32_t id;
	uint64_t size;	      /* the entry's, without a spare page */
	uint64_t tensor_size; /* of a port: what ABI 3 reports as its size */
};

struct load {
	unsigned abi;
	struct span sections[NLOAD_SECTIONS];
	struct span hwx;	     /* only for ABI 3 */
	struct load_buffer *buffers; /* the ports as the driver orders them, and then the scratch */
	size_t nbuffers, nports;
	bool wide; /* it has more ports or outputs than the first version of ABI 3 takes */
};

/*
 * Builds the load of one procedure, in any container, for ABI 2 or 3. If it breaks rules of the
 * driver or of the firmware, each is an error that names the rule. `slots` may be NULL; otherwise
 * a slot that has memory there has that size, and the weights have those bytes. The result lives
 * in `a`, and may borrow `p` and `slots`.
 */
int load_make(struct load *load, unsigned abi, const struct program *p,
	      const struct procedure *proc, const struct memory slots[MAX_SLOTS], struct arena *a);

#endif
