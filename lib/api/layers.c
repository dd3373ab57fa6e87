/* A program's layers, as structures that name their options as the text does. */
#include "api/private.h"

#include <math.h>

#include "model/activation.h"
#include "model/element.h"
#include "model/join/join.h"
#include "run/run.h"
#include "text/dump_layers.h"

_Static_assert(TABLE_HALFWORDS == ANEKIT_TABLE_SIZE, "the header gives a table's size");

static const char axis_letters[] = "nchw";

/* The lists are built from their ends, so each of these puts an entry before `next`. */
static struct anekit_array *new_array(struct arena *a, const char *name, enum format format,
				      const uint32_t shape[static NAXES],
				      const struct anekit_array *next)
{
	struct anekit_array array = { next, name, element_type(format), .rank = NAXES };

	for (size_t i = 0; i < NAXES; i++)
		array.shape[i] = shape[i];
	return arena_copy(a, &array, sizeof(array));
}

static const struct anekit_array *add_numbers(struct arena *a, const char *name,
					      const struct layer_array *from,
					      const struct anekit_array *next)
{
	struct anekit_array *array = new_array(a, name, from->format, from->shape, next);
	size_t count = axes_count(from->shape), size = format_size(from->format);
	uint8_t *data = array && from->bits ? arena_alloc(a, count, size) : NULL;

	if (!data)
		return array;
	for (size_t i = 0; i < count; i++)
		element_store(from->format, data + i * size, from->bits[i]);
	array->data = data;
	array->size = count * size;
	return array;
}

static const struct anekit_array *add_tensor(struct arena *a, const struct layer_tensor *t,
					     const struct anekit_array *next)
{
	const char *name = t->name ? arena_printf(a, "%s", t->name) : NULL;
	struct anekit_array *array;

	if (t->origin == TENSOR_ARRAY)
		return add_numbers(a, NULL, &t->array, next);
	array = new_array(a, name, t->format, t->shape, next);
	if (array && t->origin == TENSOR_NUMBER) {
		array->dtype = "fp64";
		array->data = arena_copy(a, &t->number, array->size = sizeof(t->number));
	}
	return array;
}

static const struct anekit_array *list_tensors(struct arena *a, struct layer_tensor *const *tensors,
					       size_t n)
{
	const struct anekit_array *first = NULL;

	while (n--)
		first = add_tensor(a, tensors[n], first);
	return first;
}

static const struct anekit_array *list_arrays(struct arena *a, const struct layer *l)
{
	static const char *const names[] = { "kernel", "bias", "scale", "zero_point" };
	const struct layer_array *arrays[] = { &l->kernel, &l->bias, &l->scale, &l->zero_point };
	const struct anekit_array *first = NULL;

	for (size_t i = ARRAY_LEN(arrays); i--;)
		if (arrays[i]->shape[0])
			first = add_numbers(a, names[i], arrays[i], first);
	return first;
}

struct option_list {
	struct arena *arena;
	const struct anekit_option **end;
};

static void add_option(struct option_list *list, struct anekit_option option)
{
	struct anekit_option *copy = arena_copy(list->arena, &option, sizeof(option));

	if (copy) {
		*list->end = copy;
		list->end = &copy->next;
	}
}

#define ADD_NUMBERS(list, option, ...)                                                        \
	add_option(list,                                                                      \
		   (struct anekit_option){ .name = (option),                                  \
					   .count = ARRAY_LEN(((uint32_t[]){ __VA_ARGS__ })), \
					   .numbers = { __VA_ARGS__ } })

static void add_word(struct option_list *list, const char *name, const char *word)
{
	add_option(list, (struct anekit_option){ .name = name,
						 .word = arena_printf(list->arena, "%s", word) });
}

static void add_window(struct option_list *list, const struct layer *l)
{
	const struct layer_window *h = &l->window[0], *w = &l->window[1];
	bool is_conv = l->kind == LAYER_CONV || l->kind == LAYER_DECONV;

	if (l->kind != LAYER_PAD) {
		ADD_NUMBERS(list, "size", h->size, w->size);
		ADD_NUMBERS(list, "stride", h->stride, w->stride);
	}
	ADD_NUMBERS(list, "pad", h->before, w->before, h->after, w->after);
	add_word(list, "pad_mode", l->repeats_edge ? "edge" : "zero");
	if (l->kind == LAYER_AVG_POOL)
		ADD_NUMBERS(list, "count_pad", !l->skips_pad);
	if (l->kind == LAYER_DECONV)
		ADD_NUMBERS(list, "output_pad", h->extra, w->extra);
	if (is_conv) {
		ADD_NUMBERS(list, "dilation", h->dilation, w->dilation);
		ADD_NUMBERS(list, "groups", l->groups);
		ADD_NUMBERS(list, "palette", l->palette_bits);
		ADD_NUMBERS(list, "sparse", l->sparse);
	}
}

static void add_options(struct option_list *list, const struct layer *l)
{
	static const char *const axes[NAXES] = { "n", "c", "h", "w" };
	char letters[NAXES + 1] = "";

	for (size_t i = 0, n = 0; i < NAXES; i++)
		if (l->kind == LAYER_TRANSPOSE)
			letters[i] = axis_letters[l->order[i]];
		else if (l->axes >> i & 1)
			letters[n++] = axis_letters[i];
	if (*letters)
		add_word(list, l->kind == LAYER_TRANSPOSE ? "order" : "axis", letters);

	switch (l->kind) {
	case LAYER_CONV:
	case LAYER_DECONV:
	case LAYER_MAX_POOL:
	case LAYER_AVG_POOL:
	case LAYER_PAD:
		add_window(list, l);
		break;
	case LAYER_UPSAMPLE:
		ADD_NUMBERS(list, "factor", l->window[0].stride, l->window[1].stride);
		add_word(list, "mode", l->bilinear ? "bilinear" : "nearest");
		break;
	case LAYER_CAST:
		add_word(list, "to", element_type(l->format));
		break;
	case LAYER_NORM:
		add_option(list, (struct anekit_option){ .name = "epsilon", .real = l->epsilon });
		break;
	case LAYER_RESHAPE:
	case LAYER_BROADCAST:
		ADD_NUMBERS(list, "shape", l->shape[0], l->shape[1], l->shape[2], l->shape[3]);
		break;
	case LAYER_SLICE:
		for (size_t i = 0; i < NAXES; i++)
			ADD_NUMBERS(list, axes[i], l->ranges[i].start, l->ranges[i].stop,
				    l->ranges[i].step);
		break;
	default:
		break;
	}
}

static const char *outline(struct arena *a, const struct layer *l)
{
	struct out text = { 0 };

	dump_layer_outline(&text, l);
	out_char(&text, '\0');
	return (const char *)arena_take(a, &text).data;
}

static struct anekit_layer public_layer(struct arena *a, const struct layer *l)
{
	const struct layer_function *f = &l->act;
	struct anekit_layer layer = {
		.kind = layer_kind_names[l->kind],
		.outline = outline(a, l),
		.operands = list_tensors(a, l->operands, l->noperands),
		.result = l->result ? add_tensor(a, l->result, NULL) : NULL,
		.arrays = list_arrays(a, l),
		.function = f->name ? arena_printf(a, "%s", f->name) : NULL,
		.parameters = { f->parameters[0], f->parameters[1] },
		.table = f->table ? arena_copy(a, f->table, TABLE_HALFWORDS * sizeof(*f->table))
				  : NULL,
		.table_scale = f->table_scale,
		.tasks = arena_copy(a, l->tasks, l->ntasks * sizeof(*l->tasks)),
		.task_count = l->ntasks,
		.obstacle = l->obstacle ? arena_printf(a, "%s", l->obstacle) : NULL,
	};

	add_options(&(struct option_list){ a, &layer.options }, l);
	return layer;
}

static const struct anekit_network *public_network(struct arena *a, const struct joined *j)
{
	struct anekit_network network = { .inputs = list_tensors(a, j->inputs, j->ninputs),
					  .outputs = list_tensors(a, j->outputs, j->noutputs) };

	for (size_t i = j->network.nlayers; i--;) {
		struct anekit_layer layer = public_layer(a, j->network.layers[i]);

		layer.next = network.layers;
		network.layers = arena_copy(a, &layer, sizeof(layer));
	}
	return arena_copy(a, &network, sizeof(network));
}

const struct anekit_network *anekit_layers(struct anekit_program *program, const char *procedure)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, 0, NULL);
	struct arena scratch = { .diag = r.arena.diag };
	const struct program *p = handle_program(program);
	const struct procedure *proc = p ? procedure_choose(p, procedure, scratch.diag) : NULL;
	const struct anekit_network *network;
	const struct joined *joined;

	if (!proc)
		return NULL;
	joined = join_procedure(p, proc, &scratch);
	network = joined ? public_network(&r.arena, joined) : NULL;
	arena_release(&scratch);
	return result_keep(&r, network ? 0 : -1, &program->results[RESULT_LAYERS]) < 0 ? NULL
										       : network;
}

int anekit_table_values(const uint16_t *table, double *values, size_t count)
{
	struct activation_table t;

	if (!table || (count && !values) ||
	    !table_read(&t, (struct span){ (const uint8_t *)table,
					   TABLE_HALFWORDS * sizeof(*table) }) ||
	    !table_is_understood(&t))
		return -1;
	for (size_t i = 0; i < count; i++)
		if (!isnan(values[i]))
			values[i] = table_evaluate(&t, values[i]);
	return 0;
}
