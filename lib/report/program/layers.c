#include "report/program/layers.h"

#include <stdlib.h>

#include "container/hwx/hwx.h"
#include "model/element.h"
#include "report/program/weights_folder.h"
#include "text/dump.h"
#include "text/dump_layers.h"

struct layer_files {
	struct weights_folder folder;
	const char *prefix;	  /* the folder, as the text names it */
	size_t first_layer;	  /* of the procedure; files are numbered through all of them */
	const struct layer *last; /* whose constant was saved, and how many of them */
	size_t nconstants;
};

int layers_of_program(const struct report_request *a, struct joined ***networks)
{
	const struct program *p = a->p;
	bool lacks_weights = false;
	int status = 0;

	if (!program_is_decoded(p) || p->damaged)
		return diag_error(
			a->arena->diag, loc_file(p->name), "%s, so there are no layers to show",
			p->damaged ? "the file is damaged" : "the tasks cannot be decoded");
	if (!(*networks = arena_alloc(a->arena, p->nprocedures, ELEMENT_SIZE(*networks))))
		return -1;
	for (size_t i = 0; i < p->nprocedures; i++) {
		struct joined *j = (*networks)[i] = join_procedure(p, &p->procedures[i], a->arena);

		if (!j)
			return -1;
		ARRAY_EACH(const struct unjoined_task, u, j->unjoined, j->nunjoined)
			diag_remark(a->arena->diag, loc_file(p->name),
				    "task %zu is not a layer: %s", u->task, u->why);
		status |= j->nunjoined > 0;
		lacks_weights |= j->lacks_weights;
	}
	if (lacks_weights)
		diag_remark(
			a->arena->diag, loc_file(p->name),
			"the file lacks the weights, so arrays have only their shapes and do not assemble%s",
			p->container == CONTAINER_TD ? "; give them with -i weights=FILE" : "");
	return status;
}

static const char *save_array(void *context, const struct dumped_array *d)
{
	struct layer_files *f = context;
	const struct report_request *a = f->folder.a;
	size_t size = format_size(d->array.format), count = axes_count(d->array.shape);
	const char *name, *path;
	uint64_t shape[NAXES];
	struct new_file file;
	uint8_t *bytes;

	f->nconstants = d->layer == f->last ? f->nconstants : 0;
	f->last = d->layer;
	name = strcmp(d->part, "constant") == 0 && f->nconstants++
		       ? arena_printf(a->arena, "layer%zu-constant%zu.npy",
				      f->first_layer + d->layer->index, f->nconstants)
		       : arena_printf(a->arena, "layer%zu-%s.npy", f->first_layer + d->layer->index,
				      d->part);
	path = name ? arena_printf(a->arena, "%s/%s", a->argument, name) : NULL;
	if (!path || new_file_open(&file, path, a->arena->diag) < 0)
		return NULL;
	for (size_t axis = 0; axis < NAXES; axis++)
		shape[axis] = d->array.shape[axis];
	npy_write_header(&file.out, element_npy_type(d->array.format), shape, d->ndims);
	for (size_t i = 0; i < count && (bytes = (uint8_t *)out_room(&file.out, size)); i++) {
		element_store(d->array.format, bytes, d->array.bits[i]);
		out_commit(&file.out, (char *)bytes + size);
	}
	if (new_file_commit(&file, a->arena->diag) < 0 || weights_folder_add(&f->folder, path) < 0)
		return NULL;
	return arena_printf(a->arena, "%s/%s", f->prefix, name);
}

/* The assembler looks for a file beside the text that names it. */
static const char *folder_from_text(const struct report_request *a, const char *text_path)
{
	size_t shared = text_path ? (size_t)(path_last_part(text_path) - text_path) : 0;
	const char *folder = a->argument;
	char *absolute;

	if (!shared || *folder == '/')
		return folder;
	if (strncmp(folder, text_path, shared) == 0 && folder[shared] && folder[shared] != '/')
		return folder + shared;
	absolute = realpath(folder, NULL);
	folder = arena_string(a->arena, span_of_string(absolute ? absolute : folder));
	free(absolute);
	return folder;
}

static int write_text(struct out *o, const struct program *p, struct joined *const *networks,
		      struct layer_files *files)
{
	struct array_files saver = { save_array, files };

	out_printf(o, ".target %s\n", p->gen->name);
	for (size_t i = 0; i < p->nprocedures; i++) {
		const char *name = p->procedures[i].name;

		if (p->nprocedures > 1 || (name && strcmp(name, HWX_USUAL_PROCEDURE) != 0)) {
			out_str(o, "\n.procedure ");
			write_name(o, name ? name : "");
			out_char(o, '\n');
		}
		if (dump_layers(o, &networks[i]->network, files->prefix ? &saver : NULL) < 0)
			return -1;
		files->first_layer += networks[i]->network.nlayers;
	}
	return 0;
}

static void write_tensor(struct json *j, const struct layer_tensor *t)
{
	json_string(j, "name", t->name);
	json_string(j, "type", element_type(t->format));
	json_uints(j, "shape",
		   (const uint64_t[]){ t->shape[0], t->shape[1], t->shape[2], t->shape[3] }, NAXES);
}

static void write_tensors(struct json *j, const char *key, struct layer_tensor *const *tensors,
			  size_t n)
{
	json_array(j, key);
	for (size_t i = 0; i < n; i++) {
		json_object(j, NULL);
		write_tensor(j, tensors[i]);
		json_object_end(j);
	}
	json_array_end(j);
}

static void write_layer(struct json *j, const struct layer *l)
{
	struct out text = { 0 };

	dump_layer_outline(&text, l);
	json_object(j, NULL);
	write_tensor(j, l->result ? l->result : l->operands[l->noperands - 1]);
	json_string(j, "operation", layer_operation_name(l));
	json_string(j, "act", l->kind == LAYER_FUNCTION ? NULL : l->act.name);
	write_tensors(j, "operands", l->operands, l->noperands - !l->result);
	json_array(j, "tasks");
	ARRAY_EACH(const size_t, task, l->tasks, l->ntasks)
		json_uint(j, NULL, *task);
	json_array_end(j);
	json_string(j, "text", out_string(&text));
	json_object_end(j);
	out_release(&text);
}

static void write_network(struct json *j, const struct procedure *proc, const struct joined *joined)
{
	json_object(j, NULL);
	json_string(j, "procedure", proc->name);
	write_tensors(j, "inputs", joined->inputs, joined->ninputs);
	write_tensors(j, "outputs", joined->outputs, joined->noutputs);
	json_array(j, "layers");
	for (size_t i = 0; i < joined->network.nlayers; i++)
		write_layer(j, joined->network.layers[i]);
	json_array_end(j);
	json_array(j, "unjoined");
	ARRAY_EACH(const struct unjoined_task, u, joined->unjoined, joined->nunjoined) {
		json_object(j, NULL);
		json_uint(j, "task", u->task);
		json_string(j, "reason", u->why);
		json_object_end(j);
	}
	json_array_end(j);
	json_bool(j, "lacks_weights", joined->lacks_weights);
	json_object_end(j);
}

int layers_report(const struct report_request *a, const char *text_path)
{
	struct layer_files files = { 0 };
	struct joined **networks;
	struct out text = { 0 };
	int status = layers_of_program(a, &networks);

	if (status < 0 || (a->argument && weights_folder_open(&files.folder, a, "layer") < 0))
		return -1;
	if (a->argument && !(files.prefix = folder_from_text(a, text_path)))
		status = -1;
	else
		status |= write_text(a->json ? &text : a->out, a->p, networks, &files);
	if (a->argument)
		status |= weights_folder_close(&files.folder, status >= 0);
	if (a->json) {
		json_array(a->json, "networks");
		for (size_t i = 0; i < a->p->nprocedures; i++)
			write_network(a->json, &a->p->procedures[i], networks[i]);
		json_array_end(a->json);
		json_string(a->json, "source", out_string(&text));
	}
	status |= text.error ? diag_no_memory(a->arena->diag) : 0;
	out_release(&text);
	return status;
}
