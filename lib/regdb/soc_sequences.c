/* What drivers write to a SoC's registers, in order, and the numbers that they agree on. */
#include "regdb/draft/draft.h"
#include "regdb/value.h"

struct draft_sequence {
	struct sequence sequence;
	const struct node *steps;
};

const struct sequence *soc_find_sequence(const struct soc *soc, const char *name)
{
	for (size_t i = 0; i < soc->nsequences; i++)
		if (item_is_named(&soc->sequences[i]->item, span_of_string(name)))
			return soc->sequences[i];
	return NULL;
}

const struct constant *soc_find_constant(const struct soc *soc, const char *name)
{
	for (size_t i = 0; i < soc->nconstants; i++)
		if (item_is_named(&soc->constants[i]->item, span_of_string(name)))
			return soc->constants[i];
	return NULL;
}

/* `key` holds its contents. */
static struct item *merge_entry(struct draft *dr, struct items *list, const struct node *n,
				size_t size, const char *key)
{
	const char *const keys[] = { key, "confidence", "sources", ITEM_KEYS, NULL };
	struct item *item = schema_map(dr->db, n, keys) ? item_merge(dr, list, n, size, key) : NULL;

	if (item)
		evidence_merge(dr->db, n, &item->evidence);
	return item;
}

void sequences_merge(struct draft *dr, const struct node *root)
{
	const struct node *sequences = node_get(root, "sequences");
	const struct node *constants = node_get(root, "constants");

	NODE_EACH(n, schema_map(dr->db, sequences, NULL) ? sequences : NULL) {
		struct draft_sequence *s = (struct draft_sequence *)merge_entry(
			dr, &dr->sequences, n, sizeof(*s), "steps");

		if (s)
			keep_node(n, "steps", &s->steps);
	}
	NODE_EACH(n, schema_map(dr->db, constants, NULL) ? constants : NULL) {
		struct constant *c =
			(struct constant *)merge_entry(dr, &dr->constants, n, sizeof(*c), "value");

		if (c)
			schema_uint64(dr->db, node_get(n, "value"), UINT64_MAX, &c->value);
	}
}

static bool read_step(struct draft *dr, const struct node *n, struct step *step)
{
	const struct node *value = n->kind == NODE_MAP ? n->first : NULL;
	struct diag *d = dr->db->arena.diag;
	uint32_t bits;

	if (!value || value->next)
		return schema_error(dr->db, n, "a step is one 'REGISTER: VALUE'");
	if (name_resolve(dr->soc->map, span_of_string(value->key->text), NAME_ANY, &step->ref,
			 node_loc(value->key), d) < 0) {
		dr->db->steps += ERROR_STEPS;
		return false;
	}
	if (!step->ref.reg)
		return schema_error(dr->db, value->key, "a step needs a register with a name");
	if (step->ref.width == 32 && !step->ref.field && step->ref.reg->mmio->bytes == 8)
		return schema_uint64(dr->db, value, UINT64_MAX, &step->value);
	if (value_parse(&step->ref, span_of_string(value->text), &bits, node_loc(value), d) < 0)
		return false;
	step->value = bits;
	return true;
}

static void finish_sequence(struct draft *dr, struct draft_sequence *draft)
{
	struct arena *a = &dr->db->arena;
	struct sequence *s = &draft->sequence, **entry;

	SCHEMA_EACH(n, draft->steps) {
		struct step step, *added;

		if (schema_spend(dr->db, n, 4 * dr->soc->map->nregs) && read_step(dr, n, &step) &&
		    (added = ARENA_PUSH(a, s->steps, s->nsteps)))
			*added = step;
	}
	entry = ARENA_PUSH(a, dr->soc->sequences, dr->soc->nsequences);
	if (entry)
		*entry = s;
}

void sequences_finish(struct draft *dr)
{
	struct soc *soc = dr->soc;

	for (size_t i = 0; i < dr->sequences.n; i++)
		if (!dr->sequences.at[i]->removed)
			finish_sequence(dr, (struct draft_sequence *)dr->sequences.at[i]);
	for (size_t i = 0; i < dr->constants.n; i++) {
		struct constant **entry;

		if (!dr->constants.at[i]->removed &&
		    (entry = ARENA_PUSH(&dr->db->arena, soc->constants, soc->nconstants)))
			*entry = (struct constant *)dr->constants.at[i];
	}
}
