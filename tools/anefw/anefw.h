/* The verbs of anefw, one to a file, and what they share. `args` starts with the file. */
#ifndef ANE_ANEFW_H
#define ANE_ANEFW_H

#include "cli/cli.h"
#include "disasm/image.h"

enum exit_status verb_info(struct cli *cli, struct names args);
enum exit_status verb_extract(struct cli *cli, struct names args);
enum exit_status verb_symbols(struct cli *cli, struct names args);
enum exit_status verb_strings(struct cli *cli, struct names args);
enum exit_status verb_funcs(struct cli *cli, struct names args);
enum exit_status verb_dis(struct cli *cli, struct names args);
enum exit_status verb_xrefs(struct cli *cli, struct names args);
enum exit_status verb_mmio(struct cli *cli, struct names args);
enum exit_status verb_commands(struct cli *cli, struct names args);
enum exit_status verb_diff(struct cli *cli, struct names args);
enum exit_status verb_elf(struct cli *cli, struct names args);

/* input.c. What these give lives in the command's arena; they fail after reporting why. */

int read_input(struct cli *cli, const char *path, const char **name, struct span *bytes);

/* These honour --base, --slice and --names. */
struct image *load_image(struct cli *cli, const char *name, struct span bytes);
struct image *open_image(struct cli *cli, const char *path);

/* Whether any of `globs` matches; with none, everything does. */
bool globs_match(struct names globs, const char *name);

#endif
