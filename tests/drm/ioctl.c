/*
 * Linked into a command in place of the C library's ioctl(): hands each call to the test, which
 * plays the driver on the socket that FAKE_DRM_FD names.
 *
 * There go the request, the file's inode and the argument. Back come an errno, the argument, and
 * a name of NAME_SIZE bytes, which is stored as DRM's version call stores it.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/span.h"

enum {
	NAME_SIZE = 16,
	NAME_LENGTH_WORD = 2,
	NAME_POINTER_WORD = 3,
	MAX_WORDS = 32,
};

int ioctl(int fd, unsigned long request, ...);

int ioctl(int fd, unsigned long request, ...)
{
	const char *setting = getenv("FAKE_DRM_FD");
	int test = setting ? (int)strtol(setting, NULL, 10) : -1;
	size_t size = request >> 16 & 0x3fff;
	uint64_t message[2 + MAX_WORDS + NAME_SIZE / 8], *argument;
	struct stat st;
	va_list args;

	va_start(args, request);
	argument = va_arg(args, uint64_t *);
	va_end(args);
	errno = ENOTTY;
	if (test < 0 || !size || size > 8 * (size_t)MAX_WORDS || fstat(fd, &st) < 0)
		return -1;
	message[0] = request;
	message[1] = st.st_ino;
	memcpy(message + 2, argument, size);
	if (write(test, message, 16 + size) < 0 || read(test, message, sizeof(message)) < 0)
		abort();
	if ((request & 0xff) == 0) {
		const char *name = (const char *)(message + 1) + size;

		/* NOLINTNEXTLINE(performance-no-int-to-ptr): so the ABI has it */
		memcpy((char *)(uintptr_t)argument[NAME_POINTER_WORD], name,
		       MIN(argument[NAME_LENGTH_WORD], strlen(name)));
	}
	memcpy(argument, message + 1, size);
	errno = (int)message[0];
	return errno ? -1 : 0;
}
