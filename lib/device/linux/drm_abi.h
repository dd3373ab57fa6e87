/* The calls of Linux's `ane` driver in its ABIs 0 and 1, with its names. No kernel ships them. */
#ifndef ANE_DEVICE_LINUX_DRM_ABI_H
#define ANE_DEVICE_LINUX_DRM_ABI_H

#include <stdint.h>

enum {
	DRM_LAST_ABI = 1,
	DRM_SLOTS = 32,
	DRM_WEIGHTS_ALIGNMENT = 16,
};

/* The major is the ABI. The strings have no NUL. */
struct drm_version {
	int32_t major, minor, patch, pad;
	uint64_t name_len, name, date_len, date, desc_len, desc;
};

struct drm_bo_init {
	uint32_t handle, pad;
	uint64_t size, offset; /* that to map it at */
};

struct drm_bo_free {
	uint32_t handle, pad;
};

struct drm_submit {
	uint64_t tsk_size;	    /* of all tasks */
	uint32_t td_count, td_size; /* of the first */
	uint32_t handles[DRM_SLOTS];
	uint32_t btsp_handle, pad; /* a copy of the first task */
};

/* As _IOWR('d', number, type) would give on arm64. */
#define DRM_CALL(number, type) ((uint32_t)(0xc0006400U | sizeof(type) << 16 | (number)))

#define DRM_VERSION DRM_CALL(0x00, struct drm_version)
#define DRM_BO_INIT DRM_CALL(0x41, struct drm_bo_init)
#define DRM_BO_FREE DRM_CALL(0x42, struct drm_bo_free)
#define DRM_SUBMIT DRM_CALL(0x43, struct drm_submit)

#endif
