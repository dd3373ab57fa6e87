/*
 * Private to lib/model/join. Tasks become a graph of nodes, which are layers whose operands are
 * walks through other nodes' results. Moving data makes no node, so copies vanish and transposes
 * cancel. What is left of them becomes layers only at the end, in network.c.
 */
#ifndef ANE_MODEL_JOIN_GRAPH_H
#define ANE_MODEL_JOIN_GRAPH_H

#include <math.h>
#include <setjmp.h>

#include "base/table.h"
#include "model/join/join.h"
#include "model/join/walk.h"

/* Some elements of a node's result. The shape matters only where a function says so. */
struct excerpt {
	struct join_node *node;
	struct walk walk;
	uint32_t shape[NAXES];
	size_t copier; /* the last task that only moved them, or NO_TASK */
};

struct join_node {
	enum tensor_origin origin;
	enum format format;
	uint32_t shape[NAXES];
	size_t task;

	/*
	 * Of a TENSOR_RESULT. Operands are never broadcast by their shapes, but by strides of 0.
	 * Only a LAYER_FUNCTION has an `act`; one without is a copy, which walks may pass through.
	 */
	struct layer layer; /* its `at` tells kernels apart whose numbers are missing */
	struct excerpt *operands;
	size_t noperands;

	struct span bytes; /* of a TENSOR_ARRAY, in its format; none if the file lacks them */
	double number;

	/* The last that it was found not to be a tile with, without and with `keeps_axes`. */
	const struct join_node *unlike[2];
	bool is_read; /* from memory */
	bool is_replaced, is_rebuilt;
	size_t search; /* the last that came by, and the node that it was to visit next */
	struct join_node *next_pending;

	size_t nusers;		    /* this and the rest are for network.c */
	struct join_node *function; /* that becomes its `act` */
	struct layer_tensor *tensor;
};

struct joiner {
	struct arena *arena;
	struct joined *joined;
	const struct generation *gen;
	const struct procedure *proc;
	size_t most_layers;
	const char *name; /* of the program */
	jmp_buf failure;  /* the arena owns everything, so nothing needs to be undone on the way */

	struct join_node **nodes;
	size_t nnodes, nsearches, nvisits;
	struct table concats, constants, copies, kernels, tables;

	/* Tasks count from the procedure's first, and the outputs follow them as readers. */
	size_t task;
	size_t *readers;      /* for each task, the first to read its result; or NO_TASK */
	const char *obstacle; /* why the task in hand cannot be layers, or NULL */
	bool keeps_axes;      /* pieces are not joined across the end of an axis */
	bool is_rebuilding;   /* no tiles are left, which would need shapes that agree */
	struct join_memory *memory;
	struct join_output *output;
};

/* graph.c */

/* Gives `p`. If that is NULL, the diag has the reason, and the work ends. */
void *join_need(struct joiner *j, void *p);

#define JOIN_NEW(j, n, type) ((type *)join_need(j, arena_alloc((j)->arena, n, sizeof(type))))
#define JOIN_PUSH(j, array, n, ...) \
	join_need(j, ARENA_APPEND((j)->arena, array, n, __VA_ARGS__) == 0 ? (array) : NULL)

/* The work ends with an error if no tensor may have that shape. */
void join_limit(struct joiner *j, const uint32_t shape[static NAXES]);

/* Keeps the first reason. */
PRINTF_LIKE(2, 3) void join_refuse(struct joiner *j, const char *fmt, ...);

/* [groups, channels, depth * height, width] */
#define FOLDED(s) \
	SHAPE((s)[DIM_GROUP], (s)[DIM_CHANNEL], (s)[DIM_DEPTH] * (s)[DIM_HEIGHT], (s)[DIM_WIDTH])

static inline bool shapes_equal(const uint32_t a[static NAXES], const uint32_t b[static NAXES])
{
	return memcmp(a, b, NAXES * sizeof(*a)) == 0;
}

/* Each gives all of a new node. */
struct excerpt node_add(struct joiner *j, struct join_node node,
			const uint32_t shape[static NAXES]);
struct excerpt node_of_layer(struct joiner *j, struct layer layer, const struct excerpt *operands,
			     size_t noperands, const uint32_t shape[static NAXES]);
struct excerpt node_of_number(struct joiner *j, double number, const uint32_t shape[static NAXES]);
struct excerpt node_of_array(struct joiner *j, struct layer_array array);

/* `n` becomes a copy of `e`, which has its elements, and its tasks go with that. */
void node_replace(struct joiner *j, struct join_node *n, struct excerpt e);

/* Whether `n` is computed from `a` or `b`. It also says so if searching has become too much work.
 */
bool node_may_need(struct joiner *j, struct join_node *n, const struct join_node *a,
		   const struct join_node *b);

static inline bool node_is(const struct join_node *n, enum layer_kind kind)
{
	return n->origin == TENSOR_RESULT && n->layer.kind == kind;
}

static inline bool node_is_copy(const struct join_node *n)
{
	return node_is(n, LAYER_FUNCTION) && !n->layer.act.name;
}

static inline bool node_is_constant(const struct join_node *n)
{
	return n->origin == TENSOR_ARRAY || n->origin == TENSOR_NUMBER;
}

static inline bool nodes_are_same(const struct join_node *a, const struct join_node *b)
{
	return a == b ||
	       (a->origin == TENSOR_NUMBER && b->origin == TENSOR_NUMBER && a->number == b->number);
}

/* The shortest decimal that rounds to the same fp16, if it is one: 0.1 for 0.09997559. */
double as_written(double number);

/* The value of a constant's element. It must have its bytes. */
double node_element(const struct join_node *n, uint64_t index);

struct excerpt excerpt_whole(struct join_node *node);
struct excerpt excerpt_shaped(struct excerpt e, const uint32_t shape[static NAXES]);

/* The same elements, taken from as far back through copies and lists as a walk can say. */
struct excerpt excerpt_current(struct excerpt e);

/* These give the result a shape of its own; the second and third go by that of `e`. */
struct excerpt excerpt_select(struct joiner *j, struct excerpt e, struct walk indices);
struct excerpt excerpt_transposed(struct joiner *j, struct excerpt e,
				  const uint8_t order[static NAXES]);
struct excerpt excerpt_along(struct joiner *j, struct excerpt e, size_t axis, uint32_t start,
			     uint32_t count);

/* If its elements are `count` runs, how many items of a batch those seem to be. */
uint32_t excerpt_batch(struct excerpt e, uint32_t count);

/* Of several operands, the one of the highest rank gives a layer its shape and its order. */
uint64_t excerpt_rank(const struct excerpt *e);

bool excerpts_equal(struct excerpt a, struct excerpt b);
/* Whether it is all of its node in order; for the second, also in the node's shape. */
bool excerpt_is_whole(const struct excerpt *e);
bool excerpt_is_node(const struct excerpt *e);

/* Whether it is a constant whose elements are all the same, and what that is. */
bool excerpt_is_uniform(const struct excerpt *e, double *value);

/*
 * elementwise.c: a layer that treats all axes alike, but for its `axes`. The operands have one
 * shape, by which the result goes too; the node may take another, and another order.
 */
struct excerpt join_elementwise(struct joiner *j, struct layer layer,
				const struct excerpt *operands, size_t n);
struct excerpt join_binary(struct joiner *j, enum layer_kind kind, struct excerpt a,
			   struct excerpt b);
struct excerpt join_function(struct joiner *j, const char *name, struct excerpt x);
struct excerpt join_reduce(struct joiner *j, enum layer_kind kind, unsigned axes, struct excerpt x);

/* These leave out a step that changes nothing. */
struct excerpt join_offset(struct joiner *j, struct excerpt x, double offset);
struct excerpt join_scale(struct joiner *j, struct excerpt x, double scale);
struct excerpt join_cast(struct joiner *j, struct excerpt x, enum format format);

/* idioms.c: all of a new node, or else the same from a layer that it and those before it spell. */
struct excerpt join_idiom(struct joiner *j, struct excerpt e);

/* moves.c: the same for what a task only copies, in the order in which it then lies in memory. */
struct excerpt join_moved(struct joiner *j, struct excerpt e);

/* rebuild.c: makes a node anew once its tiles are joined, and its operands have been made anew. */
void node_rebuild(struct joiner *j, struct join_node *n);

/* Whether a factor is 1, but for the rounding of one of its parts to fp16. */
static inline bool is_nearly_one(double factor)
{
	return fabs(factor - 1) <= 0x1p-11;
}

/*
 * concat.c. Each piece is `outer` runs, and the result has the first run of each, then the second
 * and so on. It overwrites `given`. Where several shapes would do, it takes one like `wanted`.
 */
struct excerpt join_concat(struct joiner *j, struct excerpt *given, size_t ngiven, uint32_t outer,
			   const uint32_t wanted[static NAXES]);

/* Only joins those that continue one another, in place. Gives how many are left. */
size_t join_neighbours(struct joiner *j, struct excerpt *pieces, size_t n, uint32_t outer);

/* Appends the operands of `e` if it is all of such a concatenation, and otherwise `e`. */
void list_pieces(struct joiner *j, struct excerpt **pieces, size_t *n, struct excerpt e,
		 uint32_t outer);

/* The same without trying to join the pieces. */
struct excerpt join_list(struct joiner *j, struct excerpt *pieces, size_t n, uint32_t outer,
			 const uint32_t wanted[static NAXES]);

/* runs.c */

/* A walk as `outer` runs: where they start, and the first of them. */
struct runs {
	struct walk starts, first;
};

bool find_runs(const struct walk *w, uint32_t outer, struct runs *r);

/* One walk whose runs start with those of `a`, and from `shift` on are those of `b`. */
bool continue_walk(const struct joiner *j, const struct excerpt *a, const struct excerpt *b,
		   uint32_t outer, uint32_t shift, struct excerpt *both);

/* tiles.c: two pieces as one, if that needs no LAYER_CONCAT. It may make their nodes one. */
bool join_adjacent(struct joiner *j, struct excerpt a, struct excerpt b, uint32_t outer,
		   struct excerpt *both);

/* slices.c */

/* The latest tasks, as long as each has written the channels below those of the one before. */
struct channel_slices {
	struct operand source, result; /* of the last */
	struct excerpt *results;
	size_t n;
};

/* Before each task, and with NULL after the last. It joins the slices that `op` does not continue.
 */
void slices_end_before(struct joiner *j, struct channel_slices *s, const struct operation *op);
void slices_add(struct joiner *j, struct channel_slices *s, const struct operation *op,
		struct excerpt result);

/* matmul.c */
struct excerpt join_matmul(struct joiner *j, struct excerpt a, struct excerpt b);

/* For a kernel that is in no file: the sums, and the biases or the scales of all channels. */
struct excerpt join_runtime_kernel(struct joiner *j, const struct operation *op,
				   const struct weights_layout *l, struct excerpt x);
struct excerpt read_runtime_part(struct joiner *j, const struct operation *op,
				 const struct weights_layout *l, enum weights_part part);

/*
 * cores.c and planar.c: what a task computes, before its result is converted or transposed. A
 * source is [groups, channels, depth * height, width].
 */
struct excerpt join_cores(struct joiner *j, const struct operation *op, struct excerpt x);
struct excerpt join_planar(struct joiner *j, const struct operation *op,
			   const struct excerpt sources[static 2]);

/* functions.c: `x` has been multiplied by scale_before_activation(). */
struct excerpt join_activation(struct joiner *j, const struct operation *op, double scale,
			       struct excerpt x);

/* The part of `scale` that is not taken to belong to the task's table. */
double scale_before_activation(struct joiner *j, const struct operation *op, double scale);

#endif
