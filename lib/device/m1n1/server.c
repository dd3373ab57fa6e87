#include "device/m1n1/server.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "device/m1n1/port.h"
#include "device/m1n1/target.h"

enum {
	PTY_NAME_SIZE = 128,
	MAX_TRANSFER = 1 << 30,
	HEARTBEAT_MICROSECONDS = 400000,
};

struct server {
	struct regdb *db;
	struct diag *diag;
	const char *soc, *path;
	char pty[PTY_NAME_SIZE];
	bool linked;
	int far_end; /* held between clients */

	struct port port;
	struct target target;
	uint64_t features;
	struct out output;
};

/* "" if it is no symbolic link. */
static const char *link_target(const char *path, char target[static PTY_NAME_SIZE])
{
	ssize_t n = readlink(path, target, PTY_NAME_SIZE - 1);

	target[MAX(n, 0)] = '\0';
	return target;
}

/* A link to a pty is taken to be left over from a server that was killed. All else stays. */
static int make_link(struct server *s)
{
	char old[PTY_NAME_SIZE];

	if (strncmp(link_target(s->path, old), s->pty, strcspn(s->pty, "0123456789")) == 0)
		unlink(s->path);
	if (symlink(s->pty, s->path) < 0)
		return diag_error(s->diag, LOC_NONE, "cannot make the link %s: %s", s->path,
				  strerror(errno));
	s->linked = true;
	return 0;
}

/* The clients' end, raw, and without the replies that the last of them left unread. */
static int open_far_end(const struct server *s)
{
	int fd = open(s->pty, O_RDWR | O_NOCTTY | O_CLOEXEC);
	struct termios t;

	if (fd < 0)
		return diag_error(s->diag, LOC_NONE, "cannot open %s: %s", s->pty, strerror(errno));
	if (tcgetattr(fd, &t) == 0) {
		termios_make_raw(&t);
		tcsetattr(fd, TCSANOW, &t);
	}
	tcflush(fd, TCIFLUSH);
	return fd;
}

static int open_pty(struct server *s)
{
	int fd = s->port.fd = posix_openpt(O_RDWR | O_NOCTTY);
	const char *name = fd >= 0 && grantpt(fd) == 0 && unlockpt(fd) == 0 ? ptsname(fd) : NULL;

	if (!name || fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
		return diag_error(s->diag, LOC_NONE, "cannot make a pty: %s", strerror(errno));
	(void)snprintf(s->pty, sizeof(s->pty), "%s", name);
	s->far_end = open_far_end(s);
	return s->far_end < 0 ? -1 : 0;
}

struct server *server_open(struct regdb *db, const char *spec, const char *path,
			   const struct device_options *options, struct diag *d)
{
	struct span rest = span_of_string(spec), kind;
	struct server *s;

	span_cut(&rest, ':', &kind);
	if (!span_equal(kind, span_of_string("sim"))) {
		diag_error(d, LOC_NONE, "only sim or sim:SOC can be served, not %s", spec);
		return NULL;
	}
	s = malloc(sizeof(*s));
	if (!s) {
		diag_no_memory(d);
		return NULL;
	}
	*s = (struct server){
		.db = db,
		.diag = d,
		.soc = rest.len ? (const char *)rest.data : NULL,
		.path = path,
		.far_end = -1,
		.port = { .fd = -1, .options = options },
		.target = { .options = options, .arena.diag = d, .console = &s->output },
	};
	if (target_boot(&s->target, db, s->soc) < 0 || open_pty(s) < 0 || make_link(s) < 0) {
		server_close(s);
		return NULL;
	}
	return s;
}

void server_close(struct server *s)
{
	char now[PTY_NAME_SIZE];

	if (!s)
		return;
	if (s->linked && strcmp(link_target(s->path, now), s->pty) == 0)
		unlink(s->path);
	if (s->far_end >= 0)
		close(s->far_end);
	port_close(&s->port);
	target_release(&s->target);
	out_release(&s->output);
	free(s);
}

const struct unit *server_unit(const struct server *s)
{
	return simchip_unit(s->target.chip);
}

static bool can_transfer(struct server *s, uint64_t addr, uint64_t size)
{
	s->target.exceptions = 0;
	if (!size || (size <= MAX_TRANSFER && simchip_is_ram(s->target.chip, addr, size)))
		return true;
	out_printf(&s->output,
		   "anekit: bulk transfers are for RAM, up to 1 GiB at a time; not for 0x%" PRIx64
		   " bytes at 0x%" PRIx64 "\n",
		   size, addr);
	return false;
}

static void answer_memread(struct server *s, uint64_t addr, uint64_t size)
{
	struct frame reply = { FRAME_MEMREAD, STATUS_TRANSFER_FAILED, { 0 } };
	uint8_t *bytes = can_transfer(s, addr, size) ? malloc((size_t)size + 1) : NULL;
	struct span data = { bytes, (size_t)size };

	if (bytes)
		reply.status = STATUS_OK;
	if (bytes && size && simchip_fetch(s->target.chip, addr, bytes, data.len))
		reply.words[0] = wire_data_checksum(data, s->features);
	wire_put_reply(&s->output, &reply);
	if (bytes)
		wire_put_data(&s->output, data, s->features);
	free(bytes);
}

/* As in m1n1, data with a bad checksum is stored all the same. */
static void answer_memwrite(struct server *s, uint64_t addr, uint64_t size, uint32_t checksum)
{
	struct frame reply = { FRAME_MEMWRITE, STATUS_TRANSFER_FAILED, { 0 } };
	size_t end_size = s->features & WIRE_NO_DATA_CHECKSUMS ? 4 : 0;

	if (can_transfer(s, addr, size) && port_await(&s->port, size + end_size) == PORT_DONE) {
		struct span data = port_take(&s->port, size), end = port_take(&s->port, end_size);

		reply.words[0] = wire_data_checksum(data, s->features);
		if ((!size || simchip_store(s->target.chip, addr, data)) &&
		    reply.words[0] == checksum && (!end.len || span_u32(end, 0) == WIRE_DATA_END))
			reply.status = STATUS_OK;
	}
	wire_put_reply(&s->output, &reply);
}

static volatile sig_atomic_t heartbeat_fd;

static void on_heartbeat(int signal)
{
	int saved = errno;
	ssize_t written = write(heartbeat_fd, &(char){ WIRE_HEARTBEAT }, 1);

	(void)signal;
	(void)written;
	errno = saved;
}

/* A job is simulated within the write that starts it, which may outlast a client's patience. */
static bool call_with_heartbeat(struct server *s, const uint64_t *words, uint64_t *result)
{
	struct sigaction ours = { .sa_handler = on_heartbeat, .sa_flags = SA_RESTART }, theirs;
	struct timeval period = { .tv_usec = HEARTBEAT_MICROSECONDS };
	bool known;

	heartbeat_fd = s->port.fd;
	sigaction(SIGALRM, &ours, &theirs);
	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
	known = target_call(&s->target, words, result);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	sigaction(SIGALRM, &theirs, NULL);
	return known;
}

static int reboot(struct server *s)
{
	s->features = 0;
	wire_put_reply(&s->output, &(struct frame){ .type = FRAME_BOOT });
	target_release(&s->target);
	return target_boot(&s->target, s->db, s->soc);
}

static int answer(struct server *s, const struct scanned *p)
{
	const uint64_t *words = p->frame.words;
	struct frame reply = { .type = p->frame.type };

	if (p->kind == SCANNED_DAMAGED) {
		reply.status = STATUS_BAD_CHECKSUM;
	} else if (reply.type == FRAME_NOP) {
		reply.words[0] = s->features = words[0] & WIRE_NO_DATA_CHECKSUMS;
	} else if (reply.type == FRAME_PROXY) {
		if (words[0] == PROXY_REBOOT)
			return reboot(s);
		reply.words[0] = words[0];
		if (!call_with_heartbeat(s, words, &reply.words[2]))
			reply.words[1] = (uint64_t)STATUS_UNKNOWN;
	} else if (reply.type == FRAME_MEMREAD) {
		answer_memread(s, words[0], words[1]);
		return 0;
	} else if (reply.type == FRAME_MEMWRITE) {
		answer_memwrite(s, words[0], words[1], (uint32_t)words[2]);
		return 0;
	} else {
		reply.status = STATUS_UNKNOWN;
	}
	wire_put_reply(&s->output, &reply);
	return 0;
}

/* Until it leaves. A request that it leaves unfinished is dropped, where m1n1 would wait. */
static int serve_client(struct server *s)
{
	enum port_result result = PORT_DONE;

	while (result == PORT_DONE && !port_is_interrupted(&s->port)) {
		struct scanned p = wire_scan_request(port_input(&s->port));

		if (p.kind == SCANNED_PARTIAL) {
			result = port_await(&s->port, port_input(&s->port).len + 1);
			continue;
		}
		port_take(&s->port, p.size);
		if (p.kind != SCANNED_TEXT && answer(s, &p) < 0)
			return -1;
		if (s->output.error)
			return diag_no_memory(s->diag);
		result = port_send(&s->port, out_span(&s->output));
		s->output.len = 0;
	}
	port_take(&s->port, SIZE_MAX);
	return 0;
}

/*
 * While nobody has the far end open, ours reports a hang-up and cannot be waited on. So we hold it
 * between clients, and let go once one speaks, to learn when that one leaves.
 */
int server_run(struct server *s)
{
	port_allow(&s->port, INFINITY);
	while (port_await(&s->port, 1) == PORT_DONE && !port_is_interrupted(&s->port)) {
		close(s->far_end);
		s->far_end = -1;
		if (serve_client(s) < 0)
			return -1;
		s->far_end = open_far_end(s);
		if (s->far_end < 0)
			return -1;
	}
	return port_is_interrupted(&s->port) ? 0 : diag_error(s->diag, LOC_NONE, "the pty is gone");
}
