/* What fits a layer, and the shape of its result. */
#include "model/layer.h"

#include <math.h>

#define misfit(n, l, ...) diag_error((n)->arena->diag, (l)->at, __VA_ARGS__)

const char *const layer_kind_names[NLAYER_KINDS] = {
	[LAYER_CONV] = "conv",
	[LAYER_DECONV] = "deconv",
	[LAYER_MATMUL] = "matmul",
	[LAYER_MAX_POOL] = "max_pool",
	[LAYER_AVG_POOL] = "avg_pool",
	[LAYER_ADD] = "add",
	[LAYER_SUB] = "sub",
	[LAYER_MUL] = "mul",
	[LAYER_DIV] = "div",
	[LAYER_MAX] = "max",
	[LAYER_MIN] = "min",
	[LAYER_FUNCTION] = "copy",
	[LAYER_CAST] = "cast",
	[LAYER_SUM] = "sum",
	[LAYER_MEAN] = "mean",
	[LAYER_REDUCE_MAX] = "reduce_max",
	[LAYER_REDUCE_MIN] = "reduce_min",
	[LAYER_SOFTMAX] = "softmax",
	[LAYER_NORM] = "layer_norm",
	[LAYER_CONCAT] = "concat",
	[LAYER_SLICE] = "slice",
	[LAYER_RESHAPE] = "reshape",
	[LAYER_TRANSPOSE] = "transpose",
	[LAYER_BROADCAST] = "broadcast",
	[LAYER_PAD] = "pad",
	[LAYER_UPSAMPLE] = "upsample",
	[LAYER_TASK] = "task",
};

static const char *const window_sides[2] = { "height", "width" };

struct layer layer_defaults(enum layer_kind kind)
{
	struct layer_window plain = { .size = 1, .stride = 1, .dilation = 1 };

	return (struct layer){ .kind = kind,
			       .act.table_scale = 1,
			       .window = { plain, plain },
			       .groups = 1,
			       .epsilon = 1e-5,
			       .format = FORMAT_FP16,
			       .order = { AXIS_N, AXIS_C, AXIS_H, AXIS_W } };
}

uint64_t axes_count(const uint32_t shape[static NAXES])
{
	uint64_t count = 1;

	for (size_t axis = 0; axis < NAXES; axis++)
		count = multiply_saturating(count, shape[axis]);
	return count;
}

uint32_t common_divisor(uint32_t a, uint32_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

double bilinear_share(uint32_t factor, uint32_t output, double input)
{
	return fmax(1 - fabs((output + 0.5) / factor - 0.5 - input), 0);
}

double bilinear_weight(uint32_t factor, uint32_t output, uint32_t input, uint32_t n)
{
	return bilinear_share(factor, output, input) +
	       (input ? 0 : bilinear_share(factor, output, -1)) +
	       (input + 1 < n ? 0 : bilinear_share(factor, output, n));
}

bool padding_is_usual(uint64_t before, uint64_t after, uint64_t reach, uint32_t stride)
{
	return MAX(before, after) < reach &&
	       (after < before + stride || (after == before + 1 && before + after < reach));
}

struct axes_text axes_text(const uint32_t shape[static NAXES])
{
	struct axes_text t;

	(void)snprintf(t.text, sizeof(t.text), "[%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRIu32 "]",
		       shape[0], shape[1], shape[2], shape[3]);
	return t;
}

static const char *called(const struct layer_tensor *t)
{
	return t->name ? t->name : "the constant";
}

/* For "%s is %s". */
#define NAME_AND_SHAPE(t) called(t), axes_text((t)->shape).text

static int slide_window(const struct network *n, const struct layer *l, uint64_t *shape)
{
	for (size_t i = 0; i < 2; i++) {
		const struct layer_window *w = &l->window[i];
		uint64_t padded = shape[AXIS_H + i] + w->before + w->after;
		uint64_t reach = layer_window_reach(w);

		if (reach > padded)
			return misfit(n, l,
				      "the window's %s is %" PRIu64 ", but %s is %s: with its "
				      "padding, at most %" PRIu64 " would fit",
				      window_sides[i], reach, NAME_AND_SHAPE(l->operands[0]),
				      padded);
		shape[AXIS_H + i] = (padded - reach) / w->stride + 1;
	}
	return 0;
}

static int spread_window(const struct network *n, const struct layer *l, uint64_t *shape)
{
	for (size_t i = 0; i < 2; i++) {
		const struct layer_window *w = &l->window[i];
		uint64_t whole =
			(shape[AXIS_H + i] - 1) * w->stride + layer_window_reach(w) + w->extra;
		uint64_t cut = (uint64_t)w->before + w->after;

		if (cut >= whole)
			return misfit(n, l,
				      "the padding cuts %" PRIu64 " off a %s of %" PRIu64
				      "; at most %" PRIu64 " would fit",
				      cut, window_sides[i], whole, whole - 1);
		shape[AXIS_H + i] = whole - cut;
	}
	return 0;
}

static int check_per_output(const struct network *n, const struct layer *l,
			    const struct layer_array *array, const char *name)
{
	return !array->shape[0] || array->shape[0] == l->kernel.shape[0]
		       ? 0
		       : misfit(n, l,
				"the %s has %" PRIu32 " numbers, but the kernel has %" PRIu32
				" outputs, which need one each",
				name, array->shape[0], l->kernel.shape[0]);
}

static int infer_conv(const struct network *n, struct layer *l, uint64_t *shape)
{
	const uint32_t *kernel = l->kernel.shape;

	if (shape[AXIS_C] % l->groups)
		return misfit(n, l, "%s is %s, and groups=%" PRIu32 " does not divide its channels",
			      NAME_AND_SHAPE(l->operands[0]), l->groups);
	if (kernel[0] % l->groups)
		return misfit(n, l,
			      "the kernel has %" PRIu32 " outputs, which groups=%" PRIu32
			      " does not divide",
			      kernel[0], l->groups);
	if (kernel[1] != shape[AXIS_C] / l->groups)
		return misfit(n, l,
			      "the kernel is %s, but %s is %s: with groups=%" PRIu32
			      ", a kernel of [%" PRIu32 ",%" PRIu64 ",%" PRIu32 ",%" PRIu32
			      "] would fit",
			      axes_text(kernel).text, NAME_AND_SHAPE(l->operands[0]), l->groups,
			      kernel[0], shape[AXIS_C] / l->groups, kernel[2], kernel[3]);
	if (check_per_output(n, l, &l->bias, "bias") < 0 ||
	    check_per_output(n, l, &l->scale, "scale") < 0 ||
	    check_per_output(n, l, &l->zero_point, "zero_point") < 0)
		return -1;
	shape[AXIS_C] = kernel[0];
	l->window[0].size = kernel[2];
	l->window[1].size = kernel[3];
	return l->kind == LAYER_CONV ? slide_window(n, l, shape) : spread_window(n, l, shape);
}

/* A window that lay wholly in the padding would have no maximum. */
static int infer_pool(const struct network *n, const struct layer *l, uint64_t *shape)
{
	for (size_t i = 0; i < 2; i++)
		if (MAX(l->window[i].before, l->window[i].after) >= l->window[i].size)
			return misfit(
				n, l,
				"the padding must be less than the window's %s: at most %" PRIu32
				" would fit",
				window_sides[i], l->window[i].size - 1);
	return slide_window(n, l, shape);
}

/* Of the first `naxes` axes of both operands. */
static int broadcast(const struct network *n, const struct layer *l, size_t naxes, uint64_t *shape)
{
	const struct layer_tensor *a = l->operands[0], *b = l->operands[1];

	for (size_t axis = 0; axis < naxes; axis++) {
		if (a->shape[axis] != b->shape[axis] && MIN(a->shape[axis], b->shape[axis]) != 1)
			return misfit(
				n, l,
				"%s is %s and %s is %s: their %c must be the same, or one of them 1",
				NAME_AND_SHAPE(a), NAME_AND_SHAPE(b), AXIS_LETTERS[axis]);
		shape[axis] = MAX(a->shape[axis], b->shape[axis]);
	}
	return 0;
}

static int infer_matmul(const struct network *n, const struct layer *l, uint64_t *shape)
{
	const struct layer_tensor *a = l->operands[0], *b = l->operands[1];

	if (a->shape[AXIS_W] != b->shape[AXIS_H])
		return misfit(
			n, l,
			"%s is %s and %s is %s: the second's h must be the first's w, %" PRIu32,
			NAME_AND_SHAPE(a), NAME_AND_SHAPE(b), a->shape[AXIS_W]);
	shape[AXIS_W] = b->shape[AXIS_W];
	return broadcast(n, l, AXIS_H, shape);
}

static int infer_concat(const struct network *n, const struct layer *l, uint64_t *shape)
{
	const struct layer_tensor *first = l->operands[0];

	for (size_t i = 1; i < l->noperands; i++) {
		for (size_t axis = 0; axis < NAXES; axis++) {
			if (l->axes >> axis & 1)
				shape[axis] += l->operands[i]->shape[axis];
			else if (l->operands[i]->shape[axis] != first->shape[axis])
				return misfit(
					n, l,
					"%s is %s and %s is %s: their %c must be the same, since "
					"they are joined along another axis",
					NAME_AND_SHAPE(first), NAME_AND_SHAPE(l->operands[i]),
					AXIS_LETTERS[axis]);
		}
	}
	return 0;
}

static int infer_slice(const struct network *n, const struct layer *l, uint64_t *shape)
{
	for (size_t axis = 0; axis < NAXES; axis++) {
		struct layer_range r = l->ranges[axis];

		if (r.start >= r.stop || r.stop > shape[axis] || !r.step)
			return misfit(n, l,
				      "%s is %s, so %c=%" PRIu32 ":%" PRIu32 " %s; 0:%" PRIu64
				      " is all of it",
				      NAME_AND_SHAPE(l->operands[0]), AXIS_LETTERS[axis], r.start,
				      r.stop,
				      r.stop > shape[axis] ? "goes past its end" : "is empty",
				      shape[axis]);
		shape[axis] = (r.stop - r.start - 1) / r.step + 1;
	}
	return 0;
}

static int infer_given_shape(const struct network *n, const struct layer *l, uint64_t *shape)
{
	const struct layer_tensor *x = l->operands[0];

	if (l->kind == LAYER_RESHAPE && axes_count(l->shape) != axes_count(x->shape))
		return misfit(n, l, "%s is %s, with %" PRIu64 " elements, but %s has %" PRIu64,
			      NAME_AND_SHAPE(x), axes_count(x->shape), axes_text(l->shape).text,
			      axes_count(l->shape));
	for (size_t axis = 0; axis < NAXES; axis++) {
		if (l->kind == LAYER_BROADCAST && shape[axis] != 1 && shape[axis] != l->shape[axis])
			return misfit(
				n, l,
				"%s is %s, and only an extent of 1 can be repeated: %c must stay "
				"%" PRIu64,
				NAME_AND_SHAPE(x), AXIS_LETTERS[axis], shape[axis]);
		shape[axis] = l->shape[axis];
	}
	return 0;
}

/* `shape` starts as that of the first operand. */
static int infer(const struct network *n, struct layer *l, uint64_t shape[static NAXES])
{
	switch (l->kind) {
	case LAYER_CONV:
	case LAYER_DECONV:
		return infer_conv(n, l, shape);
	case LAYER_MATMUL:
		return infer_matmul(n, l, shape);
	case LAYER_MAX_POOL:
	case LAYER_AVG_POOL:
		return infer_pool(n, l, shape);
	case LAYER_CONCAT:
		return infer_concat(n, l, shape);
	case LAYER_SLICE:
		return infer_slice(n, l, shape);
	case LAYER_RESHAPE:
	case LAYER_BROADCAST:
		return infer_given_shape(n, l, shape);
	case LAYER_TRANSPOSE:
		for (size_t axis = 0; axis < NAXES; axis++)
			shape[axis] = l->operands[0]->shape[l->order[axis]];
		return 0;
	case LAYER_PAD:
		for (size_t i = 0; i < 2; i++)
			shape[AXIS_H + i] += (uint64_t)l->window[i].before + l->window[i].after;
		return 0;
	case LAYER_UPSAMPLE:
		for (size_t i = 0; i < 2; i++)
			shape[AXIS_H + i] *= l->window[i].stride;
		return 0;
	default:
		for (size_t axis = 0; axis < NAXES; axis++)
			if (kind_is_in(l->kind, KINDS_REDUCING) && l->axes >> axis & 1)
				shape[axis] = 1;
		return kind_is_in(l->kind, KINDS_ELEMENTWISE) ? broadcast(n, l, NAXES, shape) : 0;
	}
}

static int check_operands(const struct network *n, const struct layer *l)
{
	size_t needed = kind_is_in(l->kind, KINDS_ELEMENTWISE | KIND_BIT(LAYER_MATMUL)) ? 2 : 1;
	const char *name = layer_operation_name(l);
	size_t nconstants = 0;

	if (l->kind == LAYER_CONCAT ? !l->noperands : l->noperands != needed)
		return misfit(n, l, "%s takes %s, not %zu", name,
			      l->kind == LAYER_CONCAT ? "operands"
			      : needed == 1	      ? "one operand"
						      : "two operands",
			      l->noperands);
	for (size_t i = 0; i < l->noperands; i++)
		nconstants += tensor_is_constant(l->operands[i]);
	if (nconstants == l->noperands && l->kind != LAYER_FUNCTION)
		return misfit(n, l, "%s needs an operand that is not a constant; 'copy' makes one",
			      name);
	return 0;
}

struct layer_tensor *network_add_tensor(struct network *n, struct layer_tensor tensor)
{
	struct layer_tensor *t;

	tensor.index = n->ntensors;
	t = arena_copy(n->arena, &tensor, sizeof(tensor));
	return t && ARENA_APPEND(n->arena, n->tensors, n->ntensors, t) == 0 ? t : NULL;
}

static int add_result(struct network *n, struct layer *l, const char *name)
{
	struct layer_tensor result = { .name = name,
				       .format = l->kind == LAYER_CAST ? l->format : FORMAT_FP16,
				       .layer = l };
	uint64_t shape[NAXES];

	if (check_operands(n, l) < 0)
		return -1;
	for (size_t axis = 0; axis < NAXES; axis++)
		shape[axis] = l->operands[0]->shape[axis];
	if (infer(n, l, shape) < 0)
		return -1;
	for (size_t axis = 0; axis < NAXES; axis++)
		result.shape[axis] = (uint32_t)MIN(shape[axis], UINT32_MAX);
	if (axes_count(result.shape) > MAX_TENSOR_ELEMENTS)
		return misfit(n, l, "the result would be %s, and a tensor has at most %d elements",
			      axes_text(result.shape).text, MAX_TENSOR_ELEMENTS);
	l->result = network_add_tensor(n, result);
	return l->result ? 0 : -1;
}

struct layer *network_add_layer(struct network *n, const struct layer *layer, const char *name)
{
	struct layer *l = arena_copy(n->arena, layer, sizeof(*layer));

	if (!l || !(l->operands = arena_alloc(n->arena, l->noperands, ELEMENT_SIZE(l->operands))))
		return NULL;
	for (size_t i = 0; i < l->noperands; i++)
		l->operands[i] = layer->operands[i];
	l->index = n->nlayers;
	l->result = NULL;
	if (l->kind != LAYER_TASK && add_result(n, l, name) < 0)
		return NULL;
	return ARENA_APPEND(n->arena, n->layers, n->nlayers, l) == 0 ? l : NULL;
}
