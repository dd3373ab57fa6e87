/* usage TIMES COMMAND...: runs it without its output, and prints CPU seconds and peak KiB. */
#define _DARWIN_C_SOURCE /* NOLINT: macOS hides ru_maxrss without it */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#define RSS_PER_KIB 1024
#else
#define RSS_PER_KIB 1
#endif

static int run(char **command)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		if (dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0)
			execvp(command[0], command);
		perror(command[0]);
		_exit(2);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return -1;
	return WIFEXITED(status) && WEXITSTATUS(status) < 2 ? 0 : -1;
}

static double seconds(struct timeval t)
{
	return (double)t.tv_sec + (double)t.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	struct rusage usage;

	if (argc < 3)
		return 2;
	for (long times = strtol(argv[1], NULL, 10); times > 0; times--)
		if (run(argv + 2) < 0)
			return 2;
	if (getrusage(RUSAGE_CHILDREN, &usage) < 0)
		return 2;
	return printf("%f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime),
		      usage.ru_maxrss / RSS_PER_KIB) < 0;
}
