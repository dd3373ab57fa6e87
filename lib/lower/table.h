/* Fits the engine's activation table to a named function or to samples, alike for all targets. */
#ifndef ANE_LOWER_TABLE_H
#define ANE_LOWER_TABLE_H

#include "model/activation.h"
#include "model/layer.h"

/* The function is factor * table(scale * x). */
struct fitted_table {
	uint16_t bits[TABLE_HALFWORDS];
	double scale;  /* fp16 holds it */
	double factor; /* 1, but for the natural logarithm, which no table gives by itself */
	double error;  /* of a fit to samples: the worst among them, and where */
	double error_at;
};

/* It fits `f` by its name, whether or not it has a table. False if the name is not a function's. */
bool table_fit_function(const struct layer_function *f, struct fitted_table *t);

/*
 * The function runs straight from one sample to the next, and is level beyond the outermost. They
 * may come in any order. An error is placed at `at`.
 */
int table_fit_samples(const double *x, const double *y, size_t n, struct fitted_table *t,
		      struct loc at, struct diag *d);

#endif
