/* Names an activation table, by evaluating it beside the functions that networks use. */
#ifndef ANE_MODEL_FUNCTION_H
#define ANE_MODEL_FUNCTION_H

#include "model/activation.h"
#include "regdb/bindings.h"

#define HUGE_HALF 65504.0

/* A family's parameters are read off the table's two ends. */
struct ends {
	double low, high;
};

struct table_match {
	char name[48]; /* such as "gelu" or "leaky_relu(0.01)"; empty if nothing fits */
	bool includes_scale;
	bool relative;
	double error; /* the worst, after rounding, among all fp16 inputs from `from` to `to` */
	double from, to;
	const struct known_function *function;
	struct ends ends;
};

/* The table's input is `scale` * x. It is named as a function of x if one fits, else of that input.
 */
struct table_match table_identify(const struct activation_table *t, double scale);

/* The function that `m` names, at `x`. */
double table_match_value(const struct table_match *m, double x);

/* Those of a family, as `struct layer_function` has them; else zeros. */
void table_match_parameters(const struct table_match *m, double parameters[static 2]);

/* Each gives NULL if there is none. */
const struct known_function *function_by_index(size_t index);
const struct known_function *function_named(struct span name);

/* The name of each function that a reduction can apply; NULL for the other values. */
extern const char *const post_function_names[POST_SQRT + 1];

const char *function_name(const struct known_function *f);
unsigned function_nparameters(const struct known_function *f);
double function_value(const struct known_function *f, const double parameters[static 2], double x);

#endif
