/* The record of accesses. Each reaches the disk before it is made, so the last is the fatal one. */
#ifndef ANE_DEVICE_LOG_H
#define ANE_DEVICE_LOG_H

#include "regdb/site.h"

/* Both borrow `path` and `d`. Every other function accepts NULL for no log. */
struct access_log *log_open(const char *path, struct diag *d);
void log_close(struct access_log *log);

int log_unit(struct access_log *log, const struct unit *u);
int log_remark(struct access_log *log, const char *text);
int log_write(struct access_log *log, const struct site *site, uint64_t value);

/* A read's line stays open until it has returned. `value` is NULL if it failed. */
int log_read(struct access_log *log, const struct site *site);
int log_result(struct access_log *log, const uint64_t *value);

#endif
