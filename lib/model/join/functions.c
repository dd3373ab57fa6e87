/* A task's activation as a function with a name. A table keeps its numbers beside that. */
#include "model/join/memory.h"

#include "model/element.h"
#include "model/function.h"

struct named_table {
	struct layer_function function;
	double scale; /* what is left of the task's */
};

/* The scale is part of the name if that fits as well, as `exp` does for a table of `exp2`. */
static void name_table(struct named_table *named, const struct operation *op, struct span bytes)
{
	struct table_match alone, scaled;
	struct activation_table table;
	const struct table_match *m = &alone;

	table_read(&table, bytes);
	table.rounds_steps = op->state->gen->arithmetic[TABLE_ROUNDS_STEPS].holds;
	scaled = alone = table_identify(&table, 1);
	if (named->scale != 1)
		scaled = table_identify(&table, named->scale);
	if (scaled.includes_scale && (!alone.function || (scaled.function != alone.function &&
							  scaled.error < 8 * alone.error))) {
		m = &scaled;
		named->function.table_scale = named->scale;
		named->scale = 1;
	}
	if (m->function) {
		named->function.name = function_name(m->function);
		table_match_parameters(m, named->function.parameters);
		ARRAY_EACH(double, p, named->function.parameters, 2)
			*p = as_written(float_from_bits(float_to_bits(*p, 16), 16));
	}
}

static void check_copies(struct joiner *j, const struct operation *op, struct span first)
{
	const struct ne_operation *ne = &op->ne;

	for (unsigned core = 1;
	     core < MIN(MIN(ne->encoding.teams, ne->nlanes), op->out[DIM_CHANNEL]); core++)
		if (ne->lanes[core].enabled &&
		    !span_equal(first,
				span_clip(lane_bytes(op->proc, &ne->lanes[core]), 0, first.len)))
			join_refuse(j, "core %u has another activation table than core 0", core);
}

static struct named_table find_table(struct joiner *j, const struct operation *op, double scale)
{
	struct span bytes =
		span_clip(lane_bytes(op->proc, &op->ne.table), 0, 2 * (size_t)TABLE_HALFWORDS);
	struct named_table named = { { "table", .table_scale = 1 }, scale };
	uint16_t *bits;
	void **entry;

	if (!op->ne.table.enabled || !memory_is_constant(j, op->ne.table.slot))
		join_refuse(j, "its activation table is not among the constants");
	else if (!table_is_whole(bytes) && procedure_buffer(op->proc, op->ne.table.slot)->bytes.len)
		join_refuse(j, "the weights end before its activation table does");
	if (!table_is_whole(bytes))
		return named;
	if (!weights_table_is_apart(op))
		check_copies(j, op, bytes);
	entry = join_need(
		j, table_entry(&j->tables, hash_bytes(float_to_bits(scale, 32), bytes), j->arena));
	if (!*entry) {
		bits = JOIN_NEW(j, TABLE_HALFWORDS, uint16_t);
		for (size_t i = 0; i < TABLE_HALFWORDS; i++)
			bits[i] = span_u16(bytes, 2 * i);
		named.function.table = bits;
		name_table(&named, op, bytes);
		*entry = join_need(j, arena_copy(j->arena, &named, sizeof(named)));
	}
	return *(struct named_table *)*entry;
}

double scale_before_activation(struct joiner *j, const struct operation *op, double scale)
{
	return operation_has_table(op) ? find_table(j, op, scale).scale : scale;
}

struct excerpt join_activation(struct joiner *j, const struct operation *op, double scale,
			       struct excerpt x)
{
	struct layer function = layer_defaults(LAYER_FUNCTION);

	if (op->ne.activation == ACTIVATION_RELU)
		return join_function(j, "relu", x);
	if (!operation_has_table(op))
		return x;
	function.act = find_table(j, op, scale).function;
	return join_elementwise(j, function, &x, 1);
}
