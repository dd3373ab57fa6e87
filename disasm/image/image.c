/* Looking things up in a loaded image. */
#include "disasm/image/image.h"

#include "disasm/image/search.h"

const struct image_segment *image_segment_at(const struct image *image, uint64_t addr)
{
	size_t n = COUNT_UP_TO(image->segments, image->nsegments, addr);
	const struct image_segment *s = n ? &image->segments[n - 1] : NULL;

	return s && addr - s->addr < s->size ? s : NULL;
}

const struct image_section *image_section_at(const struct image *image, uint64_t addr)
{
	size_t n = COUNT_UP_TO(image->sections, image->nsections, addr);
	const struct image_section *s = n ? &image->sections[n - 1] : NULL;

	return s && addr - s->addr < s->size ? s : NULL;
}

const struct image_pointer *image_pointer_at(const struct image *image, uint64_t addr)
{
	size_t n = COUNT_UP_TO(image->pointers, image->npointers, addr);

	return n && image->pointers[n - 1].addr == addr ? &image->pointers[n - 1] : NULL;
}

const struct image_symbol *image_symbol_at(const struct image *image, uint64_t addr)
{
	size_t below = addr ? COUNT_UP_TO(image->symbols, image->nsymbols, addr - 1) : 0;

	if (below == image->nsymbols || image->symbols[below].addr != addr)
		return NULL;
	return &image->symbols[below];
}

const struct image_symbol *image_symbol_before(const struct image *image, uint64_t addr)
{
	const struct image_section *section = image_section_at(image, addr);
	size_t n = COUNT_UP_TO(image->symbols, image->nsymbols, addr);

	if (!section || !n || image->symbols[n - 1].addr < section->addr)
		return NULL;
	return image_symbol_at(image, image->symbols[n - 1].addr);
}

const char *image_symbol_spelling(const struct image *image, const struct image_symbol *s)
{
	const char *name = s->link_name;

	return name + (image->format == IMAGE_MACHO && !s->given && name[0] == '_' && name[1]);
}

const struct image_section *image_find_section(const struct image *image, const char *name)
{
	for (size_t i = 0; i < image->nsections; i++)
		if (strcmp(image->sections[i].name, name) == 0)
			return &image->sections[i];
	return NULL;
}

struct span image_bytes(const struct image *image, uint64_t addr)
{
	const struct image_segment *s = image_segment_at(image, addr);

	return s ? span_from(s->bytes, addr - s->addr) : (struct span){ 0 };
}

bool image_is_code(const struct image *image, uint64_t addr)
{
	const struct image_section *s = image_section_at(image, addr);

	return s && s->code && addr % 4 == 0 && span_holds(s->bytes, addr - s->addr, 4);
}

const char *image_format_name(enum image_format format)
{
	static const char *const names[] = {
		[IMAGE_MACHO] = "macho",
		[IMAGE_ELF] = "elf",
		[IMAGE_RAW] = "raw",
	};

	return names[format];
}
