/* The caller's arrays, in the form in which the rest of the library takes those of .npy files. */
#include "api/private.h"

static const struct {
	const char *name;
	struct npy_type type;
} dtypes[] = {
	{ "fp16", { NPY_FLOAT, 2 } },  { "fp32", { NPY_FLOAT, 4 } },  { "fp64", { NPY_FLOAT, 8 } },
	{ "int8", { NPY_INT, 1 } },    { "int16", { NPY_INT, 2 } },   { "int32", { NPY_INT, 4 } },
	{ "int64", { NPY_INT, 8 } },   { "uint8", { NPY_UINT, 1 } },  { "uint16", { NPY_UINT, 2 } },
	{ "uint32", { NPY_UINT, 4 } }, { "uint64", { NPY_UINT, 8 } },
};

const char *dtype_name(struct npy_type type)
{
	for (size_t i = 0; i < ARRAY_LEN(dtypes); i++)
		if (dtypes[i].type.kind == type.kind && dtypes[i].type.size == type.size)
			return dtypes[i].name;
	return NULL;
}

static int start_array(struct npy *a, const char *dtype, struct diag *d)
{
	for (size_t i = 0; i < ARRAY_LEN(dtypes); i++) {
		if (strcmp(dtypes[i].name, dtype) == 0) {
			*a = (struct npy){ .type = dtypes[i].type, .count = 1 };
			return 0;
		}
	}
	return diag_error(d, LOC_NONE, "the dtype is fp16, fp32, fp64, int8 or uint8, not '%s'",
			  dtype);
}

int row_to_npy(struct npy *a, const char *dtype, const void *data, size_t size, struct diag *d)
{
	if (start_array(a, dtype, d) < 0)
		return -1;
	if (!size || size % a->type.size)
		return diag_error(d, LOC_NONE, "%zu bytes are no array of %s", size, dtype);
	a->ndims = 1;
	a->shape[0] = a->count = size / a->type.size;
	a->data = (struct span){ data, size };
	return 0;
}

int tensor_to_npy(struct npy *a, const struct anekit_tensor *t, struct diag *d)
{
	struct loc at = loc_file(t->name);

	if (!t->dtype || !t->data || (t->rank && !t->shape))
		return diag_error(d, at, "the array lacks its dtype, its shape or its data");
	if (t->rank > NPY_MAX_DIMS)
		return diag_error(d, at, "the array has %zu axes, and the most is %d", t->rank,
				  NPY_MAX_DIMS);
	if (start_array(a, t->dtype, d) < 0)
		return -1;
	for (; a->ndims < t->rank; a->ndims++) {
		uint64_t extent = a->shape[a->ndims] = t->shape[a->ndims];

		if (!extent || extent > SIZE_MAX / a->type.size / a->count)
			return diag_error(d, at, "the array is %s", extent ? "too large" : "empty");
		a->count *= extent;
	}
	a->data = (struct span){ t->data, a->count * a->type.size };
	return 0;
}
