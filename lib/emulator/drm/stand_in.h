/*
 * Stand-ins for Linux's `ane` drivers, with the simulator for an engine. They take the system calls
 * of a client. They were written from the drivers' rules, and share neither their structures nor
 * their checks with our client, so that a mistake on either side shows.
 */
#ifndef ANE_EMULATOR_DRM_STAND_IN_H
#define ANE_EMULATOR_DRM_STAND_IN_H

#include "device/backend.h"

/*
 * The driver of that generation, as after a boot. `version` is MAJOR[.MINOR], or NULL for the
 * latest. It borrows `db` and `d`. Close every file before it is freed.
 */
struct stand_in *stand_in_new(struct regdb *db, struct generation *gen, const char *version,
			      struct diag *d);
void stand_in_free(struct stand_in *s);

/* While that is set, a job ends with EINTR before its next task. It may be NULL. */
void stand_in_watch(struct stand_in *s, const volatile sig_atomic_t *interrupted);

/* Why the last call failed, which no real driver tells. */
const struct stall_notice *stand_in_notice(const struct stand_in *s);

/* NULL without memory. */
struct stand_in_file *stand_in_open(struct stand_in *s);
void stand_in_close(struct stand_in_file *f);

/*
 * These give 0 or an errno, which is ENOSYS for a job that the simulator cannot run. Pointers in an
 * argument are this process's.
 */
int stand_in_ioctl(struct stand_in_file *f, uint32_t request, void *argument);
int stand_in_mmap(struct stand_in_file *f, uint64_t offset, bool writable, struct memory *m);

/* False if that is no mapping of the driver's. */
bool stand_in_munmap(struct stand_in *s, const void *bytes);

#endif
