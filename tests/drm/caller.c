/*
 * Makes system calls for tests/test_stand_ins.py, which is thus a client that owes nothing to ours.
 * An order on standard input is five 64-bit words, and the answer is one: a result, or -errno.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum caller_order {
	ORDER_ROOM,  /* gives an address, from which the test may use memory as it likes */
	ORDER_STORE, /* address, size; the bytes follow the order */
	ORDER_FETCH, /* address, size; the bytes come before the answer */
	ORDER_OPEN,
	ORDER_CLOSE,
	ORDER_IOCTL,
	ORDER_MMAP, /* file, offset, size, protection */
};

static int64_t obey(const uint64_t *w, const char *node)
{
	static uint64_t room[1 << 22];
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the test holds addresses as numbers */
	void *addr = (void *)(uintptr_t)w[w[0] == ORDER_IOCTL ? 3 : 1];

	switch (w[0]) {
	case ORDER_ROOM:
		return (intptr_t)room;
	case ORDER_STORE:
		return (int64_t)fread(addr, 1, w[2], stdin);
	case ORDER_FETCH:
		return (int64_t)fwrite(addr, 1, w[2], stdout);
	case ORDER_OPEN:
		return open(node, O_RDWR);
	case ORDER_CLOSE:
		return close((int)w[1]);
	case ORDER_IOCTL:
		return ioctl((int)w[1], w[2], addr);
	default:
		return (intptr_t)mmap(NULL, w[3], (int)w[4], MAP_SHARED, (int)w[1], (off_t)w[2]);
	}
}

int main(int argc, char **argv)
{
	uint64_t order[5];

	while (argc == 2 && fread(order, sizeof(order), 1, stdin) == 1) {
		int64_t result = obey(order, argv[1]);

		if (result == -1)
			result = -errno;
		if (fwrite(&result, sizeof(result), 1, stdout) != 1 || fflush(stdout))
			return 1;
	}
	return 0;
}
