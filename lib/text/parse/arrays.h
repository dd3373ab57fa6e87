/* Private to text/: the arrays that `.weights` gives inside a task, as the numbers to store. */
#ifndef ANE_TEXT_ARRAYS_H
#define ANE_TEXT_ARRAYS_H

#include "model/activation.h"
#include "model/weights.h"
#include "text/parse/elements.h"
#include "text/parse/parser.h"

struct given_array {
	const char *path;	 /* of a .npy file, or what `array` is called; or else... */
	const struct npy *array; /* NULL unless a caller has it in memory */
	struct listed_data data; /* ...a block */
	struct loc at;		 /* of the array in the text */
	bool is_given;

	/* In place of all those, a layer's numbers, for a task that had this shape for them. */
	uint16_t *lowered;
	struct part_shape lowered_shape;
};

struct kernel_request {
	struct given_array parts[NPARTS];
	struct loc at;
};

/* A file's name, the name of an array in memory, or a block. */
int parse_array(struct parser *p, struct given_array *given);

/* Of one that has a `path`. Close the file in any case. */
int array_open(const struct given_array *given, struct file *file, struct npy *a, struct diag *d);

/* Appends its numbers in `format`. Unless `need` is NULL, a file must have that shape,
 * and numbers that are rounded to 0 get a remark. */
int array_convert(const struct given_array *given, enum format format,
		  const struct part_shape *need, struct out *o, struct diag *d);

/* Makes the last two numbers of a table the integers that they stand for. */
void make_table_integers(uint16_t table[static TABLE_HALFWORDS]);

/* The bits of each number, in the format that the task needs. NULL after an error. */
uint16_t *array_load(const struct given_array *given, const struct part_shape *need,
		     struct arena *a);

/* The same from the bytes of a stream, of which there must be enough. */
uint16_t *array_of_bytes(struct span bytes, const struct part_shape *need, struct arena *a);

const struct element_type *array_type(enum format format);

#endif
