/*
 * Private to lib/lower/expand. Each operation takes the view that it is to fill, and then those
 * that it reads. After an error nothing more is added, so callers need not check for one.
 */
#ifndef ANE_LOWER_EXPAND_PRIVATE_H
#define ANE_LOWER_EXPAND_PRIVATE_H

#include "base/table.h"
#include "lower/expand/view.h"
#include "model/function.h"
#include "regdb/lowering.h"

enum {
	HALF_ONE = 0x3c00,
};

struct expander {
	struct steps *steps;
	struct arena *arena;
	const struct lower_target *target;
	const struct lowering_figures *figures;
	const struct layer *layer; /* in hand */

	struct table writes; /* the strides with which each block of a storage was written */
	struct out constants;
	bool failed, storage_remarked;
	struct storage spare; /* what views refer to once memory has run out */
};

#define expand_error(e, ...)                                                               \
	((void)((e)->failed || diag_error((e)->arena->diag, (e)->layer->at, __VA_ARGS__)), \
	 (void)((e)->failed = true))

/* A layer's function as the cores apply it: factor * activation(scale * x). */
struct step_function {
	const char *fitted; /* its name, unless there is none or the user gave the table */
	enum activation activation;
	uint16_t *table;
	double scale, factor;
};

#define NO_FUNCTION ((struct step_function){ NULL, ACTIVATION_NONE, NULL, 1, 1 })

/* storage.c */

/* `n` numbers of 0, or NULL. */
uint16_t *expand_numbers(struct expander *e, uint64_t n);

/* The bits of the nearest fp16. One that is too large is an error. */
uint16_t expand_half(struct expander *e, double v);

struct step_view expand_storage(struct expander *e, struct storage s);

/* Of fp16. The second has its adjacent elements along another axis than the width. */
struct step_view expand_temporary(struct expander *e, const uint32_t shape[static NAXES]);
struct step_view expand_temporary_along(struct expander *e, const uint32_t shape[static NAXES],
					unsigned inner);

struct step_view expand_constant(struct expander *e, const struct layer_array *array);

/* Puts it on the list of storages, once. */
void expand_use(struct expander *e, struct storage *s);

/* steps.c */

/* Each leaves its operand as it is, until the caller says more. */
struct step step_on_cores(enum ne_mode mode, struct step_view dst, struct step_view src);
struct step step_on_planar(enum task_kind kind, struct step_view dst, struct step_view src);

/*
 * Adds the steps that do its work, whatever its sizes and the formats and layouts of its views. It
 * works out `in`, `out` and `transposes`.
 */
void expand_step(struct expander *e, struct step s);

uint32_t expand_most_extent(const struct expander *e, unsigned axis);

/* move.c */

/* Between any two movable views. An extent of 1 is broadcast. */
void expand_copy(struct expander *e, struct step_view dst, struct step_view src);

/* The view itself if it is plain, or else a copy. */
struct step_view expand_plain(struct expander *e, struct step_view v);

void expand_reshape(struct expander *e, struct step_view dst, struct step_view src);

/* A plain view of that shape, which is a copy only if it has to be. */
struct step_view expand_reshaped(struct expander *e, struct step_view v,
				 const uint32_t shape[static NAXES]);

void expand_slice(struct expander *e, struct step_view dst, struct step_view src,
		  const struct layer_range ranges[static NAXES]);

/* Each part is broadcast to the length that is given for it, which may be 0. */
struct concat_part {
	struct step_view view;
	uint32_t length;
};

void expand_concat(struct expander *e, struct step_view dst, unsigned axis,
		   const struct concat_part *parts, size_t n);

/* elementwise.c */

struct step_function expand_function_of(struct expander *e, const struct layer_function *f);
struct step_function expand_function_named(struct expander *e, const char *name);
void step_set_function(struct step *s, struct step_function f);
void expand_function(struct expander *e, struct step_view dst, struct step_view src,
		     struct step_function f);

/* Where to put what `f` is then to take to `dst`. Without a function, that is `dst`. */
struct step_view expand_before(struct expander *e, struct step_view dst, struct step_function f);
void expand_after(struct expander *e, struct step_view dst, struct step_view before,
		  struct step_function f);

/* Of a kind from LAYER_ADD to LAYER_MIN, but not LAYER_DIV. */
struct step step_binary(enum layer_kind kind, struct step_view dst, struct step_view a,
			struct step_view b);

/* Adds `part` to `*total`, which starts without a storage. The last sum goes to `dst`. */
void expand_accumulate(struct expander *e, struct step_view *total, struct step_view part,
		       const struct step_view *dst);

/* filter.c */

/* A stored kernel with all that goes with it. */
struct conv_filter {
	uint32_t shape[NAXES]; /* outputs, inputs of a group, height, width */
	uint32_t phases;       /* along each axis: an output has their square of kernels in a row */
	struct weight_arrays arrays;
	struct kernel_encoding encoding;
	double scale;
	bool is_given; /* by the layer, which says how it is to be stored */
};

/* Of fp16 and dense. With `bits` NULL it is all zeros, for the caller to fill. */
struct conv_filter filter_new(struct expander *e, const uint32_t shape[static NAXES],
			      uint16_t *bits);
struct conv_filter filter_of_layer(struct expander *e, const struct layer *l);

/* Puts zeros between the taps. */
void filter_dilate(struct expander *e, struct conv_filter *f, uint32_t down, uint32_t across);

/* The same sums with nothing but weights of fp16, biases and one scale. */
void filter_to_fp16(struct expander *e, struct conv_filter *f);

/* Settles on the nearest form to the one asked for that the generation is known to take. */
void filter_choose_storage(struct expander *e, struct conv_filter *f, bool strided);

/* Drops so many outputs, each of which has `weights` numbers in the kernel. */
void arrays_skip(struct weight_arrays *arrays, size_t outputs, size_t weights);

/* convolve.c */

/* The sizes of the windows are the filter's, and their far padding follows from `dst`. */
struct convolution {
	struct step_view dst, src;
	struct conv_filter filter;
	struct layer_window window[2];
	uint32_t groups;
	bool repeats_edge;
	struct step_function act;
};

/* At stride 1, in one group, without padding or a function. */
struct convolution convolution_of(struct step_view dst, struct step_view src, struct conv_filter f);
void expand_convolution(struct expander *e, struct convolution c);

/* The input channels that a task can take, if each has so many bytes in a core and rows in L2. */
uint32_t expand_most_inputs(const struct expander *e, const struct step_view *src, uint64_t bytes,
			    uint32_t rows);

/* pad.c */

/* What the windows need after the source to make `out` pixels. */
uint32_t window_after(const struct layer_window *w, uint32_t in, uint32_t out);

/* Whether a task is known to pad like that by itself. */
bool window_pads_itself(const struct layer_window *w, uint32_t in, uint32_t out);

void expand_pad(struct expander *e, struct step_view dst, struct step_view src,
		const struct layer_window window[static 2], bool repeats_edge);

/* Gives `src` with the padding that no task adds by itself, and with all of it along `axes`. */
struct step_view expand_padded(struct expander *e, const struct step_view *dst,
			       struct step_view src, struct layer_window window[static 2],
			       bool repeats_edge, unsigned axes);

/* The layers of each file, given their operands. `act` is theirs to apply. */

struct layer_views {
	struct step_view dst, a, b; /* a number, or a matrix that is used as a kernel, has none */
	struct step_function act;
};

void expand_elementwise(struct expander *e, struct layer_views v);
void expand_conv(struct expander *e, struct layer_views v);
void expand_deconv(struct expander *e, struct layer_views v); /* upsample.c */
void expand_upsample(struct expander *e, struct layer_views v);
void expand_matmul(struct expander *e, struct layer_views v);
void expand_pool(struct expander *e, struct layer_views v);
void expand_reduction(struct expander *e, struct layer_views v); /* reduce.c */
void expand_softmax(struct expander *e, struct layer_views v);
void expand_norm(struct expander *e, struct layer_views v);

/* Whether the layer takes that operand's numbers into its tasks, rather than reading a view. */
bool elementwise_embeds(const struct layer *l, const struct layer_tensor *t);
bool matmul_embeds(const struct layer_tensor *t);

/* The number of a constant with that index in C order. */
double constant_value(const struct layer_tensor *t, size_t index);

/* matmul.c: multiplies each line along the height or the width by a matrix of [outputs, inputs]. */
void expand_matrix(struct expander *e, struct step_view dst, struct step_view src, unsigned axis,
		   struct conv_filter matrix, struct step_function act);

/* reduce.c: the layer in hand, of the squares of `v.a`, plus `epsilon`. It stores none of those. */
void expand_squares(struct expander *e, struct layer_views v, double epsilon);

/* Whether a reduction's own task can apply it. */
bool reduction_applies(const struct layer_function *f);

/* Of a kind from LAYER_SUM to LAYER_REDUCE_MIN. */
void expand_reduce(struct expander *e, enum layer_kind kind, struct step_view dst,
		   struct step_view src, unsigned axes);

#endif
