/* What must change, or be given up, for a program to go into a container. */
#include "container/write.h"

#include "container/wrapper.h"
#include "program/stream.h"

/* The slots that a loader would find for these ports, and for the weights. */
static int match_as_loader(const struct recipe *r, struct buffer *ports)
{
	const struct recipe_procedure *proc = &r->procedures[0];
	uint64_t channels = 0;

	for (size_t i = 0; i < proc->nports; i++) {
		const struct buffer *port = &proc->ports[i];

		ports[wrapper_position(proc->ports, proc->nports, i) - WRAPPER_FIRST_PORT] = *port;
		if (port->slot >= WRAPPER_FIRST_PORT && port->slot < WRAPPER_SLOTS &&
		    (port->size || r->exact.present))
			channels |= slot_mask(port->slot);
	}
	return wrapper_match(r->gen, recipe_slots_used(r, proc), channels, r->nweights, ports,
			     proc->nports);
}

/* The first port to which a loader would give another slot, if either is among `slots`. */
static const struct buffer *find_misplaced_port(const struct recipe *r, uint64_t slots)
{
	const struct recipe_procedure *proc = &r->procedures[0];
	struct buffer found[WRAPPER_SLOTS];

	match_as_loader(r, found);
	for (size_t i = 0; i < proc->nports; i++) {
		int position = wrapper_position(proc->ports, proc->nports, i);
		int own = proc->ports[i].slot, given = found[position - WRAPPER_FIRST_PORT].slot;

		if (own != given && (slot_mask(own) | slot_mask(given)) & slots)
			return &proc->ports[i];
	}
	return NULL;
}

static int refuse_misplaced_port(const struct recipe *r)
{
	const struct buffer *port =
		find_misplaced_port(r, slots_named(recipe_slots_used(r, r->procedures)));

	if (!port)
		return 0;
	return diag_error(r->arena.diag, loc_file(r->name),
			  "a wrapper does not state slots, and from the tasks a loader would not "
			  "find that the %s %s has slot %d; is a port unused, or an input written?",
			  role_name(port->role), port->name, port->slot);
}

/* Where the ports cannot be in the slots of their channels, only the tasks tie the two together. */
static int leave_ports(struct recipe *r, bool converted)
{
	if (r->nweights > 1 && recipe_join_weights(r) < 0)
		return -1;
	return converted ? refuse_misplaced_port(r) : 0;
}

/*
 * A wrapper's source may list its ports from the first channel although no port can have that
 * slot. The numbers are then channels, and the tasks give the slots.
 */
static void resolve_channels(struct recipe *r)
{
	struct recipe_procedure *proc = &r->procedures[0];
	int slot;
	struct buffer found[WRAPPER_SLOTS];

	if (r->container != CONTAINER_ANE ||
	    slots_for_ports(r->gen) & slot_mask(WRAPPER_FIRST_PORT) || !proc->nports ||
	    proc->nports > WRAPPER_SLOTS - WRAPPER_FIRST_PORT ||
	    !wrapper_goes_by_position(proc->ports, proc->nports))
		return;
	slot = match_as_loader(r, found);
	memcpy(proc->ports, found, proc->nports * sizeof(*found));
	if (r->nweights == 1 && r->weights[0].slot == NO_SLOT)
		r->weights[0].slot = slot;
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
		if (port->slot == NO_SLOT)
			return diag_error(
				d, at,
				"the port %s has no slot, and a wrapper needs one for each; "
				"declare it with slot=N, or remove it",
				port->name);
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
	if (refuse_missing_buffers(r, converted) < 0)
		return -1;
	if (r->gen->first_port_slot != WRAPPER_FIRST_PORT)
		return leave_ports(r, converted);
	if (recipe_join_weights(r) < 0)
		return -1;
	if (r->keep_slots && !recipe_only_sets_fields(r) && !(r->exact.present && r->exact.damaged))
		r->keep_slots = !find_misplaced_port(r, UINT64_MAX);
	if (!r->keep_slots && renumber_ports(r) < 0)
		return -1;
	return converted && r->from_program ? refuse_misplaced_port(r) : 0;
}

static int ready_for_bare_stream(struct recipe *r, bool converted)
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
	return converted || r->nweights > 1 ? recipe_join_weights(r) : 0;
}

static bool is_new_hwx(const struct recipe *r)
{
	return !r->hwx.banner.len && !r->exact.present && !recipe_has_runtime(r);
}

static int ready_for_hwx(struct recipe *r, bool converted)
{
	bool is_new = is_new_hwx(r);
	struct loc at = loc_file(r->name);
	struct diag *d = r->arena.diag;
	const char *gen = r->gen->name;

	if (is_new && (r->gen->container == CONTAINER_UNKNOWN || r->gen->subtype == NOT_GIVEN))
		return diag_error(
			d, at,
			"nobody has described the .hwx of %s; --to td or '.container td' gives a bare stream",
			gen);
	if (refuse_missing_buffers(r, converted) < 0)
		return -1;
	if (is_new && !r->procedures[0].nports)
		diag_remark(
			d, at,
			"no ports are declared, so the container binds none of the tasks' slots");
	return 0;
}

int recipe_convert(struct recipe *r, enum container to)
{
	bool converted = r->container != to || !r->container_stated;

	if (r->rivals.names[0] && (to == CONTAINER_HWX || (to == CONTAINER_ANE && converted)))
		return diag_error(r->arena.diag, loc_file(r->name),
				  "an .%s is made for one generation, but %s is only assumed and "
				  "this could be %s; say which with --gen",
				  container_name(to), r->gen->name, r->rivals.names);
	resolve_channels(r);
	if (r->container != to) {
		if (r->exact.present && exact_drop(r, "the container changes") < 0)
			return -1;
		r->trailing.len = 0;
		r->preamble = NOT_GIVEN;
		r->empty_slots = 0;
		r->container = to;
	}
	if (to == CONTAINER_HWX)
		return ready_for_hwx(r, converted);
	if (recipe_join_segments(r) < 0)
		return -1;
	return to == CONTAINER_ANE ? ready_for_wrapper(r, converted)
				   : ready_for_bare_stream(r, converted);
}

/* This matters for a file that is handed to others, and not for a program in memory. */
static void remark_on_evidence(const struct recipe *r)
{
	const struct generation *gen = r->gen;

	if (gen->container == CONTAINER_REPORTED)
		diag_remark(r->arena.diag, loc_file(r->name),
			    "unverified: this follows published notes on the %s .hwx of Apple's "
			    "compiler%s",
			    gen->name,
			    gen->linux_abi == 3
				    ? "; aneasm --loader abi3 writes the one that Linux loads"
				    : "");
	if (gen->container == CONTAINER_SEEN_WITHOUT_WEIGHTS && r->nweights)
		diag_remark(r->arena.diag, loc_file(r->name),
			    "unverified: no real %s .hwx with weights was at hand, so their "
			    "relocations and symbols follow other generations",
			    gen->name);
}

int recipe_convert_for(struct recipe *r, const char *path, const enum container *given)
{
	enum container named = given ? *given : r->container;

	if (container_of_path(path, &named) && given && *given != named)
		return diag_error(
			r->arena.diag, loc_file(path),
			"this name is that of an .%s file, but %s was asked for; change one",
			container_name(named), container_name(*given));
	if (recipe_convert(r, named) < 0)
		return -1;
	if (named == CONTAINER_HWX && is_new_hwx(r))
		remark_on_evidence(r);
	return 0;
}

/* Bits that are given by number mean the same everywhere, as long as their register does. */
static bool means_the_same(const struct regmap *map, const struct ref *ref)
{
	ARRAY_EACH(struct reg *const, r, map->regs, map->nregs) {
		const struct field *f;

		if ((*r)->addr != ref->reg->addr ||
		    strcmp((*r)->full_name, ref->reg->full_name) != 0)
			continue;
		f = ref->field ? reg_find_field(*r, span_of_string(ref->field->item.name)) : NULL;
		return !ref->field ||
		       (f && f->mask == ref->field->mask && f->shift == ref->field->shift);
	}
	return false;
}

int recipe_check_rivals(const struct recipe *r, struct regdb *db, const struct ref *ref,
			struct loc at)
{
	struct span rivals = span_of_string(r->rivals.names), word;
	char name[FULL_NAME_SIZE];

	while (ref->reg && rivals.len) {
		struct generation *gen;

		span_cut(&rivals, ' ', &word);
		if (!(gen = regdb_find_generation(db, word)))
			continue;
		if (regdb_load(db, gen) < 0)
			return -1;
		if (!means_the_same(gen->map, ref))
			return diag_error(
				r->arena.diag, at,
				"%s is only assumed, and in %s, which this could be too, %s "
				"does not have the same bits; say which with --gen",
				r->gen->name, gen->name, ref_name(ref, name));
	}
	return 0;
}
