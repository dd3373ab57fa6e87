/* The loads and stores that reach the engine's registers. */
#ifndef ANE_DISASM_MMIO_H
#define ANE_DISASM_MMIO_H

#include "disasm/analysis.h"

struct regdb;
struct soc;

enum access_kind {
	ACCESS_READ,
	ACCESS_WRITE,
	ACCESS_MODIFY, /* a write of what was read there, with some bits changed */
};

/* How the address is known, the surest first. */
enum basis {
	BASIS_CONSTANT,
	BASIS_ARGUMENT, /* a caller passes it */
	BASIS_VARIABLE, /* it is kept at a fixed address */
	BASIS_GIVEN,	/* the user says which field holds it */
	BASIS_FIELD,	/* it is stored in a field of what seems to be the same object */
	BASIS_GUESS,	/* it is stored at that offset in some object, and the access fits */
};

enum {
	ACCESS_STRIDES = 2,
};

struct access {
	uint64_t at; /* the instruction */
	const struct function *function;
	const struct function *caller; /* that passed the address, or NULL */
	enum access_kind kind;
	enum basis basis;
	unsigned width; /* in bits */

	uint64_t addr;			 /* plus unknown multiples of the strides */
	int32_t strides[ACCESS_STRIDES]; /* 0 for none */
	const char *name;		 /* "TQ[*].STATUS"; NULL if the database lacks it */

	uint64_t mask;	/* the bits changed, or for a read those looked at; 0 if unknown */
	uint64_t value; /* within the mask, where there is one */
	bool has_value;
};

/* A field of an object that holds an address in the engine. */
struct base_field {
	uint64_t offset, base;
	const char *functions;	       /* from the user: a glob for where it applies */
	const struct function *stored; /* inferred: where it is stored */
};

/* Zero-initialise to have everything inferred. */
struct mmio_options {
	const struct soc *soc;
	const struct base_field *fields;
	size_t nfields;
};

struct mmio {
	const struct soc *soc;	 /* NULL if nothing reaches any engine */
	struct access *accesses; /* in order of `at` */
	struct base_field *fields;
	size_t naccesses, nfields;
};

/* The result lives in `a`. NULL after an error. */
struct mmio *mmio_find(const struct analysis *an, struct regdb *db,
		       const struct mmio_options *options, struct arena *a);

const char *access_kind_name(enum access_kind kind);
const char *basis_name(enum basis basis);

#endif
