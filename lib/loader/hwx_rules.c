/*
 * What the driver with ABI 3 wants of an .hwx, apart from its segments and descriptors. It was
 * written around mil-hwx-compiler's files, and takes little else.
 */
#include "loader/private.h"

#include "base/table.h"
#include "base/text.h"
#include "container/hwx/hwx.h"

enum {
	MAX_FILE_MIB = 257,
	MAX_BANNER = 4096,
	MAX_SYMBOLS = 4096,
	MAX_SYMBOL_NAME = 255,
	MAX_STRINGS = 256 << 10,

	HEADER_RESERVED = 28,
	PORT_COMMAND_SIZE = 32,
	PORT_NAME_OFF = 0x18,
	VERSION_NOTE_SIZE = 48,
	RELOCATION_KIND = (RELOCATION_PC_RELATIVE | 3 << RELOCATION_LENGTH_SHIFT) >> 24,
};

static void check_header(struct loader_checker *c, const struct macho *m)
{
	if (m->magic != HWX_MAGIC || m->cpu_type != HWX_CPU_TYPE || m->file_type != HWX_FILE_TYPE ||
	    m->flags != HWX_FLAGS || span_u32(m->file, HEADER_RESERVED))
		loader_refuses(
			c, HWX_HEADER,
			"the header must have the magic 0x%x, CPU type 0x%x, file type %d and "
			"flags 0x%x, and end with 0",
			HWX_MAGIC, HWX_CPU_TYPE, HWX_FILE_TYPE, HWX_FLAGS);
	if (m->cpu_subtype != c->p->gen->subtype)
		loader_refuses(c, HWX_HEADER, "the subtype is %" PRIu32 ", which is not that of %s",
			       m->cpu_subtype, c->p->gen->name);
	if (m->file.len > (size_t)MAX_FILE_MIB << 20)
		loader_refuses(c, HWX_HEADER, "the file has %zu bytes, more than %d MiB",
			       m->file.len, MAX_FILE_MIB);
	if (m->ncommands > ABI3_COMMANDS)
		loader_refuses(c, HWX_COMMANDS, "there are %zu load commands, more than %d",
			       m->ncommands, ABI3_COMMANDS);
}

/* NULL if it is fine. */
static const char *find_command_fault(const struct program *p, const struct macho_command *command)
{
	struct span body = span_from(command->bytes, MACHO_COMMAND_SIZE);
	struct span text = span_string(body, 0);
	bool first = command == macho_find_command(&p->macho, command->kind);

	if (command->bytes.len % 8)
		return "is no multiple of 8 bytes long";
	switch (command->kind) {
	case MACHO_SEGMENT:
	case HWX_PORT_COMMAND:
		return NULL;
	case MACHO_SYMTAB:
		return first ? NULL : "is a second symbol table";
	case MACHO_THREAD:
		return hwx_is_tensor(command) || span_u32(command->bytes, THREAD_FLAVOUR) ==
							 FLAVOUR_SIZED_PROGRAM
			       ? NULL
			       : "is a descriptor of another flavour than 3 and 4";
	case MACHO_IDENT:
		return first && command->bytes.len <= MAX_BANNER && text.len < body.len &&
				       span_is_zero(span_from(body, text.len))
			       ? NULL
			       : "is a banner, of which there may be one, of one string and at most 4 KiB";
	case MACHO_NOTE:
		return p->gen->linux_lenient && first && command->bytes.len == VERSION_NOTE_SIZE &&
				       span_equal(text, span_of_string("rt.version"))
			       ? NULL
			       : "is a note that the driver does not take";
	default:
		return "is of a kind that the driver does not take";
	}
}

static void check_commands(struct loader_checker *c, const struct macho *m)
{
	for (size_t i = 0; i < MIN(m->ncommands, ABI3_COMMANDS); i++) {
		const char *fault = find_command_fault(c->p, &m->commands[i]);

		if (fault)
			loader_refuses(c, HWX_COMMANDS, "load command %zu (0x%" PRIx32 ") %s", i,
				       m->commands[i].kind, fault);
	}
}

static void check_port_count(struct loader_checker *c)
{
	size_t ninputs = loader_count_ports(c->proc, ROLE_INPUT);
	size_t noutputs = loader_count_ports(c->proc, ROLE_OUTPUT);
	bool knows_wide = c->loader == LOADER_ABI3 || c->loader == LOADER_ANY;

	if (!ninputs || !noutputs || ninputs + noutputs > ABI3_WIDE_PORTS)
		loader_refuses(
			c, LOADER_PORTS,
			"it has %zu inputs and %zu outputs, but the driver wants one of each, "
			"and at most %d ports",
			ninputs, noutputs, ABI3_WIDE_PORTS);
	else if (noutputs > 1 || ninputs + noutputs > ABI3_PORTS)
		loader_note(
			c, !knows_wide, LOADER_PORTS,
			"it has %zu ports, %zu of them outputs; more than %d, or than one output, "
			"need the wide load of ABI 3.2%s",
			ninputs + noutputs, noutputs, ABI3_PORTS,
			knows_wide ? "" : ", which this loader does not use");
}

static bool has_symbol(const struct macho *m, struct span name, const struct macho_section *s)
{
	for (size_t i = 0; i < MIN(m->nsymbols, MAX_SYMBOLS); i++) {
		struct macho_symbol symbol = macho_symbol(m, i);

		if (span_equal(symbol.name, name))
			return symbol.section == s - m->sections + 1 && symbol.value == s->addr;
	}
	return false;
}

static const struct macho_section *next_port_section(const struct macho *m,
						     const struct macho_section *after)
{
	for (size_t i = after ? (size_t)(after - m->sections) + 1 : 0; i < m->nsections; i++)
		if (strcmp(m->segments[m->sections[i].segment].name, "__FVMLIB") == 0)
			return &m->sections[i];
	return NULL;
}

static void check_port_commands(struct loader_checker *c, const struct macho *m)
{
	const struct macho_section *s = next_port_section(m, NULL);

	ARRAY_EACH(const struct macho_command, port, m->commands,
		   MIN(m->ncommands, ABI3_COMMANDS)) {
		struct span name = hwx_string(port, PORT_NAME);

		if (port->kind != HWX_PORT_COMMAND)
			continue;
		if (!name.len || name.len > ABI3_NAME_LENGTH)
			loader_refuses(
				c, HWX_NAMES,
				"the port name '%.*s' has %zu characters, and must have 1 to %d",
				SPAN_ARG(name), name.len, ABI3_NAME_LENGTH);
		else if (port->bytes.len != PORT_COMMAND_SIZE ||
			 span_u64(port->bytes, PORT_NAME) != PORT_NAME_OFF ||
			 !span_is_zero(span_from(port->bytes, PORT_NAME_OFF + name.len)))
			loader_refuses(c, HWX_COMMANDS,
				       "the command of the port %.*s must have %d bytes, and end "
				       "with its name",
				       SPAN_ARG(name), PORT_COMMAND_SIZE);
		if (!s || span_u64(port->bytes, PORT_ADDRESS) != s->addr) {
			loader_refuses(c, HWX_COMMANDS,
				       "the port %.*s is not in the order of the __FVMLIB segments",
				       SPAN_ARG(name));
			return;
		}
		if (!has_symbol(m, name, s))
			loader_refuses(c, HWX_SYMBOLS,
				       "no symbol has the name and place of the port %.*s",
				       SPAN_ARG(name));
		s = next_port_section(m, s);
	}
	if (s)
		loader_refuses(c, HWX_COMMANDS, "a __FVMLIB segment has no port command (0x%x)",
			       HWX_PORT_COMMAND);
}

static bool is_in_its_section(const struct program *p, struct macho_symbol symbol)
{
	const struct macho_section *s;

	if ((symbol.type | 1) != SYMBOL_EXPORTED || !symbol.section ||
	    symbol.section > p->macho.nsections)
		return false;
	s = &p->macho.sections[symbol.section - 1];
	return symbol.value >= s->addr &&
	       symbol.value - s->addr < add_saturating(s->size, p->gen->linux_lenient);
}

static void check_symbols(struct loader_checker *c, const struct macho *m)
{
	struct table names = { 0 };
	size_t nstabs = 0;

	if (m->nsymbols > MAX_SYMBOLS || m->strings.len > MAX_STRINGS || span_u8(m->strings, 0)) {
		loader_refuses(
			c, HWX_SYMBOLS,
			"there may be %d symbols, whose names take %d bytes and follow a NUL; "
			"it has %zu in %zu",
			MAX_SYMBOLS, MAX_STRINGS, m->nsymbols, m->strings.len);
		return;
	}
	for (size_t i = 0; i < m->nsymbols && !c->failed; i++) {
		struct macho_symbol s = macho_symbol(m, i);
		bool stab = s.type == SYMBOL_SHAPE || s.type == SYMBOL_TYPE;
		void **seen = table_entry(&names, hash_bytes(0, s.name), c->arena);

		nstabs += stab;
		if (!seen)
			c->failed = true;
		else if (*seen || !s.name.len || s.name.len > MAX_SYMBOL_NAME)
			loader_refuses(c, HWX_SYMBOLS,
				       "symbol %zu needs a name of its own, of 1 to %d bytes", i,
				       MAX_SYMBOL_NAME);
		else if (stab ? s.section || s.value : !is_in_its_section(c->p, s))
			loader_refuses(c, HWX_SYMBOLS,
				       "the symbol %.*s is no place inside a section",
				       SPAN_ARG(s.name));
		if (seen)
			*seen = c;
	}
	if (nstabs && !c->p->gen->linux_lenient)
		loader_refuses(c, HWX_SYMBOLS,
			       "%zu symbols are stabs, which describe types, and the driver takes "
			       "none for %s",
			       nstabs, c->p->gen->name);
}

/* It also marks in `values` the words of the stream that are registers' values. */
static void check_registers(struct loader_checker *c, uint8_t *values)
{
	const struct generation *gen = c->p->gen;

	for (c->task = 0; c->task < c->p->ntasks; c->task++) {
		const struct task *t = &c->p->tasks[c->task];
		struct write_cursor cursor = task_writes(t, gen->framing);
		char name[FULL_NAME_SIZE];
		bool reported = false;
		struct write w;

		while (write_next(&cursor, &w)) {
			struct ref ref;

			values[(t->file_off - c->proc->file_off) / 4 + cursor.index - 1] = true;
			if (reported || ranges_contain(&gen->linux_registers, w.addr))
				continue;
			ref = ref_of_address(gen->map, w.addr);
			loader_refuses(c, HWX_REGISTERS,
				       "it writes %s, at 0x%" PRIx32
				       ", which the driver lets no task write",
				       ref.reg ? ref_name(&ref, name) : "a register", w.addr);
			reported = true;
		}
	}
	c->task = NO_TASK;
}

static void check_relocations(struct loader_checker *c, const struct macho *m, uint8_t *values)
{
	const struct macho_section *text = macho_find_section(m, "__TEXT", "__text");
	const struct macho_section *kernels = macho_find_section(m, "__KERN_0", "__kern_0");

	for (size_t i = 0; text && i < text->nrelocations; i++) {
		size_t entry = text->relocations_off + i * MACHO_RELOCATION_SIZE;
		uint32_t off = span_u32(m->file, entry), info = span_u32(m->file, entry + 4);
		const char *fault = NULL;

		if (!kernels ||
		    info != (RELOCATION_KIND << 24 | (uint32_t)(kernels - m->sections + 1)))
			fault = "is not one of 8 bytes against __kern_0";
		else if (off % 4 || off >= c->proc->size || !values[off / 4])
			fault = "is not alone on a register's value";
		else if (span_u32(text->bytes, off) >= kernels->size)
			fault = "points past the end of __kern_0";
		if (fault) {
			loader_refuses(c, HWX_RELOCATIONS, "relocation %zu %s", i, fault);
			return;
		}
		values[off / 4] = false;
	}
}

void loader_check_hwx(struct loader_checker *c)
{
	const struct macho *m = &c->p->macho;
	uint8_t *values = arena_alloc(c->arena, c->proc->size / 4 + 1, 1);

	if (!values) {
		c->failed = true;
		return;
	}
	check_header(c, m);
	check_commands(c, m);
	loader_check_segments(c);
	check_port_count(c);
	check_port_commands(c, m);
	loader_check_descriptors(c);
	check_symbols(c, m);
	check_registers(c, values);
	check_relocations(c, m, values);
	if (slots_named(slots_used(c->p, c->proc)) & slot_mask(SLOT_WEIGHTS))
		loader_refuses(
			c, HWX_WEIGHTS,
			"the tasks name slot %d, which is __TEXT,__const, but not every version "
			"of the driver binds other weights than __kern_0",
			SLOT_WEIGHTS);
}
