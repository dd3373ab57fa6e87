#include "report/analysis.h"

int summary_report(const struct analysis *a)
{
	return diag_error(a->arena->diag, LOC_NONE, "--summary is not written yet");
}
