/* What the driver with ABI 3 asks of an .hwx: its commands, segments, symbols and stream. */
#include <stdlib.h>

#include "emulator/drm/hwx_private.h"
#include "program/stream.h"

enum {
	MAX_COMMANDS = 64,
	MAX_SEGMENT_BYTES = 256 << 20,
	MAX_STREAM_BYTES = 4 << 20,
	MAX_BANNER_BYTES = 4096,
	MAX_SYMBOLS = 4096,
	MAX_STRING_BYTES = 256 << 10,

	COMMAND_PORT = 0x40,
	FLAVOUR_TENSOR = 3,
	FLAVOUR_PROGRAM = 4,
	FLAG_RELOCATED = 0x100,
};

static bool has_name(struct span bytes, size_t off, const char *name)
{
	return span_starts_with(span_from(bytes, off), name) &&
	       is_zero_between(bytes, off + strlen(name), off + MACHO_NAME_SIZE);
}

static void take_range(struct validator *v, struct taken_ranges *taken, uint64_t start,
		       uint64_t size)
{
	bool is_free = size && size <= UINT64_MAX - start && taken->n < MAX_RANGES;

	for (size_t i = 0; is_free && i < taken->n; i++)
		is_free = start >= taken->at[i].start + taken->at[i].size ||
			  taken->at[i].start >= start + size;
	if (!require(v, is_free, "no segment, section or table is empty or overlaps another"))
		return;
	taken->at[taken->n].start = start;
	taken->at[taken->n++].size = size;
}

static struct span take_bytes(struct validator *v, uint64_t off, uint64_t size)
{
	require(v, span_holds(v->file, off, size), "segments and tables lie in the file");
	take_range(v, &v->file_bytes, off, size);
	return span_clip(v->file, off, size);
}

/* A segment: 08 name, 18 address, 20 size, 28 and 30 the same in the file, 38 and 3c protections.
 */
static void check_segment(struct validator *v, struct span c, uint32_t protection, size_t nsections,
			  bool in_file)
{
	uint64_t size = span_u64(c, 0x20), off = span_u64(c, 0x28), stored = span_u64(c, 0x30);

	require(v, span_u32(c, 0x38) == protection && span_u32(c, 0x3c) == protection,
		"a segment has the protections of its kind");
	require(v,
		span_u32(c, 0x40) == nsections &&
			c.len == MACHO_SEGMENT_SIZE + nsections * MACHO_SECTION_SIZE,
		"a segment has the sections of its kind");
	require(v,
		span_u64(c, 0x18) % PAGE_BYTES == 0 && size <= MAX_SEGMENT_BYTES &&
			(in_file ? off % PAGE_BYTES == 0 && stored <= size
				 : !off && !stored && size % PAGE_BYTES == 0),
		"a segment starts on a page, has at most 256 MiB, and is stored or not by its kind");
	take_range(v, &v->addresses, span_u64(c, 0x18), size);
	if (in_file)
		take_bytes(v, off, stored);
}

/* A section: 20 address, 28 size, 30 offset, 34 alignment, 38 and 3c relocations, 40 flags. */
static void read_section(struct validator *v, struct span c, size_t index, const char *name,
			 uint32_t flags, struct hwx_part *part)
{
	struct span s = span_from(c, MACHO_SEGMENT_SIZE + index * MACHO_SECTION_SIZE);
	uint64_t addr = span_u64(s, 0x20), size = span_u64(s, 0x28),
		 into = addr - span_u64(c, 0x18);
	uint64_t stored = span_u64(c, 0x30), room = stored ? stored : span_u64(c, 0x20);
	uint32_t off = span_u32(s, 0x30), alignment = span_u32(s, 0x34);
	uint64_t nrelocations = span_u32(s, 0x3c);

	require(v,
		has_name(s, 0, name) && !part->size &&
			span_equal(span_clip(s, 0x10, MACHO_NAME_SIZE),
				   span_clip(c, 8, MACHO_NAME_SIZE)),
		"a section has the name of its kind, and comes once");
	require(v,
		span_u32(s, 0x40) == (flags | (nrelocations ? FLAG_RELOCATED : 0)) &&
			is_zero_between(s, 0x44, MACHO_SECTION_SIZE),
		"a section has the flags of its kind");
	require(v,
		into <= room && size <= room - into && alignment < 32 &&
			(addr | off) % (UINT64_C(1) << alignment) == 0 &&
			(stored ? off == span_u64(c, 0x28) + into
				: !into && !off && !span_u32(s, 0x38)),
		"a section is aligned, and lies in its segment");
	require(v, !nrelocations || part == &v->h->text, "only __text has relocations");
	take_range(v, &v->section_addresses, addr, size);
	if (nrelocations)
		v->relocations =
			take_bytes(v, span_u32(s, 0x38), nrelocations * MACHO_RELOCATION_SIZE);
	if (v->broken)
		return;
	v->sections[v->nsections++] = part;
	*part = (struct hwx_part){ addr, size, span_u64(c, 0x20) - into, off,
				   (uint32_t)v->nsections };
}

static void read_surface(struct validator *v, struct span c)
{
	uint32_t direction = span_u32(c, 0x3c) == 1 ? 1 : 2;
	struct hwx_surface *surface;

	if (!require(v, v->h->nsurfaces < v->max_surfaces,
		     "there are at most 4 surfaces, or 16 for the wide load"))
		return;
	surface = &v->h->surfaces[v->h->nsurfaces++];
	surface->direction = direction;
	check_segment(v, c, direction, 1, false);
	read_section(v, c, 0, direction == 1 ? "__const" : "__data", direction == 1 ? 0x21 : 0x23,
		     &surface->part);
}

static void read_segment(struct validator *v, struct span c)
{
	struct hwx_contents *h = v->h;
	uint32_t flags = span_u32(c, 0x44), wanted_flags = 4;

	if (has_name(c, 8, "__PAGEZERO")) {
		check_segment(v, c, 0, 0, false);
		require(v, !span_u64(c, 0x18) && span_u64(c, 0x20) == PAGE_BYTES,
			"__PAGEZERO is one page at 0");
		v->has_page_zero = true;
	} else if (has_name(c, 8, "__FVMLIB")) {
		read_surface(v, c);
		wanted_flags = 6;
	} else if (has_name(c, 8, "__DATA")) {
		check_segment(v, c, 3, 1, false);
		read_section(v, c, 0, "__bss", 0x25, &h->scratch);
	} else if (has_name(c, 8, "__TEXT")) {
		check_segment(v, c, 5, 2, true);
		read_section(v, c, 0, "__text", 0x28, &h->text);
		read_section(v, c, 1, "__const", 0x26, &h->constants);
		if (!h->scratch.size || (v->lenient && !flags))
			wanted_flags = 0;
	} else if (require(v, has_name(c, 8, "__KERN_0"), "every segment is of a known kind")) {
		check_segment(v, c, 1, 1, true);
		read_section(v, c, 0, "__kern_0", 0x26, &h->kernel);
		require(v, h->kernel.addr % 64 == 0, "__kern_0 is aligned to 64 bytes");
	}
	require(v, flags == wanted_flags, "a segment has the flags of its kind");
}

static void read_command(struct validator *v, struct span c)
{
	uint32_t kind = span_u32(c, 0), flavour = span_u32(c, 8);

	if (kind == MACHO_SEGMENT) {
		read_segment(v, c);
	} else if (kind == MACHO_SYMTAB && c.len == MACHO_SYMTAB_SIZE && !v->symbol_table.len) {
		v->symbol_table = c;
	} else if (kind == COMMAND_PORT && c.len == 32 && v->nports < v->max_surfaces) {
		v->ports[v->nports++] = c;
	} else if (kind == MACHO_THREAD && flavour == FLAVOUR_TENSOR &&
		   v->ntensors < v->max_surfaces) {
		v->tensors[v->ntensors++] = c;
	} else if (kind == MACHO_THREAD && flavour == FLAVOUR_PROGRAM && !v->h->descriptor.len) {
		v->h->descriptor = c;
	} else if (kind == MACHO_IDENT && c.len <= MAX_BANNER_BYTES && !v->has_banner) {
		size_t end = 8 + span_string(c, 8).len;

		v->has_banner = require(v, end < c.len && is_zero_between(c, end, c.len),
					"the banner is one string");
	} else {
		v->has_note =
			require(v,
				kind == MACHO_NOTE && v->lenient && !v->has_note && c.len == 48 &&
					has_name(c, 8, "rt.version") && span_u64(c, 24) == 40 &&
					span_u64(c, 32) == 4 && !span_u32(c, 44),
				"every command is of a known kind and size, and not one too many");
	}
}

static void read_commands(struct validator *v, int64_t subtype)
{
	struct span header = v->file, commands;
	uint32_t n = span_u32(header, 16);

	require(v, span_u32(header, 8) == subtype, "the subtype is the chip's");
	require(v,
		span_u32(header, 0) == 0xbeefface && span_u32(header, 4) == 0x80 &&
			span_u32(header, 12) == 2 && span_u64(header, 24) == 0x200000 &&
			n <= MAX_COMMANDS,
		"the header is that of an executable .hwx with at most 64 commands");
	commands = take_bytes(v, 0, MACHO_HEADER_SIZE + (uint64_t)span_u32(header, 20));
	for (commands = span_from(commands, MACHO_HEADER_SIZE); n && !v->broken; n--) {
		uint32_t size = span_u32(commands, 4);

		if (require(v, size && size % 8 == 0 && size <= commands.len,
			    "a command is a multiple of 8 long, and lies among the commands"))
			read_command(v, span_clip(commands, 0, size));
		commands = span_from(commands, size);
	}
	require(v, !commands.len, "the commands have the size that the header gives");
	require(v,
		v->has_page_zero && v->h->text.size && v->h->descriptor.len && v->symbol_table.len,
		"there are __PAGEZERO, __TEXT, a program descriptor and a symbol table");
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A symbol: 00 name, 04 type, 05 section, 08 value. It gives a bit for the port that it names. */
static uint32_t check_symbol(struct validator *v, struct span symbol, struct span name)
{
	uint8_t type = span_u8(symbol, 4), number = span_u8(symbol, 5);
	uint64_t value = span_u64(symbol, 8);
	const struct hwx_part *section;

	if (v->lenient && (type == 0x20 || type == 0x80) && !number && !value)
		return 0;
	if (!require(v, (type | 1) == 0xf && number && number <= v->nsections,
		     "every symbol is in a section, and none is a stab"))
		return 0;
	section = v->sections[number - 1];
	require(v, value - section->addr < section->size + v->lenient,
		"every symbol lies inside its section");
	for (size_t i = 0; i < v->nports; i++)
		if (span_equal(name, span_string(v->ports[i], PORT_NAME)) &&
		    section == &v->h->surfaces[i].part && value == section->addr)
			return 1U << i;
	return 0;
}

static void validate_symbols(struct validator *v)
{
	size_t n = span_u32(v->symbol_table, 12);
	struct span symbols = take_bytes(v, span_u32(v->symbol_table, 8), n * MACHO_SYMBOL_SIZE);
	struct span strings =
		take_bytes(v, span_u32(v->symbol_table, 16), span_u32(v->symbol_table, 20));
	const char *names[MAX_SYMBOLS];
	uint32_t named = 0;

	require(v, n <= MAX_SYMBOLS && strings.len <= MAX_STRING_BYTES && !span_u8(strings, 0),
		"there are at most 4096 symbols, with 256 KiB of names after an empty one");
	for (size_t i = 0; i < n && !v->broken; i++) {
		struct span symbol = span_from(symbols, i * MACHO_SYMBOL_SIZE);
		struct span name = span_string(strings, span_u32(symbol, 0));

		require(v,
			name.len && name.len < MAX_NAME_BYTES &&
				span_holds(strings, span_u32(symbol, 0), name.len + 1),
			"a symbol's name has 1 to 255 bytes");
		names[i] = (const char *)name.data;
		named |= check_symbol(v, symbol, name);
	}
	if (!require(v, named == (1U << v->nports) - 1, "each port has a symbol at its start"))
		return;
	qsort(names, n, sizeof(*names), compare_names);
	for (size_t i = 1; i < n; i++)
		require(v, strcmp(names[i - 1], names[i]) != 0, "the symbols have different names");
}

/* `is_value` gets a mark for each word that a packet writes to a register. */
static void validate_writes(struct validator *v, const struct program *p, struct span stream,
			    bool *is_value)
{
	ARRAY_EACH(const struct task, t, p->tasks, p->ntasks) {
		struct write_cursor cursor = task_writes(t, FRAMING_SIZED);
		struct write w;

		while (write_next(&cursor, &w)) {
			require(v, ranges_contain(&p->gen->linux_registers, w.addr),
				"packets write only to the blocks that the driver lists");
			is_value[(size_t)(t->bytes - stream.data) / 4 + cursor.index - 1] = true;
		}
	}
}

static void validate_relocations(struct validator *v, struct span stream, bool *is_value)
{
	const struct hwx_part *kernel = &v->h->kernel;

	for (size_t off = 0; off < v->relocations.len; off += MACHO_RELOCATION_SIZE) {
		uint32_t at = span_u32(v->relocations, off);

		if (require(v,
			    at % 4 == 0 && at < stream.len && is_value[at / 4] &&
				    span_u32(v->relocations, off + 4) ==
					    (7U << 24 | kernel->number) &&
				    span_u32(stream, at) < kernel->size,
			    "each relocation is of a value of its own, which points into __kern_0"))
			is_value[at / 4] = false;
	}
}

static void validate_stream(struct validator *v, struct stand_in_tasks *t)
{
	struct span stream = span_clip(v->file, v->h->text.file_off, v->h->text.size);
	uint32_t first = span_u32(stream, 0);
	struct stream_shape shape;
	bool *is_value;

	if (!require(v, stream.len <= MAX_STREAM_BYTES && stream.len % 4 == 0,
		     "the stream is whole words, and has at most 4 MiB") ||
	    !require(v,
		     (first == 1 || (v->lenient && !first)) &&
			     is_zero_between(stream, 4, PREAMBLE_BYTES),
		     "the preamble is a 1 and zeros") ||
	    (v->broken = engine_walk(t, stream, &shape)))
		return;
	require(v, shape.end == stream.len || (v->lenient && stream.len % SIZED_ALIGNMENT == 0),
		"the last task ends the stream");
	is_value = arena_alloc(&t->p->arena, stream.len / 4, sizeof(*is_value));
	if (!require(v, is_value, "there is memory to check the stream"))
		return;
	validate_writes(v, t->p, stream, is_value);
	validate_relocations(v, stream, is_value);
}

const char *hwx_validate(struct hwx_contents *h, struct span file, bool wide,
			 struct stand_in_tasks *t)
{
	struct validator v = { .file = file,
			       .h = h,
			       .lenient = t->p->gen->linux_lenient,
			       .max_surfaces = wide ? MAX_SURFACES : NARROW_SURFACES };
	size_t noutputs = 0;

	*h = (struct hwx_contents){ 0 };
	read_commands(&v, t->p->gen->subtype);
	ARRAY_EACH(const struct hwx_surface, s, h->surfaces, h->nsurfaces)
		noutputs += s->direction == 2;
	require(&v, noutputs && noutputs < h->nsurfaces && (wide || noutputs == 1),
		"there is an input, and an output; only the wide load takes several outputs");
	if (require(&v, v.nports == h->nsurfaces && v.ntensors == h->nsurfaces,
		    "each surface has a port's command and a tensor descriptor"))
		validate_tensors(&v);
	if (!v.broken)
		validate_symbols(&v);
	if (!v.broken)
		validate_stream(&v, t);
	if (!v.broken)
		validate_program(&v, t->p);
	return v.broken;
}
