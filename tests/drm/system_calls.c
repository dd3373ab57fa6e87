/*
 * Linked into a program in place of the C library's ioctl(), mmap(), munmap() and close().
 * They make an ordinary file the node of a stand-in, if its lines say so:
 *
 *	driver GEN [VERSION]	the first line
 *	name NAME		another for the version call to give,
 *	major NUMBER		and another major
 *	fail CALL N ERRNO	for the Nth such call, or with N = 0 for each
 *	delay SECONDS		before each of those failures
 *	move FROM TO		after each job, FROM.1, FROM.2 and so on become the file TO
 *
 * A CALL is the low byte of a request in hex, or mmap. Each call adds a line to NODE.log, with its
 * errno, its argument in hex and the stand-in's reason. The stand-in lasts as long as the process.
 * FAKE_DRM_REGDB is the folder of the database.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "emulator/drm/stand_in.h"

enum {
	MAX_NODES = 8,
	MAX_FDS = 64,
	MMAP = 0x100, /* beside the numbers of the requests */
};

struct test_node {
	char path[PATH_MAX];
	struct file settings;
	struct stand_in *driver;
	FILE *log;
	unsigned ncalls[MMAP + 1], njobs;
};

struct test_file {
	struct test_node *node;
	struct stand_in_file *file;
};

struct node_setting {
	char words[3][PATH_MAX];
};

static struct diag diag;
static struct regdb *db;
static struct test_node nodes[MAX_NODES];
static struct test_file files[MAX_FDS];

/* Takes lines off `text`, up to the next that starts with the key. */
static bool next_setting(struct span *text, const char *key, struct node_setting *s)
{
	struct span line, word;

	while (text_next_line(text, &line)) {
		span_cut(&line, ' ', &word);
		if (!name_is(key, word))
			continue;
		for (size_t i = 0; i < ARRAY_LEN(s->words); i++) {
			span_cut(&line, ' ', &word);
			(void)snprintf(s->words[i], sizeof(s->words[i]), "%.*s", SPAN_ARG(word));
		}
		return true;
	}
	return false;
}

static bool find_setting(const struct test_node *n, const char *key, struct node_setting *s)
{
	struct span text = n->settings.bytes;

	return next_setting(&text, key, s);
}

static void shut_down(void)
{
	for (struct test_node *n = nodes; n->driver; n++) {
		struct stand_in *driver = n->driver;

		n->driver = NULL;
		stand_in_free(driver);
		file_close(&n->settings);
		(void)fclose(n->log);
	}
	regdb_close(db);
	diag_release(&diag);
}

static struct test_node *find_node(const char *path)
{
	struct test_node *n = nodes;
	char log[PATH_MAX + sizeof(".log")];
	struct node_setting s;

	while (n->driver && strcmp(n->path, path) != 0)
		n++;
	if (n->driver || !file_starts_with(path, "driver "))
		return n->driver ? n : NULL;
	if (!db &&
	    (!(db = regdb_open(getenv("FAKE_DRM_REGDB"), NULL, 0, &diag)) || atexit(shut_down)))
		abort();
	memcpy(n->path, path, strlen(path) + 1);
	(void)snprintf(log, sizeof(log), "%s.log", path);
	if (file_open(&n->settings, n->path, LOC_NONE, &diag) < 0 ||
	    !find_setting(n, "driver", &s) || !(n->log = fopen(log, "w")))
		abort();
	n->driver = stand_in_new(db, regdb_find_generation(db, span_of_string(s.words[0])),
				 *s.words[1] ? s.words[1] : NULL, &diag);
	return n->driver ? n : NULL;
}

static struct test_file *known_file(int fd)
{
	return fd >= 0 && fd < MAX_FDS && files[fd].node ? &files[fd] : NULL;
}

/* A file counts as opened from its first ioctl. */
static struct test_file *find_file(int fd)
{
	char link[64], path[PATH_MAX];

	(void)snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (!known_file(fd) && fd < MAX_FDS && realpath(link, path) &&
	    (files[fd].node = find_node(path)))
		files[fd].file = stand_in_open(files[fd].node->driver);
	return known_file(fd);
}

static int planned_failure(struct test_node *n, unsigned call)
{
	struct span text = n->settings.bytes;
	struct node_setting s, delay;

	n->ncalls[call]++;
	while (next_setting(&text, "fail", &s)) {
		unsigned long nth = strtoul(s.words[1], NULL, 10);

		if ((strcmp(s.words[0], "mmap") != 0 ? strtoul(s.words[0], NULL, 16) : MMAP) !=
			    call ||
		    (nth && nth != n->ncalls[call]))
			continue;
		if (find_setting(n, "delay", &delay))
			clock_sleep(strtod(delay.words[0], NULL));
		return (int)strtol(s.words[2], NULL, 10);
	}
	return 0;
}

static void amend_version(const struct test_node *n, uint8_t *version)
{
	struct node_setting s;
	char *name;

	memcpy((void *)&name, version + 0x18, sizeof(name));
	if (find_setting(n, "name", &s))
		memcpy(name, s.words[0], strlen(s.words[0]));
	if (find_setting(n, "major", &s))
		store_le32(version, (uint32_t)strtoul(s.words[0], NULL, 10));
}

static void move_file(struct test_node *n)
{
	char from[PATH_MAX + 16];
	struct node_setting s;

	if (!find_setting(n, "move", &s))
		return;
	(void)snprintf(from, sizeof(from), "%s.%u", s.words[0], ++n->njobs);
	(void)rename(from, s.words[1]);
}

static void log_call(const struct test_node *n, unsigned long request, const uint8_t *argument,
		     int error)
{
	(void)fprintf(n->log, "%02lx %d ", request & 0xff, error);
	for (size_t i = 0; argument && i < (request >> 16 & 0x3fff); i++)
		(void)fprintf(n->log, "%02x", argument[i]);
	(void)fprintf(n->log, " %s\n", stand_in_notice(n->driver)->reason);
	(void)fflush(n->log);
}

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's --wrap chooses the names */
int __wrap_ioctl(int fd, unsigned long request, void *argument);
void *__wrap_mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset);
void *__real_mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset);
int __wrap_munmap(void *addr, size_t size);
int __real_munmap(void *addr, size_t size);
int __wrap_close(int fd);
int __real_close(int fd);

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	const struct test_file *f = find_file(fd);
	unsigned call = request & 0xff;
	int error = ENOTTY;

	if (f && !(error = planned_failure(f->node, call)))
		error = stand_in_ioctl(f->file, (uint32_t)request, argument);
	if (!error && !call)
		amend_version(f->node, argument);
	if (!error && (call == 0x43 || call == 0x46 || call == 0x48))
		move_file(f->node);
	if (f)
		log_call(f->node, request, argument, error);
	errno = error;
	return error ? -1 : 0;
}

void *__wrap_mmap(void *addr, size_t size, int protection, int flags, int fd, off_t offset)
{
	const struct test_file *f = known_file(fd);
	struct memory m = { NULL, size };
	int error;

	if (!f)
		return __real_mmap(addr, size, protection, flags, fd, offset);
	if (!(error = flags & MAP_SHARED ? planned_failure(f->node, MMAP) : EINVAL))
		error = stand_in_mmap(f->file, (uint64_t)offset, protection & PROT_WRITE, &m);
	(void)fprintf(f->node->log, "mmap %d\n", error);
	errno = error;
	return error ? MAP_FAILED : m.bytes;
}

int __wrap_munmap(void *addr, size_t size)
{
	for (const struct test_node *n = nodes; n->driver; n++)
		if (stand_in_munmap(n->driver, addr))
			return fputs("munmap 0\n", n->log) < 0 ? -1 : 0;
	return __real_munmap(addr, size);
}

int __wrap_close(int fd)
{
	struct test_file *f = known_file(fd);

	if (f) {
		stand_in_close(f->file);
		(void)fputs("close 0\n", f->node->log);
		*f = (struct test_file){ 0 };
	}
	return __real_close(fd);
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
