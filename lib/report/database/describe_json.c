/* The JSON form of what the database says of a register. */
#include "report/database/describe.h"

#include "base/number.h"
#include "regdb/identity.h"
#include "regdb/value.h"

static void write_evidence(struct json *j, const struct evidence *e)
{
	json_string(j, "confidence", confidence_name(e->confidence));
	json_strings(j, "sources", e->sources.at, e->sources.n);
}

static void write_item(struct json *j, const struct item *item)
{
	write_evidence(j, &item->evidence);
	json_strings(j, "aliases", item->aliases.at, item->aliases.n);
	json_string(j, "doc", item->doc);
}

static void write_reset(struct json *j, const struct reset *reset)
{
	if (!reset->evidence.confidence) {
		json_null(j, "reset");
		return;
	}
	json_object(j, "reset");
	json_uint_if(j, "value", reset->known, reset->value);
	write_evidence(j, &reset->evidence);
	json_string(j, "doc", reset->doc);
	json_object_end(j);
}

static void write_field(struct json *j, const struct description *what, const struct field *f)
{
	struct ref ref = ref_of_field(f, 0);
	char identity[FULL_NAME_SIZE];

	ref.count = f->reg->count;
	json_object(j, NULL);
	json_string(j, "name", f->item.name);
	json_string(j, "identity", ref_identity(what->db, &ref, identity));
	json_uint(j, "lsb", f->lsb);
	json_uint(j, "width", f->width);
	json_string(j, "type", field_type_name(f->type));
	json_uint(j, "shift", f->shift);
	json_object(j, "enum");
	ARRAY_EACH(const struct enum_name, e, f->names.at, f->names.n) {
		char key[NUMBER_MAX];

		*put_uint(key, e->value) = '\0';
		if (!e->alias)
			json_string(j, key, e->name);
	}
	json_object_end(j);
	write_item(j, &f->item);
	json_bool(j, "guess", f->guess);
	if (!what->unit)
		describe_claims_json(j, what, f);
	if (what->has_value)
		value_json(j, "value", f, field_get(f, (uint32_t)what->word));
	json_object_end(j);
}

static void write_generations(struct json *j, const struct description *what)
{
	char name[FULL_NAME_SIZE];

	json_array(j, "elsewhere");
	for (size_t i = 0; i < what->db->ngenerations; i++) {
		const struct generation *gen = what->db->generations[i];
		struct ref ref = describe_elsewhere(what, gen);

		if (!ref.reg || gen == what->gen)
			continue;
		json_object(j, NULL);
		json_string(j, "generation", gen->name);
		json_string(j, "name", ref_plain_name(&ref, name));
		json_uint(j, "address", ref.addr);
		json_uint(j, "lsb", ref.lsb);
		json_uint(j, "width", ref.width);
		json_object_end(j);
	}
	json_array_end(j);
	json_array(j, "other_names");
	ARRAY_EACH(const struct other_name, n, what->others.at, what->others.n) {
		if (!describe_covers(what, n))
			continue;
		json_object(j, NULL);
		json_string(j, "source", n->source);
		json_string(j, "name", n->name);
		json_string(j, "of", ref_plain_name(&n->ref, name));
		json_object_end(j);
	}
	json_array_end(j);
}

static void write_site(struct json *j, const struct description *what)
{
	struct site site =
		unit_site(what->unit, unit_address(what->unit, what->reg, what->element));
	char name[FULL_NAME_SIZE];

	json_string(j, "soc", what->unit->soc->name);
	json_string(j, "element", site_name(&site, name));
	json_uint(j, "physical", site.addr);
	json_uint(j, "bytes", site.bytes);
	json_string(j, "access", access_name(what->reg->mmio->access));
	json_array(j, "hazards");
	for (enum hazard h = 1; h < HAZARD_END; h <<= 1)
		if (site.hazards & h)
			json_string(j, NULL, hazard_name(h));
	json_array_end(j);
}

void describe_write_json(struct json *j, const struct description *what)
{
	const struct reg *r = what->reg;

	json_object(j, NULL);
	json_string(j, "generation", what->gen ? what->gen->name : NULL);
	json_string(j, "register", r->full_name);
	json_bool(j, "header", r->block->header);
	json_uint(j, "address", r->addr);
	json_uint(j, "count", r->count);
	json_uint(j, "stride", r->stride);
	write_item(j, &r->item);
	write_reset(j, &r->reset);
	if (what->has_value) {
		json_uint(j, "value", what->word);
		json_uint(j, "unnamed", what->word & ~(uint64_t)r->named);
	}
	json_array(j, "fields");
	for (size_t i = 0; i < r->nfields; i++)
		if (r->fields[i]->mask & what->mask)
			write_field(j, what, r->fields[i]);
	json_array_end(j);
	(what->unit ? write_site : write_generations)(j, what);
	json_object_end(j);
}
