/* Writes each task's arrays to a folder, and lists what it wrote. */
#include "report/program/weights_folder.h"

#include <math.h>

#include "model/activation.h"
#include "model/flow.h"
#include "model/weights_export.h"

enum {
	LINE_WIDTH = 100,
	FIRST_KNOT = 4, /* among a table's halfwords */
};

struct exporter {
	const struct report_request *a;
	const struct operation *op;
	struct arena arena; /* for one task */
	struct weights_folder folder;
	size_t nfiles;
};

/* One line of the list. */
struct exported_array {
	const char *kind; /* the name of a part, or "raw" */
	const char *file; /* NULL if there is nothing to write */
	const char *type;
	uint64_t shape[NAXES];
	size_t ndims;
	int core; /* of raw bytes; otherwise NOT_GIVEN */
	const char *note;
	double least, most; /* of an array's values; of a table's knots */
};

static void list_json(struct json *j, size_t task, const struct exported_array *e)
{
	json_object(j, NULL);
	json_uint(j, "task", task);
	json_string(j, "kind", e->kind);
	json_string(j, "file", e->file);
	if (e->file) {
		json_string(j, "type", e->type);
		json_uints(j, "shape", e->shape, e->ndims);
	}
	if (e->core != NOT_GIVEN) {
		json_int(j, "core", e->core);
	} else if (e->file) {
		json_double(j, "min", e->least);
		json_double(j, "max", e->most);
	}
	if (e->note)
		json_string(j, "note", e->note);
	json_object_end(j);
}

static void list_note(struct out *o, size_t task, const char *note)
{
	size_t column = (size_t)snprintf(NULL, 0, "  task %zu: ", task);

	out_style(o, STYLE_COMMENT);
	out_printf(o, "  task %zu: ", task);
	out_wrapped(o, note, column, "    ", LINE_WIDTH);
	out_style(o, STYLE_PLAIN);
	out_char(o, '\n');
}

static void list_text(struct out *o, size_t task, const struct exported_array *e)
{
	char shape[NPY_SHAPE_TEXT];

	if (!e->file) {
		list_note(o, task, e->note);
		return;
	}
	if (e->core != NOT_GIVEN)
		out_printf(o, "  %-22s %" PRIu64 " raw bytes\n", e->file, e->shape[0]);
	else
		out_printf(o, "  %-22s %s %s, from %.5g to %.5g%s%s\n", e->file, e->type,
			   npy_shape_text(shape, e->shape, e->ndims), e->least, e->most,
			   e->note ? ", " : "", e->note ? e->note : "");
}

static void list(const struct exporter *x, const struct exported_array *e)
{
	if (x->a->json)
		list_json(x->a->json, x->op->index, e);
	else
		list_text(x->a->out, x->op->index, e);
}

static int open_file(struct exporter *x, struct new_file *f, const struct exported_array *e)
{
	const char *path =
		e->file ? arena_printf(&x->arena, "%s/%s", x->a->argument, e->file) : NULL;

	return path ? new_file_open(f, path, x->arena.diag) : -1;
}

static int close_file(struct exporter *x, struct new_file *f, const struct exported_array *e)
{
	if (new_file_commit(f, x->arena.diag) < 0 || weights_folder_add(&x->folder, f->name) < 0)
		return -1;
	x->nfiles++;
	list(x, e);
	return 0;
}

/* Values that are not numbers count only if all are such. */
static void measure(struct exported_array *e, const struct npy *array, size_t first, size_t count)
{
	e->least = e->most = NAN;
	for (size_t i = first; i < first + count; i++) {
		double v = npy_get(array, i) + 0.0;

		e->least = fmin(e->least, v);
		e->most = fmax(e->most, v);
	}
}

static int write_array(struct exporter *x, enum weights_part part, const struct npy *array,
		       const char *note)
{
	struct exported_array e = { .kind = weights_part_names[part],
				    .type = array->type.kind == NPY_FLOAT ? "float16"
					    : array->type.kind == NPY_INT ? "int8"
									  : "uint8",
				    .ndims = array->ndims,
				    .core = NOT_GIVEN,
				    .note = note };
	struct new_file f;

	memcpy(e.shape, array->shape, sizeof(e.shape));
	if (part == PART_TABLE)
		measure(&e, array, FIRST_KNOT, TABLE_KNOTS);
	else
		measure(&e, array, 0, array->count);
	e.file = arena_printf(&x->arena, "task%zu-%s.npy", x->op->index, e.kind);
	if (open_file(x, &f, &e) < 0)
		return -1;
	npy_write_header(&f.out, array->type, array->shape, array->ndims);
	out_bytes(&f.out, array->data.data, array->data.len);
	return close_file(x, &f, &e);
}

static int write_raw(struct exporter *x, unsigned core, struct span bytes, const char *why)
{
	struct exported_array e = { "raw", NULL, "bytes", { bytes.len }, 1, (int)core, why, 0, 0 };
	struct new_file f;

	e.file = arena_printf(&x->arena, "task%zu-core%u.raw", x->op->index, core);
	if (open_file(x, &f, &e) < 0)
		return -1;
	out_bytes(&f.out, bytes.data, bytes.len);
	return close_file(x, &f, &e);
}

static int list_absent(struct exporter *x, const char *kind, const struct lane *lane)
{
	const struct buffer *b =
		lane->slot == NO_SLOT ? NULL : procedure_buffer(x->op->proc, lane->slot);
	struct exported_array e = { .kind = kind, .core = NOT_GIVEN };

	if (!lane->enabled)
		e.note = arena_printf(&x->arena, "it needs a %s, but does not fetch one", kind);
	else if (b && (b->role == ROLE_SCRATCH || (buffer_is_port(b) && !b->inferred)))
		e.note = arena_printf(&x->arena, "its %s comes from %s at run time", kind, b->name);
	else
		e.note = arena_printf(&x->arena, "its %s is not in this file", kind);
	if (e.note)
		list(x, &e);
	return e.note ? 0 : -1;
}

static int write_lanes(struct exporter *x, const struct span *lanes, const char *why)
{
	const char *note =
		why ? arena_printf(&x->arena, "written as the cores fetch it, since %s", why)
		    : NULL;

	if (!note)
		return -1;
	if (x->a->out)
		list_note(x->a->out, x->op->index, note);
	for (unsigned core = 0; core < x->op->ne.nlanes; core++)
		if (lanes[core].len && write_raw(x, core, lanes[core], why) < 0)
			return -1;
	return 0;
}

static int export_task(struct exporter *x)
{
	const struct operation *op = x->op;
	bool weights = operation_has_weights(op), table = operation_has_table(op);
	struct task_arrays arrays;
	int status = weights_export(op, &arrays, &x->arena);

	if (status < 0)
		return -1;
	if (weights && !arrays.has_lanes)
		status = list_absent(x, "kernel", &op->ne.lanes[0]);
	else if (arrays.undecoded)
		status = write_lanes(x, arrays.lanes, arrays.undecoded);
	else if (arrays.has_lanes && !weights && !table)
		status = write_lanes(x, arrays.lanes, "the task is not a convolution with weights");
	for (enum weights_part part = 0; part < NPARTS && status == 0; part++)
		if (arrays.parts[part].count)
			status = write_array(x, part, &arrays.parts[part],
					     part == PART_KERNEL ? arrays.storage : NULL);
	if (status == 0 && table && !table_is_whole(lane_bytes(op->proc, &op->ne.table)))
		status = list_absent(x, "table", &op->ne.table);
	return status;
}

static int export_tasks(struct exporter *x)
{
	const struct report_request *a = x->a;
	struct flow *flow = flow_new(a->p, a->arena);
	int status = flow ? 0 : -1;

	for (size_t i = 0; i < a->p->ntasks && status == 0; i++) {
		if (!listing_wants(a->options, a->p, i))
			continue;
		x->arena = (struct arena){ .diag = a->arena->diag };
		x->op = flow_task(flow, i);
		status = export_task(x);
		arena_release(&x->arena);
	}
	return status;
}

int weights_report(const struct report_request *a)
{
	struct exporter x = { .a = a };
	int status;

	if (bindings_require(a->p->gen, a->arena->diag) < 0 ||
	    weights_folder_open(&x.folder, a, "task") < 0)
		return -1;
	if (a->json)
		json_array(a->json, "weights");
	else
		out_char(a->out, '\n');
	status = export_tasks(&x);
	status |= weights_folder_close(&x.folder, status == 0);
	if (a->json) {
		json_array_end(a->json);
		return status;
	}
	out_str(a->out, "wrote ");
	out_count(a->out, x.nfiles, "file");
	out_str(a->out, " to ");
	out_text(a->out, a->argument);
	out_char(a->out, '\n');
	return status;
}
