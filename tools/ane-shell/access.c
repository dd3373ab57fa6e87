/* The commands read, write and dump. */
#include "ane-shell/survey.h"

static int read_each(struct shell *sh, struct readings list)
{
	ARRAY_EACH(struct reading, r, list.at, list.n) {
		if (shell_interrupted())
			return diag_error(sh->diag, LOC_NONE, "interrupted");
		if (device_read(sh->dev, &r->site, &r->value) < 0)
			return -1;
		if (sh->json) {
			json_object(sh->json, NULL);
			reading_json(sh->json, r);
			json_object_end(sh->json);
		} else {
			reading_write(sh->out, r);
			out_char(sh->out, '\n');
		}
	}
	return 0;
}

static int run_read(struct shell *sh, struct call *call)
{
	struct readings list = { 0 };
	int status;

	if (targets_add(sh, call->args, &list, call->arena) < 0)
		return -1;
	if (sh->json)
		json_array(sh->json, "registers");
	status = read_each(sh, list);
	if (sh->json)
		json_array_end(sh->json);
	return status;
}

const struct shell_command read_command = {
	.name = "read",
	.usage = "TARGET...",
	.summary = "Read registers, fields or addresses",
	.help = "A register is shown with its fields that are not zero. An array without an index "
		"stands for all its elements, and [2..5] for some. For example: read tm.STATUS "
		"tq.PRIORITY[4] IDLE",
	.parameters = { { "TARGET", COMPLETE_SITE } },
	.required = 1,
	.repeats = true,
	.run = run_read,
};

static int run_write(struct shell *sh, struct call *call)
{
	struct readings list = { 0 };

	if (target_add(sh, &call->args.at[0], &list, call->arena) < 0)
		return -1;
	ARRAY_EACH(struct reading, r, list.at, list.n)
		if (site_parse_value(&r->site, &call->args.at[1], &r->value, sh->diag) < 0)
			return -1;
	ARRAY_EACH(const struct reading, r, list.at, list.n) {
		if (shell_interrupted())
			return diag_error(sh->diag, LOC_NONE, "interrupted");
		if (device_write(sh->dev, &r->site, r->value) < 0)
			return -1;
	}
	return 0;
}

const struct shell_command write_command = {
	.name = "write",
	.usage = "TARGET VALUE",
	.summary = "Write a register, a field or an address",
	.help = "VALUE is decimal, hex, binary or an enum name. For a field or some bits, the "
		"register is read first and its other bits are kept. Nothing is read afterwards. "
		"For example: write tm.TQ_ENABLE.ENABLE 1",
	.parameters = { { "TARGET", COMPLETE_SITE }, { "VALUE", COMPLETE_SITE_VALUE } },
	.required = 2,
	.run = run_write,
};

/* Whether `next` can share a line with `first`, after `count` that do. */
static bool continues(const struct reading *first, const struct reading *next, unsigned count)
{
	const struct ref *a = &first->site.ref, *b = &next->site.ref;

	if (a->reg != b->reg || a->field != b->field || ref_mask(a) != ref_mask(b) ||
	    first->value != next->value || first->skipped != next->skipped || first->site.skew)
		return false;
	if (!a->reg)
		return next->site.addr == first->site.addr + UINT64_C(4) * count;
	return b->element == a->element + count &&
	       b->element % a->reg->axes[a->reg->naxes - 1].count;
}

static void write_folded(struct out *o, struct readings list)
{
	for (size_t i = 0; i < list.n;) {
		struct reading run = list.at[i];
		unsigned count = 1;

		while (++i < list.n && continues(&run, &list.at[i], count))
			count++;
		run.site.ref.count = count;
		out_style(o, STYLE_COMMENT);
		out_printf(o, "0x%" PRIx64 "  ", run.site.addr);
		out_style(o, STYLE_PLAIN);
		reading_write(o, &run);
		if (count > 1 && !run.site.ref.reg)
			out_printf(o, "  (%u words)", count);
		out_char(o, '\n');
	}
}

static int run_dump(struct shell *sh, struct call *call)
{
	struct readings list = { 0 };
	int status;

	if (survey_list(sh, call, call->args, &list) < 0)
		return -1;
	status = survey_read(sh, &list);
	if (status == 0 && survey_require_some(sh, list) < 0)
		return -1;
	if (shell_interrupted())
		return status;
	if (sh->json)
		readings_json(sh->json, "registers", list);
	else
		write_folded(sh->out, list);
	return status;
}

const struct shell_command dump_command = {
	.name = "dump",
	.usage = "[BLOCK...]",
	.summary = "Read all of a block that is safe to read",
	.help = "BLOCK may also be a window, a register or an address; 'info' lists the blocks and "
		"windows. With none, all registers but the memories are read. What was left out is "
		"listed with the reason, and equal neighbours share a line. A register that a read "
		"consumes is left out even with --force. For example: dump tm --all",
	.parameters = { { "BLOCK", COMPLETE_REGION } },
	.repeats = true,
	.options = (const struct shell_option[]){ SURVEY_OPTIONS, { 0 } },
	.run = run_dump,
};
