/* Telling what a file is from its bytes, and handing it to its loader. */
#include "base/hwx_magic.h"
#include "disasm/load/chains.h"
#include "disasm/load/img4.h"
#include "disasm/load/loader.h"

enum {
	MAX_IMAGE_MIB = 128, /* the engine's firmware has 5 */
};

static int load_raw(struct image_loader *l, uint64_t base)
{
	size_t size = l->image->file.len;
	struct image_segment all = { "", base, size, 0, { 0 }, true, true };

	l->image->format = IMAGE_RAW;
	if (loader_add_segment(l, all, size) < 0 || loader_end_segments(l) < 0 ||
	    loader_end_sections(l) < 0)
		return -1;
	return chains_find_in_dump(l);
}

static int load(struct image_loader *l, const struct image_options *options)
{
	struct span file = l->image->file;
	struct loc at = loc_file(l->image->name);

	if (!file.len)
		return diag_error(l->arena->diag, at, "it is empty");
	if (file.len > (size_t)MAX_IMAGE_MIB << 20)
		return diag_error(l->arena->diag, at, "it has %zu bytes; the limit is %d MiB",
				  file.len, MAX_IMAGE_MIB);
	if (hwx_recognise(file) && !options->raw)
		return diag_error(l->arena->diag, at,
				  "this is an .hwx, a program for the Neural Engine and not its "
				  "firmware; anedump reads it");
	if (options->slice && !is_macho(file))
		return diag_error(l->arena->diag, at, "only a Mach-O file has slices");
	if (is_macho(file))
		return load_macho(l, options->slice);
	if (is_elf(file))
		return load_elf(l);
	if (options->raw)
		return load_raw(l, options->base);
	return diag_error(l->arena->diag, at,
			  "this is not Image4, Mach-O or ELF; if it is a dump of memory, give its "
			  "address with --base");
}

static int unwrap(struct image *image, struct arena *a)
{
	struct img4 w;

	image->damaged = img4_parse(&w, image->name, image->file, a) < 0;
	if (image->damaged && (!w.stored.len || w.compression != IMG4_PLAIN))
		return -1;
	image->name = arena_printf(a, "%s (payload)", image->name);
	return image->name ? img4_payload(&w, &image->file, a) : -1;
}

struct image *image_load(const char *name, struct span file, const struct image_options *options,
			 struct arena *a)
{
	struct image_loader l = { .image = ARENA_NEW(a, struct image), .arena = a };

	if (!l.image)
		return NULL;
	*l.image = (struct image){ .name = name, .file = file, .architecture = "arm64" };
	if (is_img4(file) && unwrap(l.image, a) < 0)
		return NULL;
	return load(&l, options) < 0 || loader_finish(&l) < 0 ? NULL : l.image;
}
