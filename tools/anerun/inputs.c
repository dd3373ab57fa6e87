/* Puts what the user gave into the buffers. */
#include "anerun/given.h"
#include "anerun/show.h"

static int store_elements(const struct run *r, const struct binding *b, const struct given *g)
{
	enum format format = b->layout.format;

	for (uint64_t i = 0; i < g->count; i++) {
		double value = given_value(g, i);
		char index[AXES_TEXT];
		uint16_t bits;

		if (!element_bits(format, value, &bits))
			return diag_error(r->diag, loc_file(g->file.name),
					  "%s is %s, which cannot hold %g (element %s)", b->label,
					  element_type(format), value,
					  axes_text(index, layout_index(&b->layout, i)));
		element_store(format, b->memory.bytes + layout_offset(&b->layout, i), bits);
	}
	return 0;
}

static int store(const struct run *r, const struct binding *b, const struct given *g)
{
	struct span raw = span_clip(g->file.bytes, 0, b->memory.size);

	memset(b->memory.bytes, 0, b->memory.size);
	if (g->kind != GIVEN_RAW)
		return store_elements(r, b, g);
	if (raw.len)
		memcpy(b->memory.bytes, raw.data, raw.len);
	return 0;
}

static int load_input(struct run *r, const char *text)
{
	struct binding *b = binding_named(r, &text, ROLE_INPUT);
	struct given g;
	int status;

	if (!b)
		return -1;
	if (b->given)
		return diag_error(r->diag, LOC_NONE, "%s is given twice", b->label);
	b->given = true;
	status = given_open(&g, text, b, r->arena) < 0 ? -1 : store(r, b, &g);
	given_close(&g);
	return status;
}

static int report_missing(const struct run *r, const struct binding *b)
{
	char shape[AXES_TEXT];

	if (b->role == ROLE_WEIGHTS)
		return diag_error(r->diag, loc_file(r->p->name),
				  "the file holds no weights; give them with -i %s=FILE", b->name);
	return diag_error(r->diag, loc_file(r->p->name),
			  "%s is missing; give %s %s with -i %s=FILE or -i %s=NUMBER", b->label,
			  element_type(b->layout.format), axes_text(shape, layout_axes(&b->layout)),
			  b->name, b->name);
}

int inputs_load(struct run *r, struct names assignments)
{
	int status = 0;

	for (size_t i = 0; i < assignments.n; i++)
		if (load_input(r, assignments.at[i]) < 0)
			return -1;
	for (const struct binding *b = r->bindings; b < r->bindings + r->nbindings; b++)
		if (b->needed && !b->given)
			status = report_missing(r, b);
	return status;
}
