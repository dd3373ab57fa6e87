#include "report/program/raw.h"

#include "base/number.h"

#define NOT_WRITTEN UINT32_MAX
#define COLUMNS "  %-7s  %-10s  %6s"

struct raw_listing {
	struct printer *printer;
	uint32_t *offsets; /* of each word's last write in the task in hand, as state_at() counts */
};

struct raw_listing *raw_new(struct printer *printer, const struct generation *gen, struct arena *a)
{
	struct raw_listing *raw = ARENA_NEW(a, struct raw_listing);
	uint32_t *offsets =
		arena_reserve(a, (gen->map->ncells + (size_t)MAX_TASK_WORDS) * sizeof(*offsets));

	if (!raw || !offsets)
		return NULL;
	*raw = (struct raw_listing){ printer, offsets };
	return raw;
}

/* Returns the number of words. */
static size_t find_offsets(struct raw_listing *raw, const struct state *s, const struct task *t)
{
	const struct regmap *map = s->gen->map;
	struct write_cursor cursor = task_writes(t, s->gen->framing);
	size_t nwords = map->ncells + s->nstrays, index;
	struct write w;

	for (uint32_t i = 0; i < nwords; i++) {
		bool in_header =
			i < MIN(t->header_words, map->ncells) && map->cell_regs[i]->block->header;

		raw->offsets[i] = in_header ? 4 * i : NOT_WRITTEN;
	}
	while (write_next(&cursor, &w))
		if ((index = state_index(s, w.addr)) != NO_INDEX)
			raw->offsets[index] = 4 * (cursor.index - 1);
	return nwords;
}

static void write_columns(struct out *o, const struct ref *word, struct cell cell, uint32_t offset)
{
	char address[NUMBER_MAX] = "header", value[NUMBER_MAX] = "?", place[NUMBER_MAX] = "-";

	if (!ref_in_header(word))
		(void)snprintf(address, sizeof(address), "0x%05" PRIx32, word->addr);
	if (cell.status != CELL_UNKNOWN)
		(void)snprintf(value, sizeof(value), "0x%08" PRIx32, cell.value);
	if (offset != NOT_WRITTEN)
		(void)snprintf(place, sizeof(place), "+0x%03" PRIx32, offset);
	out_printf(o, COLUMNS, address, value, place);
}

void raw_write(struct raw_listing *raw, struct out *o, const struct state *s, const struct task *t,
	       const struct procedure *proc)
{
	struct out text = { .colour = o->colour };
	size_t nwords = find_offsets(raw, s, t);

	out_style(o, STYLE_COMMENT);
	out_printf(o, COLUMNS "  register", "address", "word", "offset");
	out_style(o, STYLE_PLAIN);
	out_char(o, '\n');
	for (size_t i = 0; i < nwords; i++) {
		struct ref word = listing_word(s, i);
		struct span rest, line;

		text.len = 0;
		print_word(raw->printer, &text, s, proc, i, false);
		for (rest = out_span(&text); text_next_line(&rest, &line);) {
			if (line.data == out_span(&text).data)
				write_columns(o, &word, *state_at(s, i), raw->offsets[i]);
			else
				out_printf(o, COLUMNS, "", "", "");
			out_bytes(o, line.data, line.len);
			out_char(o, '\n');
		}
	}
	o->error = o->error ? o->error : text.error;
	out_release(&text);
}

void raw_write_json(struct raw_listing *raw, struct json *j, const struct state *s,
		    const struct task *t, const struct selection *selection)
{
	size_t nwords = find_offsets(raw, s, t);
	char name[FULL_NAME_SIZE];

	json_object(j, "registers");
	for (size_t i = 0; i < nwords; i++) {
		struct ref word = listing_word(s, i);

		if (state_at(s, i)->status == CELL_UNKNOWN ||
		    (selection && !selection_word_mask(selection, &word)))
			continue;
		json_object(j, ref_name(&word, name));
		json_uint_if(j, "address", !ref_in_header(&word), word.addr);
		json_uint(j, "word", state_at(s, i)->value);
		json_uint_if(j, "offset", raw->offsets[i] != NOT_WRITTEN, raw->offsets[i]);
		json_object_end(j);
	}
	json_object_end(j);
}
