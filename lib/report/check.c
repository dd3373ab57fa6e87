#include "report/analysis.h"

int check_report(const struct analysis *a)
{
	return diag_error(a->arena->diag, LOC_NONE, "--check is not written yet");
}
