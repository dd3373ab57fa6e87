/* Text from a file appears only in labels; nodes are named by number. */
#include "report/pictures/dot.h"

#include "report/pictures/graph.h"
#include "report/pictures/markup.h"
#include "report/program/layers.h"
#include "text/dump_layers.h"

enum {
	MAX_LABEL = 200, /* bytes of a name; Graphviz refuses a string of 16 KiB */
};

#define INK "\"#1c2230\""
#define FAINT "\"#667085\""

/* Graphviz reads \N and the like even in these labels, so backslashes are doubled. */
static void write_text(struct out *o, const char *text)
{
	char clipped[MAX_LABEL + sizeof("...")];
	struct out safe = { 0 };

	(void)snprintf(clipped, sizeof(clipped), "%.*s%s", MAX_LABEL, text,
		       strlen(text) > MAX_LABEL ? "..." : "");
	markup(&safe, "%s", *clipped ? clipped : " "); /* an empty element is an error there */
	for (size_t i = 0; i < safe.len; i++)
		out_fill(o, safe.buf[i], safe.buf[i] == '\\' ? 2 : 1);
	if (safe.error)
		o->error = safe.error;
	out_release(&safe);
}

static void write_name(struct out *o, const struct vertex *v)
{
	if (v->task)
		out_printf(o, "t%zu", v->task->index);
	else
		out_printf(o, "b%zu", v->row);
}

static const char *vertex_style(const struct vertex *v)
{
	static const char *const engines[] = {
		[ENGINE_UNKNOWN] = "color=" FAINT ", fillcolor=white",
		[ENGINE_CORES] = "color=\"#4353d0\", fillcolor=\"#eef0fd\"",
		[ENGINE_PLANAR] = "color=\"#c2620a\", fillcolor=\"#fdf2e4\"",
	};

	if (v->task)
		return engines[v->task->engine];
	return v->kind == VERTEX_BUFFER ? "style=filled, color=" FAINT ", fillcolor=\"#f3f4f7\""
					: "style=\"rounded,dashed\", color=" FAINT;
}

static void write_vertex(struct out *o, const struct vertex *v)
{
	out_char(o, '\t');
	write_name(o, v);
	out_printf(o, " [%s, label=<<b>", vertex_style(v));
	write_text(o, v->title);
	out_str(o, "</b><br/><font point-size=\"9\" color=" FAINT ">");
	if (v->task)
		out_printf(o, "task %zu", v->task->index);
	else
		write_text(o, v->detail);
	out_str(o, "</font>>];\n");
}

static void write_link(struct out *o, const struct vertex *from, const struct vertex *to,
		       const struct graph_link *link)
{
	static const char *const styles[NLINK_KINDS] = {
		[LINK_KERNEL] = "style=dotted",
		[LINK_MEMORY] = "style=solid",
		[LINK_L2] = "color=\"#0b8a7d\", penwidth=2",
		[LINK_CHAIN] = "color=\"#0b8a7d\", penwidth=2, style=dashed",
	};

	out_char(o, '\t');
	write_name(o, from);
	out_str(o, " -> ");
	write_name(o, to);
	out_printf(o, " [%s", styles[link->kind]);
	if (link->kind != LINK_KERNEL) {
		out_str(o, ", label=< ");
		write_text(o, link->place);
		out_str(o, "<br align=\"left\"/> ");
		write_text(o, link->shape);
		out_str(o, "<br align=\"left\"/>>");
	}
	out_str(o, "];\n");
}

static void write_links(struct out *o, const struct vertex *v)
{
	const struct graph_task *t = v->task;

	for (size_t i = 0; i < t->ninputs; i++)
		write_link(o, t->inputs[i].other, v, &t->inputs[i]);
	if (t->output.other)
		write_link(o, v, t->output.other, &t->output);
}

static void write_title(struct out *o, const char *title)
{
	out_str(o, "\tlabel=<");
	write_text(o, title);
	out_str(o, ">;\n");
}

static void open_graph(struct out *o, const char *title)
{
	out_str(o, "digraph program {\n"
		   "\tgraph [fontname=Helvetica, fontcolor=" INK ", labelloc=t, ranksep=0.3];\n"
		   "\tnode [fontname=Helvetica, fontsize=11, fontcolor=" INK ", shape=box, "
		   "style=\"rounded,filled\", margin=\"0.18,0.06\"];\n"
		   "\tedge [fontname=Helvetica, fontsize=9, fontcolor=" FAINT ", color=" FAINT
		   ", arrowsize=0.7];\n");
	write_title(o, title);
}

int dot_write(const struct report_request *a)
{
	const struct graph *g = graph_new(a->p, a->options, NULL, a->arena);
	struct out *o = a->out;
	bool in_cluster = false;

	if (!g)
		return -1;
	open_graph(o, a->p->name);
	for (const struct vertex *v = g->first; v; v = v->next) {
		if (v->kind == VERTEX_PROCEDURE) {
			out_printf(o, "%ssubgraph cluster%zu {\n", in_cluster ? "}\n" : "", v->row);
			write_title(o, v->title);
			in_cluster = true;
			continue;
		}
		write_vertex(o, v);
		if (v->task)
			write_links(o, v);
	}
	out_str(o, in_cluster ? "}\n}\n" : "}\n");
	return 0;
}

static void write_tasks_of(struct out *o, const struct layer *l)
{
	out_str(o, l->ntasks == 1 ? "task " : l->ntasks ? "tasks " : " ");
	for (size_t i = 0; i < l->ntasks; i++) {
		bool goes_on = i + 1 < l->ntasks && l->tasks[i + 1] == l->tasks[i] + 1;
		bool follows = i && l->tasks[i] == l->tasks[i - 1] + 1;

		if (!follows || !goes_on)
			out_printf(o, "%s%zu", follows ? "-" : i ? "," : "", l->tasks[i]);
	}
}

/* A layer has the node of the tensor that it makes. */
static void write_layer(struct out *o, size_t procedure, const struct layer *l)
{
	const struct layer_tensor *result = l->result ? l->result : l->operands[l->noperands - 1];
	struct out text = { 0 }, tasks = { 0 };

	dump_layer_outline(&text, l);
	write_tasks_of(&tasks, l);
	out_printf(o, "\tp%zut%zu [%s, label=<<b>", procedure, result->index,
		   l->result ? "color=\"#4353d0\", fillcolor=\"#eef0fd\""
			     : "color=" FAINT ", fillcolor=white");
	write_text(o, out_string(&text));
	out_str(o, "</b><br/><font point-size=\"9\" color=" FAINT ">");
	write_text(o, out_string(&tasks));
	out_str(o, "</font>>];\n");
	for (size_t i = 0; i < l->noperands - !l->result; i++)
		if (!tensor_is_constant(l->operands[i]))
			out_printf(o, "\tp%zut%zu -> p%zut%zu [label=\" %s\"];\n", procedure,
				   l->operands[i]->index, procedure, result->index,
				   axes_text(l->operands[i]->shape).text);
	out_release(&text);
	out_release(&tasks);
}

static void write_port(struct out *o, size_t procedure, const struct layer_tensor *t)
{
	out_printf(o,
		   "\tp%zu%s%zu [style=filled, color=" FAINT ", fillcolor=\"#f3f4f7\", label=<<b>",
		   procedure, t->layer ? "o" : "t", t->index);
	write_text(o, t->name);
	out_printf(o, "</b><br/><font point-size=\"9\" color=" FAINT ">%s %s %s</font>>];\n",
		   role_name(t->port->role), format_name(t->format), axes_text(t->shape).text);
	if (t->layer)
		out_printf(o, "\tp%zut%zu -> p%zuo%zu;\n", procedure, t->index, procedure,
			   t->index);
}

int dot_write_layers(const struct report_request *a)
{
	struct out *o = a->out;
	struct joined **networks;
	int status = layers_of_program(a, &networks);

	if (status < 0)
		return -1;
	open_graph(o, a->p->name);
	for (size_t i = 0; i < a->p->nprocedures; i++) {
		const struct network *n = &networks[i]->network;
		const char *name = a->p->procedures[i].name;

		if (a->p->nprocedures > 1) {
			out_printf(o, "subgraph cluster%zu {\n", i);
			write_title(o, name ? name : "");
		}
		for (size_t k = 0; k < n->ntensors; k++)
			if (n->tensors[k]->port)
				write_port(o, i, n->tensors[k]);
		for (size_t k = 0; k < n->nlayers; k++)
			write_layer(o, i, n->layers[k]);
		out_str(o, a->p->nprocedures > 1 ? "}\n" : "");
	}
	out_str(o, "}\n");
	return status;
}
