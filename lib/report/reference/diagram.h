/*
 * A register's bits as a picture in text, highest first:
 *
 *      31                   5 4      2 1  0
 *     +----------------------+--------+--+--+
 *     |......................| OpMode |..|a |
 *     +----------------------+--------+--+--+
 */
#ifndef ANE_REPORT_DIAGRAM_H
#define ANE_REPORT_DIAGRAM_H

#include "regdb/regmap.h"

void diagram_write(struct out *o, const struct reg *r);

/* The letter that stands for a field whose name does not fit its box, or 0. */
char diagram_key(const struct reg *r, const struct piece *p);

#endif
