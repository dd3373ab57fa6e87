/* The temporaries and the constants that steps need. */
#include "lower/expand/private.h"

#include <math.h>

#include "base/number.h"
#include "model/element.h"

#define UNLISTED SIZE_MAX

uint16_t *expand_numbers(struct expander *e, uint64_t n)
{
	uint16_t *numbers = NULL;

	if (n > WEIGHTS_MAX)
		expand_error(e, "this needs an array of %" PRIu64 " numbers; at most %d would fit",
			     n, WEIGHTS_MAX);
	if (!e->failed && !(numbers = arena_alloc(e->arena, n, sizeof(*numbers))))
		e->failed = true;
	return numbers;
}

uint16_t expand_half(struct expander *e, double v)
{
	uint32_t bits = float_to_bits(v, 16);

	if (isinf(float_from_bits(bits, 16)) && !isinf(v))
		expand_error(e, "%g is too large for fp16; from %g to %g would fit", v, -HUGE_HALF,
			     HUGE_HALF);
	return (uint16_t)bits;
}

struct step_view expand_storage(struct expander *e, struct storage s)
{
	struct storage *copy;

	s.index = UNLISTED;
	s.interleave = MAX(s.interleave, 1);
	s.in_memory |= s.kind != STORAGE_TEMPORARY || s.shared || s.interleave > 1;
	if (s.kind != STORAGE_PORT)
		storage_lay_out(&s);
	if (s.size > UINT32_MAX)
		expand_error(e,
			     "this needs a tensor of %s, which takes %" PRIu64
			     " bytes with its rows padded to %d; less than 4 GiB would fit",
			     axes_text(s.shape).text, s.size, ROW_ALIGN);
	if (!(copy = arena_copy(e->arena, &s, sizeof(s)))) {
		e->failed = true;
		e->spare = s;
	}
	return view_whole(copy ? copy : &e->spare);
}

struct step_view expand_temporary(struct expander *e, const uint32_t shape[static NAXES])
{
	return expand_temporary_along(e, shape, AXIS_W);
}

struct step_view expand_temporary_along(struct expander *e, const uint32_t shape[static NAXES],
					unsigned inner)
{
	struct storage s = { .format = FORMAT_FP16 };

	memcpy(s.shape, shape, sizeof(s.shape));
	s.shape[AXIS_W] = shape[inner];
	s.shape[inner] = shape[AXIS_W];
	return view_swapped(expand_storage(e, s), inner, AXIS_W);
}

double constant_value(const struct layer_tensor *t, size_t index)
{
	return t->origin == TENSOR_NUMBER ? t->number
					  : weights_value(t->array.format, t->array.bits[index]);
}

struct step_view expand_constant(struct expander *e, const struct layer_array *array)
{
	struct storage s = { STORAGE_CONSTANT, .format = FORMAT_FP16,
			     .slot = e->target->weights_slot,
			     .offset = e->target->weights_start + e->constants.len };
	uint64_t count = axes_count(array->shape), width = array->shape[AXIS_W];
	struct step_view v;

	memcpy(s.shape, array->shape, sizeof(s.shape));
	v = expand_storage(e, s);
	for (uint64_t i = 0; i < count && !e->failed; i += ROW_ALIGN / 2) {
		uint64_t n = MIN(ROW_ALIGN / 2, width - i % width);
		uint8_t line[ROW_ALIGN] = { 0 };

		for (size_t k = 0; k < n; k++) {
			uint32_t bits = array->bits[i + k];

			if (array->format != FORMAT_FP16)
				bits = float_to_bits(element_value(array->format, bits), 16);
			element_store(FORMAT_FP16, line + 2 * k, bits);
		}
		out_bytes(&e->constants, line, sizeof(line));
		i -= ROW_ALIGN / 2 - n;
	}
	return v;
}

void expand_use(struct expander *e, struct storage *s)
{
	if (e->failed || s->index != UNLISTED)
		return;
	s->index = e->steps->nstorages;
	e->failed = ARENA_APPEND(e->arena, e->steps->storages, e->steps->nstorages, s) < 0;
}
