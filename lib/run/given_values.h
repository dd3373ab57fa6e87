/* The values that a user gives for a buffer, be they its input or what is expected of it. */
#ifndef ANE_RUN_GIVEN_H
#define ANE_RUN_GIVEN_H

#include "base/npy.h"
#include "run/run.h"

#define GIVEN_RANDOM_PREFIX "random:"
#define GIVEN_RAW_PREFIX "raw:"

enum given_kind {
	GIVEN_RAMP, /* a single number is one too */
	GIVEN_RANDOM,
	GIVEN_LIST,
	GIVEN_TENSOR,
	GIVEN_RAW,
};

struct given_values {
	enum given_kind kind;
	const struct buffer_layout *layout;
	uint64_t count; /* of the elements that it gives, from the first */
	bool padded;	/* as an input, it means zeros after those */
	uint64_t seed;
	double *numbers;
	size_t nnumbers;
	struct file file;
	struct npy npy;
};

/* `text` is what followed "PORT=". Close it even after an error. */
int given_open(struct given_values *g, const char *text, const struct run_buffer *b,
	       struct arena *a);
void given_close(struct given_values *g);

/* For an array in memory, which it borrows. It needs no closing. */
int given_open_tensor(struct given_values *g, const struct npy *a, const struct run_buffer *b,
		      struct diag *d);

double given_value(const struct given_values *g, uint64_t element);

bool path_is_npy(const char *path);

/* raw.c. An error unless the file is plainly the bytes of that buffer. */
int raw_check(const struct file *f, const struct run_buffer *b, struct diag *d);

/* Whether the name's ending promises something else than raw bytes, as .csv does. */
bool path_names_format(const char *path);

#endif
