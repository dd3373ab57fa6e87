/* The ports of a program for ABI 2, whose tasks do not say which slot is which buffer. */
#include "edit/loader_folder.h"

#include "base/text.h"
#include "edit/edit.h"

static int read_number(const struct node *port, const char *key, uint64_t most, uint64_t *v,
		       struct diag *d)
{
	const struct node *n = node_get(port, key);

	if (node_uint(n, v) && *v <= most)
		return 0;
	return diag_error(d, node_loc(n ? n : port),
			  "a port needs \"%s\", a whole number from 0 to %" PRIu64, key, most);
}

static int read_axes(const struct node *port, const char *key, uint64_t *axes, struct diag *d)
{
	const struct node *list = node_get(port, key), *n = node_first(list);
	size_t count = 0;

	for (; count < NAXES && node_uint(n, &axes[count]) && axes[count] <= UINT32_MAX;
	     n = n->next)
		count++;
	if (count == NAXES && !n)
		return 0;
	return diag_error(d, node_loc(list ? list : port),
			  "a port needs \"%s\", a list of %d numbers", key, NAXES);
}

static int read_tensor(const struct node *port, struct buffer *b, struct diag *d)
{
	const struct node *type = node_get(port, "dtype");
	struct tensor *t = &b->tensor;

	b->has_tensor = true;
	t->element = type ? element_named(type->text) : ELEMENT_FP16;
	if (type && !t->element)
		return diag_error(d, node_loc(type), "'%s' is no known type of element",
				  type->text);
	return read_axes(port, "shape", t->shape, d) < 0
		       ? -1
		       : read_axes(port, "strides", t->strides, d);
}

static int add_buffer(struct recipe *r, struct buffer b, struct loc at)
{
	struct recipe_procedure *proc = r->procedures;
	struct diag *d = r->arena.diag;

	if ((b.role == ROLE_SCRATCH) != (b.slot == SLOT_SCRATCH) || b.slot <= SLOT_WEIGHTS)
		return diag_error(
			d, at,
			"the %s cannot have slot %d: slots %d, %d and %d are those of the "
			"tasks, the weights and the scratch",
			role_name(b.role), b.slot, SLOT_TASKS, SLOT_WEIGHTS, SLOT_SCRATCH);
	if (b.role == ROLE_SCRATCH && r->scratch_size)
		return diag_error(d, at, "there can be only one scratch");
	if (b.role == ROLE_SCRATCH) {
		r->scratch_size = b.size;
		return 0;
	}
	ARRAY_EACH(const struct buffer, other, proc->ports, proc->nports)
		if (other->slot == b.slot || strcmp(other->name, b.name) == 0)
			return diag_error(d, at, "%s and an earlier port have the same %s", b.name,
					  other->slot == b.slot ? "slot" : "name");
	return ARENA_APPEND(&r->arena, proc->ports, proc->nports, b);
}

static int read_port(struct recipe *r, const struct node *port)
{
	const struct node *name = node_get(port, "name"), *direction = node_get(port, "direction");
	struct diag *d = r->arena.diag;
	struct buffer b = { 0 };
	uint64_t slot, pages;

	for (enum role role = ROLE_SCRATCH; direction && role <= ROLE_OUTPUT; role++)
		if (strcmp(direction->text, role_name(role)) == 0)
			b.role = role;
	if (!b.role || !name || !*name->text)
		return diag_error(
			d, node_loc(port),
			"a port needs a \"name\", and a \"direction\" of input, output or scratch");
	if (read_number(port, "bar_slot", MAX_SLOTS - 1, &slot, d) < 0 ||
	    read_number(port, "tile_bytes", UINT32_MAX, &pages, d) < 0 ||
	    (node_get(port, "surface_bytes") &&
	     read_number(port, "surface_bytes", pages, &b.size, d) < 0) ||
	    (b.role != ROLE_SCRATCH && read_tensor(port, &b, d) < 0))
		return -1;
	if (!pages)
		return diag_error(d, node_loc(port), "%s has no bytes (\"tile_bytes\")",
				  name->text);
	if (round_up(b.size, PAGE_BYTES) != pages)
		b.size = pages;
	b.name = name->text;
	b.slot = (int)slot;
	return add_buffer(r, b, node_loc(port));
}

int ports_from_table(struct recipe *r, const struct node *table)
{
	r->procedures->nports = 0;
	r->scratch_size = 0;
	NODE_EACH(port, node_get(table, "ports"))
		if (read_port(r, port) < 0)
			return -1;
	return 0;
}

static const char *port_name(struct recipe *r, const struct section_table *t,
			     const struct section_buffer *entry)
{
	unsigned before = 0;

	for (const struct section_buffer *b = t->buffers; b < entry; b++)
		before += b->output == entry->output && b->id != BUFFER_ID_ABI2_SCRATCH;
	return arena_printf(&r->arena, "%s%u", entry->output ? "output" : "input", before);
}

/* The sections have only sizes, so a port keeps the shape that the tasks give it, if that fits. */
static int add_bound_buffer(struct recipe *r, const struct recipe_procedure *used,
			    const struct section_table *t, int slot, struct loc at)
{
	const struct section_buffer *entry = sections_buffer(t, slot);
	struct buffer b = { .slot = slot };

	if (!entry || entry->size > UINT32_MAX)
		return diag_error(
			r->arena.diag, at, "slot %d is bound to buffer %" PRIu32 ", which %s", slot,
			t->tags[slot],
			entry ? "is larger than 4 GiB" : "the generic section does not list");
	for (int other = 0; other < slot; other++)
		if (sections_buffer(t, other) == entry)
			return diag_error(
				r->arena.diag, at,
				"slots %d and %d are bound to one buffer, which no container "
				"can state",
				other, slot);
	ARRAY_EACH(const struct buffer, port, used->ports, used->nports)
		if (port->slot == slot && port->size <= entry->size)
			b = *port;
	if (round_up(b.size, PAGE_BYTES) != entry->size)
		b.size = entry->size;
	if (!b.has_tensor)
		port_set_row(&b);
	b.role = entry->output ? ROLE_OUTPUT : slot == SLOT_SCRATCH ? ROLE_SCRATCH : ROLE_INPUT;
	return (b.name = port_name(r, t, entry)) ? add_buffer(r, b, at) : -1;
}

int ports_from_sections(struct recipe *r, const struct section_table *t, struct span weights,
			const char *operation_path)
{
	struct diag *d = r->arena.diag;
	struct recipe_procedure used;
	struct weights *w = NULL;
	int status;

	/* Its remark, that nothing states the ports, would be wrong here. */
	r->arena.diag = NULL;
	status = recipe_declare_ports(r);
	r->arena.diag = d;
	if (status < 0)
		return diag_no_memory(d);
	used = *r->procedures;
	r->procedures->ports = NULL;
	r->procedures->nports = 0;
	r->scratch_size = 0;
	for (uint64_t slots = t->bound; slots; slots &= slots - 1) {
		int slot = slots_lowest(slots);

		if (t->tags[slot] != BUFFER_ID_ABI2_WEIGHTS || w) {
			status = add_bound_buffer(r, &used, t, slot, loc_file(operation_path));
		} else if ((w = recipe_add_weights(r, SECTION_CONST))) {
			w->slot = slot;
			w->bytes = weights;
		} else {
			status = -1;
		}
		if (status < 0)
			return -1;
	}
	return 0;
}
