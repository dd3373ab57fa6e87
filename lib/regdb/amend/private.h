/* Private to amend/. */
#ifndef ANE_REGDB_AMEND_PRIVATE_H
#define ANE_REGDB_AMEND_PRIVATE_H

#include "regdb/amend/yaml_edit.h"
#include "regdb/regdb.h"

/* A shipped field must name a source, and an overlay's need not. */
#define UNNAMED_SOURCE "contributed"

struct database_file {
	const char *name; /* within the folder */
	struct yaml_file yaml;
};

struct amendment {
	struct arena *arena;
	struct database_file **files;
	size_t nfiles;

	/* Each part of an overlay gets a document of its own, for what one entry cannot say. */
	bool apart;
};

/* entries.c. `given` is a child for `map` from an overlay, which this takes apart. */
int amend_map(struct yaml_entry *map, struct yaml_entry *given, struct arena *a);
struct yaml_entry *entry_find_item(const struct yaml_entry *map, const char *name);

/* defaults.c: an overlay's document, with what it means by default spelt out. */
struct yaml_entry *document_as_shipped(const struct node *root, const struct regdb *overlaid,
				       bool *names_no_source, struct arena *a);

/* Restates what an overlay's `block` says of fields that the `evidence` of `document` would
 * overrule. */
int document_keep_evidence(struct yaml_entry *document, const struct yaml_entry *block,
			   struct arena *a);

/* files.c */
int files_read(struct amendment *m, const char *folder);
int files_take_document(struct amendment *m, const struct yaml_entry *given);

int database_file_write(const struct database_file *f, const char *path, struct arena *a);

/* trial.c: an error unless the files, as they now stand, give the registers of `overlaid`. */
int files_try(const struct amendment *m, const struct regdb *overlaid, struct diag *d);

#endif
