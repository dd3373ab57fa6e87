/*
 * Layers that do not care in which order or shape they see their elements. Each takes those of the
 * tensor that it reads, and leaves the task's order to whoever reads its result. So the transposes
 * around a reduction meet, and cancel.
 */
#include "model/join/graph.h"

enum {
	SPREAD = 2, /* after the operands' walks, one that stands still along the layer's axes */
	NWALKS,
};

/* The operands' walks with the same counts, and where each digit goes. */
struct elementwise_frame {
	struct walk walks[NWALKS];
	size_t leader;
	uint8_t order[MAX_DIGITS], axes[MAX_DIGITS]; /* both by the new order */
	size_t n;
};

/* A bit for each walk that moves along the digit. */
static unsigned movers(const struct elementwise_frame *f, size_t digit)
{
	unsigned set = 0;

	for (size_t i = 0; i < NWALKS; i++)
		set |= (f->walks[i].at[digit].stride ? 1U : 0) << i;
	return set;
}

/* Where all operands only repeat themselves, the layer need not. */
static bool sort_digits(struct elementwise_frame *f)
{
	const struct walk *leader = &f->walks[f->leader];

	for (size_t digit = 0; digit < leader->n; digit++) {
		size_t i = f->n;

		if (movers(f, digit) == 1 << SPREAD)
			continue;
		if (!leader->at[digit].stride)
			return false;
		for (f->n++; i && leader->at[f->order[i - 1]].stride < leader->at[digit].stride;
		     i--)
			f->order[i] = f->order[i - 1];
		f->order[i] = (uint8_t)digit;
	}
	return true;
}

/* An axis is broadcast or reduced as a whole. */
static bool take_axes_of(struct elementwise_frame *f, const struct walk *w,
			 const uint32_t shape[static NAXES])
{
	for (size_t i = 0; i < f->n; i++) {
		f->axes[i] = (uint8_t)axis_of_stride(shape, w->at[f->order[i]].stride);
		if (i && (f->axes[i] < f->axes[i - 1] ||
			  (f->axes[i] == f->axes[i - 1] &&
			   movers(f, f->order[i]) != movers(f, f->order[i - 1]))))
			return false;
	}
	return true;
}

static bool take_fewest_axes(struct elementwise_frame *f)
{
	size_t axis = AXIS_W;

	for (size_t i = f->n; i--;) {
		if (i + 1 < f->n && movers(f, f->order[i]) != movers(f, f->order[i + 1]) && !axis--)
			return false;
		f->axes[i] = (uint8_t)axis;
	}
	return true;
}

static bool find_frame(struct elementwise_frame *f, const struct excerpt *operands, size_t n,
		       unsigned axes)
{
	const struct excerpt *leader;
	struct walk whole, dense, *w;

	f->leader = excerpt_rank(&operands[n - 1]) > excerpt_rank(operands);
	leader = &operands[f->leader];
	f->walks[0] = walk_merged(operands->walk);
	f->walks[1] = walk_merged(operands[n - 1].walk);
	f->walks[SPREAD] = walk_merged(walk_spread(operands->shape, axes));
	w = &f->walks[f->leader];
	whole = walk_whole(leader->node->shape);
	(void)walk_translate(w, &whole, &whole, w);
	if (node_is_constant(leader->node) || !walks_align(f->walks, NWALKS) || !sort_digits(f))
		return false;
	dense = walk_dense(*w);
	return take_axes_of(f, w, leader->node->shape) ||
	       take_axes_of(f, &dense, operands->shape) || take_fewest_axes(f);
}

static struct excerpt add_node(struct joiner *j, struct layer layer, const struct excerpt *operands,
			       size_t n)
{
	uint32_t shape[NAXES];

	for (size_t axis = 0; axis < NAXES; axis++)
		shape[axis] = kind_is_in(layer.kind, KINDS_REDUCING) && layer.axes >> axis & 1
				      ? 1
				      : operands->shape[axis];
	return join_idiom(j, node_of_layer(j, layer, operands, n, shape));
}

/* The walk through the node's result that gives the elements in the task's order. */
static struct walk walk_back(const struct elementwise_frame *f, bool reduces)
{
	const struct walk *spread = &f->walks[SPREAD];
	uint32_t strides[MAX_DIGITS] = { 0 }, stride = 1;
	struct walk back = { 0 };

	for (size_t i = f->n; i--;) {
		strides[f->order[i]] = stride;
		if (!reduces || spread->at[f->order[i]].stride)
			stride *= spread->at[f->order[i]].count;
	}
	for (size_t digit = 0; digit < spread->n; digit++)
		if (!reduces || spread->at[digit].stride)
			walk_push(&back, spread->at[digit].count, strides[digit]);
	return back;
}

struct excerpt join_elementwise(struct joiner *j, struct layer layer,
				const struct excerpt *operands, size_t n)
{
	struct excerpt given[2] = { excerpt_current(*operands), excerpt_current(operands[n - 1]) };
	bool reduces = kind_is_in(layer.kind, KINDS_REDUCING);
	uint32_t shape[NAXES], framed[NAXES] = { 1, 1, 1, 1 };
	struct elementwise_frame f = { 0 };

	given[1] = excerpt_shaped(given[1], given[0].shape);
	if (!find_frame(&f, given, n, layer.axes))
		return add_node(j, layer, given, n);
	for (size_t axis = 0; axis < NAXES; axis++)
		shape[axis] = reduces && layer.axes >> axis & 1 ? 1 : operands->shape[axis];
	layer.axes = 0;
	for (size_t i = 0; i < f.n; i++) {
		struct walk_digit d = f.walks[SPREAD].at[f.order[i]];

		framed[f.axes[i]] *= d.count;
		layer.axes |= (d.stride ? 0 : 1U) << f.axes[i];
	}
	for (size_t k = 0; k < n; k++) {
		given[k] = excerpt_shaped(given[k], framed);
		given[k].walk.n = (uint32_t)f.n;
		for (size_t i = 0; i < f.n; i++)
			given[k].walk.at[i] = f.walks[k].at[f.order[i]];
	}
	return excerpt_shaped(
		excerpt_select(j, add_node(j, layer, given, n), walk_back(&f, reduces)), shape);
}

struct excerpt join_binary(struct joiner *j, enum layer_kind kind, struct excerpt a,
			   struct excerpt b)
{
	return join_elementwise(j, layer_defaults(kind), (struct excerpt[]){ a, b }, 2);
}

struct excerpt join_function(struct joiner *j, const char *name, struct excerpt x)
{
	struct layer function = layer_defaults(LAYER_FUNCTION);

	function.act.name = name;
	return join_elementwise(j, function, &x, 1);
}

struct excerpt join_reduce(struct joiner *j, enum layer_kind kind, unsigned axes, struct excerpt x)
{
	struct layer reduce = layer_defaults(kind);

	for (size_t axis = 0; axis < NAXES; axis++)
		reduce.axes |= x.shape[axis] > 1 ? axes & 1U << axis : 0;
	return reduce.axes ? join_elementwise(j, reduce, &x, 1) : x;
}

/* The engines take a NaN for infinity. */
static struct excerpt number_like(struct joiner *j, double number, const struct excerpt *x)
{
	return node_of_number(j, isnan(number) ? INFINITY : number, x->shape);
}

struct excerpt join_offset(struct joiner *j, struct excerpt x, double offset)
{
	return offset == 0 ? x
			   : join_binary(j, offset < 0 ? LAYER_SUB : LAYER_ADD, x,
					 number_like(j, fabs(offset), &x));
}

struct excerpt join_scale(struct joiner *j, struct excerpt x, double scale)
{
	return scale == 1 ? x : join_binary(j, LAYER_MUL, x, number_like(j, scale, &x));
}

struct excerpt join_cast(struct joiner *j, struct excerpt x, enum format format)
{
	struct layer cast = layer_defaults(LAYER_CAST);

	cast.format = format;
	if (format == FORMAT_FP16 || excerpt_current(x).node->format == format)
		return x;
	return join_elementwise(j, cast, &x, 1);
}
