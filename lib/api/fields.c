/* The fields and writes of a task, and what the database says of them. */
#include "api/private.h"

#include <math.h>

#include "base/number.h"
#include "regdb/selection.h"
#include "regdb/value.h"
#include "report/database/database.h"

static double number_of(const struct ref *ref, uint32_t bits)
{
	return field_is_float(ref->field) ? float_from_bits(bits, ref->width)
					  : (double)field_value(ref->field, bits);
}

static int read_bits(struct anekit_program *h, size_t task, const char *name, struct ref *ref,
		     uint32_t *bits)
{
	const struct program *p = handle_task(h, task);
	const struct cell *cell;
	size_t index;

	if (!p || name_resolve(p->gen->map, span_of_string(name), NAME_ANY, ref, LOC_NONE,
			       &h->kit->diag) < 0)
		return -1;
	if (ref->count > 1)
		return diag_error(&h->kit->diag, LOC_NONE,
				  "%s has %u elements; name one, with [0] or the like", name,
				  ref->count);
	state_load(h->state, &p->tasks[task]);
	index = ref->reg ? ref_cell(ref) : state_index(h->state, ref->addr);
	cell = index == NO_INDEX ? NULL : state_at(h->state, index);
	if (!cell || cell->status == CELL_UNKNOWN)
		return diag_error(&h->kit->diag, LOC_NONE,
				  "task %zu does not write %s, and its value is unknown", task,
				  name);
	*bits = ref_get(ref, cell->value);
	return 0;
}

int anekit_get(struct anekit_program *program, size_t task, const char *name, double *value)
{
	BEGIN_PROGRAM_CALL(program);
	struct ref ref;
	uint32_t bits;

	if (IS_NULL(name) || IS_NULL(value) || read_bits(program, task, name, &ref, &bits) < 0)
		return -1;
	*value = number_of(&ref, bits);
	return 0;
}

const char *anekit_get_text(struct anekit_program *program, size_t task, const char *name)
{
	BEGIN_PROGRAM_CALL(program);
	struct out text = { 0 };
	char value[VALUE_SIZE];
	struct ref ref;
	uint32_t bits;

	if (IS_NULL(name) || read_bits(program, task, name, &ref, &bits) < 0)
		return NULL;
	out_str(&text, value_text(ref.field, bits, value));
	return result_keep_text(call.kit, &text, 0, &program->results[RESULT_VALUE]);
}

static void add_choices(struct api_result *r, struct anekit_field *to, const struct field *f)
{
	const char **names = NULL;

	for (size_t i = 0; f && i < f->names.n; i++)
		if (!f->names.at[i].alias)
			(void)ARENA_APPEND(&r->arena, names, to->choice_count, f->names.at[i].name);
	to->choices = names;
}

/* The database outlasts the result, so its strings are not copied. */
static void add_field(struct api_result *r, struct ref ref, struct cell cell)
{
	const struct item *item = ref.field ? &ref.field->item : ref.reg ? &ref.reg->item : NULL;
	bool known = cell.status != CELL_UNKNOWN;
	char name[FULL_NAME_SIZE], text[VALUE_SIZE];
	uint32_t bits = ref_get(&ref, cell.value);
	struct anekit_field field = {
		.name = result_string(r, ref_name(&ref, name)),
		.address = ref.addr,
		.lsb = ref.lsb,
		.width = ref.width,
		.value = known ? number_of(&ref, bits) : (double)NAN,
		.text = known ? result_string(r, value_text(ref.field, bits, text)) : NULL,
		.is_written = cell.status >= CELL_WRITTEN,
		.type = ref.field ? field_type_name(ref.field->type) : NULL,
		.doc = item ? item->doc : NULL,
		.confidence = item && item->evidence.confidence
				      ? confidence_name(item->evidence.confidence)
				      : NULL,
	};

	add_choices(r, &field, ref.field);
	result_add(r, &field);
}

static void add_word(struct api_result *r, struct ref word, struct cell cell,
		     const struct selection *selection)
{
	uint32_t mask = selection ? selection_word_mask(selection, &word) : UINT32_MAX;

	if (!word.reg) {
		if (mask)
			add_field(r, word, cell);
		return;
	}
	ARRAY_EACH(const struct piece, piece, word.reg->pieces, word.reg->npieces)
		if (piece->mask & mask &&
		    (piece->field || !word.reg->nfields || piece->mask & cell.value))
			add_field(r, ref_of_piece(word.reg, piece, word.element), cell);
}

static int select_bits(const struct selection **selection, const struct regmap *map,
		       const char *glob, struct arena *a)
{
	*selection = glob ? selection_new(map, (struct names){ &glob, 1 }, a) : NULL;
	if (!*selection)
		return glob ? -1 : 0;
	return (*selection)->unmatched ? selection_report_unmatched(*selection, a->diag) : 0;
}

int anekit_fields(struct anekit_program *program, size_t task, const char *glob,
		  const struct anekit_field **first)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, sizeof(**first), first);
	const struct program *p = handle_task(program, task);
	const struct selection *selection;
	struct state *s;

	if (!p || select_bits(&selection, p->gen->map, glob, &r.arena) < 0)
		return result_keep(&r, -1, NULL);
	s = program->state;
	state_load(s, &p->tasks[task]);
	for (unsigned cell = 0; cell < p->gen->map->ncells; cell++)
		if (s->cells[cell].status != CELL_UNKNOWN)
			add_word(&r, ref_of_cell(p->gen->map, cell), s->cells[cell], selection);
	ARRAY_EACH(const struct stray, stray, s->strays, s->nstrays)
		add_word(&r, ref_of_address(p->gen->map, stray->addr), stray->cell, selection);
	return result_keep_list(&r, 0, &program->results[RESULT_FIELDS], first);
}

int anekit_writes(struct anekit_program *program, size_t task, const struct anekit_write **first)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, sizeof(**first), first);
	const struct program *p = handle_task(program, task);
	struct write_cursor cursor;
	struct write w;

	if (!p)
		return -1;
	for (cursor = task_writes(&p->tasks[task], p->gen->framing); write_next(&cursor, &w);) {
		struct ref ref = ref_of_address(p->gen->map, w.addr);
		char name[FULL_NAME_SIZE];

		result_add(&r, &(struct anekit_write){ NULL, w.addr, w.value, w.slot,
						       result_string(&r, ref_name(&ref, name)) });
	}
	return result_keep_list(&r, 0, &program->results[RESULT_WRITES], first);
}

const char *anekit_generation_name(struct anekit *kit, size_t index)
{
	BEGIN_CALL(kit);
	const struct regdb *db = kit_database(kit);

	return db && index < db->ngenerations ? db->generations[index]->name : NULL;
}

int anekit_registers(struct anekit *kit, const char *generation, const char *glob,
		     const struct anekit_field **first)
{
	BEGIN_CALL(kit);
	struct api_result r = result_begin(kit, sizeof(**first), first);
	struct regdb *db = kit_database(kit);
	const struct generation *gen;
	const struct selection *selection;

	if (!db || IS_NULL(generation) ||
	    !(gen = regdb_generation(db, span_of_string(generation), LOC_NONE)) ||
	    select_bits(&selection, gen->map, glob, &r.arena) < 0)
		return result_keep(&r, -1, NULL);
	for (unsigned cell = 0; cell < gen->map->ncells; cell++) {
		const struct reset *reset = &gen->map->cell_regs[cell]->reset;

		add_word(&r, ref_of_cell(gen->map, cell),
			 (struct cell){ reset->value, reset->known ? CELL_RESET : CELL_UNKNOWN,
					NO_SLOT },
			 selection);
	}
	return result_keep_list(&r, 0, &kit->registers, first);
}

const char *anekit_lookup(struct anekit *kit, const char *generation, const char *name,
			  const char *value, enum anekit_form form)
{
	BEGIN_CALL(kit);
	struct lookup query = { .name = name, .value = value, .json = form == ANEKIT_JSON };
	struct regdb *db = kit_database(kit);
	struct out text = { 0 };

	if (db && form != ANEKIT_LISTING && form != ANEKIT_JSON) {
		diag_error(&kit->diag, LOC_NONE, "a look-up has no form %d", (int)form);
		return NULL;
	}
	if (!db || IS_NULL(name) || regdb_load_all(db) < 0 ||
	    (generation &&
	     !(query.gen = regdb_generation(db, span_of_string(generation), LOC_NONE))))
		return NULL;
	return result_keep_text(kit, &text, lookup_write(&text, db, &query, &kit->diag),
				&kit->lookup);
}
