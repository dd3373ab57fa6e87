#include "ane-shell/call.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"

enum {
	MAX_SECONDS = 1000000,
};

static const struct option_spec common_options[] = {
	{ "force", 0, NULL, "Override the guards, for this command only" },
	{ "help", 'h', NULL, "Show this help" },
	{ 0 },
};

struct option_set command_options(const struct shell_command *c)
{
	return (struct option_set){ c->name, true, c->options, common_options, c->repeatable };
}

/* How many of the words spell the name; 0 if they do not. */
static size_t words_of_name(const char *name, struct words words)
{
	struct span rest = span_of_string(name), part;
	size_t n = 0;

	for (; rest.len; n++) {
		span_cut(&rest, ' ', &part);
		if (n == words.n || !name_is(words.at[n].text, part))
			return 0;
	}
	return n;
}

const struct shell_command *command_find(const struct shell_command *const *commands,
					 struct words words, size_t *taken, struct diag *d)
{
	struct nearest nearest = { span_of_string(words.at->text), NULL, 0 };
	const struct shell_command *found = NULL;

	*taken = 0;
	for (; *commands; commands++) {
		size_t n = words_of_name((*commands)->name, words);

		if (n > *taken) {
			found = *commands;
			*taken = n;
		}
		nearest_offer(&nearest, (*commands)->name);
	}
	if (!found && word_is_option(words.at))
		diag_report(d, SEVERITY_ERROR, words.at->at, "%s has to follow a command's name",
			    words.at->text);
	else if (!found)
		diag_report(d, SEVERITY_ERROR, words.at->at, "unknown command '%s'%s%s%s%s",
			    words.at->text, NEAREST_HINT(&nearest),
			    nearest.name ? "" : "; 'help' lists them");
	return found;
}

size_t command_count_parameters(const struct shell_command *c)
{
	size_t n = 0;

	while (n < MAX_PARAMETERS && c->parameters[n].name)
		n++;
	return n;
}

static int check_count(const struct shell_call *call)
{
	const struct shell_command *c = call->command;
	const char *space = *c->usage ? " " : "";
	size_t most = command_count_parameters(c);

	if (call->args.n < c->required)
		return diag_error(call->arena->diag, call->at, "%s is missing; usage: %s %s",
				  c->parameters[call->args.n].name, c->name, c->usage);
	if (call->args.n > most && !c->repeats)
		return diag_error(call->arena->diag, call->args.at[most].at,
				  "'%s' is one word too many; usage: %s%s%s",
				  call->args.at[most].text, c->name, space, c->usage);
	return 0;
}

int call_parse(struct shell_call *call, const struct shell_command *const *commands,
	       struct words words, struct arena *a)
{
	struct option_set set;
	size_t taken;

	*call = (struct shell_call){ .at = words.at->at, .arena = a };
	call->command = command_find(commands, words, &taken, a->diag);
	if (!call->command)
		return -1;
	set = command_options(call->command);
	words = (struct words){ words.at + taken, words.n - taken };
	if (options_parse(&set, words, &call->options, &call->args, a) < 0)
		return -1;
	if (call->command->joins_expressions && words_join_expressions(&call->args, a) < 0)
		return -1;
	return call_option(call, "help") ? 0 : check_count(call);
}

/* Joins the values that follow `word` to it. Returns the words that it took, or 0. */
static size_t join_values(struct command_word *word, size_t n, value_test *is_value,
			  struct arena *a)
{
	bool assigned = strchr(word->text, '=') != NULL;
	struct out text = { 0 };
	size_t taken = 1;

	out_str(&text, word->text);
	for (; taken < n && is_value(assigned, word[taken].text); taken++) {
		out_char(&text, assigned ? ',' : '=');
		out_str(&text, word[taken].text);
		assigned = true;
	}
	out_char(&text, '\0');
	word->text = (const char *)arena_take(a, &text).data;
	return word->text ? taken : 0;
}

int call_join_values(struct shell_call *call, value_test *is_value)
{
	struct command_word *words = call->args.at;
	size_t n = call->args.n;

	call->args.n = 0;
	for (size_t i = 0, taken; i < n; i += taken) {
		taken = join_values(&words[i], n - i, is_value, call->arena);
		if (!taken)
			return -1;
		words[call->args.n++] = words[i];
	}
	return 0;
}

const struct command_word *call_option(const struct shell_call *call, const char *name)
{
	return option_value(call->options, name);
}

int call_number(const struct shell_call *call, const char *name, uint64_t least, uint64_t *number)
{
	const struct command_word *word = call_option(call, name);
	struct command_word value;

	if (!word)
		return 0;
	value = *word;
	if (word_evaluate(&value, call->scope, NULL, call->arena) < 0)
		return -1;
	if (!parse_uint(span_of_string(value.text), number) || *number < least)
		return diag_error(call->arena->diag, word->at,
				  "--%s takes a whole number from %" PRIu64 ", not '%s'", name,
				  least, word->text);
	return 0;
}

int call_seconds(const struct shell_call *call, const char *name, double *seconds)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "", 1 }, { "s", 1 }, { "ms", 1e-3 }, { "us", 1e-6 } };
	const struct command_word *word = call_option(call, name);
	char *unit;
	double number;

	if (!word)
		return 0;
	number = strtod(word->text, &unit);
	for (size_t i = 0; unit != word->text && i < ARRAY_LEN(units); i++) {
		*seconds = number * units[i].seconds;
		if (strcmp(unit, units[i].name) == 0 && *seconds >= 0 && *seconds <= MAX_SECONDS)
			return 0;
	}
	return diag_error(call->arena->diag, word->at,
			  "--%s takes a time such as 2s, 10ms or 50us, not '%s'", name, word->text);
}
