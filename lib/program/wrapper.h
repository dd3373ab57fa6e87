/*
 * The Linux driver's .ane or .anec file: a fixed record, zeros up to the payload, then the task
 * stream and the weights. It has no magic, and names neither its generation nor its ports.
 */
#ifndef ANE_PROGRAM_WRAPPER_H
#define ANE_PROGRAM_WRAPPER_H

#include "program/program.h"

enum {
	WRAPPER_PAYLOAD_SIZE = 0x00, /* u64 */
	WRAPPER_FIRST_SIZE = 0x08,
	WRAPPER_NTASKS = 0x0c,
	WRAPPER_STREAM_SIZE = 0x10,  /* u64 */
	WRAPPER_WEIGHTS_SIZE = 0x18, /* u64 */
	WRAPPER_NINPUTS = 0x20,
	WRAPPER_NOUTPUTS = 0x24,
	WRAPPER_PAGES = 0x28,  /* for each slot */
	WRAPPER_SHAPES = 0xa8, /* for each slot u64 n, c, h, w, and the strides of c and h */
	WRAPPER_PLANE_STRIDE = 4 * 8,
	WRAPPER_ROW_STRIDE = 5 * 8,
	WRAPPER_SHAPE_SIZE = 6 * 8,
	WRAPPER_RECORD_SIZE = 0x6a8,

	WRAPPER_SLOTS = 32,
	WRAPPER_FIRST_PORT = 4, /* the outputs, and then the inputs */
	WRAPPER_HEADER_SIZE = 0x1000,
	WRAPPER_OLD_HEADER_SIZE = 0x800,

	DRIVER_WEIGHTS_ALIGNMENT = 16, /* after linked tasks, where the driver looks for them */
	SIZED_WEIGHTS_ALIGNMENT = 64,
};

/* The slot that the wrapper gives one of these ports. Each kind keeps the order of its slots. */
static inline int wrapper_slot(const struct buffer *ports, size_t nports, size_t index)
{
	const struct buffer *port = &ports[index];
	int slot = WRAPPER_FIRST_PORT;

	ARRAY_EACH(const struct buffer, other, ports, nports) {
		if (other->role != port->role)
			slot += other->role == ROLE_OUTPUT;
		else if (other->slot != port->slot)
			slot += (unsigned)other->slot < (unsigned)port->slot;
		else
			slot += other < port;
	}
	return slot;
}

#endif
