/* Stands in for libFuzzer: runs a target once on each file that is named. */
#include <stdlib.h>

#include "fuzz/fuzz.h"

static int replay(const char *path, struct diag *d)
{
	struct file file;
	uint8_t *copy;

	if (file_open(&file, path, LOC_NONE, d) < 0)
		return -1;
	/* With nothing to spare, so that a sanitizer sees a read past the end. */
	copy = malloc(MAX(file.bytes.len, 1));
	if (copy)
		LLVMFuzzerTestOneInput(memcpy(copy, file.bytes.data, file.bytes.len),
				       file.bytes.len);
	file_close(&file);
	free(copy);
	return copy ? 0 : diag_no_memory(d);
}

int main(int argc, char **argv)
{
	struct out err = { .stream = stderr };
	struct diag d = { 0 };

	for (int i = 1; i < argc; i++)
		if (replay(argv[i], &d) == 0)
			printf("ran %s\n", argv[i]);
	diag_flush(&d, &err, argv[0]);
	out_flush(&err);
	out_release(&err);
	return d.nerrors ? EXIT_FAILURE : EXIT_SUCCESS;
}
