/* A task's weights as arrays, and a program's weights as the bytes that the cores fetch. */
#include "api/private.h"

#include "model/ports.h"
#include "model/weights_export.h"
#include "run/weights.h"

static void add_array(struct api_result *r, const char *name, const struct npy *a)
{
	struct anekit_array entry = { .name = name,
				      .dtype = dtype_name(a->type),
				      .rank = MIN(a->ndims, ANEKIT_MAX_RANK),
				      .data = arena_copy(&r->arena, a->data.data, a->data.len),
				      .size = a->data.len };

	memcpy(entry.shape, a->shape, entry.rank * sizeof(*a->shape));
	result_add(r, &entry);
}

int anekit_weights(struct anekit_program *program, size_t task, const struct anekit_array **first)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, sizeof(**first), first);
	const struct program *p = handle_task(program, task);
	struct arena scratch = { .diag = r.arena.diag };
	struct task_arrays arrays;
	int status;

	if (!p || bindings_require(p->gen, scratch.diag) < 0)
		return -1;
	status = weights_export(flow_task(program->flow, task), &arrays, &scratch);
	if (status == 0 && arrays.undecoded)
		status = diag_error(scratch.diag, loc_file(p->name),
				    "task %zu: its kernel cannot be given as an array: %s", task,
				    arrays.has_lanes ? arrays.undecoded
						     : "the program does not hold it");
	for (size_t i = 0; status == 0 && i < NPARTS; i++)
		if (arrays.parts[i].count)
			add_array(&r, weights_part_names[i], &arrays.parts[i]);
	arena_release(&scratch);
	return result_keep_list(&r, status, &program->results[RESULT_WEIGHTS], first);
}

/*
 * The caller gives only the elements, so they take the shape that the task needs if they fill it.
 */
static void shape_as_kernel(struct npy *a, const struct operation *op)
{
	struct weights_layout layout;
	struct part_shape shape;

	if (!operation_has_weights(op) || weights_layout(op, &layout))
		return;
	shape = weights_part_shape(&layout, PART_KERNEL);
	if (shape.count != a->count)
		return;
	a->ndims = shape.ndims;
	memcpy(a->shape, shape.extents, sizeof(shape.extents));
}

static int set_array(struct anekit_program *h, size_t task, const char *name, struct npy *a)
{
	enum weights_part part = 0;
	struct recipe *r;

	while (part < NPARTS && strcmp(weights_part_names[part], name) != 0)
		part++;
	if (part == NPARTS)
		return diag_error(
			&h->kit->diag, LOC_NONE,
			"a task has no array '%s'; the names are those that .weights takes", name);
	if (part == PART_KERNEL && a->ndims == 1)
		shape_as_kernel(a, flow_task(h->flow, task));
	if (!(r = handle_recipe(h)))
		return -1;
	return handle_finish_edit(h, patch_array(r, h->kit->shared->db, name, task, part, a));
}

int anekit_set_weights(struct anekit_program *program, size_t task, const char *name,
		       const char *dtype, const void *data, size_t size)
{
	BEGIN_PROGRAM_CALL(program);
	struct npy a;

	if (!handle_task(program, task) || IS_NULL(name) || IS_NULL(dtype) || IS_NULL(data) ||
	    row_to_npy(&a, dtype, data, size, &call.kit->diag) < 0)
		return -1;
	return set_array(program, task, name, &a);
}

int anekit_set_tensor(struct anekit_program *program, size_t task,
		      const struct anekit_tensor *tensor)
{
	BEGIN_PROGRAM_CALL(program);
	struct npy a;

	if (!handle_task(program, task) || IS_NULL(tensor) || IS_NULL(tensor->name) ||
	    tensor_to_npy(&a, tensor, &call.kit->diag) < 0)
		return -1;
	return set_array(program, task, tensor->name, &a);
}

/* Writes the first such slot's bytes, and gives the number of such slots. */
static size_t find_raw_weights(const struct ports *ports, bool only_fetched, struct out *bytes)
{
	size_t nfound = 0;

	ARRAY_EACH(const struct port_layout, port, ports->at, ports->n) {
		const struct buffer *b = port->buffer;

		if (b->role == ROLE_WEIGHTS && b->bytes.len && (port->read || !only_fetched) &&
		    !nfound++)
			out_bytes(bytes, b->bytes.data, b->bytes.len);
	}
	return nfound;
}

const void *anekit_raw_weights(struct anekit_program *program, size_t *size)
{
	BEGIN_PROGRAM_CALL(program);
	const struct program *p = handle_flow(program);
	struct ports ports = { 0 };
	struct out bytes = { 0 };
	size_t nfound, len;
	const void *kept;

	if (IS_NULL(size))
		return NULL;
	*size = 0;
	if (!p)
		return NULL;
	if (p->nprocedures)
		ports_find(&ports, p, p->procedures, program->flow, &(struct ranges){ 0 });
	/* A container may have a slot of constants that no task reads, beside the kernels' slot. */
	if (!(nfound = find_raw_weights(&ports, true, &bytes)))
		nfound = find_raw_weights(&ports, false, &bytes);
	if (nfound > 1)
		diag_error(&call.kit->diag, loc_file(p->name),
			   "its weights are in %zu slots; ask a run for each, as a raw output",
			   nfound);
	len = bytes.len;
	kept = result_keep_text(call.kit, &bytes, nfound > 1 ? -1 : 0,
				&program->results[RESULT_RAW_WEIGHTS]);
	*size = kept ? len : 0;
	return kept;
}

int anekit_set_raw_weights(struct anekit_program *program, const void *bytes, size_t size)
{
	BEGIN_PROGRAM_CALL(program);
	const struct program *p = IS_NULL(bytes) ? NULL : handle_program(program);
	struct program *copy = p ? program_copy(call.kit->shared->db, p, &call.kit->diag) : NULL;

	if (copy && program_give_weights(copy, (struct span){ bytes, size }, &call.kit->diag) == 0)
		return handle_replace(program, copy);
	program_free(copy);
	return -1;
}
