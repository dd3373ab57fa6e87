/* What is known of the firmware: its files, commands, patchbay tags and system registers. */
#ifndef ANE_REGDB_FIRMWARE_H
#define ANE_REGDB_FIRMWARE_H

#include "regdb/regdb.h"

enum command_direction {
	COMMAND_DIRECTION_UNKNOWN,
	COMMAND_TO_FIRMWARE,
	COMMAND_TO_HOST,
	COMMAND_BOTH_WAYS,
};

/* The first member of each of the four below. */
struct firmware_fact {
	const char *key, *doc;
	struct evidence evidence;
};

struct firmware_command {
	struct firmware_fact fact; /* its name */
	uint32_t id;
	enum command_direction direction;
};

struct firmware_tag {
	struct firmware_fact fact; /* four characters, as people write them */
	bool is_soc_id;
};

struct firmware_register {
	struct firmware_fact fact; /* as in S3_3_C15_C8_0 */
	uint32_t encoding;
	const char *name;
};

struct firmware_file {
	struct firmware_fact fact; /* a glob for its name */
	uint32_t *ids;		   /* of the SoCs that run it */
	size_t nids;
	const struct generation *generation; /* where its name says so */
};

struct firmware_facts {
	struct firmware_fact **at;
	size_t n;
};

struct firmware_db {
	struct firmware_facts commands, tags, registers, files;
};

/* Reads regdb/firmware/ and the overlays, once. It lives as long as `db`. NULL after an error. */
const struct firmware_db *regdb_firmware(struct regdb *db);

/* Each gives NULL for what is unknown. */
const struct firmware_command *firmware_command(const struct firmware_db *fw, const char *name);
const struct firmware_tag *firmware_tag(const struct firmware_db *fw, const char *tag);
const struct firmware_file *firmware_file(const struct firmware_db *fw, const char *file_name);
const char *command_direction_name(enum command_direction direction);

/* `encoding` is bits 20 to 5 of an mrs or msr instruction. */
const char *firmware_system_register(const struct firmware_db *fw, uint32_t encoding);

#endif
