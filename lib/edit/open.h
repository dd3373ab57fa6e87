/*
 * The one way to open a program: an .hwx, an .ane, a bare stream, a record, a hex dump of one of
 * those, assembler text, or a loader's folder. Each function gives NULL once `d` has the reason.
 * Its result borrows `db`; release it with program_free().
 */
#ifndef ANE_EDIT_OPEN_H
#define ANE_EDIT_OPEN_H

#include "container/container.h"

/*
 * For a command that looks once. A damaged file gives what could be decoded, with `damaged` set. A
 * large file is mapped and not read, and the result borrows `path`.
 */
struct program *program_open(struct regdb *db, const char *path, const struct read_options *options,
			     struct diag *d);

/*
 * For a program that is kept while its file may change. These fail unless it is whole and decoded,
 * and the result has its own copy of the name and the bytes. `at` places an error about `path`.
 */
struct program *program_load(struct regdb *db, const char *path, const struct read_options *options,
			     struct loc at, struct diag *d);
struct program *program_load_bytes(struct regdb *db, const char *name, struct span bytes,
				   const struct read_options *options, struct diag *d);

/* Whether it is a loader's folder, which the functions above read as one program. */
bool folder_is_program(const char *path);

/* For text that is known to be source. `gen` overrules its target, unless it is NULL. */
struct program *program_assemble(struct regdb *db, const char *name, struct span text,
				 const struct generation *gen, struct diag *d);

/* A copy of a whole program, as `db` reads it. That need not be the database that `p` borrows. */
struct program *program_copy(struct regdb *db, const struct program *p, struct diag *d);

/*
 * Writes a recipe in its own container and reads that back. `base` is the program that the recipe
 * was made from, or NULL. The result borrows neither. Afterwards the recipe can only be freed.
 */
struct program *recipe_build(struct recipe *r, struct regdb *db, const struct program *base);

/* Whether it is an edit of all of `base`, in the same container. `base` may be NULL. */
bool recipe_may_replace(const struct recipe *r, const struct program *base);

#endif
