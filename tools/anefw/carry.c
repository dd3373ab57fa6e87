/* anefw diff --carry: a names file for the new image. */
#include "disasm/compare/carry.h"
#include "anefw/anefw.h"
#include "disasm/load/names.h"

static const char *basis(const struct carried *name)
{
	if (!name->by)
		return "kept";
	return name->symbol->function ? match_reason_name(name->by->reason) : "use";
}

static bool code_changed(const struct carried *name)
{
	return name->by && name->by->function->shape != name->by->partner->function->shape;
}

static void write_json(struct out *o, const struct carried_names *names)
{
	struct json j = json_begin(o);

	json_array(&j, "names");
	ARRAY_EACH(const struct carried, name, names->at, names->n) {
		json_object(&j, NULL);
		json_uint(&j, "address", name->addr);
		json_string(&j, "name", name->symbol->name);
		json_string(&j, "link_name", name->link_name);
		json_string(&j, "kind", name->symbol->function ? "function" : "data");
		json_string(&j, "matched_by", basis(name));
		json_bool(&j, "changed", code_changed(name));
		json_object_end(&j);
	}
	json_array_end(&j);
	json_end(&j);
}

/* Names stay mangled, since debuggers want them so; the comment has them for people. */
static void write_name(struct out *o, const struct carried *name)
{
	bool mangled = strcmp(name->link_name, name->symbol->name) != 0;

	names_write(o, name->addr, name->link_name);
	out_printf(o, "  # %s%s%s%s", name->by ? "by " : "", basis(name),
		   code_changed(name) ? ", changed" : "", mangled ? ": " : "");
	out_text(o, mangled ? name->symbol->name : "");
	out_char(o, '\n');
}

enum exit_status write_carried_names(struct cli *cli, const struct matching *m)
{
	const struct image *old = m->old.an->code.image;
	struct carried_names names;
	size_t nfunctions = 0;
	struct out *o;

	if (!old->nsymbols) {
		diag_error(&cli->diag, loc_file(old->name),
			   "it has no names to carry; the image with symbols comes first");
		return EXIT_TROUBLE;
	}
	if (carry_names(&names, m, &cli->arena) < 0 || !(o = cli_output(cli)))
		return EXIT_TROUBLE;
	if (cli->json) {
		write_json(o, &names);
		return EXIT_FINE;
	}
	names_write_head(o, m->new.an->code.image);
	ARRAY_EACH(const struct carried, name, names.at, names.n) {
		write_name(o, name);
		nfunctions += name->symbol->function;
	}
	diag_remark(&cli->diag, LOC_NONE, "named %zu of %zu functions, and %zu places in the data",
		    nfunctions, m->new.an->nfunctions, names.n - nfunctions);
	return EXIT_FINE;
}
