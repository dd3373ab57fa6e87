/* NumPy's .npy files: arrays of plain numbers. */
#ifndef ANE_BASE_NPY_H
#define ANE_BASE_NPY_H

#include "base/diag.h"

enum {
	NPY_MAX_DIMS = 16,
	NPY_SHAPE_TEXT = NPY_MAX_DIMS * 22 + 4,
};

/* With NumPy's letters. */
enum npy_kind {
	NPY_BOOL = 'b',
	NPY_FLOAT = 'f',
	NPY_INT = 'i',
	NPY_UINT = 'u',
};

struct npy_type {
	enum npy_kind kind;
	unsigned size; /* in bytes */
};

#define NPY_FLOAT16 ((struct npy_type){ NPY_FLOAT, 2 })
#define NPY_INT8 ((struct npy_type){ NPY_INT, 1 })
#define NPY_UINT8 ((struct npy_type){ NPY_UINT, 1 })

struct npy {
	struct npy_type type;
	bool big_endian, fortran_order;
	size_t ndims;
	uint64_t shape[NPY_MAX_DIMS];
	uint64_t count;	  /* of elements */
	struct span data; /* borrowed from the file */
};

bool npy_has_magic(struct span file);
int npy_parse(struct npy *a, struct span file, const char *name, struct diag *d);

/* Elements count in C order, whichever the file has. These give `n` of them, which must be there.
 */
void npy_copy(const struct npy *a, uint64_t first, size_t n, uint8_t *to); /* little-endian */
void npy_read(const struct npy *a, uint64_t first, size_t n, double *values);

static inline double npy_get(const struct npy *a, uint64_t index)
{
	double v;

	npy_read(a, index, 1, &v);
	return v;
}

/* Whether the shapes are the same once extents of 1 are dropped. */
bool npy_shape_fits(const struct npy *a, const uint64_t *shape, size_t ndims);

/* As Python writes it: "(3, 4)", "(3,)". Returns `text`. */
const char *npy_shape_text(char text[NPY_SHAPE_TEXT], const uint64_t *shape, size_t ndims);

/* The caller then writes the elements, little-endian and in C order. */
void npy_write_header(struct out *o, struct npy_type type, const uint64_t *shape, size_t ndims);

#endif
