/* ane-shell: read, write and run a Neural Engine by name. */
#include <unistd.h>

#include "ane-shell/program.h"
#include "ane-shell/target.h"
#include "run/backends.h"

static const struct option_spec options[] = {
	{ "command", 'c', "COMMANDS",
	  "Run these, separated by ';', and then SCRIPT if there is one; repeatable" },
	{ "device", 0, "SPEC",
	  "sim[:SOC|:GEN] (the default), m1n1[:PATH[:BAUD]], mem[:PATH[:SOC]], drm[:PATH] or snapshot:FILE" },
	{ "write", 0, NULL, "Allow writes to a real device, which is otherwise read-only" },
	{ "log", 0, "FILE", "Add each access to FILE, synced before the access is made" },
	{ "serve-m1n1", 0, "LINK",
	  "Play m1n1 for the simulated chip, on a pty that LINK leads to, until killed" },
	{ 0 },
};

static const char *const examples[] = {
	"ane-shell",
	"Explore a simulated M1; 'help' lists the commands.",
	"ane-shell -c 'power on; dump tm'",
	"Show its task manager.",
	"ane-shell --device m1n1 --write --log first.log dumps/first-contact.script",
	"Run a script on the Mac that M1N1DEVICE names, and record each access.",
	"ane-shell --device snapshot:hang.snap -c 'show live'",
	"Study what somebody else's engine held.",
	"ane-shell --serve-m1n1 /tmp/mac",
	"Serve the simulated chip to m1n1's own client, with M1N1DEVICE=/tmp/mac.",
	NULL,
};

static const struct command_spec spec = {
	.name = "ane-shell",
	.summary = "read and write the registers of a live Apple Neural Engine by name",
	.choices = (const char *const[]){ "device", "sim m1n1 mem drm snapshot:", NULL },
	.usage = (const char *const[]){ "[OPTIONS] [-c COMMANDS] [SCRIPT]", NULL },
	.description =
		"Read, write and run a Neural Engine by name. Guards refuse what is known to hang\n"
		"a machine. Commands come from -c, SCRIPT or standard input, and a terminal gets\n"
		"a prompt. None of it has yet run on Apple hardware.\n",
	.options = options,
	.repeatable = "command",
	.examples = examples,
	.exit_status = "0 if all went well; 2 after the first error in a script, or a refusal.",
};

static void on_console(void *context, const char *line)
{
	struct out err = { .stream = stderr };
	struct shell *sh = context;

	out_flush(sh->out);
	out_str(&err, "target: ");
	out_text(&err, line);
	out_char(&err, '\n');
	out_flush(&err);
	out_release(&err);
}

static int open_device(struct shell *sh)
{
	const char *name = cli_value(sh->cli, "device");
	struct device_options wanted = {
		.write = cli_flag(sh->cli, "write"),
		.log = cli_value(sh->cli, "log"),
		.force_hint = "add --force to this command to override",
		.write_hint = "start ane-shell with --write to allow it",
		.interrupted = signals_catch(),
		.console = on_console,
		.context = sh,
	};

	sh->dev = device_open(sh->db, name ? name : "sim", &wanted, sh->diag);
	return sh->dev ? 0 : -1;
}

static int run_commands(struct shell *sh)
{
	struct names commands = cli_values(sh->cli, "command");
	const char *script = sh->cli->arguments.n ? sh->cli->arguments.at[0] : NULL;

	for (size_t i = 0; i < commands.n; i++)
		if (shell_run_text(sh, "-c", span_of_string(commands.at[i])) < 0)
			return -1;
	if (sh->quit || (commands.n && !script))
		return 0;
	if (script && strcmp(script, "-") != 0)
		return shell_run_file(sh, script, LOC_NONE);
	return isatty(STDIN_FILENO) ? shell_run_prompt(sh) : shell_run_stdin(sh);
}

/* The document is held back until it is whole, so that no message or prompt lands inside it. */
static int run_session(struct shell *sh)
{
	struct out document = { 0 };
	struct json json;
	int status;

	if (!sh->cli->json)
		return run_commands(sh);
	json = json_begin(&document);
	sh->json = &json;
	json_array(&json, "commands");
	status = run_commands(sh);
	json_array_end(&json);
	json_bool(&json, "ok", status == 0);
	json_end(&json);
	sh->json = NULL;
	if (document.error)
		status = diag_no_memory(sh->diag);
	else
		out_block(sh->out, out_span(&document));
	out_release(&document);
	return status;
}

static void close_shell(struct shell *sh)
{
	device_close(sh->dev);
	shell_forget_program(sh);
	runnable_free(sh->submitted);
	arena_release(&sh->snapshot.arena);
	for (size_t i = 0; i < sh->nreloaded; i++)
		regdb_close(sh->reloaded[i]);

	/* A reader that has gone away needs no message. */
	if (signals_caught() == SIGPIPE)
		cli_abandon_output(sh->cli);
}

/* A session that fails may not replace a file, but its transcript may be all that is left of it. */
static void deliver_transcript(struct cli *cli, const struct out *transcript, bool failed)
{
	struct new_file standard_output;

	if (transcript->error) {
		diag_no_memory(&cli->diag);
	} else if (!failed) {
		out_block(cli_output(cli), out_span(transcript));
	} else if (transcript->len && new_file_open(&standard_output, "-", &cli->diag) == 0) {
		diag_remark(&cli->diag, LOC_NONE,
			    "%s stays as it was, and the transcript went to standard output",
			    cli->output.name);
		cli_abandon_output(cli);
		out_block(&standard_output.out, out_span(transcript));
		new_file_commit(&standard_output, &cli->diag);
	}
}

static enum exit_status run(struct cli *cli)
{
	struct shell sh = {
		.cli = cli, .diag = &cli->diag, .db = cli->db, .overlays = cli->overlays
	};
	const char *log = cli_value(cli, "log");
	struct out transcript = { 0 };
	int status;

	if (cli_value(cli, "serve-m1n1"))
		return shell_serve(cli, cli_value(cli, "serve-m1n1"));
	if (cli->arguments.n > 1)
		return cli_usage_error(cli, "give one script, or commands with -c");
	if (cli->json && log && strcmp(log, "-") == 0)
		return cli_usage_error(cli, "with --json, the log needs a file of its own");
	sh.out = cli_output(cli);
	if (sh.out && cli->output.replaces) {
		transcript.colour = sh.out->colour;
		sh.out = &transcript;
	}
	status = sh.out ? open_device(&sh) : -1;
	if (status == 0) {
		shell_chip_generation(&sh); /* now, before anybody edits its file */
		shell_flush(&sh);
		status = run_session(&sh);
	}
	if (sh.out == &transcript)
		deliver_transcript(cli, &transcript, status < 0 || cli->diag.nerrors);
	out_release(&transcript);
	close_shell(&sh);
	return status < 0 ? EXIT_TROUBLE : EXIT_FINE;
}

int main(int argc, char **argv)
{
	int status = cli_main(&spec, argc, argv, run);

	signals_pass_on();
	return status;
}
