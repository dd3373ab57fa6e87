/* How a wrapper's channels and the tasks' slots belong together, and writing a wrapper. */
#include "container/wrapper.h"

#include "container/write.h"

int wrapper_position(const struct buffer *ports, size_t nports, size_t index)
{
	const struct buffer *port = &ports[index];
	int position = WRAPPER_FIRST_PORT;

	ARRAY_EACH(const struct buffer, other, ports, nports) {
		if (other->role != port->role)
			position += other->role == ROLE_OUTPUT;
		else if (other->slot != port->slot)
			position += (unsigned)other->slot < (unsigned)port->slot;
		else
			position += other < port;
	}
	return position;
}

bool wrapper_goes_by_position(const struct buffer *ports, size_t nports)
{
	for (size_t i = 0; i < nports; i++)
		if (ports[i].slot != wrapper_position(ports, nports, i))
			return false;
	return true;
}

/* Weights that follow the ports are in a slot that is read, and that no input accounts for. */
static int find_weights(const struct generation *gen, struct slot_use use, bool has_weights,
			size_t ninputs)
{
	uint64_t read = slots_named(use) & ~use.written & slots_for_ports(gen);
	uint64_t stored = read & slots_for_weights(gen, use);
	bool too_many = (size_t)__builtin_popcountll(read) > ninputs;

	if (!gen->weights_after_ports || slots_named(use) & slot_mask(SLOT_WEIGHTS))
		return SLOT_WEIGHTS;
	if (stored && (has_weights || too_many))
		return slots_highest(stored);
	return has_weights && too_many ? slots_highest(read) : SLOT_WEIGHTS;
}

int wrapper_match(const struct generation *gen, struct slot_use use, uint64_t channels,
		  bool has_weights, struct buffer *ports, size_t nports)
{
	size_t ninputs = 0;
	uint64_t slots;
	int weights;

	if (gen->framing == FRAMING_LINKED) {
		/* If the counts do not come out, the loader goes by position. */
		if (!slots_match_ports(use, channels, ports, nports))
			for (size_t i = 0; i < nports; i++)
				ports[i].slot = WRAPPER_FIRST_PORT + (int)i;
		return SLOT_WEIGHTS;
	}
	for (size_t i = 0; i < nports; i++)
		ninputs += ports[i].role == ROLE_INPUT;
	weights = find_weights(gen, use, has_weights, ninputs);
	slots = (slots_named(use) | slots_of_compiler(gen, nports + 1)) & slots_for_ports(gen);
	slots_match_ports(use, slots & ~slot_mask(weights), ports, nports);
	return weights;
}

struct wrapper_writer {
	struct recipe *r;
	struct file_image *image;
};

static void put_tiles(const struct wrapper_writer *w, int channel, const char *name, uint64_t size)
{
	uint64_t tiles = size / w->r->tile_bytes + (size % w->r->tile_bytes != 0);

	out_put32(&w->image->bytes, WRAPPER_PAGES + 4 * (size_t)channel, (uint32_t)tiles);
	if (tiles > UINT32_MAX)
		w->image->misfit = arena_printf(
			&w->r->arena, "%s has 0x%" PRIx64 " bytes, more than a wrapper can state",
			name, size);
}

static void put_port(const struct wrapper_writer *w, int channel, const struct buffer *port)
{
	size_t off = WRAPPER_SHAPES + WRAPPER_SHAPE_SIZE * (size_t)channel;
	struct out *o = &w->image->bytes;

	put_tiles(w, channel, port->name, port->size);
	for (size_t axis = 0; axis < NAXES; axis++)
		out_put64(o, off + 8 * axis, port->tensor.shape[axis]);
	out_put64(o, off + WRAPPER_PLANE_STRIDE, port->tensor.strides[1]);
	out_put64(o, off + WRAPPER_ROW_STRIDE, port->tensor.strides[2]);
}

/* The loader that pairs channels with sized tasks' slots wants further outputs after the inputs. */
static void put_ports(const struct wrapper_writer *w, const struct recipe_procedure *proc)
{
	bool linked = w->r->gen->framing == FRAMING_LINKED, kept = w->r->keep_slots;
	int ninputs = 0, noutputs, counted;

	for (size_t i = 0; i < proc->nports; i++)
		ninputs += proc->ports[i].role == ROLE_INPUT;
	noutputs = (int)proc->nports - ninputs;
	counted = kept && !linked ? MIN(noutputs, 1) : noutputs;
	out_put32(&w->image->bytes, WRAPPER_NINPUTS, (uint32_t)ninputs);
	out_put32(&w->image->bytes, WRAPPER_NOUTPUTS, (uint32_t)counted);
	for (size_t i = 0; i < proc->nports; i++) {
		const struct buffer *port = &proc->ports[i];
		int channel = wrapper_position(proc->ports, proc->nports, i);

		if (kept && linked)
			channel = port->slot;
		else if (port->role == ROLE_INPUT)
			channel -= noutputs - counted;
		else if (channel >= WRAPPER_FIRST_PORT + counted)
			channel += ninputs;
		put_port(w, channel, port);
	}
}

int wrapper_write(struct recipe *r, struct file_image *image)
{
	const struct recipe_procedure *proc = &r->procedures[0];
	const struct wrapper_writer w = { r, image };
	struct out *o = &image->bytes;
	size_t header = r->form.short_header ? WRAPPER_OLD_HEADER_SIZE : WRAPPER_HEADER_SIZE;
	size_t first_size = proc->ntasks ? 4 * (size_t)proc->tasks[0].task.nwords : 0, weights_off;

	out_pad_to(o, header);
	if (stream_write(r, proc, o, header, image) < 0)
		return -1;
	if (r->form.padded_stream)
		out_pad_to(o, header + proc->ntasks * first_size);
	out_put32(o, WRAPPER_FIRST_SIZE, (uint32_t)first_size);
	out_put32(o, WRAPPER_NTASKS, (uint32_t)proc->ntasks);
	out_put64(o, WRAPPER_STREAM_SIZE, o->len - header);
	out_align(o, r->gen->framing == FRAMING_LINKED ? DRIVER_WEIGHTS_ALIGNMENT
						       : SIZED_WEIGHTS_ALIGNMENT);
	weights_off = o->len;
	if (file_image_add_weights(r, image, r->nweights ? &r->weights[0] : NULL) < 0)
		return -1;
	out_put64(o, WRAPPER_WEIGHTS_SIZE, o->len - weights_off);
	out_put64(o, WRAPPER_PAYLOAD_SIZE, o->len - header);
	put_tiles(&w, SLOT_TASKS, "the payload", o->len - header);
	put_tiles(&w, SLOT_SCRATCH, "scratch", r->scratch_size);
	put_ports(&w, proc);
	return 0;
}
