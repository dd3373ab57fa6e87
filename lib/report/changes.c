/* What changed from one generation's registers to another's. */
#include "report/database.h"

#include "base/number.h"
#include "regdb/counterpart.h"
#include "regdb/value.h"

enum change {
	ADDED,
	REMOVED,
	CHANGED,
};

struct comparison {
	struct out *out;
	struct json *json; /* or NULL */
	const struct regmap *old, *new;
	struct out before, after; /* the two sides of the change in hand */
	size_t nchanges;
};

/* Reports it, unless `before` and `after` are the same. */
static void report(struct comparison *c, const char *name, const char *aspect)
{
	static const char *const names[] = { "added", "removed", "changed" };
	static const enum style styles[] = { STYLE_NEW, STYLE_OLD, STYLE_GUESS };
	enum change change = !c->before.len ? ADDED : !c->after.len ? REMOVED : CHANGED;
	const char *before = out_string(&c->before), *after = out_string(&c->after);

	c->before.len = c->after.len = 0;
	if (strcmp(before, after) == 0)
		return;
	c->nchanges++;
	if (c->json) {
		json_object(c->json, NULL);
		json_string(c->json, "change", names[change]);
		json_string(c->json, "name", name);
		json_string(c->json, "aspect", aspect);
		json_string(c->json, "old", *before ? before : NULL);
		json_string(c->json, "new", *after ? after : NULL);
		json_object_end(c->json);
		return;
	}
	out_style(c->out, styles[change]);
	out_printf(c->out, "%c %-44s", "+-~"[change], name);
	out_style(c->out, STYLE_PLAIN);
	out_printf(c->out, " %s %s%s%s\n", aspect, before, change == CHANGED ? " -> " : "", after);
}

static void put_bits(struct out *o, const struct field *f)
{
	char bits[NUMBER_MAX];

	if (f)
		out_bytes(o, bits, (size_t)(put_bit_range(bits, f->lsb, f->width) - bits));
}

/* The names that `f` has and `other` lacks. */
static void put_own_names(struct out *o, const struct field *f, const struct field *other)
{
	ARRAY_EACH(const struct enum_name, e, f->names.at, f->names.n) {
		const char *theirs = enum_name(other, e->value);

		if (!e->alias && (!theirs || strcmp(theirs, e->name) != 0))
			out_printf(o, "%s%" PRIu32 "=%s", o->len ? "," : "", e->value, e->name);
	}
}

/* Either may be NULL. */
static void compare_fields(struct comparison *c, const struct field *old, const struct field *new)
{
	struct ref ref = ref_of_field(new ? new : old, 0);
	char name[FULL_NAME_SIZE];

	ref_plain_name(&ref, name);
	if (old && new != NULL && reg_counterpart(old->reg, c->new) != new->reg) {
		out_str(&c->before, old->reg->full_name);
		out_str(&c->after, new->reg->full_name);
		report(c, name, "register");
	}
	put_bits(&c->before, old);
	put_bits(&c->after, new);
	report(c, name, "bits");
	if (!old || !new)
		return;
	out_str(&c->before, field_type_name(old->type));
	out_str(&c->after, field_type_name(new->type));
	report(c, name, "type");
	out_uint(&c->before, old->shift);
	out_uint(&c->after, new->shift);
	report(c, name, "shift");
	put_own_names(&c->before, old, new);
	put_own_names(&c->after, new, old);
	report(c, name, "values");
}

static void put_reset(struct out *o, const struct reset *reset)
{
	if (reset->known)
		out_hex(o, reset->value);
	else
		out_str(o, "unknown");
}

/* A register that has only moved with its block is not listed. */
static void compare_registers(struct comparison *c, const struct reg *old, const struct reg *new)
{
	const char *name = new ? new->full_name : old->full_name;

	if (old && (!new || old->addr - old->block->base != new->addr - new->block->base))
		out_hex(&c->before, old->addr);
	if (new && (!old || c->before.len))
		out_hex(&c->after, new->addr);
	report(c, name, "address");
	if (!old || !new)
		return;
	out_str(&c->before, old->item.name);
	out_str(&c->after, new->item.name);
	report(c, name, "name");
	out_uint(&c->before, old->count);
	out_uint(&c->after, new->count);
	report(c, name, "elements");
	out_uint(&c->before, old->stride);
	out_uint(&c->after, new->stride);
	report(c, name, "stride");
	if (old->reset.evidence.confidence && new->reset.evidence.confidence) {
		put_reset(&c->before, &old->reset);
		put_reset(&c->after, &new->reset);
		report(c, name, "reset");
	}
}

static void compare_block(struct comparison *c, const char *name, const struct block *old,
			  const struct block *new)
{
	if (old)
		out_hex(&c->before, old->base);
	if (new)
		out_hex(&c->after, new->base);
	report(c, name, "base");

	ARRAY_EACH(struct reg *const, r, c->old->regs, c->old->nregs) {
		if (!old || (*r)->block != old)
			continue;
		if (!reg_counterpart(*r, c->new))
			compare_registers(c, *r, NULL);
		for (size_t i = 0; i < (*r)->nfields; i++)
			if (!field_counterpart((*r)->fields[i], c->old, c->new))
				compare_fields(c, (*r)->fields[i], NULL);
	}
	ARRAY_EACH(struct reg *const, r, c->new->regs, c->new->nregs) {
		if (!new || (*r)->block != new)
			continue;
		compare_registers(c, reg_counterpart(*r, c->old), *r);
		for (size_t i = 0; i < (*r)->nfields; i++)
			compare_fields(c, field_counterpart((*r)->fields[i], c->new, c->old),
				       (*r)->fields[i]);
	}
}

size_t changes_write(struct out *o, const struct generation *old, const struct generation *new,
		     bool json)
{
	struct comparison c = { .out = o, .old = old->map, .new = new->map };
	struct json j;

	if (json) {
		j = json_begin(o);
		c.json = &j;
		json_string(&j, "old", old->name);
		json_string(&j, "new", new->name);
		json_array(&j, "changes");
	}
	for (size_t i = 0; i < c.old->nblocks; i++)
		if (!block_counterpart(c.old->blocks[i], c.new))
			compare_block(&c, c.old->blocks[i]->item.name, c.old->blocks[i], NULL);
	for (size_t i = 0; i < c.new->nblocks; i++)
		compare_block(&c, c.new->blocks[i]->item.name,
			      block_counterpart(c.new->blocks[i], c.old), c.new->blocks[i]);
	if (json) {
		json_array_end(&j);
		json_end(&j);
	} else {
		out_str(o, c.nchanges ? "\n" : "");
		out_count(o, c.nchanges, "change");
		out_printf(o, " from %s to %s\n", old->name, new->name);
	}
	out_release(&c.before);
	out_release(&c.after);
	return c.nchanges;
}
