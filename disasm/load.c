/* Telling what a file is from its bytes, and handing it to its loader. */
#include "disasm/img4.h"
#include "disasm/loader.h"

static int load_raw(struct loader *l, uint64_t base)
{
	size_t size = l->image->file.len;
	struct image_segment all = { "", base, size, 0, { 0 }, true, true };

	l->image->format = IMAGE_RAW;
	if (loader_add_segment(l, all, size) < 0 || loader_end_segments(l) < 0)
		return -1;
	return loader_end_sections(l);
}

static int load(struct loader *l, const struct image_options *options)
{
	struct span file = l->image->file;
	struct loc at = loc_file(l->image->name);

	if (!file.len)
		return diag_error(l->arena->diag, at, "it is empty");
	if (options->raw && (is_macho(file) || is_elf(file)))
		return diag_error(
			l->arena->diag, at,
			"this is %s file, which states its own addresses; leave out --base",
			is_elf(file) ? "an ELF" : "a Mach-O");
	if (options->slice && !is_macho(file))
		return diag_error(l->arena->diag, at, "only a Mach-O file has slices");
	if (options->raw)
		return load_raw(l, options->base);
	if (is_macho(file))
		return load_macho(l, options->slice);
	if (is_elf(file))
		return load_elf(l);
	if (span_starts_with(file, "PK\3\4"))
		return diag_error(
			l->arena->diag, at,
			"this is a ZIP archive; if it is an IPSW, unzip 'Firmware/ane/*' from it");
	return diag_error(l->arena->diag, at,
			  "this is not Image4, Mach-O or ELF; if it is a dump of memory, give its "
			  "address with --base");
}

struct image *image_load(const char *name, struct span file, const struct image_options *options,
			 struct arena *a)
{
	struct loader l = { .image = ARENA_NEW(a, struct image), .arena = a };
	struct img4 wrapper;

	if (!l.image)
		return NULL;
	if (is_img4(file) &&
	    (img4_parse(&wrapper, name, file, a) < 0 || img4_payload(&wrapper, &file, a) < 0 ||
	     !(name = arena_printf(a, "%s (payload)", name))))
		return NULL;
	*l.image = (struct image){ .name = name, .file = file, .architecture = "arm64" };
	return load(&l, options) < 0 || loader_finish(&l) < 0 ? NULL : l.image;
}
