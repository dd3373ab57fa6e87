/* Also the commands const and print. */
#include "ane-shell/expression.h"

#include <math.h>

#include "ane-shell/shell.h"
#include "base/number.h"
#include "base/text.h"
#include "experiment/runnable.h"

static int depth_after(int depth, uint8_t c)
{
	return depth + (c == '(' || c == '[') - (c == ')' || c == ']');
}

/* "*:" chooses all tasks, and "-3" is a value of its own. */
static bool continues(const char *before, const char *next)
{
	if (*before && strchr("+-*/%<>=!&|^?:~,", before[strlen(before) - 1]))
		return true;
	return strcmp(next, "-") == 0 || strncmp(next, "!=", 2) == 0 ||
	       (*next && strchr("+*/%<>=&|^?:,", *next) && strncmp(next, "*:", 2) != 0);
}

static int replace_text(struct command_word *word, struct out *text, int status, struct arena *a)
{
	out_char(text, '\0');
	word->text = (const char *)arena_take(a, text).data;
	return word->text ? status : -1;
}

int words_join_expressions(struct words *words, struct arena *a)
{
	size_t n = words->n;

	words->n = 0;
	for (size_t i = 0; i < n;) {
		struct command_word joined = words->at[i];
		struct out text = { 0 };
		int depth = 0;

		do {
			out_printf(&text, "%s%s", text.len ? " " : "", words->at[i].text);
			for (const char *c = words->at[i++].text; *c; c++)
				depth = depth_after(depth, (uint8_t)*c);
		} while (i < n &&
			 (depth > 0 || continues(words->at[i - 1].text, words->at[i].text)));
		if (replace_text(&joined, &text, 0, a) < 0)
			return -1;
		words->at[words->n++] = joined;
	}
	return 0;
}

struct evaluation {
	const struct expression_scope *scope;
	const struct field *field;
	struct loc at;
	struct diag *diag;
	struct out text;
};

/* Letter case is free in an expression, but a constant TM must not hide the block tm. */
static struct named_number *find_constant(const struct expression_scope *scope, struct span name,
					  bool exactly)
{
	ARRAY_EACH(struct named_number, c, scope->constants, scope->nconstants)
		if (exactly ? span_equal(span_of_string(c->name), name) : name_is(c->name, name))
			return c;
	return NULL;
}

static struct span first_name(struct span text)
{
	size_t len = 0;

	while (is_name_char(span_u8(text, len)))
		len++;
	return span_clip(text, 0, len);
}

/* A number, a star or a lone name is left to the word's own reader, which knows what it takes. */
static int add_value(struct evaluation *e, struct span text)
{
	struct number n;

	text = span_trim(text);
	if (number_parse(text, &n) || name_is("*", text) ||
	    (first_name(text).len == text.len && !find_constant(e->scope, text, false))) {
		out_bytes(&e->text, text.data, text.len);
		return 0;
	}
	if (evaluate(e->scope, e->field, text, &n, e->at, e->diag) < 0)
		return -1;
	number_write(&e->text, n);
	return 0;
}

/* Values with commas, ".." or colons between them. Within brackets, those are a value's own. */
static int add_values(struct evaluation *e, struct span text)
{
	size_t start = 0;
	int depth = 0;

	for (size_t i = 0; i < text.len; i++) {
		uint8_t c = text.data[i];
		size_t len = span_starts_with(span_from(text, i), "..") ? 2 : c == ',' || c == ':';

		if ((depth = depth_after(depth, c)) || !len)
			continue;
		if (add_value(e, span_clip(text, start, i - start)) < 0)
			return -1;
		out_bytes(&e->text, text.data + i, len);
		start = i + len;
		i = start - 1;
	}
	return add_value(e, span_from(text, start));
}

static int add_target(struct evaluation *e, struct span text)
{
	struct span part, address;
	bool more = span_cut(&text, '[', &part);

	address = span_from(part, span_u8(part, 0) == '@');
	if (is_digit(span_u8(address, 0)) || span_u8(address, 0) == '(' ||
	    (find_constant(e->scope, first_name(address), true) && !span_find(address, "."))) {
		out_bytes(&e->text, part.data, part.len - address.len);
		if (add_value(e, address) < 0)
			return -1;
	} else {
		out_bytes(&e->text, part.data, part.len);
	}
	while (more) {
		bool closed = span_cut(&text, ']', &part);

		out_char(&e->text, '[');
		if (add_values(e, part) < 0)
			return -1;
		more = span_cut(&text, '[', &part);
		out_printf(&e->text, "%s%.*s", closed ? "]" : "", SPAN_ARG(part));
	}
	return 0;
}

/* A number, a constant or an expression in brackets, since a minus makes a range of tasks. */
static struct span first_task(const struct expression_scope *scope, struct span text)
{
	struct span name = first_name(text);
	size_t len = 0;
	int depth = 0;

	if (span_u8(text, 0) != '(')
		return is_digit(span_u8(name, 0)) || find_constant(scope, name, true)
			       ? name
			       : (struct span){ 0 };
	do
		depth = depth_after(depth, text.data[len++]);
	while (depth && len < text.len);
	return span_clip(text, 0, len);
}

/* Takes TASKS off the start of `text`, if that is followed by a colon or by nothing. */
static int add_tasks(struct evaluation *e, struct span *text)
{
	size_t end = 0, len;

	while ((len = first_task(e->scope, span_from(*text, end)).len) &&
	       (span_u8(*text, end + len) == ',' || span_u8(*text, end + len) == '-'))
		end += len + 1;
	end += len;
	if (!len || (end < text->len && text->data[end] != ':'))
		return 0;
	for (size_t i = 0; i < end; i += len + 1) {
		struct span task = first_task(e->scope, span_from(*text, i));

		len = task.len;
		if (add_value(e, task) < 0)
			return -1;
		out_bytes(&e->text, text->data + i + len, i + len < text->len);
	}
	*text = span_from(*text, MIN(end + 1, text->len));
	return 0;
}

int word_evaluate(struct command_word *word, const struct expression_scope *scope,
		  const struct field *f, struct arena *a)
{
	struct evaluation e = { scope, f, word->at, a->diag, { 0 } };

	return replace_text(word, &e.text, add_value(&e, span_of_string(word->text)), a);
}

int word_evaluate_target(struct command_word *word, const struct expression_scope *scope,
			 struct arena *a)
{
	struct evaluation e = { scope, NULL, word->at, a->diag, { 0 } };

	return replace_text(word, &e.text, add_target(&e, span_of_string(word->text)), a);
}

int word_evaluate_tasks(struct command_word *word, const struct expression_scope *scope,
			struct arena *a)
{
	struct evaluation e = { scope, NULL, word->at, a->diag, { 0 } };
	struct span rest = span_of_string(word->text);
	int status = add_tasks(&e, &rest);

	out_bytes(&e.text, rest.data, rest.len);
	return replace_text(word, &e.text, status, a);
}

int word_evaluate_list(struct command_word *word, const struct expression_scope *scope,
		       const struct regmap *map, struct arena *a)
{
	struct evaluation e = { scope, NULL, word->at, a->diag, { 0 } };
	struct span values, name;
	const char *setting;
	struct ref ref;
	size_t start;
	bool has_values;

	if (word_evaluate_tasks(word, scope, a) < 0)
		return -1;
	setting = word->text;
	task_list_cut(&setting);
	values = span_of_string(setting);
	has_values = span_cut(&values, '=', &name);
	start = (size_t)(setting - word->text);
	out_bytes(&e.text, word->text, start);
	if (add_target(&e, span_trim(name)) < 0)
		return replace_text(word, &e.text, -1, a);
	if (!has_values)
		return replace_text(word, &e.text, 0, a);
	if (name_resolve(map, span_from(out_span(&e.text), start), NAME_ANY, &ref, LOC_NONE,
			 NULL) == 0)
		e.field = ref.field;
	out_char(&e.text, '=');
	return replace_text(word, &e.text, add_values(&e, values), a);
}

int word_evaluate_input(struct command_word *word, const struct expression_scope *scope,
			struct arena *a)
{
	struct diag quiet = { 0 };
	struct evaluation e = { scope, NULL, word->at, &quiet, { 0 } };
	const char *equals = strchr(word->text, '='), *input = equals ? equals + 1 : word->text;
	int status = 0;

	out_bytes(&e.text, word->text, (size_t)(input - word->text));
	if (!path_exists(input) && add_values(&e, span_of_string(input)) == 0)
		status = replace_text(word, &e.text, 0, a);
	else
		out_release(&e.text);
	diag_release(&quiet);
	return status;
}

static int run_const(struct shell *sh, struct shell_call *call)
{
	const struct command_word *word = call->args.at;
	struct span text = span_of_string(word->text), name;
	struct expression_scope *scope = &sh->scope;
	struct named_number *c;
	struct number value;

	if (!span_cut(&text, '=', &name) || !(name = span_trim(name)).len ||
	    first_name(name).len != name.len || is_digit(*name.data))
		return diag_error(sh->diag, word->at,
				  "const takes a name and a value, as in 'const WIDTH = 64'");
	if (evaluate(scope, NULL, span_trim(text), &value, word->at, sh->diag) < 0)
		return -1;
	if (!isfinite(number_value(value)))
		return diag_error(sh->diag, word->at, "the value is not finite");
	if (!(c = find_constant(scope, name, true))) {
		const char *copy = arena_string(&sh->cli->arena, name);

		if (!copy ||
		    !(c = ARENA_PUSH(&sh->cli->arena, scope->constants, scope->nconstants)))
			return -1;
		c->name = copy;
	}
	c->value = value;
	return 0;
}

const struct shell_command const_command = {
	.name = "const",
	.usage = "NAME = EXPRESSION",
	.summary = "Name a number, for the expressions that follow",
	.help = "As .const does in assembler text; it may be defined again. Values, counts, addresses "
		"and indices may all be expressions, with C's operators. For example: const BASE = "
		"0x26bc24000; read BASE + 0x54",
	.parameters = { { "NAME = EXPRESSION", COMPLETE_NOTHING } },
	.required = 1,
	.joins_expressions = true,
	.run = run_const,
};

static int run_print(struct shell *sh, struct shell_call *call)
{
	const struct command_word *word = call->args.at;
	struct number n;

	if (evaluate(&sh->scope, NULL, span_of_string(word->text), &n, word->at, sh->diag) < 0)
		return -1;
	if (sh->json && n.kind == NUMBER_REAL)
		json_double(sh->json, "value", n.real);
	else if (sh->json)
		json_int(sh->json, "value", n.integer);
	else if (n.kind == NUMBER_REAL)
		out_printf(sh->out, "%.15g\n", n.real);
	else
		out_printf(sh->out, "%" PRId64 " = 0x%" PRIx64 "\n", n.integer,
			   (uint64_t)n.integer);
	return 0;
}

const struct shell_command print_command = {
	.name = "print",
	.usage = "EXPRESSION",
	.summary = "Work out an expression",
	.help = "It may use constants, and the ports of the loaded program. For example: print "
		"up(a.w * 2, 64)",
	.parameters = { { "EXPRESSION", COMPLETE_NOTHING } },
	.required = 1,
	.joins_expressions = true,
	.run = run_print,
};
