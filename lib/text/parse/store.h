/* Private to text/: putting a task's kernel streams among the weights, and pointing it at them. */
#ifndef ANE_TEXT_STORE_H
#define ANE_TEXT_STORE_H

#include "model/operation.h"
#include "text/parse/parser.h"

enum {
	TABLE_STREAM = MAX_LANES, /* from H14 on, the table is fetched by itself */
	NSTREAMS,
};

/* The open task as it was before a patch, with what it fetched from the stored weights. */
struct earlier_task {
	struct operation op; /* of no kind, if the task is new */
	struct span streams[NSTREAMS];
};

/* Readies `p->store`, which the rest need. */
int store_open(struct parser *p);

void store_lift(const struct parser *p, struct operation *op);
void store_recall(const struct parser *p, struct earlier_task *earlier);

/* Sets a field of the open task to an enum's name, or a number. */
int store_set(struct parser *p, const char *field, const char *value, struct loc at);

/*
 * Overwrites what the task fetched before, if there is room and no other task fetches it too.
 * Otherwise the streams go after the weights so far. An empty one turns its lane off.
 */
int store_streams(struct parser *p, const struct earlier_task *earlier,
		  const struct span streams[static NSTREAMS], struct loc at);

#endif
