#include "program/usual_task.h"

#include "program/pack.h"

static int pack_usual(const struct generation *gen, struct task *t, struct arena *a)
{
	struct state *s = state_new(gen, a);
	struct packer *packer = packer_new(gen, a);

	if (!s || !packer)
		return -1;
	state_clear(s);
	if (pack_task(packer, s, NULL, t) < 0)
		return diag_error(a->diag, LOC_NONE, "the registers of %s do not fit one task",
				  gen->name);
	return 0;
}

int usual_task_find(const struct generation *gen, uint64_t offset, struct task_place *place,
		    struct arena *a)
{
	uint64_t index = offset / 4;
	struct packet packet;
	struct task t;
	uint32_t first;

	if (index < gen->map->header_words) {
		*place = (struct task_place){ ref_of_cell(gen->map, (unsigned)index), 0 };
		return 0;
	}
	if (gen->framing != FRAMING_LINKED)
		return diag_error(a->diag, LOC_NONE,
				  "after its header, each task of %s has a layout of its own; "
				  "'anedump --raw' gives the offsets in one",
				  gen->name);
	if (pack_usual(gen, &t, a) < 0)
		return -1;
	if (index >= t.nwords)
		return diag_error(a->diag, LOC_NONE,
				  "an ordinary task of %s has 0x%" PRIx32 " bytes, so 0x%" PRIx64
				  " is past its end",
				  gen->name, 4 * t.nwords, offset);
	for (first = t.header_words; task_next_packet(&t, gen->framing, first) <= index;)
		first = task_next_packet(&t, gen->framing, first);
	packet = packet_decode(gen->framing, task_word(&t, first));
	place->nwritten = index == first ? packet.count : 0;
	for (; first + 1 < index; first++)
		packet_advance(&packet);
	place->word = ref_of_address(gen->map, packet.addr);
	return 0;
}
