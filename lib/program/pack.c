#include "program/pack.h"

#include <stdlib.h>

enum {
	ADDRESS_PAIR = 2, /* the low and the high word */
};

struct list {
	struct write *at;
	size_t n;
};

/* Where a hint has the last write to a register, and whether that place still suits it. */
struct coverage {
	uint32_t last; /* from 1; 0 if the hint lacks the register */
	bool kept;
};

struct place {
	uint32_t addr, cell;
};

struct packer {
	const struct generation *gen;
	const struct block **order; /* every block but the header */
	size_t norder;
	struct place *places; /* of every cell outside the header, in order of address */
	size_t nplaces;
	struct list all;
	struct write *group;
	uint32_t *cost;
	struct coverage *coverage;
	struct packing found;
	uint8_t *words;
	uint32_t nwords; /* it may run past what `words` holds */
	bool out_of_reach;
};

static void add_block(struct packer *p, const struct block *b)
{
	for (size_t i = 0; i < p->norder; i++)
		if (p->order[i] == b)
			return;
	if (!b->header)
		p->order[p->norder++] = b;
}

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct place *)a)->addr, ((const struct place *)b)->addr);
}

static void list_places(struct packer *p)
{
	const struct regmap *map = p->gen->map;

	for (unsigned cell = 0; cell < map->ncells; cell++) {
		const struct reg *r = map->cell_regs[cell];

		if (!r->block->header)
			p->places[p->nplaces++] =
				(struct place){ reg_addr(r, cell - r->cell), cell };
	}
	qsort(p->places, p->nplaces, sizeof(*p->places), compare_places);
}

struct packer *packer_new(const struct generation *gen, struct arena *a)
{
	size_t most = MAX_TASK_WORDS + (size_t)gen->map->ncells + 1;
	struct packer *p = ARENA_NEW(a, struct packer);

	if (!p)
		return NULL;
	*p = (struct packer){
		.gen = gen,
		.order = arena_alloc(a, gen->map->nblocks, sizeof(struct block *)),
		.places = arena_alloc(a, gen->map->ncells, sizeof(struct place)),
		.all.at = arena_alloc(a, most, sizeof(struct write)),
		.group = arena_alloc(a, most, sizeof(struct write)),
		.cost = arena_alloc(a, most, sizeof(uint32_t)),
		.coverage = arena_alloc(a, most, sizeof(struct coverage)),
		.found.packets = arena_alloc(a, MAX_TASK_WORDS, sizeof(uint32_t)),
		.found.earlier = arena_alloc(a, MAX_TASK_WORDS, sizeof(struct write)),
		.words = arena_alloc(a, MAX_TASK_WORDS, 4),
	};
	if (!p->order || !p->places || !p->all.at || !p->group || !p->cost || !p->coverage ||
	    !p->found.packets || !p->found.earlier || !p->words)
		return NULL;
	for (size_t i = 0; i < gen->norder; i++)
		add_block(p, gen->order[i]);
	for (size_t i = 0; i < gen->map->nblocks; i++)
		add_block(p, gen->map->blocks[i]);
	list_places(p);
	return p;
}

static void emit(struct packer *p, uint32_t word)
{
	if (p->nwords < MAX_TASK_WORDS)
		store_le32(p->words + 4 * (size_t)p->nwords, word);
	p->nwords++;
}

static void emit_packet(struct packer *p, uint32_t word, const struct write *w, size_t n)
{
	uint8_t *next;

	emit(p, word);
	next = p->nwords + n <= MAX_TASK_WORDS ? p->words + 4 * (size_t)p->nwords : NULL;
	for (size_t i = 0; next && i < n; i++)
		store_le32(next + 4 * i, w[i].value);
	p->nwords += (uint32_t)n;
}

static unsigned longest_run(const struct packer *p, const struct write *w, size_t n)
{
	size_t limit = w->slot == NO_SLOT		  ? PACKET_MAX_RUN
		       : w->slot == p->gen->data_set_slot ? 1
							  : ADDRESS_PAIR;
	unsigned count = 1;

	while (count < MIN(n, limit) && w[count].addr == w->addr + 4 * count &&
	       w[count].slot == w->slot)
		count++;
	return count;
}

static struct packet widest_mask(const struct write *w, size_t n)
{
	struct packet packet = { w->addr, 1, true, 0, NO_SLOT };

	for (; packet.count < n && w[packet.count].addr - w->addr <= 4 * PACKET_MASK_BITS;
	     packet.count++)
		packet.mask |= 1U << ((w[packet.count].addr - w->addr) / 4 - 1);
	return packet;
}

/* The compiler takes the fewest packets. In a tie it takes a run, unless that is of one word. */
static struct packet choose_packet(const struct packer *p, const struct write *w, size_t n,
				   const uint32_t *cost)
{
	struct packet run = { w->addr, longest_run(p, w, n), false, 0, w->slot }, mask;

	if (p->gen->framing == FRAMING_LINKED || w->slot != NO_SLOT)
		return run;
	mask = widest_mask(w, n);
	if (mask.count <= run.count || (run.count > 1 && cost[run.count] <= cost[mask.count]))
		return run;
	return mask;
}

/* The writes are in order of address, and either all based or none. */
static void emit_group(struct packer *p, const struct write *w, size_t n)
{
	uint32_t *cost = p->cost; /* the packets that it takes from each write on */

	cost[n] = 0;
	for (size_t i = n; p->gen->framing == FRAMING_SIZED && i-- > 0;)
		cost[i] = 1 + cost[i + choose_packet(p, w + i, n - i, cost + i).count];
	for (size_t i = 0; i < n;) {
		struct packet packet = choose_packet(p, w + i, n - i, cost + i);

		p->out_of_reach |= packet.addr >= packet_address_limit(p->gen->framing);
		emit_packet(p, packet_encode(p->gen->framing, packet), w + i, packet.count);
		i += packet.count;
	}
}

static int compare_writes(const void *a, const void *b)
{
	return COMPARE(((const struct write *)a)->addr, ((const struct write *)b)->addr);
}

/* In order of address, and without those that a hint has placed. */
static void list_writes(struct packer *p, const struct state *s, bool hinted)
{
	const struct coverage *stray_coverage = p->coverage + p->gen->map->ncells;
	struct write *next = p->all.at;

	ARRAY_EACH(const struct place, place, p->places, p->nplaces) {
		struct cell c = s->cells[place->cell];

		if (c.status >= CELL_WRITTEN && !(hinted && p->coverage[place->cell].kept))
			*next++ = (struct write){ place->addr, c.value, c.slot };
	}
	for (size_t i = 0; i < s->nstrays; i++) {
		struct cell c = s->strays[i].cell;

		if (c.status >= CELL_WRITTEN && !(hinted && stray_coverage[i].kept))
			*next++ = (struct write){ s->strays[i].addr, c.value, c.slot };
	}
	p->all.n = (size_t)(next - p->all.at);
	if (s->nstrays)
		qsort(p->all.at, p->all.n, sizeof(*p->all.at), compare_writes);
}

static size_t count_below(struct list list, uint32_t addr)
{
	size_t low = 0, high = list.n;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (list.at[middle].addr < addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The writes from a block's base up to the next block's. The lowest also gets those below it. */
static struct list writes_of_block(const struct packer *p, const struct block *b)
{
	const struct regmap *map = p->gen->map;
	uint32_t low = 0, high = UINT32_MAX;
	size_t first;
	bool passed = false;

	for (size_t i = 0; i < map->nblocks; i++) {
		if (map->blocks[i] == b)
			passed = true;
		else if (passed)
			high = MIN(high, map->blocks[i]->base);
		else if (!map->blocks[i]->header)
			low = b->base;
	}
	first = count_below(p->all, low);
	return (struct list){ p->all.at + first, MAX(count_below(p->all, high), first) - first };
}

enum kind {
	PLAIN,
	BASED,
	DATA_SET,
};

static void emit_kind(struct packer *p, struct list list, enum kind kind)
{
	size_t n = 0;

	ARRAY_EACH(const struct write, w, list.at, list.n)
		if (kind == (w->slot == NO_SLOT			? PLAIN
			     : w->slot == p->gen->data_set_slot ? DATA_SET
								: BASED))
			p->group[n++] = *w;
	emit_group(p, p->group, n);
}

static void emit_blocks(struct packer *p, enum kind kind)
{
	for (size_t i = 0; i < p->norder; i++) {
		struct list list = writes_of_block(p, p->order[i]);
		size_t own;

		if (p->gen->framing == FRAMING_SIZED) {
			emit_kind(p, list, kind);
			continue;
		}
		/* The destination's own packet ends a bare stream's first task, so it goes last. */
		own = list.n && p->order[i] == p->gen->destination ? longest_run(p, list.at, list.n)
								   : 0;
		emit_group(p, list.at + own, list.n - own);
		emit_group(p, list.at, own);
	}
}

static void emit_based(struct packer *p)
{
	if (p->gen->framing == FRAMING_SIZED) {
		emit_blocks(p, BASED);
		emit_kind(p, p->all, DATA_SET);
	}
}

static void find_coverage(struct packer *p, const struct state *s, const struct packing *hint)
{
	uint32_t position = 0;

	memset(p->coverage, 0, (p->gen->map->ncells + s->nstrays) * sizeof(*p->coverage));
	for (size_t i = 0; i < hint->npackets; i++) {
		struct packet packet = packet_decode(p->gen->framing, hint->packets[i]);

		for (; packet.count; packet_advance(&packet)) {
			size_t index = state_index(s, packet.addr);
			const struct cell *c = index == NO_INDEX ? NULL : state_at(s, index);

			position++;
			if (c && c->status >= CELL_WRITTEN)
				p->coverage[index] = (struct coverage){
					position, (c->slot == NO_SLOT) == (packet.slot == NO_SLOT)
				};
		}
	}
}

struct hint_cursor {
	const struct packing *hint;
	uint32_t position;
	size_t nearlier;
};

static void emit_hinted(struct packer *p, const struct state *s, uint32_t word,
			struct hint_cursor *c)
{
	struct packet packet = packet_decode(p->gen->framing, word);
	size_t count = packet.count;
	struct write kept[PACKET_MAX_RUN];
	bool one_slot = true;
	size_t n = 0;

	for (; packet.count; packet_advance(&packet)) {
		size_t index = state_index(s, packet.addr);
		const struct write *earlier = NULL;

		c->position++;
		if (index != NO_INDEX && c->position < p->coverage[index].last &&
		    c->nearlier < c->hint->nearlier &&
		    c->hint->earlier[c->nearlier].addr == packet.addr)
			earlier = &c->hint->earlier[c->nearlier++];
		if (index == NO_INDEX || !p->coverage[index].kept)
			continue;
		kept[n] = (struct write){ packet.addr, state_at(s, index)->value,
					  state_at(s, index)->slot };
		if (earlier)
			kept[n] = (struct write){ packet.addr, earlier->value, packet.slot };
		if ((kept[n].slot == NO_SLOT) != (packet.slot == NO_SLOT))
			continue;
		one_slot &= kept[n].slot == kept[0].slot;
		n++;
	}
	if (!n || n < count || !one_slot)
		emit_group(p, kept, n);
	else
		emit_packet(p,
			    kept[0].slot == NO_SLOT ? word : packet_with_slot(word, kept[0].slot),
			    kept, n);
}

/* New packets go before the based ones, or in a linked task before the last. */
static void emit_with_hint(struct packer *p, const struct state *s, const struct packing *hint)
{
	struct hint_cursor cursor = { hint, 0, 0 };
	size_t split = hint->npackets;

	if (p->gen->framing == FRAMING_LINKED && split)
		split--;
	while (split && packet_decode(p->gen->framing, hint->packets[split - 1]).slot != NO_SLOT)
		split--;
	find_coverage(p, s, hint);
	list_writes(p, s, true);
	for (size_t i = 0; i < split; i++)
		emit_hinted(p, s, hint->packets[i], &cursor);
	emit_blocks(p, PLAIN);
	for (size_t i = split; i < hint->npackets; i++)
		emit_hinted(p, s, hint->packets[i], &cursor);
	emit_based(p);
}

int pack_task(struct packer *p, const struct state *s, const struct packing *hint, struct task *t)
{
	const struct regmap *map = p->gen->map;
	unsigned nheader =
		map->header_words + (map->extra_word && state_field(s, map->extra_word, 0));

	p->nwords = 0;
	p->out_of_reach = false;
	for (unsigned i = 0; i < nheader; i++)
		emit(p, s->cells[i].value);
	if (hint) {
		emit_with_hint(p, s, hint);
	} else {
		list_writes(p, s, false);
		emit_blocks(p, PLAIN);
		emit_based(p);
	}
	*t = (struct task){ .bytes = p->words,
			    .nwords = p->nwords,
			    .header_words = (uint8_t)nheader };
	return p->nwords <= MAX_TASK_WORDS && !p->out_of_reach ? 0 : -1;
}

/* Unless one differs from the last write, they are not listed, and so follow when that is edited.
 */
static void find_earlier(struct packer *p, const struct state *s, const struct task *t)
{
	struct write_cursor cursor = task_writes(t, p->gen->framing);
	uint32_t position = 0;
	bool needed = false;
	struct write w;

	find_coverage(p, s, &p->found);
	while (write_next(&cursor, &w)) {
		size_t index = state_index(s, w.addr);

		if (p->coverage[index].last == ++position)
			continue;
		p->found.earlier[p->found.nearlier++] = w;
		needed |=
			w.value != state_at(s, index)->value || w.slot != state_at(s, index)->slot;
	}
	if (!needed)
		p->found.nearlier = 0;
}

const struct packing *packing_of(struct packer *p, const struct state *s, const struct task *t)
{
	struct task usual;

	if (pack_task(p, s, NULL, &usual) == 0 && usual.nwords == t->nwords &&
	    memcmp(usual.bytes, t->bytes, 4 * (size_t)t->nwords) == 0)
		return NULL;
	p->found.npackets = p->found.nearlier = 0;
	for (uint32_t i = t->header_words; i < t->nwords;
	     i = task_next_packet(t, p->gen->framing, i))
		p->found.packets[p->found.npackets++] = task_word(t, i);
	find_earlier(p, s, t);
	return &p->found;
}
