/* What an operation computes, in words. summary_operands.c says on what. */
#include "model/summary.h"

#include <math.h>

#include "base/phrase.h"
#include "model/function.h"
#include "regdb/value.h"

enum {
	OPERATION_SIZE = SUMMARY_SIZE - SUMMARY_OPERANDS_SIZE - sizeof(": "),
};

static bool is_pointwise(const struct ne_operation *ne)
{
	return ne->kernel_w == 1 && ne->kernel_h == 1 && ne->kernel_d == 1 && ne->stride_x == 1 &&
	       ne->stride_y == 1 && ne->upsample_x == 1 && ne->upsample_y == 1;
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

static const char *convolution_name(const struct operation *op)
{
	const struct ne_operation *ne = &op->ne;
	struct operand kernel;

	if (ne->unity)
		return "sum_pool";
	if (ne->unicast_inputs)
		return "depthwise_conv";
	/* With one row, the width counts the vectors. */
	return is_pointwise(ne) && (op->in[DIM_HEIGHT] == 1 || summary_kernel_operand(op, &kernel))
		       ? "matmul"
		       : "conv";
}

static bool passes_through(const struct ne_operation *ne)
{
	return is_pointwise(ne) && (ne->mode == NE_BYPASS || (ne->mode == NE_CONV && ne->unity));
}

static bool adds_constant(const struct ne_operation *ne)
{
	return ne->mode == NE_CONV && ne->unity && !ne->stream_bias && ne->bias != 0;
}

static const char *ne_name(const struct operation *op)
{
	static const char *const others[] = { [NE_ELEMENT_MULTIPLY] = "multiply",
					      [NE_MAX_POOL] = "max_pool",
					      [NE_BYPASS] = "bypass" };
	const struct ne_operation *ne = &op->ne;

	if (!ne->mode || !ne->activation)
		return NULL;
	if (!passes_through(ne))
		return ne->mode == NE_CONV ? convolution_name(op) : others[ne->mode];
	if (summary_activation(op))
		return "activation";
	if (ne->scale != 1 || ne->stream_scale || ne->stream_bias || adds_constant(ne))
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
	double count = (double)op->in[DIM_HEIGHT] * op->in[DIM_WIDTH];

	return op->pe.reduce == REDUCE_SUM && count > 1 &&
	       fabs(op->pe.final_scale * count - 1) < 1e-3;
}

static const char *pe_name(const struct operation *op)
{
	static const char *const pools[] = { NULL, "sum_pool", "average_pool", "max_pool",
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
	const char *name = !op->kind ? NULL : op->kind == KIND_NE ? ne_name(op) : pe_name(op);

	return name ? name : "unknown";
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

static void say_window(struct phrase *ph, const struct operation *op)
{
	const struct ne_operation *ne = &op->ne;

	if (ne->kernel_d > 1)
		phrase_uint(ph, "", ne->kernel_d);
	say_pair(ph, ne->kernel_d > 1 ? "x" : "", ne->kernel_h, ne->kernel_w);
	if (ne->stride_x != ne->stride_y)
		say_pair(ph, " stride ", ne->stride_y, ne->stride_x);
	else if (ne->stride_x != 1)
		phrase_uint(ph, " stride ", ne->stride_x);
	if (ne->upsample_x > 1 || ne->upsample_y > 1)
		say_pair(ph, " upsample ", ne->upsample_y, ne->upsample_x);
	if (op->in[DIM_GROUP] > 1)
		phrase_uint(ph, " groups ", op->in[DIM_GROUP]);
}

static void say_ne(struct phrase *ph, const struct operation *op, const char *name)
{
	const struct ne_operation *ne = &op->ne;

	if (strcmp(name, "matmul") == 0) {
		phrase_add(comma(ph), "matmul (conv ");
		say_window(ph, op);
		phrase_add(ph, ")");
	} else if (!passes_through(ne)) {
		phrase_add(comma(ph), name);
		phrase_add(ph, " ");
		say_window(ph, op);
	}
	if (operation_has_weights(op) && ne->palette)
		phrase_add(comma(ph), "palette");
	if (ne->stream_bias)
		phrase_add(comma(ph), "bias");
	if (adds_constant(ne))
		phrase_real(comma(ph), "add ", ne->bias, 4);
	if (ne->stream_scale)
		phrase_add(comma(ph), "scale by channel");
	else if (ne->scale != 1 && !(op->table_match && op->table_match->includes_scale))
		phrase_real(comma(ph), "scale ", ne->scale, 4);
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
	static const char *const posts[] = {
		[POST_RECIPROCAL] = "reciprocal", [POST_RSQRT] = "rsqrt", [POST_SQRT] = "sqrt"
	};
	const struct pe_operation *pe = &op->pe;

	if (pe->final_scale != 1 && !is_mean(op))
		phrase_real(comma(ph), "times ", pe->final_scale, 4);
	if (pe->epsilon != 0)
		phrase_real(comma(ph), "plus ", pe->epsilon, 3);
	if (posts[pe->post])
		phrase_add(comma(ph), posts[pe->post]);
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
	}
	if (reduces ? strcmp(text, "a") != 0 : !is_obvious(text)) {
		phrase_add(ph, reduces ? " of " : " ");
		phrase_bytes(ph, text, formula.len);
	}
	if (reduces)
		say_reduction(ph, op);
}

static void say_puzzle(struct phrase *ph, const struct operation *op)
{
	const struct field *f = op->puzzle;
	char value[VALUE_SIZE];

	if (op->state->cells[f->reg->cell].status == CELL_UNKNOWN)
		phrase_printf(ph, "%s.%s is unknown", f->reg->block->item.name, f->item.name);
	else
		phrase_printf(ph, "%s.%s=%s", f->reg->block->item.name, f->item.name,
			      value_text(f, state_field(op->state, f, 0), value));
}

static void say_operation(struct phrase *ph, const struct operation *op)
{
	const char *name = summary_name(op), *activation = summary_activation(op);
	bool understood = strcmp(name, "unknown") != 0;

	if (understood && op->input_relu)
		phrase_add(ph, "input relu");
	if (understood)
		(op->kind == KIND_NE ? say_ne : say_pe)(ph, op, name);
	if (understood && activation)
		phrase_add(comma(ph), activation);
	if (understood && op->result.transposed && !strstr(ph->text, "transpose"))
		phrase_add(comma(ph), "transpose");
	if (!ph->len)
		phrase_add(ph, understood ? name : "not understood");
	if (format_size(op->sources[0].format) == 1)
		phrase_add(comma(ph), "8-bit in");
	if (format_size(op->result.format) == 1)
		phrase_add(comma(ph), "8-bit out");
	if (op->puzzle) {
		phrase_printf(ph, " (%s", understood ? "not understood: " : "");
		say_puzzle(ph, op);
		phrase_add(ph, ")");
	}
}

const char *summary_operation(const struct operation *op, char text[static SUMMARY_SIZE])
{
	struct phrase ph = phrase_in(text, OPERATION_SIZE);

	say_operation(&ph, op);
	return text;
}

const char *summary_text(const struct operation *op, char text[static SUMMARY_SIZE])
{
	const struct table_match *match = op->table_match;
	struct phrase ph = phrase_in(text, OPERATION_SIZE);

	say_operation(&ph, op);
	if (match && *match->name) {
		phrase_add(&ph, match->relative && match->error > 0 ? " (table, relative "
								    : " (table, ");
		phrase_real(&ph, "error ", match->error, 2);
		phrase_add(&ph, ")");
	}
	*put_operands(put_text(text + ph.len, ": "), op) = '\0';
	return text;
}
