/* Private to text/: the types that numbers in data may have, and arrays converted to them. */
#ifndef ANE_TEXT_ELEMENTS_H
#define ANE_TEXT_ELEMENTS_H

#include "base/npy.h"
#include "regdb/value.h"

struct element_type {
	const char *name;
	enum field_type type;
	uint8_t width;
};

enum {
	NELEMENT_TYPES = 8,
};

extern const struct element_type element_types[NELEMENT_TYPES];

#define DATA_FP16 (&element_types[0])
#define DATA_FP32 (&element_types[1])
#define DATA_UINT8 (&element_types[2])
#define DATA_INT8 (&element_types[3])

/* A number is read and checked as if it were a register of its type. */
struct field field_of_type(const struct element_type *type);

/* Appends an array's elements as `type`. Each must fit. With `remarks`, it says if a few become 0.
 */
int elements_from_npy(const struct npy *a, const struct element_type *type, const char *name,
		      bool remarks, struct out *o, struct loc at, struct diag *d);

#endif
