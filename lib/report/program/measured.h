/* The column of the cost's table that has a driver's times for the tasks. */
#ifndef ANE_REPORT_MEASURED_H
#define ANE_REPORT_MEASURED_H

#include "base/columns.h"
#include "device/task_trace.h"
#include "report/program/analysis.h"

/* Zero-initialised, there is no such column, and the functions below add nothing. */
struct measured_column {
	struct task_times times;
	size_t nrows; /* so far, of the traced procedure */
	double sum_us;
};

/* Reads the trace that the request names, if it does. */
int measured_open(struct measured_column *m, const struct report_request *a);

void measured_add_heading(const struct measured_column *m, struct columns *rows, const char *text);
void measured_add_task(struct measured_column *m, struct columns *rows, size_t index);
void measured_add_total(const struct measured_column *m, struct columns *rows);

/* What the column leaves unsaid: as a note under the table, or as the key "measured". */
void measured_write_note(const struct measured_column *m, const struct report_request *a);

#endif
