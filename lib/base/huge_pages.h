/* Memory for a large array that will be written all over. */
#ifndef ANE_BASE_HUGE_PAGES_H
#define ANE_BASE_HUGE_PAGES_H

#include "base/arena.h"

/* As arena_alloc(), but in huge pages where Linux has them, which are cheaper to touch first. */
void *huge_pages_alloc(struct arena *a, size_t size);

/* The same for memory that is not yet touched. It does nothing for less than one such page. */
void huge_pages_advise(char *p, size_t size);

#endif
