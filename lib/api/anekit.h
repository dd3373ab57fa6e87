/*
 * libanekit decodes, edits, checks, compares and runs programs for Apple's Neural Engine.
 *
 *     cc example.c $(pkg-config --cflags --libs anekit)
 *
 * The library never prints and never exits. A call that fails gives -1 or NULL, and
 * anekit_messages() then says where and why. Names and values are written as for the commands:
 * "PE.Cfg.OpMode", "max", "-1.5", whatever the locale. A path of "-" is standard input or output.
 * A call that is given NULL fails, except where that is said to be allowed. A kit and its programs
 * belong to one thread at a time. anekit_share() makes a kit for another thread.
 *
 * Texts, structures and lists that a call returns belong to its program, or else to its kit. They
 * outlast edits, and last until that function is next called on it. A function that makes a list
 * gives its length, and sets `*first` (unless `first` is NULL) to its first entry or to NULL.
 *
 * What this header declares stays as it is in later releases. They may add functions, values of the
 * enums, and members at the end of the structures that only the library allocates.
 */
#ifndef ANEKIT_H
#define ANEKIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* For a task's index: every task in anekit_set() and anekit_cost(), and no task in a result. */
#define ANEKIT_WHOLE_PROGRAM ((size_t)-1)

struct anekit; /* the register database, and the last call's messages */
struct anekit_program;
struct anekit_device;

/* Such as "0.1.0". */
const char *anekit_version(void);

/*
 * NULL only if memory has run out. Each function that takes a kit then fails and says so, so it
 * need not be tested. Kits, programs and devices may be freed in any order, and NULL may be too.
 */
struct anekit *anekit_new(void);
void anekit_free(struct anekit *kit);

/*
 * A kit with the same database and messages of its own, at almost no cost. Calls on such kits take
 * turns, except for runs on the simulator.
 */
struct anekit *anekit_share(struct anekit *kit);

/*
 * Chooses the database, before anything is read. Without this call, or with a `folder` of NULL, it
 * is the one that was installed with the library. `overlays` is NULL, or a list of files and
 * folders that ends with NULL. ANE_REGDB is for the commands, and is not consulted.
 */
int anekit_use_database(struct anekit *kit, const char *folder, const char *const *overlays);

/*
 * The errors and remarks of the last call on the kit or on one of its programs, as lines for
 * people, or "". The text lasts until the next such call.
 */
const char *anekit_messages(struct anekit *kit);

/* Programs */

/*
 * Each reads an .hwx, an .ane, a bare task stream or a hex dump of one, and fails if that is
 * damaged. `generation` is a name such as "h13", or NULL to detect it. The bytes are copied.
 * Nothing in them can make the library read another file.
 */
struct anekit_program *anekit_read_file(struct anekit *kit, const char *path,
					const char *generation);
struct anekit_program *anekit_read_bytes(struct anekit *kit, const void *bytes, size_t size,
					 const char *generation);

/* As anekit_read_bytes(), for a bare stream up to H13 whose first task has `first_size` bytes. */
struct anekit_program *anekit_read_stream(struct anekit *kit, const void *bytes, size_t size,
					  const char *generation, size_t first_size);

/*
 * Reads whatever the commands take, so also assembler text, which can name any file to be read. If
 * `bytes` is NULL, it reads the file `name`. `first_size` is that of a bare stream's first task, up
 * to H13, or 0 to detect it.
 */
struct anekit_program *anekit_open(struct anekit *kit, const char *name, const void *bytes,
				   size_t size, const char *generation, size_t first_size);

/*
 * From assembler text. `name` heads the messages. The text can name any file to be read, and a
 * relative path starts beside `name`.
 */
struct anekit_program *anekit_assemble(struct anekit *kit, const char *name, const char *text);

/*
 * An array of the caller's, dense, in C order and little-endian. It is checked and converted as a
 * .npy file would be. The caller allocates these, so they never grow.
 */
struct anekit_tensor {
	const char *name;
	const char *dtype; /* "fp16", "fp32", "fp64", or "int" or "uint" with 8, 16, 32 or 64 */
	size_t rank;	   /* 0 for one number */
	const uint64_t *shape;
	const void *data;
};

/*
 * As anekit_assemble(). `generation` overrules the text's target, unless it is NULL. Where the
 * text names a file of numbers, a tensor of that name comes first.
 */
struct anekit_program *anekit_assemble_with(struct anekit *kit, const char *name, const char *text,
					    const char *generation,
					    const struct anekit_tensor *tensors, size_t count);

/* A copy, with its edits so far. With a procedure's name or number, it has only that one. */
struct anekit_program *anekit_copy(struct anekit_program *program, const char *procedure);

/* The same for another kit, whose database may differ. The messages are that kit's. */
struct anekit_program *anekit_copy_to(struct anekit *kit, struct anekit_program *program,
				      const char *procedure);

void anekit_program_free(struct anekit_program *program);

/* The name lasts as long as the kit. Tasks are counted through all procedures. */
const char *anekit_generation(const struct anekit_program *program);
size_t anekit_task_count(const struct anekit_program *program);

struct anekit_procedure {
	const struct anekit_procedure *next;
	const char *name; /* or NULL */
	size_t first_task, task_count;
};

int anekit_procedures(struct anekit_program *program, const struct anekit_procedure **first);

#define ANEKIT_MAX_RANK 5

/* A buffer: an input, an output, the weights or the scratch. */
struct anekit_port {
	const struct anekit_port *next;
	const char *name;
	const char *role;  /* "input", "output", "weights", "scratch" or "other" */
	const char *dtype; /* "fp16", "fp32", "int8" or "uint8"; any other takes only raw bytes */
	int slot;
	int is_inferred; /* the file does not describe it, so this is how the tasks use it */
	uint64_t size;	 /* in bytes, with padding */

	/* [n,c,h,w] or [n,c,d,h,w]; one row if no tensor is known. Offset and strides are bytes. */
	size_t rank;
	uint64_t shape[ANEKIT_MAX_RANK], strides[ANEKIT_MAX_RANK], offset;
	unsigned interleave; /* so many channels share a stride, and alternate in each pixel */
};

/* Here and below, `procedure` is a name or a number, or NULL for the first. */
int anekit_ports(struct anekit_program *program, const char *procedure,
		 const struct anekit_port **first);

/* Fields and edits */

/*
 * The value that a field, a register or some bits have in a task, be it written there or left at
 * reset. A double holds each exactly; an enum gives its number. It fails where nobody knows it.
 * A name may be an address, as in "@0x8800" or "@0x8800[4:2]".
 */
int anekit_get(struct anekit_program *program, size_t task, const char *name, double *value);

/* The same value as it is written: "max", "0x80", "-1.5". */
const char *anekit_get_text(struct anekit_program *program, size_t task, const char *name);

/* A field, or set bits that nobody has named. */
struct anekit_field {
	const struct anekit_field *next;
	const char *name; /* in full */
	uint32_t address; /* for a field of the header, its offset in the task */
	unsigned lsb, width;
	double value;			     /* NaN if nobody knows it */
	const char *text;		     /* the value as it is written, or NULL */
	int is_written;			     /* by the task; otherwise this is its reset value */
	const char *type, *doc, *confidence; /* from the database; each may be NULL */
	const char *const *choices;	     /* the names of its values, if it is an enum */
	size_t choice_count;
};

/* Those with a known value in a task. `glob` is as for anedump --field, or NULL for all. */
int anekit_fields(struct anekit_program *program, size_t task, const char *glob,
		  const struct anekit_field **first);

struct anekit_write {
	const struct anekit_write *next;
	uint32_t address, value;
	int slot;	  /* of the buffer that the value points into, if its packet says; or -1 */
	const char *name; /* of the register, or its address as "@0x8f00" */
};

/* What follows the task's header, in the order of the stream. */
int anekit_writes(struct anekit_program *program, size_t task, const struct anekit_write **first);

/*
 * After a failure of either, the program is as it was. `text` is a patch, as aneasm takes them,
 * with a `name` as for anekit_assemble(). anekit_set() is cheap, but the next read rebuilds the
 * program, so in a long one do your reads first.
 */
int anekit_set(struct anekit_program *program, size_t task, const char *name, const char *value);
int anekit_patch(struct anekit_program *program, const char *name, const char *text);

/* Weights */

struct anekit_array {
	const struct anekit_array *next;
	const char *name;  /* "kernel", "bias", "table" and so on, as .weights calls it */
	const char *dtype; /* "fp16", "int8" or "uint8" */
	size_t rank;
	uint64_t shape[ANEKIT_MAX_RANK];
	const void *data; /* here and below, arrays are dense, in C order and little-endian */
	size_t size;	  /* in bytes */
};

/* A task's arrays, as anedump --weights gives them. It fails if they cannot be decoded. */
int anekit_weights(struct anekit_program *program, size_t task, const struct anekit_array **first);

/* Replaces or adds one. `dtype` may also be "fp32" or "fp64"; the numbers are converted. */
int anekit_set_weights(struct anekit_program *program, size_t task, const char *name,
		       const char *dtype, const void *data, size_t size);

/* The same with the tensor's name, and its shape is checked too. */
int anekit_set_tensor(struct anekit_program *program, size_t task,
		      const struct anekit_tensor *tensor);

/* The weights as the cores fetch them. Only a bare stream can be given them in that form. */
const void *anekit_raw_weights(struct anekit_program *program, size_t *size);
int anekit_set_raw_weights(struct anekit_program *program, const void *bytes, size_t size);

/* Meaning and reports */

/* One line for people on what a task computes. Its wording may change. */
const char *anekit_summary(struct anekit_program *program, size_t task);

struct anekit_verdict {
	int is_understood;     /* if not, it is not simulated, and its checks may be incomplete */
	const char *operation; /* one word, such as "conv" or "add" */
	const char *obstacles; /* the fields that are in the way, for people; or "" */
};

const struct anekit_verdict *anekit_verdict(struct anekit_program *program, size_t task);

struct anekit_cost {
	uint64_t macs, operations;
	uint64_t source_bytes, kernel_bytes, result_bytes; /* that the DMA engines move */
	uint64_t cores, l2_used, kernel_memory_used;	   /* for a program, the most in any task */
	double compute_us, memory_us, time_us;		   /* NaN if the chip lacks a figure */
	const char *bound;				   /* "compute", "memory" or "unknown" */
	const char *chip;				   /* or NULL if none is known */
	int is_doubtful;				   /* a task is not understood */
};

/* An estimate. `chip` is a name such as "m1", or NULL for the generation's usual one. */
const struct anekit_cost *anekit_cost(struct anekit_program *program, size_t task,
				      const char *chip);

enum anekit_form {
	ANEKIT_LISTING, /* as anedump prints it */
	ANEKIT_JSON,	/* as with --json: the ports, and every write and field */
	ANEKIT_SOURCE,	/* as with --asm */
	ANEKIT_SUMMARY, /* these five as with the option of their name */
	ANEKIT_CHECK,
	ANEKIT_COST,
	ANEKIT_HTML,
	ANEKIT_DOT,
	ANEKIT_LAYERS, /* as with --layers; tasks that are in no layer get a remark */
};

const char *anekit_text(struct anekit_program *program, enum anekit_form form);

struct anekit_finding {
	const struct anekit_finding *next; /* or NULL */
	int is_error;			   /* it would hang the engine or corrupt data */
	size_t task;
	const char *rule;     /* such as "unbound-slot" */
	const char *reason;   /* for people */
	const char *field;    /* or NULL */
	const char *evidence; /* for the rule; or NULL */
};

/* The number of errors, or -1. `findings` may be NULL; otherwise it is set to the first, if any. */
int anekit_check(struct anekit_program *program, const struct anekit_finding **findings);

/* The same, and the rules of a Linux loader too. `loader` is as for aneasm --loader. */
int anekit_check_for(struct anekit_program *program, const char *loader,
		     const struct anekit_finding **findings);

/* Layers */

/* Its value is `word`, or else `count` numbers, or else `real`. */
struct anekit_option {
	const struct anekit_option *next;
	const char *name, *word;
	size_t count;
	uint64_t numbers[ANEKIT_MAX_RANK];
	double real;
};

#define ANEKIT_TABLE_SIZE 43

/*
 * Kinds, options and arrays are named as in the text, and no option is left out. A tensor is an
 * array with a name of its own and no data. A constant has no name, and may be "fp64". Its data,
 * like that of a kernel, is NULL if the file lacks it.
 */
struct anekit_layer {
	const struct anekit_layer *next;
	const char *kind; /* "copy" for a function alone, and "task" for what is not understood */
	const char *outline;			      /* one line for people */
	const struct anekit_array *operands, *result; /* a "task" has no result */
	const struct anekit_array *arrays;	      /* "kernel", "bias", "scale", "zero_point" */
	const struct anekit_option *options;

	const char *function; /* that is applied last: its name, "table" if it has none, or NULL */
	double parameters[2];
	const uint16_t *table; /* its ANEKIT_TABLE_SIZE numbers, or NULL */
	double table_scale;    /* multiplies the table's input */

	const size_t *tasks; /* that do its work */
	size_t task_count;
	const char *obstacle; /* of a "task"; otherwise NULL */
};

struct anekit_network {
	const struct anekit_layer *layers; /* in running order */
	const struct anekit_array *inputs, *outputs;
};

/* What anedump --layers finds. */
const struct anekit_network *anekit_layers(struct anekit_program *program, const char *procedure);

/* Replaces each value by what the table makes of it, unrounded. -1 if its mode is not known. */
int anekit_table_values(const uint16_t *table, double *values, size_t count);

/* Differences */

struct anekit_change {
	const struct anekit_change *next;
	const char *kind; /* "field", "slot", "inserted", "removed", "buffer" or "weights" */
	const char *name;
	size_t old_task, new_task;
	const char *old_value, *new_value; /* as text, or NULL; of weights, the largest change */
	const char *effect;		   /* "operation", "unknown" or "inert" */
};

/*
 * The results belong to `before`. `only` and `ignore` are globs with commas between them, as for
 * anediff --field and --ignore; each may be NULL.
 */
int anekit_diff(struct anekit_program *before, struct anekit_program *after, const char *only,
		const char *ignore, const struct anekit_change **first);

/* ANEKIT_LISTING or ANEKIT_JSON as anediff prints it, or with ANEKIT_SOURCE a patch. */
const char *anekit_diff_text(struct anekit_program *before, struct anekit_program *after,
			     const char *only, const char *ignore, enum anekit_form form);

/* The database, with its overlays */

/* The name of the generation with that index, from the oldest. NULL after the last. */
const char *anekit_generation_name(struct anekit *kit, size_t index);

/* The fields of a generation, at their reset values. `glob` is as for anekit_fields(). */
int anekit_registers(struct anekit *kit, const char *generation, const char *glob,
		     const struct anekit_field **first);

/* What anereg lookup prints, as ANEKIT_LISTING or _JSON. `generation` and `value` may be NULL. */
const char *anekit_lookup(struct anekit *kit, const char *generation, const char *name,
			  const char *value, enum anekit_form form);

/* Running */

/*
 * `spec` is as for anerun --device, and naming one is consent to run on it. `log` is a file as for
 * --log, or NULL. The device serves any program with this kit's database. Closing it puts back
 * what opening it and running on it have changed.
 */
struct anekit_device *anekit_device_open(struct anekit *kit, const char *spec, const char *log);
void anekit_device_close(struct anekit_device *device);

/* Makes the engine usable after a run that hung or faulted. */
int anekit_device_recover(struct anekit_device *device);

/* What the last run took, in microseconds, or NaN if the device reports no time. */
double anekit_device_time(const struct anekit_device *device);

enum anekit_transfer {
	ANEKIT_IN, /* an array of the port's own shape and dtype */
	ANEKIT_OUT,
	ANEKIT_RAW_IN, /* the buffer's bytes from its start, with their padding */
	ANEKIT_RAW_OUT,
};

/* The caller allocates these, so they never grow. */
struct anekit_buffer {
	const char *port; /* as for anerun -i; NULL for the only input, or the only output */
	enum anekit_transfer transfer;
	void *data; /* an input is only read */
	size_t size;
};

#define ANEKIT_FORCE 1U /* run it even if the checks find errors, as anerun --force does */

/*
 * Runs it once, on the simulator if `device` is NULL. Every input must be given. The result is 0,
 * or 1 if no task stored some elements of an output, which then hold NaN (0xff for bytes). After
 * -1, the caller's buffers are as they were.
 */
int anekit_run(struct anekit_program *program, const char *procedure, struct anekit_device *device,
	       const struct anekit_buffer *buffers, size_t count, unsigned flags);

/* The caller allocates this, so it never grows. Zero-initialise it, and set what applies. */
struct anekit_run_request {
	const char *procedure;
	const struct anekit_buffer *buffers;
	size_t buffer_count;
	const struct anekit_tensor *tensors; /* more inputs, named as a buffer's `port` is */
	size_t tensor_count;
	uint64_t repeat; /* as anerun --repeat; 0 means once */
	unsigned flags;

	/* It is asked between tasks or repeats, some ten times a second. It must not call back. */
	int (*should_stop)(void);
};

#define ANEKIT_STOPPED 2

/* As anekit_run(). It may also give ANEKIT_STOPPED, and has then written no output. */
int anekit_run_with(struct anekit_program *program, struct anekit_device *device,
		    const struct anekit_run_request *request);

/* Writing */

enum anekit_container {
	ANEKIT_SAME, /* the kind that it came from, unless a file's name asks for another */
	ANEKIT_HWX,
	ANEKIT_ANE, /* the Linux driver's wrapper */
	ANEKIT_TD,  /* a bare task stream */
};

/* The kind that it came from, such as "hwx", "ane" or "td". */
const char *anekit_container_name(const struct anekit_program *program);

const void *anekit_bytes(struct anekit_program *program, enum anekit_container container,
			 size_t *size);

/*
 * The file is written whole or not at all. A name that ends in .hwx, .ane, .anec or .td asks for
 * that container. Of the files that the kit has read, only this program's own may be replaced,
 * and only in the container that it had.
 */
int anekit_write_file(struct anekit_program *program, enum anekit_container container,
		      const char *path);

/* As aneasm --loader and --to sections. Without a loader, the generation chooses one. */
int anekit_write_for(struct anekit_program *program, const char *loader, const char *path);
int anekit_write_sections(struct anekit_program *program, const char *loader, const char *folder);

/* For files of other formats, so that the same rules keep them from being overwritten. */
const void *anekit_read_data(struct anekit *kit, const char *path, size_t *size);
int anekit_write_data(struct anekit *kit, const char *path, const void *bytes, size_t size);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
