/* What anefw info has found out, for its text and its JSON. */
#ifndef ANE_ANEFW_INFO_H
#define ANE_ANEFW_INFO_H

#include "disasm/image/identify.h"
#include "disasm/load/img4.h"

struct info {
	const char *name;
	struct span file;
	struct img4 wrapper; /* its `type` is NULL if there is none */

	const struct image *image; /* NULL, with the rest unset, if it could not be loaded */
	const struct firmware_db *fw;
	const char *uuid; /* or NULL */
	size_t nauthenticated;
	struct rtkit rtkit;
	struct identity identity;
};

void info_write_text(struct out *o, const struct info *info);
void info_write_json(struct out *o, const struct info *info);

/* Two digits a byte. */
void write_hex_bytes(struct out *o, struct span bytes);

/* Such as "r-x". */
const char *segment_protection(const struct image_segment *s);

#endif
