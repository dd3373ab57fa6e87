/* What must change, or be given up, for a program to go into a container. */
#include "program/write.h"

#include "program/stream.h"
#include "program/wrapper.h"

static void put_word(uint8_t *words, size_t index, uint32_t word)
{
	store_le32(words + 4 * index, word);
}

static int renumber_task(struct recipe *r, struct task *t, const int *new_slots)
{
	uint8_t *words = arena_copy(&r->arena, t->bytes, 4 * (size_t)t->nwords);

	if (!words)
		return -1;
	t->bytes = words;
	for (size_t i = 0; i < t->header_words; i++) {
		const struct reg *reg = r->gen->map->cell_regs[i];

		ARRAY_EACH(struct field *const, f, reg->fields, reg->nfields + reg->nshadowed) {
			uint32_t slot = task_header_field(t, *f);

			if ((*f)->type != TYPE_SLOT || slot >= MAX_SLOTS ||
			    ((*f)->enable && !task_header_field(t, (*f)->enable)))
				continue;
			if ((uint32_t)new_slots[slot] > bits_mask(0, (*f)->width))
				return diag_error(
					r->arena.diag, loc_file(r->name),
					"the wrapper needs slot %d, which Header.%s cannot hold",
					new_slots[slot], (*f)->item.name);
			put_word(words, i,
				 field_put(*f, task_word(t, i), (uint32_t)new_slots[slot]));
		}
	}
	for (uint32_t i = t->header_words; i < t->nwords;
	     i = task_next_packet(t, r->gen->framing, i)) {
		struct packet packet = packet_decode(r->gen->framing, task_word(t, i));

		if (packet.slot != NO_SLOT)
			put_word(words, i,
				 packet_with_slot(task_word(t, i), new_slots[packet.slot]));
	}
	return 0;
}

static void plan_move(int *new_slots, struct out *moves, const char *name, int from, int to)
{
	if (from == to || from == NO_SLOT || from >= MAX_SLOTS)
		return;
	new_slots[from] = to;
	out_printf(moves, "%s%s from %d to %d", moves->len ? ", " : "", name, from, to);
}

/* The Linux driver binds buffers by its own convention, whatever the tasks say. */
static int adopt_driver_slots(struct recipe *r, struct recipe_procedure *proc)
{
	int new_slots[MAX_SLOTS], port_slots[WRAPPER_SLOTS], status = 0;
	struct out moves = { 0 };

	for (int slot = 0; slot < MAX_SLOTS; slot++)
		new_slots[slot] = slot;
	if (r->nweights)
		plan_move(new_slots, &moves, "the weights",
			  recipe_weights_slot(r, proc, r->weights), SLOT_WEIGHTS);
	for (size_t i = 0; i < proc->nports; i++) {
		port_slots[i] = wrapper_slot(proc->ports, proc->nports, i);
		plan_move(new_slots, &moves, proc->ports[i].name, proc->ports[i].slot,
			  port_slots[i]);
	}
	for (size_t i = 0; i < proc->nports; i++)
		proc->ports[i].slot = port_slots[i];
	for (size_t i = 0; moves.len && status == 0 && i < proc->ntasks; i++)
		status = renumber_task(r, &proc->tasks[i].task, new_slots);
	if (moves.len && status == 0)
		diag_remark(
			r->arena.diag, loc_file(r->name),
			"rewrote the slots in the tasks, as the Linux driver puts outputs first: %s",
			out_string(&moves));
	out_release(&moves);
	return status;
}

static int ready_for_wrapper(struct recipe *r, bool converted)
{
	struct recipe_procedure *proc = &r->procedures[0];
	struct loc at = loc_file(r->name);
	struct diag *d = r->arena.diag;
	bool has_output = false;

	if (proc->nports > WRAPPER_SLOTS - WRAPPER_FIRST_PORT)
		return diag_error(d, at, "a wrapper holds %d ports, not %zu",
				  WRAPPER_SLOTS - WRAPPER_FIRST_PORT, proc->nports);
	ARRAY_EACH(const struct buffer, port, proc->ports, proc->nports) {
		has_output |= port->role == ROLE_OUTPUT;
		if (converted && port->tensor.element != ELEMENT_FP16)
			diag_remark(
				d, at,
				"a wrapper has no element types; its loader will take %s for fp16",
				port->name);
	}
	if (converted && !has_output)
		return diag_error(
			d, at,
			"a wrapper needs the shapes of the ports, and this program states no output; "
			"declare them with .input and .output");
	if (r->gen->first_port_slot == WRAPPER_FIRST_PORT)
		return adopt_driver_slots(r, proc);
	if (converted)
		diag_remark(
			d, at,
			"the wrapper lists its ports from slot %d, but on %s they cannot be there: "
			"the tasks keep their own slots, for the loader to match up",
			WRAPPER_FIRST_PORT, r->gen->name);
	return 0;
}

static int ready_for_bare_stream(struct recipe *r)
{
	const struct recipe_procedure *proc = &r->procedures[0];
	const struct task *first = proc->ntasks ? &proc->tasks[0].task : NULL;

	if (r->gen->framing == FRAMING_SIZED && r->nweights) {
		diag_remark(r->arena.diag, loc_file(r->name),
			    "a bare %s stream holds no weights, so %zu bytes of them are left out",
			    r->gen->name, r->weights[0].bytes.len);
		r->nweights = 0;
	}
	if (r->gen->framing == FRAMING_LINKED && first &&
	    stream_measure_first(r->gen,
				 (struct span){ first->bytes, 4 * (size_t)first->nwords }) !=
		    first->nwords)
		diag_remark(
			r->arena.diag, loc_file(r->name),
			"the first task does not end with its destination packet, so reading this stream "
			"needs --first-size %" PRIu32,
			4 * first->nwords);
	return 0;
}

/* `is_new` unless the container came from a real one. */
static int ready_for_hwx(struct recipe *r, bool is_new)
{
	struct loc at = loc_file(r->name);
	struct diag *d = r->arena.diag;
	const char *gen = r->gen->name;

	if (!is_new)
		return 0;
	if (r->gen->container == CONTAINER_UNKNOWN || r->gen->subtype == NOT_GIVEN)
		return diag_error(
			d, at,
			"nobody has described the .hwx of %s; --to td or '.container td' gives a bare stream",
			gen);
	if (r->gen->container == CONTAINER_REPORTED)
		diag_remark(
			d, at,
			"unverified: no real %s .hwx was at hand, so this one follows published notes",
			gen);
	if (r->gen->container == CONTAINER_SEEN_WITHOUT_WEIGHTS && r->nweights)
		diag_remark(d, at,
			    "unverified: no real %s .hwx with weights was at hand, so their "
			    "relocations and symbols follow other generations",
			    gen);
	if (!r->procedures[0].nports)
		diag_remark(
			d, at,
			"no ports are declared, so the container binds none of the tasks' slots");
	return 0;
}

int recipe_convert(struct recipe *r, enum container to)
{
	bool converted = r->container != to || !r->container_stated;
	struct loc at = loc_file(r->name);

	if (r->container != to) {
		if (r->exact.present && exact_drop(r, "the container changes") < 0)
			return -1;
		r->trailing.len = 0;
		r->preamble = NOT_GIVEN;
		r->container = to;
	}
	if (to == CONTAINER_HWX)
		return ready_for_hwx(r, !r->hwx.banner.len && !r->exact.present &&
						!recipe_has_runtime(r));
	if (r->nprocedures > 1)
		return diag_error(
			r->arena.diag, at,
			"only an .hwx holds %zu procedures; choose one with aneasm --procedure",
			r->nprocedures);
	if (r->nweights > 1 && (to == CONTAINER_ANE || r->gen->framing == FRAMING_LINKED))
		return diag_error(r->arena.diag, at, "only an .hwx holds %zu sections of weights",
				  r->nweights);
	return to == CONTAINER_ANE ? ready_for_wrapper(r, converted) : ready_for_bare_stream(r);
}
