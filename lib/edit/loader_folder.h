/* Private to edit/: programs that lie in several files, as the Linux loaders keep them. */
#ifndef ANE_EDIT_LOADER_FOLDER_H
#define ANE_EDIT_LOADER_FOLDER_H

#include "base/yaml_tree.h"
#include "container/sections.h"
#include "edit/open.h"

struct folder_reader {
	struct regdb *db;
	struct read_options options;
	const char *name;   /* of the program */
	const char *folder; /* where its files are */
	struct arena arena; /* the result takes it over */
	struct loader_files *files;
	const char *section_paths[NLOAD_SECTIONS];
};

/* loader_folder.c. Whether the bytes are a ports.json or a bundle, which name the other files. */
bool manifest_recognise(struct span bytes);

/* `path` is a loader's folder, or one of those two. The result borrows only `db`. */
struct program *folder_read(struct regdb *db, const char *path, const struct read_options *options,
			    struct diag *d);

/* loader_ports.c. Each replaces the ports and the scratch of a recipe's one procedure. */
int ports_from_table(struct recipe *r, const struct node *table);
int ports_from_sections(struct recipe *r, const struct section_table *t, struct span weights,
			const char *operation_path);

#endif
