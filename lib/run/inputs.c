/* Puts what the user gave into the buffers. */
#include "run/given_values.h"

#include <math.h>

#include "base/text.h"
#include "run/show.h"
#include "sim/loops.h"

#define FP16_EXACT_INTEGERS 2048 /* up to here, fp16 has them all */

static int cannot_hold(const struct run *r, const struct run_buffer *b,
		       const struct given_values *g, uint64_t element, const char *why)
{
	char index[AXES_TEXT];

	return diag_error(r->diag, loc_file(g->file.name),
			  "%s is %s, which cannot hold %g (element %s)%s", b->label,
			  element_type(b->layout.format), given_value(g, element),
			  port_axes_text(index, layout_index(&b->layout, element)), why);
}

/* Among ordinary values, one that is too small for fp16 is rounded like any other. */
static int convert_elements(const struct run *r, const struct run_buffer *b,
			    const struct given_values *g)
{
	enum format format = b->layout.format;
	bool whole = g->kind == GIVEN_TENSOR, nonzero = false;
	uint64_t vanished = g->count, nrounded = 0;
	uint8_t dense[LAYOUT_BATCH * sizeof(uint32_t)];

	for (uint64_t i = 0; i < g->count; i++) {
		double value = given_value(g, i), held;
		uint32_t bits;

		if (!element_bits(format, value, &bits))
			return cannot_hold(r, b, g, i, "");
		element_store(format, dense + i % LAYOUT_BATCH * format_size(format), bits);
		if ((i + 1) % LAYOUT_BATCH == 0 || i + 1 == g->count)
			layout_scatter(&b->layout, b->memory.bytes, dense, i - i % LAYOUT_BATCH,
				       i % LAYOUT_BATCH + 1);
		held = element_value(format, bits);
		nonzero |= held != 0;
		whole &= value == trunc(value);
		nrounded += held != value;
		if (held == 0 && value != 0)
			vanished = MIN(vanished, i);
	}
	if (vanished < g->count && (!nonzero || g->kind == GIVEN_LIST))
		return cannot_hold(r, b, g, vanished, ": it would become 0");
	if (whole && nrounded)
		diag_remark(r->diag, loc_file(g->file.name),
			    "%s is %s, so %" PRIu64 " of these integers are rounded", b->label,
			    element_type(format), nrounded);
	return 0;
}

static bool are_integers(const struct given_values *g)
{
	for (uint64_t i = 0; i < g->count; i++)
		if (given_value(g, i) != trunc(given_value(g, i)))
			return false;
	return true;
}

/*
 * Rounds to fp16 the floats of an array, or numbers that are generated. False if convert_elements()
 * has something to look into: all would vanish, not all are finite, or integers may be rounded.
 */
static bool narrow_elements(const struct run_buffer *b, const struct given_values *g)
{
	const struct npy *a = g->kind == GIVEN_TENSOR ? &g->npy : NULL;
	size_t size = a ? a->type.size : sizeof(double);
	double generated[LAYOUT_BATCH], largest = 0;
	uint16_t dense[LAYOUT_BATCH];

	for (uint64_t i = 0; i < g->count; i += LAYOUT_BATCH) {
		size_t n = MIN(LAYOUT_BATCH, g->count - i);
		const void *from = a ? (const void *)(a->data.data + i * size) : generated;
		double most;

		for (size_t k = 0; !a && k < n; k++)
			generated[k] = given_value(g, i + k);
		most = loops_available(0)->narrow(from, size, n, dense);
		if (!(most <= 65504))
			return false;
		largest = MAX(largest, most);
		layout_scatter(&b->layout, b->memory.bytes, dense, i, n);
	}
	if (a && largest > FP16_EXACT_INTEGERS && are_integers(g))
		return false;
	return largest == 0 || largest >= 0x1p-24;
}

static int store_elements(const struct run *r, const struct run_buffer *b,
			  const struct given_values *g)
{
	struct npy_type type = element_npy_type(b->layout.format);
	const struct npy *a = &g->npy;
	bool alike = g->kind == GIVEN_TENSOR && a->ndims && !a->big_endian && !a->fortran_order &&
		     a->type.kind == type.kind;
	bool generated = g->kind == GIVEN_RAMP || g->kind == GIVEN_RANDOM;

	if (alike && a->type.size == type.size)
		layout_scatter(&b->layout, b->memory.bytes, a->data.data, 0, g->count);
	else if (!(alike || generated) || b->layout.format != FORMAT_FP16 || !narrow_elements(b, g))
		return convert_elements(r, b, g);
	return 0;
}

static uint64_t count_given_bytes(const struct run_buffer *b, const struct given_values *g)
{
	if (g->kind == GIVEN_RAW)
		return g->padded ? b->memory.size : g->file.bytes.len;
	if (g->padded && g->count < layout_count(&b->layout))
		return b->memory.size;
	return b->layout.flat ? g->count * format_size(b->layout.format) : 0;
}

/* An input starts as zeros, unless the program has bytes for it. */
static void clear(const struct run *r, struct run_buffer *b)
{
	const struct buffer *own =
		b->role == ROLE_INPUT ? procedure_buffer(r->proc, b->slot) : NULL;

	if (!own || own->bytes.len)
		memset(b->memory.bytes, 0, b->memory.size);
}

static int store(const struct run *r, struct run_buffer *b, const struct given_values *g)
{
	struct span raw = span_clip(g->file.bytes, 0, b->memory.size);
	uint64_t count = layout_count(&b->layout);

	/* A comma at the end of a list asks for the zeros. */
	if (g->padded && g->count < count &&
	    (g->kind == GIVEN_RAW ? !b->layout.flat : !glob_matches("*,", b->given)))
		diag_remark(r->diag, loc_file(g->file.name),
			    "%s has %" PRIu64 " elements, and those after the first %" PRIu64
			    " are 0",
			    b->label, count, g->count);
	clear(r, b);
	b->given_bytes = count_given_bytes(b, g);
	if (g->kind != GIVEN_RAW)
		return store_elements(r, b, g);
	if (raw.len)
		memcpy(b->memory.bytes, raw.data, raw.len);
	return 0;
}

static int mark_given(const struct run *r, struct run_buffer *b, const char *text)
{
	if (b->role == ROLE_TASKS)
		return diag_error(r->diag, LOC_NONE, "%s takes no input: aneasm changes the tasks",
				  b->label);
	if (b->given)
		return diag_error(r->diag, LOC_NONE, "%s is given twice", b->label);
	return (b->given = arena_printf(r->arena, "%s", text)) ? 0 : -1;
}

int run_buffer_check_array(const struct run *r, const struct run_buffer *b, size_t size, bool raw)
{
	const struct buffer_layout *l = &b->layout;
	uint64_t dense = layout_count(l) * format_size(l->format);
	char shape[AXES_TEXT];

	if (raw && (!size || size > b->memory.size))
		return diag_error(r->diag, LOC_NONE, "%s takes 1 to %zu raw bytes, not %zu",
				  b->label, b->memory.size, size);
	if (raw && !l->flat && size < layout_end(l))
		return diag_error(
			r->diag, LOC_NONE,
			"%zu raw bytes are too short for %s, whose last element ends at %" PRIu64,
			size, b->label, layout_end(l));
	if (!raw && b->other_type)
		return diag_error(r->diag, LOC_NONE, "%s is %s, so it takes only raw bytes",
				  b->label, b->other_type);
	if (raw || size == dense ||
	    (l->flat && size && size < dense && size % format_size(l->format) == 0))
		return 0;
	return diag_error(r->diag, LOC_NONE, "%s is %s %s, which is %" PRIu64 " bytes, not %zu",
			  b->label, element_type(l->format), port_axes_text(shape, layout_axes(l)),
			  dense, size);
}

int input_load_array(struct run *r, struct run_buffer *b, struct span bytes, bool raw)
{
	if (run_buffer_check_array(r, b, bytes.len, raw) < 0 || mark_given(r, b, "an array") < 0)
		return -1;
	clear(r, b);
	b->given_bytes = raw || b->layout.flat ? bytes.len : 0;
	if (b->given_bytes)
		memcpy(b->memory.bytes, bytes.data, bytes.len);
	else
		layout_scatter(&b->layout, b->memory.bytes, bytes.data, 0,
			       layout_count(&b->layout));
	return 0;
}

int input_load_tensor(struct run *r, struct run_buffer *b, const struct npy *a)
{
	struct given_values g;

	if (mark_given(r, b, "an array") < 0 || given_open_tensor(&g, a, b, r->diag) < 0)
		return -1;
	return store(r, b, &g);
}

static int load_buffer(const struct run *r, struct run_buffer *b, const char *text)
{
	struct given_values g;
	int status;

	if (mark_given(r, b, text) < 0)
		return -1;
	status = given_open(&g, text, b, r->arena) < 0 ? -1 : store(r, b, &g);
	given_close(&g);
	return status;
}

static int load_input(struct run *r, const char *text)
{
	struct run_buffer *b = run_buffer_named(r, &text, ROLE_INPUT);

	return b ? load_buffer(r, b, text) : -1;
}

static int report_missing(const struct run *r, const struct run_buffer *b)
{
	char shape[AXES_TEXT];

	if (b->role == ROLE_WEIGHTS)
		return diag_error(r->diag, loc_file(r->p->name),
				  "the file holds no weights; give them with -i %s=FILE",
				  r->p->container == CONTAINER_TD ? "weights" : b->name);
	return diag_error(r->diag, loc_file(r->p->name),
			  "%s is missing; give %s %s with -i %s=FILE or -i %s=NUMBER", b->label,
			  element_type(b->layout.format),
			  port_axes_text(shape, layout_axes(&b->layout)), b->name, b->name);
}

int inputs_load(struct run *r, struct names assignments)
{
	for (size_t i = 0; i < assignments.n; i++)
		if (load_input(r, assignments.at[i]) < 0)
			return -1;
	return 0;
}

int inputs_fall_back(struct run *r, struct names assignments)
{
	for (size_t i = 0; i < assignments.n; i++) {
		const char *text = assignments.at[i];
		struct run_buffer *b = run_buffer_named(r, &text, ROLE_INPUT);

		if (!b || (!b->given && load_buffer(r, b, text) < 0))
			return -1;
	}
	RUN_BUFFER_EACH(b, r) {
		char text[2 * NUMBER_MAX];

		*put_int(stpcpy(text, GIVEN_RANDOM_PREFIX), b->slot) = '\0';
		if (b->role == ROLE_INPUT && !b->given && load_buffer(r, b, text) < 0)
			return -1;
	}
	return 0;
}

int inputs_require(const struct run *r)
{
	int status = 0;

	RUN_BUFFER_EACH(b, r)
		if (b->needed && !b->given)
			status = report_missing(r, b);
	return status;
}
