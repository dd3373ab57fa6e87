/*
 * Lays a task's arrays out as streams, for the fields that it has. Each array comes from its
 * `.weights` statement, or else from the streams that it had before.
 */
#include "text/parse/store.h"

#include "model/activation.h"
#include "text/parse/arrays.h"

struct kernel_statement {
	struct parser *p;
	const struct kernel_request *request; /* NULL if only an edit calls for this */
	struct loc at;
	struct arena arena;
	struct earlier_task earlier;
	struct operation op;
	struct weights_layout layout, was;
	struct weight_arrays arrays; /* the earlier ones that can stay, until others are loaded */
};

PRINTF_LIKE(2, 3) static int refuse(const struct kernel_statement *job, const char *fmt, ...)
{
	struct out why = { 0 };
	va_list args;

	va_start(args, fmt);
	out_vprintf(&why, fmt, args);
	va_end(args);
	if (job->request)
		diag_error(job->p->diag, job->at, "%s", out_string(&why));
	else
		keep_refuse(job->p, out_string(&why));
	out_release(&why);
	return -1;
}

static bool is_given(const struct kernel_statement *job, enum weights_part part)
{
	return job->request && job->request->parts[part].is_given;
}

/* A layer's block may have changed the task since its numbers were made. They are only read. */
static uint16_t *take_lowered(const struct kernel_statement *job, const struct given_array *given,
			      const struct part_shape *need)
{
	const struct part_shape *made = &given->lowered_shape;

	if (made->format == need->format &&
	    memcmp(made->extents, need->extents, sizeof(need->extents)) == 0)
		return given->lowered;
	refuse(job,
	       "the block changes the shape or the type of the %s; change the layer's options "
	       "instead, or give another with .weights %s=",
	       weights_part_names[need->part], weights_part_names[need->part]);
	return NULL;
}

static int load_part(struct kernel_statement *job, enum weights_part part)
{
	struct part_shape need = weights_part_shape(&job->layout, part);
	const char *name = weights_part_names[part];
	uint16_t **array = &job->arrays.parts[part];
	char shape[NPY_SHAPE_TEXT];

	if (is_given(job, part) && job->request->parts[part].lowered)
		*array = take_lowered(job, &job->request->parts[part], &need);
	else if (is_given(job, part))
		*array = array_load(&job->request->parts[part], &need, &job->arena);
	else if (!*array)
		refuse(job, "the task needs a %s of the shape %s; give it with %s%s=%s", name,
		       npy_shape_text(shape, need.extents, need.ndims),
		       job->request ? "" : ".weights ", name, job->request ? "" : " in its block");
	return *array ? 0 : -1;
}

/* Brings an earlier array to the task's format, and takes `zero_points` off it if there are any. */
static int convert_part(struct kernel_statement *job, enum weights_part part,
			const uint16_t *zero_points)
{
	enum format from = job->was.format, to = job->layout.format;
	size_t count = weights_part_shape(&job->was, part).count;
	size_t each = count / weights_channels(&job->was);
	uint16_t *array = job->arrays.parts[part];

	if (!array || is_given(job, part) || (from == to && !zero_points))
		return 0;
	for (size_t i = 0; i < count; i++) {
		double value = weights_value(from, array[i]) -
			       (zero_points ? weights_value(from, zero_points[i / each]) : 0);

		if (!weights_bits_of_value(to, value, &array[i]))
			return refuse(job, "element %zu of the %s is %g, which %s cannot hold", i,
				      weights_part_names[part], value, array_type(to)->name);
	}
	return 0;
}

/* Forgets the earlier arrays that no longer fit. */
static void drop_misfits(struct kernel_statement *job)
{
	const struct weights_layout *l = &job->layout, *was = &job->was;
	uint16_t **parts = job->arrays.parts;

	if (weights_channels(was) != weights_channels(l))
		job->arrays = (struct weight_arrays){ 0 };
	if (was->inputs != l->inputs || was->height != l->height || was->width != l->width ||
	    was->phases_y != l->phases_y || was->phases_x != l->phases_x)
		parts[PART_KERNEL] = NULL;
	if (was->format != l->format || was->palette_bits != l->palette_bits)
		parts[PART_PALETTE] = NULL;
}

/* Zeros, in place of no biases or no zero points, keep what an edited task computes. */
static int add_zeros(struct kernel_statement *job, enum weights_part part)
{
	uint16_t **array = &job->arrays.parts[part];

	if (job->request || *array || !weights_have_part(&job->layout, part))
		return 0;
	*array = arena_alloc(&job->arena, weights_channels(&job->layout), sizeof(**array));
	return *array ? 0 : -1;
}

static int keep_earlier(struct kernel_statement *job)
{
	const struct weights_layout *l = &job->layout;
	uint16_t **parts = job->arrays.parts;
	bool keeps_kernel = !is_given(job, PART_KERNEL);
	const char *why;

	if (!operation_has_weights(&job->earlier.op) || !job->earlier.has_streams)
		return 0;
	why = weights_read(&job->earlier.op, job->earlier.streams, &job->was, &job->arrays,
			   &job->arena);
	if (why && keeps_kernel)
		return refuse(job, "the task's present kernel cannot be read, since %s", why);
	if (why)
		return 0;
	drop_misfits(job);
	if (keeps_kernel && parts[PART_KERNEL] && job->was.scales && !l->scales)
		return refuse(job, "the kernel would lose its scales; give it anew with kernel=");
	if (convert_part(job, PART_KERNEL, l->zero_points ? NULL : parts[PART_ZERO_POINT]) < 0 ||
	    (l->zero_points && convert_part(job, PART_ZERO_POINT, NULL) < 0) ||
	    add_zeros(job, PART_ZERO_POINT) < 0)
		return -1;
	return job->earlier.op.ne.bias == 0 ? add_zeros(job, PART_BIAS) : 0;
}

/*
 * The one that is given, or the earlier one if it serves, or else one made of the kernel's values.
 */
static int load_palette(struct kernel_statement *job)
{
	const struct weights_layout *l = &job->layout;
	uint16_t *kernel = job->arrays.parts[PART_KERNEL],
		 **palette = &job->arrays.parts[PART_PALETTE];
	size_t count = weights_part_shape(l, PART_KERNEL).count, nindexed, nvalues;
	uint16_t *indices = arena_alloc(&job->arena, count, sizeof(*indices));

	if (!indices || (is_given(job, PART_PALETTE) && load_part(job, PART_PALETTE) < 0))
		return -1;
	nindexed = *palette ? weights_index(l, &job->arrays, indices) : 0;
	if (nindexed == count)
		return 0;
	if (is_given(job, PART_PALETTE))
		return refuse(job, "element %zu of the kernel is %g, which is not %s the palette",
			      nindexed, weights_value(l->format, kernel[nindexed]),
			      l->binary ? "0 or the first entry of" : "in");
	if (!(*palette = arena_alloc(&job->arena, 1 << MAX_PALETTE_BITS, sizeof(**palette))))
		return -1;
	nvalues = weights_find_palette(l, kernel, *palette);
	if (nvalues <= weights_palette_room(l))
		return 0;
	return refuse(job, "the kernel has %zu different values%s, but %s allows %zu", nvalues,
		      l->binary ? " besides 0" : "",
		      l->binary ? "NE.SparseBinary" : "NE.PalettizedBits", weights_palette_room(l));
}

static int load_table(struct kernel_statement *job)
{
	const struct earlier_task *earlier = &job->earlier;
	struct part_shape need = weights_part_shape(NULL, PART_TABLE);
	struct span before = earlier->streams[earlier->streams[TABLE_LANE].len ? TABLE_LANE : 0];
	bool had_one = operation_has_table(&earlier->op) && table_is_whole(before);

	job->arrays.parts[PART_TABLE] = had_one ? array_of_bytes(before, &need, &job->arena) : NULL;
	return load_part(job, PART_TABLE);
}

/* Numbers that are converted already cost far less. */
static uint64_t cost_of_kernel(const struct kernel_statement *job)
{
	uint64_t count = weights_part_shape(&job->layout, PART_KERNEL).count;

	return job->request && job->request->parts[PART_KERNEL].lowered ? count / 8 : 2 * count;
}

static int make_kernel_streams(struct kernel_statement *job, struct task_streams *streams)
{
	struct weights_layout *l = &job->layout;
	const char *why = weights_layout(&job->op, l);

	if (why)
		return refuse(job, "%s%s", job->request ? "cannot lay this kernel out: " : "", why);
	if (parser_spend(job->p, cost_of_kernel(job)) < 0 || keep_earlier(job) < 0)
		return -1;
	for (enum weights_part part = 0; part < PART_PALETTE; part++)
		if (weights_have_part(l, part) && load_part(job, part) < 0)
			return -1;
	if ((l->palette_bits && load_palette(job) < 0) || (l->table && load_table(job) < 0))
		return -1;
	weights_choose_strides(l);
	if (l->separate && (l->groups > 1 || weights_rounds(l, 0) > 1)) {
		streams->round_stride = l->round_stride;
		streams->group_stride = l->groups > 1 ? l->group_stride : 0;
	}
	why = weights_write(l, &job->arrays, streams->lanes, &job->arena);
	return why ? refuse(job, "%s", why) : 0;
}

/* For a table that opens no stream of weights. */
static int make_table_streams(struct kernel_statement *job, struct span *lanes)
{
	uint8_t *bytes = arena_alloc(&job->arena, TABLE_BYTES, 1);
	struct span table = { bytes, TABLE_BYTES };

	if (!bytes || load_table(job) < 0)
		return -1;
	for (size_t i = 0; i < TABLE_HALFWORDS; i++) {
		bytes[2 * i] = (uint8_t)job->arrays.parts[PART_TABLE][i];
		bytes[2 * i + 1] = (uint8_t)(job->arrays.parts[PART_TABLE][i] >> 8);
	}
	if (store_can_fetch_table_apart(job->p))
		lanes[TABLE_LANE] = table;
	else
		for (unsigned core = 0; core < job->op.ne.encoding.teams; core++)
			lanes[core] = table;
	return 0;
}

static bool gives_kernel_part(const struct kernel_statement *job)
{
	for (enum weights_part part = 0; part < PART_TABLE; part++)
		if (is_given(job, part))
			return true;
	return false;
}

/* Whether only the table is to be stored, since the kernel goes on arriving at run time. */
static bool leaves_kernel_alone(const struct kernel_statement *job)
{
	const struct operation *op = &job->op;

	return operation_has_weights(op) && operation_has_table(op) && op->ne.encoding.runtime &&
	       store_can_fetch_table_apart(job->p) && !gives_kernel_part(job) &&
	       op->ne.lanes[0].enabled &&
	       !store_weights(job->p, parser_procedure(job->p), op->ne.lanes[0]);
}

static int check_task(struct kernel_statement *job)
{
	const struct operation *op = &job->op;

	if (!operation_has_weights(op) && (gives_kernel_part(job) || !operation_has_table(op)))
		return refuse(job,
			      "this task reads no kernel; one that does has Common.TaskType=ne, "
			      "NE.OpMode=conv and NE.KernelMode=kernel");
	if (op->ne.encoding.teams > op->ne.nlanes)
		return refuse(job, "Common.ActiveNE asks for more cores than there are");
	return 0;
}

/* Giving an array switches its use on. */
static int switch_parts_on(struct kernel_statement *job)
{
	static const char *const settings[NPARTS][2] = {
		[PART_BIAS] = { "NE.BiasMode", "in_kernel" },
		[PART_SCALE] = { "NE.PostScaleMode", "in_kernel" },
		[PART_ZERO_POINT] = { "NE.AsymQuantEn", "1" },
		[PART_PALETTE] = { "NE.PalettizedEn", "1" },
		[PART_TABLE] = { "NE.NonlinearMode", "lut" },
	};

	for (enum weights_part part = PART_BIAS; part < NPARTS; part++)
		if (is_given(job, part) &&
		    store_set(job->p, settings[part][0], settings[part][1], job->at) < 0)
			return -1;
	return 0;
}

static int run(struct kernel_statement *job)
{
	struct task_streams streams = { 0 };

	if (switch_parts_on(job) < 0)
		return -1;
	store_lift(job->p, &job->op);
	store_recall(job->p, &job->earlier);
	streams.keeps_lanes = leaves_kernel_alone(job);
	if (check_task(job) < 0 || (operation_has_weights(&job->op) && !streams.keeps_lanes &&
				    make_kernel_streams(job, &streams) < 0))
		return -1;
	if (operation_has_table(&job->op) && !job->layout.table &&
	    make_table_streams(job, streams.lanes) < 0)
		return -1;
	return store_streams(job->p, &job->earlier, &streams, job->at);
}

int kernel_lay_out(struct parser *p)
{
	struct open_task *open = &p->open;
	struct kernel_statement job = { .p = p,
					.request = open->kernel,
					.at = open->kernel ? open->kernel->at : keep_place(p),
					.arena.diag = p->diag };
	int status = store_open(p) < 0 || bindings_require(p->r->gen, p->diag) < 0 ? -1 : run(&job);

	open->basis = (struct stream_basis){ .laid_out = true, .nwrites = p->nweight_writes };
	arena_release(&job.arena);
	return status;
}
