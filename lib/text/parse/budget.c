#include "text/parse/budget.h"

enum {
	FREE_MIB = 128,
	EARNED_PER_BYTE = 4,
};

void budget_earn(struct budget *b, uint64_t input_bytes)
{
	b->earned += EARNED_PER_BYTE * input_bytes;
}

int budget_earn_file(struct budget *b, const struct file *file, struct arena *a)
{
	void **seen = table_entry(&b->files, file->identity, a);

	if (!seen)
		return -1;
	if (!*seen)
		budget_earn(b, file->bytes.len);
	*seen = b;
	return 0;
}

uint64_t budget_limit(const struct budget *b)
{
	return ((uint64_t)FREE_MIB << 20) + b->earned;
}
