/*
 * What a generation wants of the tasks that are made from layers: figures that bound the choices,
 * and the words that each kind of task has. The files in regdb/lower say what each one means.
 */
#ifndef ANE_REGDB_LOWERING_H
#define ANE_REGDB_LOWERING_H

#include "regdb/claims.h"
#include "regdb/name.h"
#include "regdb/regdb.h"

/* Each with its least and its greatest value. One that no file gives is 0. */
#define LOWERING_FIGURES(X)                        \
	X(kernel_bytes, 1 << 12, 1 << 28)          \
	X(streamed_kernel_bytes, 1 << 12, 1 << 28) \
	X(most_kernel_size, 3, 255)                \
	X(most_stride, 1, 255)                     \
	X(most_pool_size, 2, 255)                  \
	X(most_core_pool_size, 0, 255)             \
	X(palette_widths, 0, 0x1fe)                \
	X(runtime_block, 1, 32)                    \
	X(runtime_groups, 0, 1)                    \
	X(kernel_groups, 0, 1)                     \
	X(integer_kernels, 0, 1)                   \
	X(uint8_kernels, 0, 1)                     \
	X(binary_kernels, 0, 1)                    \
	X(upsampling, 0, 3)                        \
	X(repeats_edges, 0, 1)                     \
	X(planar_averages, 0, 1)                   \
	X(folded_channels, 0, 1 << 16)             \
	X(fetches_broadcasts, 0, 1)                \
	X(l2_bytes, 1 << 12, 1 << 28)              \
	X(resident_bytes, 0, 1 << 28)              \
	X(spare_l2_bytes, 0, 1 << 28)              \
	X(live_block_bytes, 1, 1 << 28)            \
	X(pixel_group, 1, 256)                     \
	X(window_pixels, 1, 256)                   \
	X(most_strip_shift, 0, 8)                  \
	X(most_stack_log2, 0, 5)                   \
	X(most_block_log2, 0, 7)                   \
	X(small_source_block_log2, 0, 7)           \
	X(transposing_block_log2, 0, 7)            \
	X(small_source_pixels, 0, 1 << 16)         \
	X(small_runtime_kernels, 0, 1)             \
	X(states_round_stride, 0, 1)               \
	X(least_patch_log2, 0, 15)                 \
	X(most_patch_log2, 0, 15)                  \
	X(direct_strip, 0, 1 << 16)                \
	X(direct_pooling_strip, 0, 1 << 16)        \
	X(bad_last_strip, 0, 1 << 16)              \
	X(ring_bytes, 1, 1 << 16)                  \
	X(planar_ring_channels, 1, 1 << 16)        \
	X(dependency_reach, 1, 1 << 16)            \
	X(reader_reach, 0, 16)                     \
	X(dependency_mode, 1, 255)                 \
	X(batch_dependency_mode, 1, 255)

struct lowering_figures {
#define X(name, least, most) uint32_t name;
	LOWERING_FIGURES(X)
#undef X
};

/* What a word may depend on, besides the traits of claims.h. */
#define TRAIT_FIRST (TRAIT_NEVER << 0)
#define TRAIT_LAST (TRAIT_NEVER << 1)
#define TRAIT_LIVE_BEFORE (TRAIT_NEVER << 2) /* L2 holds a tensor when the task starts */
#define TRAIT_LIVE_AFTER (TRAIT_NEVER << 3)
#define TRAIT_RESULT_SCRATCH (TRAIT_NEVER << 4)
#define TRAIT_KERNEL_SCRATCH (TRAIT_NEVER << 5)
#define TRAIT_SOURCE_INT8 (TRAIT_NEVER << 6) /* these two, wherever the tensor lies */
#define TRAIT_RESULT_INT8 (TRAIT_NEVER << 7)
#define TRAIT_INT8_WEIGHTS (TRAIT_NEVER << 8)
#define TRAIT_ZERO_POINTS (TRAIT_NEVER << 9)
#define TRAIT_TRANSPOSED_BLOCKS (TRAIT_NEVER << 10) /* a core transposes several channels */
#define TRAIT_RUNTIME_LANE (TRAIT_NEVER << 11) /* of an element: its core fetches such a kernel */
#define TRAIT_OVERWRITES (TRAIT_NEVER << 12)   /* scratch that a task within reach has read */

/* What a word may hold in place of a constant. The field gets its low bits. */
enum word_variable {
	WORD_CONSTANT,
	WORD_TASK,   /* the task's index */
	WORD_NUMBER, /* that plus 1 */
	WORD_LIVE_BLOCKS,
	WORD_TASKS_SINCE_READER,
	WORD_BLOCK_CHANNELS,
	WORD_SOURCE_INTERLEAVE,
	WORD_SOURCE2_INTERLEAVE,
	WORD_RESULT_INTERLEAVE,
	NWORD_VARIABLES
};

struct lowering_word {
	uint64_t when, unless; /* sets of traits */
	struct ref ref;
	enum word_variable variable;
	uint32_t bits;
};

struct lowering_rules {
	struct lowering_figures figures;
	struct lowering_word *words; /* where they overlap, the later one counts */
	size_t nwords;
};

/* Sets `gen->lowering`, once. A generation that has no rules is an error at `at`. */
int lowering_rules_load(struct regdb *db, struct generation *gen, struct loc at);

/* Those of each generation that has any. */
int lowering_rules_load_all(struct regdb *db);

#endif
