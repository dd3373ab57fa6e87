/* Finds the running executable, and so the database that came with it. */
#include "cli/cli.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "regdb/locate.h"

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

static bool find_on_path(const char *name, char *resolved)
{
	const char *path = getenv("PATH");
	struct span folders = span_of_string(path ? path : ""), folder;
	char candidate[PATH_MAX];

	while (folders.len) {
		span_cut(&folders, ':', &folder);
		if (snprintf(candidate, sizeof(candidate), "%.*s/%s", SPAN_ARG(folder), name) > 0 &&
		    access(candidate, X_OK) == 0)
			return realpath(candidate, resolved) != NULL;
	}
	return false;
}

static bool find_executable(const char *argv0, char *resolved)
{
#ifdef __APPLE__
	char path[PATH_MAX];
	uint32_t size = sizeof(path);

	if (_NSGetExecutablePath(path, &size) == 0 && realpath(path, resolved))
		return true;
#endif
	if (realpath("/proc/self/exe", resolved))
		return true;
	return strchr(argv0, '/') ? realpath(argv0, resolved) != NULL
				  : find_on_path(argv0, resolved);
}

const char *locate_regdb(const char *argv0, struct arena *a)
{
	char executable[PATH_MAX];

	if (find_executable(argv0, executable))
		return regdb_locate(executable, a);
	diag_error(a->diag, LOC_NONE, "cannot tell where %s is, to find its database", argv0);
	return NULL;
}
