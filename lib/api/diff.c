/* The differences between two programs, as a list and as text. */
#include "api/private.h"

#include "diff/patch.h"
#include "report/diff/diff.h"

struct api_comparison {
	struct arena arena;
	const char *only, *ignore;
	struct program *copy; /* of the second program, if that has another database */
	struct diff *diff;
};

static int compare(struct api_comparison *c, struct anekit_program *before,
		   struct anekit_program *after, bool after_is_ready)
{
	const struct diff_options options = { .only = { &c->only, c->only != NULL },
					      .ignored = { &c->ignore, c->ignore != NULL } };
	const struct program *old = handle_program(before), *new;

	if (!old)
		return -1;
	c->arena.diag = &before->kit->diag;
	if (!after_is_ready)
		return diag_error(c->arena.diag, LOC_NONE, "the second program %s",
				  after ? "cannot be rebuilt with its edits" : "is NULL");
	new = after->decoded;
	if (after->kit->shared != before->kit->shared &&
	    !(new = c->copy = program_copy(before->kit->shared->db, new, c->arena.diag)))
		return -1;
	c->diff = diff_new(old, new, &options, &c->arena);
	return c->diff ? 0 : -1;
}

static void comparison_release(struct api_comparison *c)
{
	arena_release(&c->arena);
	program_free(c->copy);
}

static const char *field_text(struct api_result *r, const struct field_change *c, enum side side)
{
	char text[VALUE_SIZE];

	return c->sides[side].status == CELL_UNKNOWN
		       ? NULL
		       : result_string(r, change_value(c, side, text));
}

static void add_task_changes(struct api_result *r, struct diff *d)
{
	struct anekit_change change = {
		.kind = d->pair.old == NO_TASK ? "inserted" : "removed",
		.name = "task",
		.old_task = d->pair.old,
		.new_task = d->pair.new,
		.effect = effect_name(EFFECT_OPERATION),
	};

	diff_classify(d);
	if (!d->nchanges)
		result_add(r, &change);
	ARRAY_EACH(const struct field_change, c, d->changes, d->nchanges) {
		char name[CHANGE_NAME_SIZE];

		change.kind = c->slot ? "slot" : "field";
		change.name = result_string(r, change_name(c, NEW, 1, name));
		change.old_value = field_text(r, c, OLD);
		change.new_value = field_text(r, c, NEW);
		change.effect = effect_name(c->effect);
		result_add(r, &change);
	}
}

static const char *buffer_text(struct api_result *r, const struct buffer_change *c, enum side side)
{
	const struct datum *v = &c->sides[side];
	struct out numbers = { 0 };
	char text[VALUE_SIZE];

	if (c->weights)
		return result_string(
			r, value_text(&weight_field, c->weights->largest_bits[side], text));
	if (!v->n)
		return result_string(r, v->text);
	for (size_t i = 0; i < v->n; i++)
		out_printf(&numbers, "%s%" PRIu64, i ? "," : v->n > 1 ? "[" : "", v->numbers[i]);
	out_printf(&numbers, "%s%c", v->n > 1 ? "]" : "", '\0');
	return (const char *)arena_take(&r->arena, &numbers).data;
}

static int add_changes(struct api_result *r, struct diff *d)
{
	while (diff_next_task(d))
		add_task_changes(r, d);
	if (diff_finish(d) < 0)
		return -1;
	ARRAY_EACH(const struct buffer_change, c, d->buffer_changes, d->nbuffer_changes) {
		const struct anekit_change change = {
			.kind = c->weights ? "weights" : "buffer",
			.name = result_string(r, c->name),
			.old_task = ANEKIT_WHOLE_PROGRAM,
			.new_task = ANEKIT_WHOLE_PROGRAM,
			.old_value = buffer_text(r, c, OLD),
			.new_value = buffer_text(r, c, NEW),
			.effect = effect_name(buffer_change_effect(c)),
		};

		result_add(r, &change);
	}
	return 0;
}

int anekit_diff(struct anekit_program *before, struct anekit_program *after, const char *only,
		const char *ignore, const struct anekit_change **first)
{
	bool after_is_ready = handle_settle(after);
	BEGIN_PROGRAM_CALL(before);
	struct api_result r = result_begin(call.kit, sizeof(**first), first);
	struct api_comparison c = { .only = only, .ignore = ignore };
	int status = compare(&c, before, after, after_is_ready) < 0 ? -1 : add_changes(&r, c.diff);

	comparison_release(&c);
	return before ? result_keep_list(&r, status, &before->results[RESULT_DIFF], first) : -1;
}

static int write_text(struct out *o, struct diff *d, enum anekit_form form)
{
	if (form == ANEKIT_LISTING)
		return diff_write(o, d);
	if (form == ANEKIT_JSON)
		return diff_write_json(o, d, NULL);
	if (form == ANEKIT_SOURCE)
		return patch_write(o, d, d->arena->diag);
	return diag_error(d->arena->diag, LOC_NONE, "a comparison has no form %d", (int)form);
}

const char *anekit_diff_text(struct anekit_program *before, struct anekit_program *after,
			     const char *only, const char *ignore, enum anekit_form form)
{
	bool after_is_ready = handle_settle(after);
	BEGIN_PROGRAM_CALL(before);
	struct api_comparison c = { .only = only, .ignore = ignore };
	struct out text = { 0 };
	int status = compare(&c, before, after, after_is_ready) < 0
			     ? -1
			     : write_text(&text, c.diff, form);

	comparison_release(&c);
	return before ? result_keep_text(call.kit, &text, status,
					 &before->results[RESULT_DIFF_TEXT])
		      : NULL;
}
