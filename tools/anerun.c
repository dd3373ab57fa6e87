/* anerun: runs a Neural Engine program on the simulator. */
#include "anerun/show.h"

static const struct command_spec spec = {
	.name = "anerun",
	.usage = (const char *const[]){ "[OPTION]... FILE [-i PORT=INPUT]... [-o PORT=FILE]...",
					NULL },
	.description =
		"Runs an H13 (M1) program on a simulator. FILE is any that anedump reads. PORT is\n"
		"a name, a slot number, scratch or l2; PORT= may be left out if there is only one\n"
		"input, or output. A .npy file is a tensor, and any other is the buffer's raw\n"
		"bytes. INPUT may also be a number for every element, a list such as -3,5 for the\n"
		"first ones, or ramp:FIRST:LAST. Without -o or --expect, outputs are printed.\n",
	.options =
		(const struct option_spec[]){
			{ "input", 'i', "PORT=INPUT", "What the buffer holds at the start" },
			{ "output", 'o', "PORT=FILE", "Save the buffer, whole or not at all" },
			{ "task", 't', "LIST", "Run only these tasks, as in 0-3" },
			{ "trace", 0, NULL, "Show the result of each task" },
			{ "fill", 0, "[NUMBER]",
			  "Preset the outputs (to NaN), and report what was never written" },
			{ "expect", 'e', "PORT=INPUT", "Compare, and report the worst element" },
			{ "tolerance", 0, "ABS[,REL]",
			  "The error that --expect allows: ABS, or REL times the expected value if that is more. "
			  "REL defaults to ABS, and ABS to " DEFAULT_TOLERANCE
			  " or less for small values" },
			{ "force", 0, NULL, "Run it even if anedump --check finds errors" },
			{ "repeat", 0, "N", "Run it N times over, keeping the memory" },
			{ "procedure", 0, "NAME",
			  "Which to run, by name or number, if not the first" },
			{ "device", 0, "SPEC", "Where to run it; there is only sim" },
			OPTION_GEN,
			OPTION_FIRST_SIZE,
			{ 0 },
		},
	.examples =
		(const char *const[]){
			"anerun model.hwx -i a=x.npy -o y=out.npy",
			"A tensor in, and a tensor out",
			"anerun add.hwx -i a=3 -i b=ramp:-8:8",
			"A quick look",
			"anerun stream.td -i 5=in.bin -o 4=out.bin",
			"A bare stream, with raw buffers by slot",
			"anerun model.hwx -i x.npy --expect y.npy --tolerance 0.01",
			"Is it right?",
			"anerun model.hwx -i x.npy --task 0-2 --trace --fill -o l2=l2.bin",
			"Where does it go wrong?",
			NULL,
		},
	.exit_status =
		"0 if fine, 1 if --expect found a mismatch, 2 for a refused program or other trouble.",
};

static enum exit_status check_usage(struct run *r)
{
	struct cli *cli = r->cli;
	const char *device = cli_value(cli, "device"), *repeat = cli_value(cli, "repeat");

	if (!cli->arguments.n)
		return cli_usage_error(cli, "name a program to run");
	for (size_t i = 1; i < cli->arguments.n; i++)
		if (!strchr(cli->arguments.at[i], '='))
			return cli_usage_error(
				cli, "it runs one program; if %s is an input, give it with -i",
				cli->arguments.at[i]);
	if (device && strcmp(device, "sim") != 0)
		return cli_usage_error(cli, "there is no device '%s', only sim", device);
	if (repeat && (!parse_uint(span_of_string(repeat), &r->repeat) || !r->repeat))
		return cli_usage_error(cli, "--repeat takes a count from 1, not '%s'", repeat);
	if (cli_flag(cli, "tolerance") && !cli_flag(cli, "expect"))
		return cli_usage_error(cli, "--tolerance goes with --expect");
	return EXIT_FINE;
}

/* After the program, PORT=INPUT needs no -i. */
static int set_memory(struct run *r)
{
	struct names inputs = cli_values(r->cli, "input");
	const char *fill = cli_value(r->cli, "fill");

	for (size_t i = 1; i < r->cli->arguments.n; i++) {
		const char **input = ARENA_PUSH(r->arena, inputs.at, inputs.n);

		if (!input)
			return -1;
		*input = r->cli->arguments.at[i];
	}
	if (bindings_create(r) < 0 || (fill && fill_outputs(r, fill) < 0))
		return -1;
	return inputs_load(r, inputs);
}

static int run_tasks(const struct run *r, uint64_t round, bool trace)
{
	for (size_t i = run_next_task(r, 0); i != NO_TASK; i = run_next_task(r, i + 1)) {
		const struct operation *op = (trace ? flow_explain : flow_task)(r->flow, i);

		if (sim_step(r->sim, op) < 0)
			return -1;
		if (trace)
			show_step(r, op);
		if (r->repeat > 1)
			cli_progress(r->cli, "runs", round, r->repeat);
		else
			cli_progress(r->cli, "tasks", i + 1 - r->proc->first_task, r->proc->ntasks);
	}
	return 0;
}

static int execute(const struct run *r)
{
	bool trace = cli_flag(r->cli, "trace");
	int status = 0;

	if (trace && r->json)
		json_array(r->json, "trace");
	for (uint64_t round = 0; round < r->repeat && status == 0; round++)
		status = run_tasks(r, round, trace && round == r->repeat - 1);
	if (trace && r->json)
		json_array_end(r->json);
	return status;
}

static enum exit_status execute_and_report(const struct run *r, struct saves *saves,
					   const struct expectations *expected)
{
	if (execute(r) < 0)
		return EXIT_TROUBLE;
	if (!saves->n && !expected->n)
		show_outputs(r);
	saves_commit(r, saves);
	if (cli_flag(r->cli, "fill"))
		fill_report(r);
	return !expected->n || expectations_report(r, expected) ? EXIT_FINE : EXIT_FINDINGS;
}

static enum exit_status report_as_json(struct run r, struct saves *saves,
				       const struct expectations *expected)
{
	struct json j = json_begin(r.out);
	enum exit_status status;

	r.json = &j;
	json_string(&j, "device", "sim");
	json_uint(&j, "repeat", r.repeat);
	status = execute_and_report(&r, saves, expected);
	json_messages(&j, r.diag);
	json_end(&j);
	return status;
}

static enum exit_status run_program(struct run *r, struct saves *saves,
				    struct expectations *expected)
{
	struct cli *cli = r->cli;

	if (run_prepare(r) < 0 || set_memory(r) < 0 || expectations_load(r, expected) < 0 ||
	    saves_open(r, saves, cli_values(cli, "output")) < 0 || !(r->out = cli_output(cli)))
		return EXIT_TROUBLE;
	if (saves->to_stdout &&
	    (cli->json || expected->n || cli_flag(cli, "trace") || cli_flag(cli, "fill")))
		return cli_usage_error(cli,
				       "standard output cannot take both a buffer and a report");
	return cli->json ? report_as_json(*r, saves, expected)
			 : execute_and_report(r, saves, expected);
}

static enum exit_status run(struct cli *cli)
{
	struct run r = { .cli = cli, .arena = &cli->arena, .diag = &cli->diag, .repeat = 1 };
	struct expectations expected = { 0 };
	struct saves saves = { 0 };
	enum exit_status status;

	if (check_usage(&r) != EXIT_FINE || !(r.p = cli_open_program(cli, cli->arguments.at[0])))
		return EXIT_TROUBLE;
	status = run_program(&r, &saves, &expected);
	saves_abandon(&saves);
	expectations_release(&expected);
	sim_free(r.sim);
	program_free(r.p);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
