/* C strings: runs of printable ASCII that a NUL ends. */
#include "disasm/passes.h"

enum {
	MIN_UNUSED = 4,	  /* a shorter one counts only if code takes its address */
	MIN_IN_CODE = 16, /* four instructions in a row are all but never printable */
	MAX_CLUE = 400,
};

static bool is_printable(uint8_t c)
{
	return (c >= ' ' && c <= '~') || c == '\n' || c == '\t' || c == '\r' || c == '\033';
}

static size_t printable_length(struct span bytes)
{
	size_t n = 0;

	while (n < bytes.len && is_printable(bytes.data[n]))
		n++;
	return n;
}

/* Moves `*off` to the next string, and gives its length; 0 at the end. */
static size_t next_string(struct span bytes, size_t *off)
{
	while (*off < bytes.len) {
		size_t n = printable_length(span_from(bytes, *off));

		if (n && *off + n < bytes.len && !bytes.data[*off + n])
			return n;
		*off += n + 1;
	}
	return 0;
}

struct span text_at(const struct image *image, uint64_t addr)
{
	struct span bytes = span_clip(image_bytes(image, addr), 0, MAX_CLUE);
	size_t n = printable_length(bytes);

	return span_clip(bytes, 0, n < bytes.len && !bytes.data[n] ? n : 0);
}

/* The first word may be an instruction whose last bytes happen to be printable. */
void strings_mark_data(const struct code *c)
{
	for (size_t k = 0; k < c->nregions; k++) {
		const struct region *r = &c->regions[k];

		for (size_t off = 0, n; (n = next_string(r->bytes, &off)); off += n) {
			uint64_t skipped = (0 - (uint64_t)off) % A64_SIZE;

			if (n >= MIN_IN_CODE)
				code_mark_data(c, r->addr + off + skipped, n - skipped);
		}
	}
}

static bool is_taken(const struct analysis *an, uint64_t addr)
{
	struct references users = references_to(an, addr, 1);
	bool taken = false;

	for (size_t k = 0; k < users.n; k++) {
		if (users.at[k].kind == REFERENCE_READ || users.at[k].kind == REFERENCE_WRITE)
			return false;
		taken |= users.at[k].kind == REFERENCE_ADDRESS;
	}
	return taken;
}

static bool is_string(const struct analysis *an, const struct image_section *section, uint64_t addr,
		      size_t length)
{
	if (section->code && function_at(an, addr) && !(code_marks(&an->code, addr) & MARK_DATA))
		return false;
	if (length >= MIN_UNUSED)
		return true;
	return !image_pointer_at(an->code.image, addr) && is_taken(an, addr);
}

int strings_find(struct analysis *an, struct arena *a)
{
	const struct image *image = an->code.image;

	for (size_t k = 0; k < image->nsections; k++) {
		const struct image_section *section = &image->sections[k];

		for (size_t off = 0, n; (n = next_string(section->bytes, &off)); off += n) {
			struct string *s;

			if (!is_string(an, section, section->addr + off, n))
				continue;
			s = ARENA_PUSH(a, an->strings, an->nstrings);
			if (!s)
				return -1;
			*s = (struct string){ section->addr + off,
					      span_clip(section->bytes, off, n) };
		}
	}
	return 0;
}
