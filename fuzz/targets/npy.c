/* NumPy's files, read directly and as a task's weights. */
#include "base/npy.h"
#include "base/table.h"
#include "fuzz/fuzz.h"
#include "text/assemble.h"

enum {
	SAMPLING = 16, /* the assembler is far slower */
};

static void use_as_weights(struct fuzz *f, struct span input)
{
	static const char source[] =
		".target h13; .input x [1,2,8,8]; .output y [1,2,8,8]; .const GROUPS = 1\n"
		".include \"" FUZZ_ROOT "/dumps/conv.inc\"\n"
		".trailing { npy \"a.npy\"; fp32 npy \"a.npy\" }\n"
		"task : conv { Kw=3 Kh=3; .weights kernel=\"a.npy\" }\n"
		"task : conv { Kw=1 Kh=1; .weights kernel={ 1 2 3 4 } bias=\"a.npy\" }\n"
		".trailing int8 npy \"a.npy\"\n";

	fuzz_write_file(f, "a.npy", input);
	recipe_free(assemble(f->db, "source", span_of_string(source), NULL, &f->diag));
}

void fuzz_target(struct fuzz *f, struct span input)
{
	char shape[NPY_SHAPE_TEXT];
	struct npy a;

	if (npy_parse(&a, input, "input", &f->diag) < 0)
		return;
	fuzz_require(f, a.count <= input.len, "the elements are in the file");
	fuzz_require(f, npy_shape_fits(&a, a.shape, a.ndims), "a shape fits itself");
	out_str(&f->out, npy_shape_text(shape, a.shape, a.ndims));
	for (uint64_t i = 0; i < a.count; i++) {
		(void)npy_get(&a, i);
	}
	if (hash_bytes(0, input) % SAMPLING == 0)
		use_as_weights(f, input);
}
