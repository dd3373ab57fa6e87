/* The dataflow graph in Graphviz's language. */
#ifndef ANE_REPORT_DOT_H
#define ANE_REPORT_DOT_H

#include "report/program/analysis.h"

int dot_write(const struct report_request *a);

/* The same for the layers. It gives 1 if some task is in none. */
int dot_write_layers(const struct report_request *a);

#endif
