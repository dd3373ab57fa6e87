/* The loaders, the names of their rules, and the rules that hold whatever the container. */
#include "loader/private.h"

#include "base/text.h"
#include "program/stream.h"

enum {
	ABI2_FIRST_SLOT = 2,
	ABI2_LAST_SLOT = 60,
	ABI2_BUFFER_MIB = 1024, /* with its spare page */
	ABI3_STREAM_MIB = 4,
};

static const struct {
	const char *name;
	unsigned abis; /* a bit for each */
} loaders[] = {
	[LOADER_ANY] = { "Linux", 1 << 1 | 1 << 2 | 1 << 3 },
	[LOADER_EILN] = { "eiln", 1 << 1 },
	[LOADER_OMARCHY] = { "omarchy", 1 << 1 | 1 << 2 | 1 << 3 },
	[LOADER_VANE] = { "vane", 1 << 1 | 1 << 2 | 1 << 3 },
	[LOADER_ABI3] = { "abi3", 1 << 3 },
};

static const char *const rule_names[NLOADER_RULES + 1] = {
	[LOADER_GENERATION] = "loader-generation",
	[LOADER_CONTAINER] = "loader-container",
	[LOADER_SLOTS] = "loader-slots",
	[LOADER_PORTS] = "loader-ports",
	[LOADER_STREAM] = "loader-stream",
	[LOADER_SECTIONS] = "loader-sections",
	[LOADER_JSON] = "loader-json",
	[WRAPPER_HEADER] = "anec-header",
	[WRAPPER_ORDER] = "anec-order",
	[WRAPPER_SIZES] = "anec-sizes",
	[WRAPPER_GUESS] = "anec-guess",
	[HWX_HEADER] = "abi3-header",
	[HWX_COMMANDS] = "abi3-commands",
	[HWX_SEGMENTS] = "abi3-segments",
	[HWX_NAMES] = "abi3-names",
	[HWX_TENSORS] = "abi3-tensors",
	[HWX_DESCRIPTOR] = "abi3-descriptor",
	[HWX_SYMBOLS] = "abi3-symbols",
	[HWX_REGISTERS] = "abi3-registers",
	[HWX_RELOCATIONS] = "abi3-relocations",
	[HWX_WEIGHTS] = "abi3-weights",
};

int loader_find(const char *name, enum loader *loader, struct diag *d)
{
	*loader = LOADER_ANY;
	for (size_t i = LOADER_ANY + 1; name && i < ARRAY_LEN(loaders); i++)
		if (name_is(loaders[i].name, span_of_string(name)))
			*loader = (enum loader)i;
	if (name && *loader == LOADER_ANY)
		return diag_error(d, LOC_NONE,
				  "the loaders are eiln, omarchy, vane and abi3, not '%s'", name);
	return 0;
}

const char *loader_name(enum loader loader)
{
	return loaders[loader].name;
}

const char *loader_rule_name(size_t index)
{
	return rule_names[MIN(index, NLOADER_RULES)];
}

void loader_note(struct loader_checker *c, bool error, enum loader_rule rule, const char *fmt, ...)
{
	struct finding f = { .rule = rule_names[rule], .error = error, .task = c->task };
	struct out reason = { 0 };
	va_list args;

	va_start(args, fmt);
	out_vprintf(&reason, fmt, args);
	va_end(args);
	out_char(&reason, '\0');
	f.reason = (const char *)arena_take(c->arena, &reason).data;
	if (!f.reason || ARENA_APPEND(c->arena, c->found->at, c->found->n, f) < 0)
		c->failed = true;
	else
		c->found->nerrors += error;
}

size_t loader_count_ports(const struct procedure *proc, enum role role)
{
	size_t n = 0;

	ARRAY_EACH(const struct buffer, b, proc->buffers, proc->nbuffers)
		n += b->role == role;
	return n;
}

static void write_other_generation(struct out *o, enum loader loader, const struct generation *gen)
{
	const char *separator = "; it takes ";

	if (loader == LOADER_ANY)
		out_printf(o, "no Linux driver is known to run %s", gen->name);
	else
		out_printf(o, "the loader %s does not take %s", loader_name(loader), gen->name);
	for (size_t i = 0; loader != LOADER_ANY && i < gen->db->ngenerations; i++) {
		const struct generation *other = gen->db->generations[i];

		if (loaders[loader].abis >> other->linux_abi & 1) {
			out_printf(o, "%s%s", separator, other->name);
			separator = ", ";
		}
	}
}

int loader_require_generation(enum loader loader, const struct program *p, struct diag *d)
{
	struct out text = { 0 };

	if (loaders[loader].abis >> p->gen->linux_abi & 1)
		return 0;
	write_other_generation(&text, loader, p->gen);
	diag_error(d, loc_file(p->name), "%s", out_string(&text));
	out_release(&text);
	return -1;
}

static bool takes_only_folders(enum loader loader, unsigned abi)
{
	return loader == LOADER_VANE && abi == 2;
}

static enum container container_of_abi(unsigned abi)
{
	return abi == 3 ? CONTAINER_HWX : CONTAINER_ANE;
}

int loader_container(enum loader loader, const struct program *p, enum container *container,
		     struct diag *d)
{
	if (loader_require_generation(loader, p, d) < 0)
		return -1;
	if (takes_only_folders(loader, p->gen->linux_abi))
		return diag_error(d, loc_file(p->name),
				  "for %s, %s takes a bundle and no single file; write it with "
				  "--to sections",
				  p->gen->name, loader_name(loader));
	*container = container_of_abi(p->gen->linux_abi);
	return 0;
}

/* The firmware has a slot's address only from the sections, and no driver checks those. */
static void check_packets(struct loader_checker *c, const struct task *t, uint64_t *reported)
{
	const struct generation *gen = c->p->gen;
	uint64_t written = slots_of_tasks(gen, t, 1, sizeof(*t)).written;

	for (uint32_t i = t->header_words; i + 1 < t->nwords;
	     i = task_next_packet(t, gen->framing, i)) {
		struct packet packet = packet_decode(gen->framing, task_word(t, i));
		const struct buffer *b = procedure_buffer(c->proc, packet.slot);
		uint64_t offset = task_word(t, i + 1);

		if (packet.slot == gen->data_set_slot || !(slot_mask(packet.slot) & ~*reported))
			continue;
		if (packet.count > 1 && i + 2 < t->nwords)
			offset |= (uint64_t)task_word(t, i + 2) << 32;
		if (!b || b->inferred || b->role == ROLE_OTHER || b->role == ROLE_TASKS)
			loader_refuses(
				c, LOADER_SLOTS,
				"it names slot %d, which holds no port, scratch or weights, and "
				"so would not be bound",
				packet.slot);
		else if (b->role == ROLE_INPUT && gen->linux_abi == 3 &&
			 written & slot_mask(b->slot))
			loader_refuses(c, LOADER_SLOTS,
				       "it writes the input %s, which the driver maps read-only",
				       b->name);
		else if (offset >= MAX(b->size, b->mapped))
			loader_refuses(c, LOADER_SLOTS,
				       "it names the offset 0x%" PRIx64
				       " in %s (slot %d), which has 0x%" PRIx64 " bytes",
				       offset, b->name, b->slot, MAX(b->size, b->mapped));
		else
			continue;
		*reported |= slot_mask(packet.slot);
	}
}

static void check_slots(struct loader_checker *c)
{
	uint64_t reported = 0;

	for (c->task = 0; c->task < c->p->ntasks; c->task++)
		check_packets(c, &c->p->tasks[c->task], &reported);
	c->task = NO_TASK;
}

static void check_abi2_buffers(struct loader_checker *c)
{
	ARRAY_EACH(const struct buffer, b, c->proc->buffers, c->proc->nbuffers) {
		if (buffer_is_port(b) && (b->slot < ABI2_FIRST_SLOT || b->slot > ABI2_LAST_SLOT))
			loader_refuses(c, LOADER_PORTS, "%s has none of the slots %d to %d",
				       b->name, ABI2_FIRST_SLOT, ABI2_LAST_SLOT);
		if (b->role == ROLE_WEIGHTS && b->slot != SLOT_WEIGHTS)
			loader_refuses(c, LOADER_SLOTS,
				       "weights are in slot %d, and not in slot %d", b->slot,
				       SLOT_WEIGHTS);
		if (buffer_is_port(b) && !b->size)
			loader_refuses(c, LOADER_PORTS, "%s has no bytes", b->name);
		if (MAX(b->size, b->mapped) > ((uint64_t)ABI2_BUFFER_MIB << 20) - PAGE_BYTES)
			loader_refuses(c, LOADER_PORTS,
				       "%s has %" PRIu64 " bytes, but with its spare page a buffer "
				       "has at most %d MiB",
				       b->name, MAX(b->size, b->mapped), ABI2_BUFFER_MIB);
	}
	if (!loader_count_ports(c->proc, ROLE_OUTPUT))
		loader_refuses(c, LOADER_PORTS, "the program has no output");
}

/* `p` has the stream as it is stored. */
static void check_stream(struct loader_checker *c, const struct program *p, bool preamble_is_final)
{
	const struct procedure *proc = p->procedures;
	struct span stream = span_clip(p->bytes, proc->file_off, proc->size);
	bool abi2 = p->gen->linux_abi == 2, lenient = p->gen->linux_lenient;
	uint32_t first = span_u32(stream, 0);
	size_t end = PREAMBLE_BYTES;

	if (!span_is_zero(span_clip(stream, 4, PREAMBLE_BYTES - 4)) ||
	    (abi2 ? first && preamble_is_final : first != 1 && (first || !lenient)))
		loader_refuses(c, LOADER_STREAM, "the stream's preamble must be %s",
			       abi2 ? "zeros" : "a 1 and then zeros");
	for (size_t i = 0; i < p->ntasks; i++) {
		size_t start = p->tasks[i].file_off - proc->file_off;

		c->task = i;
		if (start < end || !span_is_zero(span_clip(stream, end, start - end)))
			loader_refuses(c, LOADER_STREAM, "the gap before it is not zeros");
		else if (abi2 && start != round_up(end, SIZED_ALIGNMENT))
			loader_refuses(c, LOADER_STREAM,
				       "an empty frame comes before it, and the firmware would "
				       "miscount the tasks");
		end = start + 4 * (size_t)p->tasks[i].nwords;
	}
	c->task = NO_TASK;
	if (stream.len > (abi2 ? round_up(end, SIZED_ALIGNMENT) : end) &&
	    (!lenient || !span_is_zero(span_from(stream, end))))
		loader_refuses(c, LOADER_STREAM,
			       "%zu bytes follow the last task, which must end the stream",
			       stream.len - end);
	if (!abi2 && stream.len > (size_t)ABI3_STREAM_MIB << 20)
		loader_refuses(c, LOADER_STREAM, "the tasks take %zu bytes, more than %d MiB",
			       stream.len, ABI3_STREAM_MIB);
}

/* What the loader wants in place of the file or folder that `p` came from; NULL if that will do. */
static const char *find_wanted_form(const struct program *p, enum loader loader)
{
	const struct loader_files *files = p->files;
	unsigned abi = p->gen->linux_abi;

	if (takes_only_folders(loader, abi))
		return files && files->bundle ? NULL : "a bundle (aneasm --to sections)";
	if (abi == 3 && files)
		return loader == LOADER_VANE &&
				       (!files->hwx || strcmp(files->hwx, FOLDER_VANE_HWX) != 0)
			       ? "a folder with " FOLDER_VANE_HWX
			       : NULL;
	if (abi == 3)
		return p->container == CONTAINER_HWX ? NULL : "an .hwx";
	if (files)
		return files->stored && files->stored->container == CONTAINER_ANE
			       ? NULL
			       : "an .anec, or a folder with one and " FOLDER_PORTS;
	return p->container == CONTAINER_ANE ? NULL : "an .anec";
}

static bool check_form(struct loader_checker *c, bool for_sections)
{
	const struct program *p = c->p;
	const char *wanted = for_sections ? NULL : find_wanted_form(p, c->loader);
	struct out text = { 0 };
	size_t before = c->found->n;

	if (!(loaders[c->loader].abis >> p->gen->linux_abi & 1)) {
		write_other_generation(&text, c->loader, p->gen);
		loader_refuses(c, LOADER_GENERATION, "%s", out_string(&text));
		out_release(&text);
	} else if (wanted) {
		loader_refuses(c, LOADER_CONTAINER, "for %s, the loader %s takes %s", p->gen->name,
			       loader_name(c->loader), wanted);
	} else if (p->nprocedures != 1 || p->nsegments) {
		loader_refuses(c, LOADER_CONTAINER,
			       "the file has %zu streams of tasks, and a loader takes one",
			       MAX(p->nprocedures, p->nsegments));
	} else if (p->damaged || !p->ntasks) {
		loader_refuses(c, LOADER_CONTAINER, "the file %s",
			       p->damaged ? "is damaged" : "has no task");
	}
	return c->found->n == before;
}

static int check(const struct program *p, enum loader loader, bool for_sections,
		 struct findings *found, struct arena *a)
{
	struct loader_checker c = { p, p->procedures, loader, NO_TASK, found, a, false };
	const struct program *stored = p->files && p->files->stored ? p->files->stored : p;
	unsigned abi = p->gen->linux_abi;

	if (!check_form(&c, for_sections))
		return c.failed ? -1 : 0;
	if (abi == 3)
		loader_check_hwx(&c);
	if (abi == 2)
		check_abi2_buffers(&c);
	if (abi > 1) {
		check_stream(&c, stored, !for_sections || stored->container == CONTAINER_ANE);
		check_slots(&c);
	}
	if (p->files && !for_sections)
		loader_check_folder(&c, stored);
	if (stored->container == CONTAINER_ANE && !takes_only_folders(loader, abi))
		loader_check_wrapper(&c, stored, for_sections || p->files);
	return c.failed ? -1 : 0;
}

int loader_check(const struct program *p, enum loader loader, struct findings *found,
		 struct arena *a)
{
	return check(p, loader, false, found, a);
}

int loader_check_for_sections(const struct program *p, enum loader loader, struct findings *found,
			      struct arena *a)
{
	return check(p, loader, true, found, a);
}
