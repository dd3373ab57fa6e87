/* What the compiler would choose where a recipe leaves it open. */
#include "container/container.h"

#include "container/hwx/hwx.h"

const struct hwx_style *recipe_style(const struct recipe *r)
{
	return r->hwx.style ? r->hwx.style : hwx_default_style(r->gen->framing);
}

static bool goes_before(const struct buffer *a, const struct buffer *b, bool outputs_first)
{
	if (outputs_first)
		return a->role == ROLE_OUTPUT && b->role != ROLE_OUTPUT;
	return strcmp(a->name, b->name) < 0;
}

void recipe_assign_slots(const struct recipe *r, struct buffer *ports, size_t nports)
{
	bool outputs_first = r->container == CONTAINER_ANE || recipe_style(r)->outputs_first;

	for (int slot = (int)MAX(r->gen->first_port_slot, SLOT_SCRATCH + 1);; slot++) {
		struct buffer *next = NULL;
		bool taken = false;

		ARRAY_EACH(struct buffer, port, ports, nports) {
			taken |= port->slot == slot;
			if (port->slot == SLOT_UNASSIGNED &&
			    (!next || goes_before(port, next, outputs_first)))
				next = port;
		}
		if (!next)
			return;
		if (!taken)
			next->slot = slot;
	}
}

bool recipe_has_runtime(const struct recipe *r)
{
	for (size_t i = 0; i < r->hwx.nsegments; i++)
		if (strcmp(r->hwx.segments[i].segment.name, HWX_RUNTIME_SEGMENT) == 0)
			return true;
	return false;
}

void port_set_row(struct buffer *port)
{
	uint64_t size = round_up(MIN(port->size, UINT64_MAX - 1), 2);

	port->size = size;
	port->has_tensor = true;
	port->tensor = (struct tensor){ ELEMENT_FP16,
					{ 1, 1, 1, size / 2 },
					.strides = { size, size, size, 2 } };
}
