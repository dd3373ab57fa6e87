/*
 * Writes a set of files into a folder that may hold others. The user named only the folder, so a
 * file there is replaced only if an earlier update wrote it and it has not changed since. A hidden
 * list of digests in the folder, as sha256sum prints them, tells which those are.
 */
#ifndef ANE_BASE_FOLDER_UPDATE_H
#define ANE_BASE_FOLDER_UPDATE_H

#include "base/arena.h"

struct folder_file {
	const char *name;
	struct span bytes;
};

/*
 * The folder is made if need be. No file changes unless all can be written. Unchanged files of an
 * earlier update that are not in this one are removed, since they would not match it.
 */
int folder_update(const char *folder, const struct folder_file *files, size_t nfiles,
		  struct arena *a);

#endif
