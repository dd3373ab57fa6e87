/*
 * Private to lib/lower/expand: arithmetic on views. While layers are expanded, a view may have its
 * adjacent elements along any axis, or along none; steps.c makes of it one that a task can use.
 */
#ifndef ANE_LOWER_EXPAND_VIEW_H
#define ANE_LOWER_EXPAND_VIEW_H

#include "lower/step.h"

enum {
	ROW_ALIGN = 64, /* of addresses and strides in memory */
	NO_AXIS = NAXES,
};

/* Gives it the strides and the size that a port of its shape would have. */
void storage_lay_out(struct storage *s);

struct step_view view_whole(struct storage *s);

/* `n` elements along an axis. */
struct step_view view_part(struct step_view v, unsigned axis, uint32_t start, uint32_t n);

/* The same for every `step`th. */
struct step_view view_range(struct step_view v, unsigned axis, struct layer_range r);

/* Its axis i is the old `order[i]`. */
struct step_view view_permuted(struct step_view v, const uint8_t order[static NAXES]);
struct step_view view_swapped(struct step_view v, unsigned a, unsigned b);

/* Keeps the elements in C order. It changes nothing unless strides can say that. */
bool view_reshape(struct step_view *v, const uint32_t shape[static NAXES]);

/* The one along which elements are adjacent, or else one of extent 1, or else NO_AXIS. */
unsigned view_inner_axis(const struct step_view *v);

/* Whether a task can take that axis as its columns. */
bool view_has_rows_along(const struct step_view *v, unsigned axis);

/* Whether a task can use it as it is; and whether one can once its axes are in another order. */
bool view_is_plain(const struct step_view *v);
bool view_is_movable(const struct step_view *v);

bool views_are_equal(const struct step_view *a, const struct step_view *b);

/* Fills in what is left open of a plain view, and pins its storage to memory if it must be. */
void view_settle(struct step_view *v);

#endif
