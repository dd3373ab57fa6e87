/* What an image holds at an address: bytes, words and pointers side by side. */
#include "base/number.h"
#include "disasm/report/private.h"

enum {
	ROW_BYTES = POINTER_SIZE,
	WORD_BYTES = 4,
	BYTES_AT_AN_ADDRESS = 64,
};

struct data_row {
	uint64_t addr, size;
	struct span bytes; /* none where the segment is filled with zeros at run time */
	const struct image_symbol *symbol;
	const struct image_pointer *pointer;
	const char *place; /* that it points to, or "" */
};

struct data_lister {
	const struct code_analysis *an;
	const struct image *image;
	struct out *o, place;
	struct json *json; /* or NULL */
};

static void write_json(struct json *j, const struct data_row *row)
{
	json_object(j, NULL);
	json_uint(j, "address", row->addr);
	json_uint(j, "size", row->size);
	json_string(j, "symbol", row->symbol ? row->symbol->name : NULL);
	json_array(j, "bytes");
	for (size_t i = 0; i < row->bytes.len; i++)
		json_uint(j, NULL, row->bytes.data[i]);
	json_array_end(j);
	json_array(j, "words");
	for (size_t i = 0; i + WORD_BYTES <= row->bytes.len; i += WORD_BYTES)
		json_uint(j, NULL, span_u32(row->bytes, i));
	json_array_end(j);
	json_uint_if(j, "pointer", row->pointer, row->pointer ? row->pointer->target : 0);
	json_string(j, "points_to", *row->place ? row->place : NULL);
	json_object_end(j);
}

static void write_contents(struct out *o, struct span bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		out_printf(o, " %02x", bytes.data[i]);
	out_spaces(o, 3 * (ROW_BYTES - bytes.len) + 2);
	for (size_t i = 0; i < bytes.len; i++)
		out_char(o, (char)(bytes.data[i] >= ' ' && bytes.data[i] <= '~' ? bytes.data[i]
										: '.'));
	out_spaces(o, bytes.len < WORD_BYTES ? 0 : ROW_BYTES - bytes.len + 1);
	for (size_t i = 0; i + WORD_BYTES <= bytes.len; i += WORD_BYTES)
		out_printf(o, " 0x%08" PRIx32, span_u32(bytes, i));
}

static void write_text(const struct data_lister *l, const struct data_row *row, int digits)
{
	struct out *o = l->o;

	if (row->symbol) {
		out_styled(o, STYLE_HEADING, row->symbol->name);
		out_str(o, ":\n");
	}
	out_printf(o, "  %*" PRIx64 ": ", digits, row->addr);
	if (row->bytes.len)
		write_contents(o, row->bytes);
	else
		out_printf(o, " %" PRIu64 " bytes that start as zeros, and are not in the file",
			   row->size);
	if (row->pointer)
		out_printf(o, "  -> 0x%" PRIx64 "%s%s%s", row->pointer->target,
			   l->image->pointers_guessed ? "?" : "", *row->place ? " " : "",
			   row->place);
	out_char(o, '\n');
}

/* A row ends before the next symbol or pointer, so that each of those starts one. */
static struct data_row read_row(struct data_lister *l, uint64_t addr, uint64_t left)
{
	const struct image *image = l->image;
	size_t symbol = COUNT_UP_TO(image->symbols, image->nsymbols, addr);
	size_t pointer = COUNT_UP_TO(image->pointers, image->npointers, addr);
	struct data_row row = { addr,
				left,
				image_bytes(image, addr),
				image_symbol_at(image, addr),
				image_pointer_at(image, addr),
				"" };

	if (symbol < image->nsymbols)
		row.size = MIN(row.size, image->symbols[symbol].addr - addr);
	if (pointer < image->npointers)
		row.size = MIN(row.size, image->pointers[pointer].addr - addr);
	row.bytes = span_clip(row.bytes, 0, MIN(row.size, ROW_BYTES));
	row.size = row.bytes.len ? row.bytes.len : row.size;
	l->place.len = 0;
	if (row.pointer && write_place(&l->place, l->an, row.pointer->target))
		row.place = out_string(&l->place);
	return row;
}

static void list_range(struct data_lister *l, const struct address_range *r)
{
	ARRAY_EACH(const struct image_segment, s, l->image->segments, l->image->nsegments) {
		uint64_t addr = MAX(r->addr, s->addr), left;

		if (!range_meets(r, s->addr, s->size))
			continue;
		left = MIN(r->size - (addr - r->addr), s->size - (addr - s->addr));
		for (int digits = (int)count_hex_digits(addr + (left - 1)); left && !l->o->error;) {
			struct data_row row = read_row(l, addr, left);

			if (l->json)
				write_json(l->json, &row);
			else
				write_text(l, &row, digits);
			addr += row.size;
			left -= row.size;
		}
	}
}

static bool is_in_image(const struct image *image, const struct address_range *r)
{
	ARRAY_EACH(const struct image_segment, s, image->segments, image->nsegments)
		if (range_meets(r, s->addr, s->size))
			return true;
	return false;
}

/* An address alone stands for the bytes from there on, and a section's name for all of it. */
static int find_data(const struct firmware *fw, const char *text, struct address_ranges *found)
{
	const struct image_section *section = image_find_section(fw->image, text);
	size_t first = found->n;
	bool any = false;
	uint64_t addr;

	if (section || parse_uint(span_of_string(text), &addr)) {
		struct address_range r = { section ? section->addr : addr,
					   section ? section->size : 1, NULL };

		if (!section && image_segment_at(fw->image, addr))
			r.size = MIN(BYTES_AT_AN_ADDRESS, UINT64_MAX - addr);
		if (ARENA_APPEND(fw->arena, found->at, found->n, r) < 0)
			return -1;
	} else if (find_ranges(fw, text, found) < 0) {
		return -1;
	}
	if (found->n == first)
		return no_such_name(fw, text, "symbol or section");
	for (size_t i = first; i < found->n; i++)
		any |= is_in_image(fw->image, &found->at[i]);
	return any ? 0
		   : diag_error(fw->arena->diag, loc_file(fw->image->name),
				"the image has nothing at %s; 'anefw info' lists its segments",
				text);
}

int firmware_write_data(struct firmware *fw, struct names wanted, struct out *o, bool as_json)
{
	struct data_lister l = { .image = fw->image, .o = o };
	struct address_ranges ranges = { 0 };
	struct json json;

	if (firmware_analyse(fw) < 0)
		return -1;
	for (size_t i = 0; i < wanted.n; i++)
		if (find_data(fw, wanted.at[i], &ranges) < 0)
			return -1;
	l.an = fw->an;
	l.json = json_begin_if(as_json, &json, o);
	json_bool(l.json, "pointers_guessed", l.image->pointers_guessed);
	json_array(l.json, "rows");
	for (size_t i = 0; i < ranges.n; i++) {
		out_str(o, i && !as_json ? "\n" : "");
		list_range(&l, &ranges.at[i]);
	}
	json_array_end(l.json);
	json_end(l.json);
	if (l.place.error)
		o->error = l.place.error;
	out_release(&l.place);
	return 0;
}
