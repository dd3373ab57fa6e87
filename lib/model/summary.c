/* What an operation computes, in words. summary_operands.c says on what. */
#include "model/summary.h"

#include <inttypes.h>
#include <math.h>

#include "base/phrase.h"
#include "model/function.h"
#include "model/verdict.h"

enum {
	OPERATION_SIZE = SUMMARY_SIZE - SUMMARY_OPERANDS_SIZE - sizeof(": "),
};

static bool is_pointwise(const struct operation *op)
{
	return op->window.x.size == 1 && op->window.y.size == 1 && op->window.z.size == 1 &&
	       op->window.x.stride == 1 && op->window.y.stride == 1 && op->window.x.upsample == 1 &&
	       op->window.y.upsample == 1;
}

const char *summary_activation(const struct operation *op)
{
	if (op->kind != KIND_NE)
		return op->pe.relu ? "relu" : NULL;
	if (!operation_has_table(op))
		return op->ne.activation == ACTIVATION_RELU ? "relu" : NULL;
	if (!op->table_match)
		return "table";
	return *op->table_match->name ? op->table_match->name : "unrecognised table";
}

/* Without weights, one output may take in several channels. */
static bool folds_channels(const struct operation *op)
{
	return op->ne.unity && op->ne.unicast_inputs > 1 && is_pointwise(op);
}

static bool is_reciprocal(double scale, double count)
{
	return count > 1 && fabs(scale * count - 1) < 1e-3;
}

static bool is_average(const struct operation *op)
{
	return op->ne.mode == NE_CONV && op->ne.unity && op->ne.bias == 0 &&
	       is_reciprocal(ne_scale(&op->ne),
			     (double)op->window.y.size * op->window.x.size * op->ne.unicast_inputs);
}

static const char *convolution_name(const struct operation *op)
{
	const struct ne_operation *ne = &op->ne;
	struct operand kernel;

	if (ne->unity && folds_channels(op))
		return is_average(op) ? "reduce_mean" : "reduce_sum";
	if (ne->unity)
		return is_average(op) ? "average_pool" : "sum_pool";
	if (ne->unicast_inputs)
		return "depthwise_conv";
	/* With one row, the width counts the vectors. */
	return is_pointwise(op) && (op->in[DIM_HEIGHT] == 1 || summary_kernel_operand(op, &kernel))
		       ? "matmul"
		       : "conv";
}

static bool passes_through(const struct operation *op)
{
	return is_pointwise(op) &&
	       (op->ne.mode == NE_BYPASS ||
		(op->ne.mode == NE_CONV && op->ne.unity && !folds_channels(op)));
}

static bool adds_constant(const struct ne_operation *ne)
{
	return ne->mode == NE_CONV && !ne->encoding.biases && ne->bias != 0;
}

static const char *ne_name(const struct operation *op)
{
	static const char *const others[] = {
		[NE_ELEMENT_MULTIPLY] = "multiply", [NE_BYPASS] = "bypass"
	};
	const struct ne_operation *ne = &op->ne;

	if (!ne->mode || !ne->activation)
		return NULL;
	if (ne->mode == NE_MAX_POOL && folds_channels(op))
		return ne->minimum ? "reduce_min" : "reduce_max";
	if (ne->mode == NE_MAX_POOL)
		return ne->minimum ? "min_pool" : "max_pool";
	if (!passes_through(op))
		return ne->mode == NE_CONV ? convolution_name(op) : others[ne->mode];
	if (summary_activation(op))
		return "activation";
	if (ne_scale(ne) != 1 || ne->encoding.scales || ne->encoding.biases || adds_constant(ne))
		return "scale";
	return op->result.transposed ? "transpose" : "copy";
}

static bool subtracts(const struct pe_operation *pe)
{
	return (pe->second == SECOND_NEGATED) != (pe->negate_first != (pe->pre_scale < 0));
}

static bool has_second(const struct operation *op)
{
	return op->sources[1].used && op->pe.second != SECOND_NONE;
}

static const char *elementwise_name(const struct operation *op)
{
	static const char *const names[] = { [COMBINE_MULTIPLY] = "multiply",
					     [COMBINE_MAX] = "max",
					     [COMBINE_MIN] = "min",
					     [COMBINE_SUM_SQUARED] = "square" };
	const struct pe_operation *pe = &op->pe;

	if (pe->combine != COMBINE_ADD)
		return names[pe->combine];
	if (has_second(op))
		return subtracts(pe) ? "subtract" : "add";
	if (pe->condition == CONDITION_ABS)
		return "abs";
	if (pe->pre_scale != 1 || pe->scale != 1 || pe->negate_first)
		return "scale";
	return pe->bias != 0 ? "add" : op->result.transposed ? "transpose" : "copy";
}

static bool is_mean(const struct operation *op)
{
	double count = (double)op->in[DIM_DEPTH] * op->in[DIM_HEIGHT] * op->in[DIM_WIDTH];

	return op->pe.reduce == REDUCE_SUM && is_reciprocal(op->pe.final_scale, count);
}

static const char *pe_name(const struct operation *op)
{
	static const char *const pools[] = { NULL, "average_pool", "average_pool", "max_pool",
					     "min_pool" };
	static const char *const reductions[] = { NULL, "reduce_sum", "reduce_mean", "reduce_max",
						  "reduce_min" };
	const struct pe_operation *pe = &op->pe;

	if (!pe->combine || !pe->second || !pe->condition)
		return NULL;
	if (op->kind == KIND_POOL)
		return pools[pe->reduce];
	if (operation_reduces(op))
		return !pe->post ? NULL : reductions[is_mean(op) ? REDUCE_AVERAGE : pe->reduce];
	return op->kind == KIND_GAIN ? "offset_gain" : elementwise_name(op);
}

const char *summary_name(const struct operation *op)
{
	const char *name = !op->kind || op->missing ? NULL
			   : op->kind == KIND_NE    ? ne_name(op)
						    : pe_name(op);

	return name ? name : "unknown";
}

static bool is_named(const struct operation *op)
{
	return strcmp(summary_name(op), "unknown") != 0;
}

static struct phrase *comma(struct phrase *ph)
{
	return phrase_part(ph, ", ");
}

static void say_pair(struct phrase *ph, const char *lead, uint32_t rows, uint32_t columns)
{
	phrase_uint(ph, lead, rows);
	phrase_uint(ph, "x", columns);
}

static void say_groups(struct phrase *ph, const struct operation *op)
{
	if (op->in[DIM_GROUP] > 1)
		phrase_uint(ph, " groups ", op->in[DIM_GROUP]);
}

/*
 * A step that moves as many pixels as it makes is how the compiler computes several neighbouring
 * outputs of a plain convolution at once. The stored window then covers the windows of them all.
 */
static bool computes_in_steps(const struct operation *op)
{
	return op->window.x.upsample * op->window.y.upsample > 1 && op->window.z.size == 1 &&
	       op->window.x.upsample == op->window.x.stride &&
	       op->window.y.upsample == op->window.y.stride &&
	       op->window.x.size >= op->window.x.upsample &&
	       op->window.y.size >= op->window.y.upsample;
}

/* One number if all four sides agree, and else top, left, bottom and right, as in a layer. */
static void say_padding(struct phrase *ph, const struct operation *op)
{
	uint32_t top = op->window.y.pad, bottom = window_far_padding(op, DIM_HEIGHT);
	uint32_t left = op->window.x.pad, right = window_far_padding(op, DIM_WIDTH);

	if (!(op->traits & TRAIT_PADDED))
		return;
	phrase_add(ph, op->window.replicates ? " edge pad " : " pad ");
	if (top == bottom && top == left && top == right) {
		phrase_uint(ph, "", top);
		return;
	}
	phrase_uint(ph, "[", top);
	phrase_uint(ph, ",", left);
	phrase_uint(ph, ",", bottom);
	phrase_uint(ph, ",", right);
	phrase_add(ph, "]");
}

static void say_window(struct phrase *ph, const struct operation *op)
{
	if (computes_in_steps(op)) {
		say_pair(ph, "", op->window.y.size - op->window.y.upsample + 1,
			 op->window.x.size - op->window.x.upsample + 1);
		say_pair(ph, " in steps of ", op->window.y.upsample, op->window.x.upsample);
		say_padding(ph, op);
		say_groups(ph, op);
		return;
	}
	if (op->window.z.size > 1)
		phrase_uint(ph, "", op->window.z.size);
	say_pair(ph, op->window.z.size > 1 ? "x" : "", op->window.y.size, op->window.x.size);
	if (op->window.x.stride != op->window.y.stride)
		say_pair(ph, " stride ", op->window.y.stride, op->window.x.stride);
	else if (op->window.x.stride != 1)
		phrase_uint(ph, " stride ", op->window.x.stride);
	if (op->window.x.upsample > 1 || op->window.y.upsample > 1)
		say_pair(ph, " upsample ", op->window.y.upsample, op->window.x.upsample);
	say_padding(ph, op);
	say_groups(ph, op);
}

static void say_ne(struct phrase *ph, const struct operation *op, const char *name)
{
	const struct ne_operation *ne = &op->ne;

	if (strcmp(name, "matmul") == 0) {
		phrase_add(comma(ph), "matmul (conv ");
		say_window(ph, op);
		phrase_add(ph, ")");
	} else if (!passes_through(op)) {
		phrase_add(comma(ph), name);
		if (!folds_channels(op)) {
			phrase_add(ph, " ");
			say_window(ph, op);
		}
		if (ne->unity && ne->unicast_inputs > 1) {
			phrase_uint(ph, " over ", ne->unicast_inputs);
			phrase_add(ph, " channels");
		}
		if (is_average(op) && op->traits & TRAIT_PADDED)
			phrase_add(ph, " counting the padding");
	}
	if (operation_has_weights(op) && ne->encoding.palette)
		phrase_add(comma(ph), "palette");
	if (operation_has_weights(op) && format_size(ne->encoding.format) == 1)
		phrase_printf(comma(ph), "%s weights", format_name(ne->encoding.format));
	if (ne->encoding.biases)
		phrase_add(comma(ph), "bias");
	if (adds_constant(ne))
		phrase_real(comma(ph), "add ", ldexp(ne->bias, (int)ne->quantisation.bias_shift),
			    4);
	if (ne->encoding.scales)
		phrase_add(comma(ph), "scale by channel");
	else if (ne_scale(ne) != 1 && !is_average(op) &&
		 !(op->table_match && op->table_match->includes_scale))
		phrase_real(comma(ph), "scale ", ne_scale(ne), 4);
	if (ne->encoding.scales && ne->quantisation.scale_shift)
		phrase_uint(ph, " and 2^-", ne->quantisation.scale_shift);
}

/* What the planar engine makes of one element of each source, before its bias and scale. */
static void say_formula(struct phrase *ph, const struct operation *op)
{
	const struct pe_operation *pe = &op->pe;
	double factor = pe->negate_first ? -pe->pre_scale : pe->pre_scale;
	bool negated = pe->second == SECOND_NEGATED;
	bool function =
		op->kind != KIND_GAIN && (pe->combine == COMBINE_MAX || pe->combine == COMBINE_MIN);
	bool brackets =
		op->kind == KIND_GAIN || (pe->combine == COMBINE_SUM_SQUARED && has_second(op));

	if (function)
		phrase_add(ph, pe->combine == COMBINE_MAX ? "max" : "min");
	phrase_add(ph, function || brackets ? "(" : "");
	phrase_add(ph, pe->condition == CONDITION_ABS ? "|" : "");
	if (fabs(factor) != 1) {
		phrase_real(ph, "", factor, 4);
		phrase_add(ph, "*");
	}
	phrase_add(ph, factor == -1 ? "-a" : "a");
	phrase_add(ph, pe->condition == CONDITION_ABS ? "|" : "");
	if (op->kind == KIND_GAIN) {
		phrase_add(ph, negated ? "-b[0])*b[1]" : "+b[0])*b[1]");
	} else if (function || pe->combine == COMBINE_MULTIPLY) {
		phrase_add(ph, function ? "," : "*");
		phrase_add(ph, negated ? "-" : "");
		phrase_add(ph, has_second(op) ? "b" : "0");
		phrase_add(ph, function ? ")" : "");
	} else if (has_second(op)) {
		phrase_add(ph, negated ? "-b" : "+b");
	}
	if (pe->combine == COMBINE_SUM_SQUARED && op->kind != KIND_GAIN)
		phrase_add(ph, brackets ? ")^2" : "^2");
}

static bool is_obvious(const char *formula)
{
	static const char *const obvious[] = { "a",	   "a+b",      "a-b", "a*b",
					       "max(a,b)", "min(a,b)", "a^2", "|a|" };

	for (size_t i = 0; i < ARRAY_LEN(obvious); i++)
		if (strcmp(formula, obvious[i]) == 0)
			return true;
	return false;
}

static void say_reduction(struct phrase *ph, const struct operation *op)
{
	const struct pe_operation *pe = &op->pe;

	if (pe->final_scale != 1 && !is_mean(op))
		phrase_real(comma(ph), "times ", pe->final_scale, 4);
	if (pe->epsilon != 0)
		phrase_real(comma(ph), "plus ", pe->epsilon, 3);
	if (post_function_names[pe->post])
		phrase_add(comma(ph), post_function_names[pe->post]);
}

static void say_pe(struct phrase *ph, const struct operation *op, const char *name)
{
	const struct pe_operation *pe = &op->pe;
	bool reduces = operation_reduces(op) || op->kind == KIND_POOL;
	bool brackets = pe->scale != 1 && (has_second(op) || pe->bias != 0);
	char text[SUMMARY_SIZE];
	struct phrase formula = phrase_in(text, sizeof(text));

	phrase_add(&formula, brackets ? "(" : "");
	say_formula(&formula, op);
	if (pe->bias != 0)
		phrase_real(&formula, signbit(pe->bias) ? "" : "+", pe->bias, 4);
	if (pe->scale != 1)
		phrase_real(&formula, brackets ? ")*" : "*", pe->scale, 4);
	phrase_add(comma(ph), name);
	if (op->kind == KIND_POOL) {
		phrase_add(ph, " ");
		say_window(ph, op);
		if (pe->reduce <= REDUCE_AVERAGE && op->traits & TRAIT_PADDED)
			phrase_add(ph, pe->reduce == REDUCE_SUM ? " without the padding"
								: " counting the padding");
	}
	if (reduces ? strcmp(text, "a") != 0 : !is_obvious(text)) {
		phrase_add(ph, reduces ? " of " : " ");
		phrase_bytes(ph, text, formula.len);
	}
	if (operation_reduces(op))
		say_reduction(ph, op);
}

/* As many as there is room for. */
static void say_obstacles(struct phrase *ph, const struct operation *op)
{
	const size_t reserve = sizeof(", and  more)") + NUMBER_MAX;
	char text[OBSTACLE_SIZE];
	size_t nsaid = 0, nleft = 0;

	for (struct obstacle o = { 0 }; verdict_next(op, &o);) {
		if (nleft || strlen(obstacle_text(&o, text)) + reserve > ph->max - ph->len) {
			nleft++;
			continue;
		}
		phrase_add(ph, nsaid++ ? ", " : "");
		phrase_add(ph, text);
	}
	if (nleft)
		phrase_printf(ph, "%s%zu more", nsaid ? ", and " : "", nleft);
}

/* Only what is not planar fp16 is worth saying. `side` is " in" or " out". */
static void say_storage(struct phrase *ph, const struct operand *o, const char *side)
{
	const struct view *v = operand_is_in_memory(o) ? &o->memory : &o->l2;

	if (!o->used)
		return;
	if (format_size(v->format) == 1)
		phrase_printf(comma(ph), "8-bit%s (%s)", side, format_name(v->format));
	else if (v->format == FORMAT_FP32)
		phrase_printf(comma(ph), "fp32%s", side);
	if (v->interleave > 1)
		phrase_printf(comma(ph), "interleaved by %" PRIu32 "%s", v->interleave, side);
}

static void say_operation(struct phrase *ph, const struct operation *op)
{
	const char *name = summary_name(op), *activation = summary_activation(op);
	bool named = strcmp(name, "unknown") != 0;

	if (named && op->sources[0].relu)
		phrase_add(ph, op->sources[1].used ? "relu of a" : "input relu");
	if (named && op->sources[1].used && op->sources[1].relu)
		phrase_add(comma(ph), "relu of b");
	if (named)
		(op->kind == KIND_NE ? say_ne : say_pe)(ph, op, name);
	if (named && activation)
		phrase_add(comma(ph), activation);
	if (named && op->result.transposed && !strstr(ph->text, "transpose"))
		phrase_add(comma(ph), "transpose");
	if (!ph->len)
		phrase_add(ph, named ? name : "not understood");
	say_storage(ph, &op->sources[0], op->sources[1].used ? " in a" : " in");
	say_storage(ph, &op->sources[1], " in b");
	say_storage(ph, &op->result, " out");
}

const char *summary_operation(const struct operation *op, char text[static SUMMARY_SIZE])
{
	struct phrase ph = phrase_in(text, OPERATION_SIZE);

	say_operation(&ph, op);
	if (!op->understood && is_named(op))
		phrase_add(&ph, " (not understood)");
	return text;
}

const char *summary_text(const struct operation *op, char text[static SUMMARY_SIZE])
{
	const struct table_match *match = op->table_match;
	struct phrase ph = phrase_in(text, OPERATION_SIZE);

	say_operation(&ph, op);
	if (!op->understood) {
		phrase_add(&ph, is_named(op) ? " (not understood: " : " (");
		if (op->missing)
			phrase_printf(&ph, "the database has no %s", op->missing);
		else
			say_obstacles(&ph, op);
		phrase_add(&ph, ")");
	}
	if (match && *match->name) {
		phrase_add(&ph, match->relative && match->error > 0 ? " (table, relative "
								    : " (table, ");
		phrase_real(&ph, "error ", match->error, 2);
		phrase_add(&ph, ")");
	}
	*put_operands(put_text(text + ph.len, ": "), op) = '\0';
	return text;
}
