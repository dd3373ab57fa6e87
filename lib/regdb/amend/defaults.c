/* What an overlay may leave unsaid, and a shipped file must say. */
#include "base/table.h"
#include "base/text.h"
#include "regdb/amend/private.h"
#include "regdb/schema.h"
#include "regdb/soc.h"

struct default_filler {
	struct arena *arena;
	struct table fields, spare; /* what the overlays place, by the node that places it */
	bool names_no_source;
};

static int put(struct yaml_entry *map, const char *key, const char *text, struct arena *a)
{
	struct yaml_entry *e = entry_new(key, NODE_SCALAR, text, a);

	return e ? amend_map(map, e, a) : -1;
}

static bool is_inherited(const struct item *item)
{
	return item->evidence.sources.n && strncmp(item->evidence.sources.at[0], "via:", 4) == 0;
}

/* Descendants have copies of it, but their evidence is not the overlay's. */
static int note(struct default_filler *f, struct table *t, const struct item *item)
{
	void **entry;

	if (!item->layer->overlay)
		return 0;
	if (!(entry = table_entry(t, (uintptr_t)item->node, f->arena)))
		return -1;
	if (!*entry || is_inherited(*entry))
		*entry = arena_copy(f->arena, item, sizeof(*item));
	return *entry ? 0 : -1;
}

/* Only a linked task writes the registers that nobody sets. */
static int note_items(struct default_filler *f, const struct regmap *map, bool linked)
{
	for (size_t i = 0; map && i < map->nregs; i++) {
		const struct reg *r = map->regs[i];

		if (linked && r->spare && note(f, &f->spare, &r->item) < 0)
			return -1;
		for (size_t k = 0; k < r->nfields; k++)
			if (note(f, &f->fields, &r->fields[k]->item) < 0)
				return -1;
	}
	return 0;
}

static int fill_field(struct default_filler *f, struct yaml_entry *field, const struct evidence *e)
{
	struct names given =
		e->sources.n ? e->sources : (struct names){ (const char *[]){ UNNAMED_SOURCE }, 1 };
	struct yaml_entry *sources = entry_new("sources", NODE_LIST, "", f->arena), *source;

	f->names_no_source |= !e->sources.n;
	for (size_t i = 0; sources && i < given.n; i++) {
		if (!(source = entry_new("", NODE_SCALAR, given.at[i], f->arena)))
			return -1;
		entry_insert(sources, source, NULL);
	}
	if (!sources || put(field, "confidence", confidence_name(e->confidence), f->arena) < 0)
		return -1;
	return amend_map(field, sources, f->arena);
}

/* `e` was made from `n`. Its children are filled first, while they still stand in that order. */
static int fill(struct default_filler *f, struct yaml_entry *e, const struct node *n)
{
	const struct item *field = table_get(&f->fields, (uintptr_t)node_get(n, "bits"));
	struct yaml_entry *child = e->first;

	for (const struct node *c = n->first; c; c = c->next, child = child->next)
		if (fill(f, child, c) < 0)
			return -1;
	if (field)
		return fill_field(f, e, &field->evidence);
	if (n->key && table_get(&f->spare, (uintptr_t)n->key) && !entry_get(e, "spare"))
		return put(e, "spare", "true", f->arena);
	return 0;
}

struct yaml_entry *document_as_shipped(const struct node *root, const struct regdb *overlaid,
				       bool *names_no_source, struct arena *a)
{
	struct yaml_entry *document = entry_of_node(root, a);
	struct default_filler f = { .arena = a };
	int status = document ? 0 : -1;

	ARRAY_EACH(struct generation *const, gen, overlaid->generations, overlaid->ngenerations)
		status |= note_items(&f, (*gen)->map, (*gen)->framing == FRAMING_LINKED);
	ARRAY_EACH(struct soc *const, soc, overlaid->socs, overlaid->nsocs)
		status |= note_items(&f, (*soc)->map, false);
	if (status < 0 || fill(&f, document, root) < 0)
		return NULL;
	*names_no_source |= f.names_no_source;
	return document;
}

static bool is_overruled(const struct yaml_entry *document, const char *block, const char *reg,
			 const char *field)
{
	ENTRY_EACH(entry, entry_get(document, "evidence"))
		ENTRY_EACH(name, entry_get(entry_get(entry, "fields"), block))
			if (name_is(name->text, span_of_string(reg)) ||
			    name_is(name->text, span_of_string(field)))
				return true;
	return false;
}

/* evidence: [{confidence: ..., sources: ..., fields: {BLOCK: [NAME]}}] */
static int restate(struct yaml_entry *document, const struct yaml_entry *field, const char *block,
		   const char *name, struct arena *a)
{
	struct yaml_entry *path[] = {
		entry_new("evidence", NODE_LIST, "", a), entry_new("", NODE_MAP, "", a),
		entry_new("fields", NODE_MAP, "", a),	 entry_new(block, NODE_LIST, "", a),
		entry_new("", NODE_SCALAR, name, a),
	};

	if (a->diag->no_memory)
		return -1;
	for (size_t i = 1; i < ARRAY_LEN(path); i++)
		entry_insert(path[i - 1], path[i], NULL);
	ENTRY_EACH(e, field) {
		struct yaml_entry *copy;

		if (words_contain("confidence sources", e->key) &&
		    (!(copy = entry_copy(e, a)) || amend_map(path[1], copy, a) < 0))
			return -1;
	}
	return path[1]->first->next ? amend_map(document, path[0], a) : 0;
}

int document_keep_evidence(struct yaml_entry *document, const struct yaml_entry *block,
			   struct arena *a)
{
	ENTRY_EACH(reg, entry_get(block, "registers")) {
		ENTRY_EACH(field, entry_get(reg, "fields")) {
			const char *name = arena_printf(a, "%s.%s", reg->key, field->key);

			if (!name || (is_overruled(document, block->key, reg->key, name) &&
				      restate(document, field, block->key, name, a) < 0))
				return -1;
		}
	}
	return 0;
}
