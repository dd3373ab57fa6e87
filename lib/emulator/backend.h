/* The device `sim`: a simulated chip or a stand-in for a driver, used by the same code as real
 * ones. */
#ifndef ANE_EMULATOR_BACKEND_H
#define ANE_EMULATOR_BACKEND_H

#include "device/backend.h"

extern const struct backend sim_backend;

/* Whether it is a simulated chip that the user did not name. */
bool sim_is_default_chip(struct device *dev);

#endif
