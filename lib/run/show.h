/* Tensors as text and as JSON. */
#ifndef ANE_RUN_SHOW_H
#define ANE_RUN_SHOW_H

#include "base/number.h"
#include "run/run.h"

enum {
	AXES_TEXT = NDIMS * NUMBER_MAX,
};

/* "[1,64,1,1]". Returns `text`. */
const char *port_axes_text(char text[static AXES_TEXT], struct axes axes);

/* One that is not finite is its fp16 bits, as a string. */
void json_element(struct json *j, const char *key, double value);

/* Opens the object of a buffer, with its name and slot. */
void json_buffer(struct json *j, const struct run_buffer *b);

void show_outputs(const struct run *r);

/* The result of the task that has just run. */
void show_step(const struct run *r, const struct operation *op, const struct values *result);

#endif
