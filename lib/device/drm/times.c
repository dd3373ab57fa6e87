/*
 * The times that drivers measure themselves. Each of these is in some versions only:
 *
 *   ane_stats, in the device's folder     how long the engine has been busy, with ABIs 1 and 2
 *   debugfs ane_t6021/trace_td            a trace of each call, with ABI 2
 *   debugfs ane-hN/DEVICE/execute         the phases of the last call, with ABI 3
 *
 * Their counts are shared by all users, so they are read after each call and never reset.
 */
#include <glob.h>
#include <limits.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"
#include "device/drm/private.h"
#include "device/linux/sysfs.h"
#include "device/task_trace.h"

#define TRACE_SWITCH "module/ane_t6021/parameters/trace_td"
#define TRACE_FILE "kernel/debug/ane_t6021/trace_td"

enum {
	MAX_PHASES = 32,
};

static struct span next_word(struct span *line)
{
	struct span word;

	*line = span_trim(*line);
	span_cut(line, ' ', &word);
	return word;
}

/* Of the line that starts with the key; 0 if there is none. */
static uint64_t find_count(struct span text, const char *key)
{
	struct span line;
	uint64_t n = 0;

	while (text_next_line(&text, &line))
		if (name_is(key, next_word(&line)) && parse_uint(next_word(&line), &n))
			return n;
	return 0;
}

static int add_sample(struct outcome *outcome, struct span name, double us)
{
	struct phase *p = NULL;

	ARRAY_EACH(struct phase, known, outcome->phases, outcome->nphases)
		if (span_equal(span_of_string(known->name), name))
			p = known;
	if (!p && outcome->nphases == MAX_PHASES)
		return 0;
	if (!p) {
		if (!(p = ARENA_PUSH(&outcome->arena, outcome->phases, outcome->nphases)))
			return -1;
		*p = (struct phase){ arena_string(&outcome->arena, name), 0, 0, us, us };
	}
	p->n++;
	p->mean_us += (us - p->mean_us) / (double)p->n;
	p->minimum_us = MIN(p->minimum_us, us);
	p->maximum_us = MAX(p->maximum_us, us);
	return p->name ? 0 : -1;
}

/* A row is a name and four times, the last call's first. A row with no fraction is a count. */
static int read_phases(struct drm_times *t, struct span text, struct outcome *outcome)
{
	uint64_t before = t->ncalls, whole, tenths;
	struct span line, digits;

	t->ncalls = find_count(text, "executes");
	if (!outcome || t->ncalls - before > 1)
		return 0;
	while (text_next_line(&text, &line)) {
		struct span name = next_word(&line), last = next_word(&line);

		if (span_cut(&last, '.', &digits) && parse_uint(digits, &whole) && last.len == 1 &&
		    parse_uint(last, &tenths) &&
		    add_sample(outcome, name, (double)whole + (double)tenths / 10) < 0)
			return -1;
	}
	return 0;
}

static int read_counters(struct drm_times *t, struct span text, struct outcome *outcome)
{
	struct drm_times before = *t;

	t->ncalls = find_count(text, "jobs");
	t->busy_ns = find_count(text, "busy_ns");
	if (!outcome || t->ncalls - before.ncalls != 1 || t->busy_ns < before.busy_ns)
		return 0;
	return add_sample(outcome, span_of_string("busy"),
			  (double)(t->busy_ns - before.busy_ns) / 1e3);
}

/* Without an outcome it only notes the counts. It drops a sample that includes another's call. */
int drm_times_sample(struct drm *drm, struct outcome *outcome)
{
	struct drm_times *t = &drm->job->times;
	const char *path = t->phases ? t->phases : t->counters;
	struct file f;
	int status;

	if (!path || file_open(&f, path, LOC_NONE, NULL) < 0)
		return 0;
	status = (t->phases ? read_phases : read_counters)(t, f.bytes, outcome);
	file_close(&f);
	return status;
}

/* Of several engines, the one whose folder has the name of our device. */
static const char *find_phases(const struct drm *drm, struct arena *a)
{
	const char *pattern = arena_printf(a, "%s/kernel/debug/ane-h*/*/execute", drm->sysfs);
	char real[PATH_MAX];
	const char *own = arena_printf(a, "/%s/execute",
				       realpath(drm->folder, real) ? path_last_part(real) : "");
	const char *path = NULL;
	glob_t found = { 0 };

	if (pattern && own && glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (found.gl_pathc == 1 || strstr(found.gl_pathv[i], own))
				path = arena_printf(a, "%s", found.gl_pathv[i]);
	globfree(&found);
	return path;
}

/* Switching it on empties it, even if it is on already. */
static int start_trace(struct drm *drm)
{
	struct drm_times *t = &drm->job->times;
	int error;

	if ((error = sysfs_write(drm->sysfs, TRACE_SWITCH, "1")))
		return diag_error(drm->dev->diag, LOC_NONE, "cannot write to %s/%s: %s; %s",
				  drm->sysfs, TRACE_SWITCH, strerror(error),
				  error == ENOENT ? "this driver keeps no trace of tasks"
						  : "a trace of tasks takes root");
	t->switched_on = !t->tracing;
	t->tracing = true;
	return 0;
}

int drm_times_begin(struct drm *drm)
{
	struct drm_times *t = &drm->job->times;
	struct arena *a = drm->job->work;

	if (drm->sysfs) {
		t->phases = drm->abi == &drm_abi3 ? find_phases(drm, a) : NULL;
		t->counters = arena_printf(a, "%s/ane_stats", drm->folder);
		t->tracing = drm->dev->traces_tasks && (sysfs_says(drm->sysfs, TRACE_SWITCH, "Y") ||
							sysfs_says(drm->sysfs, TRACE_SWITCH, "1"));
	}
	if (drm->job->job->trace_tasks && start_trace(drm) < 0)
		return -1;
	return drm_times_sample(drm, NULL);
}

/* A trace that we did not empty may have been full before our calls. */
static int read_trace(const struct drm *drm, const struct file *f, struct outcome *outcome,
		      struct arena *a)
{
	bool wanted = drm->job->job->trace_tasks;
	struct task_trace t;

	if (task_trace_parse(&t, f->name, f->bytes, a) < 0)
		return wanted ? -1 : 0;
	if (t.ndropped && !wanted)
		return 0;
	for (size_t i = t.ncalls - MIN(t.ncalls, outcome->nruns); i < t.ncalls; i++)
		if (add_sample(outcome, span_of_string("call_to_ack"), t.calls[i].acknowledge_us) <
			    0 ||
		    add_sample(outcome, span_of_string("ack_to_finish"), t.calls[i].finish_us) < 0)
			return -1;
	if (!wanted)
		return 0;
	outcome->task_trace =
		(struct span){ arena_copy(&outcome->arena, t.used.data, t.used.len), t.used.len };
	return outcome->task_trace.data ? 0 : -1;
}

int drm_times_finish(struct drm *drm, struct outcome *outcome)
{
	bool wanted = drm->job->job->trace_tasks;
	struct arena a = { .diag = wanted ? drm->dev->diag : NULL };
	const char *path;
	struct file f;
	int status;

	if (!drm->job->times.tracing)
		return 0;
	path = arena_printf(drm->job->work, "%s/" TRACE_FILE, drm->sysfs);
	if (!path || file_open(&f, path, LOC_NONE, a.diag) < 0)
		return wanted ? -1 : 0;
	status = read_trace(drm, &f, outcome, &a);
	file_close(&f);
	arena_release(&a);
	return status;
}

void drm_times_end(struct drm *drm)
{
	if (drm->job->times.switched_on)
		sysfs_write(drm->sysfs, TRACE_SWITCH, "0");
}
