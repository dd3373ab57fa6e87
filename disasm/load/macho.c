/* Thin and fat Mach-O files. */
#include "base/macho.h"
#include "disasm/load/chains.h"

#define MAGIC_64 UINT32_C(0xfeedfacf)
#define MAGIC_32 UINT32_C(0xfeedface)
#define MAGIC_FAT UINT32_C(0xcafebabe)
#define MAGIC_FAT_64 UINT32_C(0xcafebabf)
#define SECTION_INSTRUCTIONS UINT32_C(0x80000400) /* pure, or some */

enum {
	CPU_ARM = 12,
	CPU_ARM64 = 0x0100000c,
	SUBTYPE_MASK = 0x00ffffff,
	SUBTYPE_ARM64E = 2,
	MAX_SLICES = 64,

	COMMAND_UNIXTHREAD = 0x05,
	COMMAND_UUID = 0x1b,
	THREAD_PC = 272,
	UUID_SIZE = 16,

	PROT_WRITE = 2,
	PROT_EXECUTE = 4,
	SECTION_TYPE = 0xff,
	SECTION_ZEROFILL = 1,

	SYMBOL_KIND = 0xee, /* with the bits that debugging entries set */
	SYMBOL_IN_SECTION = 0x0e,
	SYMBOL_EXTERNAL = 0x01,
};

#define COMMAND_MAIN UINT32_C(0x80000028)
#define COMMAND_CHAINED_FIXUPS UINT32_C(0x80000034)

static bool is_fat(struct span file)
{
	return span_be32(file, 0) == MAGIC_FAT || span_be32(file, 0) == MAGIC_FAT_64;
}

bool is_macho(struct span file)
{
	return span_u32(file, 0) == MAGIC_64 || span_u32(file, 0) == MAGIC_32 || is_fat(file);
}

static const char *architecture(uint32_t type, uint32_t subtype)
{
	if (type != CPU_ARM64)
		return NULL;
	return (subtype & SUBTYPE_MASK) == SUBTYPE_ARM64E ? "arm64e" : "arm64";
}

static int take_slice(struct image_loader *l, uint64_t record_off, bool wide)
{
	struct span file = l->image->file, r = span_from(file, record_off);
	uint64_t off = wide ? __builtin_bswap64(span_u64(r, 8)) : span_be32(r, 8);
	uint64_t size = wide ? __builtin_bswap64(span_u64(r, 16)) : span_be32(r, 12);

	if (!span_holds(file, off, size))
		return loader_error(l, record_off,
				    "a slice should take 0x%" PRIx64 " bytes from offset 0x%" PRIx64
				    ", but the file has 0x%zx",
				    size, off, file.len);
	l->image->file = span_clip(file, off, size);
	return 0;
}

static int choose_slice(struct image_loader *l, const char *wanted)
{
	struct image *image = l->image;
	struct span file = image->file;
	bool wide = span_be32(file, 0) == MAGIC_FAT_64;
	uint64_t count = span_be32(file, 4), size = wide ? 32 : 20, chosen = 0;
	const char *name = NULL, *other = NULL;

	if (count > MAX_SLICES || !span_holds(file, 8, count * size))
		return loader_error(l, 4, "a fat file of %zu bytes cannot have %" PRIu64 " slices",
				    file.len, count);
	if (!(image->slices = arena_alloc(l->arena, count, sizeof(*image->slices))))
		return -1;
	for (uint64_t off = 8; off < 8 + count * size; off += size) {
		const char *found = architecture(span_be32(file, off), span_be32(file, off + 4));

		if (!found)
			continue;
		image->slices[image->nslices++] = found;
		if (!name && (!wanted || strcmp(found, wanted) == 0)) {
			name = found;
			chosen = off;
		} else if (!name || strcmp(found, name) != 0) {
			other = found;
		}
	}
	if (!name)
		return loader_error(l, 0, "this fat file has no %s slice%s%s",
				    wanted ? wanted : "arm64", other ? "; it has " : "",
				    other ? other : "");
	if (other && !wanted)
		diag_remark(l->arena->diag, loc_file(l->image->name),
			    "reading the %s slice; for the other, give --slice %s", name, other);
	return take_slice(l, chosen, wide);
}

static int check_machine(struct image_loader *l, const char *slice)
{
	struct image *image = l->image;
	uint32_t type = span_u32(image->file, 4);

	if (type == CPU_ARM)
		return loader_error(l, 4,
				    "this Mach-O is for 32-bit ARM; only 64-bit ARM code is read");
	if (image->file.len < MACHO_HEADER_SIZE)
		return loader_error(l, image->file.len,
				    "the file ends here, inside the Mach-O header");
	image->architecture = architecture(type, span_u32(image->file, 8));
	if (!image->architecture || span_u32(image->file, 0) != MAGIC_64)
		return loader_error(
			l, 4, "this Mach-O is not for 64-bit ARM (CPU type 0x%" PRIx32 ")", type);
	if (slice && strcmp(slice, image->architecture) != 0)
		return loader_error(l, 8, "this Mach-O is %s, not %s", image->architecture, slice);
	return 0;
}

static bool is_loaded(const struct macho_segment *s)
{
	bool guard = !s->prot && !s->file_size; /* as __PAGEZERO is */

	return s->nsections || !(guard || strcmp(s->name, "__LINKEDIT") == 0);
}

static int read_layout(struct image_loader *l, const struct macho *m)
{
	ARRAY_EACH(const struct macho_segment, s, m->segments, m->nsegments) {
		struct image_segment segment = {
			.name = s->name,
			.addr = s->addr,
			.size = s->size,
			.file_off = s->file_off,
			.writable = s->prot & PROT_WRITE,
			.executable = s->prot & PROT_EXECUTE,
		};

		if (is_loaded(s) && loader_add_segment(l, segment, s->file_size) < 0)
			return -1;
	}
	if (loader_end_segments(l) < 0)
		return -1;
	for (size_t i = 0; i < m->nsections; i++) {
		const struct macho_section *s = &m->sections[i];
		bool zero_fill = (s->flags & SECTION_TYPE) == SECTION_ZEROFILL;
		bool code = s->flags & SECTION_INSTRUCTIONS || strcmp(s->name, "__text") == 0;
		struct image_section section = { s->name, NULL, s->addr, s->size, { 0 }, code };

		if (loader_carry_on(l, loader_add_section(l, section, zero_fill)) < 0)
			return -1;
	}
	return loader_end_sections(l);
}

static int read_symbols(struct image_loader *l, const struct macho *m)
{
	for (size_t i = 0; i < m->nsymbols; i++) {
		struct macho_symbol s = macho_symbol(m, i);
		struct image_symbol symbol = {
			.addr = s.value,
			.function = image_is_code(l->image, s.value),
			.global = s.type & SYMBOL_EXTERNAL,
		};

		if ((s.type & SYMBOL_KIND) == SYMBOL_IN_SECTION &&
		    loader_add_symbol(l, symbol, s.name) < 0)
			return -1;
	}
	return 0;
}

static void read_identity(struct image *image, const struct macho *m)
{
	const struct macho_command *uuid = macho_find_command(m, COMMAND_UUID);
	const struct macho_command *thread = macho_find_command(m, COMMAND_UNIXTHREAD);
	const struct macho_command *entry = macho_find_command(m, COMMAND_MAIN);

	if (uuid)
		image->uuid = span_clip(uuid->bytes, MACHO_COMMAND_SIZE, UUID_SIZE);
	if (thread && span_holds(thread->bytes, THREAD_PC, 8)) {
		image->entry = span_u64(thread->bytes, THREAD_PC);
		image->has_entry = true;
	} else if (entry) {
		image->entry = image->segments[0].addr + span_u64(entry->bytes, MACHO_COMMAND_SIZE);
		image->has_entry = true;
	}
}

/* Firmware says where its chains start in a section, and a program for dyld in a command. */
static int read_chains(struct image_loader *l, const struct macho *m)
{
	const struct image_section *starts = image_find_section(l->image, "__chain_starts");
	const struct macho_command *fixups = macho_find_command(m, COMMAND_CHAINED_FIXUPS);

	if (starts)
		return chains_read_section(l, starts);
	if (fixups)
		return chains_read_fixups(l, span_u32(fixups->bytes, 8),
					  span_u32(fixups->bytes, 12));
	return 0;
}

int load_macho(struct image_loader *l, const char *slice)
{
	struct image *image = l->image;
	struct macho m;

	image->format = IMAGE_MACHO;
	if (is_fat(image->file)) {
		if (choose_slice(l, slice) < 0 ||
		    !(image->name = arena_printf(l->arena, "%s (slice)", image->name)))
			return -1;
	}
	if (check_machine(l, slice) < 0 ||
	    loader_carry_on(l, macho_parse(&m, image->name, image->file, l->arena)) < 0 ||
	    (image->damaged && !m.nsegments) || read_layout(l, &m) < 0)
		return -1;
	read_identity(image, &m);
	if (loader_carry_on(l, read_symbols(l, &m)) < 0)
		return -1;
	return loader_carry_on(l, read_chains(l, &m));
}
