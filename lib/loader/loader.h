/* The Linux loaders: why one would refuse a file, and writing what it takes. */
#ifndef ANE_LOADER_LOADER_H
#define ANE_LOADER_LOADER_H

#include "model/check/check.h"

enum loader {
	LOADER_ANY, /* whichever runs the program's generation */
	LOADER_EILN,
	LOADER_OMARCHY,
	LOADER_VANE,
	LOADER_ABI3,
};

#define LOADER_NAMES "eiln omarchy vane abi3"

/* NULL is LOADER_ANY. An unknown name is an error. */
int loader_find(const char *name, enum loader *loader, struct diag *d);
const char *loader_name(enum loader loader);

/*
 * Adds to `found` each rule of the loader that the file or folder of `p` breaks. It does not repeat
 * what check_program() finds. `p` must be decoded.
 */
int loader_check(const struct program *p, enum loader loader, struct findings *found,
		 struct arena *a);

/* The names of those rules in turn, and then NULL. */
const char *loader_rule_name(size_t index);

/* The container of the one file that the loader takes. An error if it takes no such file. */
int loader_container(enum loader loader, const struct program *p, enum container *container,
		     struct diag *d);

/*
 * Each writes what the loader takes, and gives its size. If the program cannot be made to keep the
 * loader's rules, each broken one is an error, nothing is written, and the result is -1.
 */
int64_t loader_save(const struct program *p, enum loader loader, const char *path, struct diag *d);
int64_t loader_save_folder(const struct program *p, enum loader loader, const char *folder,
			   struct diag *d);

#endif
