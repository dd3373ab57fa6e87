#include "diff/patch.h"

#include <errno.h>

#include "base/number.h"
#include "regdb/value.h"
#include "text/assemble.h"
#include "text/dump.h"
#include "text/scan.h"

enum {
	JOIN_BYTES = 16, /* changed weights this close share a line */
};

struct patch_side {
	const struct program *p;
	struct recipe *r;
	struct state *state;
};

struct patcher {
	struct out *out;
	struct patch_side old, new;
	struct dumper dumper;
	const struct filter *filter;
	size_t *old_of_new;
	struct out body; /* of the task in hand, which is left out if this stays empty */
	size_t task;	 /* its old number */

	struct patch_parts *parts; /* if set, `out` is moved there bit by bit */
	struct arena *arena;
};

/* A task by its number in the whole program. */
struct numbered {
	size_t procedure, first;
	const struct recipe_task *task;
};

static void end_task(struct patcher *c)
{
	if (c->body.len)
		out_printf(c->out, "\ntask %zu {\n%s}\n", c->task, out_string(&c->body));
	c->body.len = 0;
}

/* What has been written since the last part is one, if parts are wanted. */
PRINTF_LIKE(2, 3) static void end_part(struct patcher *c, const char *fmt, ...)
{
	struct out what = { 0 };
	struct patch_part *part;
	va_list args;

	if (!c->parts)
		return;
	end_task(c);
	if (!c->out->len)
		return;
	va_start(args, fmt);
	out_vprintf(&what, fmt, args);
	va_end(args);
	if ((part = ARENA_PUSH(c->arena, c->parts->at, c->parts->n))) {
		part->what = arena_string(c->arena, out_span(&what));
		part->text = arena_string(c->arena, out_span(c->out));
	}
	if (!part || !part->what || !part->text)
		c->out->error = ENOMEM;
	c->out->len = 0;
	out_release(&what);
}

static struct numbered find_task(const struct patch_side *side, size_t number)
{
	size_t i = 0;

	while (number >= side->p->procedures[i].first_task + side->p->procedures[i].ntasks)
		i++;
	return (struct numbered){
		i, side->p->procedures[i].first_task,
		&side->r->procedures[i].tasks[number - side->p->procedures[i].first_task]
	};
}

/* What the patch calls the task that a new one depends on: by its old number, or its own label. */
static const char *name_dependency(const struct patcher *c, struct numbered new,
				   char name[static NUMBER_MAX])
{
	size_t target = new.first + new.task->dependency - 1;

	if (!new.task->dependency)
		return NULL;
	if (c->old_of_new[target] == NO_TASK)
		*put_uint(stpcpy(name, "new"), target) = '\0';
	else
		*put_uint(stpcpy(name, "t"), c->old_of_new[target]) = '\0';
	return name;
}

static bool both_are(const struct patcher *c, enum container container)
{
	return c->old.r->container == container && c->new.r->container == container;
}

static bool either_is(const struct patcher *c, enum container container)
{
	return c->old.r->container == container || c->new.r->container == container;
}

/* A slot goes by its buffer's name where both programs agree on that. */
static void name_slots(struct patcher *c, size_t procedure)
{
	struct dumper old = { .r = c->old.r };
	const char **names = c->dumper.symbols.slots;

	if (!both_are(c, CONTAINER_HWX))
		return;
	dump_name_slots(&old, &c->old.r->procedures[procedure]);
	dump_name_slots(&c->dumper, &c->new.r->procedures[procedure]);
	for (size_t slot = 0; slot < MAX_SLOTS; slot++)
		if (names[slot] &&
		    (!old.symbols.slots[slot] || strcmp(names[slot], old.symbols.slots[slot]) != 0))
			names[slot] = NULL;
}

static uint32_t selected_bits(const struct patcher *c, const struct ref *word)
{
	return filter_bits(c->filter, NEW, word);
}

static void write_piece(struct patcher *c, const struct ref *word, struct ref piece,
			struct cell old, struct cell new)
{
	char name[FULL_NAME_SIZE], before[VALUE_SIZE], after[VALUE_SIZE];

	piece.count = word->count;
	print_bits(c->dumper.printer, &c->body, word, new, ref_mask(&piece), &c->dumper.symbols);
	end_part(c, "task %zu: %s %s -> %s", c->task, ref_name(&piece, name),
		 value_text(piece.field, ref_get(&piece, old.value), before),
		 value_text(piece.field, ref_get(&piece, new.value), after));
}

static void write_pieces(struct patcher *c, const struct ref *word, struct cell old,
			 struct cell new, uint32_t bits)
{
	if (!word->reg) {
		write_piece(c, word, *word, old, new);
		return;
	}
	ARRAY_EACH(const struct piece, p, word->reg->pieces, word->reg->npieces)
		if (p->mask & bits)
			write_piece(c, word, ref_of_piece(word->reg, p, word->element), old, new);
}

static void write_change(struct patcher *c, const struct ref *word, struct cell old,
			 struct cell new, uint32_t bits)
{
	uint32_t selected = selected_bits(c, word);
	bool slot_changed = selected && old.slot != new.slot;
	char name[FULL_NAME_SIZE];

	if (new.status == CELL_UNKNOWN) {
		if (old.status != CELL_UNKNOWN && selected) {
			out_printf(&c->body, "  .omit %s\n", ref_name(word, name));
			end_part(c, "task %zu: %s is not written", c->task, name);
		}
		return;
	}
	if (old.status == CELL_UNKNOWN)
		bits = new.value |
		       (word->reg && word->reg->nfields ? word->reg->named : UINT32_MAX);
	if (slot_changed && new.slot == NO_SLOT)
		out_printf(&c->body, "  %s in none\n", ref_name(word, name));
	if (!slot_changed)
		new.slot = NO_SLOT;
	if (c->parts && bits & selected && !slot_changed && old.status != CELL_UNKNOWN) {
		write_pieces(c, word, old, new, bits & selected);
	} else if (bits & selected || slot_changed) {
		if (bits & selected || new.slot != NO_SLOT)
			print_bits(c->dumper.printer, &c->body, word, new, bits & selected,
				   &c->dumper.symbols);
		end_part(c, "task %zu: %s %s", c->task, ref_name(word, name),
			 slot_changed ? "points into another slot" : "is written");
	}
}

static bool same_dependency(const struct patcher *c, struct numbered old, struct numbered new)
{
	return old.task->dependency && new.task->dependency &&
	       c->old_of_new[new.first + new.task->dependency - 1] ==
		       old.first + old.task->dependency - 1;
}

/* Computed fields count only where a side states them. */
static uint32_t header_change(struct patcher *c, unsigned word, struct numbered old,
			      struct numbered new)
{
	const struct regmap *map = c->new.p->gen->map;
	const struct reg *r = map->cell_regs[word];
	struct ref whole = ref_of_reg(r, 0);
	uint32_t bits = c->old.state->cells[word].value ^ c->new.state->cells[word].value;

	ARRAY_EACH(struct field *const, f, r->fields, r->nfields + r->nshadowed) {
		bool was_stated = old.task->stated >> (*f)->computed & 1,
		     is_stated = new.task->stated >> (*f)->computed & 1;

		if (*f == c->dumper.ids.dependency &&
		    (old.task->dependency || new.task->dependency))
			bits = same_dependency(c, old, new) ? bits & ~(*f)->mask
							    : bits | (*f)->mask;
		else if (is_stated && !was_stated)
			bits |= (*f)->mask;
		else if (!is_stated && ((*f)->computed || *f == map->extra_word))
			bits &= ~(*f)->mask;
		if (was_stated && !is_stated && selected_bits(c, &whole) & (*f)->mask)
			out_printf(&c->body, "  %s.%s=auto\n", r->full_name, (*f)->item.name);
		end_part(c, "task %zu: %s.%s is computed", c->task, r->full_name, (*f)->item.name);
	}
	return bits;
}

static void write_register(struct patcher *c, const struct reg *r)
{
	const struct cell *old = c->old.state->cells + r->cell,
			  *new = c->new.state->cells + r->cell;

	for (unsigned i = 0; i < r->count;) {
		struct ref run = ref_of_reg(r, i), next;

		for (; i + run.count < r->count; run.count++) {
			next = ref_of_reg(r, i + run.count);
			if (!cells_equal(old[next.element], old[i]) ||
			    !cells_equal(new[next.element], new[i]) ||
			    selected_bits(c, &next) != selected_bits(c, &run))
				break;
		}
		write_change(c, &run, old[i], new[i], old[i].value ^ new[i].value);
		i += run.count;
	}
}

static void write_strays(struct patcher *c, const struct state *from, const struct state *other)
{
	ARRAY_EACH(const struct stray, s, from->strays, from->nstrays) {
		struct ref word = ref_of_address(from->gen->map, s->addr);
		size_t index = state_index(other, s->addr);
		struct cell cell = index == NO_INDEX ? (struct cell){ 0, CELL_UNKNOWN, NO_SLOT }
						     : *state_at(other, index);

		if (from == c->new.state)
			write_change(c, &word, cell, s->cell, cell.value ^ s->cell.value);
		else if (index == NO_INDEX)
			write_change(c, &word, s->cell, cell, 0);
	}
}

static void write_edit(struct patcher *c, struct task_pair pair)
{
	struct numbered old = find_task(&c->old, pair.old), new = find_task(&c->new, pair.new);
	const struct regmap *map = c->new.p->gen->map;
	char dependency[NUMBER_MAX];

	name_slots(c, new.procedure);
	state_load(c->old.state, &old.task->task);
	state_load(c->new.state, &new.task->task);
	c->dumper.symbols.dependency = name_dependency(c, new, dependency);
	c->task = pair.old;
	for (size_t i = 0; i < map->nregs; i++) {
		const struct reg *r = map->regs[i];
		struct ref word = ref_of_reg(r, 0);

		if (r->block->header)
			write_change(c, &word, c->old.state->cells[r->cell],
				     c->new.state->cells[r->cell],
				     header_change(c, r->cell, old, new));
		else
			write_register(c, r);
	}
	write_strays(c, c->old.state, c->new.state);
	write_strays(c, c->new.state, c->old.state);
	c->dumper.symbols.dependency = NULL;
	end_task(c);
}

/* `previous` is the last old task before it, or NO_TASK. */
static void write_insertion(struct patcher *c, size_t number, size_t previous)
{
	struct numbered new = find_task(&c->new, number);
	size_t first = c->old.p->procedures[new.procedure].first_task;
	bool after = previous != NO_TASK && previous >= first;
	char dependency[NUMBER_MAX];

	name_slots(c, new.procedure);
	out_printf(c->out, "\n.insert %s %zu new%zu {\n", after ? "after" : "before",
		   after ? previous : first, number);
	dump_task_body(&c->dumper, new.task, name_dependency(c, new, dependency));
	out_str(c->out, "}\n");
	end_part(c, "task %zu of the other program is inserted", number);
}

static void write_removal(struct patcher *c, size_t number)
{
	out_printf(c->out, "\n.remove task %zu\n", number);
	end_part(c, "task %zu is removed", number);
}

static void write_tasks(struct patcher *c, const struct alignment *alignment)
{
	const struct task_pair *end = alignment->pairs + alignment->npairs;
	size_t previous = NO_TASK;

	for (const struct task_pair *pair = alignment->pairs; pair < end; pair++)
		if (pair->new != NO_TASK)
			c->old_of_new[pair->new] = pair->old;
	for (const struct task_pair *pair = alignment->pairs; pair < end; pair++) {
		if (pair->old != NO_TASK && pair->new != NO_TASK)
			write_edit(c, *pair);
		else if (pair->new == NO_TASK)
			write_removal(c, pair->old);
		else
			write_insertion(c, pair->new, previous);
		previous = pair->old == NO_TASK ? previous : pair->old;
	}
}

/* Wrappers have no names, so there the slot tells which port is which. */
static const struct buffer *same_port(const struct patcher *c, const struct recipe_procedure *proc,
				      const struct buffer *port)
{
	for (size_t i = 0; !both_are(c, CONTAINER_HWX) && i < proc->nports; i++)
		if (proc->ports[i].slot == port->slot)
			return &proc->ports[i];
	return both_are(c, CONTAINER_HWX) ? recipe_find_port(proc, port->name) : NULL;
}

static bool wants_port(const struct patcher *c, const struct buffer *port, const char *aspect)
{
	char name[FULL_NAME_SIZE];

	(void)snprintf(name, sizeof(name), "ports.%s%s", port->name, aspect);
	return filter_wants_name(c->filter, name);
}

/* The old port, with as much of the new one as is wanted. */
static struct buffer changed_port(const struct patcher *c, const struct buffer *old,
				  const struct buffer *new)
{
	struct buffer port = wants_port(c, old, ".shape") ? *new : *old;

	port.name = old->name;
	port.slot = wants_port(c, old, ".slot") ? new->slot : old->slot;
	return port;
}

static void write_ports(const struct patcher *c, struct out *o, const struct recipe_procedure *old,
			const struct recipe_procedure *new)
{
	ARRAY_EACH(const struct buffer, port, old->ports, old->nports) {
		if (!same_port(c, new, port) && wants_port(c, port, "")) {
			out_str(o, ".remove port ");
			write_name(o, port->name);
			out_char(o, '\n');
		}
	}
	for (size_t i = 0; i < new->nports; i++) {
		const struct buffer *was = same_port(c, old, &new->ports[i]);
		struct buffer port = was ? changed_port(c, was, &new->ports[i]) : new->ports[i];
		char name[NUMBER_MAX];

		*put_int(stpcpy(name, "slot"), port.slot) = '\0';
		if (!was && !both_are(c, CONTAINER_HWX))
			port.name = name;
		if (was ? was->slot != port.slot || !ports_are_alike(was, &port)
			: wants_port(c, &new->ports[i], ""))
			dump_port(o, &port, 0, true);
	}
}

static bool wants_ids(const struct patcher *c)
{
	const struct field *index = c->dumper.ids.index;
	struct ref word = index ? ref_of_reg(index->reg, 0) : (struct ref){ 0 };

	return index && selected_bits(c, &word) & index->mask;
}

static void write_procedures(struct patcher *c)
{
	const struct recipe *old = c->old.r, *new = c->new.r;
	uint64_t grain = either_is(c, CONTAINER_ANE) ? PAGE_BYTES : 1;
	bool declared = !either_is(c, CONTAINER_TD);

	for (size_t i = 0; i < new->nprocedures; i++) {
		if (old->procedures[i].first_id != new->procedures[i].first_id && wants_ids(c))
			out_printf(&c->body, ".first_id %" PRIu32 "\n",
				   new->procedures[i].first_id);
		if (declared)
			write_ports(c, &c->body, &old->procedures[i], &new->procedures[i]);
		if (c->body.len && new->nprocedures > 1)
			out_printf(c->out, "\n.procedure %zu", i);
		if (c->body.len)
			out_printf(c->out, "\n%s", out_string(&c->body));
		c->body.len = 0;
		end_part(c, "the ports and the first id");
	}
	if (declared && filter_wants_name(c->filter, "scratch.size") &&
	    round_up(old->scratch_size, grain) != round_up(new->scratch_size, grain))
		dump_scratch(c->out, new);
	end_part(c, "the size of the scratch buffer");
}

static struct span without_trailing_zeros(struct span s)
{
	while (s.len && !s.data[s.len - 1])
		s.len--;
	return s;
}

/* The next range that differs, from `*off` on. It is whole fp16 values where it can be. */
static size_t next_difference(struct span old, struct span new, size_t *off)
{
	size_t end;

	while (*off < new.len && old.data[*off] == new.data[*off])
		++*off;
	if (*off == new.len)
		return 0;
	end = *off + 1;
	*off -= *off % 2;
	for (size_t i = end; i < MIN(new.len, end + JOIN_BYTES); i++)
		end = old.data[i] == new.data[i] ? end : i + 1;
	return MIN((size_t)round_up(end, 2), new.len) - *off;
}

static void write_weights(struct patcher *c, int section)
{
	const struct weights *was = recipe_weights(c->old.r, section),
			     *is = recipe_weights(c->new.r, section);
	struct span old = was ? was->bytes : (struct span){ 0 },
		    new = is ? is->bytes : (struct span){ 0 };

	if (span_equal(old, new))
		return;
	/* A bare stream does not say where its weights end. */
	if (either_is(c, CONTAINER_TD) &&
	    span_equal(without_trailing_zeros(old), without_trailing_zeros(new)))
		return;
	if (!is || old.len != new.len) {
		dump_weights_name(c->out, c->new.r, is ? "\n.weights" : "\n.remove weights",
				  section);
		if (is)
			dump_data(c->out, new, AS_WEIGHTS, 0);
		else
			out_char(c->out, '\n');
		return;
	}
	out_char(c->out, '\n');
	for (size_t off = 0, len; (len = next_difference(old, new, &off)); off += len) {
		dump_weights_name(c->out, c->new.r, ".weights", section);
		out_printf(c->out, " at=0x%zx", off);
		dump_data(c->out, span_clip(new, off, len), AS_WEIGHTS, 0);
	}
}

static int check_patchable(const struct program *old, const struct program *new, struct diag *d)
{
	if (old->damaged || new->damaged)
		return diag_error(d, loc_file(old->damaged ? old->name : new->name),
				  "a damaged program gives no patch");
	if (old->gen != new->gen)
		return diag_error(d, LOC_NONE,
				  "a patch is made within one generation, and these are %s and %s",
				  old->gen->name, new->gen->name);
	if (old->nprocedures != new->nprocedures)
		return diag_error(
			d, LOC_NONE,
			"a patch cannot add or remove procedures, and these have %zu and %zu",
			old->nprocedures, new->nprocedures);
	return 0;
}

static int prepare(struct patcher *c, struct arena *a)
{
	const struct generation *gen = c->new.p->gen;

	c->old.r = recipe_outline(c->old.p, a->diag);
	c->new.r = recipe_outline(c->new.p, a->diag);
	c->old.state = state_new(gen, a);
	c->new.state = state_new(gen, a);
	c->old_of_new = arena_alloc(a, c->new.p->ntasks, sizeof(*c->old_of_new));
	if (!c->old.r || !c->new.r || !c->old.state || !c->new.state || !c->old_of_new)
		return -1;
	return dumper_init(&c->dumper, c->out, c->new.r, a);
}

static void write_patch(struct patcher *c, const struct alignment *alignment)
{
	const struct generation *gen = c->new.p->gen;

	if (!c->parts) {
		out_str(c->out, "# A patch: apply it with `aneasm --base PROGRAM`.\n");
		out_printf(c->out, ".format %d\n.target %s\n", TEXT_FORMAT, gen->name);
	}
	write_procedures(c);
	write_tasks(c, alignment);
	if (!filter_wants_topic(c->filter, "weights") ||
	    (gen->framing == FRAMING_SIZED && either_is(c, CONTAINER_TD)))
		return;
	for (int section = SECTION_CONST; section < MAX_KERN_SECTIONS; section++)
		write_weights(c, section);
	end_part(c, "the weights");
}

static int run_patcher(struct patcher c, const struct diff *diff, struct diag *d)
{
	struct arena arena = { .diag = d };
	int status;

	c.old.p = diff->sides[OLD].p;
	c.new.p = diff->sides[NEW].p;
	c.filter = &diff->filter;
	status = check_patchable(c.old.p, c.new.p, d) < 0 ? -1 : prepare(&c, &arena);
	if (status == 0)
		write_patch(&c, &diff->alignment);
	if (c.body.error)
		status = diag_no_memory(d);
	out_release(&c.body);
	recipe_free(c.old.r);
	recipe_free(c.new.r);
	arena_release(&arena);
	return status;
}

int patch_write(struct out *o, const struct diff *diff, struct diag *d)
{
	return run_patcher((struct patcher){ .out = o }, diff, d);
}

int patch_split(struct patch_parts *parts, const struct diff *diff, struct arena *a)
{
	struct out text = { 0 };
	int status = run_patcher((struct patcher){ .out = &text, .parts = parts, .arena = a }, diff,
				 a->diag);

	if (text.error)
		status = diag_no_memory(a->diag);
	out_release(&text);
	return status;
}
