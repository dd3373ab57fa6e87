/* Takes a program that was read back to the choices that made it. */
#include "container/write.h"

#include "base/number.h"
#include "container/hwx/hwx.h"
#include "container/wrapper.h"
#include "program/ids.h"
#include "program/stream.h"

static void note_ids(const struct ids *ids, struct recipe_procedure *proc)
{
	if (ids->index && proc->ntasks)
		proc->first_id = task_header_field(&proc->tasks[0].task, ids->index);
	for (size_t i = 0; i < proc->ntasks; i++) {
		struct recipe_task *t = &proc->tasks[i];

		ARRAY_EACH(const struct field *const, f, ids->fields, ids->n)
			if (task_header_field(&t->task, *f) !=
			    id_expected(*f, i, proc->ntasks, proc->first_id))
				t->stated |= 1U << (*f)->computed;
		if (ids_has_dependency(ids, &t->task)) {
			uint32_t id = task_header_field(&t->task, ids->dependency);
			uint32_t back = (uint32_t)(proc->first_id + i - id) &
					bits_mask(0, ids->index->width);

			if (back && back <= i &&
			    task_header_field(&t[-(ptrdiff_t)back].task, ids->index) == id)
				t->dependency = i - back + 1;
		}
	}
}

static bool has_port(const struct recipe_procedure *proc, const struct buffer *b)
{
	for (size_t i = 0; i < proc->nports; i++)
		if (strcmp(proc->ports[i].name, b->name) == 0 ||
		    (b->slot != NO_SLOT && proc->ports[i].slot == b->slot))
			return true;
	return false;
}

static int section_of(const struct recipe *r, const struct program *p, const struct buffer *b)
{
	uint64_t n;

	if (p->container != CONTAINER_HWX)
		return recipe_main_section(r);
	if (span_starts_with(span_of_string(b->name), "kern_") &&
	    parse_uint(span_of_string(b->name + strlen("kern_")), &n) && n < MAX_KERN_SECTIONS)
		return (int)n;
	return SECTION_CONST;
}

static int add_weights(struct recipe *r, const struct program *p,
		       const struct recipe_procedure *proc, const struct buffer *b)
{
	int section = section_of(r, p, b);
	struct weights *w;

	if (p->container != CONTAINER_TD &&
	    (section == SECTION_CONST || p->container == CONTAINER_ANE) && !b->fetched &&
	    is_placeholder(b->bytes))
		return 0;
	if (recipe_weights(r, section))
		return 0;
	w = recipe_add_weights(r, section);
	if (!w)
		return -1;
	w->bytes = b->bytes;
	if (b->slot != recipe_usual_weights_slot(r, proc, section) ||
	    (proc->after_ports && section != SECTION_CONST))
		w->slot = b->slot;
	return 0;
}

static int add_buffers(struct recipe *r, const struct program *p, const struct procedure *from,
		       struct recipe_procedure *proc)
{
	ARRAY_EACH(const struct buffer, b, from->buffers, from->nbuffers) {
		struct buffer *port;

		if (b->role == ROLE_SCRATCH && b->slot == SLOT_SCRATCH)
			r->scratch_size = b->size;
		if (p->container == CONTAINER_TD && (buffer_is_port(b) || b->role == ROLE_WEIGHTS))
			proc->after_ports = b->slot + buffer_is_port(b);
		if (!buffer_is_port(b) || b->inferred || has_port(proc, b))
			continue;
		if (!(port = ARENA_PUSH(&r->arena, proc->ports, proc->nports)))
			return -1;
		*port = *b;
		r->had_ports = true;
	}
	ARRAY_EACH(const struct buffer, b, from->buffers, from->nbuffers)
		if (b->role == ROLE_WEIGHTS && !b->inferred && add_weights(r, p, proc, b) < 0)
			return -1;
	return 0;
}

/* Whether a linked task starts a page, and later than it would have to. */
static bool skips_to_page(const struct program *p, const struct recipe_procedure *proc)
{
	for (size_t i = 1; p->gen->framing == FRAMING_LINKED && i < proc->ntasks; i++) {
		const struct task *before = &proc->tasks[i - 1].task, *t = &proc->tasks[i].task;

		if ((t->file_off - p->tasks->file_off) % PAGE_BYTES == 0 &&
		    t->file_off - before->file_off >= 4 * (size_t)before->nwords + LINKED_ALIGNMENT)
			return true;
	}
	return false;
}

static int add_procedure(struct recipe *r, const struct program *p, const struct procedure *from)
{
	struct recipe_procedure *proc = recipe_add_procedure(r, from->name);
	struct ids ids = ids_find(p->gen->map);

	if (!proc || add_buffers(r, p, from, proc) < 0)
		return -1;
	for (size_t i = from->first_task; i < from->first_task + from->ntasks; i++) {
		struct recipe_task *t;

		if (p->tasks[i].damaged)
			continue;
		if (!(t = ARENA_PUSH(&r->arena, proc->tasks, proc->ntasks)))
			return -1;
		t->task = p->tasks[i];
	}
	note_ids(&ids, proc);
	proc->within_pages = skips_to_page(p, proc);
	return 0;
}

/* Where ports start at the wrapper's first channel, they are otherwise put in its order. */
static bool keeps_slots(const struct recipe *r)
{
	const struct recipe_procedure *proc = &r->procedures[0];

	if (r->gen->first_port_slot != WRAPPER_FIRST_PORT)
		return false;
	return r->container == CONTAINER_ANE ? !wrapper_goes_by_position(proc->ports, proc->nports)
					     : r->gen->framing == FRAMING_SIZED;
}

struct recipe *recipe_outline(const struct program *p, struct diag *d)
{
	const struct procedure *streams = p->nsegments ? p->segments : p->procedures;
	size_t nstreams = p->nsegments ? p->nsegments : p->nprocedures;
	struct recipe *r = recipe_new(p->name, d);
	int status = 0;

	if (!r)
		return NULL;
	r->gen = p->gen;
	r->rivals = p->rivals;
	r->container = p->container;
	r->container_stated = r->from_program = true;
	if (p->container == CONTAINER_ANE)
		r->tile_bytes = p->tile_bytes;
	for (size_t i = 0; status == 0 && i < nstreams; i++)
		status = add_procedure(r, p, &streams[i]);
	if (status < 0 || (!r->nprocedures && !recipe_add_procedure(r, NULL))) {
		recipe_free(r);
		return NULL;
	}
	r->keep_slots = keeps_slots(r);
	return r;
}

static size_t *list_payloads(struct recipe *r, const struct program *p)
{
	size_t *offs = arena_alloc(&r->arena, p->ntasks + r->nweights, sizeof(*offs)), n = 0;

	for (size_t i = 0; offs && i < r->nprocedures; i++)
		for (size_t k = 0; k < r->procedures[i].ntasks; k++)
			offs[n++] = r->procedures[i].tasks[k].task.file_off;
	for (size_t i = 0; offs && i < r->nweights; i++)
		offs[n++] = r->weights[i].bytes.len
				    ? (size_t)(r->weights[i].bytes.data - p->bytes.data)
				    : 0;
	return offs;
}

static void note_frame(struct recipe *r, const struct program *p)
{
	struct span stream = span_from(p->bytes, p->nprocedures ? p->procedures[0].file_off : 0);

	if (p->gen->framing == FRAMING_SIZED && stream_has_preamble(stream) &&
	    span_u32(stream, 0) != (p->container != CONTAINER_ANE))
		r->preamble = (int)span_u32(stream, 0);
	r->trailing = span_from(p->bytes, p->container_end ? p->container_end : p->bytes.len);
}

static int64_t try_style(struct recipe *r, const struct program *p, const size_t *payloads,
			 const struct hwx_style *style)
{
	r->hwx = (struct hwx_recipe){ .style = style, .ntypes = NOT_GIVEN };
	return hwx_find_extras(r, p) < 0 ? -1 : exact_find(r, p->bytes, payloads);
}

/* The banner's version is the first guess, but options may matter too, so the bytes decide. */
static int choose_style(struct recipe *r, const struct program *p, const size_t *payloads)
{
	const struct hwx_style *first = hwx_style_of_compiler(p->compiler, p->gen->framing),
			       *best = first;
	int64_t least = try_style(r, p, payloads, first);

	if (least <= 0)
		return (int)least;
	for (const struct hwx_style *style = hwx_styles; style->version; style++) {
		int64_t ndiffer = style == first ? least : try_style(r, p, payloads, style);

		if (ndiffer < 0)
			return -1;
		if (ndiffer < least) {
			least = ndiffer;
			best = style;
		}
	}
	return try_style(r, p, payloads, best) < 0 ? -1 : 0;
}

/* A first size that the user gave takes the place of the wrapper's. */
static int find_exact(struct recipe *r, const struct program *p, const size_t *payloads)
{
	struct span bytes = p->bytes;
	uint8_t *mended;

	if (p->container == CONTAINER_HWX)
		return choose_style(r, p, payloads);
	if (p->first_size && !p->damaged && p->gen->framing == FRAMING_LINKED) {
		if (!(bytes.data = mended = arena_copy(&r->arena, bytes.data, bytes.len)))
			return -1;
		store_le32(mended + WRAPPER_FIRST_SIZE, p->first_size);
	}
	return exact_find(r, bytes, payloads) < 0 ? -1 : 0;
}

struct recipe *recipe_of_program(const struct program *p, struct diag *d)
{
	struct recipe *r = recipe_outline(p, d);
	const size_t *payloads = r ? list_payloads(r, p) : NULL;

	if (payloads) {
		note_frame(r, p);
		if (find_exact(r, p, payloads) == 0 && recipe_note_empty_slots(r) == 0) {
			r->exact.damaged = p->damaged;
			return r;
		}
	}
	recipe_free(r);
	return NULL;
}
