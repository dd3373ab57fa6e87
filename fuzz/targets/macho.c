/* Mach-O and ELF firmware as far as the loaders, which is many times as fast as through anefw. */
#include "disasm/image/commands.h"
#include "disasm/image/rtkit.h"
#include "fuzz/fuzz.h"

static bool follows(uint64_t *end, uint64_t addr, uint64_t size)
{
	bool in_order = addr >= *end && size && size <= UINT64_MAX - addr;

	*end = addr + size;
	return in_order;
}

static void check_layout(struct fuzz *f, const struct image *image)
{
	uint64_t end = 0;

	ARRAY_EACH(const struct image_segment, s, image->segments, image->nsegments)
		fuzz_require(f, follows(&end, s->addr, s->size) && s->bytes.len <= s->size,
			     "segments are in order, and apart");
	end = 0;
	ARRAY_EACH(const struct image_section, s, image->sections, image->nsections)
		fuzz_require(f,
			     follows(&end, s->addr, s->size) &&
				     image_segment_at(image, s->addr) == s->segment &&
				     image_segment_at(image, end - 1) == s->segment,
			     "sections are in order, apart, and inside their segments");
	end = 0;
	ARRAY_EACH(const struct image_pointer, p, image->pointers, image->npointers)
		fuzz_require(f,
			     follows(&end, p->addr, POINTER_SIZE) &&
				     span_u64(image_bytes(image, p->addr), 0) == p->target,
			     "pointers are in order, apart, and resolved");
}

void fuzz_target(struct fuzz *f, struct span input)
{
	struct image *image = image_load("input", input, &(struct image_options){ 0 }, &f->arena);
	struct command_table commands;
	struct rtkit rtkit;

	fuzz_require(f, (!image || image->damaged) == (f->diag.nerrors > 0),
		     "damage, and only that, is reported");
	if (!image)
		return;
	check_layout(f, image);
	ARRAY_EACH(const struct image_symbol, s, image->symbols, image->nsymbols)
		out_str(&f->out, s->name);
	rtkit_read(&rtkit, image, &f->arena);
	command_table_find(&commands, image, &f->arena);
}
