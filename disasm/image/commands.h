/* The table in which the firmware names the commands that it exchanges with the host. */
#ifndef ANE_DISASM_COMMANDS_H
#define ANE_DISASM_COMMANDS_H

#include "disasm/image/image.h"

struct host_command {
	uint64_t addr; /* of its entry */
	uint32_t id;
	const char *name;
};

struct command_table {
	struct host_command *at; /* in the table's order */
	size_t n;		 /* 0 if there is no table */
};

int command_table_find(struct command_table *t, const struct image *image, struct arena *a);

#endif
