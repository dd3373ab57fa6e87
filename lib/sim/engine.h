/* The two engines, each from dense sources to a dense result. They take only accepted tasks. */
#ifndef ANE_SIM_ENGINE_H
#define ANE_SIM_ENGINE_H

#include "model/activation.h"
#include "model/weights.h"
#include "sim/conv.h"
#include "sim/sim.h"

/* What the kernel DMA engine has fetched, as far as the task uses it. */
struct kernel {
	struct weight_arrays weights; /* all fp16, whatever the stream's format */
	struct activation_table table;
};

/* An NE task is this convolution, repeated for each group, or for each output if depthwise. */
struct conv_shape ne_shape(const struct operation *op);

/* `result` has its shape and its room. */
int ne_run(const struct operation *op, const struct kernel *k, const struct values *source,
	   struct values *result, struct arena *a);
void pe_run(const struct operation *op, const struct values sources[static 2],
	    struct values *result);

#endif
