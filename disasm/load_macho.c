/* Thin and fat Mach-O files, and the chains in which firmware keeps its pointers. */
#include "disasm/loader.h"

#include "base/macho.h"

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

static int take_slice(struct loader *l, uint64_t record_off, bool wide)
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

static int choose_slice(struct loader *l, const char *wanted)
{
	struct span file = l->image->file;
	bool wide = span_be32(file, 0) == MAGIC_FAT_64;
	uint64_t count = span_be32(file, 4), size = wide ? 32 : 20, chosen = 0;
	const char *name = NULL, *other = NULL;

	if (count > MAX_SLICES || !span_holds(file, 8, count * size))
		return loader_error(l, 4, "a fat file of %zu bytes cannot have %" PRIu64 " slices",
				    file.len, count);
	for (uint64_t off = 8; off < 8 + count * size; off += size) {
		const char *found = architecture(span_be32(file, off), span_be32(file, off + 4));

		if (found && !name && (!wanted || strcmp(found, wanted) == 0)) {
			name = found;
			chosen = off;
		} else if (found) {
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

static int check_machine(struct loader *l, const char *slice)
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

static int read_layout(struct loader *l, const struct macho *m)
{
	for (const struct macho_segment *s = m->segments; s && s < m->segments + m->nsegments;
	     s++) {
		struct image_segment segment = { s->name,
						 s->addr,
						 s->size,
						 s->file_off,
						 { 0 },
						 s->prot & PROT_WRITE,
						 s->prot & PROT_EXECUTE };
		bool guard = !s->prot && !s->file_size && !s->nsections; /* as __PAGEZERO is */

		if (!guard && loader_add_segment(l, segment, s->file_size) < 0)
			return -1;
	}
	if (loader_end_segments(l) < 0)
		return -1;
	for (size_t i = 0; i < m->nsections; i++) {
		const struct macho_section *s = &m->sections[i];
		bool zero_fill = (s->flags & SECTION_TYPE) == SECTION_ZEROFILL;
		bool code = s->flags & SECTION_INSTRUCTIONS || strcmp(s->name, "__text") == 0;
		struct image_section section = { s->name, NULL, s->addr, s->size, { 0 }, code };

		if (loader_add_section(l, section, zero_fill) < 0)
			return -1;
	}
	return loader_end_sections(l);
}

static int read_symbols(struct loader *l, const struct macho *m)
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

/* The arm64e formats, by their numbers in dyld. They differ only in these two ways. */
static const struct chain_format {
	uint32_t number, stride;
	bool plain_is_offset;
} chain_formats[] = {
	{ 1, 8, false }, { 7, 4, true }, { 9, 8, true }, { 10, 4, false }, { 12, 8, true },
};

static struct image_pointer decode_pointer(const struct chain_format *format, uint64_t base,
					   uint64_t addr, uint64_t word)
{
	struct image_pointer p = { .addr = addr, .authenticated = word >> 63 };

	if (p.authenticated) {
		p.target = base + (uint32_t)word;
		p.diversity = (uint16_t)(word >> 32);
		p.address_diversity = word >> 48 & 1;
		p.key = word >> 49 & 3;
	} else {
		p.target =
			(format->plain_is_offset ? base : 0) + (word & ((UINT64_C(1) << 43) - 1));
		p.target |= (word >> 43 & 0xff) << 56;
	}
	return p;
}

/* Links only lead forward, so a chain loops by meeting another: the loader sees the overlap. */
static int follow_chain(struct loader *l, const struct chain_format *format, uint32_t start)
{
	uint64_t base = l->image->segments[0].addr, next;

	for (uint64_t addr = base + start;; addr += next * format->stride) {
		uint64_t word = span_u64(image_bytes(l->image, addr), 0);
		bool imported = word >> 62 & 1;

		if (imported)
			return diag_error(l->arena->diag, loc_file(l->image->name),
					  "the chained pointer at 0x%" PRIx64
					  " is to be imported, which firmware cannot do",
					  addr);
		if (loader_add_pointer(l, decode_pointer(format, base, addr, word)) < 0)
			return -1;
		if (!(next = word >> 51 & 0x7ff))
			return 0;
	}
}

static int read_chains(struct loader *l)
{
	const struct image_section *s = image_find_section(l->image, "__chain_starts");
	const struct chain_format *format = NULL;
	uint64_t off, count;

	if (!s || span_is_zero(s->bytes))
		return 0;
	off = s->segment->file_off + (s->addr - s->segment->addr);
	count = span_u32(s->bytes, 4);
	for (size_t i = 0; i < ARRAY_LEN(chain_formats); i++)
		if (chain_formats[i].number == span_u32(s->bytes, 0))
			format = &chain_formats[i];
	if (!format)
		return loader_error(l, off,
				    "pointer chains of format %" PRIu32
				    " are unknown; 1, 7, 9, 10 and 12 are read",
				    span_u32(s->bytes, 0));
	if (!span_holds(s->bytes, 8, 4 * count))
		return loader_error(l, off + 4,
				    "%zu bytes cannot hold the starts of %" PRIu64 " chains",
				    s->bytes.len, count);
	for (uint64_t i = 0; i < count; i++)
		if (follow_chain(l, format, span_u32(s->bytes, 8 + 4 * i)) < 0)
			return -1;
	return 0;
}

static void read_identity(struct loader *l, const struct macho *m)
{
	const struct macho_command *uuid = macho_find_command(m, COMMAND_UUID);
	const struct macho_command *thread = macho_find_command(m, COMMAND_UNIXTHREAD);

	if (uuid)
		l->image->uuid = span_clip(uuid->bytes, MACHO_COMMAND_SIZE, UUID_SIZE);
	l->image->has_entry = thread && span_holds(thread->bytes, THREAD_PC, 8);
	if (l->image->has_entry)
		l->image->entry = span_u64(thread->bytes, THREAD_PC);
	if (macho_find_command(m, COMMAND_CHAINED_FIXUPS))
		diag_remark(
			l->arena->diag, loc_file(l->image->name),
			"this is a program for dyld, not firmware; its pointers stay unresolved");
}

int load_macho(struct loader *l, const char *slice)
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
	    macho_parse(&m, image->name, image->file, l->arena) < 0 || read_layout(l, &m) < 0)
		return -1;
	read_identity(l, &m);
	return read_symbols(l, &m) < 0 ? -1 : read_chains(l);
}
