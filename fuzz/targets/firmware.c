/* Mach-O and ELF firmware, through the verbs of anefw. Each input takes one verb, by its hash. */
#include "anefw/anefw.h"
#include "base/table.h"
#include "fuzz/fuzz.h"

static const struct command_spec spec = {
	.name = "anefw",
	.options =
		(const struct option_spec[]){ { .name = "overlay" }, { .name = "carry" }, { 0 } },
};

static const struct {
	enum exit_status (*verb)(struct cli *cli, struct names args);
	const char *words;
} uses[] = {
	{ verb_info, "input" },
	{ verb_extract, "input" },
	{ verb_symbols, "input" },
	{ verb_strings, "input" },
	{ verb_funcs, "input" },
	{ verb_dis, "input" },
	{ verb_xrefs, "input 0x100" },
	{ verb_mmio, "input" },
	{ verb_mmio, "input --overlay" },
	{ verb_commands, "input" },
	{ verb_diff, "input input" },
	{ verb_diff, "input input --carry" },
	{ verb_elf, "input" },
};

void fuzz_target(struct fuzz *f, struct span input)
{
	size_t choice = hash_bytes(0, input) % (2 * ARRAY_LEN(uses));
	struct cli cli;

	fuzz_write_file(f, "input", input);
	fuzz_command_begin(f, &cli, &spec, uses[choice / 2].words);
	cli.json = choice % 2;
	uses[choice / 2].verb(&cli, cli.arguments);
	fuzz_command_end(f, &cli);
}
