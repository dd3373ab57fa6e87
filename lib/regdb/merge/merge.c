/* Lays one file over those before it: its shared definitions, blocks, registers and fields. */
#include "regdb/merge.h"

#include <strings.h>

#include "base/text.h"

enum {
	MAX_FIELDS = 256, /* of a register, with those that are shadowed or removed */
	MAX_SLOT = 255,
	MAX_FIGURE = 1 << 28,
};

static void append_node(struct merge *mg, const struct node ***list, size_t *count,
			const struct node *n)
{
	const struct node **entry = ARENA_PUSH(&mg->db->arena, *list, *count);

	if (entry)
		*entry = n;
}

/* Overlaps are settled by who placed a thing last, and evidence was for its old place. */
static void place(struct merge *mg, struct item *item, const struct node *at, bool moved)
{
	if (moved || !current_layer(mg)->overlay)
		item->evidence = (struct evidence){ 0 };
	item->layer = current_layer(mg);
	item->node = at;
}

static bool read_bit(struct regdb *db, const struct node *n, uint32_t *bit)
{
	if (!schema_uint(db, n, UINT32_MAX, bit))
		return false;
	return *bit < 32 ||
	       schema_error(db, n, "bit %" PRIu32 " is past bit 31, the last of a register", *bit);
}

static void merge_bits(struct merge *mg, struct field *f, const struct node *n)
{
	const struct node *high = n->first, *low = high && high->next ? high->next : high;
	uint32_t msb, lsb;

	if (n->kind == NODE_SCALAR) {
		high = low = n;
	} else if (n->kind != NODE_LIST || !high || low->next) {
		(void)schema_error(mg->db, n, "bits must be [high, low] or one bit number");
		return;
	}
	if (!read_bit(mg->db, high, &msb) || !read_bit(mg->db, low, &lsb))
		return;
	if (msb < lsb) {
		(void)schema_error(mg->db, n,
				   "the high bit comes first: [%" PRIu32 ", %" PRIu32 "]", lsb,
				   msb);
		return;
	}
	place(mg, &f->item, n, f->mask != bits_mask(lsb, msb - lsb + 1));
	f->lsb = (uint8_t)lsb;
	f->width = (uint8_t)(msb - lsb + 1);
	f->mask = bits_mask(f->lsb, f->width);
}

static void merge_field(struct merge *mg, struct pending_reg *r, const struct node *n)
{
	static const char *const keys[] = {
		"bits",	  "confidence",	 "sources",  "type",	"enum", "shift",
		"enable", "always_show", "computed", ITEM_KEYS, NULL,
	};
	static const char *const computations[] = {
		[COMPUTED_NO] = "no",	    [COMPUTED_LINK] = "link",
		[COMPUTED_INDEX] = "index", [COMPUTED_NOT_FIRST] = "not_first",
		[COMPUTED_LAST] = "last",   [COMPUTED_NOT_LAST] = "not_last",
	};
	const struct node *names = node_get(n, "enum");
	struct pending_field *f;
	unsigned computed;

	if (!schema_map(mg->db, n, keys))
		return;
	f = (struct pending_field *)item_merge(mg, &r->fields, n, sizeof(*f), "bits");
	if (!f)
		return;
	if (node_get(n, "bits"))
		merge_bits(mg, &f->field, node_get(n, "bits"));
	keep_node(n, "type", &f->type);
	keep_node(n, "shift", &f->shift);
	keep_node(n, "enable", &f->enable);
	schema_bool(mg->db, node_get(n, "always_show"), &f->field.always_show);
	if (schema_choice(mg->db, node_get(n, "computed"), computations, ARRAY_LEN(computations),
			  &computed))
		f->field.computed = (enum computed)computed;
	evidence_merge(mg->db, n, &f->field.item.evidence);

	if (names && (names->kind == NODE_SCALAR || names->kind == NODE_NULL)) {
		keep_node(n, "enum", &f->shared_enum);
		f->nenums = 0;
	} else if (schema_map(mg->db, names, NULL)) {
		append_node(mg, &f->enums, &f->nenums, names);
	}
}

static void merge_fields(struct merge *mg, struct pending_reg *r, const struct node *fields)
{
	if (!schema_map(mg->db, fields, NULL))
		return;
	NODE_EACH(n, fields) {
		merge_field(mg, r, n);
		if (r->fields.n > MAX_FIELDS) {
			r->fields.n = MAX_FIELDS;
			(void)schema_error(mg->db, n->key, "more than %d fields in one register",
					   MAX_FIELDS);
			return;
		}
	}
}

static struct shared *shared_find(struct merge *mg, const struct shared_list *list,
				  const char *name)
{
	mg->db->steps += list->n;
	for (size_t i = 0; i < list->n; i++)
		if (strcasecmp(list->at[i]->name, name) == 0)
			return list->at[i];
	return NULL;
}

const struct shared *shared_require(struct merge *mg, const struct shared_list *list,
				    const struct node *name, const char *what)
{
	struct nearest nearest = { span_of_string(name->text), NULL, 0 };
	const struct shared *shared = shared_find(mg, list, name->text);

	if (shared)
		return shared;
	for (size_t i = 0; i < list->n; i++)
		nearest_offer(&nearest, list->at[i]->name);
	(void)schema_error(mg->db, name, "unknown %s '%s'%s%s%s", what, name->text,
			   NEAREST_HINT(&nearest));
	return NULL;
}

static const struct shared *merge_shared(struct merge *mg, struct shared_list *list,
					 const struct node *n)
{
	struct shared *shared = shared_find(mg, list, n->key->text), **entry;

	if (!schema_map(mg->db, n, NULL))
		return NULL;
	if (!shared) {
		shared = ARENA_NEW(&mg->db->arena, struct shared);
		entry = shared ? ARENA_PUSH(&mg->db->arena, list->at, list->n) : NULL;
		if (!entry)
			return NULL;
		shared->name = n->key->text;
		*entry = shared;
	}
	shared->overlaid |= current_layer(mg)->overlay;
	append_node(mg, &shared->parts, &shared->nparts, n);
	return shared;
}

static void merge_fieldset(struct merge *mg, const struct node *n)
{
	const struct shared *fieldset = merge_shared(mg, &mg->fieldsets, n);

	for (size_t b = 0; fieldset && b < mg->blocks.n; b++) {
		mg->db->steps += 1 + block_at(mg, b)->regs.n;
		for (size_t r = 0; r < block_at(mg, b)->regs.n; r++)
			if (reg_at(block_at(mg, b), r)->fieldset == fieldset)
				merge_fields(mg, reg_at(block_at(mg, b), r), n);
	}
}

static void use_fieldset(struct merge *mg, struct pending_reg *r, const struct node *name)
{
	const struct shared *fieldset = shared_require(mg, &mg->fieldsets, name, "field set");

	if (!fieldset || fieldset == r->fieldset)
		return;
	r->fieldset = fieldset;
	for (size_t i = 0; i < fieldset->nparts; i++)
		merge_fields(mg, r, fieldset->parts[i]);
}

/* So that an overlay's mistake shows even while no register uses the set. */
void fieldsets_check(struct merge *mg)
{
	for (size_t i = 0; i < mg->fieldsets.n; i++) {
		const struct shared *fieldset = mg->fieldsets.at[i];
		struct pending_reg unused = { 0 };

		for (size_t k = 0; fieldset->overlaid && k < fieldset->nparts; k++)
			merge_fields(mg, &unused, fieldset->parts[k]);
	}
}

static void merge_reset(struct merge *mg, struct reset *reset, const struct node *n)
{
	static const char *const keys[] = { "value", "confidence", "sources", "doc", NULL };
	const struct node *value = n && n->kind == NODE_MAP ? node_get(n, "value") : n;
	struct reset old = *reset;

	if (value && strcmp(value->text, "unknown") == 0) {
		*reset = (struct reset){ .evidence.confidence = CONFIDENCE_UNKNOWN };
	} else if (schema_uint(mg->db, value, UINT32_MAX, &reset->value) &&
		   (!old.known || old.value != reset->value)) {
		reset->known = true;
		reset->evidence = (struct evidence){ .confidence = CONFIDENCE_GUESS };
	}
	if (n && n != value && schema_map(mg->db, n, keys)) {
		evidence_merge(mg->db, n, &reset->evidence);
		schema_text(mg->db, node_get(n, "doc"), &reset->doc);
	}
}

/* The register's evidence, in this file, is the default for the fields that this file placed. */
static void share_evidence(struct merge *mg, struct pending_reg *r, const struct node *n)
{
	struct evidence given = { 0 };

	evidence_merge(mg->db, n, &given);
	evidence_merge(mg->db, n, &r->reg.item.evidence);
	for (size_t i = 0; i < r->fields.n; i++) {
		struct item *f = r->fields.at[i];

		if (f->layer == current_layer(mg) && !f->evidence.confidence)
			f->evidence.confidence = given.confidence;
		if (f->layer == current_layer(mg) && !f->evidence.sources.n)
			f->evidence.sources = given.sources;
	}
}

#define REGISTER_KEYS                                                                        \
	"offset", "confidence", "sources", "fields", "fieldset", "reset", "count", "stride", \
		ITEM_KEYS

static void merge_register(struct merge *mg, struct pending_block *b, const struct node *n)
{
	static const char *const keys[] = {
		REGISTER_KEYS, "points_into", "present_if", "spare", NULL,
	};
	static const char *const mmio_keys[] = {
		REGISTER_KEYS, "width", "access", "hazard", "needs", "mirrors", NULL,
	};
	struct pending_reg *r;

	if (!schema_map(mg->db, n, mg->soc ? mmio_keys : keys))
		return;
	r = (struct pending_reg *)item_merge(mg, &b->regs, n, sizeof(*r), "offset");
	if (!r)
		return;
	if (node_get(n, "offset") || node_get(n, "count") || node_get(n, "stride")) {
		r->reg.item.layer = current_layer(mg);
		r->reg.item.node = n->key;
	}
	/* Naming a register must not make the assembler add it to every task. */
	if (!r->offset && !node_get(n, "replace"))
		r->reg.spare = current_layer(mg)->overlay;
	if (node_get(n, "offset"))
		r->offset = node_get(n, "offset");
	if (mg->soc)
		mmio_merge_register(mg, r, n);
	keep_node(n, "count", &r->count);
	keep_node(n, "stride", &r->stride);
	keep_node(n, "points_into", &r->points_into);
	keep_node(n, "present_if", &r->present_if);
	schema_bool(mg->db, node_get(n, "spare"), &r->reg.spare);
	merge_reset(mg, &r->reg.reset, node_get(n, "reset"));
	if (node_get(n, "fieldset"))
		use_fieldset(mg, r, node_get(n, "fieldset"));
	merge_fields(mg, r, node_get(n, "fields"));
	share_evidence(mg, r, n);
}

static void merge_block(struct merge *mg, const struct node *n)
{
	static const char *const keys[] = { "base", "registers", ITEM_KEYS, NULL };
	static const char *const mmio_keys[] = {
		"base", "registers", "needs", "in_power_manager", ITEM_KEYS, NULL,
	};
	bool header = mg->gen && strcasecmp(n->key->text, "Header") == 0;
	struct pending_block *b;

	if (!schema_map(mg->db, n, mg->soc ? mmio_keys : keys))
		return;
	b = (struct pending_block *)item_merge(mg, &mg->blocks, n, sizeof(*b),
					       header ? NULL : "base");
	if (!b)
		return;
	b->block.header |= header;
	schema_bool(mg->db, node_get(n, "in_power_manager"), &b->block.in_power_manager);
	keep_node(n, "needs", &b->needs);
	if (node_get(n, "base") && b->block.header)
		(void)schema_error(mg->db, node_get(n, "base"),
				   "the task header has no base address");
	else if (node_get(n, "base"))
		b->base = node_get(n, "base");
	if (schema_map(mg->db, node_get(n, "registers"), NULL))
		NODE_EACH(r, node_get(n, "registers"))
			merge_register(mg, b, r);
}

/* "unknown" takes back what an ancestor said. */
static void merge_figure(struct merge *mg, const struct node *n, uint32_t *figure)
{
	if (n && strcmp(n->text, "unknown") == 0)
		*figure = 0;
	else
		schema_uint(mg->db, n, MAX_FIGURE, figure);
}

static void merge_known_kernels(struct merge *mg, const struct node *n)
{
	static const char *const names[] = {
		"dense",    "strided",	   "grouped",	 "uint8",     "table",	 "sparse8",
		"sparse16", "team_copies", "team_first", "quantised", "palette", "upsampled",
		"rows",	    "unknown",	   "plain",	 "all",
	};
	static const unsigned layouts[ARRAY_LEN(names)] = {
		KERNELS_DENSE,
		KERNELS_STRIDED,
		KERNELS_GROUPED,
		KERNELS_UINT8,
		KERNELS_TABLE,
		KERNELS_SPARSE8,
		KERNELS_SPARSE16,
		KERNELS_TEAM_COPIES,
		KERNELS_TEAM_FIRST,
		KERNELS_QUANTISED,
		KERNELS_PALETTE,
		KERNELS_UPSAMPLED,
		KERNELS_ROWS,
		0,
		KERNELS_DENSE | KERNELS_GROUPED,
		KERNELS_DENSE | KERNELS_STRIDED | KERNELS_GROUPED | KERNELS_UINT8 | KERNELS_TABLE |
			KERNELS_SPARSE8 | KERNELS_QUANTISED | KERNELS_PALETTE | KERNELS_UPSAMPLED,
	};
	unsigned i;

	if (n)
		mg->gen->known_kernels = 0;
	SCHEMA_EACH(item, n)
		if (schema_choice(mg->db, item, names, ARRAY_LEN(names), &i))
			mg->gen->known_kernels |= layouts[i];
}

static void merge_stream(struct merge *mg, const struct node *n)
{
	static const char *const keys[] = {
		"destination",
		"kernel",
		"weights_after_ports",
		"long_attributes",
		"known_kernels",
		"probed",
		"implied_debug_events",
		"order",
		"container",
		"first_port_slot",
		"data_set_slot",
		"core_mask",
		"l2_bytes",
		"strip_width",
		"rules",
		NULL,
	};
	static const char *const containers[] = {
		[CONTAINER_UNKNOWN] = "unknown",
		[CONTAINER_REPORTED] = "reported",
		[CONTAINER_SEEN_WITHOUT_WEIGHTS] = "seen_without_weights",
		[CONTAINER_SEEN] = "seen",
	};
	unsigned container;
	uint32_t slot;

	if (!schema_map(mg->db, n, keys))
		return;
	keep_node(n, "destination", &mg->destination);
	keep_node(n, "kernel", &mg->kernel);
	keep_node(n, "order", &mg->order);
	merge_known_kernels(mg, node_get(n, "known_kernels"));
	schema_bool(mg->db, node_get(n, "probed"), &mg->gen->probed);
	schema_bool(mg->db, node_get(n, "long_attributes"), &mg->gen->long_attributes);
	schema_uint(mg->db, node_get(n, "implied_debug_events"), 32,
		    &mg->gen->implied_debug_events);
	if (schema_choice(mg->db, node_get(n, "container"), containers, ARRAY_LEN(containers),
			  &container))
		mg->gen->container = (enum container_evidence)container;
	schema_bool(mg->db, node_get(n, "weights_after_ports"), &mg->gen->weights_after_ports);
	if (schema_uint(mg->db, node_get(n, "first_port_slot"), MAX_SLOT, &slot))
		mg->gen->first_port_slot = slot;
	if (schema_uint(mg->db, node_get(n, "data_set_slot"), MAX_SLOT, &slot))
		mg->gen->data_set_slot = slot;
	schema_number(mg->db, node_get(n, "core_mask"), &mg->gen->core_mask);
	merge_figure(mg, node_get(n, "l2_bytes"), &mg->gen->l2_bytes);
	merge_figure(mg, node_get(n, "strip_width"), &mg->gen->strip_width);
	rules_merge(mg, node_get(n, "rules"));
}

void merge_layer(struct merge *mg, const struct regdb_document *layer)
{
	const struct regdb_document **entry = ARENA_PUSH(&mg->db->arena, mg->layers, mg->nlayers);
	const struct node *root = layer->root;

	if (!entry)
		return;
	*entry = layer;
	if (schema_map(mg->db, node_get(root, "enums"), NULL))
		NODE_EACH(n, node_get(root, "enums"))
			merge_shared(mg, &mg->enums, n);
	if (schema_map(mg->db, node_get(root, "fieldsets"), NULL))
		NODE_EACH(n, node_get(root, "fieldsets"))
			merge_fieldset(mg, n);
	if (mg->soc)
		mmio_merge(mg, root);
	else
		merge_stream(mg, node_get(root, "stream"));
	arithmetic_merge(mg, node_get(root, "arithmetic"));
	merge_reset(mg, &mg->reset, node_get(root, "reset"));
	if (schema_map(mg->db, node_get(root, "blocks"), NULL))
		NODE_EACH(n, node_get(root, "blocks"))
			merge_block(mg, n);
	evidence_merge_list(mg, node_get(root, "evidence"));
}
