/*
 * Who accounts for each bit of a task. A claim on some bits comes either from a binding, which says
 * that the model reads them, or from a `harmless` entry of the database. It holds for tasks that
 * have certain traits. model/verdict.h puts the claims to use.
 */
#ifndef ANE_REGDB_CLAIMS_H
#define ANE_REGDB_CLAIMS_H

#include "regdb/regmap.h"

/* harmless.c has the names by which the database speaks of these. */
#define TRAIT(n) (UINT64_C(1) << (n))

#define TRAIT_PROBED TRAIT(0) /* the generation's fields were tried on hardware */

#define TRAIT_CORES TRAIT(1)
#define TRAIT_BYPASS TRAIT(2)
#define TRAIT_CONV TRAIT(3) /* with weights or without */
#define TRAIT_SUM TRAIT(4)  /* under a kernel of ones */
#define TRAIT_WEIGHTS TRAIT(5)
#define TRAIT_FP16_WEIGHTS TRAIT(6)
#define TRAIT_SPARSE TRAIT(7)
#define TRAIT_PALETTE TRAIT(8)
#define TRAIT_RUNTIME_KERNEL TRAIT(9)
#define TRAIT_UNICAST TRAIT(10) /* an output reads only some of the input channels */
#define TRAIT_STREAM_BIAS TRAIT(11)
#define TRAIT_STREAM_SCALE TRAIT(12)
#define TRAIT_TABLE TRAIT(13)
#define TRAIT_KERNEL TRAIT(14) /* weights or a table */

#define TRAIT_PLANAR TRAIT(15)
#define TRAIT_ELEMENTWISE TRAIT(16) /* OpMode applies, with or without a reduction */
#define TRAIT_GAIN TRAIT(17)
#define TRAIT_REDUCTION TRAIT(18)
#define TRAIT_TWO_SOURCES TRAIT(19)
#define TRAIT_PLANAR_RELU TRAIT(20)

/* In either engine. */
#define TRAIT_WINDOW TRAIT(21)
#define TRAIT_PADDED TRAIT(22)	   /* some window reaches outside the tensor */
#define TRAIT_REPLICATES TRAIT(23) /* it repeats the edge there */
#define TRAIT_MAXIMUM TRAIT(24)
#define TRAIT_MINIMUM TRAIT(25)

/* For each operand: it passes through memory, L2 holds all of it, and its type in memory. */
#define TRAIT_SOURCE_DMA TRAIT(26)
#define TRAIT_SOURCE_L2 TRAIT(27)
#define TRAIT_SOURCE_8BIT TRAIT(28)
#define TRAIT_SOURCE_FP32 TRAIT(29)
#define TRAIT_SOURCE2_DMA TRAIT(30)
#define TRAIT_SOURCE2_L2 TRAIT(31)
#define TRAIT_SOURCE2_8BIT TRAIT(32)
#define TRAIT_SOURCE2_FP32 TRAIT(33)
#define TRAIT_RESULT_DMA TRAIT(34)
#define TRAIT_RESULT_L2 TRAIT(35)
#define TRAIT_RESULT_8BIT TRAIT(36)
#define TRAIT_RESULT_FP32 TRAIT(37)
#define TRAIT_FETCH TRAIT(38) /* either source comes from memory */

/* These two are traits of one field of the task. */
#define TRAIT_UNIT_AXIS TRAIT(39) /* it is the stride or broadcast of an axis of extent 1 */
#define TRAIT_DISABLED TRAIT(40)  /* the entry's gate, or else its own enable, is clear */

#define TRAIT_NEVER TRAIT(41)

static inline uint64_t trait_if(bool holds, uint64_t trait)
{
	return holds ? trait : 0;
}

struct harmless {
	const char *reason;    /* why the bits are harmless */
	const char *otherwise; /* what a value that it does not list would mean, or NULL */
	const char *doc;
	struct evidence evidence;
	bool inert; /* it has no effect at all, whereas other harmless bits may still hang a task */
};

struct claim {
	const struct harmless *harmless; /* NULL if the model reads the bits */
	uint32_t mask;
	uint64_t when, unless; /* sets of traits */
	unsigned element, count;
	const struct field *field, *gate; /* either may be NULL */
	const uint32_t *values; /* in place; if there are any, no other is accounted for */
	size_t nvalues;
};

/* Those on one register. Where they overlap, the later one counts. */
struct claims {
	struct claim *at;
	size_t n;
};

/* NULL for what is not exactly one trait. */
const char *trait_name(uint64_t trait);

#endif
