/* The parts of an article that have pictures: the graph with its rows, and the figures. */
#include <math.h>

#include "report/pictures/html_private.h"

enum {
	ROWS_IN_A_GROUP = 50, /* a browser lays out only the groups in view */
	LINKED_USERS = 4,
};

static void write_operands(struct out *o, const struct graph_task *t)
{
	for (size_t i = 0; i < t->ninputs; i++)
		if (t->inputs[i].kind != LINK_KERNEL && !t->inputs[i].part)
			markup(o, "%s%s", i ? ", " : "", t->inputs[i].place);
	markup(o, " → %s %s", t->output.place, t->output.shape);
}

static void write_task_row(const struct article *art, const struct vertex *v, double longest)
{
	const struct graph_task *t = v->task;
	const char *severity = t->has_error ? "error" : "remark";
	struct out *o = art->out;

	markup(o, "<div class='%s %s' id='%s%s%zu'><i>%zu</i> ", t->layer ? "layer" : "task",
	       engine_class(t->engine), art->id, t->layer ? "l" : "t", t->index, t->index);
	if (t->has_error || t->has_remark)
		markup(o, "<em class='badge %s'>%s</em> ", severity, severity);
	markup(o, "<b>%s</b> <small>%s", v->title, v->detail);
	if (!t->layer)
		write_operands(o, t);
	out_str(o, "</small>");
	if (t->cost.chained)
		out_str(o, " <span>chained</span>");
	else if (t->cost.time_us > 0)
		markup(o, " <span style='--share:%.0f%%'>%s</span>",
		       fmax(100 * t->cost.time_us / longest, 2),
		       amount_of_time(t->cost.time_us).text);
	out_str(o, "</div>\n");
}

static void write_graph(const struct article *art, const struct graph *g)
{
	struct out *o = art->out;
	int indent = svg_graph(o, g, art->a->arena);
	double longest = 0;

	for (size_t i = 0; i < g->ntasks; i++)
		longest = fmax(longest, g->tasks[i]->cost.time_us);
	markup(o, "<div class='rows' style='--indent:%dpx;--digits:%.0fch'>\n", indent,
	       ceil(log10((double)g->tasks[g->ntasks - 1]->index + 2)));
	for (const struct vertex *v = g->first; v; v = v->next) {
		if (v->row % ROWS_IN_A_GROUP == 0)
			markup(o,
			       v->row ? "</div><div style='--rows:%zu'>\n"
				      : "<div style='--rows:%zu'>\n",
			       MIN(g->nvertices - v->row, (size_t)ROWS_IN_A_GROUP));
		if (v->task)
			write_task_row(art, v, longest);
		else
			markup(o, "<div class='%s'><b>%s</b> <small>%s</small></div>\n",
			       v->kind == VERTEX_PROCEDURE ? "procedure" : "buffer", v->title,
			       v->detail);
	}
	out_str(o, "</div></div>\n");
}

void html_write_tasks(const struct article *art)
{
	struct out *o = art->out;

	out_str(o, "<div class='panes'>\n<section class='card flow'>\n"
		   "<div class='bar'><h2>Dataflow</h2></div>\n<div class='graph' tabindex='0'>\n");
	write_graph(art, art->graph);
	if (art->layers->ntasks) {
		out_str(o, "</div>\n<div class='graph layers' tabindex='0' hidden>\n");
		write_graph(art, art->layers);
	}
	out_str(o,
		"</div>\n<p class='keys'><i class='cores'>cores</i> <i class='planar'>planar engine</i> "
		"<i class='buffer'>buffer</i> <i class='memory'>memory</i> <i class='l2'>L2</i> "
		"<i class='chain'>chain</i> <i class='kernel'>weights</i></p>\n</section>\n"
		"<section class='card inspector'><noscript><p class='absent'>A task’s fields, and the "
		"search, need the page’s script.</p></noscript></section>\n</div>\n");
}

static void write_chip(const struct article *art)
{
	struct terms terms = { .db = art->a->db, .arena = art->a->arena };
	struct out *o = art->out;
	bool any = false;

	for (enum figure_id id = 0; id < NFIGURES; id++) {
		const struct figure *f = chip_find_figure(art->chip, id);

		if (!f)
			continue;
		markup(o,
		       any ? "<li>" : "<details><summary>The chip’s figures</summary><ul>\n<li>");
		any = true;
		markup(o, "<code>%s</code> %.5g <span class='badge'>%s</span>", figure_name(id),
		       f->value, confidence_name(f->evidence.confidence));
		for (size_t i = 0; i < f->evidence.sources.n; i++)
			markup(o, "%s%s", i ? ", " : " ", f->evidence.sources.at[i]);
		markup(o, "<br>%s</li>\n", f->doc ? f->doc : "");
		terms_add(&terms, &f->evidence);
	}
	out_str(o, any ? "</ul>" : "");
	terms_write(o, &terms);
	out_str(o, any ? "</details>\n" : "");
}

static void write_table(const struct article *art, const struct graph_table *t)
{
	struct out *o = art->out;

	markup(o, "<figure class='card table'><h2>Table%s%s <small>task%s",
	       t->match && *t->match->name ? ": " : "", t->match ? t->match->name : "",
	       plural(t->nusers));
	for (size_t i = 0; i < MIN(t->nusers, LINKED_USERS); i++)
		markup(o, "%s<a href='#%st%zu'>%zu</a>", i ? ", " : " ", art->id,
		       t->users[i]->index, t->users[i]->index);
	if (t->nusers > LINKED_USERS)
		markup(o, " and %zu more", t->nusers - LINKED_USERS);
	out_str(o, "</small></h2>\n");
	svg_table(o, t);
	out_str(o, "</figure>\n");
}

void html_write_figures(const struct article *art)
{
	const struct graph *g = art->graph;
	uint32_t capacity = art->a->p->gen->l2_bytes;
	struct out *o = art->out;

	markup(o,
	       "<div class='figures'>\n<figure class='card roofline'><h2>Roofline <small>%s</small></h2>\n",
	       art->chip ? art->chip->name : "unknown chip");
	svg_roofline(o, g, art->chip, art->id, art->marks, art->a->arena);
	write_chip(art);
	markup(o,
	       "</figure>\n<figure class='card usage'><h2>L2 over time <small>up to %s of %s</small></h2>\n",
	       amount_of_bytes((double)g->total.l2_bytes).text,
	       capacity ? amount_of_bytes(capacity).text : "an unknown size");
	svg_l2(o, g, capacity);
	out_str(o, "</figure>\n");
	for (size_t i = 0; i < g->ntables; i++)
		write_table(art, g->tables[i]);
	out_str(o, "</div>\n");
}
