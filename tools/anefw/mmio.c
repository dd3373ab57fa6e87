/* anefw mmio: each load and store that reaches the engine. */
#include "anefw/anefw.h"
#include "base/number.h"

static bool is_wanted(struct names globs, const struct mmio_access *access)
{
	const struct reg *r = access->reg;
	char address[NUMBER_MAX];

	*put_hex(address, access->addr) = '\0';
	return function_matches(globs, access->function) || globs_match(globs, address) ||
	       (access->caller && function_matches(globs, access->caller)) ||
	       (r && (globs_match(globs, access->name) || globs_match(globs, r->full_name) ||
		      globs_match(globs, r->item.name)));
}

static void keep_wanted(struct mmio_report *report, struct names globs)
{
	size_t n = 0;

	for (size_t k = 0; k < report->naccesses; k++)
		if (is_wanted(globs, &report->accesses[k]))
			report->accesses[n++] = report->accesses[k];
	report->naccesses = n;
}

static void write_json(struct out *o, const struct mmio_report *report)
{
	struct json j = json_begin(o);

	json_string(&j, "soc", report->unit ? report->unit->soc->name : NULL);
	json_string(&j, "unit", report->unit ? report->unit->node : NULL);
	json_array(&j, "accesses");
	ARRAY_EACH(const struct mmio_access, access, report->accesses, report->naccesses) {
		json_object(&j, NULL);
		write_access_json(&j, access);
		json_object_end(&j);
	}
	json_array_end(&j);
	json_end(&j);
}

static void write_basis(struct out *o, const struct mmio_access *access)
{
	out_str(o, basis_name(access->basis));
	if (access->field)
		out_printf(o, " +0x%" PRIx64, access->field->offset);
	if (access->caller) {
		out_str(o, " from ");
		write_function(o, access->caller, access->caller->addr);
	}
}

static void add_row(struct columns *c, const struct mmio_access *access)
{
	struct out text = { 0 };

	columns_add(c, STYLE_VALUE, "0x%" PRIx64, access->at);
	add_function_cell(c, access->function, access->function->addr);
	columns_add(c, STYLE_PLAIN, "%s", mmio_kind_name(access->kind));
	columns_add(c, STYLE_PLAIN, "%u", access->width);
	write_access_register(&text, access);
	if (access->window && !access->window->mmio->hazards) /* else it is a fence for the host */
		out_printf(&text, " in %s", access->window->full_name);
	add_cell(c, access->name ? STYLE_NAME : STYLE_UNNAMED, &text);
	write_access_value(&text, access);
	add_cell(c, STYLE_VALUE, &text);
	write_basis(&text, access);
	add_cell(c, access->basis == BASIS_GUESS ? STYLE_GUESS : STYLE_COMMENT, &text);
}

static void write_table(struct out *o, const struct mmio_report *report)
{
	struct columns c = { .align = "rllrlll" };

	out_style(o, STYLE_HEADING);
	out_printf(o, "%s, ", report->unit->soc->name);
	out_text(o, report->unit->node);
	out_printf(o, " at 0x%" PRIx64, report->unit->base);
	out_style(o, STYLE_PLAIN);
	out_char(o, '\n');
	columns_headings(&c, "At\tFunction\tAccess\tBits\tRegister\tValue\tBasis");
	ARRAY_EACH(const struct mmio_access, access, report->accesses, report->naccesses)
		add_row(&c, access);
	columns_print(&c, o, "");
}

enum exit_status verb_mmio(struct cli *cli, struct names args)
{
	const struct analysis *an = open_analysis(cli, args.at[0]);
	struct mmio_report *report = an ? find_mmio(cli, an) : NULL;
	struct out *o = report ? cli_output(cli) : NULL, text = { 0 };
	bool any;

	if (!o)
		return EXIT_TROUBLE;
	any = report->naccesses;
	keep_wanted(report, after_file(args));
	if (cli_flag(cli, "overlay")) {
		if (write_overlay(cli, cli->json ? &text : o, report) < 0)
			return EXIT_TROUBLE;
		if (cli->json)
			json_write_text(o, "overlay", &text);
		out_release(&text);
	} else if (cli->json) {
		write_json(o, report);
	} else if (report->naccesses) {
		write_table(o, report);
	} else {
		diag_remark(
			&cli->diag, loc_file(an->code.image->name), "%s",
			any ? "no register, address or function matches; a glob has * and ?"
			    : "nothing was seen to reach an engine; if an object is given its base at run time, say so with --field");
	}
	return EXIT_FINE;
}
