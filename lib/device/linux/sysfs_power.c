/*
 * A driver turns the engine off a second after its last job, and an access after that hangs the
 * machine. Writing "on" to the device's power/control forbids it.
 */
#include "device/linux/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	SWITCH_SECONDS = 5,
	SUSPEND_SECONDS = 1, /* on top of the driver's own delay */
};

#define POLL_PAUSE 0.01

/* These two return 0 or an errno. */
static int read_word(const char *path, char word[static SYSFS_WORD_SIZE])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t n = fd < 0 ? -1 : read(fd, word, SYSFS_WORD_SIZE - 1);
	int error = n < 0 ? errno : 0;

	word[MAX(n, 0)] = '\0';
	word[strcspn(word, "\n")] = '\0';
	if (fd >= 0)
		close(fd);
	return error;
}

static int write_word(const char *path, const char *word)
{
	char line[SYSFS_WORD_SIZE + 1];
	size_t size = (size_t)(stpcpy(stpcpy(line, word), "\n") - line);
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
	int error = fd < 0 || write(fd, line, size) < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	return error;
}

/* Empty if it cannot be read. */
static char *device_word(const char *device, const char *file, char word[static SYSFS_WORD_SIZE])
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/%s", device, file);
	read_word(path, word);
	return word;
}

bool sysfs_says(const char *device, const char *file, const char *word)
{
	char found[SYSFS_WORD_SIZE];

	return strcmp(device_word(device, file, found), word) == 0;
}

int sysfs_write(const char *device, const char *file, const char *word)
{
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/%s", device, file);
	return write_word(path, word);
}

/* The delay cannot be read if the driver has none, as with one that holds the power for good. */
bool sysfs_await_suspend(const char *device, const struct device_options *options)
{
	char word[SYSFS_WORD_SIZE];
	long delay_ms = strtol(device_word(device, "power/autosuspend_delay_ms", word), NULL, 10);
	double deadline =
		clock_seconds() + MIN((double)delay_ms / 1000 + SUSPEND_SECONDS, SWITCH_SECONDS);

	while (!sysfs_says(device, "power/runtime_status", "suspended")) {
		if (clock_seconds() > deadline || device_is_interrupted(options))
			return false;
		clock_sleep(POLL_PAUSE);
	}
	return true;
}

/* No handler runs after SIGKILL, but the pipe closes all the same. */
static _Noreturn void keep(const struct hold *h, int fd)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	if (read(fd, &byte, 1) == 0)
		write_word(h->control, h->setting);
	_exit(0);
}

static int start_keeper(struct hold *h)
{
	int ends[2], error;

	if (pipe(ends) < 0)
		return errno;
	fcntl(ends[1], F_SETFD, FD_CLOEXEC);
	h->keeper = fork();
	error = h->keeper < 0 ? errno : 0;
	if (h->keeper == 0) {
		close(ends[1]);
		keep(h, ends[0]);
	}
	close(ends[0]);
	h->keeper_fd = ends[1];
	if (error)
		close(ends[1]);
	return error;
}

int hold_begin(struct hold *h, const char *device, struct arena *a)
{
	int error;

	h->device = device;
	h->control = arena_printf(a, "%s/power/control", device);
	h->status = arena_printf(a, "%s/power/runtime_status", device);
	if (!h->control || !h->status)
		return -1;
	error = read_word(h->control, h->setting);
	if (!error)
		error = start_keeper(h);
	if (error)
		return diag_error(a->diag, LOC_NONE, "cannot hold the power on through %s: %s",
				  h->control, strerror(error));
	return 0;
}

static int await_active(const struct hold *h, struct device *dev)
{
	double deadline = clock_seconds() + SWITCH_SECONDS;
	char status[SYSFS_WORD_SIZE];
	int error;

	while (!(error = read_word(h->status, status)) && strcmp(status, "active") != 0) {
		if (strcmp(status, "unsupported") == 0) {
			diag_remark(dev->diag, LOC_NONE,
				    "no driver manages the engine's power, so it stays as it is");
			return 0;
		}
		if (device_is_interrupted(&dev->options))
			return diag_error(dev->diag, LOC_NONE,
					  "interrupted while waiting for the power");
		if (strcmp(status, "error") == 0 || clock_seconds() > deadline)
			return diag_error(dev->diag, loc_file(h->status),
					  "the engine stays '%s', and does not become 'active'",
					  status);
		clock_sleep(POLL_PAUSE);
	}
	return error ? diag_error(dev->diag, LOC_NONE, "cannot read %s: %s", h->status,
				  strerror(error))
		     : 0;
}

int hold_switch(struct hold *h, struct device *dev, bool on)
{
	int error = write_word(h->control, on ? "on" : "auto");

	if (error)
		return diag_error(dev->diag, LOC_NONE, "cannot write %s: %s%s", h->control,
				  strerror(error), error == EACCES ? "; it takes root" : "");
	h->held = on && await_active(h, dev) == 0;
	if (on)
		return h->held ? 0 : -1;
	if (!sysfs_await_suspend(h->device, &dev->options))
		diag_remark(
			dev->diag, LOC_NONE,
			"the hold on the power is given up, but Linux has not turned the engine off");
	return 0;
}

void hold_end(struct hold *h, struct diag *d)
{
	char now[SYSFS_WORD_SIZE];
	int error = 0;

	if (h->keeper <= 0)
		return;
	if (read_word(h->control, now) || strcmp(now, h->setting) != 0)
		error = write_word(h->control, h->setting);
	if (error)
		diag_error(d, LOC_NONE, "cannot put '%s' back in %s: %s", h->setting, h->control,
			   strerror(error));
	kill(h->keeper, SIGKILL);
	while (waitpid(h->keeper, NULL, 0) < 0 && errno == EINTR)
		continue;
	close(h->keeper_fd);
	*h = (struct hold){ 0 };
}
