#include "base/table.h"

enum {
	FIRST_CAPACITY = 64,
};

struct table_entry {
	uint64_t key;
	void *value; /* NULL in a free entry */
};

static struct table_entry *probe(const struct table *t, uint64_t key)
{
	size_t i = (size_t)hash_mix(hash_mix(0, key), 0) & (t->capacity - 1);

	while (t->entries[i].value && t->entries[i].key != key)
		i = (i + 1) & (t->capacity - 1);
	return &t->entries[i];
}

static int grow(struct table *t, struct arena *a)
{
	struct table larger = { NULL, t->n, MAX(2 * t->capacity, FIRST_CAPACITY) };

	larger.entries = arena_alloc(a, larger.capacity, sizeof(*larger.entries));
	if (!larger.entries)
		return -1;
	for (size_t i = 0; i < t->capacity; i++)
		if (t->entries[i].value)
			*probe(&larger, t->entries[i].key) = t->entries[i];
	*t = larger;
	return 0;
}

void **table_entry(struct table *t, uint64_t key, struct arena *a)
{
	struct table_entry *entry;

	if (2 * t->n >= t->capacity && grow(t, a) < 0)
		return NULL;
	entry = probe(t, key);
	t->n += !entry->value;
	entry->key = key;
	return &entry->value;
}

void *table_get(const struct table *t, uint64_t key)
{
	return t->capacity ? probe(t, key)->value : NULL;
}

/* A dump stores this in its `.exact` block, so it must never change. */
uint64_t hash_bytes(uint64_t hash, struct span bytes)
{
	size_t i = 0;

	hash = hash_mix(hash, bytes.len);
	for (; i + 8 <= bytes.len; i += 8)
		hash = hash_mix(hash, load_le32(bytes.data + i) |
					      (uint64_t)load_le32(bytes.data + i + 4) << 32);
	for (; i < bytes.len; i++)
		hash = hash_mix(hash, bytes.data[i]);
	return hash;
}
