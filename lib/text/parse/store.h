/* Private to text/: putting a task's kernel streams among the weights, and pointing it at them. */
#ifndef ANE_TEXT_STORE_H
#define ANE_TEXT_STORE_H

#include "model/weights.h"
#include "text/parse/parser.h"

enum {
	NUSES = NKERNEL_LANES + 3, /* the streams, two sources and the result */
};

/* The open task as it was when its streams were laid out, and what it fetched of them. */
struct earlier_task {
	struct operation op; /* of no kind, if the task is new */
	struct span streams[NKERNEL_LANES];
	bool has_streams;
};

/* What the open task is to fetch. An empty stream turns its lane off. */
struct task_streams {
	struct span lanes[NKERNEL_LANES];
	uint64_t round_stride, group_stride; /* 0 unless a lane fetches its blocks one by one */
	bool keeps_lanes; /* only the table is stored, and the cores' lanes stay as they are */
};

struct weights_store {
	const struct lifter *lifter;
	struct state *earlier, *other;
	uint8_t *bytes; /* a section's, with room to grow */
	size_t capacity;
	size_t expected_size; /* room for this is made at once, which saves copying */
	struct table
		shared; /* the offsets of the streams that layers have stored, by a hash of them */
	struct section_readers *readers; /* NULL until they are counted */
};

/* Readies `p->store`, which the rest need. */
int store_open(struct parser *p);

void store_lift(const struct parser *p, struct operation *op);

/* The result borrows `p->store->earlier`. Unless there is a `.weights`, raw writes count as
 * earlier. */
void store_recall(const struct parser *p, struct earlier_task *earlier);

bool store_can_fetch_table_apart(const struct parser *p);

/* Each stretch of memory that the task reads or writes, from 0 to NUSES - 1. */
struct lane store_use(const struct operation *op, unsigned use);

/* NULL unless the lane fetches from stored weights. */
struct weights *store_weights(const struct parser *p, const struct recipe_procedure *proc,
			      struct lane lane);

/*
 * fetch_counts.c: whether tasks other than the open one fetch any of what `op` does. The first call
 * counts them all. After it, a task is counted out before an edit and in again after, and anything
 * else that changes the program must forget the counts. Those two need no store.
 */
bool readers_share(struct parser *p, const struct operation *op);
void readers_count(struct parser *p, const struct task *t, int change);
void readers_forget(struct parser *p);

/* Sets a field of the open task to an enum's name, or a number. */
int store_set(struct parser *p, const char *field, const char *value, struct loc at);

/* Puts bytes that layers read as sources at an offset past the end of the weights. */
int store_constants(struct parser *p, uint64_t offset, struct span bytes);

/*
 * Overwrites what the task fetched before, if there is room and no other task fetches it too.
 * Otherwise the streams go after the weights so far.
 */
int store_streams(struct parser *p, const struct earlier_task *earlier,
		  const struct task_streams *streams, struct loc at);

#endif
