/* A program as layers: assembler text for any target, the same as JSON, or a graph for Graphviz. */
#ifndef ANE_REPORT_LAYERS_H
#define ANE_REPORT_LAYERS_H

#include "model/join/join.h"
#include "report/program/analysis.h"

/*
 * Each gives -1 for trouble, 1 if some task is in no layer, and otherwise 0. The arrays go into the
 * folder `a->argument` unless that is NULL; the text names them as seen from `text_path`, which is
 * where it will lie, or NULL. With `a->json`, the text is the key "source" of that document.
 */
int layers_report(const struct report_request *a, const char *text_path);

/* The network of each procedure, in `a->arena`. It remarks on what they lack. */
int layers_of_program(const struct report_request *a, struct joined ***networks);

#endif
