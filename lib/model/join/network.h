/* Private to lib/model/join: from the graph to a network. */
#ifndef ANE_MODEL_JOIN_NETWORK_H
#define ANE_MODEL_JOIN_NETWORK_H

#include "model/join/graph.h"

/* A value that the network must have, whether or not anything uses it. */
struct join_root {
	struct excerpt value;
	const struct buffer *port; /* NULL if it is no output */
	enum format format;
};

/* network.c. The outputs come first. Each input's node has its tensor already. */
void network_of_graph(struct joiner *j, struct join_root *roots, size_t nroots);

/*
 * The result of such a layer, which is added unless the network has one that only moves data alike.
 */
struct layer_tensor *network_apply(struct joiner *j, struct layer layer,
				   struct layer_tensor **operands, size_t n);

/* rearrange.c: those elements of `t` in that shape, by the fewest layers. */
struct layer_tensor *rearrange(struct joiner *j, struct layer_tensor *t, struct walk w,
			       const uint32_t shape[static NAXES]);

/* Gives the extent 1 to each axis among `axes` along which it only repeats itself. */
void excerpt_squeeze(struct excerpt *e, unsigned axes);

#endif
