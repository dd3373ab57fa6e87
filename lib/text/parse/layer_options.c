/* The options of a layer, as NAME=VALUE. */
#include "text/parse/layers.h"

#include <math.h>

#include "model/element.h"

#define ANY_KIND UINT32_MAX
#define KINDS_WINDOWED (KINDS_CONV | KINDS_POOL)
#define KINDS_PADDED (KINDS_WINDOWED | KIND_BIT(LAYER_PAD))
#define KINDS_WITH_AXES KIND_RANGE(LAYER_SUM, LAYER_CONCAT)
#define KINDS_WITH_SHAPE (KIND_BIT(LAYER_RESHAPE) | KIND_BIT(LAYER_BROADCAST))

struct layer_option {
	const char *name;
	uint32_t kinds, required;
	int (*parse)(struct layer_statement *s, unsigned which);
	unsigned which; /* tells apart the options that share a function */
	const char *example;
};

static int parse_act(struct layer_statement *s, unsigned which)
{
	struct nearest name = { .wanted = scan_word(&s->p->in) };

	(void)which;
	if (!name.wanted.len)
		return expected(s->p, "a function, such as relu or sigmoid");
	if (s->l.act.name)
		return parse_error(
			s->p, name.wanted.data,
			"this layer is a function already; give the second a layer of its own");
	return name_is("none", name.wanted) ? 0
					    : parse_function(s->p, &name, "function", &s->l.act);
}

enum pair {
	PAIR_SIZE,
	PAIR_STRIDE,
	PAIR_DILATION,
	PAIR_EXTRA,
};

static int parse_pair(struct layer_statement *s, unsigned which)
{
	const uint8_t *start = next_token(s->p);
	int64_t list[NAXES];
	int n = parse_list(s->p, s->option, which != PAIR_EXTRA, MAX_WINDOW, list);

	if (n > 2)
		return parse_error(s->p, start, "%s is one number, or [height,width]", s->option);
	for (int i = 0; n > 0 && i < 2; i++) {
		struct layer_window *w = &s->l.window[i];
		uint32_t *const members[] = { &w->size, &w->stride, &w->dilation, &w->extra };

		*members[which] = (uint32_t)list[i % n];
	}
	s->has_size |= which == PAIR_SIZE;
	return n < 0 ? -1 : 0;
}

static int parse_pad(struct layer_statement *s, unsigned which)
{
	const uint8_t *start = next_token(s->p);
	int64_t list[NAXES];
	int n;

	(void)which;
	s->pads_same = s->l.kind != LAYER_PAD && scan_keyword(&s->p->in, "same");
	if (s->pads_same || scan_keyword(&s->p->in, "valid"))
		return 0;
	n = parse_list(s->p, "pad", 0, MAX_WINDOW, list);
	if (n == 3)
		return parse_error(s->p, start,
				   "pad is one number, [height,width] or [top,left,bottom,right]");
	for (int i = 0; n > 0 && i < 2; i++) {
		s->l.window[i].before = (uint32_t)list[i % n];
		s->l.window[i].after = (uint32_t)list[(i + 2) % n];
	}
	return n < 0 ? -1 : 0;
}

enum flag {
	FLAG_EDGE,
	FLAG_BILINEAR,
	FLAG_SKIPS_PAD,
	FLAG_SPARSE,
};

static int parse_flag(struct layer_statement *s, unsigned which)
{
	static const char *const words[][2] = {
		{ "zero", "edge" }, { "nearest", "bilinear" }, { "1", "0" }, { "0", "1" }
	};
	bool *const flags[] = { &s->l.repeats_edge, &s->l.bilinear, &s->l.skips_pad, &s->l.sparse };
	struct span word = scan_word(&s->p->in);

	*flags[which] = name_is(words[which][1], word);
	if (*flags[which] || name_is(words[which][0], word))
		return 0;
	return parse_error(s->p, word.data, "%s is %s or %s", s->option, words[which][0],
			   words[which][1]);
}

static int parse_groups(struct layer_statement *s, unsigned which)
{
	int64_t groups;

	(void)which;
	if (parse_whole(s->p, "groups", 1, MAX_TENSOR_ELEMENTS, &groups) < 0)
		return -1;
	s->l.groups = (uint32_t)groups;
	return 0;
}

static int parse_palette(struct layer_statement *s, unsigned which)
{
	int64_t bits;

	(void)which;
	if (parse_whole(s->p, "a palette's bits", 0, MAX_PALETTE_BITS, &bits) < 0)
		return -1;
	s->l.palette_bits = (unsigned)bits;
	return 0;
}

static int parse_format(struct layer_statement *s, unsigned of_kernel)
{
	static const enum format formats[] = { FORMAT_FP16, FORMAT_INT8, FORMAT_UINT8,
					       FORMAT_FP32 };
	struct span word = scan_word(&s->p->in);

	for (size_t i = 0; i < ARRAY_LEN(formats) - of_kernel; i++) {
		if (name_is(element_type(formats[i]), word)) {
			*(of_kernel ? &s->kernel_format : &s->l.format) = formats[i];
			return 0;
		}
	}
	return parse_error(s->p, word.data, "%s is fp16, %sint8 or uint8", s->option,
			   of_kernel ? "" : "fp32, ");
}

static int parse_factor(struct layer_statement *s, unsigned is_epsilon)
{
	const uint8_t *start = next_token(s->p);
	double *v = is_epsilon ? &s->l.epsilon : &s->l.act.table_scale;

	if (parse_real(s->p, v) < 0)
		return -1;
	return isfinite(*v) && (!is_epsilon || *v >= 0)
		       ? 0
		       : parse_error(s->p, start, "%s cannot be %g", s->option, *v);
}

static int parse_axes(struct layer_statement *s, unsigned is_order)
{
	struct span word = scan_word(&s->p->in);
	size_t most = s->l.kind == LAYER_CONCAT ? 1 : NAXES;
	unsigned seen = 0;

	for (size_t i = 0; i < word.len && word.len <= most; i++) {
		const char *letter = strchr(AXIS_LETTERS, ascii_lower(word.data[i]));

		if (!letter)
			break;
		seen |= 1U << (letter - AXIS_LETTERS);
		if (is_order)
			s->l.order[i] = (uint8_t)(letter - AXIS_LETTERS);
	}
	s->l.axes = is_order ? 0 : seen;
	if (word.len && (size_t)__builtin_popcount(seen) == (is_order ? NAXES : word.len))
		return 0;
	return parse_error(s->p, word.data, "%s is %s", s->option,
			   is_order    ? "the four letters of nchw, in their new order"
			   : most == 1 ? "one of the letters n, c, h and w"
				       : "one or more of the letters n, c, h and w, as in axis=hw");
}

static int parse_shape(struct layer_statement *s, unsigned which)
{
	const uint8_t *start = next_token(s->p);
	uint64_t count = axes_count(s->l.operands[0]->shape), others;
	uint32_t *unknown = NULL;
	int64_t list[NAXES];
	int n = parse_list(s->p, "an extent", -1, MAX_TENSOR_ELEMENTS, list);

	(void)which;
	if (n < NAXES)
		return n < 0 ? -1
			     : parse_error(s->p, start,
					   "a shape has four numbers, for n, c, h and w");
	for (size_t axis = 0; axis < NAXES; axis++) {
		if (!list[axis] || (list[axis] < 0 && (unknown || s->l.kind != LAYER_RESHAPE)))
			return parse_error(
				s->p, start,
				"an extent is at least 1; only one in a reshape may be -1");
		unknown = list[axis] < 0 ? &s->l.shape[axis] : unknown;
		s->l.shape[axis] = (uint32_t)MAX(list[axis], 1);
	}
	others = axes_count(s->l.shape);
	if (unknown && count % others)
		return parse_error(s->p, start,
				   "the operand has %" PRIu64
				   " elements, which is no multiple of %" PRIu64,
				   count, others);
	if (unknown)
		*unknown = (uint32_t)(count / others);
	return 0;
}

/* It stays as it is if it is left out. A negative one counts from the end. */
static int parse_bound(struct parser *p, int64_t extent, int64_t *bound)
{
	if (scan_peek(&p->in) == ':' || scan_peek(&p->in) == ',' || layer_line_ends(p) ||
	    layer_option_is_next(p))
		return 0;
	if (parse_whole(p, "a bound of this axis", -extent, extent, bound) < 0)
		return -1;
	*bound += *bound < 0 ? extent : 0;
	return 0;
}

static int parse_range(struct layer_statement *s, unsigned axis)
{
	struct parser *p = s->p;
	int64_t extent = s->l.operands[0]->shape[axis], start = 0, stop = extent, step = 1;

	if (parse_bound(p, extent, &start) < 0)
		return -1;
	if (!scan_accept(&p->in, ':'))
		stop = start + 1;
	else if (parse_bound(p, extent, &stop) < 0 ||
		 (scan_accept(&p->in, ':') &&
		  parse_whole(p, "a step", 1, MAX_TENSOR_ELEMENTS, &step) < 0))
		return -1;
	s->l.ranges[axis] = (struct layer_range){ (uint32_t)start, (uint32_t)stop, (uint32_t)step };
	return 0;
}

static int parse_array_option(struct layer_statement *s, unsigned which)
{
	return parse_written_array(s->p, &s->arrays[which],
				   which >= ARRAY_BIAS && which <= ARRAY_ZERO_POINT);
}

/* clang-format off */
static const struct layer_option options[] = {
	{ "kernel", KINDS_CONV, KINDS_CONV, parse_array_option, ARRAY_KERNEL, "\"k.npy\"" },
	{ "bias", KINDS_CONV, 0, parse_array_option, ARRAY_BIAS, NULL },
	{ "size", KINDS_WINDOWED, KINDS_POOL, parse_pair, PAIR_SIZE, "2" },
	{ "stride", KINDS_WINDOWED, 0, parse_pair, PAIR_STRIDE, NULL },
	{ "pad", KINDS_PADDED, KIND_BIT(LAYER_PAD), parse_pad, 0, "1" },
	{ "pad_mode", KIND_BIT(LAYER_CONV) | KIND_BIT(LAYER_PAD), 0, parse_flag, FLAG_EDGE, NULL },
	{ "count_pad", KIND_BIT(LAYER_AVG_POOL), 0, parse_flag, FLAG_SKIPS_PAD, NULL },
	{ "output_pad", KIND_BIT(LAYER_DECONV), 0, parse_pair, PAIR_EXTRA, NULL },
	{ "dilation", KINDS_CONV, 0, parse_pair, PAIR_DILATION, NULL },
	{ "groups", KINDS_CONV, 0, parse_groups, 0, NULL },
	{ "scale", KINDS_CONV, 0, parse_array_option, ARRAY_SCALE, NULL },
	{ "zero_point", KINDS_CONV, 0, parse_array_option, ARRAY_ZERO_POINT, NULL },
	{ "format", KINDS_CONV, 0, parse_format, true, NULL },
	{ "palette", KINDS_CONV, 0, parse_palette, 0, NULL },
	{ "sparse", KINDS_CONV, 0, parse_flag, FLAG_SPARSE, NULL },
	{ "to", KIND_BIT(LAYER_CAST), KIND_BIT(LAYER_CAST), parse_format, false, "int8" },
	{ "axis", KINDS_WITH_AXES, KINDS_WITH_AXES, parse_axes, false, "c" },
	{ "epsilon", KIND_BIT(LAYER_NORM), 0, parse_factor, true, NULL },
	{ "n", KIND_BIT(LAYER_SLICE), 0, parse_range, AXIS_N, NULL },
	{ "c", KIND_BIT(LAYER_SLICE), 0, parse_range, AXIS_C, NULL },
	{ "h", KIND_BIT(LAYER_SLICE), 0, parse_range, AXIS_H, NULL },
	{ "w", KIND_BIT(LAYER_SLICE), 0, parse_range, AXIS_W, NULL },
	{ "shape", KINDS_WITH_SHAPE, KINDS_WITH_SHAPE, parse_shape, 0, "[1,64,8,8]" },
	{ "order", KIND_BIT(LAYER_TRANSPOSE), KIND_BIT(LAYER_TRANSPOSE), parse_axes, true, "nhwc" },
	{ "factor", KIND_BIT(LAYER_UPSAMPLE), 0, parse_pair, PAIR_STRIDE, NULL },
	{ "mode", KIND_BIT(LAYER_UPSAMPLE), 0, parse_flag, FLAG_BILINEAR, NULL },
	{ "act", ANY_KIND, 0, parse_act, 0, NULL },
	{ "table", ANY_KIND, 0, parse_array_option, ARRAY_TABLE, NULL },
	{ "table_scale", ANY_KIND, 0, parse_factor, false, NULL },
	{ "samples", ANY_KIND, 0, parse_array_option, ARRAY_SAMPLES, NULL },
	{ "inputs", ANY_KIND, 0, parse_array_option, ARRAY_INPUTS, NULL },
	{ "outputs", ANY_KIND, 0, parse_array_option, ARRAY_OUTPUTS, NULL },
};
/* clang-format on */

/* Those of a table are named only where the layer is one. */
static int report_no_option(const struct layer_statement *s, struct span name)
{
	struct nearest nearest = { .wanted = name };
	bool is_table = s->l.act.name && strcmp(s->l.act.name, "table") == 0;
	struct out known = { 0 };

	ARRAY_EACH(const struct layer_option, o, options, ARRAY_LEN(options)) {
		if (!kind_is_in(s->l.kind, o->kinds))
			continue;
		nearest_offer(&nearest, o->name);
		if (o->kinds != ANY_KIND || o->parse == parse_act || is_table)
			out_printf(&known, "%s%s", known.len ? ", " : "", o->name);
	}
	parse_error(s->p, name.data, "%s has no option '%.*s', only %s%s%s%s",
		    layer_operation_name(&s->l), SPAN_ARG(name), out_string(&known),
		    NEAREST_HINT(&nearest));
	out_release(&known);
	return -1;
}

static int parse_option(struct layer_statement *s, bool given[static ARRAY_LEN(options)])
{
	struct parser *p = s->p;
	struct span name;

	if (!layer_option_is_next(p))
		return expected(p, "an option, as NAME=VALUE");
	name = scan_word(&p->in);
	scan_accept(&p->in, '=');
	for (size_t i = 0; i < ARRAY_LEN(options); i++) {
		if (!name_is(options[i].name, name) || !kind_is_in(s->l.kind, options[i].kinds))
			continue;
		if (given[i])
			return parse_error(p, name.data, "%s is given twice", options[i].name);
		if (scan_statement_ends(&p->in) || layer_option_is_next(p))
			return parse_error(p, name.data, "%s= has no value", options[i].name);
		given[i] = true;
		s->option = options[i].name;
		return options[i].parse(s, options[i].which);
	}
	return report_no_option(s, name);
}

int parse_layer_options(struct layer_statement *s)
{
	bool given[ARRAY_LEN(options)] = { false };
	struct layer *l = &s->l;

	for (size_t axis = 0; l->kind == LAYER_SLICE && axis < NAXES; axis++)
		l->ranges[axis] = (struct layer_range){ 0, l->operands[0]->shape[axis], 1 };
	if (l->kind == LAYER_UPSAMPLE)
		l->window[0].stride = l->window[1].stride = 2;
	while (!layer_line_ends(s->p)) {
		if (parse_option(s, given) < 0)
			return -1;
		scan_accept(&s->p->in, ',');
	}
	for (size_t i = 0; i < ARRAY_LEN(options); i++)
		if (!given[i] && kind_is_in(l->kind, options[i].required))
			return diag_error(s->p->diag, l->at, "%s needs the option %s, as in %s=%s",
					  layer_operation_name(l), options[i].name, options[i].name,
					  options[i].example);
	return 0;
}
