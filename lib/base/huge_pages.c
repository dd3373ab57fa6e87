#define _DEFAULT_SOURCE /* NOLINT: glibc hides madvise() without it */

#include "base/huge_pages.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
	HUGE_PAGE = 2 << 20,
};

/* It takes in the pages at both ends, so that realloc() still finds one mapping that it can move.
 */
void huge_pages_advise(char *p, size_t size)
{
#ifdef MADV_HUGEPAGE
	if (size >= HUGE_PAGE) {
		size_t before = (uintptr_t)p % (size_t)sysconf(_SC_PAGESIZE);

		(void)madvise(p - before, before + size, MADV_HUGEPAGE);
	}
#else
	(void)p;
	(void)size;
#endif
}

void *huge_pages_alloc(struct arena *a, size_t size)
{
	/* A huge page pays once half of it is used. */
	size_t npages = size / HUGE_PAGE + (size % HUGE_PAGE >= HUGE_PAGE / 2);
	char *p =
		npages ? arena_alloc(a, size / HUGE_PAGE + 2, HUGE_PAGE) : arena_alloc(a, size, 1);

	if (p && npages) {
		p += -(uintptr_t)p % HUGE_PAGE;
		huge_pages_advise(p, npages * HUGE_PAGE);
	}
	return p;
}
