/* Finds the shipped database from the place of the executable, so that the tree can be moved. */
#include "cli/cli.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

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
	/* Above PREFIX/bin, and then above CHECKOUT/build/bin. */
	static const char *const places[] = { "share/anekit/regdb", "regdb" };
	char folder[PATH_MAX];

	if (!find_executable(argv0, folder)) {
		diag_error(a->diag, LOC_NONE, "cannot tell where %s is, to find its database",
			   argv0);
		return NULL;
	}
	for (size_t i = 0; i <= ARRAY_LEN(places); i++) {
		char *slash = strrchr(folder, '/');
		const char *path;

		if (slash)
			*slash = '\0';
		path = i ? arena_printf(a, "%s/%s", folder, places[i - 1]) : NULL;
		if (path && path_is_folder(path))
			return path;
	}
	diag_error(a->diag, LOC_NONE,
		   "cannot find the register database: from the folder of %s, "
		   "there is no ../%s and no ../../%s",
		   argv0, places[0], places[1]);
	return NULL;
}
