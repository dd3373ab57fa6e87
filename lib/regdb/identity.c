#include "regdb/identity.h"

#include "regdb/schema.h"

static const char *stated_identity(const struct regdb *db, const char *full_name)
{
	for (size_t i = db->top.n; i-- > 0;) {
		const struct node *n =
			node_get(node_get(db->top.at[i]->root, "identities"), full_name);

		if (n && n->kind == NODE_SCALAR)
			return n->text;
	}
	return NULL;
}

static bool is_named_by_register(const struct field *f)
{
	if ((f->type != TYPE_ADDR && f->type != TYPE_STRIDE) || f->reg->block->header)
		return false;
	ARRAY_EACH(struct field *const, other, f->reg->fields, f->reg->nfields)
		if (*other != f && (*other)->type == f->type)
			return false;
	return true;
}

static bool is_alone_in_block(const struct field *f)
{
	const struct block *b = f->reg->block;

	ARRAY_EACH(struct reg *const, r, b->regs, b->nregs)
		ARRAY_EACH(struct field *const, other, (*r)->fields, (*r)->nfields)
			if (*other != f && strcmp((*other)->item.name, f->item.name) == 0)
				return false;
	return f->reg->count == 1;
}

const char *ref_identity(const struct regdb *db, const struct ref *ref,
			 char name[static FULL_NAME_SIZE])
{
	const struct field *f = ref->field;
	const char *stated;

	if (!f)
		return NULL;
	(ref->count == 1 ? ref_name : ref_plain_name)(ref, name);
	if ((stated = stated_identity(db, name)))
		return stated;
	if (is_named_by_register(f))
		*strrchr(name, '.') = '\0';
	else if (is_alone_in_block(f))
		stpcpy(strchr(name, '.') + 1, f->item.name);
	return name;
}
