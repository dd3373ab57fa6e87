/* Whatever `anedump --asm` prints, `aneasm` turns into the bytes that it came from. */
#include "fuzz/fuzz.h"
#include "text/assemble.h"
#include "text/dump.h"

static void assemble_again(struct fuzz *f, struct span text, struct span original)
{
	struct recipe *r = assemble(f->db, "dump", text, NULL, &f->diag);
	struct file_image image = { 0 };

	fuzz_require(f, r && recipe_convert(r, r->container) == 0 && recipe_write(r, &image) == 0,
		     "a dump assembles");
	fuzz_require(f, span_equal(out_span(&image.bytes), original), "it gives the same bytes");
	out_release(&image.bytes);
	recipe_free(r);
}

void fuzz_target(struct fuzz *f, struct span input)
{
	struct program *p = fuzz_parse(f, input);
	struct recipe *r = p && program_is_decoded(p) ? recipe_of_program(p, &f->diag) : NULL;

	if (r && dump_write(&f->out, r) == 0)
		assemble_again(f, out_span(&f->out), p->bytes);
	recipe_free(r);
	program_free(p);
}
