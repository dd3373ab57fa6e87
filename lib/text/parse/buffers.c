/* The directives that declare buffers, in a program or a patch: ports, scratch and weights. */
#include "text/parse/layers.h"

#include "base/number.h"
#include "container/container.h"
#include "text/dump.h"

enum {
	MAX_TABLE_SLOT = 255,
};

static int parse_axes(struct parser *p, const char *what, uint64_t max, uint64_t axes[static NAXES])
{
	if (!scan_accept(&p->in, '['))
		return expected(p, "four numbers for n, c, h and w, as in [1,64,1,1]");
	for (size_t axis = 0; axis < NAXES; axis++) {
		if (parse_integer(p, what, 0, max, &axes[axis]) < 0)
			return -1;
		if (!scan_accept(&p->in, axis + 1 < NAXES ? ',' : ']'))
			return expected(p, axis + 1 < NAXES ? "',' and the next of n, c, h and w"
							    : "']' after n, c, h and w");
	}
	return 0;
}

static int parse_element(struct parser *p, uint32_t *element)
{
	struct span word = scan_word(&p->in);
	struct nearest nearest = { word, NULL, 0 };
	uint64_t number;

	if (!word.len) {
		*element = ELEMENT_FP16;
		return 0;
	}
	for (*element = 1; element_name(*element); ++*element) {
		if (name_is(element_name(*element), word))
			return 0;
		nearest_offer(&nearest, element_name(*element));
	}
	if (ascii_lower(word.data[0]) != 't' || !parse_uint(span_from(word, 1), &number) ||
	    number > UINT32_MAX)
		return parse_error(p, word.data,
				   "'%.*s' is not an element type such as fp16 or uint8%s%s%s",
				   SPAN_ARG(word), NEAREST_HINT(&nearest));
	*element = (uint32_t)number;
	return 0;
}

int parse_tensor_type(struct parser *p, struct tensor *t)
{
	int status = parse_element(p, &t->element) < 0
			     ? -1
			     : parse_axes(p, "an extent", UINT64_MAX, t->shape);

	tensor_set_strides(t);
	return status;
}

static int parse_slot(struct parser *p, int *slot)
{
	uint64_t v;

	*slot = NO_SLOT;
	if (scan_keyword(&p->in, "none"))
		return 0;
	if (parse_integer(p, "a slot", 0, MAX_TABLE_SLOT, &v) < 0)
		return -1;
	*slot = (int)v;
	return 0;
}

static void check_strides(struct parser *p, const struct buffer *port, struct loc at)
{
	const struct tensor *t = &port->tensor;

	for (size_t axis = 0; axis + 1 < NAXES; axis++)
		if (t->shape[axis] > 1 &&
		    t->strides[axis] / MAX(t->shape[axis + 1], 1) < t->strides[axis + 1])
			diag_remark(
				p->diag, at,
				"the strides of %s are too small for its shape; without them, they are computed",
				port->name);
}

static int parse_odd_word(struct parser *p, uint32_t *less_one)
{
	uint64_t word;

	if (parse_integer(p, "the word", 0, UINT32_MAX, &word) < 0)
		return -1;
	*less_one = (uint32_t)word - 1;
	return 0;
}

static void check_port(struct parser *p, const struct buffer *port, struct loc at)
{
	const struct tensor *t = &port->tensor;
	bool taken = port->slot == SLOT_TASKS || port->slot == SLOT_WEIGHTS ||
		     port->slot == SLOT_SCRATCH;

	if (taken)
		diag_remark(
			p->diag, at,
			"slot %d is for the tasks, the weights or scratch, and %s displaces them",
			port->slot, port->name);
	if (port->has_tensor && !(t->shape[0] && t->shape[1] && t->shape[2] && t->shape[3]))
		diag_remark(p->diag, at, "%s has no elements", port->name);
	else if (port->size < t->shape[0] * t->strides[0])
		diag_remark(p->diag, at, "the size of %s is too small for its shape", port->name);
	else if (port->size > INT32_MAX)
		diag_remark(
			p->diag, at,
			"%s has more than 2 GiB, and a container's addresses may have only 32 bits",
			port->name);
}

static int parse_port_options(struct parser *p, struct buffer *port, const uint8_t *start)
{
	bool has_size = false;

	while (!scan_statement_ends(&p->in)) {
		struct loc at = scan_here(&p->in);
		int status;

		if (scan_option(&p->in, "slot")) {
			status = parse_slot(p, &port->slot);
		} else if (port->has_tensor && scan_option(&p->in, "strides")) {
			status = parse_axes(p, "a stride", UINT64_MAX, port->tensor.strides);
			check_strides(p, port, at);
		} else if (scan_option(&p->in, "word38")) {
			status = parse_odd_word(p, &port->tensor.word38);
		} else if (scan_option(&p->in, "word78")) {
			status = parse_odd_word(p, &port->tensor.word78);
		} else if (scan_option(&p->in, "size")) {
			status = parse_integer(p, "a size", 0, UINT64_MAX, &port->size);
			has_size = true;
		} else {
			status = expected(p, "slot=, strides= or size=");
		}
		if (status < 0)
			return -1;
	}
	if (has_size)
		return 0;
	port->size = port->tensor.shape[0] * port->tensor.strides[0];
	return port_size_overflows(&port->tensor)
		       ? parse_error(p, start, "%s would have 2^63 bytes or more", port->name)
		       : 0;
}

static int declare_port(struct parser *p, struct buffer port, struct loc at)
{
	struct recipe_procedure *proc = parser_procedure(p);
	struct buffer *entry = recipe_find_port(proc, port.name);

	if (entry && !p->patch)
		return diag_error(p->diag, at, "there is a port called %s already", port.name);
	if (p->slots_fixed && !p->patch && !p->layers->any && !port_awaits_layer(&port))
		return diag_error(
			p->diag, at,
			"declare all ports before the first task: each may change the others' slots");
	if (uses_note_edit(p, port.name, at, port.slot != SLOT_UNASSIGNED) < 0)
		return -1;
	if (entry && port.slot == SLOT_UNASSIGNED)
		port.slot = entry->slot;
	if (!entry && proc->nports == MAX_PORTS)
		return diag_error(p->diag, at, "more than %d ports", MAX_PORTS);
	if (!entry && !(entry = ARENA_PUSH(p->arena, proc->ports, proc->nports)))
		return -1;
	*entry = port;
	p->slots_fixed = false;
	return p->patch ? 0 : layers_note_port(p, at);
}

static bool lacks_shape(const struct parser *p)
{
	struct scanner ahead = p->in;

	return scan_statement_ends(&ahead) || scan_option(&ahead, "slot");
}

/* Its element stays 0 until the procedure ends, when it takes the type and shape of its tensor. */
static int parse_layer_output(struct parser *p, struct buffer port, struct loc at)
{
	if (scan_option(&p->in, "slot") && parse_slot(p, &port.slot) < 0)
		return -1;
	return declare_port(p, port, at);
}

/* NAME [TYPE] [n,c,h,w] [slot=N] [strides=[...]] [size=N] */
static int parse_port(struct parser *p, enum role role)
{
	const uint8_t *start = next_token(p);
	struct loc at = parser_lasting_place(p);
	struct buffer port = { .role = role, .slot = SLOT_UNASSIGNED };
	struct scanner ahead;
	int status = 0;

	if (layers_are_known(p)) {
		scan_skip_statement(&p->in);
		return 0;
	}
	if (parser_need_target(p) < 0 ||
	    !(port.name = scan_name(&p->in, "the port's name", p->arena)))
		return -1;
	ahead = p->in;
	port.has_tensor = !scan_option(&ahead, "size"); /* one without a descriptor has only that */
	if (role == ROLE_OUTPUT && !p->patch && lacks_shape(p))
		return parse_layer_output(p, port, at);
	if (port.has_tensor)
		status = parse_tensor_type(p, &port.tensor);
	for (size_t axis = 0; status == 0 && p->r->container == CONTAINER_HWX && axis < NAXES;
	     axis++)
		if (port.tensor.shape[axis] > UINT32_MAX)
			status = parse_error(p, start, "an extent of %s is larger than %" PRIu32,
					     port.name, UINT32_MAX);
	if (status == 0)
		status = parse_port_options(p, &port, start);
	if (status == 0)
		check_port(p, &port, at);
	/* Declared even so, or each use would be a further error. */
	return declare_port(p, port, at) | status;
}

static int parse_input(struct parser *p)
{
	return parse_port(p, ROLE_INPUT);
}

static int parse_output(struct parser *p)
{
	return parse_port(p, ROLE_OUTPUT);
}

static int parse_scratch(struct parser *p)
{
	uint64_t figure, size;

	p->r->scratch_figure = NOT_GIVEN;
	if (uses_note_edit(p, "scratch", parser_lasting_place(p), false) < 0 ||
	    parse_integer(p, "the scratch size", 0, UINT64_MAX, &p->r->scratch_size) < 0)
		return -1;
	if (!scan_option(&p->in, "figure"))
		return 0;
	if (parse_integer(p, "the figure", 0, INT64_MAX, &figure) < 0)
		return -1;
	size = p->r->scratch_size;
	if (scan_keyword(&p->in, "for") && parse_integer(p, "a size", 0, UINT64_MAX, &size) < 0)
		return -1;
	if (size == p->r->scratch_size)
		p->r->scratch_figure = (int64_t)figure;
	return 0;
}

int parse_weights_section(struct parser *p, int *section)
{
	struct span word, prefix;
	uint64_t n;

	*section = recipe_main_section(p->r);
	if (!scan_option(&p->in, "section"))
		return 0;
	word = scan_word(&p->in);
	prefix = span_clip(word, 0, strlen("kern_"));
	if (name_is("const", word))
		*section = SECTION_CONST;
	else if (name_is("kern_", prefix) && parse_uint(span_from(word, prefix.len), &n) &&
		 n < MAX_KERN_SECTIONS)
		*section = (int)n;
	else
		return parse_error(p, word.data, "the section is const, or kern_0 to kern_%d",
				   MAX_KERN_SECTIONS - 1);
	return 0;
}

static int overwrite_weights(struct parser *p, struct weights *w, uint64_t off, struct span bytes,
			     struct loc at)
{
	uint8_t *all;

	if (!w || !span_holds(w->bytes, off, bytes.len))
		return diag_error(p->diag, at,
				  "these %zu bytes at 0x%" PRIx64
				  " lie outside the weights, which have %zu",
				  bytes.len, off, w ? w->bytes.len : 0);
	if (w->bytes.data != p->own_weights) {
		if (!(all = arena_copy(p->arena, w->bytes.data, w->bytes.len)))
			return -1;
		w->bytes.data = p->own_weights = all;
	}
	memcpy(p->own_weights + off, bytes.data, bytes.len);
	return 0;
}

/* [section=NAME] [slot=N] [at=OFFSET] DATA */
static int parse_weights(struct parser *p)
{
	struct loc at = parser_lasting_place(p);
	int section, slot = NO_SLOT;
	struct weight_write *write;
	struct weights *w;
	struct span bytes;
	uint64_t off = 0;
	bool partial;

	if (kernel_part_is_next(p))
		return diag_error(p->diag, at, "this form of .weights goes inside a task's braces");
	if (parser_need_target(p) < 0 || parse_weights_section(p, &section) < 0 ||
	    (scan_option(&p->in, "slot") && parse_slot(p, &slot) < 0))
		return -1;
	partial = scan_option(&p->in, "at");
	if ((partial && parse_integer(p, "an offset", 0, UINT32_MAX, &off) < 0) ||
	    parse_data(p, DATA_WEIGHTS, &bytes) < 0)
		return -1;
	if (!(write = ARENA_PUSH(p->arena, p->weight_writes, p->nweight_writes)))
		return -1;
	*write = (struct weight_write){ section, off, partial ? off + bytes.len : UINT64_MAX };
	w = recipe_weights(p->r, section);
	if (partial)
		return overwrite_weights(p, w, off, bytes, at);
	if (w && !p->patch)
		return diag_error(
			p->diag, at, "these weights were given already; one block holds them all%s",
			layers_are_known(p) ? ", and it goes above the layers"
			: p->store ? ", and it goes above any task that has its own .weights"
				   : "");
	if (uses_note_edit(p, "weights", at, false) < 0 || !(w = recipe_add_weights(p->r, section)))
		return -1;
	w->bytes = bytes;
	w->slot = slot == NO_SLOT ? w->slot : slot;
	return 0;
}

static int parse_first_id(struct parser *p)
{
	uint64_t id;

	if (parse_integer(p, "the first id", 0,
			  p->ids.index ? bits_mask(0, p->ids.index->width) : UINT16_MAX, &id) < 0)
		return -1;
	parser_procedure(p)->first_id = (uint32_t)id;
	return 0;
}

static int parse_within_pages(struct parser *p)
{
	parser_procedure(p)->within_pages = true;
	return 0;
}

const struct directive buffer_directives[] = {
	{ "input", parse_input },
	{ "output", parse_output },
	{ "scratch", parse_scratch },
	{ "weights", parse_weights },
	{ "first_id", parse_first_id },
	{ "within_pages", parse_within_pages },
	{ 0 },
};

int buffers_check(struct parser *p, const char *file)
{
	ARRAY_EACH(const struct recipe_procedure, proc, p->r->procedures, p->r->nprocedures) {
		recipe_assign_slots(p->r, proc->ports, proc->nports);
		ARRAY_EACH(const struct buffer, a, proc->ports, proc->nports)
			for (const struct buffer *b = proc->ports; b < a; b++)
				if (a->slot == b->slot && a->slot != NO_SLOT)
					return diag_error(p->diag, loc_file(file),
							  "the ports %s and %s both have slot %d",
							  b->name, a->name, a->slot);
	}
	return 0;
}
