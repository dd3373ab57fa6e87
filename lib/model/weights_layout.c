/* Which layout a task's fields ask for, and whether it is one that is known. */
#include "model/weights.h"

static const char *check_generation(const struct generation *gen, const struct weights_layout *l)
{
	if (gen->known_kernels == KERNELS_ALL)
		return NULL;
	if (gen->known_kernels == KERNELS_UNKNOWN)
		return "the layout of kernels is not known for this generation";
	if (l->sparse)
		return "NE.SparseFmt is set, and its layout is not known for this generation";
	if (l->format != FORMAT_FP16)
		return "NE.KernelFmt is not fp16, and its layout is not known for this generation";
	if (l->stride_x > 1 || l->stride_y > 1)
		return "Common.Sx or Common.Sy is above 1, and that layout is not known for this generation";
	return NULL;
}

static bool reuses_kernel(const struct state *s)
{
	const struct field *f = name_bind(s->gen->map, "NE.GroupKernelReuse", NULL);

	return f && state_field(s, f, 0);
}

static const char *check_encoding(const struct operation *op, const struct weights_layout *l)
{
	const struct ne_operation *ne = &op->ne;

	if (ne->palette)
		return "NE.PalettizedEn is set, and the layout of palettes is not known";
	if (ne->stream_scale)
		return "NE.PostScaleMode puts scales among the weights, in a layout that is not known";
	if (l->format != FORMAT_FP16 && l->format != FORMAT_UINT8)
		return "NE.KernelFmt is neither fp16 nor uint8, the formats whose layout is known";
	if (l->sparse && l->format != FORMAT_FP16)
		return "NE.SparseFmt is set, and its layout is known only for fp16";
	if (ne->runtime_layout && (l->block_channels > 1 || l->outputs > l->cores))
		return "NE.AlignmentFmt is set, and its layout is known only for one channel a core";
	if (l->groups > 1 && reuses_kernel(op->state))
		return "NE.GroupKernelReuse is set, and its layout is not known";
	if (ne->kernel_d > 1)
		return "Common.Kd is above 1, and the layout of 3-D kernels is not known";
	if (ne->upsample_x > 1 || ne->upsample_y > 1)
		return "Common.Ox or Common.Oy is above 1, and the layout for upsampling is not known";
	return NULL;
}

static const char *check_shape(const struct operation *op, const struct weights_layout *l)
{
	uint64_t per_round = (uint64_t)l->cores * l->block_channels, left;

	if (!l->groups || !l->outputs || !l->inputs)
		return "Common.NumGroups, Common.Cin or Common.Cout is 0";
	if (!l->height || !l->width || !l->stride_y || !l->stride_x)
		return "Common.Kw, Common.Kh, Common.Sx or Common.Sy is 0";
	if (!l->cores || l->cores > op->ne.nlanes)
		return "Common.ActiveNE asks for more cores than there are";
	if (!per_round || per_round > WEIGHTS_MAX)
		return "Common.OCGSize is out of range";
	if ((double)weights_channels(l) * l->inputs * (double)weights_stored_taps(l) > WEIGHTS_MAX)
		return "Common.Cin and Common.Cout make a kernel of more than 2^28 weights";
	left = l->outputs % per_round;
	if (left > l->cores && left % l->cores)
		return "Common.Cout does not divide evenly among the cores of Common.ActiveNE, "
		       "and which of them take more is not known";
	return NULL;
}

const char *weights_layout(const struct operation *op, struct weights_layout *l)
{
	const struct ne_operation *ne = &op->ne;
	const char *unknown;

	*l = (struct weights_layout){
		.groups = op->in[DIM_GROUP],
		.outputs = op->out[DIM_CHANNEL],
		.inputs = ne->unicast_inputs ? ne->unicast_inputs : op->in[DIM_CHANNEL],
		.height = ne->kernel_h,
		.width = ne->kernel_w,
		.stride_y = ne->stride_y,
		.stride_x = ne->stride_x,
		.cores = ne->cores,
		.block_channels = ne->block_channels,
		.format = ne->kernel_format,
		.sparse = ne->sparse,
		.bias = ne->stream_bias,
		.table = operation_has_table(op) && op->state->gen->framing == FRAMING_LINKED,
	};
	if ((unknown = check_encoding(op, l)) || (unknown = check_generation(op->state->gen, l)))
		return unknown;
	return check_shape(op, l);
}
