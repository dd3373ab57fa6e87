#include "program/wrapper.h"

#include "program/read.h"

enum {
	SMALLEST_TASK = 28,
	CAPPED_FIRST_SIZE = 0x1f8, /* one converter states no more, whatever the task's size */
};

struct layout {
	size_t payload_off;
	uint64_t payload_size, stream_size, weights_size;
};

static struct layout read_layout(struct span bytes)
{
	struct span spare = span_clip(bytes, WRAPPER_OLD_HEADER_SIZE,
				      WRAPPER_HEADER_SIZE - WRAPPER_OLD_HEADER_SIZE);

	/* By content: going by the file's size, a file cut short by the difference would pass. */
	return (struct layout){
		span_is_zero(spare) ? WRAPPER_HEADER_SIZE : WRAPPER_OLD_HEADER_SIZE,
		span_u64(bytes, WRAPPER_PAYLOAD_SIZE),
		span_u64(bytes, WRAPPER_STREAM_SIZE),
		span_u64(bytes, WRAPPER_WEIGHTS_SIZE),
	};
}

struct fault {
	size_t file_off;
	const char *what; /* NULL if the record is consistent */
};

static struct fault find_fault(struct span bytes)
{
	uint64_t nports =
		(uint64_t)span_u32(bytes, WRAPPER_NINPUTS) + span_u32(bytes, WRAPPER_NOUTPUTS);
	uint32_t first_size = span_u32(bytes, WRAPPER_FIRST_SIZE);
	struct layout l = read_layout(bytes);

	if (l.payload_size > UINT32_MAX || l.stream_size > l.payload_size ||
	    l.weights_size > l.payload_size - l.stream_size ||
	    l.payload_size - l.stream_size - l.weights_size >= PAGE_BYTES + SIZED_WEIGHTS_ALIGNMENT)
		return (struct fault){
			WRAPPER_PAYLOAD_SIZE,
			"the sizes of the tasks and the weights do not add up to the payload's"
		};
	if (first_size % 4 || first_size < SMALLEST_TASK || first_size > l.stream_size)
		return (struct fault){ WRAPPER_FIRST_SIZE,
				       "the size of the first task does not fit the stream" };
	if (nports > WRAPPER_SLOTS - WRAPPER_FIRST_PORT)
		return (struct fault){ WRAPPER_NINPUTS, "there are more ports than slots" };
	return (struct fault){ WRAPPER_PAGES,
			       span_u32(bytes, WRAPPER_PAGES) ? NULL : "the payload has no pages" };
}

/* Zeros where no shape can be, then the first port's, and zeros after the record. */
static bool has_table_of_shapes(struct span bytes)
{
	size_t first = WRAPPER_SHAPES + WRAPPER_FIRST_PORT * WRAPPER_SHAPE_SIZE;

	for (size_t off = first; off < first + WRAPPER_SHAPE_SIZE; off += 8)
		if (!span_u32(bytes, off) || span_u32(bytes, off + 4))
			return false;
	return bytes.len > WRAPPER_OLD_HEADER_SIZE &&
	       span_is_zero(span_clip(bytes, WRAPPER_SHAPES, first - WRAPPER_SHAPES)) &&
	       span_is_zero(span_clip(bytes, WRAPPER_RECORD_SIZE,
				      WRAPPER_OLD_HEADER_SIZE - WRAPPER_RECORD_SIZE));
}

bool wrapper_recognise(struct span bytes)
{
	return !find_fault(bytes).what || has_table_of_shapes(bytes);
}

static uint64_t slot_size(const struct program *p, int slot)
{
	return (uint64_t)span_u32(p->bytes, WRAPPER_PAGES + 4 * (size_t)slot) * PAGE_BYTES;
}

static int add_port(struct program *p, struct procedure *proc, enum role role, uint32_t index,
		    int slot)
{
	struct span shape = span_from(p->bytes, WRAPPER_SHAPES + WRAPPER_SHAPE_SIZE * (size_t)slot);
	const char *name = arena_printf(&p->arena, "%s%" PRIu32, role_name(role), index);
	struct buffer *b = procedure_add_buffer(p, proc, name, role, slot);
	struct tensor *t;

	if (!b)
		return -1;
	t = &b->tensor;
	for (size_t axis = 0; axis < NAXES; axis++)
		t->shape[axis] = span_u64(shape, 8 * axis);
	/* The driver's library knows no other element type. */
	t->element = ELEMENT_FP16;
	t->strides[3] = 2;
	t->strides[2] = span_u64(shape, WRAPPER_ROW_STRIDE);
	t->strides[1] = span_u64(shape, WRAPPER_PLANE_STRIDE);
	t->strides[0] = t->shape[1] * t->strides[1];
	b->has_tensor = shape.len >= WRAPPER_SHAPE_SIZE;
	b->size = t->strides[0] ? t->shape[0] * t->strides[0] : slot_size(p, slot);
	return 0;
}

static int add_buffers(struct program *p, struct procedure *proc, const struct layout *l)
{
	uint32_t noutputs = span_u32(p->bytes, WRAPPER_NOUTPUTS);
	uint32_t nports = noutputs + span_u32(p->bytes, WRAPPER_NINPUTS);
	/* Where the payload is a whole segment, zeros follow the weights. */
	uint64_t weights_off = MIN(l->payload_size - l->weights_size,
				   round_up(l->stream_size, SIZED_WEIGHTS_ALIGNMENT));
	struct buffer *b = procedure_add_buffer(p, proc, "weights", ROLE_WEIGHTS, SLOT_WEIGHTS);

	if (!b)
		return -1;
	b->size = l->weights_size;
	b->bytes = span_clip(p->bytes, l->payload_off + weights_off, b->size);
	if (read_note_unclaimed(p, l->payload_off + proc->size, l->payload_off + weights_off) < 0 ||
	    read_note_unclaimed(p, l->payload_off + weights_off + b->size, p->bytes.len) < 0)
		return -1;
	for (int slot = SLOT_WEIGHTS + 1; slot < WRAPPER_FIRST_PORT; slot++) {
		if (!slot_size(p, slot))
			continue;
		b = procedure_add_buffer(p, proc, slot == SLOT_SCRATCH ? "scratch" : "scratch2",
					 ROLE_SCRATCH, slot);
		if (!b)
			return -1;
		b->size = slot_size(p, slot);
	}
	for (uint32_t i = 0; i < nports; i++)
		if (add_port(p, proc, i < noutputs ? ROLE_OUTPUT : ROLE_INPUT,
			     i < noutputs ? i : i - noutputs, WRAPPER_FIRST_PORT + (int)i) < 0)
			return -1;
	return 0;
}

/* The usual converter assumes the slots of the 2020 compiler, and later ones choose others. */
static void remark_on_slots(const struct reader *r, const struct procedure *proc)
{
	struct slot_use use = slots_used(r->p, proc);

	for (int slot = WRAPPER_FIRST_PORT; slot < MAX_SLOTS; slot++) {
		const struct buffer *b = procedure_buffer(proc, slot);

		if (use.written >> slot & 1 && (!b || b->role != ROLE_OUTPUT)) {
			diag_remark(
				r->diag, loc_file(r->p->name),
				"the tasks write slot %d, where the wrapper has %s: its ports do not "
				"match its tasks",
				slot, b ? "an input" : "no port");
			return;
		}
	}
}

static int read_tasks(const struct reader *r, struct procedure *proc, const struct layout *l)
{
	struct program *p = r->p;
	uint32_t stated = span_u32(p->bytes, WRAPPER_FIRST_SIZE), measured;
	uint32_t given = r->options->first_size;
	struct stream stream = { .file_off = l->payload_off, .size = l->stream_size };
	struct guess guess;

	stream.first_words = given ? given / 4 : stated == CAPPED_FIRST_SIZE ? 0 : stated / 4;
	if (guess_generation(r, p->bytes, &stream, &guess) < 0)
		return -1;
	if (!guess.gen)
		return diag_error(r->diag, loc_offset(p->name, l->payload_off),
				  "no known task stream starts here (--gen forces one)");
	guess_adopt(r, &guess);
	if (!stream.first_words && p->gen->framing == FRAMING_LINKED) {
		measured = stream_measure_first(p->gen,
						span_clip(p->bytes, stream.file_off, stream.size));
		stream.first_words = MAX(measured, stated / 4);
		if (measured > stated / 4)
			diag_remark(r->diag, loc_offset(p->name, WRAPPER_FIRST_SIZE),
				    "the wrapper gives the first task %" PRIu32
				    " bytes, but it has %" PRIu32,
				    stated, 4 * measured);
	}
	if (stream_walk(p, proc, &stream) < 0)
		return -1;
	return read_check_count(r, proc, span_u32(p->bytes, WRAPPER_NTASKS), WRAPPER_NTASKS);
}

/* With a record that cannot be trusted, the payload is read as a bare stream would be. */
static int salvage(const struct reader *r, struct procedure *proc, size_t payload_off,
		   struct fault fault)
{
	struct stream stream = { .file_off = payload_off,
				 .size = r->p->bytes.len,
				 .end = END_AT_GAP };
	struct guess guess;

	diag_error(r->diag, loc_offset(r->p->name, fault.file_off), "the wrapper is damaged: %s",
		   fault.what);
	if (guess_generation(r, r->p->bytes, &stream, &guess) == 0 && guess.gen) {
		guess_adopt(r, &guess);
		stream_walk(r->p, proc, &stream);
		slots_infer_buffers(r->p, proc);
	}
	return -1;
}

int wrapper_read(const struct reader *r)
{
	struct program *p = r->p;
	struct layout l = read_layout(p->bytes);
	struct fault fault = find_fault(p->bytes);
	struct procedure *proc = program_add_procedure(p, NULL);
	int status = 0;

	p->container = CONTAINER_ANE;
	if (!proc || read_note_unclaimed(p, WRAPPER_RECORD_SIZE, l.payload_off) < 0)
		return -1;
	if (fault.what)
		return salvage(r, proc, l.payload_off, fault);
	p->container_end = l.payload_off + l.payload_size;
	if (!span_holds(p->bytes, l.payload_off, l.payload_size))
		status = diag_error(r->diag, loc_offset(p->name, p->bytes.len),
				    "the file is cut off here: the payload should take 0x%" PRIx64
				    " bytes from offset 0x%zx",
				    l.payload_size, l.payload_off);
	if (p->bytes.len > l.payload_off)
		status |= read_tasks(r, proc, &l);
	status |= add_buffers(p, proc, &l);
	if (proc->ntasks && p->gen->first_port_slot == WRAPPER_FIRST_PORT)
		remark_on_slots(r, proc);
	return status;
}
