/*
 * Goes through the layers, and gives each tensor a view. A result has a place beforehand if it is a
 * port, is shared, or can be written straight into what the next layer makes of it. Otherwise it is
 * a view of its operand if it can be, or else a new temporary.
 */
#include "lower/expand/private.h"

struct network_walk {
	struct expander e;
	struct step_view *views; /* of each tensor; without a storage until it has a place */
	size_t *uses;		 /* of each tensor, as an operand */
	size_t tasks_end;	 /* the layer after the last LAYER_TASK, or 0 */
};

static struct step_view own_place(struct expander *e, const struct layer_tensor *t)
{
	struct storage s = { .format = t->format, .shared = t->is_shared && !t->port ? t : NULL };

	memcpy(s.shape, t->shape, sizeof(s.shape));
	if (t->port) {
		s.kind = STORAGE_PORT;
		s.slot = t->port->slot;
		s.size = t->port->size;
		memcpy(s.strides, t->port->tensor.strides, sizeof(s.strides));
	} else if (s.format == FORMAT_FP32 && !s.shared) {
		s.format = FORMAT_FP16; /* which holds all that a cast can have put there */
	}
	return expand_storage(e, s);
}

static struct step_view place_of(struct network_walk *w, const struct layer_tensor *t)
{
	struct step_view *v = &w->views[t->index];

	if (!v->storage)
		*v = own_place(&w->e, t);
	if (t->port && !view_is_movable(v))
		expand_error(&w->e,
			     "no task can follow the strides of %s: with %u along one axis, and "
			     "multiples of %d along the others, it would fit",
			     t->port->name, format_size(t->format), ROW_ALIGN);
	return *v;
}

/* Whether one of the user's tasks may write over it after that layer. */
static bool may_change(const struct network_walk *w, const struct step_view *v, size_t layer)
{
	return layer < w->tasks_end && (v->storage->kind == STORAGE_PORT || v->storage->shared);
}

static void place_operand(struct network_walk *w, const struct layer_tensor *t, struct step_view v)
{
	if (t->layer && t->format == FORMAT_FP16 && !w->views[t->index].storage &&
	    view_is_plain(&v) && !may_change(w, &v, t->layer->index))
		w->views[t->index] = v;
}

static unsigned concat_axis(const struct layer *l)
{
	return (unsigned)__builtin_ctz(l->axes);
}

static void place_parts(struct network_walk *w, const struct layer *l)
{
	struct step_view whole = place_of(w, l->result);
	unsigned axis = concat_axis(l);
	uint32_t start = 0;

	for (size_t i = 0; i < l->noperands; start += l->operands[i++]->shape[axis])
		if (whole.storage->format != FORMAT_FP16 ||
		    view_part(whole, axis, start, 1).offset % ROW_ALIGN)
			return;
	start = 0;
	for (size_t i = 0; i < l->noperands; start += l->operands[i++]->shape[axis])
		place_operand(w, l->operands[i],
			      view_part(whole, axis, start, l->operands[i]->shape[axis]));
}

/* A convolution or a scale rounds to integers by itself, and then only once. */
static bool casts_itself(const struct network_walk *w, const struct layer *cast)
{
	const struct layer_tensor *t = cast->operands[0];

	return format_size(cast->format) == 1 && t->layer && w->uses[t->index] == 1 &&
	       kind_is_in(t->layer->kind, KINDS_CONV | KINDS_ELEMENTWISE);
}

static void place_beforehand(struct network_walk *w, const struct network *n)
{
	ARRAY_EACH(struct layer *const, l, n->layers, n->nlayers) {
		w->tasks_end = (*l)->kind == LAYER_TASK ? (*l)->index + 1 : w->tasks_end;
		for (size_t i = 0; i < (*l)->noperands; i++)
			w->uses[(*l)->operands[i]->index]++;
	}
	for (size_t i = 0; i < n->ntensors; i++) {
		const struct layer_tensor *t = n->tensors[i];

		w->e.layer = t->layer ? t->layer : n->layers[0];
		if (!t->port && !t->is_shared && t->origin != TENSOR_STORED)
			continue;
		w->views[i] = own_place(&w->e, t);
		if (w->views[i].storage->shared)
			expand_use(&w->e, w->e.steps->holders[i] = w->views[i].storage);
	}
	for (size_t i = n->nlayers; i-- > 0;) {
		const struct layer *l = w->e.layer = n->layers[i];

		if (l->needs_task || l->act.name)
			continue;
		if (l->kind == LAYER_CONCAT)
			place_parts(w, l);
		else if (l->kind == LAYER_CAST && casts_itself(w, l))
			place_operand(w, l->operands[0], place_of(w, l->result));
	}
}

static struct step_view constant_view(struct expander *e, const struct layer_tensor *t)
{
	uint16_t bits = t->origin == TENSOR_NUMBER ? expand_half(e, t->number) : 0;
	struct layer_array number = { FORMAT_FP16, { 1, 1, 1, 1 }, &bits };

	return expand_constant(e, t->origin == TENSOR_NUMBER ? &number : &t->array);
}

static struct step_view operand_view(struct network_walk *w, size_t index)
{
	const struct layer *l = w->e.layer;
	const struct layer_tensor *t = l->operands[index];
	struct step_view *v = &w->views[t->index];

	if (t->origin == TENSOR_ARRAY && !t->array.bits)
		expand_error(&w->e, "the constant has a shape, but no numbers");
	if (w->e.failed || (l->kind == LAYER_MATMUL && matmul_embeds(t)) ||
	    (kind_is_in(l->kind, KINDS_ELEMENTWISE) && elementwise_embeds(l, t)))
		return (struct step_view){ 0 };
	if (tensor_is_constant(t) && !v->storage)
		*v = constant_view(&w->e, t);
	return expand_plain(&w->e, place_of(w, t));
}

/* Whether the layer's result is a movable view of its operand, which `v` then becomes. */
static bool is_view(const struct layer *l, struct step_view *v)
{
	struct step_view result = *v;

	if (l->kind == LAYER_TRANSPOSE)
		result = view_permuted(result, l->order);
	else if (l->kind == LAYER_SLICE)
		for (unsigned axis = 0; axis < NAXES; axis++)
			result = view_range(result, axis, l->ranges[axis]);
	else if (l->kind != LAYER_RESHAPE || !view_reshape(&result, l->shape))
		return false;
	if (!view_is_movable(&result))
		return false;
	*v = result;
	return true;
}

static void concatenate(struct network_walk *w, struct step_view dst, struct step_view first)
{
	const struct layer *l = w->e.layer;
	struct concat_part *parts = arena_alloc(w->e.arena, l->noperands, sizeof(*parts));

	w->e.failed |= !parts;
	for (size_t i = 0; i < l->noperands && !w->e.failed; i++)
		parts[i] = (struct concat_part){ i ? operand_view(w, i) : first,
						 l->operands[i]->shape[concat_axis(l)] };
	if (!w->e.failed)
		expand_concat(&w->e, dst, concat_axis(l), parts, l->noperands);
}

/* The layers that only move elements. */
static void rearrange(struct network_walk *w, struct layer_views v)
{
	struct expander *e = &w->e;
	const struct layer *l = e->layer;
	struct step_view dst = expand_before(e, v.dst, v.act);

	if (l->kind == LAYER_CONCAT)
		concatenate(w, dst, v.a);
	else if (l->kind == LAYER_SLICE)
		expand_slice(e, dst, v.a, l->ranges);
	else if (l->kind == LAYER_RESHAPE)
		expand_reshape(e, dst, v.a);
	else if (l->kind == LAYER_PAD)
		expand_pad(e, dst, v.a, l->window, l->repeats_edge);
	else
		expand_copy(e, dst, v.a);
	expand_after(e, v.dst, dst, v.act);
}

static void expand_layer(struct network_walk *w, const struct layer *l)
{
	static void (*const expansions[NLAYER_KINDS])(struct expander *, struct layer_views) = {
		[LAYER_CONV] = expand_conv,
		[LAYER_DECONV] = expand_deconv,
		[LAYER_MATMUL] = expand_matmul,
		[LAYER_MAX_POOL] = expand_pool,
		[LAYER_AVG_POOL] = expand_pool,
		[LAYER_ADD] = expand_elementwise,
		[LAYER_SUB] = expand_elementwise,
		[LAYER_MUL] = expand_elementwise,
		[LAYER_DIV] = expand_elementwise,
		[LAYER_MAX] = expand_elementwise,
		[LAYER_MIN] = expand_elementwise,
		[LAYER_SUM] = expand_reduction,
		[LAYER_MEAN] = expand_reduction,
		[LAYER_REDUCE_MAX] = expand_reduction,
		[LAYER_REDUCE_MIN] = expand_reduction,
		[LAYER_SOFTMAX] = expand_softmax,
		[LAYER_NORM] = expand_norm,
		[LAYER_UPSAMPLE] = expand_upsample,
	};
	struct expander *e = &w->e;
	struct step_view *result = &w->views[l->result->index];
	struct layer_views v = { .a = operand_view(w, 0), .act = expand_function_of(e, &l->act) };
	bool viewed;

	if (l->noperands > 1 && l->kind != LAYER_CONCAT)
		v.b = operand_view(w, 1);
	if (e->failed)
		return;
	viewed = is_view(l, &v.a);
	if (viewed && !result->storage && !l->needs_task && !l->act.name && view_is_plain(&v.a) &&
	    !may_change(w, &v.a, l->index))
		*result = v.a;
	v.dst = place_of(w, l->result);
	if (!view_is_plain(&v.dst))
		v.dst = expand_temporary(e, v.dst.shape);
	if (e->failed)
		return;
	if (expansions[l->kind])
		expansions[l->kind](e, v);
	else if (!viewed && l->kind != LAYER_FUNCTION && l->kind != LAYER_CAST)
		rearrange(w, v);
	else if (!views_are_equal(&v.dst, &v.a))
		expand_function(e, v.dst, v.a, v.act);
	if (v.dst.storage != result->storage)
		expand_copy(e, *result, v.dst);
}

/* The layer after `l`, if it has its result first, and nothing else needs that. Or NULL. */
static const struct layer *only_reader(const struct network_walk *w, const struct layer *l)
{
	const struct network *n = w->e.steps->network;
	const struct layer *next = l->index + 1 < n->nlayers ? n->layers[l->index + 1] : NULL;
	const struct layer_tensor *t = l->result;

	if (!next || next->kind == LAYER_TASK || next->operands[0] != t || next->needs_task)
		return NULL;
	return l->needs_task || l->act.name || t->port || t->is_shared || w->uses[t->index] > 1
		       ? NULL
		       : next;
}

static bool adds_epsilon(const struct layer *l)
{
	return l && l->kind == LAYER_ADD && reduction_applies(&l->act) &&
	       l->operands[1]->origin == TENSOR_NUMBER && l->operands[1]->number > 0 &&
	       l->operands[1]->number <= HUGE_HALF;
}

/*
 * A square, its sum or mean, and an epsilon with a root are one task, as with the compiler. Stored
 * squares would overflow from 256 on, where a program that was read as these layers did not. Gives
 * the last layer that it has expanded, or NULL.
 */
static const struct layer *expand_as_squares(struct network_walk *w, const struct layer *square)
{
	const struct layer *sum, *last;
	struct expander *e = &w->e;
	struct step_view result;
	struct layer_views v;

	if (square->kind != LAYER_MUL || square->operands[0] != square->operands[1] ||
	    !(sum = only_reader(w, square)) || (sum->kind != LAYER_SUM && sum->kind != LAYER_MEAN))
		return NULL;
	last = adds_epsilon(only_reader(w, sum)) ? only_reader(w, sum) : sum;
	v = (struct layer_views){ .a = operand_view(w, 0),
				  .act = expand_function_of(e, &last->act) };
	e->layer = sum;
	result = place_of(w, last->result);
	v.dst = view_is_plain(&result) ? result : expand_temporary(e, result.shape);
	if (!e->failed)
		expand_squares(e, v, last != sum ? last->operands[1]->number : 0);
	if (!e->failed && v.dst.storage != result.storage)
		expand_copy(e, result, v.dst);
	return last;
}

struct steps *expand(const struct network *n, const struct lower_target *target)
{
	struct arena *a = n->arena;
	struct steps steps = { n, .first = arena_alloc(a, n->nlayers + 1, sizeof(*steps.first)),
			       .holders =
				       arena_alloc(a, n->ntensors, ELEMENT_SIZE(steps.holders)) };
	struct network_walk w = { { &steps, a, target, .figures = &target->gen->lowering->figures },
				  .views = arena_alloc(a, n->ntensors, sizeof(*w.views)),
				  .uses = arena_alloc(a, n->ntensors, sizeof(*w.uses)) };

	if (!steps.first || !steps.holders || !w.views || !w.uses)
		return NULL;
	place_beforehand(&w, n);
	for (size_t i = 0; i < n->nlayers && !w.e.failed; i++) {
		const struct layer *l = w.e.layer = n->layers[i], *last;

		if (l->kind == LAYER_TASK)
			w.e.failed =
				ARENA_APPEND(a, steps.at, steps.n, (struct step){ .layer = l }) < 0;
		else if ((last = expand_as_squares(&w, l)))
			for (; i < last->index; i++)
				steps.first[i + 1] = steps.first[i];
		else
			expand_layer(&w, l);
		steps.first[i + 1] = steps.n;
	}
	steps.constants = arena_take(a, &w.e.constants);
	return w.e.failed || !steps.constants.data ? NULL : arena_copy(a, &steps, sizeof(steps));
}
