/*
 * The programs of the self-test. They are small, and only what the assembler makes of layers, so
 * they keep all the rules that are known. Each question is one that no published measurement
 * answers for all generations.
 */
#include "experiment/self_test.h"

#include <math.h>

#include "base/table.h"

#define ONE ".input a fp16 [1,8,1,32]\n"
#define TWO ONE ".input b fp16 [1,8,1,32]\n"
#define IMAGE ".input a fp16 [1,4,8,8]\n"
#define DEEP ".input a fp16 [1,64,1,32]\n"
#define KERNEL_1X1 "kernel=[4,4,1,1]{ fp16 1 0 -1 2 0 0 2 1 -1 1 0 0 2 0 1 -1 }"
#define KERNEL_3X3 "{ repeat 12 fp16 1 0 -1 2 -2 1 0 1 -1 0 2 1 }"
#define ROUNDED_KERNEL \
	"kernel=[4,64,1,1]{ repeat 32 fp16 0.3 -0.7 1.1 0.013 -1.9 0.57 0.002 -0.41 }"

const struct self_test_program self_test_programs[] = {
	{ "add", NULL, VALUES_WHOLE, TWO "layer y = add a b" },
	{ "mul", NULL, VALUES_WHOLE, TWO "layer y = mul a b" },
	{ "max", NULL, VALUES_WHOLE, TWO "layer y = max a b" },
	{ "relu", NULL, VALUES_WHOLE, ONE "layer y = relu a" },
	{ "conv-1x1", NULL, VALUES_WHOLE, IMAGE "layer y = conv a " KERNEL_1X1 },
	{ "conv-3x3", NULL, VALUES_WHOLE,
	  IMAGE "layer y = conv a kernel=[4,4,3,3]" KERNEL_3X3 " bias={ fp16 1 -2 0 3 } pad=1" },
	{ "two-layers", NULL, VALUES_WHOLE,
	  IMAGE "layer h = conv a " KERNEL_1X1 " act=relu\nlayer y = add h a" },

	{ "add-rounding", "how sums are rounded", VALUES_RANDOM, TWO "layer y = add a b" },
	{ "mul-rounding", "how products are rounded", VALUES_RANDOM, TWO "layer y = mul a b" },
	{ "add-special", "sums of subnormals, infinities and NaN", VALUES_SPECIAL,
	  TWO "layer y = add a b" },
	{ "mul-special", "products of subnormals, infinities and NaN", VALUES_SPECIAL,
	  TWO "layer y = mul a b" },
	{ "conv-rounding", "how the cores round products and sums", VALUES_RANDOM,
	  DEEP "layer y = conv a " ROUNDED_KERNEL },
	{ "conv-tiny", "what the accumulator resolves", VALUES_TINY,
	  DEEP "layer y = conv a " ROUNDED_KERNEL },
	{ "conv-huge", "where the accumulator overflows", VALUES_HUGE,
	  DEEP "layer y = conv a " ROUNDED_KERNEL },
	{ "conv-special", "subnormals, infinities and NaN in the cores", VALUES_SPECIAL,
	  IMAGE "layer y = conv a " KERNEL_1X1 },

	{ "sigmoid", "how a table is interpolated", VALUES_RAMP, ONE "layer y = sigmoid a" },
	{ "gelu", "how a table goes on past its ends", VALUES_RAMP, ONE "layer y = gelu a" },
	{ "exp", "how an exponential table is indexed", VALUES_RAMP, ONE "layer y = exp a" },
	{ "rsqrt", "how a table follows the exponent", VALUES_POSITIVE, ONE "layer y = rsqrt a" },
	{ "log", "how a logarithmic table is indexed", VALUES_POSITIVE, ONE "layer y = log a" },

	{ "max-pool", "whether padding can win a maximum", VALUES_WHOLE,
	  IMAGE "layer y = max_pool a size=3 stride=2 pad=1" },
	{ "avg-pool", "an average's divisor at the edges", VALUES_RANDOM,
	  IMAGE "layer y = avg_pool a size=3 stride=2 pad=1" },
	{ "mean", "the precision of a reduction", VALUES_RANDOM, IMAGE "layer y = mean a axis=hw" },

	{ "to-int8", "how int8 results round and saturate", VALUES_QUARTERS,
	  ONE "layer y = cast a to=int8" },
	{ "to-uint8", "how uint8 results round and saturate", VALUES_QUARTERS,
	  ONE "layer y = cast a to=uint8" },
	{ "from-int8", "how int8 is read", VALUES_BYTES,
	  ".input a int8 [1,4,1,64]\nlayer y = cast a to=fp16" },
	{ "int8-kernel", "how int8 weights are scaled", VALUES_RANDOM,
	  IMAGE "layer y = conv a " KERNEL_1X1 " format=int8 scale={ fp16 0.3 1 -2 0.01 }" },

	{ "conv-stride", "how a strided kernel is stored", VALUES_WHOLE,
	  IMAGE "layer y = conv a kernel=[4,4,3,3]" KERNEL_3X3 " stride=2 pad=1" },
	{ "conv-uneven", "which cores take the channels that are left over", VALUES_WHOLE,
	  IMAGE "layer y = conv a kernel=[21,4,1,1]{ repeat 12 fp16 1 0 -1 2 -2 1 3 }" },
	{ "palette", "how a palette is stored", VALUES_WHOLE,
	  IMAGE "layer y = conv a " KERNEL_1X1 " palette=4" },
	{ "sparse", "how a sparse kernel is stored", VALUES_WHOLE,
	  IMAGE "layer y = conv a " KERNEL_1X1 " sparse=1" },
	{ "softmax", "whether a chain of tasks waits as it should", VALUES_RANDOM,
	  ONE "layer y = softmax a axis=c" },
	{ 0 },
};

double self_test_value(enum self_test_values values, unsigned input, uint64_t element)
{
	static const double special[] = {
		0,  -0.0, 0x1p-24, -0x1p-24, 0x1.ff8p-15, 0x1p-14,  0x1p-11,   1,
		-1, 2048, 32768,   65504,    -65504,	  INFINITY, -INFINITY, NAN,
	};
	uint64_t hash = hash_mix(hash_mix(1 + input, element), 1);
	double random = (double)(hash % 0x10000) / 0x4000 - 2,
	       place = (double)(element % 256) - 128;

	switch (values) {
	case VALUES_WHOLE:
		return (double)(hash % 17) - 8;
	case VALUES_RANDOM:
		return ldexp(random, -(int)(hash >> 16 & 3));
	case VALUES_TINY:
		return ldexp(random, -4 - (int)(element % 16));
	case VALUES_HUGE:
		return ldexp(random, 7 + (int)(element % 8));
	case VALUES_RAMP:
		return place * 0.0937;
	case VALUES_POSITIVE:
		return ldexp(1 + (double)(element % 9) / 9, (int)(element % 256 / 9) - 14);
	case VALUES_SPECIAL:
		return special[(input ? element / ARRAY_LEN(special) : element + element / 64) %
			       ARRAY_LEN(special)];
	case VALUES_QUARTERS:
		return place * 2.25;
	case VALUES_BYTES:
		break;
	}
	return place;
}
