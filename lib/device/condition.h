/* What a device will allow, asked beforehand, for those who would sooner skip a word than fail. */
#ifndef ANE_DEVICE_CONDITION_H
#define ANE_DEVICE_CONDITION_H

#include "device/device.h"

/* These three make no access. */
bool device_is_saved(const struct device *dev);
bool device_allows_writes(const struct device *dev);
bool device_shows_power(const struct device *dev);

struct device_condition {
	uint32_t off; /* a bit for each power word that is known not to be on */
	bool faulted; /* a DART has */
};

int device_condition(struct device *dev, struct device_condition *now);

/* Why the site cannot be read just now, or NULL. device_avoids() has the reasons that last. */
const char *device_hinders(const struct device *dev, const struct device_condition *now,
			   const struct site *site);

#endif
