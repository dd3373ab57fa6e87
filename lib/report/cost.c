#include "report/analysis.h"

int cost_report(const struct analysis *a)
{
	return diag_error(a->arena->diag, LOC_NONE, "--cost is not written yet");
}
