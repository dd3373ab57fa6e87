#include "disasm/load/chains.h"

enum {
	STARTS_HEADER = 8, /* of the section: the format and the count */

	FIXUPS_STARTS = 4,    /* in dyld's header: where the list of segments is */
	SEGMENT_PAGES = 22,   /* in a segment's record: where its pages' first pointers are */
	NO_POINTERS = 0xffff, /* in a page */

	MIN_FOUND = 3,		 /* pointers, for words in a dump to count as chains */
	MAX_ZERO_FILL = 1 << 24, /* how far past a dump's end they may point */
};

/* By their numbers in dyld. */
static const struct chain_format {
	uint32_t number, stride;
	bool arm64e, plain_is_offset;
} formats[] = {
	{ 1, 8, true, false }, { 2, 4, false, false }, { 6, 4, false, true }, { 7, 4, true, true },
	{ 9, 8, true, true },  { 10, 4, true, false }, { 12, 8, true, true },
};

struct chain_link {
	struct image_pointer pointer;
	uint64_t next; /* in bytes; 0 ends the chain */
	bool imported;
};

struct walker {
	struct image_loader *loader;
	const struct chain_format *format;
	uint8_t *taken; /* a bit for each byte of the file that is in a pointer */
};

static uint64_t bits(uint64_t word, unsigned lsb, unsigned width)
{
	return word >> lsb & ((UINT64_C(1) << width) - 1);
}

static struct chain_link decode(const struct chain_format *format, const struct image *image,
				uint64_t addr)
{
	uint64_t word = span_u64(image_bytes(image, addr), 0), base = image->segments[0].addr;
	unsigned width = format->arm64e ? 43 : 36;
	struct chain_link link = {
		.pointer = { .addr = addr, .authenticated = format->arm64e && bits(word, 63, 1) },
		.next = bits(word, 51, format->arm64e ? 11 : 12) * format->stride,
		.imported = bits(word, format->arm64e ? 62 : 63, 1),
	};

	if (link.pointer.authenticated) {
		link.pointer.target = base + bits(word, 0, 32);
		link.pointer.diversity = (uint16_t)bits(word, 32, 16);
		link.pointer.address_diversity = bits(word, 48, 1);
		link.pointer.key = (uint8_t)bits(word, 49, 2);
	} else {
		/* What a dump holds was linked at 0, wherever it lies now. */
		bool is_offset = format->plain_is_offset || image->format == IMAGE_RAW;

		link.pointer.target = (is_offset ? base : 0) + bits(word, 0, width);
		link.pointer.target |= bits(word, width, 8) << 56;
	}
	return link;
}

static const struct chain_format *find_format(uint32_t number)
{
	ARRAY_EACH(const struct chain_format, f, formats, ARRAY_LEN(formats))
		if (f->number == number)
			return f;
	return NULL;
}

static int start_walking(struct walker *w, uint32_t format, uint64_t file_off)
{
	struct image_loader *l = w->loader;

	l->lists_pointers = true;
	if (!(w->format = find_format(format)))
		return loader_error(l, file_off,
				    "pointer chains of format %" PRIu32
				    " are unknown; 1, 2, 6, 7, 9, 10 and 12 are read",
				    format);
	if (!w->taken)
		w->taken = arena_alloc(l->arena, l->image->file.len / 8 + 1, 1);
	return w->taken ? 0 : -1;
}

static uint64_t file_offset(const struct image *image, uint64_t addr)
{
	const struct image_segment *s = image_segment_at(image, addr);

	return s->file_off + (addr - s->addr);
}

/* False if any of its bytes was taken before. */
static bool take_slot(const struct walker *w, uint64_t file_off)
{
	for (uint64_t off = file_off; off < file_off + POINTER_SIZE; off++) {
		if (w->taken[off / 8] >> off % 8 & 1)
			return false;
		w->taken[off / 8] |= (uint8_t)(1U << off % 8);
	}
	return true;
}

/* `from` is the offset in the file of what leads to `addr`. */
static int follow(const struct walker *w, uint64_t addr, uint64_t from)
{
	struct image_loader *l = w->loader;

	for (struct chain_link link;; addr += link.next) {
		if (image_bytes(l->image, addr).len < POINTER_SIZE)
			return loader_error(l, from,
					    "a pointer chain leads from here to 0x%" PRIx64
					    ", which is outside the file's data",
					    addr);
		if (!take_slot(w, file_offset(l->image, addr)))
			return loader_error(
				l, from,
				"a pointer chain loops: it leads from here to 0x%" PRIx64
				", which a chain has passed already",
				addr);
		from = file_offset(l->image, addr);
		link = decode(w->format, l->image, addr);
		if (link.imported && image_find_section(l->image, "__chain_starts"))
			return loader_error(l, from,
					    "the chained pointer at 0x%" PRIx64
					    " is to be imported, which firmware cannot do",
					    addr);
		if (!link.imported && loader_add_pointer(l, link.pointer) < 0)
			return -1;
		if (!link.next)
			return 0;
	}
}

static int read_starts(struct image_loader *l, struct span starts, uint64_t file_off)
{
	uint64_t count = span_u32(starts, 4), base = l->image->segments[0].addr;
	struct walker w = { .loader = l };

	if (start_walking(&w, span_u32(starts, 0), file_off) < 0)
		return -1;
	if (!span_holds(starts, STARTS_HEADER, 4 * count))
		return loader_error(l, file_off + 4,
				    "%zu bytes cannot hold the starts of %" PRIu64 " chains",
				    starts.len, count);
	for (uint64_t off = STARTS_HEADER; off < STARTS_HEADER + 4 * count; off += 4)
		if (follow(&w, base + span_u32(starts, off), file_off + off) < 0)
			return -1;
	return 0;
}

int chains_read_section(struct image_loader *l, const struct image_section *starts)
{
	if (span_is_zero(starts->bytes))
		return 0;
	return read_starts(l, starts->bytes, file_offset(l->image, starts->addr));
}

static int read_pages(struct walker *w, struct span record, uint64_t file_off)
{
	uint64_t addr = w->loader->image->segments[0].addr + span_u64(record, 8);
	uint64_t end = SEGMENT_PAGES + 2 * (uint64_t)span_u16(record, 20);

	if (end > record.len)
		return loader_error(w->loader, file_off,
				    "a segment's chain starts pass the end of the fixups");
	if (start_walking(w, span_u16(record, 6), file_off + 6) < 0)
		return -1;
	for (uint64_t off = SEGMENT_PAGES; off < end; off += 2, addr += span_u16(record, 4))
		if (span_u16(record, off) != NO_POINTERS &&
		    follow(w, addr + span_u16(record, off), file_off + off) < 0)
			return -1;
	return 0;
}

int chains_read_fixups(struct image_loader *l, uint32_t file_off, uint32_t size)
{
	struct span fixups = span_clip(l->image->file, file_off, size);
	uint64_t list_off = span_u32(fixups, FIXUPS_STARTS);
	struct span list = span_from(fixups, list_off);
	uint64_t count = span_u32(list, 0);
	struct walker w = { .loader = l };

	if (fixups.len < size || count > MAX_SEGMENTS || !span_holds(list, 4, 4 * count))
		return loader_error(l, file_off, "the chained fixups are cut off or damaged");
	for (uint64_t i = 0; i < count; i++) {
		uint32_t off = span_u32(list, 4 + 4 * i);

		if (off && read_pages(&w, span_from(list, off), file_off + list_off + off) < 0)
			return -1;
	}
	return 0;
}

/* How many pointers `starts` leads to, if all are sound and in order; or else 0. */
static size_t count_sound(const struct image *image, struct span starts, uint64_t *budget)
{
	const struct chain_format *format = find_format(span_u32(starts, 0));
	uint64_t base = image->segments[0].addr, count = span_u32(starts, 4), passed = 0;
	size_t n = 0;

	if (!format || !format->arm64e || !span_holds(starts, STARTS_HEADER, 4 * count))
		return 0;
	for (uint64_t i = 0; i < count; i++) {
		struct chain_link link = { .next = 1 };

		for (uint64_t off = span_u32(starts, STARTS_HEADER + 4 * i); link.next;
		     off += link.next, n++) {
			link = decode(format, image, base + off);
			if (!*budget || off < passed || off % 4 || link.imported ||
			    !span_holds(image->file, off, POINTER_SIZE) ||
			    link.pointer.target - base >= image->file.len + MAX_ZERO_FILL)
				return 0;
			passed = off + POINTER_SIZE;
			--*budget;
		}
	}
	return n >= MIN_FOUND * count ? n : 0;
}

int chains_find_in_dump(struct image_loader *l)
{
	struct span dump = l->image->file;
	uint64_t budget = dump.len, best = 0;
	size_t most = 0;

	for (uint64_t off = 0; off < dump.len; off += 4) {
		size_t n = count_sound(l->image, span_from(dump, off), &budget);

		if (n > most) {
			most = n;
			best = off;
		}
	}
	return most ? read_starts(l, span_from(dump, best), best) : 0;
}
