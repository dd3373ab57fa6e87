/*
 * anefw: inspects the firmware of the Neural Engine's own processor. disasm/report does the work.
 */
#include <unistd.h>

#include "base/json.h"
#include "base/number.h"
#include "base/sha256.h"
#include "cli/verbs.h"
#include "disasm/analysis/export.h"
#include "disasm/report/report.h"

static bool wants_overlay(const struct cli *cli)
{
	return cli_flag(cli, "overlay");
}

static const struct command_spec spec = {
	.name = "anefw",
	.summary = "inspect the firmware of the Apple Neural Engine",
	.choices = (const char *const[]){ "slice", "arm64 arm64e", NULL },
	.usage =
		(const char *const[]){
			"info FILE",
			"extract FILE -o OUT",
			"symbols FILE [GLOB...]",
			"strings FILE [GLOB...]",
			"funcs FILE [FUNCTION|ADDRESS|START..END]...",
			"dis FILE [FUNCTION|ADDRESS|START..END]...",
			"data FILE SYMBOL|SECTION|ADDRESS|START..END...",
			"xrefs FILE FUNCTION|STRING|ADDRESS|REGISTER",
			"mmio FILE [REGISTER|FUNCTION|ADDRESS|START..END]...",
			"commands FILE",
			"diff OLD NEW",
			"elf FILE -o OUT",
			NULL,
		},
	.description =
		"Inspects the Neural Engine's firmware: IMG4, IM4P, Mach-O, ELF or a raw dump.\n"
		"\n"
		"  info      The wrapper, segments, version, patchbay, tunables and chip\n"
		"  extract   The payload, unwrapped and decompressed\n"
		"  symbols   The symbols, with C++ names demangled\n"
		"  strings   The strings, and the functions that use each\n"
		"  funcs     The functions, found and named even in stripped code\n"
		"  dis       Disassembly, with strings, callees, cases and registers named\n"
		"  data      What lies at an address, as bytes, words and pointers\n"
		"  xrefs     What refers to something, and what it refers to\n"
		"  mmio      Each load and store that reaches the engine\n"
		"  commands  The table of host commands, held against the database's\n"
		"  diff      The functions, strings, commands and MMIO that changed\n"
		"  elf       An ELF file with every name, for gdb, objdump and the like\n"
		"\n"
		"The name of a function or register may be a glob, with * and ?.\n",
	.options =
		(const struct option_spec[]){
			{ "base", 0, "ADDRESS", "The file is a raw dump of the memory at ADDRESS" },
			{ "slice", 0, "ARCH", "Read this slice of a fat file: arm64 or arm64e" },
			{ "names", 0, "FILE",
			  "Take names from FILE, after those in IMAGE.names; repeatable" },
			{ "soc", 0, "SOC",
			  "Name registers as on this SoC instead of telling it from the image" },
			{ "field", 0, "[FUNCS:]OFFSET=BASE",
			  "Take this field of an object to hold an engine address; repeatable" },
			{ "overlay", 0, NULL,
			  "mmio: write the addresses that the database lacks, as an overlay" },
			{ "carry", 0, NULL,
			  "diff: write a names file that gives NEW the names of OLD" },
			{ 0 },
		},
	.repeatable = "names field",
	.examples =
		(const char *const[]){
			"anefw info h14_ane_fw_bia_j4xx.im4p",
			"What an image is",
			"anefw mmio fw.im4p 'TM.*'",
			"Who touches the task manager, and with what",
			"anefw dis fw.im4p '*waitTQIdle*'",
			"Read one function",
			"anefw diff old.im4p new.im4p --carry -o new.im4p.names",
			"Name a stripped image after an earlier one with symbols",
			"anefw elf new.im4p -o new.elf",
			"Take those names to another tool",
			NULL,
		},
	.writes_overlay = wants_overlay,
	.exit_status = "0 if all is well, 1 if diff without --carry finds changes, 2 for trouble.",
};

static int read_options(struct cli *cli, const char *path, struct firmware *fw)
{
	const char *base = cli_value(cli, "base");

	*fw = (struct firmware){
		.path = path,
		.db = cli->db,
		.arena = &cli->arena,
		.options = { .raw = base != NULL, .slice = cli_value(cli, "slice") },
		.names_files = cli_values(cli, "names"),
		.soc = cli_value(cli, "soc"),
		.fields = cli_values(cli, "field"),
	};
	if (base && (!parse_uint(span_of_string(base), &fw->options.base) || fw->options.base % 4))
		cli_usage_error(cli, "--base takes an address, a multiple of 4, not '%s'", base);
	else if (fw->fields.n > MMIO_MAX_FIELDS)
		cli_usage_error(cli, "--field can be given %d times at most", MMIO_MAX_FIELDS);
	else
		return 0;
	return -1;
}

static enum exit_status run_report(struct cli *cli, struct names args, firmware_report *report)
{
	struct firmware fw;
	struct out *o;

	if (read_options(cli, args.at[0], &fw) < 0 ||
	    (report == firmware_write_info ? firmware_read(&fw) : firmware_open(&fw)) < 0 ||
	    !(o = cli_output(cli)) ||
	    report(&fw, (struct names){ args.at + 1, args.n - 1 }, o, cli->json) < 0)
		return EXIT_TROUBLE;
	return EXIT_FINE;
}

static enum exit_status verb_info(struct cli *cli, struct names args)
{
	return run_report(cli, args, firmware_write_info);
}

static enum exit_status verb_symbols(struct cli *cli, struct names args)
{
	return run_report(cli, args, firmware_write_symbols);
}

static enum exit_status verb_strings(struct cli *cli, struct names args)
{
	return run_report(cli, args, firmware_write_strings);
}

static enum exit_status verb_funcs(struct cli *cli, struct names args)
{
	return run_report(cli, args, firmware_write_functions);
}

static enum exit_status verb_dis(struct cli *cli, struct names args)
{
	return run_report(cli, args, firmware_write_code);
}

static enum exit_status verb_data(struct cli *cli, struct names args)
{
	return run_report(cli, args, firmware_write_data);
}

static enum exit_status verb_xrefs(struct cli *cli, struct names args)
{
	return run_report(cli, args, firmware_write_references);
}

static enum exit_status verb_mmio(struct cli *cli, struct names args)
{
	return run_report(cli, args,
			  wants_overlay(cli) ? firmware_write_overlay : firmware_write_mmio);
}

static enum exit_status verb_commands(struct cli *cli, struct names args)
{
	return run_report(cli, args, firmware_write_commands);
}

/* The names file that -o names, if --carry is to add to one that exists; or else NULL. */
static const char *names_to_extend(const struct cli *cli, struct names names_files)
{
	const char *path = cli_value(cli, "output");

	if (!path || !cli_flag(cli, "carry") || cli->json)
		return NULL;
	for (size_t i = 0; i < names_files.n; i++)
		if (path_has_content(path) && paths_are_one_file(names_files.at[i], path))
			return path;
	return protected_kind_of(path) == PROTECTED_NAMES ? path : NULL;
}

static enum exit_status verb_diff(struct cli *cli, struct names args)
{
	struct firmware pair[2];
	const char *extended;
	struct out *o;
	int status;

	if (read_options(cli, args.at[0], &pair[0]) < 0 ||
	    read_options(cli, args.at[1], &pair[1]) < 0 || firmware_open_pair(pair) < 0)
		return EXIT_TROUBLE;
	if ((extended = names_to_extend(cli, pair->names_files)))
		status = firmware_add_carried_names(pair, extended);
	else if (!(o = cli_output(cli)))
		status = -1;
	else if (cli_flag(cli, "carry"))
		status = firmware_write_carried_names(pair, o, cli->json);
	else
		status = firmware_write_changes(pair, o, cli->json);
	return status < 0 ? EXIT_TROUBLE : status ? EXIT_FINDINGS : EXIT_FINE;
}

/* For the verbs that write a file and no report. */
static int check_binary_output(struct cli *cli)
{
	const char *path = cli_value(cli, "output");

	if (cli->json && (!path || strcmp(path, "-") == 0))
		cli_usage_error(cli, "the JSON takes standard output, so name a file with -o");
	else if (!path && isatty(STDOUT_FILENO))
		cli_usage_error(cli, "the result is not text, so name a file with -o");
	else
		return 0;
	return -1;
}

/* With --json, standard output gets a description of the file. */
static enum exit_status write_binary(struct cli *cli, struct span bytes)
{
	const char *path = cli_value(cli, "output");
	struct new_file f;

	if (new_file_open(&f, path ? path : "-", &cli->diag) < 0)
		return EXIT_TROUBLE;
	out_block(&f.out, bytes);
	if (new_file_commit(&f, &cli->diag) == 0 && cli->json &&
	    new_file_open(&f, "-", &cli->diag) == 0) {
		struct json j = json_begin(&f.out);

		json_string(&j, "file", path);
		json_uint(&j, "size", bytes.len);
		json_string(&j, "sha256", sha256_hex(bytes).digits);
		json_end(&j);
		new_file_commit(&f, &cli->diag);
	}
	return EXIT_FINE;
}

static enum exit_status verb_extract(struct cli *cli, struct names args)
{
	struct firmware fw;
	struct span payload;

	if (check_binary_output(cli) < 0 || read_options(cli, args.at[0], &fw) < 0 ||
	    firmware_read(&fw) < 0 || firmware_extract(&fw, &payload) < 0)
		return EXIT_TROUBLE;
	return write_binary(cli, payload);
}

static enum exit_status verb_elf(struct cli *cli, struct names args)
{
	struct out elf = { 0 };
	struct firmware fw;
	struct span bytes;

	if (check_binary_output(cli) < 0 || read_options(cli, args.at[0], &fw) < 0 ||
	    firmware_open(&fw) < 0 || fw.image->damaged || firmware_analyse(&fw) < 0)
		return EXIT_TROUBLE;
	export_elf(&elf, fw.an);
	bytes = arena_take(&cli->arena, &elf);
	return bytes.data ? write_binary(cli, bytes) : EXIT_TROUBLE;
}

static const struct verb verbs[] = {
	{ "info", verb_info, 1, 1, "one file", "base slice names soc" },
	{ "extract", verb_extract, 1, 1, "one file", "base slice names" },
	{ "symbols", verb_symbols, 1, SIZE_MAX, "a file, and perhaps globs", "base slice names" },
	{ "strings", verb_strings, 1, SIZE_MAX, "a file, and perhaps globs", "base slice names" },
	{ "funcs", verb_funcs, 1, SIZE_MAX, "a file, and perhaps globs", "base slice names" },
	{ "dis", verb_dis, 1, SIZE_MAX, "a file, and perhaps functions or ranges",
	  "base slice names soc field" },
	{ "data", verb_data, 2, SIZE_MAX, "a file, and symbols, sections, addresses or ranges",
	  "base slice names" },
	{ "xrefs", verb_xrefs, 2, 2, "a file, and a function, string, address or register",
	  "base slice names soc field" },
	{ "mmio", verb_mmio, 1, SIZE_MAX, "a file, and perhaps globs",
	  "base slice names soc field overlay" },
	{ "commands", verb_commands, 1, 1, "one file", "base slice names" },
	{ "diff", verb_diff, 2, 2, "two files", "base slice names soc field carry" },
	{ "elf", verb_elf, 1, 1, "one file", "base slice names" },
};

static enum exit_status run(struct cli *cli)
{
	return verbs_run(cli, verbs, ARRAY_LEN(verbs));
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
