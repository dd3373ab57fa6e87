/* Private to lib/model/join: the layers that move a window over rows and columns. */
#ifndef ANE_MODEL_JOIN_WINDOWS_H
#define ANE_MODEL_JOIN_WINDOWS_H

#include "model/join/graph.h"

/*
 * Output i covers `size` inputs from i * stride - before on. Tasks say it so; layers give the
 * padding.
 */
struct slide {
	uint32_t size, stride, outputs;
	int64_t before;
};

/* A convolution, pooling, or a LAYER_PAD for a window of one pixel. `x` has its shape. */
struct windowed {
	struct layer layer; /* of its windows, only the dilation counts */
	struct slide slides[2];
	struct excerpt x;
};

/* One past the last input that it covers. */
static inline int64_t slide_end(const struct slide *s)
{
	return (s->outputs - INT64_C(1)) * s->stride + s->size - s->before;
}

static inline bool slide_is_plain(const struct slide *s, uint32_t inputs)
{
	return s->size == 1 && s->stride == 1 && !s->before && s->outputs == inputs;
}

/* windows.c */

struct windowed window_of_task(const struct operation *op, struct layer layer, struct excerpt x);
struct windowed window_of_node(const struct join_node *n);

/* Whether each window has a pixel of the operand. */
bool window_suits_pool(const struct windowed *w);

struct excerpt join_window(struct joiner *j, struct windowed w);

/* The same, with the planes divided between a batch and channels as they were before. */
struct excerpt join_planes(struct joiner *j, struct windowed w);

/* A LAYER_MAX_POOL, or its opposite. */
struct excerpt join_extreme(struct joiner *j, struct windowed w, bool minimum);

struct excerpt join_upsample(struct joiner *j, struct excerpt x, const uint32_t factors[static 2],
			     bool bilinear);

/*
 * gathers.c: takes into the window what tasks did to its operand, as it was too much for one task.
 */
void window_absorb(struct joiner *j, struct windowed *w);

/* One step of that. Unless `always`, it leaves a pad that a task could have done by itself. */
bool window_fold_pad(struct joiner *j, struct windowed *w, bool always);

/* convolution.c */

/* What the task computes with that kernel, which has a row for each phase of each output. */
struct excerpt join_convolution(struct joiner *j, struct layer conv, const struct operation *op,
				struct excerpt x);

/* A convolution whose outputs are that many phases each, which become rows and columns. */
struct excerpt join_phases(struct joiner *j, struct windowed w, const uint32_t factors[static 2]);

/* A whole convolution, which may turn out to be dilated, or an average. */
struct excerpt join_kernel(struct joiner *j, struct windowed w);

/* Sets what is cut off a deconvolution's end, and what is added there. */
void deconv_set_size(struct layer_window *w, uint32_t inputs, uint32_t outputs);

/* Leaves the weights at those places, in that shape. */
void select_weights(struct joiner *j, struct layer_array *k, struct walk w,
		    const uint32_t shape[static NAXES]);

bool kernel_fits_palette(const struct layer *conv);

static inline bool conv_is_plain(const struct layer *conv)
{
	return conv->kernel.format == FORMAT_FP16 && !conv->bias.shape[0] && !conv->scale.shape[0];
}

static inline bool array_is_uniform(const struct layer_array *a)
{
	return a->bits &&
	       memcmp(a->bits, a->bits + 1, (axes_count(a->shape) - 1) * sizeof(*a->bits)) == 0;
}

/*
 * tiles.c: the sum of two convolutions or matrix products as one, if they share the inner axis out.
 */
bool join_partial_sums(struct joiner *j, struct excerpt a, struct excerpt b, struct excerpt *sum);

#endif
