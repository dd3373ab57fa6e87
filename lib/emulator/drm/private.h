/* The state of a stand-in, and what its parts ask of one another. */
#ifndef ANE_EMULATOR_DRM_PRIVATE_H
#define ANE_EMULATOR_DRM_PRIVATE_H

#include <errno.h>

#include "emulator/drm/stand_in.h"
#include "emulator/tasks.h"
#include "model/flow.h"

enum {
	MAX_ENTRIES = 64,
	MAX_SURFACES = 16,
	NARROW_SURFACES = 4,
	MAX_FIRMWARE_PROGRAMS = 250,
	NSECTION_IDS = 10,
};

/* Pages that the engine can reach. A handle, a mapping and a program each keep them alive. */
struct stand_in_buffer {
	struct stand_in_buffer *next;
	struct memory memory;
	uint64_t size; /* as it was asked for */
	unsigned nusers;
	struct stand_in_file *owner; /* while it has a handle */
	uint32_t handle;
};

/* A stream of tasks, ready for the engine. */
struct stand_in_tasks {
	struct program *p;
	struct flow *flow;
	struct fetched_hang hang;
};

/* What the generic, operation and text-properties sections say. */
struct section_entry {
	uint32_t id, direction; /* 1 in, 2 out */
	uint64_t size;
};

struct section_contents {
	struct section_entry entries[MAX_ENTRIES];
	size_t nentries;
	uint64_t bound; /* a bit for each slot */
	uint32_t tags[MAX_SLOTS];
};

/* What the engine finds in each slot. */
struct slot_table {
	struct memory slots[MAX_SLOTS];
	uint64_t read_only;
};

/* One that the firmware of ABI 2 holds. */
struct firmware_program {
	uint64_t digest;
	struct memory weights;
	struct section_contents sections;
	struct stand_in_tasks tasks;
	bool has_process;
};

/* The one that an open file has with ABI 3. */
struct file_program {
	struct stand_in_buffer *container, *scratch, *surfaces[MAX_SURFACES];
	bool is_output[MAX_SURFACES];
	size_t nsurfaces;
	struct slot_table table;
	struct stand_in_tasks tasks;
};

struct stand_in_file {
	struct stand_in *driver;
	struct file_program program;
};

struct stand_in {
	const struct generation *gen;
	const struct stand_in_abi *abi;
	uint32_t major, minor;

	struct stand_in_buffer *buffers;
	uint64_t used_bytes;
	uint32_t last_handle;
	bool stopped; /* wedged, or quarantined */

	struct firmware_program *programs[MAX_FIRMWARE_PROGRAMS];
	size_t nprograms;

	struct sim *sim;
	struct diag sim_diag;
	struct stall_notice notice;
	const volatile sig_atomic_t *interrupted;
};

/* `argument` has room for the largest, and zeros after what the client gave. */
struct stand_in_abi {
	const char *description;
	uint32_t last_minor, sizes[3]; /* for GET_CAPS */
	int (*call)(struct stand_in_file *f, unsigned number, struct memory argument);
	int (*find_mapping)(struct stand_in_file *f, uint64_t offset, size_t size, bool writable,
			    struct stand_in_buffer **found);
	void (*close)(struct stand_in_file *f);
	void (*shut_down)(struct stand_in *s); /* it may be NULL */
};

extern const struct stand_in_abi stand_in_abi1, stand_in_abi2, stand_in_abi3;

static inline struct span memory_span(struct memory m)
{
	return (struct span){ m.bytes, m.size };
}

/* The client's memory at the pointer that an argument has at `off`. */
static inline uint8_t *user_pointer(struct span argument, size_t off)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): so the ABI has it */
	return (uint8_t *)(uintptr_t)span_u64(argument, off);
}

/* stand_in.c. Notes the reason, and gives `error`. */
PRINTF_LIKE(3, 4) int stand_in_fail(struct stand_in *s, int error, const char *fmt, ...);

/* buffers.c. A new buffer is zeroed and has one user. NULL if the engine's addresses are used. */
struct stand_in_buffer *stand_in_buffer_new(struct stand_in *s, uint64_t size);
void stand_in_buffer_drop(struct stand_in *s, struct stand_in_buffer *b); /* it may be NULL */

/* For ABIs 0 to 2, which have handles. `when_full` and `when_unknown` are errnos. */
struct stand_in_buffer *handle_find(const struct stand_in_file *f, uint32_t handle);
int handle_new(struct stand_in_file *f, struct memory argument, uint64_t largest, int when_full);
int handle_free(struct stand_in_file *f, struct span argument, int when_unknown);
void handles_close(struct stand_in_file *f);
int handle_find_mapping(struct stand_in_file *f, uint64_t offset, size_t size, bool writable,
			struct stand_in_buffer **found);

/* sections.c. This and the next two give NULL, or the rule that is broken. */
const char *sections_parse(struct section_contents *c, struct span generic, struct span operation);

/* engine.c */
struct stream_shape {
	size_t end; /* of the last task */
	bool has_empty_frames;
};

/* Adds the tasks that follow the preamble of a sized stream, which must outlast them. */
const char *engine_walk(struct stand_in_tasks *t, struct span stream, struct stream_shape *shape);

/* These two give 0 or an errno. The second is for when all tasks have been added. */
int engine_begin(struct stand_in *s, struct stand_in_tasks *t);
int engine_finish(struct stand_in_tasks *t);
void engine_release(struct stand_in_tasks *t);

/* 0, or `hung` or `fault` for what became of the job, or EINTR or ENOSYS. */
int engine_run(struct stand_in *s, const struct stand_in_tasks *t, const struct slot_table *table,
	       int hung, int fault);

/* hwx.c */
struct hwx_part {
	uint64_t addr, size; /* of the section; the size is 0 if there is none */
	uint64_t mapped;     /* from there to the end of its segment */
	uint32_t file_off, number;
};

struct hwx_surface {
	struct hwx_part part;
	uint32_t direction;
	uint64_t tensor_bytes;
};

struct hwx_contents {
	struct hwx_part text, constants, kernel, scratch;
	struct hwx_surface surfaces[MAX_SURFACES];
	size_t nsurfaces;
	struct span descriptor; /* the program's */
};

/* It also adds the tasks to `t`. `wide` allows more surfaces, and several outputs. */
const char *hwx_validate(struct hwx_contents *h, struct span file, bool wide,
			 struct stand_in_tasks *t);

#endif
