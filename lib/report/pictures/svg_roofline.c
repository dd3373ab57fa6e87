/* The roofline: each task's estimated speed over its operations per byte, on logarithmic axes. */
#include <math.h>

#include "base/phrase.h"
#include "base/table.h"
#include "report/pictures/svg.h"

enum {
	NO_DMA_WIDTH = 48, /* the column for tasks that move no bytes */
	MAX_TICKS = 6,
	USUAL_RIDGE = 2, /* only places the axis where the ridge is unknown */
	GIGA = 9,
	TERA = 12,
	SPOT = 6,  /* the width and height within which tasks share a mark */
	NAMED = 3, /* tasks in a label */
	LABEL_HEIGHT = 10,
	LETTER_WIDTH = 6,
};

/* Tasks that fall on the same spot share a mark. */
struct roofline_dot {
	const struct graph_task *first[NAMED];
	double x, y;
	size_t number, ntasks;
	bool untimed;
};

/* All values are powers of ten: of operations a byte, and of operations or bytes a second. */
struct roofline {
	struct plot_axis x, y;
	double peak, bandwidth;
	bool roofless; /* the chip's speed is unknown, so heights are operations alone */
	struct roofline_dot **marks;
	size_t nmarks, untimed, unplaced, unlabelled;
	bool (*taken)[PLOT_WIDTH]; /* by dots and labels */
};

/* By itself, also where it is chained. Infinite if it takes no time, and NaN if that is unknown. */
static double height(const struct roofline *r, const struct cost *c)
{
	if (c->operations && r->roofless)
		return log10((double)c->operations);
	if (!c->operations || cost_bound(c) == BOUND_UNKNOWN)
		return NAN;
	return log10((double)c->operations / fmax(c->compute_us, c->memory_us) * 1e6);
}

static void include(struct plot_axis *a, double v)
{
	if (isfinite(v)) {
		a->low = fmin(a->low, floor(v - 0.1));
		a->high = fmax(a->high, v + 0.4);
	}
}

static void fit_axes(struct roofline *r, const struct graph *g)
{
	double ridge = r->roofless ? USUAL_RIDGE : r->peak - r->bandwidth;
	double top = r->roofless ? log10((double)g->total.operations + 1) : r->peak;

	r->x = (struct plot_axis){ floor(ridge) - 2, ridge + 0.8, PLOT_LEFT, PLOT_RIGHT };
	r->y = (struct plot_axis){ floor(top) - 1, top + 0.5, PLOT_BOTTOM, PLOT_TOP };
	for (size_t i = 0; i < g->ntasks; i++) {
		const struct cost *c = &g->tasks[i]->cost;

		if (isnan(height(r, c)))
			continue;
		include(&r->x, log10(cost_intensity(c)));
		include(&r->y, height(r, c));
		if (isinf(cost_intensity(c)))
			r->x.end = PLOT_RIGHT - NO_DMA_WIDTH;
	}
	if (!r->roofless)
		r->y.low = fmin(r->y.low, floor(r->bandwidth + r->x.low));
}

static void draw_axes(struct out *o, const struct roofline *r)
{
	int x_step = (int)ceil((r->x.high - r->x.low) / MAX_TICKS);
	int y_step = (int)ceil((r->y.high - r->y.low) / MAX_TICKS);

	for (int power = (int)r->y.low; power <= r->y.high; power += y_step)
		svg_y_tick(o, axis_place(&r->y, power), amount_of(pow(10, power), "").text);
	for (int power = (int)r->x.low; power <= r->x.high - 0.2; power += x_step)
		svg_x_tick(o, axis_place(&r->x, power), amount_of(pow(10, power), "").text);
	if (r->x.end < PLOT_RIGHT)
		svg_x_tick(o, PLOT_RIGHT - NO_DMA_WIDTH / 2.0, "no DMA");
	markup(o, "<text class='y' x='%d' y='%d'>%s</text>\n", PLOT_LEFT - 6, PLOT_TOP - 9,
	       r->roofless ? "ops" : "op/s");
	svg_x_title(o, "operations for each byte of DMA");
}

/* Whether a box lies within the plot and on nothing else. With `take` it is then occupied. */
static bool has_room(struct roofline *r, double left, double top, double width, double tall,
		     bool take)
{
	bool empty = left > PLOT_LEFT && left + width < PLOT_WIDTH && top > 0 &&
		     top + tall < PLOT_BOTTOM;

	for (int y = (int)fmax(top, 0); y < fmin(top + tall, PLOT_HEIGHT); y++) {
		for (int x = (int)fmax(left, 0); x < fmin(left + width, PLOT_WIDTH); x++) {
			empty &= !r->taken[y][x];
			r->taken[y][x] |= take;
		}
	}
	return empty;
}

static void draw_roof(struct out *o, const struct roofline *r, double bandwidth, const char *class)
{
	double start = fmax(r->x.low, r->y.low - bandwidth);

	markup(o, "<path class='%s' d='M%.1f %.1fL%.1f %.1fH%d'/>\n", class,
	       axis_place(&r->x, start), axis_place(&r->y, bandwidth + start),
	       axis_place(&r->x, r->peak - bandwidth), axis_place(&r->y, r->peak), PLOT_RIGHT);
}

static void draw_roofs(struct out *o, struct roofline *r, const struct chip *chip)
{
	double kernel = log10(chip_figure(chip, FIGURE_KERNEL_GBPS)) + GIGA;
	double left = axis_place(&r->y, r->bandwidth + r->x.low), top = axis_place(&r->y, r->peak);
	double ridge = axis_place(&r->x, r->peak - r->bandwidth);

	markup(o, "<path class='under' d='M%d %dV%.1fL%.1f %.1fH%dV%dz'/>\n", PLOT_LEFT,
	       PLOT_BOTTOM, left, ridge, top, PLOT_RIGHT, PLOT_BOTTOM);
	if (!isnan(kernel))
		draw_roof(o, r, kernel, "limit");
	draw_roof(o, r, r->bandwidth, "roof");
	has_room(r, ridge, top - 8 - LABEL_HEIGHT, 10 * LETTER_WIDTH, LABEL_HEIGHT + 2, true);
	markup(o, "<text class='label' x='%.1f' y='%.1f'>%s</text>\n", ridge, top - 8,
	       amount_of(pow(10, r->peak), "OP/s").text);
	markup(o,
	       "<text class='label x' y='-9' transform='translate(%.1f %.1f) rotate(%.1f)'>%s</text>\n",
	       (PLOT_LEFT + ridge) / 2, (left + top) / 2,
	       atan2(top - left, ridge - PLOT_LEFT) * 180 / M_PI,
	       amount_of(pow(10, r->bandwidth), "B/s").text);
}

static size_t place_task(struct roofline *r, const struct graph_task *t, struct table *spots,
			 struct arena *a)
{
	double intensity = cost_intensity(&t->cost), level = height(r, &t->cost);
	double y = axis_place(&r->y, level);
	double x = isinf(intensity) ? PLOT_RIGHT - NO_DMA_WIDTH / 2.0
				    : axis_place(&r->x, log10(intensity));
	uint64_t spot =
		(uint64_t)lround(x / SPOT) << 32 | (uint64_t)lround(y / SPOT) << 8 | t->engine;
	void **entry = table_entry(spots, spot, a);
	struct roofline_dot *m = entry ? *entry : NULL, **listed;

	if (entry && !m && (m = *entry = ARENA_NEW(a, struct roofline_dot)) &&
	    (listed = ARENA_PUSH(a, r->marks, r->nmarks))) {
		*m = (struct roofline_dot){ { t }, x, y, r->nmarks, 0, isinf(level) };
		*listed = m;
	}
	if (!m)
		return 0;
	if (m->ntasks < NAMED)
		m->first[m->ntasks] = t;
	m->ntasks++;
	r->untimed += m->untimed;
	return m->number;
}

static double radius(const struct roofline_dot *m)
{
	return fmin(4 + log2((double)m->ntasks) / 2, 8);
}

/* On the first side that has room, if any has. Most dots lie on the roof, so below it is best. */
static void draw_label(struct out *o, struct roofline *r, const struct roofline_dot *m,
		       const char *text)
{
	static const int sides[][2] = { { 1, 1 },  { 0, 1 },  { 1, 0 },	 { -1, 0 },
					{ 0, -1 }, { -1, 1 }, { 1, -1 }, { -1, -1 } };
	double width = LETTER_WIDTH * (double)strlen(text);

	for (size_t i = 0; i < ARRAY_LEN(sides); i++) {
		double gap = radius(m) + (sides[i][0] && sides[i][1] ? 1 : 4);
		double left = m->x + sides[i][0] * (gap + width / 2) - width / 2;
		double top = m->y + sides[i][1] * (gap + LABEL_HEIGHT / 2.0) - LABEL_HEIGHT / 2.0;

		if (!has_room(r, left, top, width, LABEL_HEIGHT, false))
			continue;
		has_room(r, left, top, width, LABEL_HEIGHT, true);
		markup(o, "<text class='tasks' x='%.1f' y='%.1f'>%s</text>", left + width / 2,
		       top + LABEL_HEIGHT - 1, text);
		return;
	}
	r->unlabelled++;
}

static void draw_mark(struct out *o, struct roofline *r, const struct roofline_dot *m,
		      const char *page)
{
	const struct graph_task *t = m->first[0];
	size_t named = m->ntasks > NAMED ? 1 : m->ntasks;
	char text[NAMED * NUMBER_MAX];
	struct phrase label = phrase_in(text, sizeof(text));

	for (size_t i = 0; i < named; i++)
		phrase_printf(&label, "%st%zu", i ? " " : "", m->first[i]->index);
	if (named < m->ntasks)
		phrase_printf(&label, " +%zu", m->ntasks - named);
	markup(o,
	       "<a href='#%st%zu' tabindex='-1'><circle class='%s%s' cx='%.1f' cy='%.1f' r='%.1f'>"
	       "<title>",
	       page, t->index, engine_class(t->engine), m->untimed ? " untimed" : "", m->x, m->y,
	       radius(m));
	for (size_t i = 0; i < MIN(m->ntasks, NAMED); i++)
		markup(o, i ? "\ntask %zu: %s" : "task %zu: %s", m->first[i]->index,
		       m->first[i]->title);
	if (m->ntasks > NAMED)
		markup(o, "\nand %zu more", m->ntasks - NAMED);
	out_str(o, "</title></circle>");
	draw_label(o, r, m, text);
	out_str(o, "</a>\n");
}

static void draw_marks(struct out *o, struct roofline *r, const char *page)
{
	ARRAY_EACH(struct roofline_dot *const, m, r->marks, r->nmarks)
		has_room(r, (*m)->x - radius(*m), (*m)->y - radius(*m), 2 * radius(*m),
			 2 * radius(*m), true);
	for (size_t i = 0; i < r->nmarks; i++)
		draw_mark(o, r, r->marks[i], page);
	out_str(o, r->nmarks ? "<circle class='halo' r='0'/>\n" : "");
}

static void write_caption(struct out *o, const struct roofline *r, const struct chip *chip)
{
	if (r->roofless)
		markup(o,
		       "<p>No roof: this chip’s %s unknown, so a task’s height is its work. "
		       "<code>--chip</code> borrows another’s.",
		       isfinite(r->peak)	? "bandwidth is"
		       : isfinite(r->bandwidth) ? "peak speed is"
						: "peak speed and bandwidth are");
	else
		markup(o,
		       "<p>An estimate, not a measurement. The ridge is at %.0f operations a byte.",
		       cost_ridge(chip));
	if (!r->roofless && chip_find_figure(chip, FIGURE_KERNEL_GBPS))
		out_str(o, " The dashed roof is for kernels.");
	if (r->untimed)
		out_str(o, " A ring is planar work within L2, whose speed is unknown.");
	if (r->unlabelled)
		out_str(o, " Point at a dot with no label to see its tasks.");
	if (r->unplaced)
		markup(o, " Not shown: %zu task%s with no work or an unknown time.", r->unplaced,
		       plural(r->unplaced));
	out_str(o, "</p>\n");
}

void svg_roofline(struct out *o, const struct graph *g, const struct chip *chip, const char *page,
		  size_t *marks, struct arena *a)
{
	struct roofline r = { .peak = log10(chip_figure(chip, FIGURE_PEAK_TOPS)) + TERA,
			      .bandwidth = log10(chip_figure(chip, FIGURE_DRAM_GBPS)) + GIGA };
	struct table spots = { 0 };

	if (!(r.taken = arena_alloc(a, PLOT_HEIGHT, sizeof(*r.taken))))
		return;
	r.roofless = !isfinite(r.peak - r.bandwidth);
	fit_axes(&r, g);
	for (size_t i = 0; i < g->ntasks; i++) {
		if (isnan(height(&r, &g->tasks[i]->cost)))
			r.unplaced++;
		else
			marks[i] = place_task(&r, g->tasks[i], &spots, a);
	}
	svg_open_plot(o, "Each task's estimated speed under the chip's roofline");
	draw_axes(o, &r);
	if (!r.roofless)
		draw_roofs(o, &r, chip);
	draw_marks(o, &r, page);
	out_str(o, "</svg>\n");
	write_caption(o, &r, chip);
}
