/* The findings of the checks, rule by rule, so that one mistake in many tasks is told once. */
#include "loader/loader.h"
#include "report/program/analysis.h"

enum {
	WIDTH = 100,
	SHOWN_FOR_A_RULE = 5,
};

void findings_keep_wanted(struct findings *found, const struct ranges *tasks)
{
	size_t n = 0;

	found->nerrors = 0;
	for (size_t i = 0; i < found->n; i++) {
		if (found->at[i].task != NO_TASK && !ranges_contain(tasks, found->at[i].task))
			continue;
		found->nerrors += found->at[i].error;
		found->at[n++] = found->at[i];
	}
	found->n = n;
}

static int analysis_findings(const struct report_request *a, struct findings *found)
{
	if (check_program(a->p, found, a->arena) < 0)
		return -1;
	findings_keep_wanted(found, &a->options->tasks);
	return 0;
}

static void write_paragraph(struct out *o, const char *label, const char *text, const char *lead)
{
	out_str(o, label);
	out_wrapped(o, text, strlen(label), lead, WIDTH);
	out_char(o, '\n');
}

static void write_finding(struct out *o, const struct finding *f)
{
	if (f->task == NO_TASK)
		out_str(o, "  the program");
	else
		out_printf(o, "  task %zu", f->task);
	if (f->field) {
		out_str(o, "  ");
		out_styled(o, STYLE_NAME, f->field);
	}
	out_char(o, '\n');
	write_paragraph(o, "    ", f->reason, "    ");
}

static void write_heading(struct out *o, const struct finding *f)
{
	out_char(o, '\n');
	out_styled(o, f->error ? STYLE_ERROR : STYLE_GUESS, f->error ? "error" : "remark");
	out_str(o, ": ");
	out_styled(o, STYLE_HEADING, f->rule);
	out_char(o, '\n');
}

static void write_rule(const struct report_request *a, const struct findings *found,
		       const char *rule, bool error)
{
	size_t limit = a->options->all ? SIZE_MAX : SHOWN_FOR_A_RULE, n = 0, last_task = NO_TASK;
	const char *evidence = NULL;

	for (size_t i = 0; i < found->n; i++) {
		const struct finding *f = &found->at[i];

		if (f->error != error || strcmp(f->rule, rule) != 0)
			continue;
		if (n == 0)
			write_heading(a->out, f);
		if (n++ < limit)
			write_finding(a->out, f);
		else if (f->task != NO_TASK)
			last_task = f->task;
		evidence = f->evidence;
	}
	if (n > limit) {
		out_printf(a->out, "  and %zu more", n - limit);
		if (last_task != NO_TASK)
			out_printf(a->out, ", up to task %zu", last_task);
		out_str(a->out, " (--all shows them)\n");
	}
	if (evidence)
		write_paragraph(a->out, "  evidence: ", evidence, "    ");
}

void check_write_verdict(const struct report_request *a, const struct findings *found)
{
	const struct generation *gen = a->p->gen;
	size_t nrules, napplied = check_count_rules(gen, &nrules);
	struct out *o = a->out;

	out_count(o, found->nerrors, "error");
	out_str(o, ", ");
	out_count(o, found->n - found->nerrors, "remark");
	out_str(o, a->options->tasks.n ? " in the chosen tasks" : "");
	if (napplied == nrules)
		out_printf(o, "; all %zu rules apply to %s.\n", nrules, gen->name);
	else
		out_printf(o, "; %zu of the %zu rules apply to %s.\n", napplied, nrules, gen->name);
	if (napplied < nrules && !gen->probed)
		out_str(o,
			"The others rest on evidence from other hardware, so a program that passes may still hang.\n");
	if (a->p->container == CONTAINER_TD)
		out_str(o,
			"The file binds no buffers, so accesses to them could not all be checked.\n");
}

static void write_text(const struct report_request *a, const struct findings *found)
{
	for (int error = true; error >= false; error--) {
		for (size_t i = 0; check_rule_name(i); i++)
			write_rule(a, found, check_rule_name(i), error);
		for (size_t i = 0; loader_rule_name(i); i++)
			write_rule(a, found, loader_rule_name(i), error);
	}
	out_char(a->out, '\n');
	check_write_verdict(a, found);
}

static void write_json_finding(struct json *j, const struct finding *f)
{
	json_object(j, NULL);
	json_string(j, "rule", f->rule);
	json_string(j, "severity", f->error ? "error" : "remark");
	json_uint_if(j, "task", f->task != NO_TASK, f->task);
	json_string(j, "field", f->field);
	json_string(j, "reason", f->reason);
	json_string(j, "evidence", f->evidence);
	json_object_end(j);
}

static void write_json(struct json *j, const struct findings *found, const struct generation *gen)
{
	json_object(j, "check");
	json_uint(j, "errors", found->nerrors);
	json_uint(j, "remarks", found->n - found->nerrors);
	json_array(j, "rules");
	for (size_t i = 0; check_rule_name(i); i++)
		if (rules_find(gen, check_rule_name(i)))
			json_string(j, NULL, check_rule_name(i));
	json_array_end(j);
	json_array(j, "findings");
	for (size_t i = 0; i < found->n; i++)
		write_json_finding(j, &found->at[i]);
	json_array_end(j);
	json_object_end(j);
}

int check_report(const struct report_request *a)
{
	struct findings found;
	enum loader loader;
	size_t nerrors;

	if (loader_find(a->argument, &loader, a->arena->diag) < 0 ||
	    analysis_findings(a, &found) < 0)
		return -1;
	nerrors = found.nerrors;
	if (a->argument && loader_check(a->p, loader, &found, a->arena) < 0)
		return -1;
	if (a->json)
		write_json(a->json, &found, a->p->gen);
	else
		write_text(a, &found);
	if (!a->json && a->argument)
		out_printf(a->out, "The loader %s would %s it.\n", loader_name(loader),
			   found.nerrors > nerrors ? "refuse or misread" : "take");
	return found.nerrors > 0;
}
