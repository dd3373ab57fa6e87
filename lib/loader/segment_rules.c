/* What the driver with ABI 3 wants of the segments and sections of an .hwx. */
#include "loader/private.h"

#include "container/hwx/hwx.h"

enum {
	MAX_SEGMENT_MIB = 256,
	SECTION_RESERVED = 0x44,
};

static const struct segment_kind {
	const char *name;
	uint32_t prot, flags;
	size_t least, most;
	bool stored;
	struct {
		const char *name;
		uint32_t type;
	} sections[2];
} segment_kinds[] = {
	{ "__PAGEZERO", 0, SEGMENT_NO_RELOCATIONS, 1, 1, false, { { 0 } } },
	{ "__DATA",
	  PROT_READ_BIT | PROT_WRITE_BIT,
	  SEGMENT_NO_RELOCATIONS,
	  0,
	  1,
	  false,
	  { { "__bss", SECTION_TYPE_SCRATCH } } },
	{ "__FVMLIB",
	  PROT_READ_BIT,
	  SEGMENT_IS_PORT | SEGMENT_NO_RELOCATIONS,
	  0,
	  MAX_PORTS,
	  false,
	  { { "__const", SECTION_TYPE_INPUT } } },
	{ "__FVMLIB",
	  PROT_WRITE_BIT,
	  SEGMENT_IS_PORT | SEGMENT_NO_RELOCATIONS,
	  0,
	  MAX_PORTS,
	  false,
	  { { "__data", SECTION_TYPE_OUTPUT } } },
	{ "__TEXT",
	  PROT_READ_BIT | PROT_EXECUTE_BIT,
	  0,
	  1,
	  1,
	  true,
	  { { "__text", SECTION_TYPE_TEXT }, { "__const", SECTION_TYPE_CONST } } },
	{ "__KERN_0",
	  PROT_READ_BIT,
	  SEGMENT_NO_RELOCATIONS,
	  0,
	  1,
	  true,
	  { { "__kern_0", SECTION_TYPE_CONST } } },
};

static bool overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
	return a_size && b_size && (a < b ? b - a < a_size : a - b < b_size);
}

static bool is_in_place(const struct macho_segment *g, const struct macho_section *s, bool stored)
{
	uint64_t off = s->addr - g->addr;

	if (s->addr < g->addr || off > g->size || s->size > g->size - off || s->align > 31 ||
	    s->addr % (UINT64_C(1) << s->align))
		return false;
	if (!stored)
		return !off && !s->file_off && !s->relocations_off;
	return s->file_off == g->file_off + off && off + s->size <= g->file_size;
}

static void check_sections(struct loader_checker *c, const struct macho_segment *g,
			   const struct segment_kind *kind)
{
	size_t n = kind->sections[1].name ? 2 : kind->sections[0].name ? 1 : 0;

	if (g->nsections != n) {
		loader_refuses(c, HWX_SEGMENTS, "%s has %zu sections, and must have %zu", g->name,
			       g->nsections, n);
		return;
	}
	for (size_t i = 0; i < n; i++) {
		const struct macho_section *s = &c->p->macho.sections[g->first_section + i];
		bool relocated = s->nrelocations && kind->sections[i].type == SECTION_TYPE_TEXT;
		uint32_t flags = kind->sections[i].type | (relocated ? SECTION_HAS_RELOCATIONS : 0);

		if (strcmp(s->name, kind->sections[i].name) != 0 || s->flags != flags ||
		    (s->nrelocations && !relocated))
			loader_refuses(c, HWX_SEGMENTS,
				       "%s has the section %s with flags 0x%" PRIx32
				       ", where %s with 0x%" PRIx32 " must be",
				       g->name, s->name, s->flags, kind->sections[i].name, flags);
		if (!s->size)
			loader_refuses(c, HWX_SEGMENTS, "%s,%s is empty", g->name, s->name);
		else if (!is_in_place(g, s, kind->stored) ||
			 (i && overlap(s->addr, s->size, s[-1].addr, s[-1].size)))
			loader_refuses(c, HWX_SEGMENTS, "%s,%s does not lie as its segment says",
				       g->name, s->name);
	}
}

static void check_extent(struct loader_checker *c, const struct macho_segment *g,
			 const struct segment_kind *kind)
{
	if (g->size > (uint64_t)MAX_SEGMENT_MIB << 20)
		loader_refuses(c, HWX_SEGMENTS, "%s has %" PRIu64 " bytes, more than %d MiB",
			       g->name, g->size, MAX_SEGMENT_MIB);
	if (!kind->prot && (g->addr || g->size != PAGE_BYTES))
		loader_refuses(c, HWX_SEGMENTS, "%s must be one page at address 0", g->name);
	if (g->addr % PAGE_BYTES || g->file_off % PAGE_BYTES ||
	    (kind->stored ? !g->file_off || g->file_size > g->size
			  : g->size % PAGE_BYTES || g->file_off || g->file_size))
		loader_refuses(c, HWX_SEGMENTS, "%s must be whole pages, %s", g->name,
			       kind->stored ? "after the load commands"
					    : "with no bytes in the file");
	for (const struct macho_segment *other = c->p->macho.segments; other < g; other++)
		if (overlap(g->addr, g->size, other->addr, other->size) ||
		    overlap(g->file_off, g->file_size, other->file_off, other->file_size))
			loader_refuses(c, HWX_SEGMENTS, "%s overlaps %s", g->name, other->name);
}

static void check_segments(struct loader_checker *c, const struct macho *m)
{
	size_t counts[ARRAY_LEN(segment_kinds)] = { 0 };
	bool after_scratch = false;

	ARRAY_EACH(const struct macho_segment, g, m->segments, MIN(m->nsegments, ABI3_COMMANDS)) {
		const struct segment_kind *kind = NULL;
		uint32_t flags;

		ARRAY_EACH(const struct segment_kind, k, segment_kinds, ARRAY_LEN(segment_kinds))
			if (strcmp(k->name, g->name) == 0 && k->prot == g->prot &&
			    k->prot == g->max_prot)
				kind = k;
		if (!kind) {
			loader_refuses(
				c, HWX_SEGMENTS,
				"the driver takes no segment %s with the protections %" PRIu32
				" and %" PRIu32,
				g->name, g->prot, g->max_prot);
			continue;
		}
		counts[kind - segment_kinds]++;
		after_scratch |= kind->sections[0].type == SECTION_TYPE_SCRATCH;
		flags = kind->flags;
		if (!flags && after_scratch && (g->flags || !c->p->gen->linux_lenient))
			flags = SEGMENT_NO_RELOCATIONS;
		if (g->flags != flags)
			loader_refuses(c, HWX_SEGMENTS,
				       "%s has the flags %" PRIu32 ", and must have %" PRIu32,
				       g->name, g->flags, flags);
		check_extent(c, g, kind);
		check_sections(c, g, kind);
	}
	for (size_t i = 0; i < ARRAY_LEN(segment_kinds); i++)
		if (counts[i] < segment_kinds[i].least || counts[i] > segment_kinds[i].most)
			loader_refuses(c, HWX_SEGMENTS, "there are %zu segments %s", counts[i],
				       segment_kinds[i].name);
}

static bool is_padded_name(struct span field)
{
	field = span_clip(field, 0, MACHO_NAME_SIZE);
	return span_is_zero(span_from(field, span_string(field, 0).len));
}

static void check_spare_bytes(struct loader_checker *c, const struct macho_command *command)
{
	struct span name = span_clip(command->bytes, MACHO_COMMAND_SIZE, MACHO_NAME_SIZE);
	bool clean = is_padded_name(name);

	for (size_t off = MACHO_SEGMENT_SIZE; off < command->bytes.len; off += MACHO_SECTION_SIZE) {
		struct span section = span_clip(command->bytes, off, MACHO_SECTION_SIZE);

		clean &= is_padded_name(section) &&
			 span_equal(span_clip(section, MACHO_NAME_SIZE, MACHO_NAME_SIZE), name) &&
			 span_is_zero(span_from(section, SECTION_RESERVED));
	}
	if (!clean)
		loader_refuses(
			c, HWX_SEGMENTS,
			"the command at 0x%zx has stray bytes after a name or in a reserved word, "
			"or a section that names another segment",
			command->file_off);
}

static struct extent extent_of(const struct macho *m, struct span part)
{
	return (struct extent){ part.len ? (size_t)(part.data - m->file.data) : 0, part.len };
}

static void check_tables(struct loader_checker *c, const struct macho *m)
{
	const struct macho_section *text = macho_find_section(m, "__TEXT", "__text");
	const struct macho_command *last = &m->commands[m->ncommands - 1];
	const struct extent parts[] = {
		{ 0, last->file_off + last->bytes.len },
		extent_of(m, m->symbols),
		extent_of(m, m->strings),
		{ text ? text->relocations_off : 0,
		  text ? (size_t)text->nrelocations * MACHO_RELOCATION_SIZE : 0 },
	};
	bool apart = true;

	ARRAY_EACH(const struct extent, part, parts, ARRAY_LEN(parts)) {
		for (const struct extent *other = parts; other < part; other++)
			apart &= !overlap(part->file_off, part->size, other->file_off, other->size);
		ARRAY_EACH(const struct macho_segment, g, m->segments, m->nsegments)
			apart &= !overlap(part->file_off, part->size, g->file_off, g->file_size);
	}
	if (!apart)
		loader_refuses(
			c, HWX_SEGMENTS,
			"two of the load commands, the symbols, their names, the relocations and "
			"the segments share bytes of the file");
	if (text && text->size % 4)
		loader_refuses(c, HWX_SEGMENTS, "__TEXT,__text is no whole number of words");
}

void loader_check_segments(struct loader_checker *c)
{
	const struct macho *m = &c->p->macho;

	check_segments(c, m);
	check_tables(c, m);
	ARRAY_EACH(const struct macho_command, command, m->commands,
		   MIN(m->ncommands, ABI3_COMMANDS))
		if (command->kind == MACHO_SEGMENT)
			check_spare_bytes(c, command);
}
