/* The assembler's expressions, for text that is no part of a source. */
#ifndef ANE_TEXT_EVALUATE_H
#define ANE_TEXT_EVALUATE_H

#include "program/program.h"
#include "regdb/value.h"

struct named_number {
	const char *name;
	struct number value;
};

/* What the names in an expression may stand for. */
struct expression_scope {
	struct named_number *constants;
	size_t nconstants;
	const struct procedure *proc; /* for its ports; may be NULL */
};

/* `f` is the field that the value is for, or NULL. Errors are placed `at`. */
int evaluate(const struct expression_scope *scope, const struct field *f, struct span text,
	     struct number *n, struct loc at, struct diag *d);

/* Text that is read as the same number, of the same kind. */
void number_write(struct out *o, struct number n);

#endif
