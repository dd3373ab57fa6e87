/* aneasm: makes Neural Engine programs from text, and patches and converts those that exist. */
#include <unistd.h>

#include "base/json.h"
#include "cli/cli.h"
#include "edit/edit.h"
#include "loader/loader.h"

static const struct command_spec spec = {
	.name = "aneasm",
	.summary = "assemble, patch and convert programs for the Apple Neural Engine",
	.choices = (const char *const[]){ "to", "hwx ane td hex c sections", "loader", LOADER_NAMES,
					  NULL },
	.repeatable = "set",
	.usage =
		(const char *const[]){
			"[OPTION]... SOURCE",
			"[OPTION]... --base PROGRAM [PATCH]... [--set [TASK:]NAME=VALUE]...",
			NULL,
		},
	.description =
		"Assembles a program for Apple's Neural Engine from text, such as that of\n"
		"`anedump --asm`. With --base it edits or converts an existing program instead.\n"
		"Unless -o says otherwise, NAME.txt or NAME.hwx becomes NAME.out.hwx, or whatever\n"
		"kind of file is written.\n",
	.options =
		(const struct option_spec[]){
			{ "to", 0, "KIND",
			  "hwx; ane, for the Linux driver; td, a bare stream; that stream as hex or c; or sections, a loader's folder. The default is the kind that the output's extension names, or else the one that it came from" },
			{ "loader", 0, "LOADER",
			  "Write the form that this Linux loader takes, or say why it cannot: eiln, omarchy, vane or abi3" },
			{ "base", 'b', "PROGRAM",
			  "Start from this program, and apply the patches and settings" },
			{ "set", 's', "[TASK:]NAME=VALUE",
			  "Set a field, a register or bits, in these tasks (3,5-9) or else in all; repeatable" },
			{ "procedure", 0, "NAME", "Keep only this procedure" },
			{ "gen", 0, "GEN",
			  "The generation (or chip), whatever the source or program says" },
			OPTION_FIRST_SIZE,
			{ 0 },
		},
	.examples =
		(const char *const[]){
			"anedump --asm model.hwx -o model.txt; aneasm model.txt",
			"Back and forth: model.out.hwx equals model.hwx",
			"aneasm --base add.hwx --set PE.Cfg.OpMode=max -o max.hwx",
			"Change those bits and nothing else",
			"anediff --patch a.hwx b.hwx -o p.txt; aneasm --base c.hwx p.txt",
			"Make the same change to a similar program",
			"aneasm --base model.hwx --loader omarchy",
			"Convert for that Linux loader",
			"aneasm model.txt --to sections -o model",
			"The folder that an M2's or an M4's loader takes",
			NULL,
		},
	.exit_status =
		"0 if the program was written, 2 if not; an existing file then stays as it was.",
};

struct output_kind {
	const char *name;
	enum container container;
	enum save_form form;
};

static const struct output_kind kinds[] = {
	{ "hwx", CONTAINER_HWX, SAVE_BINARY }, { "ane", CONTAINER_ANE, SAVE_BINARY },
	{ "td", CONTAINER_TD, SAVE_BINARY },   { "hex", CONTAINER_TD, SAVE_HEX },
	{ "c", CONTAINER_TD, SAVE_C },
};

/* A folder has no ending that would ask for it. */
static const struct output_kind sections = { .name = "sections" };

static const struct output_kind *find_kind(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (strcmp(kinds[i].name, name) == 0)
			return &kinds[i];
	return NULL;
}

static struct recipe *read_source(struct cli *cli, const char *path)
{
	struct recipe *r;
	struct file file;

	if (file_open(&file, path, LOC_NONE, &cli->diag) < 0)
		return NULL;
	r = assemble(cli->db, file.name, file.bytes, cli->read.gen, &cli->diag);
	file_close(&file);
	return r;
}

/* The path without its ending, or a folder's without its last slash. */
static const char *stem(struct cli *cli, const char *path)
{
	const char *name = path_last_part(path), *dot = strrchr(name, '.');
	size_t len = dot && dot > name ? (size_t)(dot - path) : strlen(path) - (*path && !*name);

	return arena_printf(&cli->arena, "%.*s", (int)len, path);
}

static const char *choose_path(struct cli *cli, const char *input, const struct output_kind *kind)
{
	const char *path = cli_value(cli, "output"), *input_stem = stem(cli, input);

	if (!path && strcmp(input, "-") == 0)
		path = "-";
	if (path && strcmp(path, "-") == 0 &&
	    (cli->json || (kind->form == SAVE_BINARY && isatty(STDOUT_FILENO)))) {
		cli_usage_error(cli, "standard output is %s, so name a file with -o",
				cli->json ? "for the JSON" : "a terminal");
		return NULL;
	}
	return path || !input_stem ? path
				   : arena_printf(&cli->arena, "%s.out.%s", input_stem, kind->name);
}

static const struct output_kind *kind_of_path(const char *path)
{
	const char *dot = strrchr(path_last_part(path), '.');
	enum container container;

	if (container_of_path(path, &container))
		return find_kind(container_name(container));
	return dot ? find_kind(dot + 1) : NULL;
}

/* A program that is patched in place stays what it is, whatever its name. */
static const struct output_kind *choose_kind(struct cli *cli, const struct recipe *r,
					     const char *base)
{
	const char *to = cli_value(cli, "to"), *path = cli_value(cli, "output");
	const struct output_kind *named =
		path && !(base && paths_are_one_file(base, path)) ? kind_of_path(path) : NULL;

	if (to && named && named != find_kind(to)) {
		cli_usage_error(cli, "--to %s does not go with the name %s, which asks for %s", to,
				path, named->name);
		return NULL;
	}
	return named ? named : find_kind(to ? to : container_name(r->container));
}

static void write_summary(struct cli *cli, const struct recipe *r, const char *path,
			  const struct output_kind *kind, size_t size)
{
	struct new_file standard;
	size_t ntasks = 0;
	struct json j;

	if (new_file_open(&standard, "-", &cli->diag) < 0)
		return;
	for (size_t i = 0; i < r->nprocedures; i++)
		ntasks += r->procedures[i].ntasks;
	j = json_begin(&standard.out);
	json_string(&j, "file", path);
	json_string(&j, "kind", kind->name);
	json_string(&j, "generation", r->gen->name);
	if (r->rivals.names[0])
		json_bool(&j, "generation_assumed", true);
	json_uint(&j, "task_count", ntasks);
	json_uint(&j, "size", size);
	json_messages(&j, &cli->diag);
	json_end(&j);
	new_file_commit(&standard, &cli->diag);
}

static void write_file(struct cli *cli, struct recipe *r, const char *input,
		       const struct program *base, const struct output_kind *kind)
{
	const char *path = choose_path(cli, input, kind);
	struct save_options how = {
		.container = &kind->container,
		.form = kind->form,
		.array_name =
			strcmp(input, "-") == 0 ? "program" : stem(cli, path_last_part(input)),
	};
	int64_t size = path && how.array_name ? recipe_save(r, base, path, &how) : -1;

	if (size >= 0 && cli->json)
		write_summary(cli, r, path, kind, (size_t)size);
}

/* The loader decides the kind, so any other that was asked for is a mistake. */
static const struct output_kind *choose_for_loader(struct cli *cli, const struct program *p,
						   enum loader loader)
{
	const char *to = cli_value(cli, "to"), *path = cli_value(cli, "output");
	const struct output_kind *named = path ? kind_of_path(path) : NULL, *kind;
	enum container container;

	if (to && !find_kind(to)) {
		if (!named)
			return &sections;
		cli_usage_error(cli, "--to sections writes a folder, which %s does not name", path);
		return NULL;
	}
	if (loader_container(loader, p, &container, &cli->diag) < 0)
		return NULL;
	kind = find_kind(container_name(container));
	if (to && find_kind(to) != kind)
		named = find_kind(to);
	if (!named || named == kind)
		return kind;
	cli_usage_error(cli, "for %s, --loader %s writes %s, but %s was asked for", p->gen->name,
			loader_name(loader), kind->name, named->name);
	return NULL;
}

static void write_for_loader(struct cli *cli, struct recipe *r, const char *input,
			     const struct program *base, enum loader loader)
{
	struct program *p = recipe_build(r, cli->db, base);
	const struct output_kind *kind = p ? choose_for_loader(cli, p, loader) : NULL;
	const char *path = kind ? choose_path(cli, input, kind) : NULL;
	int64_t size = -1;

	if (path && kind == &sections && strcmp(path, "-") == 0)
		cli_usage_error(cli, "name the folder for the sections with -o");
	else if (path)
		size = (kind == &sections ? loader_save_folder : loader_save)(p, loader, path,
									      &cli->diag);
	if (size >= 0 && cli->json)
		write_summary(cli, r, path, kind, (size_t)size);
	program_free(p);
}

static enum exit_status run(struct cli *cli)
{
	const char *base = cli_value(cli, "base"), *to = cli_value(cli, "to");
	const struct program_changes changes = {
		.patch_files = base ? cli->arguments : (struct names){ 0 },
		.settings = cli_values(cli, "set"),
		.settings_name = "--set",
		.keep_procedure = cli_value(cli, "procedure"),
	};
	bool to_sections = to && strcmp(to, sections.name) == 0;
	const struct output_kind *kind;
	struct program *p = NULL;
	struct recipe *r = NULL;
	enum loader loader;
	const char *input;

	if (to && !to_sections && !find_kind(to))
		return cli_usage_error(cli, "--to takes hwx, ane, td, hex, c or sections, not '%s'",
				       to);
	if (loader_find(cli_value(cli, "loader"), &loader, &cli->diag) < 0)
		return EXIT_TROUBLE;
	if (!base && cli->arguments.n != 1)
		return cli_usage_error(cli, "name one source file, or a program with --base");
	input = base ? base : cli->arguments.at[0];
	if (!base)
		r = read_source(cli, input);
	else if ((p = cli_open_program(cli, base)) && !p->damaged)
		r = recipe_of_program(p, &cli->diag);
	if (r && recipe_edit(r, cli->db, &changes) == 0) {
		if (to_sections || loader != LOADER_ANY)
			write_for_loader(cli, r, input, p, loader);
		else if ((kind = choose_kind(cli, r, base)))
			write_file(cli, r, input, p, kind);
	}
	recipe_free(r);
	program_free(p);
	return EXIT_FINE;
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
