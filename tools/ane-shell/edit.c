/* The commands set, undo and save. */
#include "ane-shell/program.h"
#include "base/number.h"
#include "base/text.h"
#include "report/diff/diff.h"
#include "run/given_values.h"
#include "run/weights.h"

enum {
	MAX_CHANGES_SHOWN = 16,
	MAX_UNDONE_BYTES = 1 << 29,
};

static int report_changes(struct shell *sh, const struct runnable *old, struct runnable *new)
{
	struct diff *d = diff_new(old->p, new->p, &(struct diff_options){ 0 }, &new->arena);
	size_t nchanges = 0;

	if (!d)
		return -1;
	while (diff_next_task(d)) {
		ARRAY_EACH(const struct field_change, c, d->changes, d->nchanges) {
			char name[CHANGE_NAME_SIZE], text[NSIDES][VALUE_SIZE];

			if (nchanges++ >= MAX_CHANGES_SHOWN || sh->json)
				continue;
			out_printf(sh->out, "task %zu: %s %s -> %s\n", d->pair.new,
				   change_name(c, NEW, 1, name), change_value(c, OLD, text[OLD]),
				   change_value(c, NEW, text[NEW]));
		}
	}
	if (sh->json)
		json_uint(sh->json, "changes", nchanges);
	else if (nchanges > MAX_CHANGES_SHOWN)
		out_printf(sh->out, "and %zu more\n", nchanges - MAX_CHANGES_SHOWN);
	else if (!nchanges)
		out_str(sh->out, "no change\n");
	return d->failed ? -1 : 0;
}

static bool is_value(bool assigned, const char *text)
{
	return !assigned && !strchr(text, '=');
}

static const uint8_t *weights_of(const struct program *p)
{
	ARRAY_EACH(const struct buffer, b, p->procedures->buffers, p->procedures->nbuffers)
		if (b->role == ROLE_WEIGHTS)
			return b->bytes.data;
	return NULL;
}

static void forget_given_weights(struct names *inputs)
{
	size_t kept = 0;

	for (size_t i = 0; i < inputs->n; i++)
		if (!weights_assignment(inputs->at[i]))
			inputs->at[kept++] = inputs->at[i];
	inputs->n = kept;
}

/* Moves the loaded program to the earlier ones, of which the oldest make room. */
static int remember(struct shell *sh)
{
	struct earlier_program last = { sh->loaded, sh->inputs };
	size_t most = MIN(MAX_UNDONE, MAX_UNDONE_BYTES / (sh->loaded->p->bytes.len + 1) + 1);

	if (last.inputs.n &&
	    !(last.inputs.at = arena_copy(&sh->inputs_arena, last.inputs.at,
					  last.inputs.n * sizeof(*last.inputs.at))))
		return -1;
	while (sh->nearlier >= most) {
		runnable_free(sh->earlier[0].loaded);
		memmove(sh->earlier, sh->earlier + 1, --sh->nearlier * sizeof(*sh->earlier));
	}
	sh->earlier[sh->nearlier++] = last;
	return 0;
}

/* The assembler reads the settings, so the shell's constants go first, as its own statements. */
static int list_settings(const struct shell_call *call, struct names *settings)
{
	struct names given;

	ARRAY_EACH(struct command_word, word, call->args.at, call->args.n)
		if (word_evaluate_tasks(word, call->scope, call->arena) < 0)
			return -1;
	if (call_assignments(call, 0, NULL, &given) < 0)
		return -1;
	ARRAY_EACH(const struct named_number, c, call->scope->constants, call->scope->nconstants) {
		struct out text = { 0 };
		const char *statement;

		out_printf(&text, ".const %s = ", c->name);
		number_write(&text, c->value);
		out_char(&text, '\0');
		statement = (const char *)arena_take(call->arena, &text).data;
		if (!statement ||
		    ARENA_APPEND(call->arena, settings->at, settings->n, statement) < 0)
			return -1;
	}
	for (size_t i = 0; i < given.n; i++)
		if (ARENA_APPEND(call->arena, settings->at, settings->n, given.at[i]) < 0)
			return -1;
	return 0;
}

/* An edit may lay a kernel out again, so a bare stream's weights become part of the program. */
static int set(struct shell *sh, struct shell_call *call)
{
	struct program_changes changes = { .mode = EDIT_KEEPING_KERNELS,
					   .allow_empty_slots = sh->dev->force };
	struct runnable *old, *new = NULL;
	const uint8_t *own_weights;
	int status;

	if (call_join_values(call, is_value) < 0)
		return -1;
	ARRAY_EACH(const struct command_word, word, call->args.at, call->args.n)
		if (!strchr(word->text, '='))
			return diag_error(sh->diag, word->at,
					  "set takes [TASKS:]NAME=VALUE or NAME VALUE, not '%s'",
					  word->text);
	if (list_settings(call, &changes.settings) < 0 || !(old = shell_copy_program(sh, call)))
		return -1;
	own_weights = weights_of(old->p);
	if (run_take_weights(old->p, sh->inputs, sh->diag) == 0)
		new = runnable_edit(old, changes, sh->diag);
	status = new ? remember(sh) : -1;
	if (status == 0) {
		if (weights_of(old->p) != own_weights)
			forget_given_weights(&sh->inputs);
		sh->loaded = new;
		sh->written_since_set = false;
		status = report_changes(sh, old, new);
	} else {
		runnable_free(new);
	}
	runnable_free(old);
	return status;
}

const struct shell_command set_command = {
	.name = "set",
	.usage = "[TASKS:]NAME=VALUE...",
	.summary = "Change fields of the loaded program",
	.help = "As aneasm --set does: in the tasks given (3,5-9:), or else in those of the loaded\n"
		"procedure. NAME is a field, a register, or bits such as PE.Cfg[4:2]. If one setting\n"
		"fails, none is made. The file stays as it is until `save`. A slot that holds nothing\n"
		"needs --force.\n",
	.parameters = { { "NAME=VALUE", COMPLETE_TASK_FIELD } },
	.required = 1,
	.repeats = true,
	.joins_expressions = true,
	.run = set,
};

static int undo(struct shell *sh, struct shell_call *call)
{
	struct command_word *word = call->args.at;
	struct runnable *edited, *restored;
	uint64_t n = 1;
	int status;

	if (call->args.n && word_evaluate(word, call->scope, NULL, call->arena) < 0)
		return -1;
	if (call->args.n && (!parse_uint(span_of_string(word->text), &n) || !n))
		return diag_error(sh->diag, word->at, "undo takes a count from 1, not '%s'",
				  word->text);
	if (n > sh->nearlier)
		return diag_error(sh->diag, call->at,
				  "%zu edit%s can be undone: undo takes back a `set` of the loaded "
				  "program, and no write to the device",
				  sh->nearlier, sh->nearlier == 1 ? "" : "s");
	if (sh->written_since_set)
		diag_remark(sh->diag, call->at,
			    "this takes back a `set`; what `write` did to the device stays");
	edited = shell_copy_program(sh, call);
	restored = edited ? runnable_copy(sh->earlier[sh->nearlier - n].loaded, sh->db) : NULL;
	status = restored ? report_changes(sh, edited, restored) : -1;
	for (; status == 0 && n; n--) {
		runnable_free(sh->loaded);
		sh->loaded = sh->earlier[--sh->nearlier].loaded;
		sh->inputs = sh->earlier[sh->nearlier].inputs;
	}
	runnable_free(edited);
	runnable_free(restored);
	return status;
}

const struct shell_command undo_command = {
	.name = "undo",
	.usage = "[N]",
	.summary = "Take back the last `set`, or the last N",
	.help = "It goes back as far as the last `load`. A write to the device cannot be undone, since "
		"it may have started something.",
	.parameters = { { "N", COMPLETE_NOTHING } },
	.run = undo,
};

static int save_program(struct shell *sh, const struct shell_call *call, const char *path)
{
	const struct command_word *to = call_option(call, "to");
	bool text = to ? strcmp(to->text, "asm") == 0 : glob_matches("*.txt", path);
	struct save_options options = { .form = text ? SAVE_SOURCE : SAVE_BINARY };
	enum container c = CONTAINER_HWX;
	struct runnable *v;
	int status;

	if (to && !text) {
		while (c <= CONTAINER_TD && strcmp(to->text, container_name(c)) != 0)
			c++;
		if (c > CONTAINER_TD)
			return diag_error(sh->diag, to->at,
					  "--to takes hwx, ane, td or asm, not '%s'", to->text);
		options.container = &c;
	}
	v = shell_copy_program(sh, call);
	status = v && run_take_weights(v->p, sh->inputs, sh->diag) == 0
			 ? program_save(v->p, path, &options, sh->diag)
			 : -1;
	runnable_free(v);
	return status;
}

static int save_buffer(struct shell *sh, const struct shell_call *call, const char *assignment)
{
	struct runnable *v = sh->finished;
	struct saves saves = { 0 };
	int status;

	if (!v)
		return diag_error(
			sh->diag, call->at,
			"there are no outputs to save: they are those of the last `run`, if that finished");
	status = saves_open(&v->run, &saves, (struct names){ &assignment, 1 }) < 0
			 ? -1
			 : saves_commit(&v->run, &saves);
	saves_abandon(&saves);
	return status;
}

static int save(struct shell *sh, struct shell_call *call)
{
	struct names files;

	if (call_assignments(call, 0, NULL, &files) < 0)
		return -1;
	for (size_t i = 0; i < files.n; i++) {
		bool buffer = strchr(files.at[i], '=') || path_is_npy(files.at[i]);

		if ((buffer ? save_buffer : save_program)(sh, call, files.at[i]) < 0)
			return -1;
	}
	return 0;
}

const struct shell_command save_command = {
	.name = "save",
	.usage = "FILE | PORT=FILE...",
	.summary = "Save the loaded program, or buffers of the last run",
	.help = "FILE gets the program with its changes: as assembler text if the name ends in .txt,\n"
		"in the container that .hwx, .ane or .td names, and otherwise in its own. PORT=FILE gets\n"
		"a buffer, as with anerun -o. A .npy file needs no PORT= where there is one output.\n",
	.parameters = { { "FILE", COMPLETE_FILE } },
	.required = 1,
	.repeats = true,
	.options =
		(const struct option_spec[]){
			{ "to", 0, "hwx|ane|td|asm", "The kind of file for the program" },
			{ 0 },
		},
	.run = save,
};
