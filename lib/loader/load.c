/* The one builder of the sections, for a device and for a folder. */
#include "loader/private.h"

#include "program/stream.h"

/* As a wrapper lists them: the first output, the inputs, and then the other outputs. */
static uint32_t port_id(const struct procedure *proc, const struct buffer *port)
{
	uint32_t before = 0;

	for (const struct buffer *b = proc->buffers; b < port; b++)
		before += b->role == port->role;
	if (port->role == ROLE_INPUT)
		return BUFFER_ID_FIRST + 1 + before;
	return BUFFER_ID_FIRST +
	       (before ? (uint32_t)loader_count_ports(proc, ROLE_INPUT) + before : 0);
}

static void add_buffer(struct load *load, struct section_table *t, const struct buffer *b,
		       struct load_buffer entry)
{
	entry.name = b->name;
	entry.role = b->role;
	load->buffers[load->nbuffers++] = entry;
	t->buffers[t->nbuffers++] =
		(struct section_buffer){ entry.id, b->role == ROLE_OUTPUT, entry.size };
	t->tags[b->slot] = entry.id;
}

/* Those of one role, or with ROLE_OTHER all, in the order of their slots. */
static void add_ports(struct load *load, struct section_table *t, const struct adaptation *how,
		      enum role role)
{
	const struct procedure *proc = how->result->procedures;
	uint64_t slots = how->port_slots;

	ARRAY_EACH(const struct buffer, b, proc->buffers, proc->nbuffers) {
		if (!buffer_is_port(b))
			continue;
		if (role == ROLE_OTHER || role == b->role)
			add_buffer(load, t, b,
				   (struct load_buffer){
					   .slot = slots_lowest(slots),
					   .id = port_id(proc, b),
					   .size = round_up(MAX(b->size, b->mapped), PAGE_BYTES),
					   .tensor_size = b->tensor.shape[0] * b->tensor.strides[0],
				   });
		slots &= slots - 1;
	}
	load->nports = load->nbuffers;
}

static void add_scratch(struct load *load, struct section_table *t, const struct buffer *b)
{
	struct load_buffer entry = { .slot = SLOT_SCRATCH,
				     .id = BUFFER_ID_FIRST + (uint32_t)load->nports,
				     .size = b->size };

	if (load->abi == 2) {
		entry.id = BUFFER_ID_ABI2_SCRATCH;
		entry.size = round_up(b->size, PAGE_BYTES);
	}
	add_buffer(load, t, b, entry);
}

static int add_contents(struct load *load, const struct program *p, struct arena *a)
{
	const struct buffer *weights = procedure_buffer(p->procedures, SLOT_WEIGHTS);
	struct span stream = span_clip(p->bytes, p->procedures->file_off, p->procedures->size);
	uint8_t *copy;

	if (load->abi == 3) {
		load->hwx = p->bytes;
		return 0;
	}
	if (!(copy = arena_copy(a, stream.data, stream.len)))
		return -1;
	memset(copy, 0, PREAMBLE_BYTES);
	load->sections[LOAD_STREAM] = (struct span){ copy, stream.len };

	/* No section may be empty. */
	if (weights && weights->bytes.len)
		load->sections[LOAD_WEIGHTS] = weights->bytes;
	else
		load->sections[LOAD_WEIGHTS] =
			(struct span){ arena_alloc(a, PLACEHOLDER_BYTES, 1), PLACEHOLDER_BYTES };
	return load->sections[LOAD_WEIGHTS].data ? 0 : -1;
}

int load_of_adaptation(struct load *load, const struct adaptation *how, struct arena *a)
{
	const struct program *p = how->result;
	const struct procedure *proc = p->procedures;
	const struct buffer *scratch = procedure_buffer(proc, SLOT_SCRATCH);
	struct section_table t = { .bound = slots_named(slots_used(p, proc)),
				   .ntasks = (uint32_t)proc->ntasks,
				   .stream_size = proc->size };

	*load = (struct load){ .abi = p->gen->linux_abi };
	if (!(load->buffers = arena_alloc(a, proc->nbuffers, sizeof(*load->buffers))))
		return -1;
	if (load->abi == 2)
		add_ports(load, &t, how, ROLE_INPUT);
	add_ports(load, &t, how, load->abi == 2 ? ROLE_OUTPUT : ROLE_OTHER);
	if (scratch && scratch->role == ROLE_SCRATCH)
		add_scratch(load, &t, scratch);
	ARRAY_EACH(const struct buffer, b, proc->buffers, proc->nbuffers) {
		if (b->role != ROLE_WEIGHTS)
			continue;
		t.tags[b->slot] = load->abi == 2 ? BUFFER_ID_ABI2_WEIGHTS : BUFFER_ID_ABI3_WEIGHTS;
		/* ABI 3 wants __kern_0 bound even if no task reads it. */
		if (load->abi == 3 && b->slot != SLOT_WEIGHTS)
			t.bound |= slot_mask(b->slot);
	}
	load->wide = load->abi == 3 &&
		     (load->nports > ABI3_PORTS || loader_count_ports(proc, ROLE_OUTPUT) > 1);
	return sections_write(&t, load->sections, a) < 0 ? -1 : add_contents(load, p, a);
}

int load_make(struct load *load, unsigned abi, const struct program *p,
	      const struct procedure *proc, const struct memory slots[MAX_SLOTS], struct arena *a)
{
	struct adaptation how = {
		p, proc, slots, LOADER_ANY, CONTAINER_HWX, .for_sections = true, .for_device = true,
	};
	int status;

	if (p->damaged || !program_is_decoded(p))
		return diag_error(a->diag, loc_file(p->name), "its tasks cannot all be decoded");
	if (p->gen->linux_abi != abi)
		return diag_error(a->diag, loc_file(p->name), "no driver with ABI %u runs %s", abi,
				  p->gen->name);
	status = loader_adapt(&how, a->diag) < 0 ? -1 : load_of_adaptation(load, &how, a);
	if (how.made)
		arena_adopt(a, &how.made->arena);
	program_free(how.made);
	return status;
}
