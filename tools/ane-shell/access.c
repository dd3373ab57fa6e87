/* The commands that access registers once: read, write, dump and scan. */
#include "ane-shell/target.h"
#include "base/text.h"

static int read_each(struct shell *sh, struct readings list)
{
	ARRAY_EACH(struct word_reading, r, list.at, list.n) {
		if (shell_check_interrupt(sh) < 0 || device_read(sh->dev, &r->site, &r->value) < 0)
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

static int run_read(struct shell *sh, struct shell_call *call)
{
	struct readings list;
	int status;

	if (targets_list(sh, call->args, &list, call->arena) < 0)
		return -1;
	json_array(sh->json, "registers");
	status = read_each(sh, list);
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
	.joins_expressions = true,
	.run = run_read,
};

/* TARGET=VALUE will do too, as for `set`. */
static int split_write(const struct shell_call *call, struct command_word *target,
		       struct command_word *value)
{
	struct span rest = span_of_string(call->args.at->text), name;

	*target = call->args.at[0];
	*value = call->args.at[call->args.n - 1];
	if (call->args.n > 1)
		return 0;
	if (!span_cut(&rest, '=', &name) || !name.len || !rest.len)
		return diag_error(call->arena->diag, call->at, "VALUE is missing; usage: write %s",
				  call->command->usage);
	target->text = arena_string(call->arena, span_trim(name));
	value->text = (const char *)rest.data;
	return target->text ? 0 : -1;
}

static int run_write(struct shell *sh, struct shell_call *call)
{
	struct readings list;
	struct command_word target, value;

	if (split_write(call, &target, &value) < 0 ||
	    targets_list(sh, (struct words){ &target, 1 }, &list, call->arena) < 0)
		return -1;
	ARRAY_EACH(struct word_reading, r, list.at, list.n)
		if (target_value(call, &r->site, value, &r->value) < 0)
			return -1;
	sh->written_since_set = true;
	ARRAY_EACH(const struct word_reading, r, list.at, list.n) {
		if (shell_check_interrupt(sh) < 0 || device_write(sh->dev, &r->site, r->value) < 0)
			return -1;
	}
	return 0;
}

const struct shell_command write_command = {
	.name = "write",
	.usage = "TARGET VALUE",
	.summary = "Write a register, a field or an address",
	.help = "VALUE is a number, an enum name or an expression. For a field or some bits, the "
		"register is read first and its other bits are kept. Nothing is read afterwards. "
		"For example: write tm.TQ_ENABLE.ENABLE 1",
	.parameters = { { "TARGET", COMPLETE_SITE }, { "VALUE", COMPLETE_SITE_VALUE } },
	.required = 1,
	.joins_expressions = true,
	.run = run_write,
};

static int run_dump(struct shell *sh, struct shell_call *call)
{
	struct readings list;
	int status;

	if (regions_list(sh, call, call->args, &list) < 0)
		return -1;
	status = readings_read(&list, sh->dev, shell_reading_progress(sh));
	if (status == 0 && readings_require_some(&list, sh->dev) < 0)
		return -1;
	if (shell_interrupted())
		return status;
	if (sh->json) {
		readings_json(sh->json, "registers", &list);
		return status;
	}
	readings_write(sh->out, &list, call->args.n > 0);
	if (!call->args.n)
		readings_write_skipped(sh->out, &list);
	return status;
}

const struct shell_command dump_command = {
	.name = "dump",
	.usage = "[BLOCK...]",
	.summary = "Read all of a block that is safe to read",
	.help = "BLOCK may also be a window, a register, a glob of registers or an address; "
		"'info' lists the blocks and windows. With none, all registers but the memories "
		"are read. What was left out is listed with the reason, and equal neighbours "
		"share a line. A register that a read consumes is left out even with --force. For "
		"example: dump tm --all",
	.parameters = { { "BLOCK", COMPLETE_REGION } },
	.repeats = true,
	.options = (const struct option_spec[]){ OPTION_ALL_WORDS, OPTION_WORDS, { 0 } },
	.run = run_dump,
};

static int run_scan(struct shell *sh, struct shell_call *call)
{
	struct readings list;
	int status = 0;

	if (targets_list(sh, call->args, &list, call->arena) < 0)
		return -1;
	ARRAY_EACH(const struct word_reading, r, list.at, list.n)
		if (bit_scan_allow(sh->dev, &r->site) < 0)
			return -1;
	json_array(sh->json, "registers");
	for (size_t i = 0; status == 0 && i < list.n; i++) {
		struct bit_scan s = { .dev = sh->dev, .hold_signals = signals_hold };

		status = bit_scan_run(&s, &list.at[i].site);
		if (status == 0)
			bit_scan_report(sh->out, sh->json, &s);
	}
	json_array_end(sh->json);
	if (status == 0 && sh->dev->simulated)
		diag_remark(
			sh->diag, LOC_NONE,
			"this is the simulated chip's answer, and no finding about the hardware");
	return status;
}

const struct shell_command scan_command = {
	.name = "scan",
	.usage = "TARGET...",
	.summary = "Find which bits of a register are writable, and restore it",
	.help = "Each bit in turn is flipped, read back and restored, so that Ctrl-C leaves the "
		"register as it was. A field or a range of bits limits the scan to those. A register "
		"with any hazard is refused. For example: scan tq.PRIORITY[4]",
	.parameters = { { "TARGET", COMPLETE_SITE } },
	.required = 1,
	.repeats = true,
	.joins_expressions = true,
	.run = run_scan,
};
