/* Private to loader/. */
#ifndef ANE_LOADER_PRIVATE_H
#define ANE_LOADER_PRIVATE_H

#include "container/container.h"
#include "loader/load.h"
#include "loader/loader.h"

enum {
	ABI3_NAME_LENGTH = 7,
	ABI3_COMMANDS = 64,
	ABI3_PORTS = 4,
	ABI3_WIDE_PORTS = 16,
};

enum loader_rule {
	LOADER_GENERATION,
	LOADER_CONTAINER,
	LOADER_SLOTS,
	LOADER_PORTS,
	LOADER_STREAM,
	LOADER_SECTIONS,
	LOADER_JSON,
	WRAPPER_HEADER,
	WRAPPER_ORDER,
	WRAPPER_SIZES,
	WRAPPER_GUESS,
	HWX_HEADER,
	HWX_COMMANDS,
	HWX_SEGMENTS,
	HWX_NAMES,
	HWX_TENSORS,
	HWX_DESCRIPTOR,
	HWX_SYMBOLS,
	HWX_REGISTERS,
	HWX_RELOCATIONS,
	HWX_WEIGHTS,
	NLOADER_RULES,
};

struct loader_checker {
	const struct program *p;
	const struct procedure *proc; /* the only one */
	enum loader loader;
	size_t task; /* that findings are about, or NO_TASK */
	struct findings *found;
	struct arena *arena;
	bool failed;
};

PRINTF_LIKE(4, 5)
void loader_note(struct loader_checker *c, bool error, enum loader_rule rule, const char *fmt, ...);
#define loader_refuses(c, ...) loader_note(c, true, __VA_ARGS__)
#define loader_remarks(c, ...) loader_note(c, false, __VA_ARGS__)

/* An error unless the loader runs the generation of `p`. */
int loader_require_generation(enum loader loader, const struct program *p, struct diag *d);

/* The same as loader_check(), for a program whose sections are still to be made from it. */
int loader_check_for_sections(const struct program *p, enum loader loader, struct findings *found,
			      struct arena *a);

size_t loader_count_ports(const struct procedure *proc, enum role role);

/* folder_rules.c. `stored` has the stream as the folder holds it. */
void loader_check_folder(struct loader_checker *c, const struct program *stored);

/* wrapper_rules.c, hwx_rules.c, segment_rules.c and descriptor_rules.c */
void loader_check_wrapper(struct loader_checker *c, const struct program *wrapper, bool has_table);
void loader_check_hwx(struct loader_checker *c);
void loader_check_segments(struct loader_checker *c);
void loader_check_descriptors(struct loader_checker *c);

/* adapt.c. What to make of a procedure, and then the result. */
struct adaptation {
	const struct program *p;
	const struct procedure *proc; /* NULL if there is to be only one */
	const struct memory *slots;   /* as for load_make() */
	enum loader loader;
	enum container container;
	bool for_sections; /* they, or a table of ports, will go with it */
	bool for_device;   /* whose generation settles one that is assumed */

	const struct program *result; /* `p` if that will do, and else `made` */
	struct program *made;	      /* the caller frees it */
	uint64_t port_slots;	      /* in `p`; the result has its ports in the same order */
};

/* It fails, with an error for each rule, unless the result keeps them all. */
int loader_adapt(struct adaptation *how, struct diag *d);

/* load.c. The load of a result, which it borrows. */
int load_of_adaptation(struct load *load, const struct adaptation *how, struct arena *a);

#endif
