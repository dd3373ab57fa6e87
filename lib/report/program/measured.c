#include "report/program/measured.h"

#include <math.h>

#include "run/timing.h"

int measured_open(struct measured_column *m, const struct report_request *a)
{
	struct file f;
	int status;

	if (!a->options->task_times)
		return 0;
	if (file_open(&f, a->options->task_times, LOC_NONE, a->arena->diag) < 0)
		return -1;
	status = task_times_find(&m->times, f.name, f.bytes, a->p, a->db, a->arena);
	file_close(&f);
	return status;
}

void measured_add_heading(const struct measured_column *m, struct columns *rows, const char *text)
{
	if (m->times.procedure)
		columns_headings(rows, text);
}

static void add_cell(struct columns *rows, double us)
{
	json_double(rows->json, "measured_us", us);
	timing_add_cell(rows, us, 1);
}

void measured_add_task(struct measured_column *m, struct columns *rows, size_t index)
{
	const struct procedure *proc = m->times.procedure;

	if (!proc)
		return;
	m->nrows += index - proc->first_task < proc->ntasks;
	m->sum_us += m->times.us[index];
	add_cell(rows, m->times.us[index]);
}

/* All tasks together have a time, even though some of them have none. */
void measured_add_total(const struct measured_column *m, struct columns *rows)
{
	if (m->times.procedure)
		add_cell(rows,
			 m->nrows == m->times.procedure->ntasks ? m->times.total_us : m->sum_us);
}

static void write_text(struct out *o, const struct task_times *t)
{
	out_str(o, "\n  Measured: the mean of ");
	out_count(o, t->ncalls, "call");
	out_printf(o, ", %.1f us from the acknowledgement to the finish.\n", t->total_us);
	if (t->nshared == t->procedure->ntasks)
		out_str(o, "  All tasks were in flight at once, so none has a time of its own.\n");
	else
		out_printf(
			o,
			"  The last %zu tasks were in flight together, and took %.1f us in all. The\n"
			"  driver polls about every 50 us, so sums are surer than short tasks' times.\n",
			t->nshared, t->shared_us);
}

void measured_write_note(const struct measured_column *m, const struct report_request *a)
{
	const struct task_times *t = &m->times;

	if (!t->procedure)
		return;
	if (!a->json) {
		write_text(a->out, t);
		return;
	}
	json_object(a->json, "measured");
	json_uint(a->json, "calls", t->ncalls);
	json_double(a->json, "total_us", t->total_us);
	json_uint(a->json, "last_tasks", t->nshared);
	json_double(a->json, "last_tasks_us", t->shared_us);
	json_object_end(a->json);
}
