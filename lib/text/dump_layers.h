/* Writes a network as assembler text, with each layer on a line of its own. */
#ifndef ANE_TEXT_DUMP_LAYERS_H
#define ANE_TEXT_DUMP_LAYERS_H

#include "model/layer.h"

/* One of a layer's arrays. `part` is its option, such as "kernel", or "constant" for an operand. */
struct dumped_array {
	const struct layer *layer;
	const char *part;
	struct layer_array array;
	size_t ndims; /* the leading extents that count: 1 for a bias, 4 for a kernel */
};

/* Puts arrays into files. `save` gives the name to write in the text, or NULL after an error. */
struct array_files {
	const char *(*save)(void *context, const struct dumped_array *array);
	void *context;
};

/*
 * The ports and the layers; the caller writes `.target` and `.procedure`. Tensors must have names
 * of their own, and one that is a port that port's name. With `files` NULL, arrays are inline. A
 * LAYER_TASK becomes an `.assert` that fails with its obstacle.
 */
int dump_layers(struct out *o, const struct network *n, const struct array_files *files);

/* For people: "h = conv x pad=1 act=relu kernel=[8,2,3,3]", with only the shapes of arrays. */
void dump_layer_outline(struct out *o, const struct layer *l);

#endif
