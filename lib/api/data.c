/* Files that are not programs, read and written under the kit's record of files. */
#include "api/private.h"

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
