/* Running commands: one, a line of them, or a script. */
#include "ane-shell/shell.h"
#include "base/text.h"

bool shell_interrupted(void)
{
	return false;
}

void shell_flush(struct shell *sh)
{
	out_flush(sh->out);
	cli_report(sh->cli);
}

static int run_command(struct shell *sh, struct words words, struct arena *a)
{
	struct call call;

	if (call_parse(&call, shell_commands, words, a) < 0)
		return -1;
	sh->dev->force = call_option(&call, "force") != NULL;
	return call.command->run(sh, &call);
}

int shell_run_line(struct shell *sh, struct loc at)
{
	struct line line = { .at = at };
	int status = 0;

	while (status == 0 && line_has_more(&line) && !sh->quit) {
		struct arena arena = { .diag = sh->diag };
		struct words words;

		status = line_next_command(&line, &words, &arena, sh->diag);
		if (status == 0 && words.n)
			status = run_command(sh, words, &arena);
		arena_release(&arena);
		shell_flush(sh);
	}
	return status;
}

int shell_run_text(struct shell *sh, const char *name, struct span text)
{
	struct loc at = loc_line(name, 1, 1);

	for (; !sh->quit && text_next_line(&text, &at.quote); at.line++)
		if (shell_run_line(sh, at) < 0)
			return -1;
	return 0;
}
