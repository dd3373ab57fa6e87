/* Reads the database's `harmless` entries, and turns each into claims on the bits that it names. */
#include "regdb/merge.h"

#include <strings.h>

#include "base/text.h"
#include "regdb/value.h"

/* In the order of their bits. */
static const char *const traits[] = {
	"probed",      "cores",	       "bypass",       "conv",	       "sum",
	"weights",     "fp16_weights", "sparse",       "palette",      "runtime_kernel",
	"unicast",     "stream_bias",  "stream_scale", "table",	       "kernel",
	"planar",      "elementwise",  "gain",	       "reduction",    "two_sources",
	"planar_relu", "window",       "padded",       "replicates",   "maximum",
	"minimum",     "source_dma",   "source_l2",    "source_8bit",  "source_fp32",
	"source2_dma", "source2_l2",   "source2_8bit", "source2_fp32", "result_dma",
	"result_l2",   "result_8bit",  "result_fp32",  "fetch",	       "unit_axis",
	"disabled",
};

_Static_assert(TRAIT(ARRAY_LEN(traits)) == TRAIT_NEVER, "each trait has a name");

const char *trait_name(uint64_t trait)
{
	for (size_t i = 0; i < ARRAY_LEN(traits); i++)
		if (trait == TRAIT(i))
			return traits[i];
	return NULL;
}

void claim_add(struct merge *mg, const struct reg *r, const struct claim *claim)
{
	struct claims *claims = &mg->gen->claims[r->cell];
	struct claim *added = ARENA_PUSH(&mg->db->arena, claims->at, claims->n);

	if (added)
		*added = *claim;
}

/* The entry in hand. */
struct entry_reader {
	struct merge *mg;
	const struct regmap *map;
	bool strict; /* a name that this generation lacks is a mistake */
	struct claim claim;
};

static uint64_t read_traits(struct regdb *db, const struct node *list)
{
	uint64_t set = 0;
	unsigned trait;

	SCHEMA_EACH(n, list)
		if (schema_choice(db, n, traits, ARRAY_LEN(traits), &trait))
			set |= TRAIT(trait);
	return set;
}

/* A shared entry may list a value that this generation's field cannot hold. */
static void read_values(struct entry_reader *e, const struct ref *ref, const struct node *list,
			struct claim *claim)
{
	struct arena *a = &e->mg->db->arena;
	uint32_t *values = NULL, bits, *added;

	SCHEMA_EACH(n, list)
		if (schema_spend(e->mg->db, n, ENTRY_STEPS) &&
		    value_parse(ref, span_of_string(n->text), &bits, node_loc(n),
				e->strict ? a->diag : NULL) == 0 &&
		    (added = ARENA_PUSH(a, values, claim->nvalues)))
			*added = bits << ref->lsb;
	claim->values = values;
}

static void claim_bits(struct entry_reader *e, struct ref ref, const struct node *values)
{
	struct claim claim = e->claim;

	claim.mask = ref_mask(&ref);
	claim.element = ref.element;
	claim.count = ref.count;
	claim.field = ref.field;
	if (!claim.gate && ref.field)
		claim.gate = ref.field->enable;
	if (values)
		read_values(e, &ref, values, &claim);
	if ((!values || claim.nvalues) && schema_spend(e->mg->db, current_layer(e->mg)->root, 16))
		claim_add(e->mg, ref.reg, &claim);
}

static struct ref all_elements(struct ref ref)
{
	ref.count = ref.reg->count;
	return ref;
}

/* A name or a glob, which is tried on many items. */
struct name_pattern {
	const char *text;
	struct span fixed; /* all of a name, or how everything starts that a glob matches */
	bool glob;
};

static struct name_pattern pattern_of(const char *text)
{
	bool glob = strchr(text, '*');

	return (struct name_pattern){ text,
				      { (const uint8_t *)text, strcspn(text, glob ? "*?" : "") },
				      glob };
}

static inline bool item_matches(const struct item *item, const struct name_pattern *p)
{
	if (!p->glob)
		return item_is_named(item, p->fixed);
	return strncasecmp(item->name, p->text, p->fixed.len) == 0 &&
	       glob_matches(p->text, item->name);
}

/* Without `reg`, `name` stands for the fields of that name, and failing those for the register. */
static size_t claim_in_register(struct entry_reader *e, const struct reg *r,
				const struct name_pattern *reg, const struct name_pattern *name,
				const struct node *values)
{
	size_t n = 0;

	if (reg && !item_matches(&r->item, reg))
		return 0;
	if (!reg && name->glob && item_matches(&r->item, name)) {
		claim_bits(e, all_elements(ref_of_reg(r, 0)), values);
		return 1;
	}
	ARRAY_EACH(struct field *const, f, r->fields, r->nfields + r->nshadowed) {
		if (item_matches(&(*f)->item, name)) {
			claim_bits(e, all_elements(ref_of_field(*f, 0)), values);
			n++;
		}
	}
	if (n || reg || !item_matches(&r->item, name))
		return n;
	claim_bits(e, all_elements(ref_of_reg(r, 0)), values);
	return 1;
}

static void claim_name(struct entry_reader *e, const struct node *block, const struct node *name,
		       const struct node *values)
{
	const struct block *b = regmap_find_block(e->map, span_of_string(block->text));
	const char *dot = strchr(name->text, '.');
	char text[FULL_NAME_SIZE];
	struct ref ref;
	size_t n = 0;

	if (!schema_spend(e->mg->db, name, ENTRY_STEPS + 4 * e->map->nregs))
		return;
	if (strchr(name->text, '[')) {
		(void)snprintf(text, sizeof(text), "%s.%s", block->text, name->text);
		n = name_resolve(e->map, span_of_string(text), NAME_ANY, &ref, LOC_NONE, NULL) == 0;
		if (n)
			claim_bits(e, ref, values);
	} else if (b) {
		struct name_pattern reg = { 0 }, last = pattern_of(dot ? dot + 1 : name->text);

		if (dot) {
			(void)snprintf(text, sizeof(text), "%.*s", (int)(dot - name->text),
				       name->text);
			reg = pattern_of(text);
		}
		ARRAY_EACH(struct reg *const, r, b->regs, b->nregs)
			n += claim_in_register(e, *r, dot ? &reg : NULL, &last, values);
	}
	if (!n && e->strict)
		(void)schema_error(e->mg->db, name, "%s has nothing called %s.%s", e->map->name,
				   block->text, name->text);
}

static void read_entry(struct entry_reader *e, const struct node *n)
{
	static const char *const keys[] = { "reason",	  "otherwise", "when",	 "unless",
					    "gate",	  "inert",     "fields", "values",
					    "confidence", "sources",   "doc",	 NULL };
	const struct node *fields = node_get(n, "fields"), *values = node_get(n, "values");
	const struct node *gate = node_get(n, "gate");
	struct regdb *db = e->mg->db;
	struct harmless *h = ARENA_NEW(&db->arena, struct harmless);

	if (!h || !schema_map(db, n, keys))
		return;
	h->evidence.confidence = CONFIDENCE_GUESS;
	h->reason = values ? "a known value" : "declared harmless";
	evidence_merge(db, n, &h->evidence);
	schema_text(db, node_get(n, "doc"), &h->doc);
	schema_bool(db, node_get(n, "inert"), &h->inert);
	schema_text(db, node_get(n, "reason"), &h->reason);
	schema_text(db, node_get(n, "otherwise"), &h->otherwise);
	if (!h->doc)
		(void)schema_error(db, n, "a harmless entry needs its evidence, under 'doc'");
	e->claim = (struct claim){ .harmless = h,
				   .when = read_traits(db, node_get(n, "when")),
				   .unless = read_traits(db, node_get(n, "unless")) };
	if (gate)
		e->claim.gate = name_bind(e->map, gate->text, NULL);
	if (gate && !e->claim.gate && e->strict)
		(void)schema_error(db, gate, "%s has no field called %s", e->map->name, gate->text);
	if (schema_map(db, fields, NULL))
		NODE_EACH(block, fields)
			SCHEMA_EACH(name, block)
				claim_name(e, block->key, name, NULL);
	if (schema_map(db, values, NULL))
		NODE_EACH(block, values)
			if (schema_map(db, block, NULL))
				NODE_EACH(list, block)
					claim_name(e, block->key, list->key, list);
}

/*
 * Most entries serve several generations, and a name that one of them lacks claims nothing there.
 * That errs on the side of refusing tasks.
 */
void harmless_finish(struct merge *mg, const struct regmap *map)
{
	struct entry_reader e = { .mg = mg, .map = map };

	ARRAY_EACH(const struct regdb_document *const, layer, mg->layers, mg->nlayers) {
		const struct node *gen = node_get((*layer)->root, "generation");

		e.strict =
			(*layer)->overlay && gen && name_is(gen->text, span_of_string(map->name));
		SCHEMA_EACH(n, node_get((*layer)->root, "harmless"))
			read_entry(&e, n);
	}
}
