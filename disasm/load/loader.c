/* What the loaders share: checking and ordering the parts of an image, and resolving pointers. */
#include "disasm/load/loader.h"

#include <stdlib.h>

#include "disasm/image/demangle.h"

enum {
	MAX_SECTIONS = 1 << 12,
	MAX_POINTERS = 1 << 21,
	MAX_NAME_MIB = 64, /* names can share their bytes, so the file's size is no bound */
};

#define SORT(array, n, compare) ((n) ? qsort(array, n, sizeof(*(array)), compare) : (void)0)

int loader_carry_on(struct image_loader *l, int status)
{
	l->image->damaged |= status < 0;
	return l->arena->diag && l->arena->diag->no_memory ? -1 : 0;
}

int loader_cut_off(struct image_loader *l, const char *what, uint64_t off, uint64_t size)
{
	if (!l->image->damaged)
		loader_error(l, l->image->file.len,
			     "the file ends here, cut off or damaged: %s should take 0x%" PRIx64
			     " bytes from offset 0x%" PRIx64,
			     what, size, off);
	l->image->damaged = true;
	return -1;
}

int loader_add_segment(struct image_loader *l, struct image_segment segment, uint64_t file_size)
{
	struct image *image = l->image;

	if (!segment.size)
		return 0;
	if (file_size && !span_holds(image->file, segment.file_off, file_size))
		loader_cut_off(l, "a segment", segment.file_off, file_size);
	if (segment.size > UINT64_MAX - segment.addr)
		return image_error(l, "0x%" PRIx64 " bytes at 0x%" PRIx64 " pass the end of memory",
				   segment.size, segment.addr);
	if (image->nsegments == MAX_SEGMENTS)
		return image_error(l, "more than %d segments", MAX_SEGMENTS);
	segment.bytes = span_clip(image->file, segment.file_off, MIN(file_size, segment.size));
	return segment.name ? ARENA_APPEND(l->arena, image->segments, image->nsegments, segment)
			    : -1;
}

static int compare_segments(const void *a, const void *b)
{
	const struct image_segment *x = a, *y = b;

	return COMPARE(x->addr, y->addr);
}

int loader_end_segments(struct image_loader *l)
{
	struct image *image = l->image;
	uint64_t total = 0;

	if (!image->nsegments)
		return image_error(l, "there is nothing to load: it has no segments");
	SORT(image->segments, image->nsegments, compare_segments);
	for (size_t i = 0; i < image->nsegments; i++) {
		const struct image_segment *s = &image->segments[i];

		if (i && s->addr - s[-1].addr < s[-1].size)
			return image_error(
				l, "the segments at 0x%" PRIx64 " and 0x%" PRIx64 " overlap",
				s[-1].addr, s->addr);
		total += s->bytes.len;
	}
	if (total > 2 * (uint64_t)image->file.len)
		return image_error(l, "its segments load the same bytes again and again");
	return 0;
}

int loader_add_section(struct image_loader *l, struct image_section section, bool zero_fill)
{
	struct image *image = l->image;
	const struct image_segment *segment = image_segment_at(image, section.addr);

	if (!section.name || !section.size)
		return section.name ? 0 : -1;
	if (!segment || section.size > segment->size - (section.addr - segment->addr))
		return image_error(l,
				   "section %s, 0x%" PRIx64 " bytes at 0x%" PRIx64
				   ", is not inside a segment",
				   section.name, section.size, section.addr);
	if (image->nsections == MAX_SECTIONS)
		return image_error(l, "more than %d sections", MAX_SECTIONS);
	section.segment = segment;
	section.bytes = span_clip(segment->bytes, section.addr - segment->addr,
				  zero_fill ? 0 : section.size);
	return ARENA_APPEND(l->arena, image->sections, image->nsections, section);
}

static int compare_sections(const void *a, const void *b)
{
	const struct image_section *x = a, *y = b;

	return COMPARE(x->addr, y->addr);
}

static int fill_bare_segment(struct image_loader *l, const struct image_segment *segment)
{
	struct image_section whole = {
		.name = segment->executable ? ".text" : ".data",
		.addr = segment->addr,
		.size = segment->size,
		.code = segment->executable,
	};

	for (size_t i = 0; i < l->image->nsections; i++)
		if (l->image->sections[i].segment == segment)
			return 0;
	return loader_add_section(l, whole, false);
}

int loader_end_sections(struct image_loader *l)
{
	struct image *image = l->image;

	for (size_t i = 0; i < image->nsegments; i++)
		if (fill_bare_segment(l, &image->segments[i]) < 0)
			return -1;
	SORT(image->sections, image->nsections, compare_sections);
	for (size_t i = 1; i < image->nsections; i++) {
		const struct image_section *s = &image->sections[i];

		if (s->addr - s[-1].addr < s[-1].size)
			return image_error(l, "the sections %s and %s overlap at 0x%" PRIx64,
					   s[-1].name, s->name, s->addr);
	}
	return 0;
}

int loader_add_pointer(struct image_loader *l, struct image_pointer pointer)
{
	struct image *image = l->image;

	if (image_bytes(image, pointer.addr).len < POINTER_SIZE)
		return image_error(l, "a pointer at 0x%" PRIx64 " lies outside the file's data",
				   pointer.addr);
	if (image->npointers == MAX_POINTERS)
		return image_error(l, "more than %d pointers", MAX_POINTERS);
	return ARENA_APPEND(l->arena, image->pointers, image->npointers, pointer);
}

int loader_add_symbol(struct image_loader *l, struct image_symbol symbol, struct span link_name)
{
	if (!link_name.len)
		return 0;
	l->name_bytes += link_name.len;
	if (l->name_bytes > (size_t)MAX_NAME_MIB << 20)
		return image_error(l, "its symbols' names take more than %d MiB", MAX_NAME_MIB);
	if (l->image->nsymbols == MAX_SYMBOLS)
		return image_error(l, "more than %d symbols", MAX_SYMBOLS);
	symbol.link_name = arena_string(l->arena, link_name);
	return symbol.link_name
		       ? ARENA_APPEND(l->arena, l->image->symbols, l->image->nsymbols, symbol)
		       : -1;
}

static bool may_be_address(const struct image *image, uint64_t word)
{
	return word && image_segment_at(image, word) &&
	       (word % 4 == 0 || !section_is_only_code(image_section_at(image, word)));
}

static int guess_pointers(struct image_loader *l, const struct image_section *s)
{
	for (uint64_t off = -s->addr % POINTER_SIZE; span_holds(s->bytes, off, POINTER_SIZE);
	     off += POINTER_SIZE) {
		struct image_pointer p = { .addr = s->addr + off,
					   .target = span_u64(s->bytes, off) };

		if (may_be_address(l->image, p.target) && loader_add_pointer(l, p) < 0)
			return -1;
	}
	return 0;
}

static int compare_pointers(const void *a, const void *b)
{
	const struct image_pointer *x = a, *y = b;

	return x->addr != y->addr ? COMPARE(x->addr, y->addr) : COMPARE(x->target, y->target);
}

/* Gives the segment bytes of its own, with the targets in place of their encodings. */
static int resolve_segment(struct image_loader *l, struct image_segment *s)
{
	struct image *image = l->image;
	uint8_t *copy = NULL;

	for (size_t i = 0; i < image->npointers; i++) {
		const struct image_pointer *p = &image->pointers[i];
		uint64_t off = p->addr - s->addr;

		if (off >= s->size || span_u64(s->bytes, off) == p->target)
			continue;
		if (!copy &&
		    !(s->bytes.data = copy = arena_copy(l->arena, s->bytes.data, s->bytes.len)))
			return -1;
		store_le64(copy + off, p->target);
	}
	ARRAY_EACH(struct image_section, t, image->sections, image->nsections)
		if (t->segment == s)
			t->bytes = span_clip(s->bytes, t->addr - s->addr, t->bytes.len);
	return 0;
}

/* An ELF file that kept its static relocations lists a pointer twice. */
static int resolve_pointers(struct image_loader *l)
{
	struct image *image = l->image;
	size_t n = 0;

	SORT(image->pointers, image->npointers, compare_pointers);
	ARRAY_EACH(const struct image_pointer, p, image->pointers, image->npointers)
		if (!n || p->addr - image->pointers[n - 1].addr >= POINTER_SIZE)
			image->pointers[n++] = *p;
	image->npointers = n;
	for (size_t i = 0; i < image->nsegments; i++)
		if (resolve_segment(l, &image->segments[i]) < 0)
			return -1;
	return 0;
}

static unsigned rank(const struct image_symbol *s)
{
	return 8U * s->given + 4U * s->function + 2U * (s->name[0] != '_') + s->global;
}

static int compare_symbols(const void *a, const void *b)
{
	const struct image_symbol *x = a, *y = b;

	if (x->addr != y->addr)
		return COMPARE(x->addr, y->addr);
	if (rank(x) != rank(y))
		return COMPARE(rank(y), rank(x));
	return strcmp(x->link_name, y->link_name);
}

void image_sort_symbols(struct image *image)
{
	SORT(image->symbols, image->nsymbols, compare_symbols);
}

static int name_symbols(struct image_loader *l)
{
	struct image *image = l->image;
	struct demangler demangler = { .arena = l->arena };

	for (size_t i = 0; i < image->nsymbols; i++) {
		struct image_symbol *s = &image->symbols[i];

		if (!(s->name = demangle(&demangler, image_symbol_spelling(image, s))))
			return -1;
	}
	image_sort_symbols(image);
	return 0;
}

int loader_finish(struct image_loader *l)
{
	struct image *image = l->image;

	image->pointers_guessed = !image->npointers && !l->lists_pointers;
	for (size_t i = 0; image->pointers_guessed && i < image->nsections; i++) {
		const struct image_section *s = &image->sections[i];

		if (!section_is_only_code(s) && guess_pointers(l, s) < 0)
			return -1;
	}
	return resolve_pointers(l) < 0 ? -1 : name_symbols(l);
}
