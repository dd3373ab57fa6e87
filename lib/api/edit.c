/* Programs in, and their edits. */
#include "api/private.h"

#include <stdlib.h>

static struct anekit_program *handle_new(struct anekit *kit, struct program *p)
{
	struct anekit_program *h = p ? calloc(1, sizeof(*h)) : NULL;

	if (h) {
		h->kit = kit;
		h->decoded = p;
		kit->users++;
	} else if (p) {
		diag_no_memory(&kit->diag);
		program_free(p);
	}
	return h;
}

void handle_drop_recipe(struct anekit_program *h)
{
	recipe_free(h->recipe);
	h->recipe = NULL;
}

void anekit_program_free(struct anekit_program *program)
{
	if (!program)
		return;
	handle_drop_recipe(program);
	program_free(program->decoded);
	out_release(&program->settings);
	for (size_t i = 0; i < NRESULT_KINDS; i++)
		arena_release(&program->results[i]);
	anekit_free(program->kit);
	free(program);
}

static struct anekit_program *load(struct anekit *kit, const char *name, const void *bytes,
				   size_t size, const char *generation, size_t first_size,
				   bool refuse_source)
{
	BEGIN_CALL(kit);
	struct read_options options = { .first_size = (uint32_t)first_size,
					.refuse_source = refuse_source };
	struct regdb *db = kit_database(kit);

	if (!db || IS_NULL(name) ||
	    (generation &&
	     !(options.gen = regdb_generation(db, span_of_string(generation), LOC_NONE))))
		return NULL;
	if (first_size % 4 || first_size > 4 * (size_t)MAX_TASK_WORDS) {
		diag_error(&kit->diag, LOC_NONE,
			   "the first task's size is in bytes, a multiple of 4 up to %d, not %zu",
			   4 * MAX_TASK_WORDS, first_size);
		return NULL;
	}
	return handle_new(kit, bytes ? program_load_bytes(db, name, (struct span){ bytes, size },
							  &options, &kit->diag)
				     : program_load(db, name, &options, LOC_NONE, &kit->diag));
}

struct anekit_program *anekit_open(struct anekit *kit, const char *name, const void *bytes,
				   size_t size, const char *generation, size_t first_size)
{
	return load(kit, name, bytes, size, generation, first_size, false);
}

struct anekit_program *anekit_read_file(struct anekit *kit, const char *path,
					const char *generation)
{
	return load(kit, path, NULL, 0, generation, 0, true);
}

struct anekit_program *anekit_read_bytes(struct anekit *kit, const void *bytes, size_t size,
					 const char *generation)
{
	return anekit_read_stream(kit, bytes, size, generation, 0);
}

struct anekit_program *anekit_read_stream(struct anekit *kit, const void *bytes, size_t size,
					  const char *generation, size_t first_size)
{
	return load(kit, "<memory>", bytes ? bytes : "", bytes ? size : 0, generation, first_size,
		    true);
}

struct anekit_program *anekit_assemble(struct anekit *kit, const char *name, const char *text)
{
	return anekit_assemble_with(kit, name, text, NULL, NULL, 0);
}

static const struct named_array *name_arrays(const struct anekit_tensor *tensors, size_t count,
					     struct arena *a)
{
	struct named_array *arrays = arena_alloc(a, count, sizeof(*arrays));

	for (size_t i = 0; arrays && i < count; i++) {
		arrays[i].name = tensors[i].name ? tensors[i].name : "";
		if (tensor_to_npy(&arrays[i].array, &tensors[i], a->diag) < 0)
			return NULL;
	}
	return arrays;
}

struct anekit_program *anekit_assemble_with(struct anekit *kit, const char *name, const char *text,
					    const char *generation,
					    const struct anekit_tensor *tensors, size_t count)
{
	BEGIN_CALL(kit);
	struct regdb *db = kit_database(kit);
	struct arena scratch = { .diag = db ? &kit->diag : NULL };
	const struct generation *gen = NULL;
	const struct named_array *arrays;
	struct recipe *r = NULL;
	struct program *p = NULL;

	if (!db || IS_NULL(name) || IS_NULL(text) || (count && IS_NULL(tensors)) ||
	    (generation && !(gen = regdb_generation(db, span_of_string(generation), LOC_NONE))))
		return NULL;
	if ((arrays = name_arrays(tensors, count, &scratch)))
		r = assemble_with_arrays(db, name, span_of_string(text), gen, arrays, count,
					 &kit->diag);
	if (r && (p = recipe_build(r, db, NULL)))
		p->text_form = "assembler text";
	recipe_free(r);
	arena_release(&scratch);
	return handle_new(kit, p);
}

static struct anekit_program *copy_of(struct anekit *kit, const struct program *p,
				      const char *procedure)
{
	const struct program_changes changes = { .keep_procedure = procedure };
	struct program *whole = program_copy(kit->shared->db, p, &kit->diag), *part;

	if (!whole || !procedure)
		return handle_new(kit, whole);
	part = program_edit(kit->shared->db, whole, &changes, &kit->diag);
	program_free(whole);
	return handle_new(kit, part);
}

struct anekit_program *anekit_copy(struct anekit_program *program, const char *procedure)
{
	BEGIN_PROGRAM_CALL(program);
	const struct program *p = handle_program(program);

	return p ? copy_of(call.kit, p, procedure) : NULL;
}

struct anekit_program *anekit_copy_to(struct anekit *kit, struct anekit_program *program,
				      const char *procedure)
{
	bool is_settled = handle_settle(program);
	BEGIN_CALL(kit);
	struct anekit_program *copy;

	if (!kit_database(kit) || IS_NULL(program))
		return NULL;
	if (!is_settled) {
		diag_error(&kit->diag, LOC_NONE, "the program cannot be rebuilt with its edits");
		return NULL;
	}
	copy = copy_of(kit, program->decoded, procedure);
	/* The record of the program's file belongs to the first database, and ends with it. */
	if (copy && kit->shared != program->kit->shared)
		copy->decoded->origin = NULL;
	return copy;
}

const char *anekit_container_name(const struct anekit_program *program)
{
	return program ? container_name(program->decoded->container) : NULL;
}

const char *anekit_generation(const struct anekit_program *program)
{
	return program ? program->decoded->gen->name : NULL;
}

size_t anekit_task_count(const struct anekit_program *program)
{
	return program ? program->decoded->ntasks : 0;
}

static int apply_setting(struct anekit_program *h, const char *setting)
{
	const struct program_changes changes = { .settings = { &setting, 1 },
						 .settings_name = "anekit_set" };

	return recipe_edit(h->recipe, h->kit->shared->db, &changes);
}

/* An edit that fails spoils the recipe, so the next is made from the settings that did not. */
struct recipe *handle_recipe(struct anekit_program *h)
{
	struct span settings, setting;

	if (!h || h->recipe)
		return h ? h->recipe : NULL;
	settings = out_span(&h->settings);
	h->recipe = recipe_of_program(h->decoded, &h->kit->diag);
	while (h->recipe && span_cut(&settings, '\0', &setting))
		if (apply_setting(h, (const char *)setting.data) < 0)
			handle_drop_recipe(h);
	return h->recipe;
}

int handle_finish_edit(struct anekit_program *h, int status)
{
	struct program *p =
		status < 0 ? NULL : recipe_build(h->recipe, h->kit->shared->db, h->decoded);

	handle_drop_recipe(h);
	return p ? handle_replace(h, p) : -1;
}

int handle_replace(struct anekit_program *h, struct program *p)
{
	handle_drop_recipe(h);
	program_free(h->decoded);
	out_release(&h->settings);
	h->decoded = p;
	h->flow = NULL;
	return 0;
}

struct program *handle_program(struct anekit_program *h)
{
	if (!h || (h->settings.len && (!handle_recipe(h) || handle_finish_edit(h, 0) < 0)))
		return NULL;
	return h->decoded;
}

bool handle_settle(struct anekit_program *h)
{
	BEGIN_PROGRAM_CALL(h);
	return handle_program(h) != NULL;
}

struct program *handle_flow(struct anekit_program *h)
{
	struct program *p = handle_program(h);

	if (p && !h->flow && (h->state = state_new(p->gen, &p->arena)))
		h->flow = flow_new(p, &p->arena);
	return p && h->flow ? p : NULL;
}

struct program *handle_task(struct anekit_program *h, size_t task)
{
	struct program *p = handle_flow(h);

	if (!p || task < p->ntasks)
		return p;
	if (task == ANEKIT_WHOLE_PROGRAM)
		diag_error(&h->kit->diag, LOC_NONE,
			   "this call takes one task, not the whole program");
	else
		diag_error(&h->kit->diag, loc_file(p->name), "there is no task %zu among its %zu",
			   task, p->ntasks);
	return NULL;
}

static bool is_one_string(const char *text)
{
	if (*text++ != '"')
		return false;
	for (; *text && *text != '"'; text++)
		text += text[0] == '\\' && text[1];
	return strcmp(text, "\"") == 0;
}

static bool is_one_word(const char *text)
{
	if (is_one_string(text))
		return !strpbrk(text, "\r\n");
	return *text && !strpbrk(text, " \t\r\n=#;");
}

int anekit_set(struct anekit_program *program, size_t task, const char *name, const char *value)
{
	BEGIN_PROGRAM_CALL(program);
	struct out setting = { 0 };
	int status = -1;

	if (!program || IS_NULL(name) || IS_NULL(value))
		return -1;
	if (!is_one_word(name) || !is_one_word(value))
		return diag_error(&call.kit->diag, LOC_NONE,
				  "'%s' and '%s' are not one name and one value", name, value);
	if (task != ANEKIT_WHOLE_PROGRAM)
		out_printf(&setting, "%zu:", task);
	out_printf(&setting, "%s=%s%c", name, value, '\0');
	if (setting.error || !out_room(&program->settings, setting.len))
		diag_no_memory(&call.kit->diag);
	else if (handle_recipe(program))
		status = apply_setting(program, setting.buf);
	if (status == 0)
		out_bytes(&program->settings, setting.buf, setting.len);
	else
		handle_drop_recipe(program);
	out_release(&setting);
	return status;
}

int anekit_patch(struct anekit_program *program, const char *name, const char *text)
{
	BEGIN_PROGRAM_CALL(program);
	struct program_changes changes = { .patch_name = name };
	struct recipe *r;

	if (IS_NULL(name) || IS_NULL(text) || !(r = handle_recipe(program)))
		return -1;
	changes.patch = span_of_string(text);
	return handle_finish_edit(program, recipe_edit(r, call.kit->shared->db, &changes));
}
