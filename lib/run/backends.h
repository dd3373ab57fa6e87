/* Opens a device by the name that a user gives, be it a real one or the emulator. */
#ifndef ANE_RUN_BACKENDS_H
#define ANE_RUN_BACKENDS_H

#include "device/device.h"

/*
 * `spec` is sim[:SOC|:GEN[:VERSION]], m1n1[:PATH[:BAUD]], mem[:PATH[:SOC]], drm[:PATH] or
 * snapshot:FILE. The result borrows `db` and `d`.
 */
struct device *device_open(struct regdb *db, const char *spec, const struct device_options *options,
			   struct diag *d);

#endif
