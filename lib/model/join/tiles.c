/*
 * Undoes the splitting of a layer into tasks. When neighbouring pieces of a read come from nodes
 * that do the same to neighbouring pieces of their operands, one node takes their place, and each
 * becomes a copy of its part of that.
 */
#include "model/join/windows.h"

#include "model/activation.h"

enum {
	MAX_CHAIN = 128, /* layers that were split alike, with nothing that reads it all between */
	MANY_WEIGHTS = 1 << 18, /* only such a kernel is worth splitting, in whichever order */
};

static bool arrays_agree(const struct layer_array *a, const struct layer_array *b)
{
	return a->format == b->format && !a->bits == !b->bits && !a->shape[0] == !b->shape[0] &&
	       memcmp(a->shape + 1, b->shape + 1, sizeof(a->shape) - sizeof(*a->shape)) == 0;
}

static bool arrays_equal(const struct layer_array *a, const struct layer_array *b)
{
	return a->shape[0] == b->shape[0] &&
	       (a->bits == b->bits ||
		memcmp(a->bits, b->bits, axes_count(a->shape) * sizeof(*a->bits)) == 0);
}

#define EACH_ARRAY(test, a, b)                                               \
	(test(&(a)->kernel, &(b)->kernel) && test(&(a)->bias, &(b)->bias) && \
	 test(&(a)->scale, &(b)->scale) && test(&(a)->zero_point, &(b)->zero_point))

static bool functions_equal(const struct layer_function *a, const struct layer_function *b)
{
	if (!a->name || !b->name)
		return a->name == b->name;
	return strcmp(a->name, b->name) == 0 && a->table_scale == b->table_scale &&
	       (a->table && b->table
			? memcmp(a->table, b->table, TABLE_HALFWORDS * sizeof(*a->table)) == 0
			: a->table == b->table);
}

/* In all but their extents, their padding and the numbers of their kernels. */
static bool are_alike(const struct join_node *a, const struct join_node *b)
{
	const struct layer *x = &a->layer, *y = &b->layer;

	if (a->origin != TENSOR_RESULT || b->origin != TENSOR_RESULT || x->kind == LAYER_TASK ||
	    node_is_copy(a))
		return false;
	for (size_t i = 0; i < 2; i++)
		if (x->window[i].size != y->window[i].size ||
		    x->window[i].stride != y->window[i].stride ||
		    x->window[i].dilation != y->window[i].dilation)
			return false;
	return x->kind == y->kind && a->noperands == b->noperands && x->axes == y->axes &&
	       x->format == y->format && x->epsilon == y->epsilon && x->bilinear == y->bilinear &&
	       x->skips_pad == y->skips_pad && functions_equal(&x->act, &y->act) &&
	       EACH_ARRAY(arrays_agree, x, y);
}

/* The making of one node from two. */
struct merger {
	struct joiner *j;
	const struct join_node *a, *b;
	size_t axis;
	unsigned depth; /* the mergers and lists that wait for this one */
	struct layer layer;
	struct excerpt *operands;
};

/* `user` is the merger whose operands the two are, or NULL. */
static bool join_pieces(struct joiner *j, struct excerpt a, struct excerpt b, uint32_t outer,
			const struct merger *user, struct excerpt *both);

static bool differ_only_along(const uint32_t *a, const uint32_t *b, size_t axis)
{
	for (size_t i = 0; i < NAXES; i++)
		if (i != axis && a[i] != b[i])
			return false;
	return true;
}

static bool share_operand(struct merger *m, size_t i)
{
	m->operands[i] = m->a->operands[i];
	return differ_only_along(m->operands[i].shape, m->b->operands[i].shape, NAXES) &&
	       excerpts_equal(m->operands[i], m->b->operands[i]);
}

static bool join_operand(struct merger *m, size_t i)
{
	struct excerpt a = m->a->operands[i], b = m->b->operands[i];

	if (!differ_only_along(a.shape, b.shape, m->axis) ||
	    !join_pieces(m->j, a, b, axes_product(a.shape, 0, m->axis), m, &m->operands[i]))
		return false;
	a.shape[m->axis] += b.shape[m->axis];
	m->operands[i] = excerpt_shaped(m->operands[i], a.shape);
	return true;
}

/* Tiles of rows or columns overlap by what their windows share, and pad only the outer edges. */
static bool join_halos(struct merger *m)
{
	struct excerpt a = excerpt_current(*m->a->operands), b = excerpt_current(*m->b->operands);
	struct layer_window *w = &m->layer.window[m->axis - AXIS_H];
	const struct layer_window *next = &m->b->layer.window[m->axis - AXIS_H];
	int64_t shift = (int64_t)m->a->shape[m->axis] * w->stride + next->before - w->before;
	int64_t extent = shift + b.shape[m->axis];
	uint32_t inner = axes_product(a.shape, m->axis + 1, NAXES);
	struct windowed first = window_of_node(m->a);
	bool overhangs = slide_end(&first.slides[m->axis - AXIS_H]) > a.shape[m->axis];

	if (shift < 0 || (shift && next->before) || (overhangs && extent != a.shape[m->axis]) ||
	    extent * inner > MAX_TENSOR_ELEMENTS || !differ_only_along(a.shape, b.shape, m->axis))
		return false;
	w->after = next->after;
	if (shift == a.shape[m->axis])
		return join_operand(m, 0);
	if (!continue_walk(m->j, &a, &b, axes_product(a.shape, 0, m->axis), (uint32_t)shift * inner,
			   m->operands))
		return false;
	m->operands->shape[m->axis] = (uint32_t)extent;
	return true;
}

static void append(struct joiner *j, struct layer_array *a, const struct layer_array *b)
{
	size_t first = axes_count(a->shape), second = axes_count(b->shape);
	uint16_t *bits = a->bits ? JOIN_NEW(j, first + second, uint16_t) : NULL;

	if (bits) {
		memcpy(bits, a->bits, first * sizeof(*bits));
		memcpy(bits + first, b->bits, second * sizeof(*bits));
	}
	a->bits = bits;
	a->shape[0] += b->shape[0];
}

/* Whether it reads a convolution that came after the other, as a later branch does. */
static bool is_later_branch(const struct join_node *n, const struct join_node *other)
{
	const struct join_node *before = excerpt_current(*n->operands).node;

	return node_is(before, LAYER_CONV) && before->task > other->task;
}

/*
 * More outputs from the same input, or more groups. The compiler writes the highest outputs first,
 * so two small ones in the other order are layers of their own. A palette need not hold the values
 * of both.
 */
static bool join_kernels(struct merger *m)
{
	struct layer *l = &m->layer;
	const struct layer *next = &m->b->layer;

	if (share_operand(m, 0)) {
		if (l->groups > 1 || next->groups > 1 ||
		    (m->a->task < m->b->task &&
		     axes_count(l->kernel.shape) + axes_count(next->kernel.shape) < MANY_WEIGHTS))
			return false;
	} else {
		if (l->kernel.shape[0] / l->groups != next->kernel.shape[0] / next->groups ||
		    is_later_branch(m->a, m->b) || is_later_branch(m->b, m->a) ||
		    !join_operand(m, 0))
			return false;
		l->groups += next->groups;
	}
	append(m->j, &l->kernel, &next->kernel);
	append(m->j, &l->bias, &next->bias);
	append(m->j, &l->scale, &next->scale);
	append(m->j, &l->zero_point, &next->zero_point);
	if (l->palette_bits != next->palette_bits || !kernel_fits_palette(l))
		l->palette_bits = 0;
	return true;
}

static bool is_padded(const struct layer *l)
{
	return l->window[0].before || l->window[0].after || l->window[1].before ||
	       l->window[1].after;
}

static bool join_windows(struct merger *m)
{
	const struct layer *a = &m->a->layer, *b = &m->b->layer;

	for (size_t i = 0; i < 2; i++)
		if (m->axis != AXIS_H + i &&
		    memcmp(&a->window[i], &b->window[i], sizeof(*a->window)) != 0)
			return false;
	if (is_padded(a) && is_padded(b) && a->repeats_edge != b->repeats_edge)
		return false;
	m->layer.repeats_edge = is_padded(a) ? a->repeats_edge : b->repeats_edge;
	if (m->axis == AXIS_C && kind_is_in(a->kind, KINDS_CONV))
		return join_kernels(m);
	if (!EACH_ARRAY(arrays_equal, a, b) || (!a->kernel.bits && a->at.offset != b->at.offset))
		return false;
	if (m->axis < AXIS_H || (a->kind == LAYER_UPSAMPLE && !a->bilinear))
		return join_operand(m, 0);
	return a->kind != LAYER_DECONV && a->kind != LAYER_UPSAMPLE && join_halos(m);
}

static bool has_window(enum layer_kind kind)
{
	return kind_is_in(kind,
			  KINDS_CONV | KINDS_POOL | KIND_BIT(LAYER_PAD) | KIND_BIT(LAYER_UPSAMPLE));
}

/* The node's axes along which the walk moves, after its first `skipped` digits. */
static unsigned axes_of_digits(const struct join_node *n, struct walk w, size_t skipped)
{
	struct walk whole = walk_whole(n->shape);
	unsigned axes = 0;

	(void)walk_translate(&w, &whole, &whole, &w);
	for (size_t i = skipped; i < w.n; i++)
		axes |= w.at[i].stride ? 1U << axis_of_stride(n->shape, w.at[i].stride) : 0;
	return axes;
}

/* Two reductions whose operands continue along what they reduce are parts of one, and no tiles. */
static bool are_parts(const struct merger *m)
{
	const struct excerpt *x = m->operands;
	unsigned moves[2] = { 0, 0 };
	struct walk w;

	for (size_t axis = 0; axis < NAXES; axis++)
		if ((axis == m->axis || m->layer.axes >> axis & 1) &&
		    walk_select(
			    &x->walk,
			    WALK(0, { x->shape[axis], axes_product(x->shape, axis + 1, NAXES) }),
			    &w))
			moves[axis == m->axis] |= axes_of_digits(x->node, w, 0);
	return kind_is_in(m->layer.kind, KINDS_REDUCING) && moves[0] & moves[1];
}

static bool join_operands(struct merger *m)
{
	if (has_window(m->layer.kind))
		return join_windows(m);
	if (m->layer.axes >> m->axis & 1)
		return false;
	for (size_t i = 0; i < m->a->noperands; i++)
		if (!(m->layer.kind == LAYER_MATMUL && m->axis == AXIS_W - i ? share_operand(m, i)
									     : join_operand(m, i)))
			return false;
	return !are_parts(m);
}

static bool merge_along(struct joiner *j, struct join_node *a, struct join_node *b, size_t axis,
			unsigned depth)
{
	struct merger m = { j, a, b, axis, depth, .layer = a->layer };
	uint32_t shape[NAXES];
	size_t task = j->task;
	struct excerpt all;

	memcpy(shape, a->shape, sizeof(shape));
	shape[axis] += b->shape[axis];
	if (!differ_only_along(a->shape, b->shape, axis) || axes_count(shape) > MAX_TENSOR_ELEMENTS)
		return false;
	m.operands = JOIN_NEW(j, a->noperands, struct excerpt);
	if (!join_operands(&m))
		return false;
	j->task = MIN(a->task, b->task);
	if (m.layer.kind == LAYER_MATMUL)
		all = join_matmul(j, m.operands[0], m.operands[1]);
	else if (has_window(m.layer.kind) || m.layer.kind == LAYER_CONCAT)
		all = node_of_layer(j, m.layer, m.operands, a->noperands, shape);
	else
		all = join_elementwise(j, m.layer, m.operands, a->noperands);
	j->task = task;
	all = excerpt_shaped(all, shape);
	node_replace(j, a, excerpt_along(j, all, axis, 0, a->shape[axis]));
	node_replace(j, b, excerpt_along(j, all, axis, a->shape[axis], b->shape[axis]));
	return true;
}

/*
 * The axis to try first, by where the two go back to: another item of a batch, or other rows of a
 * matrix.
 */
static size_t likeliest_axis(const struct join_node *a, const struct join_node *b)
{
	struct excerpt x, y;
	bool is_product = false;
	uint32_t item, plane;
	unsigned depth = 0;

	/* In a tensor of a single row, the rows of a matrix are channels. */
	if (node_is(a, LAYER_MATMUL) && excerpts_equal(a->operands[1], b->operands[1]) &&
	    excerpt_current(*a->operands).node->shape[AXIS_H] == 1)
		return AXIS_H;
	do {
		is_product |= node_is(a, LAYER_MATMUL);
		x = excerpt_current(*a->operands);
		y = excerpt_current(*b->operands);
		a = x.node;
		b = y.node;
	} while (a != b && are_alike(a, b) && depth++ < MAX_CHAIN);
	item = axes_product(a->shape, AXIS_C, NAXES);
	plane = axes_product(a->shape, AXIS_H, NAXES);
	if (x.walk.start != y.walk.start && x.walk.start % item == y.walk.start % item)
		return AXIS_N;
	return is_product && x.walk.start / plane == y.walk.start / plane ? AXIS_H : AXIS_C;
}

/* The second piece goes on where a run of the first ends, so their nodes cannot meet elsewhere. */
static bool merge_nodes(struct joiner *j, const struct excerpt *a, struct join_node *b,
			uint32_t outer, unsigned depth)
{
	unsigned excluded;
	struct runs r;

	if (depth > MAX_CHAIN || a->node->unlike[j->keeps_axes] == b || !are_alike(a->node, b) ||
	    !find_runs(&a->walk, outer, &r))
		return false;
	excluded = axes_of_digits(a->node, r.starts, 0) | axes_of_digits(a->node, r.first, 1);
	for (size_t i = likeliest_axis(a->node, b), end = i + NAXES; i < end; i++)
		if (!(excluded >> i % NAXES & 1) && merge_along(j, a->node, b, i % NAXES, depth))
			return true;
	a->node->unlike[j->keeps_axes] = b;
	return false;
}

/*
 * Tiles of a concatenation are lists themselves, of which one goes on where the other ends. If one
 * tile's result is in the other's list, the two are no tiles, and one node would read itself.
 */
static bool join_lists(struct merger user, struct excerpt a, struct excerpt b, uint32_t outer,
		       struct excerpt *both)
{
	struct joiner *j = user.j;
	struct excerpt *pieces = NULL;
	size_t n = 0, first;

	list_pieces(j, &pieces, &n, a, outer);
	first = n;
	list_pieces(j, &pieces, &n, b, outer);
	if (n == 2 || ++user.depth > MAX_CHAIN ||
	    !join_pieces(j, pieces[first - 1], pieces[first], outer, &user, &pieces[first - 1]))
		return false;
	memmove(pieces + first, pieces + first + 1, (--n - first) * sizeof(*pieces));
	*both = join_list(j, pieces, n, outer, a.shape);
	return !node_may_need(j, both->node, user.a, user.b);
}

static bool join_pieces(struct joiner *j, struct excerpt a, struct excerpt b, uint32_t outer,
			const struct merger *user, struct excerpt *both)
{
	a = excerpt_current(a);
	b = excerpt_current(b);
	if (a.node != b.node && merge_nodes(j, &a, b.node, outer, user ? user->depth + 1 : 0)) {
		a = excerpt_current(a);
		b = excerpt_current(b);
	}
	/* A tensor beside itself is no broadcast, though two tiles may well share an operand so. */
	if (!user && a.walk.start == b.walk.start && !node_is_constant(a.node))
		return false;
	return continue_walk(j, &a, &b, outer, walk_length(&a.walk) / outer, both) ||
	       (user && join_lists(*user, a, b, outer, both));
}

bool join_adjacent(struct joiner *j, struct excerpt a, struct excerpt b, uint32_t outer,
		   struct excerpt *both)
{
	return join_pieces(j, a, b, outer, NULL, both);
}

/* The inputs of `b` follow those of `a` for each output. */
static void append_inputs(struct joiner *j, struct layer_array *a, const struct layer_array *b)
{
	uint32_t first = axes_product(a->shape, 1, NAXES),
		 second = axes_product(b->shape, 1, NAXES);
	uint16_t *bits =
		a->bits ? JOIN_NEW(j, (size_t)a->shape[0] * (first + second), uint16_t) : NULL;

	for (size_t i = 0; bits && i < a->shape[0]; i++) {
		memcpy(bits + i * (first + second), a->bits + i * first, first * sizeof(*bits));
		memcpy(bits + i * (first + second) + first, b->bits + i * second,
		       second * sizeof(*bits));
	}
	a->bits = bits;
	a->shape[1] += b->shape[1];
}

static bool share_inputs(const struct layer *a, const struct layer *b)
{
	return a->groups == 1 && b->groups == 1 &&
	       memcmp(a->window, b->window, sizeof(a->window)) == 0 &&
	       a->repeats_edge == b->repeats_edge && a->kernel.format == b->kernel.format &&
	       !a->kernel.bits == !b->kernel.bits && !b->bias.shape[0] &&
	       arrays_agree(&a->scale, &b->scale) && arrays_equal(&a->scale, &b->scale) &&
	       arrays_agree(&a->zero_point, &b->zero_point) &&
	       arrays_equal(&a->zero_point, &b->zero_point);
}

bool join_partial_sums(struct joiner *j, struct excerpt a, struct excerpt b, struct excerpt *sum)
{
	struct excerpt operands[2];
	struct merger m = { j, a.node, b.node, AXIS_C, .layer = a.node->layer, operands };

	if (a.node == b.node || !walks_equal(&a.walk, &b.walk) ||
	    !shapes_equal(m.a->shape, m.b->shape))
		return false;
	if (node_is(m.a, LAYER_CONV) && node_is(m.b, LAYER_CONV)) {
		if (!share_inputs(&m.layer, &m.b->layer) || share_operand(&m, 0) ||
		    !join_operand(&m, 0))
			return false;
		append_inputs(j, &m.layer.kernel, &m.b->layer.kernel);
		m.layer.palette_bits = kernel_fits_palette(&m.layer) ? m.layer.palette_bits : 0;
		*sum = node_of_layer(j, m.layer, operands, 1, m.a->shape);
	} else if (node_is(m.a, LAYER_MATMUL) && node_is(m.b, LAYER_MATMUL)) {
		for (size_t i = 0; i < 2; i++) {
			m.axis = AXIS_W - i;
			if (share_operand(&m, i) || !join_operand(&m, i))
				return false;
		}
		*sum = join_matmul(j, operands[0], operands[1]);
	} else {
		return false;
	}
	*sum = excerpt_shaped(excerpt_select(j, *sum, a.walk), a.shape);
	return true;
}
