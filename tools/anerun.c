/* anerun: runs a Neural Engine program on the simulator or on a device. */
#include "anerun/self_test.h"
#include "cli/cli.h"
#include "experiment/simulate.h"
#include "run/backends.h"
#include "run/execute.h"
#include "run/expect.h"
#include "run/show.h"

static const struct command_spec spec = {
	.name = "anerun",
	.summary = "run a program on the Apple Neural Engine, or on its simulator",
	.repeatable = "input output task expect",
	.choices = (const char *const[]){ "device", "sim m1n1 drm", NULL },
	.usage = (const char *const[]){ "[OPTION]... FILE [-i PORT=INPUT]... [-o PORT=FILE]...",
					"--self-test --device SPEC [-o REPORT]", NULL },
	.description =
		"Runs a program on a device, or on the simulator. FILE is any that anedump reads.\n"
		"PORT is a name, a slot number, weights, scratch or l2; PORT= may be left out\n"
		"if there is only one input, or output. A .npy file is a tensor, and any other\n"
		"is the buffer's raw bytes, padding and all; raw:FILE takes a file as that\n"
		"whatever it looks like. INPUT may also be a number for every element, a list\n"
		"such as -3,5 for the first ones, ramp:FIRST:LAST or random:SEED. Without -o or\n"
		"--expect, outputs are printed.\n",
	.options =
		(const struct option_spec[]){
			{ "input", 'i', "PORT=INPUT", "What the buffer holds at the start" },
			{ "output", 'o', "PORT=FILE", "Save the buffer, whole or not at all" },
			{ "task", 't', "LIST", "Run only these tasks, as in 0-3" },
			{ "trace", 0, NULL, "Show the result of each task" },
			{ "fill", 0, "[NUMBER]",
			  "Accept outputs that are partly written: preset them (to NaN), and list the gaps" },
			{ "expect", 'e', "PORT=INPUT", "Compare, and report the worst element" },
			{ "tolerance", 0, "ABS[,REL]",
			  "The error that --expect allows: ABS, or REL times the expected value if that is more. "
			  "REL defaults to ABS, and ABS to " DEFAULT_TOLERANCE
			  " or less for small values" },
			{ "force", 0, NULL,
			  "Run it even if anedump --check finds errors, or a task reads what nothing gave or stored" },
			{ "repeat", 0, "N",
			  "Run it N times over, keeping the memory, and report time and traffic" },
			{ "task-times", 0, "FILE",
			  "Save the M2 driver's trace of the tasks, for anedump --cost. It takes root" },
			{ "procedure", 0, "NAME",
			  "Which to run, by name or number, if not the first" },
			{ "device", 0, "SPEC",
			  "Where to run it: sim[:SOC|:GEN], m1n1[:PATH[:BAUD]] or drm[:PATH]. Naming a device is consent to run on it" },
			{ "log", 0, "FILE", "Record each register access before it is made" },
			{ "self-test", 0, NULL,
			  "Run a few small programs of its own, compare with the simulator, and write a report to send us" },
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
			"anerun stream.td -i weights=w.bin -i 5=in.bin -o 4=out.bin",
			"A bare stream, with raw buffers by slot",
			"anerun model.hwx -i x.npy --expect y.npy --tolerance 0.01",
			"Is it right?",
			"anerun model.hwx -i x.npy --task 0-2 --trace --fill -o l2=l2.bin",
			"Where does it go wrong?",
			"anerun model.hwx -i x.npy --device drm --repeat 100",
			"How fast is it under Linux?",
			"anerun --self-test --device drm -o report.txt",
			"Does this Mac compute what the simulator does?",
			NULL,
		},
	.exit_status =
		"0 if fine, 1 if --expect or --self-test found a mismatch or an output was not wholly written, 2 for a refused program, a hang or other trouble.",
};

struct anerun {
	struct cli *cli;
	const char *device;
	struct run_options options;
	struct run run;
	struct json json;
	struct saves saves;
	struct expectations expected;
	struct timing timing;
};

static volatile sig_atomic_t interrupted;

static void note_signal(int number)
{
	interrupted = number;
}

static void catch_signals(void (*handler)(int))
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE };
	struct sigaction action = { .sa_handler = handler }, before;

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
		if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

static void pass_on_console(void *context, const char *line)
{
	struct cli *cli = context;

	diag_remark(&cli->diag, loc_file("console"), "%s", line);
	cli_report(cli);
}

static void show_progress(void *cli, const char *things, uint64_t done, uint64_t total)
{
	cli_progress(cli, things, done, total);
}

static enum run_target choose_target(const struct anerun *a)
{
	if (strcmp(a->device, "sim") == 0)
		return cli_flag(a->cli, "log") ? TARGET_SIMULATED_CHIP : TARGET_SIMULATOR;
	return span_starts_with(span_of_string(a->device), "sim:") ? TARGET_SIMULATED_CHIP
								   : TARGET_HARDWARE;
}

/* After the program, PORT=INPUT needs no -i. */
static struct names list_inputs(struct cli *cli)
{
	struct names given = cli_values(cli, "input"), all = { 0 };

	all.at = arena_alloc(&cli->arena, given.n + cli->arguments.n, sizeof(*all.at));
	for (size_t i = 0; all.at && i < given.n; i++)
		all.at[all.n++] = given.at[i];
	for (size_t i = 1; all.at && i < cli->arguments.n; i++)
		all.at[all.n++] = cli->arguments.at[i];
	return all;
}

static enum exit_status read_options(struct anerun *a)
{
	struct cli *cli = a->cli;
	const char *repeat = cli_value(cli, "repeat"), *tolerance = cli_value(cli, "tolerance");
	struct run_options *o = &a->options;

	a->device = cli_flag(cli, "device") ? cli_value(cli, "device") : "sim";
	*o = (struct run_options){
		.target = choose_target(a),
		.procedure = cli_value(cli, "procedure"),
		.tasks = cli_values(cli, "task"),
		.repeat = 1,
		.force = cli_flag(cli, "force"),
		.trace = cli_flag(cli, "trace"),
		.fill = cli_value(cli, "fill"),
		.inputs = list_inputs(cli),
		.progress = show_progress,
		.context = cli,
	};
	if (!cli->arguments.n)
		return cli_usage_error(cli, "name a program to run");
	for (size_t i = 1; i < cli->arguments.n; i++)
		if (!strchr(cli->arguments.at[i], '='))
			return cli_usage_error(
				cli, "it runs one program; if %s is an input, give it with -i",
				cli->arguments.at[i]);
	if (repeat && (!parse_uint(span_of_string(repeat), &o->repeat) || !o->repeat))
		return cli_usage_error(cli, "--repeat takes a count from 1, not '%s'", repeat);
	if (o->repeat > MAX_REPEAT && (cli_flag(cli, "device") || cli_flag(cli, "log")))
		return cli_usage_error(cli, "--repeat takes at most %d with a device", MAX_REPEAT);
	if (cli_flag(cli, "task-times") && o->target != TARGET_HARDWARE)
		return cli_usage_error(cli, "--task-times goes with --device drm, on an M2");
	if (cli_flag(cli, "task-times") && strcmp(cli_value(cli, "task-times"), "-") == 0)
		return cli_usage_error(cli, "--task-times goes to a file");
	if (tolerance && !cli_flag(cli, "expect"))
		return cli_usage_error(cli, "--tolerance goes with --expect");
	if (!expectations_set_tolerance(&a->expected, tolerance))
		return cli_usage_error(cli, "--tolerance takes ABS or ABS,REL, from 0 up, not '%s'",
				       tolerance);
	if ((o->tasks.n || o->trace) && o->target != TARGET_SIMULATOR)
		return cli_usage_error(
			cli,
			"--task and --trace step the simulator, so they take no other device and no --log");
	return EXIT_FINE;
}

static int simulate(struct anerun *a)
{
	const struct run *r = &a->run;

	if (cli_flag(a->cli, "repeat"))
		a->timing = timing_of_model(r, regdb_default_chip(a->cli->db, r->p->gen),
					    a->options.repeat);
	return run_on_simulator(r, &a->options);
}

static struct device *open_device(struct cli *cli, const char *name)
{
	const struct device_options options = {
		.write = true,
		.log = cli_value(cli, "log"),
		.interrupted = &interrupted,
		.console = cli->json ? NULL : pass_on_console,
		.context = cli,
	};

	return device_open(cli->db, name, &options, &cli->diag);
}

/* The device is left as it was found, whatever signal comes. */
static int submit(struct anerun *a)
{
	struct device *dev;
	bool passed_on = false;
	int status = -1;

	catch_signals(note_signal);
	if ((dev = open_device(a->cli, a->device))) {
		passed_on = a->run.sim && simulate_is_needed(dev, a->run.p);
		status = passed_on ? 0 : run_on_device(&a->run, &a->options, dev, &a->timing);
		device_close(dev);
	}
	catch_signals(SIG_DFL);
	if (status == 0 && interrupted)
		return diag_error(a->run.diag, LOC_NONE, "interrupted");
	return passed_on ? simulate(a) : status;
}

/* `--device sim` asks for the simulated chip, but no chip shows single tasks or L2. */
static int simulate_or_submit(struct anerun *a)
{
	const struct run_options *o = &a->options;
	const struct run *r = &a->run;

	if (o->target != TARGET_SIMULATOR ||
	    (cli_flag(a->cli, "device") && !o->tasks.n && !o->trace && !run_needs_simulator(r)))
		return submit(a);
	return simulate(a);
}

static enum exit_status report(struct anerun *a)
{
	struct out err = { .stream = stderr };
	bool whole, as_expected;

	if (!a->saves.n && !a->expected.n)
		show_outputs(&a->run);
	saves_commit(&a->run, &a->saves);
	whole = fill_report(&a->run);
	as_expected = !a->expected.n || expectations_report(&a->expected, &a->run);
	if (cli_flag(a->cli, "repeat") && a->run.json)
		timing_json(a->run.json, &a->timing);
	else if (cli_flag(a->cli, "repeat"))
		timing_write(a->saves.to_stdout ? &err : a->run.out, &a->timing);
	out_flush(&err);
	out_release(&err);
	return whole && as_expected ? EXIT_FINE : EXIT_FINDINGS;
}

static int open_report(struct anerun *a)
{
	if (!(a->run.out = cli_output(a->cli)))
		return -1;
	if (a->cli->json) {
		a->json = json_begin(a->run.out);
		a->run.json = &a->json;
		json_string(&a->json, "device", a->device);
		json_uint(&a->json, "repeat", a->options.repeat);
	}
	return 0;
}

/* The report is opened as late as can be, since progress is not shown on a terminal that has it. */
static enum exit_status execute(struct anerun *a)
{
	enum exit_status status;
	bool done;

	if (a->options.trace && open_report(a) < 0)
		return EXIT_TROUBLE;
	done = simulate_or_submit(a) == 0;
	if (!a->options.trace && open_report(a) < 0)
		return EXIT_TROUBLE;
	status = done ? report(a) : EXIT_TROUBLE;
	if (a->run.json) {
		json_messages(a->run.json, a->run.diag);
		json_end(a->run.json);
	}
	return status;
}

static enum exit_status execute_traced(struct anerun *a, const char *path)
{
	enum exit_status status;
	struct new_file file;

	if (new_file_open(&file, path, &a->cli->diag) < 0)
		return EXIT_TROUBLE;
	a->options.task_trace = &file.out;
	status = execute(a);
	a->options.task_trace = NULL;
	if (status == EXIT_TROUBLE)
		new_file_abandon(&file);
	else if (new_file_commit(&file, &a->cli->diag) < 0)
		status = EXIT_TROUBLE;
	return status;
}

static enum exit_status run_program(struct anerun *a)
{
	struct cli *cli = a->cli;
	const char *log = cli_value(cli, "log"), *times = cli_value(cli, "task-times");

	if (run_prepare(&a->run, &a->options) < 0 ||
	    expectations_load(&a->expected, &a->run, cli_values(cli, "expect")) < 0 ||
	    saves_open(&a->run, &a->saves, cli_values(cli, "output")) < 0)
		return EXIT_TROUBLE;
	if (a->saves.to_stdout &&
	    (cli->json || a->expected.n || a->options.trace || a->options.fill))
		return cli_usage_error(cli,
				       "standard output cannot take both a buffer and a report");
	if (log && strcmp(log, "-") == 0 && (cli->json || a->saves.to_stdout))
		return cli_usage_error(cli, "standard output cannot take both the log and %s",
				       cli->json ? "the JSON" : "a buffer");
	return times ? execute_traced(a, times) : execute(a);
}

static enum exit_status self_test(struct cli *cli)
{
	enum exit_status status = EXIT_TROUBLE;
	struct device *dev;

	if (self_test_check_options(cli) != EXIT_FINE)
		return EXIT_TROUBLE;
	catch_signals(note_signal);
	if ((dev = open_device(cli, cli_value(cli, "device")))) {
		status = self_test_command(cli, dev);
		device_close(dev);
	}
	catch_signals(SIG_DFL);
	if (interrupted)
		diag_error(&cli->diag, LOC_NONE, "interrupted");
	return status;
}

static enum exit_status run(struct cli *cli)
{
	struct anerun a = { .cli = cli, .run = { .arena = &cli->arena, .diag = &cli->diag } };
	enum exit_status status = EXIT_TROUBLE;
	struct program *p;

	if (cli_flag(cli, "self-test"))
		return self_test(cli);
	if (read_options(&a) != EXIT_FINE || !(p = cli_open_program(cli, cli->arguments.at[0])))
		return EXIT_TROUBLE;
	a.run.p = p;
	if (run_take_weights(p, a.options.inputs, &cli->diag) == 0)
		status = run_program(&a);
	saves_abandon(&a.saves);
	expectations_release(&a.expected);
	run_release(&a.run);
	program_free(p);
	return status;
}

int main(int argc, char **argv)
{
	return cli_main(&spec, argc, argv, run);
}
