/*
 * Private to text/: layers in a source. No layer can be placed until all are known, nor a slot
 * given out until the outputs are, so a source with layers is read twice. The first reading
 * collects a network for each procedure. The second lowers it, and where each `layer` statement
 * stands it adds that layer's tasks, with the statement's block applied.
 */
#ifndef ANE_TEXT_LAYERS_H
#define ANE_TEXT_LAYERS_H

#include "lower/lower.h"
#include "text/parse/arrays.h"

enum {
	MAX_LAYERS = 1 << 17,
	MAX_WINDOW = 1 << 16, /* of its size, stride, dilation and padding */
};

/* A `layer` or `.tensor` statement, which the second reading need not parse again. */
struct tensor_statement {
	struct layer_tensor *tensor;
	unsigned line, last_line;
	size_t len, last_line_len; /* up to its block, or its end */
};

struct source_port {
	struct loc at;
	struct layer_tensor *tensor; /* once a layer reads it */
};

struct source_network {
	struct network net;
	struct tensor_statement *statements;
	size_t nstatements, ntasks; /* the latter are those that were written by hand */
	struct source_port *ports;  /* as in the procedure */
	size_t nports;

	struct lowering *lowering; /* the second reading's */
	size_t next_statement;
};

/* What lasts from the first reading to the second. */
struct source_layers {
	struct arena *arena;
	const struct recipe *first; /* NULL during the first reading */
	struct source_network *networks;
	size_t nnetworks;
	bool any; /* some statement names a tensor */
	uint64_t scratch_size;

	struct table tensors; /* those that names mean at this point of the procedure */
	struct names tensor_names;
};

static inline bool layers_are_known(const struct parser *p)
{
	return p->layers && p->layers->first;
}

/* An output that was declared without a shape. */
static inline bool port_awaits_layer(const struct buffer *port)
{
	return port->role == ROLE_OUTPUT && port->has_tensor && !port->tensor.element;
}

/* network.c */

/* That of the procedure in hand. */
struct source_network *layers_network(const struct parser *p);

int layers_begin_procedure(struct parser *p);
bool layers_have_begun(const struct parser *p); /* in this procedure */
int layers_end_procedure(struct parser *p);
int layers_refuse_change(struct parser *p); /* if the two readings differ */

int layers_name_tensor(struct parser *p, struct layer_tensor *t);
void layers_offer_tensors(const struct parser *p, struct nearest *nearest);

/* What a layer or `.tensor` has last given that name, or NULL. */
struct layer_tensor *layers_named_tensor(const struct parser *p, struct span name, bool exactly);

/* The same, or else the port of that name. NULL with `found` set means that an error is reported.
 */
struct layer_tensor *layers_find_tensor(struct parser *p, struct span name, struct loc at,
					bool *found);

/* The first reading tells of each port, of the tasks so far, and of each statement at its end. */
int layers_note_port(struct parser *p, struct loc at);
int layers_note_tasks(struct parser *p);
int layers_note_statement(struct parser *p, struct scanner start, struct layer_tensor *t);

int parse_tensor(struct parser *p);

/* The tensor as a port would have it. */
struct buffer layers_buffer(const struct layer_tensor *t);

/* For a task that names where the tensor lies, which keeps it in memory. */
int layers_share(struct parser *p, struct layer_tensor *t, const uint8_t *where, uint64_t *offset);

/* layer_tasks.c: the second reading of a statement. */
int layer_read_again(struct parser *p);

/* layer.c */
int parse_layer(struct parser *p);

/* An array as it is written. It is converted once all options are known. */
struct written_array {
	struct given_array given;
	uint32_t shape[NAXES];
	size_t ndims;
	bool has_shape;
	enum format format; /* of a file's numbers, if a kernel can have that; or else fp16 */
	bool is_number;	    /* one number, for every output */
	double number;
};

enum array_option {
	ARRAY_KERNEL,
	ARRAY_BIAS,
	ARRAY_SCALE,
	ARRAY_ZERO_POINT,
	ARRAY_TABLE,
	ARRAY_SAMPLES,
	ARRAY_INPUTS,
	ARRAY_OUTPUTS,
	NARRAY_OPTIONS
};

struct layer_statement {
	struct parser *p;
	struct layer l;
	struct written_array arrays[NARRAY_OPTIONS];
	enum format kernel_format; /* FORMAT_UNKNOWN unless it is given */
	bool has_size, pads_same;
	struct layer_tensor *row; /* a constant of one axis, which may be meant for the channels */
	const char *option;	  /* the one in hand */
};

/* layer_options.c */
int parse_layer_options(struct layer_statement *s);

/* layer_values.c */
bool layer_line_ends(struct parser *p); /* or its block is next */
bool layer_option_is_next(const struct parser *p);
int parse_whole(struct parser *p, const char *what, int64_t min, int64_t max, int64_t *v);
int parse_real(struct parser *p, double *v);

/* Up to four whole numbers, with or without brackets. It gives how many, or -1. */
int parse_list(struct parser *p, const char *what, int64_t min, int64_t max,
	       int64_t list[static NAXES]);

/* The parameters that follow its name. `what` is how a message calls an unknown name. */
int parse_function(struct parser *p, struct nearest *name, const char *what,
		   struct layer_function *f);

/* layer_arrays.c */
int parse_written_array(struct parser *p, struct written_array *w, bool may_be_number);
struct layer_tensor *parse_constant(struct layer_statement *s);
int layer_load_arrays(struct layer_statement *s);

#endif
