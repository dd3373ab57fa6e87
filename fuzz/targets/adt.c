/* Apple's device tree, as a target hands it over. */
#include "device/m1n1/adt.h"
#include "fuzz/fuzz.h"

static void visit(struct fuzz *f, const struct adt_node *n)
{
	uint64_t addr;

	out_text(&f->out, n->name);
	out_block(&f->out, adt_property(n, "compatible"));
	for (size_t i = 0; adt_address(n, i, &addr); i++)
		out_hex(&f->out, addr);
	for (const struct adt_node *child = n->first; child; child = child->next) {
		fuzz_require(f, child->parent == n && adt_child(n, child->name),
			     "a child is found by its name");
		visit(f, child);
	}
}

void fuzz_target(struct fuzz *f, struct span input)
{
	const struct adt_node *root = adt_parse(input, "input", &f->arena);

	fuzz_require(f, !root == (f->diag.nerrors > 0), "it fails if and only if it says why");
	if (root)
		visit(f, root);
}
