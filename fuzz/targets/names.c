/* The files in which users name a firmware's functions. */
#include "disasm/load/names.h"
#include "fuzz/fuzz.h"

void fuzz_target(struct fuzz *f, struct span input)
{
	static const uint8_t memory[1 << 8];
	struct image *image = image_load("image", (struct span){ memory, sizeof(memory) },
					 &(struct image_options){ .raw = true }, &f->arena);

	fuzz_require(f, image, "a dump loads");
	if (names_apply(image, "input", input, NAMES_ONE_IMAGE, &f->arena) < 0)
		return;
	names_write_head(&f->out, image);
	ARRAY_EACH(const struct image_symbol, s, image->symbols, image->nsymbols) {
		names_write(&f->out, s->addr, s->name);
		out_char(&f->out, '\n');
	}
	fuzz_require(f,
		     names_apply(image, "written", out_span(&f->out), NAMES_ONE_IMAGE, &f->arena) ==
			     0,
		     "what we write can be read");
}
