/* The parts of an article that concern the whole program: its header, findings and container. */
#include "report/pictures/html_private.h"

enum {
	SHOWN_FOR_A_RULE = 10,
};

void html_write_messages(struct out *o, const struct diag *d)
{
	for (const struct message *m = d->first; m; m = m->next)
		markup(o, "<p class='notice %s'>%s%s%s</p>\n",
		       m->severity == SEVERITY_ERROR ? "error" : "remark", m->place,
		       *m->place ? ": " : "", m->text);
}

static void write_total(struct out *o, const char *label, const char *value)
{
	markup(o, "<div><dt>%s</dt><dd>%s</dd></div>\n", label, value);
}

static bool is_partial(const struct article *art)
{
	return program_is_decoded(art->a->p) && art->graph->ntasks < art->a->p->ntasks;
}

/* Finding nothing is good news only if all of the file is here and every rule was tried. */
static void write_verdict(const struct article *art)
{
	size_t nrules, napplied = check_count_rules(art->a->p->gen, &nrules);
	size_t nerrors = art->findings.nerrors, n = nerrors ? nerrors : art->findings.n;
	const char *severity = nerrors ? "error" : "remark";
	bool whole = napplied == nrules && !art->a->p->damaged && !is_partial(art);
	const char *class = whole ? "fine" : "aside";
	struct out *o = art->out;

	out_str(o, "<div><dt>Checks");
	if (napplied < nrules)
		out_printf(o, " (%zu of %zu rules)", napplied, nrules);
	markup(o, "</dt><dd><a class='%s' href='#%schecks'>", n ? severity : class, art->id);
	if (n)
		out_count(o, n, severity);
	else
		out_str(o, "no findings");
	if (is_partial(art))
		markup(o, " in %zu of %zu tasks", art->graph->ntasks, art->a->p->ntasks);
	out_str(o, "</a></dd></div>\n");
}

static void write_totals(const struct article *art)
{
	const struct cost *c = &art->graph->total;
	struct out *o = art->out;
	double bytes = 0;

	for (enum dma_engine e = 0; e < NDMA_ENGINES; e++)
		bytes += (double)c->bytes[e];
	out_str(o, "<dl class='totals'>\n");
	write_total(o, c->doubtful ? "Operations (unsure)" : "Operations",
		    amount_of((double)c->operations, "").text);
	write_total(o, "DMA traffic", amount_of_bytes(bytes).text);
	write_total(o, "Estimated time", amount_of_time(c->time_us).text);
	write_verdict(art);
	out_str(o, "</dl>\n");
}

/* The listing's title, after the name that it starts with. */
static void write_subtitle(struct out *o, const struct program *p)
{
	struct program nameless = *p;
	struct out title = { 0 };

	nameless.name = "";
	overview_write_title(&title, &nameless);
	markup_verbatim(o, span_from(out_span(&title), strlen(": ")));
	out_release(&title);
}

static void write_omissions(const struct article *art)
{
	const struct selection *selection = art->a->options->selection;
	const struct findings *others = &art->others;
	struct out *o = art->out;

	if (is_partial(art)) {
		markup(o,
		       "<p class='notice %s'>This page has %zu of the program’s %zu task%s, as "
		       "<code>--task</code> chose. Its totals, figures and findings leave out the rest",
		       others->nerrors ? "error" : "remark", art->graph->ntasks, art->a->p->ntasks,
		       plural(art->a->p->ntasks));
		if (others->n)
			markup(o, ", in which the checks find %zu error%s and %zu remark%s",
			       others->nerrors, plural(others->nerrors),
			       others->n - others->nerrors, plural(others->n - others->nerrors));
		out_str(o, ".</p>\n");
	}
	if (art->why_no_layers)
		markup(o, "<p class='notice remark'>This page has no layers: %s.</p>\n",
		       art->why_no_layers);
	if (!selection)
		return;
	out_str(o, "<p class='notice remark'>This page has only the fields that <code>--field");
	for (size_t i = 0; i < selection->globs.n; i++)
		markup(o, "%s%s", i ? "," : " ", selection->globs.at[i]);
	out_str(o, "</code> chose, and a search finds no others.</p>\n");
}

void html_write_header(const struct article *art)
{
	const struct program *p = art->a->p;
	struct out *o = art->out;

	markup(o, "<header>\n<div><h1 title='%s'>%s</h1>\n<p>", p->name, path_last_part(p->name));
	write_subtitle(o, p);
	out_str(o, "</p></div>\n");
	if (art->graph->ntasks)
		write_totals(art);
	out_str(o, "</header>\n");
	write_omissions(art);
	html_write_messages(o, art->a->arena->diag);
}

static void write_finding(const struct article *art, const struct finding *f)
{
	if (f->task == NO_TASK)
		out_str(art->out, "<li><span>program</span>");
	else
		markup(art->out, "<li><a href='#%st%zu'>task %zu</a>", art->id, f->task, f->task);
	out_str(art->out, " <p>");
	if (f->field && f->task != NO_TASK)
		markup(art->out, "<a href='#%st%zu&amp;field=%s'><code>%s</code></a> ", art->id,
		       f->task, f->field, f->field);
	else if (f->field)
		markup(art->out, "<code>%s</code> ", f->field);
	markup(art->out, "%s</p></li>\n", f->reason);
}

static void write_evidence(const struct article *art, const char *rule, const char *evidence)
{
	const struct rule_entry *entry = rules_find(art->a->p->gen, rule);
	struct terms terms = { .db = art->a->db, .arena = art->a->arena };

	markup(art->out, "<p class='aside'>Evidence: %s</p>", evidence);
	if (entry)
		terms_add(&terms, &(struct evidence){ .sources = entry->sources });
	terms_write(art->out, &terms);
}

static void write_rule(const struct article *art, const char *rule, bool error)
{
	size_t limit = art->a->options->all ? SIZE_MAX : SHOWN_FOR_A_RULE, n = 0;
	const char *severity = error ? "error" : "remark", *evidence = NULL;
	const struct findings *found = &art->findings;
	struct out *o = art->out;

	for (size_t i = 0; i < found->n; i++) {
		if (found->at[i].error != error || strcmp(found->at[i].rule, rule) != 0)
			continue;
		if (!n)
			markup(o,
			       "<div class='rule'><h3><span class='badge %s'>%s</span> %s</h3><ul>\n",
			       severity, severity, rule);
		if (n++ < limit)
			write_finding(art, &found->at[i]);
		evidence = found->at[i].evidence;
	}
	if (!n)
		return;
	out_str(o, "</ul>");
	if (n > limit)
		markup(o,
		       "<p class='aside'>And %zu more; search the tasks for <code>%s</code>.</p>",
		       n - limit, rule);
	if (evidence)
		write_evidence(art, rule, evidence);
	out_str(o, "</div>\n");
}

void html_write_findings(const struct article *art)
{
	struct out verdict = { 0 };
	struct report_request quiet = *art->a;

	quiet.out = &verdict;
	check_write_verdict(&quiet, &art->findings);
	markup(art->out, "<section class='card checks' id='%schecks'>\n<h2>Checks <small>",
	       art->id);
	markup_verbatim(art->out, out_span(&verdict));
	out_str(art->out, "</small></h2>\n");
	out_release(&verdict);
	for (size_t i = 0; check_rule_name(i); i++)
		write_rule(art, check_rule_name(i), true);
	for (size_t i = 0; check_rule_name(i); i++)
		write_rule(art, check_rule_name(i), false);
	out_str(art->out, "</section>\n");
}

void html_write_container(const struct article *art)
{
	const struct program *p = art->a->p;
	struct out text = { 0 };

	overview_write(&text, p, art->a->options->all);
	for (size_t i = 0; i < p->nprocedures; i++) {
		if (p->nprocedures > 1)
			listing_write_procedure_title(&text, &p->procedures[i]);
		overview_write_buffers(&text, &p->procedures[i]);
	}
	if (text.len) {
		markup(art->out,
		       "<details class='card container'%s><summary><h2>Container and buffers</h2>"
		       "</summary>\n<pre tabindex='0'>",
		       art->graph->ntasks ? "" : " open");
		markup_verbatim(art->out, out_span(&text));
		out_str(art->out, "</pre></details>\n");
	}
	if (text.error)
		diag_no_memory(art->a->arena->diag);
	out_release(&text);
}
