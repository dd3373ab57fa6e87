/* What DRM does for every driver: files, the version, and copying arguments in and out. */
#include <stdlib.h>

#include "base/number.h"
#include "emulator/drm/private.h"

enum {
	NUMBER_VERSION = 0x00,
	NUMBER_GET_CAPS = 0x40,
	MAX_ARGUMENT = 256,
	CAPS_BYTES = 32,
};

static const struct stand_in_abi *const abis[] = { &stand_in_abi1, &stand_in_abi1, &stand_in_abi2,
						   &stand_in_abi3 };

int stand_in_fail(struct stand_in *s, int error, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	(void)vsnprintf(s->notice.reason, sizeof(s->notice.reason), fmt, args);
	va_end(args);
	return error;
}

static bool choose_version(struct stand_in *s, const char *version)
{
	struct span rest = span_of_string(version), first;
	uint64_t major, minor = s->abi->last_minor;

	if ((span_cut(&rest, '.', &first) && !parse_uint(rest, &minor)) ||
	    !parse_uint(first, &major) || major >= ARRAY_LEN(abis) || abis[major] != s->abi ||
	    minor > s->abi->last_minor)
		return false;
	s->major = (uint32_t)major;
	s->minor = (uint32_t)minor;
	return true;
}

struct stand_in *stand_in_new(struct regdb *db, struct generation *gen, const char *version,
			      struct diag *d)
{
	const struct stand_in_abi *abi = abis[gen->linux_abi];
	struct stand_in *s;

	if (!gen->linux_abi) {
		diag_error(d, LOC_NONE,
			   "no Linux driver is known to run %s, so there is no stand-in",
			   gen->name);
		return NULL;
	}
	if (regdb_load(db, gen) < 0)
		return NULL;
	if (!(s = malloc(sizeof(*s)))) {
		diag_no_memory(d);
		return NULL;
	}
	*s = (struct stand_in){ gen, abi, gen->linux_abi, abi->last_minor, .buffers = NULL };
	if (!version || choose_version(s, version))
		return s;
	diag_error(d, LOC_NONE, "the driver for %s has no version '%s'; its latest is %u.%u",
		   gen->name, version, s->major, s->minor);
	free(s);
	return NULL;
}

void stand_in_free(struct stand_in *s)
{
	if (!s)
		return;
	if (s->abi->shut_down)
		s->abi->shut_down(s);
	while (s->buffers)
		stand_in_buffer_drop(s, s->buffers);
	sim_free(s->sim);
	diag_release(&s->sim_diag);
	free(s);
}

void stand_in_watch(struct stand_in *s, const volatile sig_atomic_t *interrupted)
{
	s->interrupted = interrupted;
}

const struct stall_notice *stand_in_notice(const struct stand_in *s)
{
	return &s->notice;
}

struct stand_in_file *stand_in_open(struct stand_in *s)
{
	struct stand_in_file *f = calloc(1, sizeof(*f));

	if (f)
		f->driver = s;
	return f;
}

void stand_in_close(struct stand_in_file *f)
{
	f->driver->abi->close(f);
	free(f);
}

/* A length and a pointer. The length becomes that of the whole text, which gets no NUL. */
static void give_string(struct memory argument, size_t off, const char *text)
{
	uint8_t *to = user_pointer(memory_span(argument), off + 8);
	struct span part = span_clip(span_of_string(text), 0, span_u64(memory_span(argument), off));

	if (to && part.len)
		memcpy(to, part.data, part.len);
	store_le64(argument.bytes + off, strlen(text));
}

static int give_version(const struct stand_in *s, struct memory argument)
{
	store_le32(argument.bytes, s->major);
	store_le32(argument.bytes + 4, s->minor);
	store_le32(argument.bytes + 8, 0);
	give_string(argument, 0x10, "ane");
	give_string(argument, 0x20, "0");
	give_string(argument, 0x30, s->abi->description);
	return 0;
}

/* The family is the number in the generation's name. */
static int give_caps(const struct stand_in *s, struct memory argument)
{
	if (!s->major || load_le32(argument.bytes) || load_le32(argument.bytes + 0x1c))
		return EINVAL;
	store_le32(argument.bytes + 4, CAPS_BYTES);
	store_le32(argument.bytes + 8, s->major);
	store_le32(argument.bytes + 0xc, (uint32_t)strtoul(s->gen->name + 1, NULL, 10));
	for (size_t i = 0; i < ARRAY_LEN(s->abi->sizes); i++)
		store_le32(argument.bytes + 0x10 + 4 * i, s->abi->sizes[i]);
	return 0;
}

/* DRM goes by the low byte alone, and fits the size without a word. */
int stand_in_ioctl(struct stand_in_file *f, uint32_t request, void *argument)
{
	struct stand_in *s = f->driver;
	uint8_t bytes[MAX_ARGUMENT] = { 0 };
	struct memory copy = { bytes, sizeof(bytes) };
	size_t size = MIN(request >> 16 & 0x3fff, sizeof(bytes));
	unsigned number = request & 0xff;
	int error;

	s->notice = (struct stall_notice){ 0 };
	if ((request >> 8 & 0xff) != 'd')
		return ENOTTY;
	if (!argument)
		return EFAULT;
	memcpy(bytes, argument, size);
	error = number == NUMBER_VERSION    ? give_version(s, copy)
		: number == NUMBER_GET_CAPS ? give_caps(s, copy)
					    : s->abi->call(f, number, copy);
	if (request >> 31)
		memcpy(argument, bytes, size);
	return error;
}

int stand_in_mmap(struct stand_in_file *f, uint64_t offset, bool writable, struct memory *m)
{
	struct stand_in_buffer *b = NULL;
	int error = f->driver->abi->find_mapping(f, offset, m->size, writable, &b);

	f->driver->notice = (struct stall_notice){ 0 };
	if (error)
		return error;
	b->nusers++;
	m->bytes = b->memory.bytes;
	return 0;
}

bool stand_in_munmap(struct stand_in *s, const void *bytes)
{
	for (struct stand_in_buffer *b = s->buffers; b; b = b->next)
		if (b->memory.bytes == bytes) {
			stand_in_buffer_drop(s, b);
			return true;
		}
	return false;
}
