/* Programs out, and other files under the same record of what has been read. */
#include "api/private.h"

#include "loader/loader.h"

/* `chosen` is left NULL for ANEKIT_SAME. */
static struct recipe *recipe_for_writing(struct anekit_program *h, enum anekit_container container,
					 const enum container **chosen)
{
	static const enum container containers[] = {
		[ANEKIT_HWX] = CONTAINER_HWX,
		[ANEKIT_ANE] = CONTAINER_ANE,
		[ANEKIT_TD] = CONTAINER_TD,
	};

	if (h && (size_t)container >= ARRAY_LEN(containers)) {
		diag_error(&h->kit->diag, LOC_NONE, "there is no container %d", (int)container);
		return NULL;
	}
	*chosen = h && container != ANEKIT_SAME ? &containers[container] : NULL;
	return handle_recipe(h);
}

const void *anekit_bytes(struct anekit_program *program, enum anekit_container container,
			 size_t *size)
{
	BEGIN_PROGRAM_CALL(program);
	const enum container *chosen;
	struct recipe *r = recipe_for_writing(program, container, &chosen);
	struct file_image image = { 0 };
	const void *bytes;
	size_t len;
	int status;

	if (IS_NULL(size))
		return NULL;
	*size = 0;
	if (!r)
		return NULL;
	status = recipe_export(r, "", chosen, &image);
	handle_drop_recipe(program);
	len = image.bytes.len;
	bytes = result_keep_text(call.kit, &image.bytes, status, &program->results[RESULT_BYTES]);
	*size = bytes ? len : 0;
	return bytes;
}

int anekit_write_file(struct anekit_program *program, enum anekit_container container,
		      const char *path)
{
	BEGIN_PROGRAM_CALL(program);
	struct save_options options = { 0 };
	struct recipe *r = recipe_for_writing(program, container, &options.container);
	int64_t size;

	if (!r || IS_NULL(path))
		return -1;
	size = recipe_save(r, program->decoded, path, &options);
	handle_drop_recipe(program);
	return size < 0 ? -1 : 0;
}

static int write_for_loader(struct anekit_program *program, const char *name, const char *path,
			    bool as_folder)
{
	BEGIN_PROGRAM_CALL(program);
	const struct program *p = handle_program(program);
	enum loader loader;

	if (!p || IS_NULL(path) || loader_find(name, &loader, &call.kit->diag) < 0)
		return -1;
	return (as_folder ? loader_save_folder : loader_save)(p, loader, path, &call.kit->diag) < 0
		       ? -1
		       : 0;
}

int anekit_write_for(struct anekit_program *program, const char *loader, const char *path)
{
	return write_for_loader(program, loader, path, false);
}

int anekit_write_sections(struct anekit_program *program, const char *loader, const char *folder)
{
	return write_for_loader(program, loader, folder, true);
}

const void *anekit_read_data(struct anekit *kit, const char *path, size_t *size)
{
	BEGIN_CALL(kit);
	struct api_result r = result_begin(kit, 0, NULL);
	const void *bytes;
	struct file file;

	if (!kit || IS_NULL(path) || IS_NULL(size) ||
	    file_open(&file, path, LOC_NONE, &kit->diag) < 0)
		return NULL;
	bytes = arena_copy(&r.arena, file.bytes.data, file.bytes.len);
	*size = file.bytes.len;
	file_close(&file);
	return result_keep(&r, 0, &kit->data) < 0 ? NULL : bytes;
}

int anekit_write_data(struct anekit *kit, const char *path, const void *bytes, size_t size)
{
	BEGIN_CALL(kit);
	struct new_file file;

	if (!kit || IS_NULL(path) || IS_NULL(bytes) || new_file_open(&file, path, &kit->diag) < 0)
		return -1;
	out_bytes(&file.out, bytes, size);
	return new_file_commit(&file, &kit->diag);
}
