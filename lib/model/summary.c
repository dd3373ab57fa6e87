#include "model/summary.h"

#include <math.h>

#include "base/phrase.h"
#include "model/function.h"
#include "regdb/value.h"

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
		phrase_printf(comma(ph), "add %.4g", ne->bias);
	if (ne->stream_scale)
		phrase_add(comma(ph), "scale by channel");
	else if (ne->scale != 1 && !(op->table_match && op->table_match->includes_scale))
		phrase_printf(comma(ph), "scale %.4g", ne->scale);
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
	if (fabs(factor) != 1)
		phrase_printf(ph, "%.4g*", factor);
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
		phrase_printf(comma(ph), "times %.4g", pe->final_scale);
	if (pe->epsilon != 0)
		phrase_printf(comma(ph), "plus %.3g", pe->epsilon);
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
		phrase_printf(&formula, "%+.4g", pe->bias);
	if (pe->scale != 1)
		phrase_printf(&formula, "%s*%.4g", brackets ? ")" : "", pe->scale);
	phrase_add(comma(ph), name);
	if (op->kind == KIND_POOL) {
		phrase_add(ph, " ");
		say_window(ph, op);
	}
	if (reduces ? strcmp(text, "a") != 0 : !is_obvious(text))
		phrase_printf(ph, " %s%s", reduces ? "of " : "", text);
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
	struct phrase ph = phrase_in(text, SUMMARY_SIZE);

	say_operation(&ph, op);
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

static void say_name(struct phrase *ph, const char *name)
{
	char *c = ph->text + ph->len;

	phrase_bytes(ph, name, strnlen(name, NAME_MAX_LEN + 1));
	for (; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
}

static void say_place(struct phrase *ph, const struct operation *op, const struct operand *o,
		      bool with_offset)
{
	const char *place = summary_place(op, o);

	if (place || o->slot == NO_SLOT)
		say_name(ph, place ? place : "?");
	else
		phrase_uint(ph, "slot", (uint64_t)o->slot);
	if (with_offset && summary_is_in_memory(op, o) && o->memory.base)
		phrase_hex(ph, "+", o->memory.base);
	if (o->producer != NO_TASK) {
		phrase_uint(ph, "(t", o->producer);
		phrase_add(ph, ")");
	}
}

const char *summary_operand(const struct operation *op, const struct operand *o, bool with_offset,
			    char text[static SUMMARY_SIZE])
{
	struct phrase ph = phrase_in(text, SUMMARY_SIZE);

	say_place(&ph, op, o, with_offset);
	return text;
}

static void say_shape(struct phrase *ph, const struct operand *o)
{
	phrase_uint(ph, "[", o->shape[DIM_GROUP]);
	for (size_t dim = DIM_CHANNEL; dim < NDIMS; dim++)
		if (dim != DIM_DEPTH || o->shape[dim] > 1)
			phrase_uint(ph, ",", o->shape[dim]);
	phrase_add(ph, "]");
}

const char *summary_shape(const struct operand *o, char text[static SUMMARY_SIZE])
{
	struct phrase ph = phrase_in(text, SUMMARY_SIZE);

	say_shape(&ph, o);
	return text;
}

static void say_operand(struct phrase *ph, const struct operation *op, const struct operand *o)
{
	bool as_first =
		o == &op->sources[1] && memcmp(o->shape, o[-1].shape, sizeof(o->shape)) == 0;

	if (op->proc)
		say_place(ph, op, o, true);
	if (!op->proc || !as_first)
		say_shape(ph, o);
}

const char *summary_text(const struct operation *op, char text[static SUMMARY_SIZE])
{
	const struct table_match *match = op->table_match;
	struct phrase line = phrase_in(text, SUMMARY_SIZE), *ph = &line;
	struct operand kernel;

	say_operation(ph, op);
	if (match && *match->name)
		phrase_printf(ph, " (table, %serror %.2g)",
			      match->relative && match->error > 0 ? "relative " : "", match->error);
	phrase_add(ph, ": ");
	say_operand(ph, op, &op->sources[0]);
	if (op->sources[1].used)
		say_operand(comma(ph), op, &op->sources[1]);
	if (op->proc && summary_kernel_operand(op, &kernel))
		say_place(comma(ph), op, &kernel, true);
	phrase_add(ph, " -> ");
	say_operand(ph, op, &op->result);
	return text;
}
