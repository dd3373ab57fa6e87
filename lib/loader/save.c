/* Writes the file or the folder that a loader takes. */
#include "loader/private.h"

#include "base/folder_update.h"
#include "base/json.h"

int64_t loader_save(const struct program *p, enum loader loader, const char *path, struct diag *d)
{
	struct adaptation how = { p, .loader = loader };
	struct new_file file;
	int64_t size = -1;

	/* What is written anew lacks some of what its file held, and so may not replace that. */
	if (loader_container(loader, p, &how.container, d) == 0 && loader_adapt(&how, d) == 0 &&
	    new_file_open_patched(&file, path, how.result->origin, d) == 0) {
		out_block(&file.out, how.result->bytes);
		if (new_file_commit(&file, d) == 0)
			size = (int64_t)how.result->bytes.len;
	}
	program_free(how.made);
	return size;
}

struct folder_plan {
	struct arena arena;
	struct load load;
	struct adaptation hwx, wrapper;
	struct folder_file files[NLOAD_SECTIONS + 3];
	size_t nfiles;
};

static void add_file(struct folder_plan *plan, const char *name, struct span bytes)
{
	plan->files[plan->nfiles++] = (struct folder_file){ name, bytes };
}

static int add_json(struct folder_plan *plan, const char *name,
		    void (*write)(struct json *, const struct folder_plan *))
{
	struct out text = { 0 };
	struct json j = { &text, false };

	json_object(&j, NULL);
	write(&j, plan);
	json_end(&j);
	add_file(plan, name, arena_take(&plan->arena, &text));
	return plan->files[plan->nfiles - 1].bytes.data ? 0 : -1;
}

static void write_port(struct json *j, const struct load_buffer *entry, const struct buffer *b)
{
	json_object(j, NULL);
	json_string(j, "name", b->name);
	json_string(j, "direction", role_name(b->role));
	if (buffer_is_port(b)) {
		json_uints(j, "shape", b->tensor.shape, NAXES);
		json_string(j, "dtype", element_name(b->tensor.element));
		json_uints(j, "strides", b->tensor.strides, NAXES);
	}
	json_uint(j, "surface_bytes", b->size);
	json_uint(j, "tile_bytes", entry->size);
	json_uint(j, "bar_slot", (uint64_t)b->slot);
	json_uint(j, "buffer_id", entry->id);
	if (buffer_is_port(b))
		json_uint(j, "channel", entry->id);
	json_object_end(j);
}

/* omarchy's scripts refuse a table that does not account for each slot a second time. */
static void write_coverage(struct json *j, const struct load *load)
{
	json_array(j, "dma_coverage");
	ARRAY_EACH(const struct load_buffer, entry, load->buffers, load->nbuffers) {
		json_object(j, NULL);
		json_uint(j, "bar_slot", (uint64_t)entry->slot);
		json_uint(j, "buffer_id", entry->id);
		json_string(j, "kind", entry->role == ROLE_SCRATCH ? "scratch" : "port");
		json_string(j, "port", entry->name);
		json_object_end(j);
	}
	json_array_end(j);
	json_strings(j, "ambiguities", NULL, 0);
	json_strings(j, "exceptions", NULL, 0);
}

static void write_ports(struct json *j, const struct folder_plan *plan)
{
	const struct procedure *proc = plan->hwx.result->procedures;

	json_uint(j, "schema_version", PORTS_SCHEMA);
	json_string(j, "program", proc->name);
	json_string(j, "anec", FOLDER_WRAPPER);
	json_array(j, "ports");
	ARRAY_EACH(const struct load_buffer, entry, plan->load.buffers, plan->load.nbuffers)
		write_port(j, entry, procedure_buffer(proc, entry->slot));
	json_array_end(j);
	write_coverage(j, &plan->load);
}

/* vane takes a key that it does not know for an error. */
static void write_bundle(struct json *j, const struct folder_plan *plan)
{
	json_array(j, "sections");
	for (uint32_t id = 1; id <= MAX_SECTION_ID; id++) {
		for (enum load_section s = 0; s < NLOAD_SECTIONS; s++) {
			if (load_section_number(plan->load.abi, s) != id)
				continue;
			json_object(j, NULL);
			json_uint(j, "id", id);
			json_string(j, "file", section_file_names[s]);
			json_object_end(j);
		}
	}
	json_array_end(j);
	json_array(j, "ios");
	ARRAY_EACH(const struct load_buffer, entry, plan->load.buffers, plan->load.nbuffers) {
		json_object(j, NULL);
		json_uint(j, "buffer_id", entry->id);
		json_uint(j, "type", entry->role == ROLE_OUTPUT);
		json_string(j, "direction", role_name(entry->role));
		json_uint(j, "size", entry->size);
		json_object_end(j);
	}
	json_array_end(j);
}

static int add_wrapper(struct folder_plan *plan)
{
	const struct program *p = plan->hwx.p;

	plan->wrapper = (struct adaptation){
		p->container == CONTAINER_ANE ? p : plan->hwx.result,
		.loader = LOADER_OMARCHY,
		.container = CONTAINER_ANE,
		.for_sections = true,
	};
	if (loader_adapt(&plan->wrapper, plan->arena.diag) < 0)
		return -1;
	add_file(plan, FOLDER_WRAPPER, plan->wrapper.result->bytes);
	return add_json(plan, FOLDER_PORTS, write_ports);
}

static int plan_folder(struct folder_plan *plan, enum loader loader)
{
	const struct load *load = &plan->load;

	if (loader_adapt(&plan->hwx, plan->arena.diag) < 0 ||
	    load_of_adaptation(&plan->load, &plan->hwx, &plan->arena) < 0)
		return -1;
	for (enum load_section s = 0; s < NLOAD_SECTIONS && load->sections[s].len; s++)
		add_file(plan, section_file_names[s], load->sections[s]);
	if (load->abi == 3) {
		add_file(plan, loader == LOADER_VANE ? FOLDER_VANE_HWX : FOLDER_HWX, load->hwx);
		return 0;
	}
	if (loader == LOADER_OMARCHY)
		plan->files[LOAD_TEXT_PROPERTIES].name = FOLDER_OMARCHY_TEXT_PROPERTIES;
	else if (add_json(plan, FOLDER_BUNDLE, write_bundle) < 0)
		return -1;
	return loader == LOADER_VANE ? 0 : add_wrapper(plan);
}

int64_t loader_save_folder(const struct program *p, enum loader loader, const char *folder,
			   struct diag *d)
{
	struct folder_plan plan = {
		.arena.diag = d,
		.hwx = { p, .loader = loader, .container = CONTAINER_HWX, .for_sections = true },
	};
	int64_t size = -1;

	if (loader_require_generation(loader, p, d) < 0)
		return -1;
	if (p->gen->linux_abi == 1)
		return diag_error(
			d, loc_file(p->name),
			"the loaders for %s take an .anec and no sections; write one with "
			"--to ane and --loader",
			p->gen->name);
	if (plan_folder(&plan, loader) == 0 &&
	    folder_update(folder, plan.files, plan.nfiles, &plan.arena) == 0) {
		size = 0;
		ARRAY_EACH(const struct folder_file, file, plan.files, plan.nfiles)
			size += (int64_t)file->bytes.len;
	}
	program_free(plan.wrapper.made);
	program_free(plan.hwx.made);
	arena_release(&plan.arena);
	return size;
}
