/* An activation table as a curve over the function that it stands for, and their difference. */
#include <math.h>

#include "base/number.h"
#include "report/pictures/svg.h"

enum {
	SAMPLES = 257,
	REACH = 8, /* the inputs shown, to either side: activations bend within them */
	MAX_REACH = 64,
	CURVE_BOTTOM = 152,
	ERROR_TOP = 170,
};

struct plot_curve {
	double x[SAMPLES], y[SAMPLES];
	size_t n;
};

static struct plot_axis fit_values(const struct plot_curve *c)
{
	struct plot_axis a = { 0, 0, CURVE_BOTTOM, PLOT_TOP };
	double margin;

	for (size_t i = 0; i < c->n; i++) {
		if (isfinite(c->y[i])) {
			a.low = fmin(a.low, c->y[i]);
			a.high = fmax(a.high, c->y[i]);
		}
	}
	margin = a.high > a.low ? (a.high - a.low) / 12 : 1;
	a.low -= margin;
	a.high += margin;
	return a;
}

static void draw_ticks(struct out *o, const struct plot_axis *a, double n,
		       void (*tick)(struct out *o, double at, const char *label))
{
	double step = axis_step(a, n);
	char label[NUMBER_MAX];

	for (long i = lround(ceil(a->low / step)); (double)i * step <= a->high; i++) {
		(void)snprintf(label, sizeof(label), "%g", (double)i * step);
		tick(o, axis_place(a, (double)i * step), label);
	}
}

/* It breaks off where a value is not finite. */
static void draw_curve(struct out *o, const char *class, const struct plot_curve *c,
		       const struct plot_axis *x, const struct plot_axis *y)
{
	markup(o, "<path class='%s' d='", class);
	for (size_t i = 0; i < c->n; i++)
		if (isfinite(c->y[i]))
			markup(o, "%s%.1f %.1f", i && isfinite(c->y[i - 1]) ? " " : "M",
			       axis_place(x, c->x[i]), axis_place(y, c->y[i]));
	out_str(o, "'/>\n");
}

static struct plot_axis choose_inputs(const struct graph_table *t)
{
	const struct table_match *m = t->match;
	double reach = fmin(fmax(ldexp(TABLE_KNOTS - 1, -t->table.resolution), 1), MAX_REACH);

	if (!*m->name)
		return (struct plot_axis){ -reach, reach, PLOT_LEFT, PLOT_RIGHT };
	/* Those of positive inputs alone may have a pole at 0, which would flatten all else. */
	return (struct plot_axis){ m->from > 0 ? 1.0 / REACH : fmax(m->from, -REACH),
				   fmin(m->to, REACH), PLOT_LEFT, PLOT_RIGHT };
}

static void sample(struct plot_curve *c, const struct graph_table *t, const struct plot_axis *x)
{
	c->n = SAMPLES;
	for (size_t i = 0; i < SAMPLES; i++) {
		double v = x->low + (x->high - x->low) * (double)i / (SAMPLES - 1);

		c->x[i] = float_from_bits(float_to_bits(v, 16), 16);
		c->y[i] = table_rounded(&t->table,
					c->x[i] * (t->match->includes_scale ? t->scale : 1));
	}
}

/* The strip below reaches as far as the worst error of all inputs, which the samples may miss. */
static void draw_function(struct out *o, const struct table_match *m,
			  const struct plot_curve *table, const struct plot_axis *x,
			  const struct plot_axis *y)
{
	struct plot_curve function = *table, error = *table;
	double worst = m->error > 0 ? m->error : 1;
	struct plot_axis strip = { -worst, worst, PLOT_BOTTOM - 6, ERROR_TOP };

	for (size_t i = 0; i < table->n; i++) {
		function.y[i] = table_match_value(m, table->x[i]);
		error.y[i] = table->y[i] - function.y[i];
		if (m->relative && function.y[i] != 0)
			error.y[i] /= fabs(function.y[i]);
	}
	svg_y_tick(o, axis_place(&strip, 0), "error");
	draw_curve(o, "curve", table, x, y);
	draw_curve(o, "function", &function, x, y);
	draw_curve(o, "error", &error, x, &strip);
}

static void write_caption(struct out *o, const struct graph_table *t)
{
	const struct table_match *m = t->match;

	if (!table_is_understood(&t->table))
		out_str(o, "<p>Its mode is unknown, so these are only its knots.</p>\n");
	else if (!*m->name)
		out_str(o, "<p>It is close to no function that anekit knows.</p>\n");
	else
		markup(o,
		       "<p><span class='keys'><i class='curve'>table</i> <i class='function'>%s</i> "
		       "<i class='error'>error</i></span> "
		       "The worst %serror is %.4g, for inputs from %.5g to %.5g. The lower plot "
		       "reaches that far to either side.</p>\n",
		       m->name, m->relative ? "relative " : "", m->error, m->from, m->to);
}

void svg_table(struct out *o, const struct graph_table *t)
{
	struct plot_axis x = { 0, TABLE_KNOTS - 1, PLOT_LEFT, PLOT_RIGHT }, y;
	bool understood = table_is_understood(&t->table);
	struct plot_curve c = { .n = 0 };

	if (!t->match) {
		out_str(o, "<p class='absent'><b>Unknown</b> The table is not in this file.</p>\n");
		return;
	}
	if (understood) {
		x = choose_inputs(t);
		sample(&c, t, &x);
	}
	for (; !understood && c.n < TABLE_KNOTS; c.n++) {
		c.x[c.n] = (double)c.n;
		c.y[c.n] = t->table.knots[c.n];
	}
	y = fit_values(&c);
	y.start = *t->match->name ? CURVE_BOTTOM : PLOT_BOTTOM;
	svg_open_plot(o, "The values of an activation table");
	draw_ticks(o, &y, 5, svg_y_tick);
	draw_ticks(o, &x, 8, svg_x_tick);
	svg_x_title(o, understood ? "input" : "knot");
	if (*t->match->name)
		draw_function(o, t->match, &c, &x, &y);
	else
		draw_curve(o, "curve", &c, &x, &y);
	out_str(o, "</svg>\n");
	write_caption(o, t);
}
