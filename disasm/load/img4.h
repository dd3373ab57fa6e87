/* Image4, the DER wrapper in which Apple ships firmware: an IM4P, alone or signed in an IMG4. */
#ifndef ANE_DISASM_IMG4_H
#define ANE_DISASM_IMG4_H

#include "base/arena.h"

enum img4_compression {
	IMG4_PLAIN,
	IMG4_LZSS,
	IMG4_LZFSE,
};

struct img4_property {
	const char *name;
	bool is_number; /* or a boolean */
	uint64_t number;
	struct span bytes;
};

struct img4 {
	const char *name;      /* of the file, for messages */
	const char *container; /* "IMG4" or "IM4P" */
	const char *type, *description;
	struct span stored; /* the payload as the file has it */
	uint64_t stored_off;
	bool has_manifest;
	size_t nkeybags;		   /* with any, it is encrypted */
	enum img4_compression compression; /* if it is encrypted, as far as the wrapper says */
	bool has_size;
	uint64_t size; /* unpacked, as the wrapper states it */
	struct img4_property *properties;
	size_t nproperties;
};

bool is_img4(struct span file);

/* `w` borrows `file` and `name`. After an error it has what could be read. */
int img4_parse(struct img4 *w, const char *name, struct span file, struct arena *a);

/* Decompressed, if need be into `a`. An encrypted one is refused. */
int img4_payload(const struct img4 *w, struct span *payload, struct arena *a);

const char *img4_compression_name(enum img4_compression compression);

#endif
