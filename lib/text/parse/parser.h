/*
 * Private to text/: the assembler's state. It works in one pass, and packs each task as soon as its
 * block closes. A function that fails has reported why; the statement loop then skips to the next
 * statement, so that one run finds several mistakes.
 */
#ifndef ANE_TEXT_PARSER_H
#define ANE_TEXT_PARSER_H

#include "base/table.h"
#include "program/ids.h"
#include "program/pack.h"
#include "regdb/value.h"
#include "text/assemble.h"
#include "text/parse/budget.h"
#include "text/scan.h"

/* A mention of a task, which may be defined further down. */
struct task_mention {
	const char *name;
	struct loc at;
};

/* What a task's streams were laid out for. */
struct stream_basis {
	struct task task; /* with no bytes while that is the task as it stands */
	const char *file; /* the place of the edit that made the two differ */
	unsigned line;
	bool laid_out;	/* by this text, from arrays */
	size_t nwrites; /* the weight writes that came before that */
};

/* Bytes of the weights that a `.weights` statement outside the tasks gave. */
struct weight_write {
	int section;
	uint64_t start, end;
};

/* The task whose block is open, besides its registers. */
struct open_task {
	struct recipe_task task;
	struct task_mention dependency;
	struct packing packing;
	bool has_packing, packing_is_own;
	uint8_t *room;		       /* its earlier bytes, if nothing else needs them */
	struct kernel_request *kernel; /* what its `.weights` statement asks for, if it has one */
	struct task origin;	       /* what it started from; with no bytes for a blank task */
	struct stream_basis basis;
	bool is_copy, is_lowered;
	bool by_address, poked; /* the name in hand is an address; such a write changed something */
};

enum {
	MAX_ERRORS = 50,
	MAX_SUGGESTED = 4096, /* names that a misspelt one is compared with */
};

struct pending_dependency {
	size_t procedure, task;
	struct task_mention mention;
};

struct named_task {
	struct recipe_task task;
	struct task_mention dependency;
	struct stream_basis basis;
	bool is_template, is_lowered;
	size_t procedure, index;
};

struct parser {
	struct regdb *db;
	struct recipe *r;
	struct diag *diag;
	struct arena *arena; /* the recipe's */
	struct scanner in;
	unsigned depth, nerrors_before;
	struct budget budget;
	bool stopped;

	struct table constants, tasks, registers;
	struct names constant_names, task_names; /* for suggestions */
	size_t procedure;
	bool slots_fixed; /* something has used the slots of this procedure's ports */
	bool target_given, remarked_on_links, remarked_on_pairs;
	struct patch_state *patch; /* NULL for a whole program */
	size_t task_number;	   /* in a patch, of the task that is being settled; else NO_TASK */
	enum name_source names_from;
	bool raw; /* edits change the bits that they name, and nothing follows */

	/* What the expression in hand is for. */
	const struct field *field;
	int64_t element; /* NOT_GIVEN outside arrays */
	bool element_used;
	unsigned untaken; /* how many conditions around it are such that its value does not count */

	/* These are there once the target is known. */
	struct state *state;
	struct packer *packer;
	struct ids ids;
	struct open_task open;
	struct pending_dependency *pending;
	size_t npending, ntasks;

	struct out path;	     /* the name in hand, if it has brackets */
	size_t next_field;	     /* of the line's register: the one after that last named */
	uint8_t *own_weights;	     /* the copy that `at=` writes to */
	uint64_t nzeros;	     /* in long runs */
	struct weights_store *store; /* NULL until a task has a `.weights` statement */
	struct weight_write *weight_writes;
	size_t nweight_writes;
	uint32_t *poked_bits;		   /* of each cell, in the open task */
	struct buffer_edits *buffer_edits; /* NULL until a patch changes a buffer */
	struct data *data;		   /* the block of bytes that is open */
	struct table named_arrays;	   /* by the hash of their names */
	struct source_layers *layers;	   /* NULL in a patch */
};

typedef int statement_fn(struct parser *p);

struct directive {
	const char *name;
	statement_fn *parse;
};

#define parse_error(p, where, ...) diag_error((p)->diag, scan_loc(&(p)->in, where), __VA_ARGS__)

static inline int expected(struct parser *p, const char *what)
{
	scan_expected(&p->in, what, p->diag);
	return -1;
}

static inline const uint8_t *next_token(struct parser *p)
{
	scan_peek(&p->in);
	return p->in.at;
}

static inline struct recipe_procedure *parser_procedure(const struct parser *p)
{
	return &p->r->procedures[p->procedure];
}

/* statement.c */
void parser_init(struct parser *p, struct regdb *db, struct recipe *r);
int parser_set_target(struct parser *p, const struct generation *gen);
int parser_need_target(struct parser *p);
bool parser_failed(const struct parser *p);
int parser_spend(struct parser *p, uint64_t cost); /* and stops, if that was too much */
int parse_text(struct parser *p, const char *name, struct span text, statement_fn *statement);
int parse_block(struct parser *p, statement_fn *statement);
int parse_directive(struct parser *p, const struct directive *const *tables, const char *context);
struct loc parser_lasting_place(struct parser *p); /* for a message after the text is gone */
int parse_file_name(struct parser *p, struct file *file);

int parse_quoted_name(struct parser *p, struct span *name);

/* A word or a quoted string, or else no data. It lasts as long as the text. */
static inline int parse_name(struct parser *p, struct span *name)
{
	if (scan_peek(&p->in) == '"')
		return parse_quoted_name(p, name);
	*name = scan_run(&p->in, CHAR_WORD);
	if (!name->len)
		name->data = NULL;
	return 0;
}

/* expression.c */
int parse_expression(struct parser *p, struct number *n);
int parse_operand(struct parser *p, struct number *n);
int parse_integer(struct parser *p, const char *what, uint64_t min, uint64_t max, uint64_t *v);

/* symbol.c */
int symbol_define(struct parser *p, struct span name, const uint8_t *where, struct number value);
int symbol_value(struct parser *p, struct span name, const uint8_t *where, struct number *n);
bool symbol_is_constant(struct parser *p, struct span name);
const struct buffer *symbol_port(struct parser *p, struct span name, bool exactly);
uint64_t symbol_hash(struct span name);
void parser_fix_slots(struct parser *p);
int parser_weights_slot(const struct parser *p); /* what the name `weights` stands for */

/* register.c */
int parse_register_line(struct parser *p);
int parse_register_name(struct parser *p, enum name_kind kind, struct ref *ref);

/* task.c */
void task_begin(struct parser *p, const struct recipe_task *from, struct stream_basis basis,
		bool is_copy);
int task_statement(struct parser *p);
int task_end(struct parser *p, size_t index, struct recipe_task *result);
int task_count(struct parser *p, struct loc at);		    /* against the limit */
int task_add(struct parser *p, struct span name, bool is_template); /* ends the open one, too */
int parse_task(struct parser *p, bool is_template);
int tasks_resolve_dependencies(struct parser *p);
int tasks_check_dependencies(struct parser *p);
const char *task_in_words(struct parser *p); /* "task 3", for messages */

/* arrays.c */
int parse_task_weights(struct parser *p);
bool kernel_part_is_next(const struct parser *p);

/* kernel.c */
int kernel_lay_out(struct parser *p);

/* keep_kernel.c */
int keep_note_edit(struct parser *p);
int keep_kernel(struct parser *p);
struct loc keep_place(const struct parser *p);
int keep_refuse(struct parser *p, const char *why);

/* uses.c. Call the first before a patch changes a buffer, and the second for each task after it. */
int uses_note_edit(struct parser *p, const char *buffer, struct loc at, bool slot_stated);
int uses_check(struct parser *p, const struct task *before, const struct task *after);

/* data.c */
enum data_kind {
	DATA_WEIGHTS, /* a string alone names a file */
	DATA_BYTES,   /* a string alone is its bytes */
	DATA_LISTED,  /* as weights, but numbers of any type become fp16 */
};

int parse_data(struct parser *p, enum data_kind kind, struct span *bytes);

struct listed_data {
	struct span bytes;
	struct extent *raw; /* the parts that were given as bytes, and not as numbers */
	size_t nraw;
};

int parse_listed_data(struct parser *p, struct listed_data *listed);

/* buffers.c, container.c */
extern const struct directive buffer_directives[], container_directives[], slot_directives[];
int parse_tensor_type(struct parser *p, struct tensor *t); /* [TYPE] [n,c,h,w] */
int parse_weights_section(struct parser *p, int *section);
int buffers_check(struct parser *p, const char *file);

/* patch.c */
bool patch_find_task(struct parser *p, struct span name, struct named_task *found);

#endif
