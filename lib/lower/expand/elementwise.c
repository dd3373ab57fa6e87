/* Functions of each element, and arithmetic on two operands. */
#include "lower/expand/private.h"

#include <math.h>

#include "base/number.h"
#include "lower/table.h"

#define LEAST_NORMAL_HALF 0x1p-14

struct step_function expand_function_of(struct expander *e, const struct layer_function *f)
{
	struct step_function applied = NO_FUNCTION;
	struct fitted_table t = { .scale = f->table_scale, .factor = 1 };

	if (!f->name)
		return applied;
	if (!f->table && strcmp(f->name, "relu") == 0)
		return (struct step_function){ f->name, ACTIVATION_RELU, NULL, 1, 1 };
	if (f->table)
		memcpy(t.bits, f->table, sizeof(t.bits));
	else if (!table_fit_function(f, &t))
		expand_error(e, "'%s' needs a table, or samples to fit one to", f->name);
	if (!(applied.table = expand_numbers(e, TABLE_HALFWORDS)))
		return applied;
	memcpy(applied.table, t.bits, sizeof(t.bits));
	return (struct step_function){ f->table ? NULL : f->name, ACTIVATION_TABLE, applied.table,
				       t.scale, t.factor };
}

struct step_function expand_function_named(struct expander *e, const char *name)
{
	return expand_function_of(e, &(struct layer_function){ .name = name });
}

void step_set_function(struct step *s, struct step_function f)
{
	s->ne.activation = f.activation;
	s->ne.scale *= (float)f.scale;
	s->arrays.parts[PART_TABLE] = f.table;
}

/* Even where its register is wider, only numbers of fp16 are known to work. */
static float as_half(struct expander *e, double v)
{
	return (float)float_from_bits(expand_half(e, v), 16);
}

/* A factor that is outside the range of fp16 is shared between the two scales. */
static void scale(struct expander *e, struct step_view dst, struct step_view src, double factor)
{
	struct step s = step_on_planar(KIND_UNARY, dst, src);
	int exponent = isnormal(factor) ? ilogb(factor) : 0;

	if (fabs(factor) < LEAST_NORMAL_HALF || fabs(factor) > HUGE_HALF)
		s.pe.pre_scale = ldexpf(1, MIN(MAX(exponent / 2, -14), 15));
	if (isfinite(factor) && fabs(factor) > HUGE_HALF * s.pe.pre_scale)
		expand_error(e, "a factor of %g is too large; at most %g would fit", fabs(factor),
			     HUGE_HALF * s.pe.pre_scale);
	s.pe.scale = as_half(e, factor / s.pe.pre_scale);
	expand_step(e, s);
}

/* The cores add a number first if they take the source as a sum of one term. */
static void apply_function(struct expander *e, struct step_view dst, struct step_view src,
			   float bias, struct step_function f)
{
	struct step s = step_on_cores(bias != 0 ? NE_CONV : NE_BYPASS,
				      f.factor != 1 ? expand_temporary(e, dst.shape) : dst, src);

	s.ne.bias = bias;
	step_set_function(&s, f);
	expand_step(e, s);
	if (f.factor != 1)
		scale(e, dst, s.result, f.factor);
}

void expand_function(struct expander *e, struct step_view dst, struct step_view src,
		     struct step_function f)
{
	if (f.activation == ACTIVATION_NONE) {
		expand_copy(e, dst, src);
	} else if (f.fitted && strcmp(f.fitted, "abs") == 0) {
		struct step s = step_on_planar(KIND_UNARY, dst, src);

		s.pe.condition = CONDITION_ABS;
		expand_step(e, s);
	} else {
		apply_function(e, dst, src, 0, f);
	}
}

struct step_view expand_before(struct expander *e, struct step_view dst, struct step_function f)
{
	return f.activation == ACTIVATION_NONE ? dst : expand_temporary(e, dst.shape);
}

void expand_after(struct expander *e, struct step_view dst, struct step_view before,
		  struct step_function f)
{
	if (f.activation != ACTIVATION_NONE)
		expand_function(e, dst, before, f);
}

struct step step_binary(enum layer_kind kind, struct step_view dst, struct step_view a,
			struct step_view b)
{
	struct step s = step_on_planar(KIND_BINARY, dst, a);

	s.sources[1] = b;
	s.pe.second = kind == LAYER_SUB ? SECOND_NEGATED : SECOND_PLAIN;
	s.pe.combine = kind == LAYER_MUL   ? COMBINE_MULTIPLY
		       : kind == LAYER_MAX ? COMBINE_MAX
		       : kind == LAYER_MIN ? COMBINE_MIN
					   : COMBINE_ADD;
	return s;
}

void expand_accumulate(struct expander *e, struct step_view *total, struct step_view part,
		       const struct step_view *dst)
{
	struct step_view earlier = *total;

	*total = !earlier.storage ? part : dst ? *dst : expand_temporary(e, part.shape);
	if (earlier.storage)
		expand_step(e, step_binary(LAYER_ADD, *total, earlier, part));
}

bool elementwise_embeds(const struct layer *l, const struct layer_tensor *t)
{
	return tensor_is_constant(t) && axes_count(t->shape) == 1 && l->kind != LAYER_MAX &&
	       l->kind != LAYER_MIN;
}

static void with_number(struct expander *e, enum layer_kind kind, struct layer_views v)
{
	bool comes_first = !v.a.storage, negates = kind == LAYER_SUB && comes_first;
	double number = constant_value(e->layer->operands[!comes_first], 0);
	struct step_view src = comes_first ? v.b : v.a;
	struct step s = step_on_planar(KIND_UNARY, expand_before(e, v.dst, v.act), src);

	if (kind == LAYER_DIV && number == 0) {
		expand_error(e, "the divisor is 0");
	} else if (kind == LAYER_MUL || kind == LAYER_DIV) {
		scale(e, s.result, src, kind == LAYER_MUL ? number : 1 / number);
	} else {
		s.pe.bias = as_half(e, kind == LAYER_SUB && !negates ? -number : number);
		s.pe.pre_scale = negates ? -1 : 1;
		if (v.act.activation == ACTIVATION_TABLE && !negates) {
			apply_function(e, v.dst, src, s.pe.bias, v.act);
			return;
		}
		expand_step(e, s);
	}
	expand_after(e, v.dst, s.result, v.act);
}

static void with_tensor(struct expander *e, enum layer_kind kind, struct layer_views v)
{
	bool has_relu = v.act.activation == ACTIVATION_RELU;
	struct step_function later = has_relu ? NO_FUNCTION : v.act;
	struct step s = step_binary(kind, expand_before(e, v.dst, later), v.a, v.b);

	s.pe.relu = has_relu;
	expand_step(e, s);
	expand_after(e, v.dst, s.result, later);
}

void expand_elementwise(struct expander *e, struct layer_views v)
{
	enum layer_kind kind = e->layer->kind;

	if (kind == LAYER_DIV && v.b.storage) {
		struct step_view divisor = v.b;

		v.b = expand_temporary(e, divisor.shape);
		expand_function(e, v.b, divisor, expand_function_named(e, "reciprocal"));
		kind = LAYER_MUL;
	}
	if (v.a.storage && v.b.storage)
		with_tensor(e, kind, v);
	else
		with_number(e, kind, v);
}
