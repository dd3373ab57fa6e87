#include "base/macho_write.h"

int macho_plan_segment(struct macho_plan *m, struct macho_segment segment)
{
	struct macho_segment *s = ARENA_PUSH(m->arena, m->segments, m->nsegments);

	if (!s)
		return -1;
	*s = segment;
	s->addr = m->next_addr;
	s->first_section = m->nsections;
	return 0;
}

size_t macho_plan_section(struct macho_plan *m, struct macho_section section)
{
	struct macho_segment *g = &m->segments[m->nsegments - 1];
	struct macho_section *s = ARENA_PUSH(m->arena, m->sections, m->nsections);

	if (!s)
		return 0;
	*s = section;
	s->segment = m->nsegments - 1;
	s->addr = g->nsections++ ? round_up(s[-1].addr + s[-1].size, UINT64_C(1) << s->align)
				 : g->addr;
	g->size = round_up(s->addr + s->size - g->addr, m->page_size);
	g->file_size = s->bytes.data ? g->size : g->file_size;
	m->next_addr = g->addr + g->size;
	return m->nsections;
}

void macho_plan_command(struct macho_plan *m, uint32_t kind, struct out *command)
{
	out_align(command, 8);
	out_put32(command, 0, kind);
	out_put32(command, 4, (uint32_t)command->len);
	out_bytes(&m->commands, command->buf, command->len);
	if (command->error)
		m->commands.error = command->error;
	command->len = 0;
	m->ncommands++;
}

void macho_plan_symbol(struct macho_plan *m, struct macho_symbol symbol)
{
	out_pad_to(&m->strings, 1);
	out_le32(&m->symbols, symbol.name.len ? (uint32_t)m->strings.len : 0);
	out_le32(&m->symbols,
		 symbol.type | (uint32_t)symbol.section << 8 | (uint32_t)symbol.desc << 16);
	out_le64(&m->symbols, symbol.value);
	if (symbol.name.len) {
		out_bytes(&m->strings, symbol.name.data, symbol.name.len);
		out_char(&m->strings, '\0');
	}
}

static void write_name(struct out *o, const char *name)
{
	size_t end = o->len + MACHO_NAME_SIZE;

	out_str(o, name);
	out_pad_to(o, end);
}

static void write_words(struct out *o, const uint32_t *words, size_t n)
{
	for (size_t i = 0; i < n; i++)
		out_le32(o, words[i]);
}

static size_t segment_command_size(const struct macho_segment *g)
{
	return MACHO_SEGMENT_SIZE + g->nsections * MACHO_SECTION_SIZE;
}

static void write_segment(const struct macho_plan *m, const struct macho_segment *g, struct out *o)
{
	write_words(o, (const uint32_t[]){ MACHO_SEGMENT, (uint32_t)segment_command_size(g) }, 2);
	write_name(o, g->name);
	out_le64(o, g->addr);
	out_le64(o, g->size);
	out_le64(o, g->file_off);
	out_le64(o, g->file_size);
	write_words(o, (const uint32_t[]){ g->max_prot, g->prot, (uint32_t)g->nsections, g->flags },
		    4);
	for (size_t i = 0; i < g->nsections; i++) {
		const struct macho_section *s = &m->sections[g->first_section + i];

		write_name(o, s->name);
		write_name(o, g->name);
		out_le64(o, s->addr);
		out_le64(o, s->size);
		write_words(o,
			    (const uint32_t[]){ s->file_off, s->align, s->relocations_off,
						s->nrelocations, s->flags, 0, 0, 0 },
			    8);
	}
}

/* False if they do not fit the 32 bits that a section has for its offset. */
static bool place_segments(struct macho_plan *m, uint64_t relocations_off)
{
	uint64_t off = round_up(relocations_off + m->relocations.len, m->page_size);

	ARRAY_EACH(struct macho_segment, g, m->segments, m->nsegments) {
		if (g->file_size > UINT32_MAX - off)
			return false;
		g->file_off = g->file_size ? off : 0;
		for (size_t i = 0; i < g->nsections; i++) {
			struct macho_section *s = &m->sections[g->first_section + i];

			s->file_off = s->bytes.data ? (uint32_t)(off + (s->addr - g->addr)) : 0;
			s->relocations_off = s->nrelocations ? (uint32_t)relocations_off : 0;
		}
		off += g->file_size;
	}
	return true;
}

static void write_contents(const struct macho_plan *m, struct out *o)
{
	ARRAY_EACH(const struct macho_section, s, m->sections, m->nsections) {
		if (s->bytes.data && m->segments[s->segment].file_size) {
			out_pad_to(o, s->file_off);
			out_bytes(o, s->bytes.data, s->bytes.len);
		}
	}
	out_align(o, m->page_size);
}

int macho_write(struct macho_plan *m, struct out *o, struct loc at)
{
	size_t commands_size = m->commands.len + MACHO_SYMTAB_SIZE, symbols_off, strings_off,
	       relocations_off;

	out_pad_to(&m->strings, 1);
	if (m->commands.error || m->symbols.error || m->strings.error || m->relocations.error)
		return diag_no_memory(m->arena->diag);
	if (m->nsegments + m->ncommands >= MACHO_MAX_COMMANDS || m->nsections > MACHO_MAX_SECTIONS)
		return diag_error(
			m->arena->diag, at,
			"the container would have more than %d load commands or %d sections",
			MACHO_MAX_COMMANDS, MACHO_MAX_SECTIONS);
	for (size_t i = 0; i < m->nsegments; i++)
		commands_size += segment_command_size(&m->segments[i]);
	symbols_off = MACHO_HEADER_SIZE + commands_size;
	strings_off = symbols_off + m->symbols.len;
	relocations_off = (size_t)round_up(strings_off + m->strings.len, 8);
	if (!place_segments(m, relocations_off))
		return diag_error(m->arena->diag, at, "the container would be larger than 4 GiB");

	write_words(o,
		    (const uint32_t[]){ m->magic, m->cpu_type, m->cpu_subtype, m->file_type,
					(uint32_t)(m->nsegments + m->ncommands + 1),
					(uint32_t)commands_size, m->flags, 0 },
		    8);
	for (size_t i = 0; i < m->nsegments; i++)
		write_segment(m, &m->segments[i], o);
	out_bytes(o, m->commands.buf, m->commands.len);
	write_words(o,
		    (const uint32_t[]){ MACHO_SYMTAB, MACHO_SYMTAB_SIZE, (uint32_t)symbols_off,
					(uint32_t)(m->symbols.len / MACHO_SYMBOL_SIZE),
					(uint32_t)strings_off, (uint32_t)m->strings.len },
		    6);
	out_bytes(o, m->symbols.buf, m->symbols.len);
	out_bytes(o, m->strings.buf, m->strings.len);
	out_pad_to(o, relocations_off);
	out_bytes(o, m->relocations.buf, m->relocations.len);
	write_contents(m, o);
	return 0;
}

void macho_plan_release(struct macho_plan *m)
{
	out_release(&m->commands);
	out_release(&m->symbols);
	out_release(&m->strings);
	out_release(&m->relocations);
}
