#include "device/log.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

#define LOG_MAGIC "anekit log "

struct access_log {
	struct out out;
	const char *path;
	struct diag *diag;
	bool reading;
	struct out postponed; /* remarks that came while a read's line was open */
};

static int report(const struct access_log *log, int error)
{
	return diag_error(log->diag, loc_file(log->path), "cannot write the log: %s",
			  strerror(error));
}

static int flush(struct access_log *log)
{
	return out_flush(&log->out) ? report(log, log->out.error) : 0;
}

static int flush_to_disk(struct access_log *log)
{
	return out_sync(&log->out) ? report(log, log->out.error) : 0;
}

/* A slip on the command line must not cost a program or a script. */
static bool holds_something_else(const char *path)
{
	struct file f;
	bool other;

	if (!path_is_file(path) || file_open(&f, path, LOC_NONE, NULL) < 0)
		return false;
	other = f.bytes.len && !span_starts_with(f.bytes, LOG_MAGIC);
	file_close(&f);
	return other;
}

static FILE *open_stream(const char *path, struct diag *d)
{
	bool standard = strcmp(path, "-") == 0;
	FILE *stream;

	if (!standard && holds_something_else(path)) {
		diag_error(d, loc_file(path), "this is not a log, so it is not overwritten by one");
		return NULL;
	}
	stream = standard ? stdout : fopen(path, "w");
	if (!stream)
		diag_error(d, loc_file(path), "cannot write the log: %s", strerror(errno));
	return stream;
}

struct access_log *log_open(const char *path, struct diag *d)
{
	struct access_log *log = calloc(1, sizeof(*log));

	if (!log) {
		diag_no_memory(d);
		return NULL;
	}
	*log = (struct access_log){ .out.stream = open_stream(path, d), .path = path, .diag = d };
	if (!log->out.stream) {
		free(log);
		return NULL;
	}
	out_str(&log->out, LOG_MAGIC "1\n");
	if (flush_to_disk(log) == 0)
		return log;
	log_close(log);
	return NULL;
}

void log_close(struct access_log *log)
{
	if (!log)
		return;
	if (log->out.stream != stdout)
		(void)fclose(log->out.stream); /* each line was flushed, and a failure reported */
	out_release(&log->out);
	out_release(&log->postponed);
	free(log);
}

int log_unit(struct access_log *log, const struct unit *u)
{
	if (!log || !u->soc)
		return 0;
	out_printf(&log->out, "soc %s ", u->soc->name);
	out_text(&log->out, u->node);
	out_printf(&log->out, " 0x%" PRIx64 " 0x%" PRIx64 "\n", u->base, u->power_manager);
	return flush(log);
}

int log_remark(struct access_log *log, const char *text)
{
	struct out *o;

	if (!log)
		return 0;
	o = log->reading ? &log->postponed : &log->out;
	out_str(o, "# ");
	out_text(o, text);
	out_char(o, '\n');
	return flush(log);
}

static void put_access(struct out *o, char kind, const struct site *site)
{
	char name[FULL_NAME_SIZE];

	out_printf(o, "%c.%u 0x%" PRIx64, kind, site->bytes, site->addr);
	if (site->ref.reg && !site->skew) {
		struct ref whole = ref_of_reg(site->ref.reg, site->ref.element);

		out_printf(o, " %s", ref_name(&whole, name));
	}
}

int log_write(struct access_log *log, const struct site *site, uint64_t value)
{
	if (!log)
		return 0;
	put_access(&log->out, 'W', site);
	out_printf(&log->out, " = 0x%" PRIx64 "\n", value);
	return flush_to_disk(log);
}

int log_read(struct access_log *log, const struct site *site)
{
	if (!log)
		return 0;
	put_access(&log->out, 'R', site);
	log->reading = true;
	return flush_to_disk(log);
}

int log_result(struct access_log *log, const uint64_t *value)
{
	if (!log)
		return 0;
	if (value)
		out_printf(&log->out, " = 0x%" PRIx64, *value);
	out_char(&log->out, '\n');
	out_bytes(&log->out, log->postponed.buf, log->postponed.len);
	out_release(&log->postponed);
	log->reading = false;
	return flush(log);
}
