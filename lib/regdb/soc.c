/* The list of SoCs with their engines, and which files describe the registers of each. */
#include "regdb/soc.h"

#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "regdb/chip.h"
#include "regdb/merge.h"

#define MAX_PHYSICAL (UINT64_C(1) << 48)

static const char *const drivers[] = {
	[DRIVER_UNKNOWN] = "unknown",
	[DRIVER_HOST] = "host",
	[DRIVER_FIRMWARE] = "firmware",
};

static const char *const darts[] = {
	[DART_UNKNOWN] = "unknown",
	[DART_T8020] = "t8020",
	[DART_T6000] = "t6000",
	[DART_T8110] = "t8110",
};

const char *driver_name(enum driver driver)
{
	return driver ? drivers[driver] : NULL;
}

const char *dart_format_name(enum dart_format format)
{
	return format ? darts[format] : NULL;
}

struct soc *regdb_find_soc_id(const struct regdb *db, uint32_t id)
{
	/* Backwards, so that an overlay's new SoC can claim an id. */
	for (size_t i = db->nsocs; i-- > 0;)
		for (size_t k = 0; k < db->socs[i]->nids; k++)
			if (db->socs[i]->ids[k] == id)
				return db->socs[i];
	return NULL;
}

static struct soc *find_by_name(const struct regdb *db, struct span name)
{
	for (size_t i = 0; i < db->nsocs; i++)
		if (name_is(db->socs[i]->name, name))
			return db->socs[i];
	return NULL;
}

/* A member is called t and its id in hex. */
struct soc *regdb_find_soc(const struct regdb *db, struct span name)
{
	struct soc *soc = find_by_name(db, name);
	uint32_t id = 0;

	if (soc || name.len > 8 || ascii_lower(span_u8(name, 0)) != 't')
		return soc;
	for (size_t i = 1; i < name.len; i++) {
		if (hex_digit(name.data[i]) < 0)
			return NULL;
		id = id << 4 | (uint32_t)hex_digit(name.data[i]);
	}
	return regdb_find_soc_id(db, id);
}

const struct unit *soc_find_unit(const struct soc *soc, const char *node)
{
	for (size_t i = 0; i < soc->nunits; i++)
		if (strcasecmp(soc->units[i].node, node) == 0)
			return &soc->units[i];
	return NULL;
}

static void merge_unit(struct regdb *db, struct soc *soc, const struct node *n)
{
	static const char *const keys[] = {
		"base", "power_manager", "irq", "dart_irq", "driven_by", "doc", NULL,
	};
	const struct unit *old = soc_find_unit(soc, n->key->text);
	struct unit *u = old ? &soc->units[old - soc->units] : NULL;
	unsigned driver;

	if (!schema_spend(db, n, soc->nunits) || !schema_map(db, n, keys))
		return;
	if (!u && (!node_get(n, "base") || !node_get(n, "power_manager"))) {
		(void)schema_error(db, n->key, "the new %s needs 'base' and 'power_manager'",
				   n->key->text);
		return;
	}
	if (!u && !(u = ARENA_PUSH(&db->arena, soc->units, soc->nunits)))
		return;
	if (!old)
		*u = (struct unit){ soc, n->key->text, .irq = NOT_GIVEN, .dart_irq = NOT_GIVEN };
	schema_uint64(db, node_get(n, "base"), MAX_PHYSICAL, &u->base);
	schema_uint64(db, node_get(n, "power_manager"), MAX_PHYSICAL, &u->power_manager);
	schema_number(db, node_get(n, "irq"), &u->irq);
	schema_number(db, node_get(n, "dart_irq"), &u->dart_irq);
	if (schema_choice(db, node_get(n, "driven_by"), drivers, ARRAY_LEN(drivers), &driver))
		u->driver = (enum driver)driver;
	schema_text(db, node_get(n, "doc"), &u->doc);
}

static struct soc *add_soc(struct regdb *db, const struct node *n)
{
	struct soc *soc = find_by_name(db, span_of_string(n->text)), **entry;
	const char *name;

	if (soc || !schema_name(db, n, &name))
		return soc;
	if (db->nsocs == MAX_FAMILY) {
		(void)schema_error(db, n, "the database has more than %d SoCs", MAX_FAMILY);
		return NULL;
	}
	soc = ARENA_NEW(&db->arena, struct soc);
	entry = soc ? ARENA_PUSH(&db->arena, db->socs, db->nsocs) : NULL;
	if (!entry)
		return NULL;
	soc->name = name;
	return *entry = soc;
}

static void merge_soc(struct regdb *db, const struct node *n)
{
	static const char *const keys[] = {
		"ids",		 "chip",       "aperture", "dart", "units", "compatible",
		"engine_offset", "confidence", "sources",  "doc",  NULL,
	};
	const struct node *chip = node_get(n, "chip");
	struct soc *soc;
	unsigned dart;

	if (!schema_map(db, n, keys) || !(soc = add_soc(db, n->key)))
		return;
	SCHEMA_EACH(id, node_get(n, "ids")) {
		uint32_t *entry = ARENA_PUSH(&db->arena, soc->ids, soc->nids);

		if (entry)
			schema_uint(db, id, UINT32_MAX, entry);
	}
	if (chip && !(soc->chip = regdb_find_chip(db, span_of_string(chip->text))))
		(void)schema_error(db, chip, "unknown chip '%s'", chip->text);
	schema_uint(db, node_get(n, "aperture"), MAX_ADDRESS + 4, &soc->aperture);
	if (schema_choice(db, node_get(n, "dart"), darts, ARRAY_LEN(darts), &dart))
		soc->dart = (enum dart_format)dart;
	schema_list(db, node_get(n, "compatible"), &soc->compatible);
	schema_uint(db, node_get(n, "engine_offset"), MAX_ADDRESS, &soc->engine_offset);
	if (schema_map(db, node_get(n, "units"), NULL))
		NODE_EACH(unit, node_get(n, "units"))
			merge_unit(db, soc, unit);
	evidence_merge(db, n, &soc->evidence);
	schema_text(db, node_get(n, "doc"), &soc->doc);
	if (!soc->nunits || !soc->aperture)
		(void)schema_error(db, n->key, "the new %s needs 'aperture' and 'units'",
				   soc->name);
}

static struct soc *require_soc(struct regdb *db, struct span name, struct loc at)
{
	struct soc *soc = regdb_find_soc(db, name);
	struct out known = { 0 };

	if (soc)
		return soc;
	for (size_t i = 0; i < db->nsocs; i++)
		out_printf(&known, " %s", db->socs[i]->name);
	diag_error(db->arena.diag, at, "unknown SoC '%.*s'; the database has%s", SPAN_ARG(name),
		   out_string(&known));
	out_release(&known);
	return NULL;
}

int regdb_read_socs(struct regdb *db)
{
	unsigned nerrors = db->arena.diag->nerrors;

	if (db->mmio.read)
		return db->mmio.broken ? -1 : 0;
	layers_read(db, "mmio", &db->mmio);
	for (size_t i = 0; i < db->mmio.n; i++) {
		const struct node *socs = node_get(db->mmio.at[i]->root, "socs");

		if (schema_map(db, socs, NULL))
			NODE_EACH(entry, socs)
				merge_soc(db, entry);
		trace_names_check(db, db->mmio.at[i]->root);
	}
	for (size_t i = 0; i < db->mmio.n; i++)
		SCHEMA_EACH(name, node_get(db->mmio.at[i]->root, "soc"))
			require_soc(db, span_of_string(name->text), node_loc(name));
	db->mmio.broken = db->arena.diag->nerrors != nerrors;
	return db->mmio.broken ? -1 : 0;
}

static bool layer_is_for(struct regdb *db, const struct regdb_document *layer,
			 const struct soc *soc)
{
	SCHEMA_EACH(name, node_get(layer->root, "soc"))
		if (schema_spend(db, name, db->nsocs) &&
		    regdb_find_soc(db, span_of_string(name->text)) == soc)
			return true;
	return false;
}

int soc_load(struct regdb *db, struct soc *soc)
{
	struct merge mg = { .db = db, .soc = soc };
	unsigned nerrors = db->arena.diag->nerrors;

	if (soc->map || soc->broken)
		return soc->broken ? -1 : 0;
	for (size_t i = 0; i < db->mmio.n; i++)
		if (layer_is_for(db, db->mmio.at[i], soc))
			merge_layer(&mg, db->mmio.at[i]);
	mmio_finish(&mg);
	soc->broken = db->arena.diag->nerrors != nerrors;
	return soc->broken ? -1 : 0;
}

int regdb_load_socs(struct regdb *db)
{
	int status = 0;

	if (regdb_read_socs(db) < 0)
		return -1;
	for (size_t i = 0; i < db->nsocs; i++)
		status |= soc_load(db, db->socs[i]);
	return status;
}

const struct soc *regdb_soc(struct regdb *db, struct span name, struct loc at)
{
	struct soc *soc = regdb_read_socs(db) < 0 ? NULL : require_soc(db, name, at);

	return soc && soc_load(db, soc) == 0 ? soc : NULL;
}

void socs_check_overlay(struct regdb *db, const struct node *root)
{
	if ((!node_get(root, "socs") && !node_get(root, "soc") && !node_get(root, "trace_names")) ||
	    regdb_read_socs(db) < 0)
		return;
	SCHEMA_EACH(name, node_get(root, "soc"))
		regdb_soc(db, span_of_string(name->text), node_loc(name));
}
