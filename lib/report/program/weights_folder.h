/*
 * Private to report/program: the folder that arrays are exported to. A hidden index in it lists the
 * files that anekit wrote, so that those, and only those, can be removed when they are out of date.
 */
#ifndef ANE_REPORT_WEIGHTS_FOLDER_H
#define ANE_REPORT_WEIGHTS_FOLDER_H

#include "base/table.h"
#include "report/program/analysis.h"

struct weights_folder {
	const struct report_request *a;
	const char *index_path, *title;
	const char *kind; /* "task" or "layer", with which the names of the new files start */
	struct out index;
	const char **outdated;
	size_t noutdated;
	struct table added; /* by a hash of the name */
};

/*
 * The files of another program are outdated, and so are those that are to be exported again.
 * If one of them is not as anekit wrote it, that is an error.
 */
int weights_folder_open(struct weights_folder *f, const struct report_request *a, const char *kind);

/* For each file, once it is written. */
int weights_folder_add(struct weights_folder *f, const char *path);

/* Writes the index. Only a complete export removes the outdated files that it did not replace. */
int weights_folder_close(struct weights_folder *f, bool complete);

#endif
