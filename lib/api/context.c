/* A kit is the caller's context: its database, its messages, and how each call starts and ends. */
#define _GNU_SOURCE	 /* NOLINT: the C library's own name, for dladdr() */
#define _DARWIN_C_SOURCE /* NOLINT: likewise */
#include "api/private.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "regdb/locate.h"

static const char version[] = ANEKIT_VERSION;
static const char no_memory[] = "anekit: error: out of memory\n";

const char *anekit_version(void)
{
	return version;
}

static struct anekit *kit_new(struct shared_database *shared)
{
	struct anekit *kit = calloc(1, sizeof(*kit));

	if (kit) {
		*kit = (struct anekit){ .shared = shared,
					.users = 1,
					.diag.files = &shared->files };
		shared->users++;
	}
	return kit;
}

static void shared_free(struct shared_database *shared)
{
	regdb_close(shared->db);
	arena_release(&shared->arena);
	file_uses_release(&shared->files);
	if (shared->c_locale)
		freelocale(shared->c_locale);
	pthread_mutex_destroy(&shared->lock);
	free(shared->library);
	free(shared);
}

struct anekit *anekit_new(void)
{
	struct shared_database *shared = calloc(1, sizeof(*shared));
	struct anekit *kit;
	Dl_info library;

	if (!shared || pthread_mutex_init(&shared->lock, NULL) != 0) {
		free(shared);
		return NULL;
	}
	shared->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	/* The loader's name for it may be relative, and the caller may change its folder. */
	if (dladdr(version, &library))
		shared->library = realpath(library.dli_fname, NULL);
	if (!(kit = shared->c_locale ? kit_new(shared) : NULL))
		shared_free(shared);
	return kit;
}

struct anekit *anekit_share(struct anekit *kit)
{
	BEGIN_CALL(kit);
	return kit ? kit_new(kit->shared) : NULL;
}

void anekit_free(struct anekit *kit)
{
	struct shared_database *shared = kit ? kit->shared : NULL;
	bool kit_unused, shared_unused;

	if (!kit)
		return;
	pthread_mutex_lock(&shared->lock);
	kit_unused = --kit->users == 0;
	shared_unused = kit_unused && --shared->users == 0;
	pthread_mutex_unlock(&shared->lock);
	if (shared_unused)
		shared_free(shared);
	if (!kit_unused)
		return;
	diag_release(&kit->diag);
	out_release(&kit->messages);
	arena_release(&kit->registers);
	arena_release(&kit->lookup);
	arena_release(&kit->data);
	free(kit);
}

void kit_lock(struct anekit *kit)
{
	struct shared_database *shared = kit->shared;

	pthread_mutex_lock(&shared->lock);
	shared->arena.diag = &kit->diag;
	if (shared->db)
		shared->db->arena.diag = &kit->diag;
}

void kit_unlock(struct anekit *kit)
{
	pthread_mutex_unlock(&kit->shared->lock);
}

struct api_call call_begin(struct anekit *kit)
{
	if (!kit)
		return (struct api_call){ 0 };
	kit_lock(kit);
	diag_release(&kit->diag);
	kit->diag.nerrors = 0;
	out_release(&kit->messages);
	file_uses_next_command(&kit->shared->files);
	return (struct api_call){ kit, uselocale(kit->shared->c_locale) };
}

void call_end(const struct api_call *call)
{
	if (!call->kit)
		return;
	uselocale(call->callers_locale);
	kit_unlock(call->kit);
}

bool argument_is_null(struct anekit *kit, const void *argument, const char *name)
{
	if (kit && !argument)
		diag_error(&kit->diag, LOC_NONE, "the argument '%s' is NULL", name);
	return !argument;
}

const char *anekit_messages(struct anekit *kit)
{
	if (!kit)
		return no_memory;
	diag_flush(&kit->diag, &kit->messages, "anekit");
	return kit->messages.error ? no_memory : out_string(&kit->messages);
}

static const char *own_folder(struct anekit *kit)
{
	if (kit->shared->library)
		return regdb_locate(kit->shared->library, &kit->shared->arena);
	diag_error(&kit->diag, LOC_NONE, "cannot tell where the library is, to find its database");
	return NULL;
}

static struct regdb *open_database(struct anekit *kit, const char *folder,
				   const char *const *overlays)
{
	struct arena *a = &kit->shared->arena;
	struct names copies = { 0 };

	folder = folder ? arena_string(a, span_of_string(folder)) : own_folder(kit);
	for (; overlays && *overlays; overlays++) {
		const char **copy = ARENA_PUSH(a, copies.at, copies.n);

		if (!copy || !(*copy = arena_string(a, span_of_string(*overlays))))
			return NULL;
	}
	return kit->shared->db =
		       folder ? regdb_open(folder, copies.at, copies.n, &kit->diag) : NULL;
}

int anekit_use_database(struct anekit *kit, const char *folder, const char *const *overlays)
{
	BEGIN_CALL(kit);
	if (kit && kit->shared->db)
		return diag_error(&kit->diag, LOC_NONE, "this kit has its database already");
	return kit && open_database(kit, folder, overlays) ? 0 : -1;
}

struct regdb *kit_database(struct anekit *kit)
{
	if (!kit)
		return NULL;
	return kit->shared->db ? kit->shared->db : open_database(kit, NULL, NULL);
}
