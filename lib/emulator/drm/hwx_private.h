/* The state of hwx_validate(), which hwx.c shares with descriptors.c. */
#ifndef ANE_EMULATOR_DRM_HWX_PRIVATE_H
#define ANE_EMULATOR_DRM_HWX_PRIVATE_H

#include "emulator/drm/private.h"

enum {
	MAX_RANGES = MAX_SURFACES + 8,
	MAX_NAME_BYTES = 256, /* with the NUL */
	PORT_NAME = 0x18,     /* where a port's command has it, in 8 bytes */
};

struct taken_ranges {
	struct {
		uint64_t start, size;
	} at[MAX_RANGES];
	size_t n;
};

/* Bytes outside a span read as zero, so the checks can go on to the end of a step after one fails.
 */
struct validator {
	struct span file;
	struct hwx_contents *h;
	const char *broken; /* the first rule that is */
	bool lenient;
	size_t max_surfaces;

	struct taken_ranges addresses, section_addresses, file_bytes;
	const struct hwx_part *sections[MAX_RANGES];
	struct span ports[MAX_SURFACES], tensors[MAX_SURFACES];
	struct span symbol_table, relocations;
	size_t nsections, nports, ntensors;
	bool has_page_zero, has_banner, has_note;
};

static inline bool require(struct validator *v, bool holds, const char *rule)
{
	if (!holds && !v->broken)
		v->broken = rule;
	return !v->broken;
}

static inline bool is_zero_between(struct span s, size_t from, size_t to)
{
	return from >= to || span_is_zero(span_clip(s, from, to - from));
}

/* descriptors.c */
void validate_tensors(struct validator *v);
void validate_program(struct validator *v, const struct program *tasks);

#endif
