#include "emulator/tasks.h"

struct program *fetched_program_new(const struct generation *gen, struct diag *d)
{
	struct program *p = program_new(NULL, d);

	if (!p || !program_add_procedure(p, NULL)) {
		program_free(p);
		return NULL;
	}
	p->gen = gen;
	p->container = CONTAINER_TD;
	return p;
}

static bool is_well_formed(const struct task *t, enum framing framing)
{
	uint32_t i = t->header_words;

	while (i < t->nwords && packet_decode(framing, task_word(t, i)).addr % 4 == 0)
		i = task_next_packet(t, framing, i);
	return i == t->nwords;
}

int fetched_add_task(struct program *p, const uint8_t *bytes, uint32_t nwords)
{
	const struct regmap *map = p->gen->map;
	struct task t = { bytes, 0, nwords, (uint8_t)map->header_words, false };

	if (nwords >= t.header_words && map->extra_word && task_header_field(&t, map->extra_word))
		t.header_words++;
	if (!is_well_formed(&t, p->gen->framing))
		return 1;
	if (ARENA_APPEND(&p->arena, p->tasks, p->ntasks, t) < 0)
		return -1;
	p->procedures[0].ntasks++;
	return 0;
}

int fetched_find_hang(struct program *p, struct fetched_hang *hang)
{
	struct findings found;

	*hang = (struct fetched_hang){ NO_TASK, "" };
	if (check_program(p, &found, &p->arena) < 0)
		return -1;
	ARRAY_EACH(const struct finding, f, found.at, found.n)
		if (f->error && f->task != NO_TASK && rules_find(p->gen, f->rule)->hangs) {
			hang->task = f->task;
			hang->reason = arena_printf(&p->arena, "task %zu: %s%s%s [%s]", f->task,
						    f->field ? f->field : "", f->field ? ": " : "",
						    f->reason, f->rule);
			break;
		}
	return hang->reason ? 0 : -1;
}
