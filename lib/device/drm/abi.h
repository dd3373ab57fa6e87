/* The calls of Linux's `ane` drivers, with their names. No mainline kernel ships them. */
#ifndef ANE_DEVICE_DRM_ABI_H
#define ANE_DEVICE_DRM_ABI_H

#include <stdint.h>

/* The major is the ABI. The strings have no NUL. */
struct drm_version {
	int32_t major, minor, patch, pad;
	uint64_t name_len, name, date_len, date, desc_len, desc;
};

struct drm_get_caps {
	uint32_t flags, size, abi_version;
	uint32_t chip_family; /* 16 for H16 */
	uint32_t section_size, bind_size, exec_io_size, pad;
};

/* ABIs 0 to 2 */

struct drm_bo_init {
	uint32_t handle, pad;
	uint64_t size, offset; /* that to map it at */
};

struct drm_bo_free {
	uint32_t handle, pad;
};

/* ABIs 0 and 1 */

enum {
	DRM_SLOTS = 32,
	DRM_WEIGHTS_ALIGNMENT = 16,
};

struct drm_submit {
	uint64_t tsk_size;	    /* of all tasks */
	uint32_t td_count, td_size; /* of the first */
	uint32_t handles[DRM_SLOTS];
	uint32_t btsp_handle, pad; /* a copy of the first task */
};

/* ABI 2 */

enum {
	DRM_MAX_PROGRAMS = 250,
	DRM_PRIORITY = 2,
	DRM_TIMEOUT_MS = 5000,
};

struct drm_section {
	uint32_t id, bo_handle;
	uint64_t size, offset;
};

struct drm_prog_load {
	uint64_t sections_ptr, generic_ptr;
	uint32_t section_count, generic_count, prog_id_out, pad;
};

struct drm_proc_create {
	uint32_t prog_id, proc_id_out;
};

struct drm_exec_io {
	uint32_t buffer_id, bo_handle;
	uint32_t type, flags; /* the type is 1 for an output */
	uint64_t reserved, size;
};

struct drm_exec {
	uint32_t prog_id, proc_id, priority, timeout_ms, count, pad;
	uint64_t io_ptr;
};

/* ABI 3 */

enum {
	DRM_SURFACES = 4,
	DRM_WIDE_SURFACES = 16,
	DRM_DIRECTION_INPUT = 1,
	DRM_DIRECTION_OUTPUT = 2,
	DRM_EXEC_IN_PLACE = 1,
	DRM_FILL = 0xff, /* what an output is filled with before a call that copies */

	DRM_MINOR_MAPS = 1,
	DRM_MINOR_WIDE = 2,
	DRM_EREMOTEIO = 121, /* only Linux has a name for it */
};

struct drm_h16_section {
	uint32_t kind, size;
	uint64_t data_ptr;
};

/* What the two loads start with. */
struct drm_h16_program {
	uint64_t hwx_ptr, hwx_size, sections_ptr;
	uint32_t section_count, flags, surface_count, pad;
};

struct drm_h16_load {
	struct drm_h16_program program;
	uint64_t surface_size[DRM_SURFACES];
	uint32_t surface_direction[DRM_SURFACES];
};

struct drm_h16_load_wide {
	struct drm_h16_program program;
	uint64_t surface_size[DRM_WIDE_SURFACES];
	uint32_t surface_direction[DRM_WIDE_SURFACES];
};

struct drm_h16_buffer {
	uint64_t ptr, size;
};

struct drm_h16_exec {
	uint64_t buffers_ptr;
	uint32_t count, flags;
};

#define DRM_SURFACE_OFFSET(i) (((uint64_t)(i) + 1) << 32)

/* As _IOW('d', number, type) and _IOWR would give on arm64. */
#define DRM_IOW(number, type) ((uint32_t)(0x40006400U | sizeof(type) << 16 | (number)))
#define DRM_IOWR(number, type) (0x80000000U | DRM_IOW(number, type))

#define DRM_VERSION DRM_IOWR(0x00, struct drm_version)
#define DRM_GET_CAPS DRM_IOWR(0x40, struct drm_get_caps)
#define DRM_BO_INIT DRM_IOWR(0x41, struct drm_bo_init)
#define DRM_BO_FREE DRM_IOWR(0x42, struct drm_bo_free)
#define DRM_SUBMIT DRM_IOWR(0x43, struct drm_submit)
#define DRM_PROG_LOAD DRM_IOWR(0x44, struct drm_prog_load)
#define DRM_PROC_CREATE DRM_IOWR(0x45, struct drm_proc_create)
#define DRM_EXEC DRM_IOWR(0x46, struct drm_exec)
#define DRM_H16_LOAD DRM_IOWR(0x47, struct drm_h16_load)
#define DRM_H16_EXEC DRM_IOW(0x48, struct drm_h16_exec)
#define DRM_H16_LOAD_WIDE DRM_IOWR(0x49, struct drm_h16_load_wide)

#endif
