/*
 * Moving data. A task reads and writes whole rows from aligned addresses, and can exchange its
 * result's channels and columns. So whatever happens within a row is done between two transposes.
 */
#include "lower/expand/private.h"

/* With those two as the channels and the columns. It leaves groups unused if it can. */
static void order_axes(const struct step_view *v, unsigned channels, unsigned columns,
		       uint8_t order[static NAXES])
{
	uint8_t others[2];

	for (unsigned axis = 0, n = 0; axis < NAXES; axis++)
		if (axis != channels && axis != columns)
			others[n++] = (uint8_t)axis;
	order[AXIS_N] = others[v->shape[others[1]] == 1 && v->shape[others[0]] > 1];
	order[AXIS_H] = others[order[AXIS_N] == others[0]];
	order[AXIS_C] = (uint8_t)channels;
	order[AXIS_W] = (uint8_t)columns;
}

static bool is_bytes(const struct step_view *v)
{
	return format_size(v->storage->format) == 1;
}

void expand_copy(struct expander *e, struct step_view dst, struct step_view src)
{
	bool broadcasts = memcmp(dst.shape, src.shape, sizeof(dst.shape)) != 0;
	unsigned to = view_inner_axis(&dst), from = view_inner_axis(&src);
	uint8_t order[NAXES];

	if (e->failed)
		return;
	if (broadcasts || view_has_rows_along(&src, to)) {
		dst = view_swapped(dst, to, AXIS_W);
		src = view_swapped(src, to, AXIS_W);
		expand_step(e, broadcasts || is_bytes(&dst) || is_bytes(&src)
				       ? step_on_planar(KIND_UNARY, dst, src)
				       : step_on_cores(NE_BYPASS, dst, src));
		return;
	}
	if (view_has_rows_along(&dst, AXIS_C) && from != AXIS_C)
		to = AXIS_C;
	order_axes(&src, to, from, order);
	expand_step(e,
		    step_on_cores(NE_BYPASS, view_permuted(dst, order), view_permuted(src, order)));
}

static struct step_view copy_of(struct expander *e, struct step_view v)
{
	struct step_view copy = expand_temporary(e, v.shape);

	expand_copy(e, copy, v);
	return copy;
}

struct step_view expand_plain(struct expander *e, struct step_view v)
{
	return view_is_plain(&v) ? v : copy_of(e, v);
}

static bool reshapes_movably(struct step_view *v, const uint32_t shape[static NAXES])
{
	struct step_view reshaped = *v;

	if (!view_reshape(&reshaped, shape) || !view_is_movable(&reshaped))
		return false;
	*v = reshaped;
	return true;
}

/* Whether all its rows are evenly spaced. */
static bool is_rows(struct step_view v)
{
	uint32_t width = v.shape[AXIS_W];

	return view_reshape(&v, SHAPE(1, 1, (uint32_t)(axes_count(v.shape) / width), width)) &&
	       view_is_plain(&v);
}

/*
 * The least run of elements that is whole rows of both becomes a column. Its elements are then
 * rows themselves, which may be counted off in any way.
 */
static void change_width(struct expander *e, struct step_view dst, struct step_view src)
{
	uint32_t from = src.shape[AXIS_W], to = dst.shape[AXIS_W];
	uint32_t rows_from = to / common_divisor(from, to),
		 rows_to = from / common_divisor(from, to);
	uint32_t runs = (uint32_t)(axes_count(src.shape) / from / rows_from);
	struct step_view columns = expand_temporary(e, SHAPE(1, rows_from, from, runs));

	view_reshape(&src, SHAPE(1, runs, rows_from, from));
	view_reshape(&dst, SHAPE(1, runs, rows_to, to));
	expand_copy(e, view_permuted(columns, ORDER(N, W, C, H)), src);
	view_reshape(&columns, SHAPE(1, rows_to, to, runs));
	expand_copy(e, dst, view_permuted(columns, ORDER(N, W, C, H)));
}

void expand_reshape(struct expander *e, struct step_view dst, struct step_view src)
{
	if (e->failed)
		return;
	if (reshapes_movably(&src, dst.shape) || reshapes_movably(&dst, src.shape)) {
		expand_copy(e, dst, src);
	} else if (!is_rows(src)) {
		expand_reshape(e, dst, copy_of(e, src));
	} else if (!is_rows(dst)) {
		struct step_view rows = expand_temporary(e, dst.shape);

		expand_reshape(e, rows, src);
		expand_copy(e, dst, rows);
	} else {
		change_width(e, dst, src);
	}
}

struct step_view expand_reshaped(struct expander *e, struct step_view v,
				 const uint32_t shape[static NAXES])
{
	struct step_view reshaped = v;

	if (!view_reshape(&reshaped, shape) || !view_is_plain(&reshaped))
		expand_reshape(e, reshaped = expand_temporary(e, shape), v);
	return reshaped;
}

/* A temporary in which any range of columns is a view. */
static struct step_view transposed_temporary(struct expander *e, const uint32_t shape[static NAXES])
{
	return expand_temporary_along(e, shape, shape[AXIS_H] > shape[AXIS_C] ? AXIS_H : AXIS_C);
}

void expand_slice(struct expander *e, struct step_view dst, struct step_view src,
		  const struct layer_range ranges[static NAXES])
{
	struct layer_range columns = ranges[AXIS_W];
	struct step_view part;

	for (unsigned axis = 0; axis < AXIS_W; axis++)
		src = view_range(src, axis, ranges[axis]);
	part = view_range(src, AXIS_W, columns);
	if (!view_is_movable(&part)) {
		uint32_t skipped = columns.start - columns.start % ROW_ALIGN;

		columns.start -= skipped;
		columns.stop -= skipped;
		src = view_part(src, AXIS_W, skipped, columns.stop);
		expand_copy(e, part = transposed_temporary(e, src.shape), src);
		part = view_range(part, AXIS_W, columns);
	}
	expand_copy(e, dst, part);
}

void expand_concat(struct expander *e, struct step_view dst, unsigned axis,
		   const struct concat_part *parts, size_t n)
{
	struct step_view whole = dst;
	uint32_t start = 0;

	for (size_t i = 0; i < n && whole.storage == dst.storage; start += parts[i++].length)
		if (parts[i].length && view_part(dst, axis, start, 1).offset % ROW_ALIGN)
			whole = transposed_temporary(e, dst.shape);
	start = 0;
	for (size_t i = 0; i < n; start += parts[i++].length) {
		struct step_view place = view_part(whole, axis, start, parts[i].length);

		if (parts[i].length && !views_are_equal(&place, &parts[i].view))
			expand_copy(e, place, parts[i].view);
	}
	if (whole.storage != dst.storage)
		expand_copy(e, dst, whole);
}
