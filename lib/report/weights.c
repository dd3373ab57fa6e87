#include "report/analysis.h"

int weights_report(const struct analysis *a)
{
	return diag_error(a->arena->diag, LOC_NONE, "--weights is not written yet");
}
