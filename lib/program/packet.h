/*
 * The two forms of packet. A packet is one word that says where its values go, and then the values.
 *
 *   linked tasks   [31:26] count - 1   [25:0] byte address
 *   sized tasks    [14:0] word address, and one of
 *     masked       [31] set   [30:15] which of the next 16 registers follow the first
 *     sequential   [20:15] count - 1
 *     based        the same, with [29] set   [28:23] slot
 */
#ifndef ANE_PROGRAM_PACKET_H
#define ANE_PROGRAM_PACKET_H

#include "regdb/regdb.h"

enum {
	NO_SLOT = -1,
	MAX_SLOTS = 64,
	PACKET_MAX_RUN = 64,
	PACKET_MASK_BITS = 16,
};

struct packet {
	uint32_t addr;
	unsigned count;
	bool masked;
	uint32_t mask; /* bit n is the register n + 1 words on */
	int slot;
};

static inline struct packet packet_decode(enum framing framing, uint32_t word)
{
	uint32_t addr = (word & 0x7fff) * 4, mask = word >> 15 & 0xffff;

	if (framing == FRAMING_LINKED)
		return (struct packet){ word & 0x3ffffff, (word >> 26) + 1, false, 0, NO_SLOT };
	if (word >> 31)
		return (struct packet){ addr, 1 + (unsigned)__builtin_popcount(mask), true, mask,
					NO_SLOT };
	return (struct packet){ addr, (mask & 0x3f) + 1, false, 0,
				word >> 29 & 1 ? (int)(word >> 23 & 0x3f) : NO_SLOT };
}

/* The inverse. The packet must be one that the framing can express. */
static inline uint32_t packet_encode(enum framing framing, struct packet p)
{
	if (framing == FRAMING_LINKED)
		return (p.count - 1) << 26 | p.addr;
	if (p.masked)
		return 1U << 31 | p.mask << 15 | p.addr / 4;
	return (p.slot == NO_SLOT ? 0 : 1U << 29 | (uint32_t)p.slot << 23) | (p.count - 1) << 15 |
	       p.addr / 4;
}

/* Changes nothing else of a based packet, so that bits which nobody has explained stay. */
static inline uint32_t packet_with_slot(uint32_t word, int slot)
{
	return (word & ~(0x3fU << 23)) | (uint32_t)slot << 23;
}

/* One past the last address that a packet can start at. */
static inline uint32_t packet_address_limit(enum framing framing)
{
	return framing == FRAMING_LINKED ? 1U << 26 : 4U << 15;
}

/* Call after each value, to move `addr` on to the next one's register. */
static inline void packet_advance(struct packet *p)
{
	unsigned words = p->mask ? 1 + (unsigned)__builtin_ctz(p->mask) : 1;

	p->addr += 4 * words;
	p->mask >>= words;
	p->count--;
}

#endif
