/* The watch command: polls some registers, and shows each change. */
#include <math.h>

#include "ane-shell/target.h"
#include "base/clock.h"

#define DEFAULT_PERIOD 0.1

struct watch {
	struct shell *sh;
	struct readings list;
	uint64_t count, rounds;
	double limit, period, start;
	const struct command_word *until;
	uint64_t awaited;
};

static int configure(struct watch *w, const struct shell_call *call)
{
	struct shell *sh = w->sh;

	if (targets_list(sh, call->args, &w->list, call->arena) < 0 ||
	    call_number(call, "count", 1, &w->count) < 0 ||
	    call_seconds(call, "for", &w->limit) < 0 || call_seconds(call, "every", &w->period) < 0)
		return -1;
	ARRAY_EACH(const struct word_reading, r, w->list.at, w->list.n) {
		const char *why = device_avoids(sh->dev, &r->site);

		if (why && device_refuse(sh->dev, &r->site, "watch", why) < 0)
			return -1;
	}
	w->until = call_option(call, "until");
	if (w->until && w->list.n > 1)
		return diag_error(sh->diag, w->until->at, "--until is for one register or field");
	return w->until ? target_value(call, &w->list.at->site, *w->until, &w->awaited) : 0;
}

/* The first round shows each value, and the others what has changed. */
static void show(const struct watch *w, const struct word_reading *r, uint64_t old)
{
	double seconds = w->rounds ? clock_seconds() - w->start : 0;
	struct json *j = w->sh->json;
	struct out *o = w->sh->out;

	if (j) {
		json_object(j, NULL);
		json_double(j, "seconds", seconds);
		reading_json(j, r);
		json_object_end(j);
		return;
	}
	out_printf(o, "%8.3f s  ", seconds);
	if (w->rounds)
		reading_write_change(o, &r->site, old, r->value);
	else
		reading_write(o, r);
	out_char(o, '\n');
}

static int read_round(struct watch *w)
{
	ARRAY_EACH(struct word_reading, r, w->list.at, w->list.n) {
		uint64_t old = r->value;
		int status;

		/* Ctrl-C is the usual end of a watch, and must not look like a broken access. */
		signals_hold(true);
		status = shell_interrupted() ? 1 : device_read(w->sh->dev, &r->site, &r->value);
		signals_hold(false);
		if (status)
			return MIN(status, 0);
		if (!w->rounds || (old ^ r->value) & site_mask(&r->site))
			show(w, r, old);
	}
	w->rounds++;
	shell_flush(w->sh);
	return 0;
}

static int poll_registers(struct watch *w)
{
	const struct word_reading *first = w->list.at;
	char name[FULL_NAME_SIZE];

	for (w->start = clock_seconds(); !shell_interrupted() && !w->sh->out->error;) {
		double began = clock_seconds() - w->start;

		if (read_round(w) < 0)
			return -1;
		if (w->until && site_bits(&first->site, first->value) == w->awaited)
			return 0;
		if (w->rounds == w->count || began >= w->limit)
			break;
		signals_sleep(w->start + MIN(began + w->period, w->limit) - clock_seconds());
	}
	if (w->until && !shell_interrupted())
		return diag_error(w->sh->diag, LOC_NONE, "%s did not become %s",
				  site_name(&first->site, name), w->until->text);
	return 0;
}

static int run_watch(struct shell *sh, struct shell_call *call)
{
	struct watch w = { sh, .count = UINT64_MAX, .limit = INFINITY, .period = DEFAULT_PERIOD };
	int status;

	if (configure(&w, call) < 0)
		return -1;
	json_array(sh->json, "registers");
	status = poll_registers(&w);
	if (sh->json) {
		json_array_end(sh->json);
		json_uint(sh->json, "rounds", w.rounds);
	}
	return status;
}

const struct shell_command watch_command = {
	.name = "watch",
	.usage = "TARGET...",
	.summary = "Poll registers or fields, and show each change",
	.help = "It goes on until Ctrl-C, unless an option ends it. A TIME is written as 2s, 10ms "
		"or 50us. For example: watch tm.STATUS.IDLE --until 1 --for 1s",
	.parameters = { { "TARGET", COMPLETE_SITE } },
	.required = 1,
	.repeats = true,
	.options =
		(const struct option_spec[]){
			{ "count", 'n', "N", "Stop after N rounds of reading" },
			{ "for", 0, "TIME", "Stop after this long" },
			{ "every", 0, "TIME", "From one round to the next; 100ms by default" },
			{ "until", 0, "VALUE",
			  "Stop at this value; it is an error if a limit comes first" },
			{ 0 },
		},
	.joins_expressions = true,
	.run = run_watch,
};
