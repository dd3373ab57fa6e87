/* The JSON form of a listing; docs/reference/json.md describes its keys, which are a promise. */
#include "report/program/listing.h"

#include "container/hwx/hwx.h"
#include "model/flow.h"
#include "model/summary.h"
#include "regdb/identity.h"
#include "regdb/value.h"
#include "report/program/raw.h"

struct field_identity {
	const struct field *field;
	unsigned element;
	const char *name;
};

struct document {
	struct json *json;
	const struct program *p;
	const struct listing_options *options;
	struct flow *flow;
	struct raw_listing *raw; /* NULL unless it is wanted */
	struct field_identity *identities;
	size_t nidentities;
	const struct state *state; /* of the task in hand */
};

static void write_buffer(struct json *j, const struct procedure *proc, const struct buffer *b)
{
	json_object(j, NULL);
	json_string(j, "name", b->name);
	json_string(j, buffer_is_port(b) ? "direction" : "role", role_name(b->role));
	json_given(j, "slot", b->slot);
	if (b->has_tensor) {
		json_uints(j, "shape", b->tensor.shape, NAXES);
		json_uints(j, "strides", b->tensor.strides, NAXES);
		json_string(j, "type", element_name(b->tensor.element));
	} else if (buffer_is_port(b)) {
		json_null(j, "shape");
		json_null(j, "strides");
		json_null(j, "type");
	}
	json_uint_if(j, "size", !b->inferred, b->size);
	json_bool(j, "inferred", b->inferred);
	json_string(j, "procedure", proc->name);
	json_object_end(j);
}

static void write_buffers(struct json *j, const char *key, const struct program *p, bool ports)
{
	json_array(j, key);
	ARRAY_EACH(const struct procedure, proc, p->procedures, p->nprocedures)
		for (size_t i = 0; i < proc->nbuffers; i++)
			if (buffer_is_port(&proc->buffers[i]) == ports)
				write_buffer(j, proc, &proc->buffers[i]);
	json_array_end(j);
}

static void write_placed(struct json *j, const char *name, uint64_t addr, uint64_t size,
			 uint64_t file_off)
{
	json_string(j, "name", name);
	json_uint(j, "address", addr);
	json_uint(j, "size", size);
	json_uint(j, "offset", file_off);
}

static void write_macho(struct json *j, const struct macho *m)
{
	json_uint(j, "subtype", m->cpu_subtype);
	json_array(j, "segments");
	ARRAY_EACH(const struct macho_segment, g, m->segments, m->nsegments) {
		json_object(j, NULL);
		write_placed(j, g->name, g->addr, g->size, g->file_off);
		json_array(j, "sections");
		for (size_t i = 0; i < g->nsections; i++) {
			const struct macho_section *s = &m->sections[g->first_section + i];

			json_object(j, NULL);
			write_placed(j, s->name, s->addr, s->size, s->file_off);
			json_object_end(j);
		}
		json_array_end(j);
		json_object_end(j);
	}
	json_array_end(j);
	json_array(j, "commands");
	ARRAY_EACH(const struct macho_command, c, m->commands, m->ncommands) {
		json_object(j, NULL);
		json_uint(j, "kind", c->kind);
		json_string(j, "name", hwx_command_name(c));
		json_uint(j, "offset", c->file_off);
		json_uint(j, "size", c->bytes.len);
		json_object_end(j);
	}
	json_array_end(j);
}

static void write_container(struct json *j, const struct program *p)
{
	json_string(j, "file", p->name);
	json_uint(j, "size", p->bytes.len);
	json_string(j, "container", container_name(p->container));
	json_string(j, "generation", p->gen ? p->gen->name : NULL);
	json_bool(j, "generation_assumed", p->gen_assumed);
	json_bool(j, "damaged", p->damaged);
	if (p->container == CONTAINER_HWX) {
		json_string(j, "compiler", p->compiler);
		json_string(j, "target", p->target);
		json_string(j, "banner", p->banner);
		write_macho(j, &p->macho);
	}
	json_array(j, "unclaimed");
	for (size_t i = 0; i < p->nunclaimed; i++) {
		json_object(j, NULL);
		json_uint(j, "offset", p->unclaimed[i].file_off);
		json_uint(j, "size", p->unclaimed[i].size);
		json_object_end(j);
	}
	json_array_end(j);
	json_array(j, "procedures");
	for (size_t i = 0; i < p->nprocedures; i++) {
		json_object(j, NULL);
		json_string(j, "name", p->procedures[i].name);
		json_uint(j, "offset", p->procedures[i].file_off);
		json_uint(j, "first_task", p->procedures[i].first_task);
		json_uint(j, "task_count", p->procedures[i].ntasks);
		json_object_end(j);
	}
	json_array_end(j);
	write_buffers(j, "ports", p, true);
	write_buffers(j, "buffers", p, false);
}

static void write_words(struct json *j, const struct task *t, enum framing framing)
{
	struct write_cursor cursor = task_writes(t, framing);
	struct write w;

	json_array(j, "header");
	for (size_t i = 0; i < t->header_words; i++)
		json_uint(j, NULL, task_word(t, i));
	json_array_end(j);
	json_array(j, "packets");
	for (uint32_t i = t->header_words; i < t->nwords; i = task_next_packet(t, framing, i))
		json_uint(j, NULL, task_word(t, i));
	json_array_end(j);
	json_array(j, "writes");
	while (write_next(&cursor, &w))
		json_uints(j, NULL, (const uint64_t[]){ w.addr, w.value }, 2);
	json_array_end(j);
}

static uint32_t selected_bits(const struct document *doc, unsigned cell)
{
	if (doc->state->cells[cell].status == CELL_UNKNOWN)
		return 0;
	return doc->options->selection ? doc->options->selection->masks[cell] : UINT32_MAX;
}

/* Either every field, or the runs of bits between them that are not zero. */
static void write_pieces(struct document *doc, bool named)
{
	const struct regmap *map = doc->p->gen->map;
	char name[FULL_NAME_SIZE];

	for (unsigned cell = 0; cell < map->ncells; cell++) {
		uint32_t value = doc->state->cells[cell].value;
		const struct reg *r = map->cell_regs[cell];
		uint32_t wanted = selected_bits(doc, cell) & (named ? r->named : value & ~r->named);

		for (size_t i = 0; wanted && i < r->npieces; i++) {
			const struct piece *piece = &r->pieces[i];
			struct ref ref;

			if (!(piece->mask & wanted))
				continue;
			ref = ref_of_piece(r, piece, cell - r->cell);
			value_json(doc->json, ref_name(&ref, name), piece->field,
				   (value & piece->mask) >> piece->lsb);
		}
	}
}

static const char *stray_name(const struct document *doc, const struct stray *stray,
			      char name[static FULL_NAME_SIZE])
{
	struct ref ref = ref_of_address(doc->p->gen->map, stray->addr);

	return ref_name(&ref, name);
}

static const char *cell_name(const struct document *doc, unsigned cell,
			     char name[static FULL_NAME_SIZE])
{
	struct ref ref = ref_of_cell(doc->p->gen->map, cell);

	return ref_name(&ref, name);
}

static void write_registers(struct document *doc)
{
	const struct selection *selection = doc->options->selection;
	const struct state *s = doc->state;
	unsigned ncells = s->gen->map->ncells;
	struct json *j = doc->json;
	char name[FULL_NAME_SIZE];

	json_object(j, "fields");
	write_pieces(doc, true);
	json_object_end(j);

	json_object(j, "identities");
	ARRAY_EACH(const struct field_identity, id, doc->identities, doc->nidentities)
		if (selected_bits(doc, id->field->cell + id->element) & id->field->mask)
			value_json(j, id->name, id->field, state_field(s, id->field, id->element));
	json_object_end(j);

	json_object(j, "unnamed");
	write_pieces(doc, false);
	ARRAY_EACH(const struct stray, stray, s->strays, s->nstrays)
		if (!selection || selection_stray_mask(selection, stray->addr))
			json_uint(j, stray_name(doc, stray, name), stray->cell.value);
	json_object_end(j);

	json_array(j, "reset");
	for (unsigned cell = 0; cell < ncells; cell++)
		if (s->cells[cell].status == CELL_RESET && selected_bits(doc, cell))
			json_string(j, NULL, cell_name(doc, cell, name));
	json_array_end(j);

	json_object(j, "slots");
	for (unsigned cell = 0; cell < ncells; cell++)
		if (s->cells[cell].slot != NO_SLOT)
			json_int(j, cell_name(doc, cell, name), s->cells[cell].slot);
	ARRAY_EACH(const struct stray, stray, s->strays, s->nstrays)
		if (stray->cell.slot != NO_SLOT)
			json_int(j, stray_name(doc, stray, name), stray->cell.slot);
	json_object_end(j);
}

static void write_task(struct document *doc, const struct procedure *proc, size_t index)
{
	const struct operation *op = flow_explain(doc->flow, index);
	const struct task *t = &doc->p->tasks[index];
	struct json *j = doc->json;
	char summary[SUMMARY_SIZE];

	doc->state = op->state;
	json_object(j, NULL);
	json_uint(j, "index", index);
	json_uint(j, "offset", t->file_off);
	json_uint(j, "stream_offset", t->file_off - proc->file_off);
	json_uint(j, "size", 4 * (uint64_t)t->nwords);
	json_string(j, "procedure", proc->name);
	json_bool(j, "damaged", t->damaged);
	json_string(j, "summary", summary_text(op, summary));
	write_words(j, t, doc->p->gen->framing);
	write_registers(doc);
	if (doc->raw)
		raw_write_json(doc->raw, j, doc->state, t, doc->options->selection);
	json_object_end(j);
}

static void write_guesses(struct json *j, const struct regmap *map)
{
	char name[FULL_NAME_SIZE];

	json_array(j, "guesses");
	for (unsigned cell = 0; map && cell < map->ncells; cell++) {
		const struct reg *r = map->cell_regs[cell];

		for (size_t i = 0; i < r->nfields; i++) {
			struct ref ref = ref_of_field(r->fields[i], cell - r->cell);

			if (r->fields[i]->guess)
				json_string(j, NULL, ref_name(&ref, name));
		}
	}
	json_array_end(j);
}

static int list_identities(struct document *doc, struct arena *a)
{
	const struct generation *gen = doc->p->gen;
	char name[FULL_NAME_SIZE];

	for (unsigned cell = 0; cell < gen->map->ncells; cell++) {
		const struct reg *r = gen->map->cell_regs[cell];

		ARRAY_EACH(struct field *const, f, r->fields, r->nfields) {
			struct ref ref = ref_of_field(*f, cell - r->cell);
			struct field_identity id = {
				*f, ref.element,
				arena_string(a, span_of_string(ref_identity(gen->db, &ref, name)))
			};

			if (!id.name || ARENA_APPEND(a, doc->identities, doc->nidentities, id) < 0)
				return -1;
		}
	}
	return 0;
}

static int prepare(struct document *doc, struct arena *a)
{
	if (list_identities(doc, a) < 0)
		return -1;
	if (doc->options->raw && !(doc->raw = raw_new(NULL, doc->p->gen, a)))
		return -1;
	doc->flow = flow_new(doc->p, a);
	return doc->flow ? 0 : -1;
}

int listing_write_json(struct json *j, const struct program *p,
		       const struct listing_options *options, struct diag *d)
{
	struct document doc = { .json = j, .p = p, .options = options };
	struct arena arena = { .diag = d };

	if (p->ntasks && prepare(&doc, &arena) < 0) {
		arena_release(&arena);
		return -1;
	}
	write_container(j, p);
	json_array(j, "tasks");
	ARRAY_EACH(const struct procedure, proc, p->procedures, p->nprocedures)
		for (size_t i = proc->first_task;
		     i < proc->first_task + proc->ntasks && !j->out->error; i++)
			if (listing_wants(options, p, i))
				write_task(&doc, proc, i);
	json_array_end(j);
	write_guesses(j, p->gen ? p->gen->map : NULL);
	arena_release(&arena);
	return 0;
}
