/* What the clients of the ABIs provide, and what they share. */
#ifndef ANE_DEVICE_DRM_PRIVATE_H
#define ANE_DEVICE_DRM_PRIVATE_H

#include <errno.h>

#include "device/drm/abi.h"
#include "device/drm/drm.h"

/* What a call is for, since one errno means different things in each. */
enum drm_step {
	STEP_BUFFER = 1,
	STEP_MAP = 2,
	STEP_LOAD = 4,
	STEP_RUN = 8,
	STEP_ANY = 15,
	ONLY_AT_ONCE = 16, /* beside the steps of a cause */
};

struct drm_failure {
	enum drm_step step; /* 0 while no call has failed */
	int error;
	bool at_once;  /* it cannot have waited for a deadline */
	uint64_t size; /* of the buffer that was asked for */
};

enum drm_reaction {
	REACT_STOP,   /* the job has not reached the engine, and is not to blame */
	REACT_REOPEN, /* the same, but it gets a second try on a node that is opened anew */
	REACT_BLAME,  /* the job may have done this */

	/* These are outcomes of the job, and no errors. */
	REACT_REFUSED,
	REACT_HUNG,
	REACT_FAULT,
};

/* What an errno means. In a table the first that fits holds, and the last is zeros. */
struct drm_cause {
	unsigned steps;
	int error;
	enum drm_reaction reaction;
	const char *text; /* the cause, and the cure */
};

/* Where the driver's own times come from, and how far they have been read. */
struct drm_times {
	const char *phases, *counters; /* paths, or NULL */
	uint64_t ncalls, busy_ns;
	bool tracing, switched_on;
};

/* Each ABI's structure for the loaded job starts with this. */
struct drm_job {
	const struct job *job;
	struct arena *work;
	struct drm_failure failure;
	struct drm_times times;
	bool reopened; /* the driver gets one second chance for each job */
};

/* A function that gives -1 has either noted a failure, or reported an error. */
struct drm_abi {
	unsigned number;
	size_t job_size;
	unsigned max_programs; /* 0 for no limit */
	const char *clock;     /* what the host's time for a call includes */
	const char *reopened;  /* a remark for a job that needed its second try, or NULL */

	/* Builds what is to be sent, with no call. An error in `a` names a rule that it breaks. */
	int (*prepare)(struct drm *drm, struct arena *a);

	int (*load)(struct drm *drm);
	int (*submit)(struct drm *drm);
	void (*fetch)(struct drm *drm);

	/* Gives back all that load() took, even if that failed. */
	void (*release)(struct drm *drm);

	struct drm_cause (*explain)(const struct drm *drm);
};

extern const struct drm_abi drm_abi1, drm_abi2, drm_abi3;

/* node.c. No call is repeated: an interrupted job may have run. */
int drm_call(struct drm *drm, enum drm_step step, uint32_t request, void *argument);
int drm_map(struct drm *drm, uint64_t offset, size_t size, bool writable, struct memory *m);
void drm_unmap(struct drm *drm, struct memory *m);

/* Nothing may be mapped. */
int drm_reopen(struct drm *drm);

/* False also where sysfs does not tell. */
bool drm_is_wedged(const struct drm *drm);

/* A buffer of the driver's, with a spare page. Zero-initialise. */
struct drm_buffer {
	uint32_t handle;
	bool exists;
	struct memory mapping;
};

int drm_buffer_new(struct drm *drm, struct drm_buffer *b, uint64_t size, struct span content);
void drm_buffer_free(struct drm *drm, struct drm_buffer *b);

/* job.c */
extern const struct backend_driver drm_driver;
struct drm_cause drm_find_cause(const struct drm *drm, const struct drm_cause *table);

/* times.c. What the driver does not have, or shows only to root, is left out. */
int drm_times_begin(struct drm *drm);
int drm_times_sample(struct drm *drm, struct outcome *outcome);
int drm_times_finish(struct drm *drm, struct outcome *outcome);
void drm_times_end(struct drm *drm);

#endif
