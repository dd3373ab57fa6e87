/* The JSON form of a comparison; docs/reference/diff.md describes its keys, which are a promise. */
#include "report/diff/diff.h"

#include "regdb/identity.h"
#include "regdb/value.h"

static const char *const side_keys[NSIDES] = { "old", "new" };

const char *effect_name(enum effect effect)
{
	static const char *const names[NEFFECTS] = {
		[EFFECT_OPERATION] = "operation",
		[EFFECT_UNKNOWN] = "unknown",
		[EFFECT_INERT] = "inert",
	};

	return names[effect];
}

static void write_index(struct json *j, const char *key, size_t task)
{
	json_uint_if(j, key, task != NO_TASK, task);
}

/* `pair` is NULL for a change outside the tasks. */
static void begin_change(struct json *j, const struct task_pair *pair, const char *kind,
			 const char *name, enum effect effect)
{
	json_object(j, NULL);
	if (pair) {
		json_array(j, "task");
		write_index(j, NULL, pair->old);
		write_index(j, NULL, pair->new);
		json_array_end(j);
	} else {
		json_null(j, "task");
	}
	json_string(j, "kind", kind);
	json_string(j, "name", name);
	json_string(j, "class", effect_name(effect));
}

static void write_field_change(struct json *j, const struct diff *d, const struct field_change *c)
{
	char name[CHANGE_NAME_SIZE], old_name[CHANGE_NAME_SIZE], identity[FULL_NAME_SIZE];
	const struct ref *ref = &c->sides[NEW].ref;

	begin_change(j, &d->pair, c->slot ? "slot" : "field", change_name(c, NEW, 1, name),
		     c->effect);
	if (!c->slot && ref->field)
		json_string(j, "identity", ref_identity(d->sides[NEW].p->gen->db, ref, identity));
	if (c->reason)
		json_string(j, "reason", c->reason);
	if (c->harmless)
		json_string(j, "harmless", c->harmless);
	if (c->sides[OLD].ref.reg != c->sides[NEW].ref.reg &&
	    strcmp(change_name(c, OLD, 1, old_name), name) != 0)
		json_string(j, "old_name", old_name);
	for (enum side s = OLD; s < NSIDES; s++) {
		if (c->sides[s].status == CELL_UNKNOWN)
			json_null(j, side_keys[s]);
		else
			value_json(j, side_keys[s], c->sides[s].ref.field, c->sides[s].bits);
	}
	json_object_end(j);
}

static void write_task(struct json *j, struct diff *d)
{
	diff_classify(d);
	for (enum effect effect = 0; effect < NEFFECTS; effect++)
		for (size_t i = 0; i < d->nchanges; i++)
			if (d->changes[i].effect == effect)
				write_field_change(j, d, &d->changes[i]);
	if (d->nchanges)
		return;
	begin_change(j, &d->pair, d->pair.old == NO_TASK ? "inserted" : "removed", "task",
		     EFFECT_OPERATION);
	write_index(j, "old", d->pair.old);
	write_index(j, "new", d->pair.new);
	json_object_end(j);
}

static void write_datum(struct json *j, const char *key, const struct datum *v)
{
	if (v->n > 1)
		json_uints(j, key, v->numbers, v->n);
	else if (v->n)
		json_uint(j, key, v->numbers[0]);
	else
		json_string(j, key, v->text);
}

static void write_weights(struct json *j, const struct weight_changes *w)
{
	json_uint(j, "offset", w->largest_off);
	json_double(j, "largest", w->largest);
	json_uint(j, "count", w->nvalues);
	json_array(j, "ranges");
	ARRAY_EACH(const struct range, r, w->ranges, w->nranges) {
		json_object(j, NULL);
		json_uint(j, "offset", r->first);
		json_uint(j, "size", r->last + 1 - r->first);
		json_object_end(j);
	}
	json_array_end(j);
}

static void write_buffer_change(struct json *j, const struct buffer_change *c)
{
	begin_change(j, NULL, c->weights ? "weights" : "buffer", c->name, buffer_change_effect(c));
	for (enum side s = OLD; s < NSIDES; s++) {
		if (c->weights)
			value_json(j, side_keys[s], &weight_field, c->weights->largest_bits[s]);
		else
			write_datum(j, side_keys[s], &c->sides[s]);
	}
	if (c->weights)
		write_weights(j, c->weights);
	if (c->procedure)
		json_string(j, "procedure", c->procedure);
	json_object_end(j);
}

static void write_side(struct json *j, const char *key, const struct diff_side *side)
{
	const struct program *p = side->p;

	json_object(j, key);
	json_string(j, "file", p->name);
	json_string(j, "container", container_name(p->container));
	json_string(j, "generation", p->gen ? p->gen->name : NULL);
	json_uint(j, "task_count", p->ntasks);
	json_bool(j, "damaged", p->damaged);
	json_strings(j, "only", side->alone.at, side->alone.n);
	json_object_end(j);
}

static void write_notes(struct json *j, const struct diff *d)
{
	json_array(j, "notes");
	for (size_t i = 0; i < d->nnotes; i++) {
		json_object(j, NULL);
		json_string(j, "topic", d->notes[i].topic);
		json_string(j, "text", d->notes[i].text);
		json_object_end(j);
	}
	json_array_end(j);
}

int diff_write_json(struct out *o, struct diff *d, const char *patch)
{
	struct json j = json_begin(o);
	int status;

	json_array(&j, "changes");
	while (diff_next_task(d))
		write_task(&j, d);
	status = diff_finish(d);
	for (size_t i = 0; i < d->nbuffer_changes; i++)
		write_buffer_change(&j, &d->buffer_changes[i]);
	json_array_end(&j);
	for (enum side s = OLD; s < NSIDES; s++)
		write_side(&j, side_keys[s], &d->sides[s]);
	write_notes(&j, d);
	if (patch)
		json_string(&j, "patch", patch);
	json_messages(&j, d->arena->diag);
	json_end(&j);
	return status;
}
