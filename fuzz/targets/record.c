/* mil-hwx-compiler's JSON records. */
#include "fuzz/fuzz.h"
#include "program/read.h"

void fuzz_target(struct fuzz *f, struct span input)
{
	struct program *p = record_recognise(input) ? fuzz_parse(f, input) : NULL;

	explore_program(f, p);
	program_free(p);
}
