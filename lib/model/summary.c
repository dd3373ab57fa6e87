#include "model/summary.h"

#include <math.h>
#include <stdio.h>

#include "model/function.h"
#include "regdb/value.h"

/* Appends to a text of SUMMARY_SIZE bytes. */
PRINTF_LIKE(2, 3) static void say(char *text, const char *fmt, ...)
{
	size_t len = strlen(text);
	va_list args;

	va_start(args, fmt);
	(void)vsnprintf(text + len, SUMMARY_SIZE - len, fmt, args);
	va_end(args);
}

static bool is_pointwise(const struct ne_operation *ne)
{
	return ne->kernel_w == 1 && ne->kernel_h == 1 && ne->kernel_d == 1 && ne->stride_x == 1 &&
	       ne->stride_y == 1 && ne->upsample_x == 1 && ne->upsample_y == 1;
}

bool summary_kernel_operand(const struct operation *op, struct operand *o)
{
	const struct lane *lane = &op->ne.lanes[0];
	const struct buffer *b = op->proc ? procedure_buffer(op->proc, lane->slot) : NULL;

	*o = (struct operand){ .used = true,
			       .route = ROUTE_STAGED,
			       .slot = lane->slot,
			       .memory.base = lane->offset,
			       .producer = op->proc ? op->kernel_producer : NO_TASK };
	return operation_has_weights(op) && lane->enabled &&
	       (b ? b->role != ROLE_WEIGHTS : op->ne.runtime_layout && !operation_has_table(op));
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

/* Starts the next of several parts. */
static char *comma(char *text)
{
	say(text, "%s", *text ? ", " : "");
	return text;
}

static void say_window(char *text, const struct operation *op)
{
	const struct ne_operation *ne = &op->ne;

	if (ne->kernel_d > 1)
		say(text, "%" PRIu32 "x", ne->kernel_d);
	say(text, "%" PRIu32 "x%" PRIu32, ne->kernel_h, ne->kernel_w);
	if (ne->stride_x != ne->stride_y)
		say(text, " stride %" PRIu32 "x%" PRIu32, ne->stride_y, ne->stride_x);
	else if (ne->stride_x != 1)
		say(text, " stride %" PRIu32, ne->stride_x);
	if (ne->upsample_x > 1 || ne->upsample_y > 1)
		say(text, " upsample %" PRIu32 "x%" PRIu32, ne->upsample_y, ne->upsample_x);
	if (op->in[DIM_GROUP] > 1)
		say(text, " groups %" PRIu32, op->in[DIM_GROUP]);
}

static void say_ne(char *text, const struct operation *op, const char *name)
{
	const struct ne_operation *ne = &op->ne;

	if (strcmp(name, "matmul") == 0) {
		say(comma(text), "matmul (conv ");
		say_window(text, op);
		say(text, ")");
	} else if (!passes_through(ne)) {
		say(comma(text), "%s ", name);
		say_window(text, op);
	}
	if (operation_has_weights(op) && ne->palette)
		say(comma(text), "palette");
	if (ne->stream_bias)
		say(comma(text), "bias");
	if (adds_constant(ne))
		say(comma(text), "add %.4g", ne->bias);
	if (ne->stream_scale)
		say(comma(text), "scale by channel");
	else if (ne->scale != 1 && !(op->table_match && op->table_match->includes_scale))
		say(comma(text), "scale %.4g", ne->scale);
}

/* What the planar engine makes of one element of each source, before its bias and scale. */
static void say_formula(char *text, const struct operation *op)
{
	const struct pe_operation *pe = &op->pe;
	double factor = pe->negate_first ? -pe->pre_scale : pe->pre_scale;
	const char *minus = pe->second == SECOND_NEGATED ? "-" : "",
		   *b = has_second(op) ? "b" : "0";
	bool function =
		op->kind != KIND_GAIN && (pe->combine == COMBINE_MAX || pe->combine == COMBINE_MIN);
	bool brackets =
		op->kind == KIND_GAIN || (pe->combine == COMBINE_SUM_SQUARED && has_second(op));

	if (function)
		say(text, "%s", pe->combine == COMBINE_MAX ? "max" : "min");
	say(text, "%s", function || brackets ? "(" : "");
	say(text, "%s", pe->condition == CONDITION_ABS ? "|" : "");
	if (fabs(factor) != 1)
		say(text, "%.4g*", factor);
	say(text, "%sa%s", factor == -1 ? "-" : "", pe->condition == CONDITION_ABS ? "|" : "");
	if (op->kind == KIND_GAIN)
		say(text, "%sb[0])*b[1]", *minus ? minus : "+");
	else if (function || pe->combine == COMBINE_MULTIPLY)
		say(text, "%s%s%s%s", function ? "," : "*", minus, b, function ? ")" : "");
	else if (has_second(op))
		say(text, "%sb", *minus ? minus : "+");
	if (pe->combine == COMBINE_SUM_SQUARED && op->kind != KIND_GAIN)
		say(text, "%s^2", brackets ? ")" : "");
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

static void say_reduction(char *text, const struct operation *op)
{
	static const char *const posts[] = {
		[POST_RECIPROCAL] = "reciprocal", [POST_RSQRT] = "rsqrt", [POST_SQRT] = "sqrt"
	};
	const struct pe_operation *pe = &op->pe;

	if (pe->final_scale != 1 && !is_mean(op))
		say(comma(text), "times %.4g", pe->final_scale);
	if (pe->epsilon != 0)
		say(comma(text), "plus %.3g", pe->epsilon);
	if (posts[pe->post])
		say(comma(text), "%s", posts[pe->post]);
}

static void say_pe(char *text, const struct operation *op, const char *name)
{
	const struct pe_operation *pe = &op->pe;
	bool reduces = operation_reduces(op) || op->kind == KIND_POOL;
	bool brackets = pe->scale != 1 && (has_second(op) || pe->bias != 0);
	char formula[SUMMARY_SIZE] = "";

	say(formula, "%s", brackets ? "(" : "");
	say_formula(formula, op);
	if (pe->bias != 0)
		say(formula, "%+.4g", pe->bias);
	if (pe->scale != 1)
		say(formula, "%s*%.4g", brackets ? ")" : "", pe->scale);
	say(comma(text), "%s", name);
	if (op->kind == KIND_POOL) {
		say(text, " ");
		say_window(text, op);
	}
	if (reduces ? strcmp(formula, "a") != 0 : !is_obvious(formula))
		say(text, " %s%s", reduces ? "of " : "", formula);
	if (reduces)
		say_reduction(text, op);
}

static void say_puzzle(char *text, const struct operation *op)
{
	const struct field *f = op->puzzle;
	char value[VALUE_SIZE];

	if (op->state->cells[f->reg->cell].status == CELL_UNKNOWN)
		say(text, "%s.%s is unknown", f->reg->block->item.name, f->item.name);
	else
		say(text, "%s.%s=%s", f->reg->block->item.name, f->item.name,
		    value_text(f, state_field(op->state, f, 0), value));
}

const char *summary_operation(const struct operation *op, char text[static SUMMARY_SIZE])
{
	const char *name = summary_name(op), *activation = summary_activation(op);
	bool understood = strcmp(name, "unknown") != 0;

	*text = '\0';
	if (understood && op->input_relu)
		say(text, "input relu");
	if (understood)
		(op->kind == KIND_NE ? say_ne : say_pe)(text, op, name);
	if (understood && activation)
		say(comma(text), "%s", activation);
	if (understood && op->result.transposed && !strstr(text, "transpose"))
		say(comma(text), "transpose");
	if (!*text)
		say(text, "%s", understood ? name : "not understood");
	if (format_size(op->sources[0].format) == 1)
		say(comma(text), "8-bit in");
	if (format_size(op->result.format) == 1)
		say(comma(text), "8-bit out");
	if (op->puzzle) {
		say(text, " (%s", understood ? "not understood: " : "");
		say_puzzle(text, op);
		say(text, ")");
	}
	return text;
}

bool summary_is_in_memory(const struct operation *op, const struct operand *o)
{
	return o->route == ROUTE_STAGED || (o == &op->result ? o->dma : o->route == ROUTE_LOADED);
}

const char *summary_place(const struct operation *op, const struct operand *o)
{
	const struct buffer *b = op->proc ? procedure_buffer(op->proc, o->slot) : NULL;

	if (summary_is_in_memory(op, o))
		return b && o->slot != NO_SLOT ? b->name : NULL;
	return o->route == ROUTE_CHAINED ? "chain" : "L2";
}

const char *summary_operand(const struct operation *op, const struct operand *o, bool with_offset,
			    char text[static SUMMARY_SIZE])
{
	const char *place = summary_place(op, o);

	*text = '\0';
	if (place || o->slot == NO_SLOT)
		say(text, "%.64s", place ? place : "?");
	else
		say(text, "slot%d", o->slot);
	if (with_offset && summary_is_in_memory(op, o) && o->memory.base)
		say(text, "+0x%" PRIx64, o->memory.base);
	if (o->producer != NO_TASK)
		say(text, "(t%zu)", o->producer);
	for (char *c = text; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	return text;
}

const char *summary_shape(const struct operand *o, char text[static SUMMARY_SIZE])
{
	*text = '\0';
	for (size_t dim = 0; dim < NDIMS; dim++)
		if (dim != DIM_DEPTH || o->shape[dim] > 1)
			say(text, "%c%" PRIu32, dim ? ',' : '[', o->shape[dim]);
	say(text, "]");
	return text;
}

static void say_operand(char *text, const struct operation *op, const struct operand *o)
{
	char part[SUMMARY_SIZE];
	bool as_first =
		o == &op->sources[1] && memcmp(o->shape, o[-1].shape, sizeof(o->shape)) == 0;

	if (op->proc)
		say(text, "%s", summary_operand(op, o, true, part));
	if (!op->proc || !as_first)
		say(text, "%s", summary_shape(o, part));
}

const char *summary_text(const struct operation *op, char text[static SUMMARY_SIZE])
{
	const struct table_match *match = op->table_match;
	char part[SUMMARY_SIZE];
	struct operand kernel;

	summary_operation(op, text);
	if (match && *match->name)
		say(text, " (table, %serror %.2g)",
		    match->relative && match->error > 0 ? "relative " : "", match->error);
	say(text, ": ");
	say_operand(text, op, &op->sources[0]);
	if (op->sources[1].used)
		say_operand(comma(text), op, &op->sources[1]);
	if (op->proc && summary_kernel_operand(op, &kernel))
		say(comma(text), "%s", summary_operand(op, &kernel, true, part));
	say(text, " -> ");
	say_operand(text, op, &op->result);
	return text;
}
