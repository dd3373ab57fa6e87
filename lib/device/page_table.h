/* The two levels of tables that the DARTs of M1 chips walk. Each table is one page. */
#ifndef ANE_DEVICE_PAGE_TABLE_H
#define ANE_DEVICE_PAGE_TABLE_H

#include "program/program.h"
#include "regdb/soc.h"

enum {
	ENTRY_BYTES = 8,
	TABLE_ENTRIES = PAGE_BYTES / ENTRY_BYTES,
	ENTRY_VALID = 1 << 0,
	ENTRY_WHOLE_PAGE = 1 << 1, /* t8020 only: pay no heed to the range */
	ENTRY_ADDRESS_BITS = 40,
};

/* The part of the page that may be reached: all of it. */
#define ENTRY_FULL_RANGE (UINT64_C(0xfff) << ENTRY_ADDRESS_BITS)

static inline unsigned entry_shift(enum dart_format format)
{
	return format == DART_T8020 ? 0 : 4;
}

static inline bool entry_can_hold(enum dart_format format, uint64_t physical)
{
	return !(physical >> entry_shift(format) >> ENTRY_ADDRESS_BITS);
}

static inline uint64_t entry_of_table(enum dart_format format, uint64_t physical)
{
	return physical >> entry_shift(format) | ENTRY_VALID;
}

static inline uint64_t entry_of_page(enum dart_format format, uint64_t physical)
{
	return entry_of_table(format, physical) | ENTRY_FULL_RANGE |
	       (format == DART_T8020 ? ENTRY_WHOLE_PAGE : 0);
}

static inline uint64_t entry_address(enum dart_format format, uint64_t entry)
{
	uint64_t physical = entry % (UINT64_C(1) << ENTRY_ADDRESS_BITS) << entry_shift(format);

	return physical - physical % PAGE_BYTES;
}

#endif
