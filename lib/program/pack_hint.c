/* Tasks whose packets are not the usual ones: finding the hint, and following it. */
#include "program/packer.h"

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
		packer_emit_group(p, kept, n);
	else
		packer_emit_packet(
			p, kept[0].slot == NO_SLOT ? word : packet_with_slot(word, kept[0].slot),
			kept, n);
}

/* New packets go before the based ones, or in a linked task before the last. */
void packer_emit_with_hint(struct packer *p, const struct state *s, const struct packing *hint)
{
	struct hint_cursor cursor = { hint, 0, 0 };
	size_t split = hint->npackets;

	if (p->gen->framing == FRAMING_LINKED && split)
		split--;
	while (split && packet_decode(p->gen->framing, hint->packets[split - 1]).slot != NO_SLOT)
		split--;
	find_coverage(p, s, hint);
	packer_list_writes(p, s, true);
	for (size_t i = 0; i < split; i++)
		emit_hinted(p, s, hint->packets[i], &cursor);
	packer_emit_plain(p);
	for (size_t i = split; i < hint->npackets; i++)
		emit_hinted(p, s, hint->packets[i], &cursor);
	packer_emit_based(p);
}

/* Unless one differs from the last write, none is listed, and so they follow its edits. */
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
