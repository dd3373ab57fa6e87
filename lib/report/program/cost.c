/* The cost of each task and of them all; docs/reference/cost.md describes the columns and the JSON
 * keys. */
#include "report/program/analysis.h"

#include <math.h>

#include "report/program/measured.h"

struct cost_table {
	const struct report_request *a;
	struct flow *flow;
	const struct chip *chip;
	const struct field *estimate; /* the compiler's; NULL if the generation has none */
	struct columns rows;
	struct cost total;
	double compiler_total;
	struct measured_column measured;
};

const char *bound_name(enum bound bound)
{
	static const char *const names[] = {
		[BOUND_UNKNOWN] = "unknown",
		[BOUND_COMPUTE] = "compute",
		[BOUND_MEMORY] = "memory",
	};

	return names[bound];
}

/* In at most five columns. `base` is 1000 or 1024. */
static void add_amount(struct columns *rows, const char *key, uint64_t n, unsigned base)
{
	const char *prefix = base == 1024 ? "KMGTPE" : "kMGTPE";
	double v = (double)n / base;

	json_uint(rows->json, key, n);
	while (v >= 999.5) {
		v /= base;
		prefix++;
	}
	if (n < 10000)
		columns_add(rows, n ? STYLE_PLAIN : STYLE_COMMENT, "%" PRIu64, n);
	else
		columns_add(rows, STYLE_PLAIN, "%.*f%c", v < 9.995 ? 2 : v < 99.95, v, *prefix);
}

/* In at most seven. */
static void add_real(struct columns *rows, double v, int decimals)
{
	if (isnan(v))
		columns_add(rows, STYLE_COMMENT, "unknown");
	else if (isinf(v))
		columns_add(rows, STYLE_COMMENT, "-");
	else if (v < 1e6)
		columns_add(rows, STYLE_PLAIN, "%.*f", v < 1e3 ? decimals : 0, v);
	else
		columns_add(rows, STYLE_PLAIN, "%.1e", v);
}

/* After the cell that says whose it is. */
static void finish_row(struct columns *rows, const struct cost *c, double compiler)
{
	struct json *j = rows->json;

	add_amount(rows, "macs", c->macs, 1000);
	json_uint(j, "operations", c->operations);
	add_amount(rows, "source_bytes", c->bytes[DMA_SOURCE], 1024);
	add_amount(rows, "kernel_bytes", c->bytes[DMA_KERNEL], 1024);
	add_amount(rows, "result_bytes", c->bytes[DMA_RESULT], 1024);
	json_double(j, "operations_per_byte", cost_intensity(c));
	add_real(rows, cost_intensity(c), 2);
	columns_text(rows, "bound", cost_bound(c) ? STYLE_VALUE : STYLE_COMMENT,
		     bound_name(cost_bound(c)), NULL);
	add_amount(rows, "cores", c->cores, 1000);
	add_amount(rows, "l2_used", c->l2_bytes, 1024);
	add_amount(rows, "kernel_memory_used", c->kernel_bytes, 1024);
	json_double(j, "compute_us", c->compute_us);
	json_double(j, "memory_us", c->memory_us);
	json_double(j, "time_us", c->time_us);
	if (c->chained)
		columns_add(rows, STYLE_COMMENT, "chained");
	else
		add_real(rows, c->time_us, 2);
	json_given(j, "exe_cycles", isnan(compiler) ? -1 : (int64_t)compiler);
	add_real(rows, compiler, 0);
	json_bool(j, "doubtful", c->doubtful);
}

static void add_task(struct cost_table *r, size_t index)
{
	const struct state *s = flow_task(r->flow, index)->state;
	double compiler = r->estimate ? (double)state_field(s, r->estimate, 0) : NAN;
	struct cost c = cost_of_task(r->flow, index, r->chip);

	cost_add(&r->total, &c);
	r->compiler_total += compiler;
	columns_row(&r->rows);
	json_uint(r->rows.json, "index", index);
	json_bool(r->rows.json, "chained", c.chained);
	columns_add(&r->rows, c.doubtful ? STYLE_GUESS : STYLE_NAME, "%zu%s", index,
		    c.doubtful ? "?" : "");
	finish_row(&r->rows, &c, compiler);
	measured_add_task(&r->measured, &r->rows, index);
}

static void write_tasks(struct cost_table *r)
{
	struct json *j = r->a->json;

	r->rows = columns_begin(
		j, "tasks", r->measured.times.procedure ? "lrrrrrlrrrrrr" : "lrrrrrlrrrrr", NULL);
	columns_headings(&r->rows, "\t\tsource\tkernel\tresult\t\t\t\tL2\tkernel\tours,\tApple's");
	measured_add_heading(&r->measured, &r->rows, "measured,");
	columns_headings(&r->rows,
			 "task\tMACs\tDMA\tDMA\tDMA\top/byte\tbound\tcores\tused\tmemory\t"
			 "us\tfigure");
	measured_add_heading(&r->measured, &r->rows, "us");
	for (size_t i = 0; i < r->a->p->ntasks; i++)
		if (listing_wants(r->a->options, r->a->p, i))
			add_task(r, i);

	/* The total is the table's last row, but in JSON it stands beside the array. */
	if (j)
		columns_print(&r->rows, NULL, "");
	json_object(j, "total");
	columns_add(&r->rows, STYLE_HEADING, "total");
	finish_row(&r->rows, &r->total, r->compiler_total);
	measured_add_total(&r->measured, &r->rows);
	json_object_end(j);
	if (!j)
		columns_print(&r->rows, r->a->out, "  ");
	measured_write_note(&r->measured, r->a);
}

/* NaN where nobody knows, as for a figure. */
static double l2_capacity(const struct cost_table *r)
{
	const struct generation *gen = r->a->p->gen;

	return gen->l2_bytes ? (double)gen->l2_bytes : NAN;
}

static void write_figures_json(struct json *j, const struct chip *chip)
{
	json_object(j, "figures");
	for (enum figure_id id = 0; id < NFIGURES; id++) {
		const struct figure *f = chip_find_figure(chip, id);

		if (!f)
			continue;
		json_object(j, figure_name(id));
		json_double(j, "value", f->value);
		json_string(j, "confidence", confidence_name(f->evidence.confidence));
		json_strings(j, "sources", f->evidence.sources.at, f->evidence.sources.n);
		json_string(j, "doc", f->doc);
		json_object_end(j);
	}
	json_object_end(j);
}

static void write_json(struct cost_table *r)
{
	struct json *j = r->a->json;

	json_object(j, "cost");
	json_bool(j, "estimate", true);
	json_string(j, "chip", r->chip ? r->chip->name : NULL);
	write_figures_json(j, r->chip);
	json_double(j, "ridge", cost_ridge(r->chip));
	json_double(j, "l2_size", l2_capacity(r));
	write_tasks(r);
	json_object_end(j);
}

/* `e` may be NULL. */
static void add_figure(struct columns *rows, const char *label, double value, const char *unit,
		       const struct evidence *e)
{
	columns_add(rows, STYLE_NAME, "%s", label);
	if (isnan(value))
		columns_add(rows, STYLE_COMMENT, "unknown");
	else
		columns_add(rows, STYLE_PLAIN, "%.4g %s", value, unit);
	columns_add(rows, e && evidence_is_guess(e) ? STYLE_GUESS : STYLE_COMMENT, "%s",
		    e ? confidence_name(e->confidence) : "");
	columns_add_joined(rows, e ? e->sources.at : NULL, e ? e->sources.n : 0);
}

static void write_figures(const struct cost_table *r)
{
	static const struct {
		const char *label, *unit;
		bool optional;
	} shown[NFIGURES] = {
		[FIGURE_CORES] = { "cores", "", true },
		[FIGURE_PEAK_TOPS] = { "peak", "TOP/s", false },
		[FIGURE_DRAM_GBPS] = { "memory", "GB/s", false },
		[FIGURE_KERNEL_GBPS] = { "memory, for kernels", "GB/s", true },
		[FIGURE_CORE_ELEMENTS_PER_NS] = { "output of a core", "values/ns", true },
		[FIGURE_PLANAR_ELEMENTS_PER_NS] = { "planar engine", "values/ns", true },
		[FIGURE_KERNEL_KIB] = { "kernel memory of a core", "KiB", false },
		[FIGURE_DISPATCH_US] = { "dispatch, not included", "us", true },
	};
	struct columns rows = { .align = "llll" };

	for (enum figure_id id = 0; id < NFIGURES; id++) {
		const struct figure *f = chip_find_figure(r->chip, id);

		if (f)
			add_figure(&rows, shown[id].label, f->value, shown[id].unit, &f->evidence);
		else if (!shown[id].optional)
			add_figure(&rows, shown[id].label, NAN, "", NULL);
	}
	add_figure(&rows, "L2", l2_capacity(r) / 1024, "KiB", NULL);
	add_figure(&rows, "ridge", round(cost_ridge(r->chip)), "op/byte", NULL);
	columns_print(&rows, r->a->out, "  ");
}

static void write_text(struct cost_table *r)
{
	struct out *o = r->a->out;

	out_char(o, '\n');
	out_styled(o, STYLE_HEADING, "cost on ");
	out_styled(o, STYLE_HEADING, r->chip ? r->chip->name : "an unknown chip");
	out_str(o, ": an estimate, not a measurement\n");
	write_figures(r);
	out_char(o, '\n');
	write_tasks(r);
	if (r->total.doubtful)
		out_str(o,
			"\n  ? The operation is not wholly understood, so its counts may be wrong.\n");
}

int analysis_chip(const struct report_request *a, const struct chip **chip)
{
	const struct generation *gen = a->p->gen;
	struct diag *d = a->arena->diag;

	*chip = a->argument ? regdb_chip(a->db, span_of_string(a->argument), d)
			    : regdb_default_chip(a->db, gen);
	if (*chip && (*chip)->generation && (*chip)->generation != gen)
		diag_remark(d, loc_file(a->p->name), "the %s runs %s programs, and this one is %s",
			    (*chip)->name, (*chip)->generation->name, gen->name);
	return a->argument && !*chip ? -1 : 0;
}

int cost_report(const struct report_request *a)
{
	struct cost_table r = {
		.a = a,
		.flow = flow_new(a->p, a->arena),
		.estimate = a->p->gen->bound->header.estimate,
	};

	if (!r.flow || bindings_require(a->p->gen, a->arena->diag) < 0 ||
	    analysis_chip(a, &r.chip) < 0 || measured_open(&r.measured, a) < 0)
		return -1;
	if (a->json)
		write_json(&r);
	else
		write_text(&r);
	return 0;
}
