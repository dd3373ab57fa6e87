#include "regdb/locate.h"

#include <stdlib.h>

#include "base/file.h"

const char *regdb_locate(const char *binary, struct arena *a)
{
	static const char *const places[] = {
		"../share/anekit/regdb",    /* from PREFIX/bin or PREFIX/lib */
		"../../regdb",		    /* from CHECKOUT/build/bin */
		"../../share/anekit/regdb", /* from PREFIX/lib/TRIPLET */
	};
	char *folder = realpath(binary, NULL);
	const char *found = NULL;

	for (size_t i = 0; folder && !found && i < ARRAY_LEN(places); i++) {
		const char *path = arena_printf(a, "%.*s%s", (int)(path_last_part(folder) - folder),
						folder, places[i]);
		char *plain = path && path_is_folder(path) ? realpath(path, NULL) : NULL;

		found = plain ? arena_string(a, span_of_string(plain)) : NULL;
		free(plain);
	}
	free(folder);
	if (!found)
		diag_error(
			a->diag, LOC_NONE,
			"cannot find the register database: from the folder of %s, there is no %s and no %s",
			binary, places[0], places[1]);
	return found;
}
