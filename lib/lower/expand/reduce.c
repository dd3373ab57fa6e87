/*
 * Reductions, and the layers that are made of them. The planar engine folds the rows and columns of
 * each channel, in more than the range of fp16, so the axes to fold are first made those.
 */
#include "lower/expand/private.h"

#include <math.h>

#include "base/number.h"

/* The step's source is [groups, channels, rows, columns], and may have too many of the last two. */
static void fold(struct expander *e, struct step s)
{
	struct step_view src = s.sources[0];
	unsigned axis = src.shape[AXIS_W] > expand_most_extent(e, AXIS_W) ? AXIS_W : AXIS_H;
	uint32_t all = src.shape[axis], most = expand_most_extent(e, axis);
	uint32_t nparts = (all - 1) / most + 1;
	struct step part = s;

	if (nparts == 1) {
		expand_step(e, s);
		return;
	}
	s.sources[0] = expand_temporary(e, SHAPE(src.shape[AXIS_N], src.shape[AXIS_C], nparts, 1));
	part.pe.epsilon = 0;
	part.pe.post = POST_NONE;
	for (uint32_t i = 0; i < nparts && !e->failed; i++) {
		part.sources[0] = view_part(src, axis, i * most, MIN(most, all - i * most));
		part.result = view_part(s.sources[0], AXIS_H, i, 1);
		fold(e, part);
	}
	s.pe.combine = COMBINE_ADD;
	s.pe.final_scale = 1;
	fold(e, s);
}

/* The axes to keep, then those to fold, and last the one for the columns. Gives the first count. */
static unsigned order_axes(const struct step_view *src, unsigned axes, uint8_t order[static NAXES])
{
	unsigned columns = AXIS_W, n = 0, nkept = 0;

	for (unsigned axis = 0; axis < AXIS_W && !(axes >> AXIS_W) && src->shape[AXIS_W] > 1;
	     axis++)
		if (axes >> axis & 1 &&
		    (columns == AXIS_W || src->shape[axis] >= src->shape[columns]))
			columns = axis;
	for (unsigned folds = 0; folds < 2; folds++) {
		nkept = n;
		for (unsigned axis = 0; axis < NAXES; axis++)
			if (axis != columns && (axes >> axis & 1) == folds)
				order[n++] = (uint8_t)axis;
	}
	order[AXIS_W] = (uint8_t)columns;
	return nkept;
}

/* The step has all but its views, which are still in the layer's axes. */
static void reduce(struct expander *e, struct step s, unsigned axes)
{
	uint8_t order[NAXES];
	unsigned nkept = order_axes(&s.sources[0], axes, order);
	struct step_view src = view_permuted(s.sources[0], order),
			 dst = view_permuted(s.result, order);
	uint32_t kept[AXIS_W] = { 1, 1, 1 }, rows = 1;
	struct step_view joined = dst;

	for (unsigned axis = 0; axis < AXIS_W; axis++)
		*(axis < nkept ? &kept[axis + AXIS_W - nkept] : &rows) *= src.shape[axis];

	/* A task has two axes to keep. A third joins the groups if it can. */
	if (view_reshape(&joined, SHAPE(kept[0] * kept[1], kept[2], 1, 1))) {
		kept[1] *= kept[0];
		kept[0] = 1;
	}
	for (uint32_t i = 0; i < kept[0] && !e->failed; i++) {
		s.result = kept[0] > 1 ? view_part(dst, AXIS_N, i, 1) : dst;
		view_reshape(&s.result, SHAPE(kept[1], kept[2], 1, 1));
		s.sources[0] = expand_reshaped(e, kept[0] > 1 ? view_part(src, AXIS_N, i, 1) : src,
					       SHAPE(kept[1], kept[2], rows, src.shape[AXIS_W]));
		fold(e, s);
	}
}

/* Whether the cores can fold those axes, which they do without a transpose. */
static bool suits_cores(const struct expander *e, const struct step_view *src, unsigned axes)
{
	return axes == 1 << AXIS_C && src->shape[AXIS_C] <= e->figures->folded_channels;
}

static struct step step_over_channels(enum ne_mode mode, struct step_view dst, struct step_view src)
{
	struct step s = step_on_cores(mode, dst, src);

	s.ne.unicast_inputs = src.shape[AXIS_C];
	return s;
}

static struct step step_reduce(enum layer_kind kind, struct step_view dst, struct step_view src)
{
	struct step s = step_on_planar(KIND_REDUCE, dst, src);

	s.pe.reduce = kind == LAYER_REDUCE_MAX	 ? REDUCE_MAX
		      : kind == LAYER_REDUCE_MIN ? REDUCE_MIN
						 : REDUCE_SUM;
	if (kind == LAYER_MEAN)
		s.pe.final_scale =
			(float)((double)axes_count(dst.shape) / (double)axes_count(src.shape));
	return s;
}

void expand_reduce(struct expander *e, enum layer_kind kind, struct step_view dst,
		   struct step_view src, unsigned axes)
{
	if (kind == LAYER_REDUCE_MAX && suits_cores(e, &src, axes))
		expand_step(e, step_over_channels(NE_MAX_POOL, dst, src));
	else
		reduce(e, step_reduce(kind, dst, src), axes);
}

static enum post post_for(const char *function)
{
	for (unsigned post = POST_RECIPROCAL; function && post < ARRAY_LEN(post_function_names);
	     post++)
		if (strcmp(function, post_function_names[post]) == 0)
			return post;
	return POST_NONE;
}

bool reduction_applies(const struct layer_function *f)
{
	return !f->table && post_for(f->name) != POST_NONE;
}

static void reduce_and_apply(struct expander *e, struct step s, struct step_function act)
{
	struct step_view dst = s.result;

	s.pe.post = post_for(act.fitted);
	if (s.pe.post != POST_NONE)
		act = NO_FUNCTION;
	s.result = expand_before(e, dst, act);
	reduce(e, s, e->layer->axes);
	expand_after(e, dst, s.result, act);
}

void expand_reduction(struct expander *e, struct layer_views v)
{
	struct step_view before;

	if (post_for(v.act.fitted) != POST_NONE) {
		reduce_and_apply(e, step_reduce(e->layer->kind, v.dst, v.a), v.act);
		return;
	}
	before = expand_before(e, v.dst, v.act);
	expand_reduce(e, e->layer->kind, before, v.a, e->layer->axes);
	expand_after(e, v.dst, before, v.act);
}

/* An epsilon that its field would round to 0 becomes the least that it holds. */
static struct step step_squares(struct expander *e, enum layer_kind kind, struct step_view dst,
				struct step_view src, double epsilon)
{
	double least = float_from_bits(1, e->target->gen->bound->pe.epsilon->width);
	struct step s = step_reduce(kind, dst, src);

	s.pe.combine = COMBINE_SUM_SQUARED;
	s.pe.epsilon = (float)(epsilon > 0 ? fmax(epsilon, least) : 0);
	return s;
}

void expand_squares(struct expander *e, struct layer_views v, double epsilon)
{
	reduce_and_apply(e, step_squares(e, e->layer->kind, v.dst, v.a, epsilon), v.act);
}

static struct step_view folded_temporary(struct expander *e, struct step_view v)
{
	for (unsigned axis = 0; axis < NAXES; axis++)
		if (e->layer->axes >> axis & 1)
			v.shape[axis] = 1;
	return expand_temporary(e, v.shape);
}

static void multiply(struct expander *e, struct layer_views v, struct step_view a,
		     struct step_view b)
{
	struct step_view product = expand_before(e, v.dst, v.act);

	expand_step(e, step_binary(LAYER_MUL, product, a, b));
	expand_after(e, v.dst, product, v.act);
}

/* With the maximum taken off, no power is above 1, so their sum fits the accumulator too. */
void expand_softmax(struct expander *e, struct layer_views v)
{
	unsigned axes = e->layer->axes;
	struct step_view most = folded_temporary(e, v.a), factor = folded_temporary(e, v.a);
	struct step_view powers = expand_temporary(e, v.a.shape);
	struct step exponents = step_binary(LAYER_SUB, expand_temporary(e, v.a.shape), v.a, most),
		    sum;
	struct step_function exp = expand_function_named(e, "exp");

	expand_reduce(e, LAYER_REDUCE_MAX, most, v.a, axes);
	exponents.pe.scale = (float)exp.scale;
	exp.scale = 1;
	expand_step(e, exponents);
	expand_function(e, powers, exponents.result, exp);
	if (suits_cores(e, &powers, axes)) {
		sum = step_over_channels(NE_CONV, factor, powers);
		step_set_function(&sum, expand_function_named(e, "reciprocal"));
		expand_step(e, sum);
	} else {
		sum = step_reduce(LAYER_SUM, factor, powers);
		sum.pe.post = POST_RECIPROCAL;
		reduce(e, sum, axes);
	}
	multiply(e, v, powers, factor);
}

/* The variance is never stored, since it may be too large or too small for fp16. */
void expand_norm(struct expander *e, struct layer_views v)
{
	struct step_view mean = folded_temporary(e, v.a), centred = expand_temporary(e, v.a.shape);
	double epsilon = e->layer->epsilon;
	struct step factor =
		step_squares(e, LAYER_MEAN, folded_temporary(e, v.a), centred, epsilon);

	if (!(epsilon >= 0 && epsilon <= HUGE_HALF))
		expand_error(e, "epsilon is %g; from 0 to %g would fit", epsilon, HUGE_HALF);
	expand_reduce(e, LAYER_MEAN, mean, v.a, e->layer->axes);
	expand_step(e, step_binary(LAYER_SUB, centred, v.a, mean));
	factor.pe.post = POST_RSQRT;
	reduce(e, factor, e->layer->axes);
	multiply(e, v, centred, factor.result);
}
