/*
 * A network as layers: operations on named tensors, for no generation in particular. The assembler
 * reads layers and lib/lower makes tasks of them; lib/model/join finds them again in any program.
 * docs/reference/layers.md says what each computes.
 */
#ifndef ANE_MODEL_LAYER_H
#define ANE_MODEL_LAYER_H

#include "base/diag.h"
#include "model/weights.h"

enum {
	AXIS_N,
	AXIS_C,
	AXIS_H,
	AXIS_W,
};

#define AXIS_LETTERS "nchw"

#define SHAPE(n, c, h, w) ((const uint32_t[NAXES]){ n, c, h, w })
#define ORDER(n, c, h, w) ((const uint8_t[NAXES]){ AXIS_##n, AXIS_##c, AXIS_##h, AXIS_##w })

enum {
	MAX_TENSOR_ELEMENTS = 1 << 30,
};

/* The bits of each number, in C order. With extents but no bits, the program lacked them. */
struct layer_array {
	enum format format;
	uint32_t shape[NAXES];
	const uint16_t *bits;
};

enum tensor_origin {
	TENSOR_RESULT, /* of a layer */
	TENSOR_STORED, /* an input, or whatever else lies in memory without a layer's doing */
	TENSOR_ARRAY,  /* a constant */
	TENSOR_NUMBER, /* a constant of one element, which is not rounded to fp16 yet */
};

struct layer_tensor {
	const char *name; /* NULL for a constant */
	size_t index;	  /* in the network's list */
	enum tensor_origin origin;
	enum format format; /* the layers compute in fp16, and read any format at face value */
	uint32_t shape[NAXES];

	const struct layer *layer; /* that makes a TENSOR_RESULT */
	struct layer_array array;
	double number;

	/* The input or output that holds it, with its slot, type and strides; or NULL. */
	const struct buffer *port;

	/*
	 * Tasks that are not layers use it. It lies in memory as a port of its shape would, and has
	 * that place to itself for the whole program.
	 */
	bool is_shared;
};

/* A function of each element: f(scale * x). */
struct layer_function {
	const char *name; /* as function.h has it; "table" if it has none; NULL for no function */
	double parameters[2]; /* of a family: leaky_relu(slope), elu(alpha), clamp(low, high) */

	/*
	 * The TABLE_HALFWORDS numbers of a table to use, or NULL to have one fitted. It computes
	 * the function when its input is first multiplied by `table_scale`.
	 */
	const uint16_t *table;
	double table_scale;
};

enum layer_kind {
	/* act((sum of (kernel - zero point) * x, + bias) * scale). A batch shares the kernel. */
	LAYER_CONV,
	LAYER_DECONV, /* input pixel i adds its kernel's tap t to output i * stride + t - pad */
	LAYER_MATMUL, /* [n,c,h,k] by [n,c,k,w], where an n or a c of 1 is broadcast */
	LAYER_MAX_POOL,
	LAYER_AVG_POOL,

	/* Of two operands, of which one may be a constant. An extent of 1 is broadcast. */
	LAYER_ADD,
	LAYER_SUB,
	LAYER_MUL,
	LAYER_DIV,
	LAYER_MAX,
	LAYER_MIN,

	LAYER_FUNCTION, /* `act` alone, and a copy if there is none */
	LAYER_CAST,	/* to `format`, rounding and saturating as the engine does */

	/* Over `axes`. The first four leave an extent of 1 there. */
	LAYER_SUM,
	LAYER_MEAN,
	LAYER_REDUCE_MAX,
	LAYER_REDUCE_MIN,
	LAYER_SOFTMAX,
	LAYER_NORM, /* (x - mean) / sqrt(variance + epsilon) */

	LAYER_CONCAT, /* along the one axis in `axes` */
	LAYER_SLICE,
	LAYER_RESHAPE, /* to `shape`, keeping the elements in C order */
	LAYER_TRANSPOSE,
	LAYER_BROADCAST, /* repeats the extents of 1, to `shape` */
	LAYER_PAD,	 /* by the window's padding */
	LAYER_UPSAMPLE,	 /* by the window's strides */

	/*
	 * One task that is not a layer: written by hand, or not understood. It may read or write
	 * any port, any shared tensor and any of L2. It has no result.
	 */
	LAYER_TASK,
	NLAYER_KINDS
};

/* Sets of kinds. */
#define KIND_BIT(kind) (UINT32_C(1) << (kind))
#define KIND_RANGE(first, last) (KIND_BIT((last) + 1) - KIND_BIT(first))
#define KINDS_CONV KIND_RANGE(LAYER_CONV, LAYER_DECONV)
#define KINDS_POOL KIND_RANGE(LAYER_MAX_POOL, LAYER_AVG_POOL)
#define KINDS_ELEMENTWISE KIND_RANGE(LAYER_ADD, LAYER_MIN)
#define KINDS_REDUCING KIND_RANGE(LAYER_SUM, LAYER_REDUCE_MIN)

static inline bool kind_is_in(enum layer_kind kind, uint32_t kinds)
{
	return kinds & KIND_BIT(kind);
}

/* Along the height, or the width. */
struct layer_window {
	uint32_t size, stride, dilation;
	uint32_t before, after; /* the padding; a deconv's is cut off its result */
	uint32_t extra;		/* what a deconv's result gains at its end */
};

/* As Python's start:stop:step, within the extent. */
struct layer_range {
	uint32_t start, stop, step;
};

struct layer {
	enum layer_kind kind;
	struct layer_tensor **operands, *result;
	size_t noperands, index;
	struct layer_function act; /* any kind may have one, which comes last */

	struct layer_window window[2];
	bool repeats_edge; /* the padding does, in place of zeros */
	bool skips_pad;	   /* an average divides by the pixels that lie inside the tensor */
	bool bilinear;	   /* upsampling, with half-pixel centres; else it takes the nearest */

	/*
	 * The kernel is [outputs][inputs of one group][height][width]. The rest have a number for
	 * each output in shape[0], or are all zeros if the layer has none.
	 */
	struct layer_array kernel, bias, scale, zero_point;
	uint32_t groups;
	unsigned palette_bits; /* 0 for none. This and the next only say how the kernel is stored */
	bool sparse;

	unsigned axes; /* 1 << AXIS_... */
	double epsilon;
	enum format format;
	uint32_t shape[NAXES];
	struct layer_range ranges[NAXES];
	uint8_t order[NAXES]; /* the operand's axis that each of the result's is */

	bool needs_task; /* it has a block of lines for its tasks, so it cannot be a mere view */
	const char *obstacle; /* why a LAYER_TASK of a program that was read is not a layer */

	struct loc at;	     /* for messages */
	const size_t *tasks; /* of a program that was read: those that do its work, in order */
	size_t ntasks;
};

/* One procedure. Everything lives in `arena`. */
struct network {
	struct arena *arena;
	struct layer **layers;
	struct layer_tensor **tensors;
	size_t nlayers, ntensors;
};

/* As the text spells them. */
extern const char *const layer_kind_names[NLAYER_KINDS];

/* With the options that the text implies when it gives none. */
struct layer layer_defaults(enum layer_kind kind);

/* Each copies its argument into the network, and gives NULL once the arena's diag has the reason.
 */
struct layer_tensor *network_add_tensor(struct network *n, struct layer_tensor tensor);

/* It checks that the operands and options fit, and adds a result of the shape that follows. */
struct layer *network_add_layer(struct network *n, const struct layer *layer, const char *name);

static inline bool tensor_is_constant(const struct layer_tensor *t)
{
	return t->origin == TENSOR_ARRAY || t->origin == TENSOR_NUMBER;
}

/* The elements of such a shape. It saturates. */
uint64_t axes_count(const uint32_t shape[static NAXES]);

/* For messages, as axes_text(shape).text: "[1,16,32,32]". */
struct axes_text {
	char text[NAXES * 11 + 2];
};

struct axes_text axes_text(const uint32_t shape[static NAXES]);

/* The word after `layer NAME =`, without a function's parameters. */
static inline const char *layer_operation_name(const struct layer *l)
{
	return l->kind == LAYER_FUNCTION && l->act.name ? l->act.name : layer_kind_names[l->kind];
}

uint32_t common_divisor(uint32_t a, uint32_t b);

/* The share of an input in an output of bilinear upsampling, whose pixels have half-way centres. */
double bilinear_share(uint32_t factor, uint32_t output, double input);

/* The same in a line of `n` inputs, whose first and last also stand for those beyond them. */
double bilinear_weight(uint32_t factor, uint32_t output, uint32_t input, uint32_t n);

/*
 * Whether real tasks pad a window so: it always touches the source, and the padding is even or
 * keeps the size.
 */
bool padding_is_usual(uint64_t before, uint64_t after, uint64_t reach, uint32_t stride);

/* From its first tap to its last. */
static inline uint64_t layer_window_reach(const struct layer_window *w)
{
	return (uint64_t)(w->size - 1) * w->dilation + 1;
}

#endif
