/* Private to api/: what stands behind the handles of the public header. */
#ifndef ANE_API_PRIVATE_H
#define ANE_API_PRIVATE_H

#include <locale.h>
#include <pthread.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "api/anekit.h"
#include "edit/edit.h"
#include "model/flow.h"

/* What anekit_share() shares. The database loads its parts on first use, so it needs the lock. */
struct shared_database {
	pthread_mutex_t lock;
	size_t users; /* kits */
	struct arena arena;
	struct regdb *db;
	struct file_uses files;
	char *library; /* its own path, or NULL */
	locale_t c_locale;
};

struct anekit {
	struct shared_database *shared;
	size_t users; /* the caller, and each program and device; anekit_free() takes one away */
	struct diag diag;
	struct out messages;
	struct arena registers, lookup, data; /* the last results of those functions */
};

/* One for each function whose result belongs to a program. */
enum result_kind {
	RESULT_PROCEDURES,
	RESULT_PORTS,
	RESULT_VALUE,
	RESULT_FIELDS,
	RESULT_WRITES,
	RESULT_WEIGHTS,
	RESULT_RAW_WEIGHTS,
	RESULT_SUMMARY,
	RESULT_VERDICT,
	RESULT_COST,
	RESULT_TEXT,
	RESULT_FINDINGS,
	RESULT_LAYERS,
	RESULT_DIFF,
	RESULT_DIFF_TEXT,
	RESULT_BYTES,
	NRESULT_KINDS,
};

/*
 * Settings go to a recipe. Only when somebody looks is that written and read back, so that many
 * settings cost little more than one.
 */
struct anekit_program {
	struct anekit *kit;
	struct program *decoded;
	struct flow *flow; /* of that, or NULL; `state` comes with it */
	struct state *state;
	struct recipe *recipe;
	struct out settings; /* those that only the recipe has, each with its NUL */
	struct arena results[NRESULT_KINDS];
};

/* context.c */
struct api_call {
	struct anekit *kit;
	locale_t callers_locale;
};

struct api_call call_begin(struct anekit *kit);
void call_end(const struct api_call *call);

/*
 * Heads each public function, and holds until that returns. It takes the lock, forgets the last
 * call's messages, and sets aside the caller's locale, which may have a decimal comma.
 */
#define BEGIN_CALL(kit) \
	__attribute__((cleanup(call_end), unused)) const struct api_call call = call_begin(kit)
#define BEGIN_PROGRAM_CALL(program) BEGIN_CALL((program) ? (program)->kit : NULL)

/* For a pointer that the caller must give. If it is NULL, that is an error that names it. */
#define IS_NULL(argument) argument_is_null(call.kit, argument, #argument)
bool argument_is_null(struct anekit *kit, const void *argument, const char *name);

void kit_lock(struct anekit *kit);
void kit_unlock(struct anekit *kit);

/* It opens the installed one if need be. This and the next three accept NULL, and then fail. */
struct regdb *kit_database(struct anekit *kit);

/* edit.c. The program with all of its edits. */
struct program *handle_program(struct anekit_program *h);

/* The same as a call of its own, before a call on another kit takes that one's lock. */
bool handle_settle(struct anekit_program *h);

/* The same as handle_program(), and it readies `flow` and `state`. */
struct program *handle_flow(struct anekit_program *h);

/* The same, and an error unless there is such a task. */
struct program *handle_task(struct anekit_program *h, size_t task);

/* The recipe that takes the next edit, or NULL. Hand the edit's status to handle_finish_edit(). */
struct recipe *handle_recipe(struct anekit_program *h);
int handle_finish_edit(struct anekit_program *h, int status);
void handle_drop_recipe(struct anekit_program *h);

/* It takes over `p`, and gives 0. */
int handle_replace(struct anekit_program *h, struct program *p);

/* tensors.c. The result borrows the caller's data. */
int tensor_to_npy(struct npy *a, const struct anekit_tensor *t, struct diag *d);

/* For one whose `size` bytes are a single row. */
int row_to_npy(struct npy *a, const char *dtype, const void *data, size_t size, struct diag *d);
const char *dtype_name(struct npy_type type);

/* results.c. A result that is being made: structures that start with their `next`, or just one. */
struct api_result {
	struct arena arena;
	char *entries;
	size_t n, entry_size;
};

/* `first` is where the caller wants the list, or NULL. It is cleared, in case the call fails. */
struct api_result result_begin(struct anekit *kit, size_t entry_size, void *first);

/* These two need no test for lack of memory, which result_keep() reports. */
void result_add(struct api_result *r, const void *entry);
const char *result_string(struct api_result *r, const char *text); /* NULL stays NULL */

/* Unless `status` is -1, the result replaces what `home` held. Otherwise it is released. */
int result_keep(struct api_result *r, int status, struct arena *home);

/* The same, and it links the entries and gives their number. */
int result_keep_list(struct api_result *r, int status, struct arena *home, void *first);

/* The same for what was written to memory, with a NUL after it. It releases `text`. */
const char *result_keep_text(struct anekit *kit, struct out *text, int status, struct arena *home);

#endif
