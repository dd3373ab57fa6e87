/*
 * The register database: the shipped YAML files and the user's overlays. Opening it reads the small
 * catalogue of generations, chips and sources; a generation's registers are read on first use.
 */
#ifndef ANE_REGDB_REGDB_H
#define ANE_REGDB_REGDB_H

#include "base/file.h"
#include "base/ranges.h"
#include "regdb/arithmetic.h"
#include "regdb/regmap.h"
#include "regdb/rules.h"

enum {
	NOT_GIVEN = -1,
};

struct source {
	const char *key, *repository, *commit, *licence, *doc;
};

/* How tasks follow one another and pack their writes; program/packet.h has both. */
enum framing {
	FRAMING_UNKNOWN,
	FRAMING_LINKED,
	FRAMING_SIZED,
};

/* How well the layout of a generation's .hwx is known. */
enum container_evidence {
	CONTAINER_UNKNOWN,
	CONTAINER_REPORTED,
	CONTAINER_SEEN_WITHOUT_WEIGHTS,
	CONTAINER_SEEN,
};

/* The kernel streams that somebody has compared with the weights that went into them. */
enum known_kernels {
	KERNELS_DENSE = 1 << 0,	  /* fp16 at stride 1, in one group */
	KERNELS_STRIDED = 1 << 1, /* dense ones; a sparse one may always have a stride */
	KERNELS_GROUPED = 1 << 2,
	KERNELS_UINT8 = 1 << 3,
	KERNELS_TABLE = 1 << 4,	  /* an activation table opens each stream */
	KERNELS_SPARSE8 = 1 << 5, /* by the bits of a mask */
	KERNELS_SPARSE16 = 1 << 6,
	KERNELS_TEAM_COPIES = 1 << 7, /* each core of a team fetches a copy of its stream */
	KERNELS_TEAM_FIRST = 1 << 8,  /* only the first does */
	KERNELS_QUANTISED = 1 << 9,   /* int8, and a scale or zero point for each channel */
	KERNELS_PALETTE = 1 << 10,
	KERNELS_UPSAMPLED = 1 << 11,
	KERNELS_ROWS = 1 << 12, /* of the dense ones, only a 1x1 with one channel for each core */
};

/* Some of the database's files, as the documents that they hold. Most are read on first use. */
struct layer_list {
	struct regdb_document **at;
	size_t n;
	bool read, broken;
};

struct generation {
	const char *name, *doc;
	int64_t subtype, descriptor_version; /* or NOT_GIVEN */
	enum framing framing;
	struct names targets, chips, sources;

	uint32_t linux_abi;	       /* of the driver that runs it; 0 if there is none */
	struct ranges linux_registers; /* the addresses that this driver lets tasks write */
	bool linux_lenient;	       /* it allows for what Apple's compiler puts in an .hwx */

	/* The rest is there after regdb_load(). */
	const struct regmap *map;
	const struct bindings *bound;
	struct claims *claims; /* by a register's first cell */
	const struct generation *parent;
	const struct block *destination, *kernel; /* the DMA engines for results and for weights */
	const struct block **order; /* as the compiler writes them; it may not list them all */
	size_t norder;
	enum container_evidence container;
	uint32_t implied_debug_events; /* that the program descriptor counts for each task */
	bool long_attributes;
	unsigned known_kernels;	  /* KERNELS_... */
	bool probed;		  /* what its fields do was tried on hardware */
	bool weights_after_ports; /* in a section and a slot of their own, rather than slot 1 */
	int64_t first_port_slot, data_set_slot, core_mask; /* or NOT_GIVEN */
	uint32_t l2_bytes, strip_width;			   /* 0 where nobody knows */
	struct arithmetic_rule arithmetic[NARITHMETIC_POINTS];
	struct rule_entry *rules; /* all of them only after regdb_load_checks() */
	size_t nrules;
	const struct lowering_rules *lowering; /* NULL until lowering_rules_load() */

	struct regdb *db;
	struct layer_list file;
};

struct chip {
	const char *name, *doc;
	struct generation *generation; /* NULL where nobody knows */
	struct names sources;
	struct figure *figures; /* see chip.h; NULL if it has none */
};

struct regdb {
	struct arena arena;
	const char *folder;
	struct source *sources;
	struct generation **generations;
	struct generation *default_generation; /* for when nothing says which; may be NULL */
	struct chip *chips;
	size_t nsources, ngenerations, nchips;
	struct layer_list top; /* the catalogue files, then the overlays */
	uint64_t steps;	       /* of work so far; see schema_spend() */
	bool exhausted;

	struct layer_list checks, lower, mmio;
	struct soc **socs; /* see soc.h */
	size_t nsocs;
	const struct firmware_db *firmware; /* NULL until it is asked for */
};

/*
 * `overlays` are files or folders. The generations that they touch are checked at once, so that a
 * mistake never goes unnoticed. `d` must outlive the result, since later loads report there too.
 */
struct regdb *regdb_open(const char *folder, const char *const *overlays, size_t noverlays,
			 struct diag *d);

/* The same, as if the overlay of that name already held `pending`'s bytes. */
struct regdb *regdb_open_pending(const char *folder, struct names overlays,
				 const struct file *pending, struct diag *d);
void regdb_close(struct regdb *db);

/* Fills in the generation's registers, once. */
int regdb_load(struct regdb *db, struct generation *gen);

/* Completes the rules of the generations that are loaded, and of those that will be. */
int regdb_load_checks(struct regdb *db);

/* The checks, the lowering, every generation whose tasks can be decoded, and every SoC. */
int regdb_load_all(struct regdb *db);

/* By its name, a compiler's target or a chip; loaded. `at` places an error. */
struct generation *regdb_generation(struct regdb *db, struct span name, struct loc at);

/* Not loaded. NULL, without a message, if there is none. */
struct generation *regdb_find_generation(const struct regdb *db, struct span name);
struct generation *regdb_find_subtype(const struct regdb *db, uint32_t subtype);
const struct source *regdb_find_source(const struct regdb *db, const char *key);

const char *framing_name(enum framing framing);

#endif
