#include "run/timing.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"

#define BYTES_PER_US_PER_GBPS 1e3

static double rate(const struct figures *traffic, double microseconds)
{
	double bytes = traffic->bytes_read + traffic->bytes_written;

	return microseconds > 0 ? bytes / microseconds / BYTES_PER_US_PER_GBPS : (double)NAN;
}

static struct figures estimate(const struct run *r, const struct chip *chip)
{
	struct cost sum = { 0 };
	struct figures f;

	for (size_t i = run_next_task(r, 0); i != NO_TASK; i = run_next_task(r, i + 1)) {
		struct cost c = cost_of_task(r->flow, i, chip);

		cost_add(&sum, &c);
	}
	f = (struct figures){
		.minimum_us = sum.time_us,
		.median_us = NAN,
		.events = NAN,
		.bytes_read = (double)sum.bytes[DMA_SOURCE] + (double)sum.bytes[DMA_KERNEL],
		.bytes_written = (double)sum.bytes[DMA_RESULT],
	};
	f.gbps = rate(&f, sum.time_us);
	return f;
}

struct timing timing_of_model(const struct run *r, const struct chip *chip, uint64_t nruns)
{
	struct timing t = { .nruns = nruns, .chip = chip ? chip->name : NULL, .simulated = true };

	t.measured = t.estimate = estimate(r, chip);
	t.measured.minimum_us = t.measured.gbps = NAN;
	return t;
}

enum quantity {
	TIME,
	EVENTS,
	BYTES_READ,
	BYTES_WRITTEN,
};

static double quantity_of(const struct measurement *m, enum quantity q)
{
	int64_t count = q == EVENTS	  ? m->events
			: q == BYTES_READ ? m->bytes_read
					  : m->bytes_written;

	return q == TIME ? m->microseconds : count == NOT_GIVEN ? (double)NAN : (double)count;
}

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* Of the runs that have it. It leaves them in `sorted`, whose first is NaN if there is none. */
static double median(const struct outcome *outcome, enum quantity q, double *sorted)
{
	size_t n = 0;

	sorted[0] = NAN;
	ARRAY_EACH(const struct measurement, m, outcome->runs, outcome->nruns)
		if (!isnan(quantity_of(m, q)))
			sorted[n++] = quantity_of(m, q);
	if (!n)
		return NAN;
	qsort(sorted, n, sizeof(*sorted), compare_doubles);
	return q == TIME ? (sorted[(n - 1) / 2] + sorted[n / 2]) / 2 : sorted[(n - 1) / 2];
}

static int copy_phases(struct timing *t, const struct outcome *outcome, struct arena *a)
{
	ARRAY_EACH(const struct phase, p, outcome->phases, outcome->nphases)
		if (ARENA_APPEND(a, t->phases, t->nphases, *p) < 0 ||
		    !(t->phases[t->nphases - 1].name = arena_printf(a, "%s", p->name)))
			return -1;
	return 0;
}

int timing_of_outcome(struct timing *t, const struct run *r, const struct device *dev,
		      const struct outcome *outcome)
{
	const struct chip *chip = dev->unit.soc ? dev->unit.soc->chip : NULL;
	double *sorted = arena_alloc(r->arena, outcome->nruns + 1, sizeof(*sorted));
	struct figures *f = &t->measured;

	if (!dev->unit.soc ||
	    (chip && chip->generation && strcmp(chip->generation->name, r->p->gen->name) != 0))
		chip = regdb_default_chip(dev->db, r->p->gen);
	*t = timing_of_model(r, chip, outcome->nruns);
	t->simulated = dev->simulated;
	if (!sorted || copy_phases(t, outcome, r->arena) < 0 ||
	    (outcome->clock && !(t->clock = arena_printf(r->arena, "%s", outcome->clock))))
		return -1;
	f->events = median(outcome, EVENTS, sorted);
	f->bytes_read = median(outcome, BYTES_READ, sorted);
	f->bytes_written = median(outcome, BYTES_WRITTEN, sorted);
	f->median_us = median(outcome, TIME, sorted);
	f->minimum_us = sorted[0];
	f->gbps = rate(isnan(f->bytes_read + f->bytes_written) ? &t->estimate : f, f->median_us);
	return 0;
}

void timing_add_cell(struct columns *table, double figure, int decimals)
{
	if (isnan(figure))
		columns_add(table, STYLE_COMMENT, "-");
	else
		columns_add(table, STYLE_PLAIN, "%.*f", decimals, figure);
}

static void add_row(struct columns *table, const char *title, double measured, double estimated,
		    int decimals)
{
	columns_add(table, STYLE_PLAIN, "%s", title);
	timing_add_cell(table, measured, decimals);
	timing_add_cell(table, estimated, decimals);
}

void timing_write_sources(struct out *o, const struct timing *t)
{
	if (t->clock) {
		out_str(o, "Times: ");
		out_text(o, t->clock);
		out_str(o, ".\n");
	} else {
		out_str(o, t->simulated && !isnan(t->measured.bytes_read)
				   ? "The simulator reports bytes, and no time.\n"
				   : "This device reports no time.\n");
	}
	if (isnan(t->measured.bytes_read + t->measured.bytes_written) && !isnan(t->measured.gbps))
		out_str(o,
			"No byte counters can be read here, so GB/s takes the estimate's bytes.\n");
}

/* `j` is NULL for text. */
static void write_phases(struct out *o, struct json *j, const struct timing *t)
{
	struct columns c =
		columns_begin(j, "driver", "lrrrr",
			      "the driver's own times\truns\tminimum us\tmean us\tmaximum us");

	ARRAY_EACH(const struct phase, p, t->phases, t->nphases) {
		columns_row(&c);
		columns_text(&c, "phase", STYLE_PLAIN, p->name, NULL);
		columns_uint(&c, "runs", STYLE_PLAIN, p->n);
		json_double(j, "minimum_us", p->minimum_us);
		json_double(j, "mean_us", p->mean_us);
		json_double(j, "maximum_us", p->maximum_us);
		timing_add_cell(&c, p->minimum_us, 1);
		timing_add_cell(&c, p->mean_us, 1);
		timing_add_cell(&c, p->maximum_us, 1);
	}
	if (o)
		out_char(o, '\n');
	columns_print(&c, o, "");
}

void timing_write(struct out *o, const struct timing *t)
{
	const struct figures *m = &t->measured, *e = &t->estimate;
	struct columns table = { .align = "lrr" };

	columns_add(&table, STYLE_HEADING, "%" PRIu64 " run%s", t->nruns, t->nruns == 1 ? "" : "s");
	columns_add(&table, STYLE_HEADING, t->simulated ? "simulated" : "measured");
	columns_add(&table, STYLE_HEADING, "estimate%s%s", t->chip ? " for " : "",
		    t->chip ? t->chip : "");
	add_row(&table, "minimum us", m->minimum_us, e->minimum_us, 2);
	add_row(&table, "median us", m->median_us, e->median_us, 2);
	add_row(&table, "events", m->events, e->events, 0);
	add_row(&table, "DMA bytes read", m->bytes_read, e->bytes_read, 0);
	add_row(&table, "DMA bytes written", m->bytes_written, e->bytes_written, 0);
	add_row(&table, "GB/s", m->gbps, e->gbps, 2);
	columns_print(&table, o, "");
	timing_write_sources(o, t);
	if (t->nphases)
		write_phases(o, NULL, t);
}

static void json_count(struct json *j, const char *key, double count)
{
	if (count < 0x1p64)
		json_uint(j, key, (uint64_t)count);
	else
		json_null(j, key);
}

static void json_traffic(struct json *j, const struct figures *f)
{
	json_count(j, "bytes_read", f->bytes_read);
	json_count(j, "bytes_written", f->bytes_written);
	json_double(j, "gbps", f->gbps);
}

void figures_json(struct json *j, const struct figures *f)
{
	json_double(j, "minimum_us", f->minimum_us);
	json_double(j, "median_us", f->median_us);
	json_count(j, "events", f->events);
	json_traffic(j, f);
}

void timing_json(struct json *j, const struct timing *t)
{
	json_object(j, "timing");
	json_uint(j, "runs", t->nruns);
	json_bool(j, "simulated", t->simulated);
	json_string(j, "clock", t->clock);
	figures_json(j, &t->measured);
	if (t->nphases)
		write_phases(NULL, j, t);
	json_object(j, "estimate");
	json_string(j, "chip", t->chip);
	json_double(j, "time_us", t->estimate.minimum_us);
	json_traffic(j, &t->estimate);
	json_object_end(j);
	json_object_end(j);
}

void outcome_report(const struct run *r, const struct outcome *outcome, uint64_t repeat,
		    enum severity severity)
{
	static const char *const endings[] = {
		[ENDING_HUNG] = "the engine hung",
		[ENDING_FAULT] = "the engine faulted",
		[ENDING_UNMODELLED] = "the simulator cannot run it",
		[ENDING_REFUSED] = "not run",
	};
	char which[2 * NUMBER_MAX] = "";

	if (repeat > 1 && outcome->ending != ENDING_REFUSED)
		stpcpy(put_uint(stpcpy(which, "run "), outcome->nruns + 1), ": ");
	diag_report(r->diag, severity, loc_file(r->p->name), "%s%s: %s", which,
		    endings[outcome->ending], outcome->detail);
}
