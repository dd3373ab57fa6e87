/*
 * Layers that take several steps on the engine. Each is recognised at its last step, by looking
 * back through the operands. All excerpts here go in the order of that step's elements.
 */
#include "model/join/windows.h"

#include "model/element.h"
#include "model/function.h"

/* The worst errors of the compiler's tables for these functions are half as large. */
#define RELATIVE_ERROR 0.002
#define ABSOLUTE_ERROR 0.008

static bool look_at(struct excerpt e, enum layer_kind kind, size_t i, struct excerpt *operand)
{
	e = excerpt_current(e);
	if (!node_is(e.node, kind) || !walk_select(&e.node->operands[i].walk, e.walk, &e.walk))
		return false;
	e.node = e.node->operands[i].node;
	*operand = excerpt_current(e);
	return true;
}

static bool is_binary(struct excerpt e, enum layer_kind kind, struct excerpt *a, struct excerpt *b)
{
	return look_at(e, kind, 0, a) && look_at(e, kind, 1, b);
}

static bool is_with_number(struct excerpt e, enum layer_kind kind, struct excerpt *x,
			   double *number)
{
	struct excerpt other;

	return look_at(e, kind, 1, &other) && excerpt_is_uniform(&other, number) &&
	       look_at(e, kind, 0, x);
}

/* A table's numbers are dropped here, so it must be true to its name, also for negative inputs. */
static bool is_accurate(const struct layer_function *act)
{
	const struct known_function *f = function_named(span_of_string(act->name));
	struct activation_table table;
	uint8_t bytes[TABLE_BYTES] = { 0 };

	if (!act->table)
		return true;
	for (size_t i = 0; i < TABLE_HALFWORDS; i++)
		element_store(FORMAT_FP16, bytes + 2 * i, act->table[i]);
	table_read(&table, (struct span){ bytes, sizeof(bytes) });
	for (int i = -64; i <= 64; i++) {
		double x = i * 0.1387 * (i < -48 ? 8 : 1),
		       wanted = function_value(f, act->parameters, x);
		double error = fabs(table_evaluate(&table, x * act->table_scale) - wanted);

		if (isfinite(wanted) &&
		    error > (strcmp(act->name, "log2") == 0
				     ? ABSOLUTE_ERROR
				     : 2 * RELATIVE_ERROR * fabs(wanted) + 0x1p-14))
			return false;
	}
	return true;
}

static bool is_function(struct excerpt e, const char *name, struct excerpt *x)
{
	const struct layer_function *act = &excerpt_current(e).node->layer.act;

	return act->name && strcmp(act->name, name) == 0 && is_accurate(act) &&
	       look_at(e, LAYER_FUNCTION, 0, x);
}

/*
 * Whether each element is the reduction to which its fellow in `x` belongs. `over` is set by the
 * first such question, and the later ones must agree with it.
 */
static bool is_reduction(struct excerpt e, enum layer_kind kind, const struct join_node **over,
			 struct excerpt *x)
{
	const struct join_node *n = (e = excerpt_current(e)).node;
	struct walk spread, first;

	if (!node_is(n, kind))
		return false;
	*over = *over ? *over : n;
	*x = excerpt_current(*n->operands);
	spread = walk_spread(x->shape, n->layer.axes);
	first = walk_spread((*over)->operands->shape, (*over)->layer.axes);
	return walks_equal(&e.walk, &spread) && walks_equal(&spread, &first);
}

/* x less such a reduction of x. */
static bool is_less_its(struct excerpt e, enum layer_kind kind, size_t side,
			const struct join_node **over, struct excerpt *x)
{
	struct excerpt reduced, same;

	return look_at(e, LAYER_SUB, side, x) && look_at(e, LAYER_SUB, !side, &reduced) &&
	       is_reduction(reduced, kind, over, &same) && excerpts_equal(*x, same);
}

static bool is_exp(struct excerpt e, struct excerpt *x)
{
	double factor;

	return is_function(e, "exp", x) ||
	       (is_function(e, "exp2", x) && is_with_number(*x, LAYER_MUL, x, &factor) &&
		is_nearly_one(factor / M_LOG2E));
}

static struct excerpt add_over(struct joiner *j, struct layer layer, const struct join_node *over,
			       struct excerpt x)
{
	layer.axes = over->layer.axes;
	x = excerpt_shaped(x, over->operands->shape);
	return node_of_layer(j, layer, &x, 1, x.shape);
}

static bool find_softmax(struct joiner *j, struct excerpt a, struct excerpt b,
			 struct excerpt *found)
{
	const struct join_node *over = NULL;
	struct excerpt x;

	if (!is_reduction(b, LAYER_SUM, &over, &x) || !excerpts_equal(a, x) || !is_exp(a, &x) ||
	    !is_less_its(x, LAYER_REDUCE_MAX, 0, &over, &x))
		return false;
	*found = add_over(j, layer_defaults(LAYER_SOFTMAX), over, x);
	return true;
}

static bool find_norm(struct joiner *j, struct excerpt a, struct excerpt b, struct excerpt *found)
{
	struct layer norm = layer_defaults(LAYER_NORM);
	const struct join_node *over = NULL;
	struct excerpt x, variance, square, d, same;

	if (!is_less_its(a, LAYER_MEAN, 0, &over, &x) || !is_function(b, "rsqrt", &variance))
		return false;
	if (!is_with_number(variance, LAYER_ADD, &variance, &norm.epsilon))
		norm.epsilon = 0;
	if (!is_reduction(variance, LAYER_MEAN, &over, &square) ||
	    !is_binary(square, LAYER_MUL, &d, &same) || !excerpts_equal(d, same) ||
	    !(is_less_its(d, LAYER_MEAN, 0, &over, &same) ||
	      is_less_its(d, LAYER_MEAN, 1, &over, &same)) ||
	    !excerpts_equal(x, same))
		return false;
	if (float_to_bits(norm.epsilon, 16) ==
	    float_to_bits(layer_defaults(LAYER_NORM).epsilon, 16))
		norm.epsilon = layer_defaults(LAYER_NORM).epsilon;
	*found = add_over(j, norm, over, x);
	return true;
}

static bool find_quotient(struct joiner *j, struct excerpt a, struct excerpt b,
			  struct excerpt *found)
{
	if (!is_function(b, "reciprocal", &b))
		return false;
	*found = join_binary(j, LAYER_DIV, a, b);
	return true;
}

/*
 * A sum is scaled before it is rounded, so where it shrinks, only a mean keeps it from overflowing.
 */
static bool find_mean(struct joiner *j, struct excerpt a, struct excerpt b, struct excerpt *found)
{
	const struct join_node *sum = a.node;
	struct excerpt mean;
	double factor;

	if (!node_is(sum, LAYER_SUM) || !excerpt_is_uniform(&b, &factor) || !(fabs(factor) < 1))
		return false;
	factor *= (double)axes_count(sum->operands->shape) / (double)axes_count(sum->shape);
	if (sum->task != j->task && !is_nearly_one(factor))
		return false;
	mean = join_reduce(j, LAYER_MEAN, sum->layer.axes, *sum->operands);
	mean = excerpt_shaped(excerpt_select(j, mean, a.walk), a.shape);
	*found = join_scale(j, mean, is_nearly_one(factor) ? 1 : factor);
	return true;
}

static bool find_log(struct joiner *j, struct excerpt a, struct excerpt b, struct excerpt *found)
{
	double factor;

	if (!is_function(a, "log2", &a) || !excerpt_is_uniform(&b, &factor) ||
	    !is_nearly_one(factor / M_LN2))
		return false;
	*found = join_function(j, "log", a);
	return true;
}

/* The part of a window that lies inside its operand. */
static double share_inside(const struct windowed *w, size_t axis, uint32_t output)
{
	const struct slide *s = &w->slides[axis - AXIS_H];
	int64_t start = (int64_t)output * s->stride - s->before;

	return (double)(MIN(start + s->size, w->x.shape[axis]) - MAX(start, 0)) / s->size;
}

/* An average that counts its padding, times what makes up for that at each pixel. */
static bool find_average(struct joiner *j, struct excerpt a, struct excerpt b,
			 struct excerpt *found)
{
	const uint32_t *shape = a.node->shape;
	uint32_t pixels = shape[AXIS_H] * shape[AXIS_W];
	struct windowed w;
	struct walk plane;

	if (!node_is(a.node, LAYER_AVG_POOL) || a.node->layer.skips_pad || !excerpt_is_whole(&a) ||
	    !(b.node->bytes.len || b.node->origin == TENSOR_NUMBER) ||
	    !walk_select(&b.walk, WALK(0, { axes_product(shape, 0, AXIS_H), 0 }, { pixels, 1 }),
			 &plane) ||
	    !walks_equal(&plane, &b.walk))
		return false;
	w = window_of_node(a.node);
	for (uint32_t i = 0; i < pixels; i++)
		if (!is_nearly_one(node_element(b.node, walk_place(&plane, i)) *
				   share_inside(&w, AXIS_H, i / shape[AXIS_W]) *
				   share_inside(&w, AXIS_W, i % shape[AXIS_W])))
			return false;
	w.layer.skips_pad = true;
	*found = join_window(j, w);
	return true;
}

/*
 * A reduction of that kind, or for a sum also a mean, perhaps scaled. Gives what a sum is
 * multiplied by.
 */
static const struct join_node *find_part(struct excerpt e, enum layer_kind kind, double *factor)
{
	const struct join_node *n;

	if (kind != LAYER_SUM || !is_with_number(e, LAYER_MUL, &e, factor))
		*factor = 1;
	n = (e = excerpt_current(e)).node;
	if (!excerpt_is_whole(&e))
		return NULL;
	if (kind == LAYER_SUM && node_is(n, LAYER_MEAN))
		*factor *= (double)axes_count(n->shape) / (double)axes_count(n->operands->shape);
	else if (!node_is(n, kind))
		return NULL;
	return n;
}

/* An axis that is too long for one task is reduced in parts, and then the list of those is. */
static bool find_reduced_parts(struct joiner *j, const struct join_node *last,
			       struct excerpt *found)
{
	const struct join_node *list = last->operands->node, *first, *part;
	struct walk spread, along;
	double factor, other;
	size_t axis = AXIS_N;
	struct excerpt all;

	if (!node_is(list, LAYER_CONCAT) || !excerpt_is_whole(last->operands) ||
	    axes_count(last->shape) * list->noperands != axes_count(list->shape) ||
	    !(first = find_part(*list->operands, last->layer.kind, &factor)))
		return false;
	spread = walk_spread(last->operands->shape, last->layer.axes);
	along = walk_spread(list->shape, list->layer.axes);
	if (!walks_equal(&spread, &along))
		return false;
	all = *first->operands;
	for (size_t i = 0; i < NAXES; i++)
		axis = all.shape[i] / first->shape[i] > all.shape[axis] / first->shape[axis] ? i
											     : axis;
	for (size_t i = 1; i < list->noperands; i++) {
		struct excerpt before = all;

		if (!(part = find_part(list->operands[i], last->layer.kind, &other)) ||
		    !is_nearly_one(other / factor) || !shapes_equal(part->shape, first->shape))
			return false;
		before.shape[axis] = part->operands->shape[axis];
		if (!shapes_equal(before.shape, part->operands->shape))
			return false;
		before.shape[axis] += all.shape[axis];
		if (!join_adjacent(j, all, *part->operands, axes_product(all.shape, 0, axis), &all))
			return false;
		all = excerpt_shaped(all, before.shape);
	}
	*found = join_scale(j, join_reduce(j, last->layer.kind, first->layer.axes, all), factor);
	return true;
}

struct excerpt join_idiom(struct joiner *j, struct excerpt e)
{
	static bool (*const products[])(struct joiner *, struct excerpt, struct excerpt,
					struct excerpt *) = { find_norm, find_quotient, find_mean,
							      find_log, find_average };
	const struct excerpt *operands = e.node->operands;
	struct excerpt found;

	if (kind_is_in(e.node->layer.kind, KINDS_REDUCING & ~KIND_BIT(LAYER_MEAN)) &&
	    find_reduced_parts(j, e.node, &found))
		return excerpt_shaped(found, e.shape);
	if (node_is(e.node, LAYER_ADD) && join_partial_sums(j, operands[0], operands[1], &found))
		return excerpt_shaped(found, e.shape);
	if (node_is(e.node, LAYER_DIV) && find_softmax(j, operands[0], operands[1], &found))
		return excerpt_shaped(found, e.shape);
	for (size_t i = 0; node_is(e.node, LAYER_MUL) && i < 2 * ARRAY_LEN(products); i++)
		if (products[i / 2](j, operands[i % 2], operands[!(i % 2)], &found))
			return excerpt_shaped(found, e.shape);
	return e;
}
