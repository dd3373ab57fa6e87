/*
 * Linked with libFuzzer only. Most of a binary input is padding, and its offsets break when bytes
 * are inserted, so most mutations are made in place and near a byte that is not zero.
 */
#include "base/table.h"

enum {
	WINDOW = 16,
	ATTEMPTS = 256,
	ORDINARY_ONE_IN = 4,
};

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	size_t at = 0;

	/* Text may have a zero in its first bytes, which choose options. */
	if (size <= WINDOW || seed % ORDINARY_ONE_IN == 0 ||
	    !memchr(data + WINDOW, 0, size - WINDOW))
		return LLVMFuzzerMutate(data, size, max_size);
	for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
		at = hash_mix(seed, attempt) % (size - WINDOW);
		if (data[at + WINDOW / 2])
			break;
	}
	LLVMFuzzerMutate(data + at, WINDOW, WINDOW);
	return size;
}
