/* What the driver with ABI 3 asks of the descriptors of an .hwx, of which it knows every byte. */
#include "emulator/drm/hwx_private.h"

/* Offsets in a tensor descriptor. */
enum {
	TENSOR_DIRECTION = 0x14,
	TENSOR_FORMAT = 0x24,
	TENSOR_SHAPE = 0x28,   /* n, c, h, w */
	TENSOR_STRIDES = 0x50, /* likewise, in 64 bits; the last is the size of an element */
	TENSOR_SHORT_NAME = 0x7c,
	TENSOR_PROCEDURE = 0xd38,
	TENSOR_LONG_NAME = 0xd3d,
	MIN_TENSOR_BYTES = 0xd48,
};

/* Offsets in the program descriptor. */
enum {
	PROGRAM_SCRATCH_FIGURE = 0x858,
	PROGRAM_EVENT_BITS = 0x860,
	PROGRAM_ATTRIBUTES = 0x878, /* each is u32 kind, u32 8, u64 value */
	PLAIN_PROGRAM_BYTES = 0x8a0,
	SCRATCH_PROGRAM_BYTES = 0x8c0,
	FIRST_SURFACE_SLOT = 6,
};

static struct span short_name(struct span tensor)
{
	return span_string(tensor, span_u32(tensor, TENSOR_SHORT_NAME));
}

static void check_names(struct validator *v, struct span t)
{
	size_t long_len = span_string(t, TENSOR_LONG_NAME).len;
	size_t start = TENSOR_LONG_NAME + long_len + 1, end = start + short_name(t).len;

	require(v, span_equal(span_string(t, TENSOR_PROCEDURE), span_of_string("main")),
		"the procedure is called main");
	require(v,
		long_len && long_len < MAX_NAME_BYTES && span_u32(t, TENSOR_SHORT_NAME) == start &&
			end < t.len && is_zero_between(t, end, t.len),
		"a tensor descriptor ends with its long name, its short name and zeros");
}

static void check_tensor(struct validator *v, struct span t, struct hwx_surface *surface)
{
	uint32_t format = span_u32(t, TENSOR_FORMAT);
	uint64_t element = span_u64(t, TENSOR_STRIDES + 24), batch = span_u64(t, TENSOR_STRIDES);

	require(v,
		t.len >= MIN_TENSOR_BYTES && t.len <= PAGE_BYTES && span_u32(t, 0xc) == 0x34a &&
			span_u32(t, 0x10) == 3 && span_u64(t, 0x18) == TENSOR_PROCEDURE &&
			span_u32(t, 0x20) == TENSOR_LONG_NAME && span_u32(t, 0x38) == 1 &&
			is_zero_between(t, 0x3c, TENSOR_STRIDES) && span_u32(t, 0x78) == 1 &&
			span_u64(t, 0x70) == batch && span_u64(t, 0x80) == batch &&
			is_zero_between(t, 0x88, TENSOR_PROCEDURE),
		"a tensor descriptor has the long form, with its usual words");
	require(v, span_u32(t, TENSOR_DIRECTION) == surface->direction,
		"a tensor has the direction of its segment");
	require(v, format == 5 ? element == 2 : (format == 2 || format == 3) && element == 1,
		"a tensor is fp16, int8 or uint8");
	for (size_t axis = NAXES; axis--;) {
		uint64_t bytes = multiply_saturating(span_u32(t, TENSOR_SHAPE + 4 * axis),
						     span_u64(t, TENSOR_STRIDES + 8 * axis));

		require(v,
			bytes && bytes <= (axis ? span_u64(t, TENSOR_STRIDES + 8 * (axis - 1))
						: surface->part.size),
			"the strides hold the shape, and the section holds the tensor");
		surface->tensor_bytes = bytes;
	}
	check_names(v, t);
}

/* Ports' commands come in the order of the segments, and their descriptors in any. */
void validate_tensors(struct validator *v)
{
	for (size_t i = 0; i < v->nports; i++) {
		struct span port = v->ports[i], name = span_string(port, PORT_NAME), found = { 0 };

		require(v,
			name.len && name.len < 8 &&
				is_zero_between(port, PORT_NAME + name.len, port.len),
			"a port's name has 1 to 7 characters");
		require(v,
			span_u64(port, 8) == PORT_NAME &&
				span_u64(port, 0x10) == v->h->surfaces[i].part.addr,
			"a port's command has the address of its surface");
		ARRAY_EACH(const struct span, t, v->tensors, v->ntensors)
			if (span_equal(short_name(*t), name))
				found = *t;
		if (require(v, found.len, "a tensor descriptor has the name of each port"))
			check_tensor(v, found, &v->h->surfaces[i]);
		for (size_t k = 0; k < i; k++)
			require(v,
				!span_equal(name, span_string(v->ports[k], PORT_NAME)) &&
					!span_equal(span_string(v->tensors[i], TENSOR_LONG_NAME),
						    span_string(v->tensors[k], TENSOR_LONG_NAME)),
				"the ports have different names");
	}
}

static void put_slot(uint8_t *descriptor, size_t slot, const struct hwx_part *part)
{
	store_le64(descriptor + 0x10 * (slot + 1), part->addr);
}

static uint8_t *put_attribute(uint8_t *at, uint32_t kind, uint64_t value)
{
	store_le32(at, kind);
	store_le32(at + 4, 8);
	store_le64(at + 8, value);
	return at + 16;
}

static bool slots_are_right(const struct validator *v)
{
	const struct hwx_contents *h = v->h;
	uint8_t wanted[0x810] = { 0 };
	size_t slot = FIRST_SURFACE_SLOT;

	if (v->lenient && span_u64(h->descriptor, 0x10 * slot))
		slot--;
	put_slot(wanted, SLOT_TASKS, &h->text);
	put_slot(wanted, SLOT_WEIGHTS, &h->constants);
	put_slot(wanted, SLOT_SCRATCH, &h->scratch);
	ARRAY_EACH(const struct hwx_surface, s, h->surfaces, h->nsurfaces)
		put_slot(wanted, slot++, &s->part);
	put_slot(wanted, slot, &h->kernel);
	return memcmp(wanted + 0x10, h->descriptor.data + 0x10, sizeof(wanted) - 0x10) == 0;
}

/* All that follows the slots. Three figures are the compiler's to choose, within bounds. */
static bool rest_is_right(const struct hwx_contents *h, size_t ntasks)
{
	struct span d = h->descriptor;
	uint32_t scratch_figure = span_u32(d, PROGRAM_SCRATCH_FIGURE);
	uint8_t wanted[SCRATCH_PROGRAM_BYTES] = { 0 }, *at = wanted + PROGRAM_ATTRIBUTES;

	store_le64(wanted + 0x810, h->text.addr);
	store_le32(wanted + 0x820, 4);
	store_le32(wanted + 0x824, (uint32_t)(h->text.size / 4));
	store_le32(wanted + 0x830, (uint32_t)ntasks);
	store_le64(wanted + 0x838, UINT64_MAX);
	store_le32(wanted + 0x844, 0xffff);
	store_le32(wanted + 0x848, (uint32_t)d.len - 8);
	store_le32(wanted + PROGRAM_SCRATCH_FIGURE, scratch_figure);
	store_le32(wanted + PROGRAM_EVENT_BITS, span_u32(d, PROGRAM_EVENT_BITS));
	store_le32(wanted + 0x868, 4);
	store_le32(wanted + 0x870, h->scratch.size ? 4 : 2);
	if (h->scratch.size) {
		at = put_attribute(at, 2, scratch_figure);
		at = put_attribute(at, 3, UINT64_C(0x808020004));
	}
	at = put_attribute(at, 7, 0x461c4000);
	at = put_attribute(at, 9, span_u32(d, d.len - 16));
	memcpy(at, "main", sizeof("main"));
	return memcmp(wanted + 0x810, d.data + 0x810, d.len - 0x810) == 0;
}

void validate_program(struct validator *v, const struct program *tasks)
{
	const struct hwx_contents *h = v->h;
	struct span d = h->descriptor;
	uint32_t scratch_figure = span_u32(d, PROGRAM_SCRATCH_FIGURE);
	uint64_t surface_bytes = 0, most_packets = 0;

	if (!require(v,
		     d.len == (h->scratch.size ? SCRATCH_PROGRAM_BYTES : PLAIN_PROGRAM_BYTES) &&
			     span_u32(d, 0xc) == (d.len - 0x18) / 4,
		     "the program descriptor has 0x8a0 bytes, or 0x8c0 with scratch"))
		return;
	ARRAY_EACH(const struct hwx_surface, s, h->surfaces, h->nsurfaces)
		surface_bytes += s->part.mapped;
	ARRAY_EACH(const struct task, t, tasks->tasks, tasks->ntasks)
		most_packets += (t->nwords - t->header_words) / 2;
	require(v, slots_are_right(v),
		"the slots have the stream, __const, the scratch, the surfaces and __kern_0, and nothing else");
	require(v, rest_is_right(h, tasks->ntasks),
		"the program descriptor has the stream's words and tasks, and the usual attributes");
	require(v, scratch_figure <= h->scratch.size && (scratch_figure || !h->scratch.size),
		"the word at 0x858 is 1 to the size of the scratch, or 0 without one");
	require(v, span_u32(d, PROGRAM_EVENT_BITS) - UINT64_C(1) < most_packets,
		"the word at 0x860 is 1 to an eighth of the packets' bytes");
	require(v, span_u32(d, d.len - 16) <= surface_bytes,
		"attribute 9 is at most the size of the surfaces");
}
