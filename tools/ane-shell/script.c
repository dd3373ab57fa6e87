/* Running commands: one, a line of them, or a script. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "ane-shell/program.h"
#include "base/text.h"

enum {
	MAX_DEPTH = 16,
	MAX_SOURCED = 1 << 14, /* by one script, and those that it sources */
	READ_SIZE = 1 << 16,
	MAX_PENDING_MIB = 16,
};

int shell_check_interrupt(struct shell *sh)
{
	return shell_interrupted() ? diag_error(sh->diag, LOC_NONE, "interrupted") : 0;
}

void shell_flush(struct shell *sh)
{
	/* Ctrl-C may cut a write short. That loses some output, and must not lose all to come. */
	if (out_flush(sh->out) == EINTR) {
		sh->out->error = 0;
		clearerr(sh->out->stream);
	}
	diag_place(sh->diag, sh->at);
	cli_report(sh->cli);
}

/* An error may lie in another file, and then says nothing of where the script was. */
static void remark_on_stop(struct shell *sh)
{
	const struct message *last = sh->diag->last;

	diag_place(sh->diag, sh->at);
	if (sh->at.file && (!last || !span_starts_with(span_of_string(last->place), sh->at.file)))
		diag_remark(sh->diag, sh->at, "the script stops here");
}

static int run_call(struct shell *sh, struct shell_call *call)
{
	int status = 0;

	file_uses_next_command(&sh->cli->files);
	sh->scope.proc = sh->loaded ? sh->loaded->run.proc : NULL;
	call->scope = &sh->scope;
	sh->dev->force = call_option(call, "force") != NULL;
	if (call_option(call, "help"))
		shell_help(sh, call->command);
	else
		status = call->command->run(sh, call);
	sh->dev->force = false;
	return status;
}

/* A command that could not be read is reported in the same way as one that failed. */
static int run_next_command(struct shell *sh, struct shell_line *line, struct arena *a)
{
	unsigned nerrors = sh->diag->nerrors;
	struct shell_call call = { 0 };
	struct words words;
	int status = line_next_command(line, &words, a, sh->diag);

	if (status == 0 && !words.n)
		return 0;
	sh->at = loc_line(line->at.file, line->at.line, words.n ? words.at->at.column : 1);
	if (status == 0)
		status = call_parse(&call, shell_commands, words, a);
	if (sh->json) {
		json_object(sh->json, NULL);
		json_string(sh->json, "command", call.command ? call.command->name : NULL);
	}
	if (status == 0 && call.command)
		status = run_call(sh, &call);
	if (sh->diag->nerrors != nerrors)
		status = -1;
	if (status < 0 && !shell_interrupted())
		remark_on_stop(sh);
	if (sh->json) {
		diag_place(sh->diag, sh->at);
		json_bool(sh->json, "ok", status == 0);
		json_messages(sh->json, sh->diag);
		json_object_end(sh->json);
	}
	return status;
}

static int run_line(struct shell *sh, struct loc at)
{
	struct shell_line line = { .at = at };
	struct loc outer = sh->at;
	int status = 0;

	while (status == 0 && line_has_more(&line) && !sh->quit) {
		struct arena arena = { .diag = sh->diag };

		status = run_next_command(sh, &line, &arena);
		shell_flush(sh);
		arena_release(&arena);
		if (shell_interrupted() || sh->out->error)
			status = -1;
	}
	sh->at = outer;
	return status;
}

/* Leaves `at` at the line that would follow. */
static int run_lines(struct shell *sh, struct loc *at, struct span bytes)
{
	struct arena arena = { .diag = sh->diag };
	struct span text;
	int status = text_read(at->file, bytes, "a script", MAX_PENDING_MIB, &arena, &text);

	for (; status == 0 && !sh->quit && text_next_line(&text, &at->quote); at->line++)
		status = run_line(sh, *at);
	arena_release(&arena);
	return status;
}

int shell_run_text(struct shell *sh, const char *name, struct span text)
{
	struct loc at = loc_line(name, 1, 1);

	return run_lines(sh, &at, text);
}

/* UTF-16, which its NULs give away, is not cut into lines before all of it is there. */
static size_t whole_lines(struct span pending)
{
	size_t len = memchr(pending.data, 0, pending.len) ? 0 : pending.len;

	while (len && pending.data[len - 1] != '\n')
		len--;
	return len;
}

/* 1 while there may be more. */
static int read_more(struct shell *sh, int fd, const char *name, struct out *pending)
{
	char *room = out_room(pending, READ_SIZE);
	ssize_t n;

	if (!room)
		return diag_no_memory(sh->diag);
	if (!signals_wait_for_input(fd))
		return shell_interrupted() ? -1 : 1;
	n = read(fd, room, READ_SIZE);
	if (n < 0 && errno != EINTR && errno != EAGAIN)
		return diag_error(sh->diag, LOC_NONE, "cannot read %s: %s", name, strerror(errno));
	pending->len += (size_t)MAX(n, 0);
	return n != 0;
}

static int check_text(struct shell *sh, struct loc at, struct span pending, size_t whole)
{
	if (pending.len > (size_t)MAX_PENDING_MIB << 20)
		return diag_error(sh->diag, LOC_NONE,
				  "%s is not a script: it has %d MiB without a line of text",
				  at.file, MAX_PENDING_MIB);
	if (at.line == 1 && whole && !looks_like_text(pending))
		return diag_error(sh->diag, LOC_NONE, "%s is not a script, which is lines of text",
				  at.file);
	return 0;
}

/* Each line runs as it comes, so that another program can hold a dialogue with the shell. */
static int run_stream(struct shell *sh, int fd, const char *name)
{
	struct loc at = loc_line(name, 1, 1);
	struct out pending = { 0 };
	int status = 1;

	while (status > 0 && !sh->quit && (status = read_more(sh, fd, name, &pending)) >= 0) {
		size_t len = status ? whole_lines(out_span(&pending)) : pending.len;

		if (check_text(sh, at, out_span(&pending), len) < 0 ||
		    run_lines(sh, &at, span_clip(out_span(&pending), 0, len)) < 0)
			status = -1;
		pending.len -= len;
		memmove(pending.buf, pending.buf + len, pending.len);
	}
	out_release(&pending);
	return MIN(status, 0);
}

int shell_run_stdin(struct shell *sh)
{
	if (file_use_read(STDIN_FILENO, "-", NULL, LOC_NONE, sh->diag) < 0)
		return -1;
	return run_stream(sh, STDIN_FILENO, "<stdin>");
}

int shell_run_file(struct shell *sh, const char *path, struct loc at)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), status;

	if (fd < 0)
		return diag_error(sh->diag, at, "cannot read %s: %s", path, strerror(errno));
	status = file_use_read(fd, path, NULL, at, sh->diag) < 0 ? -1 : run_stream(sh, fd, path);
	close(fd);
	return status;
}

static int run_source(struct shell *sh, struct shell_call *call)
{
	const struct command_word *path = call->args.at;
	int status;

	if (sh->depth == MAX_DEPTH)
		return diag_error(sh->diag, path->at,
				  "scripts are nested %d deep; does %s source itself?", MAX_DEPTH,
				  path->text);
	sh->nsourced = sh->depth ? sh->nsourced + 1 : 0;
	if (sh->nsourced > MAX_SOURCED)
		return diag_error(sh->diag, path->at, "a script sources more than %d others",
				  MAX_SOURCED);
	if (sh->dev->force)
		return diag_error(sh->diag, call->at,
				  "--force is for one command: put it on those of the script");
	json_array(sh->json, "commands");
	sh->depth++;
	status = shell_run_file(sh, path->text, path->at);
	sh->depth--;
	json_array_end(sh->json);
	return status;
}

const struct shell_command source_command = {
	.name = "source",
	.usage = "FILE",
	.summary = "Run the commands in a file",
	.help = "It stops at the first error. Paths within it count from the current folder.",
	.parameters = { { "FILE", COMPLETE_FILE } },
	.required = 1,
	.run = run_source,
};

static int run_quit(struct shell *sh, struct shell_call *call)
{
	(void)call;
	sh->quit = true;
	return 0;
}

const struct shell_command quit_command = {
	.name = "quit",
	.usage = "",
	.summary = "Leave the shell, as Ctrl-D does",
	.run = run_quit,
};

const struct shell_command exit_command = {
	.name = "exit",
	.usage = "",
	.summary = "The same as quit",
	.run = run_quit,
};
