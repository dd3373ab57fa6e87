/*
 * What the driver with ABI 3 wants of the descriptors in an .hwx. It prescribes most of their
 * words, and zero for the rest, so each word is cleared in a copy once it has been looked at.
 */
#include "loader/private.h"

#include "base/text.h"
#include "container/hwx/hwx.h"
#include "program/stream.h"

enum {
	TENSOR_WORDS = 0x34a,
	TENSOR_STRINGS = THREAD_STATE + 4 * TENSOR_WORDS,
	MAX_LONG_NAME = 255,
	CORE_MASK = 0xffff,
	ATTRIBUTE_BYTES = 16, /* a tag, the size of its value, and that value */
};

struct descriptor_copy {
	struct loader_checker *c;
	enum loader_rule rule;
	const char *name;
	uint8_t *bytes;
	size_t len;
};

static bool copy_descriptor(struct descriptor_copy *d, const struct macho_command *command)
{
	d->len = command->bytes.len;
	d->bytes = d->name ? arena_copy(d->c->arena, command->bytes.data, d->len) : NULL;
	d->c->failed |= !d->bytes;
	if (d->bytes)
		memset(d->bytes, 0, THREAD_NWORDS);
	return d->bytes;
}

static void pass_over(struct descriptor_copy *d, size_t off, size_t size)
{
	if (off < d->len)
		memset(d->bytes + off, 0, MIN(size, d->len - off));
}

/* A word of 4 or 8 bytes. */
static uint64_t within(struct descriptor_copy *d, size_t off, size_t size, uint64_t least,
		       uint64_t most, const char *what)
{
	uint64_t value = span_u64(span_clip((struct span){ d->bytes, d->len }, off, size), 0);
	char range[64];

	pass_over(d, off, size);
	if (value >= least && value <= most)
		return value;
	(void)snprintf(range, sizeof(range),
		       least == most ? "0x%" PRIx64 : "0x%" PRIx64 " to 0x%" PRIx64, least, most);
	loader_refuses(d->c, d->rule, "in %s, %s (at +0x%zx) is 0x%" PRIx64 ", and must be %s",
		       d->name, what, off, value, range);
	return value;
}

static void exactly(struct descriptor_copy *d, size_t off, size_t size, uint64_t value,
		    const char *what)
{
	within(d, off, size, value, value, what);
}

/* The word at `field` must point to `*end`, where the string is. `*end` then moves past it. */
static struct span next_string(struct descriptor_copy *d, const struct macho_command *command,
			       unsigned field, size_t *end)
{
	struct span text = hwx_string(command, field);

	exactly(d, field, 4, *end, "the place of a name");
	pass_over(d, span_u32(command->bytes, field), text.len);
	*end += text.len + 1;
	return text;
}

static void check_rest(struct descriptor_copy *d)
{
	for (size_t off = 0; off < d->len; off++) {
		if (d->bytes[off]) {
			loader_refuses(d->c, d->rule, "in %s, the byte at +0x%zx must be 0",
				       d->name, off);
			return;
		}
	}
}

static void check_layout(struct descriptor_copy *d, const struct buffer *port)
{
	const struct tensor *t = &port->tensor;
	const char *type = element_name(t->element);
	struct tensor dense = *t;
	uint64_t least;

	if (!words_contain("fp16 int8 uint8", type ? type : "?"))
		loader_refuses(d->c, HWX_TENSORS,
			       "%s is %s, but the driver takes fp16, int8 and uint8", port->name,
			       type ? type : "of an unknown type");
	tensor_set_strides(&dense);
	least = dense.strides[NAXES - 1];
	for (size_t axis = NAXES; axis--;) {
		uint64_t most = axis == NAXES - 1 ? least : UINT64_MAX;

		within(d, TENSOR_SHAPE + 4 * axis, 4, 1, UINT32_MAX, "an extent");
		within(d, TENSOR_STRIDES + 8 * axis, 8, least, most, "a stride");
		least = multiply_saturating(t->shape[axis], t->strides[axis]);
	}
	if (least > port->size)
		loader_refuses(d->c, HWX_TENSORS,
			       "%s takes 0x%" PRIx64 " bytes, but its section has 0x%" PRIx64,
			       port->name, least, port->size);
	pass_over(d, TENSOR_ELEMENT, 4);
	exactly(d, TENSOR_SIZE, 8, t->strides[0], "the size of a batch");
	exactly(d, TENSOR_EXTENT, 8, t->strides[0], "the extent of a batch");
}

static void check_tensor(struct loader_checker *c, const struct macho_command *command,
			 const struct buffer *port)
{
	struct descriptor_copy d = {
		c, HWX_TENSORS, .name = arena_printf(c->arena, "the descriptor of %s", port->name)
	};
	size_t end = TENSOR_STRINGS;
	struct span name;

	if (span_u32(command->bytes, THREAD_NWORDS) != TENSOR_WORDS) {
		loader_refuses(c, HWX_TENSORS,
			       "the descriptor of %s must have the long form, of 0x%x words",
			       port->name, TENSOR_WORDS);
		return;
	}
	if (!copy_descriptor(&d, command))
		return;
	pass_over(&d, THREAD_NWORDS, 4);
	exactly(&d, THREAD_STATE, 4, 3, "an unexplained word");
	exactly(&d, TENSOR_WORD38, 4, 1, "an unexplained word");
	exactly(&d, TENSOR_WORD78, 4, 1, "an unexplained word");
	within(&d, TENSOR_DIRECTION, 4, DIRECTION_INPUT, DIRECTION_OUTPUT, "the direction");
	check_layout(&d, port);
	if (!span_equal(next_string(&d, command, TENSOR_PROCEDURE, &end),
			span_of_string(c->proc->name)))
		loader_refuses(c, HWX_NAMES, "%s names another procedure", d.name);
	name = next_string(&d, command, TENSOR_NAME, &end);
	if (!name.len || name.len > MAX_LONG_NAME)
		loader_refuses(c, HWX_NAMES, "the long name of %s must have 1 to %d characters",
			       port->name, MAX_LONG_NAME);
	next_string(&d, command, TENSOR_PORT, &end);
	check_rest(&d);
}

/* The driver pairs ports and descriptors by name. */
static void check_tensors(struct loader_checker *c)
{
	const struct macho *m = &c->p->macho;
	struct span long_names[ABI3_WIDE_PORTS];
	size_t nports = 0, ntensors = 0;

	for (size_t i = 0; i < m->ncommands; i++)
		ntensors += hwx_is_tensor(&m->commands[i]);
	ARRAY_EACH(const struct buffer, port, c->proc->buffers, c->proc->nbuffers) {
		const struct macho_command *found = NULL;

		if (!buffer_is_port(port))
			continue;
		if (nports == ARRAY_LEN(long_names))
			return;
		ARRAY_EACH(const struct macho_command, t, m->commands, m->ncommands)
			if (!found && hwx_is_tensor(t) &&
			    span_equal(hwx_string(t, TENSOR_PORT), span_of_string(port->name)))
				found = t;
		if (!found) {
			loader_refuses(c, HWX_TENSORS, "no descriptor has the name %s", port->name);
			return;
		}
		check_tensor(c, found, port);
		long_names[nports] = hwx_string(found, TENSOR_NAME);
		for (size_t i = 0; i < nports; i++)
			if (span_equal(long_names[i], long_names[nports]))
				loader_refuses(c, HWX_NAMES, "two ports have the name %.*s",
					       SPAN_ARG(long_names[i]));
		nports++;
	}
	if (ntensors != nports)
		loader_refuses(c, HWX_TENSORS, "there are %zu descriptors for %zu ports", ntensors,
			       nports);
}

static void check_slot(struct descriptor_copy *d, const struct descriptor_layout *layout, int slot,
		       const struct macho_section *s)
{
	char what[2 * MACHO_NAME_SIZE + 32];

	if (!s)
		return;
	(void)snprintf(what, sizeof(what), "slot %d, for %s,%s", slot,
		       d->c->p->macho.segments[s->segment].name, s->name);
	exactly(d, THREAD_STATE + layout->slot_stride * (size_t)slot, 8, s->addr, what);
}

/* Gives the size of the ports' segments. */
static uint64_t check_slots(struct descriptor_copy *d, const struct descriptor_layout *layout)
{
	const struct program *p = d->c->p;
	const struct macho *m = &p->macho;
	int slot = (int)p->gen->first_port_slot;
	uint64_t port_bytes = 0;

	if (p->gen->linux_lenient && procedure_buffer(d->c->proc, slot - 1))
		slot--;
	check_slot(d, layout, SLOT_TASKS, macho_find_section(m, "__TEXT", "__text"));
	check_slot(d, layout, SLOT_WEIGHTS, macho_find_section(m, "__TEXT", "__const"));
	check_slot(d, layout, SLOT_SCRATCH, macho_find_section(m, "__DATA", "__bss"));
	ARRAY_EACH(const struct macho_section, s, m->sections, m->nsections) {
		if (strcmp(m->segments[s->segment].name, "__FVMLIB") != 0 || slot == MAX_SLOTS)
			continue;
		check_slot(d, layout, slot++, s);
		port_bytes = add_saturating(port_bytes, m->segments[s->segment].size);
	}
	check_slot(d, layout, slot, macho_find_section(m, "__KERN_0", "__kern_0"));
	return port_bytes;
}

static void check_attribute(struct descriptor_copy *d, size_t *off, uint32_t tag, uint64_t least,
			    uint64_t most)
{
	exactly(d, *off, 4, tag, "an attribute's tag");
	exactly(d, *off + 4, 4, 8, "an attribute's size");
	within(d, *off + 8, 8, least, most, "an attribute's value");
	*off += ATTRIBUTE_BYTES;
}

static void check_program_descriptor(struct loader_checker *c, const struct macho_command *command)
{
	const struct descriptor_layout *layout = hwx_descriptor_layout(command);
	const struct macho_section *text = macho_find_section(&c->p->macho, "__TEXT", "__text");
	const struct macho_section *scratch = macho_find_section(&c->p->macho, "__DATA", "__bss");
	struct descriptor_copy d = { c, HWX_DESCRIPTOR, .name = "the program descriptor" };
	size_t off = layout->nattributes + 8, nattributes = scratch ? 4 : 2;
	size_t size =
		round_up(off + nattributes * ATTRIBUTE_BYTES + sizeof(HWX_USUAL_PROCEDURE), 8);
	uint64_t packets = 0, port_bytes, used;

	if (strcmp(c->proc->name, HWX_USUAL_PROCEDURE) != 0)
		loader_refuses(c, HWX_NAMES,
			       "the procedure is %s, and must be " HWX_USUAL_PROCEDURE,
			       c->proc->name);
	else if (command->bytes.len != size)
		loader_refuses(c, HWX_DESCRIPTOR, "%s has 0x%zx bytes, and must have 0x%zx", d.name,
			       command->bytes.len, size);
	if (command->bytes.len != size || !text || !copy_descriptor(&d, command))
		return;
	ARRAY_EACH(const struct task, t, c->p->tasks, c->p->ntasks)
		packets += (t->nwords - t->header_words) / 2;
	port_bytes = check_slots(&d, layout);
	exactly(&d, PROGRAM_STREAM, 8, text->addr, "the stream's address");
	exactly(&d, PROGRAM_PREAMBLE_WORDS, 4, PREAMBLE_BYTES / 4, "the preamble's size");
	exactly(&d, layout->size, 4, text->size / 4, "the stream's size");
	exactly(&d, layout->ntasks, 4, c->p->ntasks, "the count of tasks");
	exactly(&d, PROGRAM_SUCCESSORS, 8, UINT64_MAX, "the list of successors");
	exactly(&d, layout->core_mask, 4, CORE_MASK, "the mask of cores");
	used = within(&d, layout->scratch, 8, scratch != NULL, scratch ? scratch->size : 0,
		      "the scratch's size");
	within(&d, layout->debug_events, 8, 1, packets, "the count of debug events");
	exactly(&d, layout->events, 8, ABI3_EVENTS, "the count of events");
	exactly(&d, layout->nattributes, 8, nattributes, "the count of attributes");
	if (scratch) {
		check_attribute(&d, &off, ATTRIBUTE_SCRATCH, used, used);
		check_attribute(&d, &off, ATTRIBUTE_3, ATTRIBUTE_3_VALUE, ATTRIBUTE_3_VALUE);
	}
	check_attribute(&d, &off, ATTRIBUTE_7, ATTRIBUTE_7_VALUE, ATTRIBUTE_7_VALUE);
	check_attribute(&d, &off, ATTRIBUTE_LONGEST_TASK, 0, port_bytes);
	exactly(&d, THREAD_NWORDS, 4, (off - THREAD_STATE) / 4, "its size in words");
	next_string(&d, command, layout->name, &off);
	check_rest(&d);
}

void loader_check_descriptors(struct loader_checker *c)
{
	if (!c->proc->name) {
		loader_refuses(c, HWX_DESCRIPTOR, "the file has no program descriptor");
		return;
	}
	ARRAY_EACH(const struct macho_command, command, c->p->macho.commands, c->p->macho.ncommands)
		if (hwx_descriptor_layout(command))
			check_program_descriptor(c, command);
	check_tensors(c);
}
