/* The flow of a program, gathered once for its pictures: tasks, buffers, and what joins them. */
#ifndef ANE_REPORT_GRAPH_H
#define ANE_REPORT_GRAPH_H

#include "model/cost.h"
#include "model/function.h"
#include "report/program/listing.h"

enum {
	L2_OPERANDS = 3, /* two sources and the result */
};

enum link_kind {
	LINK_KERNEL, /* stored weights or a table */
	LINK_MEMORY,
	LINK_L2,
	LINK_CHAIN,
	NLINK_KINDS
};

struct graph_link {
	struct vertex *other; /* NULL if the result goes to no buffer's vertex */
	enum link_kind kind;
	const char *place, *shape; /* the shape may be "" */
	enum role role;		   /* of the buffer that it passes through, if any */
	bool part;		   /* a further writer of the source before it */
};

enum graph_engine {
	ENGINE_UNKNOWN,
	ENGINE_CORES,
	ENGINE_PLANAR,
};

/* Shared by the tasks with the same table, and the same scale if its function depends on that. */
struct graph_table {
	struct activation_table table;
	const struct table_match *match; /* NULL if the file lacks the table */
	double scale;
	struct graph_task **users;
	size_t nusers;
};

/* A task, or in a graph of layers a layer. */
struct graph_task {
	size_t index;
	size_t position; /* among the chosen tasks */
	const struct procedure *proc;
	const char *title;
	const struct layer *layer; /* NULL for a task */
	size_t nlayers;		   /* that a task has a part in */
	enum graph_engine engine;
	struct graph_link *inputs, output;
	size_t ninputs;
	int result_slot;
	bool result_stored, result_fetched;
	bool has_error, has_remark; /* the page sets these from the checks */
	struct cost cost;
	struct l2_use {
		uint64_t start, end;
		const struct graph_task *since; /* that left it there, or NULL */
	} l2[L2_OPERANDS];
};

enum vertex_kind {
	VERTEX_TASK,
	VERTEX_BUFFER,
	VERTEX_ELSEWHERE, /* a task that was not chosen, or a source with no known writer */
	VERTEX_PROCEDURE, /* heads the vertices of one among several */
};

struct vertex {
	struct vertex *next;
	enum vertex_kind kind;
	const char *title, *detail;
	struct graph_task *task; /* of a VERTEX_TASK */
	size_t index;		 /* of the task, also if it is elsewhere; or else NO_TASK */
	enum role role;		 /* of a VERTEX_BUFFER */
	size_t row, last_reader; /* the latter is its own row if it has none */
	struct vertex *last_writer;
};

/* Every link leads to a later vertex, so a buffer that is read and written has two vertices. */
struct graph {
	struct vertex *first;
	struct graph_task **tasks;
	struct graph_table **tables;
	size_t nvertices, ntasks, ntables;
	struct cost total;
};

/* Of the tasks that `options` chooses. `chip` may be NULL. The result lives in `a`. */
struct graph *graph_new(const struct program *p, const struct listing_options *options,
			const struct chip *chip, struct arena *a);

/*
 * layer_graph.c: the layers in which those tasks have a part. There are none if the program is
 * damaged, or if it sets `why_none`.
 */
struct graph *graph_of_layers(const struct program *p, const struct graph *tasks,
			      const char **why_none, struct arena *a);

/* The last step in making either. */
void graph_number_rows(struct graph *g);

/* NULL if it was not chosen. */
struct graph_task *graph_find_task(const struct graph *g, size_t index);

#endif
