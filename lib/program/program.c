#include "program/program.h"

#include <stdlib.h>
#include <strings.h>

enum {
	MAX_PADDING = 8 << 20, /* a larger gap is listed without being read */
};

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

int program_note_unclaimed(struct program *p, size_t from, size_t to)
{
	struct span gap = span_clip(p->bytes, from, to > from ? to - from : 0);
	struct extent *u;

	if (gap.len <= MAX_PADDING) {
		if (span_is_zero(gap))
			return 0;
		while (!gap.data[0])
			gap = span_from(gap, 1);
		while (!gap.data[gap.len - 1])
			gap.len--;
	}
	u = ARENA_PUSH(&p->arena, p->unclaimed, p->nunclaimed);
	if (!u)
		return -1;
	*u = (struct extent){ (size_t)(gap.data - p->bytes.data), gap.len };
	return 0;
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

void rivals_add(struct rivals *rivals, const struct generation *gen)
{
	size_t len = strlen(rivals->names);

	if (len + strlen(" or ") + strlen(gen->name) < sizeof(rivals->names))
		stpcpy(stpcpy(rivals->names + len, len ? " or " : ""), gen->name);
}

bool ports_are_alike(const struct buffer *a, const struct buffer *b)
{
	const struct tensor *x = &a->tensor, *y = &b->tensor;

	return a->role == b->role && a->size == b->size && a->has_tensor == b->has_tensor &&
	       x->element == y->element && memcmp(x->shape, y->shape, sizeof(x->shape)) == 0 &&
	       memcmp(x->strides, y->strides, sizeof(x->strides)) == 0;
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

bool container_of_path(const char *path, enum container *container)
{
	const char *dot = strrchr(path_last_part(path), '.');

	if (dot && strcasecmp(dot, ".anec") == 0)
		dot = ".ane";
	for (enum container c = CONTAINER_HWX; dot && c <= CONTAINER_TD; c++) {
		if (strcasecmp(dot + 1, container_name(c)) == 0) {
			*container = c;
			return true;
		}
	}
	return false;
}

const char *role_name(enum role role)
{
	static const char *const names[] = {
		[ROLE_OTHER] = "other",	    [ROLE_TASKS] = "tasks", [ROLE_WEIGHTS] = "weights",
		[ROLE_SCRATCH] = "scratch", [ROLE_INPUT] = "input", [ROLE_OUTPUT] = "output",
	};

	return names[role];
}

/* In the order of the type symbols of an .hwx. Sizes are in whole bytes, and 2 if unknown. */
static const struct {
	const char *name;
	unsigned bytes;
} elements[] = {
	{ NULL, 2 },	 { "void", 2 },	 { "int8", 1 },	 { "uint8", 1 },    { "int16", 2 },
	{ "fp16", 2 },	 { "fp32", 4 },	 { "raw10", 2 }, { "lut", 2 },	    { "uint4", 1 },
	{ "uint6", 1 },	 { "uint1", 1 }, { "uint2", 1 }, { "packed10", 2 }, { "y10", 2 },
	{ "uint16", 2 }, { "e4m3", 1 },	 { "int32", 4 }, { "uint32", 4 },   { "int64", 8 },
	{ "uint64", 8 }, { "raw12", 2 }, { "y12", 2 },	 { "int4", 1 },
};

const char *element_name(uint32_t element)
{
	return element < ARRAY_LEN(elements) ? elements[element].name : NULL;
}

uint32_t element_named(const char *name)
{
	for (uint32_t element = 1; element < ARRAY_LEN(elements); element++)
		if (strcmp(elements[element].name, name) == 0)
			return element;
	return 0;
}

void tensor_set_strides(struct tensor *t)
{
	t->strides[3] = elements[element_name(t->element) ? t->element : 0].bytes;
	t->strides[2] = round_up(t->shape[3] * t->strides[3], 64);
	t->strides[1] = t->shape[2] * t->strides[2];
	t->strides[0] = t->shape[1] * t->strides[1];
}
