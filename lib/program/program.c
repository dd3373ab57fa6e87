#include "program/program.h"

#include <stdlib.h>

struct program *program_new(const char *name, struct diag *d)
{
	struct program *p = calloc(1, sizeof(*p));

	if (!p) {
		diag_no_memory(d);
		return NULL;
	}
	p->arena.diag = d;
	p->name = name;
	return p;
}

void program_free(struct program *p)
{
	if (!p)
		return;
	arena_release(&p->arena);
	file_close(&p->file);
	free(p);
}

struct procedure *program_add_procedure(struct program *p, const char *name)
{
	struct procedure *proc = ARENA_PUSH(&p->arena, p->procedures, p->nprocedures);

	if (proc)
		*proc = (struct procedure){ .name = name, .first_task = p->ntasks };
	return proc;
}

struct buffer *procedure_add_buffer(struct program *p, struct procedure *proc, const char *name,
				    enum role role, int slot)
{
	struct buffer *b = name ? ARENA_PUSH(&p->arena, proc->buffers, proc->nbuffers) : NULL;

	if (!b)
		return NULL;
	/* As unsigned, NO_SLOT comes last. */
	for (; b > proc->buffers && (unsigned)b[-1].slot > (unsigned)slot; b--)
		*b = b[-1];
	*b = (struct buffer){ .name = name, .role = role, .slot = slot };
	return b;
}

const struct buffer *procedure_buffer(const struct procedure *proc, int slot)
{
	for (size_t i = 0; slot != NO_SLOT && i < proc->nbuffers; i++)
		if (proc->buffers[i].slot == slot)
			return &proc->buffers[i];
	return NULL;
}

const char *container_name(enum container container)
{
	static const char *const names[] = {
		[CONTAINER_HWX] = "hwx",
		[CONTAINER_ANE] = "ane",
		[CONTAINER_TD] = "td",
	};

	return names[container];
}

const char *role_name(enum role role)
{
	static const char *const names[] = {
		[ROLE_OTHER] = "other",	    [ROLE_TASKS] = "tasks", [ROLE_WEIGHTS] = "weights",
		[ROLE_SCRATCH] = "scratch", [ROLE_INPUT] = "input", [ROLE_OUTPUT] = "output",
	};

	return names[role];
}

const char *element_name(uint32_t element)
{
	/* The order of the type symbols in an .hwx. */
	static const char *const names[] = {
		NULL,	"void",	 "int8",   "uint8", "int16",  "fp16",	  "fp32", "raw10",
		"lut",	"uint4", "uint6",  "uint1", "uint2",  "packed10", "y10",  "uint16",
		"e4m3", "int32", "uint32", "int64", "uint64", "raw12",	  "y12",  "int4",
	};

	return element < ARRAY_LEN(names) ? names[element] : NULL;
}
